"""Computes 95% intervals from seeded half-samples of the images. No half is matched again.

The images are split at random in two, many times. Half the difference between a figure's values on
the two halves varies as the figure itself does from sample to sample (McCarthy, 1969). So a dozen
splits give a standard error, where the tails of a bootstrap take a thousand resamples.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from council.arrays import Floats, Ints
from metrics.detection.ap import RankedMatches
from metrics.detection.figures import COCO_NAMES, Gain
from metrics.detection.operating_point import OperatingPoint
from metrics.intervals import clopper_pearson, t_quantile

Interval = tuple[float, float]
Halves = dict[str, Floats]
"""For each figure, a row for each split with its value on either half. NaN where it has none."""

FEWEST_IMAGES = 50
"""On fewer images, no interval of one run's AP holds the truth often enough."""
FEWEST_SPLITS = 12
IMAGES_IN_ALL = 50_000
"""A small set is split more often, since that costs little."""
CELLS_AT_ONCE = 1 << 16


class Sampled(NamedTuple):
    """Keeps what a run's intervals need, which takes far less memory than its matches."""

    keys: Sequence[str]
    figures: dict[str, float | None]
    halves: Halves
    counts: Ints
    """For each label: its gold, its predictions and its matches."""

    def intervals(self) -> dict[str, Interval | None]:
        (gold, predicted, _), images = self.counts.sum(axis=0).tolist(), len(self.keys)
        boxes = {"precision": predicted, "recall": gold, "f1": max(gold, predicted)}
        return {
            name: _of_ap(self.figures[name], values, images, self.counts[:, 0])
            if name in COCO_NAMES
            else _of_share(self.figures[name], values, images, boxes[name])
            for name, values in self.halves.items()
        }

    def gain_over(self, other: "Sampled") -> dict[str, Gain]:
        """Return this run's figures less another's, on the same images and the same halves of them."""
        if set(self.keys) != set(other.keys):
            raise ValueError("runs are compared on the same images")
        gains = {}
        for name in (name for name in self.halves if name in other.halves):
            new, old = self.figures[name], other.figures[name]
            gain = None if new is None or old is None else new - old
            apart = self.halves[name] - other.halves[name]
            if name in COCO_NAMES:
                apart = _widened(apart, self.counts[:, 0])
            gains[name] = Gain(
                theirs=old, gain=gain, interval=_of_gain(gain, apart, len(self.keys))
            )
        return gains


def splits(keys: Sequence[str], most: int, seed: int) -> Iterator[Ints]:
    """Yield each split as two rows of 0 and 1. They depend on the keys, and not on their order."""
    rng, order = np.random.default_rng(seed), sorted(range(len(keys)), key=keys.__getitem__)
    for _ in range(min(most, max(IMAGES_IN_ALL // len(keys), FEWEST_SPLITS))):
        half = np.empty(len(keys), np.int32)
        half[order] = rng.permutation(len(keys)) % 2
        yield np.stack([half, 1 - half])


def halves(
    ranking: RankedMatches | None, point: OperatingPoint, resamples: int, seed: int
) -> Halves:
    """Return each figure on the two halves of each split.

    Two runs on the same images get the same halves, so their figures can be subtracted.
    """
    counts = point.counts("image")
    weights = np.concatenate(list(splits(point.truth.keys, resamples // 2, seed)))
    longest = max(len(counts), len(point.truth), len(ranking.detections) // 4 if ranking else 0)
    step = max(CELLS_AT_ONCE // longest, 1)
    parts = [_figures(ranking, counts, weights[n : n + step]) for n in range(0, len(weights), step)]
    return {name: np.concatenate([p[name] for p in parts]).reshape(-1, 2) for name in parts[0]}


@np.errstate(invalid="ignore")
def _figures(ranking: RankedMatches | None, counts: Ints, weights: Ints) -> dict[str, Floats]:
    gold, predicted, matched = (weights @ counts).T
    rates = {
        "precision": matched / predicted,
        "recall": matched / gold,
        "f1": 2 * matched / (gold + predicted),
    }
    if ranking is None:
        return rates
    by_label = ranking.ap(weights)
    ap = np.nansum(by_label, axis=2) / (~np.isnan(by_label)).sum(axis=2)
    return {"ap": ap.mean(axis=1), "ap50": ap[:, 0], "ap75": ap[:, 5]} | rates


def _widened(values: Floats, gold: Ints) -> Floats:
    """Move the two halves' APs further apart where labels have few boxes.

    Such a label varies more from sample to sample than two halves of one can show. The factor, like
    that of `_of_ap`, was chosen by simulation.
    """
    middle = values.mean(axis=1, keepdims=True)
    rarity = np.sum(1 / gold[gold > 0]) / max(int(np.count_nonzero(gold)), 1)
    return np.asarray(middle + (1 + rarity) * (values - middle))


def _margin(values: Floats, images: int) -> float | None:
    """Return the standard error, times Student's t."""
    apart = np.diff(values).ravel() / 2
    if not len(apart := apart[~np.isnan(apart)]) or images < 2:
        return None
    return t_quantile(min(len(apart), images - 1)) * float(np.sqrt(np.mean(apart**2)))


def _of_gain(gain: float | None, values: Floats, images: int) -> Interval | None:
    """Return the interval of the difference between two runs, in which most of AP's bias cancels."""
    if gain is None or (margin := _margin(values, images)) is None:
        return None
    return round(max(gain - margin, -1), 11), round(min(gain + margin, 1), 11)


def _of_share(share: float | None, values: Floats, images: int, boxes: int) -> Interval | None:
    """Return an exact interval, on as many trials as give this margin (Korn and Graubard, 1998)."""
    if share is None or (margin := _margin(values, images)) is None:
        return None
    trials: float = min(images, boxes)
    if margin > 1e-9 and 0 < share < 1:
        trials = min(share * (1 - share) * (1.96 / margin) ** 2, 4 * boxes)
    return clopper_pearson(share * trials, trials)


def _of_ap(ap: float | None, values: Floats, images: int, gold: Ints) -> Interval | None:
    """Return the interval of one run's AP. `gold` has each label's number of boxes.

    AP runs high on a sample, since it takes the best precision from each point on, and the more so
    the fewer boxes a label has. The interval reaches down by the larger of two measures of that:
    how much higher still the halves run, and the order n^(-2/3) of such a running maximum's bias.
    """
    if ap is None or images < FEWEST_IMAGES:
        return None
    if not (spread := _of_share(ap, _widened(values, gold), images, int(gold.sum()))):
        return None
    by_halves = 1.7 * (float(np.nanmean(values)) - ap)  # 1 / (2^(2/3) − 1)
    by_boxes = 0.6 * np.sqrt(ap * (1 - ap)) * np.mean(gold[gold > 0] ** (-2 / 3))
    return max(spread[0] - max(by_halves, float(by_boxes)), 0.0), spread[1]
