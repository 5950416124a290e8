"""The suggestions and the order of the questions, as people answer."""

import random
import threading

from council import Annotation, Box, Case
from council_app import Project
from council_app.settling import suggesting
from tests.factories import HERE, ballot, case, fill, vote


def crowd(names, images=80):
    """Each image has one lone box. It is real if the first of the names drew it."""
    rng = random.Random(0)
    for n in range(images):
        side = rng.uniform(40, 90)
        lone, who = Box("graffiti", (200, 200, 200 + side, 200 + side)), rng.randrange(3)
        drawn = [(Box("graffiti", HERE), *[lone] * (who == k)) for k in range(3)]
        team = [Annotation(name, boxes, name) for name, boxes in zip(names, drawn, strict=True)]
        yield Case(key=f"{'real' if who == 0 else 'false'} {n}", annotations=team)


def answer(project, count):
    for _ in range(count):
        (question,) = project.next_questions("Ada")
        project.answer(question, int(question["key"].startswith("real")), "Ada")


def test_answers_teach_whom_to_trust_and_names_decide_nothing(project, tmp_path):
    def outcome(one, names):
        fill(one, *crowd(names), with_pictures=False)
        assert {question["lean"] for question in one.questions()} == {"drop"}
        answer(one, 30)
        asked = [(question["key"], question["lean"]) for question in one.questions()]
        one.finish()
        return asked, [record["boxes"] for record in one.gold()]

    asked, gold = outcome(project, ["ada", "bo", "cy"])
    assert all(key.startswith("real") == (lean == "keep") for key, lean in asked)
    with Project.init(tmp_path / "other") as other:
        other.settings_path.write_text("spot_checks = 0\n")
        assert outcome(other, ["zed", "mo", "al"]) == (asked, gold)


def test_the_least_sure_come_first_and_one_in_five_is_drawn_at_random(project):
    unsure = (case(*([(label, HERE)] for label in "abc"), key=f"unsure {n}") for n in range(20))
    sure = (case([HERE], [], [], [], [], [], key=f"sure {n}") for n in range(200))
    fill(project, *unsure, *sure, with_pictures=False)
    first = [question["key"].startswith("unsure") for question in project.questions()][:15]
    assert all(is_unsure for n, is_unsure in enumerate(first) if n % 5 != 4)
    assert first[4::5].count(False) >= 2


def test_a_seat_counts_for_what_the_answers_show_it_to_be_worth(project):
    seats = '[[judges]]\nmodel = "{}"\nbase_url = "http://127.0.0.1:9/v1"\nadvises = true\n'
    project.settings_path.write_text("spot_checks = 0\n" + seats.format("a") + seats.format("b"))
    rng, keys = random.Random(1), [f"{kind} {n}" for kind in ("real", "false") for n in range(30)]
    fill(project, *(case([HERE], [], key=key) for key in keys))
    votes = {True: ballot(p1="keep"), False: ballot("absent", p1="reject_absent")}
    for key in keys:
        vote(project, key, votes[rng.random() < 0.5], votes[key.startswith("real")])
    assert project.finish(dry_run=True)["why_open"] == {"tie": 60}
    answer(project, 30)
    assert all(q["key"].startswith("real") == (q["lean"] == "keep") for q in project.questions())


def test_in_the_service_no_question_waits_for_a_refit(project, monkeypatch):
    fill(project, *crowd(["ada", "bo", "cy"], images=5), with_pictures=False)
    began, go_on, snapshot = threading.Event(), threading.Event(), suggesting.snapshot

    def slow(project):
        began.set()
        assert go_on.wait(60)
        return snapshot(project)

    with suggesting.in_background(project):
        monkeypatch.setattr(suggesting, "snapshot", slow)
        answer(project, 3)
        assert began.wait(60) and project.question_progress()["refitting"]
        go_on.set()
    assert not project.question_progress()["refitting"]
    assert project.question_progress()["answers_needed"] == 12
