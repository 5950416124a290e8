"""Other packages provide judges through the entry-point group `council.judges`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
from inspect import iscoroutinefunction, signature
from typing import TYPE_CHECKING, Any, NamedTuple

from council.cast import Usage
from council.errors import CouncilError
from judges.protocol import Answer, JudgeError, StopSeat
from judges.settings import JudgeSettings, public_name

if TYPE_CHECKING:
    from council.docket import Docket
    from judges.panels import Panel
    from judges.pictures import Example, Picture

GROUP = "council.judges"


def installed() -> list[str]:
    """Return the names that the setting `plugin` may have, without importing any plugin."""
    return sorted(entry_points(group=GROUP).names)


class Abilities(NamedTuple):
    takes_picture: bool = False
    """It has `cast_on_picture`, which is then called in place of `cast`."""
    learns: bool = False


def abilities(settings: JudgeSettings) -> Abilities:
    """Import a seat's plugin to see which methods it has. If that fails, `load` will say why."""
    try:
        build = _entry_point(settings.plugin).load() if settings.plugin else None
    except Exception:
        return Abilities()
    takes_picture = hasattr(build, "cast_on_picture")
    return Abilities(takes_picture, takes_picture and hasattr(build, "learn"))


def _entry_point(name: str) -> EntryPoint:
    points = list(entry_points(group=GROUP, name=name))
    if not points:
        raise CouncilError(
            f"no plugin named {name!r} is installed (there are: {', '.join(installed()) or 'none'})"
            ". Install its package in the environment that council runs in"
        )
    if len(targets := sorted({point.value for point in points})) > 1:
        raise CouncilError(f"{' and '.join(targets)} are both the plugin {name!r}: uninstall one")
    return points[0]


def load(settings: JudgeSettings) -> Plugin:
    """Build a seat's plugin from its `options`, and its `model` if the class takes one."""
    name = settings.plugin or ""
    point = _entry_point(name)
    try:
        build, options = point.load(), settings.options
        if settings.model and "model" in signature(build).parameters:
            options = {"model": settings.model} | options
        judge = build(**options)
    except Exception as error:
        raise CouncilError(f"the plugin {name!r} did not start: {_describe(error)}") from error
    can = abilities(settings)
    if can.takes_picture and not iscoroutinefunction(judge.cast_on_picture):
        raise CouncilError(f"`cast_on_picture` of the plugin {name!r} must be an `async def`")
    if not can.takes_picture and not iscoroutinefunction(getattr(judge, "cast", None)):
        raise CouncilError(f"the plugin {name!r} has no `async def cast(self, docket, panels)`")
    if can.learns and not settings.advises:
        raise CouncilError(
            f"the plugin {name!r} learns from the project, so its seat needs `advises = true`: "
            "otherwise it would learn from its own decisions"
        )
    return Plugin(name, judge, can)


@dataclass(frozen=True)
class Plugin:
    """A bug in a plugin stops its own seat, and is never recorded as a ballot."""

    name: str
    judge: Any
    can: Abilities

    def prepare(self, examples: Collection[Example]) -> None:
        """Let a plugin that takes pictures start and learn, if it has methods for those."""
        with self._guarded():
            if self.can.takes_picture and hasattr(self.judge, "start"):
                self.judge.start()
            if self.can.learns:
                self.judge.learn(examples)

    async def cast(self, docket: Docket, panels: Sequence[Panel]) -> Answer:
        with self._guarded():
            return self._checked(await self.judge.cast(docket, panels))

    async def cast_on_picture(self, docket: Docket, picture: Picture) -> Answer:
        with self._guarded():
            return self._checked(await self.judge.cast_on_picture(docket, picture))

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except JudgeError:
            raise
        except Exception as error:
            raise StopSeat(f"the plugin {self.name!r} failed: {_describe(error)}") from error

    def _checked(self, answer: object) -> Answer:
        match answer:
            case Answer(text=str(), model=str(model), usage=Usage()) if model:
                return replace(answer, model=public_name(model))
        raise StopSeat(
            f"the plugin {self.name!r} must return Answer(text, model): two strings, the second "
            "naming what answered"
        )


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
