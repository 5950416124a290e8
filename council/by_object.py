"""An image's objects lead to its verdict: the raters speak first, then the judges, then a person."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from council import agreement, challenge, pairing
from council.ballots import Ballots, read_ballots
from council.cases import Box, Case, ExistingGold, Ratings, boxes_digest
from council.methods import AWAITING_BALLOTS, DIFFICULT_CONFLICT, TOO_FEW, Method
from council.objects import judging
from council.objects.after_review import newcomers_objects
from council.objects.answers import by_id, by_place, give_ids
from council.objects.model import ImageObject, QuestionAnswer
from council.objects.questions import find_objects
from council.objects.suggestions import AcceptedSuggestion, apply_suggestions
from council.policy import ObjectRules, Policy
from council.review import Review
from council.rules import Rules
from council.verdict import Verdict

_outvoted, _dissent = attrgetter("outvoted"), attrgetter("dissent")
_place_and_label = attrgetter("xyxy", "label")
_NOT_FOR_JUDGES = {"flag": "crowd_conflict", "difficult": DIFFICULT_CONFLICT}
"""A ballot cannot answer these kinds of question, so they stay open for these reasons."""


def settle(
    case: Case,
    policy: Policy,
    cast: Ballots,
    answers: Sequence[QuestionAnswer],
    rules: Rules,
    suggestions: Sequence[AcceptedSuggestion] = (),
) -> Verdict:
    """Settle an image that has several raters."""
    raters = case.raters
    drawn = find_objects([rater.boxes for rater in raters], policy, rules)
    verdict = _ask(drawn, case, policy, cast, answers, rules)
    objects = verdict.objects
    if suggestions:
        apply_suggestions(objects, suggestions, policy)
        verdict.reasons = _reasons(objects)
    if verdict.reasons:
        return verdict
    given = agreement.given_ratings(raters, policy)
    if _conclude(verdict, agreement.medians(given)):
        return verdict
    if any(map(_outvoted, objects)) or (any(map(_dissent, objects)) and _lost_a_vote(objects)):
        verdict.method_id = Method.MAJORITY
    elif policy.pairs and (mapping := _paired_labels(objects)):
        verdict.method_id, verdict.mapping = Method.LABELS_RESOLVED, mapping
    elif agreement.ratings_agree(given):
        verdict.method_id, verdict.origin = Method.AGREED, "recovered_from_iaa"
    else:
        verdict.method_id = Method.RATINGS_RESOLVED
    return verdict


def _lost_a_vote(objects: Sequence[ImageObject]) -> bool:
    """Say whether a rater was outvoted on an attribute. In a tie, nobody is."""
    return not all(dissent.tied for obj in objects for dissent in obj.dissent)


def with_too_few(
    case: Case, policy: Policy, answers: Sequence[QuestionAnswer], rules: Rules
) -> Verdict:
    """Settle an image that exclusions have left with under two raters.

    Its answers stand, and each other box is a question for a person. With no rater left, it cannot
    be gold.
    """
    # Beside two raters who drew nothing, no box has a majority.
    by_majority = policy.model_copy(update={"objects": ObjectRules(overlap=policy.objects.overlap)})
    objects = find_objects(
        [*(rater.boxes for rater in case.annotations), (), ()], by_majority, rules
    )
    for obj in objects:
        obj.reason = TOO_FEW
    verdict = _ask(objects, case, policy, (), answers, rules)
    if not verdict.answers and not any(obj.reason != TOO_FEW for obj in verdict.objects):
        return Verdict(Method.UNRESOLVED, reasons=[TOO_FEW])
    if not case.annotations:
        verdict.reasons = [TOO_FEW]
    if not verdict.reasons:
        _conclude(verdict, agreement.medians(agreement.given_ratings(case.annotations, policy)))
        verdict.method_id, verdict.origin = Method.ANSWERED, "review"
    return verdict


def reviewed(
    case: Case, review: Review, policy: Policy, answers: Sequence[QuestionAnswer], rules: Rules
) -> Verdict:
    """Make a completed review the gold, with the boxes that second looks have added to it."""
    boxes = list(review.boxes)
    if policy.agreement == "objects":
        drew = pairing.support(boxes, [rater.boxes for rater in case.annotations], policy, rules)
        boxes = [
            replace(box, settled_by="reviewer", support=support, unchecked=False, chance=None)
            for box, support in zip(boxes, drew, strict=True)
        ]
    chosen = {scale: review.ratings.get(scale) for scale in policy.ratings}
    verdict = Verdict(Method.REVIEWED, "review", boxes, chosen)
    if review.newcomers or any(answer.revision == review.revision for answer in answers):
        placed = newcomers_objects(case, review, answers, policy)
        verdict.objects, verdict.answers = placed.objects + placed.undrawn, placed.answers
        boxes += [box for obj in verdict.objects for box in obj.kept]
    return verdict


def check(
    case: Case,
    detector_check: challenge.Challenge,
    policy: Policy,
    cast: Ballots,
    answers: Sequence[QuestionAnswer],
    rules: Rules,
) -> Verdict:
    """Settle one annotation, or imported gold, that a detector was held against."""
    drawn = challenge.find_objects(case, detector_check, policy, rules)
    verdict = _ask(drawn, case, policy, cast, answers, rules, raters=1)
    verdict.challenge, gold = detector_check, case.gold
    if verdict.reasons and gold is None and rules.version < 3:
        return verdict
    _set_faint_aside(verdict)
    given = agreement.given_ratings(case.annotations, policy)
    still_open = [obj for obj in verdict.objects if not obj.settled_by]
    unchecked = [replace(obj.candidates[0], unchecked=True) for obj in still_open if obj.members]
    if rules.version >= 3:
        unchecked = [replace(box, settled_by=box.settled_by or "raters") for box in unchecked]
    if not _conclude(verdict, dict(gold.ratings) if gold else agreement.medians(given), unchecked):
        verdict.method_id, verdict.origin = Method.DETECTOR_CHECKED, "detector"
    if still_open and gold is None:
        verdict.method_id, verdict.origin = Method.SUGGESTED, "suggestion"

    # Imported gold stays as it came until its last question is closed, or an answer changes it.
    if gold and still_open and boxes_digest(verdict.boxes) == detector_check.checked:
        kept = as_imported(gold)
        verdict.method_id, verdict.origin, verdict.boxes = kept.method_id, kept.origin, kept.boxes
    return verdict


def _set_faint_aside(verdict: Verdict) -> None:
    """Move the faint detections that nobody has answered out of a verdict's objects."""
    verdict.faint = [
        obj for obj in verdict.objects if obj.reason == challenge.FAINT and not obj.answer
    ]
    if verdict.faint:
        verdict.objects = [
            obj for obj in verdict.objects if obj.reason != challenge.FAINT or obj.answer
        ]


