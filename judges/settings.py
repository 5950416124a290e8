"""A `[[judges]]` table of council.toml. Every command reads this, so it imports nothing heavy."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator, model_validator

from council.cases import Model, Name
from council.cast import Seat
from judges.builtin import BUILTIN
from judges.presets import PRESETS, RouteName
from judges.services import SERVICES, TokenField

_LOCAL_PATH = re.compile(r"[/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]")
_RESERVED_FIELDS = {"model", "messages", "max_tokens", "max_completion_tokens", "stream", "n"}
_RESERVED_HEADERS = {"host", "content-type", "content-length", "transfer-encoding"}


class JudgeSettings(Model):
    """A preset, a service, a server (`base_url`), a plugin, or else a seat that only replays."""

    preset: Literal["deepseek", "maverick", "qwen"] | None = None
    route: RouteName | None = None
    service: str | None = None
    model: Name | None = None
    provider: Name | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    plugin: Name | None = None
    advises: bool = False
    """It votes, and its votes go to the suggestions, but it counts in no quorum."""
    options: dict[str, Any] = Field(default_factory=dict)
    """For a plugin to read."""
    request: dict[str, JsonValue] = Field(default_factory=dict)
    """More fields for each request's body, such as `temperature`."""
    headers: dict[str, str] = Field(default_factory=dict)
    """More headers for each request. `$NAME` in a value stands for that environment variable."""
    input_price: float | None = Field(None, ge=0)
    """USD for a million tokens."""
    output_price: float | None = Field(None, ge=0)
    concurrency: int | None = Field(None, ge=1, le=1000)
    timeout: float | None = Field(None, gt=0)
    """Seconds for one whole call."""
    max_tokens: int | None = Field(None, ge=1)
    """Raises the limit on an answer to at least this, for a model that reasons first."""
    max_tokens_field: TokenField | None = None
    """The request field in which that limit is sent."""
    one_sheet: bool = False
    json_schema: bool = True
    """Whether to send the ballot's schema as `response_format`, if the service takes one."""

    @field_validator("service")
    @classmethod
    def _is_a_service(cls, name: str) -> str:
        if name not in SERVICES:
            raise ValueError(f"must be one of {', '.join(SERVICES)}")
        return name

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be like http://127.0.0.1:8080/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                "must hold no password or query: name the key's variable in api_key_env"
            )
        return parts.geturl().rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key_env")
    @classmethod
    def _is_a_variable(cls, name: str) -> str:
        # Upper case only: many a key would pass for a name, and messages quote the name.
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("must be a variable's name in capitals, such as MY_KEY, not the key")
        return name

    @field_validator("headers")
    @classmethod
    def _are_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        # No message quotes a value, which may be a secret.
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
                raise ValueError("a header's name holds only letters, digits, - and _")
            if name.lower() in _RESERVED_HEADERS:
                raise ValueError(f"may not set {name}")
            if not (value.isascii() and value.isprintable() and Template(value).is_valid()):
                raise ValueError(
                    f"{name} must be one line of ASCII, with $NAME for a variable and $$ for a $"
                )
        return headers

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.preset and (self.model or self.provider or self.plugin or self.service):
            raise ValueError(
                "a preset fixes the model and provider: give it no model, service or plugin"
            )
        if self.preset and self.base_url and not (self.route and self.api_key_env):
            raise ValueError("a preset behind a gateway's base_url needs route and api_key_env")
        if self.preset and self.api_key_env and not self.route:
            raise ValueError("a preset with api_key_env needs the route that its key is for")
        if self.preset and "provider" in self.request:
            raise ValueError("a preset pins its provider: for another, give a model and base_url")
        if self.route and not self.preset:
            raise ValueError("only a preset has a route")
        if self.service and (self.plugin or not self.model):
            raise ValueError("a service needs a model, and takes no plugin")
        if not (self.preset or self.model or self.plugin):
            raise ValueError("a judge needs a preset, a plugin, or a model with its base_url")
        if self.plugin and self.base_url:
            raise ValueError("a judge has a plugin or a base_url, not both")
        if self.model and not (self.base_url or self.service or self.plugin or self.provider):
            raise ValueError("a model needs its base_url, a service or a plugin")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or neither")
        if taken := _RESERVED_FIELDS & self.request.keys():
            sets_limit = any("token" in name for name in taken)
            instead = ": use the settings max_tokens and max_tokens_field" if sets_limit else ""
            raise ValueError(f"request may not set {', '.join(sorted(taken))}{instead}")
        return self

    @model_validator(mode="before")
    @classmethod
    def _with_the_builtin_model(cls, table: Any) -> Any:
        """A built-in seat is named after its checkpoint, whether or not the table states that."""
        if isinstance(table, dict) and (builtin := BUILTIN.get(str(table.get("plugin")))):
            if table.get("advises", True) is False:
                raise ValueError("a built-in judge errs too often to decide: it can only advise")
            return {"model": builtin.model, "advises": True} | table
        return table

    @property
    def seat(self) -> Seat:
        """Who this is in cassettes and releases: so no password, and no path of this machine."""
        if preset := PRESETS.get(self.preset or ""):
            return Seat(model=preset.model, provider=preset.provider, advises=self.advises)
        host = urlsplit(self.base_url or "").netloc.lower()
        return Seat(
            model=public_name(self.model or str(self.plugin)),
            provider=self.provider or self.service or self.plugin or host,
            advises=self.advises,
        )

    def within(self, project: Path) -> Self:
        """Take a built-in seat's relative path from the project, wherever the command is run."""
        if self.plugin in BUILTIN and self.model and self.model.startswith("."):
            return self.model_copy(update={"model": str(project / self.model)})
        return self

    def may_have_been(self, seat: Seat) -> bool:
        """Whether that seat is this judge's, as it was before a change of port."""
        if self.preset or self.provider or self.service or not self.base_url:
            return False
        now = self.seat
        return (now.model, host_of(now.provider)) == (seat.model, host_of(seat.provider))

    @property
    def prices(self) -> tuple[float, float] | None:
        """USD for a million tokens in, and out."""
        if self.input_price is not None and self.output_price is not None:
            return self.input_price, self.output_price
        if self.plugin in BUILTIN:
            return 0, 0
        preset = PRESETS.get(self.preset or "")
        return (preset.input_price, preset.output_price) if preset else None


