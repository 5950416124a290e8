import json
from collections import Counter

import pytest

from council import Box
from council.errors import ConflictError
from council_app.audits import gold_audit, tasks
from council_app.data.rater_renames import rename_rater
from council_app.reviewing import Edit
from gold.store import audits, pictures, verdicts
from gold.store.audits import AuditAnswer
from tests.factories import AWAY, HERE, NEARLY, case, fill, review

RIGHT, NOTHING = AuditAnswer(boxes=[Box("graffiti", NEARLY)]), AuditAnswer(boxes=())


def agreed(key, **fields):
    return case([HERE], [HERE], key=key, **fields)


def accepted(key):
    return case(key=key, gold={"kind": "accepted", "boxes": [Box("graffiti", HERE)]})


@pytest.fixture
def project(project):
    """12 images of GT-001, 4 of GT-008, a control and a dispute."""
    fill(
        project,
        *(agreed(f"agreed-{n}") for n in range(12)),
        *(accepted(f"accepted-{n}") for n in range(4)),
        agreed("control", population="control"),
        case([HERE], [AWAY], key="disputed"),
    )
    return project


def label_all(project, answer=lambda key: RIGHT):
    keys = []
    waiting = "SELECT key FROM blind WHERE answer IS NULL ORDER BY audit, position"
    for (key,) in project.store.db.execute(waiting).fetchall():
        audits.submit(project.store, key, answer(key), auditor="ann")
        keys.append(key)
    return keys


def test_the_plan_says_what_a_bound_needs_and_opens_nothing(project, cli):
    plan = cli("audit", "gold", "--bound", 0.01, "--dry-run", "--json", "-C", project.folder).json
    assert plan["wanted"] == 299
    assert plan["methods"] == {
        "GT-001": {"images": 12, "sample": 12, "bound": pytest.approx(1 - 0.05 ** (1 / 12))},
        "GT-008": {"images": 4, "sample": 4, "bound": pytest.approx(1 - 0.05 ** (1 / 4))},
    }
    assert not audits.every(project.store)


def test_each_method_is_sampled_and_has_its_own_rate(project, cli):
    assert cli("audit", "gold", "--images", 6, "-C", project.folder).code == 0
    keys = label_all(project, lambda key: NOTHING if key == "accepted-2" else RIGHT)
    assert Counter(key.split("-")[0] for key in keys) == {"agreed": 6, "accepted": 4}
    result = cli("audit", "show", "--json", "-C", project.folder).json
    found = result["gold"]
    assert result["state"] == "finished"
    assert {m: row["rate"] for m, row in found["methods"].items()} == {"GT-001": 0, "GT-008": 0.25}
    assert found["overall"]["rate"] == 1 / 16
    assert found["disagreements"] == [
        {"key": "accepted-2", "method_id": "GT-008", "difference": "gold_has_an_extra_box"}
    ]
    assert "0.63% to 80.59%" in cli("audit", "show", 1, "-C", project.folder).out


def test_a_seed_fixes_the_draw_and_the_order_mixes_the_methods(project):
    def draw(seed):
        gold_audit.audit_gold(project, images=4, seed=seed)
        return label_all(project)

    keys = draw(7)
    assert keys == draw(7) != draw(8)
    methods = [key.split("-")[0] for key in keys]
    assert methods not in (sorted(methods), sorted(methods, reverse=True))
    assert draw(None) != draw(None)


def test_an_image_is_withheld_until_its_audit_closes(project):
    gold_audit.audit_gold(project, methods=["gt-008"])
    sample = {f"accepted-{n}" for n in range(4)}
    audits.submit(project.store, "accepted-0", NOTHING)
    assert audits.withheld(project.store) == sample
    assert audits.is_withheld(project.store, "accepted-0")
    assert not audits.is_withheld(project.store, "agreed-0")
    assert "accepted-" not in json.dumps(gold_audit.audit_results(project))
    assert "gold" not in gold_audit.audit_result(project)
    label_all(project)
    assert not audits.withheld(project.store)


def test_an_earlier_audit_tells_nothing_of_an_image_that_is_withheld_again(project):
    gold_audit.audit_gold(project)
    label_all(project, lambda key: NOTHING)
    gold_audit.audit_gold(project, methods=["GT-008"])
    told = json.dumps(gold_audit.audit_results(project))
    assert "agreed-0" in told
    assert "accepted-" not in told


def test_audit_work_never_edits_gold(project):
    before = list(verdicts.gold_lines(project.store))
    gold_audit.audit_gold(project)
    label_all(project, lambda key: NOTHING)
    assert gold_audit.audit_result(project)["gold"]["overall"]["rate"] == 1
    assert list(verdicts.gold_lines(project.store)) == before


def test_mending_the_gold_afterwards_does_not_mend_the_rate(project):
    gold_audit.audit_gold(project, methods=["GT-001"])
    label_all(project, lambda key: NOTHING if key == "agreed-3" else RIGHT)
    review(project, "agreed-3", state="reopened")
    found = gold_audit.audit_result(project)["gold"]
    assert (found["overall"]["disagree"], found["changed_since"]) == (1, 1)
    assert found["not_covered"] == {"GT-008": 4}


