"""The adapter: `cassettes/` replayed through respx, and the reading of replies."""

import asyncio
import json
import time
from email.utils import formatdate
from pathlib import Path

import httpx
import pytest
import respx
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from council import Usage, resolve
from judges import StopSeat, TryAgain, cassettes, prompt
from judges.chat import reply
from judges.chat.client import ChatJudge, Client
from judges.panels import draw, plan
from judges.presets import PRESETS
from judges.protocol import BadRequest, JudgeError, NeedsAdjustment, Refused, Unexplained
from judges.seating import seat
from judges.settings import JudgeSettings
from tests.factories import AWAY, HALF, HERE, case

CASSETTES = Path(__file__).parents[2] / "cassettes"
CASE = case([HERE], [HALF, AWAY])
DOCKET = resolve(CASE).docket
PANELS = draw(plan(DOCKET, (500, 500)), Image.new("RGB", (500, 500), "grey"))
OWN_SERVER = "http://127.0.0.1:1/v1"
USUAL = "max_tokens temperature response_format"
OTHER_FIELD = "the other max_tokens field"


def pinned(tag):
    closed = {"allow_fallbacks": False, "require_parameters": True, "data_collection": "deny"}
    return {"only": [tag]} | closed


REQUESTS = {
    ("deepseek", "openrouter"): {
        "model": "deepseek/deepseek-v4.1-flash",
        "provider": pinned("deepinfra/fp8"),
        "reasoning": {"effort": "none"},
    },
    ("maverick", "openrouter"): {
        "model": "meta-llama/llama-4-maverick",
        "provider": pinned("deepinfra/base"),
    },
    ("qwen", "openrouter"): {
        "model": "qwen/qwen3.8-27b",
        "provider": pinned("deepinfra/bf16"),
        "reasoning": {"effort": "none"},
    },
    ("deepseek", "deepinfra"): {
        "model": "deepseek-ai/DeepSeek-V4.1-Flash",
        "reasoning_effort": "none",
    },
    ("maverick", "deepinfra"): {"model": "meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8"},
    ("qwen", "deepinfra"): {"model": "Qwen/Qwen3.8-27B", "reasoning_effort": "none"},
}
URLS = {
    "openrouter": "https://openrouter.ai/api/v1/chat/completions",
    "deepinfra": "https://api.deepinfra.com/v1/openai/chat/completions",
    None: f"{OWN_SERVER}/chat/completions",
}


def recorded(pattern):
    return [cast for path in sorted(CASSETTES.rglob(pattern)) for cast, _ in cassettes.read(path)]


def completion(cast):
    """A cassette's line as its server would send it."""
    usage = {
        "prompt_tokens": cast.usage.input_tokens,
        "completion_tokens": cast.usage.output_tokens,
        "estimated_cost" if cast.route == "deepinfra" else "cost": cast.usage.cost,
    }
    choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": cast.text}}
    return {"model": cast.asked_model, "choices": [choice], "usage": usage}


def exchange(seated, cast, url=None):
    """The answer, and the request. The router is the only transport, so nothing reaches a network."""
    router = respx.Router()
    route = router.post(url or URLS[seated.route]).respond(json=completion(cast))

    async def call():
        http = httpx.AsyncClient(transport=httpx.MockTransport(router.async_handler))
        async with Client(seated, http) as client:
            return await ChatJudge(client).cast(DOCKET, PANELS)

    return asyncio.run(call()), route.calls.last.request


@pytest.mark.parametrize(("preset", "route"), REQUESTS)
def test_each_presets_request_by_each_route(preset, route, monkeypatch):
    monkeypatch.setenv(f"{route.upper()}_API_KEY", "the-key")
    seated = seat(JudgeSettings(preset=preset))
    (cast,) = (c for c in recorded("presets-*.jsonl") if (c.seat, c.route) == (seated.seat, route))
    answer, request = exchange(seated, cast)

    assert request.headers["Authorization"] == "Bearer the-key"
    assert int(request.headers["Content-Length"]) == len(request.content)
    assert "Transfer-Encoding" not in request.headers
    asked = prompt.for_docket(DOCKET)
    pictures = [{"type": "image_url", "image_url": {"url": p.data_url}} for p in PANELS]
    first, last = ({"type": "text", "text": text} for text in (asked.instructions, asked.question))
    assert json.loads(request.content) == REQUESTS[preset, route] | {
        "temperature": 0,
        "max_tokens": asked.max_tokens,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "ballot", "strict": True, "schema": asked.schema},
        },
        "messages": [{"role": "user", "content": [first, *pictures, last]}],
    }
    assert (answer.model, answer.usage) == (REQUESTS[preset, route]["model"], cast.usage)
    assert [box.xyxy for box in resolve(CASE, [answer.text] * 3).boxes] == [HERE]


