"""A sweep across an image finds which of its boxes overlap, without comparing every pair."""

from collections.abc import Sequence

from council.geometry import XYXY, iou

MANY = 600
"""From this many boxes on, the sweep is several times as fast on arrays."""


def overlaps(boxes: Sequence[XYXY]) -> list[dict[int, float]]:
    """For each box, the index and IoU of every other box that it overlaps.

    A sweep from left to right, so that a box meets only those in its own column.
    """
    order = sorted(range(len(boxes)), key=boxes.__getitem__)
    if len(boxes) > MANY:
        from council import arrays  # NumPy takes longer to load than a small project to settle.

        return arrays.overlaps(boxes, order)
    near: list[dict[int, float]] = [{} for _ in boxes]
    for start, i in enumerate(order, 1):
        box = boxes[i]
        _, top, right, bottom = box
        for j in order[start:]:
            other = boxes[j]
            if other[0] >= right:
                break
            if other[1] < bottom and other[3] > top and (value := iou(box, other)):
                near[i][j] = near[j][i] = value
    return near


def overlaps_among(boxes: Sequence[XYXY], others: Sequence[XYXY]) -> list[list[int]]:
    """For each box, the index of every one of `others` that it overlaps."""
    near = overlaps([*others, *boxes])[len(others) :]
    return [[i for i in found if i < len(others)] for found in near]
