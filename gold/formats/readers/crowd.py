"""The readers of crowds' and vendors' results share this. Each row is one person's answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from gold.formats import json, names, namesakes
from gold.formats.delimited import Delimited
from gold.formats.file_head import columns_named, has_columns
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work
from gold.formats.shapes import Shape, Size, rectangle
from gold.formats.sources import File

DEFAULT_LABEL = "object"
# An answer is left out for one of these causes.
SKIPPED = "skipped: did not look"
REJECTED = "rejected by the requester"
SUPERSEDED = "the same person has a later annotation"
_ABSENT = "\0"
"""This stands for a column that the table lacks. Every row has an empty cell under it."""
_JSON = re.compile(r'(\[\s*)?\{\s*"')


class Point(msgspec.Struct, gc=False):
    x: float
    y: float


class Extent(msgspec.Struct, gc=False):
    left: float
    top: float
    width: float
    height: float

    def shape(self, label: str) -> Shape:
        return rectangle(label.strip(), self.left, self.top, self.width, self.height)


def flat(points: list[Point]) -> list[float]:
    return [value for point in points for value in (point.x, point.y)]


class ResultsTable:
    """This reads a table whose header has `columns`, as `FileHead.has_columns` takes them."""

    def __init__(self, context: ReadContext, file: File, columns: tuple[str, ...]) -> None:
        self._table = Delimited(file, context.settings.csv.encoding)
        if not self._table.find_header(lambda header: has_columns(header, columns)):
            cause = f"{context.format} needs a header with {', '.join(columns)}"
            raise Place(file.shown, "line 1").error(cause)
        header = self._table.header
        self._needed = 1 + max(header.index(self.column(name)) for name in columns)

    def columns(self, pattern: str) -> list[str]:
        return columns_named(self._table.header, pattern)

    def column(self, *patterns: str) -> str:
        """Return the first header that fits a pattern, or else a name whose cells are all empty."""
        return next((name for pattern in patterns for name in self.columns(pattern)), _ABSENT)

    def json_columns(self, columns: Sequence[str]) -> set[str]:
        """Return the columns in which some row has a JSON object."""
        rows = (row for row, _ in self.rows())
        return {name for row in rows for name in columns if _JSON.match(row[name])}

    def rows(self) -> Iterator[tuple[dict[str, str], Place]]:
        header, shown = self._table.header, self._table.file.shown
        for line, cells in self._table.rows(self._needed):
            row = dict(zip(header, map(str.strip, cells), strict=False)) | {_ABSENT: ""}
            if any(row.values()):
                yield row, Place(shown, f"line {line}")


def json_cell(text: str, column: str, shape: Any = Any) -> Any:
    """Decode a cell. Raises a ValueError that names the column."""
    try:
        return msgspec.json.decode(text, type=shape, strict=False)
    except ValueError as error:
        raise ValueError(f"{column}: {error}") from error


def json_items(file: File, shape: Any) -> Iterator[tuple[Any, Place]]:
    """Yield each line of JSON Lines, or each item of a JSON list."""
    data = file.read().removeprefix(json.BOM)
    if data.lstrip().startswith(b"["):
        items = [
            (bytes(item), f"item {n}")
            for n, item in enumerate(json.decode(file, list[msgspec.Raw], data), 1)
        ]
    elif data.split(maxsplit=1)[:1] == [b"{"] and b"\n}" in data and b"\n{" not in data.lstrip():
        items = [(data, "item 1")]
    else:
        items = [(line, f"line {n}") for n, line in enumerate(data.splitlines(), 1) if line.strip()]
    for item, place in items:
        at = Place(file.shown, place)
        with at.locate_errors():
            decoded = msgspec.json.decode(item, type=shape, strict=False)
        yield decoded, at


def picture_name(fields: Mapping[str, object], chosen: str | None) -> str | None:
    """Return the one picture that a task's fields name. `chosen` is the field that the user named."""
    if chosen:
        return _value_of(chosen, fields)
    pictures: dict[str, tuple[str, str]] = {}
    for field, value in fields.items():
        if isinstance(value, str) and names.is_picture(name := names.from_reference(value)):
            pictures.setdefault(names.stem(name), (field, value))
    if len(pictures) > 1 or (not pictures and len(fields) > 1):
        either = ", ".join([field for field, _ in pictures.values()] or fields)
        raise ValueError(
            f'which of {either} names the picture? Say image_field = "NAME" under [import] in '
            "council.toml"
        )
    if pictures:
        _, (_, picture) = pictures.popitem()
        return picture
    return next((str(value) for value in fields.values() if value), None)


