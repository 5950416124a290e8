"""This module reads a `[[judges]]` table. Every command loads it, so it imports nothing heavy."""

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
    """A judge is a preset, a service, a server (`base_url`) or a plugin, or else only replays."""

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
    """These are passed to the plugin."""
    request: dict[str, JsonValue] = Field(default_factory=dict)
    """These fields, such as `temperature`, are added to each request's body."""
    headers: dict[str, str] = Field(default_factory=dict)
    """These are added to each request. `$NAME` in a value stands for that environment variable."""
    input_price: float | None = Field(None, ge=0)
    """Prices are in USD for a million tokens."""
    output_price: float | None = Field(None, ge=0)
    concurrency: int | None = Field(None, ge=1, le=1000)
    timeout: float | None = Field(None, gt=0)
    """One whole call may take this many seconds."""
    max_tokens: int | None = Field(None, ge=1)
    """This raises the limit on an answer, for a model that reasons first."""
    max_tokens_field: TokenField | None = None
    """That limit is sent in this field of the request."""
    one_sheet: bool = False
    json_schema: bool = True
    """The ballot's schema is sent as `response_format`, if the service takes one."""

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
    def _is_a_whole_preset(self) -> Self:
        if not self.preset:
            if self.route:
                raise ValueError("only a preset has a route")
            return self
        if self.model or self.provider or self.plugin or self.service:
            raise ValueError(
                "a preset fixes the model and provider: give it no model, service or plugin"
            )
        if self.base_url and not (self.route and self.api_key_env):
            raise ValueError("a preset behind a gateway's base_url needs route and api_key_env")
        if self.api_key_env and not self.route:
            raise ValueError("a preset with api_key_env needs the route that its key is for")
        if "provider" in self.request:
            raise ValueError("a preset pins its provider: for another, give a model and base_url")
        return self

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.service and (self.plugin or not self.model):
            raise ValueError("a service needs a model, and takes no plugin")
        if not (self.preset or self.model or self.plugin):
            raise ValueError("a judge needs a preset, a plugin, or a model with its base_url")
        if self.plugin and self.base_url:
            raise ValueError("a judge has a plugin or a base_url, not both")
        if self.model and not (self.base_url or self.service or self.plugin or self.provider):
            raise ValueError("a model needs its base_url, a service or a plugin")
        return self

    @model_validator(mode="after")
    def _has_valid_prices_and_request(self) -> Self:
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
        """Return the judge's name in cassettes and releases, which has no password or
        local path."""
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
        """Say whether that seat may be this judge's, from before a change of port."""
        if self.preset or self.provider or self.service or not self.base_url:
            return False
        now = self.seat
        return (now.model, host_of(now.provider)) == (seat.model, host_of(seat.provider))

    @property
    def prices(self) -> tuple[float, float] | None:
        """Return the USD for a million input tokens and for a million output tokens, if known."""
        if self.input_price is not None and self.output_price is not None:
            return self.input_price, self.output_price
        if self.plugin in BUILTIN:
            return 0, 0
        preset = PRESETS.get(self.preset or "")
        return (preset.input_price, preset.output_price) if preset else None


def is_local_path(model: str) -> bool:
    return bool(_LOCAL_PATH.match(model))


def public_name(model: str) -> str:
    """Cut a model's name to its last part if it is a path, as local servers often give."""
    if not is_local_path(model):
        return model
    return re.split(r"[/\\]", model.rstrip("/\\"))[-1] or "model"


@cache
def preset_judges() -> tuple[JudgeSettings, ...]:
    """Return the judges of a project whose council.toml does not mention any."""
    return tuple(JudgeSettings.model_validate({"preset": name}) for name in PRESETS)


def seats_of(judges: Sequence[JudgeSettings], known: Sequence[Seat] = ()) -> list[Seat]:
    """Return each judge's seat. `known` are the seats that have ballots in the project.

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
    """Strip the port from `host:port`, and call this machine `localhost` under any address."""
    host = re.sub(r":\d+$", "", address)
    return "localhost" if host in ("127.0.0.1", "[::1]", "0.0.0.0") else host
