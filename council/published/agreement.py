"""This module says whether whole annotations agree in their labels, objects and native geometry."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from typing_extensions import TypedDict

from council.agreement import native_statistic
from council.cases import Annotation
from council.geometry import MATCH_IOU
from council.policy import Policy
from council.published.layout import Layout


class PairComparison(TypedDict):
    """This says how two whole annotations differ, as `agreement = "images"` compares them."""

    raters: list[int]
    """These are the two raters' positions in rater order."""
    unshared_labels: list[str]
    native_geometry: float | None
    unpaired_labels: list[str]


def labels_agree(layout: Layout) -> bool:
    first = layout.drawn[0].keys()
    return all(drawn.keys() == first for drawn in layout.drawn)


def boxes_agree(layout: Layout, policy: Policy) -> bool:
    """Say whether raters with one label set drew the same objects, and every pair drew them alike."""
    first, *others = layout.drawn
    if not first:
        return True
    if policy.same_objects:
        for other in others:
            for label, ours in first.items():
                if not layout.same_objects(ours, other[label]):
                    return False
    for a, b in combinations(range(len(layout.drawn)), 2):
        if (_native_geometry(layout, a, b) or 0.0) < MATCH_IOU:
            return False
    return True


def _native_geometry(layout: Layout, a: int, b: int) -> float | None:
    """Measure two raters over the labels that they share, or return None if they share none."""
    ours, theirs = layout.drawn[a], layout.drawn[b]
    maxima = [layout.best_iou(ours[label], theirs[label]) for label in ours if label in theirs]
    return native_statistic(maxima) if maxima else None


def comparisons(raters: Sequence[Annotation], policy: Policy) -> Iterator[PairComparison]:
    """Say how each pair of raters differs, under the labels' present names."""
    layout = Layout(raters)
    for (a, ours), (b, theirs) in combinations(enumerate(layout.drawn), 2):
        unpaired = [
            label
            for label in ours
            if label in theirs and not layout.same_objects(ours[label], theirs[label])
        ]
        yield PairComparison(
            raters=[a, b],
            unshared_labels=sorted(map(policy.present, ours.keys() ^ theirs.keys())),
            native_geometry=_native_geometry(layout, a, b),
            unpaired_labels=sorted(map(policy.present, unpaired)),
        )
