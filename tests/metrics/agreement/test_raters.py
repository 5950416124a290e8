import krippendorff
import numpy as np
import pytest

from council import Box, Policy
from metrics.agreement import comparisons
from metrics.agreement.ranking import work_on
from metrics.agreement.raters import AgreementTally
from tests.factories import AWAY, HALF, HERE, NEARLY, case

POLICY = Policy(pairs=[("litter", "trash")])
ALIASES = {f"person{n}@example.com": f"person{n}" for n in range(1, 5)}


def figures(*images, policy=POLICY):
    tally = AgreementTally(policy)
    for image in images:
        tally.add(work_on(image))
    return tally.figures([], ALIASES)


def test_a_box_is_matched_only_once():
    found = figures(case([HERE], [NEARLY, NEARLY]), case([HERE, AWAY], [HALF]), case([], []))
    (pair,) = found["pairs"]
    assert pair == {
        "raters": ["person1", "person2"],
        "images": 3,
        "f1": pytest.approx(2 * 2 / 6),
        "matched_iou": pytest.approx((0.9604 + 0.5) / 2),
    }
    assert found["overall"]["f1"] == found["labels"][0]["f1"] == pair["f1"]


def test_labels_come_weakest_first_under_their_present_names():
    policy = Policy(renames={"Car": "car"})
    found = figures(case([("Car", HERE), AWAY], [("car", NEARLY)]), policy=policy)
    assert [(row["label"], row["f1"]) for row in found["labels"]] == [("graffiti", 0), ("car", 1)]
    assert [row["nearly_always_present"] for row in found["labels"]] == [False, True]


def test_confused_labels_are_counted_either_way_round():
    found = figures(
        case([("litter", HERE)], [("trash", NEARLY)]),
        case([("trash", HERE), AWAY], [("litter", NEARLY), ("mural", AWAY)]),
        case([HERE], [NEARLY, ("mural", HERE)]),
    )
    assert found["confused"] == [
        {"labels": ["graffiti", "mural"], "boxes": 1, "accepted_pair": False},
        {"labels": ["litter", "trash"], "boxes": 2, "accepted_pair": True},
    ]


def test_unusable_reports_and_lone_raters_measure_nothing():
    two = [{"id": "1", "boxes": [Box("a", HERE)]}, {"id": "2", "boxes": [], "report": "unusable"}]
    found = figures(case(annotations=two), case())
    assert found["overall"] == {"images": 0, "f1": None, "matched_iou": None}


@pytest.fixture(scope="module")
def crowd():
    """Each image has two, three or four of four raters."""
    rng, images = np.random.default_rng(0), []
    things = [("litter", HERE), ("mural", HALF), ("pothole", AWAY)]
    for n in range(150):
        there, quality, raters = rng.random(3) < 0.5, rng.integers(1, 5), range(2 + n % 3)
        seen = [there ^ (rng.random(3) < 0.15) for _ in raters]
        boxes = [[thing for thing, drawn in zip(things, row, strict=True) if drawn] for row in seen]
        ratings = [{"plausibility": int(quality + rng.integers(2))} for _ in raters]
        images.append(case(*boxes, ratings=ratings))
    return images


def test_alphas_equal_an_independent_library(crowd):
    def table(value):
        rows = [[np.nan] * (4 - len(c.raters)) + [value(r) for r in c.raters] for c in crowd]
        return np.array(rows, float).T

    found, tables = figures(*crowd), []
    for row in found["labels"]:
        tables.append(table(lambda r, row=row: any(b.label == row["label"] for b in r.boxes)))
        expected = krippendorff.alpha(tables[-1], level_of_measurement="nominal")
        assert row["presence_alpha"] == pytest.approx(expected)
    pooled = krippendorff.alpha(np.hstack(tables), level_of_measurement="nominal")
    assert (len(tables), found["presence_alpha"]) == (3, pytest.approx(pooled))
    ratings = table(lambda rater: rater.ratings["plausibility"])
    expected = krippendorff.alpha(ratings, level_of_measurement="ordinal")
    assert found["ratings"][0]["alpha"] == pytest.approx(expected)


def test_the_size_of_a_batch_changes_nothing(crowd, monkeypatch):
    def f1s():
        found = figures(*crowd)
        return [row["f1"] for row in found["pairs"] + found["labels"]], found["confused"]

    at_once = f1s()
    monkeypatch.setattr(comparisons, "BOXES_AT_ONCE", 40)
    assert f1s() == at_once
