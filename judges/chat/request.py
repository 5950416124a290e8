"""Builds the body of a request for a chat completion."""

from collections.abc import Collection, Iterator, Sequence

import msgspec
from pydantic import JsonValue

from judges.faults import Adjustment
from judges.panels import Panel
from judges.prompt import Prompt
from judges.seating import Seated
from judges.services import TokenField

MOST_OUTPUT_TOKENS = 16_384
"""Many models allow no longer answer, so only the seat's `max_tokens` can ask for more."""
_OTHER_FIELD: dict[TokenField, TokenField] = {
    "max_tokens": "max_completion_tokens",
    "max_completion_tokens": "max_tokens",
}


def answer_limit(seated: Seated, prompt: Prompt, *, again: bool = False) -> int:
    """Return the limit on an answer. It is tripled when asking `again` after one was cut off."""
    times = 3 if again else 1
    needed = times * (prompt.max_tokens + seated.service.reasoning_tokens)
    return max(
        min(needed, MOST_OUTPUT_TOKENS), times * (seated.settings.max_tokens or 0), 1024 * again
    )


def sampling(
    seated: Seated, max_tokens: int, adjustments: Collection[Adjustment] = ()
) -> dict[str, JsonValue]:
    """Return a request's fields other than the model and the question, as cassettes record them."""
    fields = {name: value for name, value in seated.fields.items() if name != "model"}
    if "no temperature" in adjustments and "temperature" not in seated.settings.request:
        fields.pop("temperature", None)
    name = seated.settings.max_tokens_field or seated.service.max_tokens_field
    fields[_OTHER_FIELD[name] if "the other max_tokens field" in adjustments else name] = max_tokens
    return fields


def bodies(
    seated: Seated,
    prompt: Prompt,
    panels: Sequence[Panel],
    max_tokens: int,
    adjustments: Collection[Adjustment] = (),
) -> Iterator[bytes]:
    """Yield the request, and then the same with a smaller schema and with none.

    Each is one user message, since not every chat template has a system role. The text that never
    changes comes first, where a provider can cache it.
    """
    content = [
        {"type": "text", "text": prompt.instructions},
        *({"type": "image_url", "image_url": {"url": panel.data_url}} for panel in panels),
        {"type": "text", "text": prompt.question},
    ]
    fields: dict[str, object] = {"model": seated.model, **sampling(seated, max_tokens, adjustments)}
    messages = {"messages": [{"role": "user", "content": content}]}
    if (
        seated.settings.json_schema
        and seated.service.json_schema
        and "response_format" not in fields
    ):
        unsupported = ("maxItems",) if "no maxItems" in adjustments else ()
        # OpenAI allows 1,000 enum values in a schema, and Gemini has a budget for both keywords.
        for keywords in (unsupported, ("maxItems", "enum")):
            schema = {"name": "ballot", "strict": True, "schema": _without(keywords, prompt.schema)}
            asked = {"response_format": {"type": "json_schema", "json_schema": schema}}
            yield msgspec.json.encode(fields | asked | messages)
    yield msgspec.json.encode(fields | messages)


def _without(keywords: Collection[str], schema: object) -> object:
    """Return a copy of a schema that lacks these keywords. A label of the same name stays."""
    if not keywords or not isinstance(schema, dict):
        return schema
    dropped = keywords if isinstance(schema.get("type"), str) else ()
    return {key: _without(keywords, value) for key, value in schema.items() if key not in dropped}
