"""YOLO has a text file for each image, with a row for each object in fractions of the image."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from posixpath import basename, dirname
from typing import Literal

from council.errors import InputError
from gold.formats.file_head import FileHead
from gold.formats.readers.base import AssumedLayout, ImageEntry, Place, ReadContext, Work
from gold.formats.readers.file_per_image import text_file_names, trainers_picture
from gold.formats.readers.yolo_classes import Classes, class_lists, is_class_list
from gold.formats.settings import BoxLayout
from gold.formats.shapes import Shape, corners_of, polygon
from gold.formats.sources import File

Layout = Literal["polygons", "keypoints"]
_NOTE = re.compile(
    r"train|trainval|val|valid|validation|test|default|class_names|readme.*|licen[cs]e.*"
)


def is_note(file: File) -> bool:
    """Say whether its name marks it as a class list, a list of pictures or a README, and not labels."""
    return is_class_list(file) or _NOTE.fullmatch(basename(file.base).lower()) is not None


def recognises(head: FileHead) -> bool:
    words = head.words
    return len(words) >= 5 and all(re.fullmatch(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", w) for w in words)


def read(context: ReadContext) -> Iterator[ImageEntry]:
    files = [file for file in context.files if _holds_labels(context, file)]
    rows = [_rows(file) for file in files]
    lists = class_lists(context)
    layout = _layout(context, list(lists.values()), files, rows)
    if not (box := context.settings.yolo_box):
        context.layouts[""] = AssumedLayout('[import] yolo_box = "xyxy"', '"cxcywh"', True)

    @cache
    def of_folder(folder: str) -> tuple[Classes, str | None]:
        above = folder
        while above not in lists:
            above = dirname(above)
        return lists[above]._replace(keypoints=layout == "keypoints"), lists[above].split_of(folder)

    for file, name, own in zip(files, text_file_names(context, files, "labels"), rows, strict=True):
        classes, split = of_folder(file.folder)
        work, picture = (
            Work(_shapes(file, classes, own, box)),
            trainers_picture(context, file, "labels"),
        )
        entry = ImageEntry(name, Place(file.shown), [work], full=1, picture=picture)
        if split:
            entry.fields["split"] = split
        yield entry


def _holds_labels(context: ReadContext, file: File) -> bool:
    if not is_note(file):
        return True
    if is_class_list(file):
        return False
    first = file.text().partition("\n")[0].split()
    if first:
        return first[0].isdecimal() and len(first) > 2
    return trainers_picture(context, file, "labels") is not None


def _rows(file: File) -> list[list[float]]:
    """Return the numbers on each line, the class first. An empty line has none."""
    rows: list[list[float]] = []
    for number, line in enumerate(file.text().splitlines(), 1):
        try:
            rows.append(row := list(map(float, line.replace(",", ".").split())))
            if 0 < len(row) < 5:
                raise ValueError
        except ValueError:
            cause = f"a row is a class and four numbers, with spaces between: {line[:80]!r}"
            raise InputError(file.shown, f"line {number}", cause) from None
    return rows


def _shapes(
    file: File, classes: Classes, rows: list[list[float]], box: BoxLayout | None
) -> list[Shape]:
    """Convert rows of `class x y width height` or `class x y x y …`. Either may end in a score."""
    shapes = []
    for number, row in enumerate(rows, 1):
        try:
            if row:
                shapes.append(_shape(row[:5] if classes.keypoints else row, classes, box))
        except ValueError as error:
            cause = f"{error}: {file.text().splitlines()[number - 1][:80]!r}"
            raise InputError(file.shown, f"line {number}", cause) from error
    return shapes


def _shape(row: list[float], classes: Classes, box: BoxLayout | None) -> Shape:
    if not (label := classes.names.get(row[0])):  # type: ignore[call-overload]
        raise ValueError(f"class {row[0]:g} is not among the {len(classes.names)} names")
    if len(row) % 2 == 0:
        shape = _shape(row[:-1], classes, box)
        shape.extras = {"score": row[-1]}
        if 0 <= row[-1] <= 1:
            return shape
    elif len(row) > 5:
        if all(-0.5 <= value <= 1.5 for value in row[1:]):
            return polygon(label, row[1:], maybe_box=True)
    else:
        _, x, y, width, height = row
        if -0.5 <= x <= 1.5 and -0.5 <= y <= 1.5 and 0 <= width <= 1.5 and 0 <= height <= 1.5:
            x1, y1, x2, y2 = xyxy = corners_of(box or "cxcywh", x, y, width, height)
            if x2 < x1 or y2 < y1:
                raise ValueError(f'the box ends before it starts, if yolo_box = "{box}" is right')
            return Shape(label, xyxy)
    raise ValueError(
        "the numbers must be fractions from 0 to 1: a box or a polygon, then any score"
    )


def _layout(
    context: ReadContext, lists: list[Classes], files: list[File], rows: list[list[list[float]]]
) -> Layout:
    """Decide what the rows that have more numbers than a box and a score are."""
    long = [
        (file, row) for file, own in zip(files, rows, strict=True) for row in own if len(row) > 6
    ]
    if not long:
        return "polygons"
    at = Place(long[0][0].shown)
    layout = context.settings.yolo_rows or _declared_layout(lists)
    if layout is None:
        layout = _inferred_layout(context, [row[1:] for _, row in long], at)
    if layout == "keypoints":
        context.ledger.leave_out(
            "other", "sets of keypoints, whose box is kept", str(at), len(long)
        )
    return layout


def _declared_layout(lists: list[Classes]) -> Layout | None:
    if any(classes.keypoints or classes.task == "pose" for classes in lists):
        return "keypoints"
    return "polygons" if any(classes.task in ("segment", "obb") for classes in lists) else None


def _inferred_layout(context: ReadContext, rows: list[list[float]], at: Place) -> Layout:
    layout = long_rows_are(rows)
    if layout is None and not _are_small_polygons(rows):
        raise at.error(
            "its rows could be polygons, or boxes with keypoints. "
            'Say yolo_rows = "polygons" or "keypoints" under [import] in council.toml'
        )
    read_as = "boxes with keypoints" if layout == "keypoints" else "polygons"
    doubt = "" if layout else ", though they could be boxes with keypoints"
    context.ledger.note(
        f"rows read as {read_as}{doubt} (see [import] yolo_rows)", str(at), len(rows)
    )
    return layout or "polygons"


def long_rows_are(rows: Sequence[Sequence[float]]) -> Layout | None:
    """Decide whether long rows, given without their class, are polygons or keypoints.

    None means unclear.

    Keypoints come in rows of one length, and lie in the box that the first four numbers give.
    """
    if len({len(row) for row in rows}) > 1:
        return "polygons"
    extra, rows = len(rows[0]) - 4, rows[:2000]
    third = {value for row in rows for value in row[6::3]}
    if extra % 3 == 0 and third <= {0, 1, 2} and (2 in third or extra > 6):
        return "keypoints"  # Every third number says whether a point is visible.
    for step in (2, 3):
        if extra % step < 2 and sum(_is_pose(row, step) for row in rows) >= 0.9 * len(rows):
            # A polygon's second point is near the others. A box's width and height need not be.
            is_apart = any(not _is_inside(row[2], row[3], row) for row in rows)
            return "keypoints" if is_apart and (extra >= 2 * step or len(rows) > 4) else None
    # Among many polygons, some would give a box that leaves the image.
    return None if len(rows) >= 30 and extra != 4 and all(map(_is_box, rows)) else "polygons"


def _are_small_polygons(rows: Sequence[Sequence[float]]) -> bool:
    """Say whether rows that fit both layouts are oriented boxes, or a few small polygons.

    A box's width and height would seldom lie inside it, as each row's second point here does.
    """
    if len(rows[0]) in (8, 9) and all(map(_is_parallelogram, rows)):
        return True
    is_few = len(rows[0]) < 10 and len(set(map(tuple, rows))) < 5
    return is_few and all(_is_inside(row[2], row[3], row) for row in rows)


def _is_parallelogram(row: Sequence[float]) -> bool:
    return all(abs(row[n] + row[n + 4] - row[n + 2] - row[n + 6]) < 0.005 for n in (0, 1))


def _is_box(row: Sequence[float]) -> bool:
    x, y, width, height = row[:4]
    return (
        min(x - width / 2, y - height / 2) >= -0.05 and max(x + width / 2, y + height / 2) <= 1.05
    )


def _is_pose(row: Sequence[float], step: int) -> bool:
    # One that was not marked is at 0, 0.
    points = [point for point in zip(row[4::step], row[5::step], strict=False) if any(point)]
    return _is_box(row) and sum(_is_inside(*point, row) for point in points) >= 0.75 * len(points)


def _is_inside(x: float, y: float, box: Sequence[float]) -> bool:
    return abs(x - box[0]) <= 0.55 * box[2] and abs(y - box[1]) <= 0.55 * box[3]
