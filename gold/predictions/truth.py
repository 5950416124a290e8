"""A run is scored against the truth: the gold's boxes as arrays, and facts about each image."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np

from council import overlap
from council.columns import Boxes, numbering, positions
from council.methods import Method
from council.policy import Policy
from gold.predictions.segmentations import column_of, segmentation_of

if TYPE_CHECKING:  # These load the rules, which scoring against a COCO file does not need.
    from council.record import BoxFields, GoldRecord
    from gold.releases import Release


class TruthImage(msgspec.Struct, gc=False):
    key: str
    image: str | None = None
    width: int | None = None
    height: int | None = None
    population: str = "ordinary"
    split: str = "validation"
    method_id: str = Method.IMPORTED
    sequence: str | None = None
    frame: int | None = None
    camera: dict[str, Any] | None = None
    judged: bool = False
    """Judges had a part in its gold, or its reviewer saw their votes."""
    detector: str | None = None
    """The image's labels were checked against this model."""
    machine_boxes: int = 0
    """That model drew this many of the image's gold boxes."""


@dataclass(frozen=True)
class Truth:
    gold_id: str | None
    """This is the release's ID, or None for a plain COCO file."""
    boxes: Boxes
    images: Sequence[TruthImage]
    """The images are in the order of `boxes.keys`."""
    judges: frozenset[str] = frozenset()
    """These models have ballots in this gold."""
    policy: Policy = field(default_factory=Policy)
    sources: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    """This counts the boxes of the whole release, by label and `source`."""

    @classmethod
    def of(cls, release: Release, *, with_shapes: bool = False) -> Self:
        """Read a release's gold. Shapes take long to convert, so they are left out unless asked for."""
        from council.record import as_box

        images, judges, counts = list[TruthImage](), set[str](), list[int]()
        # Arrays are used, since objects for a million boxes would take several times the memory.
        kinds, kind, corners, areas = numbering(), array("i"), array("d"), array("d")
        crowd, shapes = list[bool](), list[bytes]()
        for record in release.records():
            images.append(image := _image(record))
            judges.update(_judges(record))
            counts.append(len(record["boxes"]))
            for box in record["boxes"]:
                kind.append(kinds[box["label"], box.get("source")])
                corners.extend(box["xyxy"])
                by_shape = _area_is_the_shapes(box)
                areas.append(overlap.area(as_box(box)) if by_shape else box.get("area", np.nan))
                crowd.append(is_ignored(box.get("crowd"), box.get("attributes")))
                if with_shapes:
                    shapes.append(segmentation_of(as_box(box), image.width, image.height))
        kind_labels = [label for label, _ in kinds]
        labels = sorted({*release.manifest["labels"], *kind_labels})
        boxes = Boxes(
            [image.key for image in images],
            labels,
            np.arange(len(images), dtype=np.int32).repeat(counts),
            positions(kind_labels, labels)[np.asarray(kind)],
            np.array(corners, float).reshape(-1, 4),
            crowd=np.array(crowd, bool) if any(crowd) else None,
            shape=column_of(shapes),
        )
        if not np.isnan(area := np.array(areas, float)).all():
            boxes = replace(boxes, mask_area=np.where(np.isnan(area), boxes.area, area))
        by_source = Counter(dict(zip(kinds, np.bincount(kind).tolist(), strict=True)))
        return cls(release.id, boxes, images, frozenset(judges), release.policy, by_source)

    def on(self, images: Sequence[TruthImage], labels: Sequence[str] | None = None) -> Self:
        """Return the gold of these images only, in their order."""
        return replace(self, images=images, boxes=self.boxes.on([i.key for i in images], labels))


def is_ignored(crowd: bool | None, attributes: object) -> bool:
    """Say whether scoring ignores a box, as it does a crowd and one that is marked `difficult`."""
    return bool(crowd or (isinstance(attributes, dict) and attributes.get("difficult") is True))


def _area_is_the_shapes(box: BoxFields) -> bool:
    """Say whether a COCO export would give the box the area of its shape."""
    return "area" not in box and ("polygon" in box or "rotated" in box or "mask" in box)


def _image(record: GoldRecord) -> TruthImage:
    summary = record["edit_summary"]
    method = summary["resolution"]["method_id"]
    image = TruthImage(
        key=record["key"],
        image=record["image"],
        width=record["width"],
        height=record["height"],
        population=record["population"],
        split=record["split"],
        method_id=method,
        sequence=record.get("sequence"),
        frame=record.get("frame"),
        camera=record.get("camera"),
        judged=method == Method.COUNCIL or bool(summary.get("votes_seen") or summary.get("judges")),
    )
    # The summary of imported gold may hold anything under these names.
    if isinstance(check := summary.get("detector"), dict) and check.get("model"):
        image.detector = str(check["model"])
        image.machine_boxes = sum(
            box.get("source") == "machine" and not box.get("support") for box in record["boxes"]
        )
    return image


def _judges(record: GoldRecord) -> Iterable[str]:
    if not isinstance(judges := record["edit_summary"].get("judges"), list):
        return ()
    asked = [j for j in judges if isinstance(j, dict) and j.get("status") != "not_asked"]
    return [str(name) for j in asked for name in (j.get("model"), j.get("cast_by")) if name]
