import numpy as np
import pytest

from metrics.intervals import clopper_pearson
from metrics.stratified import Claim, Stratum, remaining_errors, share_out


def test_checks_go_by_size_and_standard_deviation():
    assert share_out(60, [Claim(2000, 0.1), Claim(1000, 0.1)]) == [40, 20]
    assert share_out(80, [Claim(1000, 0.1), Claim(1000, 0.5)]) == [30, 50]


def test_a_stratum_gets_its_least_and_never_more_than_it_has():
    assert share_out(60, [Claim(10**6, 0.1), Claim(9, 0.1, 4), Claim(2, 0.1, 4)]) == [54, 4, 2]
    assert share_out(60, [Claim(5, 0.1), Claim(0, 0.1, 4)]) == [5, 0]
    assert share_out(2, [Claim(99, 0.1, 4), Claim(9, 0.1, 4)]) == [1, 1]


def test_one_large_stratum_gets_the_exact_interval():
    errors, low, high = remaining_errors([Stratum(10**7 + 300, 300, 6)])
    assert errors == pytest.approx(200_000)
    assert (low / 10**7, high / 10**7) == pytest.approx(clopper_pearson(6, 300), abs=1e-5)


def test_errors_that_people_mended_are_subtracted_and_nothing_is_left_of_a_census():
    assert remaining_errors([Stratum(1030, 30, 6, mended=500, mended_errors=150)]).errors == 50
    assert remaining_errors([Stratum(1030, 30, 6, mended=990, mended_errors=0)]).high == 10
    assert remaining_errors([Stratum(30, 30, 6)]) == (0, 0, 0)


@pytest.mark.parametrize(
    "strata",
    [
        [(5000, 0.01, 55), (200, 0.3, 5)],
        [(5000, 0.02, 40), (800, 0.2, 20), (900, 0.25, 30)],
        [(70, 0.2, 60)],
        [(1000, 0.1, 5)] * 12,
    ],
)
def test_the_interval_holds_the_errors_that_remain(strata):
    rng, held = np.random.default_rng(0), 0
    for _ in range(300):
        found = [rng.hypergeometric(round(n * p), round(n - n * p), k) for n, p, k in strata]
        left = sum(round(n * p) for n, p, _ in strata) - sum(found)
        sample = [Stratum(n, k, int(x)) for (n, _, k), x in zip(strata, found, strict=True)]
        _, low, high = remaining_errors(sample)
        held += low <= left <= high
    assert held >= 0.93 * 300
