import numpy as np
import pytest

from council import Box
from council.columns import Boxes, aligned
from council.geometry import iou
from metrics.detection import matching
from metrics.detection.matching import match, overlapping
from tests.scenes import MISS, cat, dog


def matched(gold, found, *args, **options):
    return match(*aligned(Boxes.of({"a": gold}), Boxes.of({"a": found})), *args, **options)


def test_the_higher_score_chooses_first_even_with_the_worse_box():
    result = matched([cat((0, 0, 10, 10))], [cat((0, 0, 10, 10), 0.3), cat((0, 0, 10, 6), 0.9)])
    assert result.truth.tolist() == [-1, 0]
    assert result.iou.tolist() == [0, 0.6]
    assert result.spurious.tolist() == [True, False]


def test_without_scores_the_earlier_box_chooses_first():
    assert matched([cat()], [cat(), cat()]).truth.tolist() == [0, -1]


def test_labels_count_unless_told_not_to():
    assert matched([cat()], [dog()]).missed.tolist() == [True]
    assert matched([cat()], [dog()], by_label=False).truth.tolist() == [0]


def test_a_crowd_excuses_any_number_but_a_real_box_comes_first():
    gold = [cat((0, 0, 400, 200), crowd=True), cat((100, 40, 170, 60))]
    result = matched(gold, [cat(score=0.9), cat(score=0.8), cat(MISS, 0.7)])
    assert result.truth.tolist() == [1, -1, -1]
    assert result.ignored.tolist() == [False, True, True]
    assert not result.missed.any() and not result.spurious.any()


def test_either_side_may_be_empty():
    assert matched([], [cat()]).spurious.tolist() == [True]
    assert matched([cat()], []).missed.tolist() == [True]


def test_a_wide_crowd_is_found_among_many_boxes():
    row = [cat((n * 20 - 300, 0, n * 20 - 290, 10)) for n in range(40)]
    gold = [*row, cat((-300, 50, 900, 90), crowd=True)]
    result = matched(gold, [row[0], cat((800, 60, 810, 70)), row[39], cat((5000, 0, 5010, 10))])
    assert result.truth.tolist() == [0, -1, 39, -1]
    assert result.ignored.tolist() == [False, True, False, False]


def test_boxes_on_other_numberings_are_refused():
    with pytest.raises(ValueError, match="aligned"):
        match(Boxes.of({"a": [cat()]}), Boxes.of({"a": [dog()]}))


@pytest.mark.parametrize("floor", [0.05, 0.3, 0.5, 0.9, 1])
@pytest.mark.parametrize("by_label", [True, False])
def test_it_equals_a_plain_loop_on_crowded_images(floor, by_label, monkeypatch):
    monkeypatch.setattr(matching, "PAIRS_AT_ONCE", 50)
    rng = np.random.default_rng(3)

    def boxes(count):
        corners = rng.integers(0, 12, (count, 2)) * 5.0
        xyxy = np.hstack([corners, corners + rng.integers(1, 9, (count, 2)) * 5]).tolist()
        return [Box(rng.choice(["a", "b"]), tuple(b), score=rng.integers(9) / 9) for b in xyxy]

    gold, found = ({key: boxes(n) for key, n in (("x", 120), ("y", 4), ("z", 60))} for _ in "12")
    flat_gold, flat = ([(k, b) for k in side for b in side[k]] for side in (gold, found))
    expected, pairs = [-1] * len(flat), set()
    for n in sorted(range(len(flat)), key=lambda n: -flat[n][1].score):
        key, box = flat[n]
        near = [
            (overlap, m)
            for m, (on, other) in enumerate(flat_gold)
            if on == key and (other.label == box.label or not by_label)
            if (overlap := iou(box.xyxy, other.xyxy)) >= floor
        ]
        pairs |= {(n, m) for _, m in near}
        expected[n] = max([pair for pair in near if pair[1] not in expected], default=(0, -1))[1]
    sides = aligned(Boxes.of(gold), Boxes.of(found))
    assert match(*sides, floor, by_label=by_label).truth.tolist() == expected
    ours = overlapping(*sides, floor, by_label=by_label)
    assert set(zip(ours.detection.tolist(), ours.truth.tolist(), strict=True)) == pairs
