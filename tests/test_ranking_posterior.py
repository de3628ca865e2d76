import numpy as np
import pytest
from scipy import stats

from cohortwise.errors import InputError
from cohortwise.ranking.posterior import pairwise_probabilities, rank_distribution, summarise_ranks


def test_summaries_match_scipy_ranks():
    draws = np.random.default_rng(1).normal(np.linspace(0, 5, 9), 1, (1001, 9))
    ranks, table = stats.rankdata(draws, axis=1), summarise_ranks(draws, top=2)
    np.testing.assert_allclose(table.rank_mean, ranks.mean(axis=0))
    quantiles = np.quantile(ranks, [0.025, 0.5, 0.975], axis=0, method="inverted_cdf")
    np.testing.assert_array_equal(table[["rank_lower", "rank_median", "rank_upper"]].T, quantiles)
    probabilities = (ranks[..., None] == np.arange(1, 10)).mean(axis=0)
    np.testing.assert_allclose(rank_distribution(draws), probabilities)
    np.testing.assert_allclose(rank_distribution(draws, bins=3), probabilities.reshape(9, 3, 3).sum(axis=2))
    np.testing.assert_allclose(table.p_top, probabilities[:, :2].sum(axis=1))
    np.testing.assert_allclose(table.p_bottom, probabilities[:, -2:].sum(axis=1))


def test_pairwise_probabilities_match_the_normal_closed_form():
    means = np.array([0, 0.5, 2])
    probabilities = pairwise_probabilities(np.random.default_rng(2).normal(means, 1, (20_000, 3)))
    expected = stats.norm.cdf((means - means[:, None]) / np.sqrt(2)) - np.eye(3) / 2
    np.testing.assert_allclose(probabilities, expected, atol=0.01)


@pytest.mark.parametrize(("units", "count"), [(12, 4000), (180, 4000), (1500, 1000)])
def test_the_band_holds_fresh_draws(units, count):
    rng = np.random.default_rng(3)
    means, sds = rng.normal(size=units), np.geomspace(0.02, 0.6, units)
    table = summarise_ranks(rng.normal(means, sds, (count, units)), top=1)
    fresh = stats.rankdata(rng.normal(means, sds, (4000, units)), axis=1)
    lower, upper = table.simultaneous_lower.to_numpy(), table.simultaneous_upper.to_numpy()
    assert 0.945 < np.all((lower <= fresh) & (fresh <= upper), axis=1).mean() < 0.99
    assert np.all((lower <= table.rank_lower) & (table.rank_upper <= upper))


def test_certain_ranks_have_no_width_and_few_draws_claim_nothing():
    draws = np.tile([3.0, 1.0, 2.0], (500, 1))
    table = summarise_ranks(draws, top=1)
    assert list(table.simultaneous_lower) == list(table.simultaneous_upper) == [3, 1, 2]
    table = summarise_ranks(draws[:20], top=5)
    assert (set(table.simultaneous_lower), set(table.simultaneous_upper), set(table.p_bottom)) == ({1}, {3}, {1})


def test_equal_values_are_not_ranked_by_row_order():
    np.testing.assert_allclose(rank_distribution(np.zeros((4000, 5)), bins=2), 0.5, atol=0.03)


def test_missing_draws_are_refused():
    with pytest.raises(InputError):
        summarise_ranks([[1.0, np.nan]], top=1)
