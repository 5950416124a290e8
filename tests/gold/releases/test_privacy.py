import json
from pathlib import Path

import pytest

from council import Box, Case, Seat
from council_app import releasing
from council_app.data.exports import export
from gold import releases
from gold.privacy import PrivacyFilter, last_part
from gold.store import cases
from tests.factories import AWAY, HERE, NEARLY, ballot, case, entry, fill, review, vote

KEY = "sk-or-v1-0123456789abcdef"
JUDGES = "".join(
    f'[[judges]]\nmodel = "m{n}"\nbase_url = "http://{host}/v1"\n'
    for n, host in enumerate(["gpu-box", "10.1.2.3:8080", "10.1.2.3:8080"])
)


def published(project, tmp_path):
    """The release's folder and the export's result. Both must hold the same records."""
    folder = Path(releasing.release(project)["path"])
    exported = export(project, tmp_path / "gold.jsonl")
    assert (tmp_path / "gold.jsonl").read_bytes() == (folder / "gold.jsonl").read_bytes()
    assert releasing.verify(folder)["ok"]
    return folder, exported


def test_no_name_path_host_or_key_is_published(project, tmp_path):
    project.settings_path.write_text(JUDGES)
    attributes = {"pose": "left", "createdBy": "Zainab", "from": "/home/zainab/a.xml"}
    box = Box("graffiti", HERE, attributes=attributes)
    summary = {
        "reviewer": {"name": "Bartholomew"},
        "annotator_id": "Marguerite",
        "source_annotations": [{"annotation_id": "Marguerite", "annotator": "Bartholomew"}],
        "judges": [{"model": "/home/zainab/m.gguf", "provider": "h.test:8000"}],
        "comment": "Zainab says so",
        "why": "Marguerite's box was tighter",
        "api_key": "hunter2hunter2",
        "replay_source": {"run_id": "r1", "file": "/home/zainab/runs/r1.jsonl"},
        "trail": [f"mailed bartholomew@example.org with {KEY}", r"C:\Users\zainab\x.json"],
    }
    raters = [
        {"id": "marguerite-1", "annotator": "Marguerite", "boxes": [box]},
        {"id": "zainab", "annotator": "u17", "boxes": [box]},
    ]
    gold = {"kind": "accepted", "boxes": [box], "edit_summary": summary}
    camera = {"model": "X1", "token": "hunter2", "stream": "rtsp://zainab:hunter2@h.test"}
    home = {"image": "/home/zainab/a.jpg", "sequence": "/home/zainab/v.mp4", "camera": camera}
    fill(
        project,
        case(key="agreed", annotations=raters, **home),
        case(key="imported", annotations=raters, gold=gold, image=f"https://h.test/b.jpg?k={KEY}"),
        case(key="reviewed", annotations=raters, image="c.jpg"),
        case([HERE], [NEARLY, AWAY], key="council"),
    )
    review(project, "reviewed", basis="annotator", basis_annotation="zainab", boxes=[box])
    answer = {"labels": {"graffiti": entry(p2="keep")}, "debug": f"/home/zainab/x {KEY}"}
    vote(project, "council", answer, answer)
    vote(project, "council", None, None, f"Zainab may not use {KEY}", outcome="refused")

    folder, exported = published(project, tmp_path)
    text = "".join(path.read_text() for path in folder.iterdir()).lower()
    private = "marguerite zainab bartholomew u17 hunter2 sk-or /home example. h.test gpu-box 10.1.2"
    for word in (*private.split(), 'a reviewer"', str(project.folder).lower()):
        assert word not in text
    agreed, council, imported, reviewed = releases.find(project.store).records()
    assert [r["image"] for r in (agreed, imported, reviewed)] == ["a.jpg", "b.jpg", "c.jpg"]
    assert agreed["boxes"][0]["attributes"] == {"pose": "left", "from": "a.xml"}
    assert (agreed["sequence"], agreed["camera"]["model"]) == ("v.mp4", "X1")
    assert imported["edit_summary"]["annotator_id"] == "rater-1"
    assert imported["edit_summary"]["replay_source"] == {"run_id": "r1", "file": "[path]"}
    assert (reviewed["kind"], reviewed["edit_summary"]["basis_annotation"]) == ("accepted", "2")
    providers = [judge["provider"] for judge in council["edit_summary"]["judges"]]
    assert providers == ["server-1", "server-2", "server-2"]
    assert exported["withheld"]["the field `token`"] == 1
    assert "the field token | 1 |" in text


