"""Council deletes or replaces only the files that it made, and `remove` misses none of those."""

import io
import json
import shutil
import sqlite3
from hashlib import sha256
from pathlib import Path

import pytest
from fastapi import UploadFile
from PIL import Image

from council.errors import CouncilError
from council_app import Project
from council_app.demo import make_demo
from council_app.service import uploads
from gold.store import pictures, redactions
from tests.gold.formats.samples import Inputs, line, said

SAVED = Path(__file__).parents[2] / "saved"


def contents(folder):
    """Return every file's bytes, and None for each folder. The database is left out."""
    paths = [
        p for p in folder.rglob("*") if not p.name.startswith(("council.db", ".change", ".run"))
    ]
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() if p.is_file() else None for p in paths
    }


def write(path, content=b"mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def png(colour):
    Image.new("RGB", (400, 200), colour).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def delivery(project, folder, form="zip"):
    """Pack two labelled pictures into an archive in `folder`."""
    inputs = Inputs(project)
    for name, colour in {"secret": "red", "other": "blue"}.items():
        inputs.write(f"set/{name}.png", png(colour))
    inputs.write("set/a.jsonl", line("secret.png", said()) + line("other.png", said()))
    return Path(shutil.make_archive(folder / "ada", form, inputs.folder / "set"))


def upload(project, key, picture):
    cases = UploadFile(io.BytesIO(line(key, said()).encode()), filename="cases.jsonl")
    uploads.submit(project, cases, [UploadFile(io.BytesIO(picture), filename=key)], replace=True)


def test_the_users_files_in_archives_outlast_imports_and_removals(project):
    archives = project.folder / "archives"
    write(archives / "2024" / "contract.txt")
    (archives / "empty").mkdir()
    archive, before = delivery(project, archives, "gztar"), contents(project.folder)
    assert project.import_paths(archive, dry_run=True)["new"] == 2
    assert contents(project.folder) == before
    project.import_paths(archive)
    unpacked = pictures.path_of(project.store, "secret.png").parent
    assert sorted(contents(unpacked)) == ["other.png", "secret.png"]
    project.remove_images(["secret.png", "other.png"])
    assert contents(project.folder) == before


def test_what_the_user_adds_to_an_unpacked_folder_or_edits_there_is_theirs(project, tmp_path):
    project.import_paths(archive := delivery(project, tmp_path))
    edited = write(pictures.path_of(project.store, "secret.png"), png("green"))
    note = write(edited.with_name("note.txt"))
    project.import_paths(archive)
    assert project.remove_images(["secret.png", "other.png"])["pictures"] == [str(edited)]
    assert contents(note.parent) == {"secret.png": png("green"), "note.txt": b"mine"}


def test_archives_may_be_a_link_and_the_project_may_move(project, tmp_path):
    (tmp_path / "disk").mkdir()
    (project.folder / "archives").symlink_to(tmp_path / "disk")
    project.import_paths(delivery(project, tmp_path))
    project.close()
    with Project(project.folder.rename(tmp_path / "moved")) as moved:
        moved.remove_images("secret.png")
    assert [path.name for path in (tmp_path / "disk").glob("*/*")] == ["other.png"]


@pytest.mark.parametrize("folder", ["uploads", "archives", "archives/0123456789abcdef", "redacted"])
@pytest.mark.parametrize("name", ["a.png", sha256(png("red")).hexdigest()])
def test_remove_leaves_the_users_picture_in_any_folder(project, tmp_path, folder, name):
    original = write(project.folder / folder / name, png("red"))
    source = write(tmp_path / "a.jsonl", line("k", said(), image=name).encode())
    project.import_paths(source, images=original.parent)
    project.store.set("own files unrecorded", "yes")  # As after an upgrade.
    done = project.remove_images("k")
    assert (done["files"], done["pictures"], original.exists()) == ([], [str(original)], True)


def test_remove_takes_every_picture_that_was_uploaded_under_a_key(project):
    for key, colour in [("a", "red"), ("a", "green"), ("b", "blue"), ("b", "white")]:
        upload(project, key, png(colour))
        redactions.keep(
            project.store, pictures.current(project.store, key).pixels, ".png", colour.encode(), []
        )
    planned = project.remove_images("a", dry_run=True)["files"]
    assert len(planned) == 4
    assert project.remove_images("a")["files"] == planned
    assert set(contents(project.folder / "uploads").values()) == {png("blue"), png("white")}
    assert set(contents(project.folder / "redacted").values()) == {b"blue", b"white"}


@pytest.mark.parametrize("archive_is_gone", [False, True])
def test_an_earlier_formats_copies_are_known_by_proof(tmp_path, archive_is_gone):
    folder = shutil.copytree(SAVED / "format-2", tmp_path / "old")
    picture = write(tmp_path / "set" / "street-08.jpg", png("white"))
    shutil.make_archive(tmp_path / "ada", "zip", picture.parent)
    unpacked = f"archives/{sha256((tmp_path / 'ada.zip').read_bytes()).hexdigest()[:16]}"
    write(folder / unpacked / "street-08.jpg", picture.read_bytes())
    ours = [folder / unpacked / "street-08.jpg"]
    ours += [
        write(folder / "uploads" / sha256(png(c)).hexdigest(), png(c)) for c in ("red", "blue")
    ]
    theirs = [write(folder / name) for name in (f"{unpacked}/note.txt", f"uploads/{'0' * 64}")]
    with sqlite3.connect(folder / "council.db") as db:
        source = str(tmp_path / "ada.zip")
        db.execute("INSERT INTO sources (path, annotator, dialect) VALUES (?, '', '')", (source,))
        db.execute("REPLACE INTO origins VALUES ('street-08', 'ada', ?, NULL)", (source,))
        for key, path in zip(("street-08", "street-06"), ours, strict=False):
            db.execute(
                "UPDATE pictures SET path = ? WHERE key = ?", (str(path.relative_to(folder)), key)
            )
    db.close()
    if archive_is_gone:
        (tmp_path / "ada.zip").unlink()
    with Project(folder) as project:
        project.remove_images(["street-08", "street-06"])
    assert [path.exists() for path in ours + theirs] == [False] * 3 + [True] * 2


PAGES = ["report.html", "dry-run.html", "feedback/notes.html", "explanations/street-01.png"]


def test_remove_deletes_our_pages_and_not_the_users_of_the_same_names(demo, cli):
    for command in (["explain", "street-01"], ["raters", "feedback"], ["report"]):
        assert cli(*command, "-C", demo).code == 0
    with Project(demo) as project:
        project.remove_images("street-02", dry_run=True)
        project.estimate(preview=demo / "dry-run.html")
        assert len(project.remove_images("street-01")["files"]) > 4
        assert [*demo.rglob("*.html"), *demo.glob("explanations/*")] == []
        theirs = [write(demo / name.replace("01", "02")) for name in PAGES]
        write(demo / "cassettes" / "keys.jsonl", b'["street-02"]')
        assert cli("explain", "street-02", "-C", demo).code == 0
        done = project.remove_images("street-02")
    assert done["files"] == [str(demo / "explanations" / "street-02 (council).png")]
    assert done["other_files"] == sorted(map(str, theirs))
    assert {path.read_bytes() for path in theirs} == {b"mine"}
    assert (demo / "cassettes" / "keys.jsonl").read_bytes() == b'["street-02"]'


def test_a_project_of_the_users_in_calibration_is_left_alone(demo, cli):
    with Project.init(demo / "calibration") as theirs:
        theirs.import_paths(demo / "source" / "annotations.jsonl")
    write(demo / "calibration" / "redacted" / "a.png")
    before = contents(demo / "calibration")
    assert "Move your project" in cli("judges", "calibrate", "--dry-run", "-C", demo).err
    assert cli("remove", "street-01", "--yes", "-C", demo).code == 0
    assert contents(demo / "calibration") == before
    assert cli("status", "--json", "-C", demo / "calibration").json["images"] == 40


def test_a_second_demo_keeps_an_edited_file(demo):
    edited = demo / "source" / "cassette.jsonl"
    edited.write_bytes(text := edited.read_bytes() + b"\n")
    note = write(demo / "source" / "council.toml")
    make_demo(demo)
    assert (edited.read_bytes(), note.exists()) == (text, True)


def test_an_export_that_came_back_with_someones_work_is_not_replaced(demo, tmp_path):
    with Project(demo) as project:
        for options in ({"format": "coco"}, {"format": "label-studio"}, None):
            path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
            export = project.export if options else project.export_rework
            export(path, **(options or {}))
            content = json.loads(path.read_bytes())
            if isinstance(content, dict):
                content = dict(reversed(content.items()))
            path.write_text(json.dumps(content, separators=(",", ":")))
            with pytest.raises(CouncilError, match="did not make"):
                export(path, **(options or {}))
        case = {"key": "a", "annotations": [], "gold": {"ratings": {}, "agreement_at_gold": 1}}
        write(path, json.dumps(case, separators=(",", ":")).encode())
        with pytest.raises(CouncilError, match="did not make"):
            project.export(path)


@pytest.mark.parametrize(
    "command",
    [
        "import source/annotations.jsonl",
        "labels rename graffiti paint",
        "raters exclude rater-1",
        "remove street-01",
        "split",
        "audit gold",
        "judges calibrate --trials 5",
    ],
)
def test_a_dry_run_changes_no_file_and_no_gold(demo, cli, monkeypatch, command):
    monkeypatch.chdir(demo)
    with Project(demo) as project:
        before = contents(demo), list(project.gold()), project.history()
        assert cli(*command.split(), "--dry-run").code == 0
        assert (contents(demo), list(project.gold()), project.history()) == before
