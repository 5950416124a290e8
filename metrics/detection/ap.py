"""Computes average precision and recall as COCO defines them, with 101 points and ten IoU thresholds.

A run is matched once. AP then follows from a weight for each image: 1 for the figures themselves,
and 0 or 1 for a half-sample.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, cast

import numpy as np

from council.arrays import Flags, Floats, Ints
from council.columns import Boxes, stable_order
from council.scoring import ScoringSettings
from metrics.detection.figures import COCO_NAMES, CocoFigures, Precisions
from metrics.detection.matching import Bitmasks, assign, overlapping

IOUS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
SIZES = {
    "": (0, np.inf),
    "_small": (0, 32**2),
    "_medium": (32**2, 96**2),
    "_large": (96**2, np.inf),
}

_ONE_SIZE = (1 << len(IOUS)) - 1
_EVERY_SIZE = sum(1 << len(IOUS) * size for size in range(len(SIZES)))


class _Matched(NamedTuple):
    """The detections that took a box at one IoU and size, in the order in which they count."""

    rows: Ints
    image: Ints
    label: Ints
    right: Flags
    """Whether each took a box that counts. The others took an ignored box."""
    in_range: Flags
    starts: Ints
    """Where each label begins, and the last ends."""

    @property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]


@dataclass(frozen=True, eq=False)
class RankedMatches:
    truth: Boxes
    detections: Boxes
    """The detections, ranked, and cut to `max_dets` for each image and label."""
    cut: int
    """How many detections that cut left out."""
    place: Ints
    """Each detection's rank among those of its image and label. The best has 0."""
    rows: Ints
    """The detection's row in each pair that matches under any criterion.

    `won` and `right` follow it.
    """
    won: Bitmasks
    right: Bitmasks

    @classmethod
    def of(cls, truth: Boxes, detections: Boxes, max_dets: int = ScoringSettings.max_dets) -> Self:
        """Match at every IoU and size. The two must be `aligned`."""
        detections = detections.ranked()
        place = _places(detections)
        if cut := int(np.count_nonzero(place >= max_dets)):
            detections, place = detections.take(place < max_dets), place[place < max_dets]
        ignored = np.zeros(len(truth), np.uint64)
        for size, counts in enumerate(_counted(truth)):
            ignored[~counts] |= _ONE_SIZE << len(IOUS) * size
        pairs = overlapping(truth, detections, IOUS[0])
        reached = np.searchsorted(IOUS, pairs.iou, side="right")
        allowed = (((1 << reached) - 1) * _EVERY_SIZE).astype(np.uint64)
        won = assign(pairs, allowed, ignored, truth.is_crowd)
        at = np.flatnonzero(won)
        right = won[at] & ~ignored[pairs.truth[at]]
        return cls(truth, detections, cut, place, pairs.detection[at], won[at], right)

    def figures(self) -> CocoFigures:
        """Return COCO's twelve figures. A figure is None where there is no gold to find."""
        figures = {"ap50": _mean(self._headline[:, 0]), "ap75": _mean(self._headline[:, 5])}
        figures |= {f"ar{most}": _mean(self._recall(0, most)) for most in (1, 10)}
        for size, suffix in enumerate(SIZES):
            figures[f"ap{suffix}"] = _mean(self.ap(self._ones, size) if size else self._headline)
            figures[f"ar{suffix}"] = _mean(self._recall(size))
        return cast(CocoFigures, {name: figures[name] for name in COCO_NAMES})

    def by_label(self) -> list[Precisions]:
        return [
            {"ap": _mean(ap), "ap50": _mean(ap[0]), "ap75": _mean(ap[5])}
            for ap in self._headline[0].T
        ]

    def ap(self, weights: Ints, size: int = 0) -> Floats:
        """Return AP for each row of `weights`, IoU and label. It is NaN for a label with no gold."""
        gold = self._gold(weights, size)
        ap = np.zeros((len(weights), len(IOUS), len(self.truth.labels)))
        for iou, (took, precision, passed) in enumerate(self._curves(weights, size, gold)):
            # Each detection stands for the recall points that it is the first to reach.
            labels = np.flatnonzero(took.sizes)
            firsts, steps = took.starts[labels], np.empty_like(passed)
            np.subtract(passed[:, 1:], passed[:, :-1], out=steps[:, 1:])
            steps[:, firsts] = passed[:, firsts]
            ap[:, iou, labels] = np.add.reduceat(precision * steps, firsts, axis=1)
        return np.where(gold[:, None] > 0, ap / len(RECALLS), np.nan)

    def precision_at_recalls(self) -> Floats:
        """Return each label's precision at IoU 0.5, at each of `RECALLS`.

        It is NaN for a label with no gold.
        """
        gold = self._gold(self._ones, 0)
        took, precision, passed = next(self._curves(self._ones, 0, gold))
        curves = np.full((len(self.truth.labels), len(RECALLS)), np.nan)
        for label in np.flatnonzero(gold[0]):
            own = slice(*took.starts[label : label + 2])
            first = np.searchsorted(passed[0, own], np.arange(len(RECALLS)), side="right")
            curves[label] = np.append(precision[0, own], 0)[first]
        return curves

    def _curves(
        self, weights: Ints, size: int, gold: Ints
    ) -> Iterator[tuple[_Matched, Floats, Ints]]:
        """Yield each IoU's matches, the best precision from each on, and the recall points reached."""
        counted = weights.take(self._image, axis=1)
        seen = _totals(counted * self._in_range[size] if size else counted)
        divisor = np.maximum(gold, 1.0)
        for took in self._matched(size) if size else self._matched_at_any_size:
            weight = weights.take(took.image, axis=1)
            hits, matched = _totals(weight * took.right), _totals(weight * took.in_range)
            false_before = seen[:, self._starts] - matched[:, took.starts]
            sizes = took.sizes
            true = hits[:, 1:] - hits[:, took.starts[:-1]].repeat(sizes, axis=1)
            false = seen[:, 1:].take(took.rows, axis=1) - matched[:, 1:]
            false -= false_before[:, :-1].repeat(sizes, axis=1)
            # Lowering each label by 1 more than the last lets one running maximum serve them all.
            lowered: Floats = true / (true + false + 1e-300) - took.label
            precision: Floats = (
                np.maximum.accumulate(lowered[:, ::-1], axis=1)[:, ::-1] + took.label
            )
            recall = true / divisor.repeat(sizes, axis=1)
            nearest = (recall * 100 + 0.5).astype(np.intp)
            yield took, precision, nearest + ((RECALLS.take(nearest) <= recall) & (true > 0))

    def _recall(self, size: int, most: float = np.inf) -> Floats:
        """Return the recall of each label that has gold, averaged over the ten IoUs."""
        gold = self._gold(self._ones, size)[0]
        ious = np.bitwise_count(self.right >> len(IOUS) * size & _ONE_SIZE)
        counted = self.place[self.rows] < most
        hits = np.bincount(self.detections.label[self.rows], ious * counted, len(gold))
        return np.asarray(hits[gold > 0] / gold[gold > 0] / len(IOUS))

    def _gold(self, weights: Ints, size: int) -> Ints:
        image, starts = self._gold_by_label[size]
        return np.diff(_totals(weights.take(image, axis=1))[:, starts])

    def _starts_of(self, label: Ints) -> Ints:
        return np.searchsorted(label, np.arange(len(self.truth.labels) + 1, dtype=label.dtype))

    @cached_property
    def _ones(self) -> Ints:
        return np.ones((1, len(self.truth.keys)), np.int32)

    @cached_property
    def _headline(self) -> Floats:
        return self.ap(self._ones)

    @cached_property
    def _image(self) -> Ints:
        """Each detection's image as an index, which `take` would otherwise convert every time."""
        return self.detections.image.astype(np.intp)

    @cached_property
    def _starts(self) -> Ints:
        return self._starts_of(self.detections.label)

    @cached_property
    def _in_range(self) -> list[Flags]:
        return _by_size(self.detections)

    @cached_property
    def _gold_by_label(self) -> list[tuple[Ints, Ints]]:
        order = stable_order(self.truth.label)
        rows = [order[counts[order]] for counts in _counted(self.truth)]
        return [(self.truth.image[at], self._starts_of(self.truth.label[at])) for at in rows]

    @cached_property
    def _matched_at_any_size(self) -> list[_Matched]:
        """The matches at each IoU. They are kept, since every half-sample reads them again."""
        return list(self._matched(0))

    def _matched(self, size: int) -> Iterator[_Matched]:
        in_range = self._in_range[size]
        # A detection out of range that takes an ignored box counts no more than if it took none.
        matters = np.where(in_range[self.rows], self.won, self.right) >> len(IOUS) * size
        some = np.flatnonzero(matters & _ONE_SIZE)
        matters, right, rows = matters[some], self.right[some], self.rows[some]
        image, label, inside = self._image[rows], self.detections.label[rows], in_range[rows]
        for iou in range(len(IOUS)):
            at = np.flatnonzero(matters & 1 << iou != 0)
            is_right = right[at] & 1 << len(IOUS) * size + iou != 0
            own = label[at]
            yield _Matched(rows[at], image[at], own, is_right, inside[at], self._starts_of(own))


