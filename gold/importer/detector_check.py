"""A detector's output is told from a person's work by the scores on its boxes."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import isclose
from pathlib import Path

from council.cases import Box
from council.errors import InputError

SCORED_SHARE = 0.9
"""A detector scores at least this share of its boxes."""
MOST_STEPS = 21
"""People give their confidence in steps of 5% at the finest."""


class Scores:
    """This check collects one PATH's scores for each rater, under "" if the file names none."""

    def __init__(self) -> None:
        self._boxes, self._scored = Counter[str](), Counter[str]()
        self._values: dict[str, set[float]] = defaultdict(set)

    def add(self, rater: str, boxes: Sequence[Box]) -> None:
        self._boxes[rater] += len(boxes)
        if values := [score for box in boxes if (score := _score(box)) is not None]:
            self._scored[rater] += len(values)
            if len(self._values[rater]) <= MOST_STEPS:
                self._values[rater].update(values)

    def refuse_detector(self, path: Path) -> None:
        for rater, scored in self._scored.items():
            values, boxes = self._values[rater], self._boxes[rater]
            is_scored = scored >= SCORED_SHARE * boxes and (len(values) > 1 or scored >= 5)
            if is_scored and not _look_human(values, is_team=len(self._scored) > 1):
                whose = f" by {rater!r}" if rater else ""
                raise InputError(
                    path,
                    None,
                    f"this looks like a detector's output: {scored:,} of {boxes:,} boxes{whose} "
                    "have a score. As a rater or as gold, it would grade itself. "
                    f"`council challenge {path} --model NAME` checks the annotations against "
                    "it, and `council predictions add` stores it for scoring. If a person drew "
                    "or checked these boxes, say --human",
                )


def _score(box: Box) -> float | None:
    """Return a box's score. Formats with no field for it, such as CVAT's, have it as an attribute."""
    if box.score is not None or not box.attributes:
        return box.score
    try:
        score = float(box.attributes.get("score", box.attributes.get("confidence", "")))
    except (TypeError, ValueError, OverflowError):
        return None
    return score if 0 <= score <= 1 else None


def _look_human(values: set[float], *, is_team: bool) -> bool:
    """Say whether scores are a tool's default, or the steps in which people say how sure they are."""
    if all(value % 1 == 0 and -1 <= value <= 10 for value in values):
        return True
    certain = 100 if max(values) > 1 else 1
    steps = [20 * value / certain for value in values]
    is_round = all(isclose(step, round(step), abs_tol=1e-6) for step in steps)
    return is_round and (is_team or (certain in values and len(values) <= 5))
