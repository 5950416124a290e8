"""The `consensus` step keeps the boxes that most runs agree on.

A cluster has at most one box of each run, all of one label, and every two of them overlap. Each box
proposes a cluster of its neighbours. The best proposals win, and the boxes left over propose again.
"""

from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from council import arrays
from council.arrays import Flags, Floats, Ints
from council.columns import Boxes
from metrics.detection.matching import overlapping
from metrics.refine.step import (
    MissingInputError,
    Refined,
    Share,
    Step,
    StepInput,
    concatenated,
    scores_or_ones,
)


class Consensus(Step):
    several_runs: ClassVar[bool] = True
    matches_shapes: ClassVar[bool] = True

    votes: Annotated[int, Field(ge=2)] | None = None
    """This many runs must agree on a box. By default, more than half of them must."""
    iou: Share = 0.5

    def __call__(self, given: StepInput) -> Refined:
        voters = len(given.runs)
        votes = self.votes or max(voters // 2 + 1, 2)
        if voters < votes:
            raise MissingInputError(self, f"at least {votes} runs, and was given {voters}")
        # One run's track numbers mean nothing in another.
        boxes = replace(concatenated(given.runs), track=None)
        run = np.repeat(np.arange(voters), [len(own) for own in given.runs])
        members = self._clusters(boxes, run, voters, votes)
        kept = boxes.take(members[np.arange(len(members)), _closeness(boxes, members).argmax(1)])
        if boxes.score is not None:
            # The `votes`-th highest score, so a box passes a threshold only if enough runs do.
            kept = replace(kept, score=_scores(boxes, members)[:, -votes])
        sizes = np.bincount((members >= 0).sum(1), minlength=voters + 1).tolist()
        agreed = [{"runs": n, "boxes": sizes[n]} for n in range(votes, voters + 1)]
        return Refined(kept, {"votes": votes, "agreement": agreed})

    def _clusters(self, boxes: Boxes, run: Ints, voters: int, votes: int) -> Ints:
        """Group the boxes into clusters that at least `votes` runs share.

        The result has a row for each cluster and a column for each run. A cell holds the row of
        that run's box, or -1.
        """
        box, other, iou = overlapping(boxes, boxes, self.iou)
        edge = np.flatnonzero((run[box] != run[other]) & (iou > self.iou))
        edge = edge[np.lexsort((-iou[edge], -scores_or_ones(boxes)[other[edge]], box[edge]))]
        box, other = box[edge], other[edge]
        edges = np.sort(box.astype(np.int64) * len(boxes) + other)
        clusters: list[Ints] = [np.empty((0, voters), np.intp)]
        free, skip = np.ones(len(boxes), bool), 0
        # If no proposal is large enough, each box skips one more of its best neighbours and retries.
        while (tried := np.arange(len(box)) - np.searchsorted(box, box) >= skip).any():
            proposed = self._propose(edges, run, voters, box[tried], other[tried])
            proposed = proposed[(proposed >= 0).sum(1) >= votes]
            won = _winners(boxes, proposed, votes)
            clusters.append(won)
            free[won[won >= 0]] = False
            live = free[box] & free[other]
            box, other = box[live], other[live]
            skip = 0 if len(won) else skip + 1
        return np.concatenate(clusters)

    def _propose(self, edges: Ints, run: Ints, voters: int, box: Ints, other: Ints) -> Ints:
        """Let each box propose a cluster, by taking each neighbour that overlaps all taken so far.

        `edges` has a sorted number for each pair of boxes from two runs that overlap.
        """
        seeds, row = np.unique(box, return_inverse=True)
        members = np.full((len(seeds), voters), -1)
        members[np.arange(len(seeds)), run[seeds]] = seeds
        while len(row):
            first = _firsts(row)
            members[row[first], run[other[first]]] = other[first]
            taken = other[first][np.cumsum(first) - 1]
            pair = other.astype(np.int64) * len(run) + taken
            fits = edges.take(np.searchsorted(edges, pair), mode="clip") == pair
            row, other = row[fits], other[fits]
        return members


def _winners(boxes: Boxes, proposed: Ints, votes: int) -> Ints:
    """Return the proposals that share no box with a better one.

    The better proposal has the higher resulting score. Ties go to the one with more members, then
    to the higher total score, and then to the tighter one.
    """
    scores, size = _scores(boxes, proposed), (proposed >= 0).sum(1)
    total = scores.sum(1, where=np.isfinite(scores))
    merit = _closeness(boxes, proposed).sum(1), total, size, scores[:, -votes]
    proposed = proposed[np.lexsort([-column for column in merit])]
    row, column = np.nonzero(proposed >= 0)
    best = np.full(len(boxes), len(proposed))
    np.minimum.at(best, proposed[row, column], row)
    return np.delete(proposed, row[best[proposed[row, column]] < row], axis=0)


def _scores(boxes: Boxes, members: Ints) -> Floats:
    """Return each cluster's scores in ascending order, with -inf for a run that is absent."""
    return np.sort(np.where(members >= 0, scores_or_ones(boxes)[members], -np.inf))


def _closeness(boxes: Boxes, members: Ints) -> Floats:
    """Sum each member's IoU with all the boxes of its cluster. The medoid has the highest sum."""
    xyxy = boxes.xyxy[members] * (members >= 0)[..., None]
    return np.asarray(sum(arrays.iou(xyxy, xyxy[:, [n]]) for n in range(members.shape[1])))


def _firsts(group: Ints) -> Flags:
    """Mark the first row of each group in a sorted column."""
    return np.asarray(np.diff(group, prepend=-1) != 0)
