"""This module turns a shape into the shapely geometry that it covers, and repairs broken outlines."""

from functools import lru_cache

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry as Geometry

from council.cases import Box
from council.shapes import Mask, Polygon, Ring, corners


def region(box: Box) -> Geometry:
    """Return the region that a box covers.

    A shape with no area, such as a line, covers its bounds.
    """
    shape = box.polygon or box.mask or (box.rotated and (corners(box.rotated),))
    covered = _covered(shape) if shape else None
    return shapely.box(*box.xyxy) if covered is None else covered


def rings(covered: Geometry) -> Polygon:
    """Return the edge of each part of a region, followed by that part's holes."""
    edges = shapely.get_rings(shapely.get_parts(covered))
    return tuple(tuple(map(tuple, shapely.get_coordinates(edge)[:-1].tolist())) for edge in edges)


@lru_cache(maxsize=1024)
def _covered(shape: Polygon | Mask) -> Geometry | None:
    if isinstance(shape, Mask):
        sides = np.array(list(shape.rectangles()), dtype=float).reshape(-1, 4).T
        covered = shapely.simplify(shapely.union_all(shapely.box(*sides)), 0)
    else:
        parts = [_filled(ring) for ring in shape if len(ring) > 2]
        covered = parts[0] if len(parts) == 1 else _with_holes(parts)
    return covered if shapely.area(covered) > 0 else None


def _filled(ring: Ring) -> Geometry:
    """Return all that a ring encloses, even where it crosses itself."""
    polygon = shapely.Polygon(np.array([*ring, ring[0]]))
    if shapely.is_valid(polygon):
        return polygon
    return shapely.make_valid(polygon, method="structure", keep_collapsed=False)


def _with_holes(parts: list[Geometry]) -> Geometry:
    """Combine filled rings. One inside another is a hole, one inside a hole is a part, and so on."""
    every, depth = np.array(parts, dtype=object), np.zeros(len(parts), dtype=int)
    areas = shapely.area(every)
    inner, outer = shapely.STRtree(every).query(every, "covered_by")
    np.add.at(depth, inner[areas[inner] < areas[outer]], 1)
    covered = shapely.union_all(every[depth == 0])
    for level in sorted(set(depth.tolist()) - {0}):
        combine = shapely.difference if level % 2 else shapely.union
        covered = combine(covered, shapely.union_all(every[depth == level]))
    return covered
