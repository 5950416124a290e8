import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from council.errors import CouncilError
from council_app import Project
from council_app.data.imports import import_paths
from council_app.data.rework import export_rework
from gold.store import cases
from tests.factories import AWAY, HERE, case, fill
from tests.gold.formats.samples import coco


@pytest.fixture
def filled(project, tmp_path):
    def image(key, *raters):
        return case(*raters, key=key, image=f"lot 2/{key}.png")

    project.import_cases(
        [
            image("agreed", [HERE], [HERE]),
            image("alone", [HERE]),
            image("disputed", [HERE], [HERE, AWAY]),
        ]
    )
    fill(project, *cases.every(project.store))
    return project


def test_label_studios_answers_are_another_raters(filled, tmp_path):
    result = export_rework(filled, path := tmp_path / "tasks.json")
    tasks = json.loads(path.read_text())
    assert [task["data"]["image"] for task in tasks] == [
        "/data/local-files/?d=lot%202/alone.png",
        "/data/local-files/?d=lot%202/disputed.png",
    ]
    assert not any("annotations" in task or "predictions" in task for task in tasks)
    assert [
        label.get("value") for label in ElementTree.parse(result["files"][1]).iter("Label")
    ] == ["graffiti"]
    value = {"x": 0, "y": 0, "width": 20, "height": 20, "rectanglelabels": ["graffiti"]}
    drawn = [{"type": "rectanglelabels", "from_name": "label", "to_name": "image", "value": value}]
    done = [
        task | {"id": n, "annotations": [{"id": n, "completed_by": 1, "result": drawn}]}
        for n, task in enumerate(tasks, 1)
    ]
    (tmp_path / "answers.json").write_text(json.dumps(done))
    import_paths(filled, tmp_path / "answers.json")
    assert [len(one.annotations) for one in cases.every(filled.store)] == [2, 2, 3]
    assert [record["key"] for record in filled.gold()] == ["agreed", "alone"]


def test_cvats_answers_are_another_raters(filled, tmp_path):
    assert export_rework(filled, tmp_path / "cleo", format="cvat", min_raters=2)["images"] == 1
    assert (tmp_path / "cleo/images/lot 2/alone.png").is_file()
    tree = ElementTree.parse(tmp_path / "cleo/annotations.xml")
    box = {"label": "graffiti", "xtl": "1", "ytl": "1", "xbr": "100", "ybr": "100"}
    ElementTree.SubElement(tree.find("image"), "box", box)
    tree.write(tmp_path / "cleo.xml")
    import_paths(filled, tmp_path / "cleo.xml")
    assert [record["key"] for record in filled.gold()] == ["agreed", "alone"]


def test_the_command(filled, cli, tmp_path):
    here = "-o", tmp_path / "t.json", "-C", filled.folder
    assert "nothing was written" in cli("export", "--min-raters", 1, *here).err
    assert cli("export", "--rework", "--min-raters", 3, "--json", *here).json["images"] == 3
    assert "Wrote 2 tasks" in cli("export", "--rework", *here).out
    assert cli("export", "--rework", "--format", "yolo", *here).code == 2


def raters_of(project):
    return {one.key: len(one.annotations) for one in cases.every(project.store)}


def test_an_untouched_cvat_task_is_no_vote_and_a_tagged_one_is(filled, tmp_path):
    export_rework(filled, path := tmp_path / "cleo.xml", format="cvat", min_raters=3)
    before, tree = raters_of(filled), ElementTree.parse(path)
    tree.find("meta/task/name").text = "batch 7"
    ElementTree.SubElement(tree.findall("image")[2], "tag", label="nothing here")
    tree.write(path)
    ledger = import_paths(filled, path)
    assert [entry["count"] for entry in ledger["left_out"] if "untouched" in entry["cause"]] == [2]
    assert raters_of(filled) == before | {"disputed": 3}
    assert [label["name"] for label in filled.labels()["labels"]] == ["graffiti"]


def test_tasks_that_somebody_has_filled_in_are_not_replaced(filled, tmp_path):
    for _ in range(2):
        export_rework(filled, path := tmp_path / "rework.xml", format="cvat")
    path.write_text(path.read_text().replace("</image>", '<tag label="nothing here"/></image>'))
    with pytest.raises(CouncilError, match="did not make"):
        export_rework(filled, path, format="cvat")


def test_untouched_tasks_that_come_back_as_coco_replace_nobodys_work(filled, tmp_path):
    def returned(name, keys, **options):
        images = [f"lot 2/{key}.png" for key in keys]
        (tmp_path / name).write_text(json.dumps(coco(images=images, size=(500, 500))))
        import_paths(filled, tmp_path / name, **options)

    export_rework(filled, tmp_path / "tasks.zip", format="cvat")
    before = list(cases.every(filled.store))
    returned("cleo.json", ["alone", "disputed"])
    returned("again.json", ["alone"], annotators=["person1@example.com"])
    assert list(cases.every(filled.store)) == before
    returned("di.json", ["agreed", "alone", "disputed"])
    assert raters_of(filled) == {"agreed": 3, "alone": 2, "disputed": 3}


def test_a_table_of_one_raters_images_comes_back_filled_in(filled, cli, tmp_path):
    command = (
        "export",
        "--rework",
        "--rater",
        "rater-2",
        "-o",
        tmp_path / "t.csv",
        "-C",
        filled.folder,
    )
    assert [cli(*command).code for _ in range(2)] == [0, 0]
    header, agreed, disputed = (tmp_path / "t.csv").read_text("utf-8").splitlines()
    assert agreed == "lot 2/agreed.png,500,500,,,,,,"
    filled_in = [header, agreed, disputed.replace(",,,,,,", ",cleo,,,,,"), ""]
    (tmp_path / "t.csv").write_bytes("\r\n".join(filled_in).encode())
    assert "did not make" in cli(*command).err
    import_paths(filled, tmp_path / "t.csv")
    assert raters_of(filled) == {"agreed": 2, "alone": 1, "disputed": 3}


def test_untouched_rows_are_no_votes_when_the_column_of_names_was_deleted(filled, tmp_path):
    export_rework(filled, path := tmp_path / "cleo.csv", format="csv")
    path.write_text(
        path.read_text("utf-8").replace("annotator,", "").replace(",,,,,,", ",,,,,"), "utf-8"
    )
    assert import_paths(filled, path)["changed"] == 0


@pytest.mark.parametrize("saved", ["format-1", "format-2"])
def test_tasks_that_an_earlier_release_sent_out_come_back_as_untouched(tmp_path, saved):
    folder = shutil.copytree(Path(__file__).parents[2] / "saved" / saved, tmp_path / "old")
    with Project(folder) as project:
        case = cases.get(project.store, "street-36")
        back = coco(images=[case.image], size=(case.width, case.height))
        (tmp_path / "cleo.json").write_text(json.dumps(back))
        ledger = import_paths(project, tmp_path / "cleo.json")
        assert [e["count"] for e in ledger["left_out"] if "untouched" in e["cause"]] == [1]
        assert cases.get(project.store, "street-36") == case
