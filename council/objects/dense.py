"""A dense drawing serves an image on which hundreds of raters drew the same few objects.

It holds the IoUs in one array, and answers the same questions as `Drawing`, with the same results.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from council import arrays
from council.objects.grouping import Drawing

CLOSEST = 4
"""This many of the closest pairs for each box are sorted at a time. Most pairs never need it."""


class _Rows(dict[int, dict[int, float]]):
    """It gives a box's overlaps as `Drawing.near` does, working them out when they are first read."""

    def __init__(self, matrix: arrays.Floats) -> None:
        self.matrix = matrix

    def __missing__(self, i: int) -> dict[int, float]:
        (others,) = self.matrix[i].nonzero()
        row = self[i] = dict(zip(others.tolist(), self.matrix[i, others].tolist(), strict=True))
        return row


class DenseDrawing(Drawing):
    __slots__ = ("matrix",)

    def measure(self) -> None:
        places = np.array(self.places, dtype=np.float64, order="F")
        self.matrix = np.concatenate(
            [arrays.iou(places[n : n + 32, None], places) for n in range(0, len(places), 32)]
        )
        np.fill_diagonal(self.matrix, 0.0)
        self.near = _Rows(self.matrix)

    def closest_pairs(self, floor: float, head: Sequence[int]) -> Iterator[tuple[float, int, int]]:
        owner = np.array(self.owner)
        i, j = np.triu((self.matrix >= floor) & (owner[:, None] != owner), 1).nonzero()
        values, most = self.matrix[i, j], CLOSEST * len(owner)
        while len(values):
            now = values >= (np.partition(values, -most)[-most] if len(values) > most else floor)
            order = now.nonzero()[0][np.argsort(-values[now], kind="stable")]
            yield from zip(
                values[order].tolist(), i[order].tolist(), j[order].tolist(), strict=True
            )
            heads = np.array(head)
            left = ~now & (heads[i] != heads[j])
            i, j, values, most = i[left], j[left], values[left], 2 * most

    def total_overlap(self, ours: Sequence[int], theirs: Sequence[int]) -> float:
        few, many = sorted((ours, theirs), key=len)
        return float(self.matrix.take(few, axis=0).take(many, axis=1).sum())

    def matches_among(self, members: Sequence[int], floor: float) -> list[tuple[int, float]]:
        among = self._among(members)
        among[among < floor] = 0.0
        # A running sum adds in the order in which Python does, so that ties fall the same way.
        totals = among.cumsum(axis=1)[:, -1]
        return list(zip(np.count_nonzero(among, axis=1).tolist(), totals.tolist(), strict=True))

    def pairs_below(self, members: Sequence[int], floor: float) -> Iterator[tuple[int, int]]:
        first, second = np.triu(self._among(members) < floor, 1).nonzero()
        return (
            (members[a], members[b]) for a, b in zip(first.tolist(), second.tolist(), strict=True)
        )

    def touch_others(self, members: Sequence[int]) -> bool:
        return bool(np.delete(self.matrix.take(members, axis=0), members, axis=1).any())

    def _among(self, members: Sequence[int]) -> arrays.Floats:
        return self.matrix.take(members, axis=0).take(members, axis=1)
