"""The page of questions, in a real browser."""

from functools import partial

import pytest
from playwright.sync_api import expect

from council import Box
from council.cases import boxes_digest
from council.challenge import Challenge, Doubt
from council_app.audits import gold_audit
from council_app.reviewing import invites
from gold.store import answers, detectors, holds, verdicts
from tests.browser import CLOCK
from tests.factories import AWAY, HERE, ballot, case, fill, vote
from tests.firefox import find_firefox, firefox

SMALL = (0, 0, 60, 70)
GRID = [(x, y, x + 40, y + 40) for x in range(0, 450, 50) for y in range(0, 250, 50)]
OUTAGE = """const reach = fetch;
window.down = true;
window.fetch = (url, init) =>
  down && url.includes("questions/answer") ? Promise.reject(new TypeError()) : reach(url, init);"""


@pytest.fixture
def arrive(visit):
    return partial(visit, path="/")


def gold(project):
    return {
        line["key"]: [(b["label"], *b["xyxy"]) for b in line["boxes"]] for line in project.gold()
    }


def test_one_key_answers_and_one_undoes_even_after_a_reload(project, arrive):
    project.settings_path.write_text(
        'agreement = "objects"\nlabels.graffiti = "Paint <b>here</b>."'
    )
    fill(project, *(case([HERE], [], key=key) for key in "ab"), case([HERE], [SMALL], key="c"))
    ada = arrive().asks("a")
    ada.shows("Paint <b>here</b>.", "#prompt")
    ada.page.evaluate("freeze()")
    ada.press("y")
    ada.shows("b", "#image")
    ada.press("y")  # Doubled.
    ada.shows("a is gold", "#status")
    ada.asks("b").press("x")
    ada.asks("c").press("z")
    ada.asks("b").press("y")
    ada.asks("c").shows("Which outline", "#prompt")
    ada.shows("2 answered", "#progress")
    ada.page.reload()
    ada.asks("c").press("z")
    ada.asks("b").press("x")
    ada.asks("c").press("x")
    ada.shows("Nothing left to review", "#empty")
    assert gold(project) == {"a": [("graffiti", *HERE)], "b": [], "c": []}


def test_the_mouse_alone_relabels_skips_and_reaches_the_editor(project, arrive):
    fill(project, case([HERE], [], key="a"), case([("litter", HERE)], [], key="b"))
    ada = arrive().asks("a")
    for button in ada.page.locator("button:visible").all():
        expect(button).to_be_in_viewport(ratio=1)
    ada.click("Another label")
    ada.page.get_by_role("option", name="litter", exact=True).click()
    ada.asks("b").click("Skip")
    ada.click("Ask them again")
    ada.asks("b").click("Add or move a box")
    ada.page.wait_for_url("**/editor?*image=b*")
    ada.is_on("b")
    ada.page.locator('[data-press="Y"]').first.click()
    ada.click("Save")
    ada.page.wait_for_url(f"{ada.url}/")
    ada.shows("Nothing left to review", "#empty")
    assert gold(project) == {"a": [("litter", *HERE)], "b": [("litter", *HERE)]}


def test_a_sheet_answers_what_is_on_screen_once(project, arrive):
    fill(project, case(GRID, []))
    ada = arrive().asks("street")
    ada.press("g")
    ada.has_tiles(36)
    expect(ada.page.locator(".tile").last).to_be_in_viewport(ratio=1)
    ada.page.evaluate("freeze()")
    ada.press("q q w")
    ada.page.locator(".tile").first.dblclick()
    ada.press("e")
    ada.think().press("e")  # To be asked alone.
    ada.shows("Keep 32, drop 3", "#actions")
    ada.press("Enter Enter")
    ada.asks("street").shows("35 answered", "#progress")
    ada.press("z")
    ada.has_tiles(36).shows("0 answered", "#progress")
    ada.page.get_by_role("button", name="Keep 32, drop 3").dblclick()
    ada.asks("street").press("x")
    ada.has_tiles(9).press("0 1 Enter")
    ada.shows("Nothing left", "#empty")
    assert len(gold(project)["street"]) == 32 + 1


def test_a_doubled_enter_does_not_answer_the_next_sheet(project, arrive):
    fill(project, case(GRID, []))
    ada = arrive().asks("street")
    ada.press("g")
    ada.has_tiles(36).page.evaluate("freeze()")
    ada.press("Enter")
    expect(ada.page.locator(".tile")).to_have_count(9)
    ada.press("Enter")
    ada.shows("doubled", "#hint")
    ada.shows("9 left · 36 answered", "#progress")
    ada.page.reload()
    ada.has_tiles(9).press("z")
    ada.has_tiles(36).shows("45 left · 0 answered", "#progress")


