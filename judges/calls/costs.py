"""This module works out what one call is likely to cost, and the most that it can cost."""

import json
from collections.abc import Iterable, Sequence
from math import ceil
from typing import NamedTuple

from council.cast import CastBallot, Usage
from judges.chat.request import answer_limit
from judges.presets import PRESETS
from judges.prompt import Prompt
from judges.seating import Seated
from judges.settings import JudgeSettings

BYTES_IN_A_TOKEN = 3.7
"""This is usual for English with some JSON. The worst case takes each byte for a token."""
FRAMING = 64
"""A chat template adds about this many tokens."""
MARGIN = 1.25
"""This safety factor is needed because image tokens follow the models' docs, and may be low."""


class Tokens(NamedTuple):
    input: int
    output: int


def likely(seated: Seated, prompt: Prompt, sizes: Sequence[tuple[int, int]]) -> Tokens:
    text = len((prompt.instructions + prompt.question).encode()) / BYTES_IN_A_TOKEN
    return Tokens(round(text) + _image_tokens(seated, sizes), prompt.likely_tokens)


def worst(
    seated: Seated, prompt: Prompt, sizes: Sequence[tuple[int, int]], *, again: bool = False
) -> Tokens:
    """Return the most tokens that a call can use. The schema counts, as some providers add it."""
    text = len((prompt.instructions + prompt.question + json.dumps(prompt.schema)).encode())
    images = ceil(MARGIN * _image_tokens(seated, sizes))
    return Tokens(FRAMING + text + images, answer_limit(seated, prompt, again=again))


def _image_tokens(seated: Seated, sizes: Sequence[tuple[int, int]]) -> int:
    """Count the pictures' tokens. An unknown model is taken to need as many as any known one."""
    presets = [seated.preset] if seated.preset else PRESETS.values()
    return max(sum(preset.image_tokens(*size) for size in sizes) for preset in presets)


def usd(judge: JudgeSettings, tokens: tuple[float, float]) -> float | None:
    if (prices := judge.prices) is None:
        return None
    return (tokens[0] * prices[0] + tokens[1] * prices[1]) / 1e6


class Pricing:
    """This prices a seat's calls, and learns from bills that its prices or counts were too low."""

    def __init__(self, judge: JudgeSettings, earlier: Iterable[CastBallot] = ()) -> None:
        self._judge = judge
        self._price_factor = self._input_factor = 1.0
        self._extra_output = 0.0
        """This allows for a model whose thinking does not count against `max_tokens`."""
        self._highest_bill = 0.0
        """This is the highest of the bills that could not be compared with a listed price."""
        for cast in earlier:
            given = cast.sampling.get("max_tokens") or cast.sampling.get("max_completion_tokens")
            if isinstance(given, int):
                self._note_output(cast.usage.output_tokens, given)

    def at_most(self, tokens: Tokens) -> float:
        raised = tokens.input * self._input_factor, tokens.output + self._extra_output
        listed = usd(self._judge, raised) or 0.0
        return max(listed * self._price_factor, MARGIN * self._highest_bill)

    def bill(self, usage: Usage, expected: Tokens) -> Usage:
        """Return the usage with its cost, as reported or else at the seat's prices, and learn from
        it."""
        counted = usage.input_tokens, usage.output_tokens
        is_free = self._judge.prices == (0, 0)
        listed = usd(self._judge, counted) if any(counted) or is_free else None
        if (over := usage.input_tokens / expected.input) > 1:
            self._input_factor = max(self._input_factor, MARGIN * over)
        self._note_output(usage.output_tokens, expected.output)
        if usage.cost is None:
            return usage.model_copy(update={"cost": listed})
        if listed:
            self._price_factor = max(self._price_factor, usage.cost / listed)
        else:
            self._highest_bill = max(self._highest_bill, usage.cost)
        return usage

    def _note_output(self, billed: int, given: int) -> None:
        if billed > given:
            self._extra_output = max(self._extra_output, MARGIN * billed)
