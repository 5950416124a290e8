"""A verdict is what the rules make of one image, and how they got there."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from council.ballots import Ballot
from council.cases import Annotation, Box, Ratings
from council.challenge import BEYOND_LIMIT, Challenge
from council.docket import Docket
from council.methods import AWAITING_BALLOTS, GOLD_METHODS, Method
from council.objects.model import ImageObject, QuestionAnswer
from council.votes import Decision


@dataclass(slots=True)
class Verdict:
    method_id: Method
    origin: str | None = None
    boxes: list[Box] = field(default_factory=list)
    ratings: Ratings = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    """These say why the image goes to review. They are sorted, and empty once it is resolved."""
    mapping: Sequence[tuple[str, ...]] = ()
    """Under GT-003, these labels were taken as one."""
    docket: Docket | None = None
    """It is set when there is something for the judges to vote on."""
    ballots: Sequence[Ballot | None] = ()
    decisions: Sequence[Decision] = ()
    objects: Sequence[ImageObject] = ()
    """If the image was settled object by object, this lists every object that somebody drew."""
    answers: Sequence[QuestionAnswer] = ()
    """These stored answers count on the image as it is now."""
    faint: Sequence[ImageObject] = ()
    """These faint detections raise no doubt, but answers may yet make them worth asking about."""
    challenge: Challenge | None = None
    """It is set if a detector was held against the image."""
    lapsed_challenge: Challenge | None = None
    """This challenge checked other boxes than the image has now, yet gave the gold a box."""
    compared: Sequence[Annotation] = field(default=(), repr=False, compare=False)
    """The published routes compared these annotations whole, under the labels that they used."""

    @property
    def is_gold(self) -> bool:
        return self.method_id in GOLD_METHODS

    @property
    def questions(self) -> list[ImageObject]:
        """Return the objects that can be asked, with those that took their suggestion.

        An image that was finished, or that a detector doubts, has some and is gold.
        """
        unanswered = (obj for obj in self.objects if obj.settled_by in (None, "suggestion"))
        return [obj for obj in unanswered if obj.reason != BEYOND_LIMIT]

    @property
    def second_looks(self) -> list[ImageObject]:
        """Return the objects on which later raters contradict a person. They hold no gold back."""
        return [obj for obj in self.objects if obj.second_look]

    @property
    def awaits_ballots(self) -> bool:
        if not self.is_gold:
            return self.reasons == [AWAITING_BALLOTS]
        return any(obj.reason == AWAITING_BALLOTS for obj in self.questions)

    def keep_from_judges(self, reason: str) -> None:
        """Send what awaits ballots to a person instead."""
        if self.reasons == [AWAITING_BALLOTS]:
            self.reasons = [reason]
        for obj in self.objects:
            if obj.reason == AWAITING_BALLOTS:
                obj.reason = reason
