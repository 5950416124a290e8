"""`judges add`: writing a seat for a known service into council.toml."""

import re

import genai_prices
import tomlkit
from pydantic import ValidationError

from council.errors import CouncilError, describe
from council.methods import Method
from council_app.running.results import AddedSeat
from council_app.running.seats import list_judges
from council_app.settings_file import editing
from council_app.settling.status import status
from council_app.workspace import Workspace
from gold.store import ballots
from judges.presets import PRESETS
from judges.services import SERVICES
from judges.settings import JudgeSettings


def add_judge(
    project: Workspace,
    service: str,
    model: str,
    *,
    base_url: str | None = None,
    api_key_env: str | None = None,
    input_price: float | None = None,
    output_price: float | None = None,
) -> AddedSeat:
    """Seat a model. The first takes the presets' place, unless those have ballots here.

    With a `base_url`, a key is sent only if `api_key_env` names it.
    """
    name = _service_named(service)
    known, prices_from = SERVICES[name], "you"
    if input_price is None and output_price is None:
        input_price, output_price, prices_from = _prices(name, model)
    fields = {
        "service": name,
        "model": model,
        "base_url": base_url or known.base_url,
        "api_key_env": api_key_env or (None if base_url else known.api_key_env),
        "input_price": input_price,
        "output_price": output_price,
    }
    table = {setting: value for setting, value in fields.items() if value is not None}
    try:
        judge = JudgeSettings.model_validate(table)
    except ValidationError as error:
        raise CouncilError(describe(error)) from error
    there = [(one.model, one.base_url) for one in project.settings.judges]
    if judge.seat in project.seats or (model, judge.base_url) in there:
        raise CouncilError(f"{judge.seat} has a seat already, and one model may not vote twice")
    decided = status(project)["methods"][Method.COUNCIL]
    first = not project.settings.names_judges
    keeps_presets = first and any(
        seat in project.seats for seat in ballots.known_seats(project.store)
    )
    with editing(project) as document:
        tables = document.setdefault("judges", tomlkit.aot())
        for preset in PRESETS if keeps_presets else ():
            tables.append({"preset": preset})
        tables.append(table)
    return AddedSeat(
        seats=list_judges(project),
        prices_from=prices_from,
        replaced_presets=first and not keeps_presets,
        reopened=max(decided - status(project)["methods"][Method.COUNCIL], 0),
        advice=known.advice,
    )


def _service_named(given: str) -> str:
    """In any case, and `llama.cpp` with any punctuation."""
    names = {re.sub(r"\W", "", name): name for name in SERVICES}
    if not (name := names.get(re.sub(r"[\W_]", "", given.casefold()))):
        raise CouncilError(f"there is no service {given!r}: name one of {', '.join(SERVICES)}")
    return name


def _prices(name: str, model: str) -> tuple[float | None, float | None, str]:
    """USD for a million tokens in and out, and where they come from."""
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
            found = genai_prices.calc_price(thousand, listed, provider_id=service.price_list)
        except LookupError:
            continue
        source = f"genai-prices {genai_prices.__version__}"
        return float(1000 * found.input_price), float(1000 * found.output_price), source
    return None, None, "nowhere"
