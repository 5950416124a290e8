"""Thin boxes at right angles have the same bounds. No figure may take one for the other."""

import json

import pytest
from PIL import Image

from council_app.audits import recall_audit
from gold.predictions import runs

KEYS = [f"{n}.jpg" for n in range(6)]


def ship(angle, **fields):
    return {"label": "ship", "rotated": [200, 100, 160, 20, angle]} | fields


def write(path, fields):
    path.write_text("".join(json.dumps({"key": key} | fields(key)) + "\n" for key in KEYS))
    return path


@pytest.fixture
def add_run(project, tmp_path):
    """Seal one ship on each image, and return a function that adds a run of ships at some angles."""
    for n, key in enumerate(KEYS):
        Image.new("RGB", (400, 200), (40 * n, 0, 0)).save(tmp_path / key)
    drawn = [{"id": who, "annotator": who, "boxes": [ship(45)]} for who in ("ada", "bo")]
    about = {"width": 400, "height": 200, "annotations": drawn}
    project.import_paths(write(tmp_path / "gold.jsonl", lambda key: about | {"image": key}))
    project.release()

    def add(model, *angles):
        boxes = [ship(angle, score=0.9 - n / 10) for n, angle in enumerate(angles)]
        path = write(tmp_path / f"{model}.jsonl", lambda _: {"boxes": boxes})
        project.add_predictions(path, model=model)
        return model

    return add


def test_nms_keeps_both_of_two_crossed_boxes_and_is_scored_by_shapes(project, add_run):
    done = project.refine("nms", add_run("crossed", -45, 45, 44))
    assert done["findings"]["merged"] == len(KEYS)
    assert (done["after"]["precision"], done["after"]["recall"]) == (0.5, 1)
    assert done["after"]["ap50"] == project.score(done["run_id"])["mask"]["ap50"] == 0.5
    stored = runs.load(project.predictions, runs.find(project.predictions, done["run_id"]))
    assert len(set(stored.shape)) == 2


def test_crossed_boxes_are_no_consensus(project, add_run):
    done = project.refine("consensus", add_run("a", 45), add_run("b", -45), add_run("c", 44))
    assert done["findings"]["agreement"] == [{"runs": 2, "boxes": 6}, {"runs": 3, "boxes": 0}]
    assert [row["recall"] for row in (*done["before"], done["after"])] == [1, 0, 1, 1]


def test_a_crossed_box_makes_the_gold_suspect(project, add_run, cli, tmp_path):
    assert not project.score(add_run("right", 45), extras=["suspects"])["mask"]["suspects"]
    path = write(
        tmp_path / "crossed.jsonl",
        lambda key: {"boxes": [ship(-45 if key == "5.jpg" else 45, score=0.9)]},
    )
    project.add_predictions(path, model="crossed")
    figures = project.score("crossed", extras=["suspects"])
    assert {suspect["key"] for suspect in figures["mask"]["suspects"]} == {"5.jpg"}
    assert "5.jpg" in cli("score", "crossed", "--suspects", "-C", project.folder).out


def test_the_gold_that_a_model_had_no_part_in_is_matched_by_shapes(
    project, add_run, monkeypatch, cli
):
    monkeypatch.setattr("council_app.detectors.dependence._roles", lambda *_: ([], ["crossed"]))
    figures = project.score(add_run("crossed", -45))
    assert figures["dependence"]["untouched"]["ap50"] == pytest.approx(1)
    assert figures["mask"]["dependence"]["untouched"]["ap50"] == 0
    lines = cli("score", "crossed", "-C", project.folder).out.splitlines()
    assert ["1.000" in line for line in lines if "had no part in" in line] == [False]


@pytest.mark.parametrize(("angle", "recall"), [(44, 1), (-45, 0)])
def test_an_audit_of_recall_does_not_count_a_crossed_box(project, add_run, angle, recall):
    audit = recall_audit.start(project, add_run("a", angle), 6, seed=1)
    assert recall_audit.findings(project, audit)["gold_recall"] == recall
