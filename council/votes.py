"""The vote engine takes steps A to J of `batched_verification_v1`, in the order of docs/protocol.md."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from council import overlap
from council.ballots import Ballot, GroupVote
from council.docket import Docket, Group, Proposal
from council.geometry import MATCH_FLOOR, covers, intersection, iou
from council.policy import majority


class Decision(NamedTuple):
    step: str
    outcome: Literal["retain", "remove", "review"]
    rule: str
    """This names the rule. If the outcome is `review`, it is also the reason for that."""
    group: str
    boxes: list[str]
    seats: list[int]
    """These seats' votes made the decision, or fell short of the quorum that it needed."""


def count_votes(docket: Docket, ballots: Sequence[Ballot | None]) -> list[Decision]:
    """Return every decision that the ballots make. `ballots` has one entry for each seat."""
    quorum = majority(len(ballots))
    decisions: list[Decision] = []
    for group in docket.groups:
        entries = {
            seat: entry
            for seat, ballot in enumerate(ballots)
            if ballot is not None and not isinstance(entry := ballot[group.name], str)
        }
        decisions += _decide_group(docket, group, entries, quorum)
    retained = [decision for decision in decisions if decision.step == "C"]
    return decisions + list(_check_retained(docket, retained, quorum))


def _decide_group(
    docket: Docket, group: Group, entries: dict[int, GroupVote], quorum: int
) -> Iterator[Decision]:
    name, contested = group.name, group.contested
    saying: dict[str, list[int]] = {"absent": [], "present": [], "uncertain": []}
    for seat, entry in entries.items():
        saying[entry.presence].append(seat)
    absent, present = saying["absent"], saying["present"]

    # A. A quorum says absent. That never overturns what every human saw.
    if len(absent) >= quorum:
        if group.all_human:
            yield Decision("A", "review", "absence_vs_all_humans", name, contested, absent)
        else:
            yield Decision("A", "remove", "majority_label_absence", name, contested, absent)
        return

    # B. No quorum says present.
    if len(present) < quorum:
        yield Decision("B", "review", "no_presence_majority", name, contested, present)
        return

    # C. A quorum says both present and keep.
    standing, open_boxes = set(group.locked), []
    for box in contested:
        keepers = [seat for seat in present if entries[seat].votes[box] == "keep"]
        if len(keepers) >= quorum:
            standing.add(box)
            yield Decision("C", "retain", "joint_presence_and_box_vote", name, [box], keepers)
        else:
            open_boxes.append((box, keepers))

    all_decided = True
    for box, keepers in open_boxes:
        # D. A quorum says that nothing is there.
        seats = [seat for seat, entry in entries.items() if entry.votes[box] == "reject_absent"]
        if len(seats) >= quorum:
            yield Decision("D", "remove", "majority_region_absence", name, [box], seats)
            continue

        # E. A quorum says present, and names sound replacements.
        seats = [seat for seat in present if _replaces(entries[seat], box, standing, docket)]
        if len(seats) >= quorum:
            yield Decision("E", "remove", "majority_existing_replacements", name, [box], seats)
            continue

        # F. Any other contested box.
        all_decided = False
        yield Decision("F", "review", "undecided_proposal", name, [box], keepers)

    # G. Present, but no box is left to say where.
    if all_decided and not standing:
        yield Decision("G", "review", "present_without_box", name, contested, present)


def replacing_seats(
    docket: Docket, ballots: Sequence[Ballot | None], removal: Decision, standing: set[str]
) -> list[int]:
    """Return the seats behind a removal of step E whose replacements are all among `standing`."""
    entries = {seat: (ballots[seat] or {})[removal.group] for seat in removal.seats}
    return [
        seat
        for seat, entry in entries.items()
        if not isinstance(entry, str) and _replaces(entry, removal.boxes[0], standing, docket)
    ]


def _replaces(entry: GroupVote, box: str, standing: set[str], docket: Docket) -> bool:
    """Say whether a vote removes a box in favour of sound replacements.

    Those must all stand, which rules out chains and cycles, and one of them must cover the box.
    """
    named = entry.replaced_by.get(box, ())
    return (
        entry.votes[box] in ("redundant", "inadequate")
        and standing.issuperset(named)
        and any(covers(docket.proposals[name].xyxy, docket.proposals[box].xyxy) for name in named)
    )


def _check_retained(docket: Docket, retained: list[Decision], quorum: int) -> Iterator[Decision]:
    kept = [(docket.proposals[decision.boxes[0]], decision.seats) for decision in retained]
    for (a, keep_a), (b, keep_b) in combinations(kept, 2):
        if not intersection(a.box.xyxy, b.box.xyxy):
            continue
        pair, keep_both = [a.id, b.id], [seat for seat in keep_a if seat in keep_b]
        supported = len(keep_both) >= quorum

        # H. They overlap, and no quorum keeps both.
        if a.group == b.group and not supported:
            yield Decision("H", "review", "unsupported_overlap", a.group, pair, keep_both)

        # I. One object twice.
        if a.group == b.group and _one_object(a, b, docket):
            yield Decision("I", "review", "duplicate_retained", a.group, pair, keep_both)

        # J. One object under two names, and no quorum keeps both.
        if a.group != b.group and _one_object(a, b, docket) and not supported:
            yield Decision("J", "review", "unsupported_overlap", a.group, pair, keep_both)


def _one_object(a: Proposal, b: Proposal, docket: Docket) -> bool:
    shared = overlap.iou(a.box, b.box) if docket.agreement == "objects" else iou(a.xyxy, b.xyxy)
    return a.rater != b.rater and shared >= MATCH_FLOOR
