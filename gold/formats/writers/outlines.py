"""This module converts a gold box's shape to the forms that the formats can hold.

Writers import this only when they meet a shape: NumPy and shapely would add a third to the time of
an export of 12,000 images that has none.
"""

from collections.abc import Sequence
from math import ceil, floor
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from council.cases import Box
from council.overlap import outline
from council.regions import region, rings
from council.shapes import Mask, Ring

Pixels = NDArray[np.bool_]


def has_holes(box: Box) -> bool:
    """Say whether a ring is a hole. A gap that several parts enclose is none."""
    if not box.polygon or len(box.polygon) < 2:
        return False
    each = [shapely.Polygon(ring) for ring in box.polygon if len(ring) > 2]
    filled = shapely.union_all(shapely.make_valid(each, method="structure", keep_collapsed=False))
    return bool(filled.area > region(box).area + 1e-6)


def needs_mask(box: Box) -> bool:
    """Say whether a list of filled polygons cannot give its shape."""
    return box.mask is not None or has_holes(box)


def parts(box: Box) -> list[Ring]:
    """Return polygons to be filled, for a shape that needs no mask. Lines and dots are no polygons."""
    return [ring for ring in outline(box) if len(ring) > 2] or list(rings(region(box)))


def one_ring(box: Box) -> Ring:
    """Return all its parts and holes as one polygon, joined by cuts of no width."""
    return every[0] if len(every := parts(box)) == 1 else _joined(region(box))


def ring_inside(box: Box, width: int, height: int) -> Ring:
    """Return one polygon, as `one_ring` does, for the part of a shape that lies inside the picture."""
    cut = region(box).intersection(shapely.box(0, 0, width, height))
    inside = shapely.multipolygons([part for part in shapely.get_parts(cut) if part.area])
    return _joined(inside) if cut.area else one_ring(box)


def _joined(shape: BaseGeometry) -> Ring:
    # A hole must run the other way round than the part that it is in.
    joined, *others = rings(shapely.orient_polygons(shape))
    for ring in others:
        line = shapely.shortest_line(shapely.multipoints(joined), shapely.multipoints(ring))
        ours, theirs = map(tuple, shapely.get_coordinates(line).tolist())
        at, to = joined.index(ours), ring.index(theirs)
        joined = (*joined[: at + 1], *ring[to:], *ring[: to + 1], *joined[at:])
    return joined


def cropped(box: Box) -> tuple[int, int, Pixels]:
    """Return the left, top and rows of the whole pixels around a box, true inside its shape."""
    x1, y1, x2, y2 = (box.mask and box.shape_bounds()) or box.xyxy
    left, top, right, bottom = max(floor(x1), 0), max(floor(y1), 0), ceil(x2), ceil(y2)
    if box.mask:
        return left, top, _unpacked(box.mask)[top:bottom, left:right]
    ys, xs = np.mgrid[top:bottom, left:right] + 0.5
    return left, top, shapely.contains_xy(region(box), xs, ys)


def pixels(box: Box, width: int, height: int) -> Pixels:
    """Return the whole picture's rows, true inside the shape."""
    left, top, inside = cropped(box)
    whole = np.zeros((height, width), dtype=bool)
    window = whole[top : top + inside.shape[0], left : left + inside.shape[1]]
    window[:] = inside[: window.shape[0], : window.shape[1]]
    return whole


def _unpacked(mask: Mask) -> Pixels:
    runs = mask.runs()
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(mask.size[::-1]).T


def runs_of(inside: Pixels) -> list[int]:
    """Return the lengths of the alternating runs of pixels, row by row, starting with those outside."""
    flat = inside.ravel()
    changes = np.flatnonzero(np.diff(flat, prepend=False))
    runs: list[int] = np.diff(changes, prepend=0, append=flat.size).tolist()
    return runs


def coco_segmentation(
    box: Box, width: int | None, height: int | None
) -> list[list[float]] | dict[str, Any]:
    """Return COCO's polygons, or its RLE for a mask or a polygon with holes. A plain box gives []."""
    if not box.has_shape:
        return []
    if not needs_mask(box):
        return [_flat(ring) for ring in parts(box)]
    if box.mask:
        mask = box.mask
    elif width and height:
        mask = Mask.of_runs((height, width), runs_of(pixels(box, width, height).T))
    else:
        return [_flat(one_ring(box))]
    return {"size": list(mask.size), "counts": mask.counts}


def _flat(ring: Sequence[Sequence[float]]) -> list[float]:
    return [value for point in ring for value in point]
