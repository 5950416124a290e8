"""Turns shapes into pixels, so that the matcher can compare outlines in place of their bounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from council.arrays import Floats, Ints
from council.columns import Boxes, stable_order

Size = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Masks(Boxes):
    """Boxes that are matched by their pixels."""

    pixels: NDArray[np.object_] = field(kw_only=True)
    """Each box's mask, as COCO's RLE."""

    def columns(self) -> dict[str, Any]:
        return super().columns() | {"pixels": self.pixels}

    def unfilled(self) -> Boxes:
        """Return the same boxes with their shapes, as a run stores them."""
        return Boxes(self.keys, self.labels, **super().columns())


def rasterised(
    sets: Sequence[Boxes], sizes: Sequence[tuple[int | None, int | None]]
) -> list[Masks]:
    """Return aligned sets of boxes as masks, filled as COCO fills them.

    A box with no shape is its rectangle. `sizes` has each image's width and height, if known.
    """
    from hotcoco import mask  # Most runs have no shapes, and need not wait for it to load.

    sides = [(boxes, _segmentations(boxes)) for boxes in sets]
    canvas, masks = _canvas_sizes(sides, sizes), []
    for boxes, shapes in sides:
        column = np.empty(len(boxes), object)
        for n, (image, shape) in enumerate(zip(boxes.image.tolist(), shapes, strict=True)):
            width, height = canvas[image]
            if isinstance(shape, list):
                shape = mask.merge(mask.fr_py_objects(shape, height, width))
            elif isinstance(shape["counts"], list):
                shape = mask.fr_py_objects(shape, height, width)
            column[n] = shape
        masks.append(Masks(boxes.keys, boxes.labels, **boxes.columns(), pixels=column))
    return masks


def _segmentations(boxes: Boxes) -> list[Any]:
    shapes = [b"null"] * len(boxes) if boxes.shape is None else boxes.shape
    return [
        _usable(msgspec.json.decode(shape)) or [[x1, y1, x2, y1, x2, y2, x1, y2]]
        for shape, (x1, y1, x2, y2) in zip(shapes, boxes.xyxy.tolist(), strict=True)
    ]


def _usable(shape: Any) -> Any:
    """Drop what a COCO file of gold may hold, but cannot be filled: lines, dots and empty masks."""
    if isinstance(shape, list):
        rings = shape if all(isinstance(ring, list) for ring in shape) else [shape]
        return [ring for ring in rings if len(ring) >= 6]
    return shape if isinstance(shape, dict) and shape.get("counts") and shape.get("size") else None


def _canvas_sizes(
    sides: list[tuple[Boxes, list[Any]]], sizes: Sequence[tuple[int | None, int | None]]
) -> list[Size]:
    """Return each image's size: as it is known, or as a mask on it says, or enough for its boxes."""
    reach = np.ones((len(sizes), 2))
    for boxes, _ in sides:
        np.maximum.at(reach, boxes.image, boxes.xyxy[:, 2:] + 1)
    for boxes, shapes in sides:
        for image, shape in zip(boxes.image.tolist(), shapes, strict=True):
            if isinstance(shape, dict):
                reach[image] = shape["size"][::-1]
    return [
        (width or int(right), height or int(bottom))
        for (width, height), (right, bottom) in zip(sizes, reach.tolist(), strict=True)
    ]


def overlapping_pixels(
    truth: Masks, detections: Masks, floor: float, by_label: bool
) -> tuple[Ints, Ints, Floats]:
    """Return each detection and gold row whose masks have an IoU of `floor` or more, and that IoU."""
    from hotcoco import mask

    gold_masks, own_masks, crowd = truth.pixels, detections.pixels, truth.is_crowd
    gold_rows = dict(_groups(truth, by_label))
    parts: list[tuple[Ints, Ints, Floats]] = [
        (np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
    ]
    for group, own in _groups(detections, by_label):
        if (gold := gold_rows.get(group)) is not None:
            flags = crowd[gold].astype(int).tolist()
            iou = np.asarray(mask.iou(own_masks[own].tolist(), gold_masks[gold].tolist(), flags))
            rows, columns = np.nonzero(iou >= floor)
            parts.append((own[rows], gold[columns], iou[rows, columns]))
    own, gold, iou = map(np.concatenate, zip(*parts, strict=True))
    order = stable_order(own)
    return own[order], gold[order], iou[order]


def _groups(boxes: Boxes, by_label: bool) -> Iterator[tuple[int, Ints]]:
    """Yield a number for each image, or each image and label, with the rows of its boxes."""
    group = boxes.image.astype(np.int64) * len(boxes.labels) + boxes.label * by_label
    order = stable_order(group)
    groups, starts = np.unique(group[order], return_index=True)
    yield from zip(groups.tolist(), np.split(order, starts[1:]), strict=False)
