"""An object on an image has the raters who drew it, the boxes that could be gold, and who chose."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from council import overlap, pairing
from council.cases import Box, Model, Name, SettledBy, boxes_digest
from council.identity import Size, identity
from council.objects.attributes import Dissent, is_difficult

Kind = Literal["object", "label", "flag", "outline", "split", "difficult"]
"""These are the kinds of question.

In order, they ask whether something is an object, which label it has, whether it is a crowd, which
outline is right, whether it is one object or two, and whether it is difficult.
"""
Choice = tuple[int, ...]
"""A choice lists the positions of the candidates that are kept. If it is empty, nothing is there."""
Scores = tuple[float, ...]
"""A seat gives each of an object's candidates a score from 0 to 1."""


class QuestionAnswer(Model):
    """A person's answer is about one place in a picture, and outranks the raters and the judges."""

    question: Name
    """The object had this `id` when it was asked about."""
    boxes: tuple[Box, ...] = ()
    """The person kept these boxes, under the labels that they chose."""
    shown: tuple[Box, ...] = ()
    """The person chose among these boxes. Answers of rules version 2 stored none."""
    beside: tuple[Box, ...] = ()
    """These boxes of other objects overlapped those shown. The answer is never about them."""
    replaces: tuple[str, ...] = ()
    """This names the earlier marks that stood on the object when the answer was given."""
    on_difficult: bool = False
    """The person also chose whether the kept box is `difficult`."""
    size: Size = (None, None)
    revision: int | None = None
    """A second look at a reviewed image adds to the review with this revision."""
    votes_seen: bool = False
    """The person had been shown how the judges voted on this object."""


def outline_only(box: Box) -> Box:
    """Return what an answer stores of a box that it did not keep: no attribute, score or track."""
    shape = box.polygon, box.rotated, box.mask
    return Box(box.label, box.xyxy, None, None, box.crowd, None, None, None, *shape, box.settled_by)


