"""Drawn boxes are compared with reference boxes, to find the matches and the faults.

Boxes pair up one to one, the closest first. Matches are made first, then mislabelled pairs, then
loose ones, so a fault never takes a box that could have matched.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import TypedDict

from council import overlap
from council.arrays import Flags, Floats, Ints
from council.cases import Box
from council.columns import Boxes
from council.geometry import TOLERANCE
from council.policy import Policy
from metrics.agreement.reliability import share
from metrics.detection.matching import overlapping

IOU = 0.5
STRICT_IOU = 0.75
LOOSE_IOU = 0.1
"""Below this, two boxes are of different things (as in TIDE: Bolya and others, ECCV 2020)."""
BOXES_AT_ONCE = 50_000
_TOUCHING = 1e-3


class Finding(IntEnum):
    MATCHED = 0
    MISLABELLED = 1
    """The box is in the right place, but has another label."""
    LOOSE = 2
    """The box has the right label, but overlaps too little."""
    MISSED = 3
    EXTRA = 4


class Findings(NamedTuple):
    """These columns have a row for each pair of boxes, and for each box that is left over."""

    comparison: Ints
    """Comparisons are numbered as they were added."""
    kind: Ints
    reference: Ints
    """This and `drawn` are positions in `boxes`, or -1."""
    drawn: Ints
    iou: Floats
    boxes: Sequence[Box]
    comparisons: int

    def counts(self) -> Floats:
        """Return a row of counts for each comparison, in the form that `accuracy` reads.

        There is a column for each `Finding`, one for the matches at IoU 0.75, and one for the sum
        of the matches' IoU.
        """
        matched = self.kind == Finding.MATCHED
        columns = [self.kind == kind for kind in Finding]
        columns += [matched & (self.iou >= STRICT_IOU - TOLERANCE), matched * self.iou]
        return np.stack([np.bincount(self.comparison, c, self.comparisons) for c in columns], 1)


class Accuracy(TypedDict):
    images: int
    f1: float | None
    """This is twice the matches over the boxes of both sides, at IoU 0.5."""
    f1_75: float | None
    precision: float | None
    recall: float | None
    matched_iou: float | None
    matched: int
    missed: int
    extra: int
    mislabelled: int
    loose: int


def accuracy(counts: Floats, images: int) -> Accuracy:
    """Compute the accuracy from the sum of some rows of `Findings.counts`."""
    matched, mislabelled, loose, missed, extra, strict, iou = counts.tolist()
    paired = matched + mislabelled + loose
    return Accuracy(
        images=images,
        f1=share(2 * matched, 2 * paired + missed + extra),
        f1_75=share(2 * strict, 2 * paired + missed + extra),
        precision=share(matched, paired + extra),
        recall=share(matched, paired + missed),
        matched_iou=share(iou, matched),
        matched=int(matched),
        missed=int(missed),
        extra=int(extra),
        mislabelled=int(mislabelled),
        loose=int(loose),
    )


class Comparisons:
    """This collects many small comparisons. Making them together halves a report's time.

    Labels count under their present names, and those of an accepted pair match. A crowd region
    is no object, and a box that is left over inside a crowd of the reference is not extra.
    """

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._boxes: list[Box] = []
        self._spans: list[tuple[int, int, int, int, int]] = []
        self._size = 0

    @property
    def full(self) -> bool:
        return self._size > BOXES_AT_ONCE

    def hold(self, boxes: Sequence[Box]) -> range:
        """Store one side of a comparison and return its rows, which many comparisons can share."""
        start = len(self._boxes)
        self._boxes += self._policy.renamed(boxes) if self._policy.renames else boxes
        return range(start, len(self._boxes))

    def add(self, reference: range, drawn: range, optional: int = 0) -> None:
        """Queue a comparison between two sets of rows that `hold` returned.

        The last `optional` boxes of the reference can be matched, but never count as missed.
        """
        self._spans.append((reference.start, len(reference), drawn.start, len(drawn), optional))
        self._size += len(reference) + len(drawn) + 1

    def take(self) -> Findings:
        """Make the comparisons, and empty the batch."""
        boxes, spans = self._boxes, np.array(self._spans, np.intp).reshape(-1, 5)
        self._boxes, self._spans, self._size = [], [], 0
        stored = Boxes.of({"": boxes})
        reference, reference_row = _side(stored, spans[:, 0], spans[:, 1])
        drawn, drawn_row = _side(stored, spans[:, 2], spans[:, 3])
        optional = reference_row >= (spans[:, 0] + spans[:, 1] - spans[:, 4])[reference.image]

        shaped = np.array([box.has_shape for box in boxes], bool)
        # Two shapes can overlap more than their bounds do, so any that touch are measured.
        floor = _TOUCHING if shaped.any() else LOOSE_IOU
        d, r, iou = overlapping(reference, drawn, floor, by_label=False)
        for n in np.flatnonzero(shaped[drawn_row[d]] & shaped[reference_row[r]]).tolist():
            ours, theirs = boxes[drawn_row[d[n]]], boxes[reference_row[r[n]]]
            iou[n] = (overlap.share_inside if theirs.crowd else overlap.iou)(ours, theirs)

        alike = self._alike(stored.labels, reference.label[r], drawn.label[d])
        close, objects = iou >= IOU - TOLERANCE, ~reference.is_crowd[r] & ~drawn.is_crowd[d]
        kind = np.where(close, np.where(alike, Finding.MATCHED, Finding.MISLABELLED), Finding.LOOSE)
        possible = np.flatnonzero((close | alike & (iou >= LOOSE_IOU)) & objects)
        order = possible[np.lexsort((-iou[possible], optional[r[possible]], kind[possible]))]
        pairs = order[_one_to_one(r[order], d[order])]

        is_missed, is_extra = ~reference.is_crowd & ~optional, ~drawn.is_crowd
        is_missed[r[pairs]] = is_extra[d[pairs]] = False
        is_extra[d[close & alike & reference.is_crowd[r]]] = False
        missed, extra = np.flatnonzero(is_missed), np.flatnonzero(is_extra)
        parts: list[tuple[ArrayLike, ...]] = [
            (
                drawn.image[d[pairs]],
                kind[pairs],
                reference_row[r[pairs]],
                drawn_row[d[pairs]],
                iou[pairs],
            ),
            (reference.image[missed], Finding.MISSED, reference_row[missed], -1, 0.0),
            (drawn.image[extra], Finding.EXTRA, -1, drawn_row[extra], 0.0),
        ]
        columns = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
        comparison, kinds, references, drawns, ious = map(np.concatenate, columns)
        return Findings(comparison, kinds, references, drawns, ious, boxes, len(spans))

    def _alike(self, labels: Sequence[str], ours: Ints, theirs: Ints) -> Flags:
        alike: Flags = ours == theirs
        if self._policy.pairs:
            for n in np.flatnonzero(~alike).tolist():
                alike[n] = self._policy.accepts(labels[ours[n]], labels[theirs[n]])
        return alike


def _side(stored: Boxes, start: Ints, size: Ints) -> tuple[Boxes, Ints]:
    """Gather one side of every comparison, so that each comparison looks like an image.

    The second result has the rows of those boxes in `stored`.
    """
    comparison = np.repeat(np.arange(len(size)), size)
    rows = np.arange(len(comparison)) + (start - np.cumsum(size) + size)[comparison]
    return replace(stored.take(rows), keys=[""] * len(size), image=comparison), rows


def _one_to_one(ours: Ints, theirs: Ints) -> list[int]:
    """Take pairs in order, skipping any whose box is already taken, and return their positions."""
    taken, ours_used, theirs_used = [], set(), set()
    for n, (a, b) in enumerate(zip(ours.tolist(), theirs.tolist(), strict=True)):
        if a not in ours_used and b not in theirs_used:
            ours_used.add(a)
            theirs_used.add(b)
            taken.append(n)
    return taken
