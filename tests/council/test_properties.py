import json
import random
from itertools import combinations, permutations

from hypothesis import given
from hypothesis import strategies as st

from council import Policy, resolve
from council.ballots import VOTES
from council.geometry import iou
from council.sweep import overlaps
from tests.factories import AWAY, HALF, HERE, NEARLY, case, entry

POLICY = Policy(pairs=[("litter", "trash"), ("trash", "waste")])
SPOTS = [HERE, NEARLY, HALF, AWAY, (0, 20, 100, 100), (310, 300, 400, 400)]
LABELS = ["graffiti", "graffiti", "litter", "trash", "waste"]


def hearings(count=1500):
    """Seeded cases with three to five ballots, from judges who mostly agree."""
    rng = random.Random(0)
    for _ in range(count):
        raters = [
            [(rng.choice(LABELS), rng.choice(SPOTS)) for _ in range(rng.randrange(3))]
            for _ in range(rng.randint(2, 3))
        ]
        one = case(*raters, ratings=[{"naturalness": rng.randint(3, 5)} for _ in raters])
        docket = resolve(one, policy=POLICY).docket
        usual = any_ballot(docket, rng)
        seats = range(rng.randint(3, 5))
        yield one, [usual if rng.random() < 0.7 else any_ballot(docket, rng) for _ in seats], rng


def any_ballot(docket, rng):
    labels = {}
    for group in docket.groups if docket else ():
        absent, ids = rng.random() < 0.25, group.contested + group.locked
        votes = {
            box: "reject_absent" if absent else f"{rng.choice(['keep', *VOTES])} {rng.choice(ids)}"
            for box in group.contested
        }
        labels[group.name] = entry("absent" if absent else "present", **votes)
    return {"labels": labels}


def result(one, ballots):
    verdict = resolve(one, ballots, POLICY)
    return verdict.method_id, verdict.boxes, verdict.ratings, verdict.reasons


def test_the_order_of_annotations_and_of_seats_changes_nothing():
    methods = set()
    for one, ballots, rng in hearings():
        shuffled = tuple(rng.sample(one.annotations, len(one.annotations)))
        other = one.model_copy(update={"annotations": shuffled})
        found = result(one, ballots)
        assert result(other, rng.sample(ballots, len(ballots))) == found
        methods.add(found[0])
    assert methods == {"GT-001", "GT-002", "GT-003", "GT-004", "GT-007"}


def test_gold_boxes_are_always_the_humans_own():
    for one, ballots, _ in hearings():
        drawn = {id(box) for annotation in one.annotations for box in annotation.boxes}
        gold = [id(box) for box in result(one, ballots)[1]]
        assert drawn.issuperset(gold)
        assert len(set(gold)) == len(gold)


def test_a_ballot_added_to_a_resolved_image_changes_nothing():
    resolved_early = 0
    for one, ballots, rng in hearings():
        early = resolve(one, [*ballots[:-1], None], POLICY)
        if early.method_id == "GT-004":
            resolved_early += 1
            for _ in range(10):
                last = any_ballot(early.docket, rng)
                assert result(one, [*ballots[:-1], last]) == result(one, [*ballots[:-1], None])
    assert resolved_early > 100


def test_the_pruned_search_finds_what_trying_every_mapping_finds():
    rng, passed = random.Random(1), 0
    for _ in range(600):
        ours, theirs = ({label: rng.choice(SPOTS[:3]) for label in x} for x in ("abcd", "wxyz"))
        pairs = [(a, b) for a in ours for b in theirs if rng.random() < 0.6]
        mappings = (list(zip(ours, order, strict=True)) for order in permutations(theirs))
        passing = (
            mapping
            for mapping in mappings
            if set(mapping) <= set(pairs)
            and round(sum(iou(ours[a], theirs[b]) for a, b in mapping) / 4, 3) >= 0.7
        )
        expected = next(passing, [])
        verdict = resolve(case(ours.items(), theirs.items()), policy=Policy(pairs=pairs))
        assert list(verdict.mapping) == expected
        passed += bool(expected)
    assert 100 < passed < 500


WORDS = st.sampled_from(
    ["labels", "graffiti", "presence", "present", "proposals", "p1", "vote", "keep", "replaced_by"]
)
JSON = st.recursive(
    WORDS | st.none() | st.floats() | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
)
ENTRY = st.fixed_dictionaries(
    {
        "presence": st.just("present") | JSON,
        "proposals": st.fixed_dictionaries(
            {"p1": st.fixed_dictionaries({"vote": st.just("keep") | JSON, "replaced_by": JSON})}
        ),
    }
)
ALMOST = st.builds(lambda found: json.dumps({"labels": {"graffiti": found}}), ENTRY | JSON)


@given(st.lists(ALMOST | st.text(st.characters()) | st.sampled_from('{}[]",:'), max_size=4))
def test_no_text_from_a_judge_raises(parts):
    verdict = resolve(case([HERE], []), ["".join(parts)] * 3)
    assert verdict.method_id in ("GT-004", "GT-007")
    assert {box.xyxy for box in verdict.boxes} <= {HERE}


@given(st.lists(st.tuples(*[st.integers(0, 12)] * 4), max_size=12))
def test_the_sweep_finds_every_overlap(sides):
    boxes = [(x, y, x + width, y + height) for x, y, width, height in sides]
    near = overlaps(boxes)
    for i, j in combinations(range(len(boxes)), 2):
        assert near[i].get(j, 0) == near[j].get(i, 0) == iou(boxes[i], boxes[j])
