"""MTurk, Toloka, Zooniverse, SageMaker and Labelbox: results that name who gave each answer."""

import json

import pytest

from council.errors import InputError
from tests.gold.formats.samples import B, left_out, near, noted, table

BOX = {"left": 100, "top": 40, "width": 80, "height": 20}
CAT = BOX | {"label": "cat"}
SIZE = {"width": 400, "height": 200}
TRIANGLE = [{"x": 100, "y": 40}, {"x": 180, "y": 45}, {"x": 120, "y": 60}]
RING = ((100, 40), (180, 45), (120, 60))


def assignment(worker, boxes, **cells):
    return {
        "WorkerId": worker,
        "Input.image_url": f"https://example.com/photos/a.jpg?signature={worker}",
        "Answer.result.boundingBoxes": boxes,
        "Answer.result.inputImageProperties.height": 200,
        "Answer.result.inputImageProperties.width": 400,
    } | cells


def test_mturk_has_a_rater_for_each_worker_who_was_not_rejected(inputs):
    rows = [
        assignment("W1", [CAT], AssignmentId="SECRET"),
        assignment("W2", []),
        assignment("W3", [CAT], AssignmentStatus="Rejected"),
        assignment("W4", [CAT], Reject="Boxed the sky"),
    ]
    ledger = inputs.read("batch.csv", table(*rows))
    assert (inputs.case.key, inputs.case.width) == ("photos/a.jpg", 400)
    assert inputs.by_rater == {"W1": [("cat", B)], "W2": []}
    assert left_out(ledger)["annotations", "rejected by the requester"] == 2
    assert "SECRET" not in inputs.case.model_dump_json()


@pytest.mark.parametrize(
    "answer",
    [
        {"Answer.taskAnswers": [{"r": {"boundingBoxes": [CAT], "inputImageProperties": SIZE}}]},
        {"Answer.annotation_data": [CAT], "Answer.comment": "[none] {really}"},
        {"Answer.r.polygons": [{"label": "cat", "vertices": TRIANGLE}]},
    ],
)
def test_mturk_answers_come_in_several_layouts(inputs, answer):
    inputs.read("batch.csv", table({"WorkerId": "W1", "Input.url": "a.jpg"} | answer))
    assert inputs.by_rater == {"W1": [("cat", B)]}


def test_a_workers_later_answer_counts_in_any_order_of_rows(inputs):
    later = assignment("W1", [CAT], SubmitTime="Fri Apr 05 09:00:00 PDT 2024")
    earlier = assignment("W1", [], SubmitTime="Mon Mar 04 10:00:00 PST 2024")
    for rows in ([later, earlier], [earlier, later]):
        inputs.read("batch.csv", table(*rows))
        assert inputs.by_rater == {"W1": [("cat", B)]}


def test_a_cell_may_be_long(inputs):
    boxes = [CAT | {"left": n % 300, "width": 2} for n in range(3000)]
    inputs.read("batch.csv", table(assignment("W1", boxes)))
    assert len(inputs.boxes) == 3000


def test_of_two_pictures_in_a_task_the_user_names_one(inputs):
    text = table(assignment("W1", [CAT], **{"Input.example": "good.jpg"}))
    with pytest.raises(InputError, match=r"line 2: which of Input.image_url, Input.example"):
        inputs.read("batch.csv", text)
    inputs.set('[import]\nimage_field = "image_url"')
    inputs.bring("batch.csv")
    assert inputs.case.key == "photos/a.jpg"


AREA = {"shape": "rectangle", "left": 0.25, "top": 0.2, "width": 0.2, "height": 0.1}
CORNERS = {"p1": {"x": 0.45, "y": 0.3}, "p2": {"x": 0.25, "y": 0.2}}
POINTS = [{"left": x / 400, "top": y / 200} for x, y in RING]


def answer(worker, areas, status="APPROVED"):
    about = {"ASSIGNMENT:worker_id": worker, "ASSIGNMENT:status": status}
    return {"INPUT:image": "a.jpg", "OUTPUT:result": areas, "GOLDEN:result": [AREA]} | about


