"""This module turns a detector's file into boxes on the gold's own images and labels."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from council.columns import Boxes, aligned
from council.errors import InputError
from council.policy import Policy
from gold.predictions.raw import RawPredictions, quoted
from gold.predictions.truth import TruthImage
from metrics.detection.matching import match

log = logging.getLogger("council.scoring")

SAMPLE = 20_000
"""This many of the highest-scored detections are used to choose between readings of a file."""
FEWEST_BOXES = 20
"""With fewer boxes than this, a poor fit to the gold may be chance, and gives no warning."""


def former_names(labels: Sequence[str], *policies: Policy) -> dict[str, str]:
    """Map every earlier or later name of a renamed label to that label."""
    label_of: dict[str, str] = {}
    for policy in policies:
        names = [policy.present(label) for label in labels]
        sole = {name: labels[n] for n, name in enumerate(names) if names.count(name) == 1}
        for name in (*policy.renames, *policy.renames.values()):
            if name not in labels and policy.present(name) in sole:
                label_of.setdefault(name, sole[policy.present(name)])
    return label_of


def join(
    readings: Sequence[RawPredictions],
    images: Mapping[str, TruthImage],
    gold: Boxes,
    other_names: Mapping[str, str] | None = None,
) -> tuple[Boxes, RawPredictions]:
    """Choose how to read a file, and return its boxes with the reading that gave them.

    A file that can be read in several ways is read in the usual one, unless another fits the
    gold over twice as well. If one fits only somewhat better, the file is refused.
    """
    joined, faults = [], []
    for raw in readings:
        try:
            joined.append((raw.on(images, gold.labels, other_names or {}), raw))
        except InputError as error:
            faults.append(error)
    if not joined or (faults and joined[0][1] is not readings[0] and readings[0].presumed):
        raise faults[0]
    boxes, raw = _best(joined, gold) if len(joined) > 1 else joined[0]
    if raw.reading:
        log.warning("%s: read %s", raw.file, ", and ".join(raw.reading))
    if unknown := sorted(set(boxes.labels) - set(gold.labels)):
        log.warning("the gold has no %s: such boxes match nothing", quoted(unknown))
    return boxes, raw


def _best(joined: list[tuple[Boxes, RawPredictions]], gold: Boxes) -> tuple[Boxes, RawPredictions]:
    # A power of the IoU, so that a box which fits well counts far more than one that just matches.
    fits = [
        (match(a, b).iou ** 4).sum()
        for a, b in (_aligned_sample(gold, boxes) for boxes, _ in joined)
    ]
    (second, best), usual = np.argsort(fits, kind="stable")[-2:], joined[0][1]
    if usual.presumed and fits[0] >= 0.9 * fits[best]:
        return joined[0]
    if fits[best] > 2 * fits[second]:
        return joined[int(best)]
    by_id = ["the IDs as those of a COCO file (--gold FILE --image-ids coco)"]
    ways = "; or ".join(", and ".join(joined[n][1].reading or by_id) for n in (best, second))
    raise InputError(usual.file, None, f"it can be read in two ways. Say which: {ways}")


def _aligned_sample(gold: Boxes, detections: Boxes) -> list[Boxes]:
    if detections.score is not None and len(detections) > SAMPLE:
        detections = detections.take(np.argpartition(-detections.score, SAMPLE)[:SAMPLE])
    return aligned(gold, replace(detections, shape=None))


def format_warnings(gold: Boxes, detections: Boxes) -> list[str]:
    """Return warnings of any signs that a file was not read as its maker meant."""
    gold, detections = _aligned_sample(gold, detections)
    if min(len(gold), len(detections)) < FEWEST_BOXES:
        return []
    placed, labelled = (int(match(gold, detections, by_label=by).hit.sum()) for by in (False, True))
    if placed < len(gold) / 2 and (detections.xyxy[:, 2:] > 2 * detections.xyxy[:, :2]).all():
        return ["the boxes are far too large. Check that the file gives a size, not two corners"]
    if placed < 0.02 * min(len(gold), len(detections)):
        return ["hardly any box lies on a gold box. Check the file's image IDs and coordinates"]
    if placed >= FEWEST_BOXES and labelled < 0.3 * placed:
        return ["most boxes that lie on gold have another label. Check the order of the classes"]
    return []
