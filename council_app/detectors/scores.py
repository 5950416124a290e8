"""This module scores a project's prediction runs against their releases."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, cast

from council.columns import Boxes, used
from council.errors import CouncilError, NotFoundError
from council.policy import Policy
from council.scoring import ScoringSettings
from council_app.detectors import coverage, dependence
from council_app.detectors.prediction_runs import truth_of
from council_app.wording import some
from council_app.workspace import Workspace
from gold import releases
from gold.predictions import runs
from gold.predictions.truth import Truth, TruthImage
from metrics.detection.figures import ImageRow, ScoreFigures
from metrics.detection.scorecard import Extra, Scorecard

EVERY_SPLIT = "all"
HELD_OUT = ("validation", "test")
"""These splits are scored by default, in order of preference."""
MOST_NAMED = 10


class NotCoveredError(CouncilError):
    """A run was added before some of the images on which it is to be scored."""


class RunFigures(ScoreFigures):
    run_id: str
    model: str
    gold_id: str
    coverage: coverage.Coverage
    dependence: dependence.Dependence | None


class OpenRun(NamedTuple):
    run: runs.Run
    truth: Truth
    detections: Boxes
    """These are the run's boxes, aligned with those of `truth`."""
    left_out: list[str]
    """These warnings say which gold is not scored, and why."""

    def card(self, settings: ScoringSettings) -> Scorecard:
        return Scorecard(self.truth, self.detections, settings)


def score(
    project: Workspace,
    run: str,
    *,
    against: str | None = None,
    release: str | None = None,
    split: str | None = None,
    extras: Collection[Extra] = (),
    score_threshold: float | None = None,
    iou: float | None = None,
    max_dets: int | None = None,
) -> RunFigures:
    """Score a run, by default on its own release. `against` adds its gain over another run.

    `split` is the first of `validation` and `test` on which the run has boxes, and otherwise `all`.
    `extras` are any of intervals, slices, harness, hierarchy, confusion, suspects and thresholds.
    """
    names = [run] if against is None else [run, against]
    opened = open_runs(project, names, split=split, release=release, with_shapes=True)
    settings = settings_of(project, opened[0].truth.policy)
    settings = settings.but(score_threshold=score_threshold, iou=iou, max_dets=max_dets)
    cards = [opened_run.card(settings) for opened_run in opened]
    figures = figures_of(project, opened[0], cards[0], extras)
    if against is not None:
        cards[0].add_gains(figures, cards[1], opened[1].run.run_id)
    return figures


def evaluate_images(
    project: Workspace,
    model_name: str | None = None,
    split: str | None = "validation",
    score_threshold: float | None = None,
    *,
    release: str | None = None,
    iou: float | None = None,
) -> list[ImageRow]:
    """Return a row for each image, with the counts of a run's matches and errors.

    A row has `key`, `n_truth`, `n_predicted`, `matched`, `missed`, `spurious` and
    `mean_matched_iou`, which is None when nothing matched. `model_name` is a model or a run's ID,
    and by default the first run that was stored. Counts are taken at the operating point, by shapes
    if both sides have them.
    """
    if model_name is None:
        model_name = next((run.run_id for run in runs.listed(project.predictions)), "")
    opened = open_run(project, model_name, split=split, release=release, with_shapes=True)
    settings = project.settings.scoring.but(score_threshold=score_threshold, iou=iou)
    rows = opened.card(settings).closest.point.by_image()
    return sorted(rows, key=lambda row: row["key"])


def settings_of(project: Workspace, sealed: Policy) -> ScoringSettings:
    """Return the scoring settings. If they have no hierarchy, each accepted pair becomes a group.

    Gold has whichever of a pair's two names was drawn first, so a detector cannot tell them apart.
    """
    settings, aliases = project.settings.scoring, sealed.aliases
    # Pairs are not transitive, so a label in two of them joins neither.
    sole = {label: min(others) for label, others in aliases.items() if len(others) == 1}
    pairs = {f"{a} or {b}": (a, b) for a, b in sole.items() if a < b and b in sole}
    return settings if settings.hierarchy else settings.but(hierarchy=pairs)


def figures_of(
    project: Workspace, opened: OpenRun, card: Scorecard, extras: Collection[Extra]
) -> RunFigures:
    run = opened.run
    figures: RunFigures = {
        "run_id": run.run_id,
        "model": run.model,
        "gold_id": str(card.truth.gold_id),
        "coverage": coverage.of_release(project, str(card.truth.gold_id)),
        **card.figures(extras, project.settings.gate),
        "dependence": dependence.measure(project, run, card.headline),
    }
    if card.by_shapes:
        own = figures["dependence"] and dependence.measure(project, run, card.by_shapes.headline)
        cast(RunFigures, figures["mask"])["dependence"] = own
    figures["warnings"] += [*opened.left_out, *dependence.warnings(project, run, card.truth)]
    if run.reconstructed:
        figures["warnings"].append(
            "the run is reconstructed from proposals that raters kept and may have corrected; "
            "those that they deleted are lost, so precision is overstated"
        )
    groups, labels = project.settings.scoring.hierarchy, card.truth.boxes.labels
    if strays := {name for members in groups.values() for name in members} - {*groups, *labels}:
        figures["warnings"].append(
            f"the hierarchy names {min(strays)!r}, which is no label or group"
        )
    return figures


