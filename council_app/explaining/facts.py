"""This module gathers everything that bore on one image's result. Raters have pseudonyms."""

from collections.abc import Iterable, Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from council import record
from council.cases import Box, Population, Ratings, SettledBy
from council.methods import METHODS, Method
from council.objects.model import ImageObject, Kind
from council.published.agreement import PairComparison, comparisons
from council.record import BoxFields, Proceedings, RaterFields
from council_app.settling import Deriver
from council_app.workspace import Workspace
from gold.store import cases, pictures


class RaterWork(RaterFields):
    report: str
    boxes: list[BoxFields]
    ratings: Ratings


class ExplainedCandidate(TypedDict):
    box: BoxFields
    raters: list[int]
    """These raters, by position, drew this version. A detector's box or imported gold has none."""
    proposal: str | None
    """This is the box's ID in `council`, if the judges were shown it."""


class ExplainedObject(TypedDict):
    id: str
    settled_by: SettledBy | None
    """It is None while the object is an open question, and `reason` then says why."""
    reason: str | None
    asked: Kind | None
    """It is None if the raters settled the object and nobody looked again."""
    candidates: list[ExplainedCandidate]
    outvoted: dict[Kind, list[int]]
    outvoted_on_attributes: dict[str, list[int]]
    """This maps each attribute to the raters who gave it another value than the gold box has."""
    repeats: list[BoxFields]
    """The object may be a repeat of these settled boxes."""
    second_look: bool
    kept: list[BoxFields]
    settled_before_by: Literal["raters", "judges", "suggestion"] | None
    """A person's answer replaced this decision, which had kept the boxes in `kept_before`."""
    kept_before: list[BoxFields]
    likelihood: float | None
    """For a detector's doubt, this is the chance that the annotation is wrong here."""
    chance: float | None
    """If the object took its suggestion, this is the estimated chance that it is right."""


class ExplainedReview(TypedDict):
    revision: int
    state: str
    kind: str | None
    basis: str
    votes_seen: bool
    method_without_review: Method
    reasons_without_review: list[str]


class Explanation(TypedDict):
    key: str
    width: int | None
    height: int | None
    population: Population
    method_id: Method
    method: str
    origin: str | None
    reasons: list[str]
    boxes: list[BoxFields]
    ratings: Ratings
    raters: list[RaterWork]
    excluded_raters: list[str]
    objects: list[ExplainedObject]
    """This, `comparisons` and `council` tell what came before any review of the whole image."""
    after_review: list[ExplainedObject]
    """These are the second looks at a reviewed image: what only raters who came later drew."""
    comparisons: list[PairComparison]
    semantic_mapping: Sequence[tuple[str, ...]]
    detector: str | None
    council: Proceedings | None
    renamed: dict[str, str]
    """This maps each label that `council` names as the judges saw it to its present name."""
    review: ExplainedReview | None
    picture_problem: NotRequired[str | None]


def gather(project: Workspace, key: str) -> Explanation:
    store, derive = project.store, Deriver(project)
    pictures.rescan(store, [key])
    outcome, policy, pseudonyms = derive(key), derive.policy, cases.Pseudonyms(store)
    case, review, verdict = outcome.evidence.case, outcome.evidence.review, outcome.verdict
    unreviewed = derive(key, with_review=False) if review else outcome
    before, sources = unreviewed.verdict, record.sources_of(case.raters, pseudonyms)
    everyone = {a.annotator for a in cases.get(store, key, with_excluded=True).annotations}
    explanation = Explanation(
        key=key,
        width=case.width,
        height=case.height,
        population=case.population,
        method_id=verdict.method_id,
        method=METHODS[verdict.method_id].title,
        origin=verdict.origin,
        reasons=verdict.reasons,
        boxes=_fields(verdict.boxes),
        ratings=verdict.ratings,
        raters=[
            RaterWork(
                **source,
                report=rater.report,
                boxes=_fields(policy.renamed(rater.boxes)),
                ratings=rater.ratings,
            )
            for source, rater in zip(sources, case.raters, strict=True)
        ],
        excluded_raters=[pseudonyms[name] for name in cases.excluded(store) if name in everyone],
        objects=[_object(obj, any(before.ballots)) for obj in before.objects],
        after_review=[_object(obj, False) for obj in verdict.objects] if review else [],
        comparisons=list(comparisons(before.compared, policy)),
        semantic_mapping=[tuple(map(policy.present, labels)) for labels in before.mapping],
        detector=before.challenge.model if before.challenge else None,
        council=record.proceedings(unreviewed.evidence, before, sources) or None,
        renamed=before.docket.renamed if before.docket else {},
        review=None,
    )
    if "image_missing" in verdict.reasons:
        explanation["picture_problem"] = pictures.current(store, key).problem
    if review:
        explanation["review"] = ExplainedReview(
            revision=review.revision,
            state=review.state,
            kind=review.kind(case, policy) if verdict.is_gold else None,
            basis=review.basis,
            votes_seen=review.votes_seen,
            method_without_review=before.method_id,
            reasons_without_review=before.reasons,
        )
    return explanation


def _fields(boxes: Iterable[Box]) -> list[BoxFields]:
    return [record.box_fields(box) for box in boxes]


def _object(obj: ImageObject, judged: bool) -> ExplainedObject:
    unnumbered = [None] * len(obj.candidates)
    proposals: Sequence[str | None] = obj.proposals if judged and obj.proposals else unnumbered
    return ExplainedObject(
        id=obj.id,
        settled_by=obj.settled_by,
        reason=None if obj.settled_by else obj.reason,
        asked=None if obj.settled_by == "raters" else obj.kind,
        candidates=[
            ExplainedCandidate(box=record.box_fields(box), raters=raters, proposal=proposal)
            for box, raters, proposal in zip(obj.candidates, obj.supporters, proposals, strict=True)
        ],
        outvoted=dict(obj.outvoted),
        outvoted_on_attributes={vote.attribute: vote.raters for vote in obj.dissent},
        repeats=_fields(obj.repeated_boxes),
        second_look=obj.second_look,
        kept=_fields(obj.kept),
        settled_before_by=obj.decided_by if obj.answer else None,
        kept_before=_fields(obj.candidates[n] for n in obj.decided if obj.answer),
        likelihood=obj.likelihood,
        chance=obj.chance,
    )
