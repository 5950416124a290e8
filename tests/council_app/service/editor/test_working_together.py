"""Two people, two tabs, and a service that goes away."""

import pytest
from playwright.sync_api import expect

from council_app import reviewing
from council_app.reviewing import invites
from gold.store import holds, reviews
from tests.council_app.service.editor.scenes import (
    CORNER,
    DONE,
    WIDE,
    corners,
    disputed,
    gold,
    lone,
)
from tests.factories import AWAY, HERE, NEARLY

pytestmark = pytest.mark.published_routes


def held(project):
    return sorted(holds.held_by_others(project.store, holds.Holder("someone else")))


def later(project, seconds):
    project.store.db.execute("UPDATE holds SET until = until - ?", (seconds,))


def complete_as(project, name, key, rater):
    version = reviewing.task(project, key, name)["version"]
    reviewing.complete(
        project, key, reviewing.Edit(version=version, basis="annotator", rater=rater), name
    )


def test_no_two_tabs_are_on_one_image_whatever_their_names(project, visit):
    lone(project, "abcdefghij")
    first = visit("Ada")
    first.shows("10 left", "#progress")
    namesake = visit("Ada")
    namesake.is_on("d")
    namesake.shows("10 left", "#progress")
    copy = first.another(first.page.url)
    copy.is_on("g")
    copy.shows("Ada is working on a in another tab", "#notices")
    first.page.reload()
    first.is_on("a")
    expect(first.page.locator(".warning, .notice")).to_have_count(0)
    copy.click("Open it anyway")
    copy.shows("Ada is working on this image", "#about")


def test_an_open_tab_keeps_its_images_and_a_closed_one_lets_go(project, visit):
    lone(project, "abcd")
    tab = visit()
    tab.page.clock.install()
    tab.page.reload()
    tab.shows("4 left", "#progress")
    for _ in range(8):  # 16 minutes
        later(project, 120)
        with tab.page.expect_response("**/holds/renew?*"):
            tab.page.clock.fast_forward(120_000)
    assert held(project) == ["a", "b", "c"]

    with project.store.writing():  # The laptop slept, and Ben came.
        later(project, 3600)
        holds.take(project.store, holds.Holder("Ben"), ["a"])
    tab.page.clock.fast_forward(20_000)
    tab.shows("Ben is working on this image", "#about")
    assert held(project) == ["a", "b", "c"]

    with tab.page.expect_response("**/holds/leave?*"):
        tab.page.evaluate("dispatchEvent(new Event('pagehide'))")
    later(project, holds.LEAVING_SECONDS)
    assert held(project) == ["a"]


def test_two_browsers_collide_and_no_edit_is_lost(project, visit):
    disputed(project, *"abcde")
    ada = visit("Ada")
    ada.shows("5 left", "#progress")
    ben = visit("Ben")
    ben.is_on("d")  # Ada holds a, and the two after it.
    ben.press("/ a Enter")
    ben.shows("Ada is working on this image.", "#about")
    ada.press("1 Enter")
    ada.shows("4 left", "#progress")

    ben.press("2 Enter")
    ben.shows("since you opened it, Ada completed it", "#notices")
    assert sorted(corners(gold(project)["a"])) == [HERE, AWAY]
    ben.click("Open it")
    ben.shows("This is your draft. Since you began it, Ada completed it", "#about")
    ben.click("Save")
    expect(ben.page.locator("#about h1")).not_to_have_text("a")
    ben.press("a")
    ben.shows("2. completed by Ben", "#panel")
    assert sorted(corners(gold(project)["a"])) == [NEARLY, CORNER, WIDE]


def test_an_image_stays_held_while_its_review_waits_behind_a_slow_one(project, visit):
    lone(project, "abcd")
    tab, waiting = visit(), []
    tab.shows("4 left", "#progress")
    tab.page.route("**/complete?*", lambda route: waiting.append(route))
    for following in "bc":
        tab.press("1 Enter")
        tab.is_on(following)
    with tab.page.expect_request("**/complete?*key=b*"):
        waiting[0].continue_()
    assert "b" in held(project)