@pytest.mark.skipif(not find_firefox(), reason="no Firefox on PATH")
def test_a_sheet_in_firefox(project, server, tmp_path_factory):
    fill(project, case(GRID[:9], [], key="a"), case(GRID, []))
    holds.take(project.store, holds.Holder("Ben"), ["street"])
    with firefox(tmp_path_factory.mktemp("profile")) as ada:
        ada.send("script.addPreloadScript", functionDeclaration=f"() => {{ {CLOCK} }}")
        ada.goto(f"{server.url}/?token={invites.invite(project, 'Ada')['token']}")
        ada.shows("a", "#image")
        ada.click("Sheet")
        ada.shows("Keep 9", "#actions")
        target = {"context": ada.context}
        ada.send("script.evaluate", expression="skipped += 1000", target=target, awaitPromise=False)
        ada.click("1", ".tile")
        ada.press("Enter")
        ada.shows("open in other tabs", "#empty")
        assert ada.faults == []
    assert len(gold(project)["a"]) == 8


def test_two_people_get_different_images_and_the_first_answer_stands(project, arrive):
    fill(project, *(case([HERE], [], key=key) for key in "abcde"))
    ada = arrive().asks("a")
    ada.page.wait_for_load_state("networkidle")
    ben = arrive(None, token=invites.invite(project, "Ben")["token"]).asks("e")
    expect(ben.page.locator("#reviewer")).to_have_text("Ben")
    expect(ben.page.locator("#to-report")).to_be_hidden()
    ben.press("y")
    ben.shows("open in other tabs", "#empty")
    ben.press("a")
    ben.asks("a").press("x")
    ben.shows("2 answered", "#progress")
    ada.press("y")
    ada.shows("Ben has answered otherwise", ".notice")
    assert gold(project)["a"] == []
    assert set(answers.reviewers(project.store, "e").values()) == {"Ben"}


def test_answers_given_during_an_outage_outlast_a_reload(project, arrive):
    fill(project, *(case([HERE], [], key=key) for key in "ab"))
    ada = arrive().asks("a")
    ada.page.on("dialog", lambda dialog: dialog.accept())
    ada.page.add_init_script(OUTAGE)
    ada.page.reload()
    ada.asks("a").press("y")
    ada.asks("b").shows("Not saved yet: 1 answer", "#status")
    ada.page.reload()
    ada.asks("b")
    assert gold(project) == {}
    ada.page.evaluate("down = false")
    ada.press("x")
    ada.shows("Nothing left", "#empty")
    assert gold(project) == {"a": [("graffiti", *HERE)], "b": []}


def test_the_editor_sends_answers_that_the_question_page_could_not(project, arrive):
    fill(project, case([HERE], []))
    ada = arrive().asks("street")
    ada.page.route("**/questions/answer?*", lambda route: route.fulfill(status=502))
    ada.press("y")
    ada.shows("Your answers are kept", "#empty")
    ada.another(f"{ada.url}/editor").shows("Nothing left", "#empty")
    assert gold(project) == {"street": [("graffiti", *HERE)]}


def test_one_models_advice_sorts_the_sheets(project, arrive):
    project.settings_path.write_text(
        'agreement = "objects"\njudges = [{model = "m", base_url = "http://127.0.0.1:9/v1"}]'
    )
    fill(project, case(GRID[:3], []))
    vote(project, "street", ballot(p1="reject_absent", p2="keep", p3="reject_absent"))
    ada = arrive().asks("street")
    ada.press("g")
    expect(ada.page.locator(".tile").first).to_be_visible()
    offered = set()
    for _ in range(2):
        ada.shows("Likely", "#prompt")
        offered.add(title := ada.page.locator("#prompt h1").inner_text())
        ada.think().press("Enter")
        expect(ada.page.locator("#prompt")).not_to_contain_text(title)
    ada.shows("Nothing left", "#empty")
    assert {title.split(".")[0] for title in offered} == {"Likely keeps", "Likely drops"}
    assert gold(project) == {"street": [("graffiti", *GRID[1])]}


