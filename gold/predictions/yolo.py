"""This module reads predictions as text: a file for each image, and a row for each detection.

A row is a class, a box or a polygon, any keypoints, a score, and any track ID. Nothing in the file
says which of these it has, so each reading that the numbers allow is given.
"""

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import NamedTuple

import msgspec
import numpy as np

from council.arrays import Floats
from council.errors import InputError
from gold.formats.readers.base import Place
from gold.formats.readers.yolo import long_rows_are
from gold.formats.readers.yolo_classes import Classes, is_class_list
from gold.formats.sources import File, Source
from gold.predictions.raw import RawPredictions
from gold.predictions.rows import Collector, Detection

LAYOUTS = {
    "cxcywh": "centre and size",
    "xywh": "corner and size",
    "xyxy": "two corners",
    "polygon": "polygons",
}


class _TextRow(NamedTuple):
    at: Place
    label: str
    numbers: list[float]
    track: int | None = None


def read(
    source: Source, classes: Classes, box: str | None, score_second: bool
) -> list[RawPredictions]:
    """Return each way to read the rows, with the usual one first.

    An image with no file has no detections.
    """
    files = [file for file in source.files if file.suffix == ".txt" and not is_class_list(file)]
    if not files:
        raise InputError(source.path, None, "it holds no .txt file of YOLO predictions")
    by_file = _without_tracks([list(_rows(file, classes)) for file in files])
    rows, names = [row for own in by_file for row in own], source.image_names(files, "labels")
    coordinates = slice(1, 5) if score_second else slice(0, 4)
    fractions = all(max(row.numbers[coordinates]) <= 1.5 for row in rows)
    layouts, presumed = ([box], True) if box else _layouts(rows, classes, fractions, score_second)

    def named(layout: str) -> RawPredictions:
        collector = Collector(str(source.path))
        scored = None if layout == "polygon" else _scored(rows, score_second)
        for file, name, own in zip(files, names, by_file, strict=True):
            detections = [_detection(row, layout, score_second, scored) for row in own]
            collector.add(name, Place(file.shown), detections)
        has_keypoints = layout != "polygon" and any(len(row.numbers) > 5 for row in rows)
        more = ", then keypoints" if has_keypoints else ""
        usual = box or (fractions and layout == "cxcywh" and not has_keypoints)
        reading = () if usual else (f"rows as {LAYOUTS[layout]}{more} (--box {layout})",)
        return collector.named()._replace(fractions=fractions, reading=reading, presumed=presumed)

    readings, faults = [], []
    for layout in layouts:
        try:
            readings.append(named(layout))
        except InputError as error:
            faults.append(error)
    if not readings:
        raise faults[0]
    if {len(row.numbers) for row in rows} == {5} and (not fractions or layouts == ["cxcywh"]):
        _check_score_column(source, np.array([r.numbers for r in rows]), fractions, score_second)
    return readings


def _rows(file: File, classes: Classes) -> Iterator[_TextRow]:
    for number, line in enumerate(file.text().splitlines(), 1):
        if not (words := line.split()):
            continue
        at, name = Place(file.shown, f"line {number}"), list[str]()
        while words and (not name or not _is_number(words[0])):
            name.append(words.pop(0))
        try:
            numbers = [float(word.replace(",", ".")) for word in words]
        except ValueError:
            numbers = []
        if len(numbers) < 4 or not isfinite(sum(numbers)):
            raise at.error(f"a row is a class and four numbers, with spaces between: {line[:80]!r}")
        label: str | None = " ".join(name)
        if _is_number(name[0]) and not (label := classes.names.get(float(name[0]))):  # type: ignore[call-overload]
            known = (
                f"is not among the {len(classes.names)} names" if classes.names else "has no name"
            )
            raise at.error(f"class {name[0]} {known}. Give their list with --classes FILE")
        yield _TextRow(at, str(label), numbers)


def _is_number(word: str) -> bool:
    return word.lstrip("-")[:1] in tuple("0123456789.") and word[-1] in "0123456789."


