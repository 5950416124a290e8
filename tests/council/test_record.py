import json

import pytest

from council import Annotation, Box
from council.record import public_ids
from tests.factories import AWAY, HERE, NEARLY, ballot, case, fill, review, vote


@pytest.mark.published_routes
def test_an_agreed_record_in_full(project):
    ratings = [{"plausibility": 2, "naturalness": 3}, {"plausibility": 3}]
    fill(project, case([HERE], [NEARLY], ratings=ratings, image="street.png"))
    assert list(project.gold()) == [
        {
            "key": "street",
            "image": "street.png",
            "width": 500,
            "height": 500,
            "population": "ordinary",
            "split": "validation",
            "kind": "auto_agreed",
            "labels": ["graffiti"],
            "boxes": [{"label": "graffiti", "xyxy": [0, 0, 100, 100]}],
            "ratings": {"plausibility": 2, "naturalness": 3},
            "agreement_at_gold": {
                "labels_match": True,
                "native_geometry": 0.96,
                "rating_differences": {"plausibility": 1, "naturalness": None},
            },
            "edit_summary": {
                "resolution": {
                    "method_id": "GT-001",
                    "method_name": "original_auto_agreement",
                    "method_version": "1.0.0",
                    "origin": "recovered_from_iaa",
                },
                "source_annotations": [
                    {"annotation_id": "1", "annotator": "rater-1"},
                    {"annotation_id": "2", "annotator": "rater-2"},
                ],
                "rating_policy": "rounded_midpoint",
                "same_objects": True,
            },
        }
    ]


@pytest.mark.published_routes
def test_a_councils_record_holds_every_vote_and_no_name(project):
    fill(project, case([HERE], [NEARLY, AWAY]))
    run = vote(project, "street", ballot(p3="keep"), "No idea.", ballot(p3="keep"))
    (record,) = project.gold()
    summary = record["edit_summary"]
    assert (record["kind"], summary["resolution"]["method_version"]) == ("vlm_resolved", "5.1.0")
    assert summary["protocol"] == "batched_verification_v1"
    assert summary["scope"] == "supplied_human_annotations_only"
    assert {(j["cast_by"], j["run_id"]) for j in summary["judges"]} == {("scripted", run)}
    assert [p["status"] for p in summary["source_proposals"]] == ["locked", "partner", "contested"]
    assert summary["human_agreements"]["locked_instances"] == [{"id": "p1", "partners": ["p2"]}]
    group = summary["label_decisions"]["graffiti"]
    assert [b["status"] for b in group["ballots"]] == ["voted", "abstained", "voted"]
    assert [(d["rule"], d["judges"]) for d in group["decisions"]] == [
        ("joint_presence_and_box_vote", [0, 2])
    ]
    assert "example.com" not in json.dumps(record)


def test_a_reviewed_record_says_where_the_reviewer_started(project):
    fill(project, case([HERE], [AWAY]))
    review(
        project, "street", basis="annotator", basis_annotation="2", boxes=[Box("graffiti", AWAY)]
    )
    (record,) = project.gold()
    expected = {
        "rating_policy": "human_adjudicated",
        "status": "manager_reviewed",
        "platform_status": "gold_set",
        "review_revision": 1,
        "basis": "annotator",
        "basis_annotation": "2",
    }
    assert record["kind"] == "accepted"
    assert expected.items() <= record["edit_summary"].items()


def test_existing_gold_keeps_its_own_summary_and_its_null_snapshot(project):
    own = {"resolution": {"method_id": "GT-004"}, "anything": [1]}
    fill(project, case([HERE], [HERE], gold={"kind": "vlm_resolved", "edit_summary": own}))
    (record,) = project.gold()
    assert (record["edit_summary"], record["agreement_at_gold"]) == (own, None)


def test_controls_have_no_record(project):
    fill(project, case([], [], population="control"), case([], [], key="trap", population="trap"))
    assert [record["key"] for record in project.gold()] == ["trap"]


@pytest.mark.parametrize(
    ("raters", "expected"),
    [
        ([("41", "ann"), ("57", "bo")], ["41", "57"]),
        ([("ann", "ann"), ("bo", "bo")], ["1", "2"]),
        ([("17", "17"), ("18", "18")], ["1", "2"]),
        ([("ann", "u17"), ("bo", "u18")], ["1", "2"]),
        ([("41", None), ("bo@example.com", None)], ["1", "2"]),
    ],
)
def test_an_id_that_may_be_a_name_is_replaced(raters, expected):
    assert public_ids([Annotation(id, (), name) for id, name in raters]) == expected
