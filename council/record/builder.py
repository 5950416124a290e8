"""This module builds the record of a gold verdict. The order of the fields is part of a release."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import cast

from council import agreement
from council.cases import Box, Case
from council.challenge import Challenge
from council.evidence import Evidence
from council.identity import identity_under
from council.methods import MACHINE_SCOPE, METHODS, PROTOCOL, SCOPE, Method
from council.policy import Policy
from council.record.fields import (
    AnswerFields,
    BoxFields,
    EditSummary,
    GoldRecord,
    Outvoted,
    RaterFields,
    SuggestionFields,
)
from council.record.proceedings import proceedings
from council.record.sources import sources_of
from council.review import Review
from council.rules import Rules
from council.verdict import Verdict

_RARE = ("source", "score", "area", "track_id", "attributes", "polygon", "rotated")
_rare_fields, _ALL_UNSET = attrgetter(*_RARE), (None,) * len(_RARE)


def box_fields(box: Box) -> BoxFields:
    """Return a box as a record holds it, without the fields that it does not use."""
    fields: dict[str, object] = {"label": box.label, "xyxy": box.xyxy}
    if box.crowd:
        fields["crowd"] = True
    if (rare := _rare_fields(box)) != _ALL_UNSET:
        fields |= {
            name: value for name, value in zip(_RARE, rare, strict=True) if value is not None
        }
    if box.settled_by is not None:
        fields["settled_by"] = box.settled_by
    if box.support is not None:
        fields["support"] = box.support
    if box.chance is not None:
        fields["chance"] = box.chance
    if box.mask:
        fields["mask"] = {"size": box.mask.size, "counts": box.mask.counts}
    if box.unchecked:
        fields["unchecked"] = True
    return cast(BoxFields, fields)


def method_of(record: GoldRecord) -> Method:
    return Method(record["edit_summary"]["resolution"]["method_id"])


def build(
    evidence: Evidence,
    verdict: Verdict,
    policy: Policy,
    pseudonyms: Mapping[str, str] | None = None,
) -> GoldRecord:
    """Build the record of a verdict that is gold. Without `pseudonyms`, raters keep their names."""
    case, review, method = evidence.case, evidence.review, verdict.method_id
    rules = evidence.rules
    imported = case.gold if verdict.origin == "existing_gold" else None
    by_object = policy.agreement == "objects" and not imported
    version = rules.object_method_versions.get(method) if by_object else None
    summary: EditSummary = {
        "resolution": {
            "method_id": method,
            "method_name": METHODS[method].name,
            "method_version": version or rules.method_versions[method],
            "origin": verdict.origin,
        }
    }
    if imported:
        kind: str | None = imported.kind
        snapshot, own = imported.agreement_at_gold, cast(EditSummary, imported.edit_summary or {})
        summary = own if "resolution" in own else summary | own
    else:
        raters = verdict.compared or case.raters
        kind = review.kind(case, policy, rules) if review else METHODS[method].kind
        snapshot = agreement.snapshot(raters, policy)
        summary["source_annotations"] = sources = sources_of(raters, pseudonyms)
        if review:
            ids = {rater.id: s["annotation_id"] for rater, s in zip(raters, sources, strict=True)}
            summary |= _of_review(review, ids) | _of_answers(verdict)
        elif by_object or verdict.challenge:
            summary |= _of_objects(evidence, verdict, policy, sources)
        else:
            summary |= _of_whole_image(evidence, verdict, policy, sources)
        _add_detector(summary, evidence, verdict)
        if verdict.mapping:
            summary["semantic_mapping"] = verdict.mapping
    record: GoldRecord = {
        "key": case.key,
        "image": case.image,
        "width": case.width,
        "height": case.height,
        "population": case.population,
        "split": case.split,
        "kind": kind,
        "labels": sorted({box.label for box in verdict.boxes}),
        "boxes": [box_fields(box) for box in verdict.boxes],
        "ratings": verdict.ratings,
        "agreement_at_gold": snapshot,
        "edit_summary": summary,
    }
    if case.sequence is not None:
        record["sequence"] = case.sequence
    if case.frame is not None:
        record["frame"] = case.frame
    if case.camera is not None:
        record["camera"] = case.camera
    return record


def renamed(record: GoldRecord, renames: Mapping[str, str]) -> GoldRecord:
    """Change a record in place into what `build` would give with these labels renamed."""
    summary, boxes = record["edit_summary"], list(record["boxes"])
    if summary["resolution"].get("origin") != "existing_gold":
        boxes += summary.get("dropped_unasked", ())
        boxes += [b for a in summary.get("answers", ()) for b in (*a["candidates"], *a["kept"])]
        boxes += [b for s in summary.get("suggestions", ()) for b in (*s["candidates"], *s["kept"])]
    for box in boxes:
        box["label"] = renames.get(box["label"], box["label"])
    record["labels"] = sorted({box["label"] for box in record["boxes"]})
    return record


def _of_review(review: Review, public_ids: Mapping[str, str]) -> EditSummary:
    return {
        "rating_policy": "human_adjudicated",
        "status": "manager_reviewed",
        "platform_status": "gold_set",
        "review_revision": review.revision,
        "source_run_id": review.source_run_id,
        "basis": review.basis,
        "basis_annotation": public_ids.get(review.basis_annotation or ""),
        "votes_seen": review.votes_seen,
    }


def _of_whole_image(
    evidence: Evidence, verdict: Verdict, policy: Policy, sources: Sequence[RaterFields]
) -> EditSummary:
    agreed = verdict.method_id == Method.AGREED
    summary: EditSummary = {
        "rating_policy": "rounded_midpoint" if agreed else "minimum_all_annotators"
    }
    if verdict.method_id == Method.COUNCIL:
        return summary | _of_vote(evidence, verdict, sources)
    return summary | {"same_objects": policy.same_objects}


def _of_vote(evidence: Evidence, verdict: Verdict, sources: Sequence[RaterFields]) -> EditSummary:
    vote = cast(EditSummary, proceedings(evidence, verdict, sources))
    return EditSummary(protocol=PROTOCOL, scope=SCOPE) | vote


def _of_objects(
    evidence: Evidence, verdict: Verdict, policy: Policy, sources: Sequence[RaterFields]
) -> EditSummary:
    summary: EditSummary = {"rating_policy": "rounded_median_else_minimum", "agreement": "objects"}
    by_raters = [obj for obj in verdict.objects if obj.outvoted and not obj.answer]
    if by_raters or any(obj.dissent for obj in verdict.objects):
        summary |= _of_outvoted(verdict, sources, evidence.rules, listed=bool(by_raters))
    if dropped := [obj for obj in by_raters if obj.decided_by == "raters" and not obj.decided]:
        summary["drop_below"] = policy.objects.drop_below
        summary["dropped_unasked"] = [box_fields(box) for obj in dropped for box in obj.candidates]
    if any(verdict.ballots):
        summary |= _of_vote(evidence, verdict, sources)
    summary |= _of_answers(verdict)
    if verdict.method_id == Method.SUGGESTED and (accepted := _suggestions(verdict)):
        summary["suggestions"] = accepted
    if evidence.case.gold:
        summary["rating_policy"] = "as_supplied"
    return summary


def _of_outvoted(
    verdict: Verdict, sources: Sequence[RaterFields], rules: Rules, *, listed: bool
) -> EditSummary:
    """Say who was outvoted on what. With `listed`, `outvoted` is there even if it is empty."""
    identity = identity_under(rules, {})
    place = {identity(box): n for n, box in enumerate(verdict.boxes)}
    outvoted: list[Outvoted] = []
    disputed: list[Outvoted] = []

    def ids(raters: Sequence[int]) -> list[str]:
        return [sources[rater]["annotation_id"] for rater in raters]

    for obj in verdict.objects:
        for box in obj.kept if (obj.outvoted or obj.dissent) and not obj.answer else ():
            n = place[identity(box)]
            outvoted += [Outvoted(box=n, on=on, annotations=ids(who)) for on, who in obj.outvoted]
            for name, who, tied in obj.dissent:
                lost = Outvoted(box=n, on="attribute", annotations=ids(who), attribute=name)
                (disputed if tied else outvoted).append(lost)
    summary: EditSummary = {"outvoted": outvoted} if outvoted or listed else {}
    return summary | {"disputed": disputed} if disputed else summary


def _of_answers(verdict: Verdict) -> EditSummary:
    """List the objects that a person answered. A review has not answered for later raters' boxes."""
    is_review = verdict.method_id == Method.REVIEWED
    answers: list[AnswerFields] = []
    for obj in verdict.objects:
        if obj.answer and not (is_review and obj.second_look):
            fields: AnswerFields = {
                "question": obj.id,
                "asked": obj.kind,
                "candidates": [_brief(box) for box in obj.candidates],
                "kept": [_brief(box) for box in obj.kept],
                "instead_of": obj.decided_by,
            }
            if obj.answer.votes_seen:
                fields["votes_seen"] = True
            answers.append(fields)
    return {"answers": answers} if answers else {}


