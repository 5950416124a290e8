"""These rules concern an image's picture. They are given facts about it, and never open it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from council.cases import Box, Case
from council.geometry import XYXY, area, intersection

MOST_HIDDEN = 0.25
"""With more of a box blanked than this, judges would vote on the blank and not on the object."""


class JudgePicture(NamedTuple):
    """The judges are shown this file for an image."""

    file: str | Path
    sha256: str
    """This hashes the first file seen with these pixels, so new metadata sets no ballot aside."""

    @property
    def path(self) -> Path:
        return Path(self.file)


def hides(blanks: Sequence[XYXY], boxes: Iterable[XYXY]) -> bool:
    """Say whether redaction blanked too much of any box.

    Blanks that overlap count twice, which errs towards a person.
    """
    return any(
        sum(intersection(blank, box) for blank in blanks) > MOST_HIDDEN * area(box) for box in boxes
    )


def fits(case: Case, boxes: Iterable[Box], size: tuple[int, int]) -> bool:
    """Say whether the case states this size or, if it states none, the boxes lie within it."""
    width, height = size
    if (case.width or width, case.height or height) != size:
        return False
    if case.width and case.height:
        return True
    return not any(box.xyxy[2] > width + 1 or box.xyxy[3] > height + 1 for box in boxes)
