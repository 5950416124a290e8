"""`judges add` and `judges remove` change the seats in council.toml."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import tomlkit
from pydantic import ValidationError
from tomlkit.items import Comment, Table

from council.errors import CouncilError, NotFoundError, describe
from council_app.running.results import AddedSeat, RemovedSeats
from council_app.running.seats import list_judges
from council_app.settings_file import editing
from council_app.status import status
from council_app.workspace import Workspace
from gold.store import ballots
from judges.builtin import BUILTIN
from judges.presets import PRESETS
from judges.services import SERVICES
from judges.settings import JudgeSettings, public_name


def add_judge(
    project: Workspace,
    service: str,
    model: str | None = None,
    *,
    base_url: str | None = None,
    api_key_env: str | None = None,
    input_price: float | None = None,
    output_price: float | None = None,
) -> AddedSeat:
    """Seat a model, or with the service `builtin` the two advisers that run in this process.

    The first seat takes the presets' place, unless those have ballots here. With a `base_url`, a
    key is sent only if `api_key_env` names it.
    """
    if (name := _service_named(service)) == "builtin":
        if any(
            option is not None
            for option in (model, base_url, api_key_env, input_price, output_price)
        ):
            raise CouncilError(
                "`builtin` takes no model, address, key or price. For another checkpoint, add the "
                "seats and then change `model` in council.toml"
            )
        return _add(project, _builtin_tables(project), "this machine", "")
    defaults, prices_from = SERVICES[name], "you"
    if not model:
        raise CouncilError(
            f"name a model too, as in `council judges add {name} {defaults.example}`"
        )
    if input_price is None and output_price is None:
        input_price, output_price, prices_from = _prices(name, model)
    fields = {
        "service": name,
        "model": model,
        "base_url": base_url or defaults.base_url,
        "api_key_env": api_key_env or (None if base_url else defaults.api_key_env),
        "input_price": input_price,
        "output_price": output_price,
    }
    table = {setting: value for setting, value in fields.items() if value is not None}
    try:
        judge = JudgeSettings.model_validate(table)
    except ValidationError as error:
        raise CouncilError(describe(error)) from error
    seated = [(other.model, other.base_url) for other in project.settings.judges]
    if judge.seat in project.seats or (model, judge.base_url) in seated:
        raise CouncilError(f"{judge.seat} has a seat already, and one model may not vote twice")
    return _add(project, [table], prices_from, defaults.advice)


def _builtin_tables(project: Workspace) -> list[dict[str, Any]]:
    seated = {judge.plugin for judge in project.settings.judges}
    if seated >= BUILTIN.keys():
        raise CouncilError("the built-in judges have their seats already")
    return [
        {"plugin": plugin, "model": builtin.model, "advises": True}
        for plugin, builtin in BUILTIN.items()
        if plugin not in seated
    ]


def _add(
    project: Workspace, new: Sequence[Mapping[str, Any]], prices_from: str, advice: str
) -> AddedSeat:
    gold, before = status(project)["gold"]["images"], project.seats
    replaces = not project.settings.names_judges and set(before).isdisjoint(
        ballots.known_seats(project.store)
    )
    with _editing_judges(project) as tables:
        if replaces:
            tables.clear()
        for table in new:
            tables.append(table)
    return AddedSeat(
        seats=list_judges(project),
        added=[n for n, seat in enumerate(project.seats) if replaces or seat not in before],
        prices_from=prices_from,
        replaced_presets=replaces,
        reopened=max(gold - status(project)["gold"]["images"], 0),
        advice=advice,
    )


def remove_judge(project: Workspace, seat: int | str) -> RemovedSeats:
    """Unseat a judge, named by its number, model or preset. `builtin` names both built-in ones.

    Its ballots stay in the cassettes, and count again if it is seated again. When the last seat
    goes, the project has no judges: the presets do not come back.
    """
    gold, seats = status(project)["gold"]["images"], list_judges(project)
    numbers = _numbers_named(project.settings.judges, str(seat))
    leaving = [project.settings.judges[n] for n in numbers]
    with _editing_judges(project) as tables:
        for place, table in reversed(list(enumerate(tables))):
            if JudgeSettings.model_validate(table.unwrap()) in leaving:
                del tables[place]
    return RemovedSeats(
        removed=[seats[n] for n in numbers],
        seats=list_judges(project),
        reopened=max(gold - status(project)["gold"]["images"], 0),
    )


def _numbers_named(judges: Sequence[JudgeSettings], given: str) -> list[int]:
    def names(n: int, judge: JudgeSettings) -> set[str | None]:
        return {str(n), judge.seat.model, judge.model, judge.preset, judge.plugin}

    if given == "builtin":
        numbers = [n for n, judge in enumerate(judges) if judge.plugin in BUILTIN]
    elif len(numbers := [n for n, judge in enumerate(judges) if given in names(n, judge)]) > 1:
        raise CouncilError(f"{given} names the seats {' and '.join(map(str, numbers))}: give one")
    if not numbers:
        choices = "; ".join(f"{n} is {judge.seat}" for n, judge in enumerate(judges))
        raise NotFoundError(
            f"no seat is named {public_name(given)!r} ({choices or 'there are none'})"
        )
    return numbers


@contextmanager
def _editing_judges(project: Workspace) -> Iterator[Any]:
    """Yield the file's list of judges, with the presets written out if it relied on those."""
    with editing(project) as document:
        if not document.get("judges"):
            presets = () if "judges" in document else PRESETS
            document.pop("judges", None)
            document["judges"] = tomlkit.aot()
            for preset in presets:
                document["judges"].append({"preset": preset})
        tables: Any = document["judges"]
        before = list(tables)
        yield tables
        gone = [table for table in before if not any(table is kept for kept in tables)]
        if not tables:  # With no mention of judges, pictures would go to the presets.
            del document["judges"]
            document["judges"] = []
        for comment in (comment for table in gone for comment in _comments_after(table)):
            document.add(comment)


def _comments_after(table: object) -> list[Comment]:
    """Return the comments below a table's last setting. They are about whatever follows it."""
    items = table.value.body if isinstance(table, Table) else []
    last = max((n for n, (key, _) in enumerate(items) if key is not None), default=0)
    return [item for _, item in items[last:] if isinstance(item, Comment)]


def _service_named(given: str) -> str:
    """Return the service that a name means, whatever its case and punctuation."""
    names = {re.sub(r"\W", "", name): name for name in ("builtin", *SERVICES)}
    if not (name := names.get(re.sub(r"[\W_]", "", given.casefold()))):
        known = ", ".join(names.values())
        raise CouncilError(f"there is no service {given!r}: name one of {known}")
    return name


def _prices(name: str, model: str) -> tuple[float | None, float | None, str]:
    """Return the prices in USD of a million input and output tokens, and where they come from."""
    import genai_prices

    service = SERVICES[name]
    if not service.api_key_env:
        return 0, 0, "a server of your own"
    for preset in PRESETS.values():
        if (name, model) == ("deepinfra", preset.deepinfra_model):
            return preset.input_price, preset.output_price, "the presets"
    thousand = genai_prices.Usage(input_tokens=1000, output_tokens=1000)
    # A variant such as `:nitro` is listed only where it has prices of its own.
    for listed in (model, model.partition(":")[0]) if service.price_list else ():
        try:
            price = genai_prices.calc_price(thousand, listed, provider_id=service.price_list)
        except LookupError:
            continue
        source = f"genai-prices {genai_prices.__version__}"
        return float(1000 * price.input_price), float(1000 * price.output_price), source
    return None, None, "nowhere"
