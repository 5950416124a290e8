"""Turns a server's reply into an answer, or into one of the protocol's errors."""

import json
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from council.model_names import ModelName
from judges import faults
from judges.protocol import (
    Answer,
    BadRequest,
    JudgeError,
    NeedsAdjustment,
    Refused,
    StopSeat,
    TryAgain,
    Unanswered,
    Unexplained,
    Usage,
)
from judges.seating import Seated
from judges.settings import public_name

_CODES = {
    "invalid_api_key": 401,
    "model_not_found": 404,
    "content_filter": 400,
    "content_policy_violation": 400,
}
"""OpenAI-compatible servers give these error codes where OpenRouter gives an HTTP status."""
_OUT_OF_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_\w+|\w+_(spend|usage)_limit_exceeded"
)
"""OpenAI sends these codes with a 429, as if they were rate limits, but waiting mends none."""
_FILTERED = re.compile(
    r"content_filter|refusal|(image_)?(safety|prohibited_content)", re.IGNORECASE
)
"""How a `finish_reason` starts. Gemini's is like `content_filter: PROHIBITED_CONTENT`."""


class NoSuchModel(StopSeat):
    """The service does not have the seat's model. The client adds the models that it does have."""


def read(
    seated: Seated,
    status: int,
    headers: Mapping[str, str],
    content: bytes,
    other_names: Collection[str] = (),
) -> Answer:
    """Return the answer in a reply, or raise the error that the reply amounts to.

    `other_names` are the names under which the service says that it runs the seat's model.
    """
    body = parse(content)
    if dig(body, 0, "error"):  # Gemini puts its errors in a list.
        body = body[0]
    choice = dig(body, "choices", 0)
    usage = _usage(dig(body, "usage"))
    error = dig(body, "error") or dig(choice, "error")
    if error or status != 200:
        said = _error_message(error or body) if body else content.decode(errors="replace")
        raise _error_for(seated, _code(status, error), said, error, _retry_after(headers), usage)
    finish, message = str(dig(choice, "finish_reason")), dig(choice, "message")
    if _FILTERED.match(finish) or dig(message, "refusal"):
        raise Refused(
            f"the provider filtered it ({dig(message, 'refusal') or finish})", usage=usage
        )
    if finish == "error" or not (isinstance(message, dict) or finish == "length"):
        said = content.decode(errors="replace").strip() or "only white space"
        raise Unanswered(f"the reply is not a chat completion: {said}", usage=usage)
    model = _checked_model(seated, body, usage, other_names)
    text = _text(dig(message, "content"))
    return Answer(text, model, usage or Usage(), cut_off=finish == "length" or not text.strip())


def listed_models(content: bytes) -> list[str]:
    """Return the names in a reply from `/models`. Gemini puts `models/` before each."""
    listed = dig(parse(content), "data")
    names = [dig(model, "id") for model in listed] if isinstance(listed, list) else []
    return [public_name(name).removeprefix("models/") for name in names if isinstance(name, str)]


