"""Counts what a run gets right and wrong at one score and one IoU: by image, by label and in all."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from council.arrays import Flags, Ints
from council.columns import Boxes
from metrics.detection.figures import FalseAlarms, ImageRow, Rates
from metrics.detection.matching import match


class Outcomes(NamedTuple):
    """One entry for each gold box and for each prediction that took none. -1 is "nothing"."""

    truth: Ints
    detection: Ints
    gold_label: Ints
    detected_label: Ints


def rates(n_truth: int, n_predicted: int, matched: int) -> Rates:
    return Rates(
        n_truth=n_truth,
        n_predicted=n_predicted,
        matched=matched,
        precision=_share(matched, n_predicted),
        recall=_share(matched, n_truth),
        f1=_share(2 * matched, n_truth + n_predicted),
    )


def at_threshold(truth: Boxes, detections: Boxes, score: float, iou: float) -> Rates:
    return OperatingPoint(truth, detections, score, iou).overall()


class OperatingPoint:
    """A run's matches at one score and IoU. Crowds, and the predictions in them, are not counted."""

    def __init__(self, truth: Boxes, detections: Boxes, score: float, iou: float) -> None:
        self.truth, self.detections, self.iou = truth, detections.confident(score), iou
        self.matches = match(truth, self.detections, iou)

    def counts(self, by: Literal["image", "label"]) -> Ints:
        """Return the numbers of gold boxes, predictions and matches, for each image or each label."""
        size = len(self.truth.keys if by == "image" else self.truth.labels)
        gold, detections = getattr(self.truth, by), getattr(self.detections, by)
        parts = (
            gold[~self.truth.is_crowd],
            detections[~self.matches.ignored],
            detections[self.matches.hit],
        )
        return np.stack([np.bincount(part, minlength=size) for part in parts], axis=1)

    def overall(self) -> Rates:
        return rates(*self.counts("label").sum(axis=0).tolist())

    def by_label(self) -> list[Rates]:
        return [rates(*row) for row in self.counts("label").tolist()]

    def by_image(self, images: list[int] | None = None) -> list[ImageRow]:
        """Return a row for each image, or for those at these positions."""
        keys = self.truth.keys
        at = list(range(len(keys))) if images is None else images
        overlap = np.bincount(self.detections.image, self.matches.iou, len(keys))[at].tolist()
        rows = zip([keys[n] for n in at], self.counts("image")[at].tolist(), overlap, strict=True)
        return [
            ImageRow(
                key=key,
                n_truth=gold,
                n_predicted=predicted,
                matched=matched,
                missed=gold - matched,
                spurious=predicted - matched,
                mean_matched_iou=_share(total, matched),
            )
            for key, (gold, predicted, matched), total in rows
        ]

    def presence(self) -> Rates:
        """Return how well the run names the labels on each image, wherever the boxes lie."""
        gold, detections = (
            set((boxes.image.astype(np.int64) * len(boxes.labels) + boxes.label).tolist())
            for boxes in (self.truth, self.detections)
        )
        return rates(len(gold), len(detections), len(gold & detections))

    def false_alarms(self, among: Flags) -> FalseAlarms:
        """Count how many of these images got a prediction, though they have no gold box."""
        empty = among & (np.bincount(self.truth.image, minlength=len(among)) == 0)
        alarmed = empty & (np.bincount(self.detections.image, minlength=len(among)) > 0)
        images, wrong = int(empty.sum()), int(alarmed.sum())
        return FalseAlarms(images=images, alarmed=wrong, rate=_share(wrong, images))

    @cached_property
    def outcomes(self) -> Outcomes:
        """The matches when labels are ignored, so that a wrong label shows as one."""
        matches = match(self.truth, self.detections, self.iou, by_label=False)
        detections, missed = np.flatnonzero(~matches.ignored), np.flatnonzero(matches.missed)
        truth = np.concatenate([matches.truth[detections], missed])
        detections = np.concatenate([detections, np.full(len(missed), -1)])
        labels = (
            np.append(self.truth.label, -1)[truth],
            np.append(self.detections.label, -1)[detections],
        )
        return Outcomes(truth, detections, *labels)

    def confusion(self) -> Ints:
        """Return the matrix of gold labels by predicted ones.

        Its last row and column stand for "nothing".
        """
        size = len(self.truth.labels) + 1
        cells = self.outcomes.gold_label % size * size + self.outcomes.detected_label % size
        return np.bincount(cells, minlength=size**2).reshape(size, size)


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None
