"""Apple's Create ML is a list of images, whose boxes are a centre and a size in pixels."""

from collections.abc import Iterator

import msgspec

from gold.formats import json
from gold.formats.file_head import FileHead
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work
from gold.formats.shapes import centred_rectangle

_NAMES = ("image", "imagefilename", "imageFilename", "filename")


class _Coordinates(msgspec.Struct):
    x: float
    y: float
    width: float
    height: float


class _CentredBox(msgspec.Struct):
    coordinates: _Coordinates
    label: str | int = ""
    confidence: float | None = None


class _Item(msgspec.Struct):
    """Apple's app and its Python library spell both fields differently."""

    image: str = ""
    imagefilename: str = ""
    imageFilename: str = ""
    filename: str = ""
    annotations: list[_CentredBox] | None = None
    annotation: list[_CentredBox] | None = None


def recognises(head: FileHead) -> bool:
    if not head.is_list or not any(map(head.has, _NAMES)):
        return False
    objects = head.start_of("annotations") or head.start_of("annotation")
    return b'"coordinates"' in objects or (
        objects.strip(b"[ \t\r\n") == b"]" and not head.has("key")
    )


def read(context: ReadContext) -> Iterator[ImageEntry]:
    for file in context.files:
        for n, item in enumerate(json.decode(file, list[_Item]), 1):
            work, at = Work(), Place(file.shown, f"item {n}")
            objects = item.annotation if item.annotations is None else item.annotations
            for marked in objects or ():
                box, label = marked.coordinates, json.name_text(marked.label)
                shape = centred_rectangle(label, box.x, box.y, box.width, box.height)
                work.shapes.append(shape)
                if marked.confidence is not None:
                    shape.extras = {"score": marked.confidence}
            name = next(filter(None, (getattr(item, field) for field in _NAMES)), "")
            yield ImageEntry(name, at, [] if objects is None else [work])