def parse(content: bytes) -> Any:
    try:
        return json.loads(content.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *path: str | int) -> Any:
    """Return `value[a][b]`, or None where a server sent another shape."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _text(content: object) -> str:
    if isinstance(content, list):
        return "".join(_text(dig(part, "text")) for part in content if dig(part, "type") == "text")
    return content if isinstance(content, str) else ""


def _amount(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value < 1e12 else None


def _usage(usage: object) -> Usage | None:
    """Count every token that is billed. Thinking is billed as output, wherever it is reported."""
    if not isinstance(usage, dict):
        return None

    def count(*path: str) -> int:
        return int(_amount(dig(usage, *path)) or 0)

    cost = _amount(usage.get("estimated_cost" if usage.get("cost") is None else "cost"))
    if cost is not None and usage.get("is_byok"):
        # With the user's own provider key, OpenRouter's `cost` is only its fee.
        cost += _amount(dig(usage, "cost_details", "upstream_inference_cost")) or 0
    asked, written = count("prompt_tokens"), count("completion_tokens")
    thought = count("completion_tokens_details", "reasoning_tokens") or count("reasoning_tokens")
    # OpenAI includes reasoning in `completion_tokens`. If it is larger, this server did not.
    if thought > written:
        written += thought
    return Usage(
        input_tokens=asked, output_tokens=max(written, count("total_tokens") - asked), cost=cost
    )


def _checked_model(
    seated: Seated, body: object, usage: Usage | None, other_names: Collection[str]
) -> str:
    """Return the model that answered. Raise StopSeat if it or its provider was not asked for.

    Providers silently redirect retired models, so two seats could become one model.
    """
    asked = public_name(seated.model)
    model = public_name(str(dig(body, "model") or asked))
    names = {asked, *other_names}
    if preset := seated.preset:
        names |= {preset.model, preset.deepinfra_model, preset.deepinfra_model.removesuffix("-FP8")}
    if not _is_among(model, names):
        raise StopSeat(
            f"{model} answered in place of {asked}. To have it judge, seat it by that name in "
            "council.toml",
            usage=usage,
        )
    provider = str(dig(body, "provider") or "")
    host = re.sub(r"\W", "", provider).casefold()
    if seated.route == "openrouter" and host and not seated.seat.provider.startswith(host):
        raise StopSeat(
            f"{provider} answered in place of {seated.seat.provider}. Look at the provider "
            "preferences of your OpenRouter account",
            usage=usage,
        )
    return model


def _is_among(model: str, names: Collection[str]) -> bool:
    """Say whether `model` is one of these names for a model, and is from the same owner."""
    answered, known = ModelName.parse(model), [ModelName.parse(name) for name in names]
    dates = {name.edition for name in known if name.is_dated}
    if answered.is_dated and dates and answered.edition not in dates:
        return False
    return any(
        name.is_same_model(answered) and len({name.owner, answered.owner} - {""}) < 2
        for name in known
    )


def _error_message(error: object) -> str:
    """Return the message in an error of any of the usual shapes."""
    if not isinstance(error, dict):
        return str(error)
    inner = error.get("message") or error.get("detail") or error.get("error")
    upstream = dig(error, "metadata", "raw")
    return (_error_message(inner) if inner else str(error)) + (f" ({upstream})" if upstream else "")


def _code(status: int, error: object) -> int:
    """Return the HTTP status that an error stands for.

    An error inside a 200 goes by its own code. Without one, it is worth another try.
    """
    code = str(dig(error, "code"))
    if _OUT_OF_CREDIT.fullmatch(code) or dig(error, "type") == "insufficient_quota":
        return 402
    if status == 200 and re.fullmatch(r"[45]\d\d", code):
        return int(code)
    return _CODES.get(code, 502 if status == 200 else status)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds to wait. The header gives either seconds or a date."""
    if value := headers.get("retry-after"):
        with suppress(ValueError):
            return _amount(float(value))
        with suppress(ValueError, OverflowError):
            return _amount(parsedate_to_datetime(value).timestamp() - time.time())
    return None


def _error_for(
    seated: Seated, code: int, said: str, error: object, after: float | None, usage: Usage | None
) -> JudgeError:
    message = f"HTTP {code}: {said.strip().rstrip('.') or 'no reason given'}"
    busy = dig(error, "metadata", "limit_source") == "openrouter_in_flight_budget"
    if code in (408, 409, 425, 429) or code >= 500 or (code == 402 and busy):
        # 504 and 524 are a gateway giving up on a model that may have gone on to finish.
        return (Unanswered if code in (504, 524) else TryAgain)(message, after=after, usage=usage)
    if faults.names_no_model(code, said):
        return NoSuchModel(f"{message}. {_fix(seated, 404)}", usage=usage)
    if code not in (400, 403, 413, 415, 422, 451):
        return StopSeat(f"{message}. {_fix(seated, code)}", usage=usage)
    return _rejection(seated, code, message, error, usage)


def _rejection(
    seated: Seated, code: int, message: str, error: object, usage: Usage | None
) -> JudgeError:
    """Return the error for a 400 or its like, by whether it blames image, request or account."""
    if "anthropic-workspace-id" in message:
        setting = 'headers = { anthropic-workspace-id = "$ANTHROPIC_WORKSPACE_ID" }'
        fix = f"Give the seat `{setting}` in council.toml, and set that variable"
        return StopSeat(f"{message}. {fix}", usage=usage)
    if dig(error, "metadata", "flagged_input") or dig(error, "metadata", "reasons"):
        return Refused(message, usage=usage)  # OpenRouter's moderation.
    if adjustment := faults.adjustment_for(message):
        return NeedsAdjustment(message, adjustment, usage=usage)
    cause = faults.cause_of(code, f"{message} {dig(error, 'code')}")
    if cause == "account":
        return StopSeat(
            f"{message}. Check the key and the account at {seated.base_url}", usage=usage
        )
    if cause == "request" and re.search(r"schema|response_format", message, re.IGNORECASE):
        message += ". If it takes no such schema, set json_schema = false for it in council.toml"
    kinds = {"image": Refused, "request": BadRequest, "unknown": Unexplained}
    return kinds[cause](message, usage=usage)


def _fix(seated: Seated, code: int) -> str:
    if code == 401 and seated.key_variable:
        return f"Set {seated.key_variable} to a key that {seated.base_url} accepts"
    return {
        401: "Name the variable that holds its key with api_key_env in council.toml",
        402: f"Add credit to the account at {seated.base_url}, or raise the key's limit",
        404: f"Check that {seated.base_url} serves {public_name(seated.model)}, or seat "
        "another model with [[judges]] in council.toml",
        405: "If the model takes no JSON Schema, set json_schema = false for it in council.toml; "
        "otherwise check its base_url",
    }.get(code, "Check its base_url in council.toml: redirects are not followed")
