"""Both sets of rules measure here how far raters agree in their ratings and their boxes."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import fsum

from typing_extensions import TypedDict

from council.cases import Annotation, Box, Ratings
from council.geometry import iou
from council.policy import Policy
from council.sweep import overlaps_among

_FEW_PAIRS = 400
"""Up to this many pairs of boxes, it is quicker to try them all than to sweep."""


def native_statistic(maxima: Sequence[float]) -> float:
    """Return the mean of each label's highest IoU, rounded to three places."""
    return round(fsum(maxima) / len(maxima), 3)


def given_ratings(raters: Iterable[Annotation], policy: Policy) -> dict[str, list[int]]:
    """List for each scale the values of the raters who gave one, in rater order."""
    given: dict[str, list[int]] = {scale: [] for scale in policy.ratings}
    for rater in raters:
        for scale, value in rater.ratings.items():
            if value is not None and scale in given:
                given[scale].append(value)
    return given


def ratings_agree(given: dict[str, list[int]]) -> bool:
    return not [values for values in given.values() if values and max(values) - min(values) > 1]


def midpoints(given: dict[str, list[int]]) -> Ratings:
    """Return for each scale the rounded mean of its first two values.

    A half goes to the even number.
    """
    return {s: round(sum(v[:2]) / len(v[:2])) if v else None for s, v in given.items()}


def medians(given: dict[str, list[int]]) -> Ratings:
    """Return for each scale the rounded median, or the lowest value if they differ by more than 1."""
    ratings: Ratings = dict.fromkeys(given)
    for scale, values in given.items():
        if values:
            values = sorted(values)
            middle = (values[len(values) // 2] + values[(len(values) - 1) // 2]) / 2
            ratings[scale] = round(middle) if values[-1] - values[0] <= 1 else values[0]
    return ratings


def minima(given: dict[str, list[int]]) -> Ratings:
    return {scale: min(values) if values else None for scale, values in given.items()}


class Snapshot(TypedDict):
    labels_match: bool
    native_geometry: float | None
    rating_differences: dict[str, int | None]


def snapshot(raters: Sequence[Annotation], policy: Policy) -> Snapshot | None:
    """Say how the first two raters compare, for `agreement_at_gold`.

    It is None without two raters.
    """
    if len(raters) < 2:
        return None
    first, second = raters[0], raters[1]
    ours, theirs = {box.label for box in first.boxes}, {box.label for box in second.boxes}
    best = dict.fromkeys(ours & theirs, 0.0)
    for a, b in _may_overlap(first.boxes, second.boxes):
        if a.label == b.label and (value := iou(a.xyxy, b.xyxy)) > best[a.label]:
            best[a.label] = value
    differences: dict[str, int | None] = {}
    for scale in policy.ratings:
        first_rating, second_rating = first.ratings.get(scale), second.ratings.get(scale)
        differences[scale] = (
            None
            if first_rating is None or second_rating is None
            else abs(first_rating - second_rating)
        )
    return {
        "labels_match": ours == theirs,
        "native_geometry": native_statistic(list(best.values())) if best else None,
        "rating_differences": differences,
    }


def _may_overlap(ours: Sequence[Box], theirs: Sequence[Box]) -> Iterable[tuple[Box, Box]]:
    if len(ours) * len(theirs) <= _FEW_PAIRS:
        return product(ours, theirs)
    near = overlaps_among([box.xyxy for box in ours], [box.xyxy for box in theirs])
    return ((box, theirs[n]) for box, others in zip(ours, near, strict=True) for n in others)
