"""Each kind of question says what it asks, and its buttons do what they say."""

import pytest
from playwright.sync_api import expect

from council import Box
from council_app import reviewing
from gold.store import verdicts
from tests.factories import AWAY, HERE, NEARLY, case, fill

BESIDE = (90, 0, 190, 100)


def gold(project):
    return [box for line in project.gold() for box in line["boxes"]]


@pytest.mark.parametrize(("button", "boxes"), [("One 1", 1), ("Two 2", 2)])
def test_a_second_box_on_a_settled_object_is_asked_as_one_or_two(project, visit, button, boxes):
    fill(project, case([HERE, NEARLY], [HERE]))
    ada = visit(path="/").asks("street")
    ada.press("g")
    ada.shows("No more questions fit on a sheet", "#hint")
    ada.asks("street").shows("Is this one graffiti, or two?", "#prompt")
    expect(ada.page.locator("#stage .repeated")).to_have_count(2)
    ada.click(button, "#actions")
    ada.shows("Nothing left", "#empty")
    assert len(gold(project)) == boxes


def test_a_tile_shows_the_settled_boxes_around_it(project, visit):
    fill(project, case([HERE, BESIDE], [HERE]))
    ada = visit(path="/").asks("street")
    ada.press("g")
    expect(ada.has_tiles(1).page.locator(".tile .settled")).to_have_count(1)


def test_a_tie_on_difficult_says_which_option_is_which(project, visit):
    boxes = [Box("graffiti", HERE, attributes={"difficult": flag}) for flag in (True, False)]
    fill(project, case(annotations=[{"id": str(n), "boxes": [b]} for n, b in enumerate(boxes)]))
    ada = visit(path="/").asks("street")
    ada.click("graffiti, difficult")
    ada.shows("Nothing left", "#empty")
    assert gold(project)[0]["attributes"]["difficult"]


def test_a_second_look_says_who_decided_and_what(project, visit):
    fill(project, case([AWAY], []))
    (question,) = project.questions()
    project.answer(question, 0, "Ben")
    fill(project, case([AWAY], [], [AWAY], [AWAY]))
    ada = visit(path="/").asks("street")
    ada.shows("A second look: Ben dropped this", "#prompt")
    ada.press("y")
    ada.shows("Nothing left", "#empty")
    assert len(gold(project)) == 1


def test_the_editor_keeps_a_box_that_a_second_look_added_to_a_review(project, visit):
    fill(project, case([HERE], []))
    ada = visit()
    ada.press("y Enter")
    ada.shows("Nothing left", "#empty")
    fill(project, case([HERE], [], [AWAY]))
    (question,) = project.questions()
    project.answer(question, 1, "Ben")
    ada.page.goto(f"{ada.url}/editor?image=street")
    ada.shows("Save: 2 boxes", "#finish")


@pytest.mark.parametrize(("key", "boxes"), [("y", 1), ("Shift+Y", 1), ("k", 2)])
def test_the_editor_doubles_a_settled_object_only_when_told_to(project, visit, key, boxes):
    fill(project, case([HERE, NEARLY], [HERE]))
    ada = visit()
    ada.press(f"{key} Enter")
    ada.shows("Nothing left", "#empty")
    assert len(gold(project)) == boxes


@pytest.fixture
def called_unusable(project, visit):
    """One of two raters calls the picture unusable, and Ada has agreed."""
    reports = [
        {"id": "1", "boxes": [Box("graffiti", HERE)]},
        {"id": "2", "report": "unusable", "boxes": []},
    ]
    fill(project, case(annotations=reports))
    ada = visit(path="/").asks("street")
    ada.press("!")
    ada.shows("Nothing left", "#empty")
    assert verdicts.find(project.store, "street").method_id == "GT-006"
    return ada


def test_z_takes_back_unusable_and_asks_again(project, called_unusable):
    ada = called_unusable
    ada.press("z")
    ada.asks("street").shows("Took back “unusable”", "#status")
    ada.shows("1 left", "#progress")
    assert verdicts.find(project.store, "street").method_id == "GT-007"
    ada.press("y")
    ada.is_on("street")
    expect(ada.page.locator("#finish")).not_to_contain_text("unusable")
    ada.press("1 Enter")
    ada.shows("Nothing left", "#empty")
    assert len(gold(project)) == 1


def test_z_spares_what_a_colleague_made_of_an_unusable_picture(project, called_unusable):
    version = reviewing.task(project, "street", "Ben")["version"]
    edit = reviewing.Edit(version=version, basis="annotator", rater=1)
    reviewing.complete(project, "street", edit, "Ben")
    called_unusable.press("z")
    called_unusable.shows("does not stand", "#hint")
    assert len(gold(project)) == 1


def test_the_editor_speaks_of_no_judge_where_none_is_named(project, visit):
    fill(project, case([HERE], []))
    ada = visit()
    ada.shows("nobody has decided it yet", "#about")
    ada.press("/")
    ada.shows("nobody has decided it yet", "#picker")
