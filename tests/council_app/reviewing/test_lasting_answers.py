"""A person's answers and reviews, as raters, pictures and the rules change around them."""

import logging
import shutil
import sqlite3
from pathlib import Path

import pytest
from PIL import Image

from council import Box, Case, QuestionAnswer
from council.cases import boxes_digest
from council.challenge import Challenge, Doubt
from council.errors import ConflictError
from council_app import Project, releasing, reviewing
from council_app.explaining.facts import gather
from council_app.explaining.words import narrate
from council_app.reviewing import answer_streak
from council_app.settling import Deriver, refresh
from gold.store import answers, cases, detectors, pictures
from tests.factories import AWAY, HERE, NEARLY, case, fill, review

LOOSE = (0, 0, 100, 40)
SAVED = Path(__file__).parents[2] / "saved" / "format-2"


def gold(project):
    return [tuple(box["xyxy"]) for record in project.gold() for box in record["boxes"]]


def answer_all(project, option, reviewer="Ada"):
    for question in list(project.questions()):
        project.answer(question, option, reviewer)


def sealed(project):
    release = releasing.locate(project, project.release()["gold_id"])
    assert releasing.verify(release.folder)["ok"]
    (record,) = release.records()
    return record


def test_a_new_majority_brings_a_second_look_and_leaves_the_gold(project):
    fill(project, case([HERE], []))
    answer_all(project, 0)
    done = project.import_cases([case([HERE], [], [NEARLY], [NEARLY], [NEARLY])])
    assert done["set_aside"]["answers"] == 0
    assert (sealed(project)["boxes"], project.status()["questions"]) == ([], 0)
    assert project.question_progress()["second_looks"] == project.status()["second_looks"] == 1
    (look,) = project.questions()
    assert look["second_look"] == {"reviewer": "Ada", "kept": [], "option": 0, "of_review": False}
    for sent in (1, 0):
        assert project.answer(look, 1, "Ben")["answered"] == sent
    assert (gold(project), list(project.questions())) == ([NEARLY], [])
    with pytest.raises(ConflictError, match="Ben has answered otherwise"):
        project.answer(look, 0, "Ada")
    assert project.undo_answers("Ben") == [look]
    assert gold(project) == []


def test_a_second_look_offers_what_stands(project):
    fill(project, case([LOOSE], []))
    answer_all(project, 1)
    project.import_cases([case([LOOSE], [], [HERE], [HERE], [HERE])])
    (look,) = project.questions()
    options = [[box["xyxy"] for box in option] for option in look["options"]]
    assert (options, look["second_look"]["option"]) == ([[HERE], [LOOSE], [HERE, LOOSE]], 2)
    for sent in (1, 0):
        assert project.answer(look, 2, "Ada")["answered"] == sent
    assert (gold(project), list(project.questions())) == ([LOOSE], [])


def test_one_who_never_saw_the_first_answer_cannot_replace_it(project):
    fill(project, case([HERE], [NEARLY], [], []))
    (question,) = project.questions()
    project.answer(question, 0, "Ada")
    project.exclude_rater("person4@example.com")
    with pytest.raises(ConflictError):
        project.answer(question, 1, "Ben")
    assert gold(project) == []


def test_excluding_its_only_rater_leaves_a_confirmed_box(project):
    fill(project, case([HERE], [], []))
    answer_all(project, 1)
    assert project.exclude_rater("person1@example.com")["set_aside"]["answers"] == 0
    (box,) = sealed(project)["boxes"]
    assert (tuple(box["xyxy"]), box["settled_by"], box["support"]) == (HERE, "reviewer", 0)


def test_a_correction_that_withdraws_a_kept_box_asks_again(project):
    fill(project, case([HERE], []))
    answer_all(project, 1)
    assert project.import_cases([case([], [])])["set_aside"]["answers"] == 1
    (question,) = project.questions()
    assert not question["options"][0][0]["machine"]
    project.answer(question, 1, "Ada")
    assert tuple(sealed(project)["boxes"][0]["xyxy"]) == HERE


def test_a_repeated_box_is_shown_beside_the_settled_one(project):
    fill(project, case([HERE, NEARLY], [HERE], [HERE]))
    (question,) = project.questions()
    options = [[box["xyxy"] for box in option] for option in question["options"]]
    assert (question["kind"], question["repeats"], options) == (
        "split",
        True,
        [[HERE], [HERE, NEARLY]],
    )
    assert project.next_questions("Ada", sheet=True) == []
    for option, boxes in enumerate([[HERE], *options]):
        project.answer(question, option, "Ada")
        assert gold(project) == boxes
        project.undo_answers("Ada")


def test_an_answer_with_no_picture_goes_with_the_first_that_comes(project, tmp_path):
    fill(project, image := case([HERE], []), with_pictures=False)
    answer_all(project, 1)
    Image.new("RGB", (500, 500), "red").save(path := tmp_path / "street.png")
    project.import_cases([image], pictures={"street": path})
    assert gold(project) == [HERE]
    Image.new("RGB", (500, 500), "blue").save(path)
    assert project.status()["questions"] == 1
    Image.new("RGB", (500, 500), "red").save(path)
    assert gold(project) == [HERE]


