"""This module presents any verdict as objects, for the pages that show an image object by object.

The published routes settle whole images, and some routes compare nothing. The rules never read this.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from council.cases import Case
from council.docket import Proposal
from council.identity import identity
from council.objects.model import ImageObject
from council.policy import Policy
from council.routes import resolve
from council.verdict import Verdict


def is_by_object(verdict: Verdict, policy: Policy) -> bool:
    """Say whether the image's boxes are merged by object, and not kept as each rater drew them."""
    return policy.agreement == "objects" or verdict.challenge is not None


def as_objects(case: Case, verdict: Verdict, policy: Policy) -> Sequence[ImageObject]:
    """Return a verdict's objects, or else the objects that the raters' boxes make.

    The published routes never average. So there, each rater's own box is a candidate, under the
    number that it has on the docket, and only what all the raters agree on is settled.
    """
    objects = verdict.objects or _grouped(case, policy)
    if is_by_object(verdict, policy):
        return objects
    drawn = defaultdict[int, list[Proposal]](list)
    boxes = [
        (rater, box, home)
        for rater, theirs in enumerate(homes(case, objects, policy))
        for box, home in zip(policy.renamed(case.raters[rater].boxes), theirs, strict=True)
    ]
    for number, (rater, box, home) in enumerate(boxes, 1):
        drawn[home].append(Proposal(f"p{number}", box, box.label, rater))
    everyone = list(range(len(case.annotations)))
    return [
        obj
        for home, theirs in drawn.items()
        for obj in _unmerged(objects[home], theirs, verdict, everyone)
    ]


def homes(case: Case, objects: Sequence[ImageObject], policy: Policy) -> list[list[int]]:
    """List for each rater the position in `objects` of each of their boxes, or -1 if it is in none."""
    places = defaultdict[tuple[int, str], list[int]](list)
    for n, obj in enumerate(objects):
        for rater, box in obj.members:
            places[rater, identity(box)].append(n)
    return [
        [(places[n, identity(box)] or [-1]).pop() for box in policy.renamed(rater.boxes)]
        for n, rater in enumerate(case.raters)
    ]


def _grouped(case: Case, policy: Policy) -> Sequence[ImageObject]:
    """Group the boxes of an image whose route compared no objects."""
    if len(raters := case.raters) < 2:
        boxes = policy.renamed(raters[0].boxes) if raters else []
        return [ImageObject([(0, box)], [box], [[0]]) for box in boxes]
    usable = tuple(replace(rater, report="usable") for rater in raters)
    compared = case.model_copy(update={"annotations": usable, "gold": None})
    return resolve(compared, policy=policy.model_copy(update={"agreement": "objects"})).objects


def _unmerged(
    merged: ImageObject, drawn: list[Proposal], verdict: Verdict, everyone: list[int]
) -> Iterator[ImageObject]:
    """Make a settled object of each box that all agree on, and one open object of the others."""
    locks = verdict.docket.locks if verdict.docket else {}
    if not verdict.docket and merged.decided and not merged.outvoted:
        locks = {drawn[0].id: [other.id for other in drawn[1:]]}
    left = {p.id: p for p in drawn}
    for first in drawn:
        if first.id in locks:
            alike = [left.pop(name) for name in (first.id, *locks[first.id]) if name in left]
            members = [(p.rater, p.box) for p in alike]
            yield ImageObject(
                members, [first.box], [everyone], "raters", (0,), proposals=[first.id], _id=first.id
            )
    partners = {name for names in locks.values() for name in names} if left else ()
    if rest := [p for p in left.values() if p.id not in partners]:
        yield _open(merged, rest)


def _open(merged: ImageObject, drawn: list[Proposal]) -> ImageObject:
    """Make one open object of boxes that the raters drew, with each box as a candidate.

    Two boxes are rivals if they count for one candidate of the merged object, or for two rivals.
    """
    sides = [merged.candidate_of(p.rater, p.box) for p in drawn]
    opposed = {*merged.rivals, *((b, a) for a, b in merged.rivals), *zip(sides, sides, strict=True)}
    return ImageObject(
        members=[(p.rater, p.box) for p in drawn],
        candidates=[p.box for p in drawn],
        supporters=[[p.rater] for p in drawn],
        options=[tuple(sides.index(side) for side in merged.options[0] if side in sides)],
        rivals=[
            (a, b) for b in range(len(drawn)) for a in range(b) if (sides[a], sides[b]) in opposed
        ],
        proposals=[p.id for p in drawn],
        _id=drawn[0].id,
    )
