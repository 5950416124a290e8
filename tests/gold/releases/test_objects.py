"""Sealing, verifying, the card and `diff`, for gold that was settled object by object."""

import json
import shutil
from pathlib import Path

import pytest

from council import Box
from council.cases import boxes_digest
from council.challenge import Challenge, Doubt
from council.rules import CURRENT
from council_app import Project, releasing
from council_app.settling import Deriver, refresh
from gold.releases import Release
from gold.store import answers, detectors
from gold.store.answers import NewAnswer
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, review, vote
from tests.gold.releases.test_verifying import named, rehash

SAVED = Path(__file__).parents[2] / "saved"


def keep(project, key):
    """Answer an image's first question with its first option."""
    question = Deriver(project)(key).verdict.questions[0]
    with project.store.writing():
        answers.add(project.store, [NewAnswer(key, question.answered((0,)))], "Rosalind")
    refresh(project)


@pytest.fixture
def filled(project):
    drawn = [Box("graffiti", HERE)]
    fill(
        project,
        case([HERE], [NEARLY], key="agreed"),
        case([HERE], [NEARLY, AWAY], key="answered"),
        case([HERE], key="checked"),
        case([HERE], [NEARLY, AWAY], key="council"),
        case([HERE], key="found"),
        case([HERE], [NEARLY], [], key="majority"),
    )
    check = Challenge(model="/home/ada/best.pt", checked=boxes_digest(drawn), unchecked=(0,))
    missed = {"detections": (Box("graffiti", AWAY, score=0.9),), "unchecked": ()}
    missed["doubts"] = (Doubt(kind="missed", detection=0, likelihood=0.9),)
    detectors.save_challenges(
        project.store, {"checked": check, "found": check.model_copy(update=missed)}
    )
    refresh(project)
    vote(project, "council", *[ballot(p2="keep")] * 3, sight_check="passed")
    keep(project, "answered")
    keep(project, "found")
    return project


def card(project):
    return " ".join(Path(releasing.release(project)["path"], "README.md").read_text().split())


def test_every_new_method_is_sealed_and_verifies(filled):
    sealed = Release(releasing.release(filled)["path"])
    assert releasing.verify(sealed.folder)["images"] == 6
    assert list(sealed.records()) == list(filled.gold())
    methods = [record["edit_summary"]["resolution"]["method_id"] for record in sealed.records()]
    assert methods == ["GT-001", "GT-010", "GT-011", "GT-004", "GT-010", "GT-009"]
    assert sealed.manifest["rules"] == CURRENT.model_dump(mode="json")
    text = "".join(path.read_text() for path in sealed.folder.iterdir())
    assert "Rosalind" not in text
    assert "/home" not in text


def test_exported_gold_imports_and_is_sealed_unchanged(filled, tmp_path):
    filled.export(tmp_path / "gold.jsonl")
    with Project.init(tmp_path / "again") as again:
        again.import_paths(tmp_path / "gold.jsonl")
        assert list(again.gold()) == list(filled.gold())
        assert releasing.verify(again.release()["path"])["ok"]
        assert "| best.pt | 2 |" in card(again)


def test_the_card_tells_of_each(filled):
    text = card(filled)
    for words in (
        "GT-009: Most raters agreed 1 image",
        "version `2.0.0`",
        "`answers`: 2 in all",
        "| best.pt | 2 |",
        "judges or a person accepted: 1.",
        "Unchecked: 1 box.",
        "No object that a rater drew was dropped unasked",
        "Each voting seat passed the sight check",
    ):
        assert words in text
    assert "first human" not in text


def test_the_card_says_what_was_not_checked_and_what_was_dropped(project):
    project.settings_path.write_text('agreement = "objects"\n[objects]\ndrop_below = 2')
    fill(
        project,
        case([HERE], [NEARLY], [HERE, AWAY], key="dropped"),
        case([HERE], [HERE], [HERE, AWAY], [HERE, AWAY], key="council"),
    )
    vote(project, "council", *[ballot(p2="keep")] * 3, sight_check="failed")
    text = card(project)
    assert "fewer than 2 raters drew were dropped unasked: 1 box." in text
    assert "not known to be independent" in text
    assert "after it failed the sight check" in text
    assert len(project.release()["caveats"]) == 3


