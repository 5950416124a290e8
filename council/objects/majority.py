"""Rules 2 and 3 say whether the raters settle an object, and what its gold box is."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import filterfalse
from operator import itemgetter
from typing import Any

from council import geometry, overlap
from council.cases import Box, SettledBy
from council.objects import attributes, cohesion
from council.objects.grouping import Drawing
from council.objects.model import ImageObject, Kind

Cluster = list[int]
"""A cluster holds boxes of one object that were drawn alike. They all match the first of them."""

INSIDE = 0.7
"""A box with this share of it inside another may be a part of that one."""
FILLED = 0.25
"""The parts must fill this share of the box. Specks on a large object are no parts of it."""
BETTER_FIT = 0.1
"""The parts together must fit a box better than any one of them does, by this much IoU."""


def spanning(drawing: Drawing, groups: Sequence[list[int]]) -> dict[int, list[int]]:
    """Map each box that spans what another rater drew as several objects to that rater's boxes."""
    boxes, owner, spans = drawing.boxes, drawing.owner, {}
    drawn_by = [0] * len(boxes)
    everyone = (1 << drawing.raters) - 1
    for members in groups:
        raters = (
            everyone if len(members) == drawing.raters else sum([1 << owner[i] for i in members])
        )
        for i in members:
            drawn_by[i] = raters
    # Only a box that touches an object which some rater lacks can span it.
    touching = {j for i, by in enumerate(drawn_by) if by != everyone for j in drawing.near[i]}
    for members in groups:
        for i in filter(touching.__contains__, members):
            box, rater = boxes[i], 1 << owner[i]
            missed = [j for j in drawing.near[i] if not drawn_by[j] & rater]
            if not missed:
                continue
            by_rater: dict[int, list[int]] = {}
            for j in missed + members:
                by_rater.setdefault(owner[j], []).append(j)
            for theirs in by_rater.values():
                if len(theirs) > 1 and (parts := _parts_of(box, i, theirs, drawing)):
                    spans[i] = parts
                    break
    return spans


def _parts_of(box: Box, i: int, theirs: list[int], drawing: Drawing) -> list[int]:
    boxes = drawing.boxes
    parts = [
        j
        for j in theirs
        if overlap.share_inside(boxes[j], box) >= INSIDE and drawing.same_label(i, j)
    ]
    if len(parts) < 2 or sum([overlap.share_inside(box, boxes[j]) for j in parts]) < FILLED:
        return []
    each = [boxes[j].xyxy for j in parts]
    together, alone = geometry.iou(box.xyxy, geometry.hull(each)), drawing.near[i]
    best = max(max(geometry.iou(box.xyxy, xyxy) for xyxy in each), *(alone[j] for j in parts))
    return parts if together >= max(0.5, best + BETTER_FIT) else []


def largest_cluster(drawing: Drawing, members: Sequence[int]) -> Cluster:
    """Return the most boxes under one label and crowd flag that all match one box among them."""
    if len(members) != 2:
        return (
            _search_for_cluster(drawing, members, drawing.floor) if members[1:] else list(members)
        )
    i, j = members  # The commonest case, and a fifth of the engine's time if it were searched.
    a, b = drawing.boxes[i], drawing.boxes[j]
    alike = a.crowd == b.crowd and (a.label == b.label or drawing.same_label(i, j))
    return [i, j] if alike and drawing.near[i].get(j, 0.0) >= drawing.floor else [i]


def _search_for_cluster(drawing: Drawing, members: Sequence[int], floor: float) -> Cluster:
    best: tuple[int, float] = (-1, 0.0)
    cluster: Cluster = []
    for alike in _by_label_and_flag(drawing, members):
        ranks = drawing.matches_among(alike, floor)
        if (rank := max(ranks)) > best:
            best, cluster = rank, [alike[ranks.index(rank)], *alike]
    near = drawing.near[cluster[0]]
    return [cluster[0]] + [j for j in cluster[1:] if near.get(j, 0.0) >= floor]


def _by_label_and_flag(drawing: Drawing, members: Sequence[int]) -> list[Sequence[int]]:
    """Gather, for each label and crowd flag, the boxes that can count as drawn alike with it.

    Accepted pairs are not transitive, so a label joins only if it pairs with all that have joined.
    """
    boxes = drawing.boxes
    kinds = {(boxes[i].label, boxes[i].crowd): i for i in members}
    if len(kinds) == 1:
        return [members]
    sets: list[Sequence[int]] = []
    for (_, crowd), first in kinds.items():
        chosen = [first]
        for (_, flag), i in kinds.items():
            if flag == crowd and all(drawing.same_label(i, j) for j in chosen):
                chosen.append(i)
        labels = {boxes[i].label for i in chosen}
        sets.append([i for i in members if boxes[i].crowd == crowd and boxes[i].label in labels])
    return sets


