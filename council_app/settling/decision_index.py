"""This module indexes the decisions that no person made, from which spot checks are drawn.

Each decision has a *draw*: a hash of its image's key and its place, which is as good as random
and the same on every machine. An image has one row for each kind, which holds all its draws.
"""

import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from council import pairing
from council.cases import Box
from council.methods import Method
from council.objects.model import Choice, ImageObject
from council.outcome import Outcome
from council.policy import Policy
from council.quality import Kind
from council.verdict import Verdict
from gold.store import Store, spot_checks
from gold.store.spot_checks import DRAW_BYTES, split_draws

SETTLED_BY = {
    "unanimous": "raters",
    "narrow": "raters",
    "one_annotator": "raters",
    "unchecked": "raters",
    "imported_suggestion": "suggestion",
    "whole_image_raters": "raters",
    "whole_image_judges": "judges",
}
"""This says who settled the boxes of each kind of row. Any other kind bears the settler's name."""

_pack = struct.Struct("<4d").pack


class Decision(NamedTuple):
    kind: Kind
    draw: bytes
    about: ImageObject
    persons: Sequence[Box] | None
    """A person has since kept these boxes of the object. It is None if nobody has looked."""


class Seen(NamedTuple):
    """A person has looked at this decision."""

    draw: bytes
    id: str
    wrong: bool


@dataclass(slots=True)
class Group:
    """A group holds an image's decisions of one kind.

    One that is never sampled only counts boxes.
    """

    boxes: int = 0
    drops: int = 0
    """In the row of kind `unchecked`, this counts a detector's open doubts."""
    draws: list[bytes] = field(default_factory=list)
    seen: list[Seen] = field(default_factory=list)


class ImageDecisions(NamedTuple):
    key: str
    gold: bool
    checksum: int
    groups: dict[str, Group]


def decisions(outcome: Outcome, unreviewed: Outcome) -> list[Decision]:
    """List what raters, judges or suggestions decided on an image, and what people made of it.

    `unreviewed` is the outcome before a review of the whole image, or else `outcome` itself. Such a
    review answers for every object. Otherwise a check that was wrong enough to need the editor
    would leave the sample uncounted.
    """
    case, verdict, objects = outcome.evidence.case, outcome.verdict, unreviewed.verdict.objects
    if case.population == "control" or verdict.method_id == Method.UNUSABLE:
        return []
    reviewed = (
        boxes_by_object(verdict.boxes, objects) if verdict.method_id == Method.REVIEWED else None
    )
    is_challenged, name = unreviewed.verdict.challenge is not None, case.key.encode()
    result, taken = [], set()
    for n, obj in enumerate(objects):
        if not (decider := obj.decided_by) or (decider == "raters" and case.gold and is_challenged):
            continue
        kind: Kind = "one_annotator" if is_challenged else "narrow" if obj.narrow else "unanimous"
        kind = kind if decider == "raters" else decider
        draw = blake2b(name + _pack(*obj.candidates[0].xyxy), digest_size=DRAW_BYTES).digest()
        while draw in taken:  # Two objects can have one place.
            draw = blake2b(draw, digest_size=DRAW_BYTES).digest()
        taken.add(draw)
        persons = reviewed[n] if reviewed else obj.kept if obj.answer else None
        result.append(Decision(kind, draw, obj, persons))
    return result


def of_image(outcome: Outcome, unreviewed: Outcome, policy: Policy) -> ImageDecisions:
    """Summarise an image for `save`. It reads nothing else, and may run in another process."""
    case, verdict = outcome.evidence.case, outcome.verdict
    groups: dict[str, Group] = {}
    counts_boxes = verdict.origin != "existing_gold"
    for kind, draw, about, persons in decisions(outcome, unreviewed):
        group = groups.get(kind) or groups.setdefault(kind, Group())
        if persons is None:
            group.draws.append(draw)
            group.boxes += len(about.decided) * counts_boxes
            group.drops += not about.decided
        else:
            wrong = is_wrong(about, about.decided, persons, policy)
            group.seen.append(Seen(draw, about.id, wrong))
    if not verdict.is_gold or case.population == "control":
        return ImageDecisions(case.key, False, 0, groups)
    if others := len(verdict.boxes) - sum([group.boxes for group in groups.values()]):
        for name, boxes in _never_sampled(verdict, others).items():
            groups[name] = Group(boxes)
    if verdict.challenge and (doubts := sum(not obj.settled_by for obj in verdict.objects)):
        groups.setdefault("unchecked", Group()).drops = doubts
    start = crc32(case.key.encode())
    checksum = sum([crc32(_pack(*box.xyxy) + box.label.encode(), start) for box in verdict.boxes])
    return ImageDecisions(case.key, True, checksum, groups)


