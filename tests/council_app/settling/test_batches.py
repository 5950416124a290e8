"""Batches are loaded, settled and saved apart, and what others write in between is never lost."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from council import Box
from council_app.settling import Deriver, batches, refresh
from gold.store import ballots, cases, pictures, verdicts
from tests.factories import HERE, NEARLY, ballot, case, fill, review, vote

KEYS = [f"image-{n}" for n in range(6)]


def stored(project):
    return [verdicts.find(project.store, key) for key in KEYS], list(project.gold())


def settled_afresh(project):
    with project.store.writing():
        verdicts.unsettle_all(project.store)
    refresh(project)
    return stored(project)


def put(project, *images):
    with project.store.writing():
        for image in images:
            cases.put(project.store, image)


CHANGES = {
    "other boxes": lambda project: put(project, case([HERE], [], key=KEYS[0])),
    "a review": lambda project: review(project, KEYS[0], boxes=(Box("litter", HERE),)),
    "a rename": lambda project: project.rename_label("graffiti", "tag"),
    "a removal": lambda project: project.remove_images([KEYS[0]]),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_while_the_rules_run_is_not_overwritten(project, monkeypatch, change):
    fill(project, *(case([HERE], [NEARLY], key=key) for key in KEYS))
    untouched, apply_rules, pending = stored(project), batches._apply_rules, [change]

    def interrupted(context, batch):
        if pending:
            monkeypatch.setattr("gold.workers.BATCH", 100)  # Or the other thread would wait for us.
            with ThreadPoolExecutor() as other:
                other.submit(pending.pop(), project).result()
        return apply_rules(context, batch)

    monkeypatch.setattr("gold.workers.BATCH", 2)
    monkeypatch.setattr(batches, "_apply_rules", interrupted)
    after = settled_afresh(project)
    assert untouched != after == settled_afresh(project)


def test_ballots_are_found_under_another_key(project):
    fill(project, case([HERE], [], key="first"))
    vote(project, "first", *[ballot(p1="keep")] * 3)
    with project.store.writing():
        cases.put(project.store, case([HERE], [], key="copy"))
        pictures.locate(project.store, "copy", str(pictures.path_of(project.store, "first")))
    refresh(project)
    assert verdicts.find(project.store, "copy").method_id == "GT-004"


def test_any_character_may_be_in_a_key(project):
    keys = ["a", "a\0b", "é😀", '"']
    fill(project, *(case([HERE], [NEARLY], key=key) for key in keys), with_pictures=False)
    assert {record["key"] for record in project.gold()} == set(keys)
    assert project.release()["images"] == 4


def imported(project, tmp_path):
    """Import two disputed images with their pictures, as a user would, and settle them."""
    images = [case([HERE], [], key=key, image=f"{key}.png") for key in "ab"]
    for image, colour in zip(images, ("red", "blue"), strict=True):
        Image.new("RGB", (image.width, image.height), colour).save(tmp_path / image.image)
    (tmp_path / "cases.jsonl").write_bytes(b"\n".join(map(cases.encode, images)))
    project.import_paths(tmp_path / "cases.jsonl")
    refresh(project, pixels=True)
    return lambda: [verdicts.find(project.store, key).reasons for key in "ab"]


def test_no_picture_is_hashed_until_ballots_are_wanted(project, tmp_path):
    reasons = imported(project, tmp_path)
    assert reasons() == ["awaiting_ballots"] * 2
    assert [pictures.last_pixels(project.store, key) for key in "ab"] == [None, None]
    assert ballots.find_missing(project.store, project.seats).keys == ["a", "b"]
    assert verdicts.has_docket(project.store, Deriver(project)("b").shown.fingerprint)


def test_the_first_ballots_reach_an_image_whose_picture_was_not_hashed(project, tmp_path):
    reasons = imported(project, tmp_path)
    vote(project, "a", *[ballot(p1="keep")] * 3)
    assert reasons() == ["", "awaiting_ballots"]


def test_a_picture_that_goes_before_it_was_hashed_is_missed_and_found_again(project, tmp_path):
    reasons = imported(project, tmp_path)
    (tmp_path / "a.png").rename(tmp_path / "away")
    refresh(project, pixels=True)
    assert reasons() == ["image_missing", "awaiting_ballots"]
    (tmp_path / "away").rename(tmp_path / "a.png")
    refresh(project, pixels=True)
    assert reasons() == ["awaiting_ballots"] * 2
