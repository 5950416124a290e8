"""Marks record what an answer says of each box that was shown. A later answer may replace them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from council import pairing
from council.cases import Box, digest, place_of
from council.objects.model import QuestionAnswer
from council.policy import Policy


@dataclass(slots=True, eq=False)
class Mark:
    """A mark holds a box that a person saw at one place, and says whether they kept it."""

    box: Box
    kept: Box | None = None
    """This is the same box under the label that they chose, or None if they dropped it."""

    def is_about(self, other: Box, policy: Policy) -> bool:
        """Say whether another box has the label under which this was drawn, or was answered."""
        return policy.alike(self.box, other) or bool(self.kept and policy.alike(self.kept, other))


def marks_of(answer: QuestionAnswer) -> list[Mark]:
    """Return a mark for each box that an answer kept, and then for each that it dropped."""
    dropped, kept = list(answer.shown), []
    for box in answer.boxes:
        same = [n for n, shown in enumerate(dropped) if place_of(shown) == place_of(box)]
        n = max(same, key=lambda n: dropped[n].label == box.label, default=None)
        kept.append(Mark(box if n is None else dropped.pop(n), box))
    return kept + [Mark(box) for box in dropped]


def name_of(answer: QuestionAnswer, mark: Mark) -> str:
    """Return the name by which a later answer cites one of this answer's marks."""
    return digest([answer.question, place_of(mark.box), bool(mark.kept)])[:12]


def _cited(
    answers: Sequence[QuestionAnswer],
    marks: Sequence[tuple[int, Mark]],
    distinct: Collection[int],
    policy: Policy,
) -> set[Mark]:
    """Return the marks that later answers cite as replaced.

    A box that was shown twice has two marks of one name, and each citation takes one of them.
    """
    cited: set[Mark] = set()
    if not any(answer.replaces for answer in answers):
        return cited
    named = defaultdict(list)
    for n, mark in marks:
        named[name_of(answers[n], mark)].append((n, mark))
    for m, later in enumerate(answers):
        for name in later.replaces:
            free = {
                mark: any(policy.alike(mark.box, box) for box in later.shown)
                for n, mark in named[name]
                if n < m and mark not in cited and not (n in distinct and m in distinct)
            }
            if free:
                cited.add(max(free, key=free.__getitem__))
    return cited


def marks_in_force(
    answers: Sequence[QuestionAnswer], distinct: Collection[int], policy: Policy
) -> list[list[Mark]]:
    """Return each answer's marks, without those on a place that a later answer is about.

    The answers at the positions in `distinct` are known to be about different objects.
    """
    every = [(n, mark) for n, answer in enumerate(answers) for mark in marks_of(answer)]
    boxes = [mark.box for _, mark in every]
    cited = _cited(answers, every, distinct, policy)
    in_force: list[list[Mark]] = [[] for _ in answers]
    for (n, mark), close in zip(every, pairing.fits(boxes, boxes), strict=True):
        later = ((value, *every[k]) for value, k in close if every[k][0] > n)
        if mark not in cited and not any(
            _replaces(answers[m], other, answers[n], mark, value, policy)
            for value, m, other in later
            if not (n in distinct and m in distinct)
        ):
            in_force[n].append(mark)
    return in_force


def _replaces(
    later: QuestionAnswer,
    new: Mark,
    earlier: QuestionAnswer,
    old: Mark,
    value: float,
    policy: Policy,
) -> bool:
    """Say whether two marks that overlap by `value` are of one place, and not of neighbours."""
    if old.kept and not later.shown:  # Nothing tells what stood beside that answer.
        return False
    if not (new.is_about(old.box, policy) or (old.kept and new.is_about(old.kept, policy))):
        return False
    return not any(
        mark.is_about(box, policy) and pairing.fit(mark.box, box) >= value
        for mark, beside in ((old, later.beside), (new, earlier.beside))
        for box in beside
    )
