"""The editor offers an image's boxes as proposals. The rules say which are of one object."""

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
    """All the proposals of one question, or of one settled object, share this name."""
    raters: list[int]
    """These raters drew it so. The first in the task is 1."""
    state: Literal["in", "out", "open"]
    settled_by: SettledBy | None
    rivals: list[str]
    """Keeping this one drops those."""
    in_union: bool
    """It is true for the box that stands for its object in the union."""
    flagged: bool
    """The judges could not settle it."""
    number: str | None
    """The judges' votes call it by this name."""


class Offer(NamedTuple):
    proposals: list[OfferedBox]
    """They are in the order of asking, with rivals side by side."""
    objects: list[list[str]]
    """For each rater, this names the object of each of their boxes."""

    @property
    def union(self) -> tuple[Box, ...]:
        boxes = [proposal["box"] for proposal in self.proposals if proposal["in_union"]]
        return tuple(sorted(boxes, key=lambda box: box.xyxy))


def offer(case: Case, verdict: Verdict, policy: Policy, reopened: Collection[str] = ()) -> Offer:
    """Return the proposals for an image, given the `verdict` that it has without a review.

    The objects in `reopened` are offered as if they were not settled.
    """
    objects, by_object = as_objects(case, verdict, policy), is_by_object(verdict, policy)
    doubts = [] if verdict.awaits_ballots else verdict.decisions
    flagged = {
        name for decision in doubts if decision.outcome == "review" for name in decision.boxes
    }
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


def _candidates(obj: ImageObject, name: str, raters: int, reopened: bool) -> Iterator[OfferedBox]:
    # A suggestion is offered as open, or saving the image would pass a guess off as a person's.
    """Yield a proposal for each of an object's candidates, and for any other box that it keeps."""
    settled_by = None if reopened or obj.settled_by == "suggestion" else obj.settled_by
    boxes, kept = _with_kept(obj.candidates, obj.kept if settled_by else ())
    likeliest = _first_without_a_machine(obj)
    ids = [f"{obj.id}.{n}" for n in range(len(boxes))]
    for n, box in enumerate(boxes):
        stands, offered = n in kept, n < len(obj.candidates)
        yield OfferedBox(
            id=ids[n],
            box=box,
            object=name,
            raters=[r + 1 for r in obj.supporters[n] if r < raters] if offered else [],
            state="in" if stands else "out" if settled_by else "open",
            settled_by=settled_by,
            rivals=[ids[k] for k in _rivals(obj, n)],
            in_union=stands if settled_by else n in likeliest,
            flagged=False,
            number=obj.proposals[n] if offered and obj.proposals else None,
        )


def _first_without_a_machine(obj: ImageObject) -> tuple[int, ...]:
    """Return the first option that people drew, since a detector's box is never taken unseen."""
    human = (c for c in obj.options if all(obj.candidates[n].support != 0 for n in c))
    return next(human, ())


def _with_kept(candidates: Sequence[Box], kept: Sequence[Box]) -> tuple[list[Box], set[int]]:
    """Return the candidates with any other box that a person kept, and the positions of all kept."""
    boxes, positions = list(candidates), set[int]()
    drawn = [(identity(box), is_difficult(box)) for box in boxes]
    for box in kept:
        same = (n for n, known in enumerate(drawn) if known == (identity(box), is_difficult(box)))
        positions.add(n := next((n for n in same if n not in positions), len(boxes)))
        if n == len(boxes):
            boxes.append(box)
    return boxes, positions


def _rivals(obj: ImageObject, n: int) -> list[int]:
    return [a + b - n for a, b in obj.rivals if n in (a, b)]


def _in_order(proposals: list[OfferedBox], height: int | None) -> list[OfferedBox]:
    """Sort what the judges could not settle first, then rare labels, then by place.

    Places run from left to right, in four bands down the picture.
    """
    by_object, label_counts = defaultdict[str, list[OfferedBox]](list), defaultdict[str, int](int)
    for proposal in proposals:
        by_object[proposal["object"]].append(proposal)
        label_counts[proposal["box"].label] += 1

    def place(rivals: list[OfferedBox]) -> tuple[bool, int, float, float]:
        box = rivals[0]["box"]
        band = 4 * box.xyxy[1] // height if height else 0
        return not any(p["flagged"] for p in rivals), label_counts[box.label], band, box.xyxy[0]

    return [proposal for rivals in sorted(by_object.values(), key=place) for proposal in rivals]
