"""This module draws boxes, shapes and their tags. Tags keep clear of boxes where there is room."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise
from math import ceil, dist, floor
from typing import NamedTuple, Self

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from council import overlap
from council.cases import Box
from council.geometry import XYXY
from council.shapes import Point, Polygon
from council.sweep import overlaps

COLOURS = ("#ffe119", "#00e5ff", "#5cff5c", "#ff9f1a", "#ff7af5", "#8fb4ff")
"""Black text is legible on all of these. None is red or has a meaning, so none is a hint."""
SETTLED = "#ffffff"
TAG_HEIGHT = 18
SMALL = 64
"""A box with a side under this many pixels is one that a tag could hide."""
COINCIDE = 3
"""Outlines within this many pixels on every side would hide each other, so they take turns."""
DASH = 8

Rect = tuple[int, int, int, int]


class Mark(NamedTuple):
    xyxy: XYXY
    tag: str = ""
    """A tag must be short and in ASCII, such as `p12`, since the built-in font has little else."""
    colour: str = COLOURS[0]
    width: int = 2
    outline: Polygon = ()
    """A shape's rings are drawn in place of its bounds."""

    @classmethod
    def of(cls, box: Box, tag: str = "", colour: str = COLOURS[0], width: int = 2) -> Self:
        return cls(box.xyxy, tag, colour, width, overlap.outline(box))

    def within(self, window: XYXY) -> Self:
        """Move the mark into the coordinates of a crop of the picture."""
        left, top, (x1, y1, x2, y2) = window[0], window[1], self.xyxy
        rings = tuple(tuple((x - left, y - top) for x, y in ring) for ring in self.outline)
        return self._replace(xyxy=(x1 - left, y1 - top, x2 - left, y2 - top), outline=rings)


def draw_marks(picture: Image.Image, marks: Sequence[Mark], zoom: float = 1.0) -> Image.Image:
    """Draw marks on a copy of an RGB picture, multiplying their coordinates by `zoom`."""
    marked = picture.copy()
    pen = ImageDraw.Draw(marked)
    edges = [_edge(mark, zoom, marked.size) for mark in marks]
    for stack in _stacks(marks, zoom):
        for turn, n in enumerate(stack):
            _draw_outline(pen, marks[n], edges[n], zoom, turn, len(stack))
    if any(mark.tag for mark in marks):
        rects = [(max(a, 0), max(b, 0), max(c + 1, 0), max(d + 1, 0)) for a, b, c, d in edges]
        _place_tags(marked, marks, rects, zoom)
    return marked


def _edge(mark: Mark, zoom: float, size: tuple[int, int]) -> Rect:
    """Return the outer edge of a box's outline, which lies just outside the box."""
    x1, y1, x2, y2 = (value * zoom for value in mark.xyxy)
    reach = mark.width + 1
    # At the picture's edge the outline must fall inside the box: on a small one, by a pixel only.
    off = mark.width if min(x2 - x1, y2 - y1) < SMALL else 0
    (left, right), (top, bottom) = (
        [min(max(x, -off), side - 1 + off) for x in (floor(low) - reach, ceil(high) + reach - 1)]
        for low, high, side in ((x1, x2, size[0]), (y1, y2, size[1]))
    )
    return left, top, right, bottom


def _stacks(marks: Sequence[Mark], zoom: float) -> list[list[int]]:
    """Group the positions of marks that coincide under the first of them, keeping their order."""
    stacks: dict[int, list[int]] = {}
    for n, near in enumerate(overlaps([mark.xyxy for mark in marks])):
        beneath = (m for m in near if m in stacks and _apart(marks[m], marks[n]) * zoom <= COINCIDE)
        stacks.setdefault(next(beneath, n), []).append(n)
    return list(stacks.values())


def _apart(a: Mark, b: Mark) -> float:
    return max(abs(ours - theirs) for ours, theirs in zip(a.xyxy, b.xyxy, strict=True))


def _draw_outline(
    pen: ImageDraw.ImageDraw, mark: Mark, edge: Rect, zoom: float, turn: int, turns: int
) -> None:
    """Draw the outline that has this `turn` in a stack of `turns` coinciding marks.

    The first is solid, and edged in black to show on any ground. The rest are dashed over it.
    """
    left, top, right, bottom = edge
    if not (turn or mark.outline):
        pen.rectangle(edge, outline="black")
        if min(right - left, bottom - top) >= 2:
            inner = left + 1, top + 1, right - 1, bottom - 1
            pen.rectangle(inner, outline=mark.colour, width=mark.width)
        return
    rings = [[(x * zoom, y * zoom) for x, y in ring] for ring in mark.outline if ring] or [
        [(left + 1, top + 1), (right - 2, top + 1), (right - 2, bottom - 2), (left + 1, bottom - 2)]
    ]
    for ring in rings:
        path = [*ring, ring[0]]
        if not turn:
            pen.line(path, "black", mark.width + 2)
        for piece in _dashes(path, turn, turns) if turn else [path]:
            pen.line(piece, mark.colour, mark.width)