def test_the_users_own_data_is_left_alone(project, tmp_path):
    attributes = {
        **{"road_user": "cyclist", "occluded_by": "bus", "instance_token": "6dd2cbf4c24b"},
        **{"token": "70aecbe9", "lighting": "night", "note": "seen at night", "owner": "council"},
        **{"worker": True, "mid": "/m/01g317", "text": "info@shop.example", "ratio": "3/4"},
    }
    box = Box("car", HERE, attributes=attributes, track_id="night-7")
    raters = [{"id": name, "annotator": name, "boxes": [box]} for name in ("night", "day")]
    fill(project, case(annotations=raters, image="night/0.png", sequence="night"))
    (tmp_path / "night").mkdir()
    (tmp_path / "night/0.png").write_bytes((project.folder / "images/1.png").read_bytes())
    folder, exported = published(project, tmp_path)
    record = json.loads((tmp_path / "gold.jsonl").read_text())
    assert (record["image"], record["sequence"]) == ("night/0.png", "night")
    assert (record["boxes"][0]["attributes"], record["boxes"][0]["track_id"]) == (
        attributes,
        "night-7",
    )
    assert exported["withheld"] == {}
    assert releasing.verify(folder, images=tmp_path)["ok"]


def test_a_person_has_one_pseudonym_everywhere_and_for_good(project, tmp_path):
    def pair(key, *names):
        return case(key=key, annotations=[{"id": n, "annotator": n, "boxes": []} for n in names])

    fill(project, pair("a", "yan", "zoe"))
    fill(project, pair("b", "abe", "zoe"))
    published(project, tmp_path)
    sources = [
        r["edit_summary"]["source_annotations"] for r in releases.find(project.store).records()
    ]
    assert [[s["annotator"] for s in one] for one in sources] == [
        ["rater-1", "rater-2"],
        ["rater-3", "rater-2"],
    ]
    assert cases.Pseudonyms(project.store)["abe"] == "rater-3"


def test_a_label_that_looks_like_a_path_stays(project):
    label = "/m/01g317"
    fill(project, case([(label, HERE)], []))
    vote(project, "street", *[{"labels": {label: entry(p1="keep")}}] * 2)
    assert releasing.verify(releasing.release(project)["path"])["ok"]
    assert next(releases.find(project.store).records())["labels"] == [label]


@pytest.mark.parametrize("namesake", ["council", "keep", "locked", "p1", "graffiti", "scripted"])
def test_a_released_record_is_unchanged_by_another_release(project, namesake):
    fill(project, case([HERE], [NEARLY, AWAY]))
    vote(project, "street", *[ballot(p2="keep")] * 3)
    releasing.release(project)
    (record,) = releases.find(project.store).records()
    gold = {name: record[name] for name in ("kind", "boxes", "agreement_at_gold", "edit_summary")}
    rater = {"id": "1", "annotator": namesake, "boxes": []}
    fill(project, Case(key="again", annotations=[rater], gold=gold), with_pictures=False)
    releasing.release(project)
    assert next(releases.find(project.store).records())["edit_summary"] == record["edit_summary"]


