"""The published routes draw up a docket of every box, and lock those on which all raters agree."""

from itertools import combinations

from council.docket import Docket, Proposal, group_labels, put_to_the_vote
from council.geometry import MATCH_FLOOR
from council.policy import Policy
from council.published.layout import Layout


def draw_up(layout: Layout, policy: Policy) -> Docket:
    group_of = group_labels([box.label for box in layout.boxes], policy, layout.drawn)
    numbered = [
        Proposal(f"p{i + 1}", box, group_of[box.label], layout.owner[i])
        for i, box in enumerate(layout.boxes)
    ]
    locks = _lock(layout, numbered)
    drew = [(p.rater, p.box.label) for p in numbered]
    groups = put_to_the_vote(numbered, group_of, drew, len(layout.raters))
    ambiguous = bool(policy.pairs) and _aliases_overlap(layout, numbered, policy)
    return Docket.of({p.id: p for p in numbered}, groups, locks, policy, ambiguous=ambiguous)


def _lock(layout: Layout, numbered: list[Proposal]) -> dict[str, list[str]]:
    """Lock each box of the first human that every other rater matches, uniquely and mutually."""
    near, owner = layout.near, layout.owner

    def matches(i: int) -> list[int]:
        group = numbered[i].group
        return [j for j, v in near[i].items() if v >= MATCH_FLOOR and numbered[j].group == group]

    locks = {}
    other_raters = list(range(1, len(layout.raters)))
    for i in range(len(layout.raters[0].boxes)):
        partners = sorted([j for j in matches(i) if owner[j] != 0])
        if [owner[j] for j in partners] != other_raters:
            continue
        if [k for j in partners for k in matches(j) if owner[k] == 0 and k != i]:
            continue
        if [j for j, k in combinations(partners, 2) if near[j].get(k, 0.0) < MATCH_FLOOR]:
            continue
        numbered[i].status = "locked"
        for j in partners:
            numbered[j].status = "partner"
        locks[numbered[i].id] = [numbered[j].id for j in partners]
    return locks


def _aliases_overlap(layout: Layout, numbered: list[Proposal], policy: Policy) -> bool:
    return any(
        numbered[j].group != proposal.group and policy.accepts(proposal.label, numbered[j].label)
        for proposal, near in zip(numbered, layout.near, strict=True)
        if proposal.status == "contested"
        for j in near
    )
