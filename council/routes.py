"""`resolve` is the entry to the rules. It takes the first route of docs/protocol.md that applies."""

from collections.abc import Sequence

from council import by_object
from council.ballots import Ballots
from council.cases import Case
from council.challenge import Challenge, faint_outlines
from council.methods import TOO_FEW, Method
from council.objects.model import QuestionAnswer
from council.objects.suggestions import AcceptedSuggestion
from council.policy import Policy
from council.published import routes as published
from council.renames import merge_labels, rename_results
from council.review import Review
from council.rules import CURRENT, Rules
from council.verdict import Verdict

_DEFAULT_POLICY = Policy()


def resolve(
    case: Case,
    ballots: Ballots | None = None,
    policy: Policy | None = None,
    *,
    review: Review | None = None,
    answers: Sequence[QuestionAnswer] = (),
    challenge: Challenge | None = None,
    suggestions: Sequence[AcceptedSuggestion] = (),
    rules: Rules = CURRENT,
) -> Verdict:
    """Settle one image, or say why a person must.

    `ballots` has one entry for each seat: a dict, a judge's raw text, or None for no answer yet.
    They name boxes as the verdict's `docket` does, which a call without them returns.
    `rules` are those of a release, when its evidence is settled again.
    """
    policy, ballots, lapsed = policy or _DEFAULT_POLICY, ballots or (), None
    if challenge is not None and not challenge.applies_to(case):
        challenge, lapsed = None, challenge
    if review is not None:
        verdict = _reviewed(case, review, policy, answers, rules)
        verdict.challenge = challenge
    elif challenge is not None:
        verdict = by_object.check(case, challenge, policy, ballots, answers, rules)
        verdict.faint = [*verdict.faint, *faint_outlines(case, challenge, verdict.objects)]
    elif (early := _without_comparing(case)) is not None:
        verdict = early
        if answers and not lapsed and _lost_its_raters(case, early, policy, rules):
            verdict = by_object.with_too_few(case, policy, answers, rules)
    elif policy.agreement == "objects":
        merged = merge_labels(case, policy)
        verdict = by_object.settle(merged, policy, ballots, answers, rules, suggestions)
    else:
        verdict = published.settle(merge_labels(case, policy), policy, ballots)
    if verdict.docket and verdict.docket.too_large:
        verdict.keep_from_judges("docket_too_large")
    if lapsed and any(box.source == "machine" and not box.support for box in verdict.boxes):
        verdict.lapsed_challenge = lapsed
    if policy.renames:
        rename_results(verdict, policy)
    return verdict


def _reviewed(
    case: Case, review: Review, policy: Policy, answers: Sequence[QuestionAnswer], rules: Rules
) -> Verdict:
    """Take rows 1 and 2, in which a person has had the last word."""
    if review.state == "reopened":
        return Verdict(Method.UNRESOLVED, reasons=["reopened"])
    if review.unusable:
        return Verdict(Method.UNUSABLE, "review")
    return by_object.reviewed(case, review, policy, answers, rules)


def _lost_its_raters(case: Case, early: Verdict, policy: Policy, rules: Rules) -> bool:
    """Say whether an answered image lacks nothing but raters, so that its answers still stand."""
    usable = all(rater.report == "usable" for rater in case.annotations)
    by_place = policy.agreement == "objects" and rules.version >= 3
    return by_place and usable and early.reasons == [TOO_FEW]


def _without_comparing(case: Case) -> Verdict | None:
    """Take rows 3 to 6, which need no comparison of boxes. Return None if none of them applies."""
    # 3. Gold came with the input.
    if case.gold is not None:
        return by_object.as_imported(case.gold)

    # The import could not read one of a rater's marks, so a person must see the whole image.
    if any(rater.report == "incomplete" for rater in case.annotations):
        return Verdict(Method.UNRESOLVED, reasons=["incomplete_annotation"])

    # 4. There is nobody to agree with.
    if len(case.annotations) < 2:
        return Verdict(Method.UNRESOLVED, reasons=[TOO_FEW])

    # 5, 6. The image is reported unusable, by all or by some.
    reports = {rater.report for rater in case.annotations}
    if reports == {"unusable"}:
        return Verdict(Method.UNUSABLE, "rules")
    if "unusable" in reports:
        return Verdict(Method.UNRESOLVED, reasons=["report_conflict"])
    return None
