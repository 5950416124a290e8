"""A challenge holds one set of labels against a detector. Each disagreement is a question."""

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
"""A doubt is not asked if `--limit` leaves it out. It may then also be too faint to count."""


class Doubt(Model):
    """A doubt is a place where the detector disagrees with the person."""

    kind: Literal["missed", "spurious", "label", "outline"]
    box: int | None = None
    """This is a position in `challenged_boxes`, or None for an object that the person missed."""
    detection: int | None = None
    """This is a position in the challenge's detections, or None for a box on nothing."""
    likelihood: float
    asked: bool = True
    """It is false if the doubt lies beyond the limit on questions."""
    faint: bool = False
    """Its detection is not credible, or confirms the box. It counts only if it is asked."""


class Challenge(Model):
    """This holds what a detector made of one image.

    It counts while the image's boxes are still those that the detector checked.
    """

    model: Name
    checked: str
    """This is the `boxes_digest` of `challenged_boxes`."""
    detections: tuple[Box, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    unchecked: tuple[int, ...] = ()
    """The detector neither confirms nor doubts these boxes, since it cannot see their labels."""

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
    """Return the imported gold's boxes, or else the only annotation's, sorted by content.

    It returns None for any other image.
    """
    if case.gold is not None:
        return sorted(case.gold.boxes, key=content)
    if len(case.annotations) == 1 and case.annotations[0].report == "usable":
        return sorted(case.annotations[0].boxes, key=content)
    return None


def find_objects(
    case: Case, challenge: Challenge, policy: Policy, rules: Rules = CURRENT
) -> list[ImageObject]:
    """Make an object of each checked box, and of each detection that the person may have missed.

    A box that is not in doubt is settled as it was drawn. A machine's box is only ever a candidate.
    """
    doubts = {doubt.box: doubt for doubt in challenge.doubts}
    drawn_by = [] if case.gold else [0]
    objects = []
    for n, box in enumerate(challenged_boxes(case) or ()):
        human = replace(box, support=1 if box.support is None else box.support)
        obj = ImageObject([(0, box)], [human], [drawn_by])
        doubt = doubts.get(n)
        if doubt and doubt.kind == "label" and rules.version >= 3:
            # The two labels may have been merged, or paired, since the challenge was made.
            doubt = None if policy.alike(box, _machine_box(challenge, doubt)) else doubt
        if doubt is None or (doubt.faint and not doubt.asked):
            by, unchecked = box.settled_by or "raters", n in challenge.unchecked
            obj.candidates = [replace(human, settled_by=by, unchecked=unchecked)]
            obj.decided_by, obj.decided = "raters", (0,)
        else:
            obj = _in_doubt(obj, challenge, doubt)
        objects.append(obj)
    for doubt in challenge.doubts:
        if doubt.box is None:
            missed = ImageObject([], [_machine_box(challenge, doubt)], [[]])
            objects.append(_in_doubt(missed, challenge, doubt))
    return sorted(objects, key=lambda obj: content(obj.candidates[0]))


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
    settled = {id(obj.members[0][1]): obj for obj in objects if obj.decided_by == "raters"}
    questions = []
    for doubt in doubts:
        if (obj := settled.pop(id(drawn[doubt.box or 0]), None)) is None:
            continue
        question = replace(obj, decided_by=None, decided=(), _id=obj.id)
        question = _in_doubt(question, challenge, doubt)
        # An answer that was given without the detector's box, as in a spot check, closes it unasked.
        offered = question.candidates[-1].xyxy
        if not obj.answer or any(box.xyxy == offered for box in obj.answer.shown):
            questions.append(question)
    return questions


def _machine_box(challenge: Challenge, doubt: Doubt) -> Box:
    detection = challenge.detections[doubt.detection or 0]
    return replace(detection, source="machine", score=None, support=0)


def _in_doubt(obj: ImageObject, challenge: Challenge, doubt: Doubt) -> ImageObject:
    """Turn an object into the question that a doubt raises, and return it."""
    if doubt.kind == "label" or doubt.kind == "outline":
        detection = _machine_box(challenge, doubt)
        if doubt.kind == "label":
            detection = replace(
                obj.members[0][1], label=detection.label, source="machine", support=0
            )
        obj.candidates, obj.supporters = [*obj.candidates, detection], [*obj.supporters, []]
        obj.kind, obj.options, obj.rivals = doubt.kind, ((0,), (1,)), ((0, 1),)
    obj.likelihood = doubt.likelihood
    if doubt.detection is not None:
        obj.score = challenge.detections[doubt.detection].score
    if not doubt.asked:
        obj.reason = FAINT if doubt.faint else BEYOND_LIMIT
    return obj
