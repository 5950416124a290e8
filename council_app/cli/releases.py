"""This module defines the commands `release`, `verify` and `diff`."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from council.methods import METHODS
from council_app.cli.options import text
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
from council_app.wording import leaves_out, some

if TYPE_CHECKING:
    from council_app.releasing import Sealed, Summary
    from council_app.workspace import Workspace
    from gold.releases.diffing import Changed, Diff

app = typer.Typer()

MOST_SHOWN = 50
MOST_NUDGES_SHOWN = 5
_RELEASE = "A release's name, its folder, its ID or the start of its ID."


@app.command()
def release(
    listing: Annotated[bool, typer.Option("--list", help="List the releases; seal none.")] = False,
    name: Annotated[str | None, text("A name that works wherever its ID does.", "NAME")] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Seal the current gold, with its evidence and a dataset card."""
    from council_app import releasing

    with open_project(folder) as project:
        if listing:
            return (show_json if as_json else _show_list)(releasing.list_releases(project))
        sealed = releasing.release(project, name=name)
    (show_json if as_json else _show_release)(sealed)
    if unhashed := sealed["images"] - sealed["pictures_hashed"]:
        say(f"The pixels of {some(unhashed, 'image')} are not sealed, for want of a picture file.")
    return say_next("`council verify` checks it; `council report` shows how it was reached.")


def _show_list(known: list[Summary]) -> None:
    rows = [
        (r["gold_id"], ", ".join(r["names"]), (r["sealed_at"] or "")[:10], r["images"], r["boxes"])
        for r in known
    ]
    show_table(["Release (oldest first)", "Name", "Sealed", "Images", "Boxes"], rows, left=3)


def _show_release(sealed: Sealed) -> None:
    from gold.privacy import describe

    methods, left = sealed["methods"], sealed["left_out"]
    if line := leaves_out(sealed["images"], left["unresolved"], left["unusable"], left["controls"]):
        show(line)
    rows = [
        (f"{method} {METHODS[method].title}", images)
        for method, images in methods.items()
        if images
    ]
    show_table(["Method", "Images"], [*rows, ("Total", sealed["images"])])
    for line in sealed["caveats"]:
        show(line)
    if sealed["withheld"]:
        show(f"Withheld: {describe(sealed['withheld'])}.")
    state = "is sealed in" if sealed["created"] else "was there already, in"
    names = f" ({', '.join(sealed['names'])})" if sealed["names"] else ""
    show(f"Release {sealed['gold_id']}{names} {state} {sealed['path']}")


@app.command()
def verify(
    name: Annotated[
        str | None, typer.Argument(metavar="[RELEASE]", help=f"{_RELEASE} By default the latest.")
    ] = None,
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Check the pictures in this folder too.")
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Check a release's hashes, and derive every record again from its evidence."""
    from council_app import releasing
    from gold.releases import SUMS

    if name is None and (folder / SUMS).exists():
        name = str(folder)
    with _project_unless_folders(folder, name) as project:
        result = releasing.verify(releasing.locate(project, name).folder, images=images)
    if as_json:
        show_json(result)
    elif result["ok"]:
        show(
            f"Release {result['gold_id']} is sound: every hash matches, and all "
            f"{result['images']:,} records follow from their evidence."
        )
    else:
        for problem in result["problems"][:MOST_SHOWN]:
            where = f"{problem['key']} ({problem['file']})" if problem["key"] else problem["file"]
            show(f"{where}: {problem['problem']}")
        _say_rest(len(result["problems"]) + result["more_problems"])
    if not result["ok"]:
        say("This release does not verify.")
        raise typer.Exit(1)


@app.command()
def diff(
    before: Annotated[str, typer.Argument(metavar="A", help=_RELEASE)],
    after: Annotated[
        str | None, typer.Argument(metavar="[B]", help="The later one; by default the latest.")
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """List the images added, removed and changed from one release to another, and why."""
    from council_app import releasing

    with _project_unless_folders(folder, before, after) as project:
        differences = releasing.diff(project, before, after)
    (show_json if as_json else _show_diff)(differences)


def _show_diff(result: Diff) -> None:
    _show_changes("Changed", result["changed"], MOST_SHOWN)
    for title, images in (("Removed", result["removed"]), ("Added", result["added"])):
        if images:
            rows = [(row["key"], row["method_id"], row["why"]) for row in images[:MOST_SHOWN]]
            show_table([title, "Method", "Why"], rows, left=3)
            _say_rest(len(images))
    _show_changes("Only nudged", result["nudged"], MOST_NUDGES_SHOWN)
    if result["history"]:
        rows = [
            (str(change["number"]), change["at"], change["summary"]) for change in result["history"]
        ]
        show_table(["Change", "When", "What was done in between"], rows[-MOST_SHOWN:], left=3)
        _say_rest(len(rows))
    if result["settings"]:
        show(f"Settings that differ: {', '.join(result['settings'])}.")
    confirmed = len(result["new_evidence"])
    show(
        f"{len(result['changed']):,} changed, {len(result['removed']):,} removed, "
        f"{len(result['added']):,} added, {len(result['nudged']):,} only nudged, "
        f"{result['unchanged']:,} unchanged"
        + (f" ({confirmed:,} of them on other evidence)." if confirmed else ".")
    )


def _show_changes(title: str, changes: list[Changed], most: int) -> None:
    if changes:
        rows = [(r["key"], ", ".join(r["what"]), "; ".join(r["why"])) for r in changes[:most]]
        show_table([title, "What", "Why"], rows, left=3)
        _say_rest(len(changes), most)


def _say_rest(count: int, shown: int = MOST_SHOWN) -> None:
    if count > shown:
        say(f"… and {count - shown:,} more; see --json.")


def _project_unless_folders(
    folder: Path, *names: str | None
) -> AbstractContextManager[Workspace | None]:
    """Open the project unless every release is given as a folder, so that none is needed to verify."""
    from gold.releases import SUMS

    has_project = (folder / "council.toml").exists()
    if all(name and (not has_project or Path(name, SUMS).exists()) for name in names):
        return nullcontext()
    return open_project(folder)
