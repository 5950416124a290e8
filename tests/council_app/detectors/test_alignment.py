"""Files that can be read in several ways, records, renamed labels, splits, ties and masks."""

import json

import numpy as np
import pytest
from pycocotools import mask as masks

from council import Box
from council.errors import CouncilError
from council_app.detectors.file_scores import score_files
from metrics.detection.figures import COCO_NAMES
from tests.factories import AWAY, HERE, case, fill
from tests.scenes import pycocotools, write


def accepted(key, *boxes, **fields):
    return case(key=key, gold={"kind": "accepted", "boxes": boxes}, **fields)


def spot(n):
    return [40 * n, 40, 30, 20]


@pytest.fixture
def numbered(project, tmp_path):
    """1.jpg to 10.jpg, which an export numbers 1.jpg, 10.jpg, 2.jpg, …"""
    boxes = {n: Box("cat", (40 * n, 40, 40 * n + 30, 60)) for n in range(1, 11)}
    fill(project, *(accepted(f"{n}.jpg", box) for n, box in boxes.items()), with_pictures=False)
    project.release()
    project.export(tmp_path / "export.json", format="coco")
    return project


def results(ids, **more):
    return [
        {"image_id": id_, "category_id": 1, "bbox": spot(n), "score": 0.9}
        | {name: value.format(n) for name, value in more.items()}
        for n, id_ in enumerate(ids, 1)
    ]


@pytest.mark.parametrize(
    "found",
    [
        results([1, 3, 4, 5, 6, 7, 8, 9, 10, 2]),
        results(range(1, 11)),
        results([f"{n:04}" for n in range(1, 11)]),
        results([f"val/{n}.jpg" for n in range(1, 11)]),
        [row | {"category_id": "cat"} for row in results(range(1, 11))],
        [row | {"category_id": 0} for row in results(range(1, 11))],
        results(range(1, 11), file_name="{}.jpg"),
        results(range(70, 80), file_name="/data/val/{}.jpg"),
        [row | {"category_id": 0} for row in results(range(1, 11), file_name="{}.jpg")],
        [row | {"category_id": 17} for row in results(range(1, 11), category_name="Cat")],
    ],
)
def test_results_reach_their_images_however_the_ids_were_made(numbered, tmp_path, found):
    numbered.add_predictions(write(tmp_path / "r.json", found), model="m")
    assert numbered.score("m")["ap"] == 1


def test_two_corners_in_place_of_a_size_are_pointed_out(project, caplog):
    corners = [200, 200, 240, 240]
    fill(
        project,
        *(accepted(f"{n}.jpg", Box("cat", (*corners,))) for n in range(20)),
        with_pictures=False,
    )
    project.release()
    row = {"category_id": "cat", "score": 0.01}
    found = [row | {"image_id": f"{n}.jpg", "bbox": corners} for n in range(20)]
    assert "two corners" in "".join(
        project.add_predictions(found, model="a", box="xywh")["warnings"]
    )
    project.add_predictions(found, model="b")
    assert ("as two corners" in caplog.text, project.score("b")["ap"]) == (True, 1)


def test_a_table_of_class_numbers_is_read_with_their_list(numbered, tmp_path):
    (tmp_path / "classes.txt").write_text("dog\ncat\n")
    found = [{"key": "1.jpg", "label": 1, "xyxy": (40, 40, 70, 60), "score": 0.9}]
    with pytest.raises(CouncilError, match="--classes FILE"):
        numbered.add_predictions(found, model="m")
    numbered.add_predictions(found, model="m", classes=tmp_path / "classes.txt")
    assert numbered.score("m")["matched"] == 1


def test_the_class_list_also_applies_to_records_in_a_json_file(numbered, tmp_path):
    (tmp_path / "classes.txt").write_text("dog\ncat\n")
    found = [{"key": "1.jpg", "label": 1, "xyxy": (40, 40, 70, 60), "score": 0.9}]
    (path := tmp_path / "found.json").write_text(json.dumps(found))
    numbered.add_predictions(path, model="m", classes=tmp_path / "classes.txt")
    assert numbered.score("m")["matched"] == 1


