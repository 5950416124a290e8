"""Suggestions that `finish` accepted. They settle what the judges and people have left open."""

import struct
from collections.abc import Sequence
from hashlib import blake2b
from typing import Annotated

from pydantic import Field

from council import sweep
from council.cases import Model, Name
from council.methods import PERSON_ONLY
from council.objects.judging import repeats
from council.objects.model import ImageObject
from council.policy import Policy

_pack = struct.Struct("<4d?").pack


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
    places = b"".join([_pack(*box.xyxy, box.crowd) for box in one.candidates])
    return blake2b(places, digest_size=6).hexdigest()


def apply_suggestions(
    objects: Sequence[ImageObject], accepted: Sequence[AcceptedSuggestion], policy: Policy
) -> None:
    """Settle each open question by its suggestion, unless that would keep one object twice.

    An answered question notes its suggestion too, so that a spot check can be held against it.
    """
    by_question, taken = {one.question: one for one in accepted}, []
    for one in objects:
        if (
            one.decided_by
            or one.reason in PERSON_ONLY
            or not (suggestion := by_question.get(one.id))
        ):
            continue
        if suggestion.among == candidates_digest(one) and suggestion.kept in ((), *one.options):
            one.decided_by, one.decided = "suggestion", suggestion.kept
            one.chance = suggestion.chance
            taken.append(one)
    if any(one.decided and not one.answer for one in taken):
        _reopen_repeats(objects, policy)


def _reopen_repeats(objects: Sequence[ImageObject], policy: Policy) -> None:
    """Step K: a suggestion yields if it repeats a box that a person or the judges have since kept."""
    boxes = [
        (one, box)
        for one in objects
        for box in (one.kept if one.answer else [one.candidates[n] for n in one.decided])
    ]
    for (ours, box), near in zip(boxes, sweep.overlaps([b.xyxy for _, b in boxes]), strict=True):
        if not near or ours.settled_by != "suggestion":
            continue
        if any(boxes[n][0] is not ours and repeats(ours, box, *boxes[n], policy) for n in near):
            ours.decided_by, ours.decided, ours.chance = None, (), None
