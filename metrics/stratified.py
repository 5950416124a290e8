"""This module shares a sample among strata, and estimates from it how many errors remain.

The interval follows Korn and Graubard: it is the exact interval of a simple random sample that
would be as precise as the stratified one.
"""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from metrics.intervals import clopper_pearson

SMOOTHING = 2.0
"""A stratum's variance is taken as if it had this many more checks, wrong at the overall rate."""


class Claim(NamedTuple):
    """A claim describes one stratum to `share_out`."""

    size: int
    doubt: float
    """This error rate is expected before anything is checked."""
    least: int = 0


class Stratum(NamedTuple):
    """A stratum counts decisions that were sampled together, and the errors found among them."""

    size: int
    checked: int
    """This is the size of the random sample, which must not be empty."""
    errors: int
    mended: int = 0
    """Since the sample was drawn, a person has looked at this many decisions outside it."""
    mended_errors: int = 0

    @property
    def unchecked(self) -> int:
        return self.size - self.checked

    @property
    def remaining(self) -> int:
        return self.unchecked - self.mended


class Estimate(NamedTuple):
    errors: float
    low: float
    high: float


def share_out(total: int, claims: Sequence[Claim]) -> list[int]:
    """Divide `total` checks in proportion to each stratum's size and standard deviation.

    This is Neyman's allocation, rounded by the Sainte-Laguë method. Every stratum gets its `least`
    first, as far as the total allows, and none gets more than its size.
    """
    shares = [0] * len(claims)

    def priority(n: int) -> tuple[float, float, int]:
        size, doubt, least = claims[n]
        weight = size * math.sqrt(doubt * (1 - doubt))
        return shares[n] if shares[n] < least else math.inf, -weight / (shares[n] + 0.5), n

    queue = sorted(priority(n) for n, claim in enumerate(claims) if claim.size)
    for _ in range(min(total, sum(claim.size for claim in claims))):
        *_, n = heapq.heappop(queue)
        shares[n] += 1
        if shares[n] < claims[n].size:
            heapq.heappush(queue, priority(n))
    return shares


def remaining_errors(strata: Sequence[Stratum]) -> Estimate:
    """Estimate the errors among the decisions that no person has seen, with a 95% interval.

    People mend the likeliest errors first, so the sample's rate does not hold for what they leave.
    The sample therefore predicts the errors outside it, and those that were found are subtracted.
    """
    strata = [stratum for stratum in strata if stratum.remaining]
    if not strata:
        return Estimate(0.0, 0.0, 0.0)
    unchecked = sum(s.unchecked for s in strata)
    rate = sum(s.unchecked * s.errors / s.checked for s in strata) / unchecked
    trials = _effective_trials(strata, rate)
    low, high = clopper_pearson(min(rate, 1.0) * trials, trials)
    mended, remaining = sum(s.mended_errors for s in strata), sum(s.remaining for s in strata)
    # Errors are whole, which matters where few decisions remain.
    predicted = rate * unchecked, math.floor(low * unchecked), math.ceil(high * unchecked)
    return Estimate(*(min(max(errors - mended, 0), remaining) for errors in predicted))


def _effective_trials(strata: Sequence[Stratum], rate: float) -> float:
    """Return the size of the simple random sample that would be as precise as this one."""
    unchecked = sum(s.unchecked for s in strata)
    # The second term is there because the unchecked decisions are themselves a finite sample.
    spread = [(s.unchecked / unchecked) ** 2 * (1 / s.checked + 1 / s.unchecked) for s in strata]
    if not 0 < rate < 1:
        return 1 / sum(spread)
    rates = [(s.errors + SMOOTHING * rate) / (s.checked + SMOOTHING) for s in strata]
    variance = sum(part * p * (1 - p) for part, p in zip(spread, rates, strict=True))
    # With few errors, their falling in the well-sampled strata is no proof that the others have none.
    return min(rate * (1 - rate) / variance, sum(s.checked for s in strata))
