"""This module opens blind audits and reports their findings. `gold.store.audits` keeps them."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NotRequired, TypedDict, cast

from council.cases import boxes_digest
from council.errors import CouncilError
from council.methods import GOLD_METHODS
from council.policy import Policy
from council.quality import AuditCounts
from council.record import BoxFields, as_box
from council_app.audits import recall_audit, tasks
from council_app.audits.sampler import SamplePlan, Sampler
from council_app.settling import refresh
from council_app.wording import listed
from council_app.workspace import Workspace
from gold import records
from gold.store import audits, verdicts
from gold.store.audits import AuditImage
from metrics.agreement.totals import Totals
from metrics.audits import gold_errors
from metrics.audits.gold_errors import AuditedRate
from metrics.intervals import trials_needed, upper_bound

log = logging.getLogger("council")


class MethodPlan(TypedDict):
    images: int
    sample: int
    bound: float
    """This is the one-sided 95% bound if the auditor disagrees as often as expected."""


class GoldPlan(TypedDict):
    wanted: int
    """This many images are wanted for each method."""
    methods: dict[str, MethodPlan]


class StoredGoldPlan(SamplePlan):
    iou: float
    pairs: list[tuple[str, str]]


class Disagreement(TypedDict):
    key: str
    method_id: str
    difference: gold_errors.Difference


class GoldFindings(TypedDict):
    iou: float
    methods: dict[str, AuditedRate]
    overall: AuditedRate
    """This is the rate for the audited methods together."""
    objects: AuditCounts
    """This counts the same sample in objects at IoU 0.5, as the statement of quality does."""
    not_covered: dict[str, int]
    """This counts, by method, the gold images beyond the number that the sample was drawn from."""
    changed_since: int
    """This many sampled images no longer have the gold that was audited."""
    disagreements: list[Disagreement]


class AuditResult(TypedDict):
    id: int
    kind: audits.Kind
    state: audits.State
    """Only `finished` and `closed_early` have findings. Earlier ones would bias the auditor."""
    opened_at: str
    closed_at: str | None
    images: int
    labelled: int
    seed: int
    passed_over: int
    """This many images were drawn but had no picture. The findings do not cover such images."""
    gold: NotRequired[GoldFindings]
    recall: NotRequired[recall_audit.RecallFindings]


def plan_gold_audit(
    project: Workspace,
    *,
    images: int | None = None,
    bound: float = 0.05,
    errors: int = 0,
    methods: Sequence[str] = (),
) -> GoldPlan:
    """Size the sample that shows an error rate under `bound`, if `errors` of its images disagree."""
    if not 1e-6 <= bound < 1:
        raise CouncilError(f"the bound is a share, such as 0.01 for 1%, and not {bound:g}")
    if not 0 <= errors <= 1_000_000 or (images is not None and images < 1):
        raise CouncilError("an audit needs one image or more, and from 0 to 1,000,000 errors")
    refresh(project)
    gold = _gold_by_method(project)
    if not gold:
        raise CouncilError("there is no gold to audit yet; `council status` says what is left")
    asked = {method.upper() for method in methods} or gold.keys()
    if unknown := sorted(asked - gold.keys()):
        raise CouncilError(f"no gold has the method {unknown[0]}; there is {', '.join(gold)}")
    wanted = images or trials_needed(bound, errors)
    plans = {}
    for method in sorted(asked):
        sample = min(wanted, gold[method])
        reached = upper_bound(min(errors, sample), sample)
        plans[method] = MethodPlan(images=gold[method], sample=sample, bound=reached)
    return GoldPlan(wanted=wanted, methods=plans)


def audit_gold(
    project: Workspace,
    *,
    images: int | None = None,
    bound: float = 0.05,
    errors: int = 0,
    methods: Sequence[str] = (),
    iou: float = 0.5,
    seed: int | None = None,
) -> AuditResult:
    """Open an audit of the current gold, with a random sample for each method."""
    if not 0 < iou <= 1:
        raise CouncilError(f"the IoU lies above 0 and up to 1, and not at {iou:g}")
    refresh(project, pixels=True)
    sizes = plan_gold_audit(project, images=images, bound=bound, errors=errors, methods=methods)
    with project.store.writing():
        audits.refuse_if_open(a for a in audits.every(project.store) if a.kind == "gold")
        sampler, sample = Sampler(project.store, seed), []
        for method, size in sizes["methods"].items():
            keys = verdicts.gold_keys(project.store, method)
            for key in sampler.draw(method, keys, size["sample"]):
                sample.append(AuditImage(key, method, {"gold": _gold_boxes(project, key) or []}))
        audit = sampler.start("gold", {"iou": iou, "pairs": project.policy.pairs}, sample)
    return audit_result(project, audit.id)


def audit_recall(
    project: Workspace, run: str, *, images: int = 200, seed: int | None = None
) -> AuditResult:
    """Open an audit of a run's recall, with a sample spread evenly over sparse and dense images."""
    return audit_result(project, recall_audit.start(project, run, images, seed).id)


