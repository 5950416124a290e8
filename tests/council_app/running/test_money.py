"""The estimate, the budget, early stop, and never paying twice."""

import asyncio
import json
import sys
from random import Random

import pytest
from PIL import Image

from council.errors import CouncilError
from council_app.cli import running as command
from council_app.running import estimate, run
from gold import clock
from gold.store import pictures, verdicts
from judges import prompt
from judges.calls import costs
from judges.presets import PRESETS
from tests.council_app.running.conftest import under_both_rules
from tests.factories import AWAY, HERE, case, fill, review
from tests.provider import error


def gold(project):
    return [json.loads(line) for line in verdicts.gold_lines(project.store)]


def test_running_again_buys_nothing(project, seat, provider, cli):
    seat(images=3)
    first, again = (cli("run", "--json", "-C", project.folder) for _ in range(2))
    assert (first.code, first.json["calls"], first.json["cost_usd"]) == (0, 12, 0.012)
    assert (again.code, again.json["calls"], again.json["run_id"]) == (0, 0, None)
    assert again.json["status"] == first.json["status"]
    assert first.json["status"]["cost_usd"] == 0.012
    assert len(provider.calls) == 12


def test_limit_takes_the_next_images_each_time(project, seat):
    seat(images=5)
    waiting = [run(project, limit=2, check=False)["status"]["awaiting_ballots"] for _ in range(3)]
    assert waiting == [3, 1, 0]


def test_two_images_that_look_alike_are_bought_once(project, seat, provider):
    seat(images=0)
    fill(project, case([HERE], [], key="one"), case([HERE], [], key="two"))
    with project.store.writing():
        pictures.locate(project.store, "two", str(pictures.path_of(project.store, "one")))
    assert run(project, check=False)["status"]["methods"]["GT-004"] == 2
    assert len(provider.calls) == 3


def test_an_image_reviewed_meanwhile_is_not_bought(project, seat, provider):
    seat(images=8, every={"concurrency": 1})

    def behave(_):
        if len(provider.calls) == 1:
            review(project, "image-007", state="completed", basis="blank")

    provider.behave = dict.fromkeys("abc", behave)
    run(project, check=False)
    assert provider.sent["a"] == 7


@under_both_rules
def test_reask_replaces_ballots_and_goes_on_where_it_stopped(project, seat, provider):
    seat(images=3)
    run(project, check=False)
    provider.behave = dict.fromkeys("abc", lambda call: call.answer(call.ballot("uncertain")))
    provider.behave["c"] = lambda _: error(402)
    assert not run(project, reask=True, check=False)["finished"]
    del provider.behave["c"]
    result = run(project, reask=True, check=False)
    assert [seat["calls"] for seat in result["seats"]] == [0, 0, 3]
    assert result["status"]["reasons"] == {"undecided_proposal": 3}
    assert run(project, reask=True, check=False)["calls"] == 9


def test_the_budget_holds_with_600_calls_in_flight(project, seat, provider):
    """Every bill is close to the worst case, and none comes until all 600 have left."""
    seat(images=215, every={"concurrency": 200, "input_price": 1, "output_price": 1})
    cost = 0.97 * estimate(project)["seats"][0]["most_usd"] / 215
    usage = {"prompt_tokens": round(cost * 1e6) - 150, "completion_tokens": 150, "cost": cost}
    full, budget = asyncio.Event(), 3 * 210 * cost

    async def behave(call):
        if sum(provider.in_flight.values()) == 600:
            full.set()
        if call.number > 1:
            await asyncio.wait_for(full.wait(), 60)
        return call.answer(usage=usage)

    provider.behave = dict.fromkeys("abc", behave)
    result = run(project, budget=budget, check=False)
    assert (full.is_set(), result["halted"]) == (True, "budget")
    assert 0.98 * budget < cost * len(provider.calls) <= budget
    assert result["status"]["methods"]["GT-004"] == len(provider.calls) / 3


def test_a_budget_is_spent_on_whole_images_though_one_seat_is_slow(project, seat, provider, cli):
    seat(images=30)
    provider.behave["c"] = lambda _: asyncio.sleep(0.002)
    result = cli("run", "--budget", 0.07, "--no-check", "--json", "-C", project.folder)
    assert (result.code, result.json["halted"]) == (1, "budget")
    assert 0 < provider.sent["a"] == provider.sent["b"] == provider.sent["c"] < 30
    assert result.json["cost_usd"] == pytest.approx(0.001 * len(provider.calls))
    assert result.json["cost_usd"] <= 0.07
    assert "--budget" in result.err


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 1000, "completion_tokens": 50, "cost": 0.05},
        {"prompt_tokens": 50_000, "completion_tokens": 0},
        {"estimated_cost": 0.05},
        {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 50_000},
        {"prompt_tokens": 1000, "completion_tokens": 50, "reasoning_tokens": 48_950},
    ],
    ids=["prices rose", "pictures take more tokens", "only a cost", "in the total", "thinking"],
)
def test_the_budget_holds_when_calls_cost_ten_times_the_estimate(project, seat, provider, usage):
    seat(images=20, every={"concurrency": 20, "input_price": 1, "output_price": 1})
    provider.behave = dict.fromkeys("abc", lambda call: call.answer(usage=usage))
    result = run(project, budget=2, check=False)
    assert 1 < 0.05 * len(provider.calls) == pytest.approx(result["cost_usd"])
    assert result["cost_usd"] <= 2


