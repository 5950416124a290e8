"""This module defines the command `run`."""

from __future__ import annotations

import signal
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from council.errors import CouncilError
from council.methods import METHODS
from council_app.cli.options import NoCheck, Yes, flag, text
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
from council_app.cli.project import show_census
from council_app.wording import dollars, some

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

    from council_app.running.results import CallSummary, Estimate, Price, RunProgress, RunResult
    from council_app.workspace import Workspace

app = typer.Typer()

ASK_ABOVE_USD = 5.0
LOG_EVERY = 30.0
"""With no terminal to draw a bar in, a line of progress is printed every so many seconds."""


@app.command()
def run(
    dry_run: Annotated[bool, flag("dry-run", "Show the price, and what would be sent.")] = False,
    offline: Annotated[bool, flag("offline", "Use the rules and stored ballots only.")] = False,
    replay: Annotated[
        str | None, text("Use a cassette's ballots, and call no judge.", "RUN_OR_FILE")
    ] = None,
    reask: Annotated[bool, flag("reask", "Pay for new ballots in place of stored ones.")] = False,
    budget: Annotated[float | None, text("Spend no more than this.", "USD")] = None,
    early_stop: Annotated[
        bool, flag("early-stop", "Ask the most expensive judge only when it is needed.")
    ] = False,
    no_check: NoCheck = False,
    limit: Annotated[int | None, text("Ask about this many images at most.", "N")] = None,
    concurrency: Annotated[
        int | None, text("Make up to N calls at once to each judge.", "N")
    ] = None,
    route: Annotated[
        str | None, text("Call the preset judges through openrouter or deepinfra.", "NAME")
    ] = None,
    yes: Yes = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Settle what the rules can, and ask the judges about the rest."""
    from council_app import running
    from council_app.running.seats import lacks_every_key

    scope: dict[str, Any] = {
        "reask": reask,
        "limit": limit,
        "concurrency": concurrency,
        "route": route,
    }
    if dry_run and replay is not None:
        raise CouncilError("--replay costs nothing, so it has no --dry-run")
    with open_project(folder, dry_run=dry_run) as project:
        keyless = lacks_every_key(project)
        if dry_run:
            estimate = running.estimate(project, preview=project.folder / "dry-run.html", **scope)
            (show_json if as_json else show_estimate)(estimate)
            _say_after_dry_run(estimate, keyless)
            return
        result = run_watched(
            project,
            yes=yes,
            offline=offline,
            replay=replay,
            budget=budget,
            early_stop=early_stop,
            check=not no_check,
            **scope,
        )
    if as_json:
        show_json(result)
    else:
        show_census(result["status"])
    if replay is not None:
        say(f"Replayed {some(result['replayed'], 'ballot')}.")
    for why, count in result["incompatible"].items():
        say(f"Refused {some(count, 'ballot')}: {why}.")
    _say_what_waits(result["status"]["reasons"])
    say_next(_next_step(result, keyless))
    raise typer.Exit(0 if result["finished"] else 1)


def run_watched(
    project: Workspace, *, yes: bool = False, cassettes: str = "cassettes", **options: Any
) -> RunResult:
    """Run the judges with a progress bar, asking first if it is costly, and print a summary."""
    from council_app import running

    def confirm(estimate: Estimate) -> bool:
        plan = estimate["early_stop" if options.get("early_stop") else "all_seats"]
        usd = plan["usd"] or sum(seat["all_seats"]["usd"] or 0 for seat in estimate["seats"])
        if (budget := options.get("budget")) is not None:
            usd = min(usd, budget)
        question = f"Ask about {some(estimate['images'], 'image')}, for about {dollars(usd)}?"
        trivial = usd <= ASK_ABOVE_USD and not estimate["paid_before"]["images"]
        return trivial or typer.confirm(question, err=True)

    if project.settings.redact and not (options.get("offline") or options.get("replay")):
        say("Any picture that `council redact` has not yet copied is redacted first.")
    asks = not yes and sys.stdin is not None and sys.stdin.isatty()
    with _progress_bar() as watch, _term_as_interrupt():
        result = running.run(
            project,
            confirm=confirm if asks else None,
            watch=watch,
            stop=threading.Event(),
            **options,
        )
    say_calls(result, cassettes)
    return result


@contextmanager
def _term_as_interrupt() -> Iterator[None]:
    """Treat a scheduler's SIGTERM like Ctrl-C, which lets the answers in flight land."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _progress_bar() -> Iterator[Callable[[RunProgress], None]]:
    """Yield a function that shows progress.

    The bar appears with the first report, and so after any question, and only if a judge is called.
    """
    bar: Bar | None = None
    logged, has_said_waiting = time.monotonic(), False

    def watch(now: RunProgress) -> None:
        nonlocal bar, logged, has_said_waiting
        done, total, left = now["images_done"], now["images"], now["seconds_left"]
        line = f"{done:,} of {some(total, 'image')}"
        line = f"Learning from {line}" if now["learning"] else f"{line}, {dollars(now['cost_usd'])}"
        line += "" if left is None else f", {_duration(left)} left"
        if now["stopping"] and now["in_flight"] and not has_said_waiting:
            has_said_waiting, answers = True, some(now["in_flight"], "answer")
            say(f"Waiting for {answers} in flight. Ctrl-C again gives them up.")
        if bar is None and sys.stderr.isatty():
            bar = stack.enter_context(_new_bar())
        if bar is not None:
            bar.update(bar.task_ids[0], total=total, completed=done, description=line)
        elif time.monotonic() >= logged + LOG_EVERY:
            logged = time.monotonic()
            say(line)

    with ExitStack() as stack:
        yield watch


def _new_bar() -> Bar:
    from rich import console, progress

    columns = progress.SpinnerColumn(), progress.BarColumn(30), "{task.description}"
    bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
    bar.add_task("")
    return bar


def _duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def say_calls(asked: CallSummary, cassettes: str = "cassettes") -> None:
    """Say what was paid for, and what went wrong. Seats stopped for one reason share a line."""
    if asked["calls"]:
        ballots = sum(seat["ballots"] for seat in asked["seats"])
        where = f", in {cassettes}/{asked['run_id']}.jsonl" if asked["run_id"] else ""
        unsure = asked["unconfirmed_usd"]
        more = f" Calls that reported no cost may add up to {dollars(unsure)}." if unsure else ""
        paid = f"{some(asked['calls'], 'call')} for {dollars(asked['cost_usd'])}"
        say(f"{paid}: {some(ballots, 'ballot')}{where}.{more}")
    stopped_by_cause = defaultdict(list)
    for seat in asked["seats"]:
        model = seat["model"]
        if seat["abstained"]:
            say(f"{model} abstained on {seat['abstained']:,} of {some(seat['ballots'], 'image')}.")
        if why := seat["stopped"]:
            stopped_by_cause["Stopped" if seat["calls"] else "Cannot ask", why].append(model)
        elif seat["failed"]:
            images = some(seat["failed"], "image")
            say(f"{model} cast no ballot on {images}: {seat['last_failure']}.")
    for (verb, why), models in stopped_by_cause.items():
        who = "the judges" if len(models) == len(asked["seats"]) else ", ".join(models)
        say(f"{verb} {who}: {why}.")


def _say_what_waits(reasons: dict[str, int]) -> None:
    if waiting := reasons.get("awaiting_ballots"):
        say(f"Waiting for ballots: {some(waiting, 'image')}.")
    if waiting := reasons.get("not_redacted"):
        say(f"Waiting for `council redact`, or a paid run: {some(waiting, 'image')}.")
    _say_what_judges_cannot_decide(reasons)


def _say_what_judges_cannot_decide(reasons: dict[str, int]) -> None:
    from council.docket import MOST_CONTESTED, MOST_SHOWN

    if large := reasons.get("docket_too_large"):
        limit = f"over {MOST_CONTESTED} boxes in doubt, or {MOST_SHOWN:,} in all"
        say(f"Left to a person, with no call ({limit}): {some(large, 'image')}.")
    if advised := reasons.get("advice_only"):
        say(
            f"Advice makes no gold. It sorts the questions of {some(advised, 'image')} into likely "
            "keeps and likely drops, and informs `council finish`."
        )


def _next_step(result: RunResult, keyless: bool) -> str:
    from council_app.status import next_step

    if result["halted"] == "budget":
        return "the budget has no room for another image. Run again with a new --budget to go on."
    if result["halted"] == "interrupted":
        return "the same command goes on from here, and pays for nothing twice."
    failed = not (result["finished"] or result["halted"])
    if failed and not keyless and result["status"]["awaiting_ballots"]:
        return "put that right, and `council run` asks only for the ballots that are missing."
    return next_step(result["status"], keyless=keyless)


def show_estimate(estimate: Estimate) -> None:
    methods = [(METHODS[m].title, n) for m, n in estimate["methods"].items() if n]
    show_table(["So far", "Images"], [*methods, ("To ask the judges about", estimate["images"])])
    if not estimate["images"]:
        return

    def cells(price: Price) -> list[object]:
        tokens = price["input_tokens"], price["output_tokens"]
        return [price["calls"], *tokens, dollars(price["usd"]), _duration(price["seconds"])]

    headers = ["Seat", "Calls", "Tokens in", "Tokens out", "Cost", "Time"]
    plans: list[Literal["all_seats", "early_stop"]] = ["all_seats"]
    if estimate["early_stop_sample"] or estimate["early_stop"] != estimate["all_seats"]:
        plans.append("early_stop")
    for plan in plans:
        title = "All seats" if plan == "all_seats" else "With --early-stop"
        rows = [[seat["model"], *cells(seat[plan])] for seat in estimate["seats"]]
        show_table(headers, [*rows, ["Total", *cells(estimate[plan])]], title=title)
    if None not in (most := [seat["most_usd"] for seat in estimate["seats"]]) and any(most):
        total = dollars(sum(filter(None, most)))
        show(f"If every answer used all its max_tokens, all seats would cost {total}.")
    if measured := estimate["early_stop_sample"]:
        show(f"Early stop's share is as it was on the {some(measured, 'image')} voted on so far.")
    elif len(plans) > 1:
        show(
            "Early stop guesses that the cheapest quorum settles three images in four, and may save "
            "nothing. After a pilot (`council run --limit 20`), the share is measured."
        )


def _say_after_dry_run(estimate: Estimate, keyless: bool) -> None:
    from council_app.running.replays import repeat_warning

    if unredacted := estimate["reasons"].get("not_redacted"):
        say(f"Not counted until `council redact` has run: {some(unredacted, 'image')}.")
    _say_what_judges_cannot_decide(estimate["reasons"])
    if not estimate["images"]:
        say_next("the judges have nothing to be asked. `council status` shows what is left.")
        return
    if warning := repeat_warning(estimate["paid_before"]):
        say(f"Warning: {warning}")
    if labels := estimate["undefined_labels"]:
        say(
            f"With no definition, so judged by name alone: {', '.join(labels)}. Define them under "
            "[labels] in council.toml before you pay, since a later definition sets ballots aside."
        )
    if len(estimate["seats"]) == 1:
        say("One model alone makes no gold: its votes will sort the questions for a person.")
    if not estimate["preview"]:
        say_next("`council run` asks them.")
        return
    say(f"The prompt and panels of a few images are in {estimate['preview']}.")
    if keyless:
        say("No key is set. `council judges add builtin` seats two advisers that need none.")
    say_next("`council judges check` tries the seats, and `council run --budget USD` asks them.")
