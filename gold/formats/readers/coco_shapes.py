"""This module reads the shape of one COCO annotation: its box, and its polygons, mask or rotation."""

from functools import partial
from typing import Any

import msgspec

from council.geometry import FAR, XYXY, clip
from gold.formats.coco_file import CocoAnnotation, RunLengths
from gold.formats.json import convert, id_text
from gold.formats.marks import read_marks
from gold.formats.readers.base import ImageEntry, ReadContext
from gold.formats.settings import BoxLayout
from gold.formats.shapes import (
    BoxExtras,
    Shape,
    bounds_of,
    centred_rectangle,
    corners_of,
    lies_in,
    masked,
    polygon,
    with_attributes,
)

_ROUNDING = 0.02
"""Points and bboxes are each written to two decimals."""


_decode = msgspec.json.Decoder(
    list[list[float] | float] | RunLengths | str | None, strict=False
).decode


def shape_of(
    context: ReadContext, annotation: CocoAnnotation, label: str, entry: ImageEntry
) -> Shape | None:
    """Return an annotation's shape, or None if it has no coordinates. Raises ValueError."""
    shape = _box(annotation, label, context.settings.coco_bbox)
    extras: BoxExtras
    extras, rotation = _fields(annotation) if annotation.attributes else ({}, 0.0)
    if isinstance(annotation.rotated, tuple):
        x, y, width, height, rotation = annotation.rotated
        shape = centred_rectangle(label, x, y, width, height)
    elif len(annotation.segmentation) > len(b"null") and not (
        shape and (rotation or annotation.is_box)
    ):
        shape = _outlined(context, annotation, label, shape, entry) or shape
    if shape is None:
        return None
    x1, y1, x2, y2 = shape.xyxy
    if annotation.iscrowd or annotation.ignore:
        extras["crowd"] = True
    if annotation.difficult:
        extras["attributes"] = extras.get("attributes", {}) | {"difficult": True}
    if annotation.score is not None:
        extras["score"] = annotation.score
    if annotation.area and abs(annotation.area - (x2 - x1) * (y2 - y1)) > 1e-3 and not rotation:
        extras["area"] = annotation.area
    if annotation.settled_by or annotation.unchecked:
        extras |= read_marks(partial(getattr, annotation))
    shape.extras, shape.rotation = extras or None, rotation
    return shape


def _box(annotation: CocoAnnotation, label: str, layout: BoxLayout | None) -> Shape | None:
    bbox: Any = annotation.bbox
    try:
        x, y, width, height = bbox
        if layout:
            return Shape(label, corners_of(layout, x, y, width, height))
        return Shape(label, (x, y, x + width, y + height))
    except (TypeError, ValueError):
        if bbox in (None, [], [None] * 4):
            return None
        raise ValueError(f"bbox must be [x, y, width, height], not {bbox}") from None


def _fields(annotation: CocoAnnotation) -> tuple[BoxExtras, float]:
    """Return an annotation's extras and its rotation, which CVAT writes among the attributes."""
    attributes = annotation.attributes if isinstance(annotation.attributes, dict) else {}
    rotation = convert(attributes.pop("rotation", 0) or 0, float)
    track = attributes.pop("track_id", None)
    if attributes.get("occluded") is False:
        del attributes["occluded"]
    extras = with_attributes(attributes)
    if track is not None:
        extras["track_id"] = id_text(track)
    return extras, rotation


def _outlined(
    context: ReadContext,
    annotation: CocoAnnotation,
    label: str,
    box: Shape | None,
    entry: ImageEntry,
) -> Shape | None:
    """Return the segmentation as a shape. It keeps the file's bbox, so scores match other tools'."""
    try:
        shape = _segmentation(annotation, label, entry)
    except ValueError as error:
        if box is None or "limit" in str(error):
            raise ValueError(f"segmentation: {error}") from error
        cause = "segmentations that cannot be read, whose bbox is kept"
        context.ledger.leave_out("other", cause, f"{entry.at} ({error})")
        return None
    if shape is None or box is None or clip(box.xyxy, None, None) is None:
        return shape
    seen = clip(shape.xyxy, *(entry.size or (None, None))) or shape.xyxy
    if not (lies_in(shape.xyxy, box.xyxy) or lies_in(seen, box.xyxy)):
        cause = "segmentations that do not fit their bbox, which is kept"
        context.ledger.leave_out("other", cause, str(entry.at))
        return None
    if any(abs(a - b) > _ROUNDING for a, b in zip(shape.xyxy, box.xyxy, strict=True)):
        shape.xyxy = box.xyxy
    return shape


def _segmentation(annotation: CocoAnnotation, label: str, entry: ImageEntry) -> Shape | None:
    given = _decode(annotation.segmentation)
    if isinstance(given, RunLengths) and given.counts:
        if entry.size not in (None, given.size[::-1]):
            raise ValueError("the mask's size is not the image's")
        return masked(label, given.mask())
    if not isinstance(given, list) or not given:
        return None
    # Some tools leave out the outer list.
    rings = [ring for ring in given if isinstance(ring, list)] or [convert(given, list[float])]
    if not (rings := [ring for ring in rings if ring]):
        return None
    shape = polygon(label, *rings)
    if len(rings) > 1 and sum(map(abs, shape.xyxy)) < FAR:
        shape.rings = _without_inner(rings)
    return shape


def _without_inner(rings: list[list[float]]) -> list[list[float]]:
    """Drop each ring that lies inside another.

    COCO fills every ring, so such a ring adds nothing, but we would read it as a hole.
    """
    boxes = [bounds_of(ring) for ring in rings]
    if len(rings) < 200 and not any(a != b and _holds(a, b) for a in boxes for b in boxes):
        return rings
    import shapely  # With NumPy, it takes longer to load than a small import takes.

    rings = [ring for ring in rings if len(ring) >= 6]
    parts = shapely.make_valid([shapely.Polygon(zip(r[::2], r[1::2], strict=True)) for r in rings])
    inner, outer = shapely.STRtree(parts).query(parts, "covered_by")
    areas = shapely.area(parts)
    inside = set(inner[areas[inner] < areas[outer]].tolist())
    return [ring for n, ring in enumerate(rings) if n not in inside]


def _holds(outer: XYXY, inner: XYXY) -> bool:
    return all(outer[n] <= inner[n] and inner[n + 2] <= outer[n + 2] for n in (0, 1))
