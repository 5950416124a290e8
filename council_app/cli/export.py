"""This module defines the commands `export` and `split`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from council.errors import CouncilError
from council_app import wording
from council_app.cli.options import DryRun, flag, text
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
from council_app.wording import some
from gold.formats.writers import EXPORTS, FORMATS

if TYPE_CHECKING:
    from council_app.data.exports import Exported
    from council_app.data.rework import Rework

app = typer.Typer()

_OUTPUT = "Write to this file or folder. A name that ends in .zip or .gz is packed."
_URL = "How Label Studio finds a picture, with {name} for the image's name."
_GROUP_BY = (
    "Keep images together by their names: video (the name up to the frame's number), folder, a "
    "regular expression, or none."
)
_LINKED = (
    "Put the held images, which link two splits, in this one. With `together`, move all that is "
    "linked into one split."
)


@app.command()
def export(
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="PATH", help=_OUTPUT)
    ] = None,
    format: Annotated[
        str | None, typer.Option(metavar="F", help=f"One of {', '.join(FORMATS)}. [default: jsonl]")
    ] = None,
    release: Annotated[
        str | None, text("Write this sealed release, not the current gold.", "ID")
    ] = None,
    with_removed: Annotated[
        bool, flag("with-removed", "Export a release even if it holds an image that was removed.")
    ] = False,
    names: Annotated[
        bool, flag("names", "Use the annotators' own names, and withhold nothing.")
    ] = False,
    pictures: Annotated[bool, typer.Option(help="Copy the pictures into a folder.")] = True,
    shapes: Annotated[bool, typer.Option(help="Keep polygons, masks and rotation.")] = True,
    one_file: Annotated[
        bool, flag("one-file", "Write no extra file for each COCO split or CVAT video.")
    ] = False,
    rework: Annotated[
        bool, flag("rework", "Write the unresolved images as tasks for another rater.")
    ] = False,
    min_raters: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Rework images with under N raters.")
    ] = None,
    rater: Annotated[
        str | None, text("Rework the images that this rater labelled.", "NAME")
    ] = None,
    image_url: Annotated[str | None, typer.Option(metavar="TEMPLATE", help=_URL)] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Write the gold for other tools, or tasks for another rater."""
    if image_url is not None and "{name}" not in image_url:
        raise CouncilError("--image-url needs {name}, as in https://example.com/pictures/{name}")
    with open_project(folder) as project:
        redacts = project.settings.redact and pictures
        if rework or min_raters or rater is not None:
            from council_app.data.rework import LOCAL_FILES, export_rework

            if release:
                raise CouncilError("--rework is for the project as it is now, not for a release")
            tasks = export_rework(
                project,
                output,
                format=format
                or ("csv" if output and output.suffix.lower() == ".csv" else "label-studio"),
                rater=rater and as_typed(rater),
                min_raters=min_raters,
                with_pictures=pictures,
                image_url=image_url or LOCAL_FILES,
            )
            return _show_rework(tasks, as_json)
        from council_app.data import exports

        exported = exports.export(
            project,
            output,
            format=format or "jsonl",
            release=release,
            with_removed=with_removed,
            names=names,
            with_pictures=pictures,
            with_shapes=shapes,
            one_file=one_file,
            image_url=image_url or "{name}",
        )
    (show_json if as_json else _show_export)(exported)
    if redacts and EXPORTS[exported["format"]].is_folder:
        say("This project redacts, so no picture is copied; `council redact -o DIR` makes some.")
    return _advise(exported)


def _show_export(exported: Exported) -> None:
    from gold.privacy import describe

    left, where = exported["left_out"], ", ".join(exported["files"])
    gold = exported["images"] + left["no_size"] + len(exported["held"])
    if line := wording.leaves_out(gold, left["unresolved"], left["unusable"], left["controls"]):
        show(line)
    show(
        f"Wrote {some(exported['images'], 'image')} and {some(exported['boxes'], 'box')} "
        f"to {where}, as {exported['format']}."
    )
    if len(exported["splits"]) > 1:
        show(f"Splits: {', '.join(f'{n:,} {split}' for split, n in exported['splits'].items())}.")
    if held := exported["held"]:
        show(f"Held out for linking two splits: {some(len(held), 'image')}, such as {held[0]}.")
    for what, count in exported["changed"].items():
        show(f"Not as it was in {exported['format']}: {count:,} {what}.")
    if exported["withheld"]:
        show(f"Withheld: {describe(exported['withheld'])}.")


