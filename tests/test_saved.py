"""A project saved in each released format still opens, whole. Never edit those in `saved/`."""

import shutil
from pathlib import Path

import pytest

from council_app import Project, releasing, reviewing
from gold.store import reviews, verdicts

SAVED = Path(__file__).parent / "saved"
METHODS = {"format-1": [1] * 8 + [0] * 4, "format-2": [2] + [1] * 10 + [0], "format-3": [1] * 12}
AP = {"format-1": 0.67909790979, "format-2": 0.56556655666, "format-3": 0.53061056106}


@pytest.fixture(params=sorted(folder.name for folder in SAVED.iterdir()))
def saved(request, tmp_path):
    with Project(shutil.copytree(SAVED / request.param, tmp_path / request.param)) as project:
        yield project


def test_its_gold_is_the_same_as_stored_and_as_derived_again(saved, tmp_path):
    expected = (saved.folder / "expected-gold.jsonl").read_bytes()
    for _ in range(2):
        saved.export(tmp_path / "gold.jsonl")
        assert (tmp_path / "gold.jsonl").read_bytes() == expected
        assert list(saved.status()["methods"].values()) == METHODS[saved.folder.name]
        verdicts.unsettle_all(saved.store)


def test_its_release_verifies_and_its_run_scores(saved):
    (release,) = saved.releases.iterdir()
    assert releasing.verify(release)["ok"]
    assert saved.score("detector-a")["ap"] == pytest.approx(AP[saved.folder.name], abs=1e-9)


@pytest.mark.parametrize("saved", ["format-1"], indirect=True)
def test_its_review_draft_and_audit_are_there(saved):
    (revision,) = reviews.history(saved.store, "street-06")
    assert (revision.reviewer, revision.seconds) == ("scripted-reviewer", 8)
    assert reviewing.task(saved, "street-36", "scripted-reviewer")["draft"].basis == "union"
    (audit,) = saved.audit_results()
    assert audit["gold"]["overall"]["disagree"] == 1


@pytest.mark.parametrize("saved", ["format-2"], indirect=True)
def test_its_open_questions_and_its_history_are_there(saved):
    assert {question["key"] for question in saved.questions()} >= {"street-36"}
    assert "rename" in str(saved.history())


@pytest.mark.parametrize("saved", ["format-3"], indirect=True)
def test_its_suggestion_advisers_spot_check_and_names_are_there(saved):
    status = saved.status()
    assert (status["suggestions"]["accepted"], status["spot_checks"]["answered"]) == (1, 3)
    assert [seat.advises for seat in saved.seats] == [False] * 3 + [True] * 2
    assert "renamed-rater" in [rater["name"] for rater in saved.list_raters()["raters"]]
    assert releasing.verify(releasing.locate(saved, "v1").folder)["ok"]
