"""What a project has settled, as the examples from which a seat may learn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from council.cases import Box, digest
from council.verdict import Verdict
from council_app.running.panel_cache import plugin_picture
from council_app.settling import Deriver, Outcome, picture_problem
from council_app.settling.judge_picture import picture_for_judges
from council_app.workspace import Workspace
from gold.store import redactions
from judges.pictures import Example
from judges.seating import Seated


class Lessons(NamedTuple):
    examples: Sequence[Example] = ()
    """Images that a person has answered come first, and otherwise the order is a fixed shuffle."""
    digest: str | None = None
    """It changes with any of them. It is None if no seat learns."""


def gather(project: Workspace, seats: Sequence[Seated]) -> Lessons:
    """Collect a settled project's examples, if any of these seats learns. No picture is decoded."""
    if not any(one.abilities.learns and not one.problem for one in seats):
        return Lessons()
    derive, ranked = Deriver(project), []
    for key in redactions.with_pictures(project.store):
        outcome = derive(key)
        if example := _example(derive, outcome):
            by_a_person = bool(outcome.evidence.review or outcome.answers_counted)
            ranked.append((not by_a_person, example.picture.sha256, _digest(example), example))
    ranked.sort(key=lambda row: row[:3])
    return Lessons([row[3] for row in ranked], digest([row[2] for row in ranked]))


def _example(derive: Deriver, outcome: Outcome) -> Example | None:
    case, verdict = outcome.evidence.case, outcome.verdict
    boxes = [
        replace(box, label=derive.policy.present(box.label))
        for box in _settled(verdict)
        if not (box.crowd or box.unchecked or box.settled_by == "suggestion")
    ]
    dropped = [
        box.xyxy
        for found in verdict.objects
        if found.answer and not found.kept and found.kind != "split"
        for box in found.candidates
    ]
    if not (boxes or dropped):
        return None
    picture = picture_for_judges(derive.project, case.key)
    if isinstance(picture, str) or picture_problem(case, picture):
        return None
    drawn = [box for rater in case.annotations for box in rater.boxes]
    drawn += [box for found in verdict.objects for box in found.candidates] or verdict.boxes
    places = sorted({box.xyxy for box in drawn})
    return Example(plugin_picture(derive.store, case, picture), boxes, dropped, places)


def _settled(verdict: Verdict) -> list[Box]:
    """Return the boxes that stand, also on an image that is not yet gold."""
    if verdict.objects:
        return [box for found in verdict.objects for box in found.kept]
    if verdict.is_gold or not verdict.docket:
        return verdict.boxes
    return [verdict.docket.proposals[name].box for name in verdict.docket.locks]


def _digest(example: Example) -> str:
    def plain(places: Sequence[Sequence[float]]) -> list[list[float]]:
        return sorted([x + 0.0 for x in place] for place in places)

    boxes = sorted((box.label, *plain([box.xyxy])) for box in example.boxes)
    return digest([example.picture.sha256, boxes, plain(example.dropped), plain(example.drawn)])
