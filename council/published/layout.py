"""A layout numbers a case's boxes in rater order, and measures their overlaps once for all rules."""

from collections.abc import Sequence

from council.cases import Annotation, Box
from council.pairing import all_can_pair
from council.sweep import overlaps


class Layout:
    """Box `i` is the docket's `p{i + 1}`; rater 0 is the first human."""

    __slots__ = ("boxes", "drawn", "near", "owner", "raters")

    def __init__(self, raters: Sequence[Annotation]) -> None:
        self.raters = raters
        self.boxes: list[Box] = []
        self.owner: list[int] = []
        self.drawn: list[dict[str, list[int]]] = []
        """This lists for each rater the numbers of their boxes, by label."""
        for rater, annotation in enumerate(raters):
            by_label: dict[str, list[int]] = {}
            for i, box in enumerate(annotation.boxes, len(self.boxes)):
                by_label.setdefault(box.label, []).append(i)
            self.drawn.append(by_label)
            self.boxes += annotation.boxes
            self.owner += [rater] * len(annotation.boxes)
        self.near = overlaps([box.xyxy for box in self.boxes])

    def best_iou(self, ours: list[int], theirs: list[int]) -> float:
        """Return the highest IoU of any of our boxes with any of theirs."""
        best, wanted = 0.0, set(theirs)
        for i in ours:
            for j, value in self.near[i].items():
                if value > best and j in wanted:
                    best = value
        return best

    def same_objects(self, ours: list[int], theirs: list[int]) -> bool:
        """Say whether the boxes pair up one to one, so that every pair overlaps."""
        if len(ours) != len(theirs):
            return False
        if len(ours) == 1:
            return theirs[0] in self.near[ours[0]]
        wanted = set(theirs)
        return all_can_pair({i: self.near[i].keys() & wanted for i in ours})
