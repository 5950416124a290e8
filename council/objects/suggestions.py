"""The suggestions that `finish` accepted settle what the judges and people have left open."""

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
    """This is the model's likeliest answer to one question. It never counts as a person's."""

    question: Name
    """This is the object's `id`, which changes with the raters' boxes of it."""
    among: str
    """This is the `candidates_digest` of the boxes that the model chose among."""
    kept: tuple[int, ...] = ()
    """The boxes at these positions among them are kept. With none, the object is dropped."""
    chance: Annotated[float, Field(ge=0, le=1)]


def candidates_digest(obj: ImageObject) -> str:
    """Return a digest of where the candidates lie, in their order. A renamed label leaves it alone."""
    places = b"".join([_pack(*box.xyxy, box.crowd) for box in obj.candidates])
    return blake2b(places, digest_size=6).hexdigest()


def apply_suggestions(
    objects: Sequence[ImageObject], accepted: Sequence[AcceptedSuggestion], policy: Policy
) -> None:
    """Settle each open question by its suggestion, unless that would keep one object twice.

    An answered question notes its suggestion too, so that a spot check can be held against it.
    """
    by_question, taken = {suggestion.question: suggestion for suggestion in accepted}, []
    for obj in objects:
        if (
            obj.decided_by
            or obj.reason in PERSON_ONLY
            or not (suggestion := by_question.get(obj.id))
        ):
            continue
        if suggestion.among == candidates_digest(obj) and suggestion.kept in ((), *obj.options):
            obj.decided_by, obj.decided = "suggestion", suggestion.kept
            obj.chance = suggestion.chance
            taken.append(obj)
    if any(obj.decided and not obj.answer for obj in taken):
        _reopen_repeats(objects, policy)


def _reopen_repeats(objects: Sequence[ImageObject], policy: Policy) -> None:
    """Step K: a suggestion yields if it repeats a box that a person or the judges have since kept."""
    boxes = [
        (obj, box)
        for obj in objects
        for box in (obj.kept if obj.answer else [obj.candidates[n] for n in obj.decided])
    ]
    for (ours, box), near in zip(boxes, sweep.overlaps([b.xyxy for _, b in boxes]), strict=True):
        if not near or ours.settled_by != "suggestion":
            continue
        if any(boxes[n][0] is not ours and repeats(ours, box, *boxes[n], policy) for n in near):
            ours.decided_by, ours.decided, ours.chance = None, (), None
