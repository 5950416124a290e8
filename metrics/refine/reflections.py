"""Drop detections that are only reflections in the hood of the camera's own vehicle.

The scene streams past and the hood does not, so the hood is the calm stretch at the foot of each
column of pixels. A detection in it goes if one of its label stands above it, about as wide.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from council.arrays import Flags, Floats, Ints
from council.columns import Boxes
from gold.predictions.truth import TruthImage
from metrics.detection.matching import overlapping
from metrics.refine.step import MissingInputError, Refined, Share, Step, StepInput, scores_or_ones

WIDTH, HEIGHT = 160, 120
"""Frames are studied at this size."""
FEWEST_FRAMES, MOST_FRAMES = 20, 500
"""Finding a camera's hood takes at least the first number of frames, and reads at most the second."""
TALLEST = 0.4
"""A calm stretch that takes more of the picture's height than this is scenery, and not a hood."""
MOVING = 5.0
"""Below this standard deviation, in grey levels, a picture shows only its sensor's noise."""


class _Hood(NamedTuple):
    sequence: str
    frames: int
    hood_share: float | None


class Reflections(Step):
    calm: Share = 0.5
    """The hood varies by less than this share of what the median pixel does."""

    def __call__(self, given: StepInput) -> Refined:
        (run,) = given.runs
        hoods: list[_Hood] = []
        # Camera 0 stands for every image without a hood: its hood's edge is infinitely far down.
        camera = np.zeros(len(run.keys), int)
        lines, widths = [np.full(WIDTH, np.inf)], [1]
        for (name, width, height), own in _by_camera(given.images).items():
            keys = [given.images[n].key for n in own[:: ceil(len(own) / MOST_FRAMES)]]
            read = (given.read_grey(key, (WIDTH, HEIGHT)) for key in keys)
            frames, deviation = spread(frame for frame in read if frame is not None)
            top = hood_line(deviation, self.calm)
            hood = float(1 - top.mean() / HEIGHT) if frames >= FEWEST_FRAMES else None
            hoods.append(_Hood(name, frames, hood))
            if hood:
                camera[own] = len(lines)
                lines.append(np.where(top < HEIGHT, top * height / HEIGHT, np.inf))
                widths.append(width)
        if all(hood.hood_share is None for hood in hoods):
            most = max((hood.frames for hood in hoods), default=0)
            raise MissingInputError(
                self,
                f"{FEWEST_FRAMES} pictures of one `sequence` and size, "
                f"and the most it found is {most}",
            )
        of_box = camera[run.image]
        column = run.xyxy[:, ::2].mean(1) * WIDTH / np.array(widths)[of_box]
        reflected = _is_reflection(
            run, np.array(lines)[of_box, column.clip(0, WIDTH - 1).astype(int)]
        )
        return Refined(
            run.take(~reflected),
            {"dropped": int(reflected.sum()), "cameras": [hood._asdict() for hood in hoods]},
        )


def spread(frames: Iterable[Floats]) -> tuple[int, Floats]:
    """Count the frames and find each pixel's standard deviation, in one pass (Welford, 1962)."""
    count, mean, squares = 0, np.zeros((HEIGHT, WIDTH)), np.zeros((HEIGHT, WIDTH))
    for count, frame in enumerate(frames, 1):
        off = frame - mean
        mean += off / count
        squares += off * (frame - mean)
    return count, np.sqrt(squares / max(count - 1, 1))


def _by_camera(images: Sequence[TruthImage]) -> dict[tuple[str, int, int], list[int]]:
    """Group the positions of the images by sequence, width and height."""
    cameras: dict[tuple[str, int, int], list[int]] = {}
    for n, image in enumerate(images):
        if image.sequence is not None and image.width and image.height:
            cameras.setdefault((image.sequence, image.width, image.height), []).append(n)
    return cameras


def hood_line(deviation: Floats, calm: float) -> Ints:
    """Return the hood's first row in each column, or the number of rows where there is no hood."""
    usual, rows = np.median(deviation), len(deviation)
    # Going up from the foot, the hood ends where calm pixels lead the others by most.
    lead = np.cumsum(np.where(deviation[::-1] < calm * usual, 1, -1), axis=0)
    tall = np.where(lead.max(0) > 0, lead.argmax(0) + 1, 0)
    return np.asarray(rows - tall * (tall <= TALLEST * rows) * (usual >= MOVING))


def _is_reflection(run: Boxes, line: Floats) -> Flags:
    """Mark the boxes in the hood that mirror one above. `line` is the hood's top edge at
    each box."""
    top, bottom, score = run.xyxy[:, 1], run.xyxy[:, 3], scores_or_ones(run)
    height = bottom - top
    in_hood = top + height / 4 >= line
    # With every box flattened to a height of 1, IoU compares only their horizontal extents.
    columns = replace(run, xyxy=run.xyxy * (1, 0, 1, 0) + (0, 0, 0, 1), given_area=None)
    low, high = np.flatnonzero(in_hood), np.flatnonzero(~in_hood)
    pairs = overlapping(columns.take(high), columns.take(low), 0.6)
    mirrored, real = low[pairs.detection], high[pairs.truth]
    # A reflection is at most a little taller than its object, and at most twice as confident.
    mirrors = (bottom[real] <= top[mirrored] + height[mirrored] / 4) & (
        height[mirrored] <= 1.25 * height[real]
    )
    return np.isin(np.arange(len(run)), mirrored[mirrors & (2 * score[real] >= score[mirrored])])
