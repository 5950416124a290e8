"""The `nms` step suppresses overlapping boxes, unless their labels overlap in the gold too."""

from typing import ClassVar

import numpy as np

from council.arrays import Flags, Floats, Ints
from council.columns import Boxes
from metrics.detection.matching import overlapping
from metrics.refine.step import (
    FindingsRow,
    MissingInputError,
    Refined,
    Share,
    Step,
    StepInput,
    required_scores,
)


class Nms(Step):
    learns: ClassVar[bool] = True
    matches_shapes: ClassVar[bool] = True

    iou: Share = 0.5
    share: Share = 0.02
    """Two labels do not suppress each other if this share of the rarer one's gold boxes overlap."""

    def __call__(self, given: StepInput) -> Refined:
        (run,) = given.runs
        score = required_scores(self, run)
        if not given.train_gold:
            raise MissingInputError(self, "gold boxes to learn from, and its images have none")
        apart, learnt = self._learn(given.train_gold.take(~given.train_gold.is_crowd))
        a, b, _ = overlapping(run, run, self.iou, by_label=False)
        rivals = ~apart[run.label[a], run.label[b]]
        kept = survivors(score, a[rivals], b[rivals])
        return Refined(run.take(kept), {"merged": int((~kept).sum()), "kept_apart": learnt})

    def _learn(self, gold: Boxes) -> tuple[Flags, list[FindingsRow]]:
        """Find the pairs of labels that may overlap, as a label-by-label matrix and as a table."""
        a, b, _ = overlapping(gold, gold, self.iou, by_label=False)
        overlaps = np.zeros((len(gold.labels),) * 2, np.int32)
        np.add.at(overlaps, (gold.label[a], gold.label[b]), gold.label[a] != gold.label[b])
        boxes = np.bincount(gold.label, minlength=len(gold.labels))
        rarer = np.minimum.outer(boxes, boxes)
        apart = (overlaps > 0) & (overlaps >= self.share * rarer)
        return apart, [
            {
                "labels": [gold.labels[i], gold.labels[j]],
                "overlaps": int(overlaps[i, j]),
                "of_boxes": int(rarer[i, j]),
            }
            for i, j in np.argwhere(np.triu(apart))
        ]


def survivors(score: Floats, a: Ints, b: Ints) -> Flags:
    """Mark the boxes that survive greedy suppression, which drops a box if a better rival stays.

    `a` and `b` list the pairs of rivals, each pair both ways round.
    """
    better = (score[a] > score[b]) | (score[a] == score[b]) & (a < b)
    over, under, kept = a[better], b[better], np.ones(len(score), bool)
    while len(over):
        threatened = np.zeros(len(score), bool)
        threatened[under] = True
        kept[under[~threatened[over]]] = False
        undecided = kept[over] & kept[under]
        over, under = over[undecided], under[undecided]
    return kept
