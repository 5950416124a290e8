import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from council import Box
from council.errors import CouncilError
from council_app import Project, releasing
from council_app.data.imports import import_cases
from council_app.settling.change_lock import one_at_a_time
from council_app.splitting import split
from gold.store import cases, history, pictures
from tests.factories import HERE, case, fill, review


def labelled(key, label="common", **fields):
    return case([(label, HERE)], [(label, HERE)], key=str(key), **fields)


def many(numbers):
    return [labelled(n, "rare" if n % 20 == 0 else "common") for n in numbers]


def splits_of(project):
    return {one.key: one.split for one in cases.every(project.store)}


def test_each_label_gets_the_shares(project):
    import_cases(project, many(range(200)))
    assert split(project)["splits"] == {"train": 160, "validation": 20, "test": 20}
    rare = Counter(name for key, name in splits_of(project).items() if int(key) % 20 == 0)
    assert rare == {"train": 8, "validation": 1, "test": 1}
    assert history.entries(project.store)[-1].action == "split"


def test_the_seed_decides_and_the_order_of_import_does_not(project, tmp_path):
    import_cases(project, many(range(50)))
    split(project)
    with Project.init(tmp_path / "other") as other:
        import_cases(other, many(reversed(range(50))))
        split(other)
        assert splits_of(other) == splits_of(project)
        split(other, seed=1, reset=True)
        assert splits_of(other) != splits_of(project)


def test_no_image_moves_as_the_project_grows(project):
    import_cases(project, many(range(50)))
    split(project)
    before = splits_of(project)
    import_cases(project, many(range(100)))
    result = split(project, seed=7)
    assert (result["assigned"], result["kept"], result["splits"]["test"]) == (50, 50, 10)
    assert before.items() < splits_of(project).items()


def test_imported_splits_are_kept(project):
    given = [labelled(n, split="train" if n < 2 else "validation") for n in range(10)]
    import_cases(project, [*given, *many(range(10, 20))])
    assert split(project)["kept"] == 10
    assert {one.key: one.split for one in given}.items() < splits_of(project).items()


def test_a_videos_frames_stay_together_and_later_ones_join_them(project):
    def frames(numbers):
        return [labelled(f"{v}/{n}", sequence=str(v), frame=n) for v in range(10) for n in numbers]

    import_cases(project, frames(range(5)))
    split(project)
    import_cases(project, frames(range(5, 8)))
    assert split(project)["splits"] == {"train": 64, "validation": 8, "test": 8}
    assert len({(key.split("/")[0], name) for key, name in splits_of(project).items()}) == 10


@pytest.mark.parametrize("how", ["bytes", "encoded again", "resized"])
def test_copies_of_a_picture_stay_together(project, how):
    fill(project, *(labelled(f"{n}{side}") for n in range(12) for side in "ab"))
    rng = np.random.default_rng(0)
    for n in range(12):
        first, second = (pictures.path_of(project.store, f"{n}{side}") for side in "ab")
        picture = Image.fromarray(rng.integers(256, size=(9, 9, 3), dtype="uint8")).resize(
            (500, 500)
        )
        picture.save(first, compress_level=0)
        if how == "bytes":
            shutil.copy(first, second)
        else:
            picture.resize((250, 250) if how == "resized" else (500, 500)).save(second, "JPEG")
    assert split(project, train=0.5, val=0.5)["grouped"] == 24
    given = splits_of(project)
    assert [given[f"{n}a"] for n in range(12)] == [given[f"{n}b"] for n in range(12)]
    assert Counter(given.values()) == {"train": 12, "validation": 12}


def test_a_resized_copy_of_a_12_bit_picture_is_recognised(project):
    fill(project, labelled("a"), labelled("b"))
    grey = np.random.default_rng(0).integers(300, 4000, size=(9, 9)).astype("float32")
    for key, side in (("a", 500), ("b", 250)):
        values = np.asarray(Image.fromarray(grey).resize((side, side), Image.Resampling.BILINEAR))
        Image.fromarray(values.astype("uint16")).save(pictures.path_of(project.store, key), "PNG")
    assert split(project)["grouped"] == 2


@pytest.mark.parametrize(("images", "wanted"), [(2, [1, 1, 0]), (3, [1, 1, 1]), (5, [3, 1, 1])])
def test_a_little_gold_still_reaches_each_split(project, images, wanted):
    fill(project, *(labelled(n, f"label {n}") for n in range(images)))
    assert list(split(project)["splits"].values()) == wanted


def test_many_rare_labels_do_not_bend_the_shares(project):
    fill(project, *(labelled(n, f"label {n}") for n in range(100)))
    train, *others = split(project)["splits"].values()
    assert 79 <= train <= 81
    assert all(9 <= images <= 11 for images in others)


