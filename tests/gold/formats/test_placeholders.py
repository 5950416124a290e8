import pytest

from council.errors import InputError
from tests.gold.formats.samples import HEADER, B, bndbox, coco, cvat, noted, voc


def reads(*rows):
    return "\n".join([f"{HEADER},width,height,rater", "a.jpg,cat,100,40,180,60,400,200,ada", *rows])


@pytest.mark.parametrize(
    "cells",
    [
        "No finding,0,0,1,1",
        "No finding,,,,",
        "NO_FINDING,10,10,50,50",
        "no-object,-1,-1,-1,-1",
        "NA,NA,NA,NA,NA",
        "null,NULL,NULL,NULL,NULL",
        "-,-,-,-,-",
        ",nan,nan,nan,nan",
        ",0,0,0,0",
        "cat,0,0,0,0",
        "Kein Befund,0.0,0.0,1.0,1.0",
        "14,-1,-1,-1,-1",
    ],
)
def test_someone_who_saw_nothing_is_still_a_rater(inputs, cells):
    inputs.read("reads.csv", reads(f"a.jpg,{cells},400,200,bo"))
    assert inputs.by_rater == {"ada": [("cat", B)], "bo": []}


@pytest.mark.parametrize("label", ["no helmet", "normal", "background", "NA"])
def test_a_word_that_marks_part_of_an_image_is_a_class(inputs, label):
    rows = [f"a.jpg,{label},{box},400,200,bo" for box in ("0,0,400,200", "100,40,180,60")]
    inputs.read("reads.csv", reads(*rows))
    assert len(inputs.by_rater["bo"]) == 2


def test_a_box_of_the_whole_image_is_a_box(inputs):
    inputs.picture("a.jpg")
    inputs.set('[import.csv]\nunits = "fractions"')
    inputs.read("a.csv", f"{HEADER}\na.jpg,fog,0,0,1,1\na.jpg,No finding,0,0,1,1")
    assert inputs.drawn == [("fog", (0, 0, 400, 200))]


@pytest.mark.parametrize(("setting", "raters"), [("saw_nothing", 2), ("image_labels", 1)])
def test_an_unknown_label_that_never_has_a_box_is_asked_about(inputs, setting, raters):
    with pytest.raises(InputError, match=rf'{setting} = \["Kein Befund"\]'):
        inputs.read("reads.csv", reads("a.jpg,Kein Befund,,,,,,,bo"))
    inputs.set(f'[import]\n{setting} = ["kein befund"]')
    inputs.bring("reads.csv")
    assert len(inputs.by_rater) == raters


def test_a_class_with_no_coordinates_is_not_nothing(inputs):
    inputs.read("reads.csv", reads("a.jpg,cat,,,,,,,bo"))
    assert [a.report for a in inputs.case.raters] == ["usable", "incomplete"]


@pytest.mark.parametrize("cells", ["Normal,0,0,400,200", "Kein Befund,1,1,399,199", "ok,9,9,10,10"])
@pytest.mark.parametrize(("setting", "boxes"), [("saw_nothing", 0), ("real_labels", 1)])
def test_a_label_that_never_marks_a_part_is_asked_about(inputs, cells, setting, boxes):
    label = cells.partition(",")[0]
    with pytest.raises(InputError, match=rf'{setting} = \["{label}"\]'):
        inputs.read("reads.csv", reads(f"a.jpg,{cells},400,200,bo"))
    inputs.set(f'[import]\n{setting} = ["{label}"]')
    inputs.bring("reads.csv")
    assert len(inputs.by_rater["bo"]) == boxes


@pytest.mark.parametrize("row", ["1 0.5 0.5 1 1", "1 0.00125 0.0025 0.0025 0.005"])
def test_a_dummy_box_in_fractions_is_asked_about(inputs, row):
    for name, text in {"a.txt": row, "b.txt": "0 .5 .5 .1 .1", "classes.txt": "cat\nfine"}.items():
        inputs.write(f"ada/{name}", text)
    with pytest.raises(InputError, match="'fine' never marks a part"):
        inputs.bring("ada")


def test_with_no_sizes_a_box_in_the_corner_is_a_box_unless_it_always_is(inputs):
    rows = [f"{HEADER},rater", *(f"a.jpg,no_parking,0,0,90,80,{who}" for who in ("ada", "bo"))]
    inputs.read("a.csv", "\n".join(rows))
    assert inputs.drawn == [("no_parking", (0, 0, 90, 80))] * 2
    rows += [
        "b.jpg,cat,5,5,9,9,ada",
    ]
    with pytest.raises(InputError, match="'no_parking' never marks a part"):
        inputs.read("a.csv", "\n".join(rows))


@pytest.mark.parametrize("proof", ["a larger picture", "a box that reaches further"])
def test_a_box_from_the_corner_that_is_not_the_whole_image_is_not_asked_about(inputs, proof):
    rows = [f"{HEADER},rater", "a.jpg,no_parking,0,0,90,80,ada", "b.jpg,cat,5,5,9,9,ada"]
    if proof == "a larger picture":
        inputs.picture("a.jpg")
    else:
        rows.append("a.jpg,cat,100,5,120,9,bo")
    inputs.read("a.csv", "\n".join(rows))
    assert ("no_parking", (0, 0, 90, 80)) in inputs.drawn


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco({"bbox": [0, 0, 1, 1]}, categories=["No finding"])},
        {"a.json": coco({"bbox": []}, categories=["no object"])},
        {"a.json": coco({"bbox": [None] * 4}, categories=["No finding"])},
        {"a.xml": cvat('<box label="nothing" xtl="5" ytl="5" xbr="30" ybr="30"/>')},
        {"a.xml": voc(bndbox(0, 0, 1, 1)).replace("cat", "none")},
        {"a.xml": voc("").replace("cat", "No finding")},
        {"a.txt": "1 0.5 0.5 1 1", "classes.txt": "cat\nnothing"},
        {"a.txt": "0 0 0 0 0", "classes.txt": "cat"},
    ],
)
def test_every_format_has_them(inputs, files):
    inputs.picture("ada/a.jpg")
    for name, content in files.items():
        inputs.write(f"ada/{name}", content)
    ledger = inputs.bring("ada")
    assert (inputs.by_rater, noted(ledger, "read as: saw nothing")) == ({"ada": []}, 1)


@pytest.mark.parametrize(
    "rows",
    [
        ["a.jpg,0,0,0,400,200", "a.jpg,1,5,5,9,9"],
        ["a.jpg,ok,0,0,10,10", "a.jpg,cat,5,5,9,9"],
        ["a.jpg,healthy,0,0,400,200", "b.jpg,rust,0,0,400,200"],
    ],
)
def test_a_class_is_not_taken_for_one(inputs, rows):
    assert inputs.read("a.csv", "\n".join([HEADER, *rows]))["boxes"] == 2


def test_a_later_file_with_nothing_but_a_dummy_label_is_asked_about(inputs):
    inputs.read("may.csv", f"{HEADER},rater\na.jpg,cat,5,5,9,9,ada")
    inputs.picture("b.jpg")
    with pytest.raises(InputError, match="'normal' never marks a part"):
        inputs.read("june.csv", f"{HEADER},rater\nb.jpg,normal,0,0,400,200,ada")
    assert inputs.read("june.csv", f"{HEADER},rater\nb.jpg,cat,0,0,400,200,ada")["new"] == 1