@pytest.mark.parametrize("name", sorted(path.name for path in CASSETTES.rglob("*.jsonl")))
def test_recorded_answers_come_through_unchanged(name):
    answers = [cast for cast in recorded(name) if cast.outcome == "answer"][:6]
    assert answers
    for cast in answers:
        answer, _ = exchange(seat(JudgeSettings(model=cast.asked_model, base_url=OWN_SERVER)), cast)
        assert (answer.text, answer.usage, answer.cut_off) == (cast.text, cast.usage, False)


@pytest.mark.parametrize(
    ("service", "url", "variable", "fields"),
    [
        ("openai", "https://api.openai.com/v1", "OPENAI", "max_completion_tokens response_format"),
        ("anthropic", "https://api.anthropic.com/v1", "ANTHROPIC", "max_tokens temperature"),
        ("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI", USUAL),
        ("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER", f"{USUAL} provider"),
        ("deepinfra", "https://api.deepinfra.com/v1/openai", "DEEPINFRA", USUAL),
        ("ollama", "http://127.0.0.1:11434/v1", None, f"{USUAL} reasoning_effort"),
        ("vllm", "http://127.0.0.1:8000/v1", None, USUAL),
        ("llama.cpp", "http://127.0.0.1:8080/v1", None, USUAL),
    ],
)
def test_each_services_address_key_and_request(service, url, variable, fields, monkeypatch):
    monkeypatch.setenv(f"{variable}_API_KEY", "the-key")
    cast = recorded("presets-*.jsonl")[0]
    seated = seat(JudgeSettings(service=service, model=cast.asked_model))
    _, request = exchange(seated, cast, f"{url}/chat/completions")
    assert request.headers.get("Authorization") == (variable and "Bearer the-key")
    assert json.loads(request.content).keys() == {"model", "messages", *fields.split()}


def test_a_services_key_goes_to_no_other_address_unless_the_seat_names_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-key")
    moved = {"service": "openai", "model": "m", "base_url": OWN_SERVER}
    assert seat(JudgeSettings(**moved)).key == ""
    assert seat(JudgeSettings(**moved, api_key_env="OPENAI_API_KEY")).key == "the-key"


def test_a_seats_settings_shape_its_request():
    cast = recorded("presets-*.jsonl")[0]
    settings = JudgeSettings(
        model=cast.asked_model,
        base_url=f"{OWN_SERVER}/chat/completions/",
        json_schema=False,
        max_tokens=9000,
        request={"temperature": "omit", "top_k": 1},
    )
    body = json.loads(exchange(seat(settings), cast)[1].content)
    del body["messages"]
    assert body == {"model": cast.asked_model, "max_tokens": 9000, "top_k": 1}


def read(body, status=200, headers=None, model="m", preset=None):
    own = {"preset": preset} if preset else {"model": model, "base_url": OWN_SERVER}
    return reply.read(seat(JudgeSettings(**own)), status, headers or {}, json.dumps(body).encode())


def answered(content="text", **fields):
    return {"choices": [{"message": {"content": content}}]} | fields


