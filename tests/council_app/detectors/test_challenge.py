"""`challenge`, from one annotation and a detector to a sealed release."""

import json
from unittest.mock import Mock

import pytest

from council import Box
from council.errors import CouncilError
from gold.store import detectors
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, vote

NARROW = (0, 0, 100, 35)


def seen(*boxes, label="graffiti"):
    return [{"label": label, "xyxy": box, "score": 0.9} for box in boxes]


FOUND = {
    **{f"ok{n}": seen(NEARLY) + seen(AWAY, label="litter") for n in range(8)},
    "missed": seen(HERE, AWAY),
    "spurious": seen(HERE),
    "label": seen(HERE, label="litter"),
    "outline": seen(HERE),
    "blind": seen(HERE),
    "empty": [],
    "two raters": seen(AWAY),
}


@pytest.fixture
def labelled(project):
    fill(
        project,
        *(case([HERE, ("litter", AWAY)], key=f"ok{n}") for n in range(8)),
        case([HERE], key="missed"),
        case([HERE, AWAY], key="spurious"),
        case([HERE], key="label"),
        case([NARROW], key="outline"),
        case([HERE, ("pothole", AWAY)], key="blind"),
        case([], key="empty"),
        case([], key="unseen"),
        case([HERE], [HERE], key="two raters"),
    )
    return project


def gold(project):
    return {record["key"]: record for record in project.gold()}


def without_doubt(project):
    """The keys of the gold images on which no doubt is left."""
    methods = {
        key: r["edit_summary"]["resolution"]["method_id"] for key, r in gold(project).items()
    }
    return {key for key, method in methods.items() if method != "GT-012"}


def side_with_the_detector(project):
    for question in list(project.questions()):
        by_machine = [n for n, boxes in enumerate(question["options"], 1) if boxes[0]["machine"]]
        project.answer(question, [*by_machine, 0][0], "a reviewer")


def test_agreement_is_gold_as_drawn_and_each_disagreement_is_a_question(labelled):
    result = labelled.challenge(FOUND, model="detr")
    assert result["kinds"] == {"missed": 1, "spurious": 1, "label": 1, "outline": 1}
    assert (result["blind_labels"], result["not_covered"]) == (["pothole"], 1)
    assert {q["key"] for q in labelled.questions()} == set(result["kinds"])
    records = gold(labelled)
    assert records.keys() == FOUND.keys()
    assert records.keys() - without_doubt(labelled) == set(result["kinds"])
    assert records["ok0"]["edit_summary"]["resolution"]["method_id"] == "GT-011"
    assert tuple(records["ok0"]["boxes"][0]["xyxy"]) == HERE
    assert [box.get("unchecked", False) for box in records["blind"]["boxes"]] == [False, True]


def test_corrected_gold_is_sealed_and_scores_say_who_helped(labelled, cli):
    labelled.challenge(FOUND, model="org/DETR")
    side_with_the_detector(labelled)
    records = gold(labelled)
    assert [box.get("source") for box in records["missed"]["boxes"]] == [None, "machine"]
    assert (len(records["spurious"]["boxes"]), records["label"]["labels"]) == (1, ["litter"])
    labelled.release()
    assert cli("verify", "-C", labelled.folder).code == 0
    for model in ("detr", "other"):
        labelled.add_predictions(FOUND, model=model)
    helped = labelled.score("detr")["dependence"]
    assert (helped["detectors"], helped["machine_boxes"]) == (["org/DETR"], 3)
    assert helped["untouched"]["images"] == 1
    assert labelled.score("other")["dependence"] is None
    assert "helped to make this gold" in cli("score", "other", "-C", labelled.folder).err
    assert "helped to make the gold" in cli("score", "detr", "-C", labelled.folder).out
    assert "helped to make" in "".join(labelled.gate("detr", champion="other")["warnings"])


def test_the_limit_keeps_the_likeliest_and_a_higher_one_loses_no_answer(labelled):
    likeliest = [
        one["key"] for one in labelled.challenge(FOUND, model="m", dry_run=True)["likeliest"]
    ]
    assert gold(labelled).keys() == {"two raters"}
    result = labelled.challenge(FOUND, model="m", limit=2)
    assert (result["questions"], result["beyond_limit"]) == (2, 2)
    assert [question["key"] for question in labelled.questions()] == likeliest[:2]
    side_with_the_detector(labelled)
    assert without_doubt(labelled) & set(likeliest) == set(likeliest[:2])
    labelled.challenge(FOUND, model="m", limit=0)
    assert without_doubt(labelled) & set(likeliest) == set(likeliest[:2])
    labelled.challenge(FOUND, model="m")
    assert [question["key"] for question in labelled.questions()] == likeliest[2:]


