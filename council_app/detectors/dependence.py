"""Gold may flatter a model that helped to make it, as a judge or as a detector."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import TypedDict

from council.methods import Method
from council.model_names import ModelName, same_model
from council_app.workspace import Workspace
from gold import releases
from gold.predictions import runs
from gold.predictions.truth import Truth
from metrics.detection.figures import ScoreSummary
from metrics.detection.scorecard import Scorecard


class Dependence(TypedDict):
    judges: list[str]
    """The model sat on the council under these names."""
    detectors: list[str]
    """The model was used in a challenge under these names."""
    council_images: int
    checked_images: int
    machine_boxes: int
    """The model drew this many of the gold's boxes itself."""
    untouched: ScoreSummary
    without_its_ballot: ScoreSummary | None


def measure(project: Workspace, run: runs.Run, card: Scorecard) -> Dependence | None:
    """Measure the part that a run's model had in this gold, or return None if it had none.

    The models of the runs that it was derived from count too.
    """
    truth = card.truth
    judges, detectors = _roles(project, run, truth)
    if not judges and not detectors:
        return None
    checked = [image for image in truth.images if image.detector in detectors]
    untouched = card.only(lambda i: not (judges and i.judged) and i.detector not in detectors)
    without_its_ballot = None
    if judges:
        keys = _resolved_without(releases.find(project.store, truth.gold_id), judges)
        without_its_ballot = card.on(keys).summary
    return Dependence(
        judges=judges,
        detectors=detectors,
        council_images=sum(image.method_id == Method.COUNCIL for image in truth.images),
        checked_images=len(checked),
        machine_boxes=sum(image.machine_boxes for image in checked),
        untouched=untouched.summary,
        without_its_ballot=without_its_ballot,
    )


def warnings(project: Workspace, run: runs.Run, truth: Truth) -> Iterator[str]:
    """Warn of every detector that helped, since the same model may go by another name."""
    judges, detectors = _roles(project, run, truth)
    if judges:
        yield f"{run.model} sat on the council as {', '.join(judges)}, which may flatter it"
    for name in sorted({image.detector for image in truth.images if image.detector}):
        checked = [image for image in truth.images if image.detector == name]
        whom = "it" if name in detectors else f"{run.model} too, if it is that model or one like it"
        yield (
            f"{name} helped to make this gold: it checked {len(checked):,} images and drew "
            f"{sum(image.machine_boxes for image in checked):,} of their boxes. That may flatter {whom}"
        )


def _roles(project: Workspace, run: runs.Run, truth: Truth) -> tuple[list[str], list[str]]:
    """Return the names under which a run's model was a judge, and those it had in a challenge."""
    models = list(_models(project, run))
    detectors = {image.detector for image in truth.images if image.detector}
    return same_models(models, truth.judges), same_models(models, detectors)


def _models(project: Workspace, run: runs.Run) -> Iterator[str]:
    yield run.model
    for parent in run.parents:
        if (project.predictions / parent).exists():
            yield from _models(project, runs.find(project.predictions, parent))


def same_models(models: Iterable[str], among: Collection[str]) -> list[str]:
    """Return the names in `among` that mean one of `models`.

    People name their runs loosely, so a model with no exact match takes the names of its family.
    """
    matches: set[str] = set()
    for model in models:
        same = [name for name in among if same_model(name, model)]
        matches.update(same or [name for name in among if _same_family(name, model)])
    return sorted(matches)


def _same_family(*names: str) -> bool:
    """Say whether one name contains the other, and the shorter has a word of four letters."""
    shorter, longer = sorted((f" {' '.join(ModelName.parse(n).parts)} " for n in names), key=len)
    return shorter in longer and re.search(r"[^\W\d]{4}", shorter) is not None


def _resolved_without(release: releases.Release, judges: Collection[str]) -> set[str]:
    """Return the keys of the judged images that get the same gold if these judges abstain.

    The quorum stays as it was.
    """
    policy, keys = release.policy, set()
    for evidence in release.evidence():
        if not any(evidence.ballots):
            continue
        others = [
            cast.model_copy(update={"text": ""})
            if cast and (cast.seat.model in judges or cast.cast_by in judges)
            else cast
            for cast in evidence.ballots
        ]
        verdict = replace(evidence, ballots=others).resolve(policy)
        if verdict.is_gold and verdict.boxes == evidence.resolve(policy).boxes:
            keys.add(evidence.case.key)
    return keys