def test_a_dry_run_changes_nothing_and_a_review_stands(project, cli):
    fill(project, *many(range(10)))
    review(project, "3", boxes=[Box("rare", HERE)])
    here = "-C", project.folder
    planned = cli("split", "--dry-run", "--json", *here).json["splits"]
    assert set(splits_of(project).values()) == {"validation"}
    assert cli("split", "--train", 0.8, "--val", 0.1, "--test", 0.1, *here).code == 0
    assert Counter(splits_of(project).values()) == planned
    assert cli("status", "--json", *here).json["methods"]["GT-005"] == 1


@pytest.mark.parametrize(
    "shares",
    [
        {"train": 80},
        {"train": 0.8, "val": 0.3},
        {"train": 0.5, "val": 0.1, "test": 0.1},
        {"test": float("nan")},
    ],
)
def test_shares_must_add_up(project, shares):
    with pytest.raises(CouncilError, match="add up to 1"):
        split(project, **shares)


def frames(videos, numbers, **fields):
    return [
        labelled(f"{v}-{n}", sequence=f"v{v}", frame=n, **fields) for v in videos for n in numbers
    ]


def exported(project):
    project.export(path := project.folder.parent / "gold.jsonl")
    return {one["key"]: one["split"] for one in map(json.loads, path.read_text().splitlines())}


def sealed(project):
    path = project.releases / project.release()["gold_id"] / "gold.jsonl"
    return {one["key"]: one["split"] for one in map(json.loads, path.read_text().splitlines())}


def listed(project):
    return {one["key"]: one["split"] for one in project.gold()}


def tabled(project):
    return {row["key"]: row["split"] for row in project.table("boxes")}


@pytest.mark.parametrize("read", [exported, sealed, listed, tabled])
def test_later_images_get_their_splits_before_any_gold_goes_out(project, read):
    import_cases(project, frames(range(10), range(2)))
    split(project, train=0.6, val=0.2)
    before = splits_of(project)
    import_cases(project, [*frames(range(10), [2]), *frames(range(10, 20), range(3))])
    after = read(project)
    assert before.items() < after.items()
    assert Counter(after.values()) == {"train": 36, "validation": 12, "test": 12}
    assert len({(key.split("-")[0], name) for key, name in after.items()}) == 20


def test_a_project_that_format_2_split_goes_on_by_the_shares_in_its_history(project):
    import_cases(project, many(range(10)))
    split(project, train=0.5, val=0.5, seed=3)
    project.store.set("split plan", "")
    import_cases(project, many(range(10, 20)))
    assert Counter(exported(project).values()) == {"train": 10, "validation": 10}
    assert project.history()[-1].summary.endswith("seed 3")


def test_a_split_that_was_cut_short_is_finished_before_an_export(project, monkeypatch):
    import_cases(project, many(range(20)))
    split(project)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(cases, "assign_splits", lambda *_: 1 / 0)
        split(project, train=0.5, val=0.5, reset=True)
    assert Counter(exported(project).values()) == {"train": 10, "validation": 10}


@pytest.fixture
def linked(project):
    """A later frame of the training video is also a copy of the test image."""
    fill(project, *frames([0], range(3), split="train"), labelled("still", split="test"))
    split(project)
    fill(project, *frames([0], [3, 4]), labelled("other"))
    shutil.copy(*(pictures.path_of(project.store, key) for key in ("still", "0-3")))
    return project


def test_a_later_image_that_links_two_splits_is_held_out(linked, caplog):
    before = splits_of(linked)
    assert exported(linked).keys() == sealed(linked).keys() == before.keys() - {"0-3"}
    assert "'0-3' goes with images in test and train" in caplog.text
    assert "In several splits" not in caplog.text
    release = linked.release()
    assert release["left_out"]["reasons"] == {"links_two_splits": 1}
    assert releasing.verify(release["path"])["ok"]
    again = split(linked)
    assert (again["held"], again["moved"]) == ({"0-3": ["test", "train"]}, 0)
    linked.remove_images("still")
    assert exported(linked)["0-3"] == "train"


@pytest.mark.parametrize(
    ("decision", "wanted"), [("together", ["train", "train"]), ("test", ["test", "test"])]
)
def test_the_user_decides_on_a_held_image(linked, cli, decision, wanted):
    exported(linked)
    assert "1 image that would link two splits" in cli("status", "-C", linked.folder).out
    assert cli("split", "--linked", "nowhere", "-C", linked.folder).code == 2
    assert cli("split", "--linked", decision, "-C", linked.folder).code == 0
    after = exported(linked)
    assert [after["0-3"], after["still"], after["0-0"]] == [*wanted, "train"]
    assert linked.status()["held_out"] == 0


