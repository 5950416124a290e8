"""Comparisons are summed by whose boxes they were, and each F1 gets an interval."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from council.arrays import Floats
from council.policy import Policy
from metrics.agreement.comparisons import Accuracy, Comparisons, Finding, Findings, accuracy
from metrics.intervals import CONFIDENCE, clopper_pearson

Key = TypeVar("Key", bound=Hashable)
_COUNTS = len(Finding) + 2
_COLUMNS = _COUNTS + 7
"""A row has the columns of `Findings.counts`, the comparisons, and the six sums of `_interval`."""


class Scored(Accuracy):
    interval: tuple[float, float] | None
    """This is the 95% interval of the F1."""


class Totals(Generic[Key]):
    """This sums comparisons by key, a batch at a time, so its memory grows only with the keys."""

    def __init__(
        self, policy: Policy, on_batch: Callable[[Sequence[Key], Findings], None] | None = None
    ) -> None:
        """`on_batch` is shown each batch's findings, with the key of each comparison."""
        self._batch, self._on_batch = Comparisons(policy), on_batch
        self._waiting: list[Key] = []
        self._sums: dict[Key, Floats] = defaultdict(partial(np.zeros, _COLUMNS))
        self.hold = self._batch.hold

    def compare(self, key: Key, reference: range, drawn: range, optional: int = 0) -> None:
        """Queue a comparison, as `Comparisons.add` does, to be summed under `key`."""
        self._waiting.append(key)
        self._batch.add(reference, drawn, optional)

    def end_image(self) -> None:
        """Make the queued comparisons if the batch is full. Rows from `hold` are invalid
        afterwards."""
        if self._batch.full:
            self._flush()

    def finish(self) -> list[Key]:
        """Make the comparisons that are left, and return every key."""
        self._flush()
        return list(self._sums)

    def merge(self, other: "Totals[Key]") -> None:
        """Add the sums of another, such as one that a worker process made."""
        for key in other.finish():
            self._sums[key] += other._sums[key]

    def _flush(self) -> None:
        keys, findings, self._waiting = self._waiting, self._batch.take(), []
        if self._on_batch:
            self._on_batch(keys, findings)
        counts = findings.counts()
        matched, mislabelled, loose, missed, extra = counts.T[:5]
        trials = matched + 2 * (mislabelled + loose) + missed + extra
        moments = trials > 0, matched, trials, matched**2, matched * trials, trials**2
        columns = [*counts.T, np.ones(len(counts)), *moments]
        place = {key: n for n, key in enumerate(dict.fromkeys(keys))}
        group = np.array([place[key] for key in keys], np.intp)
        sums = np.stack([np.bincount(group, column, len(place)) for column in columns], 1)
        for key, row in zip(place, sums, strict=True):
            self._sums[key] += row

    def accuracy(self, *keys: Key) -> Accuracy:
        """Return the accuracy of these keys' comparisons, taken together."""
        sums = self._sum(keys)
        return accuracy(sums[:_COUNTS], int(sums[_COUNTS]))

    def scored(self, *keys: Key) -> Scored:
        interval = _interval(*self._sum(keys)[_COUNTS + 1 :].tolist())
        return Scored(**self.accuracy(*keys), interval=interval)

    def _sum(self, keys: Sequence[Key]) -> Floats:
        return sum((self._sums[key] for key in keys if key in self._sums), np.zeros(_COLUMNS))


def _interval(
    images: float, hits: float, trials: float, hits2: float, both: float, trials2: float
) -> tuple[float, float] | None:
    """Return the interval of an F1, from sums over the images that have a box. The sums are of
    hits, of trials, of their squares and of their product.

    F1 is 2J ÷ (1 + J), where J = hits ÷ trials. Boxes on one image go wrong together, so J gets an
    exact interval at its effective sample size (Korn and Graubard, Survey Methodology 24, 1998).
    """
    # Imported at the top, it would slow `explain` by a fifth.
    from scipy.special import ndtri, stdtrit

    if not trials:
        return None
    share = hits / trials
    size = trials**2 / trials2  # If each image were right or wrong as a whole.
    spread = hits2 - 2 * share * both + share**2 * trials2
    if images > 1 and spread > 1e-9:
        variance = spread / trials**2 * images / (images - 1)
        level = (1 + CONFIDENCE) / 2
        few_images = float(ndtri(level) / stdtrit(images - 1, level)) ** 2
        size = max(size, min(share * (1 - share) / variance, trials) * few_images)
    low, high = clopper_pearson(share * size, size)
    return 2 * low / (1 + low), 2 * high / (1 + high)
