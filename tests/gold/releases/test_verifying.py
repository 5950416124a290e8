import json
import random
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

from council.errors import InputError
from council_app import Project, releasing
from gold.store import pictures
from tests.factories import HERE, NEARLY, case, fill
from tests.released import GOLD, every_route


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    with Project.init(tmp_path_factory.mktemp("project")) as project:
        return Path(releasing.release(every_route(project))["path"])


@pytest.fixture
def copy(sealed, tmp_path):
    """Under a name that is no ID, so that only the content can give an edit away."""
    return shutil.copytree(sealed, tmp_path / "downloaded")


def lines(folder, name):
    return (folder / name).read_bytes().splitlines(keepends=True)


def edit(folder, name, key, old, new):
    rows, n = lines(folder, name), GOLD.index(key)
    assert old.encode() in rows[n]
    rows[n] = rows[n].replace(old.encode(), new.encode(), 1)
    (folder / name).write_bytes(b"".join(rows))


def resum(folder):
    names = sorted(path.name for path in folder.iterdir() if path.name != "SHA256SUMS")
    sums = [f"{sha256((folder / name).read_bytes()).hexdigest()}  {name}\n" for name in names]
    (folder / "SHA256SUMS").write_text("".join(sums))


def rehash(folder):
    """Make every hash fit the files as they are."""
    with (folder / "images.jsonl").open("w") as index:
        for record, evidence in zip(
            lines(folder, "gold.jsonl"), lines(folder, "evidence.jsonl"), strict=True
        ):
            image = {"key": json.loads(record)["key"], "sha256": json.loads(evidence)["sha256"]}
            for name, line in (("record", record), ("evidence", evidence)):
                image[name] = sha256(line).hexdigest()[:32]
            print(json.dumps(image), file=index)
    resum(folder)


def named(folder):
    result = releasing.verify(folder)
    assert not result["ok"]
    return {problem["key"] for problem in result["problems"]} - {None}


def test_a_copy_verifies_by_itself_and_so_does_a_mere_rehash(copy, sealed):
    result = releasing.verify(copy)
    assert (result["ok"], result["gold_id"], result["images"]) == (True, sealed.name, 7)
    rehash(copy)
    assert releasing.verify(copy)["ok"]


EDITS = {
    "a deciding vote": ("evidence.jsonl", "council", "keep", "reject_absent"),
    "a losing vote": ("evidence.jsonl", "council", "reject_absent", "keep"),
    "a vote in the record": ("gold.jsonl", "council", '"reject_absent"', '"keep"'),
    "a box that judges saw": ("evidence.jsonl", "council", "[2.0,2.0", "[2.0,2.5"),
    "a judged picture": ("evidence.jsonl", "council", '"sha256":"', '"sha256":"0'),
    "a gold box": ("gold.jsonl", "agreed", "100.0]", "101.0]"),
    "the first rater's box": ("evidence.jsonl", "agreed", "100.0]", "101.0]"),
    "the second rater's box": ("evidence.jsonl", "agreed", "[2.0,2.0", "[3.0,2.0"),
    "a rating": ("evidence.jsonl", "ratings", '"naturalness":2', '"naturalness":3'),
    "a review": ("evidence.jsonl", "reviewed", '"revision":1', '"revision":1,"unusable":true'),
    "imported gold": ("gold.jsonl", "imported", "100.0]", "99.0]"),
    "a method": ("gold.jsonl", "alias", "GT-003", "GT-001"),
    "a population": ("evidence.jsonl", "clean", '"trap"', '"control"'),
    "no longer a case": ("evidence.jsonl", "clean", '"width":500', '"width":-1'),
}


@pytest.mark.parametrize("cover_up", [lambda folder: None, resum, rehash])
@pytest.mark.parametrize(("name", "key", "old", "new"), EDITS.values(), ids=EDITS)
def test_an_edit_names_its_image_and_no_other(copy, name, key, old, new, cover_up):
    edit(copy, name, key, old, new)
    cover_up(copy)
    assert named(copy) == {key}


