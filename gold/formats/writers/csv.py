"""This module writes the gold as CSV."""

from collections.abc import Iterator
from typing import IO

from gold.formats.writers.base import GoldSet, cell, number, write_rows


def write(gold: GoldSet, stream: IO[str]) -> None:
    stream.write("\ufeff")  # Without it, Excel reads UTF-8 as its local code page.
    write_rows(stream, _rows(gold))


def _rows(gold: GoldSet) -> Iterator[list[object]]:
    marks = ["settled_by", "chance"] * gold.has_suggestions + ["unchecked"] * gold.has_unchecked
    yield [
        *("image", "width", "height", "label", "xmin", "ymin", "xmax", "ymax", "iscrowd"),
        *("key", "population", "split", "method_id", *map(cell, gold.scales)),
        *marks,
    ]
    for image in gold.images():
        start = cell(image.name), image.width, image.height
        ratings = map(image.ratings.get, gold.scales)
        end = cell(image.key), image.population, cell(image.split), image.method_id, *ratings
        for box in image.boxes:
            own: list[object] = [box.settled_by, box.chance] if gold.has_suggestions else []
            own += [int(box.unchecked)] if gold.has_unchecked else []
            yield [*start, cell(box.label), *map(number, box.xyxy), int(box.crowd), *end, *own]
        if not image.boxes:
            yield [*start, *[None] * 6, *end, *[None] * len(marks)]
