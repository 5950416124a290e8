"""A prompt holds what a judge is told, the schema of its answer, and a limit on its length."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from pydantic import JsonValue

from council.ballots import PRESENCES, VOTES
from council.docket import Docket, Group, Proposal
from judges.panels.lineup import Lineup, line_up

VERSION = "v2"
"""This names the text file of instructions. Any change of wording or panels needs a new one."""
INSTRUCTIONS = files(__name__).joinpath(f"{VERSION}.txt").read_text(encoding="utf-8").strip()
MOST_TOKENS = 12_000
"""This caps `max_tokens`. On one line, a ballot for the largest docket takes under half of it."""

Schema = dict[str, JsonValue]
Replacements = dict[str, list[str]]
"""It maps a group's contested boxes, in the order shown, to the boxes that could replace each."""


@dataclass(frozen=True, slots=True)
class Prompt:
    instructions: str
    """These are the same for every image, and go first, where a provider can cache them."""
    question: str
    """This describes the image's docket, and goes after the pictures."""
    schema: Schema
    """This is the JSON Schema of the docket's ballot."""
    max_tokens: int
    """The ballot fits even if it is indented and in a code fence, unless `MOST_TOKENS`
    caps this."""
    likely_tokens: int
    """Estimates of cost take this as the length of the answer."""


def for_docket(docket: Docket) -> Prompt:
    lineup, groups = line_up(docket), {group.name: group for group in docket.groups}
    asked: dict[str, Replacements] = {}
    for box in lineup.contested:
        others = [other.id for other in lineup.near[box.id] if other.group == box.group]
        asked.setdefault(box.group, {})[box.id] = others
    rivals = {box.id: boxes for boxes in lineup.rivals for box in boxes}
    numbered = lineup.settled
    sections = [
        "\n".join(
            _describe(docket, groups[name], [box for box in groups[name].locked if box in numbered])
            + [_line(docket.proposals[box], rivals[box], by) for box, by in boxes.items()]
        )
        for name, boxes in asked.items()
    ]
    names = sum(len(json.dumps(name)) for name in asked)
    options = [len(others) for boxes in asked.values() for others in boxes.values()]
    needed = 128 + names + 32 * len(asked) + sum(40 + 6 * min(n, 8) for n in options)
    return Prompt(
        instructions=INSTRUCTIONS,
        question="\n\n".join(["The docket:", *sections, *_other_settled(docket, lineup)]),
        schema=_object({"labels": _object({name: _entry(boxes) for name, boxes in asked.items()})}),
        max_tokens=min(needed, MOST_TOKENS),
        likely_tokens=4 + names // 3 + 10 * len(asked) + sum(17 if n else 10 for n in options),
    )


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _describe(docket: Docket, group: Group, numbered: list[str]) -> list[str]:
    lines = [f"Label {_quote(group.name)}"]
    for label in sorted(group.labels):
        now = docket.renamed.get(label, label)
        if now != group.name:
            lines.append(f"{'Now' if label == group.name else 'Also'} called {_quote(now)}")
        if definition := docket.definitions.get(label):
            lines.append(f"Definition of {_quote(now)}: {_quote(definition)}")
    if group.locked:
        apart = len(group.locked) - len(numbered)
        unnumbered = [f"{apart} with no number, away from the boxes to vote on"] if apart else []
        lines.append(f"Settled: {', '.join(numbered + unnumbered)}")
    return [*lines, "Vote on:"]


def _line(box: Proposal, rivals: list[Proposal], overlapped: list[str]) -> str:
    notes = ["crowd"] if box.box.crowd else []
    if len(rivals) > 1:
        notes.append(f"rival of {', '.join(rival.id for rival in rivals if rival is not box)}")
    if overlapped:
        notes.append(f"overlaps {', '.join(overlapped)}")
    return f"{box.id} ({'; '.join(notes)})" if notes else box.id


def _other_settled(docket: Docket, lineup: Lineup) -> list[str]:
    """Return a line on the settled boxes whose labels are not put to the vote, if any are shown."""
    voted = {group.name for group in docket.groups}
    others = [p for p in lineup.settled.values() if p.group not in voted]
    listed = ", ".join(f"{p.id} {_quote(docket.renamed.get(p.group, p.group))}" for p in others)
    return [f"Settled under other labels, not for the ballot: {listed}"] if others else []


def _object(properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _one_of(words: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(words)}


def _entry(boxes: Replacements) -> Schema:
    proposals: Schema = {}
    for box, others in boxes.items():
        fields: Schema = {"vote": _one_of(VOTES)}
        if others:
            # Without `maxItems`, a small model that is held to the schema can repeat itself for ever.
            listed: Schema = {"type": "array", "items": _one_of(others), "maxItems": len(others)}
            fields["replaced_by"] = listed
        proposals[box] = _object(fields)
    return _object({"presence": _one_of(PRESENCES), "proposals": _object(proposals)})