@pytest.mark.parametrize(
    ("asked", "came", "same"),
    [
        ("org/model", "Org/Model", True),
        ("org/model", "org/model-20260801", True),
        ("org/model", "model-2026-08-01", True),
        ("org/model", "org/model-0731", False),
        ("anthropic/claude-sonnet-4.6", "anthropic/claude-4.6-sonnet-20260217", True),
        ("anthropic/claude-sonnet-4.6:nitro", "anthropic/claude-sonnet-4.6", True),
        ("anthropic/claude-sonnet-4.6:floor", "anthropic/claude-4.6-sonnet-20260217", True),
        ("anthropic/claude-sonnet-4.6", "anthropic/claude-4.5-sonnet-20250929", False),
        ("claude-sonnet-4-5", "claude-sonnet-5-4", False),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514", True),
        ("gpt-4o-2024-08-06", "gpt-4o-2024-11-20", False),
        ("models/gemini-2.5-flash", "gemini-2.5-flash", True),
        ("qwen2.5vl:7b", "qwen2.5vl:72b", False),
        ("smol", "smol.gguf", True),
        ("llava", "llava:latest", True),
        ("pixtral-latest", "pixtral-2411", True),
        ("/home/me/smol", "/home/me/smol@main", True),
        ("org/model", "other/model", False),
        ("org/model", "org/model-mini", False),
        ("org/model-3", "org/model-3.5", False),
        ("org/model-0324", "org/model-0731", False),
        ("qwen-27b", "qwen-72b", False),
        ("org/model-1017", "org/model-20261017", True),
        ("deepseek/deepseek-v4.1-flash", "deepseek/deepseek-v4.1-flash-20260910", True),
        ("deepseek/deepseek-v4.1-flash", "deepseek/deepseek-v4.1-flash-20261017", False),
    ],
)
def test_only_the_model_asked_for_may_answer(asked, came, same):
    if same:
        assert "/home" not in read(answered(model=came), model=asked).model
    else:
        with pytest.raises(StopSeat, match="answered in place of"):
            read(answered(model=came), model=asked)


def test_a_preset_may_answer_under_either_name_but_only_from_its_provider():
    for name in (PRESETS["maverick"].model, "meta-llama/llama-4-maverick-17b-128e-instruct"):
        assert read(answered(model=name, provider="DeepInfra"), preset="maverick").model == name
    with pytest.raises(StopSeat, match="Flash-1017 answered"):
        read(answered(model="deepseek-ai/DeepSeek-V4.1-Flash-1017"), preset="deepseek")
    with pytest.raises(StopSeat, match="flash-20261017 answered"):
        read(answered(model="deepseek/deepseek-v4.1-flash-20261017"), preset="deepseek")
    with pytest.raises(StopSeat, match="Together answered"):
        read(answered(provider="Together"), preset="maverick")


def test_a_date_other_than_the_one_that_the_service_lists_is_another_model():
    seated = seat(JudgeSettings(model="org/m", base_url=OWN_SERVER))
    body = json.dumps(answered(model="org/m-20261017")).encode()
    assert reply.read(seated, 200, {}, body, ["org/m-20261017"]).text == "text"
    with pytest.raises(StopSeat, match="answered in place of"):
        reply.read(seated, 200, {}, body, ["org/m-20260910"])


@pytest.mark.parametrize(
    ("model", "own", "temperature"),
    [
        ("gemini-3.8-flash", {}, None),
        ("google/gemini-3-flash-preview", {}, None),
        ("gemini-flash-latest", {}, None),
        ("gemini-3.8-flash", {"temperature": 0.5}, 0.5),
        ("gemini-2.5-flash-lite", {}, 0),
    ],
)
def test_gemini_3_gets_no_temperature_but_the_users(model, own, temperature):
    seated = seat(JudgeSettings(service="openrouter", model=model, request=own))
    assert seated.fields.get("temperature") == temperature


TOKENS = {"prompt_tokens": 1000, "completion_tokens": 50}


def thinking(tokens, **fields):
    return {"completion_tokens_details": {"reasoning_tokens": tokens}} | fields


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 5, "cost": 0}, Usage(input_tokens=5, cost=0)),
        ({"cost": None, "estimated_cost": 2}, Usage(cost=2)),
        ({"prompt_tokens": "many", "completion_tokens": -1, "cost": float("nan")}, Usage()),
        (
            {"cost": 1, "is_byok": True, "cost_details": {"upstream_inference_cost": 20}},
            Usage(cost=21),
        ),
        ([], Usage()),
        (TOKENS | {"total_tokens": 1050}, Usage(input_tokens=1000, output_tokens=50)),
        (TOKENS | {"total_tokens": 4050}, Usage(input_tokens=1000, output_tokens=3050)),
        (TOKENS | {"reasoning_tokens": 3000}, Usage(input_tokens=1000, output_tokens=3050)),
        (TOKENS | thinking(3000), Usage(input_tokens=1000, output_tokens=3050)),
        (TOKENS | thinking(30), Usage(input_tokens=1000, output_tokens=50)),
        (TOKENS | thinking(30, total_tokens=1080), Usage(input_tokens=1000, output_tokens=80)),
    ],
)
def test_usage(usage, expected):
    assert read(answered(usage=usage)).usage == expected


