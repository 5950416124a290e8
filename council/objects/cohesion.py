"""Under rule 2, a majority must hang together without a go-between."""

from collections.abc import Iterator, Sequence

from council import geometry, overlap
from council.objects.grouping import JOIN_IOU, Drawing

CONTAINED = 0.95
"""A box contains another when it holds this share of it.

With less, loose boxes of one object are taken for two: 0.9 costs 0.006 of F1 on the crowd boxes of
docs/accuracy.md.
"""
CONTAINED_IF_APART = 0.8
"""This share is enough for two boxes that hardly overlap, and so cannot be of one object."""


def holding_together(drawing: Drawing, cluster: list[int]) -> list[int]:
    """Return a cluster without the boxes that only a go-between holds in it."""
    if len(cluster) < 3 or drawing.version < 3:
        return cluster
    apart = {i for pair in _held_apart(drawing, cluster) for i in pair}
    return [i for i in cluster if i not in apart] if apart else cluster


def _held_apart(drawing: Drawing, cluster: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield each pair of a cluster's boxes that do not match, and that only a go-between joins.

    A box around two people matches the box of each, and a plain box matches any two polygons
    within its bounds. Neither shows that those two are of one object.
    """
    floor, near = drawing.floor, drawing.near
    for i, j in drawing.pairs_below(cluster[1:], floor):
        if not any(
            near[i].get(k, 0.0) >= floor
            and near[j].get(k, 0.0) >= floor
            and not _is_go_between(drawing, k, i, j)
            for k in cluster
        ):
            yield i, j


def _is_go_between(drawing: Drawing, k: int, i: int, j: int) -> bool:
    between, a, b = drawing.boxes[k], drawing.boxes[i], drawing.boxes[j]
    if a.has_shape and b.has_shape and not between.has_shape:
        return True
    least = CONTAINED_IF_APART if geometry.iou(a.xyxy, b.xyxy) < JOIN_IOU else CONTAINED
    return min(overlap.share_inside(a, between), overlap.share_inside(b, between)) >= least


def around_two_raters(
    drawing: Drawing, groups: Sequence[list[int]], needed: int
) -> dict[int, list[int]]:
    """Find the boxes that lie around two objects, each drawn by another rater.

    Such a box would make a majority with the first object, while the second fits it too loosely to
    be in its group. The result maps each of them to the two boxes that it holds.
    """
    spans: dict[int, list[int]] = {}
    for members in groups:
        if not needed <= len(members) < min(drawing.raters, 2 * needed - 1):
            continue
        drew = {drawing.owner[i] for i in members}
        wide = {
            k: [i, j]
            for k in members
            for j, value in drawing.near[k].items()
            if value >= JOIN_IOU and drawing.owner[j] not in drew
            for i in members
            if i != k and _holds_both(drawing, k, i, j)
        }
        # Fewer than half leave the median alone, and a majority of them are taken at their word.
        if len(members) / 2 <= len(wide) < needed:
            spans |= wide
    return spans


def _holds_both(drawing: Drawing, k: int, i: int, j: int) -> bool:
    """Say whether box `k` is around two separate boxes of its label, rather than around `i` alone."""
    outer, a, b = (drawing.places[n] for n in (k, i, j))
    return (
        geometry.iou(outer, a) < geometry.MATCH_FLOOR <= geometry.iou(outer, geometry.hull([a, b]))
        and geometry.iou(a, b) < JOIN_IOU
        and drawing.same_label(k, i)
        and drawing.same_label(k, j)
        and _is_go_between(drawing, k, i, j)
    )


def take_apart(
    drawing: Drawing, members: list[int], cluster: Sequence[int]
) -> tuple[list[list[int]], dict[int, list[int]]]:
    """Divide a group in which a go-between joins two separate objects, so that both can be kept.

    It returns the groups that it makes, and each go-between with the two boxes that it spans.
    """
    places, near = drawing.places, drawing.near
    for i, j in _held_apart(drawing, cluster):
        if geometry.iou(places[i], places[j]) < JOIN_IOU:
            wide = [k for k in members if k not in (i, j) and _is_go_between(drawing, k, i, j)]
            first, second = [i], [j]
            for k in members:
                if k not in (i, j, *wide):
                    (first if near[k].get(i, 0.0) >= near[k].get(j, 0.0) else second).append(k)
            return [wide, sorted(first), sorted(second)], {k: [i, j] for k in wide}
    return [members], {}
