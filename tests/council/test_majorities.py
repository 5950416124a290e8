"""Rules 2 and 3 as version 3 has them: what a majority may settle, and what its gold box is."""

import random
from dataclasses import replace

import pytest

from council import Box, Policy, Review, resolve
from council.cases import boxes_digest
from council.challenge import Challenge, Doubt
from council.evidence import Evidence
from council.objects import grouping
from council.objects.dense import DenseDrawing
from council.record import build
from council.rules import CURRENT, SECOND
from tests.factories import AWAY, HERE, NEARLY, ballot, case, entry

OBJECTS = Policy(agreement="objects")
LEFT, RIGHT = (0, 0, 50, 100), (50, 0, 100, 100)


def drawn(*raters):
    """Like `case`, but a rater's list may hold whole boxes."""
    image = case(*[[] for _ in raters])
    annotations = [
        replace(one, boxes=tuple(b if isinstance(b, Box) else Box("graffiti", b) for b in boxes))
        for one, boxes in zip(image.annotations, raters, strict=True)
    ]
    return image.model_copy(update={"annotations": tuple(annotations)})


def settle(*raters, ballots=None, **more):
    return resolve(drawn(*raters), ballots, OBJECTS, **more)


def offered(question):
    return [[question.candidates[n].xyxy for n in option] for option in question.options]


def record(*raters, rules=CURRENT, **evidence):
    given = Evidence(drawn(*raters), rules=rules, **evidence)
    return build(given, given.resolve(OBJECTS), OBJECTS)


def polygon(*points):
    return Box("graffiti", polygon=(points,))


def marked(x, **attributes):
    return Box("graffiti", (x, 0, 100 + x, 100), attributes=attributes or None)


def test_a_rater_s_second_box_never_enters_the_gold_unasked():
    rng, doubled = random.Random(0), 0

    def near():
        return tuple(side + rng.uniform(-4, 4) for side in (100, 100, 200, 200))

    for _ in range(300):
        raters = [near(), near()], [near()], [near()]
        doubled += len(settle(*raters, rules=SECOND).boxes) == 2
        verdict = settle(*raters)
        (question,) = verdict.questions
        kept = sum(len(obj.kept) for obj in verdict.objects)
        assert question.kind == "split"
        assert {kept + len(option) for option in question.options} == {1, 2}
    assert doubled > 30


def test_two_labels_on_one_place_stand_only_if_a_majority_drew_both():
    cat, dog = Box("cat", HERE), Box("dog", HERE)
    (question,) = settle([cat, dog], [cat], [dog]).questions
    labels = [[question.candidates[n].label for n in option] for option in question.options]
    assert (question.kind, labels) == ("split", [["cat"], ["dog"], ["cat", "dog"]])
    assert len(settle([cat, dog], [cat, dog], [cat]).boxes) == 2


def test_a_lone_repeat_leaves_the_settled_box_and_the_docket_as_they_were():
    raters = [HERE, NEARLY], [HERE], [HERE]
    verdict = settle(*raters)
    (question,) = verdict.questions
    assert (question.kind, offered(question)) == ("split", [[], [NEARLY]])
    assert [box.xyxy for box in question.repeated_boxes] == [HERE]
    assert verdict.docket.proposals == settle(*raters, rules=SECOND).docket.proposals


def test_judges_cannot_keep_a_second_label_on_a_settled_box():
    cat, dog = Box("cat", HERE), Box("dog", NEARLY)
    votes = [{"labels": {"dog": entry(p2="keep")}}] * 3
    assert settle([cat, dog], [cat], [cat], ballots=votes).reasons == ["duplicate_retained"]
    assert settle([cat, dog], [cat], [cat], ballots=votes, rules=SECOND).is_gold


def test_the_very_same_box_twice_is_one_question():
    (question,) = settle([HERE, HERE], []).questions
    assert (question.kind, offered(question)) == ("split", [[HERE], [HERE, HERE]])