def test_thinking_that_comes_apart_from_the_text_is_left_out():
    parts = [{"type": "thinking", "text": "draft"}, {"type": "text", "text": "final"}]
    assert read(answered(parts)).text == "final"
    assert read({"choices": [{"message": {"content": "", "reasoning": "draft"}}]}).cut_off


@pytest.mark.parametrize(
    "body", [None, 3, "text", [], {"choices": "x"}, {"choices": [{"message": 1}]}]
)
def test_json_of_another_shape_is_a_failed_call(body):
    with pytest.raises(TryAgain):
        read(body)


@pytest.mark.parametrize(
    ("header", "seconds"), [("2.5", 2.5), (None, 30), ("soon", None), ("-1", None), ("inf", None)]
)
def test_retry_after(header, seconds):
    with pytest.raises(TryAgain) as raised:
        read({}, 429, {"retry-after": header or formatdate(time.time() + 30, usegmt=True)})
    assert raised.value.after == (seconds and pytest.approx(seconds, rel=0.2))


def said(message, **fields):
    return {"error": {"message": message} | fields}


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (403, said("Key limit exceeded (total limit). Manage it using https://x/keys"), StopSeat),
        (403, said("Your images per day limit was exceeded"), StopSeat),
        (400, said("Suspended for content policy violations"), StopSeat),
        (400, said("Image input is invalid for this model"), BadRequest),
        (400, said("Your credit balance is too low to access the Anthropic API."), StopSeat),
        (400, [said("API key not valid. Please pass a valid API key.", code=400)], StopSeat),
        (400, said("This model's maximum context length is 8192 tokens"), BadRequest),
        (
            400,
            said("max_tokens is too large: 20000. This model supports at most 16384"),
            BadRequest,
        ),
        (400, said("'max_tokens' or 'max_completion_tokens' is too large: 9000"), BadRequest),
        (400, said("the request exceeds the available context size"), BadRequest),
        (400, said("Invalid schema for response_format 'ballot'"), BadRequest),
        (400, said("This model does not support image input"), BadRequest),
        (413, said("Request too large: 9000 tokens"), BadRequest),
        (400, [said("Request contains an invalid argument.")], Unexplained),
        (403, said("Forbidden"), Unexplained),
        (
            403,
            said("x requires moderation. Your input was flagged. No credits were charged"),
            Refused,
        ),
        (400, said("It may not be shown", code="content_policy_violation"), Refused),
        (400, said("You uploaded an unsupported image"), Refused),
        (400, said("Could not process image"), Refused),
        (400, said("The image could not be decoded"), Refused),
        (400, said("One image is too large"), Refused),
        (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, Refused),
    ],
)
def test_only_a_refusal_of_the_image_can_be_an_abstention(status, body, kind):
    with pytest.raises(JudgeError) as raised:
        read(body, status)
    assert raised.type is kind


@pytest.mark.parametrize(
    ("body", "adjustment"),
    [
        ({"object": "error", "message": "At most 1 image(s) may be provided"}, "one sheet"),
        ({"detail": "Too many images in request: 3 > 1"}, "one sheet"),
        ({"error": "this model only supports one image"}, "one sheet"),
        (said("Failed", metadata={"raw": "Only one image is allowed"}), "one sheet"),
        (said("'max_tokens' is not supported. Use 'max_completion_tokens'"), OTHER_FIELD),
        (said("Unrecognized request argument supplied: max_completion_tokens"), OTHER_FIELD),
        (said("Unsupported value: 'temperature' does not support 0"), "no temperature"),
        (said("For 'array' type, property 'maxItems' is not supported"), "no maxItems"),
    ],
)
def test_a_server_can_ask_for_an_adjustment(body, adjustment):
    with pytest.raises(NeedsAdjustment) as raised:
        read(body, 400)
    assert raised.value.adjustment == adjustment


FIELDS = "choices message content error code metadata raw usage cost prompt_tokens model provider"
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner)
    ),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(FIELDS.split()), ANY_JSON), st.sampled_from([200, 400, 402]))
def test_any_reply_is_an_answer_or_one_of_the_protocols_errors(fields, status):
    try:
        answer = read(answered() | fields, status, preset="qwen")
    except JudgeError as error:
        assert str(error)
    else:
        assert (status, type(answer.text)) == (200, str)
