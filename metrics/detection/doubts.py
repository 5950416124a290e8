"""Finds where a detector disagrees with one person's boxes, and how likely the person is to be wrong.

Two things are learnt from the boxes on which they agree, by label:

    p_object      the chance that a detection is an object, from its score, size and overlaps
    p_overlooked  the chance that the detector overlooks a true box, from its size and surroundings

A doubt's odds are those of a person's error, over those of the detector doing this to a right box.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from council import arrays
from council.arrays import Flags, Floats, Ints
from council.columns import Boxes, positions
from metrics import logistic
from metrics.detection.figures import Suspect
from metrics.detection.matching import Matches, Pairs, match, overlapping

Kind = Literal["missed", "spurious", "label", "outline"]
KINDS: tuple[Kind, ...] = get_args(Kind)

ERROR_RATE = 0.03
"""The share of boxes on which a person is taken to make each kind of error."""
NEARBY = 0.1
"""Boxes that overlap by this IoU may be of one object."""
TIGHT = 0.7
"""A match under this IoU is doubted too, where fewer than `UNUSUAL` of such matches are."""
UNUSUAL = 0.1
SAME = 0.85
"""From this IoU on, a detection has no other outline to offer."""
BLIND, ENOUGH = 0.25, 5
"""The detector cannot see a label if it finds under this share of at least so many boxes."""
EXAMPLES = 20_000
"""This many examples are enough to learn from. Each label gets an equal part, so rare ones keep all."""


class RankedDoubt(NamedTuple):
    kind: Kind
    drawn: int | None
    """The row of the person's box. `detection` is the row of the detector's."""
    detection: int | None
    likelihood: float


class Faint(NamedTuple):
    """The detections that raise no doubt but may show an error, with the most promising first.

    One lies on nothing and is not credible, or confirms a box that it does not coincide with.
    """

    detection: Ints
    drawn: Ints
    """The row of the box that it confirms, or -1."""
    likelihood: Floats


class Doubts(NamedTuple):
    ranked: list[RankedDoubt]
    """The doubts, with the likeliest error first. No box is in two of them."""
    matches: Matches
    blind: list[str]
    """Labels that the person drew and the detector cannot see."""
    faint: Faint


def find_doubts(
    drawn: Boxes, detections: Boxes, iou: float = 0.5, pairs: Iterable[tuple[str, str]] = ()
) -> Doubts:
    """Rank the doubts that detections raise about a person's boxes. The two must be `aligned`.

    `pairs` are labels that name one thing. Crowds are not doubted.
    """
    near = overlapping(drawn, detections, min(NEARBY, iou), by_label=False)
    detections = _under_paired_labels(drawn, detections, near, iou, pairs)
    matches = match(drawn, detections, iou)
    near = near.take(~drawn.is_crowd[near.truth])
    alike = drawn.label[near.truth] == detections.label[near.detection]
    on_a_box = _max_by_row(near.detection, near.iou * alike, len(detections)) >= iou
    others = near.take(matches.truth[near.detection] != near.truth)

    # Where nobody drew anything, agreement teaches nothing, and the scores are taken as they are.
    examples = (matches.hit | ~on_a_box) & (len(drawn) > 0)
    p_object, p_object_in_context = _p_object(drawn, detections, matches, others, examples)
    credible = _credible(detections, p_object, matches.hit)
    free = matches.spurious & ~on_a_box & credible
    support = _max_by_row(matches.truth[matches.hit], p_object[matches.hit], len(drawn))
    p_overlooked, blind = _p_overlooked(drawn, matches), _blind(drawn, detections, matches)

    # A credible detection that matched nothing may be a better label or outline for a box.
    d, f = near.truth, near.detection
    relabels = ~alike & (near.iou >= iou) & (support[d] < p_object[f] / 2)
    redraws = alike & matches.missed[d] & ~blind[drawn.label[d]]
    rivals = near.take(free[f] & (relabels | redraws))
    odds = _odds(p_object[rivals.detection]) * rivals.iou * (1 - support[rivals.truth]) ** 2
    rivals, odds = _one_to_one(rivals, 4 * odds / p_overlooked[rivals.truth])
    free[rivals.detection] = False
    unexplained = matches.missed & ~blind[drawn.label]
    unexplained[rivals.truth] = False
    label, same = (
        drawn.label[rivals.truth],
        drawn.label[rivals.truth] == detections.label[rivals.detection],
    )
    # If it often has another name for a label, that is the detector's habit, and no slip.
    habit = np.bincount(label[~same], minlength=len(blind))[label] - 1
    habit = ~same * habit / np.bincount(drawn.label, minlength=len(blind))[label]
    odds /= 1 + habit / ERROR_RATE
    asked = ~same & ~(blind[label] & (habit > UNUSUAL))

    empty, extra = np.flatnonzero(unexplained), np.flatnonzero(free)
    nearest = _max_by_row(d, near.iou, len(drawn))[empty]
    tight = matches.hit & credible
    tight[tight] = ~np.isin(matches.truth[tight], rivals.truth)
    loose, rarity = _unusually_loose(
        detections, matches, p_object, tight & ~blind[detections.label]
    )
    doubts = [
        *_listed("label", rivals.truth[asked], rivals.detection[asked], odds[asked]),
        *_listed("outline", rivals.truth[same], rivals.detection[same], odds[same]),
        *_listed("outline", matches.truth[loose], loose, 0.5 / rarity),
        *_listed("spurious", empty, None, (1 - nearest) ** 2 / p_overlooked[empty]),
        *_listed("missed", None, extra, _odds(p_object_in_context[extra])),
    ]
    doubts.sort(key=lambda doubt: -doubt.likelihood)
    doubted = [doubt.drawn for doubt in doubts if doubt.drawn is not None]
    confirms = matches.hit & ~np.isin(matches.truth, doubted) & ~blind[detections.label]
    faint = _faint(matches, confirms, ~on_a_box & ~credible, p_object, p_object_in_context)
    return Doubts(doubts, matches, [drawn.labels[n] for n in np.flatnonzero(blind).tolist()], faint)


def _faint(
    matches: Matches, confirms: Flags, is_weak: Flags, by_score: Floats, in_context: Floats
) -> Faint:
    """A confirmation is worth less, the weaker the detection is and the less the two boxes share."""
    rows = np.flatnonzero(confirms & (matches.iou < SAME) | matches.spurious & is_weak)
    on_a_box, slack = confirms[rows], (1 - by_score[rows]) * (1 - matches.iou[rows])
    order = np.argsort(-np.where(on_a_box, slack, by_score[rows]), kind="stable")
    likelihood = _likelihood(np.where(on_a_box, slack, _odds(in_context[rows])))
    return Faint(rows[order], np.where(on_a_box, matches.truth[rows], -1)[order], likelihood[order])


def suspects(gold: Boxes, detections: Boxes, doubts: Iterable[RankedDoubt]) -> list[Suspect]:
    """Return doubts about a release's gold as rows that hold their boxes."""
    listed = []
    for kind, ours, theirs, likelihood in doubts:
        shown, row = (gold, ours or 0) if theirs is None else (detections, theirs)
        listed.append(
            Suspect(
                key=shown.keys[shown.image[row]],
                kind=kind,
                likelihood=likelihood,
                xyxy=shown.xyxy[row].tolist(),
                label=None if theirs is None else detections.labels[detections.label[theirs]],
                score=None
                if theirs is None or detections.score is None
                else float(detections.score[theirs]),
                gold_label=None if ours is None else gold.labels[gold.label[ours]],
                gold_xyxy=None if ours is None else gold.xyxy[ours].tolist(),
            )
        )
    return listed


