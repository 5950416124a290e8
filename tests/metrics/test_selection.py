import pytest

from council.columns import aligned
from gold.store.detectors import Pick
from metrics.selection import candidates, choose, cliques, paid_off
from tests.metrics.refine.builders import run, strip

HERE, NEAR, AWAY = strip(0, 100), strip(5, 100), strip(500, 600)


def cliques_after(**times):
    """`car_van=2`: two cars were called vans."""
    pairs = [name.split("_") for name, count in times.items() for _ in range(count)]
    truth = run(**{f"i{n}": [(real, HERE)] for n, (real, _) in enumerate(pairs)})
    found = run(**{f"i{n}": [(said, HERE, 0.9)] for n, (_, said) in enumerate(pairs)})
    return cliques(*aligned(truth, found))


def test_a_clique_needs_every_two_of_its_labels_confused():
    assert cliques_after(car_van=2, van_bus=3) == [("bus", "van"), ("car", "van")]
    assert cliques_after(car_van=2, van_bus=3, bus_car=1, car_bus=1) == [("bus", "car", "van")]


def test_a_rare_slip_is_no_confusion():
    assert cliques_after(car_van=1) == []
    assert cliques_after(car_van=2, car_car=39, van_van=41) == []
    assert cliques_after(car_van=2, car_car=38, van_van=41) == [("car", "van")]


def test_images_rank_by_their_narrowest_margin_inside_the_clique():
    pool = run(
        sure=[("car", HERE, 0.95), ("van", NEAR, 0.05)],
        torn=[("car", AWAY, 0.9), ("van", HERE, 0.5), ("car", NEAR, 0.45)],
        lone=[("car", HERE, 0.4), ("van", AWAY, 0.2)],
        outsider=[("car", HERE, 0.6), ("dog", HERE, 0.6)],
        duplicate=[("car", HERE, 0.99), ("car", NEAR, 0.3), ("van", HERE, 0.29)],
        faint=[("car", HERE, 0.02), ("van", HERE, 0.02)],
    )
    picks = list(candidates(pool, ("car", "van")))
    assert [pick.key for pick in picks] == ["torn", "lone", "outsider", "duplicate", "sure"]
    assert [pick.margin for pick in picks] == pytest.approx([0.05, 0.4, 0.6, 0.7, 0.9])
    assert (picks[0].label, picks[0].xyxy) == ("van", HERE)


@pytest.mark.parametrize(
    ("means", "budget", "cars", "cats"),
    [((0.5, 0.5), 8, 4, 4), ((0.75, 0.25), 8, 6, 2), ((0.9, 0.1), 15, 10, 5), ((1, 1), 99, 10, 10)],
)
def test_the_budget_follows_the_means_until_a_clique_runs_out(means, budget, cars, cats):
    pool = run(**{f"{name}{n}": [(name, HERE, 0.5)] for name in ("car", "cat") for n in range(10)})
    picks = choose(pool, [("car", "van"), ("cat", "dog")], means, budget)
    assert sorted(pick.label for pick in picks) == ["car"] * cars + ["cat"] * cats


def test_a_pick_pays_off_if_its_object_has_another_label():
    gold = run(a=[("van", NEAR)], b=[("car", NEAR)], c=[("van", AWAY)], d=[])
    picks = [Pick(key, ("car", "van"), "car", HERE, 0.1) for key in "dcba"]
    assert paid_off(picks, gold) == [False, False, False, True]
