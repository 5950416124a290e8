"""The pure step of settling turns an image's loaded evidence into the rows that are stored for it.

Nothing here reads the store, a file or the clock, so it may run in another process.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from council import record
from council.cast import Seat
from council.methods import Method
from council.outcome import Outcome, is_one_rater_short, settle
from council.policy import Policy
from council_app.settling import decision_index, question_index
from council_app.settling.loading import DocketHashes
from gold import workers
from gold.records import encode
from gold.store import verdicts
from gold.store.evidence import StoredImage
from gold.store.questions import ImageFacts, QuestionRow


class Context(NamedTuple):
    """The context holds what is the same for every image of a project."""

    policy: Policy
    seats: Sequence[Seat]
    excluded: frozenset[str]
    pseudonyms: Mapping[str, str]


class Settled(NamedTuple):
    """This holds what is stored of an image's verdict, and what `loading.correct` needs to check it."""

    row: verdicts.Row
    """Its `fingerprint` and `shown` are left empty, since they need the picture's hash."""
    record: bytes | None
    questions: Sequence[QuestionRow]
    facts: ImageFacts | None
    decisions: decision_index.ImageDecisions
    has_docket: bool
    docket: DocketHashes | None
    """For a reviewed image, these two describe the docket that it had before its review."""
    stated_size: tuple[int | None, int | None]


def settle_images(context: Context, images: Sequence[StoredImage]) -> list[Settled]:
    return [
        settled for handful in workers.in_handfuls(images) for settled in _settle(context, handful)
    ]


def settle_image(context: Context, image: StoredImage) -> Settled:
    return _settle(context, [image])[0]


def _settle(context: Context, images: Sequence[StoredImage]) -> list[Settled]:
    """Take each step for all the images, and then the next. The steps are the fields of `Settled`."""
    policy = context.policy
    parsed = [image.parse(context.seats, context.excluded) for image in images]
    outcomes = [settle(evidence, policy) for evidence in parsed]
    unreviewed = [
        settle(replace(evidence, review=None), policy)
        if outcome.verdict.method_id == Method.REVIEWED
        else outcome
        for evidence, outcome in zip(parsed, outcomes, strict=True)
    ]
    pairs = list(zip(outcomes, unreviewed, strict=True))
    columns = (
        [_row(outcome, policy) for outcome in outcomes],
        [_record(outcome, context) for outcome in outcomes],
        [question_index.rows(outcome) for outcome in outcomes],
        [question_index.facts_of(*pair, policy) for pair in pairs],
        [decision_index.of_image(*pair, policy) for pair in pairs],
        [outcome.verdict.docket is not None for outcome in unreviewed],
        [DocketHashes.of(outcome) for outcome in unreviewed],
        [(evidence.case.width, evidence.case.height) for evidence in parsed],
    )
    return list(map(Settled._make, zip(*columns, strict=True)))


def _record(outcome: Outcome, context: Context) -> bytes | None:
    evidence, verdict = outcome.evidence, outcome.verdict
    if not verdict.is_gold or evidence.case.population == "control":
        return None
    return encode(record.build(evidence, verdict, context.policy, context.pseudonyms))


def _row(outcome: Outcome, policy: Policy) -> verdicts.Row:
    evidence, verdict = outcome.evidence, outcome.verdict
    case, ballots = evidence.case, outcome.ballots_counted
    drawn = (*case.annotations, case.gold, evidence.review, *evidence.answers, verdict)
    labels = {box.label for source in drawn if source for box in source.boxes}
    for answer in evidence.answers:  # A merge of labels may bring a drop to bear on another box.
        labels.update([box.label for box in answer.shown])
    if verdict.challenge:
        labels.update([box.label for box in verdict.challenge.detections])
    return verdicts.Row(
        key=case.key,
        method_id=verdict.method_id,
        population=case.population,
        positive=bool(verdict.boxes),
        reasons=",".join(verdict.reasons),
        labels=encode(sorted(labels)).decode(),
        fingerprint=None,
        shown=None,
        unanswered=len(evidence.ballots) - ballots,
        awaits_ballots=verdict.awaits_ballots,
        raters=len(case.annotations),
        one_short=is_one_rater_short(outcome, policy),
        questions=len(verdict.questions),
        ballots=ballots,
        answers=outcome.answers_counted,
    )
