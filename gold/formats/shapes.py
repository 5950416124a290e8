"""This module converts a shape, as any format gives it, to a box in pixels."""

from collections.abc import Iterable, Mapping, Sequence
from math import atan2, cos, degrees, dist, isnan, nan, pi, radians, sin
from typing import Any, TypedDict

import msgspec

from council.cases import Box, SettledBy
from council.geometry import FAR, XYXY
from council.shapes import Mask, Point, Polygon, Rotated, bounds, corners
from gold.formats.settings import BoxLayout

Size = tuple[int, int]
ELLIPSE_POINTS = 32
_CROWD_FLAGS = ("iscrowd", "is_crowd", "ignore")


class BoxExtras(TypedDict, total=False):
    """A file may give these fields of a `Box`, beside its label and its place."""

    source: Any
    score: float
    crowd: bool
    area: float
    track_id: str | None
    attributes: dict[str, Any]
    settled_by: SettledBy
    chance: float
    unchecked: bool


class Shape(msgspec.Struct, gc=False):
    """A shape is one marked object, in the file's own units."""

    label: str
    """The label is empty if the file gives none."""
    xyxy: XYXY
    """This is the box before any rotation, or the bounds of a polygon or a mask."""
    extras: BoxExtras | None = None
    rotation: float = 0.0
    """The angle is clockwise and in degrees."""
    about_corner: bool = False
    """This is true if the box turns about its first corner, and not about its centre."""
    oval: bool = False
    rings: Sequence[Sequence[float]] = ()
    """Each ring of a polygon is x, y, x, y, … One that lies inside another is a hole."""
    maybe_box: bool = False
    """This says whether the format writes a plain or rotated box as a polygon of its four corners.
    """
    mask: Mask | None = None


def rectangle(label: str, x: float, y: float, width: float, height: float) -> Shape:
    return Shape(label, (x, y, x + width, y + height))


def centred_rectangle(label: str, x: float, y: float, width: float, height: float) -> Shape:
    return rectangle(label, x - width / 2, y - height / 2, width, height)


def corners_of(layout: BoxLayout, x: float, y: float, third: float, fourth: float) -> XYXY:
    if layout == "xyxy":
        return x, y, third, fourth
    if layout == "cxcywh":
        return x - third / 2, y - fourth / 2, x + third / 2, y + fourth / 2
    return x, y, x + third, y + fourth


def ellipse(label: str, x: float, y: float, rx: float, ry: float, rotation: float = 0.0) -> Shape:
    return Shape(label, (x - rx, y - ry, x + rx, y + ry), rotation=rotation, oval=True)


def polygon(label: str, *rings: Sequence[float], maybe_box: bool = False) -> Shape:
    """Build a shape from rings, each of which is x, y, x, y, …"""
    if any(len(ring) % 2 for ring in rings):
        raise ValueError("points must come in pairs of x and y")
    points = rings[0] if len(rings) == 1 else [value for ring in rings for value in ring]
    return Shape(label, bounds_of(points), rings=rings, maybe_box=maybe_box)


def masked(label: str, mask: Mask) -> Shape:
    return Shape(label, bounds(mask) or (0.0, 0.0, 0.0, 0.0), mask=mask)


def bounds_of(points: Sequence[float]) -> XYXY:
    """Return the box around x, y, x, y, … With no points it has no area, like a stray click."""
    if isnan(sum(points)):
        return nan, nan, nan, nan
    xs, ys = points[::2] or [0.0], points[1::2] or [0.0]
    return min(xs), min(ys), max(xs), max(ys)


def with_attributes(attributes: Mapping[str, Any]) -> BoxExtras:
    """Return a box's extras from a tool's free attributes, with `crowd` and `difficult` normalised."""
    extras, own = BoxExtras(), dict(attributes)
    for name in _CROWD_FLAGS:
        if _is_set(own.get(name)):
            extras["crowd"] = True
            del own[name]
    if _is_set(own.get("difficult")):
        own["difficult"] = True
    if own:
        extras["attributes"] = own
    return extras


