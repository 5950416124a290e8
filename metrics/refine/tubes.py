"""Rescore each detection by how steady its track is.

    score × √(presence × label × size)

presence  the share of the frames from its track's first to its last in which the track is seen,
          counting at least `length` frames, so that a flash is not steady
label     the share of the track that has this detection's label
size      the smaller over the larger of its side (√area) and that of the track's detection just
          before or after it, whichever is more alike
"""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from council.arrays import Floats, Ints
from metrics.refine.step import (
    MissingInputError,
    Refined,
    Step,
    StepInput,
    required_scores,
    sequences,
)


class Tubes(Step):
    length: Annotated[int, Field(ge=1)] = 5
    """A track of fewer frames than this has its scores lowered."""

    def __call__(self, given: StepInput) -> Refined:
        (run,) = given.runs
        score = required_scores(self, run).copy()
        # Time is counted in the release's own frames: the run saw none of those between them.
        sequence, time, frames = np.full((3, len(run.keys)), -1)
        for n, images in enumerate(sequences(self, given.images)):
            sequence[images], time[images], frames[images] = n, range(len(images)), len(images)
        rows = np.flatnonzero(sequence[run.image] >= 0)
        if run.track is None or not (run.track[rows] >= 0).any():
            raise MissingInputError(
                self, "a tracker's run, and no box in a sequence has a `track_id`"
            )
        # A box that the tracker gave to no track is a track of its own.
        named = np.where(run.track[rows] >= 0, run.track[rows], -1 - rows)
        order = np.lexsort((time[run.image[rows]], named, sequence[run.image[rows]]))
        rows, named, image = rows[order], named[order], run.image[rows[order]]
        starts = np.append(True, (np.diff(named) != 0) | (np.diff(sequence[image]) != 0))
        track, first = np.cumsum(starts) - 1, np.flatnonzero(starts)

        seen = np.bincount(track, starts | (np.diff(time[image], prepend=0) != 0))
        span = np.maximum.reduceat(time[image], first) - time[image[first]] + 1
        presence = seen / np.maximum(span, np.minimum(self.length, frames[image[first]]))
        label = _occurrences(track * len(run.labels) + run.label[rows]) / _occurrences(track)
        score[rows] *= np.sqrt(
            presence[track] * label * _size_ratio(np.sqrt(run.area[rows]), track)
        )
        findings = {"tracks": len(first), "seen_in_one_frame": int((seen == 1).sum())}
        return Refined(replace(run, score=score), findings)


def _occurrences(values: Ints) -> Ints:
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[which]


def _size_ratio(side: Floats, track: Ints) -> Floats:
    """Return each detection's `size` factor. The rows must be in order of track, then time."""
    smaller, larger = np.minimum(side[1:], side[:-1]), np.maximum(side[1:], side[:-1])
    ratio = np.divide(smaller, larger, out=np.ones_like(larger), where=larger > 0)
    ratio[np.diff(track) != 0] = np.nan
    return np.asarray(
        np.nan_to_num(np.fmax(np.append(ratio, np.nan), np.append(np.nan, ratio)), nan=1)
    )
