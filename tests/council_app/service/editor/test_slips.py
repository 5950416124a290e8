"""A slip of the mouse, or a look at something else, changes no box."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from council_app import reviewing
from council_app.reviewing import invites
from gold.store import pictures, reviews
from tests.council_app.service.editor.scenes import DONE, RED, corners, gold, lone
from tests.factories import AWAY, HERE, case, fill

NEARLY_ALL = (5, 5, 495, 495)


def complete_as(project, name, key, rater):
    version = reviewing.task(project, key, name)["version"]
    edit = reviewing.Edit(version=version, basis="annotator", rater=rater)
    reviewing.complete(project, key, edit, name)


def lose_a_conflict(project, tab):
    """The person saves rater 2's two boxes, just after Ada saved rater 1's box."""
    tab.is_on("street")
    complete_as(project, "Ada", "street", 1)
    tab.press("2 Enter")
    tab.shows("Ada completed it", "#notices")
    tab.page.get_by_role("button", name="Open it").first.click()
    tab.shows("This is your draft", "#about")


def test_a_discarded_draft_leaves_an_invitees_screen(project, visit):
    fill(project, case([HERE], [AWAY, NEARLY_ALL]))
    ben = visit(None, token=invites.invite(project, "Ben")["token"])
    lose_a_conflict(project, ben)
    ben.click("Discard my draft")
    ben.click("Discard", "#confirm")
    ben.shows(DONE, "#empty")
    ben.press("Enter")
    expect(ben.page.locator("aside")).to_be_hidden()
    assert [one.reviewer for one in reviews.history(project.store, "street")] == ["Ada"]


def test_a_look_at_a_colleagues_gold_leaves_the_draft(project, visit):
    fill(project, case([HERE], [AWAY, NEARLY_ALL]))
    ben = visit("Ben")
    lose_a_conflict(project, ben)
    ben.press("g")
    ben.shows("Save: 1 box", "#finish")
    ben.shows("Your draft is kept", "#draft")
    ben.page.reload()
    ben.shows("Save: 2 boxes", "#finish")


@pytest.mark.parametrize(("key", "choice"), [("l", "litter"), ("/", "street")])
def test_a_double_click_in_a_list_does_not_reach_the_picture(project, visit, key, choice):
    fill(project, case([NEARLY_ALL, ("litter", HERE)]))
    tab = visit()
    tab.press("1")
    tab.page.mouse.click(500, 400)
    tab.shows("graffiti", "#boxes [aria-selected=true]")
    tab.page.evaluate("freeze()")
    tab.think().press(key)
    place = tab.page.get_by_role("option", name=choice).last.bounding_box()
    tab.page.mouse.move(place["x"] + 20, place["y"] + 10)
    for count in (1, 2):
        tab.page.mouse.down(click_count=count)
        tab.page.mouse.up(click_count=count)
        tab.screen()
    tab.press("Enter")
    tab.shows(DONE, "#empty")
    assert len(corners(gold(project)["street"])) == 2


def test_the_picture_holds_still_during_a_first_drag_and_keeps_its_zoom(project, visit):
    fill(project, case([HERE], [("litter", AWAY)]))
    picture = Image.new("RGB", (500, 500), "gray")
    picture.paste(RED, (230, 230, 270, 270))
    picture.save(pictures.path_of(project.store, "street"))
    tab = visit()
    tab.is_on("street")
    canvas = tab.page.locator("#picture")
    for width in range(1100, 1300, 40):
        tab.page.set_viewport_size({"width": width, "height": 720})
        before = canvas.bounding_box()
        tab.press("x")
        tab.shows("Draft", "#draft")
        assert canvas.bounding_box() == before
        tab.press("z")
        expect(tab.page.locator("#draft")).to_be_empty()
    tab.press("Escape + +")
    (left, _), (right, _) = tab.find(RED)
    tab.page.set_viewport_size({"width": 1200, "height": 680})
    (new_left, _), (new_right, _) = tab.find(RED)
    assert new_right - new_left == pytest.approx(right - left, abs=2)


def test_a_slip_draws_nothing_and_a_box_can_begin_inside_the_last(project, visit):
    lone(project, ["street"])
    tab = visit()
    tab.press("b")
    tab.drag((400, 300), (405, 305))
    tab.drag((400, 300), (430, 302))
    tab.shows("too small", "#hint")
    tab.drag((300, 300), (400, 400))
    tab.drag((350, 350), (450, 450))
    tab.press("Enter")
    tab.shows(DONE, "#empty")
    outer, inner = sorted(corners(gold(project)["street"]))
    assert outer[0] < inner[0] < outer[2] < inner[2]


@pytest.mark.parametrize("keep", ["y", "Space"])
def test_keeping_the_original_of_a_moved_box_replaces_it(project, visit, keep):
    fill(project, case([AWAY], []))
    tab = visit()
    tab.press("y . ArrowDown ArrowDown Enter")
    tab.shows(DONE, "#empty")
    assert corners(gold(project)["street"]) != [AWAY]
    tab.press("a")
    tab.page.locator("#boxes li.out").click()
    tab.press(keep)
    tab.shows("Save: 1 box", "#finish")
    tab.press("Enter")
    tab.shows(DONE, "#empty")
    assert corners(gold(project)["street"]) == [AWAY]


def test_a_skipped_draft_is_named_and_one_that_was_undone_is_not(project, visit):
    fill(project, case([HERE], [], key="a"), case([HERE], [], key="b"))
    tab = visit(image="a")
    tab.press("y s")
    tab.is_on("b")
    tab.press("y")
    tab.shows("Draft saved", "#draft")
    tab.press("z")
    tab.page.goto(tab.url)
    tab.shows("Your changes to a are only a draft", ".notice")


def test_an_invitee_finds_their_own_work_and_an_outage_is_not_an_empty_list(project, visit):
    lone(project, ["his", "hers"])
    complete_as(project, "Ben", "his", 1)
    complete_as(project, "Ada", "hers", 1)
    ben = visit(None, token=invites.invite(project, "Ben")["token"])
    ben.click("Open an image")
    expect(ben.page.locator("#picker li b")).to_have_text(["his"])
    ben.page.context.set_offline(True)
    ben.press("h")
    ben.shows("the service does not answer", "#picker")
    ben.page.context.set_offline(False)
    ben.press("i Enter")
    ben.is_on("his")


def test_images_with_no_picture_come_last(project, visit):
    fill(project, *(case([HERE], key=key) for key in "ac"), with_pictures=False)
    lone(project, "bd")
    pictures.rescan(project.store)  # As `serve` does when it starts.
    tab = visit()
    for key in "bdac":
        tab.is_on(key)
        tab.press("1 Enter")
    tab.shows(DONE, "#empty")
