import pytest
from filelock import FileLock

from council_app.running.calibration import calibrate
from council_app.status import status
from council_app.trial_folder import erase
from metrics.calibration.planted_faults import FAULTS
from tests.council_app.running.conftest import under_both_rules
from tests.factories import AWAY, case, fill


@pytest.fixture
def seated(project, provider):
    """Eight images on which the raters agree, a disputed one, and three judges who keep all."""
    seats = [
        f'[[judges]]\nmodel = "{name}"\nbase_url = "{provider.url}"\n'
        "input_price = 0.5\noutput_price = 1\n"
        for name in "abc"
    ]
    project.settings_path.write_text('[labels]\nlitter = "Waste."\n' + "".join(seats))
    agreed = [[(100 + n, 100, 200, 200), ("litter", AWAY)] for n in range(8)]
    fill(project, *[case(boxes, boxes, key=f"agreed-{n}") for n, boxes in enumerate(agreed)])
    fill(project, case([AWAY], [], key="disputed"))
    return project


def test_judges_who_keep_everything_are_right_only_on_untouched_boxes(seated, provider):
    provider.behave["c"] = lambda call: None if call.is_sight_check else call.answer("Nice photo!")
    before = status(seated)
    result = calibrate(seated, trials=10)
    keeper, _, talker = result["seats"]
    assert (result["trials"], result["unanswered"]) == (10, 0)
    assert {fault: tally["right"]["count"] for fault, tally in keeper["by_fault"].items()} == (
        dict.fromkeys(FAULTS, 0) | {"untouched": 2}
    )
    assert [tally["wrong"]["count"] for tally in keeper["by_label"].values()] == [4, 4]
    assert talker["overall"]["malformed"]["count"] == 10
    assert result["council"]["overall"]["wrong"]["count"] == len(result["wrong_gold"]) >= 2
    assert any('"Waste."' in call.question for call in provider.calls)
    after, spent = status(seated), result["run"]["cost_usd"]
    assert after["cost_usd"] == after["calibration_usd"] == spent > 0
    assert after == before | {
        name: after[name] for name in after if "cost" in name or "usd" in name
    }
    assert result["verdict"].startswith("Do not let these judges decide")
    assert all(seat["sight_checked"] for seat in seated.list_judges())
    assert not list(seated.cassettes.glob("*"))


def test_only_new_trials_are_paid_for_and_no_others_are_asked(seated, provider):
    assert calibrate(seated, trials=30, offline=True)["unanswered"] == 30
    calls = [calibrate(seated, trials=n, check=False)["run"]["calls"] for n in (5, 5, 7, 3)]
    assert calls == [15, 0, 6, 0]
    assert len(provider.calls) == 21


def test_the_command_prices_reports_and_explains(seated, provider, cli):
    command = "judges", "calibrate", "--trials", 5, "--no-check", "-C", seated.folder
    assert cli(*command, "--dry-run", "--json").json["all_seats"]["calls"] == 15
    assert not provider.calls
    short = cli(*command, "--budget", 0.005, "--json")
    assert short.code == 1 and short.json["unanswered"] and short.json["run"]["cost_usd"] <= 0.005
    done = cli(*command)
    assert done.code == 0 and "20% (1–72)" in done.out
    assert "Verdict: " in done.out and "easier than real disputes" in done.out[-200:]
    assert "Of that, calibration cost $0.0150." in cli("status", "-C", seated.folder).out
    key, stage = cli(*command, "--json").json["wrong_gold"][0], seated.folder / "calibration"
    assert "GT-004" in cli("explain", key, "-C", stage).out
    cli("export", "-o", exported := stage / "gold.jsonl", "-C", stage)
    assert not exported.exists() or not exported.read_text()


def test_advisers_get_a_verdict_of_their_own(seated, cli):
    text = seated.settings_path.read_text()
    seated.settings_path.write_text(text.replace("[[judges]]", "[[judges]]\nadvises = true"))
    done = cli("judges", "calibrate", "--trials", 5, "--no-check", "-C", seated.folder)
    assert done.code == 0 and "council" not in done.out
    assert "only advise" in done.out and "Seat 2 was right in 1 of 5 trials" in done.out


def test_with_no_key_the_command_names_it(seated, cli):
    seated.settings_path.write_text("")
    result = cli("judges", "calibrate", "-C", seated.folder)
    assert result.code == 1 and "OPENROUTER_API_KEY" in result.err
    assert "allow only 80 trials" in result.err


def test_redaction_holds_in_a_calibration(seated, provider, monkeypatch):
    seated.settings_path.write_text("redact = true\n" + seated.settings_path.read_text())
    monkeypatch.setattr("council_app.running.redaction.prepare", lambda *_, **__: None)
    assert calibrate(seated, trials=5, check=False)["unanswered"] == 5
    assert not provider.calls


@under_both_rules
def test_faults_are_planted_on_agreed_objects_though_no_whole_image_agrees(project, seat):
    seat(images=0)
    agreed = [(100, 100, 200, 200), ("litter", AWAY)]
    fill(project, case([*agreed, (0, 0, 40, 40)], agreed))
    result = calibrate(project, trials=10, check=False)
    assert (result["trials"], result["unanswered"], status(project)["gold"]["images"]) == (10, 0, 0)


def test_one_seat_alone_is_marked(project, seat, provider):
    fill(project, case([AWAY], [AWAY]))
    project.settings_path.write_text(f'[[judges]]\nmodel = "a"\nbase_url = "{provider.url}"')
    result = calibrate(project, trials=1, check=False)
    assert result["seats"][0]["overall"]["right"]["count"] == 1
    assert result["council"]["overall"]["uncertain"]["count"] == 1


def test_erasing_an_image_leaves_only_its_cost_in_the_calibration(seated):
    cost = calibrate(seated, trials=80, check=False)["run"]["status"]["cost_usd"]
    erase(seated, ["agreed-3"])
    files = [path for path in (seated.folder / "calibration").rglob("*") if path.is_file()]
    assert not any(b"agreed-3" in path.read_bytes() for path in files)
    assert calibrate(seated, trials=1, offline=True)["run"]["status"]["cost_usd"] == cost


def test_it_needs_agreed_images_with_pictures(project, cli):
    fill(project, case([AWAY], [AWAY]), with_pictures=False)
    result = cli("judges", "calibrate", "-C", project.folder)
    assert result.code == 2 and "nothing to plant faults in" in result.err


def test_a_second_calibration_at_once_is_refused(seated, cli):
    with FileLock(seated.folder / "calibration" / ".calibration.lock"):
        result = cli("judges", "calibrate", "-C", seated.folder)
    assert result.code == 2 and "is running" in result.err