@pytest.mark.parametrize("more", [[], [[HERE]]])
def test_a_box_around_two_people_joins_no_majority(more):
    raters = [HERE], [LEFT], [RIGHT], *more
    assert any(obj.decided for obj in settle(*raters, rules=SECOND).objects)
    (question,) = settle(*raters).questions
    assert question.kind == "split"
    assert sorted(offered(question)[:2]) == [[LEFT, RIGHT], [HERE]]


@pytest.mark.parametrize("cut", [55, 60, 69])
def test_a_box_around_two_people_of_unlike_widths_settles_neither(cut):
    left, right = (0, 0, cut, 100), (cut, 0, 100, 100)
    assert any(obj.decided for obj in settle([HERE], [left], [right], rules=SECOND).objects)
    (question,) = settle([HERE], [left], [right]).objects
    assert (question.settled_by, question.kind) == (None, "split")
    assert sorted(offered(question)[:2]) == [[left, right], [HERE]]


def test_a_part_that_one_rater_boxed_leaves_two_close_boxes_their_majority():
    objects = settle([HERE], [(0, 0, 90, 100)], [(80, 0, 100, 100)]).objects
    assert [obj.settled_by for obj in objects] == ["raters", None]


def test_judges_may_keep_both_people():
    votes = [ballot(p1="keep", p2="inadequate p1 p3", p3="keep")] * 3
    assert [box.xyxy for box in settle([HERE], [LEFT], [RIGHT], ballots=votes).boxes] == [
        LEFT,
        RIGHT,
    ]


def test_a_majority_that_needs_neither_part_still_settles():
    verdict = settle([HERE], [HERE], [HERE], [LEFT], [RIGHT])
    assert (verdict.method_id, [(b.xyxy, b.support) for b in verdict.boxes]) == (
        "GT-009",
        [(HERE, 3)],
    )


def test_a_plain_box_does_not_make_crossing_polygons_agree():
    falling = polygon((0, 0), (20, 0), (100, 100), (80, 100))
    rising = polygon((80, 0), (100, 0), (20, 100), (0, 100))
    assert settle([falling], [rising], [HERE], rules=SECOND).is_gold
    (question,) = settle([falling], [rising], [HERE]).questions
    assert (question.kind, len(question.candidates)) == ("outline", 3)


@pytest.mark.parametrize(
    ("right", "plain", "is_taken"), [(50, 4, False), (90, 4, True), (50, 1, False), (60, 1, True)]
)
def test_a_minority_s_shape_is_taken_only_where_it_fits_the_median(right, plain, is_taken):
    shape = polygon((0, 0), (right, 0), (right, 100), (0, 90))
    (box,) = settle([shape], *[[HERE]] * plain).boxes
    assert box.polygon == (shape.polygon if is_taken else None)
    assert box.xyxy[2] == (right if is_taken else 100 if plain > 1 else 75)


def test_most_raters_shape_is_taken_whatever_the_median():
    shape = polygon((0, 0), (50, 0), (50, 100), (0, 90))
    assert settle([shape], [shape], [HERE]).boxes[0].polygon == shape.polygon


def test_the_track_is_the_most_central_box_s_even_where_another_s_shape_is_taken():
    shape = replace(polygon((0, 0), (90, 0), (90, 100), (0, 90)), track_id="shape")
    central, wide = Box("graffiti", HERE, track_id="central"), (0, 0, 110, 100)
    (box,) = settle([shape], [central], [wide]).boxes
    assert (box.polygon, box.track_id) == (shape.polygon, "central")
    assert settle([shape], [central], [wide], rules=SECOND).boxes[0].track_id == "shape"


def test_each_attribute_takes_its_commonest_value():
    central = marked(2, colour="green", difficult=True, tags=["a", "b"])
    others = marked(0, colour="red", tags=["b", "a"]), marked(4, colour="red", tags=["a", "b"])
    raters = [others[0]], [central], [others[1]]
    gold = record(*raters)
    assert gold["boxes"][0]["attributes"] == {"colour": "red", "tags": ["a", "b"]}
    assert gold["edit_summary"]["resolution"]["method_id"] == "GT-009"
    assert gold["edit_summary"]["outvoted"] == [
        {"box": 0, "on": "attribute", "annotations": ["2"], "attribute": name}
        for name in ("colour", "difficult")
    ]
    assert record(*raters, rules=SECOND)["boxes"][0]["attributes"] == central.attributes


