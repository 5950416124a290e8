"""What importing again keeps, withdraws and sets aside."""

import json
import threading

import pytest

from council import Case
from council.errors import ConflictError, CouncilError, InputError
from council_app.data import imports
from council_app.settling import Deriver, refresh
from gold.store import cases, history, reviews, verdicts
from tests import factories
from tests.gold.formats.samples import HEADER, B, coco, line, noted, said

FAR = (300, 100, 340, 140)
KEEP = {"labels": {"cat": factories.entry(p1="keep")}}
NOTHING = {"reviews": 0, "answers": 0, "ballots": 0}


def table(images, shift=0, header=HEADER):
    return "\n".join([header, *(f"{n}.jpg,cat,{100 + shift},40,180,60" for n in images)])


def raters(inputs):
    return {key: [a.annotator for a in case.raters] for key, case in inputs.cases.items()}


def method(inputs, key="a"):
    return Deriver(inputs.project)(key).verdict.method_id


def two_boxes(id_, who, order=1):
    return said(id_, who, boxes=[{"label": "cat", "xyxy": xyxy} for xyxy in (B, FAR)[::order]])


@pytest.mark.parametrize("names", [("ada", "bo"), (None, None)], ids=["signed", "unsigned"])
@pytest.mark.parametrize("ids", [("2", "1"), ("91", "90")])
def test_the_same_boxes_in_another_order_or_under_other_ids_change_nothing(inputs, names, ids):
    inputs.read("a.jsonl", line("a", two_boxes("1", names[0]), said("2", names[1])))
    before = inputs.case
    again = line("a", said(ids[1], names[1]), two_boxes(ids[0], names[0], order=-1))
    assert inputs.read("b.jsonl", again)["unchanged"] == 1
    assert inputs.case == before


def test_a_review_is_set_aside_by_other_boxes_and_restored_with_its_own(inputs, caplog):
    inputs.write("a.jsonl", line("a", said("1", "ada"), said("2", "bo", FAR)))
    inputs.write("b.jsonl", line("a", said("1", "ada", (1, 1, 9, 9))))
    inputs.write("c.jsonl", line("a", said("7", "ada")))
    inputs.bring("a.jsonl")
    factories.review(inputs.project, "a", basis="annotator", basis_annotation="1")
    assert inputs.bring("b.jsonl", dry_run=True)["set_aside"]["reviews"] == 1
    assert (method(inputs), "would set aside 1 review" in caplog.text) == ("GT-005", True)
    assert inputs.bring("b.jsonl")["set_aside"]["reviews"] == 1
    assert method(inputs) == "GT-007"
    assert inputs.bring("c.jsonl")["set_aside"] == NOTHING
    review = reviews.latest(inputs.project.store, "a")
    assert (method(inputs), review.revision, review.basis_annotation) == ("GT-005", 1, "7")


def test_each_state_of_an_image_keeps_its_own_review(inputs):
    for n, xyxy in enumerate((B, FAR)):
        inputs.read(f"{n}.jsonl", line("a", said("1", "ada", xyxy)))
        factories.review(inputs.project, "a", ratings={"naturalness": n + 1})
    inputs.bring("0.jsonl")
    assert reviews.latest(inputs.project.store, "a").ratings == {"naturalness": 1}
    factories.review(inputs.project, "a", state="reopened")
    assert method(inputs) == "GT-007"


@pytest.fixture
def judged(inputs):
    inputs.picture("a.jpg")
    inputs.read("a.jsonl", line("a", said("1", "ada"), said("2", "bo", None), image="a.jpg"))
    refresh(inputs.project)
    factories.vote(inputs.project, "a", KEEP, KEEP, KEEP)
    return inputs


def test_ballots_are_counted_before_they_are_set_aside(judged):
    assert judged.read("b.jsonl", line("a", said("1", "ada", FAR)))["set_aside"]["ballots"] == 3
    assert method(judged) == "GT-007"


def test_other_pixels_are_counted_too(judged):
    judged.picture("a.jpg", colour="red")
    assert judged.bring("a.jsonl")["set_aside"]["ballots"] == 3