def open_run(
    project: Workspace,
    name: str,
    *,
    split: str | None = None,
    release: str | None = None,
    with_shapes: bool = False,
) -> OpenRun:
    return open_runs(project, [name], split=split, release=release, with_shapes=with_shapes)[0]


def open_runs(
    project: Workspace,
    names: Sequence[str],
    *,
    split: str | None = None,
    release: str | None = None,
    with_shapes: bool = False,
    truth: Truth | None = None,
) -> list[OpenRun]:
    """Load runs on the same images of one release, leaving out any that one of them learnt from.

    `truth` is that release, where the caller has already read it.
    """
    stored = [runs.find(project.predictions, name) for name in names]
    if release is None and len(own := sorted({run.gold_id for run in stored})) > 1:
        raise CouncilError(
            f"the runs are on different releases, {' and '.join(own)}. "
            "Name one that both cover with --release"
        )
    loaded = [runs.load(project.predictions, run) for run in stored]
    with_shapes &= any(boxes.shape is not None for boxes in loaded)
    is_default = truth is None and release is None
    truth = truth or truth_of(project, release or stored[0].gold_id, with_shapes=with_shapes)
    images, left_out = _of_split(truth, split, loaded)
    unseen = _not_learned_on(images, stored)
    if learnt_from := len(images) - len(unseen):
        left_out.append(
            f"{learnt_from:,} images are left out, because a refining step learnt from them"
        )
    if is_default and (latest := releases.ids(project.store)[-1]) != truth.gold_id:
        left_out.append(
            f"this scores release {str(truth.gold_id)[:8]}, to which the run was added, and there is "
            f"a newer one, {latest[:8]}; `--release latest` scores on that"
        )
    by_key = {image.key: image for image in unseen}
    return [
        OpenRun(run, *_aligned(run, detections, truth, by_key), left_out)
        for run, detections in zip(stored, loaded, strict=True)
    ]


def _not_learned_on(images: list[TruthImage], stored: Sequence[runs.Run]) -> list[TruthImage]:
    learned = {key for run in stored for key in run.learned_on}
    if not (unseen := [image for image in images if image.key not in learned]):
        raise CouncilError("a refining step learnt from all of these images; score another split")
    return unseen


def _aligned(
    run: runs.Run, detections: Boxes, truth: Truth, images: dict[str, TruthImage]
) -> tuple[Truth, Boxes]:
    """Return the gold and a run's boxes on these images, and under one list of labels."""
    if lacking := sorted(images.keys() - set(detections.keys)):
        raise NotCoveredError(
            f"run {run.run_id} lacks {some(len(lacking), 'image')} of release {truth.gold_id}: "
            f"{', '.join(map(repr, lacking[:MOST_NAMED]))}{', …' * (len(lacking) > MOST_NAMED)}. "
            "Run the detector on those too, and add its output again"
        )
    detections = detections.renamed([truth.policy.present(label) for label in detections.labels])
    # Equal scores count in the run's own order of images, so nothing else can change them.
    in_order = [images[key] for key in detections.keys if key in images]
    gold = truth.on(in_order, sorted({*truth.boxes.labels, *detections.labels}))
    return gold, detections.on(gold.boxes.keys, gold.boxes.labels)


def _of_split(
    truth: Truth, split: str | None, loaded: Sequence[Boxes]
) -> tuple[list[TruthImage], list[str]]:
    splits = {image.split for image in truth.images}
    if split in ("val", "valid") and split not in splits:
        split = "validation"
    if not (wanted := split):
        keys = {key for detections in loaded for key in used(detections.keys, detections.image)}
        run_on = {image.split for image in truth.images if image.key in keys} or splits
        wanted = next((name for name in HELD_OUT if name in run_on), EVERY_SPLIT)
        wanted = min(run_on) if len(run_on) == 1 else wanted
    images = [image for image in truth.images if wanted in (image.split, EVERY_SPLIT)]
    if not images:
        choices = ", ".join([*sorted(splits), EVERY_SPLIT])
        raise NotFoundError(
            f"release {truth.gold_id} has no split {wanted!r}. Choose from {choices}"
        )
    if split or len(splits) == 1:
        return images, []
    scored = "every split" if wanted == EVERY_SPLIT else f"the split {wanted}"
    return images, [f"this scores {scored}; --split takes {', '.join(sorted(splits))} or all"]
