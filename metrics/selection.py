"""This module picks the images to label next, where a model wavers between labels it confuses.

A clique is a set of labels of which the model confused every two. An object's margin is its best
score less that of the best box in the same place with another label of the clique. Each clique ranks
images by their narrowest margin, and gets a share of the budget by how often its picks paid off.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from council.columns import Boxes, positions
from gold.store.detectors import Pick
from metrics.audits.recall import IOU, SCORE
from metrics.detection.matching import match, overlapping
from metrics.refine.step import scores_or_ones

Clique = tuple[str, ...]

CONFUSED = 0.05
"""Two labels are confused if the model mixes up this share of the rarer one's objects, and two."""


def cliques(truth: Boxes, detections: Boxes) -> list[Clique]:
    """Return the cliques, the most confused first.

    Every confused pair is in one; a label may be in several.
    """
    detections = detections.confident(SCORE)
    matches = match(truth, detections, IOU, by_label=False)
    real, predicted = (
        truth.label[matches.truth[matches.hit]].tolist(),
        detections.label[matches.hit].tolist(),
    )
    objects = Counter(real)
    pairs = Counter(
        frozenset(pair) for pair in zip(real, predicted, strict=True) if pair[0] != pair[1]
    )
    confused = {
        pair: times
        for pair, times in sorted(pairs.items(), key=lambda item: (-item[1], sorted(item[0])))
        if times >= max(2, CONFUSED * min(objects[label] for label in pair if objects[label]))
    }
    labels = list(dict.fromkeys(label for pair in confused for label in sorted(pair)))
    grown: list[set[int]] = []
    for pair in confused:
        if not any(pair <= clique for clique in grown):
            grown.append(clique := set(pair))
            for label in labels:
                if all(frozenset((label, member)) in confused for member in clique):
                    clique.add(label)
    return [tuple(sorted(truth.labels[label] for label in clique)) for clique in grown]


def candidates(pool: Boxes, clique: Clique) -> Iterator[Pick]:
    """Yield each image's most doubtful object of these labels, from the narrowest margin up."""
    boxes = pool.take(np.isin(pool.label, positions(clique, pool.labels)))
    rows = np.flatnonzero((score := scores_or_ones(boxes)) >= SCORE)
    own, other, _ = overlapping(boxes, boxes.take(rows), IOU, by_label=False)
    differs = boxes.label[rows[own]] != boxes.label[other]
    rival = np.zeros(len(rows))
    np.maximum.at(rival, own[differs], score[other[differs]])
    margin = score[rows] - rival
    # An object is its best box: a duplicate that happens to score like a rival shows no doubt.
    margin[own[score[other] > score[rows[own]]]] = np.inf
    picked_keys = set()
    for n in np.lexsort((boxes.image[rows], margin))[: np.isfinite(margin).sum()]:
        if (key := pool.keys[boxes.image[row := rows[n]]]) not in picked_keys:
            picked_keys.add(key)
            label, xyxy = pool.labels[boxes.label[row]], tuple(boxes.xyxy[row].tolist())
            yield Pick(key, clique, label, xyxy, float(margin[n]))


def choose(pool: Boxes, among: Sequence[Clique], means: Sequence[float], budget: int) -> list[Pick]:
    """Share the budget in proportion to `means`, by highest averages (Sainte-Laguë).

    A clique that runs out of images leaves its places to the others.
    """
    queues = {n: candidates(pool, clique) for n, clique in enumerate(among)}
    places, picks = [0] * len(among), dict[str, Pick]()
    while queues and len(picks) < budget:
        turn = max(queues, key=lambda n: means[n] / (2 * places[n] + 1))
        if pick := next((pick for pick in queues[turn] if pick.key not in picks), None):
            picks[pick.key] = pick
            places[turn] += 1
        else:
            del queues[turn]
    return list(picks.values())


def paid_off(picks: Sequence[Pick], gold: Boxes) -> list[bool]:
    """Say for each pick whether the gold has an object there, and only under another label."""
    picked = Boxes.of({pick.key: [pick] for pick in picks})
    labels = sorted({*picked.labels, *gold.labels})
    picked, gold = picked.on(picked.keys, labels), gold.on(picked.keys, labels)
    there, named = (match(gold, picked, IOU, by_label=by_label).hit for by_label in (False, True))
    return list(map(bool, there & ~named))