@pytest.mark.parametrize(
    ("areas", "drawn"),
    [
        ([AREA | {"label": "cat"}], [("cat", B)]),
        ([AREA], [("object", B)]),
        ([{"shape": "polygon", "points": POINTS, "label": "cat"}], [("cat", B)]),
        ([{"type": "rectangle", "data": CORNERS, "annotation": "cat"}], [("cat", B)]),
        (",".join([json.dumps(AREA).replace(",", "\\,")] * 2), [("object", B)] * 2),
    ],
)
def test_toloka_areas_are_fractions(inputs, areas, drawn):
    inputs.picture("a.jpg")
    rows = answer("w1", areas), {}, answer("w2", ""), answer("w3", "", "EXPIRED")
    inputs.read("a.tsv", table(*rows, separator="\t"))
    assert inputs.by_rater == {"w1": drawn, "w2": []}


def classification(user, *marks, **cells):
    return {
        "user_name": user,
        "user_ip": "SECRET",
        "workflow_id": 7,
        "metadata": {"subject_dimensions": [{"naturalWidth": 400, "naturalHeight": 200}]},
        "annotations": [{"task": "T0", "value": "Yes"}, {"task": "T1", "value": marks}],
        "subject_data": {"5": {"retired": None, "#file": "a.jpg", "site": "north"}},
    } | cells


RECTANGLE = {"x": 100, "y": 40, "width": 80, "height": 20, "tool": 0, "tool_label": "cat"}


@pytest.mark.parametrize(
    ("mark", "drawn"),
    [
        (RECTANGLE, ("cat", B)),
        (RECTANGLE | {"angle": 90}, ("cat", (130, 10, 150, 90))),
        ({"x": 140, "y": 50, "rx": 10, "ry": 40, "angle": 90, "tool_label": "cat"}, ("cat", B)),
        ({"x": 140, "y": 50, "r": 10, "tool_label": "cat"}, ("cat", (130, 40, 150, 60))),
        ({"points": TRIANGLE, "closed": True, "tool_label": "cat"}, ("cat", B)),
        (
            {"x_center": 140, "y_center": 50, "width": 80, "height": 20, "toolIndex": 1},
            ("T1 tool 1", B),
        ),
    ],
)
def test_zooniverse_marks(inputs, mark, drawn):
    inputs.read("c.csv", table(classification("ada", mark), classification("bo")))
    assert inputs.by_rater == {"ada": [(drawn[0], near(drawn[1]))], "bo": []}
    assert (inputs.case.key, inputs.case.width) == ("a.jpg", 400)
    assert "SECRET" not in inputs.case.model_dump_json()


@pytest.mark.parametrize(
    ("tool", "xyxy"), [("circle", (120, 30, 160, 70)), ("triangle", (120, 32.68, 150, 67.32))]
)
def test_a_zooniverse_mark_with_a_radius_and_an_angle_is_asked_about(inputs, tool, xyxy):
    mark = {"x": 140, "y": 50, "r": 20, "angle": 90, "tool_label": "crater"}
    with pytest.raises(InputError, match="'crater' a circle or a triangle"):
        inputs.read("c.csv", table(classification("ada", mark)))
    inputs.set(f'[import]\nzooniverse_tools = {{ crater = "{tool}" }}')
    inputs.bring("c.csv")
    assert inputs.drawn == [("crater", near(xyxy))]


def test_zooniverse_counts_only_those_who_were_asked_to_draw(inputs):
    combo = [{"task": "T2", "value": [{"task": "T1", "value": [RECTANGLE]}]}]
    rows = [
        classification("ada", annotations=combo),
        classification("bo", workflow_id=8),
        classification("cy", {"x": 1, "y": 1, "tool": 2}),
    ]
    inputs.read("c.csv", table(*rows))
    assert inputs.by_rater == {"ada": [("cat", B)]}


def test_a_subject_with_no_file_name_goes_by_its_number(inputs):
    inputs.read("c.csv", table(classification("ada", RECTANGLE, subject_data={"5": {"a": "b"}})))
    assert inputs.case.key == "5"


