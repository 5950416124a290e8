"""Matches detections to gold by COCO's greedy rule, for all images and thresholds at once.

From the highest score down, a detection takes the free gold box that it overlaps most. It takes
an ignored box (a crowd, or one of the wrong size) only when no other will do, and a crowd is never
used up.

Each criterion (an IoU threshold and a size range) is one bit of an integer, so COCO's forty
matchings cost one.
"""

from collections.abc import Iterator
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from council import arrays
from council.arrays import Flags, Floats, Ints
from council.columns import Boxes
from metrics.detection.masks import Masks, overlapping_pixels

Bitmasks = NDArray[np.uint64]

PAIRS_AT_ONCE = 1 << 15
"""A batch is small enough that the work stays in the processor's cache."""
FEW = 12
"""A detection is compared with each of up to this many boxes, since a search would take longer."""


class Pairs(NamedTuple):
    """Rows of two sets of boxes that overlap, in order of `detection`."""

    detection: Ints
    truth: Ints
    iou: Floats

    def take(self, rows: Ints | Flags) -> "Pairs":
        return Pairs(self.detection[rows], self.truth[rows], self.iou[rows])


class Matches(NamedTuple):
    """The result of matching at one IoU. The first three arrays have an entry for each detection."""

    truth: Ints
    """The row of the gold box that the detection took, or -1."""
    iou: Floats
    ignored: Flags
    """Whether it took nothing but lies in a crowd, which is neither right nor wrong."""
    missed: Flags
    """Whether each gold box went untaken, and is no crowd."""

    @property
    def hit(self) -> Flags:
        return self.truth >= 0

    @property
    def spurious(self) -> Flags:
        return (self.truth < 0) & ~self.ignored


def match(truth: Boxes, detections: Boxes, iou: float = 0.5, *, by_label: bool = True) -> Matches:
    """Match at one IoU. The two must be `aligned`. Without scores, earlier rows choose first."""
    pairs = overlapping(truth, detections, iou, by_label=by_label)
    if detections.score is not None:
        pairs = pairs.take(np.argsort(-detections.score[pairs.detection], kind="stable"))
    crowd = truth.is_crowd
    won = assign(pairs, np.ones(len(pairs.iou), np.uint64), crowd.astype(np.uint64), crowd) > 0
    hits = won & ~crowd[pairs.truth]
    matches = Matches(
        np.full(len(detections), -1),
        np.zeros(len(detections)),
        np.zeros(len(detections), bool),
        ~crowd,
    )
    matches.truth[pairs.detection[hits]] = pairs.truth[hits]
    matches.iou[pairs.detection[hits]] = pairs.iou[hits]
    matches.ignored[pairs.detection[won & ~hits]] = True
    matches.missed[pairs.truth[hits]] = False
    return matches


def overlapping(truth: Boxes, detections: Boxes, floor: float, *, by_label: bool = True) -> Pairs:
    """Return each pair on one image (and of one label) with an IoU of at least `floor`, above 0."""
    if (truth.keys, truth.labels) != (detections.keys, detections.labels):
        raise ValueError("boxes must be aligned before they are matched")
    if isinstance(truth, Masks) and isinstance(detections, Masks):
        return Pairs(*overlapping_pixels(truth, detections, floor, by_label))
    detection_area, truth_area, parts = detections.area, truth.area, []
    for f, t in _candidates(truth, detections, floor, by_label):
        iou = arrays.iou(
            detections.xyxy.take(f, axis=0),
            truth.xyxy.take(t, axis=0),
            (detection_area[f], truth_area[t]),
            None if truth.crowd is None else truth.crowd[t],
        )
        near = np.flatnonzero(iou >= floor)
        parts.append((f[near], t[near], iou[near]))
    return Pairs(*map(np.concatenate, zip(*parts, strict=True)))


