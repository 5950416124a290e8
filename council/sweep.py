"""A sweep across an image finds which of its boxes overlap, without comparing every pair."""

from collections.abc import Sequence

from council.geometry import SLIVER, XYXY

MANY = 600
"""From this many boxes on, the sweep is several times as fast on arrays."""


def overlaps(boxes: Sequence[XYXY]) -> list[dict[int, float]]:
    """Return for each box the index and IoU of every other box that it overlaps.

    The sweep goes from left to right, so that a box meets only those in its own column.
    """
    order = sorted(range(len(boxes)), key=boxes.__getitem__)
    if len(boxes) > MANY:
        from council import arrays  # NumPy takes longer to load than a small project to settle.

        return arrays.overlaps(boxes, order)
    near: list[dict[int, float]] = [{} for _ in boxes]
    for start, i in enumerate(order, 1):
        left, top, right, bottom = boxes[i]
        for j in order[start:]:
            x1, y1, x2, y2 = boxes[j]
            if x1 >= right:
                break
            if y1 < bottom and y2 > top:
                # This is `geometry.iou`, written out: calling it takes a fifth of the rules' time.
                width = (x2 if x2 < right else right) - x1
                height = (y2 if y2 < bottom else bottom) - (y1 if y1 > top else top)
                if width > SLIVER and height > SLIVER:
                    shared = width * height
                    both = (right - left) * (bottom - top) + (x2 - x1) * (y2 - y1)
                    near[i][j] = near[j][i] = shared / (both - shared)
    return near


def overlaps_among(boxes: Sequence[XYXY], others: Sequence[XYXY]) -> list[list[int]]:
    """Return for each box the index of every one of `others` that it overlaps."""
    near = overlaps([*others, *boxes])[len(others) :]
    return [[i for i in row if i < len(others)] for row in near]
