"""Suggestions that `finish` accepted. They settle what the judges and people have left open."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from council import sweep
from council.cases import Model, Name, digest
from council.methods import PERSON_ONLY
from council.objects.judging import repeats
from council.objects.model import ImageObject
from council.policy import Policy


class AcceptedSuggestion(Model):
    """The model's likeliest answer to one question. It never counts as a person's."""

    question: Name
    """The object's `id`, which changes with the raters' boxes of it."""
    among: str
    """The `candidates_digest` of the boxes that it chose among."""
    kept: tuple[int, ...] = ()
    """Positions among those boxes. With none, the object is dropped."""
    chance: Annotated[float, Field(ge=0, le=1)]


def candidates_digest(one: ImageObject) -> str:
    """Return a digest of where the candidates lie, in their order. A renamed label leaves it alone."""
    return digest([(*map(float, box.xyxy), box.crowd) for box in one.candidates])[:12]


def apply_suggestions(
    objects: Sequence[ImageObject], accepted: Sequence[AcceptedSuggestion], policy: Policy
) -> None:
    """Settle each open question by its suggestion, unless that would keep one object twice.

    An answered question notes its suggestion too, so that a spot check can be held against it.
    """
    by_question, taken = {one.question: one for one in accepted}, []
    for one in objects:
        suggestion = by_question.get(one.id)
        if not suggestion or one.decided_by or one.reason in PERSON_ONLY:
            continue
        if suggestion.among == candidates_digest(one) and suggestion.kept in ((), *one.options):
            one.decided_by, one.decided = "suggestion", suggestion.kept
            one.chance = suggestion.chance
            taken.append(one)
    if any(one.decided and not one.answer for one in taken):
        _reopen_repeats(objects, policy)


def _reopen_repeats(objects: Sequence[ImageObject], policy: Policy) -> None:
    """Step K: a suggestion yields if it repeats a box that a person or the judges have since kept."""
    boxes = [(one, box) for one in objects for box in one.kept]
    for (ours, box), near in zip(boxes, sweep.overlaps([b.xyxy for _, b in boxes]), strict=True):
        others = (boxes[n] for n in near if boxes[n][0] is not ours)
        if ours.settled_by == "suggestion" and any(repeats(ours, box, *x, policy) for x in others):
            ours.decided_by, ours.decided, ours.chance = None, (), None
