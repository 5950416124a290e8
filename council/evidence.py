"""An image's verdict and record are derived from its evidence and the policy, and from nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from council.advice import add_advice
from council.cases import Case
from council.cast import CastBallot, Seat, voters
from council.challenge import Challenge
from council.objects.model import QuestionAnswer
from council.objects.suggestions import AcceptedSuggestion
from council.pictures import JudgePicture
from council.policy import Policy
from council.review import Review
from council.routes import resolve
from council.rules import CURRENT, Rules
from council.verdict import Verdict


@dataclass(slots=True)
class Evidence:
    case: Case
    review: Review | None = None
    seats: Sequence[Seat] = ()
    ballots: Sequence[CastBallot | None] = ()
    """If the image has a docket, each seat has one entry here."""
    answers: Sequence[QuestionAnswer] = ()
    challenge: Challenge | None = None
    suggestions: Sequence[AcceptedSuggestion] = ()
    rules: Rules = field(default_factory=lambda: CURRENT)
    """Evidence that was read from a release is settled by that release's rules."""
    picture: JudgePicture | str | None = None
    """This is what judges would be shown, or the reason why they are not. None means unchecked."""
    picture_size: tuple[int, int] | None = None
    """Only `council.outcome.settle` reads this and `picture`, and a release holds neither."""

    def resolve(self, policy: Policy) -> Verdict:
        """Apply the rules. The ballots are taken to have been cast on the image's docket."""
        voting, texts = 0, []
        if any(self.ballots):
            voting = len(self.ballots) - len(self.seats) + len(voters(self.seats))
        if any(self.ballots[:voting]):
            texts = [cast.raw if cast else None for cast in self.ballots[:voting]]
            # Beside an empty seat, a single model's votes are read but can never make a quorum.
            texts += [None] * (voting == 1)
        verdict = resolve(
            self.case,
            texts,
            policy,
            review=self.review,
            answers=self.answers,
            challenge=self.challenge,
            suggestions=self.suggestions,
            rules=self.rules,
        )
        if any(self.ballots):
            add_advice(verdict, voting, self.ballots[voting:])
            if voting == 0 or (voting == 1 and self.ballots[0]):
                verdict.keep_from_judges("advice_only")
        return verdict
