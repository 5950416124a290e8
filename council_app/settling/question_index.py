"""This module turns a verdict into rows for its open questions, and facts for the suggestion model.

Nothing here reads the store, so it may run in another process. A refit ranks the questions.
"""

from council.challenge import BEYOND_LIMIT, FAINT
from council.methods import AWAITING_BALLOTS, Method
from council.objects.suggestions import candidates_digest
from council.outcome import Outcome
from council.policy import Policy
from council_app.settling.decision_index import boxes_by_object
from gold.store.questions import ImageFacts, QuestionRow, Stage
from metrics.suggestions import facts

_UNSEEN = {"image_missing", "picture_size_changed"}


def rows(outcome: Outcome) -> list[QuestionRow]:
    """Return a row for each question and second look, and for each doubt that may yet be asked."""
    key, verdict = outcome.evidence.case.key, outcome.verdict
    asked = verdict.questions
    second_looks = [
        QuestionRow(Stage.SECOND_LOOK, 0, key, obj.id, obj.candidates[0].label, "", False)
        for obj in (
            verdict.second_looks if outcome.evidence.answers or outcome.evidence.review else ()
        )
    ]
    if not (asked or verdict.challenge):
        return second_looks
    reasons = {obj.reason for obj in asked}
    stage = Stage.BEFORE_JUDGES if AWAITING_BALLOTS in reasons else Stage.READY
    stage = Stage.NO_PICTURE if reasons & _UNSEEN else stage
    not_asked = [obj for obj in verdict.objects if obj.reason == BEYOND_LIMIT] + [*verdict.faint]
    return second_looks + [
        QuestionRow(own_stage, 0, key, obj.id, obj.candidates[0].label, "", len(obj.options) == 1)
        for own_stage, objects in ((stage, asked), (Stage.NOT_ASKED, not_asked))
        for obj in objects
        if not obj.answer
    ]


def facts_of(outcome: Outcome, unreviewed: Outcome, policy: Policy) -> ImageFacts | None:
    """Return what the image tells the suggestion model, or None if it has no objects.

    `unreviewed` is the outcome before a review of the whole image, or else `outcome` itself. Such a
    review answers all the questions between the raters.
    """
    case, verdict, reviewed = outcome.evidence.case, unreviewed.verdict, None
    if not (objects := [*verdict.objects, *verdict.faint]):
        return None
    if outcome.verdict.method_id == Method.REVIEWED:
        if verdict.challenge:
            return None
        reviewed = boxes_by_object(outcome.verdict.boxes, objects)
    questions, tables = facts.describe(case, objects, policy, reviewed, bool(verdict.challenge))
    if not questions:
        return ImageFacts(case.key, 0, 0, "", tables)
    return ImageFacts(
        case.key,
        accepted=0 if reviewed else sum(obj.settled_by == "suggestion" for obj in questions),
        promoted=sum(bool(obj.answer) for obj in questions if obj.reason in (BEYOND_LIMIT, FAINT)),
        names=" ".join([f"{obj.id} {candidates_digest(obj)}" for obj in questions]),
        tables=tables,
    )
