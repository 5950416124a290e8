"""This module defines the command `finish`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from council_app.cli.options import DryRun, flag, text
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
from council_app.wording import listed, some

if TYPE_CHECKING:
    from council_app.finishing import FinishResult

app = typer.Typer()

_BUSY = {"audit": "in an audit", "editor": "in someone's editor", "judges": "before the judges now"}


@app.command()
def finish(
    dry_run: DryRun = False,
    min_chance: Annotated[
        float | None,
        text("Leave a question open if its suggestion's chance is under P, from 0 to 1.", "P"),
    ] = None,
    undo: Annotated[bool, flag("undo", "Reopen the questions that took their suggestion.")] = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Stop reviewing: every open question takes its suggestion, and is marked so.

    The suggestions are learnt from people's answers, which always win over them. The questions stay
    on the page, and finishing again takes the newer suggestions.
    """
    from council_app.finishing import finish

    with open_project(folder, dry_run=dry_run) as project:
        result = finish(project, dry_run=dry_run, min_chance=min_chance, undo=undo)
    if as_json:
        show_json(result)
    elif undo:
        verb = "Would open" if dry_run else "Opened"
        show(f"{verb} {some(result['reopened'], 'question')} again.")
    else:
        _show(result)
    _say_what_was_left(result, undo)
    say_next(_next_step(result, undo))


def _show(result: FinishResult) -> None:
    if not (accepted := result["accepted"]):
        is_open = result["left_open"] or result["passed_over"]
        show(
            "No question takes its suggestion."
            if is_open
            else "No question between raters is open."
        )
        return
    verb = "Would accept" if result["dry_run"] else "Accepted"
    show(
        f"{verb} {some(accepted, 'suggestion')}: {result['kept']:,} to keep and "
        f"{result['dropped']:,} to drop."
    )
    if (wrong := result["expected_wrong"]) is None:
        show(
            "They follow the raters' majority. It takes "
            f"{some(result['answers_needed'], 'more answer')}, not counting spot checks, to "
            "estimate how many are wrong."
        )
    else:
        show(f"The model's own estimate is that about {wrong:,.0f} of them are wrong.")


def _say_what_was_left(result: FinishResult, undo: bool) -> None:
    why = result["why_open"]
    if count := why.get("tie"):
        say(
            f"Left open: {some(count, 'tie')} between two raters. It takes "
            f"{some(result['answers_needed'], 'more answer')}, not counting spot checks, to learn "
            "how to break a tie."
        )
    if count := why.get("unsure"):
        say(f"Left open: {some(count, 'question')} below --min-chance.")
    if count := why.get("for_a_person"):
        say(f"Left open: {some(count, 'question')} that only a person may answer.")
    if (count := result["reopened"]) and not undo:
        say(f"Of those left open, {count:,} had taken a suggestion before.")
    if busy := result["passed_over"]:
        images = [f"{some(count, 'image')} {_BUSY[place]}" for place, count in busy.items()]
        say(f"Passed over: {listed(images)}. Run this again afterwards.")
    if count := result["open_doubts"]:
        say(f"A detector's {some(count, 'open doubt')} left the labels as they were drawn.")


def _next_step(result: FinishResult, undo: bool) -> str:
    if result["why_open"].get("tie"):
        return "answer some questions with `council serve`, and then `council finish` again."
    if result["dry_run"]:
        return "the same command without --dry-run."
    if (checks := result["spot_checks"]) and not undo:
        return (
            f"`council serve` opens on {some(checks, 'spot check')}, which measure how often the "
            "suggestions are wrong. Then `council release`."
        )
    return "`council status`."
