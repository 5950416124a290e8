"""The votes of seats that only advise, and the scores that any seat gives beside its votes."""

from collections.abc import Sequence

from council.ballots import Ballot, GroupVote, read_ballot
from council.cast import CastBallot
from council.docket import Docket
from council.objects.judging import choice_of
from council.objects.model import ImageObject, Scores
from council.verdict import Verdict


def add_advice(verdict: Verdict, voters: int, advice: Sequence[CastBallot | None]) -> None:
    """Note the advisers' ballots on a verdict that was reached without them. It changes no decision.

    They are listed after the ballots of the `voters`, as their seats are.
    """
    if (docket := verdict.docket) is None:
        return
    if advice:
        counted = [*verdict.ballots, *[None] * voters][:voters]
        verdict.ballots = counted + [read_ballot(c.raw, docket) if c else None for c in advice]
    for found in verdict.objects:
        if found.proposals:
            if advice:
                found.votes = [choice_of(found, docket, ballot) for ballot in verdict.ballots]
            found.scores = [_scores(found, docket, ballot) for ballot in verdict.ballots]


def _scores(found: ImageObject, docket: Docket, ballot: Ballot | None) -> Scores | None:
    """Return a seat's score for each candidate of an object, or None unless it gave them all."""
    scores = []
    for box in found.proposals:
        entry = ballot.get(docket.proposals[box].group) if ballot else None
        if not isinstance(entry, GroupVote) or box not in entry.scores:
            return None
        scores.append(entry.scores[box])
    return tuple(scores)
