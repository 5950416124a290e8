from collections import Counter
from itertools import pairwise

import pytest

from council import Box
from council_app.reviewing import answer, open_questions, undo_answers
from council_app.settling import refresh, spot_checks
from gold.store import SCHEMA
from tests.factories import AWAY, HERE, ballot, case, fill, review, vote

LOOSE = (0, 0, 100, 60)
KEEP, DROP, UNSURE = ballot(p1="keep"), ballot("absent", p1="reject_absent"), ballot(p1="uncertain")


def set_size(project, size, more=""):
    project.settings_path.write_text(f"spot_checks = {size}\n{more}")
    refresh(project)


@pytest.fixture
def project(project):
    project.settings_path.write_text("")
    return project


def kinds(project):
    return Counter(check.kind for check in spot_checks.waiting(project))


def judged(project, count, *ballots, name="judged"):
    keys = [f"{name}-{n}" for n in range(count)]
    fill(project, *(case([HERE], [], key=key) for key in keys))
    for key in keys:
        vote(project, key, *ballots)


def rates(project):
    return [(r["of"], r["errors"], r["checked"]) for r in spot_checks.figures(project)["rates"]]


def test_every_kind_is_sampled_by_its_size_and_doubt(project):
    set_size(project, 24)
    judged(project, 5, KEEP, KEEP, DROP, name="kept")
    judged(project, 5, DROP, DROP, KEEP, name="dropped")
    fill(project, *(case([HERE, AWAY], [LOOSE, AWAY], key=f"two-{n}") for n in range(60)))
    assert kinds(project) == {"judges": 8, "narrow": 10, "unanimous": 6}
    for question in open_questions(project):
        answer(project, question, 1 if "dropped" not in question["key"] else 0, "Ada")
    assert list(open_questions(project)) == []
    set_size(project, 0)
    assert spot_checks.figures(project)["answered"] == 24


def test_a_later_import_gets_its_share_and_a_trickle_waits_for_one(project):
    def add(name, count):
        fill(project, *(case([HERE], [HERE], key=f"{name}-{n}") for n in range(count)))
        return list(open_questions(project))

    set_size(project, 10)
    for question in add("first", 50):
        answer(project, question, 1, "Ada")
    assert add("trickle", 1) == []
    asked = add("later", 49)
    assert len(asked) == 5
    assert not any(question["key"].startswith("first") for question in asked)
    for question in asked:
        answer(project, question, 1, "Ada")
    assert list(open_questions(project)) == []
    set_size(project, 14)
    assert len(list(open_questions(project))) == 2


def test_a_check_stays_drawn_when_its_image_is_settled_again(project):
    set_size(project, 5)
    fill(project, *(case([HERE], [HERE], key=f"agreed-{n}") for n in range(20)))
    before = spot_checks.waiting(project)
    answer(project, next(open_questions(project)), 0, "Ada")
    set_size(project, 5, "[objects]\noverlap = 0.6")
    assert spot_checks.waiting(project) == before[1:]
    undo_answers(project, "Ada")
    assert spot_checks.waiting(project) == before


def test_judges_that_vote_after_all_checks_are_answered_are_still_checked(project):
    set_size(project, 3)
    fill(project, *(case([HERE], [LOOSE], key=f"narrow-{n}") for n in range(5)))
    for question in open_questions(project):
        answer(project, question, 1, "Ada")
    judged(project, 5, KEEP, KEEP, KEEP)
    assert [question["key"][:6] for question in open_questions(project)] == ["judged"] * 2


def test_a_spot_check_looks_like_an_open_question_and_is_mixed_in(project):
    judged(project, 4, KEEP, KEEP, KEEP)
    judged(project, 12, UNSURE, UNSURE, UNSURE, name="open")
    asked = list(open_questions(project))
    looks = {repr(q | {"key": "", "picture": "", "version": ""}) for q in asked}
    assert (len(asked), len(looks)) == (16, 1)
    checks = [n for n, question in enumerate(asked) if question["key"].startswith("judged")]
    assert all(later - earlier > 1 for earlier, later in pairwise(checks))


def test_the_person_wins_and_the_errors_are_counted_for_each_seat(project):
    set_size(project, 60, "trust_judges = true")
    judged(project, 5, KEEP, KEEP, DROP)
    judged(project, 1, DROP, UNSURE, DROP, name="other")
    assert spot_checks.figures(project) == {"answered": 0, "unanswered": 6, "rates": []}
    for question in open_questions(project):
        answer(project, question, 0, "Ada")
    assert [line["boxes"] for line in project.gold()] == [[]] * 6
    assert rates(project) == [("council", 5, 6), ("seat", 5, 6), ("seat", 5, 5), ("seat", 0, 6)]
    council, *_, last = spot_checks.figures(project)["rates"]
    assert (council["interval"], council["too_high"]) == ([0.3587, 0.9958], True)
    assert not last["too_high"]
    undo_answers(project, "Ada")
    assert spot_checks.figures(project)["unanswered"] == 1


def test_a_review_of_the_whole_image_answers_its_spot_checks(project):
    judged(project, 3, KEEP, KEEP, KEEP)
    judged(project, 2, DROP, DROP, DROP, name="dropped")
    drawn = {"judged-0": LOOSE, "judged-1": (0, 0, 30, 30), "dropped-0": HERE, "dropped-1": AWAY}
    for key, xyxy in drawn.items():
        review(project, key, boxes=[Box("graffiti", xyxy)])
    assert rates(project)[0] == ("council", 2, 4)
    assert [question["key"] for question in open_questions(project)] == ["judged-2"]


def test_answers_that_were_not_drawn_at_random_are_not_counted(project):
    set_size(project, 0)
    fill(project, case([HERE], [], key="open"))
    (question,) = open_questions(project)
    vote(project, "open", KEEP, KEEP, KEEP)
    answer(project, question, 0, "Ada")  # The judges got there first, and the person still wins.
    assert [line["boxes"] for line in project.gold() if line["key"] == "open"] == [[]]
    assert rates(project) == []


def test_checks_that_format_2_drew_still_count(project):
    set_size(project, 2)
    judged(project, 5, KEEP, KEEP, KEEP)
    for question in open_questions(project):
        answer(project, question, 1, "Ada")
    before = spot_checks.figures(project)
    migration = (SCHEMA / "3" / "45_spot_checks.sql").read_text()
    tables = "decisions", "decision_counts", "spot_checks", "failed_judges"
    as_before = "".join(f"DROP TABLE {table};" for table in tables) + "CREATE TABLE disputes (key);"
    project.store.db.executescript(as_before + migration)
    refresh(project)
    assert (spot_checks.figures(project), before["answered"]) == (before, 2)


def test_a_removed_images_check_is_replaced(project):
    set_size(project, 3)
    fill(project, *(case([HERE], [HERE], key=f"agreed-{n}") for n in range(9)))
    gone = spot_checks.waiting(project)[0].key
    project.remove_images([gone])
    keys = [question["key"] for question in open_questions(project)]
    assert (len(keys), gone in keys) == (3, False)
    assert project.status()["quality"]["boxes"] == {"raters": 8}