def job(name, *boxes, **about):
    answer = {"annotations": [box | {"class_id": 0} for box in boxes], "image_size": [SIZE]}
    return {name: answer, f"{name}-metadata": {"class-map": {"0": "cat"}} | about}


def manifest(*lines):
    sources = ({"source-ref": f"s3://bucket/{name}.jpg"} for name in "abcd")
    return "\n".join(json.dumps(own | line) for own, line in zip(sources, lines, strict=False))


def responses(**boxes):
    forms = {w: {"r": {"boundingBoxes": b, "inputImageProperties": SIZE}} for w, b in boxes.items()}
    return [{"workerId": w, "annotationData": {"content": json.dumps(f)}} for w, f in forms.items()]


def test_a_sagemaker_manifest_counts_only_peoples_work(inputs):
    failed = {"job-metadata": {"failure-reason": "Expired"}}
    lines = job("job", BOX), job("job"), job("job", BOX, **{"human-annotated": "no"}), failed
    ledger = inputs.read("ada.manifest", manifest(*lines))
    assert (list(inputs.cases), inputs.drawn) == (["a.jpg", "b.jpg"], [("cat", B)])
    assert (ledger["saw_nothing"], ledger["read"]["annotations"]) == (1, 4)


def test_an_adjusted_job_is_no_second_rater(inputs):
    first = job("first", BOX | {"top": 0}, **{"creation-date": "2024-01-01"})
    about = {"creation-date": "2024-02-01", "adjustment-status": "adjusted"}
    inputs.read("output.manifest", manifest(job("again", BOX, **about) | first))
    assert inputs.drawn == [("cat", B)]


def test_a_sagemaker_jobs_folder_gives_each_worker_and_not_their_merged_answer(inputs):
    given = responses(w1=[CAT], w2=[])
    request = {"dataObject": {"s3Uri": "s3://bucket/a.jpg"}, "annotations": given}
    inputs.write("job/manifests/output/output.manifest", manifest(job("job", BOX)))
    inputs.write("job/annotations/consolidation-request/iteration-1/1.json", [request])
    inputs.bring("job")
    assert inputs.by_rater == {"w1": [("cat", B)], "w2": []}


def test_a_custom_sagemaker_job_passes_each_worker_on(inputs):
    line = {"job": {"annotationsFromAllWorkers": responses(w1=[CAT], w2=[])}}
    inputs.read("output.manifest", manifest(line))
    assert inputs.by_rater == {"w1": [("cat", B)], "w2": []}


def label(who, *objects, **fields):
    return {"label_details": {"created_by": who}, "annotations": {"objects": objects}} | fields


def data_row(*labels):
    row = {"global_key": "k1", "row_data": "https://example.com/a.jpg?token=1"}
    return {"data_row": row, "media_attributes": SIZE, "projects": {"p": {"labels": labels}}}


@pytest.mark.parametrize("as_list", [False, True])
def test_labelbox(inputs, as_list):
    asleep = [{"name": "state", "radio_answer": {"name": "asleep"}}]
    row = data_row(
        label("ada", {"name": "cat", "bounding_box": BOX, "classifications": asleep}),
        label("bo", {"name": "cat", "polygon": TRIANGLE}),
        label("cy", performance_details={"skipped": False}),
        label("di", performance_details={"skipped": True}),
        label("ed", {"name": "cat", "mask": {"url": "https://example.com/mask"}}),
    )
    ledger = inputs.read("e.json" if as_list else "e.ndjson", [row] if as_list else row)
    assert inputs.by_rater == {"ada": [("cat", B)], "bo": [("cat", B)], "cy": [], "ed": []}
    assert inputs.case.raters[-1].report == "incomplete"
    assert (inputs.case.key, inputs.boxes[0].attributes) == ("a.jpg", {"state": "asleep"})
    assert (inputs.boxes[1].polygon, noted(ledger, "no labels")) == ((RING,), 0)


