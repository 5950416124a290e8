"""This module defines the command `score`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from council.errors import CouncilError
from council_app.cli import predictions, score_tables
from council_app.cli.options import SPLIT_HELP, flag, text
from council_app.cli.output import (
    HERE,
    AsJson,
    Folder,
    open_project,
    say,
    say_next,
    show,
    show_json,
)

if TYPE_CHECKING:
    from metrics.detection.figures import ImageRow

app = typer.Typer()
app.add_typer(predictions.app, name="predictions", help="Store and list detectors' runs.")


@app.command()
def score(
    run: Annotated[str, typer.Argument(help="A run's ID or model; with --gold, a results file.")],
    gold: Annotated[
        Path | None, text("Score against a COCO file, with no project.", "FILE")
    ] = None,
    against: Annotated[str | None, text("Give the gain over another run.", "RUN")] = None,
    release: Annotated[
        str | None, text("Score on this release, if the run covers it.", "ID")
    ] = None,
    split: Annotated[str | None, text(SPLIT_HELP, "NAME")] = None,
    score_threshold: Annotated[
        float | None, text("The least score for precision and recall. [default: 0.5]", "S")
    ] = None,
    iou: Annotated[
        float | None, text("The least IoU for precision and recall. [default: 0.5]", "IOU")
    ] = None,
    max_dets: Annotated[
        int | None, text("The most detections per label and image in AP. [default: 100]", "N")
    ] = None,
    intervals: Annotated[bool, flag("intervals", "Add 95% intervals.")] = False,
    slices: Annotated[
        bool, flag("slices", "Score by population, method, split and crowding.")
    ] = False,
    harness: Annotated[bool, flag("harness", "Check AP50 with a second library.")] = False,
    hierarchy: Annotated[
        bool, flag("hierarchy", "Give AP with labels grouped or ignored.")
    ] = False,
    confusion: Annotated[bool, flag("confusion", "Show which labels it confuses.")] = False,
    suspects: Annotated[bool, flag("suspects", "List possible errors in the gold.")] = False,
    thresholds: Annotated[
        bool, flag("thresholds", "Find for each label a score above which few boxes are wrong.")
    ] = False,
    per_image: Annotated[bool, flag("per-image", "Print one row for each image instead.")] = False,
    sort: Annotated[
        Literal["key", "missed", "spurious", "mean_matched_iou"] | None,
        typer.Option(help="Sort those rows by this column, worst first."),
    ] = None,
    csv: Annotated[bool, flag("csv", "Print those rows as CSV.")] = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Score a detector against the gold: AP, precision and recall, in all or image by image."""
    asked = {"intervals": intervals, "slices": slices, "harness": harness, "hierarchy": hierarchy}
    asked |= {"confusion": confusion, "suspects": suspects, "thresholds": thresholds}
    extras = [name for name, wanted in asked.items() if wanted]
    point: dict[str, Any] = {"score_threshold": score_threshold, "iou": iou}
    _check_source(run, gold, release, split)
    if per_image or sort or csv:
        if extras or against or (csv and as_json):
            other = "against" if against else [*extras, "json"][0]
            raise CouncilError(f"--{other} does not go with --{'csv' if csv else 'per-image'}")
        rows, at = _rows(run, gold, folder, release, split, point)
        score_tables.show_images(rows, at, sort or "key", as_csv=csv, as_json=as_json)
        return
    options: dict[str, Any] = {"against": against, "extras": extras, "max_dets": max_dets} | point
    if gold:
        from council_app.detectors.file_scores import score_files

        figures = score_files(run, gold, **options)
    else:
        from council_app.detectors import coverage, scores

        with open_project(folder) as project:
            figures = of_run = scores.score(project, run, release=release, split=split, **options)
        for line in coverage.lines(of_run["coverage"]):
            (say if as_json else show)(line)
    (show_json if as_json else score_tables.show_figures)(figures)
    score_tables.warn(score_tables.warnings(figures))
    say_next("--per-image --sort missed shows where it fails, and --against RUN compares two.")


def _check_source(run: str, gold: Path | None, release: str | None, split: str | None) -> None:
    """Refuse a mix of the options for a stored run with those for a file of results."""
    if gold and (release or split):
        raise CouncilError("--release and --split are for a project's runs, and --gold needs none")
    if not gold and Path(run).is_file():
        raise CouncilError(
            f"{run} is a file. Give its COCO gold with --gold FILE, or store it with "
            "`council predictions add`"
        )


def _rows(
    run: str,
    gold: Path | None,
    folder: Path,
    release: str | None,
    split: str | None,
    point: dict[str, Any],
) -> tuple[list[ImageRow], str]:
    """Return a row for each image, and in words the score and IoU at which they were counted."""
    if gold:
        from council.scoring import ScoringSettings
        from council_app.detectors.file_scores import open_files

        (card,) = open_files([run], gold, ScoringSettings().but(**point))
    else:
        from council_app.detectors import coverage, scores

        with open_project(folder) as project:
            opened = scores.open_run(project, run, split=split, release=release, with_shapes=True)
            card = opened.card(project.settings.scoring.but(**point))
            for line in coverage.lines(coverage.of_release(project, str(opened.truth.gold_id))):
                say(line)
        score_tables.warn(opened.left_out)
    at = score_tables.point_of(card.score_threshold, card.settings.iou)
    return card.closest.point.by_image(), f"{at} of the shapes" if card.by_shapes else at
