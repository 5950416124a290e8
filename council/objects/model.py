"""One object on an image: who drew it, what could be gold for it, and who settled that."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from council import overlap, pairing
from council.cases import Box, Model, Name, SettledBy, boxes_digest
from council.identity import Size, identity
from council.objects.attributes import Dissent, is_difficult

Kind = Literal["object", "label", "flag", "outline", "split", "difficult"]
"""Is it an object, which label, is it a crowd, which outline, one object or two, is it difficult?"""
Choice = tuple[int, ...]
"""Positions among an object's candidates. With none, nothing is there."""
Scores = tuple[float, ...]
"""One seat's score for each of an object's candidates, from 0 to 1."""


class QuestionAnswer(Model):
    """A person's word on one place in a picture. It wins over the raters' and the judges'."""

    question: Name
    """The `id` that the object had when it was asked about."""
    boxes: tuple[Box, ...] = ()
    """The candidates that were kept, under the labels that the person chose."""
    shown: tuple[Box, ...] = ()
    """The boxes that the person chose among. Answers of rules version 2 stored none."""
    beside: tuple[Box, ...] = ()
    """The boxes of other objects that overlapped those. The answer is never about them."""
    replaces: tuple[str, ...] = ()
    """The names of the earlier marks that stood on the object when this answer was given."""
    on_difficult: bool = False
    """The person also chose whether the kept box is `difficult`."""
    size: Size = (None, None)
    revision: int | None = None
    """Set on a second look at a reviewed image: the revision of the review that it adds to."""
    votes_seen: bool = False
    """The person had been shown how the judges voted on this object."""


def outline_only(box: Box) -> Box:
    """Return what an answer stores of a box that it did not keep: no attribute, score or track."""
    shape = box.polygon, box.rotated, box.mask
    return Box(box.label, box.xyxy, None, None, box.crowd, None, None, None, *shape, box.settled_by)


@dataclass(slots=True)
class ImageObject:
    """While nobody has settled it, it is a question. It may then stand for one object or two."""

    members: list[tuple[int, Box]]
    """Each box that a rater drew of it, with the rater's position in `case.raters`."""
    candidates: list[Box]
    """The boxes that could be gold: one for each rival label or outline."""
    supporters: list[list[int]]
    """For each candidate, the raters who drew it so."""
    decided_by: Literal["raters", "judges", "suggestion"] | None = None
    decided: Choice = ()
    """These two hold what stands without a person."""
    narrow: bool = False
    """The raters settled it by one vote, or with loose boxes."""
    kind: Kind = "object"
    options: Sequence[Choice] = ((0,),)
    """The ways to keep something, likeliest first. Beside `repeats`, the first keeps nothing."""
    repeats: Sequence["ImageObject"] = field(default=(), repr=False)
    """The settled objects that it nearly coincides with. It is one of those, or a second object."""
    rivals: Sequence[tuple[int, int]] = ()
    """Pairs of candidates of which the judges may keep one at most."""
    answer: QuestionAnswer | None = None
    second_look: bool = False
    """Raters who came later contradict its answer. That stands, and a person may look again."""
    reason: str | None = None
    """Why it is open."""
    outvoted: Sequence[tuple[Kind, list[int]]] = ()
    """Where the raters settled it: on what some were outvoted, and who."""
    dissent: Sequence[Dissent] = ()
    """Where the raters settled it: the attributes on which its majority differed."""
    proposals: Sequence[str] = ()
    """The candidates' IDs on the docket, if they are on it."""
    votes: Sequence[Choice | None] = ()
    """What each seat would keep. None where it was unsure, abstained or has not answered."""
    scores: Sequence[Scores | None] = ()
    """Each seat's scores, in the order of `votes`. None where it gave none."""
    likelihood: float | None = None
    """For a detector's doubt: the chance that the annotation is wrong here."""
    score: float | None = None
    """For a detector's doubt: the score of its detection, if it has one."""
    chance: float | None = None
    """Where it took its suggestion: the chance that the model gave that."""
    _id: str | None = None

    @property
    def id(self) -> str:
        """It follows from the raters' boxes of this object, and from nothing else on the image."""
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
        """Its gold boxes."""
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
        """Return the boxes that each option keeps. A second look also offers what stands now, and
        that beside the raters' box where the two may be different objects."""
        choices = [[self.candidates[n] for n in option] for option in self.options]
        if self.second_look and (kept := self.kept):
            apart = not any(pairing.fits(kept, choices[0]))
            choices += [kept, choices[0] + kept] if apart else [kept]
        return choices

    @property
    def repeated_boxes(self) -> list[Box]:
        """Return the boxes of the objects that it repeats, without any that a person dropped."""
        return [b for x in self.repeats for b in (x.kept if x.settled_by else x.candidates[:1])]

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
