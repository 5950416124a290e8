"""A project's image is settled by `resolve`, and then checked against its picture and rating scales."""

from dataclasses import dataclass, replace

from council import pictures
from council.cast import Shown
from council.evidence import Evidence
from council.methods import Method
from council.policy import Policy
from council.verdict import Verdict


@dataclass(slots=True)
class Outcome:
    evidence: Evidence
    """Its ballots are those that count: one for each seat where `shown` is set, and else none."""
    verdict: Verdict
    shown: Shown | None = None
    """It is set for an image with a docket, unless its picture is kept from the judges."""

    @property
    def picture(self) -> pictures.JudgePicture | None:
        picture = self.evidence.picture
        return picture if self.shown and not isinstance(picture, str) else None

    @property
    def ballots_counted(self) -> int:
        return len([cast for cast in self.evidence.ballots if cast])

    @property
    def answers_counted(self) -> int:
        return len(self.verdict.answers)


def settle(evidence: Evidence, policy: Policy) -> Outcome:
    """Derive an image's verdict. Ballots that were cast on anything else are left out of it."""
    verdict, picture, shown = evidence.resolve(policy), evidence.picture, None
    if verdict.docket and not isinstance(picture, str):
        shown = Shown.of(verdict.docket, picture.sha256 if picture else "")
    cast = next(filter(None, evidence.ballots), None)
    if cast is None or shown is None or cast.shown.differs_in(shown):
        no_ballots = [None] * len(evidence.seats) if shown else []
        if cast or len(evidence.ballots) != len(no_ballots):
            evidence = replace(evidence, ballots=no_ballots)
        if cast:
            return settle(evidence, policy)
    if verdict.docket and not evidence.seats and picture != "image_missing":
        verdict.keep_from_judges("no_judges")
    if verdict.docket and isinstance(picture, str):
        verdict.keep_from_judges(picture)
    if verdict.is_gold and (reason := _why_not_gold(evidence, verdict, policy)):
        verdict.method_id, verdict.origin, verdict.reasons = Method.UNRESOLVED, None, [reason]
        verdict.boxes, verdict.ratings = [], {}
    return Outcome(evidence, verdict, shown)


def _why_not_gold(evidence: Evidence, verdict: Verdict, policy: Policy) -> str | None:
    """Return the reason for which a person must look at a verdict that would otherwise be gold."""
    case, size = evidence.case, evidence.picture_size
    if size and not pictures.fits(case, verdict.boxes, size):
        return "picture_size_changed"
    given = [verdict.ratings]
    if verdict.origin not in ("review", "existing_gold"):
        given += [annotation.ratings for annotation in case.annotations]
    for ratings in given:
        for scale, value in ratings.items():
            span = policy.ratings.get(scale)
            if span and value is not None and not span[0] <= value <= span[1]:
                return "rating_outside_scale"
    return None


def is_one_rater_short(outcome: Outcome, policy: Policy) -> bool:
    """Say whether the image is unresolved, and one more rater could settle it."""
    if outcome.verdict.method_id != Method.UNRESOLVED:
        return False
    raters, questions = len(outcome.evidence.case.annotations), outcome.verdict.questions
    needed = policy.objects.needed(raters + 1)
    return raters == 1 or (
        bool(questions) and all(len(question.supporters[0]) + 1 >= needed for question in questions)
    )