@pytest.mark.parametrize(("meaning", "raters"), [("saw-nothing", 2), ("did-not-look", 1)])
def test_an_empty_labelbox_label_that_may_be_a_skip_is_asked_about(inputs, meaning, raters):
    row = data_row(label("ada", {"name": "cat", "bounding_box": BOX}), label("bo"))
    with pytest.raises(InputError, match="with its performance details"):
        inputs.read("e.ndjson", row)
    inputs.set(f'[import]\nlabelbox_empty = "{meaning}"')
    assert inputs.bring("e.ndjson")["annotations"] == raters


def test_a_labelbox_label_counts_unless_its_latest_review_rejects_it_as_it_stands(inputs):
    def reviewed(who, *actions, changed="2026-01-01"):
        dated = enumerate(actions, 2)
        reviews = [{"review_action": a, "reviewed_at": f"2026-01-0{day}"} for day, a in dated]
        details = {"created_by": who, "reviews": reviews[::-1], "content_last_updated_at": changed}
        return label(who, {"name": "cat", "bounding_box": BOX}, label_details=details)

    row = data_row(
        reviewed("ada", "Reject", "Approve"),
        reviewed("bo", "Approve", "Reject"),
        reviewed("cy", "Reject", changed="2026-01-09"),
    )
    ledger = inputs.read("e.ndjson", row)
    assert list(inputs.by_rater) == ["ada", "cy"]
    assert left_out(ledger)["annotations", "rejected by a reviewer"] == 1


def test_labelboxs_first_export(inputs):
    about = {"Labeled Data": "https://example.com/x?token=1", "External ID": "a.jpg"}
    labels = {"ada": {"objects": [{"title": "cat", "bbox": BOX}]}, "bo": {"objects": []}, "cy": {}}
    inputs.read(
        "e.json", [about | {"Created By": who, "Label": said} for who, said in labels.items()]
    )
    assert (inputs.case.key, inputs.by_rater) == ("a.jpg", {"ada": [("cat", B)], "bo": []})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            table(assignment("W1", [], **{"Input.b": "b.jpg", "Answer.b.boundingBoxes": [CAT]})),
            "boxes on several pictures is not read",
        ),
        ("a.csv", table(assignment("W1", '[{"left": 1')), "line 2: Answer.result.boundingBoxes"),
        ("a.csv", table(assignment("W1", [{"left": 1, "top": 1}])), "line 2: .*`width`"),
        ("a.csv", table(assignment("", [CAT])), "line 2: the WorkerId is missing"),
        (
            "a.csv",
            table({"WorkerId": "W", "Input.u": "a.jpg", "Answer.a": "x"}),
            "MTurk .* no boxes",
        ),
        (
            "a.tsv",
            table(answer("w1", [AREA]), answer("w2", "#REF!"), separator="\t"),
            "line 3: OUTPUT",
        ),
        ("a.tsv", table(answer("w1", "OK"), separator="\t"), "Toloka results hold no boxes"),
        ("a.tsv", table(*[answer("", [AREA])] * 2, separator="\t"), "does not say whose"),
        ("a.csv", table(classification("ada")), "Zooniverse classifications hold no boxes"),
        (
            "a.csv",
            table(classification("a", RECTANGLE), classification("b", RECTANGLE, workflow_id=8)),
            "workflows 7, 8 each have boxes",
        ),
        ("a.manifest", manifest({}, {}), "SageMaker manifest holds no boxes"),
        ("a.manifest", manifest(job("j", BOX, **{"class-map": {}})), "line 1: class 0 is not in"),
        ("a.ndjson", data_row(*[label(None, {"bounding_box": BOX})] * 2), "does not say whose"),
        ("a.json", [{"Labeled Data": "a.jpg", "Label": {"Leaf": [TRIANGLE]}}], "oldest layout"),
        ("a.ndjson", data_row({"annotations": {"frames": {"1": {}}}}), "video is not read"),
    ],
)
def test_bad_input_is_named(inputs, name, content, message):
    with pytest.raises(InputError, match=message):
        inputs.read(name, content)
