"""What a reviewer is shown of one question.

It holds no rater's name, no count of raters and no vote, so a spot check looks like any other.
"""

from dataclasses import replace
from typing import Literal

from typing_extensions import TypedDict

from council import geometry, overlap
from council.cases import Box, boxes_digest, digest
from council.geometry import XYXY
from council.objects.model import ImageObject, Kind
from council.shapes import Polygon
from council_app.reviewing.tasks import frame
from council_app.settling import Deriver
from gold.images import upright_size
from gold.store import pictures, questions

MOST_NEARBY = 40
REACH = 2
"""Other objects are shown that come within this many of the question's own lengths."""


class ShownBox(TypedDict):
    label: str
    xyxy: XYXY
    outline: Polygon
    """The rings of its shape. None for a plain box."""
    crowd: bool
    machine: bool
    """A detector proposed it."""


class Neighbour(TypedDict):
    id: str
    boxes: list[ShownBox]
    open: bool


class Question(TypedDict):
    key: str
    id: str
    version: str
    """Changes with its pixels and its options. An answer to an earlier version is refused."""
    kind: Kind
    label: str
    definition: str | None
    options: list[list[ShownBox]]
    """The ways to keep something, numbered from 1. Option 0 is to drop it."""
    lean: Literal["keep", "drop"] | None
    """Whether its suggestion keeps anything. A tie has none, and nor has a spot check."""
    from_detector: bool
    """A detector disagrees with the person here. With no `machine` box, it saw nothing."""
    nearby: list[Neighbour]
    picture: str | None
    """The hash of its bytes, or null where `problem` says why it cannot be shown."""
    problem: str | None
    width: int | None
    height: int | None
    """Of the upright picture."""


class ImageQuestions:
    """One image's objects as they stand now, any of which can be put as a question."""

    def __init__(self, derive: Deriver, key: str, spot_checks: set[tuple[str, str]]) -> None:
        self.key, self._policy, self._spot_checks = key, derive.policy, spot_checks
        # The pixels are read first, since answers that were given on others no longer stand.
        picture = pictures.current(derive.store, key)
        self._pixels = picture.pixels
        outcome = derive(key)
        self.verdict = outcome.verdict
        self.objects = {one.id: one for one in (*self.verdict.objects, *self.verdict.faint)}
        self._frame = frame(derive.store, outcome.evidence.case, "", None)
        self._size = self._frame["width"], self._frame["height"]
        if None in self._size and self._frame["picture"] and picture.path:
            self._size = upright_size(picture.path)
        self._leans = questions.leans_of(derive.store, key)
        # Which of a detector's doubts are asked follows the answers, and so only the index knows.
        self._open = {one.id for one in self.verdict.questions if one.likelihood is None}
        self._open |= {
            name
            for name in self._leans
            if (one := self.objects.get(name)) and one.likelihood is not None and not one.settled_by
        }

    def is_spot_check(self, found: ImageObject) -> bool:
        return bool(found.decided_by) and (self.key, found.id) in self._spot_checks

    def is_asked(self, found: ImageObject) -> bool:
        return not found.answer and (found.id in self._open or self.is_spot_check(found))

    def version(self, found: ImageObject) -> str:
        """Without the labels, which the ID already covers, so that a rename loses no answer."""
        places = [boxes_digest([replace(box, label="")]) for box in found.candidates]
        return digest([self._pixels, places, found.options])[:16]

    def question(self, found: ImageObject) -> Question:
        label = found.candidates[0].label
        return Question(
            key=self.key,
            id=found.id,
            version=self.version(found),
            kind=found.kind,
            label=label,
            definition=self._policy.definition(label) or None,
            options=[[_shown(found.candidates[n]) for n in choice] for choice in found.options],
            lean=None if self.is_spot_check(found) else self._leans.get(found.id) or None,
            from_detector=found.likelihood is not None,
            nearby=[self._neighbour(other) for other in self._around(found)],
            picture=self._frame["picture"],
            problem=self._frame["problem"],
            width=self._size[0],
            height=self._size[1],
        )

    def _around(self, found: ImageObject) -> list[ImageObject]:
        x1, y1, x2, y2 = found.candidates[0].xyxy
        reach = REACH * max(x2 - x1, y2 - y1)
        region = (x1 - reach, y1 - reach, x2 + reach, y2 + reach)
        near = [
            other
            for other in self.verdict.objects
            if other is not found and geometry.intersection(region, other.candidates[0].xyxy)
        ]

        def distance(other: ImageObject) -> float:
            ours, theirs = found.candidates[0].xyxy, other.candidates[0].xyxy
            return sum(abs(a - b) for a, b in zip(ours, theirs, strict=True))

        return sorted(near, key=distance)[:MOST_NEARBY]

    def _neighbour(self, found: ImageObject) -> Neighbour:
        is_open = not found.settled_by or self.is_asked(found)
        boxes = found.candidates[:1] if is_open else found.kept
        return Neighbour(id=found.id, boxes=[_shown(box) for box in boxes], open=is_open)


def _shown(box: Box) -> ShownBox:
    return ShownBox(
        label=box.label,
        xyxy=box.xyxy,
        outline=overlap.outline(box),
        crowd=box.crowd,
        machine=box.support == 0,
    )