def _without_tracks(by_file: list[list[_TextRow]]) -> list[list[_TextRow]]:
    """Move track IDs out of the rows' numbers.

    A tracker ends each row of fractions with a whole number.
    """
    numbers = [row.numbers for rows in by_file for row in rows]
    tracked = all(len(n) > 4 and n[-1].is_integer() and max(n[:-1]) <= 1.5 for n in numbers)
    if not tracked or not any(n[-1] > 1 or len(n) == 6 for n in numbers):
        return by_file
    return [
        [row._replace(numbers=row.numbers[:-1], track=int(row.numbers[-1])) for row in rows]
        for rows in by_file
    ]


def _layouts(
    rows: Sequence[_TextRow], classes: Classes, fractions: bool, score_second: bool
) -> tuple[list[str], bool]:
    """Return the layouts that the rows may have, and whether the first is the likeliest."""
    lengths = {len(row.numbers) for row in rows}
    boxes = ["cxcywh"] if fractions else ["xywh", "xyxy", "cxcywh"]
    if max(lengths, default=0) <= 5 or classes.keypoints:
        return boxes, fractions
    if len(lengths) > 1 or score_second:
        return ["polygon"], True
    kind = long_rows_are([row.numbers for row in rows]) if fractions else None
    return [*boxes, "polygon"] if kind == "keypoints" else ["polygon", *boxes], kind is not None


def _scored(rows: Sequence[_TextRow], score_second: bool) -> bool | None:
    """Say whether rows with keypoints end in a score. None means that each row's length shows it.

    A keypoint is x and y, with or without a confidence. Of those two readings, the one that puts
    more keypoints inside their boxes is taken.
    """
    lengths = {len(row.numbers) for row in rows}
    if score_second or len(lengths) != 1 or min(lengths) < 6:
        return None
    table, shares = np.array([row.numbers for row in rows[:1000]]), {}
    for step in (3, 2):
        if (spare := (table.shape[1] - 4) % step) <= 1:
            points = table[:, 4 : table.shape[1] - spare].reshape(len(table), -1, step)[..., :2]
            inside = abs(points - table[:, None, :2]) <= 0.6 * table[:, None, 2:4]
            shares[step] = inside.all(axis=2).mean(), bool(spare)
    return max(shares.values())[1]


def _detection(row: _TextRow, layout: str, score_second: bool, scored: bool | None) -> Detection:
    numbers, score = list(row.numbers), None
    has_score = len(numbers) % 2 == 1 if scored is None else scored
    if has_score:
        score = numbers.pop(0 if score_second else -1)
    x, y, a, b = numbers[:4]
    if layout == "polygon":
        xs, ys = numbers[::2], numbers[1::2]
        xyxy = min(xs), min(ys), max(xs), max(ys)
    elif layout == "cxcywh":
        xyxy = x - a / 2, y - b / 2, x + a / 2, y + b / 2
    else:
        xyxy = (x, y, a, b) if layout == "xyxy" else (x, y, x + a, y + b)
    outlined = layout == "polygon" and len(numbers) > 4
    with row.at.locate_errors():
        detection = Detection(row.label, xyxy, score, row.track)
    if outlined:
        detection.segmentation = msgspec.Raw(msgspec.json.encode([numbers]))
    return detection


def _check_score_column(source: Source, table: Floats, fractions: bool, score_second: bool) -> None:
    """Refuse rows that make far more sense with the score at the other end."""

    def implausible_share(score: int) -> float:
        box = np.delete(table, score, axis=1)
        if not fractions:
            return float((table[:, score] > 1).mean())
        return float((abs(box[:, :2] - 0.5) + box[:, 2:] / 2 > 0.52).any(axis=1).mean())

    first, last = implausible_share(0), implausible_share(4)
    chosen, other = (first, last) if score_second else (last, first)
    if chosen > 0.1 + 2 * other:
        where, fix = ("last", "Leave out") if score_second else ("second", "Give")
        cause = (
            f"many rows make no sense, but they do if the score is {where}. {fix} --score-second"
        )
        raise InputError(source.path, None, cause)