def _is_set(value: object) -> bool:
    return value is not None and str(value).lower() in ("true", "1", "yes")


def merge_groups(shapes: Iterable[tuple[Shape, object]]) -> list[Shape]:
    """Merge the polygons that share a label and a group, and drop a lone box around them."""
    groups: dict[object, list[Shape]] = {}
    for n, (shape, group) in enumerate(shapes):
        groups.setdefault(n if group is None else (group, shape.label), []).append(shape)
    merged = []
    for group in groups.values():
        parts, others = [s for s in group if s.rings], [s for s in group if not s.rings]
        if parts:
            whole = polygon(parts[0].label, *(ring for part in parts for ring in part.rings))
            whole.extras, whole.maybe_box = parts[0].extras, parts[0].maybe_box
            merged.append(whole)
            if len(others) == 1 and _is_box_around(others[0], whole):
                continue
        merged += others
    return merged


def _is_box_around(box: Shape, outline: Shape) -> bool:
    is_plain = box == Shape(box.label, box.xyxy, box.extras)
    return is_plain and lies_in(outline.xyxy, box.xyxy)


def lies_in(outline: XYXY, box: XYXY) -> bool:
    """Say whether an outline's bounds are about those of the box that is said to be around it."""
    slack = max(2.0, (box[2] - box[0]) / 4, (box[3] - box[1]) / 4)
    return all(abs(a - b) <= slack for a, b in zip(outline, box, strict=True))


def to_box(
    shape: Shape,
    scale: tuple[float, float] = (1.0, 1.0),
    size: Size | None = None,
    turn: tuple[int, Size] | None = None,
) -> Box:
    """Convert to a box in pixels of the upright picture, which has `size`. Raises ValueError.

    `scale` gives the pixels in one of the file's units. `turn` is the EXIF orientation and the
    stored size, for a shape that was drawn on the picture as it is stored.
    """
    (sx, sy), (x1, y1, x2, y2) = scale, shape.xyxy
    x1, y1, x2, y2 = x1 * sx, y1 * sy, x2 * sx, y2 * sy
    if not abs(x1) + abs(y1) + abs(x2) + abs(y2) + abs(shape.rotation) < FAR / 2:
        raise ValueError(f"the box {list(shape.xyxy)} is not a place in an image")
    fields: Any = shape.extras
    if shape.mask:
        mask = shape.mask
        if size and (turn or mask.size != size[::-1]):
            from gold.formats import masks  # It loads Pillow, which `score` does without.

            mask = masks.refitted(mask, size, turn[0] if turn else 1)
        if mask is not shape.mask or scale != (1.0, 1.0):
            return Box(shape.label, mask=mask, **(fields or {}))
        fields = {**(fields or {}), "mask": mask}
    elif shape.rings or shape.rotation or shape.oval:
        xyxy, outline = _outline(shape, (x1, y1, x2, y2), scale, turn)
        if xyxy:
            (x1, y1, x2, y2), turn = xyxy, None
        fields = {**(fields or {}), **outline}
    if x2 < x1 or y2 < y1:
        x1, y1, x2, y2 = bounds_of((x1, y1, x2, y2))
    if turn:
        x1, y1, x2, y2 = upright((x1, y1, x2, y2), *turn)
    # Rounding to a millionth of a pixel makes 35% of 400 be 140, and not 139.99999999999997.
    xyxy = (
        round(x1 * 1e6) / 1e6,
        round(y1 * 1e6) / 1e6,
        round(x2 * 1e6) / 1e6,
        round(y2 * 1e6) / 1e6,
    )
    return Box(shape.label, xyxy, **fields) if fields else Box(shape.label, xyxy)


