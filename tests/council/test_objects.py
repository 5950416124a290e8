"""The object rules, one by one."""

import pytest

from council import Box, Policy, QuestionAnswer, Review, resolve
from council.evidence import Evidence
from council.objects.suggestions import AcceptedSuggestion, candidates_digest
from council.record import build
from tests.factories import AWAY, HALF, HERE, NEARLY, ballot, case, entry

OBJECTS = Policy(agreement="objects")
PAIRED = Policy(agreement="objects", pairs=[("litter", "trash"), ("trash", "waste")])
LOOSE = (0, 0, 100, 40)
LEFT, RIGHT = (0, 0, 50, 100), (50, 0, 100, 100)


def settle(*raters, ballots=None, policy=OBJECTS, **more):
    return resolve(case(*raters), ballots, policy, **more)


def gold(verdict):
    return [(box.label, box.xyxy, box.settled_by, box.support) for box in verdict.boxes]


def with_rules(**rules):
    return Policy(agreement="objects", objects=rules)


def test_two_raters_get_their_mean():
    verdict = settle([HERE], [NEARLY])
    assert verdict.method_id == "GT-001"
    assert gold(verdict) == [("graffiti", (1, 1, 100, 100), "raters", 2)]


def test_three_get_the_median_of_each_side():
    verdict = settle([(0, 9, 100, 100)], [(4, 0, 90, 100)], [(9, 5, 99, 80)])
    assert verdict.boxes[0].xyxy == (4, 5, 99, 100)


@pytest.mark.parametrize(
    ("third", "on"),
    [
        ([], "object"),
        ([("litter", HERE)], "label"),
        ([LOOSE], "outline"),
        ([("graffiti", HERE, None, None, True)], "flag"),
    ],
)
def test_the_record_says_on_what_a_rater_was_outvoted(third, on):
    image = case([HERE], third, [HERE])
    record = build(Evidence(image), resolve(image, policy=OBJECTS), OBJECTS)
    assert record["edit_summary"]["resolution"]["method_id"] == "GT-009"
    assert record["edit_summary"]["outvoted"] == [{"box": 0, "on": on, "annotations": ["2"]}]
    assert record["boxes"] == [
        {"label": "graffiti", "xyxy": HERE, "settled_by": "raters", "support": 2}
    ]


@pytest.mark.parametrize(
    ("raters", "kinds"),
    [
        ([[HERE], [], []], ["object"]),
        ([[HERE], [HERE], [], []], ["object"]),
        ([[HERE], [(99, 99, 200, 200)]], ["object", "object"]),
        ([[HERE], [LOOSE]], ["outline"]),
        ([[HERE], [HERE], [LOOSE], [LOOSE]], ["outline"]),
        ([[HERE], [(10, 10, 50, 50)]], ["outline"]),
        ([[HERE], [("litter", NEARLY)]], ["label"]),
        ([[HERE], [("graffiti", HERE, None, None, True)]], ["flag"]),
        ([[HERE], [LEFT, RIGHT]], ["split"]),
        ([[HERE], [HERE], [LEFT, RIGHT]], ["split"]),
    ],
)
def test_everything_else_is_a_question(raters, kinds):
    verdict = settle(*raters)
    assert (verdict.method_id, [q.kind for q in verdict.questions]) == ("GT-007", kinds)


def test_one_object_or_two_offers_both():
    (question,) = settle([HERE], [HERE], [LEFT, RIGHT]).questions
    offered = [[question.candidates[n].xyxy for n in option] for option in question.options]
    assert offered[:2] == [[HERE], [LEFT, RIGHT]]


def test_specks_on_a_large_object_are_not_its_parts():
    specks = [(0, 0, 9, 9), (90, 90, 100, 100)]
    verdict = settle([HERE], [HERE], specks)
    assert [found.settled_by for found in verdict.objects] == [None, "raters", None]


def test_a_person_and_their_coat_stay_two_objects():
    both = [("person", HERE), ("coat", NEARLY)]
    assert [box.label for box in settle(both, both).boxes] == ["person", "coat"]


def test_an_accepted_pair_takes_its_commonest_label():
    verdict = settle([("trash", HERE)], [("litter", HERE)], [("trash", HERE)], policy=PAIRED)
    assert (verdict.method_id, verdict.boxes[0].label) == ("GT-003", "trash")


def test_pairs_are_not_transitive():
    drawn = [[("litter", HERE)], [("trash", HERE)], [("waste", HERE)], [], []]
    assert settle(*drawn, policy=PAIRED).questions[0].kind == "label"


@pytest.mark.parametrize(
    ("given", "method", "rating"),
    [([3, 4, 4], "GT-001", 4), ([2, 3, None], "GT-001", 2), ([5, 5, 2], "GT-002", 2)],
)
def test_ratings_are_the_median_or_else_the_lowest(given, method, rating):
    image = case([], [], [], ratings=[{"plausibility": value} for value in given])
    verdict = resolve(image, policy=OBJECTS)
    assert verdict.method_id == method
    assert verdict.ratings == {"plausibility": rating, "naturalness": None}


def test_attributes_and_track_are_the_most_central_box_s():
    drawn = [
        [("graffiti", (x, 0, 100, 100), *[None] * 2, False, None, f"t{x}")] for x in (0, 5, 10)
    ]
    assert settle(*drawn).boxes[0].track_id == "t5"


