"""This module measures single boxes, as `xyxy` in continuous pixels.

`council.arrays` measures many.
"""

from collections.abc import Sequence

XYXY = tuple[float, float, float, float]

MATCH_IOU = 0.7
"""Two boxes at this IoU or more are the same object, drawn alike."""
TOLERANCE = 1e-9
"""An IoU may miss a threshold by this much, so that percent and pixel coordinates agree."""
MATCH_FLOOR = MATCH_IOU - TOLERANCE
"""The IoU of a pair of boxes is compared with this, in place of `MATCH_IOU`."""
SLIVER = 1e-6
"""An intersection this thin, or thinner, is no overlap."""
MOST_OVERLAPS = 4_000_000
"""At most so many pairs may overlap on an image. 100 raters of 50 objects give a fifth of that."""
FAR = 1e9
"""No coordinate lies this many pixels from the corner."""


def check_xyxy(box: XYXY) -> None:
    x1, y1, x2, y2 = box
    if not (-FAR < x1 <= x2 < FAR and -FAR < y1 <= y2 < FAR):
        raise ValueError(f"xyxy must be pixels [left, top, right, bottom], not {list(box)}")


def area(box: XYXY) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def intersection(a: XYXY, b: XYXY) -> float:
    """Return the area that two boxes share, which is 0 if they do not overlap."""
    ax1, ay1, ax2, ay2 = a
    bx1, by1, bx2, by2 = b
    # Conditionals, because min() and max() would double the engine's time here.
    width = (ax2 if ax2 < bx2 else bx2) - (ax1 if ax1 > bx1 else bx1)
    height = (ay2 if ay2 < by2 else by2) - (ay1 if ay1 > by1 else by1)
    return width * height if width > SLIVER and height > SLIVER else 0.0


def iou(a: XYXY, b: XYXY) -> float:
    """Return the intersection over union: (0, 0, 10, 10) and (0, 0, 10, 5) give 0.5."""
    if not (shared := intersection(a, b)):
        return 0.0
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def covers(a: XYXY, b: XYXY) -> bool:
    """Say whether the intersection is at least half of the smaller box."""
    shared = intersection(a, b)
    return shared > 0 and 2 * shared >= min(area(a), area(b))


def clip(box: XYXY, width: float | None, height: float | None) -> XYXY | None:
    """Cut a box to the image's size, as far as that is known. It returns None if no area is left."""
    x1, y1, x2, y2 = box
    if width is not None and (x1 < 0 or x2 > width):
        x1, x2 = max(x1, 0.0), min(x2, float(width))
    if height is not None and (y1 < 0 or y2 > height):
        y1, y2 = max(y1, 0.0), min(y2, float(height))
    return (x1, y1, x2, y2) if x2 - x1 > SLIVER and y2 - y1 > SLIVER else None


def hull(boxes: Sequence[XYXY]) -> XYXY:
    x1, y1, x2, y2 = zip(*boxes, strict=True)
    return min(x1), min(y1), max(x2), max(y2)


def median(boxes: Sequence[XYXY]) -> XYXY:
    """Return the box that has the median of each side. For two boxes, that is their mean."""
    if len(boxes) <= 2:
        a, b = boxes[0], boxes[-1]
        return (a[0] + b[0]) / 2, (a[1] + b[1]) / 2, (a[2] + b[2]) / 2, (a[3] + b[3]) / 2
    low, high = (len(boxes) - 1) // 2, len(boxes) // 2
    x1, y1, x2, y2 = [(v[low] + v[high]) / 2 for v in map(sorted, zip(*boxes, strict=True))]
    return x1, y1, x2, y2
