"""This module reads CSV: a row for each box, and a row with no label and no box for "saw nothing"."""

import re
from collections.abc import Iterator, Mapping

from gold.formats import label_fields
from gold.formats.file_head import FileHead
from gold.formats.marks import MARKS, read_marks
from gold.formats.names import person
from gold.formats.readers.base import CaseFields, ImageEntry, Place, ReadContext, Work, size_of
from gold.formats.readers.crowd import DEFAULT_LABEL
from gold.formats.shapes import BoxExtras, Shape
from gold.formats.splits import split_named
from gold.formats.tables import HEADERS, Table, has_rows_of_boxes, is_blank, is_table
from gold.formats.writers.base import safe_name

_THOUSANDS = re.compile(r"[1-9]\d{0,2}([., \xa0\u202f'’]\d{3})+")
_EXTRAS = ("score", "crowd", "difficult", "source", "track_id", *MARKS)
# Open Images writes -1 where it does not know.
_YES = {"-1": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


def recognises(head: FileHead) -> bool:
    if head.is_json or head.root:
        return False
    is_unnamed = head.file.suffix != ".txt" and has_rows_of_boxes(head.text)
    return is_table(head.text, head.settings) or (is_unnamed and "{" not in head.text)


def read(context: ReadContext) -> Iterator[ImageEntry]:
    for file in context.files:
        table = Table(file, context.settings.csv, list(context.scales))
        at = Place(file.shown, f"line {table.header_line}")
        if "label" not in table.columns and table.unused:
            raise at.error(
                f"no column is known to hold the label; {', '.join(table.unused)} are not used. "
                'Name it under [import.csv] in council.toml: columns = { label = "HEADER" }'
            )
        if "label" not in table.columns:
            context.ledger.note(f"files with no label column: all are {DEFAULT_LABEL!r}", str(at))
        if table.unused:
            example = f"{file.shown}: {', '.join(table.unused)}"
            context.ledger.leave_out("other", "columns not used", example, len(table.unused))
        if layout := table.assumed_layout(context.settings.csv):
            context.layouts[file.shown] = layout
        entries = _TableReader(context, table).entries()
        if table.unused and "label" not in context.settings.csv.columns:
            _check_label_column(table, entries, at)
        yield from entries


def _check_label_column(table: Table, entries: list[ImageEntry], at: Place) -> None:
    labels = {shape.label for entry in entries for work in entry.works for shape in work.shapes}
    if len(labels) == 1:
        usual, fix = HEADERS["label"].split(), '[import.csv] columns = {{ label = "{}" }}'
        chosen = table.header_of("label")
        label_fields.refuse_constant(at, chosen, labels, table.unused_values(), usual, fix)


class _TableReader:
    """This groups one table's rows by image and annotator."""

    def __init__(self, context: ReadContext, table: Table) -> None:
        self._context, self._table = context, table
        self._full = 1 if context.settings.csv.units == "fractions" else None
        self._has_extras = not table.columns.keys().isdisjoint(_EXTRAS)
        self._scales = [scale for scale in context.scales if scale in table.columns]
        self._entries: dict[str, ImageEntry] = {}
        self._videos: dict[str, str] = {}
        """This maps each frame's name to the first video that had such a frame."""
        self._works: dict[tuple[str, str | None], Work] = {}
        self._size_cells: dict[str, tuple[str | None, str | None]] = {}

    def entries(self) -> list[ImageEntry]:
        for line, row in self._table.rows():
            try:
                self._add_row(line, row)
            except ValueError as error:
                raise Place(self._table.file.shown, f"line {line}").error(str(error)) from error
        return list(self._entries.values())

    def _add_row(self, line: int, row: Mapping[str, str]) -> None:
        annotator, box = row.get("annotator"), self._table.box(row)
        name, entry = self._entry(line, row)
        if annotator == "":
            if box or row.get("label"):
                raise ValueError("the annotator is missing")
            return
        work = self._works.get((name, annotator)) or self._new_work(entry, name, annotator)
        if box and self._full and max(box) > 2:
            raise ValueError(f"{max(box):g} is not a fraction, which [import.csv] units declares")
        if box:
            extras = _extras(self._table, row) if self._has_extras else None
            work.shapes.append(Shape(row.get("label", DEFAULT_LABEL), box, extras))
        elif row.get("label"):
            work.bare_labels.append(row["label"])
        if report := row.get("report", "").lower():
            if report not in ("usable", "unusable"):
                raise ValueError(f"report must be usable or unusable, not {row['report']!r}")
            work.unusable |= report == "unusable"
        for scale in self._scales:
            if not is_blank(row[scale]):
                _rate(self._context, work, scale, self._table.number(row[scale], scale), entry.at)

    def _entry(self, line: int, row: Mapping[str, str]) -> tuple[str, ImageEntry]:
        """Return the row's image, with a name that no other image in the table has."""
        name = row["image"]
        if (video := row.get("sequence")) and is_blank(video):
            video = None
        if video and self._videos.setdefault(name, video) != video:
            name = f"{video}\n{name}"  # Two videos' frames may have one name.
        if (entry := self._entries.get(name)) is None:
            at = Place(self._table.file.shown, f"line {line}")
            entry = ImageEntry(row["image"], at, [], full=self._full, fields=_fields(row))
            self._entries[name] = entry
        if video and not entry.origin:
            entry.fields["sequence"], entry.origin = video, safe_name(video)
        size_cells = row.get("image_width"), row.get("image_height")
        if size_cells != self._size_cells.get(name):
            self._size_cells[name] = size_cells
            entry.set_size(size_of(*(_number(self._table, c, "the size") for c in size_cells)))
        return name, entry

    def _new_work(self, entry: ImageEntry, name: str, annotator: str | None) -> Work:
        """Return the work for a name that is new on this image.

        Other spellings of the name share it.
        """
        key = name, annotator and person(annotator)
        if key not in self._works:
            self._works[key] = Work(annotator=annotator)
            entry.works.append(self._works[key])
        self._works[name, annotator] = self._works[key]
        return self._works[key]


def _fields(row: Mapping[str, str]) -> CaseFields:
    fields = CaseFields()
    if row.get("population"):
        fields["population"] = row["population"].lower()
    if row.get("split"):
        fields["split"] = split_named(row["split"])
    if row.get("frame") and (frame := _frame_number(row["frame"])) is not None:
        fields["frame"] = frame
    return fields


def _frame_number(cell: str) -> int | None:
    """Read a whole number. A column named `frame` may hold something else, such as a file's name."""
    try:
        number = float(re.sub(r"\D", "", cell) if _THOUSANDS.fullmatch(cell) else cell)
    except ValueError:
        return None
    return int(number) if number.is_integer() and 0 <= number < 1e15 else None


def _number(table: Table, cell: str | None, what: str) -> float | None:
    return None if cell is None or is_blank(cell) else table.number(cell, what)


def _flag(row: Mapping[str, str], column: str) -> bool:
    cell = row.get(column, "")
    if (flag := _YES.get(cell.lower().removesuffix(".0"))) is None and not is_blank(cell):
        raise ValueError(f"{column} must be 0 or 1, not {cell!r}")
    return bool(flag)


def _extras(table: Table, row: Mapping[str, str]) -> BoxExtras:
    extras = read_marks(row.get) if "settled_by" in row or "unchecked" in row else BoxExtras()
    if (score := _number(table, row.get("score"), "score")) is not None:
        extras["score"] = score
    if _flag(row, "crowd"):
        extras["crowd"] = True
    if _flag(row, "difficult"):
        extras["attributes"] = {"difficult": True}
    if row.get("source") in ("drawn", "machine"):
        extras["source"] = row["source"]
    if row.get("track_id"):
        extras["track_id"] = row["track_id"]
    return extras


def _rate(context: ReadContext, work: Work, scale: str, value: float, at: Place) -> None:
    if not value.is_integer():
        raise ValueError(f"the rating {scale} must be a whole number, not {value}")
    if (before := work.ratings.get(scale)) not in (None, value):
        context.ledger.note(
            "ratings that differ between an image's rows: the lowest counts", str(at)
        )
    work.ratings[scale] = int(value if before is None else min(before, value))
