from council import Box
from council_app import releasing
from gold.store import cases, pictures
from tests.factories import AWAY, HERE, NEARLY, case, fill, review, vote
from tests.released import REJECT, every_route

KINDS = ("changed", "nudged", "new_evidence")


def test_each_difference_has_its_cause(project):
    before = releasing.release(every_route(project))["gold_id"]
    review(project, "split", boxes=[Box("graffiti", AWAY)])
    review(project, "reviewed", state="reopened")
    review(project, "agreed", boxes=[Box("litter", HERE)], ratings={"naturalness": 3})
    vote(project, "council", REJECT, preferred=True)
    fill(project, case([], [], key="new"), case([NEARLY], [HERE], key="ratings"))
    pictures.path_of(project.store, "clean").write_bytes(b"other pixels")
    releasing.release(project)

    found = releasing.diff(project, before)
    assert [(row["key"], row["why"]) for row in found["added"] + found["removed"]] == [
        ("new", "it is new, or was a control"),
        ("split", "it was unresolved (undecided_proposal)"),
        ("reviewed", "it is now unresolved (reopened)"),
    ]
    assert {row["key"]: (row["what"], row["why"]) for row in found["changed"]} == {
        "agreed": (
            ["1 graffiti relabelled litter", "naturalness None became 3", "GT-001 became GT-005"],
            ["a person reviewed it"],
        ),
        "clean": (["its picture"], ["its picture changed"]),
        "council": (["−1 graffiti"], ["its ballots changed"]),
        "ratings": (
            ["naturalness 2 became None", "1 graffiti nudged", "GT-002 became GT-001"],
            ["its annotations changed"],
        ),
    }
    assert (found["unchanged"], found["settings"]) == (2, [])


def test_real_changes_are_told_from_nudges_and_from_the_same_gold(project, cli):
    moved, narrow = (6, 0, 106, 100), (0, 0, 30, 100)
    later = {"same": [HERE], "nudged": [moved], "redrawn": [narrow], "other": [AWAY]}
    fill(project, *(case([HERE], [HERE], key=key) for key in later))
    releasing.release(project, name="v1")
    fill(project, *(case(boxes, boxes, boxes, key=key) for key, boxes in later.items()))
    releasing.release(project, name="v2")

    result = releasing.diff(project, "v1", "v2")
    assert {kind: {row["key"]: row["what"] for row in result[kind]} for kind in KINDS} == {
        "changed": {"other": ["+1 graffiti", "−1 graffiti"], "redrawn": ["1 graffiti redrawn"]},
        "nudged": {"nudged": ["1 graffiti nudged"]},
        "new_evidence": {"same": []},
    }
    printed = cli("diff", "v1", "-C", project.folder).out
    assert printed.index("redrawn") < printed.index("nudged")
    assert "2 changed, 0 removed, 0 added, 1 only nudged, 1 unchanged (1 of them" in printed


def test_a_name_stands_for_one_release_for_good(project, cli, monkeypatch):
    fill(project, case([HERE], [NEARLY]))
    first = releasing.release(project)
    assert releasing.release(project, name="v1") == first | {"names": ["v1"], "created": False}
    fill(project, case([], [], key="later"))
    for refused in ("v1", "V1", "latest", "", "a/b", first["gold_id"]):
        assert cli("release", "--name", refused, "-C", project.folder).code == 2
    assert len(releasing.list_releases(project)) == 1

    monkeypatch.chdir(project.folder)
    assert cli("export", "--release", "v1", "--format", "voc", "-o", "v1").code == 0
    assert cli("verify", "v1", "--json").json["gold_id"] == first["gold_id"]
    assert first["sealed_at"][:10] in cli("release", "--list").out


def test_a_changed_setting_is_the_cause(project):
    before = releasing.release(every_route(project))["path"]
    project.settings_path.write_text("same_objects = false\n")
    found = releasing.diff(None, before, releasing.release(project)["path"])
    assert found["settings"] == ["accepted pairs", "same_objects"]
    assert [row["key"] for row in found["removed"]] == ["alias"]
    (council,) = [row for row in found["changed"] if row["key"] == "council"]
    assert council["after"] == "GT-001"
    assert council["why"] == ["the settings changed: accepted pairs, same_objects"]


def test_a_new_rater_renumbers_nobody(project):
    before = releasing.release(every_route(project))["gold_id"]
    with project.store.writing():
        cases.add_raters(project.store, ["Aaron"])
    assert releasing.release(project)["gold_id"] == before
