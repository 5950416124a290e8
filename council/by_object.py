"""An image's verdict from its objects: the raters speak first, then the judges, then a person."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from council import agreement, challenge
from council.ballots import ReadBallots
from council.cases import Box, Case, ExistingGold, Ratings, boxes_digest
from council.methods import AWAITING_BALLOTS, Method
from council.objects import judging
from council.objects.answers import apply_answers, give_ids
from council.objects.model import ImageObject, QuestionAnswer
from council.objects.questions import find_objects
from council.objects.suggestions import AcceptedSuggestion, apply_suggestions
from council.policy import Policy
from council.rules import Rules
from council.verdict import Verdict


def settle(
    case: Case,
    policy: Policy,
    read: ReadBallots,
    answers: Sequence[QuestionAnswer],
    rules: Rules,
    suggestions: Sequence[AcceptedSuggestion] = (),
) -> Verdict:
    """An image with several raters."""
    raters = case.raters
    objects = find_objects([rater.boxes for rater in raters], policy, rules)
    verdict = _ask(objects, len(raters), policy, read, answers)
    if suggestions:
        apply_suggestions(objects, suggestions, policy)
        verdict.reasons = _reasons(objects)
    if verdict.reasons:
        return verdict
    given = agreement.given_ratings(raters, policy)
    if _conclude(verdict, agreement.medians(given)):
        return verdict
    if any(map(attrgetter("outvoted"), objects)):
        verdict.method_id = Method.MAJORITY
    elif policy.pairs and (mapping := _paired_labels(objects)):
        verdict.method_id, verdict.mapping = Method.LABELS_RESOLVED, mapping
    elif agreement.ratings_agree(given):
        verdict.method_id, verdict.origin = Method.AGREED, "recovered_from_iaa"
    else:
        verdict.method_id = Method.RATINGS_RESOLVED
    return verdict


def check(
    case: Case,
    held: challenge.Challenge,
    policy: Policy,
    read: ReadBallots,
    answers: Sequence[QuestionAnswer],
    rules: Rules,
) -> Verdict:
    """One annotation, or imported gold, that a detector was held against."""
    verdict = _ask(challenge.find_objects(case, held), 1, policy, read, answers)
    verdict.challenge, gold = held, case.gold
    if verdict.reasons and gold is None and rules.version < 3:
        return verdict
    verdict.faint = [x for x in verdict.objects if x.reason == challenge.FAINT and not x.answer]
    if verdict.faint:
        verdict.objects = [x for x in verdict.objects if x.reason != challenge.FAINT or x.answer]
    given = agreement.given_ratings(case.annotations, policy)
    still_open = [found for found in verdict.objects if not found.settled_by]
    unchecked = [replace(x.candidates[0], unchecked=True) for x in still_open if x.members]
    if rules.version >= 3:
        unchecked = [replace(box, settled_by=box.settled_by or "raters") for box in unchecked]
    if not _conclude(verdict, dict(gold.ratings) if gold else agreement.medians(given), unchecked):
        verdict.method_id, verdict.origin = Method.DETECTOR_CHECKED, "detector"
    if still_open and gold is None:
        verdict.method_id, verdict.origin = Method.SUGGESTED, "suggestion"

    # Imported gold stays as it came until its last question is closed, or an answer changes it.
    if gold and still_open and boxes_digest(verdict.boxes) == held.checked:
        kept = as_imported(gold)
        verdict.method_id, verdict.origin, verdict.boxes = kept.method_id, kept.origin, kept.boxes
    return verdict


def as_imported(gold: ExistingGold) -> Verdict:
    return Verdict(
        Method(str(gold.method_id)), "existing_gold", list(gold.boxes), dict(gold.ratings)
    )


def _ask(
    objects: list[ImageObject],
    raters: int,
    policy: Policy,
    read: ReadBallots,
    answers: Sequence[QuestionAnswer],
) -> Verdict:
    """Rules 5 and 6. The verdict has reasons while any object is open."""
    verdict = Verdict(Method.UNRESOLVED, objects=objects)
    unsettled = [found for found in objects if not found.decided_by]
    give_ids(objects)
    if answers:
        apply_answers(objects, answers)
    if not unsettled:
        return verdict
    for found in unsettled:
        if found.kind == "flag":  # A ballot has no word for it.
            found.reason = "crowd_conflict"
    verdict.docket = docket = judging.draw_up(objects, raters, policy)
    verdict.ballots = ballots = read(docket) if docket else ()
    if docket and any(ballots):
        verdict.decisions = judging.decide(objects, docket, ballots, policy)
    still_open = [found for found in objects if not found.settled_by]
    if not ballots or None in ballots:
        for found in still_open:
            if found.proposals:
                found.reason = AWAITING_BALLOTS
    verdict.reasons = _reasons(objects)
    return verdict


def _reasons(objects: Sequence[ImageObject]) -> list[str]:
    reasons = {str(one.reason) for one in objects if not one.settled_by}
    return [AWAITING_BALLOTS] if AWAITING_BALLOTS in reasons else sorted(reasons)


def _conclude(verdict: Verdict, ratings: Ratings, unchecked: Sequence[Box] = ()) -> bool:
    """Gather the gold. Return whether anyone but the raters had a part, which names the method."""
    boxes, settled_by = list(unchecked), set()
    for found in verdict.objects:
        boxes += found.kept
        settled_by.add(found.settled_by)
    boxes.sort(key=attrgetter("xyxy", "label"))
    verdict.boxes, verdict.ratings, verdict.reasons, verdict.origin = boxes, ratings, [], "rules"
    if "suggestion" in settled_by:
        verdict.method_id, verdict.origin = Method.SUGGESTED, "suggestion"
    elif "reviewer" in settled_by:
        verdict.method_id, verdict.origin = Method.ANSWERED, "review"
    elif "judges" in settled_by:
        verdict.method_id, verdict.origin = Method.COUNCIL, "council"
    return verdict.origin != "rules"


def _paired_labels(objects: Sequence[ImageObject]) -> list[tuple[str, ...]]:
    used = {tuple(sorted({box.label for _, box in found.members})) for found in objects}
    return sorted(labels for labels in used if len(labels) > 1)
