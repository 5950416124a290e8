"""This module turns what a project has settled into examples from which a seat may learn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from council.cases import Box, Case, digest
from council.evidence import Evidence
from council.pictures import JudgePicture
from council.policy import Policy
from council.verdict import Verdict
from council_app.running.panel_cache import plugin_picture
from council_app.settling import loading, picture_problem
from council_app.settling.judge_picture import pictures_for_judges
from council_app.workspace import Workspace
from gold.store import Store, cases, redactions
from judges.pictures import Example
from judges.seating import Seated

BATCH = 250


class Lessons(NamedTuple):
    examples: Sequence[Example] = ()
    """Images that a person has answered come first, and otherwise the order is a fixed shuffle."""
    digest: str | None = None
    """This hash changes whenever an example does. It is None if no seat learns."""


def gather(project: Workspace, seats: Sequence[Seated]) -> Lessons:
    """Collect a settled project's examples, if any of these seats learns. No picture is decoded."""
    if not any(judge.abilities.learns and not judge.problem for judge in seats):
        return Lessons()
    ranked, policy = [], project.policy
    for evidence, picture in _visible_images(project):
        verdict = evidence.resolve(policy)
        if example := _example(project.store, evidence.case, verdict, picture, policy):
            by_a_person = bool(evidence.review or verdict.answers)
            ranked.append((not by_a_person, picture.sha256, _digest(example), example))
    ranked.sort(key=lambda row: row[:3])
    return Lessons([row[3] for row in ranked], digest([row[2] for row in ranked]))


def _visible_images(project: Workspace) -> Iterator[tuple[Evidence, JudgePicture]]:
    """Yield the evidence of each image that judges may see, with the file that they would see."""
    store, seats = project.store, project.seats
    keys, excluded = redactions.with_pictures(store), cases.excluded(store)
    for start in range(0, len(keys), BATCH):
        pictures = pictures_for_judges(project, batch := keys[start : start + BATCH])
        for image in loading.load(project, batch, seats):
            if image.case and not isinstance(picture := pictures[image.key], str):
                yield image.parse(seats, excluded), picture


def _example(
    store: Store, case: Case, verdict: Verdict, picture: JudgePicture, policy: Policy
) -> Example | None:
    boxes = [
        replace(box, label=policy.present(box.label))
        for box in _settled(verdict)
        if not (box.crowd or box.unchecked or box.settled_by == "suggestion")
    ]
    dropped = [
        box.xyxy
        for obj in verdict.objects
        if obj.answer and not obj.kept and obj.kind != "split"
        for box in obj.candidates
    ]
    if not (boxes or dropped) or picture_problem(case, picture):
        return None
    drawn = [box for rater in case.annotations for box in rater.boxes]
    drawn += [box for obj in verdict.objects for box in obj.candidates] or verdict.boxes
    places = sorted({box.xyxy for box in drawn})
    return Example(plugin_picture(store, case, picture), boxes, dropped, places)


def _settled(verdict: Verdict) -> list[Box]:
    """Return the boxes that stand, also on an image that is not yet gold."""
    if verdict.objects:
        return [box for obj in verdict.objects for box in obj.kept]
    if verdict.is_gold or not verdict.docket:
        return verdict.boxes
    return [verdict.docket.proposals[name].box for name in verdict.docket.locks]


def _digest(example: Example) -> str:
    def plain(places: Sequence[Sequence[float]]) -> list[list[float]]:
        return sorted([x + 0.0 for x in place] for place in places)

    boxes = sorted((box.label, *plain([box.xyxy])) for box in example.boxes)
    return digest([example.picture.sha256, boxes, plain(example.dropped), plain(example.drawn)])