@dataclass(slots=True)
class ImageObject:
    """An object is a question until somebody settles it.

    A question may prove to hold two objects.
    """

    members: list[tuple[int, Box]]
    """These are the boxes that raters drew of it, each with the rater's position in `case.raters`."""
    candidates: list[Box]
    """These boxes could be gold. There is one for each rival label or outline."""
    supporters: list[list[int]]
    """This lists, for each candidate, the raters who drew the object that way."""
    decided_by: Literal["raters", "judges", "suggestion"] | None = None
    decided: Choice = ()
    """This and `decided_by` are the outcome before any person's answer."""
    narrow: bool = False
    """The raters settled it by one vote, or with loose boxes."""
    kind: Kind = "object"
    options: Sequence[Choice] = ((0,),)
    """These are the choices that keep something, likeliest first.

    If the object `repeats` another, the first choice keeps nothing.
    """
    repeats: Sequence["ImageObject"] = field(default=(), repr=False)
    """It nearly coincides with these settled objects, and is one of them or a second object."""
    rivals: Sequence[tuple[int, int]] = ()
    """The judges may keep at most one candidate of each of these pairs."""
    answer: QuestionAnswer | None = None
    second_look: bool = False
    """Later raters contradict its answer. The answer stands, and a person may look again."""
    reason: str | None = None
    """This says why it is open."""
    outvoted: Sequence[tuple[Kind, list[int]]] = ()
    """If the raters settled it, this says on what some of them were outvoted, and who."""
    dissent: Sequence[Dissent] = ()
    """If the raters settled it, its majority differed on these attributes."""
    proposals: Sequence[str] = ()
    """The candidates have these IDs on the docket, if they are on it."""
    votes: Sequence[Choice | None] = ()
    """This holds each seat's choice, or None if it was unsure, abstained or has not answered."""
    scores: Sequence[Scores | None] = ()
    """This holds each seat's scores in the order of `votes`, or None where it gave none."""
    likelihood: float | None = None
    """If it is a detector's doubt, this is the chance that the annotation is wrong here."""
    score: float | None = None
    """If it is a detector's doubt, this is the score of the detection, where there is one."""
    chance: float | None = None
    """If it took its suggestion, the model gave that suggestion this chance of being right."""
    _id: str | None = None

    @property
    def id(self) -> str:
        """Return a digest of the raters' boxes of this object.

        No other box on the image changes it.
        """
        if self._id is None:
            machine = [box for box in self.candidates if box.support == 0]
            self._id = boxes_digest([box for _, box in self.members] + machine)[:20]
        return self._id

    @id.setter
    def id(self, value: str) -> None:
        self._id = value

    @property
    def settled_by(self) -> SettledBy | None:
        return "reviewer" if self.answer else self.decided_by

    @property
    def kept(self) -> list[Box]:
        """Return the object's gold boxes."""
        if self.answer:
            return [self._as_answered(box) for box in self.answer.boxes]
        if (by := self.decided_by) in ("judges", "suggestion"):
            chosen = [self.candidates[n] for n in self.decided]
            return [replace(box, settled_by=by, chance=self.chance) for box in chosen]
        return [self.candidates[0]] if self.decided else []

    def answered(self, choice: Choice, label: str | None = None) -> QuestionAnswer:
        """Make the answer that keeps these candidates, under another label if one is given.

        It knows nothing of the image's other objects. `answers.answer_about` makes one that does.
        """
        boxes = [self.candidates[n] for n in choice]
        return QuestionAnswer(
            question=self.id,
            boxes=tuple(replace(box, label=label or box.label) for box in boxes),
            shown=tuple(map(outline_only, self.shown)),
            on_difficult=self.asks_difficult,
        )

    def candidate_of(self, rater: int, box: Box) -> int:
        """Return the position of the candidate that a rater's box counts for."""
        theirs = [n for n, raters in enumerate(self.supporters) if rater in raters]
        return max(theirs, key=lambda n: overlap.iou(box, self.candidates[n]), default=0)

    @property
    def shown(self) -> list[Box]:
        """Return every box that a new answer would be about, with those of the answer so far."""
        if not self.answer:
            return list(self.candidates)
        known = set(map(identity, self.candidates))
        earlier = {identity(box): box for box in (*self.answer.shown, *self.answer.boxes)}
        return self.candidates + [box for name, box in earlier.items() if name not in known]

    @property
    def choices(self) -> list[list[Box]]:
        """Return the boxes that each option keeps.

        A second look also offers what stands now. Where that and the raters' box may be different
        objects, it offers both together too.
        """
        choices = [[self.candidates[n] for n in option] for option in self.options]
        if self.second_look and (kept := self.kept):
            apart = not any(pairing.fits(kept, choices[0]))
            choices += [kept, choices[0] + kept] if apart else [kept]
        return choices

    @property
    def repeated_boxes(self) -> list[Box]:
        """Return the boxes of the objects that it repeats, without any that a person dropped."""
        return [
            box
            for twin in self.repeats
            for box in (twin.kept if twin.settled_by else twin.candidates[:1])
        ]

    @property
    def asks_difficult(self) -> bool:
        """Say whether a person chooses between one box that is `difficult` and the same that is not."""
        return self.kind == "difficult" and len(set(map(is_difficult, self.candidates))) > 1

    def _as_answered(self, box: Box) -> Box:
        """Return a kept box as gold. From rules version 3, `answers.by_place` has done that."""
        if box.settled_by == "reviewer":
            return box
        same = [c for c in self.candidates if (c.xyxy, c.crowd) == (box.xyxy, box.crowd)]
        alike = [c for c in same if c.polygon == box.polygon and c.mask == box.mask]
        known = next((c for c in alike if c.label == box.label), alike[0] if alike else box)
        return replace(known, label=box.label, settled_by="reviewer", unchecked=False, chance=None)