def as_imported(gold: ExistingGold) -> Verdict:
    return Verdict(
        Method(str(gold.method_id)), "existing_gold", list(gold.boxes), dict(gold.ratings)
    )


def _ask(
    objects: list[ImageObject],
    case: Case,
    policy: Policy,
    cast: Ballots,
    answers: Sequence[QuestionAnswer],
    rules: Rules,
    raters: int | None = None,
) -> Verdict:
    """Apply rules 5 and 6. The verdict has reasons while any object is open."""
    verdict = Verdict(Method.UNRESOLVED, objects=objects)
    unsettled = [obj for obj in objects if not obj.decided_by]
    give_ids(objects)
    if not unsettled and not answers:
        return verdict
    for obj in unsettled:
        obj.reason = _NOT_FOR_JUDGES.get(obj.kind, obj.reason)
    placed = None
    if answers:
        by_old_rules = rules.version < 3
        placed = (
            by_id(objects, answers) if by_old_rules else by_place(objects, answers, case, policy)
        )
        objects, verdict.answers = placed.objects, placed.answers
    verdict.docket = docket = judging.draw_up(objects, raters or len(case.annotations), policy)
    verdict.ballots = ballots = read_ballots(cast, docket) if docket and cast else ()
    if docket and any(ballots):
        verdict.decisions = judging.decide(objects, docket, ballots, policy, rules)
    if not ballots or None in ballots:
        for obj in objects:
            if obj.proposals and not obj.settled_by:
                obj.reason = AWAITING_BALLOTS
    if placed:
        verdict.objects = placed.after_the_judges()
    verdict.reasons = _reasons(verdict.objects)
    return verdict


def _reasons(objects: Sequence[ImageObject]) -> list[str]:
    reasons = {str(obj.reason) for obj in objects if not obj.settled_by}
    return [AWAITING_BALLOTS] if AWAITING_BALLOTS in reasons else sorted(reasons)


def _conclude(verdict: Verdict, ratings: Ratings, unchecked: Sequence[Box] = ()) -> bool:
    """Gather the gold into the verdict, and name its method if anyone but the raters had a part.

    It returns whether it has named the method.
    """
    boxes, settled_by = list(unchecked), set()
    for obj in verdict.objects:
        if obj.decided_by == "raters" and obj.decided and not obj.answer:  # Most objects are so.
            boxes.append(obj.candidates[0])
        else:
            boxes += obj.kept
            settled_by.add(obj.settled_by)
    boxes.sort(key=_place_and_label)
    verdict.boxes, verdict.ratings, verdict.reasons, verdict.origin = boxes, ratings, [], "rules"
    if "suggestion" in settled_by:
        verdict.method_id, verdict.origin = Method.SUGGESTED, "suggestion"
    elif "reviewer" in settled_by:
        verdict.method_id, verdict.origin = Method.ANSWERED, "review"
    elif "judges" in settled_by:
        verdict.method_id, verdict.origin = Method.COUNCIL, "council"
    return verdict.origin != "rules"


def _paired_labels(objects: Sequence[ImageObject]) -> list[tuple[str, ...]]:
    used = {tuple(sorted({box.label for _, box in obj.members})) for obj in objects}
    return sorted(labels for labels in used if len(labels) > 1)
