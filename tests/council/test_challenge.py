"""One set of labels, held against a detector."""

from council import Box, resolve
from council.cases import boxes_digest
from council.challenge import Challenge, Doubt, challenged_boxes
from council.evidence import Evidence
from council.policy import Policy
from council.record import build
from council.rules import SECOND
from tests.factories import AWAY, HALF, HERE, ballot, case

SINGLE = case([HERE])
IMPORTED = case(gold={"kind": "accepted", "boxes": [Box("graffiti", HERE)]})
MISSED = Doubt(kind="missed", detection=0, likelihood=0.9)
LOOSE = Doubt(kind="outline", box=0, detection=1, likelihood=0.5)


def held(image, *doubts, **fields):
    detections = (Box("graffiti", AWAY, score=0.9), Box("graffiti", HALF, score=0.8))
    checked = boxes_digest(challenged_boxes(image))
    return Challenge(model="m", checked=checked, detections=detections, doubts=doubts, **fields)


def test_where_the_two_agree_the_box_is_gold_as_drawn():
    verdict = resolve(SINGLE, challenge=held(SINGLE))
    assert (verdict.method_id, [box.xyxy for box in verdict.boxes]) == ("GT-011", [HERE])


def test_a_box_that_the_detector_cannot_see_is_marked():
    assert resolve(SINGLE, challenge=held(SINGLE, unchecked=(0,))).boxes[0].unchecked


def test_a_challenge_of_other_boxes_does_not_count():
    assert resolve(case([AWAY]), challenge=held(SINGLE)).reasons == ["too_few_annotations"]


def test_a_machine_s_box_enters_only_by_a_decision_and_is_marked():
    challenge = held(SINGLE, MISSED)
    before = resolve(SINGLE, challenge=challenge)
    assert before.awaits_ballots and [box.xyxy for box in before.boxes] == [HERE]
    verdict = resolve(SINGLE, [ballot(p2="keep")] * 3, challenge=challenge)
    record = build(Evidence(SINGLE), verdict, Policy())
    assert record["boxes"][1] == {
        "label": "graffiti",
        "xyxy": AWAY,
        "source": "machine",
        "settled_by": "judges",
        "support": 0,
    }
    assert record["edit_summary"]["scope"] == "human_annotations_and_detector_proposals"


def test_an_open_doubt_leaves_the_label_as_drawn_and_is_counted():
    challenge = held(SINGLE, LOOSE, MISSED.model_copy(update={"asked": False}))
    verdict = resolve(SINGLE, challenge=challenge)
    assert (verdict.method_id, len(verdict.questions)) == ("GT-012", 1)
    assert [(box.xyxy, box.unchecked) for box in verdict.boxes] == [(HERE, True)]
    record = build(Evidence(SINGLE), verdict, Policy())
    assert record["edit_summary"]["detector"]["open_doubts"] == 2
    assert resolve(SINGLE, challenge=challenge, rules=SECOND).method_id == "GT-007"


def test_a_faint_detection_is_no_doubt_until_it_is_asked():
    faint = MISSED.model_copy(update={"faint": True})
    assert resolve(SINGLE, challenge=held(SINGLE, faint)).method_id == "GT-012"
    challenge = held(SINGLE, faint.model_copy(update={"asked": False}))
    verdict = resolve(SINGLE, challenge=challenge)
    assert (verdict.method_id, verdict.questions, verdict.docket) == ("GT-011", [], None)
    kept = resolve(SINGLE, challenge=challenge, answers=[verdict.faint[0].answered((0,))])
    assert (kept.method_id, len(kept.boxes)) == ("GT-010", 2)


def test_imported_gold_stays_gold_until_an_answer_changes_it():
    challenge = held(IMPORTED, MISSED, LOOSE)
    verdict = resolve(IMPORTED, challenge=challenge)
    assert (verdict.method_id, verdict.awaits_ballots) == ("GT-008", True)
    loose, missed = verdict.questions
    assert (
        resolve(IMPORTED, challenge=challenge, answers=[missed.answered(())]).method_id == "GT-008"
    )
    changed = resolve(IMPORTED, challenge=challenge, answers=[missed.answered((0,))])
    assert changed.method_id == "GT-010"
    assert [(box.xyxy, box.unchecked) for box in changed.boxes] == [(HERE, True), (AWAY, False)]
    assert [question.id for question in changed.questions] == [loose.id]
