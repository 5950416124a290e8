"""This adviser learns each label from the boxes that the project has settled."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from council.docket import Docket
from council.geometry import XYXY
from judges.builtin.ballot import write_ballot
from judges.builtin.checkpoints import locate
from judges.builtin.classifier import Classifier, Vectors
from judges.builtin.training_crops import Chooser, Crop
from judges.pictures import Example, Picture, window
from judges.protocol import Answer, BadRequest

if TYPE_CHECKING:
    from judges.builtin.encoders import Backbone

CONTEXT = 0.3
FOLDS = 5
"""Pictures fall into folds by their hash, and each fold is scored by a fit to the other folds."""


class ByExamples:
    def __init__(self, model: str) -> None:
        self.model = model
        self._loaded: Backbone | None = None
        self._loading = Lock()

    def start(self) -> None:
        self._checkpoint = locate(self.model)

    def learn(self, examples: Iterable[Example]) -> None:
        chooser, taught, folds, parts = Chooser(), list[Crop](), list[int](), list[Vectors]()
        for example in examples:
            if crops := chooser.crops(example):
                with suppress(BadRequest):  # One broken picture is one example fewer.
                    parts.append(self._vectors(example.picture, crops))
                    taught += crops
                    folds += [_fold(example.picture)] * len(crops)
        vectors = np.concatenate(parts) if parts else np.empty((0, 0), np.float32)
        self._classifiers = []
        for fold in range(FOLDS):
            rows = [row for row, its_fold in enumerate(folds) if its_fold != fold]
            labels = [taught[row].label for row in rows]
            uncut = [taught[row].cut_side is None for row in rows]
            self._classifiers.append(Classifier(vectors[rows], labels, uncut))

    async def cast_on_picture(self, docket: Docket, picture: Picture) -> Answer:
        return Answer(await asyncio.to_thread(self._ballot, docket, picture), self.model)

    def _ballot(self, docket: Docket, picture: Picture) -> str:
        classifier = self._classifiers[_fold(picture)]
        if not classifier.can_score:
            return write_ballot(docket, {})
        names = {
            box: [docket.renamed.get(label, label) for label in group.labels]
            for group in docket.groups
            for box in group.contested
        }
        vectors = self._vectors(picture, [Crop(docket.proposals[box].xyxy, None) for box in names])
        log_odds = {
            box: classifier.log_odds(vector, names[box])
            for box, vector in zip(names, vectors, strict=True)
        }
        unsure = {box for box in names if classifier.known.keys().isdisjoint(names[box])}
        return write_ballot(docket, log_odds, unsure)

    def _vectors(self, picture: Picture, crops: Sequence[Crop]) -> Vectors:
        cut_sides = {crop.box: crop.cut_side for crop in crops}

        def embed(boxes: list[XYXY]) -> Vectors:
            image = picture.image()
            return self._backbone().crops(_cut_out(image, box, cut_sides[box]) for box in boxes)

        name = f"builtin-examples 1 {self._checkpoint.version}"
        return picture.embeddings(name, [crop.box for crop in crops], embed)

    def _backbone(self) -> "Backbone":
        """Load the model at its first use. A run that finds every vector stored needs no PyTorch."""
        with self._loading:
            if self._loaded is None:
                from judges.builtin.encoders import Backbone

                self._loaded = Backbone(self._checkpoint.folder)
            return self._loaded


def _fold(picture: Picture) -> int:
    return int(picture.sha256[:8], 16) % FOLDS


def _cut_out(image: Image.Image, box: XYXY, cut_side: int | None) -> Image.Image:
    """Crop a box with its context. What lies beyond the picture, or beyond `cut_side`, is black."""
    edges = window(box, image.size, CONTEXT)
    crop = image.crop(edges)
    if cut_side is not None:
        beyond = [0, 0, *crop.size]
        beyond[(cut_side + 2) % 4] = round(box[cut_side] - edges[cut_side % 2])
        crop.paste("black", (beyond[0], beyond[1], beyond[2], beyond[3]))
    return crop
