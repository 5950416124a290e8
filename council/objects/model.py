"""One object on an image: who drew it, what could be gold for it, and who settled that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from council.cases import Box, Model, Name, SettledBy, boxes_digest

Kind = Literal["object", "label", "flag", "outline", "split"]
"""What is asked: is it an object, which label, is it a crowd, which outline, one object or two."""
Choice = tuple[int, ...]
"""Positions among an object's candidates. With none, nothing is there."""
Scores = tuple[float, ...]
"""One seat's score for each of an object's candidates, from 0 to 1."""


class QuestionAnswer(Model):
    """A person's word on one object. It wins over the raters' and the judges'."""

    question: Name
    """The object's `id`."""
    boxes: tuple[Box, ...] = ()
    """The candidates that were kept, under the labels that the person chose."""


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
    """The ways to keep something, likeliest first."""
    rivals: Sequence[tuple[int, int]] = ()
    """Pairs of candidates of which the judges may keep one at most."""
    answer: QuestionAnswer | None = None
    reason: str | None = None
    """Why it is open."""
    outvoted: Sequence[tuple[Kind, list[int]]] = ()
    """Where the raters settled it: on what some were outvoted, and who."""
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
        """The answer that keeps these candidates, under another label if one is given."""
        boxes = [self.candidates[n] for n in choice]
        return QuestionAnswer(
            question=self.id, boxes=tuple(replace(b, label=label or b.label) for b in boxes)
        )

    def _as_answered(self, box: Box) -> Box:
        """Attributes and support are the candidate's as it is now, where it is still one."""
        same = [c for c in self.candidates if (c.xyxy, c.crowd) == (box.xyxy, box.crowd)]
        alike = [c for c in same if c.polygon == box.polygon and c.mask == box.mask]
        known = next((c for c in alike if c.label == box.label), alike[0] if alike else box)
        return replace(known, label=box.label, settled_by="reviewer", unchecked=False, chance=None)
