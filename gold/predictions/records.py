"""This module reads predictions that a program gives as Python values: dicts, or a DataFrame."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from typing import Any

import msgspec

from council.errors import CouncilError
from council.geometry import XYXY
from gold.formats import names, tables
from gold.formats.delimited import plain
from gold.formats.json import convert, id_text
from gold.formats.readers.base import Place
from gold.formats.settings import CsvSettings
from gold.formats.sources import File
from gold.predictions import rows
from gold.predictions.raw import RawPredictions

SHOWN = "the records"
Record = dict[str, Any]


class InMemory(File):
    """This presents records as the JSON file that they resemble, so that one reader checks both."""

    data: bytes

    @contextmanager
    def open(self) -> Iterator[BufferedIOBase]:
        yield BytesIO(self.data)

    def read(self) -> bytes:
        return self.data


def listed(given: Any) -> list[Record]:
    """Return the records as a list of dicts that hold only plain values."""
    try:
        if hasattr(given, "to_dicts"):  # Polars
            given = given.to_dicts()
        elif hasattr(given, "to_dict"):  # pandas
            given = given.to_dict("records")
        elif isinstance(given, Mapping):
            given = [{"key": key, "boxes": boxes} for key, boxes in given.items()]
        records = msgspec.convert(rows.plain(list(given)), list[dict[str, Any]])
    except (ValueError, TypeError, AttributeError) as error:
        raise CouncilError(f"predictions are a path, or a list of dicts: {error}") from error
    if not records:
        raise CouncilError("the list of predictions is empty")
    return records


def as_json(records: list[Record]) -> File | None:
    """Return records that are lines of JSON Lines, or COCO results, as such a file."""
    if "boxes" in records[0]:
        name, data = "records.jsonl", msgspec.json.Encoder().encode_lines(records)
    elif "category_id" in records[0] and records[0].keys() & {"bbox", "segmentation", "poly"}:
        name, data = "records.json", msgspec.json.encode(records)
    else:
        return None
    file = InMemory(name, name, SHOWN)
    file.data = data
    return file


def read_table(records: list[Record], settings: CsvSettings) -> RawPredictions:
    """Read a record for each detection, with the fields that the columns of a CSV file may have."""
    fields, layout = _fields(records, settings)
    collector = rows.Collector(SHOWN)
    for n, record in enumerate(records):
        # A DataFrame has NaN, which differs from itself, for an empty cell.
        values = ((ours, record.get(theirs)) for ours, theirs in fields.items())
        row = {name: value for name, value in values if value == value and value not in (None, "")}
        at = Place(SHOWN, f"[{n}]")
        with at.locate_errors():
            if "image" not in row:
                raise ValueError("the image is missing")
            detections = _detections(row, layout)
        collector.add(id_text(row["image"]), at, detections)
    return rows.with_units(collector.named(), settings)


def _fields(records: list[Record], settings: CsvSettings) -> tuple[dict[str, str], tuple[str, ...]]:
    """Return the records' own name for each of our columns, and the columns that give the box."""
    header = list(dict.fromkeys(name for record in records for name in record))
    fields = {ours: header[n] for ours, n in tables.find_columns(header, settings).items()}
    layout = tables.layout_of(fields)
    if not (layout and "image" in fields and "label" in fields):
        raise Place(SHOWN, "[0]").error(
            "a record needs key, label and xyxy, or the fields that a CSV file has as columns; "
            f"these have {', '.join(header)}"
        )
    if "key" in header:
        fields["image"] = "key"
    if "label" not in settings.columns:
        # Ultralytics gives each class's number under `class`, and its name under `name`.
        others = [h for h in header if plain(h) in tables.HEADERS["label"].split()]
        others = [h for h in others if h not in fields.values()]
        worded = (h for h in [fields["label"], *others] if any(_is_word(r.get(h)) for r in records))
        fields["label"] = next(worded, fields["label"])
    rows.warn_of_no_score(fields, [name for name in header if name not in fields.values()])
    return fields, layout


def _is_word(value: object) -> bool:
    return isinstance(value, str) and not value.isdecimal() and not names.is_picture(value)


def _detections(row: Record, layout: tuple[str, ...]) -> list[rows.Detection]:
    """Return the row's detection, or none if it only names an image. Raises ValueError."""
    if row.keys().isdisjoint(layout):
        if "label" in row:
            raise ValueError("the label has no coordinates")
        return []
    given = row[layout[0]] if len(layout) == 1 else [row.get(name) for name in layout]
    try:
        numbers: XYXY = convert(given, XYXY)
    except ValueError:
        raise ValueError(f"{', '.join(layout)} must be four numbers, not {given}") from None
    xyxy, score = tables.corners_in(layout, *numbers), convert(row.get("score"), float | None)
    track = id_text(row["track_id"]) if "track_id" in row else None
    return [rows.Detection(id_text(row.get("label", "")), xyxy, score, track)]
