"""This module defines the command `report`."""

from pathlib import Path
from typing import Annotated

import typer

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

app = typer.Typer()


@app.command()
def report(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Write here, not to the project's report.html."
        ),
    ] = None,
    names: Annotated[bool, typer.Option("--names", help="Show the raters' real names.")] = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write one HTML file on how the gold was reached, by whom, and how far to trust it."""
    from council_app import report as feature

    with open_project(folder) as project:
        figures = feature.write(project, output, names=names)
    if as_json:
        show_json(figures)
    else:
        show("\n".join(figures["summary"]))
    say(f"Wrote {figures['path']}")
    say_next("open it in a browser. It is one file, and needs no network.")
