"""What the rules make of one image, and how."""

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
    """Why it goes to review, sorted; empty when it is resolved."""
    mapping: Sequence[tuple[str, ...]] = ()
    """For GT-003: the labels that were taken as one."""
    docket: Docket | None = None
    """Set when there is something for the judges to vote on."""
    ballots: Sequence[Ballot | None] = ()
    decisions: Sequence[Decision] = ()
    objects: Sequence[ImageObject] = ()
    """Every object that somebody drew, where the image was settled object by object."""
    answers: Sequence[QuestionAnswer] = ()
    """The stored answers that count on the image as it is now."""
    faint: Sequence[ImageObject] = ()
    """Faint detections that raise no doubt, but which the answers may yet make worth asking."""
    challenge: Challenge | None = None
    """The detector's, where one was held against the image."""
    lapsed_challenge: Challenge | None = None
    """One that was made of other boxes than the image has now, if the gold keeps a box of it."""
    compared: Sequence[Annotation] = field(default=(), repr=False, compare=False)
    """The annotations that the published routes compared whole, under the labels that they used."""

    @property
    def is_gold(self) -> bool:
        return self.method_id in GOLD_METHODS

    @property
    def questions(self) -> list[ImageObject]:
        """Return the objects that can be asked, with those that took their suggestion.

        An image that was finished, or that a detector doubts, has some and is gold.
        """
        unanswered = (x for x in self.objects if x.settled_by in (None, "suggestion"))
        return [x for x in unanswered if x.reason != BEYOND_LIMIT]

    @property
    def second_looks(self) -> list[ImageObject]:
        """Return the objects on which later raters contradict a person. They hold no gold back."""
        return [obj for obj in self.objects if obj.second_look]

    @property
    def awaits_ballots(self) -> bool:
        if not self.is_gold:
            return self.reasons == [AWAITING_BALLOTS]
        return any(found.reason == AWAITING_BALLOTS for found in self.questions)

    def keep_from_judges(self, reason: str) -> None:
        """Send what awaits ballots to a person instead."""
        if self.reasons == [AWAITING_BALLOTS]:
            self.reasons = [reason]
        for found in self.objects:
            if found.reason == AWAITING_BALLOTS:
                found.reason = reason
