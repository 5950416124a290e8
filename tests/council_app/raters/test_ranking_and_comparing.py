import json

import pytest

from gold.store import cases
from tests.factories import AWAY, HALF, HERE, NEARLY, case, fill

ONE, TWO, THREE = (f"person{n}@example.com" for n in (1, 2, 3))


@pytest.fixture
def crowd(project):
    """The third rater misses an object, draws a stray box and mislabels one."""
    fill(
        project,
        case([HERE], [NEARLY], [HERE], key="a"),
        case([HERE, AWAY], [NEARLY, AWAY], [HERE], key="b"),
        case([HERE], [NEARLY], [HERE, AWAY], key="c"),
        case([HERE], [NEARLY], [("litter", HERE)], key="d"),
    )
    return project


def reference(folder, *rows):
    lines = [",".join(map(str, (key, label, *xyxy))) for key, label, xyxy in rows]
    (path := folder / "expert.csv").write_text(
        "\n".join(["image,label,xmin,ymin,xmax,ymax", *lines])
    )
    return path


def test_the_weakest_rater_comes_first_under_both_names(crowd, cli):
    weakest, *others = cli("raters", "list", "--json", "-C", crowd.folder).json["raters"]
    assert (weakest["name"], weakest["pseudonym"], weakest["images"]) == (THREE, "rater-3", 4)
    assert [weakest[kind] for kind in ("missed", "extra", "mislabelled", "loose")] == [1, 1, 1, 0]
    assert weakest["interval"][0] < weakest["f1"] == 0.6 < weakest["interval"][1]
    assert [row["f1"] for row in others] == [1, 1]
    assert cli("raters", "list", "-C", crowd.folder).out.splitlines()[2].startswith(THREE)
    assert crowd.report()["raters"]["raters"][0]["name"] == "rater-3"


def test_an_excluded_rater_stays_on_the_list(crowd, cli):
    cli("raters", "exclude", THREE, "-C", crowd.folder)
    weakest = crowd.list_raters()["raters"][0]
    assert (weakest["name"], weakest["excluded"], weakest["f1"]) == (THREE, True, 0.6)
    assert crowd.explain("a")["excluded_raters"] == ["rater-3"]


def test_compare_scores_the_gold_by_method_and_each_rater(crowd, cli, tmp_path):
    path = reference(
        tmp_path,
        ("a", "graffiti", (0, 0, 100, 60)),
        ("b", "graffiti", HERE),
        ("c", "graffiti", HERE),
        ("elsewhere", "graffiti", HERE),
    )
    before = list(cases.every(crowd.store)), crowd.status()
    found = cli("compare", path, "--json", "-C", crowd.folder).json
    assert (found["images"], found["unknown_images"]) == (3, ["elsewhere"])
    assert [found["gold"][name] for name in ("images", "f1", "f1_75")] == [2, 0.8, 0.4]
    assert {m: row["f1"] for m, row in found["methods"].items()} == {"GT-001": 1, "GT-009": 2 / 3}
    assert [(row["images"], row["f1"]) for row in found["raters"]] == [(3, 6 / 7)] * 3
    assert (list(cases.every(crowd.store)), crowd.status()) == before
    assert "Not gold yet: 1 of" in cli("compare", path, "-C", crowd.folder).err


@pytest.mark.parametrize(
    ("format", "name"), [("jsonl", "g.jsonl"), ("coco", "g.json"), ("cvat", "g.xml"), ("yolo", "g")]
)
def test_the_gold_matches_its_own_export(project, tmp_path, format, name):
    fill(project, case([HERE, AWAY], [NEARLY, AWAY], key="a.png"), case([], [], key="b.png"))
    project.export(tmp_path / name, format=format)
    gold = project.compare(tmp_path / name)["gold"]
    assert (gold["images"], gold["matched"], gold["f1_75"]) == (2, 2, 1)


def test_labels_that_the_reference_never_uses_are_named(crowd, tmp_path):
    found = crowd.compare(reference(tmp_path, ("a", "Graffiti", HERE)))
    assert (found["gold"]["mislabelled"], found["labels_not_in_reference"]) == (1, ["graffiti"])


def test_a_reference_that_cannot_be_used_says_why(crowd, cli, tmp_path):
    code, _, err = cli("compare", reference(tmp_path, ("z", "graffiti", HERE)), "-C", crowd.folder)
    assert (code, "such as 'z'" in err) == (2, True)
    boxes = [[{"label": "graffiti", "xyxy": xyxy}] for xyxy in (HERE, HALF)]
    two = [{"id": str(n), "boxes": drawn} for n, drawn in enumerate(boxes)]
    (path := tmp_path / "two.jsonl").write_text(json.dumps({"key": "a", "annotations": two}))
    code, _, err = cli("compare", path, "-C", crowd.folder)
    assert (code, "2 annotations of 'a' that differ" in err) == (2, True)