def _never_sampled(verdict: Verdict, boxes: int) -> Counter[str]:
    """Sort the gold boxes that belong to no sampled decision by where they came from."""
    if verdict.origin == "existing_gold":
        guesses = sum(box.settled_by == "suggestion" for box in verdict.boxes)
        return +Counter(imported=boxes - guesses, imported_suggestion=guesses)
    if verdict.method_id == Method.REVIEWED or (verdict.objects and not verdict.challenge):
        return Counter(reviewer=boxes)
    if verdict.challenge:
        answered = sum(len(obj.kept) for obj in verdict.objects if obj.answer)
        in_doubt = sum(bool(obj.members) for obj in verdict.objects if not obj.settled_by)
        undoubted = (obj for obj in verdict.objects if obj.settled_by == "raters")
        rest = boxes - answered - in_doubt
        guesses = min(rest, sum(obj.candidates[0].settled_by == "suggestion" for obj in undoubted))
        return +Counter(
            reviewer=answered,
            unchecked=in_doubt,
            imported=rest - guesses,
            imported_suggestion=guesses,
        )
    voted = min(sum(decision.outcome == "retain" for decision in verdict.decisions), boxes)
    return +Counter(whole_image_judges=voted, whole_image_raters=boxes - voted)


def save(store: Store, images: Sequence[ImageDecisions]) -> None:
    """Replace these images' rows. The caller must be inside `store.writing()`.

    A decision that a person saw before it was indexed is no member of its stratum. One that they
    see later stays a member, since the sample was drawn to stand for it.
    """
    keys, waves = [image.key for image in images], Counter[str]()
    for check, stratum, _ in spot_checks.live(store):
        if check.wrong is not None:
            waves[stratum.kind] = max(waves[stratum.kind], stratum.wave + 1)
    earlier_rows, checks = spot_checks.take_rows(store, keys), spot_checks.names(store, keys)
    rows = []
    for key, gold, checksum, groups in images:
        for kind, group in groups.items():
            default = waves[kind], not gold and kind != "suggestion", b""
            wave, disputed, earlier_draws = earlier_rows.get((key, kind), default)
            known = set(split_draws(earlier_draws)) if group.seen else ()
            seen = [
                decision
                for decision in group.seen
                if decision.draw in known
                or checks & {(key, kind, decision.draw), (key, None, decision.id)}
            ]
            draws = sorted(group.draws + [decision.draw for decision in seen])
            seen_counts = len(seen), sum([decision.wrong for decision in seen])
            counts = group.boxes, group.drops, len(draws), *seen_counts, checksum
            rows.append((key, kind, wave, disputed, gold, *counts, b"".join(draws)))
            checksum = 0
    spot_checks.add_rows(store, rows)


def is_wrong(about: ImageObject, choice: Choice, persons: Sequence[Box], policy: Policy) -> bool:
    """Say whether a person's boxes contradict a choice: in count, label, crowd flag or outline."""
    return pairing.differ([about.candidates[n] for n in choice], persons, policy)


def boxes_by_object(boxes: Sequence[Box], objects: Sequence[ImageObject]) -> list[list[Box]]:
    """Give each box to the object that has the candidate closest to it, if any is close."""
    candidates = [(n, box) for n, obj in enumerate(objects) for box in obj.candidates]
    given: list[list[Box]] = [[] for _ in objects]
    for box, fits in zip(boxes, pairing.fits(boxes, [box for _, box in candidates]), strict=True):
        if fits:
            _, closest = max(
                fits, key=lambda fit: (fit[0], box.label == candidates[fit[1]][1].label)
            )
            given[candidates[closest][0]].append(box)
    return given
