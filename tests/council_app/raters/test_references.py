"""A rater is scored against the best reference that each object has."""

import pytest

from council import Box
from tests.factories import AWAY, HERE, NEARLY, case, fill

CORNER = (400, 0, 480, 80)


def faults(project):
    rows = sorted(project.list_raters()["raters"], key=lambda row: row["name"])
    return [(row["missed"], row["extra"]) for row in rows]


@pytest.mark.parametrize("population", ["ordinary", "control"])
def test_imported_gold_outranks_the_other_raters(project, population):
    gold = {"kind": "accepted", "boxes": [Box("graffiti", HERE), Box("graffiti", AWAY)]}
    fill(project, case([HERE], [NEARLY], [HERE, AWAY], gold=gold, population=population))
    assert faults(project) == [(1, 0), (1, 0), (0, 0)]


def test_an_answer_counts_while_the_rest_of_its_image_is_still_open(project):
    fill(project, case([HERE], [NEARLY], [HERE, AWAY, CORNER]))
    assert faults(project) == [(0, 0), (0, 0), (0, 2)]
    project.answer(next(iter(project.questions())), 1, "Ada")
    assert len(list(project.questions())) == 1
    assert faults(project) == [(1, 0), (1, 0), (0, 1)]


def test_a_confusion_is_counted_once_for_each_object(project):
    cats, dogs = [[("cat", HERE), ("cat", AWAY)]] * 4, [[("dog", NEARLY), ("cat", AWAY)]] * 3
    fill(project, case(*cats, *dogs))
    (confused,) = project.report()["raters"]["confused"]
    assert (confused["labels"], confused["boxes"]) == (["cat", "dog"], 1)
