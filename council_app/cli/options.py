"""Several commands share these options, and these short forms for declaring an option."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def text(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


def flag(name: str, help: str) -> Any:
    return typer.Option(f"--{name}", help=help)


Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending.")]
NoCheck = Annotated[bool, flag("no-check", "Skip the check that each judge can see pictures.")]
DryRun = Annotated[bool, flag("dry-run", "Say what it would do, and change nothing.")]
DRY_RUN_DONE = "Nothing was changed: this was a dry run."
SPLIT_HELP = "Score this split, or `all`. By default it is validation, or else test."

# These options say how a file of predictions is read.
Format = Annotated[str | None, text("The format: coco, jsonl, csv or yolo.", "F")]
IdsFile = Annotated[Path | None, text("The COCO file whose IDs the results use.", "FILE")]
ImageIds = Annotated[
    Literal["coco", "names"] | None,
    typer.Option(help="Whether image_id is a COCO file's, or is made of the picture's name."),
]
ClassesFile = Annotated[Path | None, text("The list of class names, for numbered classes.", "FILE")]
BoxLayout = Annotated[
    Literal["cxcywh", "xywh", "xyxy", "polygon"] | None,
    typer.Option("--box", help="What the numbers in a row of text, or in a bbox, are."),
]
ScoreSecond = Annotated[bool, flag("score-second", "In rows of text, the score follows the class.")]