def _under_paired_labels(
    drawn: Boxes, detections: Boxes, near: Pairs, iou: float, pairs: Iterable[tuple[str, str]]
) -> Boxes:
    """Give each detection that lies on a box of a paired label that box's label."""
    label, near = detections.label.copy(), near.take(near.iou >= iou)
    theirs, ours = drawn.label[near.truth], detections.label[near.detection]
    for a, b in (positions(pair, drawn.labels) for pair in pairs):
        paired = (theirs == a) & (ours == b) | (theirs == b) & (ours == a)
        label[near.detection[paired]] = theirs[paired]
    label[near.detection[theirs == ours]] = ours[theirs == ours]
    return replace(detections, label=label)


def _p_object(
    drawn: Boxes, detections: Boxes, matches: Matches, others: Pairs, examples: Flags
) -> tuple[Floats, Floats]:
    """Return the chance that each detection is an object: by its score alone, and by all that is known.

    Only the first decides what is asked. A person who skips all small objects would otherwise teach
    that small detections are false.
    """
    logit = np.full(len(detections), 1.5)
    if (score := detections.score) is not None and len(score) and np.ptp(score):
        if score.min() < 0 or score.max() > 1:
            score = np.searchsorted(np.sort(score), score, "right") / (len(score) + 1)
        logit = np.log(_odds(score))
    d, f = others.truth, others.detection
    alike = drawn.label[d] == detections.label[f]
    inside = arrays.intersection(detections.xyxy[f], drawn.xyxy[d]) / detections.area[f]
    around = [
        _max_by_row(f, v, len(detections)) for v in (others.iou, others.iou * alike, inside * alike)
    ]
    own, examples = [logit / 2, _size(detections)], examples & ~matches.ignored
    return (
        _learn(own[:1], [2], 0, detections, matches.hit, examples),
        _learn(
            [*own, *(3 * a for a in around)], [2, 0, -1, 0, 0], 0, detections, matches.hit, examples
        ),
    )


