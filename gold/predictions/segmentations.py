"""Runs keep shapes as COCO's `segmentation`, in JSON. This module converts to and from that."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from council.cases import Box
from council.shapes import MOST_POINTS
from gold.formats.coco_file import RunLengths

NONE = b"null"


_decode = msgspec.json.Decoder(list[list[float]] | RunLengths | None).decode


def segmentation_of(box: Box, width: int | None, height: int | None) -> bytes:
    """Return a box's shape as a COCO export would write it."""
    if not box.has_shape:
        return NONE
    # Loading shapely would add a fifth to scoring a small set of plain boxes.
    from gold.formats.writers.outlines import coco_segmentation

    return msgspec.json.encode(coco_segmentation(box, width, height) or None)


def with_shape(box: Box, shape: bytes) -> Box:
    """Return the box with this shape, which must be `normalised`."""
    decoded = _decode(shape)
    if isinstance(decoded, RunLengths):
        return replace(box, mask=decoded.mask())
    rings = tuple(tuple(zip(ring[::2], ring[1::2], strict=True)) for ring in decoded or ())
    return replace(box, polygon=rings or None)


def column_of(shapes: Sequence[bytes]) -> NDArray[np.object_] | None:
    """Return the shapes as an array, or None if no box has one."""
    return None if all(shape == NONE for shape in shapes) else np.array(shapes, object)


def normalised(shape: bytes, size: tuple[int | None, int | None], scale: bool = False) -> bytes:
    """Check a shape, and return it on one line. Raises ValueError.

    With `scale`, its polygons are fractions of `size`, and are converted to pixels.
    """
    decoded = _decode(shape)
    if isinstance(decoded, RunLengths):
        height, width = decoded.size
        if (size[0] or width, size[1] or height) != (width, height):
            raise ValueError(f"its mask is {width}×{height}, and the image {size[0]}×{size[1]}")
        return msgspec.json.encode(_compressed(decoded))
    if sum(map(len, decoded or ())) > 2 * MOST_POINTS:
        raise ValueError(f"its polygon is past the limit of {MOST_POINTS:,} points")
    rings = [ring for ring in decoded or () if len(ring) >= 6]
    if scale:
        rings = [[v * (size[n % 2] or 0) for n, v in enumerate(ring)] for ring in rings]
    if any(len(ring) % 2 or max(map(abs, ring)) > MOST_POINTS for ring in rings):
        raise ValueError("a polygon must be pixels x, y, x, y, …")
    return msgspec.json.encode(rings or None)


def extent(shape: bytes) -> tuple[list[float], float]:
    """Return the `bbox` and the area of a result that gives only its shape. Raises ValueError."""
    decoded = _decode(shape)
    if isinstance(decoded, RunLengths):
        from hotcoco import mask  # Most runs have no masks, and need not wait for it to load.

        coded = _compressed(decoded)
        return list(map(float, mask.to_bbox(coded))), float(mask.area(coded))
    if not (values := [value for ring in decoded or () for value in ring]) or len(values) % 2:
        raise ValueError("it needs a bbox, a segmentation, or the poly of an oriented box")
    low, high = (pick(np.reshape(values, (-1, 2)), axis=0) for pick in (np.min, np.max))
    return [*low, *(high - low)], np.nan


def _compressed(run_lengths: RunLengths) -> dict[str, Any]:
    coded = run_lengths.mask()
    coded.runs()
    return {"size": list(coded.size), "counts": coded.counts}
