"""This module notes on a verdict the votes of seats that only advise, and every seat's scores."""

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
        verdict.ballots = counted + [
            read_ballot(cast.raw, docket) if cast else None for cast in advice
        ]
    for obj in verdict.objects:
        if obj.proposals:
            if advice:
                obj.votes = [choice_of(obj, docket, ballot) for ballot in verdict.ballots]
            obj.scores = [_scores(obj, docket, ballot) for ballot in verdict.ballots]


def _scores(obj: ImageObject, docket: Docket, ballot: Ballot | None) -> Scores | None:
    """Return a seat's score for each candidate of an object, or None unless it gave them all."""
    scores = []
    for box in obj.proposals:
        entry = ballot.get(docket.proposals[box].group) if ballot else None
        if not isinstance(entry, GroupVote) or box not in entry.scores:
            return None
        scores.append(entry.scores[box])
    return tuple(scores)
