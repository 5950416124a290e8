"""This module defines the commands under `predictions`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from council.errors import CouncilError
from council_app.cli import options, score_tables
from council_app.cli.options import text
from council_app.cli.output import (
    HERE,
    AsJson,
    Folder,
    open_project,
    say,
    say_next,
    show_json,
    show_table,
)

if TYPE_CHECKING:
    from council_app.detectors.prediction_runs import AddedRun

app = typer.Typer(no_args_is_help=True)

Model = Annotated[str, text("The detector's name.", "NAME")]
Release = Annotated[str | None, text("The release; the latest by default.", "ID")]
CodeSha = Annotated[str | None, text("The version of the code that made the run.", "SHA")]
Params = Annotated[list[str] | None, text("A setting of the run; repeat for more.", "NAME=VALUE")]


@app.command()
def add(
    file: Annotated[Path, typer.Argument(help="COCO results, JSON Lines, CSV or a YOLO folder.")],
    model: Model,
    release: Release = None,
    code_sha: CodeSha = None,
    param: Params = None,
    format: options.Format = None,
    gold: options.IdsFile = None,
    image_ids: options.ImageIds = None,
    classes: options.ClassesFile = None,
    box: options.BoxLayout = None,
    score_second: options.ScoreSecond = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Store a detector's output as a run, which never changes."""
    from council_app.detectors import prediction_runs

    with open_project(folder) as project:
        run = prediction_runs.add(
            project,
            file,
            model=model,
            release=release,
            code_sha=code_sha,
            params=_params(param),
            format=format,
            gold=gold,
            image_ids=image_ids,
            classes=classes,
            box=box,
            score_second=score_second,
        )
    _report_stored(run, as_json)


@app.command()
def infer(
    detector: Annotated[str, typer.Argument(help="FILE.py:FUNCTION or MODULE:FUNCTION.")],
    model: Model,
    release: Release = None,
    code_sha: CodeSha = None,
    param: Params = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Run a Python function over a release's pictures, and store the run.

    It is called with a Pillow image and each --param, and returns a list of {label, xyxy, score}.
    """
    from rich.console import Console
    from rich.progress import Progress

    from council_app.detectors import inference

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    with open_project(folder) as project, bar:
        task = bar.add_task("Detecting", total=None)
        run = inference.infer(
            project,
            detector,
            model=model,
            release=release,
            code_sha=code_sha,
            params=_params(param),
            advance=lambda done, total: bar.update(task, completed=done, total=total),
        )
    _report_stored(run, as_json)


@app.command()
def reconstruct(
    model: Model = "reconstructed",
    release: Release = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Store the machine's proposals that came with the annotations, as a run without scores."""
    from council_app.detectors import prediction_runs

    with open_project(folder) as project:
        _report_stored(prediction_runs.reconstruct(project, model=model, release=release), as_json)


@app.command()
def provenance(release: Release = None, folder: Folder = HERE, as_json: AsJson = False) -> None:
    """Count the gold boxes that confirm a machine's proposal, were drawn, or are unknown."""
    from council_app.detectors import prediction_runs

    with open_project(folder) as project:
        counts = prediction_runs.provenance(project, release)
    if as_json:
        show_json(counts)
    else:
        rows = [*((row["label"], row) for row in counts["classes"]), ("All", counts)]
        show_table(
            ["Label", "Confirmed", "Drawn", "Unknown"],
            [(name, row["confirmed"], row["drawn"], row["unknown"]) for name, row in rows],
        )
    if counts["confirmed"]:
        say("Gold that began as a machine's proposals overstates that machine's recall.")
    say_next("`council audit recall RUN` measures what a run and the gold both miss.")


@app.command("list")
def list_(folder: Folder = HERE, as_json: AsJson = False) -> None:
    """List the stored runs, oldest first."""
    from council_app.detectors import prediction_runs

    with open_project(folder) as project:
        stored = prediction_runs.list_runs(project)
    if as_json:
        show_json(stored)
    elif stored:
        score_tables.show_runs(stored)
    first = "`council predictions add FILE --model NAME` stores the first run."
    say_next("`council score RUN`." if stored else first)


def _params(given: list[str] | None) -> dict[str, Any]:
    """Parse each NAME=VALUE. `size=800` gives a number, and `weights=best.pt` gives text."""
    params = {}
    for name, equals, value in (setting.partition("=") for setting in given or ()):
        if not name or not equals:
            raise CouncilError(f"--param takes NAME=VALUE, not {name + equals + value!r}")
        try:
            params[name] = json.loads(value, parse_constant=str)
        except ValueError:
            params[name] = value
    return params


def _report_stored(run: AddedRun, as_json: bool) -> None:
    if as_json:
        show_json(run)
    say(
        f"Run {run['run_id']} {'is stored' if run['new'] else 'was there already'}: "
        f"{run['boxes']:,} boxes, on release {run['gold_id']}. "
        f"{run['without_predictions']:,} of its {run['gold_images']:,} images have none."
    )
    score_tables.warn(run["warnings"])
    say_next(f"`council score {run['run_id']}`.")
