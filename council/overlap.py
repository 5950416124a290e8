"""Two boxes are compared by their true regions if both have shapes, and otherwise by their bounds.

`council.regions` is imported only where there is a shape: loading shapely and NumPy would add over
a fifth to the commands of a small project that has none.
"""

from council import geometry
from council.cases import Box
from council.shapes import Polygon, corners

PLACES = 6
"""Figures for shapes are rounded, so that every machine and build of shapely gives the same."""


def iou(a: Box, b: Box) -> float:
    """Return the intersection over union of two boxes."""
    if not (a.has_shape and b.has_shape):
        return geometry.iou(a.xyxy, b.xyxy)
    shared, of_a, of_b = _areas(a, b)
    return round(shared / (of_a + of_b - shared), PLACES) if shared else 0.0


def share_inside(a: Box, b: Box) -> float:
    """Return the share of `a` that lies inside `b`."""
    if not (a.has_shape and b.has_shape):
        shared = geometry.intersection(a.xyxy, b.xyxy)
        return shared / geometry.area(a.xyxy) if shared else 0.0
    shared, of_a, _ = _areas(a, b)
    return round(shared / of_a, PLACES) if shared else 0.0


def area(box: Box) -> float:
    """Return the area of a box's shape, or of its bounds if it has none."""
    if not box.has_shape:
        return geometry.area(box.xyxy)
    from council.regions import region

    return float(region(box).area)


def outline(box: Box) -> Polygon:
    """Return the rings to draw for a box's shape. A plain box has none."""
    if box.mask is None:
        return (corners(box.rotated),) if box.rotated else box.polygon or ()
    from council.regions import region, rings

    return rings(region(box))


def _areas(a: Box, b: Box) -> tuple[float, float, float]:
    """Return the areas of the intersection, of `a` and of `b`, or zeros if their bounds are apart."""
    if not geometry.intersection(a.xyxy, b.xyxy):
        return 0.0, 0.0, 0.0
    from council.regions import region

    ours, theirs = region(a), region(b)
    return ours.intersection(theirs).area, ours.area, theirs.area