def _outline(
    shape: Shape, xyxy: XYXY, scale: tuple[float, float], turn: tuple[int, Size] | None
) -> tuple[XYXY | None, dict[str, Polygon | Rotated]]:
    """Return the shape's field of a `Box`, and its upright bounds where they are not `xyxy`."""
    rings: Polygon
    if shape.rings:
        rings = tuple(tuple(zip(ring[::2], ring[1::2], strict=True)) for ring in shape.rings)
        if scale != (1.0, 1.0):
            rings = _rounded([[(x * scale[0], y * scale[1]) for x, y in ring] for ring in rings])
        rotated = _as_rotated(rings[0]) if shape.maybe_box and len(rings) == 1 else None
    else:
        rotated = _about_centre(shape, xyxy)
        rings = _rounded([_ellipse_ring(rotated) if shape.oval else corners(rotated)])
    if turn:
        rings = _rounded([[_upright_point(point, *turn) for point in ring] for ring in rings])
        rotated = rotated and _as_rotated(rings[0])
    if not rotated or shape.oval:
        return None if shape.rings else bounds(rings), {"polygon": rings}
    x, y, width, height, angle = (round(value, 6) for value in rotated)
    is_plain = not angle % 360 or (shape.maybe_box and abs((angle + 45) % 90 - 45) < 1e-4)
    return bounds(rings), {} if is_plain else {"rotated": (x, y, width, height, angle)}


def _rounded(rings: Iterable[Iterable[Point]]) -> Polygon:
    return tuple(tuple([(round(x, 6), round(y, 6)) for x, y in ring]) for ring in rings)


def _about_centre(shape: Shape, xyxy: XYXY) -> Rotated:
    x1, y1, x2, y2 = xyxy
    c, s = cos(radians(shape.rotation)), sin(radians(shape.rotation))
    a, b = (x2 - x1) / 2, (y2 - y1) / 2
    x, y = (x1 + a * c - b * s, y1 + a * s + b * c) if shape.about_corner else (x1 + a, y1 + b)
    return x, y, abs(2 * a), abs(2 * b), shape.rotation


def _as_rotated(ring: Sequence[Point]) -> Rotated | None:
    """Return the rectangle with these corners, allowing for a text file's rounding. Otherwise None."""
    if len(ring) != 4:
        return None
    a, b, c, d = ring
    centre, other = ((a[0] + c[0]) / 2, (a[1] + c[1]) / 2), ((b[0] + d[0]) / 2, (b[1] + d[1]) / 2)
    if dist(centre, other) > 0.02 or abs(dist(a, c) - dist(b, d)) > 0.04:
        return None
    return *centre, dist(a, b), dist(b, c), degrees(atan2(b[1] - a[1], b[0] - a[0]))


def _ellipse_ring(around: Rotated) -> list[Point]:
    """Return an ellipse as a polygon.

    It includes the four outermost points, so its bounds are exact.
    """
    x, y, width, height, angle = around
    a, b, c, s = width / 2, height / 2, cos(radians(angle)), sin(radians(angle))
    outermost = atan2(-b * s, a * c), atan2(b * c, a * s)
    steps = [2 * pi * n / ELLIPSE_POINTS for n in range(ELLIPSE_POINTS)]
    steps += [(step + half) % (2 * pi) for step in outermost for half in (0, pi)]
    return [
        (x + a * cos(t) * c - b * sin(t) * s, y + a * cos(t) * s + b * sin(t) * c)
        for t in sorted({round(step, 9) for step in steps})
    ]


def _upright_point(point: Point, orientation: int, stored: Size) -> Point:
    return upright((*point, *point), orientation, stored)[:2]


def upright(xyxy: XYXY, orientation: int, stored: Size) -> XYXY:
    """Move a box from the stored pixels to the picture after its quarter turn (EXIF 5 to 8)."""
    x1, y1, x2, y2 = xyxy
    width, height = stored
    if orientation in (6, 7):
        y1, y2 = height - y2, height - y1
    if orientation in (7, 8):
        x1, x2 = width - x2, width - x1
    return y1, x1, y2, x2