@pytest.mark.parametrize(
    ("key", "old", "new"),
    [
        ("answered", '400.0],"support"', '399.0],"support"'),
        ("checked", '"unchecked":[0]', '"unchecked":[]'),
        ("checked", '"checked":"', '"checked":"0'),
        ("found", '"detection":0', '"box":5,"detection":0'),
        ("majority", "[2.0,2.0", "[4.0,2.0"),
    ],
)
def test_edited_evidence_names_its_image(filled, tmp_path, key, old, new):
    copy = shutil.copytree(releasing.release(filled)["path"], tmp_path / "copy")
    lines = (copy / "evidence.jsonl").read_text().splitlines(keepends=True)
    edited = [x.replace(old, new) if json.loads(x)["case"]["key"] == key else x for x in lines]
    (copy / "evidence.jsonl").write_text("".join(edited))
    rehash(copy)
    assert named(copy) == {key}


def test_a_release_is_checked_by_its_own_rules(filled, monkeypatch):
    folder = releasing.release(filled)["path"]
    for method in CURRENT.method_versions:
        monkeypatch.setitem(CURRENT.method_versions, method, "9.9.9")
    for release in (folder, *SAVED.glob("*/releases/*")):
        assert releasing.verify(release)["ok"]


def test_a_release_with_less_than_the_last_says_so(filled, cli):
    first = releasing.release(filled)["gold_id"]
    review(filled, "agreed", state="reopened")
    fill(filled, case([], [], key="new"))
    done = cli("release", "--json", "-C", filled.folder)
    assert done.json["lost"] == {"unresolved (reopened)": 1}
    assert "1 of the last release's 6 images is no longer gold" in done.err
    assert f"council diff {first[:8]}" in done.err


def test_diff_names_answers_and_splits(filled):
    fill(filled, case([HERE], [NEARLY, AWAY], key="later"))
    before = releasing.release(filled)["gold_id"]
    filled.split(train=1)
    with filled.store.writing():
        (agreed,) = Deriver(filled)("agreed").verdict.objects
        answers.add(filled.store, [NewAnswer("agreed", agreed.answered(()))], "Rosalind")
    releasing.release(filled)
    found = releasing.diff(filled, before)
    (change,) = found["history"]
    assert found["changed"][0]["what"] == ["−1 graffiti", "its split", "GT-001 became GT-010"]
    assert found["changed"][0]["why"] == [
        f"it was given a split (change {change['number']})",
        "a person answered a question",
    ]


def test_renames_exclusions_and_removals_are_sealed_and_cited(project, cli, tmp_path):
    here = ("-C", project.folder)
    fill(
        project,
        case([("litter", HERE)], [("litter", NEARLY)], key="renamed"),
        case([HERE], [NEARLY], [], key="spammed"),
        case([], [], key="taken down"),
    )
    before = releasing.release(project)["gold_id"]
    assert cli("labels", "rename", "litter", "a rubbish", *here).code == 0
    assert cli("raters", "exclude", "person3@example.com", *here).code == 0
    assert cli("remove", "taken down", "--yes", *here).code == 0
    text = card(project)
    assert "litter is now a rubbish" in text
    assert "excluded from every image: rater-3." in text
    assert releasing.verify(releasing.locate(project, None).folder)["ok"]
    found = releasing.diff(project, before)
    rename, exclude, remove = (change["number"] for change in found["history"])
    assert [
        row["why"] for kind in ("changed", "new_evidence", "removed") for row in found[kind]
    ] == [
        [f"litter was renamed a rubbish (change {rename})"],
        [f"rater-3 was excluded (change {exclude})"],
        f"it was removed (change {remove})",
    ]


def test_a_renamed_label_keeps_its_numbers(project, cli, tmp_path):
    here = ("-C", project.folder)

    def categories(**options):
        project.export(tmp_path / "gold.json", format="coco", **options)
        listed = json.loads((tmp_path / "gold.json").read_text())["categories"]
        return {category["name"]: category["id"] for category in listed}

    fill(project, *(case([(x, HERE)], [(x, HERE)], key=x) for x in ("Car", "bus", "car")))
    before = releasing.release(project)["gold_id"]
    assert categories() == {"Car": 1, "bus": 2, "car": 3}
    cli("labels", "rename", "Car", "car", *here)
    cli("labels", "rename", "car", "vehicle", *here)
    assert categories() == {"bus": 2, "vehicle": 3}
    assert categories(release=before) == {"Car": 1, "bus": 2, "car": 3}


def test_including_a_rater_again_gives_the_same_release(filled, cli):
    before = releasing.release(filled)["gold_id"]
    for verb in ("exclude", "include"):
        assert cli("raters", verb, "person2@example.com", "-C", filled.folder).code == 0
    assert releasing.release(filled)["gold_id"] == before