def test_a_team_can_set_the_quorum_the_overlap_and_a_plain_merge():
    drawn = [HERE, AWAY], [HERE], [HALF], []
    assert [q.kind for q in settle(*drawn).questions] == ["object"]
    assert len(settle(*drawn, policy=with_rules(quorum="all")).questions) == 2
    assert len(settle(*drawn, policy=with_rules(overlap=0.6)).questions) == 2
    policy = with_rules(overlap=0.6, quorum=2, drop_below=2)
    record = build(Evidence(case(*drawn)), settle(*drawn, policy=policy), policy)
    assert [box["xyxy"] for box in record["boxes"]] == [HERE]
    assert [box["xyxy"] for box in record["edit_summary"]["dropped_unasked"]] == [AWAY]


def test_two_equal_camps_settle_nothing_at_any_quorum():
    assert settle([HERE], [HERE], [LOOSE], [LOOSE], policy=with_rules(quorum=2)).questions


def test_the_docket_has_one_proposal_for_each_rival_in_order_of_place():
    docket = settle([AWAY, HERE], [AWAY, HERE], [AWAY, LOOSE], [AWAY, LOOSE]).docket
    assert [(p.id, p.xyxy, p.status) for p in docket.proposals.values()] == [
        ("p1", LOOSE, "contested"),
        ("p2", HERE, "contested"),
        ("p3", AWAY, "locked"),
    ]


def test_decisions_stand_box_by_box():
    votes = [ballot(p1="keep", p2="uncertain")] * 3
    verdict = settle([HERE, AWAY], [], ballots=votes)
    assert [found.settled_by for found in verdict.objects] == ["judges", None]
    assert verdict.reasons == ["undecided_proposal"]
    answers = [verdict.questions[0].answered(())]
    verdict = settle([HERE, AWAY], [], ballots=votes, answers=answers)
    assert (verdict.method_id, gold(verdict)) == ("GT-010", [("graffiti", HERE, "judges", 1)])


@pytest.mark.parametrize(
    ("raters", "votes", "reason"),
    [
        ([[HERE], [LOOSE]], ballot(p1="keep", p2="keep"), "duplicate_retained"),
        ([[HERE, NEARLY], [HERE]], ballot(p2="keep"), "duplicate_retained"),
        ([[HERE], [HERE], [(10, 10, 30, 30)]], ballot(p2="keep"), "duplicate_retained"),
        (
            [[HERE], [("litter", HERE)]],
            {"labels": {"graffiti": entry(p1="keep"), "litter": entry(p2="keep")}},
            "duplicate_retained",
        ),
        (
            [[HERE, AWAY], [HERE], []],
            ballot("absent", p2="reject_absent"),
            "absence_vs_settled_box",
        ),
    ],
)
def test_the_guards_send_it_to_a_person(raters, votes, reason):
    assert settle(*raters, ballots=[votes] * 3).reasons == [reason]


def test_a_settled_box_that_a_suggestion_drops_is_not_recorded_as_dropped_unasked():
    image = case([HERE, AWAY], [HERE], [])
    votes = [ballot("absent", p2="reject_absent")] * 3
    (doubted,) = resolve(image, votes, OBJECTS).questions
    drop = AcceptedSuggestion(question=doubted.id, among=candidates_digest(doubted), chance=0.9)
    verdict = resolve(image, votes, OBJECTS, suggestions=[drop])
    summary = build(Evidence(image), verdict, OBJECTS)["edit_summary"]
    assert [suggestion["kept"] for suggestion in summary["suggestions"]] == [[]]
    assert not summary.keys() & {"dropped_unasked", "drop_below"}


def test_a_removal_stands_only_while_its_replacement_does():
    raters, votes = ([HERE, NEARLY], [HERE]), [ballot(p2="redundant p1")] * 3
    verdict = settle(*raters, ballots=votes)
    assert verdict.method_id == "GT-004"
    dropped = verdict.objects[0].answered(())
    assert settle(*raters, ballots=votes, answers=[dropped]).reasons == ["replacement_withdrawn"]


def test_judges_are_not_asked_about_a_crowd_flag():
    verdict = settle([HERE], [("graffiti", HERE, None, None, True)])
    assert (verdict.docket, verdict.reasons) == (None, ["crowd_conflict"])


def test_a_docket_past_the_limit_goes_to_a_person():
    verdict = settle([(n, 0, n + 1, 1) for n in range(251)], [])
    assert (verdict.reasons, len(verdict.questions)) == (["docket_too_large"], 251)


def test_an_answer_wins_over_the_raters():
    (settled,) = settle([HERE], [NEARLY]).objects
    verdict = settle([HERE], [NEARLY], answers=[QuestionAnswer(question=settled.id)])
    assert (verdict.method_id, verdict.boxes) == ("GT-010", [])


def test_a_review_s_boxes_say_who_settled_them():
    review = Review(revision=1, boxes=(Box("graffiti", HERE), Box("graffiti", AWAY)))
    verdict = settle([HERE], [NEARLY], review=review)
    assert [(box.settled_by, box.support) for box in verdict.boxes] == [
        ("reviewer", 2),
        ("reviewer", 0),
    ]


def test_a_rename_keeps_the_docket_and_the_questions():
    renamed = OBJECTS.model_copy(update={"renames": {"graffiti": "tag"}})
    before, after = settle([HERE], []), settle([HERE], [], policy=renamed)
    assert after.questions[0].id == before.questions[0].id
    assert after.questions[0].candidates[0].label == "tag"
    verdict = settle([HERE], [], ballots=[ballot(p1="keep")] * 3, policy=renamed)
    assert gold(verdict) == [("tag", HERE, "judges", 1)]


@pytest.mark.parametrize("agreement", ["objects", "images"])
def test_merged_labels_agree(agreement):
    policy = Policy(agreement=agreement, renames={"Car": "car"})
    verdict = settle([("Car", HERE)], [("car", HERE)], policy=policy)
    assert (verdict.method_id, verdict.boxes[0].label) == ("GT-001", "car")
