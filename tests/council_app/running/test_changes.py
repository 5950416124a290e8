"""Adding, moving and changing seats, and what that does to paid ballots."""

import sys
import tomllib

import pytest

from council.docket import MOST_CONTESTED
from council.seat_checks import SeatChecks, caveats
from council_app.cli import running as command
from council_app.running import add_judge, estimate, run
from council_app.settling import Deriver
from tests.council_app.running.conftest import add_images, under_both_rules
from tests.factories import case, fill
from tests.provider import Provider


@pytest.fixture
def elsewhere():
    yield (server := Provider())
    server.close()


def judges_of(project):
    return tomllib.loads(project.settings_path.read_text())["judges"]


def test_add_writes_the_address_the_keys_variable_and_the_prices(project, cli):
    project.settings_path.write_text('# Mine.\n[labels]\ncat = "A cat."\n')
    result = cli("judges", "add", "OpenAI", "gpt-4o-2024-08-06", "-C", project.folder)
    assert (result.code, "set OPENAI_API_KEY" in result.err, "advises" in result.err) == (0, 1, 1)
    cli("judges", "add", "llamacpp", "m", "--base-url", "http://gpu:1/v1", "-C", project.folder)
    assert judges_of(project) == [
        {"service": "openai", "model": "gpt-4o-2024-08-06", "base_url": "https://api.openai.com/v1"}
        | {"api_key_env": "OPENAI_API_KEY", "input_price": 2.5, "output_price": 10},
        {"service": "llama.cpp", "model": "m", "base_url": "http://gpu:1/v1"}
        | {"input_price": 0, "output_price": 0},
    ]
    assert "# Mine." in project.settings_path.read_text()


def test_add_guesses_no_price_and_sends_no_key_to_another_address(project):
    (seat,) = add_judge(project, "openai", "unheard-of", base_url="http://gateway/v1")["seats"]
    assert (seat["input_price"], seat["api_key_env"]) == (None, None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["opneai", "m"], "name one of builtin, openai"),
        (["vllm", "m"], "has a seat already"),
        (["vllm", "n", "--input-price", 1], "both input_price"),
        (["vllm", "n", "--api-key-env", "sk-secret"], "not the key"),
        (["vllm", "n", "--base-url", "gpu:8000"], "must be like"),
    ],
)
def test_a_seat_that_cannot_be_added_changes_nothing(project, cli, arguments, cause):
    add_judge(project, "vllm", "m")
    before = project.settings_path.read_text()
    result = cli("judges", "add", *arguments, "-C", project.folder)
    assert (result.code, cause in result.err, "secret" in result.err) == (2, True, False)
    assert project.settings_path.read_text() == before


def test_presets_that_have_ballots_keep_their_seats(
    project, presets_on_loopback, provider, monkeypatch
):
    monkeypatch.setenv("OPENROUTER_API_KEY", "key")
    run(project, early_stop=True, check=False)
    added = add_judge(project, "vllm", "m", base_url=provider.url)
    assert (len(added["seats"]), added["replaced_presets"], added["reopened"]) == (4, False, 4)
    assert [seat["calls"] for seat in run(project, check=False)["seats"]] == [0, 0, 4, 4]


