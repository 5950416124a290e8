"""Under rule 5, the questions make the docket, and the judges' ballots decide what they can."""

from collections.abc import Iterator, Sequence

from council import geometry, overlap, sweep
from council.ballots import Ballot
from council.cases import Box
from council.docket import Docket, Proposal, group_labels, put_to_the_vote
from council.identity import identity_under
from council.objects.grouping import Drawing, group_boxes
from council.objects.model import Choice, ImageObject
from council.objects.questions import may_be_one_object
from council.policy import Policy, majority
from council.rules import Rules
from council.votes import Decision, count_votes, replacing_seats


def draw_up(objects: Sequence[ImageObject], raters: int, policy: Policy) -> Docket | None:
    """Make a docket in which settled objects are locked and open ones' candidates are contested.

    It returns None if there is nothing to vote on.
    """
    asked = [obj for obj in objects if not obj.decided_by and not obj.reason]
    if not asked:
        return None
    shown = asked + [obj for obj in objects if obj.decided]
    boxes = [
        (box.xyxy, box.label, n, k, box)
        for n, obj in enumerate(shown)
        for k, box in enumerate(obj.candidates)
    ]
    boxes.sort()
    group_of = group_labels([row[1] for row in boxes], policy)
    proposals: dict[str, Proposal] = {}
    locks: dict[str, list[str]] = {}
    names = [[""] * len(obj.candidates) for obj in shown]
    for number, (_, label, n, k, box) in enumerate(boxes):
        name = names[n][k] = f"p{number + 1}"
        # Each has a rater number to itself, so steps I and J compare every pair.
        proposal = proposals[name] = Proposal(name, box, group_of[label], number)
        if n >= len(asked):
            proposal.status, locks[name] = "locked", []
    for obj, obj_names in zip(shown, names, strict=True):
        obj.proposals = obj_names
    drew = [(rater, box.label) for obj in objects for rater, box in obj.members]
    voted = put_to_the_vote(proposals.values(), group_of, drew, raters)
    questions = names[: len(asked)]
    return Docket.of(proposals, voted, locks, policy, questions=questions)


def rivals_on(docket: Docket) -> list[list[str]]:
    """List a docket's contested boxes by object. The published routes leave that to be worked out."""
    if docket.questions is not None:
        return docket.questions
    by_rater: dict[int, list[Box]] = {}
    names = {}
    for proposal in docket.proposals.values():
        if proposal.status == "contested":
            box = Box(proposal.group, proposal.xyxy)
            by_rater.setdefault(proposal.rater, []).append(box)
            names[id(box)] = proposal.id
    drawing = Drawing(list(by_rater.values()), Policy())
    return [[names[id(drawing.boxes[i])] for i in members] for members in group_boxes(drawing)]


def decide(
    objects: Sequence[ImageObject],
    docket: Docket,
    ballots: Sequence[Ballot | None],
    policy: Policy,
    rules: Rules,
) -> list[Decision]:
    """Count the ballots by steps A to J, guard the result, and note it on each object."""
    shown = [obj for obj in objects if obj.proposals]
    counted = count_votes(docket, ballots)
    guards = _Guards(shown, docket, ballots, counted, policy, rules)
    decisions = counted + guards.doubts(answered=False)
    _note(shown, decisions)
    for obj in shown:
        obj.votes = [choice_of(obj, docket, ballot) for ballot in ballots]
    if any(obj.answer for obj in shown):
        # What a person kept or dropped bears on the judges' decisions around it.
        decisions = counted + guards.doubts(answered=True)
        _note([obj for obj in shown if not obj.answer], decisions)
    return decisions


def _note(objects: Sequence[ImageObject], decisions: Sequence[Decision]) -> None:
    kept = {d.boxes[0] for d in decisions if d.outcome == "retain"}
    doubts = {box: d.rule for d in reversed(decisions) if d.outcome == "review" for box in d.boxes}
    for obj in objects:
        obj.reason = next((doubts[box] for box in obj.proposals if box in doubts), None)
        if obj.reason:
            obj.decided_by, obj.decided = None, ()
        elif obj.decided_by != "raters":
            obj.decided_by = "judges"
            obj.decided = tuple(n for n, box in enumerate(obj.proposals) if box in kept)


def choice_of(obj: ImageObject, docket: Docket, ballot: Ballot | None) -> Choice | None:
    """Return the candidates that a ballot keeps, or None if it is unsure of any or abstains."""
    kept = []
    for n, box in enumerate(obj.proposals):
        entry = ballot.get(docket.proposals[box].group) if ballot else None
        if entry is None or isinstance(entry, str) or box not in entry.votes:
            return None
        if entry.presence != "absent" and "uncertain" in (entry.presence, entry.votes[box]):
            return None
        if entry.votes[box] == "keep":
            kept.append(n)
    return tuple(kept)


