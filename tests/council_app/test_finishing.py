"""`finish`: suggestions are accepted as evidence, marked, and yield to everyone."""

import pytest

from council.cases import Box, ExistingGold
from council.errors import CouncilError
from council.outlook import ENOUGH
from council_app import Project
from council_app.audits import gold_audit
from council_app.reviewing import hand_out
from council_app.settling.run_lock import only_paid_run
from gold.store import questions
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, review, vote


def two_of_four(key):
    return case([HERE], [NEARLY], [], [], key=key)


def one_of_four(key):
    return case([AWAY], [], [], [], key=key)


@pytest.fixture
def disputed(project):
    fill(project, two_of_four("half"), one_of_four("lone"), case([HERE], [HERE], key="agreed"))
    return project


def records(project):
    return {record["key"]: record for record in project.gold()}


def methods(project):
    return {k: r["edit_summary"]["resolution"]["method_id"] for k, r in records(project).items()}


def question_of(project, key):
    return next(question for question in project.questions() if question["key"] == key)


def teach(project, option):
    """Answer enough questions about lone boxes of two raters, all in one way."""
    fill(project, *(case([HERE], [], key=f"lesson {n}") for n in range(ENOUGH)))
    for question in list(project.questions()):
        if question["key"].startswith("lesson"):
            project.answer(question, option, "Ada")


def test_every_image_becomes_gold_and_each_guess_is_marked_and_sealed(disputed, cli):
    plan = disputed.finish(dry_run=True)
    assert methods(disputed) == {"agreed": "GT-001"}
    done = cli("finish", "--json", "-C", disputed.folder).json
    assert done == plan | {"dry_run": False}
    assert [done[name] for name in ("accepted", "kept", "dropped", "left_open")] == [2, 1, 1, 0]
    assert (done["expected_wrong"], done["answers_needed"]) == (None, ENOUGH)
    assert methods(disputed) == {"agreed": "GT-001", "half": "GT-012", "lone": "GT-012"}
    (box,), lone = records(disputed)["half"]["boxes"], records(disputed)["lone"]
    assert box["settled_by"] == "suggestion" and 0.5 < box["chance"] < 1
    (drop,) = lone["edit_summary"]["suggestions"]
    assert (lone["boxes"], drop["kept"], tuple(drop["candidates"][0]["xyxy"])) == ([], [], AWAY)
    assert "the suggestion kept nothing" in cli("explain", "lone", "-C", disputed.folder).out
    status = disputed.status()
    assert (status["questions"], status["suggestions"]["accepted"]) == (0, 2)
    disputed.release()
    assert cli("verify", "-C", disputed.folder).code == 0


def test_undo_opens_them_again_and_a_least_chance_leaves_the_unsure(disputed):
    disputed.finish()
    chances = {key: s.chance for (key, _), s in questions.all_accepted(disputed.store).items()}
    assert chances["half"] < chances["lone"]
    stricter = disputed.finish(min_chance=chances["lone"])
    assert (stricter["accepted"], stricter["why_open"], stricter["reopened"]) == (
        1,
        {"unsure": 1},
        1,
    )
    assert methods(disputed).keys() == {"agreed", "lone"}
    assert disputed.finish(undo=True)["left_open"] == 2
    assert methods(disputed).keys() == {"agreed"}


@pytest.mark.parametrize("given", [{"min_chance": 80}, {"min_chance": float("nan")}])
def test_a_least_chance_that_is_no_chance_is_refused(disputed, given):
    with pytest.raises(CouncilError, match="from 0 to 1"):
        disputed.finish(**given)


def test_a_suggestion_yields_to_a_person_to_the_judges_and_to_new_boxes(project):
    fill(project, *map(two_of_four, ("person", "judges", "boxes")))
    project.finish()
    assert len(list(project.questions())) == 3
    project.answer(question_of(project, "person"), 0, "Ada")
    vote(project, "judges", *[ballot("absent", p1="reject_absent")] * 3)
    fill(project, case([HERE], [(4, 4, 100, 100)], [], [], key="boxes"))
    assert methods(project) == {"person": "GT-010", "judges": "GT-004"}
    assert not any(record["boxes"] for record in records(project).values())


@pytest.mark.parametrize("option", [0, 1])
def test_two_raters_tie_until_people_have_shown_what_counts(project, cli, option):
    fill(project, case([HERE], [], key="tie"))
    assert f"It takes {ENOUGH} more answers" in cli("finish", "-C", project.folder).err
    assert not records(project)
    teach(project, option)
    done = project.finish()
    assert (done["accepted"], done["kept"]) == (1, option) and 0 < done["expected_wrong"] < 0.5
    assert project.status()["suggestions"]["expected_wrong"] == done["expected_wrong"]


def test_a_review_of_the_whole_image_teaches_and_a_suggestion_does_not(project):
    fill(project, *(two_of_four(f"image {n}") for n in range(ENOUGH + 1)))
    project.finish()
    assert project.finish()["answers_needed"] == ENOUGH
    for n in range(ENOUGH):
        review(project, f"image {n}", boxes=())
    again = project.finish()
    assert (again["accepted"], again["dropped"], again["answers_needed"]) == (1, 1, 0)


def test_no_object_is_kept_twice(project):
    teach(project, 1)
    inner, other = (10, 10, 40, 40), (12, 12, 42, 42)
    fill(project, case([HERE, NEARLY], [], key="twice"), case([HERE], [inner, other], key="inside"))
    project.finish()
    for key in ("twice", "inside"):
        assert len(records(project)[key]["boxes"]) == 1