def is_local_path(model: str) -> bool:
    return bool(_LOCAL_PATH.match(model))


def public_name(model: str) -> str:
    """Local servers name a model by its path. Only the last part of one is recorded."""
    if not is_local_path(model):
        return model
    return re.split(r"[/\\]", model.rstrip("/\\"))[-1] or "model"


@cache
def preset_judges() -> tuple[JudgeSettings, ...]:
    """Return the judges of a project whose council.toml does not mention any."""
    return tuple(JudgeSettings.model_validate({"preset": name}) for name in PRESETS)


def seats_of(judges: Sequence[JudgeSettings], known: Sequence[Seat] = ()) -> list[Seat]:
    """Each judge's seat. `known` are the seats that have ballots in the project.

    A judge that is named after its address keeps the name under which it has ballots, on any port.
    """
    seats = [judge.seat for judge in judges]
    for n, seat in enumerate(seats):
        if seat in seats[:n]:
            raise ValueError(f"two [[judges]] are both {seat}, and one model may not vote twice")
    for n, judge in enumerate(judges):
        if seats[n] not in known:
            vacant = (seat for seat in known if seat not in seats and judge.may_have_been(seat))
            seats[n] = next(vacant, seats[n]).model_copy(update={"advises": judge.advises})
    return seats


def host_of(address: str) -> str:
    """`host:port` without the port, and with one name for this machine."""
    host = re.sub(r":\d+$", "", address)
    return "localhost" if host in ("127.0.0.1", "[::1]", "0.0.0.0") else host