def clusters(drawing: Drawing, members: Sequence[int]) -> list[Cluster]:
    """Divide an object's boxes into clusters, taking the largest each time."""
    divided = []
    while members:
        divided.append(
            cluster := cohesion.holding_together(drawing, largest_cluster(drawing, members))
        )
        members = list(filterfalse(set(cluster).__contains__, members))
    return divided


def settle(
    drawing: Drawing, members: list[int], spans: Collection[int], needed: int
) -> ImageObject | None:
    """Apply rule 2 to one group of boxes. Return None where the raters do not settle it."""
    counted = list(filterfalse(spans.__contains__, members)) if spans else members
    if len(counted) < needed:
        return None
    if (size := len(majority := largest_cluster(drawing, counted))) > 2:
        size = len(majority := cohesion.holding_together(drawing, majority))
    if size < needed:
        return None
    if 2 * size <= len(counted):
        _, runner_up, *_ = clusters(drawing, counted)
        if len(runner_up) >= size:
            return None
    box = gold_box(drawing, majority, "raters")
    owner, boxes, near = drawing.owner, drawing.boxes, drawing.near[majority[0]]
    drawn, supporters, close = [], [], 1
    for i in members:
        drawn.append((owner[i], boxes[i]))
    for i in majority:
        supporters.append(owner[i])
        close += near.get(i, 0.0) >= geometry.MATCH_FLOOR
    supporters.sort()
    obj = ImageObject(drawn, [box], [supporters], "raters", (0,), close < needed)
    if drawing.has_attributes:
        obj.dissent = vote_on_attributes(drawing, majority)[1]
    if size < drawing.raters:
        obj.outvoted = _outvoted(drawing, members, majority)
        obj.narrow |= size == needed
    return obj


def _outvoted(
    drawing: Drawing, members: list[int], majority: Cluster
) -> list[tuple[Kind, list[int]]]:
    boxes, owner = drawing.boxes, drawing.owner
    absent = set(range(drawing.raters)).difference([owner[i] for i in members])
    on: dict[Kind, list[int]] = {"object": list(absent), "label": [], "flag": [], "outline": []}
    for i in set(members).difference(majority):
        if not all(drawing.same_label(i, j) for j in majority):
            on["label"].append(owner[i])
        else:
            on["flag" if boxes[i].crowd != boxes[majority[0]].crowd else "outline"].append(owner[i])
    return [(what, sorted(raters)) for what, raters in on.items() if raters]


def gold_box(drawing: Drawing, cluster: Cluster, settled_by: SettledBy | None = None) -> Box:
    """Make a cluster's box by rule 3: the median of the sides, or else one shape as it was drawn."""
    central = drawing.boxes[cluster[0]]
    track_id = central.track_id
    xyxy = (
        geometry.median(itemgetter(*cluster)(drawing.places))
        if len(cluster) > 1
        else geometry.median([central.xyxy])
    )
    if drawing.shaped:
        central = _outline_to_take(drawing, cluster, xyxy)
        xyxy = central.xyxy if central.has_shape else xyxy
        track_id = track_id if drawing.version >= 3 else central.track_id
    label = _commonest_label(drawing, cluster) if drawing.policy.pairs else central.label
    return Box(
        label,
        xyxy,
        central.source,
        central.score,
        central.crowd,
        central.area if xyxy == central.xyxy else None,
        track_id,
        vote_on_attributes(drawing, cluster)[0] if drawing.has_attributes else central.attributes,
        central.polygon,
        central.rotated,
        central.mask,
        settled_by,
        len(cluster),
    )


def vote_on_attributes(
    drawing: Drawing, cluster: Cluster
) -> tuple[dict[str, Any] | None, list[attributes.Dissent]]:
    """Return the attributes that a cluster's box takes, and who gave other values."""
    ranked = cluster[:1] + _most_central_first(drawing, cluster[1:], cluster)
    return attributes.vote([(drawing.owner[i], drawing.boxes[i]) for i in ranked])


def _outline_to_take(drawing: Drawing, cluster: Cluster, median: geometry.XYXY) -> Box:
    """Return the most central shape, or a plain box if a minority's shapes all miss the median."""
    boxes = drawing.boxes
    shaped = [i for i in cluster if boxes[i].has_shape]
    if drawing.version >= 3 and 2 * len(shaped) <= len(cluster):
        shaped = [i for i in shaped if geometry.iou(boxes[i].xyxy, median) >= geometry.MATCH_FLOOR]
    if shaped:
        return boxes[_most_central_first(drawing, shaped, cluster)[0]]
    return next(boxes[i] for i in cluster if not boxes[i].has_shape)


def _most_central_first(drawing: Drawing, positions: Sequence[int], cluster: Cluster) -> list[int]:
    def closeness(i: int) -> float:
        return round(sum([drawing.near[i].get(j, 0.0) for j in cluster]), overlap.PLACES)

    return sorted(positions, key=lambda i: (-closeness(i), i))


def _commonest_label(drawing: Drawing, cluster: Cluster) -> str:
    counts = Counter(drawing.boxes[i].label for i in cluster)
    return min(counts, key=lambda name: (-counts[name], name))
