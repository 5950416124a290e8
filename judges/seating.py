"""Seating turns a judge's settings into the route, address, key and limits that a call needs."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from string import Template
from urllib.parse import urlsplit

from pydantic import JsonValue

from council.cast import Seat
from judges import plugins
from judges.builtin import BUILTIN, missing_extra
from judges.presets import PRESETS, ROUTES, Preset, RouteName
from judges.services import OWN_SERVER, SERVICES, Service
from judges.settings import JudgeSettings, host_of

PRESET_SERVICE = Service(concurrency=200, timeout=120)
"""Presets have these limits by either route. DeepInfra allows 200 calls in flight for each model,
and the presets do not think before they answer."""
_LOOPS_AT_TEMPERATURE_0 = re.compile(r"gemini-(?![12]\b)", re.IGNORECASE)
"""Google warns that from version 3 on, Gemini may repeat itself below its default temperature."""


@dataclass(frozen=True)
class Seated:
    settings: JudgeSettings
    seat: Seat
    service: Service
    preset: Preset | None
    route: RouteName | None
    base_url: str | None
    key_variable: str | None
    key: str = field(repr=False)
    header_variables: dict[str, str] = field(repr=False)
    """This has the value of each environment variable that the seat's headers name."""
    concurrency: int
    timeout: float
    problem: str | None
    """If the seat cannot be called, this says why, and how to mend that."""
    shares_server: bool = False
    """Another seat has the same address, which may answer to any name with one model."""

    @property
    def secrets(self) -> list[str]:
        """Return the values from the environment, which must reach no file and no message."""
        return [self.key, *self.header_variables.values()]

    @property
    def headers(self) -> dict[str, str]:
        """Return the key's header and the user's own, with each name in title case."""
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        for name, value in self.settings.headers.items():
            headers[name.title()] = Template(value).substitute(self.header_variables).strip()
        return headers

    @cached_property
    def abilities(self) -> plugins.Abilities:
        """Say what the seat's plugin can do beyond `cast`. The first use imports the plugin."""
        return plugins.abilities(self.settings)

    @property
    def advises_from_pictures(self) -> bool:
        """Such a seat decides nothing and is sent no panels, so it takes no sight check."""
        return self.seat.advises and self.abilities.takes_picture

    @property
    def only_replays(self) -> bool:
        return not (self.base_url or self.settings.plugin)

    @property
    def is_hosted(self) -> bool:
        return bool(self.preset or self.service.api_key_env)

    @property
    def is_on_openrouter(self) -> bool:
        by_name = "openrouter" in (self.route, self.settings.service)
        return by_name or self.base_url == SERVICES["openrouter"].base_url

    @property
    def fields(self) -> dict[str, JsonValue]:
        """Return what each request holds besides the question: the model, routing and sampling."""
        own: dict[str, JsonValue] = {"model": self.settings.model or self.seat.model}
        if self.preset and self.route:
            own = self.preset.request(self.route)
        temperature: JsonValue = "omit" if _LOOPS_AT_TEMPERATURE_0.search(str(own["model"])) else 0
        fields = {
            "temperature": temperature,
            **own,
            **self.service.request,
            **self.settings.request,
        }
        # TOML has no null, and some models reject any temperature.
        return {name: value for name, value in fields.items() if value != "omit"}

    @property
    def model(self) -> str:
        """Return the model's name as it is sent in a request."""
        return str(self.fields["model"])

    @property
    def identity(self) -> str:
        """Return a hash that changes with anything that could change what the model receives."""
        shape = self.settings.model_dump(include={"plugin", "options", "one_sheet", "json_schema"})
        parts = [str(self.seat), self.base_url, self.fields, shape]
        return sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def seat_all(
    judges: Sequence[JudgeSettings],
    seats: Sequence[Seat],
    route: RouteName | None = None,
    concurrency: int | None = None,
) -> list[Seated]:
    """Seat the judges under the names of their `seats`, and note those that share a server."""
    seated = [seat(judge, route, concurrency) for judge in judges]
    servers = list(map(_single_server, seated))
    return [
        replace(judge, seat=name, shares_server=bool(server) and servers.count(server) > 1)
        for judge, name, server in zip(seated, seats, servers, strict=True)
    ]


