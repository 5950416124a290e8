"""The lineup fixes the boxes that a judge sees, and their order, in panels, prompt and schema."""

from dataclasses import dataclass
from functools import partial
from random import Random

from council.docket import Docket, Proposal
from council.geometry import area, intersection
from council.objects.judging import rivals_on
from council.sweep import overlaps

SAME_PLACE = 0.5
"""A settled box of another label is shown only at this IoU with a contested one."""
MOST_OFFERED = 12
"""At most this many contested boxes are offered as one box's replacement. Settled ones all are."""


@dataclass(frozen=True, slots=True)
class Lineup:
    rivals: list[list[Proposal]]
    """This lists every contested box, with the rivals for one object together."""
    near: dict[str, list[Proposal]]
    """This maps each contested box to the shown boxes that it overlaps, the most
    overlapped first."""

    @property
    def contested(self) -> list[Proposal]:
        return [proposal for rivals in self.rivals for proposal in rivals]

    @property
    def settled(self) -> dict[str, Proposal]:
        """Return the settled boxes that bear on a contested one. Only these are numbered."""
        return {p.id: p for near in self.near.values() for p in near if p.status == "locked"}


def line_up(docket: Docket) -> Lineup:
    """Shuffle a docket's boxes, so that their order says nothing of the raters.

    The seed comes from the docket, so every run gives the same order.
    """
    shown = [p for p in docket.proposals.values() if p.status != "partner"]
    rng = Random(repr([[x + 0.0 for x in p.xyxy] for p in shown]))
    rivals = [[docket.proposals[box] for box in boxes] for boxes in rivals_on(docket)]
    for boxes in (*rivals, shown):
        rng.shuffle(boxes)
    rng.shuffle(rivals)
    near = {
        box.id: _bearing_on(box, [(shown[n], iou) for n, iou in sorted(others.items())])
        for box, others in zip(shown, overlaps([p.xyxy for p in shown]), strict=True)
        if box.status == "contested"
    }
    return Lineup(rivals, near)


def share(a: Proposal, b: Proposal) -> float:
    """Return the share of the smaller of two overlapping boxes that lies in the other."""
    return intersection(a.xyxy, b.xyxy) / min(area(a.xyxy), area(b.xyxy))


def _bearing_on(box: Proposal, overlapped: list[tuple[Proposal, float]]) -> list[Proposal]:
    most_first = partial(sorted, key=partial(share, box), reverse=True)
    alike = [p for p, _ in overlapped if p.group == box.group and p.status == "contested"]
    settled = [
        p
        for p, iou in overlapped
        if p.status == "locked" and (p.group == box.group or iou >= SAME_PLACE)
    ]
    return most_first(settled + most_first(alike)[:MOST_OFFERED])
