"""Rule 6: an answer is about a place, and outranks any number of raters."""

import random
from collections import Counter

import pytest

from council import Box, Policy, QuestionAnswer, Review, Shown, resolve
from council.identity import identity
from council.objects.answers import answer_about, backed_by
from council.objects.old_answers import Team, with_places
from council.rules import SECOND
from tests.factories import AWAY, HERE, NEARLY, ballot, case

OBJECTS = Policy(agreement="objects")
LOOSE, BESIDE = (0, 0, 100, 40), (25, 0, 125, 100)
LEFT, RIGHT = (0, 0, 50, 100), (50, 0, 100, 100)


def settle(*raters, answers=(), ballots=None, policy=OBJECTS, **more):
    return resolve(case(*raters), ballots, policy, answers=answers, **more)


def answer(raters, about, *kept, earlier=(), label=None):
    """Answer the object that has a candidate at `about`, keeping the candidates at `kept`."""
    objects = settle(*raters, answers=earlier).objects
    (obj,) = [x for x in objects if about in [box.xyxy for box in x.candidates]]
    boxes = obj.answered(
        [n for n, box in enumerate(obj.candidates) if box.xyxy in kept], label
    ).boxes
    return answer_about(objects, obj, boxes, case(*raters))


def gold(verdict):
    assert verdict.is_gold, verdict.reasons
    return [box.xyxy for box in verdict.boxes]


def excluding(answers, *places):
    return backed_by(answers, [Box("graffiti", xyxy) for xyxy in places])


def test_a_dropped_box_stays_out_when_a_majority_draws_it():
    dropped = [answer(([HERE], []), HERE)]
    verdict = settle([HERE], [], [NEARLY], [NEARLY], [NEARLY], answers=dropped)
    assert (verdict.method_id, gold(verdict), verdict.answers) == ("GT-010", [], dropped)
    assert [obj.candidates[0].xyxy for obj in verdict.second_looks] == [NEARLY]


def test_a_kept_box_stays_as_it_was_and_gains_support():
    kept = [answer(([HERE], []), HERE, HERE)]
    verdict = settle([HERE], [], [NEARLY], [NEARLY], answers=kept)
    assert [(b.xyxy, b.settled_by, b.support) for b in verdict.boxes] == [(HERE, "reviewer", 3)]
    assert not verdict.second_looks


@pytest.mark.parametrize(
    ("later", "with_the_first"),
    [([("litter", NEARLY)], True), ([("litter", NEARLY)], False), ([LOOSE], True)],
)
def test_a_majority_for_another_label_or_outline_is_a_second_look(later, with_the_first):
    kept = excluding([answer(([HERE], []), HERE, HERE)], HERE)
    verdict = settle([HERE] if with_the_first else [], [], later, later, later, answers=kept)
    assert [(box.label, box.xyxy) for box in verdict.boxes] == [("graffiti", HERE)]
    assert len(verdict.second_looks) == 1


def test_a_second_look_is_offered_once():
    raters = [HERE], [], [NEARLY], [NEARLY]
    answers = [answer(([HERE], []), HERE)]
    answers.append(answer(raters, NEARLY, earlier=answers))
    for more in ([], [[HERE], [HERE], [HERE]]):
        verdict = settle(*raters, *more, answers=answers)
        assert (gold(verdict), verdict.second_looks) == ([], [])


def test_overruling_a_majority_brings_no_second_look():
    answers = [answer(([HERE], [HERE]), HERE)]
    verdict = settle([HERE], [HERE], [NEARLY], answers=answers)
    assert (gold(verdict), verdict.second_looks) == ([], [])


def test_a_relabelled_box_is_matched_under_either_label():
    kept = [answer(([HERE], []), HERE, HERE, label="litter")]
    for label in ("graffiti", "litter"):
        (box,) = settle([(label, NEARLY)], [], answers=kept).boxes
        assert (box.label, box.xyxy) == ("litter", HERE)


def test_a_drop_is_not_about_another_label_s_box():
    verdict = settle(
        [("litter", NEARLY)], [("litter", NEARLY)], answers=[answer(([HERE], []), HERE)]
    )
    assert gold(verdict) == [NEARLY]


def test_the_later_answer_counts_when_the_first_question_returns():
    answers = [answer(([HERE], []), HERE)]
    answers.append(
        answer(([HERE], [], [NEARLY]), (1, 1, 100, 100), (1, 1, 100, 100), earlier=answers)
    )
    verdict = settle([HERE], [], answers=answers)
    assert (gold(verdict), verdict.answers) == ([(1, 1, 100, 100)], answers[1:])


def test_a_kept_box_outlasts_its_only_rater_s_exclusion():
    kept = excluding([answer(([HERE], [], []), HERE, HERE)], HERE)
    verdict = settle([], [], answers=kept)
    assert (verdict.method_id, gold(verdict), verdict.boxes[0].support) == ("GT-010", [HERE], 0)


