"""A table has a row for each box. This module finds its columns, and what its numbers mean."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from math import isfinite
from operator import itemgetter

from council.errors import InputError
from council.geometry import XYXY
from gold.formats import names
from gold.formats.delimited import Delimited, first_rows, plain
from gold.formats.readers.base import AssumedLayout
from gold.formats.settings import CsvSettings
from gold.formats.sources import File
from gold.formats.writers.base import uncell

# This maps our name for each column to the headers that mean it, best first. They are in lower case
# and have no spaces.
HEADERS = {
    "image": "image filename imagename imagefile imagepath filepath file imageurl img path imageid key "
    "patientid",
    "annotator": "annotator rater worker labeler labeller reader annotatorname annotatorid raterid "
    "workerid radid readerid labelerid user username userid",
    "label": "label class classname labelname category categoryname name classid categoryid",
    "xmin": "xmin x1 left xtl bboxx bboxleft x",
    "ymin": "ymin y1 top ytl bboxy bboxtop y",
    "xmax": "xmax x2 right xbr",
    "ymax": "ymax y2 bottom ybr",
    "x_center": "xcenter xcentre centerx centrex cx xc",
    "y_center": "ycenter ycentre centery centrey cy yc",
    "box_width": "boxwidth bboxwidth bboxw w width",
    "box_height": "boxheight bboxheight bboxh h height",
    "xyxy": "xyxy",
    "xywh": "xywh",
    "image_width": "imagewidth imgwidth width",
    "image_height": "imageheight imgheight height",
    "score": "score confidence conf",
    "crowd": "iscrowd crowd isgroupof ignore",
    "difficult": "difficult",
    "source": "source",
    "track_id": "trackid",
    "settled_by": "settledby",
    "chance": "chance",
    "unchecked": "unchecked",
    "report": "report",
    "population": "population",
    "split": "split subset",
    "sequence": "sequence sequenceid sequencename video videoid videoname clip clipid",
    "frame": "frame frameid frameindex frameidx framenumber frameno framenum",
}
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SIZED = ("xmin", "ymin", "box_width", "box_height")
_CENTRED = ("x_center", "y_center", "box_width", "box_height")
_LAYOUTS = (_CORNERS, _SIZED, _CENTRED, ("xyxy",), ("xywh",))
_BLANKS = {"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "nil", "-", "--", "\\n", "[]"}
"""pandas, R, databases and people write these in a cell that has no value."""
_RETINANET = ("image", *_CORNERS, "label")
_NUMBER = re.compile(r"-?[\d.,]+")


def is_table(head: str, settings: CsvSettings) -> bool:
    """Say whether the start of a file has a header of boxes."""
    return any(_is_header(row.cells, settings) for row in first_rows(head))


def has_rows_of_boxes(head: str) -> bool:
    """Say whether a file starts with rows of a picture's name and four numbers, under any header."""
    return any(
        _count_numbers(row.cells) >= 4 and names.is_picture(row.cells[0])
        for row in first_rows(head)
    )


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _is_header(cells: list[str], settings: CsvSettings) -> bool:
    columns = find_columns(cells, settings)
    return "image" in columns and layout_of(columns) is not None


def find_columns(
    header: list[str], settings: CsvSettings, scales: Sequence[str] = ()
) -> dict[str, int]:
    """Return the position in the header of each of our columns that it has."""
    free = {plain(name): n for n, name in reversed(list(enumerate(header)))}
    if {"x0", "y0", "x1", "y1"} <= free.keys() and "x2" not in free:
        for theirs, ours in zip(("x0", "y0", "x1", "y1"), _CORNERS, strict=True):
            free[ours] = free.pop(theirs)
    named = {ours: plain(theirs) for ours, theirs in settings.columns.items()}
    columns = {ours: free.pop(theirs) for ours, theirs in named.items() if theirs in free}
    for ours, headers in (HEADERS | {scale: plain(scale) for scale in scales}).items():
        # Beside corners, `width` and `height` are the image's.
        taken = ours in columns or (ours in _SIZED[2:] and "xmax" in columns)
        if not taken and (theirs := next((name for name in headers.split() if name in free), "")):
            columns[ours] = free.pop(theirs)
    return columns


def layout_of(columns: Mapping[str, object]) -> tuple[str, ...] | None:
    """Return the columns that together give a box, if there are such."""
    return next((own for own in _LAYOUTS if set(own) <= columns.keys()), None)


