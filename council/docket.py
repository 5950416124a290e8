"""The docket is what the council is asked about one image."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal, Self

from council.cases import Box
from council.geometry import XYXY
from council.policy import Agreement, Policy

MOST_CONTESTED, MOST_SHOWN = 250, 2000
"""If a docket passes either limit, its image goes to a person and no judge is called."""


@dataclass(slots=True)
class Proposal:
    """A proposal is a box that the judges are shown, under its number."""

    id: str
    box: Box
    group: str
    rater: int
    """This is a position in rater order. Never show it to a judge."""
    status: Literal["contested", "locked", "partner"] = "contested"
    """A partner is another rater's match for a locked box: it is used up, and not shown."""

    @property
    def label(self) -> str:
        return self.box.label

    @property
    def xyxy(self) -> XYXY:
        return self.box.xyxy


@dataclass(slots=True)
class Group:
    """A group is a label, or several that name one thing, with the IDs of its boxes."""

    name: str
    labels: list[str]
    contested: list[str]
    locked: list[str]
    all_human: bool


@dataclass(slots=True)
class Docket:
    proposals: dict[str, Proposal]
    """This holds every box by its ID, in the order of their numbers."""
    groups: list[Group]
    """These groups have a contested box, and so are put to the vote."""
    definitions: dict[str, str]
    """This defines the labels in those groups, where the policy has a definition."""
    locks: dict[str, list[str]]
    """This lists each locked box with the partners that it used up."""
    ambiguous: bool
    """A contested box overlaps an alias in another group, so no judge is asked."""
    renamed: dict[str, str] = field(default_factory=dict)
    """This gives the present name of each label that was renamed. Ballots use the stored name."""
    questions: list[list[str]] | None = None
    """Under the object rules, this lists the contested boxes of each question."""

    @classmethod
    def of(
        cls,
        proposals: dict[str, Proposal],
        groups: list[Group],
        locks: dict[str, list[str]],
        policy: Policy,
        *,
        ambiguous: bool = False,
        questions: list[list[str]] | None = None,
    ) -> Self:
        labels = [label for group in groups for label in group.labels] if policy.labels else ()
        definitions = {label: text for label in labels if (text := policy.definition(label))}
        shown = {p.label for p in proposals.values()} if policy.renames else ()
        renamed = {label: policy.renames[label] for label in shown if label in policy.renames}
        return cls(proposals, groups, definitions, locks, ambiguous, renamed, questions)

    @property
    def agreement(self) -> Agreement:
        return "images" if self.questions is None else "objects"

    @property
    def too_large(self) -> bool:
        contested = sum([len(group.contested) for group in self.groups])
        return contested > MOST_CONTESTED or contested + len(self.locks) > MOST_SHOWN


def group_labels(
    labels: Iterable[str], policy: Policy, by_rater: Sequence[Collection[str]] = ()
) -> dict[str, str]:
    """Map each label to its group's name, which is that group's first label.

    Accepted pairs form a group, unless one rater used more than one of its labels.
    """
    group_of = {label: label for label in labels}
    if not policy.pairs:
        return group_of
    unvisited = [label for label in group_of if label in policy.aliases]
    while unvisited:
        connected = [unvisited.pop(0)]
        for label in connected:
            connected += [other for other in unvisited if policy.accepts(label, other)]
            unvisited = [other for other in unvisited if other not in connected]
        all_pairs = all(policy.accepts(a, b) for a, b in combinations(connected, 2))
        if all_pairs and all(len(set(used).intersection(connected)) < 2 for used in by_rater):
            group_of |= dict.fromkeys(connected, connected[0])
    return group_of


def put_to_the_vote(
    numbered: Collection[Proposal],
    group_of: dict[str, str],
    drew: Sequence[tuple[int, str]],
    raters: int,
) -> list[Group]:
    """Return the groups with a contested box. `drew` has the rater and label of each drawn box."""
    contested = {p.group for p in numbered if p.status == "contested"}
    groups = {
        name: Group(name, [], [], [], False) for name in group_of.values() if name in contested
    }
    drawn_by: dict[str, set[int]] = {name: set() for name in groups}
    for rater, label in drew:
        if (name := group_of.get(label)) in groups:
            drawn_by[name].add(rater)
    for label, name in group_of.items():
        if name in groups:
            groups[name].labels.append(label)
            groups[name].all_human = len(drawn_by[name]) == raters
    for p in numbered:
        if p.status != "partner" and (group := groups.get(p.group)):
            (group.locked if p.status == "locked" else group.contested).append(p.id)
    return list(groups.values())
