"""All that one image's verdict and record are derived from, with the policy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from council.advice import add_advice
from council.cases import Case
from council.cast import CastBallot, Seat, voters
from council.challenge import Challenge
from council.docket import Docket
from council.objects.model import QuestionAnswer
from council.policy import Policy
from council.review import Review
from council.routes import Ballots, resolve
from council.rules import CURRENT, Rules
from council.verdict import Verdict


@dataclass(slots=True)
class Evidence:
    case: Case
    review: Review | None = None
    seats: Sequence[Seat] = ()
    ballots: Sequence[CastBallot | None] = ()
    """One for each seat, where the image has a docket."""
    answers: Sequence[QuestionAnswer] = ()
    challenge: Challenge | None = None
    rules: Rules = field(default_factory=lambda: CURRENT)
    """Evidence that was read from a release is settled by that release's rules."""

    def resolve(
        self,
        policy: Policy,
        find_ballots: Callable[[Docket], Sequence[CastBallot | None]] | None = None,
    ) -> Verdict:
        """`find_ballots` is called if the image has a docket, and what it finds becomes evidence."""

        advisers = len(self.seats) - len(voters(self.seats))

        def raw(docket: Docket) -> Ballots:
            if find_ballots:
                self.ballots = find_ballots(docket)
            if not any(counted := self.ballots[: len(self.ballots) - advisers]):
                return ()
            texts = [cast.raw if cast else None for cast in counted]
            # Beside an empty seat, a single model's votes are read but can never make a quorum.
            return [*texts, None] if len(texts) == 1 else texts

        verdict = resolve(
            self.case,
            raw,
            policy,
            review=self.review,
            answers=self.answers,
            challenge=self.challenge,
            rules=self.rules,
        )
        if any(self.ballots):
            voting = len(self.ballots) - advisers
            add_advice(verdict, voting, self.ballots[voting:])
            if voting == 0 or (voting == 1 and self.ballots[0]):
                verdict.keep_from_judges("advice_only")
        return verdict
