"""Mechanical Turk's batch results have a row for each assignment, with JSON in its cells."""

from collections.abc import Mapping
from email.utils import parsedate
from typing import Any

import msgspec

from gold.formats import json
from gold.formats.file_head import FileHead
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work, size_of
from gold.formats.readers.crowd import (
    REJECTED,
    Answers,
    Extent,
    Point,
    ResultsTable,
    flat,
    json_cell,
    picture_name,
    refuse_several_pictures,
)
from gold.formats.shapes import Size, polygon
from gold.formats.tables import is_blank

_COLUMNS = ("WorkerId", "Input*", "Answer*")
_WITHOUT_AREA = ("keypoints", "polylines", "lines")
_MASKS = ("instances", "labeledimage")


class _LabelledBox(Extent):
    label: str | int | None = None


class _Polygon(msgspec.Struct):
    vertices: list[Point]
    label: str | int | None = None


class CrowdForm:
    """This collects one person's answer from Amazon's crowd-bounding-box or crowd-polygon."""

    def __init__(self, context: ReadContext, worker: str | None, at: Place) -> None:
        self.work, self.drawings = Work(annotator=worker), 0
        self._context, self._at, self._sides = context, at, dict[str, Any]()

    @property
    def size(self) -> Size | None:
        return size_of(self._sides.get("width"), self._sides.get("height"))

    def add(self, name: str, value: object) -> None:
        """Collect the shapes and image size in a field, at any depth. Raises ValueError."""
        name, items = name.lower(), value if isinstance(value, list) else []
        first = items[0] if items and isinstance(items[0], dict) else {}
        if name == "boundingboxes" or {"left", "top"} <= first.keys():
            self._add_boxes(value)
        elif name == "polygons":
            self._add_polygons(value)
        elif name == "inputimageproperties" and isinstance(value, dict):
            self._sides |= {side.lower(): length for side, length in value.items()}
        elif name in _WITHOUT_AREA and value:
            self._add_points(name, items or [value])
        elif name in _MASKS and value:
            self._context.unread(self.work, name, self._at)
        elif isinstance(value, dict):
            for field, inner in value.items():
                self.add(field, inner)
        else:
            for item in items:
                self.add("", item)

    def _add_boxes(self, value: object) -> None:
        self.drawings += 1
        for box in json.convert(value or [], list[_LabelledBox]):
            self.work.shapes.append(box.shape(json.name_text(box.label)))

    def _add_polygons(self, value: object) -> None:
        self.drawings += 1
        for outline in json.convert(value or [], list[_Polygon]):
            self.work.shapes.append(polygon(json.name_text(outline.label), flat(outline.vertices)))

    def _add_points(self, kind: str, marks: list[Any]) -> None:
        for mark in marks:
            label = json.name_text(mark.get("label")) if isinstance(mark, dict) else ""
            self._context.no_box(self.work, kind, self._at, label)


def recognises(head: FileHead) -> bool:
    return head.has_columns(*_COLUMNS)


def read(context: ReadContext) -> list[ImageEntry]:
    answers = Answers(context)
    for file in context.files:
        table, drawings, rows = ResultsTable(context, file, _COLUMNS), 0, 0
        inputs, outputs = table.columns("Input*"), table.columns("Answer*")
        in_json = table.json_columns(outputs)
        worker, status, reject, time = map(
            table.column, ("WorkerId", "AssignmentStatus", "Reject", "SubmitTime")
        )
        for row, at in table.rows():
            with at.locate_errors():
                if not row[worker]:
                    raise ValueError("the WorkerId is missing")
                form = _form(context, row[worker], {c: row[c] for c in outputs}, in_json, at)
                drawings, rows = drawings + form.drawings, rows + 1
                refuse_several_pictures(task := {c: row[c] for c in inputs}, form.drawings)
                name = picture_name(task, context.settings.image_field)
                if row[status].lower() == "rejected" or row[reject]:
                    answers.drop(form.work, at, REJECTED)
                else:
                    answers.add(name, at, form.work, form.size, parsedate(row[time]) or ())
        if rows and not drawings:
            raise Place(file.shown).error(
                "these MTurk results hold no boxes. Only crowd-bounding-box and crowd-polygon "
                "tasks are read"
            )
    return answers.entries()


def _form(
    context: ReadContext, worker: str, cells: Mapping[str, str], in_json: set[str], at: Place
) -> CrowdForm:
    """Read a row's answer.

    A column's name is a path, as in `Answer.result.inputImageProperties.width`.
    """
    form = CrowdForm(context, worker, at)
    for column, text in cells.items():
        *_, outer, name = f".{column}".lower().split(".")
        if outer == "inputimageproperties":
            form.add(outer, {} if is_blank(text) else {name: text})
        elif "labeledimage" in (outer, name):
            form.add("labeledimage", not is_blank(text))
        elif name in ("boundingboxes", "polygons") or column in in_json:
            form.add(name, json_cell(text or "[]", column))
    return form