def test_an_unrelated_files_description_unsettles_nothing(judged):
    other = coco({}, images=["z.jpg"], categories=["cat", "dog"])
    for category in other["categories"]:
        category["description"] = "An animal."
    assert noted(judged.read("other.json", other), "definitions not taken over") == 1
    assert verdicts.stale(judged.project.store, 9) == ["z.jpg"]
    assert (method(judged), judged.project.policy.labels) == ("GT-004", {"dog": "An animal."})


def test_replace_withdraws_only_that_persons_work(inputs):
    inputs.read("ada.csv", table("123"))
    inputs.read("bo.csv", table("123", 9))
    ledger = inputs.read("fixed.csv", table("12", 3), annotators=["ada"], dry_run=True)
    assert (ledger["withdrawn"], noted(ledger, "--replace withdraws")) == (0, 1)
    ledger = inputs.bring("fixed.csv", annotators=["ada"], replace=True)
    assert raters(inputs) == {"1.jpg": ["ada", "bo"], "2.jpg": ["ada", "bo"], "3.jpg": ["bo"]}
    assert ledger["withdrawn"] == 1


def test_a_few_corrections_do_not_pass_for_all_of_a_persons_work(inputs):
    inputs.read("ada.csv", table(range(30)))
    with pytest.raises(CouncilError, match="would withdraw 28 annotations by 'ada'"):
        inputs.read("few.csv", table("12", 3), annotators=["ada"], replace=True)
    assert inputs.bring("few.csv", annotators=["ada"], replace=True, yes=True)["withdrawn"] == 28


def test_what_was_deleted_from_a_corrected_file_is_withdrawn(inputs):
    header = f"{HEADER},annotator"
    rows = [f"{n}.jpg,cat,100,40,180,60,{who}" for n in "12" for who in ("ada", "bo")]
    inputs.read("all.csv", "\n".join([header, *rows]))
    assert inputs.read("all.csv", "\n".join([header, *rows[:3]]))["withdrawn"] == 1
    assert raters(inputs) == {"1.jpg": ["ada", "bo"], "2.jpg": ["ada"]}


@pytest.mark.parametrize(("images", "who"), [("456", "ada"), ("123", "bo")])
def test_another_batch_under_the_same_path_withdraws_nothing(inputs, images, who):
    inputs.read("export.csv", table("123"), annotators=["ada"])
    ledger = inputs.read("export.csv", table(images, 9), annotators=[who])
    assert (ledger["withdrawn"], noted(ledger, "another batch")) == (0, 3)


def test_a_picture_is_exchanged_only_with_all_its_annotations(inputs):
    for name in ("ada", "bo"):
        inputs.write(f"{name}.csv", table("1"))
    inputs.picture("old/1.jpg")
    inputs.picture("new/1.jpg", colour="red")
    inputs.bring("ada.csv", "bo.csv", images="old")
    with pytest.raises(InputError, match="different pictures"):
        inputs.bring("ada.csv", images="new", replace=True)
    assert inputs.bring("ada.csv", "bo.csv", images="new", replace=True)["unchanged"] == 1


def test_a_file_keeps_the_split_that_was_assigned(inputs):
    inputs.read("a.jsonl", line("a", said(), split="test") + line("b", said(), split="test"))
    with inputs.project.store.writing():
        cases.assign_splits(inputs.project.store, {"a": "train"})
    inputs.bring("a.jsonl")
    inputs.read("a.jsonl", line("a", said()) + line("b", said()))
    assert [case.split for case in inputs.cases.values()] == ["train", "test"]


def during_import(inputs, monkeypatch, meanwhile):
    """Run `meanwhile` on another connection, after an import has read its files."""
    withdraw = imports.withdraw

    def interrupted(*arguments, **options):
        def other():
            inputs.project.store.db.execute("PRAGMA busy_timeout = 0")
            meanwhile()

        (thread := threading.Thread(target=other)).start()
        thread.join()
        withdraw(*arguments, **options)

    monkeypatch.setattr(imports, "withdraw", interrupted)
    return inputs.read("b.jsonl", line("a", said("1", "ada", FAR)) + line("b", said()))


