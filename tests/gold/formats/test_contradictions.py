"""Files that contradict the way in which they would be read, and the settings that resolve it."""

import json
import re

import pytest

from council import resolve
from council.errors import InputError
from tests.gold.formats.samples import (
    HEADER,
    B,
    C,
    bndbox,
    coco,
    cvat,
    done,
    line,
    near,
    noted,
    region,
    said,
    table,
    task,
    voc,
)
from tests.gold.formats.test_crowds import (
    AREA,
    BOX,
    CAT,
    RECTANGLE,
    answer,
    assignment,
    classification,
    data_row,
    label,
)

CORNERS = [(x, y, x + 20, y + 20) for x in (40, 160, 280, 360) for y in (30, 150)]


def rows(header, boxes, more=""):
    return "\n".join([header, *(f"a.jpg,cat,{','.join(map(str, box))}{more}" for box in boxes)])


def write_all(inputs, files):
    for name, content in files.items():
        inputs.write(f"ada/{name}", content)


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco(*({"bbox": box} for box in CORNERS))},
        {"a.csv": rows("image,label,x,y,width,height", CORNERS)},
        {"a.csv": rows("image,label,xywh", [[" ".join(map(str, box))] for box in CORNERS])},
        {
            "a.txt": "\n".join(
                f"0 {a / 400} {b / 200} {c / 400} {d / 200}" for a, b, c, d in CORNERS
            ),
            "classes.txt": "cat",
        },
    ],
)
def test_corners_where_sizes_belong_are_read_by_the_setting_that_the_message_gives(inputs, files):
    inputs.picture("ada/a.jpg")
    write_all(inputs, files)
    with pytest.raises(InputError, match="look like two corners") as raised:
        inputs.bring("ada")
    section, setting = re.search(r"(\[import.*?\]) (.*?), or ", str(raised.value)).groups()
    inputs.set(f"{section}\n{setting}")
    inputs.bring("ada")
    assert [xyxy for _, xyxy in inputs.drawn] == [near(box) for box in CORNERS]


def test_with_no_sizes_many_boxes_that_all_read_as_corners_are_asked_about(inputs):
    inputs.write("a.json", coco(*({"bbox": box} for box in CORNERS * 4), size=(0, 0)))
    with pytest.raises(InputError, match="the last two always exceed the first two"):
        inputs.bring("a.json")
    inputs.set('[import]\ncoco_bbox = "xywh"')
    inputs.bring("a.json")
    assert inputs.drawn[0] == ("cat", (40, 30, 100, 80))


def test_large_objects_that_fit_are_not_taken_for_corners(inputs):
    boxes = ({"bbox": [n, 10, 300, 150]} for n in range(40))
    assert inputs.read("a.json", coco(*boxes))["boxes"] == 40


TWICE = [tuple(2 * side for side in box) for box in CORNERS]


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": rows(f"{HEADER},width,height", TWICE, ",400,200")},
        {"a.xml": voc(*(bndbox(*box) for box in TWICE))},
        {"a.jsonl": line("a", *map(said, "01234567", "abcdefgh", TWICE), width=400, height=200)},
    ],
)
def test_boxes_that_mostly_leave_their_image_stop_the_import(inputs, files):
    write_all(inputs, files)
    with pytest.raises(InputError, match=r"6 of 8 boxes leave the image, as \[80, 300, 120, 340\]"):
        inputs.bring("ada")
    inputs.set("[import]\nmostly_outside = true")
    assert inputs.bring("ada")["boxes"] == 2


def via(*attributes, name="a.jpg", size=1, shape=None):
    rect = shape or {"name": "rect", "x": 100, "y": 40, "width": 80, "height": 20}
    regions = [{"shape_attributes": rect, "region_attributes": own} for own in attributes]
    return {f"{name}{size}": {"filename": name, "size": size, "regions": regions}}


def choice(control, word, id_):
    about = {"from_name": control, "id": id_}
    return region(None, "choices", about=about, choices=[word])


ANIMALS = ("deer", "fox")
BARE = [region(None, "rectangle", about={"id": id_}) for id_ in ANIMALS]
CHOSEN = [
    choice(c, word, id_) for id_ in ANIMALS for c, word in [("class", "animal"), ("kind", id_)]
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "image,class,kind,xyxy\na.jpg,animal,deer,5 5 9 9\na.jpg,animal,fox,5 5 9 9"),
        ("a.json", via(*({"type": "animal", "kind": kind} for kind in ANIMALS))),
        ("a.json", [task(done(*BARE, *CHOSEN))]),
    ],
)
def test_a_label_that_never_varies_while_another_field_does_is_asked_about(inputs, name, content):
    with pytest.raises(InputError, match="always 'animal', while 'kind' varies") as raised:
        inputs.read(name, content)
    section, setting = re.search(r"(\[import.*?\]) (.*?), or ", str(raised.value)).groups()
    inputs.set(f"{section}\n{setting}")
    inputs.bring(name)
    assert sorted(box.label for box in inputs.boxes) == list(ANIMALS)