def test_a_tie_takes_the_most_central_value_and_is_recorded():
    gold = record(
        [marked(0, colour="red")], [marked(2, colour="green")], [marked(4, colour="blue")]
    )
    assert gold["boxes"][0]["attributes"] == {"colour": "green"}
    assert gold["edit_summary"]["disputed"] == [
        {"box": 0, "on": "attribute", "annotations": ["1", "3"], "attribute": "colour"}
    ]


def test_who_drew_a_box_is_no_attribute_to_vote_on():
    people = [("ada", False), ("ada", None), ("bo", False)]
    gold = record(*[[marked(0, created_by=name, occluded=flag)] for name, flag in people])
    assert gold["edit_summary"].keys().isdisjoint(["outvoted", "disputed"])


@pytest.mark.parametrize("difficult", [False, True])
def test_a_tie_on_difficult_is_for_a_person(difficult):
    raters = [marked(0, difficult=True, colour="red")], [marked(2, colour="red")]
    verdict = settle(*raters)
    (question,) = verdict.questions
    assert (question.kind, verdict.docket, verdict.reasons) == (
        "difficult",
        None,
        ["difficult_conflict"],
    )
    answers = [question.answered(question.options[difficult])]
    expected = {"colour": "red"} | ({"difficult": True} if difficult else {})
    for later in ([], [[marked(1, colour="red", difficult=not difficult)]]):
        assert settle(*raters, *later, answers=answers).boxes[0].attributes == expected


def test_merged_labels_leave_a_detector_no_doubt():
    image = case([("cat", HERE)])
    held = Challenge(
        model="m",
        checked=boxes_digest(image.annotations[0].boxes),
        detections=[Box("kitten", HERE, score=0.9)],
        doubts=[Doubt(kind="label", box=0, detection=0, likelihood=0.9)],
    )
    assert resolve(image, policy=OBJECTS, challenge=held).questions
    merged = Policy(agreement="objects", renames={"kitten": "cat"})
    verdict = resolve(image, policy=merged, challenge=held)
    assert (verdict.method_id, verdict.questions) == ("GT-011", [])


@pytest.mark.parametrize("chosen", [0, 1])
def test_of_two_turned_boxes_the_chosen_one_is_kept(chosen):
    raters = [[Box("graffiti", rotated=(200, 200, 200, 100, degrees))] for degrees in (30, -30)]
    (question,) = settle(*raters).questions
    (box,) = settle(*raters, answers=[question.answered((chosen,))]).boxes
    assert box.rotated == question.candidates[chosen].rotated


@pytest.mark.parametrize(
    "change", [{"crowd": True}, {"polygon": (((0, 0), (100, 0), (100, 100)),)}]
)
def test_a_review_that_changes_only_a_shape_or_a_flag_is_an_edit(change):
    review = Review(
        revision=1,
        basis="annotator",
        basis_annotation="1",
        boxes=(Box("graffiti", HERE, **change),),
    )
    assert record([HERE], [AWAY], review=review)["kind"] == "edited"
    assert record([HERE], [AWAY], review=review, rules=SECOND)["kind"] == "accepted"


@pytest.mark.parametrize("seed", range(12))
def test_a_crowd_of_raters_is_settled_on_arrays_as_it_would_be_without(seed, monkeypatch):
    rng = random.Random(seed)

    def near(xyxy):
        return Box(rng.choice("aaaab"), tuple(side + rng.randrange(-12, 13, 4) for side in xyxy))

    raters = [[near(x) for x in (HERE, LEFT, RIGHT, AWAY) if rng.random() < 0.6] for _ in range(15)]
    plainly = settle(*raters)
    monkeypatch.setattr(grouping, "MANY_RATERS", 2)
    assert isinstance(grouping.drawing_of(raters, OBJECTS, CURRENT), DenseDrawing)
    assert settle(*raters) == plainly
