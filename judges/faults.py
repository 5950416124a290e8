"""This module tells from a provider's words what it refused: the image, account or request.

Only a refusal of the image counts as an abstention.
"""

import re
from typing import Literal

Cause = Literal["image", "account", "request", "unknown"]
Adjustment = Literal["one sheet", "the other max_tokens field", "no temperature", "no maxItems"]
"""An adjustment is a change to a seat's requests that a server can ask for."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_UNSUPPORTED = r"(unsupported|not support|unknown|unrecogni[sz]ed|deprecated|not permitted)"

_ADJUSTMENTS: dict[Adjustment, re.Pattern[str]] = {
    "one sheet": _any_of(
        r"too many images|multi(ple|-) ?image|number of images",
        r"(at most|only( \w+)?|more than|up to|maximum( of)?) (a single|one|[123]) image",
        r"(single|one|1) image (is (allowed|supported)|per |only|at a time)",
    ),
    "the other max_tokens field": _any_of(
        r"use \W?max_(completion_)?tokens|unsupported parameter\W+max_tokens",
        rf"{_UNSUPPORTED}.{{0,40}}max_completion_tokens|max_completion_tokens.{{0,40}}{_UNSUPPORTED}",
    ),
    "no temperature": _any_of(
        rf"{_UNSUPPORTED}.{{0,20}}temperature|temperature.{{0,20}}{_UNSUPPORTED}"
    ),
    "no maxItems": _any_of(rf"{_UNSUPPORTED}.{{0,40}}maxItems|maxItems.{{0,40}}{_UNSUPPORTED}"),
}

# The first that matches decides. OpenRouter's moderation message also speaks of credits.
_CAUSES: list[tuple[Cause, re.Pattern[str]]] = [
    ("account", _any_of(r"suspended|deactivated|rate limit|per (minute|hour|day|month)")),
    (
        "image",
        _any_of(
            r"(input|prompt|image|content|request) (\w+ ){0,2}flagged|requires moderation",
            r"content[ _](filter|policy|management)|safety (system|filter|polic)",
            r"(prohibited|inappropriate)[ _]content",
        ),
    ),
    (
        "account",
        _any_of(
            r"credit|billing|balance|quota|budget|payment|subscription",
            r"api[ _]?key|(key|usage|spend\w*|daily|weekly|monthly) (limit|cap)",
        ),
    ),
    (
        "request",
        _any_of(
            r"schema|keyword|parameter|response_format|grammar|token|context|reasoning",
            r"(not|n't) support|multimodal|for this model|(input|content) type",
            *(pattern.pattern for pattern in _ADJUSTMENTS.values()),
        ),
    ),
    (
        "image",
        _any_of(
            r"(image|picture)s?\b.{0,40}(invalid|corrupt|decod|too (large|small)|exceed|reject|refus)",
            r"(invalid|corrupt|unsupported|unsafe|decode|process|reject|refus)\w* (\w+ ){0,2}image\b",
        ),
    ),
]


_SCHEMA_TOO_LARGE = _any_of(
    r"too many states|invalid argument",  # Gemini often gives no more than the second.
    r"(schema|grammar).*(at most \d|exceed|too (many|large|long|complex))",
)
_NO_SUCH_MODEL = _any_of(r"not a valid model|invalid model|unknown model|no such model")


def may_blame_the_schema(message: str) -> bool:
    """Say whether a rejected request might be accepted with a smaller schema."""
    return _SCHEMA_TOO_LARGE.search(message) is not None


def names_no_model(status: int, message: str) -> bool:
    """Say whether the service lacks the model. OpenRouter reports that with a 400, not a 404."""
    return status == 404 or (status == 400 and _NO_SUCH_MODEL.search(message) is not None)


def cause_of(status: int, message: str) -> Cause:
    """Return what is at fault in a reply of 400 or its like, which a retry would not change."""
    for cause, pattern in _CAUSES:
        if pattern.search(message):
            return cause
    if status == 403 and "limit" in message.casefold():
        return "account"
    return "image" if status == 413 else "unknown"


def adjustment_for(message: str) -> Adjustment | None:
    return next((name for name, pattern in _ADJUSTMENTS.items() if pattern.search(message)), None)