def test_another_detector_undoes_no_answer_and_no_ballot(labelled):
    labelled.challenge(FOUND, model="first")
    proposal = ballot(p2="keep")
    vote(labelled, "missed", proposal, proposal, proposal)
    assert gold(labelled)["missed"]["edit_summary"]["resolution"]["method_id"] == "GT-004"
    side_with_the_detector(labelled)
    before = gold(labelled)
    second = FOUND | {"missed": seen(HERE), "outline": seen(NARROW)}
    assert labelled.challenge(second, model="second")["kept"] == 2
    assert {k: r["boxes"] for k, r in gold(labelled).items()} == {
        k: r["boxes"] for k, r in before.items()
    }


def test_ballots_that_would_be_set_aside_are_counted_first(labelled, cli, tmp_path, monkeypatch):
    labelled.challenge(FOUND, model="m")
    vote(labelled, "missed", *[ballot(p2="keep")] * 3)
    more = FOUND | {"missed": seen(HERE, AWAY, (400, 0, 480, 80))}
    lines = (json.dumps({"key": key, "boxes": boxes}) for key, boxes in more.items())
    (path := tmp_path / "found.jsonl").write_text("\n".join(lines))
    command = "challenge", path, "--model", "m", "-C", labelled.folder
    assert "would set aside 3 ballots" in cli(*command, "--dry-run").err
    with monkeypatch.context() as patch:
        patch.setattr(detectors, "save_challenges", Mock(side_effect=CouncilError("not saved")))
        assert "will set aside 3 ballots" in cli(*command).err
    assert "missed" in without_doubt(labelled)
    assert cli(*command, "--json").json["ballots_set_aside"] == 3
    assert "missed" not in without_doubt(labelled)


def test_imported_gold_stays_gold_and_a_stored_run_can_challenge_it(project, cli):
    accepted = {"kind": "accepted", "boxes": [Box("graffiti", HERE)]}
    fill(project, *(case(key=key, gold=accepted) for key in "abc"))
    project.release()
    project.add_predictions({"a": seen(HERE, AWAY), "b": seen(HERE), "c": seen(HERE)}, model="m")
    result = cli("challenge", "m", "--json", "-C", project.folder).json
    assert (result["model"], result["questions"]) == ("m", 1)
    assert len(gold(project)["a"]["boxes"]) == 1
    side_with_the_detector(project)
    assert len(gold(project)["a"]["boxes"]) == 2


def test_two_shapes_agree_by_their_true_overlap(project, cli):
    falling, rising = [(0, 0), (9, 0), (90, 90), (81, 90)], [(0, 90), (9, 90), (90, 0), (81, 0)]
    drawn = [{"id": "1", "boxes": [Box("crack", polygon=(tuple(falling),))]}]
    fill(project, *(case(key=key, annotations=drawn) for key in ("same", "crossed")))
    found = {
        key: [{"label": "crack", "polygon": [ring], "score": 0.9}]
        for key, ring in (("same", falling), ("crossed", rising))
    }
    assert project.challenge(found, model="m")["kinds"]["outline"] == 1
    assert without_doubt(project) == {"same"}
    side_with_the_detector(project)
    (box,) = gold(project)["crossed"]["boxes"]
    assert (box["source"], list(map(tuple, box["polygon"][0]))) == ("machine", rising)
    project.release()
    assert cli("verify", "-C", project.folder).code == 0


def test_results_may_use_the_ids_of_the_annotator_s_file(project, tmp_path):
    """An export, which numbers the images otherwise, changes nothing."""
    places = {1: [0, 0, 40, 40], 2: [50, 50, 40, 40]}
    rows = [{"image_id": n, "category_id": 7, "bbox": bbox} for n, bbox in places.items()]
    images = [{"id": 1, "file_name": "z.jpg"}, {"id": 2, "file_name": "a.jpg"}]
    coco = {"images": images, "categories": [{"id": 7, "name": "cat"}], "annotations": rows}
    (path := tmp_path / "ada.json").write_text(json.dumps(coco))
    project.import_paths(path)
    for _ in range(2):
        result = project.challenge([row | {"score": 0.9} for row in rows], model="m")
        assert (result["agreed"], result["questions"]) == (2, 0)
        project.export(tmp_path / "gold.json", format="coco")


def test_a_corrected_annotation_is_no_longer_called_checked(labelled):
    labelled.challenge(FOUND, model="m")
    fill(labelled, case([AWAY], key="ok0"))
    assert "ok0" not in gold(labelled)


def test_a_detector_may_use_a_label_s_former_name(labelled):
    labelled.rename_label("graffiti", "paint")
    assert labelled.challenge(FOUND, model="m")["questions"] == 4
    side_with_the_detector(labelled)
    assert gold(labelled)["missed"]["labels"] == ["paint"]


def test_the_command_says_what_it_left_unchecked(labelled, cli, tmp_path):
    lines = (json.dumps({"key": key, "boxes": boxes}) for key, boxes in FOUND.items())
    (path := tmp_path / "found.jsonl").write_text("\n".join(lines))
    assert "--model" in cli("challenge", path, "-C", labelled.folder).err
    assert "no such file" in cli("challenge", tmp_path / "x", "-C", labelled.folder).err
    done = cli("challenge", path, "--model", "m", "--limit", 3, "-C", labelled.folder)
    assert "3 questions" in done.out and "cannot see pothole" in done.err and "1 doubt" in done.err