def test_with_no_key_for_the_presets_a_run_names_the_keys_that_it_finds(project, cli, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-secret")
    monkeypatch.setenv("GOOGLE_API_KEY", "another-secret")
    monkeypatch.setenv("DEEPINFRA_TOKEN", "a-third-secret")
    add_images(project, 1)
    said = cli("run", "-C", project.folder).err
    assert "add gemini gemini-3.8-flash --api-key-env GOOGLE_API_KEY`" in said
    assert "`export DEEPINFRA_API_KEY=$DEEPINFRA_TOKEN`" in said
    assert "ANTHROPIC_API_KEY is set: `council judges add anthropic claude" in said
    assert "secret" not in said


def test_a_model_answers_under_the_permanent_name_that_openrouter_lists(project, provider):
    add_images(project, 1)
    add_judge(project, "openrouter", "meta/scout:nitro", base_url=provider.url)
    provider.endpoints["meta/scout"] = ["some-provider"]
    provider.behave["meta/scout:nitro"] = lambda call: call.answer(model="meta/scout-permanent")
    assert run(project, check=False)["seats"][0]["ballots"] == 1


@under_both_rules
def test_one_model_advises_and_its_ballots_count_once_another_sits(project, provider, cli):
    add_images(project, 2)
    add_judge(project, "ollama", "a", base_url=provider.url)
    result = cli("run", "--early-stop", "--json", "-C", project.folder)
    assert (result.code, result.json["status"]["reasons"]) == (0, {"advice_only": 2})
    assert "makes no gold" in result.err
    add_judge(project, "ollama", "b", base_url=provider.url)
    after = run(project, check=False)
    assert (after["calls"], after["status"]["methods"]["GT-004"]) == (2, 2)


@under_both_rules
def test_a_docket_that_is_too_large_is_never_sent(project, seat, provider, cli):
    seat(images=0)
    boxes = [(n % 20 * 9, n // 20 * 9, n % 20 * 9 + 5, n // 20 * 9 + 5) for n in range(251)]
    fill(project, case(boxes, []))
    for options in ([], ["--reask"], ["--dry-run"]):
        result = cli("run", *options, "-C", project.folder)
        assert (result.code, f"over {MOST_CONTESTED} boxes" in result.err) == (0, True)
    assert not provider.calls


def test_a_change_of_port_sets_no_ballot_aside(project, seat, elsewhere):
    seat(images=3)
    run(project, limit=2)
    seat(images=0, every={"base_url": elsewhere.url.replace("127.0.0.1", "localhost")})
    assert project.status()["methods"]["GT-004"] == 2
    assert run(project, check=False)["status"]["methods"]["GT-004"] == 3
    assert len(elsewhere.calls) == 3


def test_a_cassette_replays_for_the_same_models_on_another_port(project, seat, elsewhere, tmp_path):
    seat(images=2)
    run(project, check=False)
    (cassette,) = project.cassettes.iterdir()
    other = type(project).init(tmp_path / "other")
    text = project.settings_path.read_text()
    other.settings_path.write_text(
        text.replace(project.list_judges()[0]["base_url"], elsewhere.url)
    )
    add_images(other, 2)
    assert run(other, replay=cassette)["status"]["methods"]["GT-004"] == 2


def test_a_cassette_of_the_other_rules_says_so(project, seat, cli):
    seat(images=2)
    run_id = run(project, check=False)["run_id"]
    project.settings_path.write_text(project.settings_path.read_text().replace("objects", "images"))
    said = cli("run", "--replay", run_id, "-C", project.folder).err
    assert 'Refused 6 ballots: it was cast under agreement = "objects"' in said
    assert [path.stem for path in project.cassettes.iterdir()] == [run_id]


def test_a_run_says_what_it_would_pay_for_again_and_asks_in_a_terminal(
    project, seat, provider, cli, monkeypatch
):
    seat(images=3)
    run(project, limit=2, check=False)
    assert estimate(project)["paid_before"] == {"images": 0, "ballots": {}}
    with project.settings_path.open("a") as file:
        file.write('[labels]\n"thing 0" = "A thing."\n')
    assert estimate(project)["undefined_labels"] == ["thing 2"]
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(command.typer, "confirm", lambda *_, **__: False)
    for options in (["--dry-run"], []):
        said = cli("run", *options, "-C", project.folder).err
        assert "pays again for 1 image. Set aside: 3 ballots, as a label's definition" in said
    assert len(provider.calls) == 6


def checks_of(project):
    checks = SeatChecks(project.seats)
    for cast in Deriver(project)("image-000").evidence.ballots:
        checks.add(cast)
    return checks.result()


def test_ballots_record_how_their_seat_stood_with_the_sight_check(project, seat, provider):
    seat(images=0, every={"service": "ollama"})
    provider.behave["a"] = lambda call: call.answer("Nothing") if call.is_sight_check else None
    project.check_judges()
    seat(images=1, every={"service": "ollama"}, c={"request": {"top_p": 0.5}})
    run(project, check=False)
    assert caveats(checks_of(project)) == [
        "Seat 0 (a) cast 1 of its 1 ballots after it failed the sight check.",
        "Seat 2 (c) cast 1 of its 1 ballots with no sight check.",
    ]


def test_one_server_under_two_names_is_recorded(project, seat, provider, elsewhere, caplog):
    other_name = provider.url.replace("127.0.0.1", "localhost")
    seat(images=1, b={"model": "a", "base_url": other_name}, c={"base_url": elsewhere.url})
    run(project)
    assert "a sits twice on one server" in caplog.text
    found = [(check["same_model_as"], check["shared_server"]) for check in checks_of(project)]
    assert found == [([1], True), ([0], True), ([], False)]
    assert len(caveats(checks_of(project))) == 2
