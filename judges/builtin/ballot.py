"""This module turns a score for each contested box into a ballot."""

import json
from collections.abc import Collection, Mapping
from math import exp
from typing import Any

from council.docket import Docket, Proposal
from council.objects.judging import rivals_on
from judges.panels.lineup import share

SURE = 1.0
"""A box is kept above these log odds, and rejected below their negative. Between, it is uncertain."""


def write_ballot(
    docket: Docket, log_odds: Mapping[str, float], unsure: Collection[str] = ()
) -> str:
    """Write a ballot of `batched_verification_v1`, with a score beside each vote.

    `log_odds` says of each box how surely it shows its label. A box that it leaves out, or that is
    `unsure`, gets the vote `uncertain`.
    """
    given: dict[str, dict[str, Any]] = {}
    for rivals in rivals_on(docket):
        kept: list[Proposal] = []
        for name in sorted(rivals, key=lambda name: -log_odds.get(name, 0)):
            box, given[name] = docket.proposals[name], {"vote": "uncertain"}
            if name in log_odds and name not in unsure:
                given[name] = _vote(box, kept, log_odds)
            if name in log_odds:
                given[name]["score"] = round(1 / (1 + exp(min(-log_odds[name], 50))), 6)
            if given[name]["vote"] == "keep":
                kept.append(box)
    labels = {}
    for group in docket.groups:
        votes = {given[name]["vote"] for name in group.contested}
        presence = "absent" if votes == {"reject_absent"} else "uncertain"
        labels[group.name] = {
            "presence": "present" if group.locked or "keep" in votes else presence,
            "proposals": {name: given[name] for name in group.contested},
        }
    return json.dumps({"labels": labels}, ensure_ascii=False, separators=(",", ":"))


def _vote(box: Proposal, kept: list[Proposal], log_odds: Mapping[str, float]) -> dict[str, Any]:
    """Vote on a box, given those of its rivals that scored higher and were kept."""
    own = log_odds[box.id]
    better = next((other for other in kept if share(box, other) >= 0.5), None)
    if better and better.group == box.group:
        return {"vote": "inadequate", "replaced_by": [better.id]}
    if own <= -SURE or (better and log_odds[better.id] - own >= SURE):
        return {"vote": "reject_absent"}
    return {"vote": "keep" if own >= SURE and not better else "uncertain"}
