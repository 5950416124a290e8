"""A sheet sends what its tiles show, and Z takes back the last thing that was done."""

import pytest
from playwright.sync_api import expect

from council_app import reviewing
from gold.store import answers
from tests.factories import HERE, case, fill

GRID = [(x, y, x + 40, y + 40) for x in range(0, 450, 50) for y in range(0, 450, 50)]


@pytest.fixture
def ada(project, visit):
    """Ada, on the first of three sheets."""
    fill(project, case(GRID, []))
    tab = visit(path="/").asks("street")
    tab.press("g")
    return tab.has_tiles(36)


def offers(tab, text):
    expect(tab.page.locator("#actions .answer")).to_have_text(f"{text}Enter")
    return tab.think()


def answer_sheet(tab, answered):
    old_tile = tab.page.locator(".tile").first.element_handle()
    tab.think().press("Enter")
    tab.shows(f" {answered} answered", "#progress")
    old_tile.wait_for_element_state("hidden")  # Keys do nothing until the next sheet is there.
    expect(tab.page.locator(".tile").first).to_be_visible()
    return tab.think()


def kept(project):
    return sum(bool(answer.boxes) for answer in answers.standing(project.store, "street"))


def test_marked_tiles_stay_the_exceptions_after_a_swap_and_a_reload(project, ada):
    ada.press("1 2 0")
    offers(ada, "Drop 34, keep 2").page.reload()
    offers(ada, "Drop 34, keep 2").press("z")
    offers(ada, "Keep 34, drop 2").press("0")
    answer_sheet(ada, 36)
    assert kept(project) == 2


def test_a_sheet_returns_as_it_was_answered_even_in_another_browser(project, ada, visit):
    ada.press("0 1 2")
    answer_sheet(ada, 36).page.reload()
    ada.has_tiles(36).press("z")
    offers(ada, "Drop 34, keep 2")
    answer_sheet(ada, 36)
    elsewhere = visit(path="/")
    elsewhere.press("z")
    offers(elsewhere, "Drop 34, keep 2")


def test_two_sheets_that_are_taken_back_keep_their_answers(project, ada):
    ada.press("0 1")
    answer_sheet(ada, 36).press("0 1 2")
    answer_sheet(ada, 72).press("z z")
    ada.shows(" 0 answered", "#progress")
    offers(ada, "Drop 35, keep 1")
    offers(answer_sheet(ada, 36), "Drop 34, keep 2")


def test_tiles_that_a_larger_size_pushes_off_the_sheet_keep_their_answers(ada):
    ada.press("0 / +")
    ada.has_tiles(21)
    offers(ada, "Drop 21")
    offers(answer_sheet(ada, 21), "Drop 20, keep 1")


@pytest.mark.parametrize("between", ["+", "a resize", "a reload"])
def test_z_takes_back_a_mark_and_not_the_sheet_before(project, ada, between):
    answer_sheet(ada, 36).press("1")
    offers(ada, "Keep 35, drop 1")
    if between == "+":
        ada.press("+")
    elif between == "a resize":
        ada.page.set_viewport_size({"width": 1000, "height": 720})
    else:
        ada.page.reload()
    expect(ada.page.locator(".tile")).to_have_count({"+": 21, "a resize": 28}.get(between, 36))
    ada.press("z")
    ada.shows("Took back a mark", "#status")
    expect(ada.page.locator(".mark.drop")).to_have_count(0)
    assert kept(project) == 36


def test_z_takes_back_a_skip_and_not_the_answer_before(project, visit):
    fill(project, *(case([HERE], [], key=key) for key in "abc"))
    ada = visit(path="/")
    ada.next_question().press("y")
    skipped = ada.next_question().asked
    ada.press("s")
    ada.next_question().press("z")
    ada.asks(skipped).shows("Took back the skip", "#status")
    assert answers.count(project.store) == 1


def test_z_after_a_refused_answer_takes_nothing_back_and_says_so(project, visit):
    fill(project, *(case([HERE], [], key=key) for key in "abc"))
    ada = visit(path="/")
    ada.next_question().press("y")
    key = ada.next_question().asked
    (question,) = (one for one in project.questions() if one["key"] == key)
    project.answer(question, 0, "Ben")
    ada.press("y")
    ada.next_question().press("z")
    ada.shows("not saved, so there is nothing to take back", "#hint")
    assert answers.count(project.store) == 2


def test_z_after_a_review_of_a_whole_image_takes_no_answer_back(project, visit):
    fill(project, case(GRID[:2], [], key="a"), case([HERE], [], key="b"))
    project.answer(next(one for one in project.questions() if one["key"] == "a"), 1, "Ada")
    edit = reviewing.Edit(version=reviewing.task(project, "a", "Ada")["version"], basis="union")
    reviewing.complete(project, "a", edit, "Ada")
    ada = visit(path="/").asks("b")
    ada.press("z")
    ada.shows("Nothing was taken back: your last save was a review of all of a", ".notice")
    assert answers.count(project.store) == 1


def test_slow_clicks_all_count_and_a_double_click_says_that_it_counts_once(project, visit):
    fill(project, case(GRID[:8], []))
    ada = visit(path="/").asks("street")
    ada.page.evaluate("freeze()")
    ada.page.locator('[data-press="Y"]').hover()
    for count in range(1, 5):  # The browser takes them for one quadruple click.
        ada.page.evaluate("skipped += 420")
        ada.page.mouse.down(click_count=count)
        ada.page.mouse.up(click_count=count)
        ada.shows(f" {count} answered", "#progress")
    ada.press("g")
    ada.has_tiles(4).page.locator(".tile").first.dblclick()
    ada.shows("A double click counts once", "#hint")
    offers(ada, "Keep 3, drop 1").press("Escape")
    ada.asks("street")
    assert ada.page.locator("#hint").is_hidden()


def test_the_label_menu_gives_the_keys_back(project, visit):
    fill(project, case([HERE], [], key="a"), case([("x-ray", HERE)], [], key="b"))
    ada = visit(path="/")
    ada.click("Filter by label")
    ada.press("g Enter")
    ada.asks("a").click("Clear this filter")
    ada.click("Filter by label")
    ada.press("Escape")
    expect(ada.page.locator(".option")).to_be_visible()
    ada.think().press("x")
    ada.shows("1 answered", "#progress")