def test_a_reviewer_saves_while_an_import_reads(inputs, monkeypatch):
    inputs.read("a.jsonl", line("a", said("1", "ada")) + line("c", said()))
    during_import(inputs, monkeypatch, lambda: factories.review(inputs.project, "c"))
    assert (method(inputs, "c"), list(inputs.cases)) == ("GT-005", ["a", "b", "c"])


def test_an_import_never_overwrites_a_change_made_meanwhile(inputs, monkeypatch):
    inputs.read("a.jsonl", line("a", said("1", "ada")))
    with pytest.raises(ConflictError, match="nothing was imported"):
        during_import(
            inputs, monkeypatch, lambda: cases.assign_splits(inputs.project.store, {"a": "test"})
        )
    assert (inputs.case.split, inputs.drawn) == ("test", [("cat", B)])


def test_a_dry_run_changes_nothing_and_makes_no_project(inputs, cli, tmp_path):
    path = inputs.write("ada.csv", table("12"))
    for folder in (inputs.project.folder, tmp_path / "none"):
        assert cli("import", path, "--dry-run", "--json", "-C", folder).json["new"] == 2
    assert (inputs.cases, history.entries(inputs.project.store)) == ({}, [])
    assert not (tmp_path / "none").exists()


def test_an_image_is_merged_across_batches_of_the_staging_tables(inputs, monkeypatch):
    monkeypatch.setattr("gold.store.staging.BATCH", 2)
    for who, xyxy in {"ada": B, "bo": FAR}.items():
        inputs.write(f"{who}.jsonl", "".join(line(k, said("1", who, xyxy)) for k in "abcde"))
    assert inputs.bring("ada.jsonl", "bo.jsonl")["new"] == 5
    assert set(map(tuple, raters(inputs).values())) == {("ada", "bo")}


def test_a_shape_survives_clipping_and_merging(inputs):
    ring = [[-20, 10], [90, 10], [40, 300]]
    drawn = said("1", "ada", boxes=[{"label": "cat", "polygon": [ring]}])
    inputs.read("a.jsonl", line("a", drawn))
    inputs.read("b.jsonl", line("a", said("2", "bo"), width=400, height=200))
    box = inputs.boxes[0]
    assert (box.xyxy, json.loads(json.dumps(box.polygon))) == ((0, 10, 90, 200), [ring])


def test_reference_labels_are_joined_and_not_stored(inputs):
    inputs.read("a.jsonl", line("a", said(), image="1.jpg", width=150, height=99))
    before = inputs.cases
    found = imports.read_reference(inputs.project, inputs.write("expert.csv", table("12")))
    (annotation,) = Case.model_validate_json(found.cases["a"]).annotations
    assert (annotation.boxes[0].xyxy, found.unknown) == ((100, 40, 150, 60), ["2.jpg"])
    assert inputs.cases == before


def test_a_reference_of_another_size_never_gives_the_projects_own_boxes(inputs):
    inputs.picture("a.jpg")
    inputs.read("ada.json", coco({}))
    path = inputs.write("expert.json", coco({}, size=(800, 400)))
    with pytest.raises(CouncilError, match="none of the reference's images"):
        inputs.project.compare(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [("ada.csv", table("1")), ("a.jsonl", line("1.jpg", said()))],
    ids=["csv", "jsonl"],
)
def test_a_file_with_no_sizes_is_not_fitted_to_a_picture_that_was_halved(inputs, name, text):
    inputs.picture("1.jpg")
    inputs.read(name, text, as_gold=True)
    inputs.picture("1.jpg", size=(200, 100))
    assert inputs.bring(name, as_gold=True)["unchanged"] == 1
    assert list(inputs.project.gold()) == []
    inputs.bring(name, as_gold=True, replace=True)
    assert [record["width"] for record in inputs.project.gold()] == [200]
