"""A blind audit of a run's recall sorts images into strata, and counts captures in each image."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from council.cases import Box
from council.columns import Boxes, aligned
from metrics.audits.recapture import RecallEstimate, Stratum, estimate
from metrics.detection.masks import rasterised
from metrics.detection.matching import match, overlapping

SCORE, IOU = 0.25, 0.5
STRATA = {"0-9": 0, "10-29": 10, "30+": 30}
"""This maps each stratum to the lowest number of predictions on its images."""


class SampledImage(NamedTuple):
    """This holds the boxes of the gold, the model and the auditor on one sampled image."""

    stratum: str
    gold: Sequence[Box]
    detections: Sequence[Box]
    """The model's boxes are in order from the highest score down, but have no scores."""
    audited: Sequence[Box]


class RecallEstimates(TypedDict):
    overall: RecallEstimate
    """This ignores labels, as `strata` does. `classes` matches by label, and does not sum to it."""
    strata: dict[str, RecallEstimate]
    classes: dict[str, RecallEstimate]


def stratify(detections: Boxes) -> dict[str, list[str]]:
    """Return the keys of each stratum's images."""
    predictions = np.bincount(detections.image, minlength=len(detections.keys))
    stratum = np.digitize(predictions, list(STRATA.values())) - 1
    return {
        name: [detections.keys[image] for image in np.flatnonzero(stratum == n).tolist()]
        for n, name in enumerate(STRATA)
    }


def without_wrong_shapes(
    truth: Boxes, detections: Boxes, sizes: Sequence[tuple[int | None, int | None]]
) -> Boxes:
    """Leave out the detections that have the bounds of a gold object, but not its shape.

    An auditor draws plain boxes, and would confirm them. `sizes` are those of the images.
    """
    if truth.shape is None or detections.shape is None:
        return detections
    gold, masks = rasterised([truth, detections], sizes)
    is_kept = np.ones(len(detections), bool)
    is_kept[overlapping(truth, detections, IOU, by_label=False).detection] = False
    for by_label in (False, True):
        is_kept |= ~match(gold, masks, IOU, by_label=by_label).spurious
    return detections.take(is_kept)


def recall_on_gold(truth: Boxes, detections: Boxes) -> tuple[float | None, dict[str, float | None]]:
    """Return the recall on the gold, overall and for each class.

    Boxes are matched as the audit matches them: the overall figure ignores labels.
    """
    gold = np.bincount(truth.label[~truth.is_crowd], minlength=len(truth.labels)).tolist()
    hits = np.bincount(
        detections.label[match(truth, detections, IOU).hit], minlength=len(gold)
    ).tolist()
    overall = int(match(truth, detections, IOU, by_label=False).hit.sum())
    by_class = {
        label: hit / objects if objects else None
        for label, hit, objects in zip(truth.labels, hits, gold, strict=True)
    }
    return overall / sum(gold) if any(gold) else None, by_class


def estimates(
    sample: Sequence[SampledImage],
    images: Mapping[str, int],
    labels: Sequence[str],
    unmeasurable: str | None = None,
) -> RecallEstimates:
    """Estimate the recall overall, by stratum and by label. Each gets a row, measured or not.

    `images` has the size of each stratum.
    """
    by_key = {str(n): image for n, image in enumerate(sample)}
    gold, detections, audited = aligned(
        Boxes.of({key: image.gold for key, image in by_key.items()}),
        Boxes.of({key: image.detections for key, image in by_key.items()}),
        Boxes.of({key: image.audited for key, image in by_key.items()}),
    )
    stratum_of = np.array([image.stratum for image in sample])

    def strata(counts: NDArray[np.int64]) -> list[Stratum]:
        return [Stratum(size, counts[stratum_of == name]) for name, size in images.items()]

    pooled = strata(_captures(gold, detections, audited, by_label=False).sum(axis=0))
    by_class = dict(
        zip(gold.labels, _captures(gold, detections, audited, by_label=True), strict=True)
    )
    nothing = np.zeros((len(sample), 3), np.int64)
    return RecallEstimates(
        overall=estimate(pooled, unmeasurable),
        strata={
            name: estimate([stratum], unmeasurable if stratum.images else "it has no images")
            for name, stratum in zip(images, pooled, strict=True)
        },
        classes={
            label: estimate(strata(by_class.get(label, nothing)), unmeasurable)
            for label in sorted({*labels, *by_class})
        },
    )


def _captures(
    gold: Boxes, detections: Boxes, audited: Boxes, *, by_label: bool
) -> NDArray[np.int64]:
    """Count, by label and image, the objects found by the model, by the auditor and by both.

    A detection that neither the auditor nor the gold confirms is a false alarm, and would inflate
    the population. What lies in a crowd is left out, as it is from recall on the gold.
    """
    audited = audited.take(~match(gold, audited, IOU, by_label=by_label).ignored)
    both = match(audited, detections, IOU, by_label=by_label).hit
    # Detections that the auditor confirmed choose first, so a second box on one object gets no gold.
    order = np.argsort(~both, kind="stable")
    detections, both = detections.take(order), both[order]
    real = both | match(gold, detections, IOU, by_label=by_label).hit
    counts = np.zeros((len(gold.labels), len(gold.keys), 3), np.int64)
    for observer, boxes in enumerate((detections.take(real), audited, detections.take(both))):
        np.add.at(counts[..., observer], (boxes.label, boxes.image), 1)
    return counts
