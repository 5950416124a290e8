"""This module says whether two names, as services and people spell them, mean one model."""

import re
from dataclasses import dataclass
from typing import Self

_DECORATION = re.compile(r"(:(nitro|floor|free|online|exacto|thinking|latest)|@main|\.gguf)+$")
"""OpenRouter's routing variants, Ollama, `transformers serve` and llama.cpp add these endings."""
_DATE = re.compile(r"[-_@:](20\d\d-?\d\d-?\d\d|\d\d-20\d\d)$")
_EDITION = re.compile(r"-(\d{4}|latest)$")
_RELEASE_DATES = {"deepseek v 4 1 flash": "20260910", "qwen 3 8 27 b": "20260814"}
"""OpenRouter's permanent names give the presets these dates. Another date is another model."""


@dataclass(frozen=True, slots=True)
class ModelName:
    """A name is taken apart: `Qwen/Qwen3.8-27B` has the owner `qwen` and the parts `qwen 3 8 27 b`."""

    owner: str
    parts: tuple[str, ...]
    edition: str
    """This is the digits of a full date, four digits as in `-1017`, `latest`, or nothing."""

    @classmethod
    def parse(cls, name: str) -> Self:
        owner, _, rest = _DECORATION.sub("", name.casefold()).rpartition("/")
        edition = ""
        if ending := _DATE.search(rest) or _EDITION.search(rest):
            rest, edition = rest[: ending.start()], ending[1].replace("-", "")
        rest = re.sub(r"(?<=\d)[-.]0(?=$|-)", "", rest)  # Version 4.0 is version 4.
        parts = tuple(re.findall(r"\d+|[^\W\d_]+", rest)) or (name,)
        return cls(owner, parts, edition or _RELEASE_DATES.get(" ".join(parts), ""))

    @property
    def is_dated(self) -> bool:
        return self.edition.isdigit() and len(self.edition) > 4

    def is_same_model(self, other: "ModelName") -> bool:
        """Compare two names without their owners, which differ from service to service.

        Words may come in any order, so `claude-4.6-sonnet` is `claude-sonnet-4.6`.
        """
        if self._words_and_numbers() != other._words_and_numbers():
            return False
        shorter, longer = sorted((self, other), key=lambda name: len(name.edition))
        if shorter.edition == longer.edition or "latest" in (shorter.edition, longer.edition):
            return True
        # A full date marks a snapshot of the undated model, but `-1017` alone names its successor.
        # That successor is the same as `-20261017`.
        return longer.is_dated and longer.edition.endswith(shorter.edition)

    def _words_and_numbers(self) -> tuple[list[str], list[str]]:
        words = sorted(part for part in self.parts if not part.isdigit())
        return words, [part for part in self.parts if part.isdigit()]


def same_model(first: str, second: str) -> bool:
    return ModelName.parse(first).is_same_model(ModelName.parse(second))
