"""From verdicts to the index of the open questions."""

from collections.abc import Iterator

from council.methods import AWAITING_BALLOTS
from council.objects.model import ImageObject
from council.outcome import Outcome
from council.verdict import Verdict
from gold.store.questions import Lean, QuestionRow, Stage

_UNSEEN = {"image_missing", "picture_size_changed"}


def rows(outcome: Outcome) -> list[QuestionRow]:
    """Return an image's rows of the index. It reads nothing else, and may run in another process."""
    return list(_open_rows(outcome.evidence.case.key, outcome.verdict))


def is_advised(verdict: Verdict) -> bool:
    """Whether a model that sits alone has voted on the image."""
    return any(found.reason == "advice_only" for found in verdict.objects)


def lean_of(found: ImageObject, advised: bool) -> Lean:
    """That model's advice. A spot check leans as it was settled, so that it does not stand out."""
    if not advised:
        return ""
    choice = found.decided if found.decided_by else next(iter(found.votes), None)
    return "" if choice is None else "keep" if choice else "drop"


def _row(key: str, found: ImageObject, advised: bool, stage: Stage, rank: float) -> QuestionRow:
    label, yes_or_no = found.candidates[0].label, len(found.options) == 1
    return QuestionRow(stage, rank, key, found.id, label, lean_of(found, advised), yes_or_no)


def _open_rows(key: str, verdict: Verdict) -> Iterator[QuestionRow]:
    if not (still_open := verdict.questions):
        return
    reasons, advised = {found.reason for found in still_open}, is_advised(verdict)
    stage = Stage.BEFORE_JUDGES if AWAITING_BALLOTS in reasons else Stage.READY
    stage = Stage.NO_PICTURE if reasons & _UNSEEN else stage
    for found in still_open:
        # A detector's likeliest errors come first, and then the images that are nearest to gold.
        rank = len(still_open) if found.likelihood is None else -found.likelihood
        yield _row(key, found, advised, stage, rank)
