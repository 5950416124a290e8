"""This module defines the commands `raters list`, `raters feedback` and `compare`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from council.methods import METHODS
from council_app.cli.output import (
    HERE,
    AsJson,
    Folder,
    as_typed,
    open_project,
    say,
    say_next,
    show_json,
    show_table,
)
from council_app.wording import some

if TYPE_CHECKING:
    from council_app.raters.comparing import Comparison
    from metrics.agreement.comparisons import Accuracy
    from metrics.agreement.totals import Scored

app = typer.Typer()
compare_app = typer.Typer()
_FAULTS = ("Missed", "Extra", "Mislabelled", "Loose")


@app.command("list")
def list_(
    import_number: Annotated[
        int | None,
        typer.Option("--import", metavar="N", help="Rank only import N of `council history`."),
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Rank the raters against the gold where it is known, and else against each other."""
    from council_app.raters.ranking import list_raters

    with open_project(folder) as project:
        ranking = list_raters(project, import_number=import_number)
    if as_json:
        show_json(ranking)
    elif not ranking["raters"]:
        say("The project has no raters yet.")
    else:
        rows = [
            [_name(row["name"], row["excluded"]), row["pseudonym"], *_f1(row), *_faults(row)]
            for row in ranking["raters"]
        ]
        show_table(["Rater", "Known as", "Images", "F1", "95%", *_FAULTS], rows, left=2)
        if not any(row["images"] for row in ranking["raters"]):
            say("No image has gold or two raters, so there is nothing to compare a rater with.")
        elif len(rows) == 2:
            say("Until an object is decided, what one of two raters missed is the other's extra.")
        say_next(
            "`council raters feedback` writes a page for each of them, and "
            "`council raters exclude NAME` takes one's work out."
        )


@app.command()
def feedback(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="The raters; all by default.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Write here, not to the project's feedback/."
        ),
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write each rater a page of their faults, which can be sent as it is."""
    from council_app.report.feedback import write_feedback

    with open_project(folder) as project:
        written = write_feedback(project, output, raters=list(map(as_typed, names or ())))
    if as_json:
        show_json(written)
    else:
        pages = written["pages"]
        rows = [[p["name"], Path(p["path"]).name, p["images"], *_faults(p)] for p in pages]
        show_table(["Rater", "Page", "Images", *_FAULTS], rows, left=2)
        say(f"Wrote {some(len(pages), 'page')} to {Path(pages[0]['path']).parent}.")


@compare_app.command()
def compare(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Reference labels, such as an expert's.")
    ],
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Their pictures, if they need any.")
    ] = None,
    format: Annotated[
        str | None, typer.Option(metavar="F", help="The format, such as coco. Detected by default.")
    ] = None,
    record: Annotated[
        bool, typer.Option("--record", help="Keep the gold's summary in the statement of quality.")
    ] = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Score the gold and each rater against reference labels, which are not stored."""
    from council_app.raters import comparing

    with open_project(folder) as project:
        comparison = comparing.compare(project, paths, images=images, format=format, record=record)
    (show_json if as_json else _show_comparison)(comparison)
    if record:
        say("The gold's summary is recorded. `status`, the report and the next release give it.")


def _show_comparison(comparison: Comparison) -> None:
    gold = [("Gold", comparison["gold"])]
    gold += [(f"  {METHODS[method].title}", row) for method, row in comparison["methods"].items()]
    raters = [(_name(row["name"], row["excluded"]), row) for row in comparison["raters"]]
    for title, rows in (("", gold), ("Rater", raters)):
        if rows:
            show_table(
                [title, "Images", "F1@0.5", "95%", "F1@0.75", *_FAULTS],
                [[name, *_f1(row), row["f1_75"], *_faults(row)] for name, row in rows],
            )
    if without := comparison["images"] - comparison["gold"]["images"]:
        say(
            f"Not gold yet: {without:,} of the reference's {some(comparison['images'], 'image')}. "
            "They count for the raters alone, and tend to be the harder ones."
        )
    if unknown := comparison["unknown_images"]:
        say(f"Not in the project: {some(len(unknown), 'image')}, such as {unknown[0]!r}.")
    if labels := comparison["labels_not_in_reference"]:
        say(f"Never in the reference, and so always wrong: {', '.join(map(repr, labels[:10]))}.")
    if comparison["withheld"]:
        say(f"Left out while their audit is open: {some(comparison['withheld'], 'image')}.")


def _name(name: str, excluded: bool) -> str:
    return f"{name} (excluded)" if excluded else name


def _f1(row: Scored) -> list[object]:
    interval = row["interval"] and "{:.2f}-{:.2f}".format(*row["interval"])
    return [row["images"], row["f1"], interval]


def _faults(row: Accuracy) -> list[int]:
    return [row["missed"], row["extra"], row["mislabelled"], row["loose"]]
