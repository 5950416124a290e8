"""This module measures how far raters agree: by pair, by label and on their ratings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from typing_extensions import TypedDict

from council.arrays import Floats, Ints
from council.columns import positions
from council.policy import Policy
from metrics.agreement.comparisons import IOU, Accuracy, Finding, Findings
from metrics.agreement.ranking import RankedRater, RaterWork, weakest_first
from metrics.agreement.reliability import alpha, share
from metrics.agreement.totals import Totals

NEARLY_ALWAYS = 0.9
"""Once a label is in this share of annotations its alpha says little, as chance agrees too."""


class PairAgreement(TypedDict):
    images: int
    f1: float | None
    matched_iou: float | None


class RaterPair(PairAgreement):
    raters: list[str]


class LabelAgreement(PairAgreement):
    label: str
    boxes: int
    presence_alpha: float | None
    nearly_always_present: bool


class ScaleAgreement(TypedDict):
    scale: str
    images: int
    alpha: float | None
    """This is Krippendorff's alpha for ordinal values."""
    within_one: float | None


class ConfusedLabels(TypedDict):
    labels: list[str]
    boxes: int
    accepted_pair: bool


class RaterFigures(TypedDict):
    iou: float
    overall: PairAgreement
    presence_alpha: float | None
    """This alpha is taken over every image and label together."""
    raters: list[RankedRater]
    """This and `labels` have the weakest first."""
    pairs: list[RaterPair]
    labels: list[LabelAgreement]
    ratings: list[ScaleAgreement]
    confused: list[ConfusedLabels]
    """Raters gave one object both labels. The commonest come first, and accepted pairs last."""