def _suggestions(verdict: Verdict) -> list[SuggestionFields]:
    return [
        {
            "question": obj.id,
            "asked": obj.kind,
            "candidates": [_brief(box) for box in obj.candidates],
            "kept": [_brief(box) for box in obj.kept],
            "chance": obj.chance or 0.0,
        }
        for obj in verdict.objects
        if obj.settled_by == "suggestion"
    ]


def _add_detector(summary: EditSummary, evidence: Evidence, verdict: Verdict) -> None:
    """Name the detector that was held against the image, or whose box the gold keeps."""
    if challenge := verdict.challenge or verdict.lapsed_challenge:
        summary.update(_of_challenge(evidence.case, challenge, verdict.boxes))
        if evidence.rules.version >= 3:
            _add_open_doubts(summary, verdict)


def _of_challenge(case: Case, challenge: Challenge, gold: Sequence[Box]) -> EditSummary:
    proposed = any(doubt.asked and doubt.kind != "spurious" for doubt in challenge.doubts)
    return {
        "scope": MACHINE_SCOPE if proposed else SCOPE,
        "detector": {
            "model": challenge.model,
            "checked": "imported_gold" if case.gold else "annotation",
            "doubts": sum(doubt.asked or not doubt.faint for doubt in challenge.doubts),
            "machine_boxes": sum(box.source == "machine" and not box.support for box in gold),
            "unchecked_boxes": sum(box.unchecked for box in gold),
        },
    }


def _add_open_doubts(summary: EditSummary, verdict: Verdict) -> None:
    if open_doubts := sum(not obj.settled_by for obj in verdict.objects):
        summary["detector"]["open_doubts"] = open_doubts
    # A person may have kept a detection that lay beyond the limit at first.
    if summary["detector"]["machine_boxes"]:
        summary["scope"] = MACHINE_SCOPE


def _brief(box: Box) -> BoxFields:
    return {"label": box.label, "xyxy": box.xyxy, "support": box.support or 0}
