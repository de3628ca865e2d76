import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import expit, logit, logsumexp

from cohortwise.laplace import Laplace, Nesting
from cohortwise.likelihood import draw_events
from cohortwise.mixed import fit_mixed

TRUTH = np.array([-1.0, 0.5])


def simulate(seed, *, units=30, areas=3, rows=2, trials=400, sigma_unit=0.6, sigma_area=0.0, phi=None):
    rng = np.random.default_rng(seed)
    area = np.repeat(np.arange(units * areas), rows)
    unit = area // areas
    design = np.column_stack([np.ones(len(area)), rng.normal(size=len(area)) + rng.normal(size=units)[unit]])
    eta = design @ TRUTH + sigma_unit * rng.normal(size=units)[unit] + sigma_area * rng.normal(size=len(area))[area]
    sizes = rng.integers(trials // 2, trials * 2, len(area))
    return draw_events(rng, sizes, eta, None if phi is None else np.log(phi)), sizes, design, unit, area


def scipy_log_mass(events, trials, eta, phi):
    if phi is None:
        return stats.binom.logpmf(events, trials, expit(eta))
    return stats.betabinom.logpmf(events, trials, expit(eta) * phi, expit(-eta) * phi)


def test_two_groups_give_the_textbook_odds_ratio():
    fit = fit_mixed([10, 30], [100, 120], [[1, 0], [1, 1]])
    assert fit.converged
    assert fit.coefficients == pytest.approx([logit(0.1), np.log(3)])
    assert fit.standard_errors[1] == pytest.approx(np.sqrt(1 / 10 + 1 / 90 + 1 / 30 + 1 / 90), rel=1e-4)
    assert fit.aic == pytest.approx(4 - 2 * stats.binom.logpmf([10, 30], [100, 120], [0.1, 0.25]).sum())
    assert (fit.phi, fit.sigma_unit, fit.sigma_area) == (None, None, None)


def test_beta_binomial_matches_scipy():
    events, trials, design, _, _ = simulate(1, sigma_unit=0, phi=12)
    best = optimize.minimize(
        lambda x: -scipy_log_mass(events, trials, design @ x[:2], np.exp(x[2])).sum(), [-1, 0.5, 2], method="BFGS"
    )
    fit = fit_mixed(events, trials, design, overdispersed=True)
    assert [*fit.coefficients, np.log(fit.phi)] == pytest.approx(best.x, abs=1e-4)
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-6)


@pytest.mark.parametrize("phi", [None, 60])
def test_unit_effects_match_quadrature(phi):
    events, trials, design, unit, _ = simulate(2, units=12, phi=phi)
    grid = np.linspace(-3, 3, 241)

    def loss(x):
        eta = (design @ x[:2])[:, None] + grid
        rows = scipy_log_mass(events[:, None], trials[:, None], eta, phi and np.exp(x[3]))
        by_unit = rows.reshape(12, -1, len(grid)).sum(axis=1) + stats.norm.logpdf(grid, 0, np.exp(x[2]))
        return -(logsumexp(by_unit, axis=1) + np.log(grid[1] - grid[0])).sum()

    best = optimize.minimize(loss, [-1, 0.5, -0.5, 4][: 4 if phi else 3], method="BFGS")
    fit = fit_mixed(events, trials, design, units=unit, overdispersed=phi is not None)
    assert np.abs((fit.coefficients - best.x[:2]) / fit.standard_errors).max() < 0.02
    assert fit.sigma_unit == pytest.approx(np.exp(best.x[2]), rel=0.005)
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=0.03)


def test_nested_likelihood_matches_quadrature():
    events, trials, design, unit, area = simulate(3, units=6, sigma_area=0.3)
    fit = fit_mixed(events, trials, design, units=unit, areas=area)
    grid = np.linspace(-3, 3, 601)
    step = np.log(grid[1] - grid[0])
    rows = scipy_log_mass(events[:, None], trials[:, None], (design @ fit.coefficients)[:, None] + grid, None)
    by_area = rows.reshape(18, 2, 1, -1).sum(axis=1) + stats.norm.logpdf(grid, grid[:, None], fit.sigma_area)
    by_unit = (logsumexp(by_area, axis=2) + step).reshape(6, 3, -1).sum(axis=1)
    exact = (logsumexp(by_unit + stats.norm.logpdf(grid, 0, fit.sigma_unit), axis=1) + step).sum()
    assert fit.log_likelihood == pytest.approx(exact, abs=0.03)


