"""This module holds the boxes of many images as columns: a run's detections, or a release's gold."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, repeat
from operator import attrgetter
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from council import arrays
from council.arrays import Flags, Floats, Ints
from council.geometry import XYXY

COLUMNS = ("image", "label", "xyxy", "score", "track", "crowd", "given_area", "mask_area", "shape")


class BoxLike(Protocol):
    """`council.Box` is one of these. Any `score`, `track_id`, `crowd` or `area` is read too."""

    @property
    def label(self) -> str: ...
    @property
    def xyxy(self) -> XYXY: ...


@dataclass(frozen=True, eq=False)
class Boxes:
    keys: Sequence[str]
    """These images were looked at, whether or not they have boxes."""
    labels: Sequence[str]
    image: Ints
    """This gives each box's position in `keys`, and `label` gives its position in `labels`."""
    label: Ints
    xyxy: Floats
    score: Floats | None = None
    track: Ints | None = None
    """Boxes with one track ID have one number; a box with none has -1."""
    crowd: Flags | None = None
    given_area: Floats | None = None
    """This is width × height as a COCO file gave them. Set it to None when you move the boxes."""
    mask_area: Floats | None = None
    """This is COCO's `area`, which decides whether a box is small, medium or large."""
    shape: NDArray[np.object_] | None = None
    """Each box has its COCO `segmentation` here as JSON bytes, or `null`. Only mask AP reads it."""

    @classmethod
    def of(cls, by_key: Mapping[str, Iterable[BoxLike]]) -> Self:
        """Make columns of the boxes of each image. They have scores only if every box has one."""
        groups = list(map(list, by_key.values()))
        rows = list(chain.from_iterable(groups))

        def column(name: str) -> list[Any]:
            has_field = rows and hasattr(rows[0], name)
            return list(map(attrgetter(name), rows)) if has_field else [None] * len(rows)

        labels = sorted(set(box_labels := [box.label for box in rows]))
        xyxy = np.fromiter(chain.from_iterable([box.xyxy for box in rows]), float).reshape(-1, 4)
        scores, tracks, masks = column("score"), column("track_id"), column("area")
        named = [track for track in dict.fromkeys(tracks) if track is not None]
        crowd, mask = np.array(column("crowd"), bool), np.array(masks, float)
        return cls(
            keys=list(by_key),
            labels=labels,
            image=np.arange(len(groups), dtype=np.int32).repeat(list(map(len, groups))),
            label=positions(box_labels, labels),
            xyxy=xyxy,
            score=None if None in scores else np.array(scores, float),
            track=positions(tracks, named) if named else None,
            crowd=crowd if crowd.any() else None,
            mask_area=np.where(np.isnan(mask), arrays.area(xyxy), mask) if any(masks) else None,
        )

    def __len__(self) -> int:
        return len(self.image)

    @property
    def area(self) -> Floats:
        return arrays.area(self.xyxy) if self.given_area is None else self.given_area

    @property
    def coco_area(self) -> Floats:
        return self.area if self.mask_area is None else self.mask_area

    @property
    def is_crowd(self) -> Flags:
        return np.zeros(len(self), bool) if self.crowd is None else self.crowd

    def columns(self) -> dict[str, Any]:
        """Return the arrays that are set, by name."""
        return {name: array for name in COLUMNS if (array := getattr(self, name)) is not None}

    def take(self, rows: Ints | Flags) -> Self:
        """Select boxes by position or by mask, keeping the same lists of images and labels."""
        at = np.flatnonzero(rows) if rows.dtype == bool else rows
        return replace(self, **{name: a.take(at, axis=0) for name, a in self.columns().items()})

    def confident(self, threshold: float) -> Self:
        """Select the boxes that score `threshold` or more, or all of them if there are no scores."""
        return self if self.score is None else self.take(self.score >= threshold)

    def on(self, keys: Sequence[str], labels: Sequence[str] | None = None) -> Self:
        """Renumber the boxes for these images and labels, leaving out those of any other."""
        labels = self.labels if labels is None else labels
        if (keys, labels) == (self.keys, self.labels):
            return self
        image = positions(self.keys, keys)[self.image]
        label = positions(self.labels, labels)[self.label]
        moved = replace(self, keys=keys, labels=labels, image=image, label=label)
        kept = (image >= 0) & (label >= 0)
        return moved if kept.all() else moved.take(kept)

    def renamed(self, names: Sequence[str]) -> Self:
        """Give each of `labels` a new name. Labels that get the same name are merged."""
        labels = sorted(set(names))
        return replace(self, labels=labels, label=positions(names, labels)[self.label])

    def ranked(self) -> Self:
        """Sort by label, then from the highest score down, then by image, and then as they came.

        That is the order in which COCO counts them, and runs are stored in it.
        """
        falling = np.zeros(len(self)) if self.score is None else -self.score
        in_order = self.image[1:] >= self.image[:-1]
        for column in (falling, self.label):
            in_order = (column[1:] > column[:-1]) | (column[1:] == column[:-1]) & in_order
        if in_order.all():
            return self
        scores, rank = np.unique(falling, return_inverse=True)
        rank += self.label * np.int64(len(scores))
        return self.take(stable_order(rank * len(self.keys) + self.image))


def stable_order(key: Ints) -> Ints:
    """Return a stable argsort of whole numbers.

    NumPy sorts values far faster than indices, so each index is packed under its value. That saves
    over a fifth of `score` on half a million detections.
    """
    bits = len(key).bit_length()
    if int(key.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(key, kind="stable")
    packed = np.left_shift(key, bits, dtype=np.int64)
    packed |= np.arange(len(key))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def used(names: Sequence[str], column: Ints) -> list[str]:
    """Return the images or labels that have a box, as in `used(boxes.labels, boxes.label)`."""
    return [names[n] for n in np.flatnonzero(np.bincount(column)).tolist()]


def positions(names: Iterable[Any], among: Sequence[Any]) -> Ints:
    """Return where each name stands in `among`, or -1 for one that is not there."""
    place = {name: n for n, name in enumerate(among)}
    return np.fromiter(map(place.get, names, repeat(-1)), np.int32)


def numbering() -> defaultdict[Any, int]:
    """Return a dict that gives each new name the next number."""
    return defaultdict(count().__next__)


def aligned(*sets: Boxes) -> list[Boxes]:
    """Put every set on the images of the first and on one list of labels, as the matcher needs."""
    labels = sorted({label for boxes in sets for label in boxes.labels})
    return [boxes.on(sets[0].keys, labels) for boxes in sets]
