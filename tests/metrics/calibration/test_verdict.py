import pytest

from council import Policy
from metrics.calibration.grades import Marked, summarise
from metrics.calibration.planted_faults import plant
from metrics.calibration.verdict import verdict_on
from tests.factories import HERE, case

TRIAL = plant(
    case([HERE], [HERE]),
    (640, 480),
    "untouched",
    "graffiti",
    labels=["graffiti"],
    policy=Policy(),
    seed=0,
)


@pytest.mark.parametrize(
    ("right", "wrong", "uncertain", "said"),
    [
        (95, 0, 5, "good enough for a pilot"),
        (10, 0, 0, "more --trials"),
        (40, 0, 60, "save little"),
        (0, 0, 10, "save little"),
        (80, 10, 10, "Do not let"),
        (0, 0, 0, "no verdict"),
    ],
)
def test_the_verdict_follows_the_errors_among_what_was_settled(right, wrong, uncertain, said):
    grades = ["right"] * right + ["wrong"] * wrong + ["uncertain"] * uncertain
    marked = [Marked(TRIAL, [grade] * 3, [None] * 3) for grade in grades]
    verdict = verdict_on(summarise(marked, ["a", "b"]), 2)
    assert said in verdict
    assert ("erred most on `untouched`: 10 of 100" in verdict) == bool(wrong)
