"""The proceedings are the part of a record that describes the judges' vote."""

from collections.abc import Iterator, Sequence

from council.ballots import GroupVote
from council.cast import CastBallot, Seat
from council.docket import Docket
from council.evidence import Evidence
from council.record.fields import (
    BoxVote,
    JudgeFields,
    Proceedings,
    RaterFields,
    SeatVote,
    SourceProposal,
)
from council.verdict import Verdict


def proceedings(
    evidence: Evidence, verdict: Verdict, sources: Sequence[RaterFields] = ()
) -> Proceedings:
    """Describe what the judges were asked and how they voted. It is empty if there is no docket.

    Without `sources`, it does not say who drew what.
    """
    docket = verdict.docket
    if docket is None:
        return {}
    seats = list(zip(evidence.seats, evidence.ballots, strict=False))
    advisers = [n for n, seat in enumerate(evidence.seats) if seat.advises]
    fields: Proceedings = {
        "judges": [_judge(seat, cast) for seat, cast in seats],
        "source_proposals": list(_proposals(docket, verdict, sources)),
        "human_agreements": {
            "label_mapping": {p.label: p.group for p in docket.proposals.values()},
            "locked_instances": [{"id": box, "partners": p} for box, p in docket.locks.items()],
        },
        "label_decisions": {
            group.name: {
                "all_human": group.all_human,
                "ballots": [
                    _vote(
                        seat, ballot[group.name] if ballot else None, with_scores=seat in advisers
                    )
                    for seat, ballot in enumerate(verdict.ballots[: len(seats) or None])
                ],
                "decisions": [
                    {
                        "step": d.step,
                        "outcome": d.outcome,
                        "rule": d.rule,
                        "proposals": d.boxes,
                        "judges": d.seats,
                    }
                    for d in verdict.decisions
                    if d.group == group.name
                ],
            }
            for group in docket.groups
        },
    }
    if replayed := sorted({c.replay_source for c in evidence.ballots if c and c.replay_source}):
        fields["replay_source"] = {"run_id": replayed[0]}
    return fields


def _proposals(
    docket: Docket, verdict: Verdict, sources: Sequence[RaterFields]
) -> Iterator[SourceProposal]:
    supporters = {
        name: raters
        for obj in verdict.objects
        for name, raters in zip(obj.proposals, obj.supporters, strict=False)
    }
    for p in docket.proposals.values():
        fields = SourceProposal(id=p.id, label=p.label, xyxy=p.xyxy, group=p.group, status=p.status)
        if p.box.support == 0 and p.id in supporters:
            fields["source"] = "machine"
        elif sources and p.id in supporters:
            fields["drawn_by"] = [sources[rater]["annotation_id"] for rater in supporters[p.id]]
        elif sources:
            fields["annotation_id"] = sources[p.rater]["annotation_id"]
            fields["annotator"] = sources[p.rater]["annotator"]
        yield fields


def _judge(seat: Seat, cast: CastBallot | None) -> JudgeFields:
    fields = JudgeFields(model=seat.model, provider=seat.provider, status="not_asked")
    if cast is not None:
        fields["status"] = "refused" if cast.outcome == "refused" else "answered"
        fields["cast_by"] = cast.cast_by
        fields["run_id"] = cast.replay_source or cast.run_id
        fields["prompt_version"] = cast.prompt_version
    if seat.advises:
        fields["advises"] = True
    return fields


def _vote(seat: int, entry: GroupVote | str | None, *, with_scores: bool) -> SeatVote:
    if entry is None:
        return {"judge": seat, "status": "not_asked"}
    if isinstance(entry, str):
        return {"judge": seat, "status": "abstained", "why": entry}
    votes = {
        box: BoxVote(vote=vote, replaced_by=entry.replaced_by.get(box, []))
        for box, vote in entry.votes.items()
    }
    for box, score in entry.scores.items() if with_scores else ():
        votes[box]["score"] = score
    return {"judge": seat, "status": "voted", "presence": entry.presence, "proposals": votes}
