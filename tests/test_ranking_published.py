from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from cohortwise.errors import InputError
from cohortwise.ranking.umau import umau_limits, umau_ranks
from cohortwise.ranking.umpu import umpu_p_values, umpu_ranks

SARS = pd.read_csv(Path(__file__).parents[1] / "data" / "sars.csv")


def test_umau_gives_the_published_limits_and_ranks(shared):
    published = pd.read_csv(shared / "reference" / "sars_umau.csv")
    pd.testing.assert_frame_equal(SARS, published[SARS.columns])
    limits = umau_limits(SARS.deaths, SARS.cases, published.u)
    np.testing.assert_allclose(limits, [published.ci_lo, published.ci_hi], atol=1e-7, rtol=0)
    sets = umau_ranks(SARS.deaths, SARS.cases, published.u)
    np.testing.assert_array_equal([sets.lower, sets.upper], [published.rank_lo, published.rank_hi])
    assert sets.pairs == 4


def test_umpu_gives_the_published_p_values_and_ranks(shared):
    pairs = pd.read_csv(shared / "reference" / "sars_umpu_pairs.csv")
    i, j = (pd.Index(SARS.region).get_indexer(pairs[column]) for column in ("region1", "region2"))
    uniforms = np.full((31, 31), np.nan)
    uniforms[i, j] = pairs.u
    np.testing.assert_allclose(umpu_p_values(SARS.deaths, SARS.cases, uniforms)[j, i], pairs.p_value, atol=1e-10)
    published = pd.read_csv(shared / "reference" / "sars_umpu_ranks.csv")
    sets = umpu_ranks(SARS.deaths, SARS.cases, uniforms)
    np.testing.assert_array_equal([sets.lower, sets.upper], [published.rank_lo, published.rank_hi])
    assert sets.pairs == 3


def test_no_draw_breaks_either_method():
    extremes = [np.full((31, 31), u) for u in (0, 1e-9, 1 - 1e-9, 1)]
    for uniforms in [*extremes, *np.random.default_rng(1).random((50, 31, 31))]:
        lower, upper = umau_limits(SARS.deaths, SARS.cases, uniforms[0])
        assert np.all((lower <= SARS.deaths / SARS.cases) & (SARS.deaths / SARS.cases <= upper) & (lower < upper))
        p_values = umpu_p_values(SARS.deaths, SARS.cases, uniforms)
        assert np.all((p_values >= 0) & (p_values <= 1))


def test_an_empty_interval_gives_way_to_the_widest():
    np.testing.assert_array_equal(umau_limits([0, 9], [9, 9], [0.001, 0.02]), umau_limits([0, 9], [9, 9], [1, 1]))


def test_umau_coverage_is_exactly_its_level():
    # The 13 outcomes serve as 13 units, each of which spends a thirteenth of alpha.
    outcomes, trials, rate = np.arange(13), np.full(13, 12), 0.4
    limits = np.array([umau_limits(outcomes, trials, np.full(13, u), 0.39) for u in (np.arange(50) + 0.5) / 50])
    covered = np.mean((limits[:, 0] < rate) & (rate < limits[:, 1]), axis=0)
    assert stats.binom.pmf(outcomes, trials, rate) @ covered == pytest.approx(0.97, abs=0.0005)


@pytest.mark.parametrize("counts", [(7, 20, 3, 31), (1_700_900, 2_000_000, 1_274_000, 1_500_000), (9, 40, 9000, 10**5)])
def test_umpu_balances_its_tails_as_a_direct_sum_does(counts):
    x, n, y, m = counts
    law = stats.hypergeom(n + m, n, x + y)
    k = np.arange(max(0, x - 8000), min(n, x + 8000) + 1)
    mass = np.exp(law.logpmf(k))
    upper = mass * ((k > x) + 0.3 * (k == x))

    def test(cut):
        return upper + mass * np.clip(cut - k, 0, 1)

    cut = optimize.brentq(lambda cut: test(cut) @ (k - law.mean()), k[0], np.ceil(law.mean()))
    assert umpu_p_values([x, y], [n, m], np.full((2, 2), 0.3))[1, 0] == pytest.approx(test(cut).sum(), rel=1e-6)


def test_one_unit_and_wrong_draws():
    for sets in (umau_ranks([0], [1], [0.5]), umpu_ranks([0], [1], [[0.5]])):
        assert (list(sets.lower), list(sets.upper), sets.pairs) == ([1], [1], 0)
    with pytest.raises(InputError, match="uniform draws"):
        umau_ranks([1, 2], [5, 5], [0.5, 1.5])
    with pytest.raises(InputError, match="uniform draws"):
        umpu_ranks([1, 2], [5, 5], [0.5, 0.5])
