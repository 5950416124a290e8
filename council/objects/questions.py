"""Under rule 4, whatever the raters do not settle is a question."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

from council import geometry, overlap, pairing
from council.cases import Box
from council.identity import identity
from council.objects import cohesion, majority, twins
from council.objects.attributes import DIFFICULT, is_difficult, marked
from council.objects.grouping import JOIN_IOU, Drawing, drawing_of, group_boxes
from council.objects.majority import Cluster
from council.objects.model import Choice, ImageObject, Kind
from council.policy import Policy
from council.rules import CURRENT, Rules

MOST_GROUPS = 4
"""A question holds at most this many groups. A box around more objects is asked about by itself."""
MOST_OPTIONS = 9
"""Each option has a digit key. Any further choice needs the editor for whole images."""
LINK_IOU = 0.1
"""Below this, a box inside another is no rival outline of it."""

_Groups = list[list[int]]
_Pairs = set[tuple[int, int]]


def find_objects(
    by_rater: Sequence[Sequence[Box]], policy: Policy, rules: Rules = CURRENT
) -> list[ImageObject]:
    """Apply rules 1 to 4. Return every object that somebody drew, settled or else as a question."""
    drawing = drawing_of(by_rater, policy, rules)
    groups = group_boxes(drawing)
    # No box spans or repeats another, unless an object that some rater lacks touches a second one.
    entangled = False
    for members in groups:
        entangled = entangled or (len(members) < drawing.raters and drawing.touch_others(members))
    spans = majority.spanning(drawing, groups) if entangled else {}
    objects, unsettled, settings = [], [], policy.objects
    needed, fewest = settings.needed(drawing.raters), min(settings.drop_below, drawing.raters)
    if entangled and drawing.version >= 3:
        spans = cohesion.around_two_raters(drawing, groups, needed) | spans
    made_of: list[_Groups] = []
    for members in groups:
        if len(members) < fewest:
            obj: ImageObject | None = _dropped_unasked(drawing, members, spans)
        else:
            obj = majority.settle(drawing, members, spans, needed)
        if obj:
            objects.append(obj)
            made_of.append([members])
        else:
            unsettled += _without_go_betweens(drawing, members, spans)
    doubts = (
        _link(drawing, unsettled, spans) if entangled or spans else [[group] for group in unsettled]
    )
    for asked in doubts:
        objects.append(_question(drawing, asked, spans))
        made_of.append(asked)
    if entangled and drawing.version >= 3:
        objects = _with_twins_asked(drawing, objects, made_of, spans, needed)
    for obj in objects if drawing.has_attributes else ():
        _ask_if_difficult(obj)
    if unsettled or len(objects) < len(groups):
        objects.sort(key=_leftmost)
    return objects


def _leftmost(obj: ImageObject) -> geometry.XYXY:
    return obj.members[0][1].xyxy


def _dropped_unasked(
    drawing: Drawing, members: list[int], spans: Mapping[int, list[int]]
) -> ImageObject:
    dropped = _question(drawing, [members], spans)
    dropped.decided_by, dropped.narrow = "raters", True
    dropped.outvoted = [("object", sorted(drawing.owner[i] for i in members))]
    return dropped


def _without_go_betweens(
    drawing: Drawing, members: list[int], spans: dict[int, list[int]]
) -> _Groups:
    """Divide a group that only a box around two objects holds together, and add that to `spans`."""
    if len(members) < 3 or drawing.version < 3:
        return [members]
    groups, wide = cohesion.take_apart(drawing, members, majority.largest_cluster(drawing, members))
    for i, parts in wide.items():
        spans[i] = [*spans.get(i, ()), *parts]
    return groups


def _with_twins_asked(
    drawing: Drawing,
    objects: list[ImageObject],
    made_of: Sequence[_Groups],
    spans: Mapping[int, list[int]],
    needed: int,
) -> list[ImageObject]:
    """Ask "one object or two?" wherever two objects coincide and no majority drew both."""
    if not (pairs := twins.find_twins(objects, needed)):
        return objects
    now, gone = list(objects), set()
    for together in twins.to_ask_together(objects, pairs):
        asked = _question(drawing, [group for n in together for group in made_of[n]], spans)
        gone.update(together[1:])
        for n in together:
            now[n] = asked
    for a, b in pairs:
        settled, asked = (now[a], now[b]) if now[a].decided else (now[b], now[a])
        if settled.decided and not any(twin is settled for twin in asked.repeats):
            twins.ask_as_repeat(asked, settled)
    return [obj for n, obj in enumerate(now) if n not in gone]


def _ask_if_difficult(obj: ImageObject) -> None:
    """Open a settled object again if its majority is tied on `difficult`, which decides its scoring."""
    tie = next((vote for vote in obj.dissent if vote.attribute == DIFFICULT and vote.tied), None)
    if tie:
        box, others = replace(obj.candidates[0], settled_by=None), tie.raters
        other = replace(box, attributes=marked(box.attributes, difficult=not is_difficult(box)))
        sides = [(box, [n for n in obj.supporters[0] if n not in others]), (other, others)]
        sides.sort(key=lambda side: is_difficult(side[0]))
        obj.candidates, obj.supporters = [b for b, _ in sides], [raters for _, raters in sides]
        obj.decided_by, obj.decided, obj.narrow, obj.outvoted, obj.dissent = None, (), False, (), ()
        obj.kind, obj.options, obj.rivals = "difficult", ((0,), (1,)), ((0, 1),)


def may_be_one_object(a: Box, b: Box, policy: Policy) -> bool:
    """Say whether two boxes that no rater drew as two coincide, or one lies largely in the other."""
    if policy.same_label(a.label, b.label):
        return max(overlap.share_inside(a, b), overlap.share_inside(b, a)) >= 0.5
    return overlap.iou(a, b) >= 0.5


def _link(
    drawing: Drawing, groups: list[list[int]], spans: Mapping[int, list[int]]
) -> list[list[list[int]]]:
    """Gather the groups that are one doubt: a box with its parts, or two takes on one object."""
    if len(groups) <= 1:
        return [[group] for group in groups]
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
    for i, j in _two_takes(drawing, groups, home):
        gather([home[i], home[j]], 2)
    return [[groups[m] for m in together] for n, together in enumerate(asked) if together[0] == n]


def _two_takes(
    drawing: Drawing, groups: _Groups, home: Mapping[int, int]
) -> Iterator[tuple[int, int]]:
    """Yield the boxes of groups with no rater in common that may be of one object, closest first."""
    raters = [{drawing.owner[i] for i in members} for members in groups]
    close = [
        (-value, i, j)
        for i in home
        for j, value in drawing.near[i].items()
        if i < j and value >= LINK_IOU and j in home and raters[home[i]].isdisjoint(raters[home[j]])
    ]
    for _, i, j in sorted(close):
        if may_be_one_object(drawing.boxes[i], drawing.boxes[j], drawing.policy):
            yield i, j


def _question(
    drawing: Drawing, groups: list[list[int]], spans: Mapping[int, list[int]]
) -> ImageObject:
    owner = drawing.owner
    if len(groups) == len(groups[0]) == 1:
        (i,) = groups[0]
        box = majority.gold_box(drawing, [i])
        return ImageObject([(owner[i], drawing.boxes[i])], [box], [[owner[i]]])
    sides: list[tuple[int, Cluster]] = [
        (n, cluster)
        for n, members in enumerate(groups)
        for wide in (False, True)
        for cluster in majority.clusters(drawing, [i for i in members if (i in spans) == wide])
    ]
    sides.sort(key=lambda side: (-len(side[1]), side[1][0]))
    question = ImageObject(
        [(owner[i], drawing.boxes[i]) for i in sorted(i for members in groups for i in members)],
        [majority.gold_box(drawing, cluster) for _, cluster in sides],
        [sorted([owner[i] for i in cluster]) for _, cluster in sides],
    )
    if len(sides) > 1:
        _set_rivals(question, drawing, sides, spans)
    return question


def _set_rivals(
    question: ImageObject,
    drawing: Drawing,
    sides: Sequence[tuple[int, Cluster]],
    spans: Mapping[int, list[int]],
) -> None:
    """Work out which of a question's candidates exclude each other, and from that what is asked."""
    # A person may keep doubtful rivals together, as two objects. The judges may not.
    owner = drawing.owner
    split, exclusive, doubtful = False, set(), set()
    parts = [{j for i in cluster for j in spans.get(i, ())} for _, cluster in sides]
    for (a, (ours, cluster)), (b, (theirs, other)) in combinations(enumerate(sides), 2):
        spanned = not (parts[a].isdisjoint(other) and parts[b].isdisjoint(cluster))
        split |= spanned and ours != theirs
        first, second = question.candidates[a], question.candidates[b]
        if spanned or (ours == theirs and overlap.iou(first, second) >= JOIN_IOU):
            exclusive.add((a, b))
        elif (
            drawing.version >= 3
            and ours != theirs
            and pairing.fit(first, second, geometry.MATCH_IOU)
        ):
            split = True
            doubtful.add((a, b))
        elif ours == theirs or (
            {owner[i] for i in cluster}.isdisjoint([owner[i] for i in other])
            and may_be_one_object(first, second, drawing.policy)
        ):
            doubtful.add((a, b))
    question.rivals = sorted(exclusive | doubtful)
    question.kind = "split" if split else _what_differs(question.candidates, drawing.policy)
    question.options = _distinct(_options(len(sides), exclusive, doubtful), question.candidates)


