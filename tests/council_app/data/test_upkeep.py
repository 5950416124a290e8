"""Renaming labels, excluding raters and removing images."""

import shutil

import pytest

from council.errors import CouncilError, NotFoundError
from council_app import Project
from council_app.data.exclusions import exclude_rater, include_rater
from council_app.data.imports import import_paths
from council_app.data.labels import list_labels, rename_label
from council_app.data.removal import remove_images
from council_app.settling import Deriver, refresh, removed_images
from gold.store import (
    answers,
    ballots,
    cases,
    history,
    holds,
    labels,
    pictures,
    questions,
    removal,
    verdicts,
)
from tests import factories
from tests.factories import AWAY, HERE, NEARLY, case, fill
from tests.gold.formats.samples import Inputs, left_out, line, said

NOTHING = {"reviews": 0, "answers": 0, "ballots": 0}
KEEP = factories.ballot(p1="keep")


@pytest.fixture
def worked(demo):
    """The demo, with ballots, a review and an answer."""
    with Project(demo) as project:
        factories.review(
            project, "street-06", boxes=cases.get(project.store, "street-06").raters[0].boxes
        )
        question = Deriver(project)("street-15").verdict.questions[0]
        with project.store.writing():
            answer = answers.NewAnswer("street-15", question.answered(question.options[0]))
            answers.add(project.store, [answer], "Ada")
        refresh(project)
        yield project


def derived(project):
    list(project.questions())  # This settles the images, and ranks the questions.
    store = project.store
    return list(verdicts.gold_lines(store)), verdicts.tallies(store), questions.counts(store)


def test_a_rename_settles_nothing_and_gives_what_settling_would(worked):
    before, store = derived(worked), worked.store
    for label in list_labels(worked)["labels"]:
        done = rename_label(worked, label["name"], f"new {label['name']}")
        assert (done["unsettled"], done["set_aside"], verdicts.count_stale(store)) == (
            0,
            NOTHING,
            0,
        )
    renamed = derived(worked)
    assert {x[:4] for record in worked.gold() for x in record["labels"]} == {"new "}
    verdicts.unsettle_all(store)
    assert derived(worked) == renamed
    assert renamed[1] == before[1]
    for label in list_labels(worked)["labels"]:
        rename_label(worked, label["name"], label["former_names"][0])
    assert derived(worked) == before


@pytest.mark.parametrize("spelt", ["graffiti", "paint"])
def test_later_imports_follow_a_rename_under_either_name(worked, spelt):
    rename_label(worked, "graffiti", "tag")
    rename_label(worked, "tag", "paint")
    before, source = derived(worked), worked.folder / "source" / "annotations.jsonl"
    source.write_text(source.read_text().replace('"graffiti"', f'"{spelt}"'))
    assert import_paths(worked, source)["unchanged"] == 40
    assert derived(worked) == before
    assert "paint" in labels.present(worked.store).keys() - {"graffiti", "tag"}


def test_a_rename_that_was_cut_short_is_finished_by_the_next_command(project, monkeypatch):
    fill(project, case([HERE], [HERE]))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(project.store, "write_in_batches", lambda *_: 1 / 0)
        rename_label(project, "graffiti", "paint")
    assert [(x["name"], x["gold_boxes"]) for x in list_labels(project)["labels"]] == [("paint", 1)]


def test_a_merge_unsettles_only_images_with_both_labels(project):
    project.settings_path.write_text('agreement = "images"\n[labels]\npaint = "Any paint."')
    both = case([HERE], [("paint", NEARLY)], key="both")
    fill(project, both, case([HERE], [], key="judged"), case([HERE], [NEARLY], key="agreed"))
    factories.vote(project, "judged", KEEP, KEEP, KEEP)
    assert rename_label(project, "graffiti", "paint", dry_run=True)["unsettled"] == 1
    assert project.policy.renames == {}
    done = rename_label(project, "graffiti", "paint")
    assert (done["merged"], done["images"], verdicts.stale(project.store, 9)) == (True, 3, ["both"])
    verdicts.unsettle_all(project.store)
    assert [record["labels"] for record in project.gold()] == [["paint"]] * 3