@given(st.integers(0, 10_000), st.sampled_from([None, 3.0]))
def test_gradient_matches_differences(seed, log_phi):
    events, trials, design, unit, area = simulate(seed, units=4, trials=30, sigma_area=0.3, phi=20)
    laplace = Laplace(events.astype(float), trials.astype(float), Nesting(unit, area))

    def at(x):
        return laplace(design @ x[:2], x[2], x[3], log_phi and x[4])

    point = np.array([-0.8, 0.4, 0.5, 0.1, 3.0])
    found = at(point)
    steps = 1e-4 * np.eye(5)
    expected = [(at(point + step).log_likelihood - at(point - step).log_likelihood) / 2e-4 for step in steps]
    assert [*found.eta_score @ design, *found[2:]] == pytest.approx(expected, abs=1e-3)


def test_intervals_cover_and_spreads_are_recovered():
    fits = []
    for seed in range(200):
        events, trials, design, unit, area = simulate(seed, units=50, sigma_area=0.3)
        fits.append(fit_mixed(events, trials, design, units=unit, areas=area))
    assert all(fit.converged for fit in fits)
    covered = np.mean([np.abs(fit.coefficients - TRUTH) < 1.96 * fit.standard_errors for fit in fits], axis=0)
    assert covered == pytest.approx(0.95, abs=0.035)
    assert np.mean([(fit.sigma_unit, fit.sigma_area) for fit in fits], axis=0) == pytest.approx([0.6, 0.3], rel=0.04)


def test_spreads_on_the_boundary_give_the_plain_fit():
    events, trials, design = np.full(12, 20), np.full(12, 100), np.ones((12, 1))
    fit = fit_mixed(events, trials, design, units=np.arange(12) // 4, areas=np.arange(12) // 2, overdispersed=True)
    plain = fit_mixed(events, trials, design)
    assert fit.converged
    assert (fit.sigma_unit, fit.sigma_area, fit.phi) == (0, 0, np.inf)
    assert fit.covariance == pytest.approx(plain.covariance, rel=1e-3)
    assert fit.aic == pytest.approx(plain.aic + 6)


def test_one_area_a_unit_leaves_all_the_variance_to_units():
    events, trials, design, unit, area = simulate(4, areas=1)
    fit = fit_mixed(events, trials, design, units=unit, areas=area)
    assert fit.sigma_area == 0
    assert fit.sigma_unit == pytest.approx(fit_mixed(events, trials, design, units=unit).sigma_unit)


@pytest.mark.parametrize("options", [{}, {"overdispersed": True}, {"units": [0, 0, 1, 1]}])
@pytest.mark.parametrize(
    ("events", "column"),
    [
        ([0, 0, 0, 0], [0, 1, 2, 3]),
        ([9, 9, 9, 9], [0, 1, 2, 3]),
        ([0, 0, 9, 9], [0, 1, 2, 3]),
        ([0, 0, 4, 6], [1, 1, 0, 0]),
        ([2, 3, 4, 6], [2, 2, 2, 2]),
    ],
)
def test_no_maximum_is_reported_and_not_raised(events, column, options):
    fit = fit_mixed(events, [9] * 4, np.column_stack([np.ones(4), column]), **options)
    assert not fit.converged
    assert np.isnan(fit.coefficients).all()


@given(st.integers(0, 10_000), st.sampled_from([4, 50, 500_000]), st.booleans())
def test_row_order_and_the_scale_of_a_column_do_not_matter(seed, size, overdispersed):
    events, trials, design, unit, area = simulate(seed, units=8, trials=size, sigma_area=0.3, phi=30)
    fit = fit_mixed(events, trials, design, units=unit, areas=area, overdispersed=overdispersed)
    order = np.random.default_rng(seed).permutation(len(events))
    moved = design[order] * [1, 1e4] + [0, 2e4]
    other = fit_mixed(
        events[order], trials[order], moved, units=unit[order], areas=area[order] % 3, overdispersed=overdispersed
    )
    assert fit.converged
    assert other.converged
    assert other.log_likelihood == pytest.approx(fit.log_likelihood, abs=1e-3)
    assert other.coefficients[1] * 1e4 == pytest.approx(fit.coefficients[1], abs=0.02 * fit.standard_errors[1])


def test_ten_thousand_units():
    events, trials, design, unit, _ = simulate(5, units=10_000, areas=1, rows=10, trials=100)
    fit = fit_mixed(events, trials, design, units=unit)
    assert fit.converged
    assert [*fit.coefficients, fit.sigma_unit] == pytest.approx([*TRUTH, 0.6], abs=0.02)
