"""Computes every figure of one run against one gold.

What is slow is worked out only when it is asked for.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, cast, get_args

import numpy as np

from council.columns import Boxes
from council.errors import CouncilError
from council.scoring import GateSettings, ScoringSettings
from gold.predictions.truth import Truth, TruthImage
from metrics.detection import harness, resampling
from metrics.detection.ap import RankedMatches
from metrics.detection.doubts import RankedDoubt, find_doubts, suspects
from metrics.detection.figures import (
    COCO_NAMES,
    Cell,
    ClassRow,
    CocoFigures,
    Gain,
    Level,
    Precisions,
    ScoreFigures,
    ScoreSummary,
    Slice,
    Threshold,
)
from metrics.detection.masks import Masks, rasterised
from metrics.detection.matching import match
from metrics.detection.operating_point import OperatingPoint
from metrics.detection.thresholds import fit_thresholds

Extra = Literal[
    "intervals", "slices", "harness", "hierarchy", "confusion", "suspects", "thresholds"
]
EXTRAS: tuple[Extra, ...] = get_args(Extra)
CUT_HIGH = 0.1
ANYTHING = "any object"


@dataclass(frozen=True)
class Scorecard:
    truth: Truth
    detections: Boxes
    """The detections, on the same images and labels as the truth's boxes."""
    settings: ScoringSettings

    def only(self, wanted: Callable[[TruthImage], bool]) -> Scorecard:
        images = [image for image in self.truth.images if wanted(image)]
        if len(images) == len(self.truth.images):
            return self
        truth = self.truth.on(images)
        return Scorecard(truth, self.detections.on(truth.boxes.keys), self.settings)

    @cached_property
    def crowded(self) -> set[str]:
        gold = self.truth.boxes
        many = np.flatnonzero(np.bincount(gold.image) > self.settings.crowded)
        return {gold.keys[image] for image in many.tolist()}

    @cached_property
    def headline(self) -> Scorecard:
        """The card for the main figures. It lacks the crowded images, if the project excludes them."""
        if not self.settings.exclude_crowded:
            return self
        if len(self.crowded) == len(self.truth.images):
            raise CouncilError("every image is crowded, and exclude_crowded leaves none to score")
        return self.only(lambda image: image.key not in self.crowded)

    @cached_property
    def by_shapes(self) -> Scorecard | None:
        """The card that matches shapes in place of their bounds, if both sides have shapes."""
        gold, detections = self.truth.boxes, self.detections
        if gold.shape is None or detections.shape is None or isinstance(gold, Masks):
            return None
        gold, detections = rasterised(
            [gold, detections], [(i.width, i.height) for i in self.truth.images]
        )
        return Scorecard(replace(self.truth, boxes=gold), detections, self.settings)

    @property
    def closest(self) -> Scorecard:
        """The card that matches most closely: by shapes where it can, and otherwise by boxes."""
        return self.by_shapes or self

    @cached_property
    def ranking(self) -> RankedMatches | None:
        if self.detections.score is None:
            return None
        return RankedMatches.of(self.truth.boxes, self.detections, self.settings.max_dets)

    @cached_property
    def point(self) -> OperatingPoint:
        settings = self.settings
        return OperatingPoint(
            self.truth.boxes, self.detections, settings.score_threshold, settings.iou
        )

    @cached_property
    def sampled(self) -> resampling.Sampled:
        settings = self.settings
        halves = resampling.halves(self.ranking, self.point, settings.resamples, settings.seed)
        figures = {name: cast(float | None, self.summary.get(name)) for name in halves}
        return resampling.Sampled(
            self.truth.boxes.keys, figures, halves, self.point.counts("label")
        )

    @property
    def score_threshold(self) -> float | None:
        return None if self.detections.score is None else self.settings.score_threshold

    @cached_property
    def summary(self) -> ScoreSummary:
        no_ap = cast(CocoFigures, dict.fromkeys(COCO_NAMES))
        return {
            "images": len(self.truth.images),
            **(self.ranking.figures() if self.ranking else no_ap),
            "score_threshold": self.score_threshold,
            "iou": self.settings.iou,
            **self.point.overall(),
        }

    def figures(
        self, extras: Collection[str] = (), gate: GateSettings | None = None
    ) -> ScoreFigures:
        """Return the figures, with the `extras` that are asked for.

        `gate` has the thresholds' tolerances.
        """
        if unknown := set(extras) - set(EXTRAS):
            raise CouncilError(f"{min(unknown)!r} is not one of {', '.join(EXTRAS)}")
        card = self.headline
        gold, detections = card.truth.boxes, card.detections
        traps = np.array([image.population == "trap" for image in card.truth.images], bool)
        figures: ScoreFigures = {
            **card.summary,  # type: ignore[typeddict-item]  # mypy wants the optional keys too.
            "has_scores": detections.score is not None,
            "max_dets": self.settings.max_dets,
            "classes": card.classes(),
            "presence": card.point.presence(),
            "false_alarms": {
                "negatives": card.point.false_alarms(~traps),
                "traps": card.point.false_alarms(traps),
            },
            "warnings": list(self._warnings()),
        }
        if self.by_shapes:
            figures["mask"] = self.by_shapes.figures(extras, gate)
        if "intervals" in extras:
            figures["intervals"] = card.sampled.intervals()
        if "slices" in extras:
            figures["slices"] = list(self.slices())
        if "harness" in extras:
            figures["harness"] = {"name": harness.NAME, "ap50": card.second_ap50}
            figures["harness_divergent"] = card.harness_divergent
        if "hierarchy" in extras or self.settings.hierarchy:
            figures["hierarchy"] = list(card.hierarchy())
        if "confusion" in extras:
            figures["confusion"] = card.confusion()
        if "suspects" in extras:
            figures["suspects"] = suspects(gold, detections, card.doubts())
        if "thresholds" in extras:
            figures["thresholds"] = self.thresholds(gate or GateSettings())
        return figures

    def classes(self) -> list[ClassRow]:
        """Return the labels that have gold or predictions. One with no gold has no AP."""
        labels = self.truth.boxes.labels
        no_ap = [Precisions(ap=None, ap50=None, ap75=None)] * len(labels)
        aps = self.ranking.by_label() if self.ranking else no_ap
        return [
            {"label": label, **ap, **rates}
            for label, ap, rates in zip(labels, aps, self.point.by_label(), strict=True)
            if rates["n_truth"] or rates["n_predicted"]
        ]

    def slices(self) -> Iterator[Slice]:
        """Yield the figures by population, method and split within the headline, then by crowding."""
        card = self.headline
        kinds: list[tuple[str, Scorecard, Callable[[TruthImage], str]]] = [
            ("population", card, lambda image: image.population),
            ("method", card, lambda image: image.method_id),
            ("split", card, lambda image: image.split),
            ("density", self, lambda i: "crowded" if i.key in self.crowded else "not crowded"),
        ]
        for by, whole, of in kinds:
            keys = defaultdict(set)
            for image in whole.truth.images:
                keys[of(image)].add(image.key)
            for name in sorted(keys):
                yield {"by": by, "name": name, **whole.on(keys[name]).summary}

    def on(self, keys: Collection[str]) -> Scorecard:
        return self.only(lambda image: image.key in keys)

    @cached_property
    def second_ap50(self) -> float | None:
        return harness.second_ap50(self.truth.boxes, self.detections, self.settings.max_dets)

    @property
    def harness_divergent(self) -> bool | None:
        ours, theirs = self.summary["ap50"], self.second_ap50
        if ours is None or theirs is None:
            return None
        return not abs(ours - theirs) <= harness.TOLERANCE

    def hierarchy(self) -> Iterator[Level]:
        """Yield the figures with labels merged.

        Level 0 keeps them all apart, and the last ignores them.
        """
        gold, lineages = self.truth.boxes, self.settings.lineages()
        heights: dict[str, int] = {}
        for line in lineages.values():
            heights |= {name: max(n, heights.get(name, 0)) for n, name in enumerate(line)}
        levels = [
            [_group(lineages.get(label, [label]), heights, level) for label in gold.labels]
            for level in range(1, max(heights.values(), default=0) + 1)
        ]
        yield {"level": 0, "name": "labels", **self.summary, "classes": self.classes()}
        # Merging labels must not cut detections that were within max_dets under their own.
        detections = self.ranking.detections if self.ranking else self.detections
        settings = self.settings.but(max_dets=len(detections) + 1)
        for level, names in enumerate([*levels, [ANYTHING] * len(gold.labels)], 1):
            truth = replace(self.truth, boxes=gold.renamed(names))
            card = Scorecard(truth, detections.renamed(names), settings)
            groups = sorted(set(names).difference(gold.labels))
            name = ", ".join(groups) if 0 < len(groups) <= 3 else f"level {level}"
            yield {"level": level, "name": name, **card.summary, "classes": card.classes()}

    def doubts(self) -> list[RankedDoubt]:
        truth = self.truth
        return find_doubts(
            truth.boxes, self.detections, self.settings.iou, truth.policy.pairs
        ).ranked

    def confusion(self) -> list[Cell]:
        """Return the cells of the confusion matrix that are not empty."""
        labels, matrix = [*self.truth.boxes.labels, None], self.point.confusion()
        return [
            {"gold": labels[row], "predicted": labels[column], "count": int(matrix[row, column])}
            for row, column in np.argwhere(matrix).tolist()
        ]

    def thresholds(self, settings: GateSettings) -> list[Threshold]:
        gold, detections = self.truth.boxes, self.detections
        if detections.score is None:
            raise CouncilError("a threshold needs a run with scores, and this one has none")
        matches = match(gold, detections, self.settings.iou)
        at = ~matches.ignored
        columns = detections.image[at], detections.label[at], detections.score[at], matches.hit[at]
        return fit_thresholds(gold.labels, *columns, settings, self.settings.seed)

    def gain_over(self, other: Scorecard) -> dict[str, Gain]:
        return self.headline.sampled.gain_over(other.headline.sampled)

    def add_gains(self, figures: ScoreFigures, other: Scorecard, name: str) -> None:
        """Add to this card's figures its gain over the run `name`, by shapes too if both have them."""
        figures["against"] = {"run": name, "gains": self.gain_over(other)}
        if self.by_shapes and other.by_shapes:
            self.by_shapes.add_gains(figures["mask"], other.by_shapes, name)

    def _warnings(self) -> Iterator[str]:
        yield from score_warnings(self.detections)
        card, most = self.headline, self.settings.max_dets
        if card is not self:
            yield f"{len(self.crowded):,} crowded images are left out, as exclude_crowded says"
        if not card.summary["n_truth"]:
            ignored = len(card.truth.boxes)
            but = (
                f", but for {ignored:,} that are flagged as crowds or difficult" if ignored else ""
            )
            yield f"these images have no gold box{but}, so there is no AP or recall"
        if card.ranking and card.ranking.cut:
            yield (
                f"AP leaves out {card.ranking.cut:,} detections, past the best {most:,} of a label "
                "on an image (COCO's maxDets). --max-dets raises that"
            )


def score_warnings(detections: Boxes) -> Iterator[str]:
    """Yield a warning if a run's scores show that its figures cannot be trusted."""
    if detections.score is None:
        yield "the run has no scores, so it gets precision and recall, no AP, and cannot pass the gate"
    elif len(detections):
        lowest, highest = detections.score.min(), detections.score.max()
        if lowest < 0 or highest > 1:
            yield f"the scores run from {lowest:g} to {highest:g}, so set the threshold on that scale"
        elif lowest == highest and len(detections) > 1:
            yield f"every score is {lowest:g}, so AP depends on the order of the boxes"
        elif lowest >= CUT_HIGH:
            yield (
                f"the scores were cut high: none is below {lowest:.3g}, so AP is understated. "
                "Keep detections down to 0.001"
            )


def _group(lineage: Sequence[str], heights: dict[str, int], level: int) -> str:
    """Return a label's widest group that is at most `level` groups deep."""
    return [lineage[0], *(name for name in lineage[1:] if heights[name] <= level)][-1]