def test_dates_flags_and_numbers_beside_one_class_raise_no_question(inputs):
    cells = (f"a.jpg,cat,5 5 9 9,2026-01-0{n},{n % 2 == 0},{n},id_{n}0" for n in range(1, 5))
    text = "\n".join(["image,class,xyxy,day,seen,age,box", *cells])
    assert inputs.read("a.csv", text)["boxes"] == 4


def labelme(*shapes):
    box = {"label": "cat", "shape_type": "rectangle", "points": [B[:2], B[2:]]}
    return {"imagePath": "a.jpg", "shapes": [box, *shapes]}


CAT_BOX = f'<box label="cat" {C}/>'
BOXED = {"name": "cat", "bounding_box": BOX}
UNREAD = [
    ("a.xml", cvat(CAT_BOX, '<cuboid label="dog"/>')),
    ("a.xml", voc(bndbox(), "<segm/>")),
    ("a.json", labelme({"label": "dog", "shape_type": "cuboid", "points": []})),
    ("a.json", [task(done(region(), region(None, about={"id": "r2"})))]),
    ("a.json", [task(done(region(), {"type": "bitmask", "value": {"imageDataURL": "data:"}}))]),
    ("a.ndjson", data_row(label("ada", BOXED, {"name": "dog", "mask": {"url": "x"}}))),
    ("a.csv", table(classification("ada", RECTANGLE, {"x": 5, "width": 9, "tool": 1}))),
    ("a.csv", table(assignment("W", [CAT], **{"Answer.r.labeledImage.pngImageData": "iVBOR"}))),
    ("a.tsv", table(answer("w", [AREA | {"label": "cat"}, {"shape": "blob"}]), separator="\t")),
]


@pytest.mark.parametrize(("name", "content"), UNREAD)
def test_an_image_with_a_mark_that_went_unread_goes_to_a_person(inputs, name, content):
    inputs.picture("a.jpg")
    assert noted(inputs.read(name, content), "incomplete annotations") == 1
    inputs.read("other.csv", f"{HEADER},rater\na.jpg,cat,100,40,180,60,zed")
    assert inputs.drawn == [("cat", B)] * 2
    assert resolve(inputs.case).reasons == ["incomplete_annotation"]

    inputs.set('[import]\nunread_marks = "ignore"')
    inputs.bring(name)
    assert resolve(inputs.case).is_gold


@pytest.mark.parametrize(
    ("point", "report"), [("nose", "usable"), ("cat", "usable"), ("dog", "incomplete")]
)
def test_a_point_is_an_unread_object_only_if_its_class_has_boxes_elsewhere(inputs, point, report):
    inputs.write("ada/a.xml", cvat(CAT_BOX, f'<points label="{point}" points="5,5"/>'))
    inputs.write("ada/b.xml", cvat(f'<box label="dog" {C}/>', name="b.jpg"))
    inputs.bring("ada")
    assert inputs.cases["a.jpg"].annotations[0].report == report


def test_labels_with_an_unread_mark_are_not_taken_as_gold(inputs):
    inputs.read(*UNREAD[0], as_gold=True)
    assert (inputs.case.gold, inputs.drawn) == (None, [("cat", B)])


MASK = {
    "segmentation": {"size": [200, 400], "counts": [20040, 20, 59940]},
    "bbox": [100, 40, 1, 20],
}


@pytest.mark.parametrize(
    ("attributes", "setting", "crowd"),
    [({"occluded": False}, "", False), ({"occluded": False}, "keep", True), (None, "", True)],
)
def test_only_cvats_masks_lose_their_crowd_flag(inputs, attributes, setting, crowd):
    inputs.set(f'[import]\ncrowd_flags = "{setting}"' if setting else "")
    own = {"attributes": attributes}
    inputs.read("a.json", coco(own, MASK | own | {"iscrowd": 1}))
    assert [(bool(box.mask), box.crowd) for box in inputs.boxes] == [(False, False), (True, crowd)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", coco(*[{"iscrowd": 1}] * 3)),
        ("a.csv", rows(f"{HEADER},ignore", [B] * 3, ",1")),
        ("a.xml", voc(*[f"{bndbox()}<difficult>1</difficult>"] * 3)),
    ],
)
@pytest.mark.parametrize(("setting", "flagged"), [("clear", 0), ("keep", 3)])
def test_a_file_in_which_every_box_is_to_be_ignored(inputs, name, content, setting, flagged):
    with pytest.raises(InputError, match="all 3 of its boxes are flagged"):
        inputs.read(name, content)
    inputs.set(f'[import]\ncrowd_flags = "{setting}"')
    inputs.bring(name)
    assert sum(bool(box.crowd or box.attributes) for box in inputs.boxes) == flagged


