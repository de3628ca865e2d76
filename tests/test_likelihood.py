"""The densities in Python and in Stan, against SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from cmdstanpy import CmdStanModel
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import expit, logit

from cohortwise.checks.quadrature import integrated_log_mass
from cohortwise.likelihood import derivatives, log_mass
from cohortwise.models.priors import log_prior, prior_from, prior_terms
from cohortwise.sampling.geometry import Geometry
from cohortwise.sampling.nuts import Chains
from cohortwise.sampling.toolchain import compiled
from helpers import M4, M5, model_of, panel


def scipy_log_mass(events, trials, eta, log_phi):
    if log_phi is None:
        return stats.binom.logpmf(events, trials, expit(eta))
    return stats.betabinom.logpmf(events, trials, expit(eta) * np.exp(log_phi), expit(-eta) * np.exp(log_phi))


def scipy_prior(prior):
    """The distribution, and how the unconstrained value maps to it, with the log of that map's slope."""
    a, b = prior.a, prior.b
    positive = (np.exp, lambda x: x)
    return {
        "normal": lambda: (stats.norm(a, b), lambda x: x, lambda x: 0),
        "lognormal": lambda: (stats.lognorm(b, scale=np.exp(a)), *positive),
        "gamma": lambda: (stats.gamma(a, scale=1 / b), *positive),
        "half_normal": lambda: (stats.halfnorm(scale=a), *positive),
        "precision_gamma": lambda: (stats.gamma(a, scale=1 / b), lambda x: np.exp(-2 * x), lambda x: -2 * x),
        "beta": lambda: (stats.beta(a, b), expit, lambda x: np.log(expit(x) * expit(-x))),
    }[prior.family]()


def scipy_log_prior(prior, x):
    distribution, value, slope = scipy_prior(prior)
    return distribution.logpdf(value(x)) + slope(x)


@given(
    trials=st.sampled_from([1, 7, 300, 2_000_000]),
    share=st.floats(0, 1),
    eta=st.floats(-9, 9),
    log_phi=st.none() | st.floats(-1, 12),
)
def test_log_mass_equals_scipy(trials, share, eta, log_phi):
    events = np.round(trials * share)
    assert log_mass(events, trials, eta, log_phi) == pytest.approx(
        scipy_log_mass(events, trials, eta, log_phi), rel=1e-9, abs=1e-6
    )


def test_an_enormous_precision_is_binomial():
    assert log_mass(30, 100, -1.0, 60.0) == pytest.approx(stats.binom.logpmf(30, 100, expit(-1)), abs=0.02)


@given(events=st.integers(0, 200), eta=st.floats(-3, 3), log_phi=st.floats(0, 6))
def test_derivatives_equal_differences(events, eta, log_phi):
    def at(i, j, h=1e-3):
        return scipy_log_mass(events, 200, eta + i * h, log_phi + j * h)

    expected = [
        (at(1, 0) - at(-1, 0)) / 2e-3,
        (2 * at(0, 0) - at(1, 0) - at(-1, 0)) / 1e-6,
        (at(0, 1) - at(0, -1)) / 2e-3,
        (2 * at(0, 0) - at(0, 1) - at(0, -1)) / 1e-6,
        (at(1, -1) + at(-1, 1) - at(1, 1) - at(-1, -1)) / 4e-6,
    ]
    assert list(derivatives(events, 200, eta, log_phi)) == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(
    ("events", "trials", "sigma"), [(0, 47, 0.4), (0, 3, 2.0), (31, 215, 0.4), (90_000, 2_000_000, 1.0)]
)
def test_integrating_an_effect_out_equals_scipy(events, trials, sigma):
    def integrand(x):
        return stats.binom.pmf(events, trials, expit(x)) * stats.norm.pdf(x, -2.5, sigma)

    peak = logit((events + 0.5) / (trials + 1))
    expected = integrate.quad(integrand, -20, 10, points=[peak - 0.02, peak, peak + 0.02], epsabs=0, limit=200)[0]
    found = integrated_log_mass(np.array(events), np.array(trials), np.array(-2.5), np.array(sigma))
    assert found == pytest.approx(np.log(expected), abs=1e-3)


@pytest.mark.parametrize(
    "text",
    ["normal(1, 2.5)", "lognormal(3, 1)", "gamma(2, 0.1)", "half_normal(2)", "precision_gamma(3, 2)", "beta(4, 2)"],
)
def test_priors_equal_scipy(text):
    prior, x = prior_from(text), np.linspace(-2, 3, 7)
    assert np.ptp(log_prior(x[:, None], prior_terms([prior]))[:, 0] - scipy_log_prior(prior, x)) < 1e-9
    distribution, value, _ = scipy_prior(prior)
    draws = prior.unconstrain(prior.draw(np.random.default_rng(1), 4000))
    assert stats.kstest(value(draws), distribution.cdf).pvalue > 0.001


@pytest.mark.parametrize("trials", [1, 300, 2_000_000])
@pytest.mark.parametrize("name", ["m1", "m2", "m3", "logit_normal", M4, M5])
def test_stan_density_equals_scipy(name, trials, tmp_path):
    """In the published coordinates, the density is the priors, standard normals and the likelihood, to a constant."""
    frame = panel(6, 4, trials=(trials, trials + 1)).drop(index=[1, 8, 23])
    model = model_of(name, frame, precision_by_group=True)
    geometry = Geometry.from_pilot(model, published=True)
    geometry = replace(geometry, root=0.3 * np.eye(len(geometry.centre)))
    program, rng, gaps = CmdStanModel(exe_file=compiled(geometry.program)), np.random.default_rng(2), []
    shapes = {"raw": len(geometry.centre)} | ({"z": 6} if model.form.unit_effects else {})
    shapes |= {"z_phi": 6} if model.form.unit_precisions else {}
    shapes |= {"z_path": (6, 4), "z_shock": (6, 4)} if model.form.paths else {}
    for far in (0, 0, 0, 5):  # the last takes log phi outside the interval of its series
        point = {key: rng.normal(size=shape) for key, shape in shapes.items()}
        point["raw"][model.design.x.shape[1] % len(point["raw"])] += far
        options = {"data": geometry.data, "sig_figs": 18}
        found = program.log_prob(point, **options)["lp__"].iloc[0]
        values = program.sample(
            **options,
            inits=point,
            fixed_param=True,
            adapt_engaged=False,
            iter_sampling=1,
            chains=1,
            output_dir=tmp_path / str(len(gaps)),
            show_progress=False,
        )
        variables = {key: values.stan_variable(key)[0].T.reshape(1, 1, -1) for key in geometry.variables}
        eta, log_phi = model.row_parameters(geometry.draws(Chains(variables, {})))
        expected = scipy_log_mass(model.design.events, model.design.trials, eta, log_phi).sum()
        expected += sum(map(scipy_log_prior, model.priors, variables["theta"].ravel(), strict=True))
        expected += sum(stats.norm.logpdf(value).sum() for key, value in point.items() if key != "raw")
        gaps.append(found - expected)
    assert np.ptp(gaps) < 1e-5