def test_a_suggestion_yields_where_a_person_later_keeps_the_same_object(project):
    teach(project, 1)
    fill(project, case([HERE], [(10, 10, 30, 30)], key="inside"))
    project.finish()
    (kept,) = records(project)["inside"]["boxes"]
    asked = [q for q in project.questions() if q["key"] == "inside"]
    (other,) = [q for q in asked if q["options"][0][0]["xyxy"] != tuple(kept["xyxy"])]
    project.answer(other, 1, "Ada")
    assert "inside" not in records(project)
    project.finish()
    assert [box["settled_by"] for box in records(project)["inside"]["boxes"]] == ["reviewer"]


def test_images_in_an_editor_or_before_a_judge_are_passed_over(disputed):
    disputed.next_questions("Ada", count=2)
    assert disputed.finish(dry_run=True)["passed_over"] == {}
    disputed.next_questions("Ada", count=0)
    with only_paid_run(disputed):
        assert disputed.finish()["passed_over"] == {"judges": 2}
    (task,) = hand_out(disputed, "Bo", count=1)
    done = disputed.finish()
    assert (done["accepted"], done["left_open"], done["passed_over"]) == (1, 1, {"editor": 1})
    assert task["key"] not in records(disputed)


def test_undo_leaves_the_images_of_an_audit_alone(disputed):
    disputed.finish()
    disputed.release()
    gold_audit.audit_gold(disputed, images=3)
    assert disputed.finish(undo=True)["passed_over"] == {"audit": 2}
    assert len(questions.all_accepted(disputed.store)) == 2


def test_its_spot_checks_come_first_with_no_default(project, cli):
    project.settings_path.write_text("")
    fill(project, *(two_of_four(f"image {n}") for n in range(40)))
    assert "30 spot checks" in cli("finish", "-C", project.folder).err
    leans = [question["lean"] for question in project.questions()]
    assert [lean is None for lean in leans] == [True] * 30 + [False] * 10
    assert project.question_progress()["left"] == 40
    assert len(project.next_questions("Ada", count=36, sheet=True)) == 10


def test_status_names_finish_and_the_others_say_first_what_is_left_out(disputed, cli, tmp_path):
    def run(*command):
        return cli(*command, "-C", disputed.folder)

    status = run("status")
    assert "`council finish`" in status.err and f"{ENOUGH} more answers" in status.out
    said = [run("export", "-o", tmp_path / "gold.jsonl"), run("release")]
    for model in "ab":
        disputed.add_predictions({"agreed": [{"label": "graffiti", "xyxy": HERE}]}, model=model)
    for done in (*said, run("score", "a"), run("gate", "a", "--champion", "b")):
        first = done.out.splitlines()[0]
        assert "leaves out 2 of 3 labelled images" in first and "harder" in first
    disputed.finish()
    assert "leaves out" not in run("release").out


FORMATS = ["jsonl", "coco", "csv", "cvat", "voc", "labelme", "label-studio", "huggingface"]


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_says_which_boxes_are_guesses(disputed, tmp_path, format):
    disputed.finish()
    (box,) = records(disputed)["half"]["boxes"]
    (out := tmp_path / "out").mkdir()
    disputed.export(out / "gold", format=format)
    files = [p for p in out.rglob("*") if p.is_file() and p.suffix not in (".png", ".md")]
    text = "".join(path.read_text() for path in files)
    assert "suggestion" in text and "settled_by" in text and str(box["chance"]) in text


@pytest.mark.parametrize("format", FORMATS[:-1])
def test_an_export_that_is_imported_as_gold_keeps_its_marks(project, tmp_path, format):
    guess = Box("graffiti", HERE, settled_by="suggestion", chance=0.625)
    boxes = guess, Box("graffiti", (150, 0, 250, 100)), Box("graffiti", AWAY, unchecked=True)
    gold = ExistingGold(kind="accepted", boxes=boxes)
    fill(project, case(key="street.png", width=500, height=500, gold=gold))
    (out := tmp_path / "out").mkdir()
    project.export(out / "gold", format=format)
    with Project.init(tmp_path / "again") as again:
        again.import_paths([out / "gold"], as_gold=True)
        (record,) = again.gold()
    names = "settled_by", "chance", "unchecked", "attributes"
    assert [{name: box[name] for name in names if name in box} for box in record["boxes"]] == [
        {"settled_by": "suggestion", "chance": 0.625},
        {},
        {"unchecked": True},
    ]
    if format not in ("jsonl", "label-studio"):  # These are read as gold without --as-gold too.
        with Project.init(tmp_path / "as work") as raters:
            raters.import_paths([out / "gold"])
            (work,) = raters.explain(record["key"])["raters"]
        assert not any(name in box for box in work["boxes"] for name in names)


def test_a_format_with_no_place_for_the_mark_says_so(disputed, tmp_path):
    disputed.finish()
    changed = disputed.export(tmp_path / "gold", format="yolo")["changed"]
    assert changed == {"boxes that a suggestion settled, written like any other": 1}


def test_a_diff_names_newer_suggestions_as_the_cause(disputed, cli):
    disputed.finish()
    first = disputed.release()["gold_id"]
    fill(disputed, *(two_of_four(f"image {n}") for n in range(ENOUGH)))
    for n in range(ENOUGH):
        review(disputed, f"image {n}", boxes=())
    disputed.finish()
    second = disputed.release()["gold_id"]
    assert "its suggestions changed" in cli("diff", first, second, "-C", disputed.folder).out
