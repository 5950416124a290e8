"""Toloka's results have a row for each answer, whose areas are JSON, in fractions of the image."""

import msgspec

from gold.formats import json
from gold.formats.file_head import FileHead
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work
from gold.formats.readers.crowd import (
    REJECTED,
    SKIPPED,
    Answers,
    Point,
    ResultsTable,
    flat,
    json_cell,
    picture_name,
    refuse_several_pictures,
)
from gold.formats.shapes import Shape, bounds_of, polygon, rectangle
from gold.formats.tables import is_blank

_COLUMNS = ("INPUT*", "OUTPUT*")
_UNFINISHED = ("skipped", "expired", "active")


class _Corner(msgspec.Struct):
    left: float
    top: float


class _Area(msgspec.Struct):
    """The template builder's form has `shape`. The older editor's has `type` and `data`."""

    shape: str | None = None
    label: str | int | None = None
    left: float | None = None
    top: float | None = None
    width: float | None = None
    height: float | None = None
    points: list[_Corner] = []
    type: str | None = None
    annotation: str | None = None
    data: list[Point] | dict[str, Point | float] = []

    @property
    def label_text(self) -> str:
        return json.name_text(self.annotation if self.label is None else self.label)


def recognises(head: FileHead) -> bool:
    return "input:" in head.text.lower() and head.has_columns(*_COLUMNS)


def read(context: ReadContext) -> list[ImageEntry]:
    answers = Answers(context, full=1)
    for file in context.files:
        table, area_count, rows = ResultsTable(context, file, _COLUMNS), 0, 0
        inputs = table.columns("INPUT*")
        outputs = sorted(table.json_columns(table.columns("OUTPUT*")))
        worker = table.column("ASSIGNMENT:worker_id", "ASSIGNMENT:user_id")
        status = table.column("ASSIGNMENT:status")
        time = table.column("ASSIGNMENT:submitted", "ASSIGNMENT:started")
        for row, at in table.rows():
            with at.locate_errors():
                refuse_several_pictures(task := {c: row[c] for c in inputs}, len(outputs))
                name = picture_name(task, context.settings.image_field)
                areas = [area for column in outputs for area in _areas(row[column], column)]
                work = _work(context, row[worker], areas, at)
            area_count += len(areas)
            rows += 1
            if row[status].lower() == "rejected":
                answers.drop(work, at, REJECTED)
            elif row[status].lower() in _UNFINISHED:
                answers.drop(work, at, SKIPPED)
            else:
                answers.add(name, at, work, when=row[time])
        if rows and not area_count:
            cause = "these Toloka results hold no boxes. Only area selection tasks are read"
            raise Place(file.shown).error(cause)
    return answers.entries()


def _work(context: ReadContext, worker: str, areas: list[_Area], at: Place) -> Work:
    work = Work(annotator=worker or None)
    for area in areas:
        if shape := _shape(area):
            work.shapes.append(shape)
        elif (kind := str(area.shape or area.type)) in ("point", "polyline"):
            context.no_box(work, kind, at, area.label_text)
        else:
            context.unread(work, kind, at)
    return work


def _areas(text: str, column: str) -> list[_Area]:
    """Decode a cell's areas.

    An array comes with no brackets, and a backslash before each inner comma.
    """
    if is_blank(text):
        return []
    text = text if text.startswith("[") else f"[{text}]"
    items = json_cell(text.replace("\\,", ","), column)
    marks = [item for item in items if isinstance(item, dict) and item.keys() & {"shape", "data"}]
    areas: list[_Area] = json.convert(marks, list[_Area])
    return areas


def _shape(area: _Area) -> Shape | None:
    label = area.label_text
    if area.shape == "rectangle":
        if area.left is None or area.top is None or area.width is None or area.height is None:
            raise ValueError("a rectangle needs left, top, width and height")
        return rectangle(label, area.left, area.top, area.width, area.height)
    if area.shape == "polygon":
        return polygon(label, [side for point in area.points for side in (point.left, point.top)])
    if area.type == "rectangle" and isinstance(area.data, dict):
        return Shape(
            label, bounds_of(flat([p for p in area.data.values() if isinstance(p, Point)]))
        )
    if area.type == "polygon" and isinstance(area.data, list):
        return polygon(label, flat(area.data))
    return None
