"""This adviser compares each crop with its label's name and definition."""

import asyncio
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from council.docket import Docket
from council.geometry import XYXY
from judges.builtin.ballot import write_ballot
from judges.builtin.checkpoints import locate
from judges.pictures import Picture
from judges.protocol import Answer

BACKGROUNDS = (
    *("background", "a wall", "the floor", "the sky", "grass", "a blurry texture"),
    *("a road", "trees", "nothing", "water", "a building"),
)
HEAD_START = 1.0
"""A label must beat the mean of the backgrounds by this many logits for its score to be one half."""
WIDENED, LEAST_SIDE = 1.2, 24
"""A crop is a square, this much wider than the box's longer side, or than so many pixels."""


class ByNames:
    def __init__(self, model: str) -> None:
        self.model = model

    def start(self) -> None:
        checkpoint = locate(self.model)
        from judges.builtin.encoders import TextAndImage

        self._encoder = TextAndImage(checkpoint.folder)
        self._vectors_name = f"builtin-names 1 {checkpoint.version}"
        self._background = self._encoder.texts([f"a photo of {x}." for x in BACKGROUNDS]).mean(0)
        self._meaning = cache(self._embed_label)

    def _embed_label(self, label: str, definition: str | None) -> NDArray[np.float32]:
        name = label.replace("_", " ")
        texts = [f"a photo of a {name}.", *([f"{name}: {definition}"] if definition else [])]
        meaning: NDArray[np.float32] = self._encoder.texts(texts).mean(0)
        return meaning

    async def cast_on_picture(self, docket: Docket, picture: Picture) -> Answer:
        log_odds = await asyncio.to_thread(self._log_odds, docket, picture)
        return Answer(write_ballot(docket, log_odds), self.model)

    def _log_odds(self, docket: Docket, picture: Picture) -> dict[str, float]:
        def embed(boxes: list[XYXY]) -> NDArray[np.float32]:
            image = picture.image()
            return self._encoder.crops(_square_around(image, box) for box in boxes)

        contested = [docket.proposals[name] for group in docket.groups for name in group.contested]
        vectors = picture.embeddings(self._vectors_name, [box.xyxy for box in contested], embed)
        log_odds = {}
        for box, vector in zip(contested, vectors, strict=True):
            label = docket.renamed.get(box.label, box.label)
            meaning = self._meaning(label, docket.definitions.get(box.label))
            lead = float(vector @ (meaning - self._background))
            log_odds[box.id] = self._encoder.sharpness * lead - HEAD_START
        return log_odds


def _square_around(image: Image.Image, box: XYXY) -> Image.Image:
    """Crop a square around a box, unstretched, since the model knows only true proportions."""
    left, top, right, bottom = box
    x, y = (
        min(max((left + right) / 2, 0), image.width),
        min(max((top + bottom) / 2, 0), image.height),
    )
    reach = WIDENED * max(right - left, bottom - top, LEAST_SIDE) / 2
    corner = max(x - reach, 0), max(y - reach, 0)
    return image.crop((*corner, min(x + reach, image.width), min(y + reach, image.height)))
