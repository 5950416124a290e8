"""Plugins that take the picture and learn from the project, by way of the manual's example."""

import re
import sys
from pathlib import Path
from threading import Event

import pytest
from PIL import Image

from council import CouncilError
from council.docket import MOST_CONTESTED
from council_app.running import examples, seats
from council_app.settling import Deriver
from gold.store import pictures
from tests.factories import AWAY, HERE, case, fill

PAGE = (Path(__file__).parents[3] / "docs" / "plugins.md").read_text(encoding="utf-8")
EXAMPLE = re.findall(r"(?s)```python\n(.*?)```", PAGE)[1]
VARIANTS = """
class Counted(ColourJudge):
    learnt, on_learning = [], staticmethod(lambda: None)

    def learn(self, examples):
        self.on_learning()
        self.learnt.append(list(examples))
        super().learn(examples)

class Broken(ColourJudge):
    def start(self):
        raise OSError("no such model")

class Blind:
    seen = {}
    cast_on_picture = ColourJudge.cast_on_picture
"""
ELSEWHERE = (150, 150, 250, 250)


@pytest.fixture
def plugin(project, tmp_path, monkeypatch):
    """The plugin `counted` advises, on two images that each have an agreed box and a lone one."""
    (info := tmp_path / "site" / "colours-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: colours\nVersion: 1.0\n")
    points = "".join(
        f"{name.lower()} = colours:{name}\n" for name in ("Counted", "Broken", "Blind")
    )
    (info / "entry_points.txt").write_text(f"[council.judges]\n{points}")
    (info.parent / "colours.py").write_text(EXAMPLE + VARIANTS)
    monkeypatch.syspath_prepend(info.parent)
    reseat(project, "counted")
    fill(project, *(case([HERE, AWAY], [HERE], key=key) for key in "ab"))
    yield __import__("colours").Counted
    del sys.modules["colours"]


def reseat(project, plugin, advises="true", top=""):
    project.settings_path.write_text(
        f'agreement = "objects"\nspot_checks = 0\n{top}\n'
        f'[[judges]]\nplugin = "{plugin}"\nadvises = {advises}\n'
    )


def stored(project):
    return project.store.db.execute("SELECT key, rowid FROM embeddings ORDER BY rowid").fetchall()


def answer(project, key, option):
    (question,) = [q for q in project.questions() if q["key"] == key]
    project.answer(question, option, "ada")


def test_it_learns_votes_with_scores_and_takes_no_sight_check(project, plugin, lines):
    result = project.run()
    assert (result["finished"], result["calls"]) == (True, 2)
    (question,) = Deriver(project)("a").verdict.questions
    assert question.votes == [(0,)] and question.scores[0][0] > 0.99
    assert {(cast.panels, cast.prompt_version) for cast in lines()} == {((), None)}
    (taught,) = plugin.learnt
    assert [([b.xyxy for b in x.boxes], x.drawn) for x in taught] == [([HERE], [HERE, AWAY])] * 2


def test_it_votes_again_only_when_the_examples_have_changed(project, plugin, lines):
    project.run()
    before = stored(project)
    assert project.run()["calls"] == 0 and len(plugin.learnt) == 1
    answer(project, "b", 0)
    assert project.estimate()["all_seats"]["calls"] == 2
    assert project.run()["calls"] == 2
    assert plugin.learnt[-1][0].dropped == [AWAY]
    first, *_, newest = lines()
    assert Deriver(project)("a").evidence.ballots[0].examples == newest.examples != first.examples
    assert stored(project) == before and len(before) == 4
    project.undo_answers("ada")
    assert project.run()["calls"] == 2
    assert Deriver(project)("a").evidence.ballots[0].examples == first.examples


def test_an_accepted_suggestion_teaches_nothing(project, plugin):
    reseat(project, "counted", top='objects.quorum = "all"')
    fill(project, case([HERE, AWAY], [HERE, AWAY], [HERE], key="c"))
    project.run()
    assert project.finish()["kept"] >= 1
    assert project.run()["calls"] == 0


def test_removing_an_image_erases_its_embeddings(project, plugin):
    project.run()
    project.remove_images("a")
    assert {key for key, _ in stored(project)} == {"b"}


def test_under_redaction_it_never_sees_an_original(project, plugin, monkeypatch):
    monkeypatch.setattr("council_app.running.redaction.prepare", lambda *_, **__: None)
    reseat(project, "counted", top="redact = true")
    assert project.run()["calls"] == 0
    assert not examples.gather(project, seats.seated(project)).examples


def test_it_votes_on_a_docket_that_is_too_large_for_panels(project, plugin):
    many = [(x * 20, y * 20, x * 20 + 9, y * 20 + 9) for x in range(20) for y in range(20)]
    fill(project, case(many[: MOST_CONTESTED + 1], [], key="dense"))
    project.run()
    assert all(question.scores[0] for question in Deriver(project)("dense").verdict.questions)


def test_a_picture_that_breaks_halfway_goes_to_a_person(project, plugin):
    fill(project, case([ELSEWHERE], [], key="broken"))
    path = pictures.path_of(project.store, "broken")
    Image.effect_noise((500, 500), 50).save(path, "JPEG")
    path.write_bytes(path.read_bytes()[:-5000])
    result = project.run()
    assert result["status"]["reasons"] == {"advice_only": 2, "image_missing": 1}
    assert not result["seats"][0]["stopped"] and project.run()["finished"]


def test_a_run_can_be_stopped_while_a_seat_learns(project, plugin):
    plugin.on_learning = (stop := Event()).set
    result = project.run(stop=stop)
    assert (result["halted"], result["calls"], stored(project)) == ("interrupted", 0, [])


def test_a_plugin_that_cannot_start_stops_its_own_seat(project, plugin):
    reseat(project, "broken")
    assert "OSError: no such model" in project.run()["seats"][0]["stopped"]


def test_a_plugin_that_learns_may_not_decide(project, plugin):
    reseat(project, "counted", advises="false")
    with pytest.raises(CouncilError, match="needs `advises = true`"):
        project.run()


def test_a_plugin_that_decides_from_the_picture_takes_the_sight_check(project, plugin):
    reseat(project, "blind", advises="false")
    assert "failed the sight check" in project.run()["seats"][0]["stopped"]


def test_in_a_calibration_it_learns_from_the_real_project(project, plugin):
    result = project.calibrate(trials=2)
    assert result["unanswered"] == 0
    assert [example.drawn for example in plugin.learnt[0]] == [[HERE, AWAY]] * 2
