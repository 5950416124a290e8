"""This module reads Pascal VOC: one XML file for each image. Numbers are read as they stand."""

from collections.abc import Iterator
from math import degrees
from typing import Any

from gold.formats import names, xml
from gold.formats.file_head import FileHead
from gold.formats.marks import MARKS, read_marks
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work, size_of
from gold.formats.readers.file_per_image import Stated, reconcile, voc_picture
from gold.formats.shapes import (
    BoxExtras,
    Shape,
    centred_rectangle,
    lies_in,
    polygon,
    with_attributes,
)

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FLAGS = ("difficult", "truncated", "occluded")
_ATTRIBUTES = (*_FLAGS, "Difficult", "score", "confidence", "attributes", *MARKS)
_SHAPES = ("bndbox", "robndbox", "polygon", "point", "line", "segm")


def recognises(head: FileHead) -> bool:
    return head.root == "annotation"


def read(context: ReadContext) -> list[ImageEntry]:
    stated = list(_entries(context))
    files = {file.shown: file for file in context.files}
    entries = reconcile(context, stated)
    for entry in entries:
        entry.picture = voc_picture(context, files[entry.at.file], entry.name)
    return entries


def _entries(context: ReadContext) -> Iterator[Stated]:
    by_files = context.source.image_names(context.files, "annotations")
    for file, name in zip(context.files, by_files, strict=True):
        root, at = xml.parse(file), Place(file.shown)
        if root.tag != "annotation":
            if context.source.is_one_file:
                raise at.error(f"a VOC file starts with <annotation>, not <{root.tag!s}>")
            context.ledger.leave_out("files", "XML that is not VOC", file.shown)
            continue
        work, size, own, folder = Work(), None, "", ""
        for element in root:
            try:
                if (tag := element.tag) == "object":
                    _add_object(context, work, element, at)
                elif tag == "size":
                    sides = xml.children(element)
                    size = size_of(sides.get("width"), sides.get("height"))
                elif tag == "filename":
                    own = names.tidy(element.text or "")
                elif tag == "folder":
                    folder = names.tidy(element.text or "").rpartition("/")[2]
                elif next(element.iter("bndbox"), None) is not None:
                    raise ValueError(f"a <bndbox> belongs in an <object>, not in <{tag!s}>")
            except ValueError as error:
                raise xml.place(file.shown, element).error(str(error)) from error
        yield Stated(ImageEntry(name, at, [work], size), own, folder)


def _add_object(context: ReadContext, work: Work, element: xml.Element, at: Place) -> None:
    label, marks = "", []
    attributes: dict[str, Any] = {}
    for child in element:
        if (tag := child.tag) == "name":
            label = (child.text or "").strip()
        elif tag in _SHAPES:
            marks.append(child)
        elif tag in _ATTRIBUTES:
            attributes |= _attributes_in(child)
        elif tag == "deleted" and (child.text or "").strip() == "1":
            context.ledger.leave_out("boxes", "marked as deleted", str(at))
            return
    shapes = _shapes(label, marks, context.settings.voc_one_based)
    if attributes:
        extras, rotation = _extras(attributes)
        for shape in shapes:
            shape.extras, shape.rotation = extras, shape.rotation or rotation
    work.shapes += shapes
    if shapes:
        return
    kinds = {mark.tag for mark in marks} - {"bndbox"}
    if label and not kinds:
        work.bare_labels.append(label)
    elif kinds <= {"point", "line"}:
        context.no_box(work, "an <object> with no <bndbox>", at, label)
    else:
        context.unread(work, "an <object> with an outline of another kind", at)


def _attributes_in(element: xml.Element) -> dict[str, Any]:
    """Return what one child of an <object> says about it: a flag, a score or named attributes."""
    tag, text = str(element.tag).lower(), (element.text or "").strip()
    if tag in _FLAGS:
        return {tag: True} if text.lower() in ("1", "true") else {}
    if tag != "attributes":
        return {tag: text} if text else {}
    pairs = [pair for pair in map(xml.children, element) if "name" in pair]
    return {pair["name"]: xml.typed(pair.get("value")) for pair in pairs}


def _extras(attributes: dict[str, Any]) -> tuple[BoxExtras, float]:
    """Return an object's extras and its rotation, which CVAT writes among the attributes."""
    rotation = xml.decimal(str(attributes.pop("rotation", None) or 0), "rotation")
    track = attributes.pop("track_id", None)
    marks = read_marks(attributes.get)
    extras = with_attributes({k: v for k, v in attributes.items() if k not in marks}) | marks
    if track is not None:
        extras["track_id"] = str(track)
    if extras.get("crowd") and "attributes" in extras:
        # Our export marks a crowd as difficult too, for tools that know only that.
        extras["attributes"].pop("difficult", None)
        if not extras["attributes"]:
            del extras["attributes"]
    return extras, rotation


def _shapes(label: str, marks: list[xml.Element], offset: float) -> list[Shape]:
    boxes, outline = [], None
    for mark in marks:
        texts = {child.tag: child.text for child in mark}
        if mark.tag == "bndbox" and any(texts.values()):
            x1, y1, x2, y2 = [xml.decimal(texts.get(name), name) for name in _CORNERS]
            boxes.append(Shape(label, (x1 - offset, y1 - offset, x2, y2)))
        elif mark.tag == "robndbox" and "cx" in texts:
            outline = _rotated(label, mark)
        elif mark.tag == "polygon":
            points = [e for e in mark.iter() if str(e.tag).rstrip("0123456789") in ("x", "y")]
            outline = polygon(label, [xml.decimal(e.text, "a point") for e in points])
    if outline and outline.rings and len(boxes) == 1 and lies_in(outline.xyxy, boxes[0].xyxy):
        outline.xyxy = boxes[0].xyxy
    elif boxes and not (outline and outline.rotation):
        return boxes
    return [outline] if outline else []


def _rotated(label: str, mark: xml.Element) -> Shape:
    """Read roLabelImg's <robndbox>, whose angle is in radians."""
    texts = xml.children(mark)
    x, y, width, height, angle = [
        xml.decimal(texts.get(n), n) for n in ("cx", "cy", "w", "h", "angle")
    ]
    shape = centred_rectangle(label, x, y, width, height)
    shape.rotation = degrees(angle)
    return shape