def test_with_several_raters_everywhere_there_is_nothing_to_challenge(project):
    fill(project, case([HERE], [HERE], key="a"))
    with pytest.raises(CouncilError, match="one annotation"):
        project.challenge({"a": seen(HERE)}, model="m")


def test_a_detector_that_agrees_with_nothing_makes_no_gold(project):
    keys = [f"image {n}" for n in range(30)]
    fill(project, *(case([HERE], key=key) for key in keys), with_pictures=False)
    with pytest.raises(CouncilError, match="hardly any box"):
        project.challenge(dict.fromkeys(keys, seen(AWAY)), model="m")
    assert not gold(project)


def test_every_image_is_gold_at_once_and_open_doubts_are_counted(labelled, cli):
    labelled.challenge(FOUND, model="m", limit=1)
    assert labelled.finish()["accepted"] == 0
    doubted = gold(labelled)["outline"]
    assert [(tuple(box["xyxy"]), box["unchecked"]) for box in doubted["boxes"]] == [(NARROW, True)]
    labelled.release()
    for model in "ab":
        labelled.add_predictions(FOUND, model=model)
    assert labelled.score("a")["coverage"]["open_doubts"] == 4
    assert "4 open doubts" in cli("gate", "a", "--champion", "b", "-C", labelled.folder).out


def test_the_limit_is_really_asked_and_the_answers_choose_what_is(project):
    """Every image has a faint detection, and only the tall ones are objects."""
    shapes = {"tall": (300, 300, 330, 390), "wide": (300, 300, 390, 330)}
    faint = {
        f"{n} {shape}": [*seen(HERE), {"label": "graffiti", "xyxy": xyxy, "score": 0.05}]
        for n in range(40)
        for shape, xyxy in shapes.items()
    }
    fill(project, *(case([HERE], key=key) for key in faint), with_pictures=False)
    assert project.challenge(faint, model="m", dry_run=True)["questions"] == 0
    assert project.challenge(faint, model="m", limit=45)["questions"] == 45
    errors = []
    while questions := project.next_questions("Ada"):
        assert project.status()["questions"] == 45 - len(errors)
        errors.append(questions[0]["key"].endswith("tall"))
        project.answer(questions[0], int(errors[-1]), "Ada")
    assert (len(errors), sum(errors)) == (45, 40)
    for limit in (None, 45, 75):
        assert project.challenge(faint, model="m", limit=limit)["kept"] == 0
        assert sum(len(record["boxes"]) for record in gold(project).values()) == 80 + 40
    assert len(list(project.questions())) == 30


def test_a_confirmed_box_can_be_asked_about_and_take_the_detector_s_outline(project, cli):
    sides = {f"{size} {n}": side for size, side in (("big", 400), ("small", 50)) for n in range(20)}
    faint = {key: seen((0, 0, side, 0.8 * side)) for key, side in sides.items()}
    fill(project, *(case([(0, 0, x, x)], key=key) for key, x in sides.items()), with_pictures=False)
    project.challenge(faint, model="m", limit=10)
    at_first = {question["key"] for question in project.questions()}
    assert len(at_first) == 10 and without_doubt(project) == faint.keys() - at_first
    while questions := project.next_questions("Ada"):
        # The big boxes, which are asked first, are right as drawn.
        project.answer(questions[0], 1 if questions[0]["key"] in at_first else 2, "Ada")
    boxes = [record["boxes"] for record in gold(project).values()]
    redrawn = [box for (box,) in boxes if box["xyxy"][2] != box["xyxy"][3]]
    assert {(box["source"], box["support"]) for box in redrawn} == {("machine", 0)}
    project.release()
    assert cli("verify", "-C", project.folder).code == 0
    project.challenge(faint, model="m")
    again = [record["boxes"][0] for record in gold(project).values()]
    assert [box for box in again if box["xyxy"][2] != box["xyxy"][3]] == redrawn


def test_a_project_with_no_box_takes_the_detector_s_labels(project):
    keys = [f"image {n}" for n in range(50)]
    fill(project, *(case([], key=key) for key in keys), with_pictures=False)
    result = project.challenge(dict.fromkeys(keys, seen(HERE, label="person")), model="m")
    assert (result["agreed"], result["kinds"]["missed"], without_doubt(project)) == (0, 50, set())
    side_with_the_detector(project)
    assert {record["labels"][0] for record in gold(project).values()} == {"person"}
    assert "person" in str(project.labels())


def test_a_detector_that_says_none_of_the_labels_checks_nothing(project):
    fill(project, case([HERE], key="a"), case([], key="b"))
    with pytest.raises(CouncilError, match="none of its labels"):
        project.challenge({key: seen(HERE, label="person") for key in "ab"}, model="m")
