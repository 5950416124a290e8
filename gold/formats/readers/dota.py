"""DOTA, or "YOLOv5 oriented boxes", has a file for each image, with rows of corners and a name."""

import re
from collections.abc import Iterator

from gold.formats.file_head import FileHead
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work
from gold.formats.readers.file_per_image import text_file_names, trainers_picture
from gold.formats.readers.yolo import is_note
from gold.formats.shapes import polygon

_HOLDER = "labelTxt"
_ABOUT_THE_IMAGE = ("imagesource:", "gsd:")
_ROW = re.compile(r"((?:-?\d+(?:\.\d*)?(?:e[-+]?\d+)?\s+){8})(\S.*?)(?:\s+([012]))?")


def recognises(head: FileHead) -> bool:
    row = _ROW.fullmatch(" ".join(head.words))
    is_row = row is not None and re.search(r"[^\d\s.,e+-]", row[2]) is not None
    return is_row or head.text.startswith(_ABOUT_THE_IMAGE)


def read(context: ReadContext) -> Iterator[ImageEntry]:
    files = [file for file in context.files if not is_note(file)]
    for file, name in zip(files, text_file_names(context, files, _HOLDER), strict=True):
        work = Work()
        for number, line in enumerate(map(str.strip, file.text().splitlines()), 1):
            if not line or line.startswith(_ABOUT_THE_IMAGE):
                continue
            if not (row := _ROW.fullmatch(line)):
                cause = f"a row is eight numbers and a name, with spaces between: {line[:80]!r}"
                raise Place(file.shown, f"line {number}").error(cause)
            shape = polygon(row[2], list(map(float, row[1].split())), maybe_box=True)
            if row[3] not in (None, "0"):
                shape.extras = {"attributes": {"difficult": True}}
            work.shapes.append(shape)
        picture = trainers_picture(context, file, _HOLDER)
        yield ImageEntry(name, Place(file.shown), [work], picture=picture)