def _credible(detections: Boxes, p_object: Floats, hit: Flags) -> Flags:
    """Say which detections are likelier objects than not, or nearly as likely as those that matched."""
    labels = len(detections.labels)
    agreed = np.bincount(detections.label[hit], minlength=labels)
    usual = (np.bincount(detections.label[hit], p_object[hit], labels) + 0.5) / (agreed + 1)
    return np.asarray(p_object >= (0.8 * usual).clip(0.1, 0.5)[detections.label])


def _p_overlooked(drawn: Boxes, matches: Matches) -> Floats:
    """Return the chance that the detector overlooks each box, if it is a true one."""
    a, b, iou = overlapping(drawn, drawn, NEARBY, by_label=False)
    occlusion = _max_by_row(a, iou * (a != b), len(drawn))
    busy = np.log(np.bincount(drawn.image)[drawn.image])
    terms = [-_size(drawn), 3 * occlusion, busy - busy.sum() / max(len(busy), 1)]
    return _learn(terms, [0.5, 0, 0], -1.5, drawn, matches.missed, ~drawn.is_crowd)


def _blind(drawn: Boxes, detections: Boxes, matches: Matches) -> Flags:
    """Say for each label whether the detector never gives it, or seldom finds its boxes."""
    boxes, detected, agreed = (
        np.bincount(label, minlength=len(drawn.labels))
        for label in (drawn.label[~drawn.is_crowd], detections.label, detections.label[matches.hit])
    )
    return np.asarray((boxes > 0) & (detected == 0) | (boxes >= ENOUGH) & (agreed < BLIND * boxes))


def _unusually_loose(
    detections: Boxes, matches: Matches, p_object: Floats, among: Flags
) -> tuple[Ints, Floats]:
    """Return the matches that are under `TIGHT` where few are, and the chance of that for each."""
    rows = np.flatnonzero(among)
    own, slack = detections.take(rows), matches.iou[rows] < TIGHT
    terms = [-_size(own), 2 - 2 * p_object[rows]]
    chance = _learn(terms, [0, 0], -1, own, slack, np.ones(len(own), bool))
    return rows[slack & (chance < UNUSUAL)], chance[slack & (chance < UNUSUAL)]


def _learn(
    terms: Sequence[Floats],
    prior: Sequence[float],
    base: float,
    boxes: Boxes,
    outcome: Flags,
    examples: Flags,
) -> Floats:
    """Return each box's chance of the outcome."""
    labels, rows = len(boxes.labels), np.flatnonzero(examples)
    shared = np.column_stack([*terms, np.ones(len(boxes))])
    sizes = np.bincount(boxes.label[rows], minlength=labels)
    share = max(EXAMPLES / max(int(np.count_nonzero(sizes)), 1), 200) / sizes[boxes.label[rows]]
    rows = rows[np.random.default_rng(0).random(len(rows)) < share]
    return logistic.chances(shared, boxes.label, rows, outcome, np.r_[prior, base]).clip(
        1e-3, 0.999
    )


def _one_to_one(pairs: Pairs, odds: Floats) -> tuple[Pairs, Floats]:
    """Keep, from the likeliest down, each pair whose two boxes are still free."""
    order = np.argsort(-odds, kind="stable")
    order = order[np.sort(np.unique(pairs.detection[order], return_index=True)[1])]
    order = order[np.sort(np.unique(pairs.truth[order], return_index=True)[1])]
    return pairs.take(order), odds[order]


def _likelihood(ratio: Floats) -> Floats:
    return np.asarray((ERROR_RATE * ratio / (1 + ERROR_RATE * ratio)).round(6))


def _listed(
    kind: Kind, drawn: Ints | None, detections: Ints | None, ratio: Floats
) -> list[RankedDoubt]:
    likelihood = _likelihood(ratio).tolist()
    rows = [[None] * len(ratio) if side is None else side.tolist() for side in (drawn, detections)]
    return [RankedDoubt(kind, *row) for row in zip(*rows, likelihood, strict=True)]


def _max_by_row(rows: Ints, values: Floats, size: int) -> Floats:
    """Return the largest of each row's values, or 0 for a row that has none."""
    most = np.zeros(size)
    np.maximum.at(most, rows, values)
    return most


def _size(boxes: Boxes) -> Floats:
    """Return the logarithm of each box's side, about the mean."""
    size = np.log1p(boxes.area) / 2
    return np.asarray(size - size.sum() / max(len(size), 1))


def _odds(chance: Floats) -> Floats:
    chance = chance.clip(1e-4, 1 - 1e-4)
    return chance / (1 - chance)
