"""A `Question` is all that a reviewer is shown of one object in doubt.

It holds no rater's name, no count of raters and no vote, so a spot check looks like any other.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

from typing_extensions import TypedDict

from council import geometry, overlap
from council.cases import Box, digest, place_of
from council.geometry import XYXY
from council.objects.answers import answer_about, by_place
from council.objects.attributes import is_difficult
from council.objects.model import ImageObject, Kind, QuestionAnswer
from council.shapes import Polygon
from council_app.reviewing.tasks import frame
from council_app.settling import Deriver
from gold.images import upright_size
from gold.store import answers, pictures, questions, reviews

MOST_NEARBY = 40
REACH = 2
"""Other objects are shown that come within this many of the question's own lengths."""


class ShownBox(TypedDict):
    label: str
    xyxy: XYXY
    outline: Polygon
    """These are the rings of its shape. A plain box has none."""
    crowd: bool
    difficult: bool
    machine: bool
    """A detector proposed it."""


class Neighbour(TypedDict):
    id: str
    boxes: list[ShownBox]
    open: bool


class SecondLook(TypedDict):
    """This is what a person decided here, before raters who came later drew it otherwise."""

    reviewer: str | None
    kept: list[ShownBox]
    """These boxes stand. There are none if the object was dropped, or the review lacks it."""
    option: int
    """This option leaves the gold as it is."""
    of_review: bool
    """It was a review of the whole image, and no answer about this object."""


class Question(TypedDict):
    key: str
    id: str
    version: str
    """It changes with its pixels and its options. An answer to an earlier version is refused."""
    kind: Kind
    label: str
    definition: str | None
    options: list[list[ShownBox]]
    """These are the ways to keep something, numbered from 1. Option 0 is to drop it."""
    repeats: bool
    """It may be a settled object over again. Every option shows that object, which always stays.
    Option 1 is that alone, and so means the same as 0."""
    second_look: SecondLook | None
    """It is set where a person has decided already. The image is gold even without an answer."""
    lean: Literal["keep", "drop"] | None
    """This says whether its suggestion keeps anything. A tie or a spot check has no lean."""
    from_detector: bool
    """A detector disagrees with the person here. If no box is `machine`, it saw nothing."""
    nearby: list[Neighbour]
    picture: str | None
    """This is the hash of its bytes, or null where `problem` says why it cannot be shown."""
    problem: str | None
    width: int | None
    height: int | None
    """The width and height are those of the upright picture."""


