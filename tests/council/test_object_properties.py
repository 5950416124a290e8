"""What holds of the object rules on any image."""

import random
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.simulated_judges import resolve_by_vote
from council import (
    Annotation,
    Box,
    Case,
    CouncilError,
    Policy,
    Shown,
    arrays,
    geometry,
    resolve,
    sweep,
)
from council.ballots import VOTES

POLICY = Policy(agreement="objects", pairs=[("a", "b")])

# On a coarse grid, so that ties, duplicates and near misses are common.
corner, side = st.integers(0, 3), st.integers(1, 4)
boxes = st.builds(
    lambda label, x, y, w, h, crowd, track: Box(
        label, (x, y, x + w, y + h), crowd=crowd, track_id=track
    ),
    st.sampled_from("aabc"),
    *(corner, corner, side, side),
    st.sampled_from([False] * 9 + [True]),
    st.sampled_from([None, "1", "2"]),
)
raters = st.tuples(st.lists(boxes, max_size=5), st.integers(1, 5))
teams = st.lists(raters, min_size=2, max_size=6)


def image(team):
    annotations = [
        Annotation(str(n), tuple(drawn), f"rater{n}", ratings={"plausibility": rating})
        for n, (drawn, rating) in enumerate(team)
    ]
    return Case(key="k", annotations=annotations)


def ballot(docket, choose):
    return {
        "labels": {
            group.name: {
                "presence": "present",
                "proposals": {box: choose(group) for box in group.contested},
            }
            for group in docket.groups
        }
    }


def at_random(rng):
    def choose(group):
        named = rng.choice(group.contested + group.locked)
        return {"vote": rng.choice([*VOTES, "keep", "reject_absent"]), "replaced_by": [named]}

    return lambda docket: [ballot(docket, choose)] * 2 + [ballot(docket, choose)]


def summary(verdict):
    objects = [(x.id, x.kind, x.candidates, list(x.options), x.kept) for x in verdict.objects]
    shown = verdict.docket and Shown.of(verdict.docket, "pixels")
    return verdict.method_id, verdict.boxes, verdict.ratings, verdict.reasons, objects, shown


@settings(max_examples=400)
@given(teams, st.integers())
def test_names_and_order_decide_nothing(team, seed):
    rng = random.Random(seed)
    shuffled = [(rng.sample(drawn, len(drawn)), rating) for drawn, rating in team]
    rng.shuffle(shuffled)
    first, second = (
        resolve_by_vote(image(one), at_random(random.Random(seed)), POLICY)
        for one in (team, shuffled)
    )
    assert summary(first) == summary(second)


@given(teams)
def test_every_box_is_in_one_object(team):
    found = [member for x in resolve(image(team), policy=POLICY).objects for member in x.members]
    drawn = [(rater, box) for rater, (own, _) in enumerate(team) for box in own]
    assert sorted(found, key=repr) == sorted(drawn, key=repr)


@settings(max_examples=300)
@given(teams)
def test_judges_who_keep_everything_put_nothing_in_twice(team):
    verdict = resolve_by_vote(
        image(team), lambda d: [ballot(d, lambda _: {"vote": "keep"})] * 3, POLICY
    )
    for found in verdict.objects:
        assert not any({a, b} <= set(found.decided) for a, b in found.rivals)
    kept = [box for found in verdict.objects for box in found.kept]
    for a, b in combinations(kept, 2):
        if a.label == b.label and "judges" in (a.settled_by, b.settled_by):
            assert geometry.iou(a.xyxy, b.xyxy) < 0.7


@settings(max_examples=300)
@given(teams, st.integers())
def test_no_further_ballot_changes_an_image_that_is_resolved(team, seed):
    def ballots(docket):
        return at_random(random.Random(seed))(docket)

    early = resolve_by_vote(image(team), lambda docket: [*ballots(docket)[:2], None], POLICY)
    if early.is_gold:
        assert resolve_by_vote(image(team), ballots, POLICY).boxes == early.boxes


@given(teams)
def test_an_image_is_gold_with_its_last_answer(team):
    answers = []
    for question in resolve(image(team), policy=POLICY).questions:
        assert not resolve(image(team), policy=POLICY, answers=answers).is_gold
        answers.append(question.answered(question.options[0]))
    assert resolve(image(team), policy=POLICY, answers=answers).is_gold


@given(teams)
def test_attributes_decide_no_docket(team):
    bare = [([replace(box, track_id=None) for box in drawn], rating) for drawn, rating in team]
    assert (
        summary(resolve(image(team), policy=POLICY))[-1]
        == (summary(resolve(image(bare), policy=POLICY))[-1])
    )


def test_many_boxes_overlap_as_few_do(monkeypatch):
    rng = random.Random(0)
    corners = [(rng.randrange(300), rng.uniform(0, 300)) for _ in range(sweep.MANY + 1)]
    many = [(x, y, x + rng.randrange(60), y + rng.uniform(0, 60)) for x, y in corners]
    on_arrays = [list(near.items()) for near in sweep.overlaps(many)]
    monkeypatch.setattr(sweep, "MANY", len(many))
    assert on_arrays == [list(near.items()) for near in sweep.overlaps(many)]


def test_a_heap_of_boxes_is_refused(monkeypatch):
    monkeypatch.setattr(arrays, "MOST_OVERLAPS", 1000)
    with pytest.raises(CouncilError, match="past the limit"):
        resolve(image([([Box("a", (0, 0, 9, 9))] * sweep.MANY, 3)] * 2), policy=POLICY)
