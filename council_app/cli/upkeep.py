"""This module defines `labels`, `raters rename`, `exclude` and `include`, `remove` and `history`."""

from __future__ import annotations

import sys
from pathlib import Path
from shlex import join
from typing import TYPE_CHECKING, Annotated

import typer

from council.errors import CouncilError
from council_app.cli.options import DRY_RUN_DONE, DryRun
from council_app.cli.output import (
    HERE,
    AsJson,
    Folder,
    as_typed,
    open_project,
    say,
    say_next,
    show,
    show_json,
    show_table,
)
from council_app.wording import listed, some

if TYPE_CHECKING:
    from council_app.data.exclusions import RaterChange
    from council_app.data.removal import Removed

app, labels, raters = typer.Typer(), typer.Typer(no_args_is_help=True), typer.Typer()
Raters = Annotated[list[str], typer.Argument(metavar="NAME...", help="Names or pseudonyms.")]
_MOST_PATHS = 5
"""The history's table names this many of an import's paths, and `--json` names all."""


@labels.command("list")
def list_(folder: Folder = HERE, as_json: AsJson = False) -> None:
    """List the labels, with their images and gold boxes."""
    from council_app.data.labels import list_labels

    with open_project(folder) as project:
        listing = list_labels(project)
    if as_json:
        show_json(listing)
        return
    rows = [
        [label["name"], ", ".join(label["former_names"]), label["images"], label["gold_boxes"]]
        for label in listing["labels"]
    ]
    show_table(["Label", "Formerly", "Images", "Gold boxes"], rows, left=2)
    for group in listing["similar"]:
        show(f"These differ only in case or spacing: {', '.join(map(repr, group))}.")
    if listing["similar"]:
        say_next("`council labels rename OLD NEW` merges two labels that are one.")


@labels.command()
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The present name.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The new name, or one to merge into.")],
    dry_run: DryRun = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Rename a label, or merge it into another. Reviews, answers and ballots are kept."""
    from council_app.data.labels import rename_label

    with open_project(folder, dry_run=dry_run) as project:
        done = rename_label(project, old, new, dry_run=dry_run)
    if as_json:
        show_json(done)
    elif not dry_run:
        show(f"{done['old']!r} is now {done['new']!r}, in the gold and in later imports.")
    if dry_run:
        say(DRY_RUN_DONE)


@raters.command("rename")
def rename_rater(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The present name.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The new name, or one to merge into.")],
    dry_run: DryRun = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Rename a rater, or merge two names of one person. Renaming NEW back to OLD undoes it."""
    from council_app.data import rater_renames

    with open_project(folder, dry_run=dry_run) as project:
        done = rater_renames.rename_rater(project, as_typed(old), as_typed(new), dry_run=dry_run)
    if as_json:
        show_json(done)
    elif done["undone"] and not dry_run:
        show(f"{done['new']} is no longer taken for {done['old']}.")
    elif not dry_run:
        show(f"{done['old']} is now {done['new']}, in the project and in later imports.")
        say(f"To undo it: council raters rename {join([done['new'], done['old']])}")
    if dry_run:
        say(DRY_RUN_DONE)


@raters.command()
def exclude(
    names: Raters, dry_run: DryRun = False, folder: Folder = HERE, as_json: AsJson = False
) -> None:
    """Take raters' work out of every image. Completed reviews still count."""
    from council_app.data.exclusions import exclude_rater

    with open_project(folder, dry_run=dry_run) as project:
        _show_rater(exclude_rater(project, list(map(as_typed, names)), dry_run=dry_run), as_json)


@raters.command()
def include(
    names: Raters, dry_run: DryRun = False, folder: Folder = HERE, as_json: AsJson = False
) -> None:
    """Put excluded raters' work back."""
    from council_app.data.exclusions import include_rater

    with open_project(folder, dry_run=dry_run) as project:
        _show_rater(include_rater(project, list(map(as_typed, names)), dry_run=dry_run), as_json)


def _show_rater(done: RaterChange, as_json: bool) -> None:
    state = "excluded" if done["excluded"] else "included"
    who = f"{listed(done['names'])} {'are' if done['names'][1:] else 'is'}"
    if as_json:
        show_json(done)
    elif not done["changed"]:
        show(f"{who} {state} already.")
    elif not done["dry_run"]:
        show(f"{who} {state}. In releases, they are {listed(done['pseudonyms'])}.")
    if done["dry_run"]:
        say(DRY_RUN_DONE)
    elif done["changed"]:
        say_next("`council status` shows what is gold now.")


@app.command()
def remove(
    keys: Annotated[list[str], typer.Argument(metavar="KEY...", help="The images' keys.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    dry_run: DryRun = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Erase images from the project, with their annotations, reviews and ballots, for good."""
    from council_app.data.removal import remove_images

    with open_project(folder, dry_run=dry_run) as project:
        if not (yes or dry_run):
            remove_images(project, keys, dry_run=True)
            if not (sys.stdin.isatty() and typer.confirm("It cannot be undone. Erase?", err=True)):
                raise CouncilError("nothing was erased. It cannot be undone, so it needs --yes")
        done = remove_images(project, keys, dry_run=dry_run)
    (show_json if as_json else _show_removed)(done)
    if dry_run:
        say(DRY_RUN_DONE)


def _show_removed(done: Removed) -> None:
    if not done["dry_run"]:
        show(
            f"Removed {some(len(done['keys']), 'image')}. Later imports leave out what was removed."
        )
    lists = {
        f"Copies and pages that {'would be' if done['dry_run'] else 'were'} deleted": done["files"],
        "Still in these releases, which never change": done["releases"],
        "Still in these prediction runs, which never change": done["prediction_runs"],
        "The same picture is still in the project as": done["same_picture"],
        "Your own files, which council leaves alone, as it does your exports": done["pictures"],
        "Not known to be pages of council, so left alone; see whether they show it": done[
            "other_files"
        ],
    }
    for title, items in lists.items():
        if items:
            show("\n  ".join([f"{title}:", *items]))


@app.command()
def history(folder: Folder = HERE, as_json: AsJson = False) -> None:
    """List the imports, renames, exclusions, removals and splits, oldest first."""
    from council_app.data.changes import list_changes

    with open_project(folder) as project:
        changes = list_changes(project)
    if as_json:
        show_json({"changes": [change._asdict() for change in changes]})
        return
    rows: list[list[object]] = []
    for change in changes:
        rows.append(
            [change.number, change.at[:16].replace("T", " "), change.summary, change.images]
        )
        paths = [_nearby(folder / path) for path in change.paths[:_MOST_PATHS]]
        if more := change.paths[_MOST_PATHS:]:
            paths.append(f"and {len(more):,} more")
        rows += [["", "", f"  {path}", ""] for path in paths]
    show_table(["No.", "When (UTC)", "Change", "Images"], rows, left=3)


def _nearby(path: Path) -> str:
    """Shorten a path that lies in the current folder."""
    absolute, here = path.absolute(), Path.cwd()
    return str(absolute.relative_to(here) if absolute.is_relative_to(here) else absolute)
