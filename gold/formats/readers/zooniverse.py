"""Zooniverse's classification export has a row for each volunteer and subject."""

from collections.abc import Iterator
from math import cos, radians, sin
from typing import Any, NamedTuple

import msgspec

from gold.formats import json, names
from gold.formats.file_head import FileHead
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work, size_of
from gold.formats.readers.crowd import Answers, Point, ResultsTable, flat, json_cell, picture_name
from gold.formats.shapes import Shape, Size, centred_rectangle, ellipse, polygon, rectangle

_COLUMNS = ("user_name", "annotations", "subject_data")
_OF_A_MARK = {"tool", "tool_label", "toolIndex", "x", "x_center", "points"}
_GIVES_AN_AREA = {"width", "height", "r", "rx", "radius", "pathX", "_points"}
"""A mark with none of these fields, and no `points`, is a point or a line."""


class _Mark(msgspec.Struct):
    """The first classifier places a mark by `x` and `y`, and the second by its centre."""

    tool_label: str | None = None
    tool: int | None = None
    toolIndex: int = 0
    frame: int | None = None
    x: float | None = None
    y: float | None = None
    x_center: float | None = None
    y_center: float | None = None
    width: float | None = None
    height: float | None = None
    rx: float | None = None
    ry: float | None = None
    r: float | None = None
    angle: float | None = None
    points: list[Point] | None = None
    details: list[Any] | None = None


class _Classification(NamedTuple):
    workflow: str
    subject: str
    name: str
    at: Place
    work: Work
    size: Size | None
    when: tuple[str, int, str]


def recognises(head: FileHead) -> bool:
    return head.has_columns(*_COLUMNS)


def read(context: ReadContext) -> list[ImageEntry]:
    answers, classifications = Answers(context), list(_classifications(context))
    drawing = sorted(
        {
            classification.workflow
            for classification in classifications
            if classification.work.shapes
        }
    )
    if len(drawing) > 1:
        raise context.at.error(
            f"the workflows {', '.join(drawing)} each have boxes, and may ask for different "
            "things. Request a classification export of one workflow"
        )
    if classifications and not drawing:
        raise context.at.error(
            "these Zooniverse classifications hold no boxes. Rectangles, ellipses, circles and "
            "polygons are read"
        )
    for classification in classifications:
        if classification.workflow in drawing:
            answers.add(
                classification.name,
                classification.at,
                classification.work,
                classification.size,
                classification.when,
                classification.subject,
            )
        else:
            answers.drop(
                classification.work, classification.at, "of a workflow in which nobody drew a box"
            )
    return answers.entries()


def _classifications(context: ReadContext) -> Iterator[_Classification]:
    for file in context.files:
        table = ResultsTable(context, file, _COLUMNS)
        user, tasks, subjects = map(table.column, _COLUMNS)
        workflow, metadata, time, number = map(
            table.column, ("workflow_id", "metadata", "created_at", "classification_id")
        )
        for row, at in table.rows():
            with at.locate_errors():
                if not row[user]:
                    raise ValueError("the user_name is missing")
                work = Work(annotator=row[user])
                for task, mark in _marks(json_cell(row[tasks], tasks), ""):
                    _add_mark(context, work, task, mark, at)
                about = json_cell(row[subjects], subjects, dict[str, dict[str, Any]])
                subject, name = _subject(context, about)
                size = _size(json_cell(row[metadata] or "{}", metadata, dict[str, Any]))
            when = row[time], len(row[number]), row[number]
            yield _Classification(row[workflow], subject, name, at, work, size, when)


def _marks(value: object, task: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each mark with its task. A combo task holds further tasks."""
    for item in value if isinstance(value, list) else ():
        if isinstance(item, dict) and "task" in item:
            yield from _marks(item.get("value"), str(item["task"]))
        elif isinstance(item, dict) and item.keys() & _OF_A_MARK:
            yield task, item


def _add_mark(
    context: ReadContext, work: Work, task: str, fields: dict[str, Any], at: Place
) -> None:
    mark: _Mark = json.convert(fields, _Mark)
    tool = mark.toolIndex if mark.tool is None else mark.tool
    label = (mark.tool_label or "").strip() or f"{task} tool {tool}".strip()
    if mark.frame:
        context.no_box(work, "marks on a subject's later frames", at)
        return
    is_triangle = mark.r is not None and _is_triangle(context, label, mark)
    if shape := _triangle(label, mark) if is_triangle else _shape(label, mark):
        work.shapes.append(shape)
        context.ledger.leave_out("other", "answers about a mark", str(at), len(mark.details or ()))
    elif fields.keys() & _GIVES_AN_AREA:
        context.unread(work, "columns, fans and other tools", at)
    else:
        context.no_box(work, "points and lines", at, label)


def _shape(label: str, mark: _Mark) -> Shape | None:
    if mark.points:
        return polygon(label, flat(mark.points))
    centred = mark.x_center is not None
    x, y = (mark.x_center, mark.y_center) if centred else (mark.x, mark.y)
    if x is None or y is None:
        return None
    if mark.width is not None and mark.height is not None:
        shape = (centred_rectangle if centred else rectangle)(label, x, y, mark.width, mark.height)
        shape.rotation = mark.angle or 0.0
        return shape
    if mark.rx is not None and mark.ry is not None:
        # The first classifier turns its ellipses anticlockwise.
        return ellipse(label, x, y, mark.rx, mark.ry, (mark.angle or 0.0) * (1 if centred else -1))
    return ellipse(label, x, y, mark.r, mark.r) if mark.r is not None else None


def _is_triangle(context: ReadContext, label: str, mark: _Mark) -> bool:
    """Say whether a mark is a triangle.

    The first classifier writes circles alike, so the user must say.
    """
    tool = context.settings.zooniverse_tools.get(label)
    if tool is None and mark.angle and mark.x_center is None:
        raise ValueError(
            f"is the tool {label!r} a circle or a triangle? Zooniverse writes both alike. Say "
            f'zooniverse_tools = {{ "{label}" = "circle" }} or "triangle" under [import] in '
            "council.toml"
        )
    return tool == "triangle"


def _triangle(label: str, mark: _Mark) -> Shape:
    """Return an equilateral triangle that points up, turned anticlockwise by the mark's angle."""
    x, y, radius = mark.x or 0.0, mark.y or 0.0, mark.r or 0.0
    turns = [radians(90 + (mark.angle or 0.0) + step) for step in (0, 120, 240)]
    corners = [(x + radius * cos(turn), y - radius * sin(turn)) for turn in turns]
    return polygon(label, [round(side, 6) for corner in corners for side in corner])


def _subject(context: ReadContext, subjects: dict[str, dict[str, Any]]) -> tuple[str, str]:
    """Return a subject's number, and the picture that the project's own manifest named for it.

    A subject with no picture goes by its number.
    """
    if len(subjects) != 1:
        raise ValueError(f"a classification of {len(subjects)} subjects is not read")
    ((number, about),) = subjects.items()
    if (chosen := context.settings.image_field) == "subject_ids":
        return number, number
    if not chosen:
        about = {k: v for k, v in about.items() if names.is_picture(names.without_host(str(v)))}
    return number, picture_name(about, chosen) or number


def _size(metadata: dict[str, Any]) -> Size | None:
    frames = json.convert(metadata.get("subject_dimensions") or [], list[dict[str, Any] | None])
    first = (frames[0] if frames else None) or {}
    return size_of(first.get("naturalWidth"), first.get("naturalHeight"))