class ImageQuestions:
    """This holds one image's objects as they stand now, and puts any of them as a question."""

    def __init__(self, derive: Deriver, key: str, spot_checks: set[tuple[str, str]]) -> None:
        self.key, self._policy, self._spot_checks = key, derive.policy, spot_checks
        # The pixels are read first, since answers that were given on others no longer stand.
        picture = pictures.current(derive.store, key)
        self._pixel_digest = picture.pixels
        outcome = derive(key)
        self.verdict, self._store = outcome.verdict, derive.store
        self._case, self._review = outcome.evidence.case, outcome.evidence.review
        faint = [obj for obj in self.verdict.faint if (key, obj.id) not in spot_checks]
        self.objects = {obj.id: obj for obj in (*self.verdict.objects, *faint)}
        self._frame = frame(derive.store, outcome.evidence.case, "", None)
        self._size = self._frame["width"], self._frame["height"]
        if None in self._size and self._frame["picture"] and picture.path:
            self._size = upright_size(picture.path)
        self._leans = questions.leans_of(derive.store, key)
        # Which of a detector's doubts are asked follows the answers, and so only the index knows.
        self._open = {obj.id for obj in self.verdict.questions if obj.likelihood is None}
        self._open |= {
            name
            for name in self._leans
            if (obj := self.objects.get(name)) and obj.likelihood is not None and not obj.settled_by
        }

    @property
    def open_questions(self) -> int:
        return len(self._open)

    def take(self, given: Sequence[QuestionAnswer]) -> None:
        """Note new answers on their own objects. What follows for the others is not worked out."""
        by_place([self.objects[new.question] for new in given], given, self._case, self._policy)
        self._open.difference_update(new.question for new in given)

    def is_spot_check(self, obj: ImageObject) -> bool:
        return bool(obj.decided_by) and (self.key, obj.id) in self._spot_checks

    def is_asked(self, obj: ImageObject) -> bool:
        if obj.answer:
            return obj.second_look
        return obj.id in self._open or self.is_spot_check(obj)

    def version(self, obj: ImageObject) -> str:
        """Return the version that an answer must cite.

        It covers no label, so that a rename refuses no answer. The version of a second look also
        covers the decision that stands, so that only someone who saw that can replace it.
        """
        places = list(map(place_of, obj.candidates))
        version = digest([self._pixel_digest, places, obj.options])[:16]
        if not obj.second_look:
            return version
        revision = self._review.revision if self._review else None
        return f"{version}-{digest([revision, *map(place_of, obj.kept)])[:8]}"

    def answer_keeping(self, about: ImageObject | None, kept: Iterable[Box]) -> QuestionAnswer:
        """Make the answer that keeps these boxes in place of an object, or adds them with none."""
        others = [obj for obj in self.verdict.objects if not about or obj.id != about.id]
        return answer_about(others, about, kept, self._case, self._review)

    def answered_by(self, obj: ImageObject) -> str | None:
        """Return who gave the answer that stands on an object, or else who reviewed the image."""
        given = answers.reviewers(self._store, self.key)
        if obj.answer and obj.answer.question in given and not (self._review and obj.second_look):
            return given[obj.answer.question]
        revisions = reviews.history(self._store, self.key) if self._review else []
        return next(
            (r.reviewer for r in reversed(revisions) if r.review.state == "completed"), None
        )

    def question(self, obj: ImageObject) -> Question:
        label = obj.candidates[0].label
        return Question(
            key=self.key,
            id=obj.id,
            version=self.version(obj),
            kind=obj.kind,
            label=label,
            definition=self._policy.definition(label) or None,
            options=[list(map(_shown, obj.repeated_boxes + boxes)) for boxes in obj.choices],
            repeats=bool(obj.repeats),
            second_look=self._second_look(obj) if obj.second_look else None,
            lean=None if self.is_spot_check(obj) else self._leans.get(obj.id) or None,
            from_detector=obj.likelihood is not None,
            nearby=[self._neighbour(other) for other in self._around(obj)],
            picture=self._frame["picture"],
            problem=self._frame["problem"],
            width=self._size[0],
            height=self._size[1],
        )

    def _second_look(self, obj: ImageObject) -> SecondLook:
        return SecondLook(
            reviewer=self.answered_by(obj),
            kept=list(map(_shown, obj.kept)),
            option=len(obj.options) + 1 if obj.kept else 0,
            of_review=self._review is not None,
        )

    def _around(self, obj: ImageObject) -> list[ImageObject]:
        x1, y1, x2, y2 = obj.candidates[0].xyxy
        reach = REACH * max(x2 - x1, y2 - y1)
        region = (x1 - reach, y1 - reach, x2 + reach, y2 + reach)
        reviewed = [
            ImageObject([], [box], [[]], "raters", (0,), _id=f"review-{n}")
            for n, box in enumerate(
                self._policy.renamed(self._review.boxes) if self._review else ()
            )
        ]
        in_question = {obj.id for obj in (obj, *obj.repeats)}
        near = [
            other
            for other in (*self.verdict.objects, *reviewed)
            if geometry.intersection(region, other.candidates[0].xyxy)
            and other.id not in in_question
        ]

        def distance(other: ImageObject) -> float:
            ours, theirs = obj.candidates[0].xyxy, other.candidates[0].xyxy
            return sum(abs(a - b) for a, b in zip(ours, theirs, strict=True))

        return sorted(near, key=distance)[:MOST_NEARBY]

    def _neighbour(self, obj: ImageObject) -> Neighbour:
        is_open = not obj.settled_by or (self.is_asked(obj) and not obj.second_look)
        boxes = obj.candidates[:1] if is_open else obj.kept
        return Neighbour(id=obj.id, boxes=[_shown(box) for box in boxes], open=is_open)


def _shown(box: Box) -> ShownBox:
    return ShownBox(
        label=box.label,
        xyxy=box.xyxy,
        outline=overlap.outline(box),
        crowd=box.crowd,
        difficult=is_difficult(box),
        machine=box.source == "machine" and box.support == 0,
    )
