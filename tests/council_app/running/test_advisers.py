"""Seats with `advises = true`, and a project with no judges."""

import json

import pytest
import tomlkit

from council import CouncilError
from council.cast import Seat
from council_app.report.gathering import figures
from council_app.settling import Deriver
from council_app.status import next_step
from tests.council_app.running.conftest import add_images, under_both_rules

ADVISES = {"advises": True}


def reseat(project, change):
    settings = tomlkit.parse(project.settings_path.read_text()).unwrap()
    change(settings["judges"])
    project.settings_path.write_text(tomlkit.dumps(settings) + "\n")


@under_both_rules
def test_advisers_who_all_agree_make_no_gold(project, seat):
    seat(every=ADVISES)
    result = project.run(check=False)
    assert result["calls"] == 9
    assert result["status"]["reasons"] == {"advice_only": 3}
    assert project.run(check=False)["calls"] == 0


def test_one_voter_makes_no_quorum_with_advisers(project, seat):
    seat(a=ADVISES, c=ADVISES)
    assert project.run(check=False)["status"]["reasons"] == {"advice_only": 3}
    assert [one.model for one in project.seats] == ["b", "a", "c"]
    (question,) = Deriver(project)("image-000").verdict.questions
    assert question.votes == [(0,), (0,), (0,)]


@under_both_rules
def test_a_new_adviser_unsettles_nothing_and_is_not_paid_for_what_is_settled(
    project, seat, provider
):
    seat()
    project.run(check=False)
    boxes = [record["boxes"] for record in project.gold()]
    reseat(
        project, lambda judges: judges.insert(0, {"model": "d", "base_url": provider.url} | ADVISES)
    )
    assert len(boxes) == 3 and [record["boxes"] for record in project.gold()] == boxes
    assert project.run(check=False)["calls"] == 0


def test_a_voter_that_becomes_an_adviser_keeps_its_ballots(project, seat):
    seat()
    project.run(check=False)
    reseat(project, lambda judges: (judges[0].update(ADVISES), judges[1].update(ADVISES)))
    result = project.run(check=False)
    assert (result["calls"], result["status"]["reasons"]) == (0, {"advice_only": 3})


@under_both_rules
def test_a_release_holds_the_advice_and_verifies(project, seat, cli):
    seat(a=ADVISES)
    project.run(check=False, early_stop=True)
    project.release()
    (folder,) = [path for path in project.releases.iterdir() if path.is_dir()]
    assert cli("verify", folder).code == 0
    record = json.loads((folder / "gold.jsonl").read_text().splitlines()[0])
    judges = record["edit_summary"]["judges"]
    assert [(j["model"], j["status"], j.get("advises")) for j in judges] == [
        ("b", "answered", None),
        ("c", "answered", None),
        ("a", "answered", True),
    ]
    card = (folder / "README.md").read_text()
    assert "a (only advises)" in card and "2 of the 2 voting seats" in card
    seats = figures(project)["judges"]["seats"]
    assert [seat["without"]["to_review"] for seat in seats] == [3, 3, 0]


def test_a_seat_is_the_same_whether_or_not_it_advises():
    voter, adviser = Seat(model="m", provider="p"), Seat(model="m", provider="p", advises=True)
    assert {voter} == {adviser}


@under_both_rules
def test_with_no_judges_nothing_waits_for_a_run(project):
    project.settings_path.write_text(project.settings_path.read_text() + "\njudges = []\n")
    add_images(project, 2)
    result = project.run()
    assert project.list_judges() == []
    assert (result["finished"], result["status"]["reasons"]) == (True, {"no_judges": 2})
    assert "council run" not in next_step(result["status"])
    assert project.estimate()["images"] == 0
    with pytest.raises(CouncilError, match="has no judges"):
        project.check_judges()
