"""A vendor's later deliveries: one person under two names, and the work of each import."""

import random
import shutil
from contextlib import suppress

import pytest
from filelock import FileLock

from council import Box
from council.errors import CouncilError, NotFoundError
from council_app import Project
from council_app.settling import refresh
from gold.store import cases, rater_names, verdicts
from tests import factories
from tests.gold.formats.samples import Inputs, noted

HEADER = "image,annotator,label,xmin,ymin,xmax,ymax,width,height\n"


@pytest.fixture
def inputs(project):
    return Inputs(project)


def deliver(inputs, name, *rows, **options):
    """Import rows such as "a ada 10": the image, the rater, and where their box starts."""
    lines = []
    for image, rater, x in map(str.split, rows):
        box = ",,,," if x == "-" else f"cat,{x},10,{int(x) + 80},90"
        lines.append(f"{image}.jpg,{rater},{box},900,200\n")
    return inputs.read(name, HEADER + "".join(lines), **options)


def work(inputs):
    return {
        key[0]: {a.annotator: a.boxes[0].xyxy[0] if a.boxes else None for a in case.annotations}
        for key, case in inputs.cases.items()
    }


def state(project):
    refresh(project)
    rows = project.list_raters()["raters"]
    return list(cases.every(project.store)), list(project.gold()), [r for r in rows if r["images"]]


def test_one_worker_under_two_ids_no_longer_outvotes_a_colleague(inputs, project):
    deliver(inputs, "1.csv", "a w7 10", "a bo -", "a w2 11", "b w7 10", "b bo 10")
    before = state(project)
    assert len(before[1]) == 2
    planned = project.rename_rater("w7", "w2", dry_run=True)
    assert state(project) == before
    assert project.rename_rater("w7", "w2") == planned | {"dry_run": False}
    assert (planned["merged"], planned["images"], planned["overlaps"]) == (True, 2, 1)
    assert work(inputs) == {"a": {"bo": None, "w2": 11}, "b": {"bo": 10, "w2": 10}}
    assert [record["key"] for record in project.gold()] == ["b.jpg"]
    assert {row["name"] for row in project.list_raters()["raters"]} == {"bo", "w2"}
    assert inputs.bring("1.csv")["unchanged"] == 2
    assert project.rename_rater("w2", "w7")["undone"]
    assert state(project) == before


@pytest.mark.parametrize(("old", "new"), [("1", "ada"), ("ada", "1")])
def test_the_later_work_counts_whichever_name_stays(inputs, project, old, new):
    deliver(inputs, "1.csv", "a ada 10", "b ada 10")
    deliver(inputs, "2.csv", "a 1 20")
    inputs.bring("1.csv")
    project.rename_rater(old, new)
    assert work(inputs) == {"a": {new: 20}, "b": {new: 10}}
    assert noted(deliver(inputs, "3.csv", "a ada 30", "b 1 40", "c 1 50"), "follow a rename")
    inputs.bring("2.csv")
    assert work(inputs) == {"a": {new: 30}, "b": {new: 40}, "c": {new: 50}}
    project.rename_rater(new, old)
    assert work(inputs) == {"a": {"1": 20, "ada": 30}, "b": {"1": 40, "ada": 10}, "c": {"1": 50}}


def test_a_plain_rename_keeps_the_gold_and_publishes_neither_name(inputs, project):
    worker = "0123456789abcdef0123"
    deliver(inputs, "1.csv", f"a {worker} 10", "a 12 11")
    gold, release = list(project.gold()), project.release()["gold_id"]
    for old, new in [(worker, "Ada"), ("ada", "ADA"), ("ADA", "Ada L"), ("Ada L", worker)]:
        project.rename_rater(old, new)
        assert verdicts.count_stale(project.store) == 0
        verdicts.unsettle_all(project.store)
        assert (list(project.gold()), project.release()["gold_id"]) == (gold, release)
        assert {row["name"] for row in project.list_raters()["raters"]} == {new, "12"}
    assert "Ada" not in str([change.summary for change in project.history()])


def test_a_review_and_an_exclusion_hold_across_a_merge(inputs, project):
    deliver(inputs, "1.csv", "a ada 10", "a bo 300", "a 1 500")
    factories.review(
        project,
        "a.jpg",
        basis="annotator",
        basis_annotation="ada",
        boxes=[Box("cat", (10, 10, 90, 90))],
    )
    steps = [
        lambda: project.rename_rater("ada", "1"),
        lambda: project.exclude_rater("ada"),
        lambda: project.rename_rater("1", "cy"),
        lambda: project.rename_rater("cy", "ada"),
    ]
    for step in steps:
        assert step()["set_aside"]["reviews"] == 0
        assert [box["xyxy"][0] for record in project.gold() for box in record["boxes"]] == [10]
    assert (cases.excluded(project.store), work(inputs)) == (["ada", "cy"], {"a": {"bo": 300}})


def test_replace_withdraws_the_persons_work_under_either_name(inputs, project):
    deliver(inputs, "1.csv", "a 1 10", "b 1 10", "b bo 10")
    project.rename_rater("1", "ada")
    deliver(inputs, "2.csv", "a ada 20", replace=True)
    assert work(inputs) == {"a": {"ada": 20}, "b": {"bo": 10}}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("nobody", "x", "there is no rater"),
        ("1", "x", "renamed already"),
        ("bo", "1", "a former name of 'ada'"),
        ("bo", " ", "another name"),
        ("bo", "bo", "has that name"),
        ("bo", "cy", "only one of"),
    ],
)
def test_a_rename_that_cannot_be_is_refused(inputs, project, old, new, cause):
    deliver(inputs, "1.csv", "a 1 10", "a bo 10", "a cy 10")
    project.rename_rater("1", "ada")
    project.exclude_rater("cy")
    with pytest.raises(CouncilError, match=cause):
        project.rename_rater(old, new)


