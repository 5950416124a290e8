"""This module defines the command `challenge`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from council_app.cli import options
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
from council_app.cli.score_tables import warn
from council_app.wording import DOUBTS, some

if TYPE_CHECKING:
    from council_app.detectors.challenge import ChallengeResult

app = typer.Typer()


@app.command()
def challenge(
    file: Annotated[str, typer.Argument(help="A file of predictions, or a stored run.")],
    model: Annotated[str | None, text("The detector's name; a run has its own.", "NAME")] = None,
    limit: Annotated[
        int | None, text("Ask about the N likeliest errors, however faint.", "N")
    ] = None,
    dry_run: Annotated[bool, flag("dry-run", "Count the questions, and change nothing.")] = False,
    format: options.Format = None,
    gold: options.IdsFile = None,
    image_ids: options.ImageIds = None,
    classes: options.ClassesFile = None,
    box: options.BoxLayout = None,
    score_second: options.ScoreSecond = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Find label errors in single annotations and imported gold, with a detector's output.

    Every image becomes gold as it was drawn, and each disagreement becomes a question.
    """
    from council_app.detectors.challenge import challenge

    with open_project(folder, dry_run=dry_run) as project:
        result = challenge(
            project,
            file,
            model=model,
            limit=limit,
            dry_run=dry_run,
            format=format,
            gold=gold,
            image_ids=image_ids,
            classes=classes,
            box=box,
            score_second=score_second,
        )
    (show_json if as_json else _show)(result)
    _say_what_was_left_out(result)
    if dry_run:
        say_next("the same command without --dry-run.")
    elif result["questions"]:
        say_next("`council run` asks the judges, and `council serve` a person, likeliest first.")
    else:
        say_next("`council status`.")


def _show(result: ChallengeResult) -> None:
    show(
        f"{result['model']} was held against {some(result['images'], 'image')}. It raises no doubt "
        f"on {result['agreed']:,}, and {some(result['questions'], 'question')} on the others. "
        f"The images {'would be' if result['dry_run'] else 'are'} gold as drawn, until an answer "
        "changes them.\n"
    )
    if result["questions"]:
        show_table(["Doubt", "Questions"], [(DOUBTS[k], n) for k, n in result["kinds"].items()])
        show_table(
            ["Image", "Doubt", "Drawn", "Detected"],
            [(d["key"], DOUBTS[d["kind"]], d["label"], d["detected"]) for d in result["likeliest"]],
            title="The likeliest errors",
            left=4,
        )


def _say_what_was_left_out(result: ChallengeResult) -> None:
    if count := result["beyond_limit"]:
        say(
            f"Beyond the limit: {some(count, 'doubt')}. Each leaves the label as it was drawn, and "
            "is counted as open, until a higher --limit asks it."
        )
    elif count := result["faint"]:
        say(
            f"Not asked: {some(count, 'faint detection')}. With a --limit above "
            f"{result['questions']:,}, the likeliest of them are."
        )
    if count := result["unchecked_boxes"]:
        blind = result["blind_labels"]
        labels = ", ".join(blind[:8]) + (" and others" if len(blind) > 8 else "")
        why = f"The detector cannot see {labels}." if blind else "They are crowds, or difficult."
        say(f"Marked unchecked: {some(count, 'box')}. {why}")
    if count := result["not_covered"]:
        say(f"Not in the predictions, and left as they were: {some(count, 'image')}.")
    if count := result["kept"]:
        say(
            f"Left with an earlier challenge, on which answers or ballots rest: {some(count, 'image')}."
        )
    warn(result["warnings"])
