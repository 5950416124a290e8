"""From verdicts to the index of what to ask: open questions, and disputes to spot-check."""

from collections.abc import Iterator, Sequence

from council import overlap, sweep
from council.cases import Box, digest
from council.methods import AWAITING_BALLOTS, Method
from council.objects.model import Choice, ImageObject
from council.outcome import Outcome
from council.policy import Policy
from council.verdict import Verdict
from gold.store.questions import Dispute, Lean, QuestionRow, Stage

SAME_OBJECT_IOU = 0.5
"""A decision is no error if the person chose another outline that is this close to it."""
_UNSEEN = {"image_missing", "picture_size_changed"}


def rows(
    outcome: Outcome, unreviewed: Outcome, policy: Policy
) -> tuple[list[QuestionRow], list[Dispute]]:
    """Return an image's rows of the index. It reads nothing else, and may run in another process.

    `unreviewed` is the outcome before a review of the whole image, or else `outcome` itself.
    """
    key, verdict = outcome.evidence.case.key, outcome.verdict
    asked = list(_open_rows(key, verdict))
    # Or a spot check that was wrong enough to need the editor would leave the sample uncounted.
    reviewed = verdict.boxes if verdict.method_id == Method.REVIEWED else None
    return asked, list(_disputes(key, unreviewed.verdict, reviewed, policy, asked))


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


def _disputes(
    key: str,
    verdict: Verdict,
    reviewed: Sequence[Box] | None,
    policy: Policy,
    asked: list[QuestionRow],
) -> Iterator[Dispute]:
    """`reviewed` has the boxes of a review of the whole image, which answers for every object.

    A dispute is ranked with the questions that are `asked` of its image. With none, its rank is 0.
    """
    stage, rank = (Stage(asked[0].stage), asked[0].rank) if asked else (Stage.READY, 0)
    advised = is_advised(verdict)
    persons = _by_object(reviewed, verdict.objects) if reviewed is not None else None
    for n, found in enumerate(verdict.objects):
        if found.decided_by and (found.decided_by == "judges" or found.narrow):
            kept = persons[n] if persons else found.kept if found.answer else None
            wrong = None
            if kept is not None:
                wrong = [_is_wrong(found, c, kept, policy) for c in (found.decided, *found.votes)]
            draw = int(digest([key, found.id])[:15], 16)
            yield Dispute(_row(key, found, advised, stage, rank), found.decided_by, draw, wrong)


def _by_object(boxes: Sequence[Box], objects: Sequence[ImageObject]) -> list[list[Box]]:
    """Each box goes to the object that has the candidate closest to it, if any is close."""
    candidates = [(n, box) for n, found in enumerate(objects) for box in found.candidates]
    near = sweep.overlaps_among([b.xyxy for b in boxes], [b.xyxy for _, b in candidates])
    given: list[list[Box]] = [[] for _ in objects]
    for box, others in zip(boxes, near, strict=True):
        rivals = (candidates[i] for i in others)
        fits = [(overlap.iou(box, other), box.label == other.label, n) for n, other in rivals]
        if fits and (best := max(fits))[0] >= SAME_OBJECT_IOU:
            given[best[-1]].append(box)
    return given


def _is_wrong(
    found: ImageObject, choice: Choice | None, kept: Sequence[Box], policy: Policy
) -> bool | None:
    """Whether the boxes that a person kept contradict a choice. None for an abstention."""
    if choice is None:
        return None

    def match(a: Box, b: Box) -> bool:
        one_label = policy.same_label(a.label, b.label)
        return one_label and a.crowd == b.crowd and overlap.iou(a, b) >= SAME_OBJECT_IOU

    chosen = [found.candidates[n] for n in choice]
    return len(chosen) != len(kept) or not all(any(match(a, b) for b in kept) for a in chosen)
