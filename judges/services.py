"""This module holds what is known of each service that can be seated by name.

The hosted ones follow their own documentation, and have never been called.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

TokenField = Literal["max_tokens", "max_completion_tokens"]
REASONING_TOKENS = 4096
"""This is added to `max_tokens` where a model's reasoning counts against that limit."""


@dataclass(frozen=True)
class Service:
    base_url: str = ""
    api_key_env: str | None = None
    """This variable holds the key. Only a hosted service has one."""
    other_key_envs: tuple[str, ...] = ()
    """Other tools keep its key in these variables. Messages name them, but no call uses them."""
    concurrency: int = 4
    timeout: float = 600.0
    max_tokens_field: TokenField = "max_tokens"
    reasoning_tokens: int = 0
    json_schema: bool = True
    request: Mapping[str, JsonValue] = field(default_factory=dict)
    price_list: str | None = None
    """This is the service's name in the genai-prices package."""
    loads_by_name: bool = True
    """Two names at its address are two models. In contrast, a server of one model takes
    any name."""
    example: str = "MODEL"
    """Messages show this as an example of its vision models."""
    advice: str = ""
    """This tells the user what they must set up for the service."""


OWN_SERVER = Service(loads_by_name=False)
"""A plugin, or a `base_url` with no `service`, is taken to handle a few calls at a time."""

SERVICES = {
    "openai": Service(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        concurrency=32,
        timeout=300,
        # Its reasoning models refuse `max_tokens`, and any temperature but their own.
        max_tokens_field="max_completion_tokens",
        request={"temperature": "omit"},
        reasoning_tokens=REASONING_TOKENS,
        price_list="openai",
        example="gpt-6-luna",
    ),
    "anthropic": Service(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        concurrency=16,
        timeout=300,
        json_schema=False,  # Its OpenAI-compatible endpoint ignores `response_format`.
        reasoning_tokens=REASONING_TOKENS,
        price_list="anthropic",
        example="claude-sonnet-5-5",
    ),
    "gemini": Service(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        ("GOOGLE_API_KEY",),
        concurrency=16,
        timeout=300,
        reasoning_tokens=REASONING_TOKENS,
        price_list="google",
        example="gemini-3.8-flash",
    ),
    "openrouter": Service(
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        concurrency=64,
        timeout=300,
        request={"provider": {"data_collection": "deny"}},
        reasoning_tokens=REASONING_TOKENS,
        price_list="openrouter",
    ),
    "deepinfra": Service(
        "https://api.deepinfra.com/v1/openai",
        "DEEPINFRA_API_KEY",
        ("DEEPINFRA_TOKEN", "DEEPINFRA_API_TOKEN"),
        concurrency=200,
        timeout=300,
        reasoning_tokens=REASONING_TOKENS,
    ),
    "ollama": Service(
        "http://127.0.0.1:11434/v1",
        concurrency=1,
        request={"reasoning_effort": "none"},
        advice="Ollama cuts a long request short without a word: start it with "
        "OLLAMA_CONTEXT_LENGTH=16384 or more.",
    ),
    "vllm": Service("http://127.0.0.1:8000/v1", concurrency=16, loads_by_name=False),
    "llama.cpp": Service(
        "http://127.0.0.1:8080/v1",
        concurrency=1,
        loads_by_name=False,
        advice="Start llama-server with --mmproj, and with this model's name as its --alias.",
    ),
}
