"""Rule 4: whatever the raters do not settle is a question."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, product

from council import overlap
from council.cases import Box
from council.objects import majority
from council.objects.grouping import JOIN_IOU, Drawing, group_boxes
from council.objects.majority import Camp
from council.objects.model import Choice, ImageObject, Kind
from council.policy import Policy
from council.rules import CURRENT, Rules

MOST_GROUPS = 4
"""In one question. A box around more objects than that is asked about by itself."""
MOST_OPTIONS = 9
"""One for each digit key. Anything else is for the whole-image editor."""
LINK_IOU = 0.1
"""Below this, a box inside another is no rival outline of it."""

_Pairs = set[tuple[int, int]]


def find_objects(
    by_rater: Sequence[Sequence[Box]], policy: Policy, rules: Rules = CURRENT
) -> list[ImageObject]:
    """Rules 1 to 4: every object that somebody drew, settled by the raters or else a question."""
    drawing = Drawing(by_rater, policy, rules)
    groups = group_boxes(drawing)
    everyone_drew_all = len(groups) * drawing.raters == len(drawing.boxes)
    spans = {} if everyone_drew_all else majority.spanning(drawing, groups)
    objects, unsettled, settings = [], [], policy.objects
    needed, fewest = settings.needed(drawing.raters), min(settings.drop_below, drawing.raters)
    for members in groups:
        if len(members) < fewest:
            dropped = _question(drawing, [members], spans)
            dropped.decided_by, dropped.narrow = "raters", True
            dropped.outvoted = [("object", sorted(drawing.owner[i] for i in members))]
            objects.append(dropped)
        elif settled := majority.settle(drawing, members, spans, needed):
            objects.append(settled)
        else:
            unsettled.append(members)
    if unsettled:
        objects += [_question(drawing, asked, spans) for asked in _link(drawing, unsettled, spans)]
        objects.sort(key=lambda found: found.members[0][1].xyxy)
    return objects


def may_be_one_object(a: Box, b: Box, policy: Policy) -> bool:
    """Of two boxes that no rater drew as two: one lies largely in the other, or they coincide."""
    if policy.same_label(a.label, b.label):
        return max(overlap.share_inside(a, b), overlap.share_inside(b, a)) >= 0.5
    return overlap.iou(a, b) >= 0.5


def _link(
    drawing: Drawing, groups: list[list[int]], spans: Mapping[int, list[int]]
) -> list[list[list[int]]]:
    """Gather the groups that are one doubt: a box with its parts, or two takes on one object."""
    if len(groups) == 1:
        return [groups]
    boxes, owner = drawing.boxes, drawing.owner
    home = {i: n for n, members in enumerate(groups) for i in members}
    asked = [[n] for n in range(len(groups))]

    def gather(numbers: Collection[int], most: int) -> None:
        together = sorted({m for n in numbers for m in asked[n]})
        if len(together) <= most:
            for n in together:
                asked[n] = together

    for i, parts in spans.items():
        if i in home:
            gather([home[j] for j in (i, *parts) if j in home], MOST_GROUPS)
    raters = [{owner[i] for i in members} for members in groups]
    close = [
        (-value, i, j)
        for i in home
        for j, value in drawing.near[i].items()
        if i < j and value >= LINK_IOU and j in home and raters[home[i]].isdisjoint(raters[home[j]])
    ]
    for _, i, j in sorted(close):
        if may_be_one_object(boxes[i], boxes[j], drawing.policy):
            gather([home[i], home[j]], 2)
    return [[groups[m] for m in together] for n, together in enumerate(asked) if together[0] == n]


def _question(
    drawing: Drawing, groups: list[list[int]], spans: Mapping[int, list[int]]
) -> ImageObject:
    owner = drawing.owner
    if len(groups) == len(groups[0]) == 1:
        (i,) = groups[0]
        box = majority.gold_box(drawing, [i])
        return ImageObject([(owner[i], drawing.boxes[i])], [box], [[owner[i]]])
    sides: list[tuple[int, Camp]] = [
        (n, camp)
        for n, members in enumerate(groups)
        for wide in (False, True)
        for camp in majority.camps(drawing, [i for i in members if (i in spans) == wide])
    ]
    sides.sort(key=lambda side: (-len(side[1]), side[1][0]))
    found = ImageObject(
        [(owner[i], drawing.boxes[i]) for i in sorted(i for members in groups for i in members)],
        [majority.gold_box(drawing, camp) for _, camp in sides],
        [sorted([owner[i] for i in camp]) for _, camp in sides],
    )
    if len(sides) == 1:
        return found
    # A person may keep doubtful rivals together, as two objects. The judges may not.
    split, exclusive, doubtful = False, set(), set()
    parts = [{j for i in camp for j in spans.get(i, ())} for _, camp in sides]
    for (a, (ours, camp)), (b, (theirs, other)) in combinations(enumerate(sides), 2):
        spanned = not (parts[a].isdisjoint(other) and parts[b].isdisjoint(camp))
        split |= spanned and ours != theirs
        first, second = found.candidates[a], found.candidates[b]
        if spanned or (ours == theirs and overlap.iou(first, second) >= JOIN_IOU):
            exclusive.add((a, b))
        elif ours == theirs or (
            {owner[i] for i in camp}.isdisjoint([owner[i] for i in other])
            and may_be_one_object(first, second, drawing.policy)
        ):
            doubtful.add((a, b))
    found.rivals = sorted(exclusive | doubtful)
    found.kind = "split" if split else _what_differs(found.candidates, drawing.policy)
    found.options = _options(len(sides), exclusive, doubtful)
    return found


def _what_differs(candidates: list[Box], policy: Policy) -> Kind:
    if len({box.crowd for box in candidates}) > 1:
        return "flag"
    labels = {box.label for box in candidates}
    one_label = all(policy.same_label(a, b) for a, b in product(labels, labels))
    return "outline" if one_label else "label"


def _options(count: int, exclusive: _Pairs, doubtful: _Pairs) -> list[Choice]:
    """Each candidate with all that can stand beside it; each alone; and others together."""

    def grown(first: int, rivals: _Pairs) -> Choice:
        kept = [first]
        for n in range(count):
            if n != first and not any((min(n, k), max(n, k)) in rivals for k in kept):
                kept.append(n)
        return tuple(sorted(kept))

    options = [grown(n, exclusive | doubtful) for n in range(count)]
    options += [(n,) for n in range(count)] + [grown(0, exclusive)]
    options += [pair for pair in combinations(range(min(count, 4)), 2) if pair not in exclusive]
    return list(dict.fromkeys(options))[:MOST_OPTIONS]
