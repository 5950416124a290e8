"""The boxes that the editor offers for one image. The rules say which are of one object."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from council.as_objects import as_objects, homes, is_by_object
from council.cases import Box, Case, SettledBy
from council.identity import identity
from council.objects.attributes import is_difficult
from council.objects.model import ImageObject
from council.policy import Policy
from council.verdict import Verdict


class OfferedBox(TypedDict):
    id: str
    box: Box
    object: str
    """The same for all that are one doubt, or one settled object."""
    raters: list[int]
    """Who drew it so. The first in the task is 1."""
    state: Literal["in", "out", "open"]
    settled_by: SettledBy | None
    rivals: list[str]
    """Keeping this one drops those."""
    in_union: bool
    """Whether it is the one that stands for its object."""
    flagged: bool
    """The judges could not settle it."""
    number: str | None
    """What the judges' votes call it."""


class Offer(NamedTuple):
    proposals: list[OfferedBox]
    """In the order of asking, with rivals side by side."""
    objects: list[list[str]]
    """For each rater, the object of each of their boxes."""

    @property
    def union(self) -> tuple[Box, ...]:
        boxes = [proposal["box"] for proposal in self.proposals if proposal["in_union"]]
        return tuple(sorted(boxes, key=lambda box: box.xyxy))


def offer(case: Case, verdict: Verdict, policy: Policy, reopened: Collection[str] = ()) -> Offer:
    """`verdict` is the one without a review. Objects in `reopened` are offered as if unsettled."""
    objects, by_object = as_objects(case, verdict, policy), is_by_object(verdict, policy)
    doubts = [] if verdict.awaits_ballots else verdict.decisions
    flagged = {name for d in doubts if d.outcome == "review" for name in d.boxes}
    proposals = [
        proposal
        for n, obj in enumerate(objects)
        for proposal in _candidates(obj, f"o{n}", len(case.annotations), obj.id in reopened)
    ]
    for proposal in proposals:
        proposal["flagged"] = proposal["state"] == "open" and proposal["number"] in flagged
    _oppose_repeats(objects, proposals)
    if not by_object:  # Stored drafts know these boxes by their numbers on the docket.
        numbers = {proposal["id"]: str(proposal["number"]) for proposal in proposals}
        for proposal in proposals:
            proposal["id"] = numbers[proposal["id"]]
            proposal["rivals"] = [numbers[rival] for rival in proposal["rivals"]]
    names = [[f"o{n}" for n in theirs] for theirs in homes(case, objects, policy)]
    return Offer(_in_order(proposals, case.height), names)


def _oppose_repeats(objects: Sequence[ImageObject], proposals: list[OfferedBox]) -> None:
    """Make a box a rival of the settled one that it repeats, so that Keep does not double that."""
    by_id = defaultdict[str, list[OfferedBox]](list)
    for proposal in proposals:
        by_id[proposal["id"].rpartition(".")[0]].append(proposal)
    for obj in objects:
        settled = [proposal for other in obj.repeats for proposal in by_id[other.id]]
        for ours, theirs in product(by_id[obj.id], settled):
            ours["rivals"].append(theirs["id"])
            theirs["rivals"].append(ours["id"])


def _candidates(found: ImageObject, name: str, raters: int, reopened: bool) -> Iterator[OfferedBox]:
    # A suggestion is offered as open, or saving the image would pass a guess off as a person's.
    settled_by = None if reopened or found.settled_by == "suggestion" else found.settled_by
    boxes, kept = _with_kept(found.candidates, found.kept if settled_by else ())
    likeliest = _first_without_a_machine(found)
    ids = [f"{found.id}.{n}" for n in range(len(boxes))]
    for n, box in enumerate(boxes):
        stands, offered = n in kept, n < len(found.candidates)
        yield OfferedBox(
            id=ids[n],
            box=box,
            object=name,
            raters=[r + 1 for r in found.supporters[n] if r < raters] if offered else [],
            state="in" if stands else "out" if settled_by else "open",
            settled_by=settled_by,
            rivals=[ids[k] for k in _rivals(found, n)],
            in_union=stands if settled_by else n in likeliest,
            flagged=False,
            number=found.proposals[n] if offered and found.proposals else None,
        )


def _first_without_a_machine(one: ImageObject) -> tuple[int, ...]:
    """Return the first option that people drew, since a detector's box is never taken unseen."""
    human = (c for c in one.options if all(one.candidates[n].support != 0 for n in c))
    return next(human, ())


def _with_kept(candidates: Sequence[Box], kept: Sequence[Box]) -> tuple[list[Box], set[int]]:
    """Return the candidates with any other box that a person kept, and the positions of all kept."""
    boxes, positions = list(candidates), set[int]()
    drawn = [(identity(box), is_difficult(box)) for box in boxes]
    for box in kept:
        same = (n for n, one in enumerate(drawn) if one == (identity(box), is_difficult(box)))
        positions.add(n := next((n for n in same if n not in positions), len(boxes)))
        if n == len(boxes):
            boxes.append(box)
    return boxes, positions


def _rivals(found: ImageObject, n: int) -> list[int]:
    return [a + b - n for a, b in found.rivals if n in (a, b)]


def _in_order(proposals: list[OfferedBox], height: int | None) -> list[OfferedBox]:
    """What the judges could not settle, then rare labels, then across the picture in four bands."""
    by_object, often = defaultdict[str, list[OfferedBox]](list), defaultdict[str, int](int)
    for proposal in proposals:
        by_object[proposal["object"]].append(proposal)
        often[proposal["box"].label] += 1

    def place(rivals: list[OfferedBox]) -> tuple[bool, int, float, float]:
        box = rivals[0]["box"]
        band = 4 * box.xyxy[1] // height if height else 0
        return not any(p["flagged"] for p in rivals), often[box.label], band, box.xyxy[0]

    return [proposal for rivals in sorted(by_object.values(), key=place) for proposal in rivals]
