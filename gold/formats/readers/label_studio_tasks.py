"""A Label Studio export is decoded into tasks. JSON-MIN and CSV are converted to the full form."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from gold.formats import json
from gold.formats.file_head import FileHead
from gold.formats.readers.base import Place, ReadContext
from gold.formats.readers.crowd import ResultsTable, json_cell
from gold.formats.sources import File

COLUMNS = ("annotation_id", "annotator")
_ABOUT_THE_ROW = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


class StudioValue(msgspec.Struct, gc=False):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float | None = None
    radiusX: float | None = None
    radiusY: float | None = None
    points: list[list[float]] | None = None
    rle: list[int] | None = None
    sequence: msgspec.Raw = msgspec.Raw()
    vertices: msgspec.Raw = msgspec.Raw()
    imageDataURL: msgspec.Raw = msgspec.Raw()
    rectanglelabels: list[str] | None = None
    polygonlabels: list[str] | None = None
    ellipselabels: list[str] | None = None
    brushlabels: list[str] | None = None
    keypointlabels: list[str] | None = None
    labels: list[str] | None = None
    choices: Any = None
    rating: Any = None
    number: Any = None
    text: Any = None
    taxonomy: Any = None

    @property
    def is_placed(self) -> bool:
        """Say whether it marks a part of the picture, and is not an answer about the whole."""
        drawn = self.rle or self.sequence or self.vertices or self.imageDataURL
        return self.x is not None or self.width is not None or bool(self.points or drawn)

    @property
    def place(self) -> tuple[object, ...]:
        """Return everything that gives the result's position.

        JSON-MIN and CSV have no IDs, so only this tells regions apart.
        """
        frame = self.x, self.y, self.width, self.height, self.radiusX, self.radiusY, self.rotation
        drawn = bytes(self.vertices), bytes(self.imageDataURL)
        return *frame, *drawn, str(self.points), tuple(self.rle or ())

    @property
    def all_labels(self) -> list[str]:
        outlined = self.polygonlabels or self.ellipselabels or self.brushlabels
        return self.rectanglelabels or self.labels or outlined or self.keypointlabels or []

    @property
    def answer(self) -> Any:
        for given in (self.choices, self.rating, self.number, self.text, self.taxonomy):
            if given is not None:
                return given
        return None


class StudioResult(msgspec.Struct, gc=False):
    value: StudioValue = msgspec.field(default_factory=StudioValue)
    id: str | int | None = None
    type: str = ""
    from_name: str = ""
    to_name: str = ""
    item_index: int | None = None
    origin: str | None = None
    meta: Any = None
    original_width: float | None = None
    original_height: float | None = None


class StudioAnnotation(msgspec.Struct, gc=False):
    result: list[StudioResult] | None
    id: str | int | None = None
    completed_by: str | int | dict[str, Any] | None = None
    was_cancelled: bool | None = False
    skipped: bool | None = False
    ground_truth: bool | None = False
    last_action: str | None = None
    created_at: str | float | None = None
    updated_at: str | float | None = None

    @property
    def annotator(self) -> str | None:
        who: Any = self.completed_by
        if isinstance(who, dict):
            who = who.get("id", who.get("email"))
        return None if who in (None, "") else json.id_text(who)


class StudioTask(msgspec.Struct, gc=False):
    data: dict[str, Any]
    id: str | int | None = None
    annotations: list[StudioAnnotation] | None = None
    completions: list[StudioAnnotation] | None = None
    predictions: list[msgspec.Raw] | None = None
    drafts: list[msgspec.Raw] | None = None


def has_whole_tasks(head: FileHead) -> bool:
    """Say whether this is the full JSON export, and not JSON-MIN."""
    return head.start_of("data").startswith(b"{")


def tasks_of(context: ReadContext, file: File) -> Iterator[tuple[StudioTask, Place]]:
    head = context.head(file)
    if not head.is_json:
        yield from _from_table(context, file)
        return
    if has_whole_tasks(head):
        decoded = json.decode(file, list[StudioTask] | StudioTask)
        tasks = decoded if isinstance(decoded, list) else [decoded]
    else:
        rows = json.decode(file, list[dict[str, Any]])
        tasks = [_from_row(row, Place(file.shown, f"item {n}")) for n, row in enumerate(rows, 1)]
    for n, task in enumerate(tasks, 1):
        yield task, Place(file.shown, f"item {n}" if task.id is None else f"task {task.id}")


def _from_table(context: ReadContext, file: File) -> Iterator[tuple[StudioTask, Place]]:
    table = ResultsTable(context, file, COLUMNS)
    ours = {table.column(name): name for name in _ABOUT_THE_ROW}
    # A lone choice is a bare string, where several are an object.
    # A column of regions that is not JSON, as after pandas rewrote it, must not pass for such text.
    regions = {name for row, _ in table.rows() for name in row if "original_width" in row[name]}
    for cells, at in table.rows():
        with at.locate_errors():
            row = {
                ours.get(name, name): json_cell(text, name) if name in regions else _cell(text)
                for name, text in cells.items()
                if text
            }
        yield _from_row(row, at), at


def _cell(text: str) -> object:
    """Return a cell as JSON-MIN would have it. A whole number may have gained `.0` from pandas."""
    if text.startswith(("[", "{")):
        with suppress(ValueError):
            return msgspec.json.decode(text)
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def _from_row(row: dict[str, Any], at: Place) -> StudioTask:
    """Convert a row of JSON-MIN, which has a task's data beside one annotation's answers, to a task."""
    if isinstance(row.get("data"), dict) and "annotations" in row:
        raise at.error("this is a whole task, but the first item is not: it has no data")
    results: list[dict[str, Any]] = []
    data = {}
    for name, given in row.items():
        values = given if isinstance(given, list) else [given]
        answers = list(filter(_is_answer, values))
        results += [_as_result(name, value) for value in answers]
        if not answers and name not in _ABOUT_THE_ROW:
            # A lone choice is a bare string here, just like a field of the task's data.
            data[name] = given
            results.append({"from_name": name, "value": {"choices": given}})
    annotation = {
        "result": results,
        "id": row.get("annotation_id") or None,
        "completed_by": row.get("annotator") or None,
        "created_at": row.get("created_at"),
        "updated_at": row.get("updated_at"),
        "was_cancelled": row.get("was_cancelled"),
    }
    looked = annotation["id"] or annotation["completed_by"] or any("type" in r for r in results)
    with at.locate_errors():
        # It goes through JSON text, since `msgspec.convert` cannot fill the `Raw` fields.
        encoded = msgspec.json.encode([annotation] if looked else [])
        annotations = msgspec.json.decode(encoded, type=list[StudioAnnotation], strict=False)
    return StudioTask(data, row.get("id"), annotations)


def _is_answer(value: object) -> bool:
    if not isinstance(value, dict) or "url" in value:
        return False
    return not value.keys().isdisjoint(StudioValue.__struct_fields__)


def _as_result(control: str, value: dict[str, Any]) -> dict[str, Any]:
    """Return one of JSON-MIN's values, as a result of the full export."""
    other = "rectangle" if "height" in value else "keypoint" if "width" in value else "answer"
    kind = (
        "polygon" if "points" in value else next((k for k in value if k.endswith("labels")), other)
    )
    sides = {side: value.get(side) for side in ("original_width", "original_height")}
    return {"type": kind, "from_name": control, "to_name": control, "value": value} | sides