def test_closing_early_gives_no_rate_and_a_wider_bound(project, cli):
    gold_audit.audit_gold(project, methods=["GT-008"])
    audits.submit(project.store, "accepted-0", RIGHT)
    result = cli("audit", "close", 1, "--json", "-C", project.folder).json
    assert (result["state"], result["gold"]["overall"]["rate"]) == ("closed_early", None)
    assert result["gold"]["overall"]["upper_bound"] == pytest.approx(0.95 ** (1 / 4))
    with pytest.raises(ConflictError, match="no open audit"):
        audits.submit(project.store, "accepted-1", RIGHT)


def test_an_audit_closed_with_nothing_labelled_is_cancelled(project, cli):
    gold_audit.audit_gold(project)
    with pytest.raises(ConflictError, match="audit 1 is still open"):
        gold_audit.audit_gold(project)
    assert "gold" not in gold_audit.close_audit(project, 1)
    assert "cancelled" in cli("audit", "list", "-C", project.folder).out


def test_an_auditor_may_correct_their_own_answer_alone(project):
    gold_audit.audit_gold(project)
    audits.submit(project.store, "agreed-0", NOTHING, auditor="ann")
    with pytest.raises(ConflictError, match="another auditor"):
        audits.submit(project.store, "agreed-0", RIGHT, auditor="bob")
    audits.submit(project.store, "agreed-0", RIGHT, auditor="ann")
    label_all(project)
    assert gold_audit.audit_result(project)["gold"]["disagreements"] == []


def test_images_without_a_picture_are_counted_and_not_drawn(project):
    pictures.path_of(project.store, "accepted-1").unlink()
    result = gold_audit.audit_gold(project, methods=["GT-008"])
    assert (result["images"], result["passed_over"]) == (3, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gold", "--bound", 5], "a share"),
        (["gold", "--bound", "nan"], "a share"),
        (["gold", "--images", 0], "one image or more"),
        (["gold", "--errors", -1], "errors"),
        (["gold", "--iou", 0], "IoU"),
        (["gold", "--method", "GT-004"], "GT-001, GT-008"),
        (["show"], "no audit yet"),
        (["close", 9], "no audit 9"),
    ],
)
def test_bad_usage(project, cli, arguments, cause):
    result = cli("audit", *arguments, "-C", project.folder)
    assert result.code == 2
    assert cause in result.err
    assert not audits.every(project.store)


def drafted(project, key, edit, auditor):
    tasks.desk_of(project, auditor).save_draft(key, edit, None)


def sent(project, key, auditor, boxes, send=tasks.complete, **options):
    version = tasks.task(project, key, auditor)["version"]
    return send(project, key, Edit(version=version, basis="blank", boxes=boxes), auditor, **options)


def test_nobody_audits_an_image_that_they_answered_or_reviewed(project):
    for question in project.questions():
        if question["key"] == "disputed":
            project.answer(question, 1, "Ada")
    review(project, "agreed-0", boxes=[Box("graffiti", HERE)])
    gold_audit.audit_gold(project, methods=["GT-005", "GT-010"])
    for auditor, theirs in {"ada": "disputed", "A Reviewer": "agreed-0"}.items():
        handed = tasks.hand_out(project, auditor, count=9)
        assert {task["key"] for task in handed} == {"disputed", "agreed-0"} - {theirs}
        with pytest.raises(ConflictError, match=f"reviewed {theirs}, so someone else"):
            tasks.task(project, theirs, auditor)


def test_an_audit_does_not_end_over_another_auditors_unsent_correction(project):
    gold_audit.audit_gold(project, methods=["GT-008"])
    sent(project, "accepted-0", "Ann", ())
    sent(project, "accepted-0", "Ann", RIGHT.boxes, drafted)
    for n in (1, 2, 3):
        (audit,) = sent(project, f"accepted-{n}", "Bob", RIGHT.boxes)
    assert audit["open"]
    with pytest.raises(ConflictError, match="Ann changed an answer and has not sent it"):
        tasks.finish(project)
    sent(project, "accepted-0", "Ann", RIGHT.boxes, close=False)
    assert not tasks.finish(project)[0]["open"]
    assert gold_audit.audit_result(project)["gold"]["disagreements"] == []


def test_objects_are_counted_and_weighed_by_each_methods_share_of_the_gold(project):
    gold_audit.audit_gold(project, images=4)
    one_more = AuditAnswer(boxes=[*RIGHT.boxes, Box("graffiti", AWAY)])
    label_all(project, lambda key: one_more if key.startswith("agreed") else NOTHING)
    counts = gold_audit.audit_result(project)["gold"]["objects"]
    assert (counts["images"], counts["boxes"], counts["missing"], counts["wrong"]) == (8, 8, 4, 4)
    assert (counts["missing_rate"], counts["wrong_rate"]) == (12 / 16, 4 / 16)


def test_a_renamed_rater_cannot_audit_their_own_image_under_either_name(project):
    rename_rater(project, "person1@example.com", "Ada")
    gold_audit.audit_gold(project, images=12, methods=["GT-001"])
    for name in ("ada", "Person1@example.com"):
        assert tasks.hand_out(project, name) == []
        with pytest.raises(ConflictError, match="annotated agreed-0, so someone else"):
            tasks.task(project, "agreed-0", name)
    assert len(tasks.hand_out(project, "bo")) == 1
