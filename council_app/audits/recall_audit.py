"""An audit of a run's recall is drawn here, and its findings are given to the user and the gate."""

from typing import cast

import numpy as np

from council.columns import Boxes
from council.errors import CouncilError
from council.policy import Policy
from council.record import BoxFields
from council_app.audits.sampler import SamplePlan, Sampler
from council_app.detectors.scores import open_run
from council_app.workspace import Workspace
from gold.store import Store, audits
from gold.store.audits import Audit, AuditImage
from metrics.audits import recall
from metrics.audits.recall import RecallEstimates, SampledImage
from metrics.detection.gate import RecallAudit


class StoredRecallPlan(SamplePlan):
    run_id: str
    model: str
    gold_id: str
    gold_recall: float | None
    class_gold_recall: dict[str, float | None]


class RecallFindings(RecallEstimates):
    run_id: str
    model: str
    gold_id: str
    score: float
    iou: float
    gold_recall: float | None
    """This is the recall on all images that the sample stands for, matched as `overall` is."""
    class_gold_recall: dict[str, float | None]
    unusable: int


def start(project: Workspace, run: str, images: int, seed: int | None) -> Audit:
    if images < len(recall.STRATA):
        raise CouncilError(
            f"an audit of recall needs an image for each stratum, not {images} in all"
        )
    store, opened = project.store, open_run(project, run, with_shapes=True)
    truth, confident = opened.truth.boxes, opened.detections.confident(recall.SCORE)
    strata = recall.stratify(confident)
    sizes = [(image.width, image.height) for image in opened.truth.images]
    confident = recall.without_wrong_shapes(truth, confident, sizes)
    overall, by_class = recall.recall_on_gold(truth, confident)
    plan = {
        "run_id": opened.run.run_id,
        "model": opened.run.model,
        "gold_id": opened.run.gold_id,
        "gold_recall": overall,
        "class_gold_recall": by_class,
    }
    with store.writing():
        audits.refuse_if_open(_of_run(store, opened.run.run_id))
        sampler, drawn = Sampler(store, seed), dict[str, str]()
        # The smallest stratum goes first, so that what it cannot supply is shared among the rest.
        for n, name in enumerate(sorted(strata, key=lambda name: len(strata[name]))):
            share = (images - len(drawn)) // (len(strata) - n)
            keys = list(sampler.draw(name, strata[name], share))
            if strata[name] and not keys:
                raise CouncilError(
                    f"an auditor needs pictures, and no image with {name} predictions has one. "
                    "Import again with --images DIR"
                )
            drawn |= dict.fromkeys(keys, name)
        gold, detections = _by_image(truth, list(drawn)), _by_image(confident, list(drawn))
        sample = [
            AuditImage(key, name, {"gold": gold[key], "found": detections[key]})
            for key, name in drawn.items()
        ]
        return sampler.start("recall", plan, sample)


def findings(project: Workspace, audit: Audit) -> RecallFindings:
    plan = cast(StoredRecallPlan, audits.plan_of(project.store, audit))
    sample, policy = audits.sample_of(project.store, audit), project.policy

    on_gold = {policy.present(label): value for label, value in plan["class_gold_recall"].items()}
    left = sum(drawn.answer is None for drawn in sample)
    estimates = recall.estimates(
        [_sampled_image(drawn, policy) for drawn in sample],
        {name: plan["strata"][name] for name in recall.STRATA},
        list(on_gold),
        f"{left:,} images were left unlabelled, and they may be the hard ones" if left else None,
    )
    return RecallFindings(
        run_id=plan["run_id"],
        model=plan["model"],
        gold_id=plan["gold_id"],
        score=recall.SCORE,
        iou=recall.IOU,
        gold_recall=plan["gold_recall"],
        class_gold_recall=on_gold,
        unusable=sum(drawn.answer.unusable for drawn in sample if drawn.answer),
        **estimates,
    )


def for_gate(project: Workspace, run_id: str) -> RecallAudit:
    """Return the result of the run's latest audit with findings, even if a newer one is open."""
    store, unchecked = project.store, RecallAudit("unchecked")
    for audit in reversed(_of_run(store, run_id)):
        if audit.state == "open":
            unchecked = RecallAudit("unchecked", reason=f"audit {audit.id} is still open")
        elif audit.state != "cancelled":
            audited = findings(project, audit)
            row = audited["overall"]
            if not row["measured"]:
                return RecallAudit("unmeasured", reason=row["reason"])
            bound = row["recall_upper_bound"]
            return RecallAudit("measured", audited["gold_recall"], row["recall"], upper_bound=bound)
    return unchecked


def _sampled_image(drawn: AuditImage, policy: Policy) -> SampledImage:
    """Return a sampled image under today's labels, with no objects if unlabelled or unusable."""
    if not drawn.answer or drawn.answer.unusable:
        return SampledImage(drawn.stratum, gold=(), detections=(), audited=())
    return SampledImage(
        drawn.stratum,
        gold=policy.renamed(drawn.boxes("gold")),
        detections=policy.renamed(drawn.boxes("found")),
        audited=policy.renamed(drawn.answer.boxes),
    )


def _of_run(store: Store, run_id: str) -> list[Audit]:
    return [a for a in audits.every(store) if audits.plan_of(store, a).get("run_id") == run_id]


def _by_image(boxes: Boxes, keys: list[str]) -> dict[str, list[BoxFields]]:
    """Return each image's boxes as `AuditImage` stores them, from the highest score down."""
    boxes = boxes.on(keys)
    if boxes.score is not None:
        boxes = boxes.take(np.argsort(-boxes.score, kind="stable"))
    by_key: dict[str, list[BoxFields]] = {key: [] for key in keys}
    columns = (column.tolist() for column in (boxes.image, boxes.label, boxes.xyxy, boxes.is_crowd))
    for image, label, xyxy, crowd in zip(*columns, strict=True):
        by_key[keys[image]].append({"label": boxes.labels[label], "xyxy": xyxy, "crowd": crowd})
    return by_key
