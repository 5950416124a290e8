"""A stored draft is resumed by reading it in terms of the image as it is now."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from council import pairing
from council.cases import Box, Case
from council.identity import identity
from council.policy import Policy
from council_app.reviewing.edits import Edit
from council_app.reviewing.proposals import Offer, OfferedBox
from council_app.reviewing.versions import Version


def resumed(
    draft: Edit, now: Version, case: Case, offered: Offer, policy: Policy, answered: Collection[str]
) -> Edit:
    """Return the draft to go on with. The objects that were `answered` since take their answers."""
    then = Version.parse(draft.version)
    boxes = tuple(policy.renamed(_boxes_of(draft, case, offered)))
    draft = draft.model_copy(update={"boxes": boxes})
    changed = bool(then.order) and then.evidence != now.evidence
    reordered = bool(then.order) and then.order != now.order
    if changed or (draft.rater or 0) > len(case.raters):
        draft = draft.model_copy(update={"basis": "union", "rater": None})
    elif reordered and draft.rater:
        draft = draft.model_copy(update={"rater": closest_rater(case, boxes)})
    renumbered = reordered and policy.agreement == "images" and bool(draft.undecided)
    ids = {proposal["id"] for proposal in offered.proposals}
    if changed or renumbered or not ids.issuperset(draft.undecided):
        draft = _opened_afresh(draft, case, offered, policy)
    elif not ids.issuperset(draft.decided or ()):
        draft = draft.model_copy(update={"decided": None})
    return _following(draft, offered, answered)


def _boxes_of(draft: Edit, case: Case, offered: Offer) -> tuple[Box, ...]:
    """Return the draft's boxes. If it gives none, they are those of its basis."""
    if draft.boxes is not None:
        return draft.boxes
    if draft.rater and draft.rater <= len(case.raters):
        return case.raters[draft.rater - 1].boxes
    return offered.union if draft.basis == "union" else ()


def closest_rater(case: Case, boxes: Iterable[Box]) -> int:
    """Return the rater who drew most of these very boxes, counting from 1."""
    places = {box.xyxy for box in boxes}
    differences = [len(places ^ {box.xyxy for box in rater.boxes}) for rater in case.raters]
    return differences.index(min(differences)) + 1


def _opened_afresh(draft: Edit, case: Case, offered: Offer, policy: Policy) -> Edit:
    """Open each object of which the draft keeps no box, since its proposals' IDs are out of date."""
    kept = set(map(identity, draft.boxes or ()))
    covered = {p["object"] for p in offered.proposals if identity(p["box"]) in kept}
    for rater, objects in zip(case.raters, offered.objects, strict=True):
        theirs = zip(policy.renamed(rater.boxes), objects, strict=True)
        covered.update(name for box, name in theirs if identity(box) in kept)
    left = [p for p in offered.proposals if p["object"] not in covered and p["state"] != "out"]
    return draft.model_copy(update={"undecided": tuple(p["id"] for p in left), "decided": None})


def _following(draft: Edit, offered: Offer, answered: Collection[str]) -> Edit:
    """Give their present state to the objects that were answered since, or were left untouched."""
    by_object = defaultdict[str, list[OfferedBox]](list)
    for proposal in offered.proposals:
        by_object[proposal["object"]].append(proposal)
    offered_boxes = {identity(proposal["box"]) for proposal in offered.proposals}
    boxes, undecided = list(draft.boxes or ()), set(draft.undecided)
    for name, proposals in by_object.items():
        ids, theirs = {p["id"] for p in proposals}, [p["box"] for p in proposals]
        touched = draft.decided is None or not ids.isdisjoint(draft.decided)
        if touched and name not in answered:
            continue
        if touched and not ids <= undecided:  # The draft may hold a moved copy of its box.
            own = [box for box in boxes if identity(box) not in offered_boxes]
            theirs += [own[n] for n in pairing.pair_up(own, theirs)]
        boxes = _without(boxes, theirs) + [p["box"] for p in proposals if p["state"] == "in"]
        undecided = (undecided - ids) | {p["id"] for p in proposals if p["state"] == "open"}
    return draft.model_copy(update={"boxes": tuple(boxes), "undecided": tuple(sorted(undecided))})


def _without(boxes: list[Box], leaving: Iterable[Box]) -> list[Box]:
    """Take out one box for each that leaves, since another object may have the very same."""
    left = list(boxes)
    for box in leaving:
        same = (
            n
            for n, other in enumerate(left)
            if other.xyxy == box.xyxy and identity(other) == identity(box)
        )
        if (n := next(same, None)) is not None:
            del left[n]
    return left