def test_a_kept_box_that_an_import_withdraws_is_asked_again():
    answers = [answer(([HERE], []), HERE, HERE)]
    verdict = settle([], [], answers=answers)
    assert (verdict.reasons, verdict.docket, verdict.answers) == (["answer_withdrawn"], None, [])
    assert gold(settle([], [], answers=[*answers, answer(([], []), HERE, earlier=answers)])) == []
    answers.append(answer(([], []), HERE, HERE, earlier=answers))
    assert (
        gold(settle([], [], answers=answers)) == gold(settle([HERE], [], answers=answers)) == [HERE]
    )


def test_a_drop_never_removes_the_box_that_stood_beside_it():
    dropped = [answer(([HERE, BESIDE], [HERE], [HERE]), BESIDE)]
    assert gold(settle([HERE], [HERE], answers=dropped)) == [HERE]
    assert gold(settle([HERE, BESIDE], [HERE], [HERE], [NEARLY], answers=dropped)) == [HERE]


def test_a_kept_box_never_takes_the_place_of_the_one_beside_it():
    kept = [answer(([HERE, BESIDE], [HERE], [HERE]), BESIDE, BESIDE)]
    assert gold(settle([HERE], [HERE], answers=excluding(kept, BESIDE))) == [HERE, BESIDE]
    assert settle([HERE], [HERE], answers=kept).reasons == ["answer_withdrawn"]


def test_a_box_that_could_be_either_is_a_question():
    dropped, between = [answer(([HERE, BESIDE], [HERE], [HERE]), BESIDE)], (15, 0, 115, 100)
    assert settle([between], [between], answers=dropped).reasons == ["answer_unclear"]


def test_an_answer_that_fits_two_objects_alike_is_a_question():
    answers, both = [answer(([BESIDE], []), BESIDE)], [HERE, (50, 0, 150, 100)]
    assert [q.reason for q in settle(both, both, answers=answers).questions] == [
        "answer_unclear"
    ] * 2
    answers.append(answer((both, both), HERE, HERE, earlier=answers))
    assert len(settle(both, both, answers=answers).questions) == 1
    answers.append(answer((both, both), both[1], both[1], earlier=answers))
    assert gold(settle(both, both, answers=answers)) == both


def test_a_newcomer_s_other_box_is_asked_without_the_one_that_was_dropped():
    answers, raters = [answer(([HERE], []), HERE)], ([HERE], [], [LOOSE])
    verdict = settle(*raters, answers=answers)
    (question,) = verdict.questions
    assert (question.kind, [box.xyxy for box in question.candidates]) == ("object", [LOOSE])
    assert Shown.of(verdict.docket, "") == Shown.of(settle(*raters).docket, "")
    votes = [ballot(p1="inadequate p2", p2="keep")] * 3
    assert settle(*raters, answers=answers, ballots=votes).reasons == ["replacement_withdrawn"]
    answers.append(answer(raters, LOOSE, LOOSE, earlier=answers))
    assert gold(settle(*raters, answers=answers)) == [LOOSE]


def test_a_newcomer_s_rival_of_a_kept_box_is_not_asked():
    assert gold(settle([HERE], [], [LOOSE], answers=[answer(([HERE], []), HERE, HERE)])) == [HERE]


@pytest.mark.parametrize("later", [[LEFT, RIGHT], [HERE]])
@pytest.mark.parametrize("kept", [[LEFT, RIGHT], [HERE]])
def test_one_object_or_two_stays_as_it_was_answered(kept, later):
    raters = [HERE], [LEFT, RIGHT]
    verdict = settle(*raters, later, later, later, answers=[answer(raters, HERE, *kept)])
    assert gold(verdict) == kept


def test_a_kept_box_is_not_joined_by_its_parts_unseen():
    parts = [LEFT, RIGHT]
    verdict = settle([HERE], [], parts, parts, parts, answers=[answer(([HERE], []), HERE, HERE)])
    assert gold(verdict) == [HERE]
    assert verdict.second_looks


def test_another_size_voids_an_answer():
    answers = [answer(([HERE], []), HERE, HERE)]
    verdict = resolve(case([HERE], [], width=1000), None, OBJECTS, answers=answers)
    assert (len(verdict.questions), verdict.answers) == (1, [])


def test_with_one_rater_left_the_answers_stand_and_the_rest_is_asked():
    answers = [answer(([HERE, AWAY], [AWAY]), HERE, HERE)]
    verdict = settle([HERE, AWAY], answers=answers)
    assert [(q.candidates[0].xyxy, q.reason) for q in verdict.questions] == [
        (AWAY, "too_few_annotations")
    ]
    answers.append(verdict.questions[0].answered((0,)))
    assert gold(settle([HERE, AWAY], answers=answers)) == [HERE, AWAY]
    assert settle(answers=excluding(answers, HERE, AWAY)).reasons == ["too_few_annotations"]


