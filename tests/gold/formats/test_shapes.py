"""Polygons, rotated boxes and masks, from each format that has them."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as reference

from council.errors import InputError
from council.shapes import Mask
from gold.formats import masks
from gold.formats.shapes import masked, polygon, rectangle, to_box
from tests.gold.formats.samples import (
    B,
    C,
    bndbox,
    coco,
    cvat,
    done,
    left_out,
    near,
    noted,
    region,
    table,
    task,
    voc,
)

RING = ((100, 40), (180, 45), (120, 60))
FLAT = [100, 40, 180, 45, 120, 60]
OTHER = ((10, 10), (30, 10), (20, 30))
SHARES = [[x / 4, y / 2] for x, y in RING]
VOC_POINTS = "".join(f"<x{n}>{x}</x{n}><y{n}>{y}</y{n}>" for n, (x, y) in enumerate(RING, 1))
TURNED = (140, 50, 80, 20, 30)


def only_box(inputs, files):
    inputs.picture("ada/a.jpg")
    for name, content in files.items():
        inputs.write(f"ada/{name}", content)
    inputs.bring("ada")
    (box,) = inputs.boxes
    return box


def labelme(*shapes):
    marked = [{"label": "cat"} | shape for shape in shapes]
    return {"shapes": marked, "imagePath": "a.jpg", "imageWidth": 400, "imageHeight": 200}


def percent(kind, **value):
    result = region(kind=kind)
    return [task(done(result | {"value": {kind: ["cat"]} | value}))]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco({"segmentation": [FLAT]})},
        {"a.json": coco({"segmentation": FLAT, "bbox": None})},
        {"a.json": coco({"segmentation": [FLAT, [115, 46, 125, 46, 120, 50]]})},
        {"a.xml": cvat('<polygon label="cat" points="100,40;180,45;120,60"/>')},
        {"a.xml": voc(f"{bndbox()}<polygon>{VOC_POINTS}</polygon>")},
        {"a.txt": "0 0.25 0.2 0.45 0.225 0.3 0.3", "classes.txt": "cat"},
        {"a.json": percent("polygonlabels", points=SHARES)},
        {"a.json": labelme({"points": RING})},
    ],
)
def test_a_polygon_is_kept_as_drawn(inputs, files):
    box = only_box(inputs, files)
    assert (box.polygon, box.xyxy) == ((RING,), B)


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.json": coco(
                {"segmentation": [FLAT, [10, 10, 30, 10, 20, 30]], "bbox": [10, 10, 170, 50]}
            )
        },
        {"a.json": labelme({"points": RING, "group_id": 0}, {"points": OTHER, "group_id": 0})},
        {
            "a.xml": cvat(
                '<polygon label="cat" group_id="2" points="100,40;180,45;120,60"/>',
                '<polygon label="cat" group_id="2" points="10,10;30,10;20,30"/>',
                '<box label="cat" group_id="2" xtl="10" ytl="10" xbr="180" ybr="60"/>',
            )
        },
    ],
)
def test_parts_are_one_object(inputs, files):
    box = only_box(inputs, files)
    assert (box.polygon, box.xyxy) == ((RING, OTHER), (10, 10, 180, 60))


@pytest.mark.parametrize(
    "files",
    [
        {"a.xml": cvat(f'<box label="cat" {C} rotation="30"/>')},
        {"a.json": coco({"attributes": {"rotation": 30}})},
        {"a.json": coco({"rotated": TURNED, "bbox": [100.36, 21.34, 79.28, 57.32]})},
        {"a.json": [task(done(region(x=27.58975, y=10.66987, rotation=30)))]},
        {
            "a.xml": voc(
                "<robndbox><cx>140</cx><cy>50</cy><w>80</w><h>20</h><angle>0.5236</angle></robndbox>"
            )
        },
        {
            "a.txt": "0 0.275897 0.106699 0.449103 0.306699 0.424103 0.393301 0.250897 0.193301",
            "classes.txt": "cat",
        },
    ],
)
def test_a_rotated_box_is_kept(inputs, files):
    box = only_box(inputs, files)
    assert (box.rotated, box.xyxy) == (near(TURNED), near((100.36, 21.34, 179.64, 78.66)))


PATCH = np.array([[0, 1, 1, 1], [1, 1, 0, 0], [1, 1, 1, 1]], np.uint8)
WHOLE = np.zeros((200, 400), np.uint8)
WHOLE[40:43, 100:104] = PATCH


def encoded(pixels):
    found = reference.encode(np.asfortranarray(pixels))
    return Mask(tuple(found["size"]), found["counts"].decode())


def png(pixels):
    Image.fromarray(pixels).save(data := io.BytesIO(), "PNG")
    return base64.b64encode(data.getvalue()).decode()


def brush(pixels):
    """A run of equal values for each row of the picture that is empty, and the rest one by one."""
    bits = f"{pixels.size * 4:032b}{7:05b}" + "".join(f"{n - 1:04b}" for n in (3, 4, 8, 16))
    for row in np.repeat(pixels * 255, 4, axis=1):
        values = row if row.any() else row[:1]
        bits += f"{not row.any():d}11{len(row) - 1:016b}" + "".join(f"{v:08b}" for v in values)
    return [int(bits[n : n + 8].ljust(8, "0"), 2) for n in range(0, len(bits), 8)]


MASK = encoded(WHOLE)


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco({"segmentation": {"size": MASK.size, "counts": MASK.counts}, "bbox": []})},
        {
            "a.json": coco(
                {
                    "segmentation": {"size": MASK.size, "counts": MASK.runs()},
                    "bbox": [100, 40, 4, 3],
                }
            )
        },
        {
            "a.xml": cvat(
                '<mask label="cat" rle="1, 5, 2, 4" left="100" top="40" width="4" height="3"/>'
            )
        },
        {
            "a.json": labelme(
                {"shape_type": "mask", "points": [[100, 40], [103, 42]], "mask": png(PATCH)}
            )
        },
        {"a.json": percent("brushlabels", format="rle", rle=brush(WHOLE))},
    ],
)
def test_a_mask_is_kept_pixel_for_pixel(inputs, files):
    box = only_box(inputs, files)
    assert (box.mask, box.xyxy) == (MASK, (100, 40, 104, 43))


@pytest.mark.parametrize("seed", range(20))
def test_a_patch_anywhere_is_encoded_as_cocos_own_code_does(seed):
    rng = np.random.default_rng(seed)
    patch, (x, y) = (rng.random((6, 5)) < seed / 19).astype(np.uint8), rng.integers(-3, 5, 2)
    canvas = np.zeros((26, 26), np.uint8)
    canvas[10 + y : 16 + y, 10 + x : 15 + x] = patch
    assert masks.from_png(png(patch), (int(x), int(y)), (6, 4)) == encoded(canvas[10:14, 10:16])


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_shapes_turn_with_their_picture(orientation):
    turn = {"size": (200, 400), "turn": (orientation, (400, 200))}
    turned = rectangle("cat", 100, 40, 80, 20)
    turned.rotation = 30
    for shape in (masked("cat", MASK), polygon("cat", FLAT), turned):
        x1, y1, x2, y2 = to_box(shape).xyxy
        plain, box = (
            to_box(rectangle("cat", x1, y1, x2 - x1, y2 - y1), **turn),
            to_box(shape, **turn),
        )
        assert box.xyxy == near(plain.xyxy) == box.shape_bounds()


def test_a_brush_on_a_smaller_copy_is_scaled_to_the_picture(inputs):
    inputs.picture("a.jpg", size=(800, 400))
    inputs.read("a.json", percent("brushlabels", rle=brush(WHOLE)))
    assert inputs.boxes[0].mask == encoded(WHOLE.repeat(2, 0).repeat(2, 1))


def test_brushes_with_no_ids_are_told_apart_by_their_pixels(inputs):
    pixels = {"cat": WHOLE, "dog": np.roll(WHOLE, 50, axis=1)}
    size = {"original_width": 400, "original_height": 200}
    tags = [{"rle": brush(own), "brushlabels": [label]} | size for label, own in pixels.items()]
    inputs.read("a.csv", table({"annotation_id": 1, "annotator": 1, "image": "a.jpg", "tag": tags}))
    assert {box.label: box.mask for box in inputs.boxes} == {
        k: encoded(v) for k, v in pixels.items()
    }


def test_an_ellipse_is_a_polygon_with_the_same_bounds(inputs):
    ledger = inputs.read(
        "a.xml", cvat('<ellipse label="cat" cx="140" cy="50" rx="40" ry="10" rotation="30"/>')
    )
    (box,) = inputs.boxes
    assert box.shape_bounds() == box.xyxy == near((105, 28.21, 175, 71.79))
    assert noted(ledger, "ellipses") == 1


@pytest.mark.parametrize(
    ("segmentation", "counted"),
    [
        ([[100, 40, 180, 40, 180, 60, 100, 60]], 0),
        ([[]], 0),
        ([[100, 40, 180, 60]], 1),
        ([[1, 1, 9, 1, 5, 9]], 1),
        ([[100, 40, 180]], 1),
        ({"size": [200, 400], "counts": [5, 5]}, 1),
        ({"size": [20, 40], "counts": [5, 795]}, 1),
    ],
)
def test_what_is_no_outline_leaves_the_box(inputs, segmentation, counted):
    ledger = inputs.read("a.json", coco({"segmentation": segmentation}))
    assert (inputs.drawn, inputs.boxes[0].has_shape) == ([("cat", B)], False)
    assert sum(left_out(ledger).values()) + noted(ledger, "three points") == counted


def test_an_absurd_polygon_is_refused(inputs):
    with pytest.raises(InputError, match=r"a\.json.*past the limit of 100,000 points"):
        inputs.read("a.json", coco({"segmentation": [FLAT * 40_000]}))
