import json
from pathlib import Path

import pytest

from council import Box
from council.errors import CouncilError
from council.quality import outward, sentences
from council_app import Project, releasing
from council_app.audits import gold_audit
from council_app.settling import spot_checks
from gold.store import audits
from gold.store.audits import AuditAnswer
from tests.factories import AWAY, HERE, ballot, case, fill, review, vote

LOOSE, KEEP = (0, 0, 100, 60), ballot(p1="keep")


def settings(project, text):
    project.settings_path.write_text(text)


def quality(project):
    return project.status()["quality"]


def agreed(project, count, name="agreed"):
    fill(project, *(case([HERE], [HERE], key=f"{name}-{n}") for n in range(count)))


def judged(project, count):
    fill(project, *(case([HERE], [], key=f"judged-{n}") for n in range(count)))
    for n in range(count):
        vote(project, f"judged-{n}", KEEP, KEEP, KEEP)


def answer_checks(project, wrong=0, most=None):
    """Answer the waiting checks in turn, and drop the first `wrong` of them."""
    checks = {(check.key, check.id) for check in spot_checks.waiting(project)}
    asked = [q for q in project.questions() if (q["key"], q["id"]) in checks]
    for n, question in enumerate(asked[:most]):
        project.answer(question, int(n >= wrong), "Ada")


def card(project):
    return (Path(project.release()["path"]) / "README.md").read_text()


def audit(project, boxes):
    gold_audit.audit_gold(project, images=2)
    for key in audits.withheld(project.store):
        audits.submit(project.store, key, AuditAnswer(boxes=boxes), auditor="Grace Hopper")


def test_bounds_are_rounded_outward():
    assert outward(0.0074, 0.0431, "%") == "0.7% to 4.4%"
    assert outward(0.129, 0.431) == "12 to 44"
    assert outward(0.03, 0.07) == "3 to 7"


def test_a_guess_that_came_with_imported_gold_is_still_counted_as_one(project):
    settings(project, "spot_checks = 60\n")
    boxes = [Box("graffiti", HERE), Box("graffiti", AWAY, settled_by="suggestion", chance=0.6)]
    fill(project, case(key="imported", gold={"kind": "accepted", "boxes": boxes}))
    agreed(project, 1)
    answer_checks(project)
    assert quality(project)["boxes"] == {"reviewer": 1, "suggestion": 1, "imported": 1}
    assert quality(project)["wrong"]["not_covered"] == {"imported": 2}
    assert "1 accepted as suggested" in card(project)


def test_boxes_are_counted_by_who_settled_them_and_the_rest_is_unknown(project):
    imported = case(key="imported", gold={"kind": "accepted", "boxes": [Box("graffiti", HERE)]})
    control = case([HERE], [HERE], key="control", population="control")
    fill(project, imported, control, case([HERE, AWAY], [HERE], key="asked"))
    fill(project, case([HERE, AWAY], [HERE], key="open"))
    judged(project, 2)
    project.answer(next(q for q in project.questions() if q["key"] == "asked"), 1, "Ada")
    found = quality(project)
    assert found["boxes"] == {"raters": 1, "judges": 2, "reviewer": 1, "imported": 1}
    assert sum(found["boxes"].values()) == sum(len(line["boxes"]) for line in project.gold())
    assert (found["wrong"], found["audit"], found["reference"]) == (None, None, None)
    assert found["unsampled"] == ["unanimous", "judges"]
    assert ["unknown" in sentence for sentence in sentences(found)] == [False, True, True]


def test_the_rate_weighs_each_kind_by_its_size_and_counts_what_remains(project):
    settings(project, "spot_checks = 20")
    agreed(project, 100)
    fill(project, *(case([HERE], [LOOSE], key=f"narrow-{n}") for n in range(10)))
    for question in project.questions():
        if question["key"].startswith("agreed"):
            project.answer(question, 1, "Ada")
    assert (quality(project)["wrong"], quality(project)["unsampled"]) == (None, ["narrow"])
    answer_checks(project, wrong=2)
    wrong = quality(project)["wrong"]
    narrow = wrong["by_kind"]["narrow"]
    assert (wrong["checked"], narrow["checked"], narrow["errors"]) == (20, 4, 2)
    assert narrow["decisions"] == 6
    assert wrong["rate"] == narrow["rate"] == round(3 / 108, 4)
    assert wrong["low"] < wrong["rate"] < wrong["high"]


def test_the_rate_says_that_it_does_not_cover_a_later_import_until_that_is_checked(project):
    settings(project, "spot_checks = 10")
    agreed(project, 30)
    answer_checks(project)
    before = quality(project)["wrong"]
    agreed(project, 30, "later")
    assert quality(project)["wrong"] == before | {"not_covered": {"later": 30}}
    assert "leaving out 30 boxes" in sentences(quality(project))[1]
    answer_checks(project, wrong=5)
    wrong = quality(project)["wrong"]
    assert (wrong["not_covered"], wrong["checked"], wrong["rate"]) == ({}, 15, round(25 / 55, 4))


