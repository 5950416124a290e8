"""Rule 1: group the raters' boxes into objects, with at most one box from each rater."""

import json
from collections.abc import Iterator, Sequence
from itertools import combinations
from operator import attrgetter, itemgetter
from typing import Any

from council import geometry, overlap, sweep
from council.cases import Box
from council.policy import Policy
from council.rules import CURRENT, Rules

JOIN_IOU = 0.25
"""Two groups of boxes join when the mean IoU of their boxes is this or more."""

_first, _has_shape, _attributes = itemgetter(0), attrgetter("has_shape"), attrgetter("attributes")


def content(box: Box) -> tuple[Any, ...]:
    """The key by which boxes are sorted and every tie is broken."""
    rest: tuple[object, ...] = ()
    if box.polygon or box.rotated or box.mask or box.attributes or box.track_id or box.source:
        shape = box.polygon or (), box.rotated or (), box.mask.counts if box.mask else ""
        attributes = json.dumps(box.attributes, sort_keys=True, default=str)
        rest = *shape, box.track_id or "", box.source or "", attributes
    return box.xyxy, box.label, box.crowd, rest, box.area or 0, box.score or 0


class Drawing:
    """All boxes of an image, in an order that owes nothing to names, IDs or files."""

    __slots__ = (
        "boxes",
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
        self.near = sweep.overlaps(self.places)
        """For each box, its IoU with every other whose bounds it overlaps."""
        self.shaped = any(map(_has_shape, self.boxes))
        self.has_attributes = self.version >= 3 and any(map(_attributes, self.boxes))
        """Whether there are attributes to vote on. Earlier rules took the most central box's."""
        if self.shaped:
            self._measure_shapes()

    def _measure_shapes(self) -> None:
        boxes, owner = self.boxes, self.owner
        for i, near in enumerate(self.near):
            for j in near if boxes[i].has_shape else ():
                if i < j and owner[i] != owner[j]:
                    near[j] = self.near[j][i] = overlap.iou(boxes[i], boxes[j])

    def pairs_below(self, members: Sequence[int], floor: float) -> Iterator[tuple[int, int]]:
        """Yield each pair of these boxes whose IoU is under `floor`."""
        near = self.near
        return ((i, j) for i, j in combinations(members, 2) if near[i].get(j, 0.0) < floor)

    def same_label(self, i: int, j: int) -> bool:
        """Whether two boxes have one label, or an accepted pair."""
        a, b = self.boxes[i].label, self.boxes[j].label
        return a == b or self.policy.accepts(a, b)


def group_boxes(drawing: Drawing) -> list[list[int]]:
    """Each object's boxes, by their positions in the drawing. The closest boxes join first."""
    near, owner = drawing.near, drawing.owner
    floor = min(JOIN_IOU, drawing.policy.objects.overlap) - geometry.TOLERANCE
    pairs = [
        (value, i, j)
        for i, others in enumerate(near)
        for j, value in others.items()
        if i < j and value >= floor and owner[i] != owner[j]
    ]
    pairs.sort(key=_first, reverse=True)
    members = [[i] for i in range(len(owner))]
    raters = [1 << rater for rater in owner]
    head = list(range(len(owner)))
    refused: set[tuple[int, ...]] = set()

    def join(a: int, b: int) -> None:
        ours, theirs = members[a], members[b]
        if (size := len(ours) * len(theirs)) > 1:
            if (attempt := (a, b, size)) in refused:
                return
            if sum([near[i].get(j, 0.0) for i in ours for j in theirs]) < floor * size:
                refused.add(attempt)
                return
        for i in theirs:
            head[i] = a
        ours += theirs
        theirs.clear()
        raters[a] |= raters[b]

    # Boxes under one label, or an accepted pair, join first.
    across_labels = []
    for value, i, j in pairs:
        if not raters[head[i]] & raters[head[j]]:
            if drawing.same_label(i, j):
                join(head[i], head[j])
            elif value >= geometry.MATCH_FLOOR:
                across_labels.append((i, j))

    # What is left joins across labels, where the boxes nearly coincide.
    for i, j in across_labels:
        if not raters[head[i]] & raters[head[j]]:
            join(head[i], head[j])
    return sorted(map(sorted, filter(None, members)))
