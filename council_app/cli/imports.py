"""This module defines the command `import`."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from shlex import join
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from council_app.cli.options import DRY_RUN_DONE, DryRun, flag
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
    from gold.formats.ledger import Imported

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files, folders or archives.")
    ],
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder of pictures.")
    ] = None,
    format: Annotated[
        str | None, typer.Option(metavar="F", help="The format, such as coco. Detected by default.")
    ] = None,
    as_gold: Annotated[bool, flag("as-gold", "Read one set of labels as existing gold.")] = False,
    annotator: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Whose work it is: once for all, or once for each PATH."),
    ] = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace",
            help="The files are all the work of the people in them: withdraw the rest of theirs.",
        ),
    ] = False,
    yes: Annotated[
        bool, flag("yes", "Let --replace withdraw half or more of someone's work.")
    ] = False,
    human: Annotated[bool, flag("human", "Accept boxes with scores as a person's work.")] = False,
    restore: Annotated[bool, flag("restore", "Let images back in that `remove` took out.")] = False,
    dry_run: DryRun = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Read annotations. Where a format names no annotator, each PATH is one."""
    from council_app.data.imports import import_paths

    with ExitStack() as stack:
        if dry_run and not (folder / "council.toml").exists():
            folder = Path(stack.enter_context(TemporaryDirectory()))
        project = stack.enter_context(open_project(folder, create=True, dry_run=dry_run))
        imported = import_paths(
            project,
            paths,
            images=images,
            format=format,
            as_gold=as_gold,
            annotators=annotator or (),
            replace=replace,
            yes=yes,
            human=human,
            restore=restore,
            dry_run=dry_run,
        )
        has_judges = bool(project.settings.judges)
    (show_json if as_json else _show_ledger)(imported)
    if dry_run:
        say(DRY_RUN_DONE)
    elif 2 * imported["single"] > imported["images"]:
        say_next(
            "import a second rater's work, or check this one's against a detector with "
            "`council challenge FILE --model NAME`."
        )
    elif has_judges:
        say_next("`council run --dry-run` settles what the rules can, and prices the rest.")
    else:
        say_next("`council status` settles what the rules can, and says what is left.")


def _show_ledger(ledger: Imported) -> None:
    for source in ledger["sources"]:
        show(f"Read {source['path']} as {source['format']}.")
    names = ledger["annotator_names"]
    first_names = ", ".join(names[:6]) + (", …" if len(names) > 6 else "")
    lines = {
        "images": "{new:,} new, {changed:,} changed, {unchanged:,} unchanged".format_map(ledger),
        "annotators": first_names,
        "annotations": "kept of {read[annotations]:,} read; {saw_nothing:,} saw nothing, "
        "{gold:,} are existing gold".format_map(ledger),
        "boxes": "kept of {read[boxes]:,} read".format_map(ledger),
    }
    for name, detail in lines.items():
        show(f"{dict(ledger)[name]:>10,} {name:<12} {detail}".rstrip())
    if ledger["left_out"]:
        show("Left out:")
    for entry in ledger["left_out"]:
        what = "" if entry["what"] == "other" else f"{entry['what']}: "
        show(f"{entry['count']:>10,} {what}{entry['cause']}\n{'':>11}e.g. {entry['example']}")
    if ledger["notes"]:
        show("Notes:")
    for note in ledger["notes"]:
        show(f"{note['count']:>10,} {note['cause']}\n{'':>11}e.g. {note['example']}")
    for labels in ledger["similar_labels"]:
        show(
            f"The labels {' and '.join(map(repr, labels))} differ only in case or spacing. If they "
            f"are one, merge them: council labels rename {join([labels[0], labels[-1]])}"
        )
