"""The layout of the panels is worked out from the docket and the picture's size alone."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, inf
from typing import NamedTuple

from council.docket import Docket, Proposal
from council.geometry import XYXY
from judges.panels.lineup import Lineup, line_up

Size = tuple[int, int]

TILE = 336
"""Some models cut a picture into squares of this side, and charge for each one begun."""
MOST_SHEETS = 2
"""With the photo and the overview, that is the four pictures that a request may hold."""
HEADING = 20
GUTTER = 4
CONTEXT, TIGHT_CONTEXT = 0.3, 0.08
"""A crop adds this share of the rivals' extent on each side, or the tight one if they overflow."""
LEAST_CONTEXT = 20
"""A crop adds at least this many pixels on each side, to show a tiny object's surroundings."""


class Grid(NamedTuple):
    """A grid gives a sheet's size in tiles, its usual cells across, and the most sheets allowed."""

    across: int
    down: int
    columns: int
    sheets: int = 1
    least_zoom: float = 1.0
    """A crop is at least this large, relative to the photo. Its cell grows if need be."""

    @property
    def cell(self) -> int:
        return self.across * TILE // self.columns


def _grids() -> Iterator[Grid]:
    """Yield the grids, cheapest first. Cells shrink to 168 pixels, sheets grow, and cells shrink
    on.

    Only when the largest sheets cannot hold them are large boxes shown smaller than in the photo.
    """
    yield from (Grid(1, 1, 1), Grid(2, 1, 2), Grid(3, 1, 4), Grid(2, 2, 3), Grid(3, 2, 4))
    yield from (Grid(3, 2, 6), Grid(3, 3, 6), Grid(3, 3, 6, MOST_SHEETS))
    for least_zoom in (1, 0.7, 0.5, 0.25):
        yield from (Grid(4, 4, columns, MOST_SHEETS, least_zoom) for columns in (8, 10, 12, 14))
    yield Grid(4, 4, 20, MOST_SHEETS, 0)
    yield Grid(4, 4, 20, sys.maxsize, 0)  # For a docket that is too large to be sent.


class Crop(NamedTuple):
    """A crop is one region of the picture, which is repeated in a cell for each rival box."""

    rivals: list[Proposal]
    window: XYXY
    zoom: float
    cell: Size
    """This size includes the cell's heading and gutters."""
    corners: list[tuple[int, int, int]]
    """Each entry has a cell's sheet, left and top."""


@dataclass(frozen=True, slots=True)
class Plan:
    size: Size
    """This is the size of the upright picture."""
    photo: Size
    overview: Size
    sheets: list[Size]
    crops: list[Crop]
    lineup: Lineup
    unnumbered: list[Proposal]
    """These settled boxes have a label that is put to the vote, but bear on no contested box."""
    names: dict[str, str]
    """This maps each renamed label to its present name."""

    @property
    def scale(self) -> float:
        """Return the smallest scale at which the picture can be decoded with no panel losing
        detail."""
        zooms = [max(self.overview) / max(self.size), *(crop.zoom for crop in self.crops)]
        return min(1.0, max(zooms))

    def sizes(self, *, one_sheet: bool = False) -> list[Size]:
        """Return the width and height of each picture that `draw` will give."""
        if not one_sheet:
            return [self.photo, self.overview, *self.sheets]
        width = max(self.photo[0] + self.overview[0], sum(width for width, _ in self.sheets))
        return [(width, self.overview[1] + max((height for _, height in self.sheets), default=0))]


def plan(docket: Docket, size: Size) -> Plan:
    """Lay out the panels for an upright picture of this width and height."""
    lineup = line_up(docket)
    # A small photo is enlarged only to one tile. A crowded overview grows further, for its numbers.
    photo = _fit(size, 3, 2, most=max(1.0, TILE / max(size)))
    numbered = lineup.settled
    tags = len(lineup.near) + len(numbered)
    overview = _fit(size, 4, 3) if tags > 40 else _fit(size, 3, 2) if tags > 20 else photo
    attempts = (_lay_out(lineup, size, max(photo) / max(size), grid) for grid in _grids())
    crops = next(crops for crops in attempts if crops is not None)
    extents: dict[int, Size] = {}
    for crop in crops:
        for sheet, left, top in crop.corners:
            width, height = extents.get(sheet, (0, 0))
            extents[sheet] = max(width, left + crop.cell[0]), max(height, top + crop.cell[1])
    others = [docket.proposals[b] for g in docket.groups for b in g.locked if b not in numbered]
    return Plan(size, photo, overview, [*extents.values()], crops, lineup, others, docket.renamed)


def _fit(size: Size, long: int, short: int, most: float = inf) -> Size:
    """Scale a size to fit `long` × `short` tiles, either way up, at a zoom of at most `most`."""
    zoom = min(long * TILE / max(size), short * TILE / min(size), most)
    return max(round(size[0] * zoom), 1), max(round(size[1] * zoom), 1)


def _lay_out(lineup: Lineup, size: Size, photo_zoom: float, grid: Grid) -> list[Crop] | None:
    """Place the crops in rows, tallest first and rivals together. Return None if they overflow."""
    across, down = grid.across * TILE, grid.down * TILE
    if len(lineup.near) > grid.sheets * grid.columns * (down // grid.cell):
        return None
    crops = [
        _frame(boxes, size, grid.cell, photo_zoom * grid.least_zoom) for boxes in lineup.rivals
    ]
    crops.sort(key=lambda crop: (-crop.cell[1], -len(crop.rivals)))
    sheet = left = top = row_height = 0
    for crop in crops:
        width, height = crop.cell
        for n in range(len(crop.rivals)):
            if left and left + width * (1 if n else len(crop.rivals)) > across:
                left, top, row_height = 0, top + row_height, 0
            if top and top + height > down:
                sheet, left, top, row_height = sheet + 1, 0, 0, 0
            if sheet == grid.sheets or width > across or height > down:
                return None
            crop.corners.append((sheet, left, top))
            left, row_height = left + width, max(row_height, height)
    return crops


def _frame(rivals: list[Proposal], size: Size, cell: int, least_zoom: float) -> Crop:
    """Choose the window, zoom and cell size that show these boxes with their surroundings."""
    room = max(cell - 2 * GUTTER, 1), max(cell - 2 * GUTTER - HEADING, 1)
    spans = [
        (min(p.xyxy[axis] for p in rivals), max(p.xyxy[axis + 2] for p in rivals))
        for axis in (0, 1)
    ]
    fitting = min(
        pixels / min(high - low + 2 * max(CONTEXT * (high - low), LEAST_CONTEXT), limit)
        for (low, high), pixels, limit in zip(spans, room, size, strict=True)
    )
    zoom, edges, sides = max(fitting, least_zoom), [], []
    for (low, high), pixels, limit in zip(spans, room, size, strict=True):
        extent = min(max(pixels / zoom, (high - low) * (1 + 2 * TIGHT_CONTEXT)), limit)
        start = max(min((low + high - extent) / 2, limit - extent), 0)
        edges.append((start, min(start + extent, limit)))
        sides.append(ceil(round(extent * zoom, 3)) + 2 * GUTTER)
    (left, right), (top, bottom) = edges
    return Crop(
        rivals, (left, top, right, bottom), zoom, (max(sides[0], cell), sides[1] + HEADING), []
    )
