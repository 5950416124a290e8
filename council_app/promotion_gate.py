"""The promotion gate decides whether one stored run may replace another."""

import logging
from typing import TypedDict

from council.scoring import GateSettings
from council_app.audits import recall_audit
from council_app.detectors import coverage, dependence, scores
from council_app.workspace import Workspace
from gold import releases
from gold.predictions import runs
from metrics.detection.gate import GateDecision, GateFigures, decide, not_comparable, safe_miou
from metrics.detection.resampling import Sampled
from metrics.detection.scorecard import Scorecard

log = logging.getLogger("council.scoring")


class _Named(TypedDict):
    challenger: str
    champion: str
    gold_id: str
    """Both runs are scored on this release."""
    coverage: coverage.Coverage


class GateResult(GateDecision, _Named):
    warnings: list[str]
    """A warning, such as that a model helped to make the gold, never refuses a promotion."""


def gate(
    project: Workspace,
    challenger: str,
    *,
    champion: str,
    release: str | None = None,
    split: str | None = None,
) -> GateResult:
    """Decide whether the challenger may replace the champion, and give every reason.

    Both runs are scored on one `release`, by default the latest. If either lacks some of its
    images, that alone is the refusal. `split` is chosen as in `score`. Nothing is stored.
    """
    names = [runs.find(project.predictions, name).run_id for name in (challenger, champion)]
    gold_id = releases.find(project.store, release).id
    named = _Named(
        challenger=names[0],
        champion=names[1],
        gold_id=gold_id,
        coverage=coverage.of_release(project, gold_id),
    )
    try:
        opened = scores.open_runs(
            project, names, split=split, release=release or gold_id, with_shapes=True
        )
    except scores.NotCoveredError as error:
        return GateResult(**named, warnings=[], **not_comparable(str(error)))
    dependent = [
        text
        for opened_run in opened
        for text in dependence.warnings(project, opened_run.run, opened_run.truth)
    ]
    warnings = list(dict.fromkeys(opened[0].left_out + dependent))
    cards = [opened_run.card(project.settings.scoring).headline for opened_run in opened]
    if all(card.by_shapes for card in cards):
        cards = [card.closest for card in cards]
        log.info(
            "The gold and both runs have shapes, so those are matched in place of their bounds."
        )
    elif any(card.by_shapes for card in cards):
        warnings.append("only one of the runs has shapes, so both are matched by their bounds")
    for text in warnings:
        log.warning("%s", text)
    settings = project.settings.gate
    safety = tuple(map(opened[0].truth.policy.present, settings.safety_classes))
    settings = settings.model_copy(update={"safety_classes": safety})
    (new, ours), (old, theirs) = (_figures(card, settings) for card in cards)
    gain = ours.gain_over(theirs).get("ap")
    audit = recall_audit.for_gate(project, names[0])
    decision = decide(new, old, gain["interval"] if gain else None, audit, settings)
    return GateResult(**named, warnings=warnings, **decision)


def _figures(card: Scorecard, settings: GateSettings) -> tuple[GateFigures, Sampled]:
    classes, cost = card.classes(), settings.safety_confusion_cost
    is_safety = [label in settings.safety_classes for label in card.truth.boxes.labels]
    figures = GateFigures(
        release=str(card.truth.gold_id),
        has_scores=card.ranking is not None,
        harness_divergent=card.harness_divergent,
        ap=card.summary["ap"],
        safe_miou=safe_miou(card.point.confusion(), is_safety, cost),
        class_ap={row["label"]: row["ap"] for row in classes},
        class_recall={row["label"]: row["recall"] for row in classes},
    )
    return figures, card.sampled