def test_a_detectors_likeliest_error_comes_first_and_real_errors_are_counted(project, arrive):
    fill(project, *(case([HERE], key=key) for key in "abcd"))
    doubts = {
        "a": Doubt(kind="spurious", box=0, likelihood=0.2),
        "b": Doubt(kind="missed", detection=0, likelihood=0.9),
        "c": Doubt(kind="outline", box=0, detection=1, likelihood=0.5),
        "d": Doubt(kind="spurious", box=0, likelihood=0.1, asked=False),
    }
    held = {
        "model": "m",
        "checked": boxes_digest([Box("graffiti", HERE)]),
        "detections": [Box("graffiti", AWAY), Box("graffiti", SMALL)],
    }
    detectors.save_challenges(
        project.store, {k: Challenge(**held, doubts=[d]) for k, d in doubts.items()}
    )
    ada = arrive().asks("b")
    ada.shows("3 left", "#progress")
    ada.shows("says the detector", ".caption")
    expect(ada.page.locator("#stage .machine")).to_have_count(1)
    ada.press("y")
    ada.asks("c").press("1")
    ada.asks("a").shows("last 2 questions: 1.", "#tally")
    ada.shows("A person drew this box, and the detector saw nothing here", "#prompt")
    assert gold(project)["b"] == [("graffiti", *HERE), ("graffiti", *AWAY)]


def test_a_picture_that_some_raters_call_unusable_is_a_question(project, arrive):
    reports = [
        {"id": "1", "boxes": [Box("graffiti", HERE)]},
        {"id": "2", "report": "unusable", "boxes": []},
    ]
    fill(project, *(case(key=key, annotations=reports) for key in "ab"))
    ada = arrive().asks("a")
    ada.shows("Is this picture usable?", "#prompt")
    ada.shows("2 left", "#progress")
    ada.press("s")
    ada.asks("b").press("!")
    ada.click("Ask them again")
    ada.asks("a").click("Usable: check its boxes")
    ada.is_on("a")
    ada.press("1 Enter")
    ada.shows("Nothing left to review", "#empty")
    assert gold(project) == {"a": [("graffiti", *HERE)]}
    assert verdicts.find(project.store, "b").method_id == "GT-006"


def test_judges_are_mentioned_only_where_there_are_some(project, arrive):
    fill(project, case([HERE], []))
    ada = arrive().asks("street")
    assert "judges" not in ada.page.inner_text("main")
    judge = '{model = "m", base_url = "http://127.0.0.1:9/v1"}'
    project.settings_path.write_text(f'agreement = "objects"\njudges = [{judge}]')
    ada.page.reload()
    ada.shows("The judges have not seen 1 question", "#side")


def test_images_that_need_a_whole_review_lead_to_the_editor(project, arrive):
    fill(project, case([HERE]))
    ada = arrive()
    ada.click("Review in the editor")
    ada.page.wait_for_url("**/editor*")


def test_a_link_to_an_image_and_a_project_of_whole_images_open_the_editor(project, server, arrive):
    fill(project, case([HERE], []), case([HERE], [HERE], key="wall"))
    ada = arrive().asks("street")
    ada.page.goto(f"{server.url}/?image=wall")
    ada.shows("wall")
    project.settings_path.write_text('agreement = "images"')
    ada.page.goto(server.url)
    ada.shows("street")


def test_the_report_takes_a_pasted_link_and_explains_an_audit(project, server, arrive):
    fill(project, case([HERE, AWAY], [HERE, AWAY]))
    gold_audit.audit_gold(project, images=1)
    ada = arrive(None, token="", path="/report")
    ada.page.get_by_label("Link or token").fill("wrong")
    ada.press("Enter")
    ada.shows("does not work", "#ask")
    ada.page.get_by_label("Link or token").fill(f" {server.link}")
    ada.press("Enter")
    ada.shows("withheld until the open blind audit ends", "#empty")


def test_the_docs_can_show_a_picture(project, server, arrive):
    fill(project, case([HERE]))
    page = arrive(None, path="/docs").page
    page.get_by_text("/api/picture").click()
    page.request.post(
        f"{server.url}/api/session", headers={"Authorization": f"Bearer {server.token}"}
    )
    page.get_by_role("button", name="Try it out").click()
    page.get_by_placeholder("key").fill("street")
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table img")).to_have_js_property("naturalWidth", 500)


def test_the_docs_example_of_resolve_works(server, arrive):
    page = arrive(None, path="/docs").page
    page.get_by_text("/api/resolve").click()
    page.request.post(
        f"{server.url}/api/session", headers={"Authorization": f"Bearer {server.token}"}
    )
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"method_id": "GT-00')
