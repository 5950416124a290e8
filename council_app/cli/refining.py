"""This module defines the commands `refine`, `select` and `redact`."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from council_app.cli.options import flag, text
from council_app.cli.output import (
    HERE,
    AsJson,
    Folder,
    open_project,
    say,
    say_next,
    show,
    show_json,
    show_table,
)

app = typer.Typer()


@app.command()
def refine(
    step: Annotated[
        str,
        typer.Argument(help="One of consensus, calibrate, nms, tubes, propagate and reflections."),
    ],
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="Run IDs or model names.")],
    votes: Annotated[
        int | None, typer.Option(help="For consensus: how many runs must agree.")
    ] = None,
    iou: Annotated[
        float | None, typer.Option(help="The IoU at which two boxes are one object.")
    ] = None,
    learn_on: Annotated[
        str | None, text("For calibrate and nms: the split to learn from.", "SPLIT")
    ] = None,
    share: Annotated[
        float | None, typer.Option(help="For nms: how often two labels must overlap to stay apart.")
    ] = None,
    length: Annotated[
        int | None, typer.Option(help="For tubes: how many frames make a track steady.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        flag("label", "For propagate: a label to carry to other frames. Repeatable."),
    ] = None,
    window: Annotated[
        int | None, typer.Option(help="For propagate: how many frames to go each way.")
    ] = None,
    decay: Annotated[
        float | None, typer.Option(help="For propagate: the share of a score kept per frame.")
    ] = None,
    calm: Annotated[
        float | None,
        typer.Option(help="For reflections: how little a car's hood varies between frames."),
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Refine prediction runs into a new one, and score it beside them."""
    from council_app.detectors import refinement

    options = {"votes": votes, "iou": iou, "share": share, "length": length, "labels": labels}
    options |= {"window": window, "decay": decay, "calm": calm}
    settings = {name: value for name, value in options.items() if value is not None}
    with open_project(folder) as project:
        result = refinement.refine(project, step, *runs, learn_on=learn_on, **settings)
    if as_json:
        show_json(result)
    else:
        _show_findings(result["findings"])
        rows = [("before", row) for row in result["before"]] + [("after", result["after"])]
        learnt = f", not the {result['learned_on']:,} learnt from" if result["learned_on"] else ""
        show_table(
            ["", "Run", "Boxes", "AP", "AP50", "Precision", "Recall", "F1"],
            [(when, *row.values()) for when, row in rows],
            title=f"On {result['scored_on']:,} images{learnt}; precision, recall and F1 at a score "
            f"of {result['score_threshold']:g}",
            left=2,
        )
    say(f"{'Stored' if result['new'] else 'Already stored as'} {result['run_id']}.")
    say_next(f"`council score {result['run_id']}`.")


def _show_findings(findings: Mapping[str, object]) -> None:
    def words(name: str) -> str:
        return name.replace("_", " ").capitalize().replace("Ece", "ECE").replace(" ece", " ECE")

    figures = {name: value for name, value in findings.items() if not isinstance(value, list)}
    show_table([*map(words, figures)], [[*figures.values()]], left=0)
    for name, rows in findings.items():
        if isinstance(rows, list) and rows:
            cells = [[", ".join(v) if isinstance(v, list) else v for v in r.values()] for r in rows]
            show_table([*map(words, rows[0])], cells, title=words(name))


@app.command()
def select(
    file: Annotated[Path, typer.Argument(help="A model's predictions on unlabelled images.")],
    run: Annotated[str, typer.Option("--run", metavar="RUN", help="The same model's run on gold.")],
    budget: Annotated[int, typer.Option(help="How many images to choose.")] = 100,
    output: Annotated[
        Path | None, typer.Option("-o", metavar="FILE", help="Write them as Label Studio tasks.")
    ] = None,
    image_url: Annotated[
        str, typer.Option(help="Where Label Studio finds a picture: https://host/{key}.jpg")
    ] = "{key}",
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Choose the images to label next: those where a model wavers between labels."""
    from council_app.detectors import selection

    with open_project(folder) as project:
        result = selection.select(
            project, file, run=run, budget=budget, output=output, image_url=image_url
        )
    picks, cliques = result["picks"], result["cliques"]
    if as_json:
        show_json(result)
    elif picks:
        shares = [
            (", ".join(c["labels"]), f"Beta({c['alpha']}, {c['beta']})", c["images"])
            for c in cliques
        ]
        show_table(["Confused labels", "Pays off", "Images"], shares, left=2)
        first = [(pick["key"], pick["label"], pick["margin"]) for pick in picks[:10]]
        show_table(["Image", "Best guess", "Margin"], first, title="The first picks", left=2)
    say(
        f"Chose {len(picks):,} of {result['pool']:,} images. Left out: {result['known']:,} that "
        f"the project has, and {result['crowded']:,} crowded."
    )
    if len(picks) < budget:
        say("No other image has a likely box with a confused label.")
    if not picks:
        raise typer.Exit(1)
    if result["uniform"]:
        say("No earlier pick has gold yet, so the budget is shared uniformly.")
    say_next(f"import {output} into Label Studio." if output else "add -o FILE to write the list.")


@app.command()
def redact(
    output: Annotated[
        Path | None,
        typer.Option("-o", metavar="DIR", help="Copy every picture to this new folder."),
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Blank the text in copies of the pictures: those for the judges, or with -o all of them."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn

    from council.errors import CouncilError
    from council_app.running import redaction

    console = Console(stderr=True)
    columns = SpinnerColumn(), "Redacting", MofNCompleteColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    advance = partial(progress.advance, progress.add_task("", total=None))
    with open_project(folder) as project, progress:
        if output:
            result = redaction.redact(project, output, advance=advance)
        elif project.settings.redact:
            result = redaction.prepare(project, advance=advance)
        else:
            raise CouncilError(
                "judges are shown the originals until council.toml begins with `redact = true`. "
                "Set it, or write copies for export with -o DIR"
            )
    if as_json:
        show_json(result)
    else:
        show(f"{result['copies']:,} copies, {result['with_text']:,} of them with text blanked.")
    for keys, why in (result["withheld"], "still show text"), (result["missing"], "cannot be read"):
        if keys:
            say(f"{len(keys):,} pictures {why} and have no copy, such as {keys[0]!r}.")
    say_next("look through the copies before you share them." if output else "`council run`.")
    raise typer.Exit(1 if result["withheld"] or result["missing"] else 0)