def _advise(exported: Exported) -> None:
    from gold.formats.writers.base import split_folder

    left_out, format = exported["left_out"], exported["format"]
    if missing := exported["pictures_missing"]:
        say(f"{missing:,} pictures are missing or changed, and were not copied.")
    if left_out["no_size"]:
        say(f"{left_out['no_size']:,} gold images are left out: {format} needs their size.")
        say_next("import again with --images DIR, and export once more.")
        raise typer.Exit(1)
    empty = sorted({"train", "val"} - set(map(split_folder, exported["splits"])))
    if EXPORTS[format].needs_splits and empty:
        say(f"No image is in the split {' or '.join(empty)}, so a trainer cannot use this yet.")
        again = "release and export" if exported["release"] else "export"
        say_next(f"`council split` gives the images their splits; then {again} again.")
    elif exported["release"]:
        say_next("`council predictions add FILE --model NAME` stores a detector's results.")
    elif left_out["unresolved"]:
        say_next("`council status` says what the unresolved images wait for.")
    else:
        say_next("`council release` seals this gold, so that detectors can be scored against it.")


def _show_rework(tasks: Rework, as_json: bool) -> None:
    if as_json:
        show_json(tasks)
    elif tasks["files"]:
        show(f"Wrote {tasks['images']:,} tasks to {tasks['files'][0]}, as {tasks['format']}.")
    if not tasks["files"]:
        say("No image needs rework, so nothing was written.")
        return
    if tasks["pictures_missing"]:
        say(f"{tasks['pictures_missing']:,} pictures are missing, and were not copied.")
    if tasks["format"] == "cvat":
        how = "import it into a CVAT project as a data set, in the format CVAT 1.1"
        how += ". The rater tags an image 'nothing here' if it has nothing to box"
    elif tasks["format"] == "csv":
        how = "have a rater add a row for each box, and their name on each image that they look at"
    else:
        how = f"make a Label Studio project with {tasks['files'][1]}, and import the tasks"
    say_next(f"{how}. `council import FILE` brings the new rater's work back.")


@app.command()
def split(
    train: Annotated[float | None, text("The share for training. [default: 0.8]", "SHARE")] = None,
    val: Annotated[float | None, text("The share for validation. [default: 0.1]", "SHARE")] = None,
    test: Annotated[float | None, text("The share for testing. [default: 0.1]", "SHARE")] = None,
    seed: Annotated[int | None, text("Draw with this seed. [default: 0]", "N")] = None,
    group_by: Annotated[str | None, text(_GROUP_BY, "HOW")] = None,
    linked: Annotated[str | None, text(_LINKED, "SPLIT")] = None,
    reset: Annotated[
        bool, flag("reset", "Draw again for images that have a split already.")
    ] = False,
    dry_run: DryRun = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Give the images their splits, balanced by label. Later images get theirs in the same way."""
    from council_app import splitting

    with open_project(folder, dry_run=dry_run) as project:
        result = splitting.split(
            project,
            train=train,
            val=val,
            test=test,
            seed=seed,
            group_by=group_by,
            linked=linked,
            reset=reset,
            dry_run=dry_run,
        )
    if as_json:
        show_json(result)
    else:
        rows = [
            (name, count, result["gold"].get(name, 0)) for name, count in result["splits"].items()
        ]
        show_table(["Split", "Images", "Gold so far"], rows)
        verb = "Would give" if dry_run else "Gave"
        show(f"{verb} {result['assigned']:,} images a split; {result['kept']:,} keep theirs.")
    if result["grouped"]:
        say(
            f"{result['grouped']:,} images are in groups, such as videos or copies, that stay together."
        )
    if result["moved"]:
        say(f"{result['moved']:,} changed sides, to join the rest of their group.")
    if result["held"]:
        say_next("`council split --json` lists the held images, and --linked decides on them.")
    elif result["kept"] and not (result["assigned"] or result["moved"]):
        say_next("`council split --reset` draws again, and moves images between the splits.")
    elif not dry_run:
        say_next("`council export --format yolo` writes a data set to train on.")
