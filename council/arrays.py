"""This module measures many boxes at once. The last axis is `xyxy`, and the others broadcast."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from council.errors import CouncilError
from council.geometry import MOST_OVERLAPS, SLIVER, XYXY

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def area(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersection(a: Floats, b: Floats) -> Floats:
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.where((width > SLIVER) & (height > SLIVER), width * height, 0.0)


def iou(
    a: Floats, b: Floats, areas: tuple[Floats, Floats] | None = None, crowd: Flags | None = None
) -> Floats:
    """Return the IoU of `a` and `b`, row by row. `iou(a[:, None], b)` gives that of every pair.

    Boxes with no area give 0. Where `b` is a `crowd`, the result is the share of `a` inside it.
    `areas` are those of `a` and `b` as their source gave them: (x + w) − x is not always w, which
    matters exactly at a threshold.
    """
    shared = intersection(a, b)
    of_a, of_b = areas or (area(a), area(b))
    union = of_a + of_b - shared
    if crowd is not None:
        union = np.where(crowd, of_a, union)
    return np.divide(shared, union, out=shared, where=shared > 0)


def overlaps(boxes: Sequence[XYXY], order: Sequence[int]) -> list[dict[int, float]]:
    """Return what `sweep.overlaps` does, faster for many boxes. `order` sorts them by left side."""
    near: list[dict[int, float]] = [{} for _ in boxes]
    index, pairs = np.array(order), 0.0
    rows = np.array(boxes, dtype=np.float64)[index]
    reach = np.maximum.accumulate(rows[:, 2])
    for start in range(0, len(rows), 64):
        block = rows[start : start + 64]
        first = int(np.searchsorted(reach, block[0, 0]))
        column = np.arange(first, np.searchsorted(rows[:, 0], block[:, 2].max()))
        level = (rows[column, 1] < block[:, 3, None]) & (rows[column, 3] > block[:, 1, None])
        ours, theirs = np.nonzero(level)
        theirs = column[theirs]
        values = iou(block[ours], rows[theirs])
        hit = (values > 0) & (ours + start != theirs)
        if (pairs := pairs + int(hit.sum()) / 2) > MOST_OVERLAPS:
            raise CouncilError(
                f"over {MOST_OVERLAPS:,} pairs of its boxes overlap, which is past the limit"
            )
        ends = np.bincount(ours[hit], minlength=len(block)).cumsum().tolist()
        others, ious = index[theirs[hit]].tolist(), values[hit].tolist()
        for i, a, b in zip(order[start : start + 64], [0, *ends], ends, strict=False):
            near[i] = dict(zip(others[a:b], ious[a:b], strict=True))
    return near
