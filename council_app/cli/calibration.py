"""This module defines the commands `judges calibrate` and `policy suggest`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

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
from council_app.wording import dollars

if TYPE_CHECKING:
    from council_app.running.calibration import Calibration
    from metrics.calibration.grades import Grades, JudgeMarks, Share

app = typer.Typer()
policy = typer.Typer(no_args_is_help=True)


@app.command()
def calibrate(
    trials: Annotated[
        int,
        typer.Option(
            min=1, metavar="N", help="Run this many trials. Each is one call to each judge."
        ),
    ] = 100,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives other trials.")] = 0,
    dry_run: Annotated[bool, flag("dry-run", "Say what it would cost, and call no judge.")] = False,
    offline: Annotated[
        bool, flag("offline", "Grade the stored answers, and call no judge.")
    ] = False,
    budget: Annotated[
        float | None, typer.Option(min=0, metavar="USD", help="Never spend more than this.")
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Make up to N calls at once to each judge."),
    ] = None,
    no_check: NoCheck = False,
    yes: Yes = False,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Plant faults beside objects on which the raters agree, and see which the judges catch."""
    from council_app.cli.running import run_watched
    from council_app.running import calibration

    with open_project(folder, dry_run=dry_run) as project:
        if dry_run:
            estimate = calibration.estimate(project, trials=trials, seed=seed)
            if as_json:
                show_json(estimate)
            else:
                prices = [(seat["model"], seat["all_seats"]) for seat in estimate["seats"]]
                prices.append(("Total", estimate["all_seats"]))
                rows = [[name, price["calls"], dollars(price["usd"])] for name, price in prices]
                show_table(["Seat", "Calls", "Cost"], rows)
            say_next("the same command without --dry-run.")
            return
        result = calibration.calibrate(
            project,
            trials=trials,
            seed=seed,
            run=partial(run_watched, yes=yes, cassettes="calibration/cassettes"),
            offline=offline,
            budget=budget,
            concurrency=concurrency,
            check=not no_check,
        )
    if as_json:
        show_json(result)
    else:
        _show_calibration(result)
    if result["trials"] < trials:
        say(f"The objects on which the raters agree allow only {result['trials']:,} trials.")
    if not as_json:
        show(f"\nVerdict: {result['verdict']}")
    if result["unanswered"]:
        say(f"{result['unanswered']:,} of {result['trials']:,} trials lack an answer from a seat.")
        say_next("`council judges calibrate` once the seats can answer. Nothing is paid for twice.")
        raise typer.Exit(1)
    if wrong := result["wrong_gold"]:
        say_next(f"see why gold was wrong: `council explain -C calibration KEY`, as {wrong[0]!r}.")
    else:
        say_next("`council run --dry-run`, if these judges are good enough for your labels.")


def _show_calibration(result: Calibration) -> None:
    judges: dict[str, JudgeMarks] = {}
    for n, seat in enumerate(result["seats"]):
        judges[f"seat {n}"] = seat
        show(f"seat {n}: {seat['seat']}")
    if result["voters"] > 1:
        judges["council"] = result["council"]
    show(f"{result['trials']:,} trials on {result['images']:,} images; 95% intervals.\n")
    if not any(judge["overall"]["right"]["of"] for judge in judges.values()):
        return
    grades = list(result["council"]["overall"])

    def cells(marks: Grades) -> list[object]:
        return [marks["right"]["of"], *(_percent(marks[grade]) for grade in grades)]

    for title, parts in (
        ("Label", {who: judge["by_label"] for who, judge in judges.items()}),
        ("Fault", {who: judge["by_fault"] for who, judge in judges.items()}),
    ):
        rows = [
            [name if n == 0 else "", who, *cells(part[name])]
            for name in parts["seat 0"]
            for n, (who, part) in enumerate(parts.items())
        ]
        show_table([title, "Judge", "Trials", *map(str.title, grades)], rows, left=2)
    show_table(
        ["Overall", "Trials", *map(str.title, grades), "Kept the first shown"],
        [
            [who, *cells(judge["overall"]), _percent(lean) + (" leans" if lean["leans"] else "")]
            for who, judge in judges.items()
            if (lean := judge["kept_first"])
        ],
    )
    pairs = [
        ["{} and {}".format(*pair["seats"]), pair["of"], _percent(pair), f"{chance:.0%}"]
        for pair in result["wrong_together"]
        if (chance := pair["if_independent"]) is not None
    ]
    if pairs:
        show_table(["Seats", "Trials", "Wrong together", "If independent"], pairs)


def _percent(share: Share) -> str:
    low, high = share["interval"]
    return f"{share['share']:.0%} ({100 * low:.0f}–{100 * high:.0f})" if share["of"] else "–"


@policy.command()
def suggest(
    labels: Annotated[
        list[str] | None, typer.Argument(metavar="[LABEL]...", help="Compare only these labels.")
    ] = None,
    accept: Annotated[bool, flag("accept", "Add the pairs found to council.toml.")] = False,
    model: Annotated[
        str | None, text("Compare with this model, not all-MiniLM-L6-v2.", "NAME_OR_DIR")
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Propose accepted pairs: labels whose names and definitions mean nearly the same."""
    from council_app.data import label_pairs

    with open_project(folder) as project:
        model = model or label_pairs.MODEL
        result = label_pairs.suggest(project, labels or (), accept=accept, model=model)
    pairs = result["pairs"]
    if as_json:
        show_json(result)
    elif pairs:
        rows = [[*pair["labels"], pair["similarity"], pair["in_review"]] for pair in pairs]
        show_table(["Label", "Label", "Similarity", "Unresolved images with both"], rows, left=2)
    say(
        f"New pairs above {result['threshold']:.2f} among {result['labels']:,} labels, by "
        f"{result['model']}: {len(pairs):,}. They are {result['basis']}."
    )
    if result["accepted"]:
        say_next("`council run`: the pairs are now in council.toml.")
    elif pairs:
        say_next("for each pair that names one thing, `council policy suggest A B --accept`.")
    else:
        say_next("list any pairs that you know of under [semantic] in council.toml.")