class AgreementTally:
    """Call `add` for each image, and then `figures`. The memory does not grow with the images."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._by_pair: Totals[tuple[str, str]] = Totals(policy, self._add_labels)
        self._by_label: dict[str, Floats] = defaultdict(lambda: np.zeros(3))
        """Over all pairs of raters, this sums each label's boxes, matches, and IoU of matches."""
        self._confused: Counter[tuple[str, str]] = Counter()
        self._boxes: Counter[str] = Counter()
        self._sizes: Counter[int] = Counter()
        """This counts the images by their number of raters."""
        self._presence: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
        """For each label, this counts images by how many raters they have and how many used it."""
        self._ratings: dict[str, Counter[tuple[int, ...]]] = {s: Counter() for s in policy.ratings}

    def add(self, work: Sequence[RaterWork]) -> None:
        raters = [drawn for drawn in work if not drawn.excluded]
        if len(raters) < 2:
            return
        stored = [(drawn.name, self._by_pair.hold(drawn.boxes)) for drawn in raters]
        for (a, ours), (b, theirs) in combinations(stored, 2):
            self._by_pair.compare((a, b) if a < b else (b, a), ours, theirs)
        self._sizes[len(raters)] += 1
        users: dict[str, int] = {}
        for rater in raters:
            for label in {self._policy.present(box.label) for box in rater.boxes}:
                users[label] = users.get(label, 0) + 1
        for label, used in users.items():
            self._presence[label][len(raters), used] += 1
        for scale, units in self._ratings.items():
            given = [value for r in raters if (value := r.ratings.get(scale)) is not None]
            if len(given) > 1:
                units[tuple(sorted(given))] += 1
        self._by_pair.end_image()

    def _add_labels(self, _: object, findings: Findings) -> None:
        box_labels = [box.label for box in findings.boxes]
        self._boxes.update(box_labels)
        labels = sorted(set(box_labels))
        label_of = np.append(
            positions(box_labels, labels), len(labels)
        )  # The last stands for no box.
        ours, theirs = label_of[findings.reference], label_of[findings.drawn]
        matched = findings.kind == Finding.MATCHED
        for side in (ours, theirs):
            weights = None, matched, matched * findings.iou
            sums = np.stack([np.bincount(side, w, len(labels) + 1) for w in weights], 1)
            for label, row in zip(labels, sums, strict=False):
                self._by_label[label] += row
        differ = (matched | (findings.kind == Finding.MISLABELLED)) & (ours != theirs)
        self._count_confusions(box_labels, findings.reference[differ], findings.drawn[differ])

    def _count_confusions(self, labels: Sequence[str], ours: Ints, theirs: Ints) -> None:
        """Count each object once for each two of its labels, however many raters drew it.

        `ours` and `theirs` are pairs of boxes with different labels. Boxes that such pairs join
        are of one object.
        """
        if not len(ours):
            return
        from scipy.sparse import coo_array, csgraph  # Few reports need it, and it is slow to load.

        joined = coo_array((np.ones(len(ours)), (ours, theirs)), shape=(len(labels),) * 2)
        _, object_of = csgraph.connected_components(joined, directed=False)
        confusions = {
            (object_of[a], min(labels[a], labels[b]), max(labels[a], labels[b]))
            for a, b in zip(ours.tolist(), theirs.tolist(), strict=True)
        }
        self._confused.update((first, second) for _, first, second in confusions)

    def figures(self, ranking: list[RankedRater], aliases: Mapping[str, str]) -> RaterFigures:
        """Return the figures, with each rater under their name in `aliases` if they have one."""

        def name(rater: str) -> str:
            return aliases.get(rater, rater)

        compared = self._by_pair.finish()
        presence = {label: self._presence_units(label) for label in sorted(self._presence)}
        pooled: Counter[tuple[int, ...]] = Counter()
        for units in presence.values():
            pooled.update(units)
        overall = _agreement(self._by_pair.accuracy(*compared))
        pairs = [
            RaterPair(raters=sorted(map(name, pair)), **_agreement(self._by_pair.accuracy(pair)))
            for pair in compared
        ]
        labels = [self._label(label, units) for label, units in presence.items()]
        confused = sorted(
            self._confused.items(),
            key=lambda item: (self._policy.accepts(*item[0]), -item[1], item[0]),
        )
        return RaterFigures(
            iou=IOU,
            overall=overall | {"images": self._sizes.total()},
            presence_alpha=alpha(pooled),
            raters=[row | {"name": name(row["name"])} for row in ranking],
            pairs=sorted(pairs, key=lambda pair: pair["raters"]),
            labels=sorted(labels, key=lambda row: (weakest_first(row["f1"]), -row["boxes"])),
            ratings=[_scale(scale, units) for scale, units in self._ratings.items() if units],
            confused=[
                ConfusedLabels(
                    labels=list(pair), boxes=n, accepted_pair=self._policy.accepts(*pair)
                )
                for pair, n in confused
            ],
        )

    def _presence_units(self, label: str) -> Counter[tuple[int, ...]]:
        units: Counter[tuple[int, ...]] = Counter({(0,) * n: k for n, k in self._sizes.items()})
        for (raters, used), images in self._presence[label].items():
            units[(0,) * raters] -= images
            units[(0,) * (raters - used) + (1,) * used] += images
        return units

    def _label(self, label: str, units: Counter[tuple[int, ...]]) -> LabelAgreement:
        boxes, matched, iou = self._by_label[label].tolist()
        used = sum(sum(unit) * images for unit, images in units.items())
        annotations = sum(raters * images for raters, images in self._sizes.items())
        return LabelAgreement(
            label=label,
            images=self._presence[label].total(),
            boxes=self._boxes[label],
            f1=share(matched, boxes),
            matched_iou=share(iou, matched),
            presence_alpha=alpha(units),
            nearly_always_present=used > NEARLY_ALWAYS * annotations,
        )


def _scale(scale: str, units: Counter[tuple[int, ...]]) -> ScaleAgreement:
    close = sum(images for given, images in units.items() if given[-1] - given[0] <= 1)
    images = units.total()
    return ScaleAgreement(
        scale=scale, images=images, alpha=alpha(units, "ordinal"), within_one=close / images
    )


def _agreement(accuracy: Accuracy) -> PairAgreement:
    return PairAgreement(
        images=accuracy["images"], f1=accuracy["f1"], matched_iou=accuracy["matched_iou"]
    )