def test_a_review_that_was_not_drawn_is_no_sample_and_what_it_mends_is_subtracted(project):
    settings(project, "spot_checks = 10")
    agreed(project, 30)
    drawn = {check.key for check in spot_checks.waiting(project)}
    answer_checks(project, wrong=5)
    for key in [f"agreed-{n}" for n in range(30) if f"agreed-{n}" not in drawn][:4]:
        review(project, key, boxes=[])
    wrong = quality(project)["wrong"]
    assert (wrong["checked"], wrong["by_kind"]["unanimous"]["decisions"]) == (10, 16)
    assert wrong["rate"] == round((10 - 4) / 21, 4)


def test_checks_on_images_that_are_not_gold_do_not_speak_for_the_gold(project):
    settings(project, "")
    agreed(project, 3)
    fill(project, *(case([HERE, AWAY], [HERE], key=f"open-{n}") for n in range(3)))
    answer_checks(project)
    assert project.status()["spot_checks"]["answered"] == 6
    assert quality(project)["wrong"]["checked"] == 3


@pytest.mark.published_routes
def test_gold_of_the_published_routes_is_counted_and_not_sampled(project):
    agreed(project, 2)
    judged(project, 1)
    found = quality(project)
    assert (found["boxes"], found["wrong"]) == ({"raters": 2, "judges": 1}, None)
    assert "spot checks do not reach" in sentences(found)[1]


def test_status_and_the_card_give_the_same_sentences(project, cli):
    settings(project, "spot_checks = 5")
    agreed(project, 20)
    answer_checks(project, wrong=1)
    audit(project, [Box("graffiti", HERE), Box("graffiti", AWAY)])
    statement = " ".join(sentences(quality(project)))
    assert "By 5 random spot checks" in statement
    assert "A blind audit of 4 images found" in statement
    assert statement in " ".join(cli("status", "-C", project.folder).out.split())
    assert statement in card(project)


def test_other_findings_make_another_release_and_the_same_ones_do_not(project):
    agreed(project, 4)
    first = project.release()
    audit(project, [])
    second = project.release()
    assert (second["created"], second["gold_id"] != first["gold_id"]) == (True, True)
    assert releasing.verify(second["path"])["ok"]
    sealed = "".join(path.read_text() for path in Path(second["path"]).iterdir())
    assert "2 of 2 boxes wrong" in sealed
    assert "Hopper" not in sealed
    assert gold_audit.audit_result(project)["opened_at"][:10] not in sealed
    audit(project, [])
    assert not project.release()["created"]


def test_the_card_lists_only_the_rating_scales_that_were_used(project):
    agreed(project, 1)
    assert "Rating scales" not in card(project)
    fill(project, case([HERE], [HERE], key="rated", ratings=[{"plausibility": 4}] * 2))
    assert "Rating scales: plausibility (1 to 5)." in card(project)


def test_a_recorded_comparison_says_when_the_gold_has_changed(project, cli, tmp_path):
    settings(project, "spot_checks = 2")
    agreed(project, 3)
    expert = tmp_path / "expert.csv"
    expert.write_text(
        "image,label,x_min,y_min,x_max,y_max\n"
        "agreed-0,graffiti,0,0,100,100\nagreed-1,graffiti,300,300,400,400\n"
    )
    project.compare(expert)
    assert quality(project)["reference"] is None
    assert cli("compare", expert, "--record", "-C", project.folder).code == 0
    counts = {"images": 2, "boxes": 2, "missing": 1, "wrong": 1, "f1": 0.5}
    assert quality(project)["reference"] == counts | {"changed_since": False}
    answer_checks(project, most=1)
    assert not quality(project)["reference"]["changed_since"]
    answer_checks(project, wrong=1)
    assert "and the gold has changed since" in sentences(quality(project))[2]


def test_a_comparison_with_no_gold_is_not_recorded(project, tmp_path):
    fill(project, case([HERE], []))
    expert = tmp_path / "expert.csv"
    expert.write_text("image,label,x_min,y_min,x_max,y_max\nstreet,graffiti,0,0,100,100\n")
    with pytest.raises(CouncilError, match="nothing to record"):
        project.compare(expert, record=True)


@pytest.fixture
def failed(project):
    """The judges settled 30 images, and were wrong in the first 4 of 10 checks."""
    settings(project, "spot_checks = 20")
    judged(project, 30)
    answer_checks(project, wrong=4, most=9)
    assert project.status()["questions"] == 0
    answer_checks(project, most=1)
    return project


