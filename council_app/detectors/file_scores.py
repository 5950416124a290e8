"""This module scores a results file against a COCO file, with no project."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path

from council.errors import InputError
from council.scoring import ScoringSettings
from council_app.detectors.alignment import join
from gold.predictions import coco
from gold.predictions.files import Reader, one_file
from metrics.detection.figures import ScoreFigures
from metrics.detection.scorecard import Extra, Scorecard

FilePath = str | PathLike[str]


def score_files(
    results: FilePath,
    gold: FilePath,
    *,
    against: FilePath | None = None,
    extras: Collection[Extra] = (),
    score_threshold: float | None = None,
    iou: float | None = None,
    max_dets: int | None = None,
) -> ScoreFigures:
    """Return the figures that `Project.score` gives, for COCO results, JSON Lines or CSV."""
    settings = ScoringSettings().but(score_threshold=score_threshold, iou=iou, max_dets=max_dets)
    card, *other = open_files([results] if against is None else [results, against], gold, settings)
    figures = card.figures(extras)
    if other:
        card.add_gains(figures, other[0], str(against))
    return figures


def open_files(
    results: list[FilePath], gold: FilePath, settings: ScoringSettings
) -> list[Scorecard]:
    truth, ids = coco.data_set(one_file(Path(gold)))
    if not truth.images:
        raise InputError(gold, "images", "there are none")
    images, cards = {image.key: image for image in truth.images}, []
    for path in results:
        detections, _ = join(Reader(images, ids).read(path, {}), images, truth.boxes)
        detections = detections.on(truth.boxes.keys).ranked()
        cards.append(Scorecard(truth.on(truth.images, detections.labels), detections, settings))
    return cards
