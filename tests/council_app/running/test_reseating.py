"""`judges add builtin`, `judges remove`, and the offer to those who have no key."""

import re
import tomllib

import pytest

from council import CouncilError
from council_app.cli import judges as commands
from council_app.running import remove_judge
from judges.services import SERVICES
from tests.council_app.running.conftest import add_images

BUILTIN = ["facebook/dinov2-small", "google/siglip2-base-patch16-224"]


def models(project):
    return [seat.model for seat in project.seats]


def test_the_builtin_seats_replace_the_presets_and_only_advise(project, cli):
    result = cli("judges", "add", "builtin", "-C", project.folder, "--json")
    assert (result.json["added"], result.json["replaced_presets"]) == ([0, 1], True)
    assert [(seat.model, seat.advises) for seat in project.seats] == [(m, True) for m in BUILTIN]
    assert "88 MB" in result.err and "1,540 MB" in result.err
    assert "already" in cli("judges", "add", "builtin", "-C", project.folder).err


def test_presets_with_ballots_keep_their_seats_and_their_gold(
    project, presets_on_loopback, monkeypatch
):
    monkeypatch.setenv("DEEPINFRA_API_KEY", "key-for-the-test")
    assert project.run(check=False)["status"]["gold"]["images"] == 4
    added = project.add_judge("builtin")
    assert (added["added"], added["replaced_presets"], added["reopened"]) == ([3, 4], False, 0)
    assert project.status()["gold"]["images"] == 4


def test_a_voter_that_is_added_later_is_listed_before_the_advisers(project, cli):
    project.add_judge("builtin")
    assert "Seat 0 is m," in cli("judges", "add", "vllm", "m", "-C", project.folder).err
    remove_judge(project, 1)
    assert models(project) == ["m", BUILTIN[1]]
    assert project.add_judge("builtin")["added"] == [2]


def test_a_builtin_seat_cannot_be_made_to_decide(project):
    project.settings_path.write_text('[[judges]]\nplugin = "builtin-names"\nadvises = false\n')
    with pytest.raises(CouncilError, match="can only advise"):
        project.status()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "builtin", "m"], "takes no model"),
        (["add", "vllm"], "name a model"),
        (["remove", "7"], "no seat is named '7' (0 is deepseek"),
    ],
)
def test_a_bad_request_changes_nothing(project, cli, arguments, cause):
    before = project.settings_path.read_text()
    result = cli("judges", *arguments, "-C", project.folder)
    assert (result.code, cause in result.err) == (2, True)
    assert project.settings_path.read_text() == before


def test_removing_a_preset_writes_out_the_others(project):
    assert len(remove_judge(project, "qwen")["seats"]) == 2
    written = tomllib.loads(project.settings_path.read_text())["judges"]
    assert written == [{"preset": "deepseek"}, {"preset": "maverick"}]


@pytest.mark.parametrize(
    "judges",
    [
        '[[judges]]\npreset = "qwen"\n\n# About labels.\n[labels]\ncat = "A cat."\n',
        'judges = [{preset = "qwen"}]\n# About labels.\n[labels]\ncat = "A cat."\n',
        '[labels]\ncat = "A cat."\n[[judges]]\npreset = "qwen"\n# About labels.',
    ],
)
def test_the_presets_do_not_come_back_when_the_last_seat_goes(project, judges):
    project.settings_path.write_text(f'agreement = "objects"\n{judges}')
    assert remove_judge(project, 0)["seats"] == []
    assert "# About labels." in project.settings_path.read_text()
    assert project.settings.labels == {"cat": "A cat."}
    assert project.add_judge("builtin")["replaced_presets"] is False
    assert models(project) == BUILTIN and project.settings.labels == {"cat": "A cat."}
    assert len(remove_judge(project, "builtin")["removed"]) == 2


def test_a_removed_seat_reopens_what_needed_it_and_keeps_its_ballots(project, seat, cli):
    seat()
    project.run(check=False)
    seated = project.settings_path.read_text()
    assert remove_judge(project, "c")["reopened"] == 0
    assert "3 images" in cli("judges", "remove", "b", "-C", project.folder).err
    project.settings_path.write_text(seated)
    assert project.status()["gold"]["images"] == 3


@pytest.mark.parametrize("command", [["status"], ["run"], ["run", "--dry-run"]])
def test_with_pictures_and_no_key_the_builtin_seats_are_offered(project, cli, monkeypatch, command):
    add_images(project, 1)
    assert "judges add builtin" in cli(*command, "-C", project.folder).err
    monkeypatch.setenv("OPENROUTER_API_KEY", "key-for-the-test")
    assert "judges add builtin" not in cli("status", "-C", project.folder).err


def test_the_help_names_every_service():
    assert re.split(", | or ", commands._SERVICES) == ["builtin", *SERVICES]