def test_remove_erases_superseded_work_too(inputs, project):
    deliver(inputs, "1.csv", "secret ada 10", "secret 1 20")
    project.rename_rater("1", "ada")
    project.export_rework(inputs.folder / "tasks.json")
    project.remove_images("secret.jpg")
    assert b"secret" not in project.store.path.read_bytes()


def test_a_workers_decline_shows_in_the_list_of_one_import(inputs, project, cli):
    deliver(inputs, "may.csv", "a ada 10", "a bo 10", "a cy 10", "a di 10")
    deliver(inputs, "june.csv", "a ada 10", "b ada 400", "b bo 10", "b cy 10")
    here = "-C", project.folder
    f1 = [
        {
            r["name"]: r["f1"]
            for r in cli("raters", "list", "--import", n, "--json", *here).json["raters"]
        }
        for n in (1, 2)
    ]
    assert (f1[0]["ada"], f1[1]["ada"], "di" in f1[1]) == (1, 0, False)
    with pytest.raises(NotFoundError, match="no import"):
        project.list_raters(import_number=3)
    assert [change.paths for change in project.history()] == [
        [str(inputs.folder / name)] for name in ("may.csv", "june.csv")
    ]
    assert "june.csv" in cli("history", *here).out.replace("\n", "").replace(" ", "")


def test_several_raters_are_excluded_at_once_or_not_at_all(inputs, project, cli):
    deliver(inputs, "1.csv", "a ada 10", "a bo 10", "a cy 10", "b bo 10")
    here = "-C", project.folder
    assert cli("raters", "exclude", "ada", "nobody", *here).code == 2
    assert cases.excluded(project.store) == []
    assert "ada and bo are excluded" in cli("raters", "exclude", "ada", "rater-2", *here).out
    assert [change.images for change in project.history()[1:]] == [1, 2]
    assert cli("raters", "include", "ada", "bo", "cy", "--json", *here).json["images"] == 2
    assert "raters rename 'Bo B' bo" in cli("raters", "rename", "bo", "Bo B", *here).err


def test_after_one_raters_import_the_next_step_names_challenge(inputs, project, cli):
    for rater, is_named in {"ada": True, "bo": False}.items():
        path = inputs.write(f"{rater}.csv", f"{HEADER}a.jpg,{rater},cat,1,1,50,50,900,200\n")
        assert ("council challenge" in cli("import", path, "-C", project.folder).err) == is_named


@pytest.mark.parametrize("seed", range(6))
def test_any_renames_between_imports_can_be_undone(inputs, project, tmp_path, seed):
    rng, latest = random.Random(seed), {}
    with Project.init(tmp_path / "never renamed") as plain:
        for step in range(8):
            pairs = rng.sample(
                [(image, name) for image in "abc" for name in ("1", "2", "x", "y")], 3
            )
            rows = [f"{image} {name} {10 * step + n}" for n, (image, name) in enumerate(pairs)]
            deliver(inputs, f"{step}.csv", *rows)
            plain.import_paths(inputs.folder / f"{step}.csv")
            latest |= {pair: 10 * step + n for n, pair in enumerate(pairs)}
            old = rng.choice(rater_names.current(project.store))
            with suppress(CouncilError):
                project.rename_rater(old, rng.choice(["1", "2", "x", "y", "new"]))
            present, wanted = rater_names.present_names(rater_names.renames(project.store)), {}
            for (image, name), x in sorted(latest.items(), key=lambda item: item[1]):
                wanted.setdefault(image, {})[present.get(name, name)] = x
            assert work(inputs) == wanted
            assert {r["name"] for r in project.list_raters()["raters"]} >= set().union(
                *wanted.values()
            )
            project.export(tmp_path / "gold.jsonl")
        while present := rater_names.present_names(rater_names.renames(project.store)):
            project.rename_rater(*reversed(rng.choice(sorted(present.items()))))
        assert list(cases.every(project.store)) == list(cases.every(plain.store))


@pytest.mark.parametrize("excluded", [[], ["w7", "w2"]])
@pytest.mark.parametrize("new", ["w2", "Ada"])
def test_a_rename_goes_in_batches_and_is_finished_after_a_crash(
    inputs, project, monkeypatch, tmp_path, new, excluded
):
    deliver(inputs, "1.csv", *(f"{i} {who} 10" for i in "abc" for who in ("w7", "w2", "bo", "cy")))
    if excluded:
        project.exclude_rater(excluded)
    state(project)
    project.close()
    with Project(shutil.copytree(project.folder, tmp_path / "undisturbed")) as other:
        other.rename_rater("w7", new)
        wanted = state(other), cases.excluded(other.store)
    in_batches = project.store.write_in_batches

    def crash_after_one(items, write):
        if not cases.unfinished_rename(project.store):
            return in_batches(items, write)
        in_batches(items[:1], write)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(project.store, "write_in_batches", crash_after_one)
        project.rename_rater("w7", new)
    # While the command still holds its lock, reviewers work on images of both kinds.
    with FileLock(project.folder / ".change.lock"):
        assert ["w7" in work(inputs)[key] for key in "ab"] == [False, not excluded]
        assert all(project.explain(key) for key in inputs.cases)
        assert len(project.list_raters()["raters"]) >= 2
        assert project.status()["gold"]["images"] == 3
    assert (state(project), cases.excluded(project.store)) == wanted
