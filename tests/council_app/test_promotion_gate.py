"""From a release and two runs to a decision, by way of the audit of recall."""

import json
from collections import Counter

import pytest

from council import Box
from council_app import releasing
from council_app.audits import gold_audit
from gold.store import audits, pictures
from gold.store.audits import AuditAnswer
from tests.factories import case, fill

SPOTS = [(50 * x, 50 * y, 50 * x + 40, 50 * y + 40) for y in range(10) for x in range(10)]
OBJECTS = {f"sparse-{n}": 4 for n in range(12)} | {f"busy-{n}": 12 for n in range(6)}
OBJECTS |= {"dense-0": 32}


@pytest.fixture
def council(project, cli):
    """The run `all` finds every gold box, and `half` every second one."""
    fill(project, *(case(SPOTS[:n], SPOTS[:n], key=key) for key, n in OBJECTS.items()))
    releasing.release(project)

    def run(*arguments):
        return cli(*arguments, "-C", project.folder)

    def add(model, step=1, score=0.9):
        path = project.folder / f"{model}.jsonl"
        with path.open("w") as file:
            for key, n in OBJECTS.items():
                boxes = [{"label": "graffiti", "xyxy": s, "score": score} for s in SPOTS[:n:step]]
                print(json.dumps({"key": key, "boxes": boxes}), file=file)
        assert run("predictions", "add", path, "--model", model).code == 0

    add("all")
    add("half", 2)
    run.add = add
    return run


def audit(project, run="all", *, sees=1.0, images=200, label=None):
    """An auditor who sees this many objects for each that the gold has."""
    gold_audit.audit_recall(project, run, images=images)
    for key in sorted(audits.withheld(project.store))[:label]:
        boxes = [Box("graffiti", spot) for spot in SPOTS[: round(sees * OBJECTS[key])]]
        audits.submit(project.store, key, AuditAnswer(boxes=boxes))
    return gold_audit.audit_result(project)


def gate(council, challenger="all", champion="half"):
    result = council("gate", challenger, "--champion", champion, "--json")
    assert result.code == (0 if result.json["passed"] else 1)
    return result.json


def refusals(decision):
    return {check["check"] for check in decision["checks"] if check["outcome"] == "refused"}


def test_the_better_run_passes_and_is_said_to_be_unchecked(council):
    result = council("gate", "all", "--champion", "half")
    assert result.code == 0
    assert "Passed" in result.out
    assert "unchecked" in result.out


def test_a_worse_or_equal_run_is_refused_with_every_reason(council):
    assert refusals(gate(council, "half", "all")) == {"ap_gain", "ap_interval", "safe_miou"}
    assert refusals(gate(council, "all", "all")) == {"ap_gain", "ap_interval"}


def test_a_run_without_scores_is_refused(council):
    council.add("vlm", score=None)
    assert "scores" in refusals(gate(council, "vlm"))


def test_a_run_that_lacks_images_of_the_latest_release_is_refused(council, project):
    first = releasing.release(project, name="v1")["gold_id"]
    fill(project, case([], [], key="later"))
    releasing.release(project)
    council.add("newer")
    for challenger in ("all", "newer"):
        decision = gate(council, challenger)
        assert refusals(decision) == {"same_release"}
        assert "lacks 1 image" in decision["reasons"][0]
        assert "'later'" in decision["reasons"][0]
    earlier = council("gate", "newer", "--champion", "half", "--release", "v1", "--json").json
    assert (earlier["passed"], earlier["gold_id"]) == (True, first)


def test_the_gate_decides_on_todays_gold_and_score_says_that_there_is_newer(council, project):
    fill(project, *(case(SPOTS[:n:2], SPOTS[:n:2], key=key) for key, n in OBJECTS.items()))
    latest = releasing.release(project)["gold_id"]
    assert "ap_gain" in refusals(gate(council))
    assert gate(council, "half", "all")["gold_id"] == latest
    assert project.score("all")["ap"] == 1
    assert f"a newer one, {latest[:8]}" in council("score", "all").err
    assert "newer" not in council("score", "all", "--release", "latest").err


def test_only_the_images_of_the_chosen_split_have_to_be_covered(council, project):
    fill(project, case([], [], key="later", split="train"))
    releasing.release(project)
    assert gate(council)["passed"]
    assert council("gate", "all", "--champion", "half", "--split", "all").code == 1


def test_an_unknown_run_is_bad_input_and_not_a_refusal(council):
    assert council("gate", "all", "--champion", "nobody").code == 2


@pytest.mark.parametrize(
    ("setting", "refused"),
    [
        ('safety_classes = ["graffiti"]', set()),
        ('safety_classes = ["grafiti"]', {"safety_recall", "safety_recall_drop", "safety_ap_drop"}),
        ("min_ap_gain = 0.9", {"ap_gain"}),
        ("blind_audit_required = true", {"recall_audit"}),
    ],
)
def test_the_settings_reach_the_decision(council, project, setting, refused):
    project.settings_path.write_text(f"[gate]\n{setting}\n")
    assert refusals(gate(council)) == refused


def test_the_sample_is_even_and_a_small_stratum_hands_on_its_share(council, project):
    assert council("audit", "recall", "all", "--images", 9).code == 0
    drawn = Counter(key.split("-")[0] for key in audits.withheld(project.store))
    assert drawn == {"sparse": 4, "busy": 4, "dense": 1}
    assert council("audit", "recall", "all").code == 2
    assert council("audit", "recall", "half", "--images", 2).code == 2


def test_a_stratum_with_no_picture_is_refused_before_anyone_labels(council, project):
    pictures.path_of(project.store, "dense-0").unlink()
    assert "30+" in council("audit", "recall", "all").err
    assert not audits.every(project.store)


def test_an_audit_that_bears_out_the_gold_leaves_no_reason(council, project):
    assert audit(project)["recall"]["overall"]["recall"] == 1
    assert gate(council)["reasons"] == []


def test_gold_that_lacks_half_of_the_objects_is_found_out(council, project):
    found = audit(project, sees=2, images=9)["recall"]
    assert found["gold_recall"] == 1
    assert found["overall"]["population"] == pytest.approx(2 * sum(OBJECTS.values()))
    assert found["overall"]["recall"] == found["classes"]["graffiti"]["recall"] == 0.5
    assert "Recall, at most" in council("audit", "show").out
    assert refusals(gate(council)) == {"recall_audit"}
    # Neither an audit that is open nor one that is cancelled sets the finding aside.
    audit(project, label=0)
    assert refusals(gate(council)) == {"recall_audit"}
    gold_audit.close_audit(project, 2)
    assert refusals(gate(council)) == {"recall_audit"}


def test_an_audit_that_finds_nothing_in_common_refuses(council, project):
    assert audit(project, sees=0)["recall"]["overall"]["measured"] is False
    assert "not measured" in council("audit", "show").out
    assert gate(council)["reasons"][0].startswith("recall_audit: unmeasured")


def test_an_open_audit_is_unchecked_and_one_closed_early_refuses(council, project):
    audit(project, label=18)
    assert "audit 1 is still open" in gate(council)["reasons"][0]
    gold_audit.close_audit(project, 1)
    assert refusals(gate(council)) == {"recall_audit"}


def test_the_champions_audit_does_not_speak_for_the_challenger(council, project):
    audit(project, "half")
    assert "unchecked" in gate(council)["reasons"][0]


def test_an_image_in_two_audits_is_labelled_once(council, project):
    gold_audit.audit_gold(project)
    audit(project)
    assert [result["state"] for result in gold_audit.audit_results(project)] == ["finished"] * 2
