"""This module defines the interface of a refining step, and the helpers that steps share."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from council.arrays import Floats
from council.cases import Model
from council.columns import Boxes
from council.errors import CouncilError
from gold.predictions.truth import TruthImage
from metrics.detection.masks import Masks

Share = Annotated[float, Field(gt=0, lt=1)]
FindingsRow = Mapping[str, float | str | Sequence[str] | None]
Findings = Mapping[str, float | Sequence[FindingsRow] | None]
"""A step reports single figures and tables besides its boxes."""


@dataclass(frozen=True)
class StepInput:
    runs: Sequence[Boxes]
    """Every run is numbered by the keys of `images`, and by the same labels as the gold."""
    images: Sequence[TruthImage] = ()
    train_gold: Boxes | None = None
    """A step that `learns` may learn from this gold only."""
    held_out: Boxes | None = None
    """This is the gold of the other images. A step uses it only to report how well it did."""
    read_grey: Callable[[str, tuple[int, int]], Floats | None] = lambda key, size: None
    """It returns an image's grey levels at a width and height, or None if it has no picture."""


class Refined(NamedTuple):
    boxes: Boxes
    findings: Findings


class Step(Model):
    learns: ClassVar[bool] = False
    """A step that learns needs `train_gold`."""
    several_runs: ClassVar[bool] = False
    matches_shapes: ClassVar[bool] = False
    """Such a step is given `Masks`, where the gold and all the runs have shapes."""

    @abstractmethod
    def __call__(self, given: StepInput) -> Refined: ...


class MissingInputError(CouncilError):
    """A step was not given what it needs."""

    def __init__(self, step: Step, what: str) -> None:
        super().__init__(f"{type(step).__name__.lower()} needs {what}")


def required_scores(step: Step, run: Boxes) -> Floats:
    if run.score is None:
        raise MissingInputError(step, "a run with scores, and this one has none")
    return run.score


def scores_or_ones(run: Boxes) -> Floats:
    return np.ones(len(run)) if run.score is None else run.score


def concatenated(sets: Sequence[Boxes]) -> Boxes:
    """Join aligned sets of boxes end to end, keeping the columns that all of them have."""
    columns = [boxes.columns() for boxes in sets]
    shared = set(columns[0]).intersection(*columns)
    stacked = {name: np.concatenate([own[name] for own in columns]) for name in shared}
    kind = Masks if "pixels" in shared else Boxes
    return kind(sets[0].keys, sets[0].labels, **stacked)


def sequences(step: Step, images: Sequence[TruthImage]) -> list[list[int]]:
    """List the positions of each sequence's images in order of frame, leaving out other images."""
    frames: dict[str, list[tuple[int, int]]] = {}
    for n, image in enumerate(images):
        if image.sequence is not None:
            if image.frame is None:
                raise MissingInputError(
                    step, f"a `frame` beside each `sequence`: {image.key!r} has none"
                )
            frames.setdefault(image.sequence, []).append((image.frame, n))
    if not frames:
        raise MissingInputError(
            step, "images with a `sequence` and a `frame`, and the release has none"
        )
    for name, own in frames.items():
        own.sort()
        for (frame, a), (following, b) in pairwise(own):
            if frame == following:
                both = f"{images[a].key!r} and {images[b].key!r}"
                raise MissingInputError(
                    step, f"one image a frame: {both} are frame {frame} of {name!r}"
                )
    return [[n for _, n in own] for own in frames.values()]