def _by_size(boxes: Boxes) -> list[Flags]:
    area = boxes.coco_area
    return [(area >= low) & (area <= high) for low, high in SIZES.values()]


def _counted(truth: Boxes) -> list[Flags]:
    """Return, for each size range, which gold boxes count in it."""
    return [in_range & ~truth.is_crowd for in_range in _by_size(truth)]


def _places(detections: Boxes) -> Ints:
    order = stable_order(detections.image)
    image, label = detections.image[order], detections.label[order]
    starts = np.flatnonzero((np.diff(image, prepend=-1) | np.diff(label, prepend=-1)) != 0)
    place = np.empty(len(detections), np.int32)
    place[order] = np.arange(len(detections)) - starts.repeat(
        np.diff(starts, append=len(detections))
    )
    return place


def _totals(values: Ints) -> Ints:
    """Return running sums along each row, after a first column of 0."""
    totals = np.empty((len(values), values.shape[1] + 1), values.dtype)
    totals[:, 0] = 0
    np.cumsum(values, axis=1, dtype=values.dtype, out=totals[:, 1:])
    return totals


def _mean(values: Floats) -> float | None:
    known = np.asarray(values)[~np.isnan(values)]
    # Rounding drops the noise of lowering each label, so that a perfect run scores exactly 1.
    return round(float(known.mean()), 11) if known.size else None