def close_audit(project: Workspace, audit_id: int) -> AuditResult:
    """End an audit early. Unlabelled images count as errors; if none was labelled, it is cancelled."""
    with project.store.writing():
        unsent = tasks.unsent(project, audit_id)
        audits.close(project.store, audit_id)
    if unsent:
        log.warning("%s had not sent a correction, so the earlier answer counts.", listed(unsent))
    return audit_result(project, audit_id)


def audit_results(project: Workspace) -> list[AuditResult]:
    """Return every audit's result, oldest first. Images in an open audit are not named."""
    return [audit_result(project, audit.id) for audit in audits.every(project.store)]


def audit_result(project: Workspace, audit_id: int | None = None) -> AuditResult:
    """Return the state and findings of one audit, by default the latest."""
    audit = audits.get(project.store, audit_id)
    plan = cast(SamplePlan, audits.plan_of(project.store, audit))
    result = AuditResult(
        id=audit.id,
        kind=audit.kind,
        state=audit.state,
        opened_at=audit.opened_at,
        closed_at=audit.closed_at,
        images=audit.images,
        labelled=audit.labelled,
        seed=plan["seed"],
        passed_over=plan["passed_over"],
    )
    if audit.state in ("finished", "closed_early"):
        if audit.kind == "gold":
            result["gold"] = _gold_findings(project, audit)
        else:
            result["recall"] = recall_audit.findings(project, audit)
    return result


def latest_counts(project: Workspace) -> AuditCounts | None:
    """Count the objects of the latest closed audit of the gold in which anything was labelled."""
    for audit in reversed(audits.every(project.store)):
        if audit.kind == "gold" and audit.closed_at and audit.labelled:
            plan = cast(StoredGoldPlan, audits.plan_of(project.store, audit))
            return _count_objects(project, plan, audits.sample_of(project.store, audit))
    return None


def _count_objects(
    project: Workspace, plan: StoredGoldPlan, sample: Sequence[AuditImage]
) -> AuditCounts:
    current = project.policy
    totals: Totals[str] = Totals(_as_audited(current, plan))
    for drawn in sample:
        if drawn.answer:
            gold = gold_errors.with_ignored_as_crowds(current.renamed(drawn.boxes("gold")))
            seen = current.renamed(drawn.answer.boxes)
            totals.compare(drawn.stratum, totals.hold(gold), totals.hold(seen))
            totals.end_image()
    by_method = {method: totals.accuracy(method) for method in totals.finish()}
    covered = Counter({method: plan["strata"][method] for method in by_method})
    return gold_errors.count_objects(
        by_method,
        covered,
        unlabelled=sum(drawn.answer is None for drawn in sample),
        changed=sum(_has_changed(project, drawn) for drawn in sample if drawn.answer),
        not_covered=max(sum(_gold_by_method(project).values()) - covered.total(), 0),
    )


def _as_audited(current: Policy, plan: StoredGoldPlan) -> Policy:
    """Return the pairs of labels that were accepted at the draw, under their present names."""
    return Policy(pairs=tuple((current.present(a), current.present(b)) for a, b in plan["pairs"]))


def _gold_findings(project: Workspace, audit: audits.Audit) -> GoldFindings:
    plan = cast(StoredGoldPlan, audits.plan_of(project.store, audit))
    sample = audits.sample_of(project.store, audit)
    refresh(project)
    current, disagreements = project.policy, []
    policy = _as_audited(current, plan)
    for drawn in sample:
        if (answer := drawn.answer) is None:
            continue
        gold = current.renamed(drawn.boxes("gold"))
        seen = None if answer.unusable else current.renamed(answer.boxes)
        if how := gold_errors.difference(gold, seen, policy, plan["iou"]):
            disagreements.append(
                Disagreement(key=drawn.key, method_id=drawn.stratum, difference=how)
            )
    sampled = Counter(drawn.stratum for drawn in sample)
    labelled = Counter(drawn.stratum for drawn in sample if drawn.answer)
    disagree = Counter(row["method_id"] for row in disagreements)
    rates = {
        method: gold_errors.error_rate(images, sampled[method], labelled[method], disagree[method])
        for method, images in plan["strata"].items()
    }
    withheld, objects = audits.withheld(project.store), _count_objects(project, plan, sample)
    return GoldFindings(
        iou=plan["iou"],
        methods=rates,
        overall=gold_errors.overall(rates),
        objects=objects,
        not_covered=dict(Counter(_gold_by_method(project)) - Counter(plan["strata"])),
        changed_since=sum(_has_changed(project, drawn) for drawn in sample),
        disagreements=sorted(
            (row for row in disagreements if row["key"] not in withheld), key=lambda row: row["key"]
        ),
    )


def _gold_by_method(project: Workspace) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for tally in verdicts.tallies(project.store):
        if tally.population != "control":
            counts[tally.method_id] += tally.images
    return {method: counts[method] for method in GOLD_METHODS if counts[method]}


def _gold_boxes(project: Workspace, key: str) -> list[BoxFields] | None:
    line = verdicts.gold_line(project.store, key)
    return records.decode(line)["boxes"] if line else None


def _has_changed(project: Workspace, drawn: AuditImage) -> bool:
    if (now := _gold_boxes(project, drawn.key)) is None:
        return True
    then = project.policy.renamed(drawn.boxes("gold"))
    return boxes_digest(map(as_box, now)) != boxes_digest(then)