def test_a_rename_restores_reviews_that_renaming_the_files_set_aside(project):
    inputs = Inputs(project)
    inputs.read("a.jsonl", text := line("a", said()))
    factories.review(project, "a")
    inputs.read("a.jsonl", text.replace("cat", "feline"))
    assert list(project.gold()) == []
    rename_label(project, "cat", "feline")
    assert len(list(project.gold())) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nothing", "x", "there is no label"),
        ("graffiti", "x", "renamed already"),
        ("litter", "graffiti", "a former name of 'paint'"),
        ("litter", " ", "another name"),
    ],
)
def test_a_rename_that_cannot_be_is_refused(project, old, new, message):
    fill(project, case([HERE], [("litter", AWAY)]))
    rename_label(project, "graffiti", "paint")
    with pytest.raises(CouncilError, match=message):
        rename_label(project, old, new)


def test_excluding_keeps_reviews_and_including_restores_everything(worked):
    before, name = derived(worked), cases.get(worked.store, "street-06").raters[0].annotator
    told = exclude_rater(worked, name, dry_run=True)
    assert derived(worked) == before
    assert exclude_rater(worked, name.upper()) == told | {"dry_run": False}
    after = derived(worked)
    assert name not in {a.annotator for one in cases.every(worked.store) for a in one.annotations}
    assert Deriver(worked)("street-06").verdict.method_id == "GT-005"
    lost = sum(t.ballots for t in before[1]) - sum(t.ballots for t in after[1])
    assert told["set_aside"]["ballots"] == lost > 0
    import_paths(worked, worked.folder / "source" / "annotations.jsonl")
    assert derived(worked) == after
    include_rater(worked, told["pseudonym"])
    assert derived(worked) == before
    assert name not in str(history.entries(worked.store))


def test_a_review_that_started_from_an_excluded_rater_stands(project):
    fill(project, case([HERE], [AWAY]))
    factories.review(project, "street", basis="annotator", basis_annotation="1")
    exclude_rater(project, "person1@example.com")
    assert [record["kind"] for record in project.gold()] == ["authored"]
    with pytest.raises(NotFoundError, match="no rater 'nobody'"):
        exclude_rater(project, "nobody")


def holders(folder, text):
    """The files that hold the text, but for the user's own and those that never change."""
    files = [p for p in folder.rglob("*") if p.is_file() and p.name != "council.toml"]
    kept = [p for p in files if not {"source", "releases", "predictions"} & set(p.parts)]
    return [p.name for p in kept if text in p.name or text.encode() in p.read_bytes()]


def test_remove_leaves_no_trace_and_keeps_the_cost(worked, cli):
    store = worked.store
    judged = next(r["key"] for r in worked.gold() if verdicts.find(store, r["key"]).ballots)
    keys = [judged, "street-06", "street-15"]
    cli("explain", judged, "-C", worked.folder)
    worked.export(worked.folder.parent / "gold.json", format="coco")
    spent, pixels = ballots.spending(store), pictures.current(store, judged).pixels
    others = [record for record in worked.gold() if record["key"] not in keys]
    assert remove_images(worked, keys, dry_run=True)["reviews"] == 1
    assert "council.db" in holders(worked.folder, judged)
    done = remove_images(worked, keys)
    assert (len(done["releases"]), len(done["prediction_runs"]) > 0) == (1, True)
    assert [holders(worked.folder, key) for key in keys] == [[], [], []]
    assert not any(name.endswith(".jsonl") for name in holders(worked.folder, pixels))
    assert history.entries(store)[-1].key_hashes == list(map(history.key_hash, keys))
    for _ in range(2):
        assert (list(worked.gold()), ballots.spending(store)) == (others, pytest.approx(spent))
        for name in ballots.indexed(store):
            ballots.forget(store, name)
    assert worked.status()["images"] == 37


