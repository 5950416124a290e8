"""This module holds the coordinates of polygons, rotated boxes and masks.

`overlap` compares them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import cos, radians, sin

from council.geometry import XYXY

Point = tuple[float, float]
Ring = tuple[Point, ...]
Polygon = tuple[Ring, ...]
"""A ring that lies wholly inside another is a hole in it. Any other ring is a further part."""
Rotated = tuple[float, float, float, float, float]
"""These are the centre's x and y, the width, the height, and degrees clockwise about the centre."""

MOST_POINTS = 100_000
"""This limits a polygon's points and a mask's runs. People draw hundreds, and brushes thousands."""


@dataclass(frozen=True, slots=True)
class Mask:
    """A mask is COCO's compressed run-length encoding of the whole picture, column by column."""

    size: tuple[int, int]
    """The height comes first, and then the width."""
    counts: str

    @classmethod
    def of_runs(cls, size: tuple[int, int], runs: Sequence[int]) -> "Mask":
        """Make a mask from COCO's uncompressed counts: pixels outside, inside, outside, and so on."""
        codes = []
        for n, run in enumerate(runs):
            value, more = run - runs[n - 2] if n > 2 else run, True
            while more:
                bits, value = value & 0x1F, value >> 5
                more = value != (-1 if bits & 0x10 else 0)
                codes.append(48 + bits + 0x20 * more)
        return cls(size, bytes(codes).decode())

    def runs(self) -> list[int]:
        """Return the uncompressed counts, or raise `ValueError` if they are no mask of this size."""
        runs: list[int] = []
        value = shift = 0
        for letter in self.counts:
            if not 0 <= (code := ord(letter) - 48) < 64 or shift > 60:
                raise ValueError("the mask's counts are not COCO's run-length encoding")
            value, shift = value | (code & 0x1F) << shift, shift + 5
            if not code & 0x20:
                value -= (1 << shift) * bool(code & 0x10)
                runs.append(value + runs[-2] if len(runs) > 2 else value)
                value = shift = 0
                if len(runs) > MOST_POINTS:
                    raise ValueError(f"the mask is past the limit of {MOST_POINTS:,} runs")
        height, width = self.size
        if not 0 < min(height, width) <= max(height, width) <= MOST_POINTS:
            raise ValueError(f"a mask's sides must be from 1 to {MOST_POINTS:,} pixels")
        if min(runs, default=0) < 0 or sum(runs) != height * width:
            raise ValueError(f"the mask's counts do not add up to its size, {width}×{height}")
        return runs

    def rectangles(self) -> Iterator[XYXY]:
        """Yield the pixels inside the mask, as rectangles that do not overlap."""
        height, end = self.size[0], 0
        for n, run in enumerate(self.runs()):
            start, end = end, end + run
            while n % 2 and start < end:
                x, y = divmod(start, height)
                columns = max((end - start) // height if y == 0 else 1, 1)
                rows = min(height - y, end - start)
                yield x, y, x + columns, y + rows
                start += columns * rows


def corners(rotated: Rotated) -> Ring:
    """Return a rotated box's corners, clockwise from what was the top left before the turn."""
    x, y, width, height, degrees = rotated
    c, s = cos(radians(degrees)), sin(radians(degrees))
    offsets = ((-width, -height), (width, -height), (width, height), (-width, height))
    return tuple(
        (round(x + (dx * c - dy * s) / 2, 9), round(y + (dx * s + dy * c) / 2, 9))
        for dx, dy in offsets
    )


def bounds(shape: Polygon | Mask) -> XYXY | None:
    """Return a shape's bounds, or None if it has no point. A rotated box is `(corners(rotated),)`."""
    if isinstance(shape, Mask):
        shape = tuple(((x1, y1), (x2, y2)) for x1, y1, x2, y2 in shape.rectangles())
    if not (points := [point for ring in shape for point in ring]):
        return None
    xs, ys = zip(*points, strict=True)
    return float(min(xs)), float(min(ys)), float(max(xs)), float(max(ys))
