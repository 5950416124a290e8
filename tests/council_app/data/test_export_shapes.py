"""Shapes on the way out: each comes back from every format that can hold it, or is counted."""

import json

import numpy as np
import pytest
import yaml
from pycocotools.coco import COCO

from council import Box
from council.overlap import iou
from council.shapes import Mask
from council_app import Project
from council_app.data.exports import export
from council_app.data.imports import import_paths
from gold.formats.writers import EXPORTS, outlines
from gold.store import cases
from tests.factories import HERE, case, fill


def square(x, y, side):
    return (x, y), (x + side, y), (x + side, y + side), (x, y + side)


def painted():
    pixels = np.zeros((500, 500), bool)
    pixels[20:60, 300:320] = pixels[20:30, 320:400] = True
    return Mask.of_runs((500, 500), outlines.runs_of(pixels.T))


SHAPES = {
    "polygon": Box("a", polygon=(((10.5, 10), (90, 20.25), (40, 80)),)),
    "parts": Box("a", polygon=(square(10, 10, 30), square(100, 50, 40))),
    "hole": Box("a", polygon=(square(10, 10, 100), square(30, 30, 50))),
    "rotated": Box("a", rotated=(200, 100, 80, 20, 30)),
    "mask": Box("a", mask=painted()),
}
CHANGED = {
    "jsonl": (),
    "coco": ("hole",),
    "cvat": ("hole",),
    "labelme": ("hole", "rotated"),
    "label-studio": ("hole", "parts"),
    "yolo": ("hole", "parts", "mask"),
}


def filled(project, *boxes):
    raters = [{"id": name, "boxes": boxes} for name in "12"]
    fill(project, case(key="a.png", annotations=raters))
    return project


def target(tmp_path, format_):
    return tmp_path / ("gold" if EXPORTS[format_].is_folder else f"gold{EXPORTS[format_].suffix}")


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize("format_", CHANGED)
def test_a_shape_comes_back(project, tmp_path, format_, kind):
    drawn, path = SHAPES[kind], target(tmp_path, format_)
    exported = export(filled(project, drawn), path, format=format_)
    with Project.init(tmp_path / "again") as again:
        import_paths(again, path, as_gold=True)
        ((back,),) = [one.gold.boxes for one in cases.every(again.store)]
    assert back.has_shape
    assert iou(back, drawn) > 0.9999
    assert sum(exported["changed"].values()) == (kind in CHANGED[format_])
    if not exported["changed"]:
        for field in ("polygon", "rotated"):
            if getattr(drawn, field):
                assert np.allclose(getattr(back, field), getattr(drawn, field), atol=1e-4)
        assert back.mask == drawn.mask


def test_a_mask_is_not_cut_to_a_smaller_box():
    assert outlines.cropped(Box("a", (301, 21, 399, 59), mask=painted()))[2].sum() == 1600


def test_parts_that_enclose_a_gap_have_no_hole():
    arch = (0, 0), (30, 0), (30, 30), (20, 30), (20, 10), (10, 10), (10, 30), (0, 30)
    assert not outlines.has_holes(Box("a", polygon=(arch, square(0, 25, 30))))


@pytest.mark.parametrize("format_", ["csv", "voc"])
def test_a_format_of_boxes_counts_the_shapes(project, tmp_path, format_):
    exported = export(filled(project, SHAPES["polygon"]), target(tmp_path, format_), format=format_)
    assert exported["changed"] == {"shapes, written as the boxes around them": 1}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("kind", "area"), [("parts", 2500), ("hole", 7500), ("mask", 1600)])
def test_pycocotools_fills_the_same_pixels(project, tmp_path, kind, area):
    export(filled(project, SHAPES[kind]), tmp_path / "gold.json", format="coco")
    coco = COCO(tmp_path / "gold.json")
    assert coco.annToMask(coco.anns[1]).sum() == coco.anns[1]["area"] == area


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_beside_shapes_a_plain_box_has_its_corners_in_coco_and_comes_back_plain(project, tmp_path):
    plain = Box("b", (200, 200, 240, 230))
    export(filled(project, SHAPES["polygon"], plain), tmp_path / "gold.json", format="coco")
    coco = COCO(tmp_path / "gold.json")
    assert 1200 in [coco.annToMask(annotation).sum() for annotation in coco.anns.values()]
    with Project.init(tmp_path / "again") as again:
        import_paths(again, tmp_path / "gold.json", as_gold=True)
        (back,) = [one.gold.boxes for one in cases.every(again.store)]
    assert [(box.label, box.xyxy) for box in back if not box.has_shape] == [("b", plain.xyxy)]


def test_a_rotated_box_has_its_bounds_in_coco(project, tmp_path):
    export(
        filled(project, Box("a", rotated=(140, 50, 80, 20, 90))),
        tmp_path / "g.json",
        format="coco",
    )
    (annotation,) = json.loads((tmp_path / "g.json").read_text())["annotations"]
    assert annotation["bbox"] == [130, 10, 20, 80]


@pytest.mark.parametrize(
    ("kind", "with_shapes", "task", "numbers"),
    [
        ("polygon", True, "segment", [7, 9]),
        ("rotated", True, "obb", [9, 9]),
        ("mask", False, "detect", [5, 5]),
    ],
)
def test_yolo_has_one_kind_of_row(project, tmp_path, kind, with_shapes, task, numbers):
    filled(project, SHAPES[kind], Box("b", HERE))
    export(project, tmp_path / "gold", format="yolo", with_shapes=with_shapes)
    assert yaml.safe_load((tmp_path / "gold/data.yaml").read_text())["task"] == task
    rows = (tmp_path / "gold/labels/val/a.txt").read_text().splitlines()
    assert sorted(len(row.split()) for row in rows) == numbers


@pytest.mark.parametrize("format_", EXPORTS)
@pytest.mark.parametrize(
    "rings",
    [
        (((10, 10), (50, 50), (50, 10), (10, 50)),),
        (((10, 10), (50, 50)),),
        (((10, 10), (30, 30), (50, 50)), ((60, 60), (70, 70), (80, 80))),
        (square(-20, -20, 100), ((5, 5),)),
    ],
)
def test_broken_outlines_are_written_too(project, tmp_path, format_, rings):
    filled(project, Box("a", polygon=rings))
    assert export(project, target(tmp_path, format_), format=format_)["boxes"] == 1


def test_yolo_cuts_an_outline_at_the_pictures_edge(project, tmp_path):
    drawn = Box("a", (0, 0, 100, 100), polygon=(((-100, 0), (100, 0), (-100, 200)),))
    export(filled(project, drawn), tmp_path / "yolo", format="yolo")
    row = [500 * float(n) for n in (tmp_path / "yolo/labels/val/a.txt").read_text().split()[1:]]
    assert set(zip(row[::2], row[1::2], strict=True)) == {(0, 0), (100, 0), (0, 100)}


@pytest.mark.parametrize("name", ["gold.json", "gold.zip"])
def test_a_change_is_counted_once_though_splits_have_files(project, tmp_path, name):
    raters = [{"id": rater, "boxes": [SHAPES["hole"]]} for rater in "12"]
    fill(project, *(case(key=s, split=s, annotations=raters) for s in ("train", "test")))
    assert sum(export(project, tmp_path / name, format="coco")["changed"].values()) == 2
