"""Predictive checks, LOO, forecasts and sensitivity, against closed forms and brute force."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cohortwise.api import Analysis
from cohortwise.checks.comparison import compare_models
from cohortwise.checks.explore import chance_share, collinearity
from cohortwise.checks.forecast import carry_forward, crps, next_period, predict_rows, summarise_scores
from cohortwise.checks.loo import pointwise, refit
from cohortwise.checks.predictive import compare_statistics, statistics
from cohortwise.checks.sensitivity import against_main, on_scale_of, power_scaling
from cohortwise.checks.summary import describe
from cohortwise.models.settings import Sampling
from cohortwise.models.simulation import draw_prior, extend, redraw_units
from cohortwise.report.wording import chance
from cohortwise.sampling.fit import fit_model
from cohortwise.sampling.gate import REPLICATE_GATE
from helpers import COLUMNS, M4, M5, PANEL, ROOT, model_of, panel


def test_summaries_equal_the_distribution():
    gamma = stats.gamma(3)
    found = describe(gamma.ppf((np.arange(100_000)[:, None] + 0.5) / 100_000)).iloc[0]
    assert found[["mean", "sd", "lower", "median", "upper"]].tolist() == pytest.approx(
        [3, 3**0.5, *gamma.ppf([0.025, 0.5, 0.975])], rel=1e-3
    )
    assert gamma.pdf(found["hpd_lower"]) == pytest.approx(gamma.pdf(found["hpd_upper"]), rel=0.01)
    assert gamma.cdf(found["hpd_upper"]) - gamma.cdf(found["hpd_lower"]) == pytest.approx(0.95, abs=1e-4)


def test_tiny_units_do_not_hide_what_large_ones_show():
    rows = pd.read_csv(ROOT / "data/sars.csv").rename(columns={"deaths": "events", "cases": "trials"})
    pearson = stats.chi2_contingency([rows["events"], rows["trials"] - rows["events"]])
    assert chance_share(rows) == pytest.approx(pearson.dof / pearson.statistic)
    assert chance_share(rows) < 0.15
    design = Analysis(rows, unit="region", events="events", trials="trials").locked.design
    found = statistics(design, design.events[None], "lower", 0.3).iloc[0]
    chi_squared = found["variance_weighted"] * rows["trials"].sum() / found["pooled_rate"] / (1 - found["pooled_rate"])
    assert chi_squared == pytest.approx(pearson.statistic)


def test_no_share_of_draws_is_written_as_certain():
    assert {chance(draws / 4000) for draws in range(4001)} == {"<1%", ">99%", *(f"{n}%" for n in range(1, 100))}


def test_statistics_equal_pandas():
    frame = panel().drop(index=range(4, 20))
    design, rate = model_of("m1", frame).design, frame["events"] / frame["trials"]
    within = rate.groupby(frame["region"]).agg(["var", "size"])
    expected = [rate.mean(), frame["events"].sum() / frame["trials"].sum(), rate.var(), (rate > 0.3).sum()]
    expected += [within["var"].mean(), np.average(within["var"], weights=within["size"])]
    assert statistics(design, design.events[None], "lower", 0.3).iloc[0].tolist() == pytest.approx(expected)


def test_ties_count_in_the_p_value_and_do_not_fail_a_check():
    replicated = pd.DataFrame({"tied": np.zeros(100), "low": np.arange(100.0)})
    found = compare_statistics(pd.Series({"tied": 0.0, "low": 98.0}), replicated)
    assert found[["p_value", "passed"]].to_numpy().tolist() == [[1.0, True], [0.02, False]]


def test_vif_equals_a_regression():
    frame = panel().assign(other=lambda f: f["age"] + np.random.default_rng(0).normal(0, 3, len(f)))
    pairs, vif = collinearity(model_of("m1", frame, predictors=["age", "other"]).design, ["age", "other"])
    assert vif["vif"].tolist() == pytest.approx(
        [1 / (1 - stats.linregress(frame["age"], frame["other"]).rvalue ** 2)] * 2
    )
    assert pairs["too_high"].all()


def test_crps_equals_the_normal_formula():
    draws, z = stats.norm.ppf((np.arange(20_000)[:, None] + 0.5) / 20_000), 0.7
    expected = z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5
    assert crps(draws, np.array([z]))[0] == pytest.approx(expected, abs=1e-3)


def test_predictions_equal_the_conjugate_form():
    design = (analysis := Analysis(panel(6, 3, sigma=0.3, phi=None), **PANEL)).locked.design
    fit, rows = analysis.fit("independent"), design.take(design.period == 1)
    a, b = 0.5 + design.by_unit(design.events), 0.5 + design.by_unit(design.trials - design.events)
    exact, found = (
        stats.betabinom(rows.trials, a, b),
        predict_rows(fit.model, fit.draws, rows, np.random.default_rng(0)),
    )
    near = exact.logpmf(rows.events) > -7
    assert found["elpd"][near].to_numpy() == pytest.approx(exact.logpmf(rows.events)[near], abs=0.1)
    assert found["upper"].to_numpy() == pytest.approx(exact.ppf(0.975) / rows.trials, abs=0.006)


@pytest.mark.parametrize(("name", "rows"), [("m2", [0, 20]), ("m3", [3, 40])])
def test_smoothed_loo_equals_refitting(name, rows):
    fit = Analysis(panel(12, 6), **PANEL).fit(name)
    found = pointwise(fit, seed=1, max_refits=0)
    assert [refit(fit, row, 1) for row in rows] == pytest.approx(found["elpd_psis"][rows].tolist(), abs=0.12)


@pytest.mark.parametrize("name", [M4, M5])
def test_a_refit_that_the_full_fit_guides_equals_one_from_scratch(name):
    """The row is its unit's only one and its period's only one, so the refit has a unit and a period fewer."""
    frame = panel(10, 4)
    frame = frame[(frame["year"] == frame["year"].max()) == (frame["unit"] == "U003")]
    model = model_of(name, frame)
    row = int(np.argmax(model.design.period))
    left_out = np.arange(len(frame)) == row
    rest, sampling = model.on(model.design.take(~left_out)), Sampling(draws=500)
    full, scratch = (fit_model(each, sampling, 1, gate=REPLICATE_GATE) for each in (model, rest))
    expected = predict_rows(rest, scratch.draws, model.design.take(left_out), np.random.default_rng(0))["elpd"][0]
    assert refit(full, row, 1) == pytest.approx(expected, abs=0.15)


def test_loo_of_lone_rows_equals_refitting():
    fit = Analysis(ROOT / "data/surgical.csv", unit="hospital", events="deaths", trials="operations").fit(
        "logit_normal"
    )
    found = pointwise(fit, seed=1, max_refits=0)
    assert [refit(fit, row, 1) for row in (2, 3, 10)] == pytest.approx(found["elpd"][[2, 3, 10]].tolist(), abs=0.1)


def test_high_k_is_refitted_or_makes_loo_unusable():
    frame = panel(10, 4)
    frame.loc[5, "events"] = frame.loc[5, "trials"] * 9 // 10
    fit = Analysis(frame, **PANEL).fit("m3")
    table = compare_models({"left": pointwise(fit, 1, max_refits=0), "mended": pointwise(fit, 1, max_refits=10)})
    assert table["loo_usable"].tolist() == [False, True]
    assert table["refits"].tolist() == [0, table["high_k"].iloc[0]]


def test_paths_are_stationary_and_carry_on_across_gaps():
    model, rng = model_of("m5", panel(3, 4)), np.random.default_rng(0)
    values = {"rho": 0.8, "omega": 0.2, "kappa": 0.3, "lambda": 0.0, "tau": 1e-9}
    draws = redraw_units(
        model, draw_prior(model, rng, 40_000) | {k: np.full(40_000, v) for k, v in values.items()}, rng
    )
    later = model.design.take(model.design.period == 3)
    later = next_period(next_period(next_period(later, None, 0), None, 0), None, 0)
    path = extend(model, draws, later, rng)["path"]
    assert np.array_equal(path[..., :4], draws["path"])
    assert path.var(axis=(0, 1)) == pytest.approx(0.2**2 * np.exp(2 * 0.3**2) / (1 - 0.8**2), rel=0.03)
    assert np.corrcoef(path[:, 0, 3], path[:, 0, 6])[0, 1] == pytest.approx(0.8**3, abs=0.02)


def test_a_turbulent_spell_carries_on_into_the_next_period():
    model, rng = model_of("m5", panel(3, 4)), np.random.default_rng(0)
    values = {"rho": 0.8, "omega": 0.2, "kappa": 0.5, "lambda": 0.0, "tau": 1e-9}
    draws = draw_prior(model, rng, 40_000) | {k: np.full(40_000, v) for k, v in values.items()}
    draws = redraw_units(model, draws, rng) | {"last_shock": np.tile([-2.0, 0.0, 2.0], (40_000, 1))}
    path = extend(model, draws, next_period(model.design, None, 0), rng)["path"]
    expected = 0.2**2 * np.exp(2 * 0.5 * 0.6 * np.array([-2, 0, 2]) + 2 * 0.5**2 * (1 - 0.6**2))
    assert (path[..., 4] - 0.8 * path[..., 3]).var(axis=0) == pytest.approx(expected, rel=0.06)


def test_a_new_unit_of_a_centred_group_also_carries_the_groups_uncertainty():
    model, rng = model_of("m3", panel(7, 2, groups=1), centre_groups=True), np.random.default_rng(0)
    fitted, new = model.on(model.design.take(model.design.unit < 4)), model.design.take(model.design.unit == 6)
    draws = draw_prior(fitted, rng, 50_000) | {"sigma_u": np.ones(50_000)}
    assert extend(fitted, draws, new, rng)["u"].var() == pytest.approx(1 + 1 / 4, rel=0.03)


def test_the_baseline_carries_the_last_rate_forward():
    frame = panel(3, 3)
    design, rate = model_of("m1", frame, predictors=()).design, (frame["events"] / frame["trials"]).to_numpy()
    found = carry_forward(design.take((design.period < 2) & (design.unit < 2)), design.take(design.period == 2))
    assert found["mean"].tolist() == pytest.approx([rate[1], rate[4], (rate[1] + rate[4]) / 2])


def test_score_errors_are_clustered_by_unit():
    rows = pd.DataFrame({"unit": list("aabb"), "events": 1, "trials": 2, "mean": 0.4, "crps": 0.1, "covered": 1.0})
    scores = pd.concat([rows.assign(model="good", elpd=-1.0), rows.assign(model="poor", elpd=[-2.0, -2, -4, -4])])
    poor = summarise_scores(scores, ["model"]).iloc[1]
    assert poor[["rows", "elpd", "elpd_diff", "elpd_diff_se", "mean_absolute_error"]].tolist() == pytest.approx(
        [4, -12, -8, 4, 0.1]
    )


def test_power_scaling_finds_a_prior_in_conflict():
    def diagnosis(prior):
        return power_scaling(Analysis(panel(6, 2), **COLUMNS, time="year", priors={"intercept": prior}).fit("m1"))[
            "diagnosis"
        ].item()

    assert (diagnosis("normal(0, 5)"), diagnosis("normal(0, 0.05)")) == ("none", "prior and data conflict")


def test_an_arm_is_put_on_the_main_scale():
    frame = panel(phi=None, sigma=0, trials=(50_000, 90_000))
    main, arm = (
        Analysis(rows, **COLUMNS, time="year", predictors=["age"]) for rows in (frame, frame[frame["age"] > 62])
    )
    moved = on_scale_of(arm.fit("m1"), arm.locked.terms, main.locked.terms)
    assert moved["mean"].to_numpy() == pytest.approx(main.posterior("m1")["mean"].to_numpy(), abs=0.01)
    assert not against_main(moved, main.posterior("m1"))["conclusion_changes"].any()
    assert against_main(moved.assign(lower=-9, upper=9), main.posterior("m1"))["conclusion_changes"].all()
