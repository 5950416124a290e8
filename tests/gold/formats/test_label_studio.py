import pytest

from council.errors import InputError
from tests.gold.formats.samples import B, V, done, left_out, near, noted, region, table, task


def whole(name, **value):
    return {"id": name, "type": next(iter(value)), "from_name": name, "value": value}


@pytest.mark.parametrize(
    ("result", "box"),
    [
        (region(), B),
        (region(rotation=0), B),
        (region(rotation=90), (80, 40, 100, 120)),
        (region(rotation=30), (90, 40, 169.28, 97.32)),
        (region(rotation=330), (100, 0, 179.28, 57.32)),
        (region(about={"image_rotation": 90}), B),
        (region(x=45, width=-20), B),
        (region(x="25", y="20"), B),
        (
            region(kind="polygonlabels")
            | {"value": {"points": [[25, 20], [45, 25], [30, 30]], "polygonlabels": ["cat"]}},
            B,
        ),
        (
            region(kind="ellipselabels")
            | {
                "value": {
                    "x": 35,
                    "y": 25,
                    "radiusX": 10,
                    "radiusY": 5,
                    "rotation": 90,
                    "ellipselabels": ["cat"],
                }
            },
            (130, 10, 150, 90),
        ),
    ],
)
def test_a_region_becomes_its_box(inputs, result, box):
    inputs.read("ls.json", [task(done(result))])
    assert inputs.drawn == [("cat", near(box))]


def test_without_a_size_the_picture_gives_it(inputs):
    with pytest.raises(InputError, match=r"task 1: the size of 'a\.jpg' is needed"):
        inputs.read("ls.json", [task(done(region(size=None)))])
    inputs.picture("a.jpg")
    inputs.bring("ls.json")
    assert inputs.drawn == [("cat", B)]


def test_work_on_a_smaller_copy_is_scaled_to_the_picture(inputs):
    inputs.picture("a.jpg")
    inputs.read("ls.json", [task(done(region(size=(200, 100))))])
    assert (inputs.case.width, inputs.drawn) == (400, [("cat", B)])


def test_a_turned_picture_is_not_turned_again(inputs):
    inputs.picture("a.jpg", orientation=6)
    inputs.read("ls.json", [task(done(region(size=(200, 400), x=70, y=25, width=10, height=20)))])
    assert (inputs.case.width, inputs.case.height) == (200, 400)
    assert inputs.drawn == [("cat", (140, 100, 160, 180))]


def test_saw_nothing_is_not_did_not_look(inputs):
    tasks = [
        task(done(region(), was_cancelled=True), image="skipped.jpg"),
        task(image="unopened.jpg", predictions=[{"result": [region()]}]),
        task(done(), image="empty.jpg"),
    ]
    ledger = inputs.read("ls.json", tasks)
    assert (inputs.case.key, [a.boxes for a in inputs.case.annotations]) == ("empty.jpg", [()])
    assert ledger["saw_nothing"] == 1
    assert left_out(ledger) == {
        ("annotations", "skipped: did not look"): 1,
        ("boxes", "skipped: did not look"): 1,
        ("other", "predictions, which are not human annotations"): 1,
        ("other", "images with no annotation: did not look"): 2,
    }


def test_a_user_is_one_annotator_in_either_spelling(inputs):
    seven = done(region(), by={"id": 7, "email": "a@example.com"})
    tasks = [task(done(region()), done(region(), by=8)), task(seven, image="b.jpg")]
    assert inputs.read("ls.json", tasks)["annotator_names"] == ["7", "8"]
    assert [len(a.boxes) for a in inputs.cases["a.jpg"].annotations] == [1, 1]


def test_a_task_listed_twice_counts_once(inputs):
    ledger = inputs.read("ls.json", [task(done(region()), done(region(), by=8))] * 2)
    assert inputs.drawn == [("cat", B), ("cat", B)]
    assert (ledger["boxes"], ledger["read"]["boxes"]) == (2, 4)


def test_only_a_persons_latest_annotation_counts(inputs):
    later = done(region("dog"), id=1, updated_at="2025-02-01")
    inputs.read("ls.json", [task(later, done(region(), id=2, updated_at="2025-01-01"))])
    assert inputs.drawn == [("dog", B)]