def test_it_says_what_differs(copy):
    edit(copy, "gold.jsonl", "agreed", "100.0]", "101.0]")
    rehash(copy)
    (problem,) = releasing.verify(copy)["problems"]
    assert problem["problem"].endswith("boxes[0].xyxy[3] should be 100.0, and is 101.0")


def test_any_changed_byte_fails_and_one_in_an_images_line_names_it(copy):
    rng = random.Random(0)
    for path in sorted(copy.iterdir()):
        whole = path.read_bytes()
        by_image = path.name in ("gold.jsonl", "evidence.jsonl", "images.jsonl")
        for at in [0, 9, 10, len(whole) - 1, *rng.sample(range(len(whole)), 25)]:
            other = rng.choice([b for b in b'\n"z0 \xff' if b != whole[at]])
            path.write_bytes(whole[:at] + bytes([other]) + whole[at + 1 :])
            found = named(copy)
            assert not by_image or GOLD[whole[:at].count(b"\n")] in found, (path.name, at)
        path.write_bytes(whole)


@pytest.mark.parametrize("name", ["gold.jsonl", "evidence.jsonl", "images.jsonl"])
@pytest.mark.parametrize(
    "order", [[0, 2, 3, 4, 5, 6], [0, 1, 1, 2, 3, 4, 5, 6], [0, 2, 1, 3, 4, 5, 6]]
)
def test_a_lost_repeated_or_moved_line_is_named(copy, name, order):
    rows = lines(copy, name)
    (copy / name).write_bytes(b"".join(rows[n] for n in order))
    resum(copy)
    assert {"alias"} <= named(copy) <= {"alias", "clean"}


def test_an_image_dropped_from_every_file_shows_in_the_counts(copy):
    for name in ("gold.jsonl", "evidence.jsonl"):
        (copy / name).write_bytes(b"".join(lines(copy, name)[1:]))
    (copy / "left_out.jsonl").write_bytes(b"")
    rehash(copy)
    files = [problem["file"] for problem in releasing.verify(copy)["problems"]]
    assert files == ["manifest.json", "left_out.jsonl"]


def test_another_policy_names_the_images_that_it_would_change(copy):
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["policy"]["pairs"] = []
    (copy / "manifest.json").write_text(json.dumps(manifest))
    resum(copy)
    assert named(copy) == {"alias"}


def test_a_consistent_forgery_has_another_id(copy, sealed):
    for name in ("gold.jsonl", "evidence.jsonl"):
        edit(copy, name, "clean", '"width":500', '"width":600')
    rehash(copy)
    assert releasing.verify(copy)["gold_id"] != sealed.name
    assert not releasing.verify(copy.rename(copy.with_name(sealed.name)))["ok"]


@pytest.mark.parametrize("later", ['{"format": 4}', '{"format": 2, "rules": {"version": 999}}'])
def test_a_missing_file_fails_and_a_later_format_or_rules_are_refused(copy, later):
    (copy / "manifest.json").write_text(later)
    resum(copy)
    with pytest.raises(InputError, match="Upgrade"):
        releasing.verify(copy)
    (copy / "evidence.jsonl").unlink()
    assert releasing.verify(copy)["problems"][0]["problem"] == "the file is missing"


def test_pictures_are_checked_when_their_folder_is_given(project):
    fill(project, *(case([HERE], [NEARLY], key=f"k{n}", image=f"{n}.png") for n in (1, 2, 3)))
    folder, images = releasing.release(project)["path"], project.folder / "images"
    assert releasing.verify(folder, images=images)["ok"]
    pictures.path_of(project.store, "k1").unlink()
    pictures.path_of(project.store, "k3").write_bytes(b"other")
    assert [p["key"] for p in releasing.verify(folder, images=images)["problems"]] == ["k1", "k3"]
