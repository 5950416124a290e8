"""This module defines `judges list`, `judges add`, `judges remove` and `judges check`."""

from typing import TYPE_CHECKING, Annotated

import typer

from council_app.cli.options import text
from council_app.cli.output import (
    HERE,
    AsJson,
    Folder,
    open_project,
    say,
    say_next,
    show_json,
    show_table,
)
from council_app.cli.running import say_calls
from council_app.wording import dollars, some

if TYPE_CHECKING:
    from council_app.running.results import AddedSeat, SeatInfo

app = typer.Typer(no_args_is_help=True)

_ALONE = "One model alone only advises a person. With two or more, the judges make gold."
_SERVICES = "builtin, openai, anthropic, gemini, openrouter, deepinfra, ollama, vllm or llama.cpp"
"""The list is written out, since importing it would slow every command. A test keeps it true."""
_CHECK = "`council judges check` tries each seat; `council run --dry-run` gives the price."


@app.command("list")
def list_(folder: Folder = HERE, as_json: AsJson = False) -> None:
    """Show the judges' seats, their prices and what each still needs. This makes no call."""
    from council_app import running

    with open_project(folder) as project:
        seats = running.list_judges(project)
    if as_json:
        show_json(seats)
    else:
        rows = [
            [
                n,
                seat["model"],
                seat["provider"],
                "advises" if seat["advises"] else "votes",
                seat["route"]
                or seat["base_url"]
                or ("plugin" if seat["plugin"] else "replay only"),
                seat["api_key_env"],
                _sight(seat),
                seat["input_price"],
                seat["output_price"],
            ]
            for n, seat in enumerate(seats)
        ]
        headers = ["Seat", "Model", "Provider", "Role", "By", "Key", "Sight", "$/M in", "$/M out"]
        show_table(headers, rows, left=7)
    for problem in dict.fromkeys(seat["problem"] for seat in seats if seat["problem"]):
        which = [str(n) for n, seat in enumerate(seats) if seat["problem"] == problem]
        say(f"Cannot ask seat {', '.join(which)}: {problem}.")
    _say_who_decides(seats)
    say_next(
        _CHECK if seats else "`council judges add builtin` seats two advisers that need no key."
    )


def _is_builtin(seat: "SeatInfo") -> bool:
    from judges.builtin import BUILTIN

    return seat["plugin"] in BUILTIN


def _sight(seat: "SeatInfo") -> str:
    if _is_builtin(seat):
        return "not needed"
    return "not checked" if seat["sight_check"] == "skipped" else seat["sight_check"]


def _say_who_decides(seats: "list[SeatInfo]") -> None:
    voting = sum(not seat["advises"] for seat in seats)
    if not seats:
        say("The project has no judges, so every question goes to a person.")
    elif voting == 0:
        say("Advisers make no gold. They order a person's questions, and inform `council finish`.")
    elif voting == 1:
        say(_ALONE)


@app.command()
def add(
    service: Annotated[str, typer.Argument(help=f"One of {_SERVICES}.")],
    model: Annotated[
        str | None, typer.Argument(help="The model's name there. It must accept pictures.")
    ] = None,
    base_url: Annotated[str | None, text("Use this address, not the usual one.", "URL")] = None,
    api_key_env: Annotated[str | None, text("The variable that holds the key.", "NAME")] = None,
    input_price: Annotated[
        float | None, text("The price of a million input tokens.", "USD")
    ] = None,
    output_price: Annotated[
        float | None, text("The price of a million output tokens.", "USD")
    ] = None,
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Seat a model in council.toml, with its service's address, key variable and prices.

    `builtin` seats two advisers that run on this machine, with no key, and send no picture anywhere.
    """
    from council_app import running

    with open_project(folder) as project:
        added = running.add_judge(
            project,
            service,
            model,
            base_url=base_url,
            api_key_env=api_key_env,
            input_price=input_price,
            output_price=output_price,
        )
    if as_json:
        show_json(added)
    for n in added["added"]:
        _say_new_seat(n, added)
    new = added["seats"][added["added"][0]]
    if added["replaced_presets"]:
        say(f"{'They take' if added['added'][1:] else 'It takes'} the place of the three presets.")
    if added["reopened"]:
        images = some(added["reopened"], "decided image")
        say(f"The quorum is larger, so {images} now await its vote.")
    if added["advice"]:
        say(added["advice"])
    _say_who_decides(added["seats"])
    then = "`council run` has them look at the boxes in doubt." if _is_builtin(new) else _CHECK
    say_next(f"{new['problem']}. Then {then}" if new["problem"] else then)


def _say_new_seat(n: int, added: "AddedSeat") -> None:
    from judges.builtin import BUILTIN

    new = added["seats"][n]
    if builtin := BUILTIN.get(new["plugin"] or ""):
        download = f"Its first run downloads {builtin.download_mb:,} MB"
        say(f"Seat {n} is {new['model']}, which {builtin.does}. {download}.")
        return
    key = f"the key in {new['api_key_env']}" if new["api_key_env"] else "no key (--api-key-env)"
    say(f"Seat {n} is {new['model']}, at {new['base_url']}, with {key}.")
    if new["input_price"] is None:
        say("No prices are known. For --budget, give input_price and output_price in council.toml.")
    elif new["input_price"]:
        prices = f"${new['input_price']:g} in and ${new['output_price']:g} out"
        say(f"A million tokens cost {prices}, according to {added['prices_from']}.")


@app.command()
def remove(
    seat: Annotated[
        str, typer.Argument(help="Its number in `judges list`, its model, or `builtin` for both.")
    ],
    folder: Folder = HERE,
    as_json: AsJson = False,
) -> None:
    """Take a seat out of council.toml. Its ballots are kept, and count again if it comes back."""
    from council_app import running

    with open_project(folder) as project:
        result = running.remove_judge(project, seat)
    if as_json:
        show_json(result)
    for gone in result["removed"]:
        say(f"{gone['model']} ({gone['provider']}) has no seat any more.")
    if result["reopened"]:
        images = some(result["reopened"], "image")
        say(f"Without its ballots, {images} that the judges had decided went back to a person.")
    _say_who_decides(result["seats"])
    say_next("`council status` shows what is left.")


@app.command()
def check(folder: Folder = HERE, as_json: AsJson = False) -> None:
    """Try each seat: is its key good, is its model served, and can it see?"""
    from council_app import running

    with open_project(folder) as project:
        asked = running.check_judges(project)
    if as_json:
        show_json(asked)
    else:
        rows = [
            (
                s["model"],
                s["provider"],
                "FAILED" if s["stopped"] else "sees" if s["calls"] else "ready",
                dollars(s["cost_usd"]),
            )
            for s in asked["seats"]
        ]
        show_table(["Model", "Provider", "Result", "Cost"], rows, left=3)
    say_calls(asked)
    if not asked["finished"]:
        say_next("put that right, and check again.")
        raise typer.Exit(1)
    say_next("`council judges calibrate` shows how well they judge your own labels.")
