"""From a question to the editor and back."""

import pytest
from playwright.sync_api import expect

from gold.store import answers
from tests.factories import HERE, ballot, case, fill, vote

ROW = [(x, 300, x + 80, 380) for x in (100, 200, 300)]


@pytest.fixture
def ada(project, visit):
    """Ada has skipped a question, opened the editor on the next, and drawn a box."""
    fill(project, case([HERE, *ROW], [HERE]))
    tab = visit(path="/").asks("street")
    tab.press("s")
    tab.shows("Skipped", "#status")
    page = tab.page.evaluate_handle("import('/static/questions/state.js')")
    tab.page.wait_for_function("({ state }) => state.screen", arg=page)
    tab.box = tuple(page.evaluate("({ state }) => state.screen.questions[0].options[0][0].xyxy"))
    tab.press("e")
    tab.is_on("street")
    return tab


def draw(tab):
    tab.press("f")
    tab.drag((500, 150), (600, 250))
    tab.shows("Draft saved", "#draft")


def drop_the_rest(tab, left):
    for count in range(left, 0, -1):
        tab.shows(f"{count} left", "#progress")
        tab.asks("street").press("x")
    tab.shows("0 left", "#progress")


def gold(project):
    return [tuple(box["xyxy"]) for line in project.gold() for box in line["boxes"]]


def test_the_box_in_question_is_selected_and_z_takes_the_save_back(project, ada):
    ada.press("y Enter")
    ada.asks("street").shows("2 left", "#progress")
    (answer,) = answers.standing(project.store, "street")
    assert answer.boxes[0].xyxy == ada.box
    ada.press("z")
    ada.shows("Took back 1 answer", "#status")
    ada.shows("3 left", "#progress")


@pytest.mark.parametrize(("choice", "boxes"), [("Save", 2), ("Discard", 1)])
def test_the_way_back_asks_what_becomes_of_a_drawn_box(project, ada, choice, boxes):
    draw(ada)
    ada.page.get_by_role("link", name="Questions").click()
    ada.click(choice, "#confirm")
    drop_the_rest(ada, 3)
    ada.shows("Nothing left to review", "#empty")
    assert len(gold(project)) == boxes


def test_a_draft_that_the_browsers_back_button_leaves_is_named_and_can_be_saved(project, ada):
    draw(ada)
    ada.page.go_back()
    ada.shows("Your changes to street are only a draft", ".notice")
    drop_the_rest(ada, 3)
    ada.shows("Save or discard your 1 draft", "#empty")
    ada.click("Open it")
    ada.is_on("street")
    expect(ada.page.locator("#boxes li.open")).to_have_count(0)
    ada.press("Enter")
    ada.shows("Nothing left to review", "#empty")
    assert len(gold(project)) == 2


def test_who_drew_a_box_does_not_give_a_spot_check_away(project, visit):
    project.settings_path.write_text('agreement = "objects"')
    fill(project, case([HERE, ROW[0]], [HERE]))
    tab = visit(path="/").asks("street")
    tab.press("e")
    expect(tab.page.locator("#boxes li.open i")).to_have_text(["?", "?"])


@pytest.mark.parametrize("looks", [True, False])
def test_an_answer_from_the_editor_says_whether_the_votes_were_seen(project, visit, looks):
    fill(project, case([HERE], []))
    vote(project, "street", *(ballot(p1=v) for v in ("keep", "reject_absent", "uncertain")))
    tab = visit(path="/").asks("street")
    tab.press("e")
    tab.is_on("street")
    if looks:
        tab.press("v")
        tab.shows("Judges", "#judges")
    tab.press("y Enter")
    tab.shows("Nothing left", "#empty")
    (line,) = project.gold()
    (answer,) = line["edit_summary"]["answers"]
    assert answer.get("votes_seen", False) == looks