@pytest.mark.parametrize(("at_the_check", "on_images"), [(0, 8000), (12_000, 12_000), (0, 20_000)])
def test_the_seats_first_calls_do_not_pass_the_budget(
    project, seat, provider, at_the_check, on_images
):
    seat(images=9, every={"concurrency": 16, "input_price": 1, "output_price": 10})
    billed = []

    def behave(call):
        thought = at_the_check if call.is_sight_check else on_images
        billed.append(0.002 + thought / 1e5)
        usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100 + thought}
        return call.answer(usage=usage)

    provider.behave = dict.fromkeys("abc", behave)
    result = run(project, budget=0.25)
    assert result["halted"] == "budget"
    assert 0.08 < sum(billed) == pytest.approx(result["cost_usd"])
    assert result["cost_usd"] <= 0.25


def test_a_later_run_knows_from_its_first_call_how_long_a_model_thinks(project, seat, provider):
    seat(images=3, every={"input_price": 1, "output_price": 1})
    usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 100_000}
    provider.behave = dict.fromkeys("abc", lambda call: call.answer(usage=usage))
    assert run(project, limit=1, check=False)["cost_usd"] == 0.3
    assert estimate(project)["all_seats"]["usd"] == pytest.approx(0.6, rel=0.02)
    assert run(project, budget=0.25, check=False)["calls"] == 0


@pytest.mark.parametrize(
    "silent", [lambda call: call.request.transport.abort(), lambda call: call.answer(usage=None)]
)
def test_a_call_that_reports_no_cost_counts_at_its_worst(project, seat, provider, silent):
    seat(images=30)
    provider.behave = dict.fromkeys("abc", silent)
    result = run(project, budget=0.1, check=False)
    assert (result["halted"], result["cost_usd"]) == ("budget", 0)
    assert 0.003 * len(provider.calls) < result["unconfirmed_usd"] <= 0.1


@pytest.mark.parametrize("early_stop", [False, True])
def test_a_budget_of_nothing_buys_nothing(project, seat, provider, early_stop):
    seat(images=2)
    assert run(project, budget=0, early_stop=early_stop)["halted"] == "budget"
    assert not provider.calls


def test_a_budget_needs_prices(project, seat, provider):
    seat(b={"input_price": None, "output_price": None})
    with pytest.raises(CouncilError, match=r"without prices for b \(127"):
        run(project, budget=1)
    assert not provider.calls
    assert estimate(project)["all_seats"]["usd"] is None


@pytest.mark.parametrize(
    "options",
    [
        ("--budget", "-1"),
        ("--budget", "nan"),
        ("--limit", "-1"),
        ("--concurrency", "0"),
        ("--route", "elsewhere"),
        ("--reask", "--offline"),
        ("--dry-run", "--replay", "x"),
    ],
)
def test_bad_options_are_refused(project, cli, options):
    result = cli("run", *options, "-C", project.folder)
    assert (result.code, result.err[:6]) == (2, "Error:")


@pytest.mark.parametrize(
    ("price", "options", "reply", "asked", "calls"),
    [
        (1, (), None, False, 3),
        (5000, (), False, True, 0),
        (5000, (), True, True, 3),
        (5000, ("--yes",), None, False, 3),
        (5000, ("--budget", 1), None, False, 0),
    ],
)
def test_a_costly_run_asks_first_in_a_terminal(
    project, seat, provider, cli, monkeypatch, price, options, reply, asked, calls
):
    seat(images=1, every={"input_price": price, "output_price": price})
    questions = []
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(command.typer, "confirm", lambda q, err: questions.append(q) or reply)
    result = cli("run", "--no-check", *options, "-C", project.folder)
    assert (bool(questions), len(provider.calls), result.code) == (asked, calls, 0 if calls else 1)


