"""`refine` stores what a step makes of prediction runs, and scores it beside them."""

from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import TypedDict

import numpy as np
from PIL.Image import Resampling
from pydantic import ValidationError

from council.arrays import Floats
from council.columns import Boxes, aligned
from council.errors import CouncilError, describe
from council_app.detectors import prediction_runs, scores
from council_app.workspace import Workspace
from gold import images
from gold.predictions import runs
from gold.predictions.truth import TruthImage
from gold.store import pictures
from metrics.detection.ap import RankedMatches
from metrics.detection.masks import Masks, rasterised
from metrics.detection.operating_point import at_threshold
from metrics.refine import STEPS, Step, StepInput
from metrics.refine.step import Findings


class BriefScores(TypedDict):
    """A run without scores has no AP."""

    run_id: str
    boxes: int
    ap: float | None
    ap50: float | None
    precision: float | None
    recall: float | None
    f1: float | None


class Refinement(TypedDict):
    run_id: str
    new: bool
    step: str
    parents: list[str]
    settings: dict[str, object]
    findings: Findings
    learned_on: int
    scored_on: int
    """This many images were scored. Neither this step nor an earlier one learnt from them."""
    score_threshold: float
    before: list[BriefScores]
    after: BriefScores


def refine(
    project: Workspace, step: str, *names: str, learn_on: str | None = None, **settings: object
) -> Refinement:
    """Apply a step to runs, and store the result as a new run. The inputs do not change.

    For example, `refine(project, "consensus", "a", "b", "c", votes=2)`.
    """
    chosen, folder = _step(step, settings, learn_on), project.predictions
    parents = _parents(project, step, names)
    release = runs.shared_release(step, parents)
    loaded = [runs.load(folder, run) for run in parents]
    with_shapes = all(boxes.shape is not None for boxes in loaded)
    truth = prediction_runs.truth_of(project, release, with_shapes=with_shapes)
    by_key = {image.key: image for image in truth.images}
    truth = truth.on([by_key[key] for key in loaded[0].keys if key in by_key])
    gold, *detections = aligned(truth.boxes, *loaded)

    scorable = scores.open_runs(project, [parents[0].run_id], truth=truth)[0].truth.images
    learnt_before = {key for run in parents for key in run.learned_on}
    train: set[str] = set()
    if chosen.learns:
        train = _in_split(truth.images, learn_on) if learn_on else learnt_before or _half(scorable)
    unscorable = train | learnt_before
    scored = [image.key for image in scorable if image.key not in unscorable]
    if not scored:
        raise CouncilError(f"{step} would have no image to be scored on that was not learnt from")

    read_grey, sets = partial(_read_grey, project, by_key), [gold, *detections]
    taught, *inputs = _closest(sets, truth.images) if chosen.matches_shapes else sets
    given = StepInput(inputs, truth.images, taught.on(sorted(train)), taught.on(scored), read_grey)
    boxes, findings = chosen(given)
    boxes = boxes.unfilled() if isinstance(boxes, Masks) else boxes
    held_out, *compared = _closest(
        [own.on(scored) for own in (*sets, boxes)], [by_key[key] for key in scored]
    )
    *before, after = compared
    used = chosen.model_dump(mode="json") | ({"learn_on": learn_on} if learn_on else {})
    run, new = runs.derive(folder, step, parents, used, boxes, learned_on=sorted(train))
    return Refinement(
        run_id=run.run_id,
        new=new,
        step=step,
        parents=run.parents,
        settings=used,
        findings=findings,
        learned_on=len(run.learned_on),
        scored_on=len(scored),
        score_threshold=project.settings.scoring.score_threshold,
        before=[_scores(project, *pair, held_out) for pair in zip(parents, before, strict=True)],
        after=_scores(project, run, after, held_out),
    )


def _closest(sets: Sequence[Boxes], on: Sequence[TruthImage]) -> Sequence[Boxes]:
    """Return aligned sets as masks if they all have shapes, and otherwise as they are."""
    if any(boxes.shape is None for boxes in sets):
        return sets
    return rasterised(sets, [(image.width, image.height) for image in on])


def _read_grey(
    project: Workspace, by_key: Mapping[str, TruthImage], key: str, size: tuple[int, int]
) -> Floats | None:
    path = pictures.path_of(project.store, key)
    if not path or not path.is_file():
        return None
    return grey_levels(path, size, by_key[key].height or size[1])


def grey_levels(path: Path, size: tuple[int, int], height: int) -> Floats:
    """Load a picture that is `height` pixels tall as grey levels, shrunk to `size`."""
    picture = images.load(path, size[1] / height).convert("L")
    return np.asarray(picture.resize(size, Resampling.BOX), float)


def _step(name: str, settings: Mapping[str, object], learn_on: str | None) -> Step:
    if (step := STEPS.get(name)) is None:
        raise CouncilError(f"there is no step {name!r}. The steps are {', '.join(STEPS)}")
    if learn_on and not step.learns:
        raise CouncilError(f"{name} learns nothing from gold, so it takes no --learn-on")
    try:
        return step.model_validate(settings)
    except ValidationError as error:
        known = ", ".join(step.model_fields)
        raise CouncilError(f"{describe(error)}. The settings of {name} are {known}") from error


def _parents(project: Workspace, step: str, names: Sequence[str]) -> list[runs.Run]:
    """Find the named runs, and sort them so that their order does not change the new run's ID."""
    parents = sorted((runs.find(project.predictions, n) for n in names), key=lambda run: run.run_id)
    if len(parents) != 1 and not (parents and STEPS[step].several_runs):
        wanted = "several runs" if STEPS[step].several_runs else "one run"
        raise CouncilError(f"{step} takes {wanted}, and was given {len(parents)}")
    if len({run.run_id for run in parents}) < len(parents):
        raise CouncilError("a run is named twice, and would agree with itself")
    return parents


def _in_split(images: Sequence[TruthImage], split: str) -> set[str]:
    if keys := {image.key for image in images if image.split == split}:
        return keys
    splits = ", ".join(sorted({image.split for image in images}))
    raise CouncilError(f"the release has no split {split!r}, only {splits}")


def _half(images: Sequence[TruthImage]) -> set[str]:
    """Return the keys of a fixed half of the images.

    A sequence is not divided, since its frames are alike, unless it is the only one.
    """
    groups = [image.sequence or image.key for image in images]
    if len(set(groups)) == 1:
        return {i.key for i in sorted(images, key=lambda i: i.frame or 0)[: len(images) // 2]}
    taken = set(sorted(set(groups), key=lambda name: sha256(name.encode()).digest())[::2])
    return {image.key for image, group in zip(images, groups, strict=True) if group in taken}


def _scores(project: Workspace, run: runs.Run, boxes: Boxes, gold: Boxes) -> BriefScores:
    boxes, settings = boxes.ranked(), project.settings.scoring
    ap = RankedMatches.of(gold, boxes, settings.max_dets).figures() if run.has_scores else None
    point = at_threshold(gold, boxes, settings.score_threshold, settings.iou)
    return BriefScores(
        run_id=run.run_id,
        boxes=len(boxes),
        ap=ap["ap"] if ap else None,
        ap50=ap["ap50"] if ap else None,
        precision=point["precision"],
        recall=point["recall"],
        f1=point["f1"],
    )
