"""Each rater is left out in turn, to find the consensus of the image's other raters."""

from collections.abc import Sequence
from typing import NamedTuple

from council.cases import Box
from council.objects.grouping import Drawing, group_boxes
from council.objects.majority import clusters, gold_box
from council.policy import Policy


class OthersBoxes(NamedTuple):
    boxes: Sequence[Box]
    """There is a box for each object that more than half of the others drew."""
    undecided: Sequence[Box]
    """Exactly half of the others drew these, or their versions tie. Missing one is no fault."""


def of_the_others(
    by_rater: Sequence[Sequence[Box]], voters: int, policy: Policy
) -> list[OthersBoxes]:
    """Return, for each rater, the consensus of all the others.

    Only the first `voters` raters, of whom there must be two or more, have a say in it.
    """
    drawing = Drawing(by_rater, policy)
    boxes: list[list[Box]] = [[] for _ in by_rater]
    undecided: list[list[Box]] = [[] for _ in by_rater]
    for members in group_boxes(drawing):
        votes = [i for i in members if drawing.owner[i] < voters]
        if 2 * len(votes) < voters - 1:
            continue
        versions = clusters(drawing, votes)
        for rater in range(len(by_rater)):
            without_rater = [
                [i for i in version if drawing.owner[i] != rater] for version in versions
            ]
            lead = 2 * sum(map(len, without_rater)) - (voters - (rater < voters))
            if lead >= 0:
                most = max(map(len, without_rater))
                largest = [
                    gold_box(drawing, version) for version in without_rater if len(version) == most
                ]
                (boxes if lead and len(largest) == 1 else undecided)[rater] += largest
    return list(map(OthersBoxes, boxes, undecided))
