"""All commands share two options, and these ways to print, in which users' text stays text."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from council_app.workspace import Workspace

Folder = Annotated[Path, typer.Option("-C", metavar="DIR", help="The project's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value on stdout.")]
HERE = Path()
LONGEST_FIGURE = 16

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def open_project(folder: Path, *, create: bool = False, dry_run: bool = False) -> Workspace:
    from council_app.workspace import Workspace

    if create and not (folder / "council.toml").exists():
        return Workspace.init(folder)
    return Workspace(folder, upgrade=not dry_run)


def as_typed(argument: str) -> str:
    """Repair a key or a name that an ASCII locale has passed on with its other letters as bytes."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def plain(text: object) -> str:
    """Spell out the control characters in a text, so that a label cannot steer the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def show(text: object = "") -> None:
    """Print a result on stdout."""
    print(plain(text))


def say(text: object) -> None:
    """Print a message on stderr."""
    sys.stdout.flush()
    print(plain(text), file=sys.stderr)


def say_next(step: str) -> None:
    say(f"Next: {step}")


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def show_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "", left: int = 1
) -> None:
    """Print a table whose first `left` columns are text, and the rest figures. None is a dash."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [list(map(_cell, row)) for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for n, header in enumerate(headers):
        # On a narrow terminal it is the text that folds, and never a figure.
        is_figure = n >= left and all(len(row[n]) <= LONGEST_FIGURE for row in cells if row[n:])
        table.add_column(
            Text(plain(header)),
            justify="left" if n < left else "right",
            overflow="fold",
            no_wrap=is_figure,
        )
    for row in cells:
        table.add_row(*map(Text, row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    if title:
        console.print(Text(plain(title), style="bold"))
    console.print(table)
    console.print()


def _cell(value: object) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else plain(value)
