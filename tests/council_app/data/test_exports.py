import csv
import json
import os
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from council import Box
from council.errors import CouncilError
from council_app import Project
from council_app.data.export_files import write_folder
from council_app.data.exports import export
from council_app.data.imports import import_paths
from council_app.outputs import check_file
from council_app.releasing import release
from gold.formats.writers import EXPORTS, FORMATS, SUFFIXES, spool
from gold.formats.writers.base import ExportImage, GoldSet, cell, uncell
from gold.store import cases
from tests.factories import AWAY, HERE, case, fill
from tests.gold.formats.samples import near

ODD = ["=cmd()", "../x", 'a <b> & "c"', "no", "café, 猫"]
BOX = (10.25, 20, 110.5, 220)


def agreed(boxes, key, **fields):
    return case(boxes, boxes, key=key, **{"image": f"{key}.png"} | fields)


@pytest.fixture
def filled(project):
    unusable = agreed([], "unusable")
    reported = tuple(replace(a, report="unusable") for a in unusable.annotations)
    fill(
        project,
        agreed([(label, BOX) for label in ODD], "day/1", ratings=[{"naturalness": 4}] * 2),
        agreed([], "night/1"),
        case([HERE], [AWAY], key="disputed"),
        agreed([HERE], "control", population="control"),
        unusable.model_copy(update={"annotations": reported}),
    )
    return project


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("format_", [name for name in FORMATS if name != "huggingface"])
def test_an_export_imports_as_the_same_gold(filled, tmp_path, format_, packed):
    path = tmp_path / ("gold.zip" if packed else f"gold{SUFFIXES[format_]}".removesuffix(".zip"))
    exported = export(filled, path, format=format_)
    assert (exported["images"], exported["boxes"]) == (2, 5)
    assert exported["left_out"] == {"unresolved": 1, "unusable": 1, "controls": 1, "no_size": 0}
    with Project.init(tmp_path / "again") as again:
        import_paths(again, path, as_gold=True)
        gold = {
            c.image: [(b.label, b.xyxy) for b in c.gold.boxes] for c in cases.every(again.store)
        }
    assert gold == {"day/1.png": [(label, near(BOX)) for label in sorted(ODD)], "night/1.png": []}
    if not packed:
        written = b"".join(p.read_bytes() for p in (path, *path.rglob("*")) if p.is_file())
        assert b"GT-001" in written
        assert b"example.com" not in written


def test_gold_records_come_back_byte_for_byte(filled, tmp_path):
    export(filled, tmp_path / "a.jsonl.gz")
    export(filled, tmp_path / "a.jsonl")
    with Project.init(tmp_path / "again") as again:
        import_paths(again, tmp_path / "a.jsonl.gz")
        export(again, tmp_path / "b.jsonl")
    assert (tmp_path / "a.jsonl").read_bytes() == (tmp_path / "b.jsonl").read_bytes()


def test_names_appear_only_when_asked_for(project, tmp_path):
    one = agreed([HERE], "a")
    box = Box("graffiti", HERE, attributes={"by": "person1@example.com", "wet": True})
    signed = tuple(replace(a, boxes=(box,)) for a in one.annotations)
    fill(project, one.model_copy(update={"annotations": signed}))
    export(project, path := tmp_path / "gold.jsonl")
    record = json.loads(path.read_text())
    assert [s["annotator"] for s in record["edit_summary"]["source_annotations"]] == [
        "rater-1",
        "rater-2",
    ]
    assert record["boxes"][0]["attributes"] == {"by": "rater-1", "wet": True}
    export(project, path, names=True)
    assert '"annotator":"person1@example.com"' in path.read_text()


