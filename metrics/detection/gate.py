"""Decides whether a challenger may replace the champion, and lists every reason.

A figure that is missing or not finite refuses. Not knowing is never a pass.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from council.scoring import GateSettings

ROUNDING = 1e-9
"""This slack makes 0.505 count as 0.005 above 0.500."""


@dataclass(frozen=True)
class GateFigures:
    """The figures of one run that the gate reads."""

    release: str
    has_scores: bool
    harness_divergent: bool | None = None
    ap: float | None = None
    safe_miou: float | None = None
    class_ap: Mapping[str, float | None] = field(default_factory=dict)
    class_recall: Mapping[str, float | None] = field(default_factory=dict)


class RecallAudit(NamedTuple):
    """The challenger's recall audit. Both recalls ignore labels, and are at one score and one IoU."""

    status: Literal["measured", "unmeasured", "unchecked"]
    gold_recall: float | None = None
    recall: float | None = None
    reason: str | None = None
    upper_bound: float | None = None


class Check(TypedDict):
    check: str
    outcome: Literal["passed", "refused", "unchecked"]
    detail: str


class GateDecision(TypedDict):
    passed: bool
    reasons: list[str]
    """Every refusal, and a line that says so if recall is unchecked."""
    checks: list[Check]


def decide(
    challenger: GateFigures,
    champion: GateFigures,
    ap_gain_interval: tuple[float, float] | None,
    audit: RecallAudit,
    settings: GateSettings,
) -> GateDecision:
    checks = [
        *_soundness(challenger, champion),
        *_gain(challenger, champion, ap_gain_interval, settings),
        *_safety(challenger, champion, settings),
        _audited(audit, settings),
    ]
    return GateDecision(
        passed=all(check["outcome"] != "refused" for check in checks),
        reasons=[f"{c['check']}: {c['detail']}" for c in checks if c["outcome"] != "passed"],
        checks=checks,
    )


def not_comparable(why: str) -> GateDecision:
    """Refuse two runs that cannot be scored on the same gold, so that no other check applies."""
    refusal = _check("same_release", False, why)
    return GateDecision(passed=False, reasons=[f"same_release: {why}"], checks=[refusal])


def safe_miou(confusion: NDArray[Any], safety: Sequence[bool], cost: float) -> float | None:
    """Return the mean IoU of the classes that have gold, less a penalty for each unsafe confusion.

    Rows are gold and columns predictions, each with a last entry for "nothing". Gold of class c
    called s costs `cost` × the IoU of gold c and predicted s, when either is a safety class.
    It is IDD-AW's Safe mIoU, with boxes for pixels and all classes equally far apart.
    """
    gold, predicted = confusion[:-1].sum(axis=1), confusion[:, :-1].sum(axis=0)
    if not gold.any():
        return None
    cells = confusion[:-1, :-1]
    iou = cells / np.maximum(gold[:, None] + predicted - cells, 1)
    weights = -cost * np.logical_or.outer(safety, safety).astype(float)
    np.fill_diagonal(weights, 1)
    return float((weights * iou).sum(axis=1)[gold > 0].mean())


def _check(name: str, passed: bool, detail: str) -> Check:
    return Check(check=name, outcome="passed" if passed else "refused", detail=detail)


def _missing(name: str, what: str) -> Check:
    return _check(name, False, f"{what} is missing")


def _known(*figures: float | None) -> list[float] | None:
    known = [figure for figure in figures if figure is not None and isfinite(figure)]
    return known if len(known) == len(figures) else None


def _soundness(challenger: GateFigures, champion: GateFigures) -> Iterator[Check]:
    for role, run in (("challenger", challenger), ("champion", champion)):
        has = "has scores" if run.has_scores else "has no scores, and so no AP"
        yield _check("scores", run.has_scores, f"the {role} {has}")
        if run.harness_divergent is None:
            yield _missing("harness_divergent", f"the second harness's AP50 for the {role}")
        else:
            verb = "disagree" if run.harness_divergent else "agree"
            detail = f"the two harnesses {verb} on the {role}'s AP50"
            yield _check("harness_divergent", not run.harness_divergent, detail)
    yield _check("same_release", True, f"both runs cover release {challenger.release}")


def _gain(
    challenger: GateFigures,
    champion: GateFigures,
    interval: tuple[float, float] | None,
    settings: GateSettings,
) -> Iterator[Check]:
    if pair := _known(challenger.ap, champion.ap):
        new, old = pair
        detail = f"mAP {old:.4f} → {new:.4f}; it must rise by {settings.min_ap_gain:g}"
        yield _check("ap_gain", new - old >= settings.min_ap_gain - ROUNDING, detail)
    else:
        yield _missing("ap_gain", "mAP")
    if interval and _known(*interval):
        low, high = interval
        detail = f"the paired 95% interval of the gain is {low:+.4f} to {high:+.4f}"
        yield _check("ap_interval", low > 0, f"{detail}; it must lie above zero")
    else:
        yield _missing("ap_interval", "the paired interval of the gain in mAP")
    if pair := _known(challenger.safe_miou, champion.safe_miou):
        new, old = pair
        detail = f"Safe-mIoU {old:.4f} → {new:.4f}; it must not fall"
        yield _check("safe_miou", new >= old - ROUNDING, detail)
    else:
        yield _missing("safe_miou", "Safe-mIoU")


def _safety(
    challenger: GateFigures, champion: GateFigures, settings: GateSettings
) -> Iterator[Check]:
    floor = settings.safety_min_recall
    drops = (
        ("recall", challenger.class_recall, champion.class_recall, settings.safety_recall_drop),
        ("AP", challenger.class_ap, champion.class_ap, settings.safety_ap_drop),
    )
    for label in settings.safety_classes:
        if recall := _known(challenger.class_recall.get(label)):
            detail = f"recall of {label} is {recall[0]:.3f}; it must reach {floor:g}"
            yield _check("safety_recall", recall[0] >= floor - ROUNDING, detail)
        else:
            detail = f"recall of {label} is missing; the release needs gold under that exact label"
            yield _check("safety_recall", False, detail)
        for what, ours, theirs, limit in drops:
            name = f"safety_{what.lower()}_drop"
            if pair := _known(ours.get(label), theirs.get(label)):
                new, old = pair
                detail = f"{what} of {label} {old:.3f} → {new:.3f}; it must not fall by {limit:g}"
                yield _check(name, new >= old or old - new < limit - ROUNDING, detail)
            else:
                yield _missing(name, f"{what} of {label}")


def _audited(audit: RecallAudit, settings: GateSettings) -> Check:
    name, limit = "recall_audit", settings.max_overstatement
    if audit.status == "unchecked":
        why = audit.reason or "the challenger has no blind audit"
        detail = f"unchecked: {why}, so its recall may be overstated"
        if settings.blind_audit_required:
            return _check(name, False, f"{detail}, and blind_audit_required is set")
        return Check(check=name, outcome="unchecked", detail=detail)
    if audit.status == "unmeasured":
        return _check(name, False, f"unmeasured: {audit.reason}")
    if not (pair := _known(audit.gold_recall, audit.recall)):
        return _missing(name, "the audited recall, or recall on the gold,")
    on_gold, audited = pair
    detail = (
        f"measured: recall is {on_gold:.3f} on the gold and about {audited:.3f} by the audit; "
        f"it must not be overstated by over {limit:g}"
    )
    return _check(name, on_gold - audited <= limit + ROUNDING, detail)
