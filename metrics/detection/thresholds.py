"""Finds the lowest score at which a class can be accepted unseen (a Neyman–Pearson threshold).

Each threshold of a fixed grid is tested with an exact binomial bound, from the top down, and the
first failure ends the search. Tests in a fixed order need no correction for their number: a wrong
threshold is reached only by passing the first wrong one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from council.scoring import GateSettings
from metrics.detection.figures import Threshold
from metrics.intervals import trials_needed, upper_bound

GRID = np.array([0.999, 0.995, *(np.arange(99, 0, -1) / 100)])


def fit_thresholds(
    labels: Sequence[str],
    image: NDArray[np.integer[Any]],
    label: NDArray[np.integer[Any]],
    score: NDArray[np.floating[Any]],
    correct: NDArray[np.bool_],
    settings: GateSettings,
    seed: int = 0,
) -> list[Threshold]:
    """Return a threshold for each label. The arrays have one entry for each detection."""
    # Nothing is known of scores below the lowest that the run kept.
    grid = GRID[: np.count_nonzero(score.min(initial=1) < GRID) + 1]
    order = np.lexsort((np.random.default_rng(seed).random(len(score)), image, label))
    ends = np.searchsorted(label[order], np.arange(1, len(labels)))
    return [
        _fit(
            name,
            settings.safety_tolerance if name in settings.safety_classes else settings.tolerance,
            grid,
            image[rows],
            score[rows],
            ~correct[rows],
        )
        for name, rows in zip(labels, np.split(order, ends), strict=False)
    ]


def _fit(
    label: str,
    tolerance: float,
    grid: NDArray[np.float64],
    image: NDArray[np.integer[Any]],
    score: NDArray[np.floating[Any]],
    false: NDArray[np.bool_],
) -> Threshold:
    """Fit one label's threshold. The detections come by image, in random order within each."""

    def drawn(threshold: float) -> NDArray[np.intp]:
        """Draw one accepted detection from each image, since boxes in one image are not independent."""
        accepted = np.flatnonzero(score >= threshold)
        return accepted.compress(np.diff(image[accepted], prepend=-1) != 0)

    needed, most = trials_needed(tolerance), len(drawn(grid[-1]))
    fitted = Threshold(
        label=label,
        tolerance=tolerance,
        threshold=None,
        accepts=most,
        false_accepts=None,
        upper_bound=None,
        reason=f"detected in {most:,} images; {needed:,} are needed even with no false accept",
    )
    # With the bare minimum, one false accept ends the search. So start at three times that, unless
    # it would mean starting among doubtful detections. Only scores decide this, never outcomes.
    start = min(max(len(drawn(0.5)) // 2, needed), 3 * needed)
    for threshold in grid.tolist():
        if len(sample := drawn(threshold)) < start:
            continue
        errors = int(false[sample].sum())
        bound = upper_bound(errors, len(sample))
        # The draw weighs every image alike, and would miss false boxes that come in swarms.
        of_all_boxes = false[score >= threshold].mean()
        passed = max(bound, of_all_boxes) <= tolerance
        if passed or fitted["threshold"] is None:
            fitted.update({"accepts": len(sample), "false_accepts": errors, "upper_bound": bound})
        if passed:
            fitted.update({"threshold": threshold, "reason": None})
            continue
        if fitted["threshold"] is None:
            share = f"up to {bound:.1%} of" if bound > tolerance else f"{of_all_boxes:.1%} of all"
            fitted["reason"] = f"at {threshold:g}, where testing starts, {share} accepts are false"
        break
    return fitted
