"""Changing a few boxes of an image, and going on with an old draft."""

import pytest

from council import Box
from council.errors import ConflictError, CouncilError
from council_app import reviewing
from gold.store import answers
from tests.factories import AWAY, HERE, case, fill

LOW, NEW, MOVED = (0, 300, 100, 400), (200, 0, 260, 60), (10, 10, 110, 110)


@pytest.fixture(autouse=True)
def street(project):
    """The raters agree on HERE. AWAY and LOW are questions."""
    fill(project, case([HERE, AWAY, LOW], [HERE]))


def edit_of(project, *kept, dropped=()):
    """Make the edit that the page would, with every question that is not named left open."""
    task = reviewing.task(project, "street", "Ada", unmarked=True)
    undecided, decided = [], []
    for proposal in task["proposals"]:
        xyxy, before = proposal["box"].xyxy, proposal["state"]
        state = (
            "in" if xyxy in kept else "open" if before == "open" and xyxy not in dropped else "out"
        )
        undecided += [proposal["id"]] * (state == "open")
        decided += [proposal["id"]] * (state != before)
    boxes = [Box("graffiti", xyxy) for xyxy in kept]
    return reviewing.Edit(
        version=task["version"], basis="union", boxes=boxes, undecided=undecided, decided=decided
    )


def asked(project):
    return {question["options"][0][0]["xyxy"]: question for question in project.questions()}


def gold(project):
    return {tuple(b["xyxy"]): b["settled_by"] for line in project.gold() for b in line["boxes"]}


def test_an_added_and_a_moved_box_wait_for_the_other_answers_and_are_sealed(project, cli):
    assert reviewing.correct(project, "street", edit_of(project, MOVED, NEW), "Ada") == 2
    assert (gold(project), asked(project).keys()) == ({}, {AWAY, LOW})
    for question in asked(project).values():
        project.answer(question, 0, "Ben")
    assert gold(project) == {MOVED: "reviewer", NEW: "reviewer"}
    assert [cli(verb, "-C", project.folder).code for verb in ("release", "verify")] == [0, 0]


def test_what_was_not_touched_is_not_credited_to_the_reviewer(project):
    reviewing.correct(project, "street", edit_of(project, HERE, AWAY, dropped=[LOW]), "Ada")
    assert gold(project) == {HERE: "raters", AWAY: "reviewer"}


def test_an_added_box_can_be_moved_and_dropped_and_each_save_undone(project):
    nudged = (205, 0, 265, 60)
    reviewing.correct(project, "street", edit_of(project, HERE, NEW, dropped=[AWAY, LOW]), "Ada")
    reviewing.correct(project, "street", edit_of(project, HERE, nudged), "Ben")
    assert gold(project).keys() == {HERE, nudged}
    reviewing.correct(project, "street", edit_of(project, HERE), "Cy")
    assert gold(project).keys() == {HERE}
    for name, left in [("Cy", {HERE, nudged}), ("Ben", {HERE, NEW}), ("Ada", set())]:
        project.undo_answers(name)
        assert gold(project).keys() == left


def test_a_spot_check_counts_only_if_the_edit_decides_it(project):
    project.settings_path.write_text("")
    assert HERE in asked(project)
    unaware = edit_of(project, HERE, NEW).model_copy(update={"decided": ()})
    reviewing.correct(project, "street", unaware, "Ada")
    assert HERE in asked(project)
    reviewing.correct(project, "street", edit_of(project, HERE, NEW), "Ada")
    assert HERE not in asked(project)


def test_a_correction_is_saved_once_and_a_stale_one_stays_as_a_draft(project):
    first, second = edit_of(project, HERE, NEW), edit_of(project, MOVED)
    assert [reviewing.correct(project, "street", first, "Ada", age=0) for _ in range(2)] == [1, 0]
    with pytest.raises(ConflictError, match="Ada changed the answers"):
        reviewing.correct(project, "street", second, "Ben", age=0)
    draft = reviewing.task(project, "street", "Ben")["draft"]
    assert {box.xyxy for box in draft.boxes} == {MOVED, NEW}
    assert answers.count(project.store) == 1


def test_an_object_cannot_be_half_decided(project):
    edit = edit_of(project, HERE)
    edit = edit.model_copy(update={"boxes": (*edit.boxes, Box("graffiti", AWAY))})
    with pytest.raises(CouncilError, match="undecided"):
        reviewing.correct(project, "street", edit, "Ada")


@pytest.mark.parametrize("kept", [AWAY, (310, 300, 410, 400)], ids=["kept", "moved"])
@pytest.mark.parametrize("says_what_it_decided", [True, False])
def test_answers_given_since_a_draft_win_over_it(project, kept, says_what_it_decided):
    edit = edit_of(project, HERE, NEW, kept, dropped=[AWAY])
    edit = edit if says_what_it_decided else edit.model_copy(update={"decided": None})
    reviewing.save_draft(project, "street", edit, "Ada")
    questions = asked(project)
    project.answer(questions[AWAY], 0, "Ada")
    project.answer(questions[LOW], 1, "Ben")
    draft = reviewing.task(project, "street", "Ada")["draft"]
    assert ({box.xyxy for box in draft.boxes}, draft.undecided) == ({HERE, NEW, LOW}, ())


def test_a_draft_wins_over_an_answer_that_it_knew_and_follows_one_that_was_undone(project):
    questions = asked(project)
    project.answer(questions[AWAY], 1, "Ben")
    project.answer(questions[LOW], 1, "Cy")
    reviewing.save_draft(project, "street", edit_of(project, HERE, LOW), "Ada")
    draft = reviewing.task(project, "street", "Ada")["draft"]
    assert {box.xyxy for box in draft.boxes} == {HERE, LOW}
    project.undo_answers("Cy")
    draft = reviewing.task(project, "street", "Ada")["draft"]
    assert (LOW in {box.xyxy for box in draft.boxes}, len(draft.undecided)) == (False, 1)


def test_a_tab_that_undid_its_changes_discards_only_its_own_draft(project):
    reviewing.save_draft(project, "street", edit_of(project, NEW), "Ada", tab="at home")
    for tab, stays in [("at work", True), ("at home", False)]:
        reviewing.discard_draft(project, "street", "Ada", tab=tab, age=60)
        assert bool(reviewing.task(project, "street", "Ada")["draft"]) == stays