@pytest.mark.parametrize("kept_by", ["the service", "the browser"])
def test_a_draft_outlasts_a_reload(project, visit, kept_by):
    disputed(project, "a", "b")
    tab = visit()
    tab.press("s")
    tab.is_on("b")
    if kept_by == "the browser":
        tab.page.route("**/draft?*", lambda route: route.fulfill(status=503))
    tab.press("x y r 1 Escape")
    tab.shows("Draft saved" if kept_by == "the service" else "Draft in this browser", "#draft")
    tab.page.reload()
    tab.is_on("b")
    tab.shows("1 undecided", "#boxes")
    assert gold(project) == {}
    tab.page.unroute_all()
    tab.press("y Enter")
    tab.shows("1 left", "#progress")
    record = gold(project)["b"]
    assert (sorted(corners(record)), record["ratings"]["plausibility"]) == ([HERE, CORNER, WIDE], 1)


def test_offline_work_is_sent_when_the_service_is_back(project, visit):
    disputed(project, "a", "b")
    tab = visit()
    tab.shows("2 left", "#progress")
    tab.page.wait_for_load_state("networkidle")
    tab.page.context.set_offline(True)
    tab.press("2 Enter")
    tab.is_on("b")
    tab.press("1 Enter")
    tab.shows("The service does not answer", "#notices")
    tab.shows("Your work on 2 images is kept in this browser", "#empty")
    tab.page.context.set_offline(False)
    tab.shows(DONE, "#empty")
    expect(tab.page.locator(".notice")).to_have_count(0)
    assert [record["kind"] for record in gold(project).values()] == ["accepted", "accepted"]


def test_work_waits_for_a_new_link_when_the_old_one_stops_working(project, visit):
    lone(project, "a")
    tab = visit(None, token=invites.invite(project, "Ben")["token"])
    tab.shows("1 left", "#progress")
    tab.page.route("**/holds/renew?*", lambda route: route.fulfill(json={}))  # The save goes first.
    tab.press("1")
    tab.shows("Draft saved", "#draft")
    link = invites.invite(project, "Ben")["link"]
    tab.press("Enter")
    tab.page.get_by_label("Link or token").fill(link)
    tab.press("Enter")
    tab.shows(DONE, "#empty")
    assert list(gold(project)) == ["a"]


def test_a_review_is_sent_again_when_the_project_was_busy(project, visit):
    lone(project, "ab")
    tab, busy = visit(), True
    tab.shows("2 left", "#progress")
    # The route stays, since removing one can strand a request that is on its way.
    tab.page.route(
        "**/complete?*", lambda route: route.fulfill(status=503) if busy else route.continue_()
    )
    tab.press("1 Enter")
    tab.shows("Not saved yet", "#notices")
    busy = False
    expect(tab.page.locator(".notice")).to_have_count(0)
    assert list(gold(project)) == ["a"]


def test_a_review_whose_reply_was_lost_is_saved_once(project, visit):
    lone(project, "a")
    tab = visit()
    tab.page.route("**/complete?*", lambda route: (route.fetch(), route.abort()), times=1)
    tab.press("1 Enter")
    tab.shows(DONE, "#empty")
    expect(tab.page.locator(".notice")).to_have_count(0)
    assert len(reviews.history(project.store, "a")) == 1
    assert reviewing.task(project, "a", "Ada")["draft"] is None


def leave_an_edit_unsent(tab):
    tab.page.route("**/draft?*", lambda route: route.abort())
    tab.press("2")
    tab.shows("The service does not answer", "#notices")
    tab.page.goto(f"{tab.url}/static/icon.svg")
    tab.page.unroute_all()


def test_an_offline_draft_comes_back_with_a_warning_and_can_be_discarded(project, visit):
    disputed(project, "a")
    leave_an_edit_unsent(tab := visit())
    complete_as(project, "Ben", "a", 1)
    tab.page.goto(f"{tab.url}/editor")
    tab.shows("since you opened it, Ben completed it", "#notices")
    tab.click("Open it")
    tab.shows("Since you began it, Ben completed it", "#about")
    tab.shows("Save: 3 boxes", "#finish")
    tab.click("Discard my draft")
    tab.click("Discard", "#confirm")
    tab.shows("Save: 2 boxes", "#finish")
    assert reviewing.task(project, "a", "Ada")["draft"] is None


def test_an_offline_draft_does_not_hide_a_newer_one(project, visit):
    disputed(project, "a")
    leave_an_edit_unsent(tab := visit())
    newer = reviewing.Edit(
        version=reviewing.task(project, "a", "Ada")["version"], basis="annotator", rater=1
    )
    reviewing.save_draft(project, "a", newer, "Ada", tab="at home")
    later(project, 3600)
    tab.page.goto(f"{tab.url}/editor")
    tab.shows("you have a newer draft", "#notices")
    tab.shows("Save: 2 boxes", "#finish")
