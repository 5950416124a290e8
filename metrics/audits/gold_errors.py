"""This module bounds how often a blind auditor disagrees with the gold of each method."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypedDict

from council.cases import Box
from council.geometry import covers
from council.pairing import all_can_pair, fits
from council.policy import Policy
from council.quality import AuditCounts
from gold.predictions.truth import is_ignored
from metrics.agreement.comparisons import Accuracy
from metrics.intervals import CONFIDENCE, clopper_pearson, upper_bound

Difference = Literal["unusable", "gold_lacks_a_box", "gold_has_an_extra_box", "label", "position"]


class AuditedRate(TypedDict):
    """An image that was drawn but never labelled counts for whichever side widens the interval."""

    images: int
    """The sample was drawn from this many gold images."""
    sampled: int
    labelled: int
    disagree: int
    rate: float | None
    """It is None unless every sampled image was labelled, since the rest may be the hard ones."""
    interval: tuple[float, float]
    upper_bound: float
    """This bound is one-sided, and so lies below the top of `interval`."""


def difference(
    gold: Sequence[Box], drawn: Sequence[Box] | None, policy: Policy, iou: float
) -> Difference | None:
    """Say how an auditor's boxes differ from the gold, or return None if they do not.

    They agree if they pair up one to one at `iou`, under equal labels or accepted pairs. `drawn` is
    None where the auditor called the image unusable.
    """
    if drawn is None:
        return "unusable"
    crowds = [box for box in gold if is_ignored(box.crowd, box.attributes)]

    def alike(a: Box, b: Box) -> bool:
        return policy.same_label(a.label, b.label)

    objects = tuple(box for box in gold if not is_ignored(box.crowd, box.attributes))
    near = [[j for _, j in row] for row in fits(drawn, objects, iou)]
    # Gold does not say what is inside a crowd, so a box there is neither right nor wrong.
    counted = {
        i: partners
        for i, partners in enumerate(near)
        if partners or not any(alike(drawn[i], c) and covers(drawn[i].xyxy, c.xyxy) for c in crowds)
    }
    if len(counted) != len(objects):
        return "gold_lacks_a_box" if len(counted) > len(objects) else "gold_has_an_extra_box"
    if all_can_pair({i: [j for j in counted[i] if alike(drawn[i], objects[j])] for i in counted}):
        return None
    return "label" if all_can_pair(counted) else "position"


def error_rate(
    images: int, sampled: int, labelled: int, disagree: int, confidence: float = CONFIDENCE
) -> AuditedRate:
    at_worst = disagree + sampled - labelled
    return AuditedRate(
        images=images,
        sampled=sampled,
        labelled=labelled,
        disagree=disagree,
        rate=disagree / sampled if 0 < labelled == sampled else None,
        interval=(
            clopper_pearson(disagree, sampled, confidence)[0],
            clopper_pearson(at_worst, sampled, confidence)[1],
        ),
        upper_bound=upper_bound(at_worst, sampled, confidence),
    )


def overall(by_method: Mapping[str, AuditedRate]) -> AuditedRate:
    """Average the methods' rates, weighted by their images. The bounds hold jointly
    (Bonferroni)."""
    confidence = 1 - (1 - CONFIDENCE) / len(by_method)
    rows = [
        error_rate(row["images"], row["sampled"], row["labelled"], row["disagree"], confidence)
        for row in by_method.values()
    ]
    images = sum(row["images"] for row in rows)

    def mean(values: list[float]) -> float:
        return sum(v * row["images"] for v, row in zip(values, rows, strict=True)) / images

    rates = [row["rate"] for row in rows if row["rate"] is not None]
    return AuditedRate(
        images=images,
        sampled=sum(row["sampled"] for row in rows),
        labelled=sum(row["labelled"] for row in rows),
        disagree=sum(row["disagree"] for row in rows),
        rate=mean(rates) if len(rates) == len(rows) else None,
        interval=(mean([r["interval"][0] for r in rows]), mean([r["interval"][1] for r in rows])),
        upper_bound=mean([row["upper_bound"] for row in rows]),
    )


def with_ignored_as_crowds(gold: Sequence[Box]) -> list[Box]:
    """Mark as crowds the boxes that scoring ignores, so that no auditor has to draw them."""
    return [replace(box, crowd=is_ignored(box.crowd, box.attributes)) for box in gold]


def count_objects(
    by_method: Mapping[str, Accuracy],
    gold_images: Mapping[str, int],
    *,
    unlabelled: int,
    changed: int,
    not_covered: int,
) -> AuditCounts:
    """Sum an auditor's findings by object, where the gold was the reference of each comparison.

    The rates weigh each method by its `gold_images`, since every method gets a sample of one size.
    """
    counts, weighted = [0, 0, 0], [0.0, 0.0, 0.0]
    for method, row in by_method.items():
        wrong = row["mislabelled"] + row["loose"] + row["missed"]
        for n, count in enumerate((row["matched"] + wrong, row["extra"], wrong)):
            counts[n] += count
            weighted[n] += count * gold_images[method] / row["images"]
    (boxes, missing, wrong), (all_boxes, all_missing, all_wrong) = counts, weighted
    has_rates = boxes and not unlabelled
    return AuditCounts(
        images=sum(row["images"] for row in by_method.values()),
        boxes=boxes,
        missing=missing,
        wrong=wrong,
        missing_rate=round(all_missing / all_boxes, 4) if has_rates else None,
        wrong_rate=round(all_wrong / all_boxes, 4) if has_rates else None,
        unlabelled=unlabelled,
        changed_since=changed,
        not_covered=not_covered,
    )
