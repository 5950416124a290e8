"""A plugin can be given the picture itself in place of panels, and examples to learn from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import TYPE_CHECKING, Protocol

from council.cases import Box
from council.geometry import XYXY

if TYPE_CHECKING:  # Every command loads this, and few need Pillow or NumPy.
    import numpy as np
    from numpy.typing import ArrayLike, NDArray
    from PIL import Image


class EmbeddingCache(Protocol):
    """It keeps one picture's vectors, under the name of what computed them and the box."""

    def read(self, name: str) -> dict[XYXY, bytes]: ...

    def write(self, name: str, vectors: Mapping[XYXY, bytes]) -> None: ...


@dataclass(frozen=True, slots=True)
class Picture:
    """This is an image at full resolution, upright and in RGB, and blanked under `redact`."""

    sha256: str
    """Files with the same pixels have the same hash."""
    size: tuple[int, int]
    image: Callable[[], Image.Image]
    """Each call decodes the file again, or raises BadRequest if the file proves to be broken."""
    cache: EmbeddingCache | None = None

    def crops(self, boxes: Sequence[XYXY], context: float = 0.0) -> list[Image.Image]:
        """Cut out each box, widened by the share `context`. Beyond the picture, a crop is black."""
        image = self.image()
        return [image.crop(window(box, self.size, context)) for box in boxes]

    def embeddings(
        self, name: str, boxes: Sequence[XYXY], compute: Callable[[list[XYXY]], ArrayLike]
    ) -> NDArray[np.float32]:
        """Return a row for each box, and call `compute` only for boxes that are new under `name`.

        The project keeps the rows, at half precision, until the image is removed. So `name` must
        change with anything that changes them, such as the model's weights.
        """
        import numpy as np

        known = self.cache.read(name) if self.cache else {}
        if new := [box for box in dict.fromkeys(boxes) if box not in known]:
            rows = np.asarray(compute(new)).astype("<f2")
            computed = {box: row.tobytes() for box, row in zip(new, rows, strict=True)}
            if self.cache:
                self.cache.write(name, computed)
            known |= computed
        return np.array([np.frombuffer(known[box], "<f2") for box in boxes], np.float32)


def window(box: XYXY, size: tuple[int, int], context: float) -> tuple[int, int, int, int]:
    """Return the whole pixels of a box with its context. They may reach past the picture's edge."""
    edges = []
    for low, high, end in ((box[0], box[2], size[0]), (box[1], box[3], size[1])):
        low, high = (min(max(x, 0), end) for x in (low, high))
        margin = (high - low) * context / 2
        start = floor(low - margin)
        edges.append((start, max(ceil(high + margin), start + 1)))
    (left, right), (top, bottom) = edges
    return left, top, right, bottom


@dataclass(frozen=True, slots=True)
class Example:
    """An example holds what is known of one image, without any suggestion that `finish` took."""

    picture: Picture
    boxes: Sequence[Box]
    """The raters, the judges or a person settled these. Their labels have their present names."""
    dropped: Sequence[XYXY]
    """A person said that no object is in these."""
    drawn: Sequence[XYXY]
    """These are all the boxes that anyone drew or proposed, whether they are settled or not."""