def test_coco_ids_start_at_one_and_never_move(filled, tmp_path):
    from pycocotools.coco import COCO

    export(filled, path := tmp_path / "gold.json", format="coco")
    first = COCO(path)
    assert (list(first.imgs), list(first.anns)) == ([1, 2], [1, 2, 3, 4, 5])
    assert (first.anns[1]["bbox"], first.anns[1]["area"]) == ([10.25, 20, 100.25, 200], 20050)
    fill(filled, agreed([("!first", HERE)], "a"))
    export(filled, path, format="coco")
    second = COCO(path)
    assert {n: image["key"] for n, image in second.imgs.items()} == {
        1: "day/1",
        2: "night/1",
        3: "a",
    }
    assert first.cats.items() < second.cats.items()


def test_a_release_is_exported_as_it_was_sealed(filled, tmp_path):
    sealed = release(filled)["gold_id"]
    fill(filled, agreed([HERE], "later"))
    exported = export(filled, tmp_path / "gold", format="yolo", release=sealed[:6])
    assert (exported["release"], exported["images"], exported["left_out"]["unresolved"]) == (
        sealed,
        2,
        1,
    )
    assert set(ODD) <= set(
        yaml.safe_load((tmp_path / "gold/data.yaml").read_text())["names"].values()
    )
    assert (tmp_path / "gold/images/val/day/1.png").is_file()


@pytest.mark.parametrize("format_", ["voc", "yolo"])
def test_each_image_gets_a_file_of_its_own_inside_the_folder(project, tmp_path, format_):
    names = [
        "../../x.png",
        "/etc/x.png",
        "A.png",
        "a.png",
        "a.jpg",
        "con.png",
        "b?:*.png",
        "é" * 300,
    ]
    fill(project, *(agreed([HERE], str(n), image=name) for n, name in enumerate(names)))
    export(project, tmp_path / "out" / "gold", format=format_)
    files = [p for p in (tmp_path / "out").rglob("*.*") if p.suffix in (".xml", ".txt")]
    own = {str(p).lower() for p in files if "ImageSets" not in p.parts}
    assert len(own) == len(names)
    assert [p.name for p in (tmp_path / "out").iterdir()] == ["gold"]


def test_voc_adds_the_one_back(project, tmp_path):
    project.settings_path.write_text("[import]\nvoc_one_based = true")
    fill(project, agreed([HERE], "a"))
    export(project, tmp_path / "gold", format="voc")
    text = (tmp_path / "gold/Annotations/a.xml").read_text()
    assert "<xmin>1</xmin><ymin>1</ymin><xmax>100</xmax>" in text