def subject(number, *marks):
    return classification("ada", *marks, subject_data={number: {"file": "a.jpg"}})


def from_bucket(bucket, *objects):
    row = {"external_id": "a.jpg", "row_data": f"https://{bucket}.example.com/a.jpg"}
    ada = label("ada", *objects, performance_details={"skipped": False})
    return json.dumps(data_row(ada) | {"data_row": row}) + "\n"


SUBJECTS = table(subject("1", RECTANGLE), subject("2"))
FROM_TWO_HOSTS = [
    assignment("W", boxes, **{"Input.image_url": f"https://{host}.example.com/a.jpg"})
    for host, boxes in [("north", [CAT]), ("south", [])]
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", SUBJECTS),
        ("a.csv", table(*FROM_TWO_HOSTS)),
        ("a.ndjson", from_bucket("north", BOXED) + from_bucket("south")),
        ("a.json", via({"label": "cat"}) | via(size=2)),
        (
            "a.json",
            [task(done(region()), image="s3://n/a.jpg"), task(done(), image="s3://s/a.jpg")],
        ),
    ],
)
def test_two_images_with_one_name_stay_two(inputs, name, content):
    assert noted(inputs.read(name, content), "names that several images share") == 1
    assert sorted(len(case.annotations[0].boxes) for case in inputs.cases.values()) == [0, 1]
    assert inputs.bring(name)["unchanged"] == 2


def test_one_picture_for_two_subjects_is_asked_about(inputs):
    inputs.picture("photos/a.jpg")
    with pytest.raises(InputError, match=r"save them as 1/a.jpg and 2/a.jpg"):
        inputs.read("a.csv", SUBJECTS, images="photos")
    inputs.set("[import]\none_name_one_image = true")
    assert inputs.bring("a.csv", images="photos")["images"] == 1


def test_a_subject_can_go_by_its_number(inputs):
    inputs.set('[import]\nimage_field = "subject_ids"')
    inputs.read("a.csv", SUBJECTS)
    assert list(inputs.cases) == ["1", "2"]


def video(frames, *annotations):
    return coco(*annotations, images=[f"frame_{n:06d}.PNG" for n in range(frames)])


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("setting", "images"), [('folders = { "yard" = "yard" }', 10), ("one_name_one_image = true", 6)]
)
def test_two_videos_are_not_two_raters_of_one(inputs, together, setting, images):
    inputs.write("gate/annotations/instances_default.json", video(4, {}))
    inputs.write("yard/annotations/instances_default.json", video(6, {"image_id": 2}))
    paths = ["gate", "yard"] if together else ["yard"]
    if not together:
        inputs.bring("gate")
    with pytest.raises(InputError, match=re.escape(setting)):
        inputs.bring(*paths)
    inputs.set(f"[import]\n{setting}")
    inputs.bring(*paths)
    assert len(inputs.cases) == images
    assert inputs.bring("yard", "gate")["unchanged"] == images


def test_two_raters_of_one_video_are_believed(inputs):
    inputs.write("ada.json", video(4, {}))
    inputs.write("bo.json", video(4, {"bbox": [105, 42, 80, 20]}, {"image_id": 3}))
    assert inputs.bring("ada.json", "bo.json")["images"] == 4


def test_label_studios_regions_in_pythons_spelling_are_not_taken_for_none(inputs):
    row = {"annotation_id": 1, "annotator": 1, "image": "a.jpg"}
    with pytest.raises(InputError, match="line 2: tag: JSON is malformed"):
        inputs.read("a.csv", table(row | {"tag": str([{"x": 1, "original_width": 400}])}))