def test_ids_that_fit_either_way_are_refused_until_the_user_says(numbered):
    found = results([1, 2, 3]) + results([1, 3, 4])[1:2]
    with pytest.raises(CouncilError, match=r"two ways.*--image-ids names"):
        numbered.add_predictions(found, model="m")
    numbered.add_predictions(found, model="m", image_ids="names")
    assert numbered.score("m")["matched"] == 3


@pytest.fixture
def one_cat(project):
    fill(project, accepted("a.jpg", Box("big cat", (100, 50, 200, 100))), with_pictures=False)
    project.release()
    return project


@pytest.mark.parametrize(
    ("row", "options"),
    [
        ("0 .3 .15 .2 .1 .9 7", {}),
        ("0 .3 .15 .2 .1 .25 .12 .9 .35 .17 .8 .9", {}),
        ("0 .3 .15 .2 .1 .25 .12 .35 .17 .3 .15 .9", {}),
        ("0 .2 .1 .4 .1 .4 .2 .2 .2 .9", {}),
        ("0 .2 .1 .4 .1 .4 .2 .3 .2 .2 .2 .9 3", {}),
        ("0 100 50 100 50 .9", {}),
        ("0 100 50 200 100 .9", {}),
        ("0 150 75 100 50 .9", {"box": "cxcywh"}),
        ("big cat .9 100 50 200 100", {"score_second": True}),
    ],
)
def test_rows_of_text_as_detectors_write_them(one_cat, tmp_path, row, options):
    (tmp_path / "a.txt").write_text(row)
    assert one_cat.add_predictions(tmp_path / "a.txt", model="m", **options)["lowest_score"] == 0.9
    assert one_cat.score("m")["ap"] == 1


@pytest.mark.parametrize(
    ("row", "message"),
    [("0 300 300 400 400 .9", "--box"), ("0 .9 100 50 100 50", "--score-second")],
)
def test_rows_that_cannot_be_told_apart_are_refused(one_cat, tmp_path, row, message):
    (tmp_path / "a.txt").write_text(row)
    with pytest.raises(CouncilError, match=message):
        one_cat.add_predictions(tmp_path / "a.txt", model="m")


CAT = {"label": "big cat", "xyxy": np.array([100, 50, 200, 100]), "score": np.float32(0.5)}
CELLS = {"xmin": 100, "ymin": 50, "xmax": 200, "ymax": 100, "confidence": 0.5}


@pytest.mark.parametrize(
    "records",
    [
        [{"key": "a.jpg", "boxes": [CAT]}],
        iter([{"key": "a.jpg"} | CAT]),
        {"a.jpg": [CAT]},
        [{"image": "a.jpg", "class": 0, "name": "big cat"} | CELLS],
    ],
)
def test_records_are_read_as_files_are(one_cat, records):
    one_cat.add_predictions(records, model="m")
    assert one_cat.score("m")["ap"] == 1


@pytest.mark.parametrize(
    "records", [None, 7, [], [1], [{"key": "a.jpg"}], [{"key": "a", "xyxy": 1}]]
)
def test_other_values_are_refused_in_words(one_cat, records):
    with pytest.raises(CouncilError):
        one_cat.add_predictions(records, model="m")


def test_a_renamed_label_is_one_label_to_every_run_and_release(one_cat):
    one_cat.add_predictions({"a.jpg": [CAT]}, model="before")
    one_cat.rename_label("big cat", "lion")
    one_cat.add_predictions({"a.jpg": [CAT | {"label": "lion"}]}, model="new name")
    latest = one_cat.release()["gold_id"]
    one_cat.add_predictions({"a.jpg": [CAT]}, model="old name")
    for model in ("before", "new name", "old name"):
        assert one_cat.score(model)["ap"] == one_cat.score(model, release=latest)["ap"] == 1


def test_the_split_that_is_scored_is_one_that_the_run_has_boxes_on(project):
    splits = ("train", "validation", "test")
    fill(project, *(accepted(s, Box("big cat", (100, 50, 200, 100)), split=s) for s in splits))
    project.release()
    for model, keys in {"test": ["test"], "validation": splits}.items():
        project.add_predictions({key: [CAT] for key in keys}, model=model)
        assert [row["key"] for row in project.evaluate_images(model, None)] == [model]


