from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest

from council.scoring import GateSettings
from metrics.detection.gate import GateFigures, RecallAudit, decide, safe_miou

CHAMPION = GateFigures("r1", True, False, 0.5, 0.6, {"person": 0.6}, {"person": 0.52})


def gate(*, champion=(), interval=(0.01, 0.09), audit=None, required=False, **challenger):
    return decide(
        replace(CHAMPION, **{"ap": 0.55} | challenger),
        replace(CHAMPION, **dict(champion)),
        interval,
        audit or RecallAudit("measured", 0.8, 0.75),
        GateSettings(safety_classes=["person"], blind_audit_required=required),
    )


def refusals(decision):
    assert decision["passed"] is False
    return [check["check"] for check in decision["checks"] if check["outcome"] == "refused"]


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"ap": 0.505},
        {"class_recall": {"person": 0.5}},
        {"class_ap": {"person": 0.501}},
        {"audit": RecallAudit("measured", 0.8, 0.65)},
    ],
)
def test_what_lies_just_within_the_limits_passes(change):
    decision = gate(**change)
    assert (decision["passed"], decision["reasons"]) == (True, [])


@pytest.mark.parametrize(
    ("check", "change"),
    [
        ("scores", {"has_scores": False}),
        ("scores", {"champion": {"has_scores": False}}),
        ("harness_divergent", {"harness_divergent": True}),
        ("harness_divergent", {"champion": {"harness_divergent": True}}),
        ("ap_gain", {"ap": 0.5049}),
        ("ap_interval", {"interval": (0.0, 0.1)}),
        ("ap_interval", {"interval": (-0.2, -0.1)}),
        ("safe_miou", {"safe_miou": 0.599}),
        ("safety_recall", {"class_recall": {"person": 0.49}}),
        ("safety_recall_drop", {"champion": {"class_recall": {"person": 0.57}}}),
        ("safety_ap_drop", {"class_ap": {"person": 0.5}}),
        ("recall_audit", {"audit": RecallAudit("measured", 0.8, 0.649)}),
        ("recall_audit", {"audit": RecallAudit("unmeasured", reason="nothing in common")}),
        ("recall_audit", {"audit": RecallAudit("unchecked"), "required": True}),
    ],
)
def test_each_refusal_alone(check, change):
    decision = gate(**change)
    assert refusals(decision) == [check]
    assert [reason.split(":")[0] for reason in decision["reasons"]] == [check]


@pytest.mark.parametrize("bad", [None, nan, inf, -inf])
def test_a_missing_figure_refuses(bad):
    figures = [
        *({name: bad} for name in ("ap", "safe_miou")),
        *({name: {"person": bad}} for name in ("class_ap", "class_recall")),
        *({name: {}} for name in ("class_ap", "class_recall")),
        {"harness_divergent": None},
    ]
    for change in (
        *figures,
        *({"champion": figure} for figure in figures),
        *({"interval": interval} for interval in (None, (bad, 0.1), (0.1, bad))),
        *({"audit": RecallAudit("measured", *pair)} for pair in ((bad, 0.8), (0.8, bad))),
    ):
        decision = gate(**change)
        assert refusals(decision)
        assert all("missing" in reason for reason in decision["reasons"])


def test_unchecked_recall_is_stated_even_on_a_pass():
    decision = gate(audit=RecallAudit("unchecked"))
    assert decision["passed"]
    assert decision["reasons"][0].startswith("recall_audit: unchecked")


def test_every_reason_is_listed():
    decision = gate(ap=0.1, safe_miou=0.1)
    assert refusals(decision) == ["ap_gain", "safe_miou"]


def test_confusing_a_safety_class_costs_more():
    # 10 people, 2 of them called poles; 10 poles, all found. IoUs: 8/10, 10/12; confusion: 2/20.
    confusion = np.array([[8, 2, 0], [0, 10, 0], [0, 0, 0]])
    plain = (8 / 10 + 10 / 12) / 2
    assert safe_miou(confusion, [False, False], 1) == pytest.approx(plain)
    assert safe_miou(confusion, [True, False], 1) == pytest.approx(plain - 0.1 / 2)
    assert safe_miou(confusion, [True, False], 3) == pytest.approx(plain - 0.3 / 2)


def test_a_class_without_gold_is_left_out_of_safe_miou():
    assert safe_miou(np.array([[3, 0, 1], [0, 0, 0], [0, 5, 0]]), [False, False], 1) == 0.75
    assert safe_miou(np.array([[0, 0], [4, 0]]), [False], 1) is None
