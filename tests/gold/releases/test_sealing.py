import json
import shutil
import tracemalloc
from hashlib import sha256
from pathlib import Path

import pytest
from PIL import Image

from council import Box
from council.errors import ConflictError, CouncilError, InputError, NotFoundError
from council_app import Project, releasing
from gold import releases
from gold.releases import Release, card
from gold.store import cases, pictures, verdicts
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, review, vote
from tests.released import GOLD, every_route


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_release_holds_the_current_gold_and_says_what_it_left_out(project):
    sealed = releasing.release(every_route(project))
    release = releases.find(project.store)
    assert release.id == sealed["gold_id"] == release.folder.name
    assert [line.rstrip() for line in release.lines()] == list(verdicts.gold_lines(project.store))
    assert [record["key"] for record in release.records()] == GOLD
    assert list(sealed["methods"].values()) == [2, 1, 1, 1, 1, 1, 0, 0, 0, 0]
    assert sealed["left_out"] == {
        "unresolved": 1,
        "unusable": 1,
        "controls": 1,
        "reasons": {"undecided_proposal": 1},
    }
    assert b'"control"' not in b"".join(contents(release.folder).values())


def test_the_id_is_the_hash_of_a_plain_checksum_file(project):
    files = contents((sealed := releasing.release(every_route(project)))["path"])
    sums = files.pop("SHA256SUMS")
    assert sha256(sums).hexdigest().startswith(sealed["gold_id"])
    assert sums.decode().splitlines() == [
        f"{sha256(files[name]).hexdigest()}  {name}" for name in sorted(files)
    ]


def test_the_same_evidence_gives_the_same_bytes_elsewhere(project, tmp_path):
    first = releasing.release(every_route(project))
    assert releasing.release(project) == first | {"created": False}
    with Project.init(tmp_path / "other") as other:
        shutil.copy(project.settings_path, other.settings_path)
        shutil.copytree(project.cassettes, other.cassettes)
        fill(other, *reversed(list(cases.every(project.store))), with_pictures=False)
        with other.store.writing():
            for one in cases.every(project.store):
                pictures.locate(other.store, one.key, str(pictures.path_of(project.store, one.key)))
        drawn = [Box("graffiti", HERE)]
        review(other, "reviewed", basis="annotator", basis_annotation="1", boxes=drawn)
        assert contents(releasing.release(other)["path"]) == contents(first["path"])


def test_other_pixels_give_another_id(project):
    fill(project, case([HERE], [NEARLY]))
    before = releasing.release(project)["gold_id"]
    picture = pictures.path_of(project.store, "street")
    picture.write_bytes(picture.read_bytes() + b" ")
    assert releasing.release(project)["gold_id"] != before
    (image,) = releases.find(project.store).images()
    assert image.sha256 == sha256(picture.read_bytes()).hexdigest()


def test_ballots_are_sealed_for_the_same_pixels_and_not_for_others(project):
    picture = pictures.path_of(every_route(project).store, "council")
    picture.write_bytes(picture.read_bytes() + b" ")
    sealed = releasing.release(project)
    assert (sealed["methods"]["GT-004"], releasing.verify(sealed["path"])["ok"]) == (1, True)
    Image.new("RGB", (500, 500), "white").save(picture)
    assert releasing.release(project)["methods"]["GT-004"] == 0


def test_early_stopped_refused_and_replayed_ballots_verify(project):
    fill(project, *(case([HERE], [NEARLY, AWAY], key=key) for key in ("early", "refused")))
    keep = ballot(p2="keep")
    vote(project, "early", keep, keep, replay_source="an-earlier-run")
    vote(project, "refused", keep, keep)
    vote(project, "refused", None, None, json.dumps(keep), outcome="refused")
    assert releasing.verify(releasing.release(project)["path"])["images"] == 2
    sealed = releases.find(project.store).lines()
    assert [line.rstrip() for line in sealed] == list(verdicts.gold_lines(project.store))


def test_a_failure_leaves_nothing_behind(project, monkeypatch):
    def full_disk(manifest):
        raise OSError("No space left on device")

    monkeypatch.setattr(card, "render", full_disk)
    with pytest.raises(OSError, match="No space"):
        releasing.release(every_route(project))
    assert list(project.releases.iterdir()) == releases.ids(project.store) == []


def test_there_is_no_empty_release(project):
    with pytest.raises(CouncilError, match="no gold to release"):
        releasing.release(project)
    with pytest.raises(NotFoundError, match="no release yet"):
        releases.find(project.store)


def test_an_edited_release_is_neither_read_nor_overwritten(project):
    folder = Path(releasing.release(every_route(project))["path"])
    (folder / "gold.jsonl").write_text("{}\n")
    with pytest.raises(InputError, match="changed since it was sealed"):
        list(Release(folder).records())
    with pytest.raises(ConflictError, match="has been changed"):
        releasing.release(project)
    assert (folder / "gold.jsonl").read_text() == "{}\n"


def test_the_latest_is_the_one_sealed_last(project):
    first = releasing.release(every_route(project))["gold_id"]
    settings = project.settings_path.read_text()
    project.settings_path.write_text("same_objects = false\n" + settings)
    second = releasing.release(project)["gold_id"]
    assert releases.ids(project.store) == [first, second]
    project.settings_path.write_text(settings)
    releasing.release(project)
    assert releases.find(project.store).id == first
    assert releases.find(project.store, second[:8].upper()).id == second
    with pytest.raises(NotFoundError, match=first):
        releases.find(project.store, "nonsense")


def test_the_card_tells_of_the_methods_used_with_their_counts(project):
    text = contents(releasing.release(every_route(project))["path"])["README.md"].decode()
    assert "| GT-001: Raters agreed | 1 | 1 | 2 |" in text
    assert "| **All gold** | 6 | 1 | 7 |" in text
    assert "| scripted (a script, not a model) | 3 |" in text
    assert "| `accepted` | One rater's annotation, and changed nothing | 1 |" in text
    assert text.count("\n## GT-00") == 6


def test_the_card_leaves_out_unused_methods_and_keeps_labels_as_text(project):
    label = "<img src=x> | [a](b)\n# c"
    fill(project, case([(label, HERE)], [(label, HERE)]))
    text = contents(releasing.release(project)["path"])["README.md"].decode()
    assert r"| \<img src=x\> \| \[a\](b) \# c | 1 |" in text
    assert "GT-004" not in text


def test_sealing_and_verifying_hold_one_batch_at_a_time(project, monkeypatch):
    monkeypatch.setattr("gold.workers.BATCH", 10)

    def peak():
        tracemalloc.start()
        assert releasing.verify(releasing.release(project)["path"])["ok"]
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    def add(numbers):
        added = (case([HERE], [NEARLY], key=f"{n}-{'x' * 5000}") for n in numbers)
        fill(project, *added, with_pictures=False)

    add(range(20))
    releasing.release(project)
    small = peak()
    add(range(20, 420))
    assert peak() < small + 500_000