def test_a_difficult_box_is_neither_missed_nor_spurious(project):
    hard = Box("big cat", AWAY, attributes={"difficult": True})
    fill(project, *(accepted(key, Box("big cat", HERE), hard) for key in "ab"))
    project.release()
    found = {"a": [CAT | {"xyxy": HERE}], "b": [CAT | {"xyxy": box} for box in (AWAY, HERE)]}
    project.add_predictions(found, model="m")
    assert project.score("m")["ap"] == 1


def test_an_export_does_not_change_how_ties_count(project, tmp_path):
    fill(project, accepted("b", Box("big cat", HERE)))
    project.export(tmp_path / "first.json", format="coco")
    fill(project, accepted("a", Box("big cat", HERE)))
    project.release()
    project.add_predictions({"a": [CAT | {"xyxy": HERE}], "b": [CAT | {"xyxy": AWAY}]}, model="m")
    before = project.score("m")
    project.export(tmp_path / "second.json", format="coco")
    assert project.score("m") == before and before["ap"] == pytest.approx(51 / 101)


def outlined(seed, with_bbox):
    """Gold polygons, and results that are those moved a little, as run lengths."""
    rng, annotations, found = np.random.default_rng(seed), [], []
    for n in range(1, 41):
        turn = np.sort(rng.uniform(0, 2 * np.pi, 9))
        ring = 150 + rng.uniform(10, 100) * np.c_[np.cos(turn), np.sin(turn)] + rng.normal(0, 15, 2)
        where = {"image_id": n % 5 + 1, "category_id": n % 2 + 1}
        shapes = [ring.round(1), ring + rng.normal(0, 3, ring.shape)]
        gold, moved = (masks.frPyObjects([s.ravel().tolist()], 320, 330)[0] for s in shapes)
        low, high = shapes[0].min(axis=0), shapes[0].max(axis=0)
        annotations.append(
            where
            | {"id": n, "iscrowd": 0, "area": float(masks.area(gold)), "bbox": [*low, *high - low]}
            | {"segmentation": [shapes[0].ravel().tolist()]}
        )
        found.append(
            where
            | {"segmentation": moved | {"counts": moved["counts"].decode()}, "score": rng.random()}
            | ({"bbox": masks.toBbox(moved).tolist()} if with_bbox else {})
        )
    images = [{"id": n, "file_name": f"p{n}.jpg", "width": 330, "height": 320} for n in range(1, 6)]
    categories = [{"id": n, "name": f"label{n}"} for n in (1, 2)]
    return {
        "info": {},
        "images": images,
        "categories": categories,
        "annotations": annotations,
    }, found


@pytest.mark.parametrize(("seed", "with_bbox"), [(0, True), (1, False)])
def test_mask_ap_equals_pycocotools(project, tmp_path, cli, seed, with_bbox):
    gold, found = outlined(seed, with_bbox)
    paths = write(tmp_path / "r.json", found), write(tmp_path / "g.json", gold)
    project.import_paths(paths[1], as_gold=True)
    project.release()
    project.add_predictions(paths[0], model="m")
    for figures in (score_files(*paths), project.score("m")):
        for kind, ours in (("segm", figures["mask"]), ("bbox", figures)):
            values = [-1 if ours[name] is None else ours[name] for name in COCO_NAMES]
            assert values == pytest.approx(pycocotools(gold, found, kind).stats, abs=1e-6)
    assert 0.1 < figures["mask"]["ap"] < 0.9
    assert "on masks" in cli("score", "m", "-C", project.folder).out


def ship(angle):
    return {"port.jpg": [{"label": "ship", "rotated": [200, 100, 160, 20, angle], "score": 0.9}]}


@pytest.fixture
def port(project):
    fill(project, accepted("port.jpg", Box("ship", rotated=(200, 100, 160, 20, 45))))
    project.release()
    project.add_predictions(ship(45), model="along")
    project.add_predictions(ship(-45), model="across")
    return project


