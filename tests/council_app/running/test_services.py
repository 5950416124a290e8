"""The limits and habits of the hosted services, as a server on loopback imitates them."""

import json

import pytest

from council.cast import Seat
from council.errors import CouncilError
from council.seat_checks import SeatChecks
from council_app.running import run
from tests.factories import HERE, case, fill
from tests.provider import error

TOO_MANY_ENUMS = (
    "Invalid schema for response_format 'ballot': Expected at most 1000 enum values in total "
    "within a single schema when using structured outputs, but received {}."
)


def values_of(keyword, schema):
    if isinstance(schema, dict):
        for key, value in schema.items():
            yield from [value] if key == keyword else values_of(keyword, value)


def like_openai(call):
    count = sum(map(len, values_of("enum", call.body.get("response_format"))))
    return error(400, TOO_MANY_ENUMS.format(count)) if count > 1000 else None


def like_gemini(call):
    budget_used = sum(values_of("maxItems", call.body.get("response_format")))
    return error(400, "Request contains an invalid argument.") if budget_used > 100 else None


def like_gemini_with_long_names(call):
    too_long = len(json.dumps(call.body.get("response_format"))) > 5000
    said = "The specified schema produces a constraint that has too many states for serving."
    return error(400, said) if too_long else None


@pytest.mark.parametrize(
    ("behave", "schemas"),
    [
        (like_openai, ["whole", "smaller"]),
        (like_gemini, ["whole", "smaller"]),
        (like_gemini_with_long_names, ["whole", "smaller", "none"]),
    ],
)
def test_a_schema_that_is_too_large_shrinks_for_that_call_alone(
    project, seat, provider, behave, schemas
):
    def sent():
        formats = [call.body.get("response_format") for call in provider.of("a")]
        return ["none" if not f else "whole" if "enum" in str(f) else "smaller" for f in formats]

    seat(images=0)
    corners = [(50 * (n % 10), 50 * (n // 10)) for n in range(100)]
    tall, short = ([(x, y, x + 40, y + height) for x, y in corners] for height in (40, 16))
    fill(project, case(tall, short, key="dense", width=500, height=500))
    provider.behave["a"] = behave
    first = run(project, check=False)["seats"][0]
    assert (first["ballots"], first["abstained"], first["failed"], sent()) == (1, 0, 0, schemas)

    fill(project, case([HERE], [], key="sparse"))
    run(project, check=False)
    assert sent() == [*schemas, "whole"]


@pytest.mark.parametrize(
    "code",
    [
        "insufficient_quota",
        "credit_balance_exhausted",
        "project_spend_limit_exceeded",
        "organization_spend_limit_exceeded",
        "organization_usage_limit_exceeded",
    ],
)
def test_an_empty_account_is_no_rate_limit(project, seat, provider, code):
    seat(every={"concurrency": 1})
    provider.behave["a"] = lambda call: error(429, "No", code=code)
    assert "Add credit" in run(project)["seats"][0]["stopped"]
    assert provider.sent["a"] == 1


@pytest.mark.parametrize(("status", "said"), [(404, "Gone"), (400, "a is not a valid model ID")])
@pytest.mark.parametrize(
    ("models", "ending"),
    [
        ([], "in council.toml"),
        (["models/b", "a", "/home/me/c.gguf"], "It offers b, c.gguf"),
        (
            [*(f"m{n}" for n in range(99)), "a-2"],
            "100 models, of which the nearest in name are a-2",
        ),
    ],
)
def test_a_missing_model_is_answered_with_those_on_offer(
    project, seat, provider, status, said, models, ending
):
    seat()
    provider.models, provider.behave["a"] = models, lambda call: error(status, said)
    stopped = run(project)["seats"][0]["stopped"]
    assert (said in stopped, ending in stopped, "offers" in stopped) == (True, True, bool(models))


def test_a_header_comes_from_the_environment_and_is_never_stored(
    project, seat, provider, monkeypatch
):
    def behave(call):
        if workspace := call.request.headers.get("anthropic-workspace-id"):
            return call.answer(f"{call.ballot()} for {workspace}")
        return error(400, "This request must include the anthropic-workspace-id header")

    provider.behave["a"] = behave
    seat(images=1)
    assert "headers = { anthropic-workspace-id" in run(project)["seats"][0]["stopped"]

    seat(images=2, a={"headers": {"anthropic-workspace-id": "$WORKSPACE", "x-team": "$$5"}})
    assert run(project)["seats"][0]["stopped"] == "set WORKSPACE"

    monkeypatch.setenv("WORKSPACE", "wrkspc_01")
    fill(project, case([HERE], [], key="another"))
    assert run(project)["seats"][0]["stopped"] is None
    headers = provider.of("a")[-1].request.headers
    assert (headers["anthropic-workspace-id"], headers["x-team"]) == ("wrkspc_01", "$5")
    assert "x-team" not in provider.of("b")[-1].request.headers
    files = [path for path in project.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if b"wrkspc_01" in path.read_bytes()]


@pytest.mark.parametrize("headers", [{"Host": "x"}, {"a b": "x"}, {"a": "se\ncret"}, {"a": "$"}])
def test_a_header_that_cannot_be_sent_is_refused(project, seat, headers):
    with pytest.raises(CouncilError, match="headers") as raised:
        seat(a={"headers": headers})
        run(project)
    assert "cret" not in str(raised.value)


def test_two_spellings_of_one_model_are_reported_but_old_releases_keep_their_counts():
    names = "claude-sonnet-4-6", "anthropic/claude-4.6-sonnet-20260217"
    seats = [Seat(model=name, provider="p") for name in names]
    assert SeatChecks(seats).result()[0]["same_model_as"] == [1]
    assert SeatChecks(seats, by_spelling=True).result()[0]["same_model_as"] == []