def _value_of(chosen: str, fields: Mapping[str, object]) -> str | None:
    """Return a field's value. The user may leave out a prefix such as `#` or `Input.`."""
    named = [value for name, value in fields.items() if chosen in (name, name.lstrip("#!"))]
    named = named or [value for name, value in fields.items() if name.endswith(chosen)]
    if not named:
        raise ValueError(f"[import] image_field is {chosen!r}, not one of {', '.join(fields)}")
    return str(named[0] or "") or None


def refuse_several_pictures(fields: Mapping[str, str], drawings: int) -> None:
    """Raise ValueError for a task with several drawings and pictures, which cannot be paired."""
    files = re.findall(r"[^\s\"',/?]+\.\w+", " ".join(fields.values())) if drawings > 1 else []
    if len({name for name in files if names.is_picture(name)}) > 1:
        raise ValueError(
            "a task with boxes on several pictures is not read. Write a CSV file with a row for "
            "each box"
        )


_Image = tuple[str, str]
"""An image is known by its name and its origin."""


class _Answer(NamedTuple):
    when: Any
    work: Work
    at: Place


class Answers:
    """This gathers answers by image. If one person gave two, the later counts."""

    def __init__(self, context: ReadContext, full: float | None = None) -> None:
        self._context, self._full = context, full
        self._entries: dict[_Image, ImageEntry] = {}
        self._latest: dict[tuple[_Image, str | None], _Answer] = {}

    def add(
        self,
        name: str | None,
        at: Place,
        work: Work | None,
        size: Size | None = None,
        when: Any = "",
        origin: str = "",
    ) -> None:
        """Add an answer, or only the image if `work` is None.

        `when` sorts one person's answers by time.

        `origin` is the tool's own ID for the image. Without one, the host in its address serves.
        """
        if not name:
            raise at.error("the image is missing")
        is_one = self._context.settings.one_name_one_image
        origin = "" if is_one else origin or namesakes.origin_of(name)
        # A signed address differs from one answer to the next.
        name = names.from_reference(name)
        image = name, origin
        entry = self._entries.setdefault(image, ImageEntry(name, at, [], full=self._full))
        entry.origin = origin
        with at.locate_errors():
            entry.set_size(size)
        if work is None:
            return
        new = _Answer(when, work, at)
        if (old := self._latest.setdefault((image, work.annotator), new)) is not new:
            if work.annotator is None:
                raise at.error(
                    f"{name!r} has several answers, and the file does not say whose they are. "
                    "Export it again, with its workers or labellers"
                )
            earlier, later = (new, old) if new.when < old.when else (old, new)
            self._latest[image, work.annotator] = later
            self.drop(earlier.work, earlier.at, SUPERSEDED)

    def drop(self, work: Work, at: Place, cause: str) -> None:
        self._context.ledger.leave_out_annotation(cause, str(at), len(work.shapes))

    def entries(self) -> list[ImageEntry]:
        for (image, _), answer in self._latest.items():
            self._entries[image].works.append(answer.work)
        return with_default_label(self._context, list(self._entries.values()))


def with_default_label(context: ReadContext, entries: list[ImageEntry]) -> list[ImageEntry]:
    """Give every shape the default label if none has one, as is usual in a task with one class."""
    shapes = [shape for entry in entries for work in entry.works for shape in work.shapes]
    if shapes and not any(shape.label for shape in shapes):
        cause = f"files with no labels: all are {DEFAULT_LABEL!r}"
        context.ledger.note(cause, str(context.source.path))
        for shape in shapes:
            shape.label = DEFAULT_LABEL
    return entries
