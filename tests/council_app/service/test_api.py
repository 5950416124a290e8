import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from council_app import releasing
from gold.store import cases, pictures
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, vote


def png(size=(500, 500), colour="teal"):
    data = io.BytesIO()
    Image.new("RGB", size, colour).save(data, "PNG")
    return data.getvalue()


def submit(api, *submitted, **named):
    lines = b"\n".join(c if isinstance(c, bytes) else cases.encode(c) for c in submitted)
    parts = [("images", (name, data)) for name, data in named.items()]
    return api.post("/api/cases", files=[("cases", ("mine.jsonl", lines)), *parts])


def test_status_and_a_verdict_are_what_the_commands_print(project, api, cli):
    fill(project, case([HERE], [NEARLY, AWAY], key="day/../1.jpg"))
    vote(project, "day/../1.jpg", *[ballot(p2="keep")] * 3)
    assert api.get("/api/status").json() == cli("status", "--json", "-C", project.folder).json
    verdict = api.get("/api/verdict", params={"key": "day/../1.jpg"}).json()
    printed = cli("explain", "day/../1.jpg", "--json", "-C", project.folder).json
    assert verdict | {"picture": printed["picture"]} == printed
    assert verdict["method_id"] == "GT-004"


def test_from_submission_through_review_to_gold(api):
    lone = case([HERE], key="lone", image="day/1.png", width=None, height=None)
    assert submit(api, lone, **{"1.png": png((300, 200))}).json()["new"] == 1
    (task,) = api.post("/api/queue/next?reviewer=Ada").json()
    assert (task["key"], task["width"], task["height"]) == ("lone", 300, 200)
    where, edit = "?key=lone&reviewer=Ada", {"version": task["version"], "basis": "union"}
    assert api.put(f"/api/review/draft{where}", json=edit).status_code == 204
    assert api.get("/api/gold").text == ""
    saved = api.post(f"/api/review/complete{where}", json=edit).json()
    assert api.post(f"/api/review/complete{where}", json=edit).status_code == 409
    assert json.loads(api.get("/api/gold").text)["kind"] == "authored"
    api.post(f"/api/review/reopen{where}", json={"version": saved["version"]})
    assert api.get("/api/gold").text == ""
    assert api.get("/api/queue").json()["items"][0]["reasons"] == ["reopened"]


def test_new_pixels_sent_for_a_reviewed_image_reopen_it(api):
    lone = case([HERE], key="1.png")
    submit(api, lone, **{"1.png": png()})
    (task,) = api.post("/api/queue/next?reviewer=Ada").json()
    edit = {"version": task["version"], "basis": "union"}
    api.post("/api/review/complete?key=1.png&reviewer=Ada", json=edit)
    submit(api, lone, **{"1.png": png()})
    assert api.get("/api/status").json()["gold"]["images"] == 1
    submit(api, lone, **{"1.png": png(colour="red")})
    assert api.get("/api/status").json()["reasons"] == {"reopened": 1}


@pytest.mark.parametrize(
    ("submitted", "named", "cause"),
    [
        ([case([], key="a.png"), b'{"key": 1'], {"a.png": png()}, "mine.jsonl, line 2"),
        ([case([], key="a.png")] * 2, {"a.png": png()}, "two images have the key"),
        ([case([], key="a.png")], {"b.png": png()}, "b.png: no case has this"),
        ([case([], key="a.png")], {"a.png": b"words"}, "a.png: not a readable picture"),
        (
            [case([], key="day/1.png"), case([], key="night/1.png")],
            {"1.png": png()},
            "could be day/1.png or night/1.png",
        ),
    ],
)
def test_a_bad_submission_leaves_nothing(project, api, submitted, named, cause):
    response = submit(api, *submitted, **named)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert api.get("/api/status").json()["images"] == 0
    assert list((project.folder / "uploads").iterdir()) == []


def test_no_name_in_a_request_is_opened_or_written(project, api, tmp_path):
    private = tmp_path / "private.png"
    private.write_bytes(png())
    names = [str(private), "../private.png", private.as_uri(), "http://127.0.0.1:9/private.png"]
    assert submit(api, *(case([HERE], key=name, image=name) for name in names)).status_code == 200
    for name in names:
        assert api.get("/api/picture", params={"key": name}).status_code == 404
    submit(api, case([HERE], key="../../out.png"), **{"../../out.png": png()})
    assert pictures.path_of(project.store, "../../out.png").parent == project.folder / "uploads"
    fill(project, case([HERE], [HERE]))
    folder = releasing.release(project)["path"]
    assert api.get("/api/gold", params={"release": folder}).status_code == 404