def _distinct(options: Sequence[Choice], candidates: Sequence[Box]) -> list[Choice]:
    """Return the first options that differ. Keeping either of two identical boxes is one option."""
    drawn = [identity(box) for box in candidates]
    distinct: dict[tuple[str, ...], Choice] = {}
    for option in options:
        distinct.setdefault(tuple(sorted(drawn[n] for n in option)), option)
    return list(distinct.values())[:MOST_OPTIONS]


def _what_differs(candidates: list[Box], policy: Policy) -> Kind:
    if len({box.crowd for box in candidates}) > 1:
        return "flag"
    labels = {box.label for box in candidates}
    one_label = all(policy.same_label(a, b) for a, b in product(labels, labels))
    return "outline" if one_label else "label"


def _options(count: int, exclusive: _Pairs, doubtful: _Pairs) -> list[Choice]:
    """List each candidate with all that can stand beside it, then each alone, then other sets."""

    def grown(first: int, rivals: _Pairs) -> Choice:
        kept = [first]
        for n in range(count):
            if n != first and not any((min(n, k), max(n, k)) in rivals for k in kept):
                kept.append(n)
        return tuple(sorted(kept))

    options = [grown(n, exclusive | doubtful) for n in range(count)]
    options += [(n,) for n in range(count)] + [grown(0, exclusive)]
    options += [pair for pair in combinations(range(min(count, 4)), 2) if pair not in exclusive]
    return options
