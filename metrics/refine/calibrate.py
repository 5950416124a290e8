"""Turn scores into probabilities, separately for sparse, busy and dense images.

    logit(p) = a·ln(s) − b·ln(1 − s) + c,   a, b > 0

This is beta calibration (Kull, Silva Filho and Flach, 2017). It keeps the order of scores and can
leave them alone. Each bucket's curve is shrunk towards the pooled one, so few examples cannot skew it.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from council.arrays import Flags, Floats, Ints
from council.columns import Boxes
from metrics.audits.recall import SCORE, STRATA
from metrics.detection.matching import match
from metrics.logistic import fit, sigmoid
from metrics.refine.step import (
    Findings,
    FindingsRow,
    MissingInputError,
    Refined,
    Share,
    Step,
    StepInput,
    required_scores,
)

BINS = 10
FEWEST = 20
"""A curve, or a bucket's error, needs at least this many detections to mean anything."""
IDENTITY = np.array([1.0, 1.0, 0.0])
"""These values of a, b and c leave every score as it is."""


class Calibrate(Step):
    learns: ClassVar[bool] = True
    matches_shapes: ClassVar[bool] = True

    iou: Share = 0.5
    """A detection counts as right if it has at least this IoU with a gold box."""

    def __call__(self, given: StepInput) -> Refined:
        (run,) = given.runs
        score = required_scores(self, run)
        if (outside := score[(score < 0) | (score > 1)]).size:
            raise MissingInputError(self, f"scores from 0 to 1, and the run has {outside[0]:g}")
        density = np.bincount(run.image[score >= SCORE], minlength=len(run.keys))
        bucket = np.digitize(density, list(STRATA.values()))[run.image] - 1
        rows, right = self._outcomes(run, given.train_gold)
        if len(rows) < FEWEST:
            raise MissingInputError(self, f"{FEWEST} detections to learn from, and has {len(rows)}")
        clipped = score.clip(1e-9, 1 - 1e-9)
        terms = np.column_stack([np.log(clipped), -np.log1p(-clipped), np.ones(len(run))])
        pooled = fit(terms[rows], right, IDENTITY, rising=2)
        in_bucket = [bucket[rows] == n for n in range(len(STRATA))]
        curves = np.array(
            [fit(terms[rows[own]], right[own], pooled, rising=2) for own in in_bucket]
        )
        calibrated = sigmoid((terms * curves[bucket]).sum(1))

        rows, right = self._outcomes(run, given.held_out)
        findings = _ece_by_bucket(bucket[rows], right, score[rows], calibrated[rows])
        return Refined(replace(run, score=calibrated), findings)

    def _outcomes(self, run: Boxes, gold: Boxes | None) -> tuple[Ints, Flags]:
        """Return the rows of the detections that this gold can judge, and whether each is right.

        The gold can judge a detection that is on one of its images and in no crowd.
        """
        if gold is None:
            return np.empty(0, int), np.empty(0, bool)
        keys = set(gold.keys)
        rows = np.flatnonzero(np.array([key in keys for key in run.keys], bool)[run.image])
        matches = match(gold.on(run.keys), run.take(rows), self.iou)
        return rows[~matches.ignored], matches.hit[~matches.ignored]


def ece(score: Floats, right: Flags) -> float:
    """Return the expected calibration error, over ten bins of scores.

    It measures how far the scores lie from the share of detections that are right.
    """
    gaps = np.bincount(np.minimum(score * BINS, BINS - 1).astype(int), score - right)
    return float(np.abs(gaps).sum() / len(score))


def _ece_by_bucket(bucket: Ints, right: Flags, before: Floats, after: Floats) -> Findings:
    members = {name: bucket == n for n, name in enumerate(STRATA)}
    was, now = (
        {name: ece(s[own], right[own]) for name, own in members.items() if own.sum() >= FEWEST}
        for s in (before, after)
    )
    buckets: list[FindingsRow] = [
        {
            "density": name,
            "detections": int(own.sum()),
            "ece_before": was.get(name),
            "ece_after": now.get(name),
        }
        for name, own in members.items()
    ]
    return {
        "worst_ece_before": max(was.values(), default=None),
        "worst_ece_after": max(now.values(), default=None),
        "buckets": buckets,
    }
