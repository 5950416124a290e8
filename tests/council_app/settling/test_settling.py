"""Stored verdicts follow every change of evidence, and only ballots that fit are used."""

import shutil

import pytest
from PIL import Image

from council import Box
from council.errors import InputError, NotFoundError
from council_app import Project
from council_app.running.replays import replay, unusable_ballots
from council_app.settling import refresh
from gold.store import cases, pictures, verdicts
from tests.factories import AWAY, HALF, HERE, ballot, case, fill, review, vote

KEEP, REJECT = ballot(p1="keep"), ballot("absent", p1="reject_absent")


@pytest.fixture
def voted(project):
    """One disputed image that the council has settled."""
    fill(project, case([HERE], []))
    vote(project, "street", KEEP, KEEP, REJECT, cost=0.01)
    assert state(project) == "GT-004"
    return project


def state(project):
    refresh(project, pixels=True)
    row = verdicts.find(project.store, "street")
    return row.reasons or row.method_id


def gold_boxes(project):
    return [len(record["boxes"]) for record in project.gold()]


def cassette(project):
    (path,) = project.cassettes.iterdir()
    return path


def repaint(project, size=(500, 500)):
    Image.new("RGB", size, "red").save(pictures.path_of(project.store, "street"))


def put(project, one):
    with project.store.writing():
        cases.put(project.store, one)


def test_ballots_outlive_changes_that_the_judges_were_not_shown(voted):
    put(voted, case([HERE], [], ratings=[{"naturalness": 2}, {}], image="elsewhere.png"))
    voted.settings_path.write_text('[labels]\nlitter = "Not in this image."')
    assert state(voted) == "GT-004"


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (repaint, "other pixels"),
        (lambda project: put(project, case([HALF], [])), "other boxes"),
        (lambda project: project.settings_path.write_text('labels.graffiti = "x"'), "definition"),
    ],
)
def test_a_ballot_on_anything_else_is_never_used(voted, change, why):
    change(voted)
    assert (state(voted), gold_boxes(voted)) == ("awaiting_ballots", [])
    ((cause, count),) = unusable_ballots(voted).items()
    assert (why in cause, count) == (True, 3)


def test_the_earliest_ballot_counts_unless_a_later_one_is_preferred(voted):
    vote(voted, "street", REJECT, REJECT, REJECT)
    assert gold_boxes(voted) == [1]
    vote(voted, "street", REJECT, REJECT, REJECT, preferred=True)
    assert gold_boxes(voted) == [0]


def test_a_named_run_wins_and_costs_nothing(voted):
    later = vote(voted, "street", REJECT, REJECT, REJECT, cost=0.01)
    assert replay(voted, later).used == 3
    (record,) = voted.gold()
    assert (record["boxes"], record["edit_summary"]["replay_source"]) == ([], {"run_id": later})
    assert voted.status()["cost_usd"] == 0.06
    replay(voted, later)
    assert len(list(voted.cassettes.iterdir())) == 3
    with pytest.raises(NotFoundError, match=later):
        replay(voted, "no-such-run")


def test_cassettes_are_the_source_of_truth(voted):
    path = cassette(voted)
    kept = path.read_bytes()
    path.write_bytes(kept.replace(b'keep\\"', b'uncertain\\"'))
    assert state(voted) == "undecided_proposal"
    path.unlink()
    assert (state(voted), voted.status()["cost_usd"]) == ("awaiting_ballots", 0)
    path.write_bytes(kept)
    assert (state(voted), voted.status()["cost_usd"]) == ("GT-004", 0.03)


def test_a_cassette_cut_off_mid_line_loses_only_that_line(voted, cli):
    path = cassette(voted)
    path.write_bytes(path.read_bytes()[:-40])
    result = cli("status", "-C", voted.folder, "--json")
    assert (result.json["methods"]["GT-004"], result.json["cost_usd"]) == (1, 0.02)
    assert f"{path.name}, line 3: cut off" in result.err


def test_a_broken_line_inside_a_cassette_is_an_error(voted, tmp_path):
    first, _, third = cassette(voted).read_text().splitlines(keepends=True)
    (broken := tmp_path / "broken.jsonl").write_text(f"{first}{{oops\n{third}")
    with pytest.raises(InputError, match=r"broken\.jsonl, line 2"):
        replay(voted, broken)
    assert len(list(voted.cassettes.iterdir())) == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda project: pictures.path_of(project.store, "street").unlink(),
        lambda project: pictures.path_of(project.store, "street").write_text("not a picture"),
        lambda project: repaint(project, (250, 250)),
    ],
)
def test_a_disputed_image_waits_for_a_sound_picture(project, spoil):
    fill(project, case([HERE], []))
    spoil(project)
    assert state(project) == "image_missing"
    repaint(project)
    assert state(project) == "awaiting_ballots"


@pytest.mark.parametrize("change", [repaint, lambda project: put(project, case([HALF], []))])
def test_a_review_reopens_when_what_it_saw_changes(voted, change):
    review(voted, "street", boxes=[Box("graffiti", AWAY)])
    put(voted, case([HERE], []))
    assert state(voted) == "GT-005"
    change(voted)
    assert (state(voted), gold_boxes(voted)) == ("reopened", [])


def test_an_edited_policy_settles_everything_again(project):
    fill(project, case([("litter", HERE)], [("trash", HERE)]))
    project.settings_path.write_text('semantic.pairs = [["litter", "trash"]]')
    assert state(project) == "GT-003"


def test_a_moved_project_keeps_its_gold(voted, tmp_path):
    before = list(voted.gold())
    voted.close()
    with Project(shutil.move(voted.folder, tmp_path / "moved")) as moved:
        assert list(moved.gold()) == before


def test_a_replay_counts_what_it_cannot_use_by_cause(voted, tmp_path):
    fill(voted, case([HALF], [], key="other"))
    path = shutil.copy(
        voted.cassettes / f"{vote(voted, 'other', KEEP, KEEP)}.jsonl", tmp_path / "x"
    )
    voted.settings_path.write_text('labels.graffiti = "Redefined."')
    result = replay(voted, path)
    assert (result.used, result.refused) == (0, {"a label's definition has changed": 2})
    assert gold_boxes(voted) == []


def test_only_what_changed_is_settled_again(project, monkeypatch, caplog):
    project.settings_path.write_text('semantic.pairs = [["litter", "trash"]]')
    fill(project, case([("litter", HERE)], [("trash", HERE)]))
    put(project, case([], [], key="new"))
    monkeypatch.setattr("council_app.settling.batches.TELL_EVERY", 0)
    refresh(project)
    assert caplog.messages == ["Applied the rules to 1 of 1 images."]