def test_a_later_frame_that_states_another_split_than_its_videos_is_held(project):
    import_cases(project, frames([0], [0], split="train"))
    split(project)
    import_cases(project, frames([0], [1, 2], split="test"))
    assert exported(project) == {"0-0": "train"}


def test_a_stated_validation_split_is_kept_unless_every_image_states_it(project):
    import_cases(project, [labelled(n, split="validation") for n in range(20)])
    assert split(project, dry_run=True)["splits"]["train"] == 16
    import_cases(project, many(range(20, 100)))
    assert split(project)["kept"] == 20
    assert {splits_of(project)[str(n)] for n in range(20)} == {"validation"}


@pytest.mark.parametrize("group_by", ["video", "folder", r"match(\d)"])
def test_names_of_frames_need_a_grouping_which_holds_for_later_images(project, group_by):
    def named(numbers):
        return [labelled(f"match{v}/frame_{n:06d}.jpg") for v in range(10) for n in numbers]

    import_cases(project, named(range(3)))
    with pytest.raises(CouncilError, match="look like frames of videos"):
        split(project)
    assert split(project, group_by="none", dry_run=True)["grouped"] == 0
    assert split(project, group_by=group_by)["splits"]["test"] == 3
    import_cases(project, named(range(3, 6)))
    assert len({(key.split("/")[0], name) for key, name in exported(project).items()}) == 10


@pytest.mark.parametrize("name", ["a_frm{:05d}.jpg", "a.mp4#t={}.5.jpg", "a-mp4-{}.jpg"])
def test_other_tools_names_for_frames_are_known(project, name):
    import_cases(project, [labelled(name.format(n)) for n in range(3)])
    with pytest.raises(CouncilError, match="look like frames of videos"):
        split(project)


def test_later_frames_that_nothing_groups_stop_an_export(project):
    import_cases(project, many(range(10)))
    split(project)
    import_cases(project, [labelled(f"clip_frame_{n}.jpg") for n in range(3)])
    with pytest.raises(CouncilError, match="--group-by video"):
        exported(project)


def test_a_later_grouping_moves_no_earlier_image_until_asked(project):
    import_cases(project, [labelled(f"{v}/{n}") for v in range(2) for n in range(20)])
    split(project)
    before = splits_of(project)
    assert (len(split(project, group_by="folder")["divided"]), splits_of(project)) == (2, before)
    assert split(project, linked="together")["divided"] == []


@pytest.mark.parametrize(
    ("group_by", "cause"), [("(", "none of them"), ("folder", "fits no"), ("^", "in one group")]
)
def test_a_grouping_that_cannot_work_is_refused(project, group_by, cause):
    import_cases(project, many(range(3)))
    with pytest.raises(CouncilError, match=cause):
        split(project, group_by=group_by)


def test_a_picture_is_opened_again_only_when_it_has_changed(project, monkeypatch):
    fill(project, *many(range(3)))
    opened, open_picture = [], Image.open
    monkeypatch.setattr(
        Image, "open", lambda f, **how: opened.append(f.name) or open_picture(f, **how)
    )
    split(project, dry_run=True)
    split(project)
    (changed := pictures.path_of(project.store, "1")).touch()
    split(project)
    assert (len(opened), opened[-1]) == (4, str(changed))


def test_a_split_waits_for_other_changes(project):
    import_cases(project, many(range(10)))
    with ThreadPoolExecutor() as pool:
        with one_at_a_time(project):
            later = pool.submit(split, project)
            project.remove_images("3")
        assert later.result()["assigned"] == 9


def test_later_images_follow_the_shares_of_splits_that_the_files_stated(project):
    import_cases(
        project, [*frames(range(3), [0], split="train"), *frames([3], [0], split="validation")]
    )
    import_cases(project, [*frames(range(4), [1]), *many(range(8))])
    after = exported(project)
    assert Counter(after.values()) == {"train": 12, "validation": 4}
    assert (after["0-1"], after["3-1"]) == ("train", "validation")


def test_validation_images_that_come_second_and_state_nothing_stay_so(project):
    import_cases(project, [labelled("a", split="train"), labelled("b", split="test")])
    import_cases(project, many(range(4)))
    assert Counter(exported(project).values())["validation"] == 4


def test_an_export_warns_once_an_import_shows_that_a_video_was_divided(project, caplog):
    import_cases(project, [labelled(f"0-{n}") for n in range(10)])
    split(project)
    import_cases(project, frames([0], range(10)))
    exported(project)
    assert "In several splits: 1 group" in caplog.text


def test_a_split_project_that_has_lost_every_image_still_exports(project):
    import_cases(project, many([0]))
    split(project)
    import_cases(project, many([1]))
    project.remove_images(["0", "1"])
    assert exported(project) == {}
