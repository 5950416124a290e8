"""One set of labels, held against a detector. Each disagreement is a question."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

from pydantic import model_validator

from council.cases import Box, Case, Model, Name, boxes_digest
from council.objects.grouping import content
from council.objects.model import ImageObject
from council.policy import Policy
from council.rules import CURRENT, Rules

BEYOND_LIMIT, FAINT = "beyond_limit", "faint"
"""Why a doubt is not asked: `--limit` leaves it out, and it may also be too faint to count."""


class Doubt(Model):
    """A place where the detector disagrees with the person."""

    kind: Literal["missed", "spurious", "label", "outline"]
    box: int | None = None
    """A position in `challenged_boxes`. None for an object that was missed."""
    detection: int | None = None
    """A position in the challenge's detections. None for a box on nothing."""
    likelihood: float
    asked: bool = True
    """False when it lies beyond the limit on questions."""
    faint: bool = False
    """Its detection is not credible, or confirms the box. It counts only if it is asked."""


class Challenge(Model):
    """What a detector made of one image. It counts while the image's boxes are those it checked."""

    model: Name
    checked: str
    """The `boxes_digest` of `challenged_boxes`."""
    detections: tuple[Box, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    unchecked: tuple[int, ...] = ()
    """The person's boxes that it neither confirms nor doubts, as it cannot see their label."""

    @model_validator(mode="after")
    def _doubts_are_whole(self) -> Self:
        for doubt in self.doubts:
            if (doubt.box is None) != (doubt.kind == "missed"):
                raise ValueError("every doubt but `missed` names a box")
            if doubt.kind != "spurious" and doubt.detection not in range(len(self.detections)):
                raise ValueError("every doubt but `spurious` names a detection")
        return self

    def applies_to(self, case: Case) -> bool:
        boxes = challenged_boxes(case)
        return boxes is not None and boxes_digest(boxes) == self.checked


def challenged_boxes(case: Case) -> list[Box] | None:
    """The imported gold, or else the only annotation, in order of content. None for other images."""
    if case.gold is not None:
        return sorted(case.gold.boxes, key=content)
    if len(case.annotations) == 1 and case.annotations[0].report == "usable":
        return sorted(case.annotations[0].boxes, key=content)
    return None


def find_objects(
    case: Case, challenge: Challenge, policy: Policy, rules: Rules = CURRENT
) -> list[ImageObject]:
    """A box that is not in doubt is settled as it was drawn. A machine's is only ever a candidate."""
    doubts = {doubt.box: doubt for doubt in challenge.doubts}
    drawn_by = [] if case.gold else [0]
    objects = []
    for n, box in enumerate(challenged_boxes(case) or ()):
        human = replace(box, support=1 if box.support is None else box.support)
        found = ImageObject([(0, box)], [human], [drawn_by])
        doubt = doubts.get(n)
        if doubt and doubt.kind == "label" and rules.version >= 3:
            # The two labels may have been merged, or paired, since the challenge was made.
            doubt = None if policy.alike(box, _machine_box(challenge, doubt)) else doubt
        if doubt is None or (doubt.faint and not doubt.asked):
            by, unchecked = box.settled_by or "raters", n in challenge.unchecked
            found.candidates = [replace(human, settled_by=by, unchecked=unchecked)]
            found.decided_by, found.decided = "raters", (0,)
        else:
            found = _in_doubt(found, challenge, doubt)
        objects.append(found)
    for doubt in challenge.doubts:
        if doubt.box is None:
            missed = ImageObject([], [_machine_box(challenge, doubt)], [[]])
            objects.append(_in_doubt(missed, challenge, doubt))
    return sorted(objects, key=lambda found: content(found.candidates[0]))


def faint_outlines(
    case: Case, challenge: Challenge, objects: Sequence[ImageObject]
) -> list[ImageObject]:
    """Return the questions that could yet be asked about boxes which the detector confirms.

    Such a box is settled, so that the docket owes nothing to what comes to be asked. Its question
    has the ID of its object, on which the answer then lies.
    """
    doubts = [d for d in challenge.doubts if d.faint and not d.asked and d.box is not None]
    if not doubts:
        return []
    drawn = challenged_boxes(case) or []
    settled = {id(one.members[0][1]): one for one in objects if one.decided_by == "raters"}
    questions = []
    for doubt in doubts:
        if (one := settled.pop(id(drawn[doubt.box or 0]), None)) is None:
            continue
        question = replace(one, decided_by=None, decided=(), _id=one.id)
        question = _in_doubt(question, challenge, doubt)
        # An answer that was given without the detector's box, as in a spot check, closes it unasked.
        offered = question.candidates[-1].xyxy
        if not one.answer or any(box.xyxy == offered for box in one.answer.shown):
            questions.append(question)
    return questions


def _machine_box(challenge: Challenge, doubt: Doubt) -> Box:
    seen = challenge.detections[doubt.detection or 0]
    return replace(seen, source="machine", score=None, support=0)


def _in_doubt(one: ImageObject, challenge: Challenge, doubt: Doubt) -> ImageObject:
    if doubt.kind == "label" or doubt.kind == "outline":
        seen = _machine_box(challenge, doubt)
        if doubt.kind == "label":
            seen = replace(one.members[0][1], label=seen.label, source="machine", support=0)
        one.candidates, one.supporters = [*one.candidates, seen], [*one.supporters, []]
        one.kind, one.options, one.rivals = doubt.kind, ((0,), (1,)), ((0, 1),)
    one.likelihood = doubt.likelihood
    if doubt.detection is not None:
        one.score = challenge.detections[doubt.detection].score
    if not doubt.asked:
        one.reason = FAINT if doubt.faint else BEYOND_LIMIT
    return one