def test_gold_comes_in_any_format_and_from_a_release(project, api):
    fill(project, case([HERE], [HERE], key="first.jpg"))
    gold_id = releasing.release(project)["gold_id"]
    fill(project, case([HERE], [HERE], key="second.jpg"))
    assert len(api.get("/api/gold?format=coco").json()["images"]) == 2
    assert len(api.get(f"/api/gold?release={gold_id}").text.splitlines()) == 1
    archive = zipfile.ZipFile(io.BytesIO(api.get("/api/gold?format=voc").content))
    assert sum(name.endswith(".xml") for name in archive.namelist()) == 2


def test_verdicts_are_paged(project, api):
    fill(project, *(case([HERE], [HERE], key=key) for key in "abc"), case([HERE], key="bb"))
    first = api.get("/api/verdicts?method=GT-001&limit=2").json()
    last = api.get(f"/api/verdicts?limit=2&after={first['next']}").json()
    assert [row["key"] for row in first["items"] + last["items"]] == ["a", "b", "bb", "c"]
    assert last["next"] is None
    fill(project, case([HERE], [AWAY], key="ab"), case([HERE], [AWAY], key="d"))
    unresolved = api.get("/api/verdicts?method=GT-007").json()["items"]
    assert [row["key"] for row in unresolved] == ["ab", "bb", "d"]


def test_a_sixteen_bit_tiff_is_shown_in_eight_bits(project, api):
    fill(project, case([], width=3, height=1))
    grey = Image.fromarray(np.array([[0, 32896, 65535]], np.uint16))
    grey.save(pictures.path_of(project.store, "street"), "TIFF")
    shown = Image.open(io.BytesIO(api.get("/api/picture?key=street").content))
    assert np.asarray(shown)[0, :, 0].tolist() == [0, 128, 255]
    assert api.get("/api/picture?key=street&sha256=other").status_code == 404


@pytest.mark.parametrize(
    ("mode", "orientation", "comment", "untouched"),
    [
        ("RGB", 1, b"", True),
        ("RGB", 3, b"", False),
        ("CMYK", 1, b"", False),
        ("RGB", 1, b"2 cats", False),
    ],
)
def test_only_a_plain_upright_jpeg_is_sent_as_it_is(
    project, api, mode, orientation, comment, untouched
):
    fill(project, case([], width=32, height=32))
    stored, exif = Image.new("RGB", (32, 32), "white"), Image.Exif()
    stored.paste("black", (0, 0, 32, 16))
    exif[0x0112], path = orientation, pictures.path_of(project.store, "street")
    stored.convert(mode).save(path, "JPEG", exif=exif, comment=comment)
    sent = api.get("/api/picture?key=street").content
    assert (sent == path.read_bytes()) == untouched
    assert b"cats" not in sent
    assert (Image.open(io.BytesIO(sent)).getpixel((4, 4))[0] > 128) == (orientation == 3)


def test_a_picture_of_another_size_is_not_shown_under_the_boxes(project, api):
    fill(project, case([HERE]))
    pictures.path_of(project.store, "street").write_bytes(png((250, 250)))
    task = api.get("/api/review?key=street&reviewer=Ada").json()
    assert task["picture"] is None
    assert "labelled at 500×500" in task["problem"]


def test_resolve_is_stateless(api):
    question = {
        "case": json.loads(cases.encode(case([HERE], [NEARLY, AWAY]))),
        "ballots": [ballot(p3="keep"), json.dumps(ballot(p3="keep")), None],
    }
    verdict = api.post("/api/resolve", json=question).json()
    assert verdict["method_id"] == "GT-004"
    assert [tuple(box["xyxy"]) for box in verdict["boxes"]] == [HERE, AWAY]
    assert api.get("/api/status").json()["images"] == 0


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "JSON"),
        ('{"case": {"key": "a"}}', "annotations: Field required"),
        ('{"case": {"key": "\\ud800", "annotations": []}}', "key"),
        ('{"case": {"key": "a", "width": NaN, "annotations": []}}', "width"),
    ],
)
def test_a_bad_body_is_told_where(api, body, cause):
    response = api.post("/api/resolve", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert cause in response.json()["detail"]