def _single_server(seated: Seated) -> tuple[str, int | None, str] | None:
    """Return the seat's address if its server may answer to any name with one model."""
    hosted = [service.base_url for service in SERVICES.values() if service.api_key_env]
    if not seated.base_url or seated.service.loads_by_name or seated.base_url in hosted:
        return None
    address = urlsplit(seated.base_url)
    return host_of(address.netloc.lower()), address.port, address.path


def seat(
    judge: JudgeSettings, route: RouteName | None = None, concurrency: int | None = None
) -> Seated:
    """Work out how a judge is called.

    `route` is the project's, if it has one. Otherwise a preset takes the first route with a key.
    """
    preset, fixed = PRESETS.get(judge.preset or ""), judge.route or route
    route = (fixed or _first_with_a_key()) if preset else None
    named = SERVICES.get(route or judge.service or "", OWN_SERVER)
    base_url = judge.base_url or named.base_url or None
    # A service's key goes only to its own address, unless the seat names the variable.
    variable = judge.api_key_env or (named.api_key_env if base_url == named.base_url else None)
    key = key_in(variable)
    header_variables = _variables_in(judge.headers)
    problem = _problem(judge, base_url, ({variable: key} if variable else {}) | header_variables)
    if variable and not key and route and not judge.route:
        problem = f"set {variable}{_or_the_other_route(route, chosen=bool(fixed))}{_other_keys()}"
    service = PRESET_SERVICE if preset else named
    return Seated(
        settings=judge,
        seat=judge.seat,
        service=service,
        preset=preset,
        route=route,
        base_url=base_url,
        key_variable=variable,
        key=key,
        header_variables=header_variables,
        concurrency=concurrency or judge.concurrency or service.concurrency,
        timeout=judge.timeout or service.timeout,
        problem=problem,
    )


def _variables_in(headers: dict[str, str]) -> dict[str, str]:
    """Return the value of each environment variable that these headers name."""
    names = (name for value in headers.values() for name in Template(value).get_identifiers())
    return {name: key_in(name) for name in names}


def _problem(judge: JudgeSettings, base_url: str | None, variables: dict[str, str]) -> str | None:
    """Say why a judge cannot be called. `variables` are those that its key and headers read."""
    if not (base_url or judge.plugin):
        return "a seat with no base_url or plugin in council.toml only replays (--replay)"
    if judge.plugin in BUILTIN:
        return missing_extra()
    for name, value in variables.items():
        if not value:
            return f"set {name}"
        if not (value.isascii() and value.isprintable()):
            return f"{name} holds a character that no key has: set it again"
    return None


def key_in(variable: str | None) -> str:
    return os.environ.get(variable, "").strip() if variable else ""


def _first_with_a_key() -> RouteName:
    return next((name for name in ROUTES if key_in(SERVICES[name].api_key_env)), ROUTES[0])


def _or_the_other_route(route: RouteName, *, chosen: bool) -> str:
    (other,) = set(ROUTES) - {route}
    if chosen:
        return f" (this project goes by {route}; `council run --route {other}` moves it)"
    return f" or {SERVICES[other].api_key_env}"


def _other_keys() -> str:
    """Name the keys that are set but that no preset reads, and say how to use each."""
    hints = []
    for name, service in SERVICES.items():
        add = f"council judges add {name} {service.example}"
        if name not in ROUTES and key_in(service.api_key_env):
            hints.append(f". {service.api_key_env} is set: `{add}` uses it")
        elif other := next(filter(key_in, service.other_key_envs), None):
            if name in ROUTES:
                line = f"export {service.api_key_env}=${other}"
            else:
                line = f"{add} --api-key-env {other}"
            hints.append(f". {other} is set: `{line}` uses it")
    return "".join(hints)
