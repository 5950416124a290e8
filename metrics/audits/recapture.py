"""Capture–recapture estimates how many objects there are, from what two observers found.

With n1 found by the model, n2 by the auditor and m by both (Chapman, 1951):

    N   = (n1 + 1)(n2 + 1) / (m + 1) − 1
    var = (n1 + 1)(n2 + 1)(n1 − m)(n2 − m) / ((m + 1)² (m + 2))

What is hard for one observer is hard for the other, so m runs high. N is therefore a lower bound
on the population, and n1 / N an upper bound on recall. Each gets a one-sided 95% bound on that
side alone: nothing here can say how many objects both are likely to miss.
"""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from metrics.intervals import upper_bound

Z = 1.644854
"""A one-sided 95% bound lies this many standard errors from the estimate."""


class Stratum(NamedTuple):
    images: int
    """The whole stratum has this many images."""
    counts: NDArray[np.int64]
    """Each sampled image's row counts the objects found by the model, by the auditor and
    by both."""


class RecallEstimate(TypedDict):
    """Where nothing could be estimated there is still a row, which says why."""

    measured: bool
    reason: str | None
    model: int
    auditor: int
    both: int
    population: float | None
    """This estimates the objects in all the images, sampled or not. It errs on the low side."""
    variance: float | None
    """This is Chapman's variance, scaled by the square of each stratum's weight."""
    population_lower_bound: float | None
    recall: float | None
    """This estimate errs on the high side."""
    recall_upper_bound: float | None


def chapman(model: int, auditor: int, both: int) -> tuple[float, float]:
    """Estimate the population and its variance: (40, 50, 30) gives 66.45 and 13.60."""
    product = (model + 1) * (auditor + 1)
    variance = product * (model - both) * (auditor - both) / ((both + 1) ** 2 * (both + 2))
    return product / (both + 1) - 1, variance


def estimate(strata: Sequence[Stratum], unmeasurable: str | None = None) -> RecallEstimate:
    """Pool the strata's counts, each scaled by w = images in it / images sampled.

    A stratum in which the two found nothing in common still counts: it is where the model is
    worst, and leaving it out would flatter the model.
    """
    model, auditor, both = (sum(int(s.counts[:, n].sum()) for s in strata) for n in range(3))
    row = RecallEstimate(
        measured=False,
        reason=unmeasurable or "no object was found by both the model and the auditor",
        model=model,
        auditor=auditor,
        both=both,
        population=None,
        variance=None,
        population_lower_bound=None,
        recall=None,
        recall_upper_bound=None,
    )
    if unmeasurable or not both:
        return row
    parts = [_StratumEstimate.of(stratum) for stratum in strata if stratum.images]
    population = sum(p.weight * p.population for p in parts)
    recall = sum(p.weight * int(p.detected.sum()) for p in parts) / population
    margin = Z * sqrt(sum(p.total_variance(p.influence, 1) for p in parts))
    spread = sum(p.total_variance(p.detected - recall * p.influence, recall) for p in parts)
    # Korn and Graubard (1998): an exact bound, on as many objects as would give this variance.
    objects: float = auditor
    if spread and both < auditor:
        objects = min(objects, recall * (1 - recall) * population**2 / spread)
    row.update(
        {
            "measured": True,
            "reason": None,
            "population": population,
            "variance": sum(p.weight**2 * p.variance for p in parts),
            "population_lower_bound": max(population - margin, model + auditor - both),
            "recall": recall,
            "recall_upper_bound": upper_bound(recall * objects, objects),
        }
    )
    return row


class _StratumEstimate(NamedTuple):
    weight: float
    population: float
    variance: float
    detected: NDArray[np.int64]
    influence: NDArray[np.float64]
    """This is how much each image adds to Chapman's estimate, to first order."""

    @classmethod
    def of(cls, stratum: Stratum) -> "_StratumEstimate":
        totals = stratum.counts.sum(axis=0)
        population, variance = chapman(*totals.tolist())
        slopes = (population + 1) * np.array([1, 1, -1]) / (totals + 1)
        weight = stratum.images / len(stratum.counts)
        return cls(weight, population, variance, stratum.counts[:, 0], stratum.counts @ slopes)

    def total_variance(self, by_image: NDArray[np.float64], scale: float) -> float:
        """Add the variance from the choice of images to Chapman's variance within the sample."""
        fraction, images = 1 / self.weight, len(by_image)
        between = images * float(by_image.var(ddof=1)) if images > 1 else float(by_image[0]) ** 2
        within = scale**2 * self.variance
        return self.weight**2 * max(within, (1 - fraction) * between + fraction * within)