def _dashes(path: list[Point], turn: int, turns: int) -> Iterator[list[Point]]:
    """Yield one in every `turns` dashes along a path, starting with number `turn`."""
    along = np.cumsum([0, *(dist(a, b) for a, b in pairwise(path))])
    xs, ys = zip(*path, strict=True)
    dash = min(DASH, along[-1] / (2 * turns)) or DASH
    for start in np.arange(turn * dash, along[-1], turns * dash):
        steps = np.linspace(start, start + dash, 5)
        yield list(zip(np.interp(steps, along, xs), np.interp(steps, along, ys), strict=True))


def _place_tags(marked: Image.Image, marks: Sequence[Mark], rects: list[Rect], zoom: float) -> None:
    """Put each tag where it covers least, and draw a line from it to its box."""
    pen = ImageDraw.Draw(marked)
    # This holds the cost of covering each square of 2 × 2 pixels.
    cost = np.zeros((marked.height // 2 + 1, marked.width // 2 + 1), np.uint8)
    for mark, rect in zip(marks, rects, strict=True):
        covering = 2 if mark.colour == SETTLED and not mark.tag else 255 if _is_small(rect) else 24
        np.maximum(cost[_squares(rect)], covering, out=cost[_squares(rect)])
    placed, spared = [], [(marked.crop(rect), rect[:2]) for rect in rects if _is_small(rect)]
    for mark, rect in zip(marks, rects, strict=True):
        if not mark.tag:
            continue
        tag, best, least = tag_picture(mark.tag, mark.colour), rect, None
        for spot, penalty in _spots(rect, tag.size, marked.size):
            if least is not None and least <= penalty:
                break
            total = penalty + int(cost[_squares(spot)].sum())
            if least is None or total < least:
                best, least = spot, total
        cost[_squares(best)] = 255
        middle = x, y = (best[0] + best[2]) // 2, (best[1] + best[3]) // 2
        ends = [(a * zoom, b * zoom) for ring in mark.outline for a, b in ring] or [
            (min(max(x, rect[0]), rect[2]), min(max(y, rect[1]), rect[3]))
        ]
        pen.line([middle, min(ends, key=partial(dist, middle))], mark.colour, 2)
        placed.append((tag, best[:2]))
    # Small boxes go back on top, so that the lines from tags pass beneath them.
    for patch, corner in spared + placed:
        marked.paste(patch, corner)


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(TAG_HEIGHT - 2)


@lru_cache(maxsize=4096)
def tag_picture(text: str, colour: str) -> Image.Image:
    """Draw black text on a colour. It is cached, since setting type is the slowest part
    of drawing."""
    tag = Image.new("RGB", (ceil(_font().getlength(text)) + 6, TAG_HEIGHT), colour)
    ImageDraw.Draw(tag).text((3, -2), text, "black", _font(), stroke_width=0.3)
    return tag


def _is_small(rect: Rect) -> bool:
    return min(rect[2] - rect[0], rect[3] - rect[1]) < SMALL


def _squares(rect: Rect) -> tuple[slice, slice]:
    """Return the 2 × 2 squares that lie wholly inside a rectangle, so that touching costs
    nothing."""
    return slice((rect[1] + 1) // 2, rect[3] // 2), slice((rect[0] + 1) // 2, rect[2] // 2)


def _spots(rect: Rect, tag: tuple[int, int], size: tuple[int, int]) -> Iterator[tuple[Rect, int]]:
    """Yield places for a box's tag, each with a penalty: first touching the box, then
    further off."""
    (left, top, right, bottom), (width, height) = rect, tag
    across = left, right - width, (left + right - width) // 2
    down = top, bottom - height, (top + bottom - height) // 2
    for gap in (0, 12, 30, 54, 84):
        above, below = top - height - gap, bottom + gap
        before, after = left - width - gap, right + gap
        corners = [(x, y) for y in (above, below) for x in across]
        corners += [(x, y) for x in (before, after) for y in down]
        if gap:
            corners += [(x, y) for x in (before, after) for y in (above, below)]
        for x, y in corners:
            x, y = max(min(x, size[0] - width), 0), max(min(y, size[1] - height), 0)
            yield (x, y, x + width, y + height), gap * 30
