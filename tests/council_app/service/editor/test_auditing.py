"""The blind audit's page."""

import json

import pytest
from playwright.sync_api import expect

from council import Box
from council_app.audits import gold_audit
from gold.store import audits
from tests.council_app.service.editor.scenes import gold
from tests.factories import AWAY, HERE, case, fill


def audit(project, keys):
    """Returns the keys in the order of the draw."""
    fill(project, *(case([("litter", HERE), AWAY], [("litter", HERE), AWAY], key=k) for k in keys))
    gold_audit.audit_gold(project, images=len(keys))
    return list(answers(project))


def answers(project):
    sample = audits.sample_of(project.store, audits.get(project.store, 1))
    return {d.key: d.answer and [box.label for box in d.answer.boxes] for d in sample}


def test_every_answer_can_be_corrected_until_the_ending_shows_the_result(project, visit):
    first, second = audit(project, "ab")
    before = gold(project)
    tab = visit(path="/audit")
    tab.is_on(first)
    tab.press("1 u g v j Enter")
    tab.shows("press 0", "#hint")
    assert tab.page.locator("#boxes li").count() == 0
    tab.press("0 Enter")
    tab.is_on(second)
    tab.press("d l i t Enter")
    tab.shows("litter", "#boxes")
    tab.press("Enter")
    tab.shows("Every image is labelled", "#empty")
    tab.shows("0 left · 2 done", "#progress")

    tab.page.reload()
    tab.shows("Every image is labelled", "#empty")
    for key in (second, first):
        tab.press("a")
        tab.is_on(key)
    tab.shows("Your answer: nothing to mark", "#about")
    tab.press("d g Enter")
    tab.shows("graffiti", "#boxes")
    tab.press("Enter")
    tab.click("Finish, and show the result")
    tab.click("Finish", "#confirm")
    tab.shows("lacks 2 objects that the audit drew, and differs on 4 of its 4 boxes", "#empty")
    tab.shows("2 done", "#progress")
    assert answers(project) == {first: ["graffiti"], second: ["litter"]}
    assert audits.get(project.store, 1).state == "finished"
    assert gold(project) == before


@pytest.mark.parametrize("images", [1, 30])
def test_a_recall_audit_ends_with_its_bound_or_why_it_has_none(project, visit, cli, images):
    keys = [str(n) for n in range(images)]
    fill(project, *(case([HERE, AWAY], [HERE, AWAY], key=key) for key in keys))
    project.release()
    found = [{"label": "graffiti", "xyxy": HERE, "score": 0.9}]
    path = project.folder / "run.jsonl"
    path.write_text("\n".join(json.dumps({"key": key, "boxes": found}) for key in keys))
    assert cli("predictions", "add", path, "--model", "m", "-C", project.folder).code == 0
    gold_audit.audit_recall(project, "m")
    seen = audits.AuditAnswer(boxes=[Box("graffiti", HERE), Box("graffiti", AWAY)])
    for key in keys[1:]:
        audits.submit(project.store, key, seen)
    tab = visit(path="/audit")
    tab.is_on("0")
    tab.press("0 Enter")
    tab.click("Finish, and show the result")
    tab.click("Finish", "#confirm")
    tab.shows("The audit is finished", "#empty")
    overall = gold_audit.audit_result(project)["recall"]["overall"]
    if images == 1:
        tab.shows(f"Recall was not measured: {overall['reason']}.", "#empty")
    else:
        tab.shows(f"finds at most {overall['recall_upper_bound']:.1%} of the objects", "#empty")


def test_a_correction_that_is_left_without_saving_is_marked(project, visit):
    first, second = audit(project, "ab")
    tab = visit(path="/audit")
    tab.press("0 Enter")
    tab.is_on(second)
    tab.press("a")
    tab.is_on(first)
    tab.press("d l Enter")
    tab.shows("Change not sent", "#draft")
    tab.press("s")
    tab.shows(f"Your change to {first} is not sent", "#notices")
    tab.is_on(second)
    tab.press("0 Enter")
    tab.shows("1 change is not sent", "#empty")
    expect(tab.page.get_by_role("button", name="Finish")).to_have_count(0)
    assert answers(project)[first] == []
    tab.click(first, "#empty")
    tab.shows("litter", "#boxes")
    tab.click("Save")
    tab.shows("Every image is labelled", "#empty")
    assert answers(project)[first] == ["litter"]


def test_a_rater_is_not_asked_to_audit_their_own_images(project, visit):
    theirs = case([HERE], [HERE], key="theirs")
    others = [{"id": name, "annotator": name, "boxes": []} for name in ("cy", "di")]
    fill(project, theirs, case(key="other", annotations=others))
    gold_audit.audit_gold(project, images=2)
    tab = visit("Person1@example.com", path="/audit", image="theirs")
    tab.shows("someone else must audit it", "#empty")
    tab.press("s")
    tab.is_on("other")
    tab.press("0 Enter")
    tab.shows("None is for you", "#empty")


def test_a_phone_shows_the_answers_that_need_no_box(project, visit):
    (key,) = audit(project, "a")
    tab = visit(path="/audit")
    tab.page.set_viewport_size({"width": 390, "height": 780})
    tab.is_on(key)
    expect(tab.page.get_by_role("button", name="Nothing is here")).to_be_in_viewport(ratio=1)