def test_judges_who_fail_stop_deciding_and_their_votes_become_advice(failed, cli):
    status = failed.status()
    assert (status["gold"]["images"], status["reasons"]) == (10, {"advice_only": 20})
    assert status["quality"]["failed_judges"]["errors"] == 4
    assert status["spot_checks"]["rates"][0]["too_high"]
    assert len(list(failed.questions())) == 20
    assert "so they no longer decide" in " ".join(cli("status", "-C", failed.folder).out.split())


def test_a_release_seals_the_failure(failed):
    path = Path(failed.release()["path"])
    manifest = json.loads((path / "manifest.json").read_text())
    assert manifest["quality"]["failed_judges"]["checked"] == 10
    assert all(seat["advises"] for seat in manifest["seats"])
    assert "wrong in 4 of 10 spot checks" in (path / "README.md").read_text()
    assert releasing.verify(path)["ok"]


def test_the_failure_lasts_until_it_is_overridden_or_the_seats_change(failed):
    settings(failed, "spot_checks = 0")
    with Project(failed.folder) as reopened:
        assert reopened.status()["questions"] == 20
    settings(failed, "trust_judges = true")
    assert failed.status()["questions"] == 0
    assert "decide only because" in card(failed)
    settings(failed, "")
    assert failed.status()["questions"] == 20
    settings(failed, "".join(f'[[judges]]\nmodel = "{m}"\nprovider = "p"\n' for m in "abc"))
    assert quality(failed)["failed_judges"] is None
    assert not any(seat.advises for seat in failed.seats)


def test_undoing_an_answer_has_the_judges_judged_afresh(failed):
    failed.undo_answers("Ada")
    assert (failed.status()["questions"], quality(failed)["failed_judges"]) == (0, None)
    answer_checks(failed, most=1)
    assert failed.status()["questions"] == 20


def test_each_finish_draws_its_own_checks_and_they_complete_the_rate(project):
    settings(project, "spot_checks = 4")
    fill(project, *(case([HERE, AWAY], [HERE], [HERE], key=f"lone-{n}") for n in range(80)))
    answer_checks(project)
    assert project.finish()["spot_checks"] == 30
    assert quality(project)["unsampled"] == ["suggestion"]
    for question in list(project.questions())[:30]:
        project.answer(question, 0, "Ada")
    own = quality(project)["wrong"]["by_kind"]["suggestion"]
    assert (own["checked"], own["errors"], own["decisions"]) == (30, 0, 50)
    fill(project, *(case([HERE, AWAY], [HERE], [HERE], key=f"more-{n}") for n in range(5)))
    assert project.finish()["spot_checks"] == 30
    assert quality(project)["wrong"] is None
    settings(project, "spot_checks = 0")
    assert project.finish()["spot_checks"] == 0


@pytest.mark.parametrize(("wrong", "warns"), [(8, True), (40, False)])
def test_finish_warns_if_it_expects_to_do_worse_than_the_failed_judges(project, cli, wrong, warns):
    settings(project, "spot_checks = 50\ntrust_judges = true")
    judged(project, 70)
    answer_checks(project, wrong=wrong)
    settings(project, "spot_checks = 0")
    fill(project, *(case([HERE], [], key=f"toss-{n}") for n in range(120)))
    for n, question in enumerate([q for q in project.questions() if "toss" in q["key"]][:40]):
        project.answer(question, n % 2, "Ada")
    result = cli("finish", "--dry-run", "--json", "-C", project.folder)
    assert (result.json["worse_than_judges"], "wrong more often" in result.err) == (warns, warns)


def test_a_spot_check_does_not_change_how_many_images_the_judges_settled(project):
    """The judges removed one outline in favour of another, which the person then drops."""
    settings(project, "")
    fill(project, case([HERE], [(0, 0, 100, 40)]))
    vote(project, "street", *[ballot(p1="redundant p2", p2="keep")] * 3)
    assert project.report()["judges"]["settled"] == 1
    answer_checks(project, wrong=1)
    judges = project.report()["judges"]
    assert (judges["images"], judges["settled"], judges["overruled"]["by_answer"]) == (1, 1, 1)


def test_one_annotator_is_sampled_and_open_doubts_are_left_out(project):
    settings(project, "spot_checks = 3")
    fill(project, *(case([HERE], key=f"alone-{n}") for n in range(9)), case([AWAY], key="doubted"))
    seen = [{"label": "graffiti", "xyxy": HERE, "score": 0.9}]
    project.challenge({f"alone-{n}": seen for n in range(9)} | {"doubted": seen}, model="detr")
    answer_checks(project)
    found = quality(project)
    assert (found["boxes"], found["open_doubts"]) == ({"raters": 7, "reviewer": 3}, 2)
    assert found["wrong"]["by_kind"]["one_annotator"]["decisions"] == 6
    assert found["wrong"]["not_covered"] == {"unchecked": 1}