@under_both_rules
def test_early_stop_gives_the_gold_that_all_seats_give(project, seat, provider):
    """`a` costs most here. Each judge's votes are random, but the same whenever it is asked."""
    seat(images=30, a={"input_price": 9})

    def behave(call):
        votes = ["keep"] * 6 + ["reject_absent"] * 2 + ["uncertain"]
        return call.answer(call.ballot(Random(call.model + call.question).choice(votes)))

    provider.behave = dict.fromkeys("abc", behave)
    early = run(project, early_stop=True, check=False)
    spared, early_gold = 30 - provider.sent["a"], gold(project)
    assert (provider.sent["b"], provider.sent["c"]) == (30, 30)
    assert 5 < spared < 25
    statuses = [json.dumps(record["edit_summary"]) for record in early_gold]
    assert sum("not_asked" in status for status in statuses) == spared

    full = run(project, reask=True, check=False)
    assert "not_asked" not in json.dumps(gold(project))
    assert [(r["key"], r["boxes"]) for r in gold(project)] == [
        (r["key"], r["boxes"]) for r in early_gold
    ]
    assert full["status"]["reasons"] == early["status"]["reasons"] != {}


@pytest.mark.parametrize(("vote", "foreseen"), [("uncertain", 10), ("keep", 1)])
def test_a_pilot_shows_how_often_early_stop_needs_the_third_seat(
    project, seat, provider, vote, foreseen
):
    seat(images=19)
    provider.behave["a"] = lambda call: call.answer(call.ballot(vote))
    assert estimate(project)["seats"][2]["early_stop"]["calls"] == 5
    run(project, limit=9, early_stop=True, check=False)
    priced = estimate(project)
    assert (priced["early_stop_sample"], priced["seats"][2]["early_stop"]["calls"]) == (9, foreseen)


def test_early_stop_turns_to_the_costliest_seat_when_a_cheap_one_is_dead(project, seat, provider):
    seat(images=4)
    provider.behave["a"] = lambda _: error(401)
    assert run(project, early_stop=True, check=False)["status"]["methods"]["GT-004"] == 4


def test_early_stop_costs_at_most_two_thirds_at_the_presets_prices(
    project, presets_on_loopback, provider, monkeypatch
):
    """The server bills by the pictures that it gets. The first two seats settle three in four."""
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or-test")
    rivals = [HERE, AWAY], []
    fill(project, *(case(*rivals, key=f"a-{n}", width=1024, height=768) for n in range(4)))

    def behave(call):
        (preset,) = (p for p in PRESETS.values() if p.model == call.model)
        text = len(prompt.INSTRUCTIONS + call.question) / costs.BYTES_IN_A_TOKEN
        tokens = text + sum(preset.image_tokens(*picture.size) for picture in call.pictures)
        unsure = preset is PRESETS["deepseek"] and call.number % 4 == 0
        usage = {"prompt_tokens": round(tokens), "completion_tokens": 60}
        return call.answer(call.ballot("uncertain" if unsure else "keep"), usage=usage)

    provider.behave = {preset.model: behave for preset in PRESETS.values()}
    foreseen = estimate(project, limit=4)
    early = run(project, limit=4, early_stop=True, check=False)
    full = run(project, limit=4, reask=True, check=False)
    assert (early["calls"], full["calls"]) == (9, 12)
    assert early["cost_usd"] <= 2 / 3 * full["cost_usd"]
    assert foreseen["early_stop"]["usd"] == pytest.approx(early["cost_usd"], rel=0.05)
    assert foreseen["all_seats"]["usd"] == pytest.approx(full["cost_usd"], rel=0.05)


def test_a_dry_run_shows_exactly_what_is_then_sent(project, seat, provider, cli):
    seat(images=0)
    fill(project, case([("<script>", HERE)], [], key="<b>one"), case([HERE], [HERE], key="agreed"))
    result = cli("run", "--dry-run", "--json", "-C", project.folder)
    assert (result.code, provider.calls, list(project.cassettes.glob("*"))) == (0, [], [])
    assert (result.json["images"], result.json["methods"]["GT-001"]) == (1, 1)
    assert [seat["all_seats"]["calls"] for seat in result.json["seats"]] == [1, 1, 1]
    page = (project.folder / "dry-run.html").read_text()
    assert "<script>" not in page
    assert "&lt;b&gt;one" in page

    run(project, check=False)
    urls = [part["image_url"]["url"] for part in provider.calls[0].parts[1:-1]]
    assert [url in page for url in urls] == [True] * 3
    assert "nothing to be asked" in cli("run", "--dry-run", "-C", project.folder).err
    assert f"on {clock.now()[:4]}-" in page and not (project.folder / "dry-run.html").exists()


def test_a_picture_that_breaks_halfway_goes_to_a_person(project, seat, provider):
    seat(images=2)
    path = pictures.path_of(project.store, "image-000")
    Image.effect_noise((64, 48), 50).save(path, "JPEG")
    path.write_bytes(path.read_bytes()[:-500])
    result = run(project, check=False)
    assert (result["finished"], result["status"]["reasons"]) == (True, {"image_missing": 1})
    assert len(provider.calls) == 3
