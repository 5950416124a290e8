"""The semantic mapping asks whether the raters agree once accepted pairs count as one label."""

from collections.abc import Iterator
from itertools import combinations

from council.agreement import native_statistic
from council.geometry import MATCH_IOU
from council.pairing import all_can_pair
from council.policy import Policy
from council.published.layout import Layout

Group = tuple[str, ...]
"""A group has one label from each rater, in rater order."""

MAX_LABELS = 200
MAX_STEPS = 5_000_000
"""The search is NP-hard from three raters on. Past either limit it gives up, and the image goes on."""


def find_mapping(layout: Layout, policy: Policy) -> list[Group] | None:
    """Return the first mapping, in sorted label order, under which every pair of raters agrees."""
    if not policy.pairs or len({len(drawn) for drawn in layout.drawn}) > 1:
        return None
    common = set(layout.drawn[0]).intersection(*layout.drawn)
    rest = [sorted(drawn.keys() - common) for drawn in layout.drawn]
    if len(rest[0]) > MAX_LABELS or any(label not in policy.aliases for r in rest for label in r):
        return None
    search = _Search(layout, policy)
    fixed = [(label,) * len(rest) for label in sorted(common)]
    if not all(search.fit(0, g[0], b, g[b]) is not None for g in fixed for b in range(1, len(g))):
        return None
    mapping = search.extend(fixed, rest)
    return mapping[len(fixed) :] if mapping else None


class _Search:
    """The search goes depth first, and drops a branch as soon as its best completion cannot pass."""

    def __init__(self, layout: Layout, policy: Policy) -> None:
        self.layout, self.policy = layout, policy
        self.steps = 0
        self.known: dict[tuple[int, str, int, str], float | None] = {}

    def fit(self, a: int, ours: str, b: int, theirs: str) -> float | None:
        """Return the best IoU of two raters' labels, or None if they may not share a group."""
        self.steps += 1
        key = (a, ours, b, theirs)
        if key not in self.known:
            boxes = self.layout.drawn[a][ours], self.layout.drawn[b][theirs]
            allowed = self.policy.same_label(ours, theirs)
            if allowed and a == 0 and self.policy.same_objects:
                allowed = self.layout.same_objects(*boxes)
            self.known[key] = self.layout.best_iou(*boxes) if allowed else None
        return self.known[key]

    def extend(self, groups: list[Group], rest: list[list[str]]) -> list[Group] | None:
        if not all(self.can_pass(a, b, groups, rest) for a, b in combinations(range(len(rest)), 2)):
            return None
        if not rest[0]:
            return groups
        for group in self.groups_from((rest[0][0],), rest):
            left = [
                [label for label in labels if label != used]
                for labels, used in zip(rest, group, strict=True)
            ]
            if mapping := self.extend([*groups, group], left):
                return mapping
        return None

    def groups_from(self, start: Group, rest: list[list[str]]) -> Iterator[Group]:
        b = len(start)
        if b == len(rest):
            yield start
            return
        for theirs in rest[b]:
            if self.steps > MAX_STEPS:
                return
            if all(self.fit(a, ours, b, theirs) is not None for a, ours in enumerate(start)):
                yield from self.groups_from((*start, theirs), rest)

    def can_pass(self, a: int, b: int, groups: list[Group], rest: list[list[str]]) -> bool:
        """Say whether two raters could still pass if each label that is left had its best partner.

        Once no label is left, the answer is exact.
        """
        fits = {
            ours: {label: v for label in rest[b] if (v := self.fit(a, ours, b, label)) is not None}
            for ours in rest[a]
        }
        if not all_can_pair(fits):
            return False
        by_ours = [max(row.values()) for row in fits.values()]
        by_theirs = [max(row.get(label, 0.0) for row in fits.values()) for label in rest[b]]
        so_far = [self.fit(a, group[a], b, group[b]) or 0.0 for group in groups]
        return native_statistic(so_far + min(by_ours, by_theirs, key=sum)) >= MATCH_IOU
