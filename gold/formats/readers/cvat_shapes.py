"""One shape of CVAT XML is a box, a polygon, an ellipse or a mask, with its attributes."""

import re

from gold.formats import masks, xml
from gold.formats.marks import read_marks
from gold.formats.readers.base import ImageEntry, ReadContext
from gold.formats.shapes import Shape, ellipse, masked, polygon, rectangle, with_attributes

_SOURCES = {"manual": "drawn", "auto": "machine", "semi-auto": "machine"}
_WITHOUT_AREA = ("points", "polyline", "skeleton")


def shape_of(
    context: ReadContext, entry: ImageEntry, element: xml.Element, owner: xml.Element
) -> Shape | None:
    """Return an element's shape, or None if it gives no box.

    `owner` is the element that has the label: the track, or the shape itself.
    """
    kind, label, get = element.tag, owner.get("label", "").strip(), element.get
    try:
        shape = _box(element, label) if kind == "box" else _other(context, entry, element, label)
        if shape is None:
            work, at = entry.works[0], xml.place(entry.at.file, element)
            if kind in _WITHOUT_AREA:
                context.no_box(work, str(kind), at, label)
            else:
                context.unread(work, str(kind), at)
            return None
        if (turn := get("rotation")) and kind in ("box", "ellipse"):
            shape.rotation = xml.decimal(turn, "rotation")
        marks = read_marks(get) if get("settled_by") or get("unchecked") else None
    except (ValueError, OverflowError) as error:
        raise xml.place(entry.at.file, element).error(str(error)) from error
    if (occluded := get("occluded") == "1") or len(element):
        attributes = {child.get("name", ""): xml.typed(child.text) for child in element}
        shape.extras = with_attributes(attributes | ({"occluded": True} if occluded else {}))
    if marks:
        shape.extras = {**(shape.extras or {}), **marks}
    if source := _SOURCES.get(owner.get("source", "")):
        shape.extras = {**(shape.extras or {}), "source": source}
    if owner is not element:
        shape.extras = {**(shape.extras or {}), "track_id": owner.get("id")}
    return shape


def _box(element: xml.Element, label: str) -> Shape:
    get = element.get
    try:
        x1, y1 = float(get("xtl", "")), float(get("ytl", ""))
        x2, y2 = float(get("xbr", "")), float(get("ybr", ""))
    except ValueError:
        x1, y1, x2, y2 = xml.decimals(element, "xtl", "ytl", "xbr", "ybr")
    return Shape(label, (x1, y1, x2, y2))


def _other(
    context: ReadContext, entry: ImageEntry, element: xml.Element, label: str
) -> Shape | None:
    if element.tag == "ellipse":
        return ellipse(label, *xml.decimals(element, "cx", "cy", "rx", "ry"))
    if element.tag == "polygon":
        points = re.split("[;,]", element.get("points", "").strip("; "))
        return polygon(label, [xml.decimal(point, "a point") for point in points])
    if element.tag != "mask":
        return None
    x, y, width, height = map(round, xml.decimals(element, "left", "top", "width", "height"))
    runs = [round(xml.decimal(run, "rle")) for run in element.get("rle", "0").split(",")]
    if entry.size and len(runs) > 1 and min(runs) >= 0 and sum(runs) == width * height:
        return masked(label, masks.from_patch_runs(runs, (width, height), (x, y), entry.size))
    cause = "masks read as their bounds: the rle does not fill them, or the image has no size"
    context.ledger.note(cause, str(entry.at))
    return rectangle(label, x, y, width, height)
