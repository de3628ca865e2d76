"""Real fits: the fast coordinates, the gate and its retries, and hard but ordinary tables."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from cohortwise.api import Analysis
from cohortwise.errors import InputError
from cohortwise.models.settings import Sampling
from cohortwise.sampling import retry
from cohortwise.sampling.diagnose import diagnose
from cohortwise.sampling.fit import fit_model
from cohortwise.sampling.gate import RESULT_GATE, Gate
from cohortwise.sampling.geometry import Geometry
from cohortwise.sampling.nuts import Tuning, run_nuts
from cohortwise.sampling.storage import to_datatree
from helpers import COLUMNS, M4, M5, PANEL, model_of, panel


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "centred"),
    [
        ("m3", True),
        ("m3", False),
        ("logit_normal", True),
        *(pytest.param(name, True, marks=pytest.mark.long) for name in ("m4", "m5")),
    ],
)
def test_published_and_fast_coordinates_agree(name, centred):
    model = model_of(name, panel(15, 5, trials=(20, 120), phi=25).drop(index=[2, 11, 12]), centre_groups=centred)
    fast, published = (fit_model(model, Sampling(parameterisation=form), 3).draws for form in ("fast", "published"))
    one, other = (np.hstack([model.pack(draws, unconstrained=True), draws["u"]]) for draws in (fast, published))
    assert np.abs((one.mean(axis=0) - other.mean(axis=0)) / other.std(axis=0)).max() < 0.15
    assert one.std(axis=0) == pytest.approx(other.std(axis=0), rel=0.12)
    assert np.abs(fast["u"] @ model.members.T).max(initial=0) < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("phi", [25, None])
def test_units_of_equal_precision_sample_well(phi):
    fit = fit_model(model_of("m4", panel(20, 5, sigma=0.3, phi=phi)), Sampling(), 1)
    assert fit.passed
    assert fit.attempts[0]["divergences"] < 20  # of 4,000; a stray one is retried


def test_draws_do_not_depend_on_the_cores():
    model = model_of("m3", panel())
    one, two = (fit_model(model, Sampling(), 5, cores=cores).draws for cores in (1, 2))
    assert all(np.array_equal(one[name], two[name]) for name in one)


@pytest.mark.slow
def test_a_wrong_pilot_costs_a_retry_and_changes_nothing():
    model = model_of("m3", panel())
    good = Geometry.from_pilot(model)
    bad = replace(good, root=8 * good.root, eta=good.eta + 1)
    first, second = (retry.sample_until_passed(each, RESULT_GATE, chains=4, draws=1000, seed=1) for each in (good, bad))
    assert (len(first.attempts), second.passed) == (1, True)
    assert len(second.attempts) > 1
    one, other = (each.chains.variables["theta"].reshape(-1, len(good.centre)) for each in (first, second))
    assert np.abs((one.mean(axis=0) - other.mean(axis=0)) / one.std(axis=0)).max() < 0.15


def test_too_few_draws_are_made_up():
    fit = fit_model(model_of("m2", panel()), Sampling(chains=2, draws=50), 1)
    assert fit.passed
    assert min(fit.diagnostics.min_ess_bulk, fit.diagnostics.min_ess_tail) >= 400


@pytest.mark.parametrize("name", ["m3", M5])
def test_lengthened_chains_go_on_from_where_they_stopped(name):
    target = Geometry.from_pilot(model_of(name, panel(6, 4)))
    run = partial(run_nuts, target.program, target.data, target.variables, Tuning(0, 1e-4, max_depth=1), chains=2)
    short = run(draws=3, seed=1)
    longer = run(draws=7, seed=2, after=short)
    for variable, values in longer.variables.items():
        assert np.array_equal(values[:, :3], short.variables[variable])
        assert values[:, 3:] == pytest.approx(np.repeat(values[:, 2:3], 4, axis=1), abs=0.02)


def test_lengthened_chains_keep_what_they_adapted():
    target = Geometry.from_pilot(model_of("m2", panel()))
    target = replace(target, root=target.root * np.geomspace(1, 100, len(target.root)))
    tuning = Tuning(warmup=300, adapt_delta=0.8, adapt_metric=True)
    run = partial(run_nuts, target.program, target.data, target.variables, tuning, chains=2)
    found = run(draws=300, seed=3, after=run(draws=200, seed=2, after=run(draws=100, seed=1))).statistics
    assert np.ptp(found["step_size"], axis=1).max() < 1e-5
    assert found["acceptance_rate"][:, 200:].mean() > 0.7
    assert found["n_steps"][:, 200:].mean() < 2 * found["n_steps"][:, :100].mean()


def test_a_fit_that_is_lengthened_again_and_again_equals_its_quadrature(monkeypatch):
    monkeypatch.setattr(Geometry, "tuning", Tuning(warmup=50, step_size=0.2, max_depth=2))
    model = Analysis(counts([0, 0, 1], [50, 80, 70]), **COLUMNS, priors={"intercept": "normal(0, 2.5)"}).fit("m1").model
    fit = fit_model(model, Sampling(draws=501), 1)
    assert [attempt["thin"] for attempt in fit.attempts][:3] == [1, 2, 4]
    assert {attempt["step_size"] for attempt in fit.attempts} == {0.2}
    grid = np.linspace(-20, 5, 5001)
    weight = stats.binom.pmf(1, 200, expit(grid)) * stats.norm.pdf(grid, 0, 2.5)
    mean = np.average(grid, weights=weight)
    draws = model.pack(fit.draws)
    assert draws.shape == (4 * 501, 1)
    assert draws.mean() == pytest.approx(mean, abs=0.1)
    assert draws.var() == pytest.approx(np.average((grid - mean) ** 2, weights=weight), rel=0.2)


def test_a_fit_that_never_passes_gives_no_posterior(monkeypatch):
    monkeypatch.setattr(retry, "CAREFUL", (Tuning(warmup=50, adapt_delta=0.9),))
    fit = fit_model(model_of("m1", panel()), Sampling(), 1, gate=Gate(max_rhat=0.9))
    assert not fit.passed
    assert "posterior" not in to_datatree(fit).children
    with pytest.raises(InputError, match="did not converge"):
        _ = fit.draws


def test_the_gate_sees_each_kind_of_fault():
    good = np.random.default_rng(0).normal(size=(4, 1000, 2))
    apart, sticky = good + np.arange(4)[:, None, None] * 0.3, np.repeat(good[:, ::20], 20, axis=1)
    assert RESULT_GATE.passes(diagnose(good, 0, effects=np.zeros((4, 1000, 1))))
    faults = [
        diagnose(good, 1),
        diagnose(apart, 0),
        diagnose(sticky, 0),
        diagnose(good, 0, apart),
        diagnose(0 * good, 0),
    ]
    assert not any(map(RESULT_GATE.passes, faults))


def counts(events, trials, **more):
    return pd.DataFrame({"unit": [f"H{n:02}" for n in range(len(events))], "events": events, "trials": trials, **more})


def inside(table, **truths):
    rows = table.set_index("parameter")
    return all(rows.loc[name, "lower"] < truth < rows.loc[name, "upper"] for name, truth in truths.items())


@pytest.mark.parametrize("name", ["m1", "m2", "m3", "logit_normal", "independent"])
def test_three_units(name):
    rates = Analysis(counts([40, 95, 160], [1000, 1000, 1000]), **COLUMNS).unit_rates(name)
    assert rates["lower"].min() < 0.098 < rates["upper"].max()
    if name in ("logit_normal", "independent"):
        assert rates["mean"].to_numpy() == pytest.approx([0.04, 0.095, 0.16], abs=0.006)


@pytest.mark.parametrize("name", ["m1", "m2", "m3", "logit_normal", M4])
@pytest.mark.parametrize("full", [False, True])
def test_no_events_or_only_events(name, full):
    frame = panel(8, 3)
    rates = Analysis(frame.assign(events=frame["trials"] * full), **PANEL).unit_rates(name)
    assert np.abs(rates["mean"] - full).max() < 0.002


def test_one_rate_equals_its_quadrature():
    analysis = Analysis(counts([0, 0, 1], [50, 80, 70]), **COLUMNS, priors={"intercept": "normal(0, 2.5)"})
    grid = np.linspace(-20, 5, 5001)
    weight = stats.binom.pmf(1, 200, expit(grid)) * stats.norm.pdf(grid, 0, 2.5)
    assert analysis.posterior("m1")["mean"].iloc[0] == pytest.approx(np.average(grid, weights=weight), abs=0.08)


@pytest.mark.parametrize("centred", [False, True])
def test_a_group_of_one_unit_and_a_constant_predictor(centred):
    frame = panel().assign(fixed=3, region=lambda f: f["region"].where(f["unit"] != "U000", "alone"))
    analysis = Analysis(frame, **PANEL, predictors=["age", "fixed"], centre_groups=centred)
    assert analysis.constant_predictors == ["fixed"]
    assert inside(analysis.posterior("m3"), age=0.3 * frame["age"].std() / 8, sigma_u=0.5, phi=60)


@pytest.mark.parametrize("name", ["m1", "m3", "logit_normal"])
def test_separation(name):
    frame = panel(12, 4).assign(treated=lambda f: np.where(f["year"] > 2016, "yes", "no"))
    frame.loc[frame["treated"] == "yes", "events"] = 0
    effect = Analysis(frame, **PANEL, predictors=["treated"]).posterior(name).set_index("parameter").loc["treated[yes]"]
    assert -20 < effect["lower"] < effect["upper"] < -4


def test_rare_events_with_millions_of_trials_are_not_distorted():
    frame = panel(40, 6, intercept=-9.2, sigma=0.3, phi=1e6, trials=(1_000_000, 5_000_000))
    analysis = Analysis(frame, **COLUMNS, time="year", predictors=["age"])
    assert inside(analysis.posterior("m3"), intercept=-9.2 + 0.3 * (frame["age"].mean() - 60) / 8, sigma_u=0.3, phi=1e6)
    totals = frame.groupby("unit")[["events", "trials"]].sum()
    assert analysis.unit_rates("m3")["mean"].to_numpy() == pytest.approx(totals["events"] / totals["trials"], rel=0.1)


@pytest.mark.parametrize("name", ["m3", "logit_normal", M4, M5])
def test_no_real_variation_between_units(name):
    analysis = Analysis(panel(20, 5, sigma=0, phi=None), **PANEL, predictors=["age"])
    assert analysis.posterior(name).set_index("parameter").loc["sigma_u", "upper"] < 0.1
    ranks = analysis.ranks(name)
    assert (ranks["rank_upper"] - ranks["rank_lower"]).min() >= 12
