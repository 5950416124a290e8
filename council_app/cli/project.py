"""This module defines the commands `demo`, `init`, `status` and `explain`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from council.methods import GOLD_METHODS, METHODS, REASONS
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
from council_app.wording import dollars, some

if TYPE_CHECKING:
    from metrics.census import Census

app = typer.Typer()
DEMO = Path("council-demo")


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new folder.")] = DEMO,
    as_json: AsJson = False,
) -> None:
    """Take a sample from import to report, with no key and no network."""
    from council_app.demo import make_demo

    say(
        "The sample is 40 drawn street scenes. Its raters, judges, reviewer and detectors are scripts."
    )
    made = make_demo(folder, say)
    if as_json:
        show_json(made)
    else:
        show()
        show_census(made["status"])
    at = f"-C {shlex.quote(str(folder))}"
    say_next(
        f"open {made['report']}; `council explain street-08 {at}` shows a vote, "
        f"and `council serve {at}` the review page."
    )


@app.command()
def init(folder: Folder = HERE) -> None:
    """Start a project, with a commented council.toml."""
    existed = (folder / "council.toml").exists()
    with open_project(folder, create=True) as project:
        say(f"{project.settings_path} {'is there already' if existed else 'is written'}.")
    say_next("define your labels in it, then `council import PATH --images DIR`.")


@app.command()
def status(folder: Folder = HERE, as_json: AsJson = False) -> None:
    """Say how much is gold, what is left, and what to do next."""
    from council_app import status as feature
    from council_app.running.seats import lacks_every_key

    with open_project(folder) as project:
        census = feature.status(project)
        keyless = lacks_every_key(project)
    (show_json if as_json else show_census)(census)
    say_next(feature.next_step(census, keyless=keyless))


@app.command()
def explain(
    key: Annotated[str, typer.Argument(help="The image's key.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PNG",
            help="Write the picture here, not to explanations/KEY.png.",
        ),
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Say why an image got its result, object by object, with a picture."""
    from council_app import explaining

    with open_project(folder) as project:
        explanation = explaining.explain(project, as_typed(key))
        output = explaining.write_picture(project, explanation, output)
    if as_json:
        show_json({**explanation, "picture": str(output)})
    else:
        show("\n".join(explaining.narrate(explanation)))
    say(f"The picture is {output}.")
    say_next("`council serve` opens any image, to settle or overrule it.")


def show_census(census: Census) -> None:
    """Print the counts of images, then what is left to do, how good the gold is, and the cost."""
    if census["images"]:
        _show_images(census)
        _show_standing(census)
    else:
        show("The project has no images yet.")


def _show_images(census: Census) -> None:
    """Print the tables of images, without their empty rows."""
    from metrics.census import not_gold

    gold, controls = census["gold"], census["populations"].get("control", {})
    rows: list[tuple[str, int]] = [("Gold", gold["images"])]
    for method in GOLD_METHODS:
        if images := census["methods"][method] - controls.get(method, 0):
            rows.append((f"  {METHODS[method].title}", images))
    rows += [(kind.capitalize(), images) for kind, images in not_gold(census).items()]
    show_table(["", "Images"], [*rows, ("All", census["images"])])
    if census["reasons"]:
        reasons = [(REASONS[why], images) for why, images in census["reasons"].items()]
        show_table(["Why unresolved", "Images"], reasons)
    if gold["negatives"]:
        show(f"Gold with no box, since nothing is there: {some(gold['negatives'], 'image')}.")
    if census["held_out"]:
        show(
            f"Held out of exports and releases: {some(census['held_out'], 'image')} that would link "
            "two splits. `council split --dry-run` says how to decide."
        )


def _show_standing(census: Census) -> None:
    from council import outlook
    from council.quality import judges_notice, sentences
    from council_app.status import one_more_rater

    if census["questions"]:
        show(f"Open questions: {census['questions']:,}.")
    if accepted := census["suggestions"]["accepted"]:
        show(f"Questions that took their suggestion, and can still be answered: {accepted:,}.")
    if census["questions"] or accepted:
        show(outlook.sentence(census["suggestions"]))
    if looks := census["second_looks"]:
        show(
            f"Second looks, where later raters contradict a person: {looks:,}. No gold waits for them."
        )
    if unanswered := census["spot_checks"]["unanswered"]:
        show(f"Spot checks to answer: {unanswered:,}.")
    if census["gold"]["images"]:
        show(" ".join(sentences(census["quality"])))
    failed = census["quality"]["failed_judges"]
    for line in filter(None, [failed and judges_notice(failed), one_more_rater(census)]):
        show(line)
    if calls := sum(seat["calls"] for seat in census["cost_by_seat"]):
        unpriced = sum(seat["unpriced_calls"] for seat in census["cost_by_seat"])
        note = f", of which {unpriced:,} have no price" if unpriced else ""
        show(f"Cost: {dollars(census['cost_usd'])} for {some(calls, 'call')}{note}.")
        if census["calibration_usd"]:
            show(f"Of that, calibration cost {dollars(census['calibration_usd'])}.")
