"""The one door to the rules. It takes the routes of docs/protocol.md: the first that applies wins."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from council import by_object, overlap, sweep
from council.ballots import Ballot, RawBallot, read_ballot
from council.cases import Box, Case
from council.challenge import Challenge
from council.docket import Docket
from council.errors import CouncilError
from council.methods import Method
from council.objects.model import QuestionAnswer
from council.policy import Policy
from council.published import routes as published
from council.renames import merge_labels, rename_results
from council.review import Review
from council.rules import CURRENT, Rules
from council.verdict import Verdict

Ballots = Sequence[RawBallot | None]

_DEFAULT_POLICY = Policy()


def resolve(
    case: Case,
    ballots: Ballots | Callable[[Docket], Ballots] | None = None,
    policy: Policy | None = None,
    *,
    review: Review | None = None,
    answers: Sequence[QuestionAnswer] = (),
    challenge: Challenge | None = None,
    rules: Rules = CURRENT,
) -> Verdict:
    """Settle one image, or say why a person must.

    `ballots` has one entry for each seat: a dict, a judge's raw text, or None for no answer yet.
    It may be a function that finds them, which is called only if the image has a docket.
    `rules` are those of a release, when its evidence is settled again.
    """
    policy = policy or _DEFAULT_POLICY

    def read(docket: Docket) -> list[Ballot | None]:
        given = ballots(docket) if callable(ballots) else ballots or ()
        if len(given) == 1:
            raise CouncilError("a council has at least two seats: give None for one yet to answer")
        return [None if raw is None else read_ballot(raw, docket) for raw in given]

    if challenge is not None and not challenge.applies_to(case):
        challenge = None
    if review is not None:
        verdict = _reviewed(case, review, policy)
        verdict.challenge = challenge
    elif challenge is not None:
        verdict = by_object.check(case, challenge, policy, read, answers, rules)
    elif (early := _without_comparing(case)) is not None:
        verdict = early
    elif policy.agreement == "objects":
        verdict = by_object.settle(merge_labels(case, policy), policy, read, answers, rules)
    else:
        verdict = published.settle(merge_labels(case, policy), policy, read)
    if verdict.docket and verdict.docket.too_large:
        verdict.keep_from_judges("docket_too_large")
    verdict.answers = () if review else [x.answer for x in verdict.objects if x.answer]
    if policy.renames:
        rename_results(verdict, policy)
    return verdict


def _reviewed(case: Case, review: Review, policy: Policy) -> Verdict:
    """Rows 1 and 2. A person has had the last word."""
    if review.state == "reopened":
        return Verdict(Method.UNRESOLVED, reasons=["reopened"])
    if review.unusable:
        return Verdict(Method.UNUSABLE, "review")
    boxes = list(review.boxes)
    if policy.agreement == "objects":
        boxes = [
            replace(box, settled_by="reviewer", support=support, unchecked=False)
            for box, support in zip(boxes, _support(boxes, case, policy), strict=True)
        ]
    chosen = {scale: review.ratings.get(scale) for scale in policy.ratings}
    return Verdict(Method.REVIEWED, "review", boxes, chosen)


def _support(boxes: list[Box], case: Case, policy: Policy) -> list[int]:
    """How many raters drew each of these boxes, under its label."""
    drawn = [(n, box) for n, rater in enumerate(case.annotations) for box in rater.boxes]
    near = sweep.overlaps_among([box.xyxy for box in boxes], [box.xyxy for _, box in drawn])

    def alike(a: Box, b: Box) -> bool:
        one_label = policy.present(a.label) == policy.present(b.label)
        return one_label and overlap.iou(a, b) >= policy.objects.overlap

    return [
        len({drawn[i][0] for i in others if alike(box, drawn[i][1])})
        for box, others in zip(boxes, near, strict=True)
    ]


def _without_comparing(case: Case) -> Verdict | None:
    # 3. Gold came with the input.
    if case.gold is not None:
        return by_object.as_imported(case.gold)

    # 4. There is nobody to agree with.
    if len(case.annotations) < 2:
        return Verdict(Method.UNRESOLVED, reasons=["too_few_annotations"])

    # 5, 6. The image is reported unusable, by all or by some.
    reports = {rater.report for rater in case.annotations}
    if reports == {"unusable"}:
        return Verdict(Method.UNUSABLE, "rules")
    if "unusable" in reports:
        return Verdict(Method.UNRESOLVED, reasons=["report_conflict"])
    return None