def test_a_spreadsheet_gets_no_formula(filled, tmp_path):
    export(filled, tmp_path / "gold.csv", format="csv")
    rows = list(csv.DictReader((tmp_path / "gold.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[1]["label"], rows[1]["naturalness"], rows[-1]["xmin"]) == ("'=cmd()", "4", "")


@given(st.text("'=+-@\t a"))
def test_the_guard_against_formulas_can_be_undone(text):
    assert uncell(cell(text)) == text
    assert not cell(text).lstrip(" ").startswith(("=", "+", "-", "@"))


def test_an_export_destroys_nothing(filled, tmp_path):
    source = tmp_path / "in" / "ada.jsonl"
    source.parent.mkdir()
    source.write_text(text := '{"key": "x", "annotations": [{"id": "1", "boxes": []}]}')
    import_paths(filled, source)
    for path, format_ in [
        (source, "jsonl"),
        (source.parent, "yolo"),
        (source.parent, "coco"),
        (filled.store.path, "csv"),
        (filled.cassettes / "run.jsonl", "jsonl"),
    ]:
        with pytest.raises(CouncilError):
            export(filled, path, format=format_)
    assert source.read_text() == text


def test_the_commands(cli, tmp_path):
    source, here = tmp_path / "all.csv", ("-C", tmp_path / "p")
    rows = ["a.jpg,ada,cat,1,1,9,9", "a.jpg,bo,cat,1,1,9,9", "a.jpg,bo,Cat,5,5,5,5"]
    source.write_text("\n".join(["image,rater,label,x1,y1,x2,y2", *rows]))
    imported = cli("import", source, *here)
    assert (imported.code, "Next:" in imported.err) == (0, True)
    assert "kept of 3 read" in imported.out
    assert "1 boxes: no area" in imported.out
    assert cli("import", source, "--json", *here).json["unchanged"] == 1
    assert cli("export", "-o", tmp_path / "g.jsonl", "--json", *here).json["images"] == 1
    no_size = cli("export", "--format", "yolo", "-o", tmp_path / "y", *here)
    assert (no_size.code, "needs their size" in no_size.err) == (1, True)
    for arguments in (
        ["import", "gone.csv"],
        ["export", "--format", "pdf"],
        ["import", source, "--as-gold"],
    ):
        failed = cli(*arguments, *here)
        assert (failed.code, failed.err.startswith("Error: ")) == (2, True)


def test_yolo_classes_never_move(filled, tmp_path):
    def classes(name):
        export(filled, tmp_path / name, format="yolo")
        return list(yaml.safe_load((tmp_path / name / "data.yaml").read_text())["names"].values())

    filled.settings_path.write_text('[labels]\nunused = "Nobody drew one."')
    first = classes("first")
    fill(filled, agreed([("!new", HERE)], "a"))
    assert classes("second") == [*first, "!new"]


@pytest.mark.parametrize(("redact", "copied"), [("false", True), ("true", False)])
def test_a_project_that_redacts_exports_no_original(demo, cli, tmp_path, redact, copied):
    settings = demo / "council.toml"
    settings.write_text(f"redact = {redact}\n{settings.read_text()}")
    (release,) = (demo / "releases").iterdir()
    cli("export", "--format", "yolo", "--release", release.name, "-o", tmp_path / "out", "-C", demo)
    labelled = len(list((tmp_path / "out").rglob("*.txt")))
    assert labelled > 0
    assert len(list((tmp_path / "out").rglob("*.jpg"))) == labelled * copied


def test_only_an_earlier_export_of_the_same_format_is_replaced(filled, tmp_path):
    for format_ in FORMATS:
        for name in {f"{format_}{SUFFIXES[format_]}", f"{format_}.zip"}:
            assert export(filled, tmp_path / name, format=format_)["images"] == 2
            assert export(filled, tmp_path / name, format=format_)["images"] == 2
    (tmp_path / "notes.json").write_text('{"images": [], "annotations": []}')
    for name in ("notes.json", "label-studio.json", "yolo.zip"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(CouncilError, match="did not make"):
            export(filled, tmp_path / name, format="coco")
        assert (tmp_path / name).read_bytes() == before


def test_no_input_is_replaced_even_if_it_is_an_export(filled, tmp_path):
    export(filled, source := tmp_path / "ada" / "instances.json", format="coco")
    with Project.init(tmp_path / "again") as again:
        import_paths(again, source.parent)
        (tmp_path / "link.json").symlink_to(source)
        for path in (source, tmp_path / "link.json"):
            with pytest.raises(CouncilError, match="imported from"):
                export(again, path, format="coco")
    with pytest.raises(CouncilError, match="picture's name"):
        export(filled, filled.folder / "images/1.png")
    with pytest.raises(CouncilError, match="imported from"):
        check_file(filled, filled.folder / "images/1.png", b"PNG")


def test_in_an_imported_project_folder_only_later_files_are_replaced(filled, tmp_path):
    export(filled, source := tmp_path / "here" / "labels.json", format="coco")
    os.utime(source, (0, 0))
    with Project.init(source.parent) as here:
        import_paths(here, source.parent, as_gold=True)
        with pytest.raises(CouncilError, match="imported from"):
            export(here, source, format="coco")
        for _ in range(2):
            assert export(here, source.with_name("gold.json"), format="coco")["images"] == 2


@pytest.mark.parametrize("format_", ["yolo", "voc", "labelme"])
def test_a_cut_file_fails_the_export(tmp_path, format_):
    boxes = [Box("b", (x, y, x + 9, y + 9)) for x in range(0, 490, 10) for y in range(0, 490, 10)]
    gold = GoldSet(lambda: [ExportImage("a", None, 500, 500, boxes=boxes)], {"b": 0})
    write = EXPORTS[format_].writer.write
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, before[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_folder(tmp_path / "out" / "gold", lambda path: write(gold, path))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert list((tmp_path / "out").iterdir()) == []


@pytest.mark.parametrize("format_", ["coco", "yolo"])
def test_others_can_write_during_an_export(filled, tmp_path, monkeypatch, format_):
    writer, wrote = EXPORTS[format_].writer, []

    def write_too(gold, target, write=writer.write):
        with closing(sqlite3.connect(filled.store.path, timeout=0)) as other:
            wrote.append(other.execute("BEGIN IMMEDIATE"))
        write(gold, target)

    monkeypatch.setattr(writer, "write", write_too)
    export(filled, tmp_path / "gold", format=format_)
    assert wrote


def test_a_large_export_goes_through_a_file_and_is_the_same(filled, tmp_path, monkeypatch):
    export(filled, tmp_path / "a.json", format="coco")
    monkeypatch.setattr(spool, "BOXES_IN_MEMORY", 0)
    export(filled, tmp_path / "b.json", format="coco")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


def test_coco_has_a_file_for_each_split(project, tmp_path):
    fill(project, agreed([HERE], "a"))
    export(project, path := tmp_path / "out" / "gold.json", format="coco")
    fill(project, agreed([("litter", HERE)], "b", split="train"))
    files = export(project, path, format="coco")["files"]
    assert sorted(map(str, path.parent.iterdir())) == files
    train, val = (
        json.loads((path.parent / f"gold_{s}.json").read_text()) for s in ("train", "val")
    )
    assert [(i["id"], i["key"]) for i in val["images"] + train["images"]] == [(1, "a"), (2, "b")]
    assert train["categories"] == val["categories"]
    export(project, path, format="coco", one_file=True)
    assert len(json.loads(path.read_text())["images"]) == 2


@pytest.mark.parametrize("format_", ["coco", "yolo", "voc", "cvat", "csv", "labelme"])
def test_splits_come_back(project, tmp_path, format_):
    given = {"a": "train", "b": "validation", "c": "test"}
    fill(project, *(agreed([HERE], key, split=split) for key, split in given.items()))
    export(project, tmp_path / "gold.zip", format=format_)
    with Project.init(tmp_path / "again") as again:
        import_paths(again, tmp_path / "gold.zip", as_gold=True)
        assert {Path(c.key).stem: c.split for c in cases.every(again.store)} == given


@pytest.mark.parametrize("format_", ["coco", "voc", "cvat", "labelme"])
def test_crowds_and_attributes_come_back(project, tmp_path, format_):
    boxes = [
        Box("a", HERE, crowd=True),
        Box(
            "a",
            AWAY,
            attributes={"wet": True, "occluded": True} if format_ != "voc" else {"wet": "very"},
        ),
    ]
    fill(project, case(key="a.png", annotations=[], gold={"kind": "accepted", "boxes": boxes}))
    assert export(project, tmp_path / "gold.zip", format=format_)["changed"] == {}
    with Project.init(tmp_path / "again") as again:
        import_paths(again, tmp_path / "gold.zip", as_gold=True)
        crowd, wet = cases.get(again.store, "a.png").gold.boxes
    assert (crowd.crowd, wet.crowd, wet.attributes) == (True, False, boxes[1].attributes)
    assert export(project, tmp_path / "yolo", format="yolo")["changed"] == {
        "crowds, written as plain boxes": 1,
        "boxes' attributes, left out": 1,
    }


def test_cvat_can_only_put_a_box_on_its_own_frame(project, tmp_path):
    frames = [
        agreed([HERE], f"{video}/frame_{n:06d}", image=None, sequence=video, frame=n)
        for video, n in [("gate", 5), ("gate", 40), ("yard", 5)]
    ]
    fill(project, *frames, agreed([HERE], "still"))
    everything, *files = export(project, tmp_path / "gold.xml", format="cvat")["files"]
    assert all(int(i.get("id")) >= 10**9 for i in ElementTree.parse(everything).iter("image"))
    roots = {Path(file).name: ElementTree.parse(file).getroot() for file in files}
    assert {
        name: [(i.get("id"), i.get("name")) for i in r.iter("image")] for name, r in roots.items()
    } == {
        "gold_images.xml": [("1000000000", "still.png")],
        "gold_gate.xml": [("5", "frame_000005"), ("40", "frame_000040")],
        "gold_yard.xml": [("5", "frame_000005")],
    }
    assert [name.text for name in roots["gold_images.xml"].iterfind(".//label/name")] == [
        "graffiti"
    ]
    assert roots["gold_images.xml"].find(".//tag") is None
    with Project.init(tmp_path / "again") as again:
        import_paths(again, files, as_gold=True)
        assert [c.key for c in cases.every(again.store)] == sorted(
            [*(c.key for c in frames), "still.png"]
        )


def test_a_hugging_face_folder_has_the_card_and_seals_nothing(filled, tmp_path):
    export(filled, tmp_path / "gold", format="huggingface")
    _, header, card = (tmp_path / "gold/README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(header)["configs"][0]["data_files"] == [
        {"split": "validation", "path": "validation/**"}
    ]
    assert "| **All gold** | 2 | 2 |" in card
    rows = list(
        map(json.loads, (tmp_path / "gold/validation/metadata.jsonl").read_text().splitlines())
    )
    assert all((tmp_path / "gold/validation" / row["file_name"]).is_file() for row in rows)
    assert [row["objects"]["bbox"][:1] for row in rows] == [[[10.25, 20, 100.25, 200]], []]
    assert list(filled.releases.iterdir()) == []


def test_status_and_export_agree_after_a_picture_changes(project, cli, tmp_path):
    fill(project, agreed([HERE], "a"), agreed([HERE], "b"), agreed([], "c", population="control"))
    Image.new("RGB", (50, 50)).save(project.folder / "images/1.png")
    here = "--json", "-C", project.folder
    assert cli("status", *here).json["gold"]["images"] == 1
    assert cli("export", "-o", tmp_path / "g.jsonl", *here).json["images"] == 1


def test_yolo_says_when_nothing_can_be_trained(filled, cli, tmp_path):
    said = cli("export", "--format", "yolo", "-o", tmp_path / "y", "-C", filled.folder).err
    assert "No image is in the split train" in said
    assert "council split" in said


def test_the_named_coco_file_holds_every_split_and_each_has_its_own(project, tmp_path):
    fill(project, agreed([HERE], "a", split="train"), agreed([HERE], "b"))
    files = export(project, tmp_path / "gold.json", format="coco")["files"]
    assert {
        Path(file).name: [(i["id"], i["key"]) for i in json.loads(Path(file).read_text())["images"]]
        for file in files
    } == {
        "gold.json": [(1, "a"), (2, "b")],
        "gold_train.json": [(1, "a")],
        "gold_val.json": [(2, "b")],
    }


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs /dev/fd")
@pytest.mark.parametrize("format_", ["jsonl", "yolo"])
def test_a_pipe_is_refused(filled, format_):
    reading, writing = os.pipe()
    with (
        os.fdopen(reading),
        os.fdopen(writing, "w"),
        pytest.raises(CouncilError, match=r"not a file|folder"),
    ):
        export(filled, f"/dev/fd/{writing}", format=format_)


def test_a_release_with_a_removed_image_is_exported_only_on_request(filled, tmp_path, cli):
    release, path = filled.release()["gold_id"], tmp_path / "old.jsonl"
    filled.remove_images(key := next(filled.gold())["key"])
    command = "export", "--release", release, "-o", path, "-C", filled.folder
    refused = cli(*command)
    assert (refused.code, key in refused.err, path.exists()) == (2, True, False)
    assert cli(*command, "--with-removed", "--json").json["images"] == 2
