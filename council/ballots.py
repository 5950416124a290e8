"""This module reads a judge's answer. Whatever that holds, the worst result is an abstention."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from council.docket import Docket, Group
from council.errors import CouncilError

PRESENCES = ("present", "absent", "uncertain")
VOTES = ("keep", "reject_absent", "redundant", "inadequate", "uncertain")
IMPLIES_PRESENCE = ("keep", "redundant", "inadequate")

RawBallot = Mapping[str, Any] | str
Ballots = Sequence[RawBallot | None]
"""Each seat has one entry: a dict, the judge's raw text, or None if it has not answered yet."""


class GroupVote(NamedTuple):
    """This is a judge's valid answer for one group of labels."""

    presence: str
    votes: dict[str, str]
    replaced_by: dict[str, list[str]]
    """Only boxes that name a replacement are here. A name that is no box's is kept as `?`."""
    scores: Mapping[str, float] = {}
    """A score says how surely a box shows its label, from 0 to 1. Not every box need have one."""


Ballot = dict[str, GroupVote | str]
"""A ballot holds, for each group put to the vote, the judge's entry or the reason for abstaining."""


def read_ballots(cast: Ballots, docket: Docket) -> list[Ballot | None]:
    if len(cast) == 1:
        raise CouncilError("a council has at least two seats: give None for one yet to answer")
    return [None if raw is None else read_ballot(raw, docket) for raw in cast]


def read_ballot(raw: RawBallot, docket: Docket) -> Ballot:
    ballots = _ballots_in(raw) if isinstance(raw, str) else [raw]
    readings = [_read(ballot, docket) for ballot in ballots]
    if not readings:
        return {group.name: "the answer holds no ballot" for group in docket.groups}
    ballot = readings[0]
    for other in readings[1:]:
        for name, entry in other.items():
            if _without_scores(entry) != _without_scores(ballot[name]):
                ballot[name] = "the answer holds two ballots that differ"
    return ballot


def _without_scores(entry: GroupVote | str) -> GroupVote | str:
    return entry if isinstance(entry, str) else entry._replace(scores={})


def _read(ballot: object, docket: Docket) -> Ballot:
    labels = ballot.get("labels") if isinstance(ballot, dict | Mapping) else None
    entries = labels if isinstance(labels, dict) else {}
    return {
        group.name: _read_entry(entries.get(group.name), group, docket) for group in docket.groups
    }


def _read_entry(entry: object, group: Group, docket: Docket) -> GroupVote | str:
    if not isinstance(entry, dict):
        return "no single entry for this label"
    presence, proposals = entry.get("presence"), entry.get("proposals")
    if presence not in PRESENCES:
        return "no valid presence"
    votes, replaced_by, scores = {}, {}, {}
    for box in group.contested:
        given = proposals.get(box) if isinstance(proposals, dict) else None
        if not isinstance(given, dict) or (vote := given.get("vote")) not in VOTES:
            return f"no valid vote on {box}"
        if presence == "absent" and vote in IMPLIES_PRESENCE:
            return f"says absent, but votes {vote} on {box}"
        votes[box] = vote
        if type(score := given.get("score", -1)) in (int, float) and 0 <= score <= 1:
            scores[box] = float(score)
        if (named := given.get("replaced_by")) is not None and named != []:
            if not isinstance(named, list) or not all(isinstance(name, str) for name in named):
                return f"replaced_by of {box} is not a list of box IDs"
            replaced_by[box] = [name if name in docket.proposals else "?" for name in named]
    return GroupVote(presence, votes, replaced_by, scores)


_CLASH = object()
"""This stands for a key that is given twice with different values. No ballot accepts it anywhere."""


def _mark_clashes(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        merged |= {key: _CLASH for key, value in pairs if value != merged[key]}
    return merged


_DECODER = json.JSONDecoder(object_pairs_hook=_mark_clashes, strict=False)
_OBJECT_START = re.compile(r'\{\s*"')
_MAX_FALSE_STARTS = 1_000


def _ballots_in(text: str) -> list[dict[str, Any]]:
    """Find every JSON object with `labels` in the text, leaving out the model's thinking."""
    ballots: list[dict[str, Any]] = []
    thinking, position, false_starts = False, 0, 0
    while True:
        start = _OBJECT_START.search(text, position)
        # Tags count only between objects: inside one, they are a label or a comment.
        _, closed, prose = text[position : start.start() if start else None].rpartition("</think>")
        if closed:
            ballots, thinking = [], False
        thinking = thinking or "<think>" in prose
        if start is None:
            return ballots
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, false_starts = start.end(), false_starts + 1
            if false_starts > _MAX_FALSE_STARTS:
                return []
        else:
            if "labels" in value and not thinking:
                ballots.append(value)
