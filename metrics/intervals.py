"""This module gives exact (Clopper–Pearson) bounds on a share, and the sample a bound needs.

Clopper and Pearson, Biometrika 26 (1934). The bounds are quantiles of the beta distribution.
SciPy is imported on first use: loading it would add a fifth to commands that give no interval.
"""

from bisect import bisect_left

CONFIDENCE = 0.95


def upper_bound(hits: float, trials: float, confidence: float = CONFIDENCE) -> float:
    """Return a one-sided upper bound on a share: 0 of 299 gives 0.00997, and no trials give 1."""
    from scipy.special import betaincinv

    if not 0 <= hits <= trials:
        raise ValueError(f"{hits} of {trials} is not a share")
    return 1.0 if hits == trials else float(betaincinv(hits + 1, trials - hits, confidence))


def clopper_pearson(
    hits: float, trials: float, confidence: float = CONFIDENCE
) -> tuple[float, float]:
    """Return a two-sided interval for a share: 6 of 300 gives (0.0074, 0.0430)."""
    each_side = (1 + confidence) / 2
    return 1 - upper_bound(trials - hits, trials, each_side), upper_bound(hits, trials, each_side)


def trials_needed(bound: float, hits: int = 0, confidence: float = CONFIDENCE) -> int:
    """Return the fewest trials that put `upper_bound` within `bound`: 299 for 0.01, 59 for 0.05."""
    return bisect_left(
        range(2**53), True, lo=hits, key=lambda n: upper_bound(hits, n, confidence) <= bound
    )


def t_quantile(degrees: int) -> float:
    """Return how many standard errors a 95% interval reaches each way: 2.086 for 20 degrees."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees, (1 + CONFIDENCE) / 2))