def test_a_box_that_the_reviewer_drew_rests_on_nobody():
    added = [answer_about([], None, [Box("graffiti", HERE)], case([], []))]
    verdict = settle([], [], answers=added)
    assert (gold(verdict), verdict.objects[0].id) == ([HERE], added[0].question)
    assert gold(settle([], [], [NEARLY], [NEARLY], [NEARLY], answers=added)) == [HERE]


def test_a_moved_box_replaces_its_object_for_good():
    objects = settle([HERE], [HERE]).objects
    moved = [answer_about(objects, objects[0], [Box("graffiti", AWAY)], case([HERE], [HERE]))]
    for more in ([], [[NEARLY]]):
        assert gold(settle([HERE], [HERE], *more, answers=moved)) == [AWAY]


def test_what_only_a_newcomer_drew_is_a_second_look_at_a_review():
    review = Review(revision=2, boxes=(Box("graffiti", HERE),), newcomers=(2,))
    raters = [LEFT], [(200, 0, 250, 50)], [NEARLY, (201, 0, 250, 50), AWAY]
    verdict = settle(*raters, review=review)
    (look,) = verdict.second_looks
    assert (verdict.method_id, gold(verdict), look.candidates[0].xyxy) == ("GT-005", [HERE], AWAY)
    kept = [answer_about(verdict.objects, look, look.candidates, case(*raters), review)]
    verdict = settle(*raters, review=review, answers=kept)
    assert (gold(verdict), verdict.second_looks) == ([HERE, AWAY], [])
    next_review = Review(revision=3, boxes=review.boxes)
    assert gold(settle(*raters, review=next_review, answers=kept)) == [HERE]


def test_version_2_ties_an_answer_to_the_very_boxes():
    dropped = [answer(([HERE], []), HERE)]
    assert gold(settle([HERE], [], [HERE], answers=dropped, rules=SECOND)) == [HERE]


@pytest.mark.parametrize("likely", [[], [Team({1, 3, 4})]])
def test_an_answer_of_version_2_is_given_its_place(likely):
    first = [HERE, BESIDE, AWAY], [HERE], [HERE]
    old = [QuestionAnswer(question=q.id) for q in settle(*first, rules=SECOND).questions]
    later = [HERE, BESIDE, (301, 300, 400, 400)]
    raters = later, first[0], later, *first[1:], later
    placed = with_places(old, case(*raters), likely, OBJECTS)
    assert [[box.xyxy for box in one.shown] for one in placed] == [[BESIDE], [AWAY]]
    assert (
        gold(settle(*raters, answers=placed)) == gold(settle(*first[1:], answers=placed)) == [HERE]
    )


@pytest.mark.parametrize("seed", range(60))
def test_in_a_jumble_of_boxes_only_a_new_answer_changes_what_was_kept(seed):
    rng, team, excluded, answers = random.Random(seed), [], set(), []

    def somewhere():
        x, width = rng.randrange(4) * 20 + rng.randrange(3), rng.randrange(2, 5) * 20
        return rng.choice("aaab"), (x, 0, x + width, rng.choice([40, 60]))

    def kept(objects):
        return Counter(identity(box) for obj in objects if obj.answer for box in obj.kept)

    common, verdict = [somewhere() for _ in range(5)], settle()
    for step in range(25):
        expected, asked = kept(verdict.objects), verdict.questions + verdict.second_looks
        if step < 3 or (chance := rng.random()) < 0.2:
            team.append([*rng.sample(common, rng.randrange(3)), *[somewhere()][: rng.randrange(2)]])
        elif chance < 0.35:
            excluded ^= {rng.randrange(2, len(team))}
        elif asked:
            boxes = rng.choice([[], *(obj := rng.choice(asked)).choices])
            expected = expected - kept([obj]) + Counter(map(identity, boxes))
            answers.append(answer_about(verdict.objects, obj, boxes, case()))
        left_out = [Box(*box) for n in excluded for box in team[n]]
        present = [boxes for n, boxes in enumerate(team) if n not in excluded]
        verdict = settle(*present, answers=backed_by(answers, left_out))
        assert kept(verdict.objects) == expected
        assert len({obj.id for obj in verdict.objects}) == len(verdict.objects)


def test_a_second_look_replaces_a_kept_box_that_was_shown_twice():
    part, whole = (20, 0, 60, 40), (20, 0, 80, 60)
    shown = tuple(Box("graffiti", xyxy) for xyxy in (part, whole, whole))
    first = QuestionAnswer(question="earlier", boxes=shown[1:2], shown=shown, beside=shown[1:2])
    raters = [part], [part], [part]
    objects = settle(*raters, answers=excluding([first], whole)).objects
    (look,) = [obj for obj in objects if obj.second_look]
    second = answer_about(objects, look, shown[:2], case(*raters))
    assert gold(settle(*raters, answers=excluding([first, second], whole))) == [part, whole]