def test_an_added_rater_leaves_a_review_and_offers_what_it_lacks(project):
    fill(project, case([HERE], [LOOSE]))
    review(project, "street", boxes=(Box("graffiti", HERE),))
    assert (
        project.import_cases([case([HERE], [LOOSE], [NEARLY, AWAY])])["set_aside"]["reviews"] == 0
    )
    assert "answers" not in sealed(project)["edit_summary"]
    (look,) = project.questions()
    assert look["second_look"]["of_review"]
    assert look["second_look"]["reviewer"] == "a reviewer"
    (listed,) = gather(project, "street")["after_review"]
    assert (listed["id"], listed["second_look"]) == (look["id"], True)
    assert "=> the review lacks it" in "".join(narrate(gather(project, "street")))
    project.answer(look, 1, "Ada")
    assert "=> a person kept graffiti" in "".join(narrate(gather(project, "street")))
    record = sealed(project)
    assert [tuple(box["xyxy"]) for box in record["boxes"]] == gold(project) == [HERE, AWAY]
    assert record["edit_summary"]["resolution"]["method_id"] == "GT-005"
    assert len(reviewing.task(project, "street", "Ada")["standing"].boxes) == 2


@pytest.mark.parametrize("later", [[], [[HERE]]])
@pytest.mark.parametrize("how", ["review", "answer"])
def test_a_detector_s_box_keeps_its_detector_in_the_release(project, how, later):
    fill(project, image := case([HERE]))
    seen = Box("graffiti", AWAY, score=0.9)
    held = Challenge(
        model="best.pt",
        checked=boxes_digest(image.annotations[0].boxes),
        detections=[seen],
        doubts=[Doubt(kind="missed", detection=0, likelihood=0.9)],
    )
    detectors.save_challenges(project.store, {"street": held})
    if how == "review":
        review(project, "street", boxes=(Box("graffiti", HERE), Box("graffiti", AWAY, "machine")))
    else:
        answer_all(project, 1)
    project.import_cases([case([HERE], *later)])
    detector = sealed(project)["edit_summary"]["detector"]
    assert (detector["model"], detector["machine_boxes"]) == ("best.pt", 1)


def test_a_run_of_answers_on_one_image_sees_what_changes_meanwhile(project, monkeypatch):
    monkeypatch.setattr(answer_streak, "MANY_OPEN", 1)
    places = [(n * 50, 0, n * 50 + 40, 40) for n in range(8)]
    fill(project, case(places, []))
    asked = list(project.questions())
    for question in asked[:3]:
        project.answer(question, 1, "Ada")
    with pytest.raises(ConflictError, match="Ada has answered otherwise"):
        project.answer(asked[2], 0, "Ben")
    project.answer(asked[3], 1, "Ada")
    with Project(project.folder) as elsewhere:
        elsewhere.answer(asked[4], 1, "Ben")
    with pytest.raises(ConflictError, match="Ben has answered otherwise"):
        project.answer(asked[4], 0, "Ada")
    project.answer(asked[5], 1, "Ada")
    assert project.status()["questions"] == 2
    assert [project.answer(q, 1, "Ada")["gold"] for q in asked[6:]] == [[], ["street"]]
    assert gold(project) == places


def test_an_answer_that_format_2_had_set_aside_counts_again(tmp_path, caplog):
    folder = shutil.copytree(SAVED, tmp_path / "old")
    with Project(shutil.copytree(SAVED, tmp_path / "same")) as same:
        refresh(same)
        image = cases.get(same.store, "street-36")
        obj = Deriver(same)("street-36").verdict.questions[0]
        pixels = pictures.current(same.store, "street-36").pixels
    drew = [{"id": f"9{n}", "boxes": [obj.candidates[0]]} for n in range(4)]
    grown = Case.model_validate(image.model_dump() | {"annotations": [*image.annotations, *drew]})
    with sqlite3.connect(folder / "council.db") as db:
        db.execute("UPDATE cases SET body = ? WHERE key = 'street-36'", (cases.encode(grown),))
        db.execute(
            "INSERT INTO answers VALUES (NULL, 'street-36', ?, ?, ?, 0, NULL, 'Ada', '', 1, NULL)",
            (obj.id, answers.encode(QuestionAnswer(question=obj.id)), pixels),
        )
    db.close()
    with caplog.at_level(logging.WARNING), Project(folder) as project:
        caplog.clear()
        assert project.status()["second_looks"] == 1
        (look,) = Deriver(project)("street-36").verdict.second_looks
        assert (look.candidates[0].xyxy, look.kept) == (obj.candidates[0].xyxy, [])
        project.status()
    (told,) = caplog.messages
    assert "rules version 3" in told
    assert "answers that count again: 1" in told.lower()


def test_the_editor_starts_from_the_difficult_box_that_was_chosen(project):
    hard = ("graffiti", HERE, None, None, False, None, None, {"difficult": True})
    fill(project, case([hard], [HERE]))
    (question,) = project.questions()
    assert [option[0]["difficult"] for option in question["options"]] == [False, True]
    project.answer(question, 2, "Ada")
    with pytest.raises(ConflictError):
        project.answer(question, 1, "Ben")
    offered = reviewing.task(project, "street", "Ada")["proposals"]
    assert [p["box"].attributes for p in offered if p["state"] == "in"] == [{"difficult": True}]
    assert sealed(project)["boxes"][0]["attributes"] == {"difficult": True}
