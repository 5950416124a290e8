"""Rule 1 groups the raters' boxes into objects, with at most one box from each rater."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from operator import itemgetter
from typing import Any

from council import geometry, overlap, sweep
from council.cases import Box
from council.policy import Policy
from council.rules import CURRENT, Rules

JOIN_IOU = 0.25
"""Two groups of boxes join when the mean IoU of their boxes is this or more."""

MANY_RATERS, MOST_DENSE = 100, 2000
"""From `MANY_RATERS` raters on, up to `MOST_DENSE` plain boxes are measured in one array."""

_first = itemgetter(0)


def content(box: Box) -> tuple[Any, ...]:
    """Return the key by which boxes are sorted and every tie is broken."""
    rest: tuple[object, ...] = ()
    if box.polygon or box.rotated or box.mask or box.attributes or box.track_id or box.source:
        shape = box.polygon or (), box.rotated or (), box.mask.counts if box.mask else ""
        attributes = json.dumps(box.attributes, sort_keys=True, default=str)
        rest = *shape, box.track_id or "", box.source or "", attributes
    return box.xyxy, box.label, box.crowd, rest, box.area or 0, box.score or 0


class Drawing:
    """A drawing holds all of an image's boxes, in an order that owes nothing to names or files."""

    __slots__ = (
        "boxes",
        "floor",
        "has_attributes",
        "near",
        "owner",
        "places",
        "policy",
        "raters",
        "shaped",
        "version",
    )

    def __init__(
        self, by_rater: Sequence[Sequence[Box]], policy: Policy, rules: Rules = CURRENT
    ) -> None:
        self.policy, self.raters, self.version = policy, len(by_rater), rules.version
        self.floor = policy.objects.overlap - geometry.TOLERANCE
        """Two raters drew an object alike if their boxes reach this IoU."""
        rows = [(box.xyxy, box, rater) for rater, boxes in enumerate(by_rater) for box in boxes]
        if len(set(map(_first, rows))) < len(rows):
            # Where two raters drew the very same box, the rest of their work says whose is first.
            work = [sorted(map(content, boxes)) for boxes in by_rater]
            rank = sorted(range(len(work)), key=work.__getitem__).index
            rows.sort(key=lambda row: (content(row[1]), rank(row[2])))
        rows.sort(key=_first)
        self.boxes: Sequence[Box]
        self.owner: Sequence[int]
        self.places: Sequence[geometry.XYXY]
        self.places, self.boxes, self.owner = zip(*rows, strict=True) if rows else ((), (), ())
        self.shaped = self.has_attributes = False
        """`has_attributes` says that there are some to vote on, as rules version 3 does."""
        for box in self.boxes:
            if box.polygon or box.rotated or box.mask:
                self.shaped = True
            if box.attributes and rules.version >= 3:
                self.has_attributes = True
        self.near: Sequence[dict[int, float]] | Mapping[int, dict[int, float]]
        """This gives each box's IoU with every other box whose bounds it overlaps."""
        self.measure()

    def measure(self) -> None:
        """Fill `near`. Two raters' shapes are compared by their true regions."""
        self.near, boxes, owner = sweep.overlaps(self.places), self.boxes, self.owner
        for i, near in enumerate(self.near) if self.shaped else ():
            for j in near if boxes[i].has_shape else ():
                if i < j and owner[i] != owner[j]:
                    near[j] = self.near[j][i] = overlap.iou(boxes[i], boxes[j])

    def closest_pairs(self, floor: float, head: Sequence[int]) -> Iterable[tuple[float, int, int]]:
        """Return each pair of two raters' boxes at `floor` or more, with its IoU, closest first.

        A pair may be left out if its boxes have come to share a `head` while this was read.
        """
        near, owner = self.near, self.owner
        pairs = [
            (value, i, j)
            for i, rater in enumerate(owner)
            for j, value in near[i].items()
            if i < j and value >= floor and rater != owner[j]
        ]
        pairs.sort(key=_first, reverse=True)
        return pairs

    def total_overlap(self, ours: Sequence[int], theirs: Sequence[int]) -> float:
        """Add up the IoUs of each of our boxes with each of theirs."""
        near = self.near
        return sum([near[i].get(j, 0.0) for i in ours for j in theirs])

    def matches_among(self, members: Sequence[int], floor: float) -> list[tuple[int, float]]:
        """For each of these boxes, count the others at `floor` with it, and add up those IoUs."""
        matches = []
        for near in map(self.near.__getitem__, members):
            fits = [value for j in members if (value := near.get(j, 0.0)) >= floor]
            matches.append((len(fits), sum(fits)))
        return matches

    def pairs_below(self, members: Sequence[int], floor: float) -> Iterator[tuple[int, int]]:
        """Yield each pair of these boxes whose IoU is under `floor`."""
        near = self.near
        return ((i, j) for i, j in combinations(members, 2) if near[i].get(j, 0.0) < floor)

    def touch_others(self, members: Sequence[int]) -> bool:
        """Say whether any of these boxes overlaps one that is not among them."""
        if len(members) == 1:
            return bool(self.near[members[0]])
        return not all(map(set(members).issuperset, map(self.near.__getitem__, members)))

    def same_label(self, i: int, j: int) -> bool:
        """Say whether two boxes have one label, or an accepted pair."""
        a, b = self.boxes[i].label, self.boxes[j].label
        return a == b or self.policy.accepts(a, b)


def drawing_of(by_rater: Sequence[Sequence[Box]], policy: Policy, rules: Rules) -> Drawing:
    """Make an image's drawing, on arrays where a crowd of raters has drawn a few plain boxes each."""
    if len(by_rater) >= MANY_RATERS:
        boxes = [box for theirs in by_rater for box in theirs]
        if MANY_RATERS <= len(boxes) <= MOST_DENSE and not any(box.has_shape for box in boxes):
            from council.objects.dense import DenseDrawing  # It loads NumPy.

            return DenseDrawing(by_rater, policy, rules)
    return Drawing(by_rater, policy, rules)


def group_boxes(drawing: Drawing) -> list[list[int]]:
    """Return each object's boxes, as positions in the drawing. The closest boxes join first."""
    boxes, owner = drawing.boxes, drawing.owner
    floor = min(JOIN_IOU, drawing.policy.objects.overlap) - geometry.TOLERANCE
    members = [[i] for i in range(len(owner))]
    raters = [1 << rater for rater in owner]
    head = list(range(len(owner)))
    refused: set[tuple[int, ...]] = set()

    def join(a: int, b: int) -> None:
        ours, theirs = members[a], members[b]
        if (size := len(ours) * len(theirs)) > 1:
            if (attempt := (a, b, size)) in refused:
                return
            if drawing.total_overlap(ours, theirs) < floor * size:
                refused.add(attempt)
                return
        # The smaller group moves, or a crowd would take quadratic time.
        if len(ours) < len(theirs):
            a, b, ours, theirs = b, a, theirs, ours
        for i in theirs:
            head[i] = a
        ours += theirs
        theirs.clear()
        raters[a] |= raters[b]

    # Boxes under one label, or an accepted pair, join first.
    across_labels = []
    for value, i, j in drawing.closest_pairs(floor, head):
        if not raters[head[i]] & raters[head[j]]:
            if boxes[i].label == boxes[j].label or drawing.same_label(i, j):
                join(head[i], head[j])
            elif value >= geometry.MATCH_FLOOR:
                across_labels.append((i, j))

    # What is left joins across labels, where the boxes nearly coincide.
    for i, j in across_labels:
        if not raters[head[i]] & raters[head[j]]:
            join(head[i], head[j])
    return sorted(map(sorted, filter(None, members)))
