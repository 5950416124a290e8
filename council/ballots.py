"""Reading a judge's answer. Whatever it holds, the worst that can follow is an abstention."""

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
"""One for each seat: a dict, a judge's raw text, or None for no answer yet."""


class GroupVote(NamedTuple):
    """A judge's valid answer for one group."""

    presence: str
    votes: dict[str, str]
    replaced_by: dict[str, list[str]]
    """Only for the boxes that name any. A name that is no box's is kept as `?`."""
    scores: Mapping[str, float] = {}
    """For the boxes that were given one: how surely the box shows its label, from 0 to 1."""


Ballot = dict[str, GroupVote | str]
"""For each group put to the vote: the judge's entry, or why they abstain."""


def read_ballots(cast: Ballots, docket: Docket) -> list[Ballot | None]:
    if len(cast) == 1:
        raise CouncilError("a council has at least two seats: give None for one yet to answer")
    return [None if raw is None else read_ballot(raw, docket) for raw in cast]


def read_ballot(raw: RawBallot, docket: Docket) -> Ballot:
    found = _ballots_in(raw) if isinstance(raw, str) else [raw]
    readings = [_read(ballot, docket) for ballot in found]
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
    return {g.name: _read_entry(entries.get(g.name), g, docket) for g in docket.groups}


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
            if not isinstance(named, list) or not all(isinstance(x, str) for x in named):
                return f"replaced_by of {box} is not a list of box IDs"
            replaced_by[box] = [x if x in docket.proposals else "?" for x in named]
    return GroupVote(presence, votes, replaced_by, scores)


_CLASH = object()
"""Stands for a key given twice with different values. It is valid nowhere in a ballot."""


def _mark_clashes(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        merged |= {key: _CLASH for key, value in pairs if value != merged[key]}
    return merged


_DECODER = json.JSONDecoder(object_pairs_hook=_mark_clashes, strict=False)
_OBJECT_START = re.compile(r'\{\s*"')
_MAX_FALSE_STARTS = 1_000


def _ballots_in(text: str) -> list[dict[str, Any]]:
    """Every JSON object with `labels` in the text, leaving out the model's thinking."""
    found: list[dict[str, Any]] = []
    thinking, position, false_starts = False, 0, 0
    while True:
        start = _OBJECT_START.search(text, position)
        # Tags count only between objects: inside one, they are a label or a comment.
        _, closed, prose = text[position : start.start() if start else None].rpartition("</think>")
        if closed:
            found, thinking = [], False
        thinking = thinking or "<think>" in prose
        if start is None:
            return found
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, false_starts = start.end(), false_starts + 1
            if false_starts > _MAX_FALSE_STARTS:
                return []
        else:
            if "labels" in value and not thinking:
                found.append(value)
