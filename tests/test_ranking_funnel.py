import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit

from cohortwise.errors import InputError
from cohortwise.ranking.funnel import estimate_precision, funnel_limits


@pytest.mark.parametrize("phi", [None, 0.5, 12, 3000])
@pytest.mark.parametrize("rate", [1e-4, 0.074, 0.85])
@pytest.mark.parametrize("level", [0.95, 0.998])
def test_a_count_is_outside_exactly_when_its_tail_is_small(level, rate, phi):
    sizes = np.array([1, 2, 7, 47, 810, 20_000])
    for n, lower, upper in zip(sizes, *funnel_limits(sizes, rate, level, phi), strict=True):
        x = np.arange(n + 1)
        mass = stats.binom.pmf(x, n, rate) if phi is None else stats.betabinom.pmf(x, n, rate * phi, (1 - rate) * phi)
        np.testing.assert_array_equal(x / n < lower, np.cumsum(mass) < (1 - level) / 2)
        np.testing.assert_array_equal(x / n > upper, np.cumsum(mass[::-1])[::-1] < (1 - level) / 2)


def test_limits_for_a_billion_trials_reach_their_asymptotes():
    tails = [[0.025], [0.975]]
    np.testing.assert_allclose(funnel_limits([1e9], 0.85, 0.95), stats.binom.ppf(tails, 1e9, 0.85) / 1e9, atol=1e-9)
    np.testing.assert_allclose(funnel_limits([1e9], 0.85, 0.95, 20), stats.beta.ppf(tails, 17, 3), atol=1e-7)


@pytest.mark.parametrize("phi", [None, 50])
def test_limits_close_in_without_steps(phi):
    lower, upper = funnel_limits(np.arange(20, 200), 0.3, 0.95, phi)
    assert np.all(np.diff(lower) > 0)
    assert np.all(np.diff(upper) < 0)


def test_a_level_in_percent_is_refused():
    with pytest.raises(InputError):
        funnel_limits([10], 0.3, 95)


@pytest.mark.parametrize(("rate", "phi", "largest"), [(0.85, 15, 2e6), (1e-4, 5e4, 1e7), (0.3, 4, 30)])
def test_precision_matches_a_direct_fit(rate, phi, largest):
    rng, n = np.random.default_rng(1), np.geomspace(5, largest, 150).astype(int)
    x = rng.binomial(n, rng.beta(rate * phi, (1 - rate) * phi, 150))
    best = optimize.minimize(
        lambda v: -stats.betabinom.logpmf(x, n, expit(v[0]) * np.exp(v[1]), expit(-v[0]) * np.exp(v[1])).sum(),
        [np.log(rate), np.log(phi)],
        method="Nelder-Mead",
    ).x
    assert estimate_precision(x, n) == pytest.approx((expit(best[0]), np.exp(best[1])), rel=2e-3)


@pytest.mark.parametrize(
    ("events", "trials"),
    [
        ([10, 21, 29], [100, 200, 300]),
        ([0, 0], [5, 9]),
        ([4], [9]),
        ([0, 1, 1], [1, 1, 1]),
        ([10**8] * 50, [10**9] * 50),
    ],
)
def test_no_overdispersion(events, trials):
    assert estimate_precision(events, trials) == (sum(events) / sum(trials), None)