def repeats(ours: ImageObject, a: Box, theirs: ImageObject, b: Box, policy: Policy) -> bool:
    """Say whether step K takes these boxes of two objects for one object that is kept twice."""
    twins = any(twin is theirs for twin in ours.repeats) or any(
        twin is ours for twin in theirs.repeats
    )
    if twins and overlap.iou(a, b) >= geometry.MATCH_FLOOR:
        return True
    if {rater for rater, _ in ours.members}.isdisjoint([r for r, _ in theirs.members]):
        return may_be_one_object(a, b, policy)
    return policy.same_label(a.label, b.label) and overlap.iou(a, b) >= geometry.MATCH_FLOOR


class _Guards:
    """The guards are steps K to M, which send some of the judges' decisions on to a person."""

    def __init__(
        self,
        objects: Sequence[ImageObject],
        docket: Docket,
        ballots: Sequence[Ballot | None],
        counted: Sequence[Decision],
        policy: Policy,
        rules: Rules,
    ) -> None:
        self.objects, self.docket, self.ballots, self.policy = objects, docket, ballots, policy
        self.counted, self.identity = counted, identity_under(rules, policy.renames)
        self.retained = {d.boxes[0]: d for d in counted if d.outcome == "retain"}

    def doubts(self, *, answered: bool) -> list[Decision]:
        guarded = [*self._kept_twice(answered), *self._absent_but_settled()]
        return guarded + list(self._replacement_withdrawn(guarded, answered))

    def _kept_twice(self, answered: bool) -> Iterator[Decision]:
        """K. Two rivals were kept, or a box that repeats another which stands."""
        standing: list[tuple[ImageObject, Box, str | None]] = []
        for obj in self.objects:
            if answered and obj.answer:
                standing += [(obj, box, None) for box in obj.kept]
                continue
            names = obj.proposals
            for rivals in obj.rivals:
                if all(names[n] in self.retained for n in rivals):
                    yield self._duplicate([names[n] for n in rivals])
            for name, box in zip(names, obj.candidates, strict=True):
                if name in self.retained or name in self.docket.locks:
                    standing.append((obj, box, name if name in self.retained else None))
        yield from self._repeated(standing)

    def _repeated(
        self, standing: Sequence[tuple[ImageObject, Box, str | None]]
    ) -> Iterator[Decision]:
        """Doubt each box that the judges kept, given with its name, if it repeats another object's."""
        for i, near in enumerate(sweep.overlaps([box.xyxy for _, box, _ in standing])):
            for j in sorted(j for j in near if i < j):
                (ours, a, first), (theirs, b, second) = standing[i], standing[j]
                voted_on = (first or second) and ours is not theirs
                if voted_on and repeats(ours, a, theirs, b, self.policy):
                    yield self._duplicate([name for name in (first, second) if name])

    def _duplicate(self, boxes: list[str]) -> Decision:
        kept = self.retained[boxes[0]]
        return Decision("K", "review", "duplicate_retained", kept.group, boxes, kept.seats)

    def _absent_but_settled(self) -> Iterator[Decision]:
        """L. A quorum says that a label is absent, of which the raters settled a box."""
        locked = {group.name: group.locked for group in self.docket.groups}
        for d in self.counted:
            if d.step == "A" and locked[d.group]:
                rule = "absence_vs_settled_box"
                yield Decision("L", "review", rule, d.group, locked[d.group], d.seats)

    def _replacement_withdrawn(self, guarded: list[Decision], answered: bool) -> Iterator[Decision]:
        """M. A box was removed in favour of one that no longer stands."""
        doubted = [d for d in (*self.counted, *guarded) if d.outcome == "review"]
        standing = {*self.retained, *self.docket.locks}.difference(*(d.boxes for d in doubted))
        for obj in self.objects:
            if answered and obj.answer:
                kept = set(map(self.identity, obj.kept))
                for name, box in zip(obj.proposals, obj.candidates, strict=True):
                    stands = self.identity(box) in kept
                    (standing.add if stands else standing.discard)(name)
        for d in self.counted:
            if d.step == "E":
                seats = replacing_seats(self.docket, self.ballots, d, standing)
                if len(seats) < majority(len(self.ballots)):
                    yield Decision("M", "review", "replacement_withdrawn", d.group, d.boxes, seats)
