"""The pure step of settling: from an image's loaded evidence to the rows that are stored for it.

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
from gold.records import encode
from gold.store import verdicts
from gold.store.evidence import StoredImage
from gold.store.questions import QuestionRow
from gold.store.suggestions import ImageFacts


class Context(NamedTuple):
    """What holds for every image of a project."""

    policy: Policy
    seats: Sequence[Seat]
    excluded: frozenset[str]
    pseudonyms: Mapping[str, str]


class Settled(NamedTuple):
    """All that is stored of one image's verdict, and what `loading.correct` needs to check it."""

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


def settle_image(context: Context, image: StoredImage) -> Settled:
    policy, evidence = context.policy, image.parse(context.seats, context.excluded)
    outcome = unreviewed = settle(evidence, policy)
    case, verdict, gold = evidence.case, outcome.verdict, None
    if verdict.method_id == Method.REVIEWED:
        unreviewed = settle(replace(evidence, review=None), policy)
    if verdict.is_gold and case.population != "control":
        gold = encode(record.build(outcome.evidence, verdict, policy, context.pseudonyms))
    return Settled(
        _row(outcome, policy),
        gold,
        question_index.rows(outcome),
        question_index.facts_of(outcome, unreviewed, policy),
        decision_index.of_image(outcome, unreviewed, policy),
        unreviewed.verdict.docket is not None,
        DocketHashes.of(unreviewed),
        (case.width, case.height),
    )


def _row(outcome: Outcome, policy: Policy) -> verdicts.Row:
    evidence, verdict = outcome.evidence, outcome.verdict
    case, ballots = evidence.case, outcome.ballots_counted
    drawn = (*case.annotations, case.gold, evidence.review, *evidence.answers, verdict)
    labels = {box.label for source in drawn if source for box in source.boxes}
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