def _candidates(
    truth: Boxes, detections: Boxes, floor: float, by_label: bool
) -> Iterator[tuple[Ints, Ints]]:
    """Yield rows of `detections` and of `truth` that may overlap enough, a batch at a time.

    Gold is laid along a line: a unit for each image and label, which has its crowds first and
    then its boxes by left edge. A detection meets the crowds and one stretch of the rest.
    """
    width = len(truth.labels) if by_label else 1
    ours, theirs = (
        b.image.astype(np.int64) * width + b.label * by_label for b in (detections, truth)
    )
    groups, group, sizes = np.unique(theirs, return_inverse=True, return_counts=True)
    span = 4 * abs(truth.xyxy[:, 0]).max(initial=1)
    line = group + np.where(truth.is_crowd, 0, 0.5 + truth.xyxy[:, 0] / span)
    order = np.argsort(line)
    line = line[order]

    rows, own = _places_among(groups, ours)
    start, count = (np.cumsum(sizes) - sizes)[own], sizes[own]
    crowds, skip = np.bincount(group[truth.is_crowd], minlength=len(groups))[own], 0 * count
    if len(busy := np.flatnonzero(count > FEW)):
        # With left edges further apart than this, the IoU of the widths alone is under the floor.
        left, _, right, _ = detections.xyxy.take(rows[busy], axis=0).T
        reach = (right - left) * (1 - floor) + 1e-3
        ends = own[busy] + (0.5 + np.stack([left - reach / floor, left + reach]) / span).clip(
            0.1, 0.9
        )
        low, high = np.searchsorted(line, ends[0]), np.searchsorted(line, ends[1], "right")
        skip[busy], count[busy] = low - (start + crowds)[busy], crowds[busy] + high - low

    cuts = np.searchsorted(np.cumsum(count), np.arange(PAIRS_AT_ONCE, count.sum(), PAIRS_AT_ONCE))
    for batch in starmap(slice, pairwise([0, *cuts.tolist(), len(rows)])):
        n = count[batch]
        nth = np.arange(n.sum()) - (np.cumsum(n) - n).repeat(n)
        if len(busy):
            nth += (nth >= crowds[batch].repeat(n)) * skip[batch].repeat(n)
        yield rows[batch].repeat(n), order[start[batch].repeat(n) + nth]


def _places_among(groups: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Return the rows of `wanted` that are among the sorted `groups`, and the place of each there."""
    size = max(int(groups.max(initial=0)), int(wanted.max(initial=0))) + 1
    if size <= 8 * (len(groups) + len(wanted)):  # A table is ten times as fast as a search.
        table = np.full(size, -1, np.int32)
        table[groups] = np.arange(len(groups))
        places: Ints = table[wanted]
    else:
        places = np.searchsorted(groups, wanted)
        places[np.append(groups, -1)[places] != wanted] = -1
    rows = np.flatnonzero(places >= 0)
    return rows, places[rows].astype(np.intp)


def assign(pairs: Pairs, allowed: Bitmasks, ignored: Bitmasks, crowd: Flags) -> Bitmasks:
    """Return the criteria under which each pair is a match.

    A detection's pairs lie together, and earlier detections choose first. `allowed` has the criteria
    whose threshold each pair reaches; `ignored`, those under which each gold box does not count.
    """
    size = len(allowed)
    chooser = np.cumsum(np.diff(pairs.detection, prepend=-1) != 0)
    pair, bits = _in_order_of_choice(pairs, chooser, allowed, ignored[pairs.truth])
    chooser = chooser[pair]
    # A crowd is never used up, so each pair with one gets a box of its own.
    box = np.where(crowd[pairs.truth], len(crowd) + np.arange(size), pairs.truth)[pair]
    won, served = np.zeros(size, np.uint64), np.zeros(size + 1, np.uint64)
    taken, first = np.zeros(len(crowd) + size, np.uint64), np.empty(len(crowd) + size, np.intp)
    while len(pair):
        # A pair that heads the queue of both its detection and its box waits on no other.
        queue = np.arange(len(pair))
        first[box] = len(pair)
        np.minimum.at(first, box, queue)
        ready = np.flatnonzero((first[box] == queue) & (np.diff(chooser, prepend=0) != 0))
        won[pair[ready]] |= bits[ready]
        served[chooser[ready]] |= bits[ready]
        taken[box[ready]] |= bits[ready]
        bits &= ~(served[chooser] | taken[box])
        live = np.flatnonzero(bits)
        pair, bits, chooser, box = pair[live], bits[live], chooser[live], box[live]
    return won


def _in_order_of_choice(
    pairs: Pairs, chooser: Ints, allowed: Bitmasks, ignored: Bitmasks
) -> tuple[Ints, Bitmasks]:
    """Order each detection's pairs from the best down, and again for the criteria that ignore them."""
    several = np.bincount(chooser)[chooser] > 1
    pair = np.repeat(np.arange(len(chooser)), several + 1)
    bits = allowed[pair]
    slots = np.flatnonzero(several[pair])
    p, again = pair[slots], np.arange(len(slots)) % 2 == 1
    # Of two boxes at one IoU, COCO takes the later.
    order = np.lexsort((-pairs.truth[p], -pairs.iou[p], chooser[p] * 2 + again))
    bits[slots] = (allowed[p] & np.where(again, ignored[p], ~ignored[p]))[order]
    pair[slots] = p[order]
    live = np.flatnonzero(bits)
    return pair[live], bits[live]
