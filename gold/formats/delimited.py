"""Delimited text is read as people save it, with any separator, title rows and empty rows."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec, module_from_spec
from itertools import islice
from typing import Any, NamedTuple

from council.errors import InputError
from gold.formats.sources import File

HEAD = 65536
"""A header is looked for in this many characters."""
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50


def _own_parser() -> Any:
    """Load a second instance of Python's CSV parser, with no limit on the size of a cell.

    One cell may hold all of an image's polygons, which is past the usual limit of 128 KiB. That
    limit belongs to the module, and so to the program that imported us.
    """
    spec = find_spec("_csv")
    assert spec and spec.loader, "every CPython has it"
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(2**31 - 1)
    return parser


csv = _own_parser()


class FirstRow(NamedTuple):
    line: int
    separator: str
    cells: list[str]


def plain(header: str) -> str:
    """Return a header without case, punctuation or units: `X min (px)` gives `xmin`."""
    return re.sub(r"[(\[]\s*(px|pixels?)\s*[)\]]|[\W_]", "", header.casefold())


def first_rows(text: str) -> Iterator[FirstRow]:
    """Yield each of the first lines, as each separator in it would cut it."""
    for number, line in enumerate(islice(io.StringIO(text[:HEAD], None), _TITLE_ROWS), 1):
        for separator in filter(line.__contains__, _SEPARATORS):
            rows = csv.reader([line], delimiter=separator, skipinitialspace=True)
            cells: list[str] = next(rows, [])
            yield FirstRow(number, separator, [cell.strip() for cell in cells])


class Delimited:
    """This reads one delimited file. Call `find_header` or `assume_header`, then `rows`."""

    def __init__(self, file: File, encoding: str) -> None:
        self.file = file
        fix = "Save it as UTF-8, or set encoding under [import.csv] in council.toml"
        self.text = file.text(encoding, fix)
        self.header_line, self.separator, self.header = FirstRow(0, ",", [])

    def find_header(self, is_header: Callable[[list[str]], bool]) -> bool:
        for row in first_rows(self.text):
            if is_header(row.cells):
                self.header_line, self.separator, self.header = row
                return True
        return False

    def assume_header(self, header: Sequence[str]) -> None:
        widest = max(first_rows(self.text), key=lambda row: len(row.cells), default=None)
        self.separator, self.header = widest.separator if widest else ",", list(header)

    def rows(self, needed: int) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's line and cells. A row may end early, once it has `needed` cells."""
        lines = islice(io.StringIO(self.text, None), self.header_line, None)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        header = self.header
        width = max(n for n, name in enumerate(header) if name or not self.header_line) + 1
        try:
            for cells in reader:
                if len(cells) != width:
                    if "".join(cells if len(cells) < needed else cells[width:]).strip():
                        raise csv.Error(f"{len(cells)} cells, under a header of {width}")
                    cells += [""] * (width - len(cells))
                # Files that were joined together repeat their header.
                is_header = header[0] in cells[0] and header[:width] == [
                    cell.strip(" \t\ufeff") for cell in cells[:width]
                ]
                if any(cells) and not is_header:
                    yield self.header_line + reader.line_num, cells
        except csv.Error as error:
            line = self.header_line + reader.line_num
            raise InputError(self.file.shown, f"line {line}", str(error)) from error
