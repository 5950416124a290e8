"""LabelMe, and the tools that grew from it, write a JSON file for each image, in pixels."""

from functools import partial
from math import dist
from posixpath import basename
from typing import Any

import msgspec

from gold.formats import json, masks, names
from gold.formats.file_head import FileHead
from gold.formats.marks import read_marks
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work, size_of
from gold.formats.readers.file_per_image import Stated, reconcile
from gold.formats.shapes import (
    Shape,
    Size,
    bounds_of,
    ellipse,
    masked,
    merge_groups,
    polygon,
    with_attributes,
)

_WITHOUT_AREA = ("point", "points", "line", "linestrip")


class _LabelMeShape(msgspec.Struct, gc=False):
    points: list[tuple[float, float]]
    label: str | int | None = None
    shape_type: str | None = None
    group_id: json.Id | None = None
    flags: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None
    description: str | None = None
    difficult: bool | None = None
    score: float | None = None
    mask: str | None = None
    settled_by: Any = None
    chance: Any = None
    unchecked: Any = None
    """Our export marks a box that nobody has confirmed with these three."""


class _LabelMeFile(msgspec.Struct):
    shapes: list[_LabelMeShape]
    imagePath: str | None = None
    imageWidth: float | None = None
    imageHeight: float | None = None


def recognises(head: FileHead) -> bool:
    return not head.is_list and head.has("shapes", "imagePath")


def read(context: ReadContext) -> list[ImageEntry]:
    stated = []
    by_files = context.source.image_names(context.files, "annotations|labels")
    for file, name in zip(context.files, by_files, strict=True):
        document, work, at = json.decode(file, _LabelMeFile), Work(), Place(file.shown)
        with at.locate_errors():
            size = size_of(document.imageWidth, document.imageHeight)
        grouped = []
        for n, marked in enumerate(document.shapes):
            with Place(file.shown, f"shapes[{n}]").locate_errors():
                if shape := _shape(context, marked, size, at):
                    grouped.append((shape, marked.group_id))
                elif marked.shape_type in _WITHOUT_AREA:
                    context.no_box(work, marked.shape_type, at, json.name_text(marked.label))
                else:
                    context.unread(work, str(marked.shape_type), at)
        work.shapes = merge_groups(grouped)
        # The path leads from the JSON file, so its folders are no part of the image's name.
        own = names.tidy(document.imagePath or "")
        entry = ImageEntry(name, at, [work], size)
        if names.stem(own) == names.stem(name) and not context.has_images_folder:
            entry.picture = context.beside(file, own, basename(own))
        stated.append(Stated(entry, basename(own)))
    return reconcile(context, stated)


def _shape(
    context: ReadContext, marked: _LabelMeShape, size: Size | None, at: Place
) -> Shape | None:
    kind, label = marked.shape_type or "polygon", json.name_text(marked.label)
    points = [value for point in marked.points for value in point]
    if kind == "mask" and marked.mask and size and points:
        x1, y1, _, _ = bounds_of(points)
        shape = masked(label, masks.from_png(marked.mask, (int(x1), int(y1)), size))
    elif kind in ("rectangle", "mask"):
        shape = Shape(label, bounds_of(points))
        if kind == "mask":
            context.ledger.note("masks read as their bounds: the image has no size", str(at))
    elif kind in ("polygon", "rotation", "oriented_rectangle"):
        shape = polygon(label, points, maybe_box=kind != "polygon")
    elif kind == "circle" and len(marked.points) == 2:
        radius = dist(*marked.points)
        shape = ellipse(label, *marked.points[0], radius, radius)
    else:
        return None
    given = {"description": marked.description, "difficult": marked.difficult}
    given |= marked.flags or {}
    given = {name: value for name, value in given.items() if value}
    shape.extras = with_attributes(given | (marked.attributes or {}))
    if marked.settled_by or marked.unchecked:
        shape.extras |= read_marks(partial(getattr, marked))
    if marked.score is not None:
        shape.extras["score"] = marked.score
    return shape
