"""This module chooses the crops of a project's examples that the learning adviser is taught."""

from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from council.geometry import XYXY, iou
from judges.pictures import Example

MOST_OF_A_LABEL, MOST_OF_AN_IMAGE, MOST_OF_NOTHING = 1500, 100, 5000
MOST_IN_ALL, LEAST_OF_A_LABEL = 6000, 20
"""Once `MOST_IN_ALL` boxes are taken, only a label with under `LEAST_OF_A_LABEL` gets more."""
NOTHING_IOU = 0.3
"""A random box shows nothing if its IoU with every drawn box is below this."""
CUT_SHARE = 1 / 3
"""This share of the boxes is also taught cut off, as if by the picture's edge. Raters agree on
whole objects and differ on cut ones, so the settled boxes alone would show too few of those."""


class Crop(NamedTuple):
    box: XYXY
    label: str | None
    """It is None for a crop of nothing."""
    cut_side: int | None = None
    """The picture is made to end at this side of the box, which is a position in `box`."""


class Chooser:
    """It takes examples in their order until it has enough, so a large project costs no more.

    Each choice is seeded by its picture and its box. One more answer therefore leaves the other
    crops as they were, and their vectors are found in the cache.
    """

    def __init__(self) -> None:
        self._taken: Counter[str] = Counter()
        self._boxes = self._of_nothing = 0

    def crops(self, example: Example) -> list[Crop]:
        seed, uncut = example.picture.sha256, list[Crop]()
        draws = {box.xyxy: Random(f"{seed} {[x + 0.0 for x in box.xyxy]}") for box in example.boxes}
        order = {place: rng.random() for place, rng in draws.items()}
        for box in sorted(example.boxes, key=lambda b: (b.settled_by != "reviewer", order[b.xyxy])):
            most = MOST_OF_A_LABEL if self._boxes < MOST_IN_ALL else LEAST_OF_A_LABEL
            if self._taken[box.label] < most and len(uncut) < MOST_OF_AN_IMAGE:
                self._taken[box.label] += 1
                self._boxes += 1
                uncut.append(Crop(box.xyxy, box.label))
        cut = [_cut(crop, draws[crop.box]) for crop in uncut if order[crop.box] < CUT_SHARE]
        nothing = list(example.dropped)
        if uncut:
            nothing += _boxes_on_nothing(example, max(6, len(uncut) * 3 // 4))
        nothing = nothing[: MOST_OF_NOTHING - self._of_nothing]
        self._of_nothing += len(nothing)
        return [*uncut, *cut, *(Crop(box, None) for box in nothing)]


def _cut(crop: Crop, rng: Random) -> Crop:
    box, side = list(crop.box), rng.randrange(4)
    opposite = box[(side + 2) % 4]
    box[side] = opposite + rng.uniform(0.2, 0.7) * (box[side] - opposite)
    return Crop((box[0], box[1], box[2], box[3]), crop.label, side)


def _boxes_on_nothing(example: Example, count: int) -> Iterator[XYXY]:
    """Yield random boxes that nobody drew, in the sizes of those that somebody did."""
    rng, (width, height) = Random(example.picture.sha256), example.picture.size
    for _ in range(10 * count if example.drawn else 0):
        left, top, right, bottom = rng.choice(example.drawn)
        across, down = min(right - left, width), min(bottom - top, height)
        x, y = rng.uniform(0, width - across), rng.uniform(0, height - down)
        box = x, y, x + across, y + down
        if all(iou(box, drawn) < NOTHING_IOU for drawn in example.drawn):
            yield box
            if not (count := count - 1):
                return
