"""Under rule 6, each answer claims those of the present boxes that it is about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from council import geometry, overlap, pairing
from council.cases import Box, place_of
from council.identity import identity
from council.objects.majority import BETTER_FIT, INSIDE
from council.objects.marks import Mark
from council.objects.model import ImageObject, QuestionAnswer
from council.policy import Policy

CLEARLY_CLOSER = 0.15
"""An answer goes to one of two objects only if it fits that one better by this much IoU."""

Slot = tuple[int, int]
"""A slot is the position of an object, and the position of one of its candidates."""


@dataclass(slots=True, eq=False)
class Claim:
    """A claim is an answer, with those of its marks that no later answer has replaced."""

    answer: QuestionAnswer
    marks: list[Mark]
    on_object: dict[int, list[Mark]] = field(default_factory=dict)
    """These marks are about each object, by the object's position."""
    alone: list[Mark] = field(default_factory=list)
    """These kept boxes belong to no object."""
    withdrawn: list[Mark] = field(default_factory=list)
    """These kept boxes rested on raters' boxes, none of which is there any more."""


class Claims:
    """It gives each of an image's candidates to one answer at most. Add the latest answer first."""

    def __init__(self, objects: Sequence[ImageObject], claims: Sequence[Claim], policy: Policy):
        self.objects, self.policy = objects, policy
        self.owner: dict[Slot, Claim] = {}
        self.unclear: set[int] = set()
        """An answer may or may not be about the objects at these positions."""
        slots = [(n, k) for n, obj in enumerate(objects) for k in range(len(obj.candidates))]
        self._slots = slots
        drawn = [(n, box) for n, obj in enumerate(objects) for _, box in obj.members]
        boxes = [b for c in claims for b in (*(mark.box for mark in c.marks), *c.answer.beside)]
        least = min(pairing.SAME_OBJECT_IOU, policy.objects.overlap)
        near_slots = pairing.fits(boxes, [self._box(slot) for slot in slots])
        near_drawn = pairing.fits(boxes, [box for _, box in drawn], least)
        self._slots_near = {
            id(box): [(value, slots[i]) for value, i in row]
            for box, row in zip(boxes, near_slots, strict=True)
        }
        self._drawn_near = {
            id(box): [drawn[i] for _, i in row] for box, row in zip(boxes, near_drawn, strict=True)
        }

    def take_object(self, claim: Claim, n: int) -> None:
        """Give an object to the answer that was given on those very boxes."""
        claim.on_object[n] = claim.marks
        self.owner |= {(n, k): claim for k in range(len(self.objects[n].candidates))}

    def add(self, claim: Claim) -> None:
        """Match an answer's marks to the candidates that are still free, the closest first."""
        placed, offers = set(), {mark: list(self._offers(claim, mark)) for mark in claim.marks}
        ranked = [(mark, *offer) for mark, theirs in offers.items() for offer in theirs]
        ranked.sort(
            key=lambda row: (-row[1], self._box(row[2]).settled_by != row[0].box.settled_by)
        )
        for mark, value, slot in ranked:
            if mark not in placed and slot not in self.owner:
                placed.add(mark)
                if doubtful := self._doubtful(claim, mark, value, slot, ranked):
                    self.unclear.update(doubtful)
                    claim.alone += [mark] if mark.kept else []
                else:
                    self._take(claim, mark, slot)
        for mark in claim.marks:
            if mark in placed:
                continue
            if mark.kept:
                self._find_home(claim, mark, mark.kept)
            elif shared := next((s for _, s in offers[mark] if self.owner.get(s) is claim), None):
                self._take(claim, mark, shared)

    def spread(self, claim: Claim) -> None:
        """Let an answer cover the other outlines and labels that raters have since given a place."""
        for n, marks in claim.on_object.items():
            obj, kept = self.objects[n], [mark.box for mark in marks if mark.kept]
            stands = {
                k
                for k, box in enumerate(obj.candidates)
                if self.owner.get((n, k)) is claim and any(pairing.fit(box, b) for b in kept)
            }
            opposed = {a + b - k for a, b in obj.rivals for k in stands.intersection((a, b))}
            for k, box in enumerate(obj.candidates):
                value = max(overlap.iou(mark.box, box) for mark in marks)
                covered = k in opposed or value >= pairing.SAME_OBJECT_IOU - geometry.TOLERANCE
                if covered and not self._stood_beside(claim, (n, k), value):
                    self.owner.setdefault((n, k), claim)
        for n, marks in list(claim.on_object.items()):
            for kept_mark in (mark for mark in marks if mark.kept):
                for slot in self._other_parts(claim, kept_mark, self.objects[n]):
                    self.owner[slot] = claim
                    claim.on_object.setdefault(slot[0], [])

    def _other_parts(self, claim: Claim, mark: Mark, obj: ImageObject) -> list[Slot]:
        """Return the rest of a kept box's parts, if raters have since drawn it as several objects."""
        part = max(obj.candidates, key=lambda box: overlap.iou(mark.box, box))
        alone = overlap.iou(mark.box, part)
        if alone >= geometry.MATCH_FLOOR or overlap.share_inside(part, mark.box) < INSIDE:
            return []
        others = [
            slot
            for slot in self._slots
            if slot not in self.owner
            and overlap.share_inside(self._box(slot), mark.box) >= INSIDE
            and mark.is_about(self._box(slot), self.policy)
            and not any(self._neighbours_at(claim, slot))
        ]
        together = geometry.hull([part.xyxy, *(self._box(slot).xyxy for slot in others)])
        return others if geometry.iou(mark.box.xyxy, together) >= alone + BETTER_FIT else []

    def _box(self, slot: Slot) -> Box:
        return self.objects[slot[0]].candidates[slot[1]]

    def _take(self, claim: Claim, mark: Mark, slot: Slot) -> None:
        self.owner[slot] = claim
        claim.on_object.setdefault(slot[0], []).append(mark)

    def _holding(self, mark: Mark) -> set[int]:
        """Return the objects that hold the very box which was shown."""
        renames = self.policy.renames
        same = (
            row for row in self._drawn_near[id(mark.box)] if pairing.fit(mark.box, row[1], 0.99)
        )
        return {n for n, box in same if identity(box, renames) == identity(mark.box, renames)}

    def _offers(self, claim: Claim, mark: Mark) -> Iterator[tuple[float, Slot]]:
        """Yield the candidates that a mark may be about. An identical box decides the object."""
        holding, drawn = self._holding(mark), self._drawn_near[id(mark.box)]
        with_its_label = {n for n, box in drawn if mark.is_about(box, self.policy)}
        for value, slot in self._slots_near[id(mark.box)]:
            labelled_so = mark.is_about(self._box(slot), self.policy)
            fitting = slot[0] in holding if holding else labelled_so or slot[0] in with_its_label
            if fitting and not self._stood_beside(claim, slot, value):
                # A label question may have one place twice, and each mark is of its own label.
                yield value + geometry.TOLERANCE * labelled_so, slot

    def _neighbours_at(self, claim: Claim, slot: Slot) -> Iterator[tuple[float, bool]]:
        """Yield a pair for each box that stood beside an answer and that fits this candidate.

        The pair holds their IoU, and whether that box fits another candidate as well.
        """
        for box in claim.answer.beside:
            near = self._slots_near[id(box)]
            alike = {s: value for value, s in near if self.policy.alike(box, self._box(s))}
            if slot in alike:
                yield alike[slot], len(alike) > 1

    def _stood_beside(self, claim: Claim, slot: Slot, value: float) -> bool:
        """Say whether a candidate is a box that stood beside the answer, and so not the answer's own.

        `value` is the candidate's IoU with the answer's own box.
        """
        return any(
            theirs > value or (theirs == value and not elsewhere)
            for theirs, elsewhere in self._neighbours_at(claim, slot)
        )

    def _doubtful(
        self,
        claim: Claim,
        mark: Mark,
        value: float,
        slot: Slot,
        ranked: Sequence[tuple[Mark, float, Slot]],
    ) -> set[int]:
        """Return the objects to ask about, if a mark's closest candidate is not clearly its own."""
        if place_of(mark.box) == place_of(self._box(slot)):
            return set()
        neighbours = self._neighbours_at(claim, slot)
        if any(
            theirs > value - CLEARLY_CLOSER for theirs, elsewhere in neighbours if not elsewhere
        ):
            return {slot[0]}
        spoken_for = {other for other_mark, _, other in ranked if other_mark is not mark}
        rivals = {
            other[0]
            for other_mark, theirs, other in ranked
            if other_mark is mark
            and other[0] != slot[0]
            and theirs > value - CLEARLY_CLOSER
            and other not in spoken_for
            and not any(self._neighbours_at(claim, other))
        }
        return rivals and {slot[0], *rivals}

    def _find_home(self, claim: Claim, mark: Mark, kept: Box) -> None:
        """Place a kept box that no candidate matches: the raters may now see that object otherwise."""
        behind = [
            n
            for n, box in self._drawn_near[id(mark.box)]
            if mark.is_about(box, self.policy) and not self._is_a_neighbour(claim, mark, box)
        ]
        if kept.support != 0 and not behind:
            claim.withdrawn.append(mark)
            return
        coincide = [s for v, s in self._slots_near[id(mark.box)] if v >= geometry.MATCH_FLOOR]
        of_theirs = [(n, k) for n in behind for k in range(len(self.objects[n].candidates))]
        of_theirs.sort(key=lambda slot: -overlap.iou(mark.box, self._box(slot)))
        its_own = [slot for slot, owner in self.owner.items() if owner is claim]
        for slot in (*coincide, *of_theirs, *its_own):
            owner = self.owner.get(slot)
            if owner is claim or not (owner or any(self._neighbours_at(claim, slot))):
                self._take(claim, mark, slot)
                return
        claim.alone.append(mark)

    def _is_a_neighbour(self, claim: Claim, mark: Mark, drawn: Box) -> bool:
        """Say whether a rater's box is closer to a box beside the answer than to this mark."""
        value = overlap.iou(mark.box, drawn)
        beside = (box for box in claim.answer.beside if self.policy.alike(box, drawn))
        return any(overlap.iou(box, drawn) > value for box in beside)

    def shares(self, n: int) -> dict[Claim | None, list[int]]:
        """Return the candidates of an object that each answer covers. The key None has the rest."""
        shares = defaultdict(list)
        for k in range(len(self.objects[n].candidates)):
            shares[self.owner.get((n, k))].append(k)
        return shares
