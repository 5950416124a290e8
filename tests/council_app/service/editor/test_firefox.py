"""The main path in Firefox: a question, the editor with keys and the mouse, and an audit."""

import os

import pytest

from council_app.audits import gold_audit
from council_app.reviewing import invites
from tests.council_app.service.editor.scenes import DONE, gold
from tests.factories import AWAY, HERE, case, fill
from tests.firefox import find_firefox, firefox


@pytest.fixture
def tab(tmp_path_factory):
    if find_firefox() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Firefox on PATH")
    with firefox(tmp_path_factory.mktemp("profile")) as opened:
        yield opened
        assert opened.faults == []


def test_a_question_a_review_and_an_audit(project, server, tab):
    fill(project, *(case([HERE, ("litter", AWAY)], [HERE], key=key) for key in "ab"))
    tab.goto(server.link)
    tab.shows("Your name", "#ask")
    tab.press("A d a Enter")
    tab.shows("2 left", "#progress")
    tab.shows("litter", "main")
    tab.press("y")
    tab.shows("1 left", "#progress")

    tab.goto(f"{server.url}/editor")
    tab.shows("1 undecided", "#boxes")
    tab.press("x")
    tab.drag((400, 300), (500, 400))
    tab.click("litter", "#picker li")
    tab.shows("Draft saved", "#draft")
    tab.goto(f"{server.url}/editor")
    tab.shows("Save: 2 boxes", "#finish")
    tab.drag((450, 350), (450, 350))
    tab.shows("litter", "#boxes [aria-selected=true]")
    tab.press("?")
    tab.shows("this help", "#help")
    tab.press("Escape")
    tab.click("Save")
    tab.shows(DONE, "#empty")
    assert [record["labels"] for record in gold(project).values()] == [["graffiti", "litter"]] * 2

    gold_audit.audit_gold(project, images=1)
    tab.goto(f"{server.url}/audit?token={invites.invite(project, 'Ben')['token']}")
    tab.shows("blind audit", "#about")
    tab.press("0 Enter")
    tab.shows("1 done", "#progress")