@pytest.mark.parametrize(
    ("location", "public"),
    [
        ("images/a.jpg", "images/a.jpg"),
        ("deepinfra/fp8", "deepinfra/fp8"),
        ("../../ada/a.jpg", "a.jpg"),
        (r"D:\ada\a.jpg", "a.jpg"),
        (r"\\server\ada\a.jpg", "a.jpg"),
        ("~/models/small.gguf", "small.gguf"),
        ("s3://ada:secret@bucket/a.jpg#x", "a.jpg"),
        ("https://h.test/a@2x.jpg?sig=1", "a@2x.jpg"),
        ("rtsp://ada:secret@h.test", "unnamed"),
    ],
)
def test_last_part(location, public):
    assert last_part(location) == public


def test_short_and_numeric_names_go_where_they_stand_for_people():
    data = {
        "ratings": {"a1": 4},
        "completed_by": 7,
        "raters": ["a1", "nobody"],
        "userId": 99,
        "n": "7",
    }
    assert PrivacyFilter({"7": "rater-1", "a1": "rater-2"}, [], ()).history(data) == {
        "ratings": {"rater-2": 4},
        "completed_by": "rater-1",
        "raters": ["rater-2"],
        "n": "7",
    }


@pytest.mark.parametrize(
    "field", ["annotator", "worker", "Reviewer Display Name", "approved_by", "pickedBy"]
)
def test_a_stranger_in_a_summarys_field_about_people_is_dropped(field):
    by_label = {"human_agreements": {"label_mapping": {"reviewer": "reviewer"}}}
    assert PrivacyFilter({}, [], {"reviewer"}).history({field: "Stranger"} | by_label) == by_label


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("copied from /home/ada/my scans/a.xml", "copied from a.xml"),
        (r"C:\Users\Ada Lee\a.xml", "a.xml"),
        ("file:///Users/ada/a.xml", "a.xml"),
        ("/home/ada", "[path]"),
        ("https://h.test/home/a.jpg?X-Amz-Signature=1", "a.jpg"),
        ("https://h.test/home/a.jpg?page=2", "https://h.test/home/a.jpg?page=2"),
        ("ask Ada@example.org or info@example.org", "ask rater-1 or info@example.org"),
        (KEY, "[key]"),
    ],
)
def test_text_in_an_attribute(text, public):
    box = {"attributes": {"text": text}}
    PrivacyFilter({"ada@example.org": "rater-1"}, [], ()).boxes([box])
    assert box["attributes"]["text"] == public


def test_a_named_provider_is_no_host():
    seat = Seat(model="qwen/qwen3.8-27b", provider="deepinfra/fp8")
    assert PrivacyFilter({}, [], (), [seat]).seat(seat) == seat


def test_a_cameras_address_and_tokens_go_in_any_form():
    camera = {"iso": 100, "feed": "https://cam.test/s3cr3t/live?s=1", "token": {"value": "abc"}}
    PrivacyFilter({}, [], []).image(image := {"camera": camera})
    assert image == {"camera": {"iso": 100, "feed": "[url]"}}


def test_what_marks_an_object_stays_unless_it_is_a_rater():
    boxes = [{"attributes": {"marked_by": "cone", "drawn_by": "horse", "tagged_by": "Ada"}}]
    PrivacyFilter({"ada": "rater-1"}, [], []).boxes(boxes)
    assert boxes[0]["attributes"] == {
        "marked_by": "cone",
        "drawn_by": "horse",
        "tagged_by": "rater-1",
    }


def test_a_judges_local_path_is_not_in_its_spot_checks(project, tmp_path):
    judges = JUDGES.replace('"m', '"/home/zainab/m')
    project.settings_path.write_text(f'agreement = "objects"\n{judges}')
    fill(project, case([HERE], [NEARLY, AWAY], key="council"))
    vote(project, "council", *[ballot(p2="keep")] * 3)
    (check,) = project.next_questions("Rosalind")
    project.answer(check, 1, "Rosalind")
    folder, _ = published(project, tmp_path)
    assert '"name": "m0"' in (folder / "manifest.json").read_text()
    files = (*folder.iterdir(), Path(project.report()["path"]))
    assert not any("zainab" in path.read_text() for path in files)