def test_a_box_at_right_angles_to_the_gold_is_a_miss_wherever_a_person_looks(port, cli):
    figures = port.score("across", against="along", extras=["harness", "confusion"])
    shapes = figures["mask"]
    assert (figures["ap"], shapes["ap"], shapes["matched"], shapes["harness"]["ap50"]) == (
        1,
        0,
        0,
        0,
    )
    assert [own["against"]["gains"]["ap"]["gain"] for own in (figures, shapes)] == [0, -1]
    assert [(r["missed"], r["spurious"]) for r in port.evaluate_images("across")] == [(1, 1)]
    lines = cli("score", "across", "-C", port.folder).out.splitlines()
    assert [line.split()[1] for line in lines if line.startswith("AP ")] == ["0.000", "1.000"]
    assert next(line for line in lines if line.startswith("ship")).split()[2:] == ["0.000"] * 6
    assert cli("score", "across", "--per-image", "--json", "-C", port.folder).json[0]["missed"] == 1


def test_the_report_ranks_runs_by_their_shapes(port, tmp_path):
    port.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.index("<code>along-") < page.index("<code>across-")
    assert page.count("By their upright bounds, AP would be 1.000") == 2


def test_the_gate_goes_by_shapes_only_if_both_runs_have_them(port):
    def gain(champion):
        result = port.gate("along", champion=champion)
        check = next(check for check in result["checks"] if check["check"] == "ap_gain")
        return check["detail"].partition(";")[0], len(result["warnings"])

    bounds = Box("ship", rotated=(200, 100, 160, 20, 45)).xyxy
    port.add_predictions(
        [{"key": "port.jpg", "label": "ship", "xyxy": bounds, "score": 1}], model="b"
    )
    assert gain("across") == ("mAP 0.0000 → 1.0000", 0)
    assert gain("b") == ("mAP 1.0000 → 1.0000", 1)


def test_ultralytics_results_for_oriented_boxes_are_read(port, tmp_path):
    poly = [249.497, 163.64, 263.64, 149.497, 150.503, 36.36, 136.36, 50.503]
    row = {"image_id": "port", "category_id": 1, "score": 0.9, "rbox": [200, 100, 160, 20, 0.785]}
    port.add_predictions(write(tmp_path / "predictions.json", [row | {"poly": poly}]), model="m")
    assert (port.score("m")["ap"], port.score("m")["mask"]["ap"]) == (1, 1)


@pytest.mark.parametrize("options", [{}, {"box": "xyxy"}])
@pytest.mark.parametrize("as_table", [False, True])
def test_results_with_corners_where_sizes_belong(one_cat, tmp_path, options, as_table):
    found = [{"image_id": "a", "category_id": "big cat", "bbox": [100, 50, 200, 100], "score": 1}]
    if as_table:
        (found := tmp_path / "p.csv").write_text(
            "image,label,x,y,w,h,score\na.jpg,big cat,100,50,200,100,1"
        )
    one_cat.add_predictions(found, model="m", **options)
    assert one_cat.score("m")["ap"] == 1


def test_a_native_polygon_is_a_shape_and_a_mask_must_fit_its_picture(project, tmp_path):
    upper, lower = (((0, 0), (99, 0), (99, 99)),), (((0, 0), (0, 99), (99, 99)),)
    fill(project, accepted("a", Box("crack", polygon=upper)))
    project.release()
    for model, polygon, ap in (("same", upper, 1), ("other", lower, 0)):
        project.add_predictions(
            {"a": [{"label": "crack", "polygon": polygon, "score": 1}]}, model=model
        )
        assert (project.score(model)["ap"], project.score(model)["mask"]["ap"]) == pytest.approx(
            (1, ap)
        )
    small = {"label": "crack", "score": 1, "segmentation": {"size": [4, 4], "counts": [3, 13]}}
    (path := tmp_path / "p.jsonl").write_text(
        json.dumps({"key": "a", "boxes": [small | {"xyxy": HERE}]})
    )
    with pytest.raises(CouncilError, match="mask is 4×4, and the image 500×500"):
        project.add_predictions(path, model="small")