@pytest.mark.parametrize(
    ("url", "on_disk", "key"),
    [
        ("/data/upload/3/1a2b3c4d-gate-2.jpg", None, "gate-2.jpg"),
        ("/data/upload/3/1a2b3c4d-gate-2.jpg", "1a2b3c4d-gate-2.jpg", "1a2b3c4d-gate-2.jpg"),
        ("http://host:8080/data/upload/3/1a2b3c4d-my%20gate.jpg", None, "my gate.jpg"),
        ("/data/local-files/?d=lot%202%5Ccaf%C3%A9.jpg", None, "lot 2/café.jpg"),
        ("https://user:pw@host/day/a.jpg?X-Amz-Signature=secret", None, "day/a.jpg"),
        ("s3://bucket/day/a.jpg", None, "day/a.jpg"),
        ("/tasks/1/presign/?fileuri=czM6Ly9idWNrZXQvZGF5L2EuanBn", None, "day/a.jpg"),
        ("20240101-gate.jpg", None, "20240101-gate.jpg"),
    ],
)
def test_an_address_becomes_the_pictures_name(inputs, url, on_disk, key):
    inputs.picture(f"pictures/{on_disk or 'other.jpg'}")
    inputs.read("ls.json", [task(done(region()), image=url)], images="pictures")
    assert (inputs.case.key, inputs.case.image) == (key, key)


def test_two_uploads_of_one_name_stay_apart(inputs):
    urls = [f"/data/upload/3/{prefix}-1.jpg" for prefix in ("aaaaaaaa", "bbbbbbbb")]
    inputs.read("ls.json", [task(done(region(), by=n), image=url) for n, url in enumerate(urls)])
    assert list(inputs.cases) == ["aaaaaaaa-1.jpg", "bbbbbbbb-1.jpg"]


def test_results_with_one_id_are_one_box(inputs):
    results = [
        region(kind="rectangle", about={"origin": "prediction-changed"}),
        region(kind="labels"),
        region(kind="choices", choices=["blurry"], about={"from_name": "quality"}),
        region(kind="rating", rating=4, about={"from_name": "plausibility"}),
        whole("weather", choices=["rain"]),
        {"type": "relation", "from_id": "r1", "to_id": "r1"},
    ]
    inputs.read("ls.json", [task(done(*results))])
    (box,) = inputs.boxes
    assert (box.label, box.xyxy, box.source) == ("cat", B, "machine")
    assert box.attributes == {"quality": ["blurry"], "plausibility": 4}
    assert inputs.case.annotations[0].ratings == {}


def test_an_unlabelled_box_is_reported_and_is_never_saw_nothing(inputs):
    bare = region(None, about={"id": "r2"})
    point = {"type": "keypointlabels", "value": {"x": 1, "y": 1, "width": 0.2}}
    ledger = inputs.read(
        "ls.json", [task(done(region(), bare), done(bare, by=8), done(point, by=9))]
    )
    assert inputs.drawn == [("cat", B)]
    reports = {a.annotator: a.report for a in inputs.case.annotations}
    assert reports == {"7": "incomplete", "8": "incomplete"}
    assert left_out(ledger)["boxes", "unlabelled"] == 2
    assert ledger["read"] == {"annotations": 3, "boxes": 3}


def test_ratings_and_the_unusable_choice_are_mapped(inputs):
    inputs.set('[import.label_studio]\nratings = {plausibility = "real"}\nunusable = ["Broken"]')
    rated = done(whole("real", rating=4), whole("naturalness", choices=["2"]))
    inputs.read("ls.json", [task(rated, done(whole("state", choices=["Broken"]), by=8))])
    first, second = inputs.case.raters
    assert (first.ratings, first.report) == ({"plausibility": 4, "naturalness": 2}, "usable")
    assert second.report == "unusable"


def test_ground_truth_is_gold_and_no_rater(inputs):
    inputs.read("ls.json", [task(done(region("dog")), done(region(), by=8, ground_truth=True))])
    assert (inputs.case.gold.method_id, inputs.case.gold.boxes[0].label) == ("GT-008", "cat")
    assert inputs.drawn == [("dog", B)]


def test_a_rejected_annotation_is_left_out_unless_asked_for(inputs):
    inputs.read("ls.json", [task(done(region(), last_action="rejected"))])
    assert inputs.cases == {}
    inputs.set("[import.label_studio]\nkeep_rejected = true")
    inputs.bring("ls.json")
    assert inputs.drawn == [("cat", B)]


