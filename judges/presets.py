"""The presets are the three default seats, each reachable by two routes.

They follow the providers' documentation, and have never been run live.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Literal

from pydantic import JsonValue

RouteName = Literal["openrouter", "deepinfra"]
ROUTES: tuple[RouteName, ...] = ("openrouter", "deepinfra")
"""The routes are in order of preference."""


@dataclass(frozen=True)
class Preset:
    model: str
    """This is OpenRouter's slug, which names the seat by either route."""
    provider: str
    """This is OpenRouter's tag for the provider."""
    deepinfra_model: str
    input_price: float
    """Prices are USD for a million tokens. A run books the cost that each answer reports,
    if any."""
    output_price: float
    reasons: bool
    """It reasons by default. A model that cannot reason rejects the field that turns it off."""
    image_tokens: Callable[[int, int], int]

    def request(self, route: RouteName) -> dict[str, JsonValue]:
        """Return the fields of a request that are particular to this preset on this route."""
        if route == "deepinfra":
            no_reasoning: dict[str, JsonValue] = {"reasoning_effort": "none"}
            return {"model": self.deepinfra_model, **(no_reasoning if self.reasons else {})}
        pin: JsonValue = {
            "only": [self.provider],
            "allow_fallbacks": False,
            "require_parameters": True,
            "data_collection": "deny",
        }
        no_reasoning = {"reasoning": {"effort": "none"}}
        return {"model": self.model, "provider": pin, **(no_reasoning if self.reasons else {})}


def _deepseek_tokens(width: int, height: int) -> int:
    """Count a token for each 42-pixel square, and one to end each row."""
    return ceil(height / 42) * (ceil(width / 42) + 1) + 2


def _maverick_tokens(width: int, height: int) -> int:
    """Count the tokens of up to 16 tiles of 336 pixels, and of one more that shows the whole."""
    return (min(ceil(width / 336) * ceil(height / 336), 16) + 1) * 145 + 2


def _qwen_tokens(width: int, height: int) -> int:
    """Count a token for each 32-pixel square."""
    return round(width / 32) * round(height / 32) + 2


PRESETS = {
    "deepseek": Preset(
        model="deepseek/deepseek-v4.1-flash",
        provider="deepinfra/fp8",
        deepinfra_model="deepseek-ai/DeepSeek-V4.1-Flash",
        input_price=0.14,
        output_price=0.42,
        reasons=True,
        image_tokens=_deepseek_tokens,
    ),
    "maverick": Preset(
        model="meta-llama/llama-4-maverick",
        provider="deepinfra/base",
        deepinfra_model="meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8",
        input_price=0.20,
        output_price=0.80,
        reasons=False,
        image_tokens=_maverick_tokens,
    ),
    "qwen": Preset(
        model="qwen/qwen3.8-27b",
        provider="deepinfra/bf16",
        deepinfra_model="Qwen/Qwen3.8-27B",
        input_price=0.40,
        output_price=3.00,
        reasons=True,
        image_tokens=_qwen_tokens,
    ),
}
