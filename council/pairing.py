"""This module finds which boxes of one list show the same objects as boxes of another."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from council import geometry, overlap, sweep
from council.cases import Box
from council.policy import Policy
from council.rules import Rules

SAME_OBJECT_IOU = 0.5
"""Two boxes that overlap this much are taken for one object, though their outlines differ."""

T = TypeVar("T", bound=Hashable)
Fit = tuple[float, int]
"""A fit is an IoU, and the position of the box with which it was measured."""


def fit(a: Box, b: Box, least: float = SAME_OBJECT_IOU) -> float:
    """Return the IoU of two boxes if it reaches `least`, and otherwise 0."""
    value = overlap.iou(a, b)
    return value if value >= least - geometry.TOLERANCE else 0.0


def fits(
    boxes: Sequence[Box], others: Sequence[Box], least: float = SAME_OBJECT_IOU
) -> list[list[Fit]]:
    """For each box, list the `others` that it overlaps by `least` or more, the closest first."""
    near = sweep.overlaps_among([box.xyxy for box in boxes], [box.xyxy for box in others])
    measured = (
        [(value, n) for n in numbers if (value := fit(box, others[n], least))]
        for box, numbers in zip(boxes, near, strict=True)
    )
    return [sorted(row, key=lambda match: (-match[0], match[1])) for row in measured]


def pair_up(
    boxes: Sequence[Box],
    others: Sequence[Box],
    alike: Callable[[Box, Box], bool] = lambda a, b: True,
    least: float = SAME_OBJECT_IOU,
) -> dict[int, int]:
    """Pair boxes with `others` one to one, the closest first. Only boxes that are `alike` pair."""
    possible = sorted(
        (-value, i, j)
        for i, row in enumerate(fits(boxes, others, least))
        for value, j in row
        if alike(boxes[i], others[j])
    )
    return one_to_one((i, j) for _, i, j in possible)


def one_to_one(ranked: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Take pairs of positions in order, and skip each that shares a side with one already taken."""
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for i, j in ranked:
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return pairs


def all_can_pair(choices: Mapping[T, Iterable[T]]) -> bool:
    """Say whether each key can have one of its choices to itself. It searches augmenting paths."""
    holder: dict[T, T] = {}
    choice_of: dict[T, T] = {}
    for newcomer in choices:
        wanted_by: dict[T, T] = {}
        queue, free = [newcomer], None
        for key in queue:
            for choice in choices[key]:
                if choice not in wanted_by:
                    wanted_by[choice] = key
                    if choice not in holder:
                        free = choice
                        break
                    queue.append(holder[choice])
            if free is not None:
                break
        if free is None:
            return False
        while free is not None:
            key = holder[free] = wanted_by[free]
            given_up = choice_of.get(key)
            choice_of[key], free = free, given_up
    return True


def differ(boxes: Sequence[Box], others: Sequence[Box], policy: Policy) -> bool:
    """Say whether two decisions on one object differ: in a count, a label, a crowd or an outline."""

    def alike(a: Box, b: Box) -> bool:
        return a.crowd == b.crowd and policy.alike(a, b)

    return not len(boxes) == len(others) == len(pair_up(boxes, others, alike))


def support(
    boxes: Sequence[Box], by_rater: Sequence[Sequence[Box]], policy: Policy, rules: Rules
) -> list[int]:
    """Count, for each box, the raters who drew it under its label."""
    drawn = [(rater, box) for rater, theirs in enumerate(by_rater) for box in theirs]
    near, present = fits(boxes, [box for _, box in drawn], policy.objects.overlap), policy.present
    if rules.version < 3:  # Those rules allowed no tolerance here.
        near = [[match for match in row if match[0] >= policy.objects.overlap] for row in near]
    return [
        len({drawn[n][0] for _, n in row if present(drawn[n][1].label) == present(box.label)})
        for box, row in zip(boxes, near, strict=True)
    ]
