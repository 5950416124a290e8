"""This module reads as much of a file as it takes to tell its format."""

import re
from contextlib import suppress
from functools import cached_property

import msgspec

from gold.formats.delimited import HEAD, first_rows, plain
from gold.formats.json import BOM, decode
from gold.formats.settings import CsvSettings
from gold.formats.sources import File

MOST_LINE_BYTES = 64 * 2**20
_Fields = dict[str, msgspec.Raw]


class FileHead:
    """This is the start of a file, by which each format's `recognises` tells its own files."""

    def __init__(self, file: File, settings: CsvSettings) -> None:
        self.file, self.settings = file, settings
        with file.open() as stream:
            start = stream.read(HEAD)
        self.text = start.replace(b"\0", b"").decode("ascii", "ignore").lstrip()
        """This is the start as text. Only ASCII words are looked for, so no encoding matters."""
        starts_so = re.match(r'\[\s*[\[\]{"\d]|\{\s*["}]', self.text) is not None
        self.is_json = starts_so or (file.suffix == ".json" and self.text[:1] not in ("", "<"))
        self.is_list = self.is_json and self.text.startswith("[")

    @cached_property
    def fields(self) -> _Fields:
        """Return the fields of the file's first JSON object. Raises InputError for broken JSON."""
        if not self.is_json:
            return {}
        if self.is_list:
            items = decode(self.file, list[msgspec.Raw])
            first = bytes(items[0]) if items else b""
            return decode(self.file, _Fields, first) if first.startswith(b"{") else {}
        with self.file.open() as stream, suppress(ValueError, RecursionError):
            lines = iter(lambda: stream.readline(MOST_LINE_BYTES), b"")
            line = next(line for line in lines if line.removeprefix(BOM).strip())
            return msgspec.json.decode(line.removeprefix(BOM), type=_Fields)
        # The reader of our own JSON Lines says best what is wrong with its first line.
        is_ours = self.file.suffix in (".jsonl", ".ndjson") and '"key"' in self.text
        return {} if is_ours else decode(self.file, _Fields)

    def has(self, *fields: str) -> bool:
        return all(name in self.fields for name in fields)

    def start_of(self, field: str) -> bytes:
        """Return the JSON text of a field, as far as it takes to see what it holds."""
        return bytes(memoryview(self.fields.get(field, b""))[:HEAD])

    @cached_property
    def root(self) -> str | None:
        """Return the outermost tag, if the file is XML."""
        if not self.text.startswith("<"):
            return None
        tag = re.search(r"<(\w[\w:.-]*)", re.sub(r"(?s)<!--.*?-->", "", self.text))
        return tag[1] if tag else None

    def has_columns(self, *columns: str) -> bool:
        """Say whether a table's header has these, in any case. `Input*` is any that starts so."""
        return any(has_columns(row, columns) for row in self._rows)

    @cached_property
    def _rows(self) -> list[list[str]]:
        return [] if self.is_json or self.root else [row.cells for row in first_rows(self.text)]

    @cached_property
    def words(self) -> list[str]:
        """Return the words of the first line."""
        return self.text.partition("\n")[0].split()


def has_columns(header: list[str], columns: tuple[str, ...]) -> bool:
    return all(columns_named(header, column) for column in columns)


def columns_named(header: list[str], pattern: str) -> list[str]:
    wanted = plain(pattern)
    if pattern.endswith("*"):
        return [name for name in header if plain(name).startswith(wanted)]
    return [name for name in header if plain(name) == wanted]