def test_a_removal_that_was_cut_short_is_finished_by_the_next_command(project, monkeypatch):
    fill(project, case([HERE], [], key="secret"), case([HERE], [], key="other"))
    factories.vote(project, "secret", KEEP, KEEP, KEEP)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(removed_images, "finish", lambda project: 1 / 0)
        remove_images(project, "secret")
    assert holders(project.folder, "secret")
    assert (project.status()["images"], holders(project.folder, "secret")) == (1, [])


def test_a_large_database_is_rewritten_only_once_the_reviewers_have_left(project, monkeypatch):
    fill(project, case([HERE], [], key="secret"), case([HERE], [], key="other"))
    monkeypatch.setattr(removal, "QUICK_TO_REWRITE", 0)
    holds.take(project.store, ada := holds.Holder("Ada"), ["other"])
    remove_images(project, "secret")
    project.status()
    assert (removal.pending(project.store), holders(project.folder, "secret")) == (([], [], []), [])
    holds.let_go(project.store, ada, "other")
    project.status()
    assert removal.pending(project.store) is None


def test_an_image_with_the_same_picture_keeps_the_ballots_that_it_shared(project):
    fill(project, case([HERE], [], key="secret"), case([HERE], [], key="twin"))
    shutil.copy(*(pictures.path_of(project.store, key) for key in ("secret", "twin")))
    refresh(project, pixels=True)
    factories.vote(project, "secret", KEEP, KEEP, KEEP)
    assert remove_images(project, "secret")["same_picture"] == ["twin"]
    assert [record["key"] for record in project.gold()] == ["twin"]
    assert holders(project.folder, "secret") == []


@pytest.mark.parametrize("name", ["day/secret.jpg", "secret", "renamed.jpg"])
def test_a_later_import_leaves_a_removed_image_out_and_says_so(project, name):
    inputs = Inputs(project)
    shutil.copy(inputs.picture("day/secret.jpg"), inputs.folder / "renamed.jpg")
    inputs.read("a.jsonl", line("k1", said(), image="day/secret.jpg"))
    remove_images(project, "k1")
    rows = "".join(f"{image},cat,1,1,9,9\n" for image in (name, "night/secret.png"))
    for row in rows.splitlines():
        ledger = inputs.read("bo.csv", f"image,label,xmin,ymin,xmax,ymax\n{row}")
        assert bool(left_out(ledger)) == row.startswith(f"{name},")
    assert list(inputs.cases) == ["night/secret.png"]
    assert inputs.bring("a.jsonl", restore=True)["new"] == 1


def test_remove_takes_an_archives_copy_and_a_later_import_does_not_leave_it(project):
    inputs = Inputs(project)
    for name, colour in {"secret": "red", "other": "blue"}.items():
        inputs.picture(f"set/{name}.jpg", colour=colour)
    inputs.write("set/a.jsonl", line("secret.jpg", said()) + line("other.jpg", said()))
    shutil.make_archive(inputs.folder / "set", "zip", inputs.folder / "set")
    inputs.bring("set.zip")
    remove_images(project, "secret.jpg")
    inputs.bring("set.zip")
    assert [p.name for p in project.folder.glob("archives/*/*")] == ["other.jpg"]


def test_the_commands(demo, cli):
    def run(*arguments):
        return cli(*arguments, "-C", demo)

    assert run("labels", "rename", "graffiti", "paint", "--json").json["merged"] is False
    assert "graffiti" in run("labels", "list").out
    assert run("raters", "exclude", "rater-1").code == run("raters", "include", "rater-1").code == 0
    refused = run("remove", "street-01")
    assert (refused.code, "--yes" in refused.err) == (2, True)
    assert run("remove", "street-01", "no-such-image", "--yes").code == 2
    assert "Still in these releases" in run("remove", "street-01", "--yes").out
    actions = [change["action"] for change in run("history", "--json").json["changes"]]
    assert actions == ["import", "rename", "exclude", "include", "remove"]
