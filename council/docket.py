"""The docket: what the council is asked about one image."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal, Self

from council.cases import Box
from council.geometry import XYXY
from council.objects.grouping import Drawing, group_boxes
from council.policy import Agreement, Policy

MOST_CONTESTED, MOST_SHOWN = 250, 2000
"""Of one docket. Past either, the image goes to a person and no judge is called."""


@dataclass(slots=True)
class Proposal:
    """A box that the judges are shown, under its number."""

    id: str
    box: Box
    group: str
    rater: int
    """A position in rater order. Never show it to a judge."""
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
    """A label, or several that name one thing, with the IDs of its boxes."""

    name: str
    labels: list[str]
    contested: list[str]
    locked: list[str]
    all_human: bool


@dataclass(slots=True)
class Docket:
    proposals: dict[str, Proposal]
    """Every box, by ID, in number order."""
    groups: list[Group]
    """The groups put to the vote: those with a contested box."""
    definitions: dict[str, str]
    """Of the labels in those groups, where the policy has one."""
    locks: dict[str, list[str]]
    """Each locked box, with the partners that it used up."""
    ambiguous: bool
    """A contested box overlaps an alias in another group, so no judge is asked."""
    renamed: dict[str, str] = field(default_factory=dict)
    """The present name of each label here that has been renamed. Ballots use the stored one."""
    questions: list[list[str]] | None = None
    """Under the object rules: the contested boxes, with the rivals for one object together."""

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

    def rivals(self) -> list[list[str]]:
        """The contested boxes, with those that were drawn of one object together."""
        if self.questions is not None:
            return self.questions
        contested = [p for p in self.proposals.values() if p.status == "contested"]
        by_rater: dict[int, list[Box]] = {}
        names = {}
        for proposal in contested:
            by_rater.setdefault(proposal.rater, []).append(
                box := Box(proposal.group, proposal.xyxy)
            )
            names[id(box)] = proposal.id
        drawing = Drawing(list(by_rater.values()), Policy())
        return [[names[id(drawing.boxes[i])] for i in members] for members in group_boxes(drawing)]


def group_labels(
    labels: Iterable[str], policy: Policy, by_rater: Sequence[Collection[str]] = ()
) -> dict[str, str]:
    """Each label's group, named by its first label. Labels that one rater used stay apart."""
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
    """The groups with a contested box. `drew` has the rater and the label of each drawn box."""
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