def test_json_min_gives_the_same(inputs):
    inputs.set('[import.label_studio]\nunusable = ["Broken"]')
    value = V | {"rectanglelabels": ["cat"], "original_width": 400, "original_height": 200}
    row = {"id": 1, "image": "a.jpg", "camera": "north"}
    rows = [
        row
        | {"annotator": 7, "annotation_id": 1, "label": [value], "naturalness": [{"rating": 3}]},
        row | {"annotator": 8, "annotation_id": 2},
        row | {"annotator": 9, "annotation_id": 3, "state": "Broken"},
        {"id": 2, "image": "b.jpg", "annotator": None, "annotation_id": None},
    ]
    ledger = inputs.read("min.json", rows)
    assert [(len(a.boxes), a.report, a.ratings) for a in inputs.case.raters] == [
        (1, "usable", {"naturalness": 3}),
        (0, "usable", {}),
        (0, "unusable", {}),
    ]
    assert inputs.drawn == [("cat", B)]
    assert list(left_out(ledger)) == [("other", "images with no annotation: did not look")]


@pytest.mark.parametrize(
    ("data", "about"),
    [
        ({"pages": [{"url": "a.jpg"}, {"url": "b.jpg"}]}, {"to_name": "page_1"}),
        ({"image": ["a.jpg", "b.jpg"]}, {"item_index": 1}),
        ({"left": "a.jpg", "right": "b.jpg"}, {"to_name": "right"}),
        ({"image": "a.jpg", "depth": "b.jpg"}, {"to_name": "depth"}),
        ({"image": "b.jpg", "thumbnail": "a.jpg"}, {"to_name": "img"}),
    ],
)
def test_a_region_goes_to_its_own_picture(inputs, data, about):
    inputs.read("ls.json", [task(done(region(about=about)), data=data)])
    assert (inputs.case.key, inputs.drawn) == ("b.jpg", [("cat", B)])


def test_a_region_on_an_unknown_picture_is_an_error(inputs):
    with pytest.raises(InputError, match=r"task 1: .*one of several pictures"):
        inputs.read("ls.json", [task(done(region()), data={"x": "a.jpg", "y": "b.jpg"})])


def test_user_1_of_two_servers_is_two_people(inputs):
    inputs.read("ada.json", [task(done(region(), by=1, created_at="monday"))])
    with pytest.raises(InputError, match="already has a different annotation by '1'"):
        inputs.read("bo.json", [task(done(region("dog"), by=1, created_at="friday"))])
    inputs.bring("bo.json", annotators=["bo"])
    assert sorted(inputs.drawn) == [("cat", B), ("dog", B)]


def test_a_later_export_updates_the_same_annotation_under_any_name(inputs):
    inputs.read("january.json", [task(done(region(), created_at="monday"))])
    changed = done(region("dog"), id=107, by="a@example.com", created_at="monday")
    assert noted(inputs.read("march.json", [task(changed)]), "replaced") == 1
    assert inputs.drawn == [("dog", B)]


@pytest.mark.parametrize("name", ["min.json", "export.csv"])
@pytest.mark.parametrize("control", ["label", "bbox", "annotations", "labels"])
def test_rows_are_read_whatever_the_control_is_called(inputs, name, control):
    cat = V | {"rectanglelabels": ["cat"], "original_width": 400, "original_height": 200}
    about = {"id": 1, "image": "/data/upload/1/1a2b3c4d-a.jpg", "name": "[north]"}
    rows = [
        about | {control: [cat], "annotator": 7, "annotation_id": 1},
        about | {"annotator": 8, "annotation_id": 2},
    ]
    inputs.read(name, table(*rows) if name.endswith("csv") else rows)
    assert (inputs.case.key, inputs.by_rater) == ("a.jpg", {"7": [("cat", B)], "8": []})


def test_a_bare_rectangle_takes_its_class_from_a_taxonomy_or_a_named_control(inputs):
    bare = region(kind="rectangle")
    animal = region(kind="taxonomy", taxonomy=[["animal", "cat"]])
    inputs.read("a.json", [task(done(bare, animal))])
    assert (inputs.drawn, inputs.boxes[0].attributes) == ([("cat", B)], None)
    pet = region(kind="choices", choices=["dog"], about={"from_name": "pet"})
    assert noted(inputs.read("a.json", [task(done(bare, pet))]), "label_field") == 1
    inputs.set('[import]\nlabel_field = "pet"')
    inputs.bring("a.json")
    assert inputs.drawn == [("dog", B)]


def test_video_is_named(inputs):
    with pytest.raises(InputError, match="task 1: Label Studio's video is not read"):
        inputs.read("a.json", [task(done()) | {"data": {"video": "/data/upload/1/clip.mp4"}}])