@pytest.mark.parametrize("size", ["12345", "12,345", "12.345", "1.2345E+04", "12345.0"])
def test_a_spreadsheet_may_respell_vias_file_size(inputs, size):
    sizes = ({"file_size": own} for own in (size, "99"))
    inputs.read(
        "a.csv", table(*({"filename": "a.jpg", "region_shape_attributes": {}} | s for s in sizes))
    )
    assert list(inputs.cases) == ["12345/a.jpg", "99/a.jpg"]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("suffix", "first", "second"),
    [
        ("csv", table(subject("1", RECTANGLE)), table(subject("2", RECTANGLE))),
        ("ndjson", from_bucket("north", BOXED), from_bucket("south")),
        ("json", via({"label": "cat"}), via(size=2)),
        (
            "csv",
            f"{HEADER},video,rater\na.jpg,cat,5,5,9,9,gate,ada",
            f"{HEADER},video,rater\na.jpg,,,,,,yard,ada",
        ),
    ],
    ids=["zooniverse", "labelbox", "via", "csv"],
)
def test_two_images_with_one_name_stay_two_in_two_files(inputs, together, suffix, first, second):
    paths = [inputs.write(f"may.{suffix}", first).name, inputs.write(f"june.{suffix}", second).name]
    if not together:
        inputs.bring(paths[0])
    assert noted(inputs.bring(*paths[not together :]), "names that several images share")
    assert [len(case.annotations) for case in inputs.cases.values()] == [1, 1]
    assert [inputs.bring(path)["unchanged"] for path in paths] == [1, 1]


def test_a_subject_keeps_its_key_when_a_fuller_export_brings_its_namesake(inputs):
    inputs.read("may.csv", table(subject("1", RECTANGLE)))
    assert inputs.read("june.csv", SUBJECTS)["unchanged"] == 1
    inputs.read("july.csv", table(subject("3", RECTANGLE)))
    assert list(inputs.cases) == ["2/a.jpg", "3/a.jpg", "a.jpg"]


def test_one_picture_for_subjects_in_two_exports_is_asked_about(inputs):
    inputs.picture("photos/a.jpg")
    inputs.read("may.csv", table(subject("1", RECTANGLE)), images="photos")
    with pytest.raises(InputError, match=r"save this one as 2/a.jpg"):
        inputs.read("june.csv", table(subject("2", RECTANGLE)), images="photos")
    inputs.picture("photos/2/a.jpg", colour="red")
    inputs.bring("june.csv", images="photos")
    assert inputs.bring("may.csv", "june.csv", images="photos")["unchanged"] == 2


def frames(rater, *boxes):
    rows = (f"frame_{n:06d}.jpg,{box or ',,,,'},{rater}" for n, box in enumerate(boxes))
    return "\n".join([f"{HEADER},rater", *rows])


@pytest.mark.parametrize("rater", ["ada", "bo"])
@pytest.mark.parametrize("boxes", [(None, "cat,50,50,90,90"), (None, None, "cat,5,5,9,9")])
def test_two_videos_are_told_apart_whoever_labelled_them(inputs, rater, boxes):
    inputs.read("gate.csv", frames("ada", "cat,5,5,9,9", None))
    with pytest.raises(InputError, match=re.escape('folders = { "yard.csv" = "yard.csv" }')):
        inputs.read("yard.csv", frames(rater, *boxes))
    inputs.set('[import]\nfolders = { "yard.csv" = "yard" }')
    assert inputs.bring("yard.csv")["new"] == len(boxes)


@pytest.mark.parametrize(("name", "replace"), [("gate.csv", False), ("again.csv", True)])
def test_a_rater_may_correct_every_box_of_a_video(inputs, name, replace):
    inputs.read("gate.csv", frames("ada", "cat,5,5,9,9"))
    assert inputs.read(name, frames("ada", "cat,50,50,90,90"), replace=replace)["changed"] == 1


def test_a_subject_that_an_earlier_release_imported_is_not_added_again(inputs):
    inputs.read("may.csv", table(subject("1", RECTANGLE)))
    inputs.project.store.db.execute("DELETE FROM tool_ids")
    assert inputs.read("june.csv", SUBJECTS)["unchanged"] == 1
    assert list(inputs.cases) == ["2/a.jpg", "a.jpg"]


def test_one_videos_gold_does_not_replace_anothers(inputs):
    inputs.read("gate.json", video(4, {}), as_gold=True)
    with pytest.raises(InputError, match="none of their boxes coincide"):
        inputs.read("yard.json", video(6, {"image_id": 2}), as_gold=True)


def test_one_raters_second_camera_does_not_replace_the_first(inputs):
    def camera(y):
        return "\n".join(
            [f"{HEADER},rater", *(f"{n}.jpg,cat,5,{y},9,{y + 9},ada" for n in range(30))]
        )

    inputs.read("north.csv", camera(5))
    with pytest.raises(InputError, match=r"none of their boxes coincide.*then replaced"):
        inputs.read("south.csv", camera(50))
    assert inputs.read("north-corrected.csv", camera(6))["changed"] == 30
