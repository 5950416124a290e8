import pytest
from PIL import Image

from council import Case
from council.errors import ConflictError, CouncilError
from council_app.audits import gold_audit
from council_app.reviewing import (
    Reply,
    answer,
    answer_all,
    next_questions,
    open_questions,
    question_progress,
    question_table,
    undo_answers,
)
from gold.store import audits, pictures
from tests.factories import AWAY, HERE, ballot, case, fill, review, vote

THIRD, SMALL = (150, 150, 250, 250), (0, 0, 60, 70)


def gold(project):
    return {
        line["key"]: [(b["label"], *b["xyxy"]) for b in line["boxes"]] for line in project.gold()
    }


def reply(question, option):
    return Reply(**{name: question[name] for name in ("key", "id", "version")}, option=option)


def test_an_image_is_gold_with_its_last_answer(project):
    fill(project, case([HERE, AWAY], [], key="a"), case([HERE, AWAY], [HERE], key="b"))
    questions = list(open_questions(project))
    rows = [(row["id"], row["support"], row["raters"]) for row in question_table.rows(project)]
    assert rows == [(question["id"], 1, 2) for question in questions]
    questions.sort(key=lambda question: question["key"], reverse=True)
    options = [0, *(q["options"][0][0]["xyxy"] == AWAY for q in questions[1:])]
    done = [answer(project, q, n, "Ada")["gold"] for q, n in zip(questions, options, strict=True)]
    assert done == [["b"], [], ["a"]]
    assert gold(project) == {"a": [("graffiti", *AWAY)], "b": [("graffiti", *HERE)]}
    assert project.status()["methods"]["GT-010"] == 2


def test_rivals_are_one_question_and_can_be_relabelled(project):
    fill(project, case([HERE], [("litter", HERE)]), case([HERE], [SMALL], key="wall"))
    label, outline = open_questions(project)
    assert (label["kind"], outline["kind"]) == ("label", "outline")
    answer(project, label, 1 + [o[0]["label"] for o in label["options"]].index("litter"), "Ada")
    small = 1 + [o[0]["xyxy"] for o in outline["options"]].index(SMALL)
    for option, name in [(9, None), (-1, None), (small, "grafiti"), (small, "")]:
        with pytest.raises(CouncilError):
            answer(project, outline, option, "Ada", label=name)
    answer(project, outline, small, "Ada", label="litter")
    assert gold(project) == {"street": [("litter", *HERE)], "wall": [("litter", *SMALL)]}


def test_an_answer_counts_once_and_the_first_stands(project):
    fill(project, case([HERE, AWAY], []))
    first, second = open_questions(project)
    assert [answer(project, first, 1, "Ada")["answered"] for _ in range(2)] == [1, 0]
    with pytest.raises(ConflictError, match="Ada has answered otherwise"):
        answer_all(project, [reply(second, 1), reply(first, 0)], "Ben")
    assert [question["id"] for question in open_questions(project)] == [second["id"]]


def test_undo_takes_back_ones_own_last_sheet(project):
    fill(project, case([HERE, AWAY, THIRD], []))
    first, *sheet = open_questions(project)
    answer(project, first, 1, "Ada")
    answer_all(project, [reply(question, 0) for question in sheet], "Ada")
    assert undo_answers(project, "Ben") == undo_answers(project, "Ben", [reply(first, 1)]) == []
    assert [q["id"] for q in undo_answers(project, "Ada")] == [q["id"] for q in sheet]
    assert gold(project) == {}
    assert question_progress(project)["answered"] == 1
    assert [q["id"] for q in undo_answers(project, "Ada")] == [first["id"]]


def test_an_answer_survives_changes_elsewhere_but_not_other_pixels(project):
    fill(project, case([HERE], []))
    (question,) = open_questions(project)
    answer(project, question, 1, "Ada")
    fill(project, case([AWAY, HERE], [AWAY]), with_pictures=False)
    assert len(gold(project)["street"]) == 2
    Image.new("RGB", (500, 500), "red").save(pictures.path_of(project.store, "street"))
    assert gold(project) == {}
    with pytest.raises(ConflictError, match="pixels changed"):
        answer(project, question, 1, "Ada")


