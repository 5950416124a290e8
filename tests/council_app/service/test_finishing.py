"""Finishing over HTTP, and on the page of questions in a real browser."""

from playwright.sync_api import expect

from council.outlook import ENOUGH
from council_app.reviewing import invites
from council_app.settling import spot_checks
from gold.store import answers
from tests.factories import HERE, case, fill


def lone_boxes(project, count):
    fill(project, *(case([HERE], [], key=f"image {n}") for n in range(count)))


def test_the_owner_sees_the_estimate_come_and_finishes_with_the_mouse(project, visit):
    project.settings_path.write_text('agreement = "objects"')
    lone_boxes(project, ENOUGH + 5)
    for question in list(project.questions())[: ENOUGH - 1]:
        project.answer(question, 1, "Bo")
    ada = visit(path="/")
    ada.shows("1 more answer for an estimate", "#outlook")
    ada.click("Finish…")
    ada.shows("6 ties between two raters would stay open", "dialog")
    ada.click("Cancel", "dialog")
    ada.next_question().press("y")
    ada.shows("~0 wrong if you stop (model's estimate)", "#outlook")
    ada.click("Finish…")
    ada.think().click("Accept the suggestions", "dialog")
    ada.shows("5 questions took a suggestion: 5 to keep", "#notices")
    assert project.status()["methods"]["GT-012"] == 5
    ada.think().click("Finish…")
    ada.think().click("Undo the last finish", "dialog")
    ada.shows("Opened 5 questions again", "#notices")
    assert project.status()["methods"]["GT-012"] == 0


def test_an_invited_reviewer_sees_the_estimate_and_cannot_finish(project, visit):
    lone_boxes(project, 2)
    bo = visit(None, path="/", token=invites.invite(project, "Bo")["token"])
    bo.shows("for an estimate", "#outlook")
    expect(bo.page.locator("#finish")).to_have_count(0)
    assert bo.page.evaluate("fetch('/api/finish', {method: 'POST'}).then((r) => r.status)") == 403


def after_enough_answers(project, left):
    project.settings_path.write_text('agreement = "objects"')
    lone_boxes(project, ENOUGH + left)
    for question in list(project.questions())[:ENOUGH]:
        project.answer(question, 1, "Cy")


def test_a_sheet_from_before_a_finish_answers_no_spot_check_and_they_come_next(project, visit):
    after_enough_answers(project, left=34)
    bo = visit(None, path="/", token=invites.invite(project, "Bo")["token"])
    bo.next_question().press("g")
    bo.has_tiles(34)
    assert project.finish()["spot_checks"] == 30
    bo.press("Enter")
    bo.shows("30 checks of the gold first", "#outlook")
    assert answers.count(project.store) == ENOUGH + 4
    bo.page.wait_for_selector("#image")
    assert spot_checks.unanswered(project, bo.page.inner_text("#image"))


def test_the_header_shows_the_whole_figure_and_covers_no_link(project, visit):
    after_enough_answers(project, left=5)
    ada = visit(path="/")
    ada.shows("~0 wrong", "#outlook")
    for width in (1280, 1000, 900, 700):
        ada.page.set_viewport_size({"width": width, "height": 720})
        assert ada.page.locator("#estimate").bounding_box()["width"] > 70
        ada.page.get_by_role("link", name="Editor").click(trial=True)
        ada.page.locator("#finish").click(trial=True)