def corners_in(layout: tuple[str, ...], x: float, y: float, a: float, b: float) -> XYXY:
    """Return the corners of a box whose four numbers are from the columns of `layout`."""
    if layout in (_CORNERS, ("xyxy",)):
        return x, y, a, b
    if layout is _CENTRED:
        x, y = x - a / 2, y - b / 2
    return x, y, x + a, y + b


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


class Table:
    def __init__(self, file: File, settings: CsvSettings, scales: Sequence[str] = ()) -> None:
        self.file = file
        if unknown := settings.columns.keys() - HEADERS.keys() - set(scales):
            cause = f"{min(unknown)!r} is no scale, and not one of {', '.join(HEADERS)}"
            raise InputError("council.toml", "[import.csv] columns", cause)
        self._rows = Delimited(file, settings.encoding)
        if not self._rows.find_header(lambda cells: _is_header(cells, settings)):
            self._rows.assume_header(self._stated_header(settings))
        self._header, self.header_line = self._rows.header, self._rows.header_line
        self.columns = find_columns(self._header, settings, scales)
        if "label" not in settings.columns:
            self._prefer_names_to_numbers()
        used = {plain(self._header[n]) for n in self.columns.values()}
        others = [h for n, h in enumerate(self._header) if h and n not in self.columns.values()]
        if twice := [name for name in others if plain(name) in used]:
            raise InputError(
                file.shown, f"line {self.header_line}", f"two columns are {twice[0]!r}"
            )
        self.unused = others
        self._layout = layout_of(self.columns) or ()
        # Where semicolons separate, 1.180 may well be 1180.
        self._points_may_group = self._rows.separator == ";" and bool(
            re.search(r"\.\d{3}\b", self._rows.text)
        )
        self._box = itemgetter(*self._layout) if len(self._layout) > 1 else self._in_one_cell

    def header_of(self, column: str) -> str:
        return self._header[self.columns[column]]

    def assumed_layout(self, settings: CsvSettings) -> AssumedLayout | None:
        """Return how to say that the sizes are a corner. None if they are not taken for sizes."""
        sizes = self._layout[-2:]
        as_corners = {("xywh",): ("xyxy",), _SIZED[2:]: _CORNERS[2:]}.get(sizes)
        if not as_corners or self._layout is _CENTRED or settings.columns.keys() >= set(sizes):
            return None

        def setting(ours: Sequence[str]) -> str:
            pairs = (f'{a} = "{self.header_of(b)}"' for a, b in zip(ours, sizes, strict=True))
            return f"columns = {{ {', '.join(pairs)} }}"

        return AssumedLayout(f"[import.csv] {setting(as_corners)}", setting(sizes))

    def unused_values(self) -> dict[str, Counter[str]]:
        """Count the values in each unused column, on the rows that have a label."""
        counts = {self._header.index(name): Counter[str]() for name in self.unused}
        for _, cells in self._rows.rows(0):
            for n in counts if cells[self.columns["label"]].strip() else ():
                counts[n][cells[n].strip()] += 1
        return {self._header[n]: values for n, values in counts.items()}

    def _prefer_names_to_numbers(self) -> None:
        """Take the label from a column of names, if `class` holds only the numbers of those names."""
        free = [n for n in range(len(self._header)) if n not in self.columns.values()]
        named = [n for n in free if plain(self._header[n]) in HEADERS["label"].split()]
        if not named or (own := self.columns.get("label")) is None:
            return
        rows = [cells for _, cells in islice(self._rows.rows(0), 1000) if cells[own].strip()]
        numbers = {cells[own].strip() for cells in rows}
        for n in named if numbers and all(map(_NUMBER.fullmatch, numbers)) else ():
            pairs = {(cells[own].strip(), cells[n].strip()) for cells in rows}
            words = {word for _, word in pairs if word and not _NUMBER.fullmatch(word)}
            is_one_to_one = len(numbers) == len(pairs) == len(words)
            if is_one_to_one and not any(names.is_picture(word) for word in words):
                self.columns["label"] = n
                return

    def _stated_header(self, settings: CsvSettings) -> Sequence[str]:
        """Return the columns of a file that has no header which we know."""
        if settings.header:
            if not _is_header(list(settings.header), settings):
                cause = "it needs image, and xmin, ymin, xmax, ymax or x, y, width, height"
                raise InputError("council.toml", "[import.csv] header", cause)
            return settings.header
        text = self._rows.text
        rows = [row.cells for row in first_rows(text)]
        is_headless = rows and (_count_numbers(rows[0]) >= 4 or names.is_picture(rows[0][0]))
        row = (
            next((cells for cells in rows if _count_numbers(cells) >= 4), None)
            if is_headless
            else None
        )
        # Roboflow gives this name to its export for RetinaNet.
        is_retinanet = row and len(row) == 6 and not _NUMBER.fullmatch(row[5])
        if is_retinanet and self.file.base.endswith("_annotations"):
            return _RETINANET
        if not text.strip():
            raise InputError(self.file.shown, None, "it is empty")
        if row:
            order = _RETINANET if _NUMBER.fullmatch(row[1]) else ("image", "label", *_CORNERS)
            cause = (
                "no header names the columns. Add one, or list them in their order under "
                f"[import.csv] in council.toml, such as header = {list(order)}".replace("'", '"')
            )
        elif re.search(r'\[\s*\{|\{\s*"', text[:65536]):
            cause = (
                "its cells hold JSON, but not as MTurk, Toloka, Zooniverse, Label Studio or VIA "
                "write it. Import the file as that tool wrote it, or a table with a row for each box"
            )
        else:
            cause = (
                "no header names the columns. It needs image and label, and xmin, ymin, xmax, ymax "
                "or x, y, width, height. Name yours under [import.csv] in council.toml, such as "
                'columns = { image = "photo" }; a box in one cell is xywh or xyxy'
            )
        raise InputError(self.file.shown, "line 1", cause)

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each row's line, and its cells under our names."""
        ours, pick = list(self.columns), itemgetter(*self.columns.values())
        needed = max(self.columns[name] for name in ("image", *self._layout)) + 1
        quoted = "'" in self._rows.text
        for line, cells in self._rows.rows(needed):
            if not any(values := tuple(map(str.strip, pick(cells)))):
                continue
            row = dict(zip(ours, map(uncell, values) if quoted else values, strict=True))
            if not row["image"]:
                raise InputError(self.file.shown, f"line {line}", "the image is missing")
            yield line, row

    def box(self, row: Mapping[str, str]) -> XYXY | None:
        """Return a row's box, or None if it has no coordinates. Raises ValueError."""
        cells = self._box(row)
        try:
            x, y, a, b = map(float, cells)
            if self._points_may_group or not isfinite(x + y + a + b):
                raise ValueError
        except ValueError:
            if all(map(is_blank, cells)):
                return None
            headers = [self._header[self.columns[name]] for name in self._layout]
            if len(cells) != 4:
                raise ValueError(f"{headers[0]} must hold four numbers") from None
            x, y, a, b = map(self.number, cells, headers * 4)
        return corners_in(self._layout, x, y, a, b)

    def _in_one_cell(self, row: Mapping[str, str]) -> list[str]:
        return re.split(r"[\s,;]+", row[self._layout[0]].strip("[]() "))

    def number(self, text: str, what: str) -> float:
        """Read a number. It may have a decimal comma or thousands, if the file shows which."""
        digits = re.sub(r"(?<=\d)[ \xa0\u202f'’](?=\d{3}\b)", "", text).replace("−", "-")
        either = re.fullmatch(r"-?[1-9]\d?([.,])\d{3}", digits)
        if either and (either[1] == "," or self._points_may_group):
            if self._decimal_mark is None:
                raise ValueError(
                    f"{what} is {text}: is that a decimal mark, or thousands? Write it plainly"
                )
            if self._decimal_mark != either[1]:
                digits = digits.replace(either[1], "")
        elif both := re.fullmatch(r"-?\d+([.,])\d{3}(?!\1)[.,]\d+", digits):
            digits = digits.replace(both[1], "")
        try:
            if isfinite(value := float(digits.replace(",", "."))):
                return value
        except ValueError:
            pass
        raise ValueError(f"{what} is not a number: {text!r}" if text else f"{what} is missing")

    @cached_property
    def _decimal_mark(self) -> str | None:
        """Return the mark that coordinates use in places where it cannot stand between thousands."""
        sure = re.compile(r"-?(?:0|\d{3,})([.,])\d+|.*\d([.,])(?:\d\d?|\d{4,})")
        cells = (cell for _, row in self.rows() for cell in self._box(row))
        marks = {match[1] or match[2] for cell in cells if (match := sure.fullmatch(cell))}
        return marks.pop() if len(marks) == 1 else None