def test_a_question_in_hand_survives_a_rename_and_its_answer_goes_with_the_image(project, cli):
    fill(project, case([HERE], []), case([HERE, AWAY], [], key="wall"))
    question, *_ = open_questions(project)
    assert cli("labels", "rename", "graffiti", "paint", "-C", project.folder).code == 0
    answer(project, question, 1, "Ada")
    assert gold(project) == {"street": [("paint", *HERE)]}
    assert [q["label"] for q in open_questions(project, label="paint")] == ["paint"] * 2
    assert cli("remove", "street", "wall", "--yes", "-C", project.folder).code == 0
    progress = question_progress(project)
    assert (progress["left"], progress["answered"]) == (0, 0)


def test_a_whole_review_closes_the_questions(project):
    fill(project, case([HERE], []))
    (question,) = open_questions(project)
    review(project, "street")
    assert list(open_questions(project)) == []
    with pytest.raises(ConflictError, match="reviewed whole"):
        answer(project, question, 1, "Ada")


def test_two_tabs_get_different_images_and_a_sheet_has_one_label(project):
    litter = [("litter", HERE), ("litter", AWAY)]
    fill(
        project,
        case([HERE], [], key="a"),
        case(litter, [], key="b"),
        case([HERE], [SMALL], key="c"),
    )
    sheet = next_questions(project, "Ada", count=9, sheet=True, tab="1")
    assert [(q["key"], q["label"]) for q in sheet] == [("b", "litter")] * 2
    assert [q["key"] for q in next_questions(project, "Ada", count=9, tab="2")] == ["a", "c"]
    assert next_questions(project, "Ben") == []


def test_questions_with_no_picture_come_last_and_never_reach_a_page(project):
    fill(project, case([HERE], [], key="a"), with_pictures=False)
    fill(project, case([HERE, AWAY], [], key="b"))
    assert [q["key"] for q in open_questions(project)] == ["b", "b", "a"]
    assert len(next_questions(project, "Ada", count=9, with_picture=True)) == 2
    progress = question_progress(project)
    assert (progress["left"], progress["before_judges"], progress["no_picture"]) == (3, 2, 1)


def test_an_open_audit_withholds_its_images_questions(project):
    fill(project, case([HERE], []))
    (question,) = open_questions(project)
    answer(project, question, 1, "Ada")
    gold_audit.audit_gold(project, images=1)
    with pytest.raises(ConflictError, match="blind audit"):
        undo_answers(project, "Ada")
    fill(project, case([HERE, AWAY], []), with_pictures=False)
    assert list(open_questions(project)) == next_questions(project, "Ada") == []
    assert question_progress(project)["left"] == 0
    with pytest.raises(ConflictError, match="blind audit"):
        answer(project, question, 1, "Ada")
    audits.close(project.store, 1)
    assert len(list(open_questions(project))) == 1


def test_one_model_sorts_the_sheets_and_makes_no_gold(project):
    seat = '[[judges]]\nmodel = "m"\nbase_url = "http://127.0.0.1:9/v1"\n'
    project.settings_path.write_text(f'agreement = "objects"\n{seat}')
    fill(project, case([HERE, AWAY, THIRD], []))
    vote(project, "street", ballot(p1="keep", p2="reject_absent", p3="keep"))
    assert gold(project) == {}
    keeps = next_questions(project, "Ada", count=9, sheet=True)
    drops = next_questions(project, "Ada", count=9, sheet=True, lean="drop")
    assert [q["lean"] for q in keeps] == ["keep", "keep"]
    assert [(q["lean"], q["options"][0][0]["xyxy"]) for q in drops] == [("drop", THIRD)]


def test_a_shape_is_shown_by_its_outline(project):
    ring = ((10.0, 10.0), (90.0, 10.0), (50.0, 80.0))
    fill(
        project,
        Case(
            key="k",
            width=100,
            height=100,
            annotations=[
                {"id": "1", "boxes": [{"label": "crack", "polygon": [ring]}]},
                {"id": "2", "boxes": []},
            ],
        ),
    )
    (question,) = open_questions(project)
    assert question["options"][0][0]["outline"] == (ring,)
    answer(project, question, 1, "Ada")
    assert next(project.gold())["boxes"][0]["polygon"] == [[list(point) for point in ring]]
