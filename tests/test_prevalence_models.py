"""Selection, fitting, validation and prediction, against simulation and closed forms."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit, softmax

from cohortwise.prevalence.bayesian import Posterior
from cohortwise.prevalence.comparison import agreement, survey_value
from cohortwise.prevalence.fits import Fitted, Mixture
from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.prediction import choose_places, extrapolation, predict_places, to_all_forms
from cohortwise.prevalence.selection import Trainer, candidate_terms, fit_likelihood_models, screen
from cohortwise.prevalence.settings import BayesianForm, Conversion, Models, Prediction, Predictor, Selection
from cohortwise.prevalence.summaries import odds_ratios
from cohortwise.prevalence.validation import credibility, cross_validate, r_squared
from cohortwise.sampling.gate import RESULT_GATE
from cohortwise.sampling.retry import sample_until_passed

TRUTH = {"a": 0.3, "b": -0.2}
SIGMA_COUNTRY, SIGMA_AREA = 0.35, 0.2
PREDICTORS = {"africa": Predictor(), "a": Predictor(tb_related=True), **dict.fromkeys("bcde", Predictor())}
MODELS = Models(informed=("a", "b"), bayesian=BayesianForm(free=("a",), shrunk=("b",)))


def simulate(seed, countries, areas=3, size=20_000):
    """Predictors vary mostly between countries. Only a and b matter."""
    rng = np.random.default_rng(seed)
    country = np.repeat(np.arange(countries), areas)
    rows = pd.DataFrame(
        rng.normal(size=(countries, 5))[country] + rng.normal(0, 0.3, (len(country), 5)), columns=list("abcde")
    )
    effects = rng.normal(0, SIGMA_COUNTRY, countries)[country] + rng.normal(0, SIGMA_AREA, len(rows))
    rate = expit(-5.5 + rows[list(TRUTH)] @ pd.Series(TRUTH) + effects)
    cases = rng.binomial(size, rate)
    return rows.assign(
        survey_id=rows.index.astype(str),
        iso3=country.astype(str),
        area="",
        year=2010,
        continent=np.where(country % 2, "Africa", "Asia"),
        africa=country % 2,
        effective_n=size,
        effective_cases=cases,
        prev_100k=1e5 * cases / size,
        truth=1e5 * rate,
    )


def fit_all(rows):
    return fit_likelihood_models(rows, candidate_terms(rows, list(PREDICTORS)), PREDICTORS, MODELS)[0]


def normal_fit(terms, coefficients, variances, sigma_country=0.3, sigma_area=0.4):
    return Fitted(
        terms, np.array([coefficients]), np.diag(variances), np.array([sigma_country]), np.array([sigma_area])
    )


def test_maximum_likelihood_covers_coefficients_and_new_countries():
    covered, predictive, narrow, sds = [], [], [], []
    for seed in range(300):
        rows = simulate(seed, 70)
        fit, new = Trainer(rows[:180]).fitted(list(TRUTH)), rows[180:]
        _, lower, upper = fit.coefficient_quantiles()
        covered.append((lower < [-5.5, *TRUTH.values()]) & (upper > [-5.5, *TRUTH.values()]))
        predicted = fit.predict(new)
        predictive.append(new["truth"].between(predicted["lower"], predicted["upper"]))
        narrow.append(new["truth"].between(predicted["mean_lower"], predicted["mean_upper"]))
        sds.append([*fit.sigma_country, *fit.sigma_area])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.03)
    assert np.mean(predictive) == pytest.approx(0.95, abs=0.02)
    assert np.mean(narrow) < 0.5
    assert np.mean(sds, axis=0) == pytest.approx([SIGMA_COUNTRY, SIGMA_AREA], rel=0.05)


@pytest.mark.slow
def test_the_bayesian_fit_covers_both_variances_and_the_coefficients():
    truth, covered = [-5.5, *TRUTH.values(), SIGMA_COUNTRY, SIGMA_AREA], []
    for seed in range(100):
        fit = Posterior(simulate(seed, 20), MODELS.bayesian).fit_briefly(seed)
        draws = np.column_stack([fit.coefficients, fit.sigma_country, fit.sigma_area])
        lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
        covered.append((lower < truth) & (truth < upper))
    assert np.sum(covered, axis=0).min() >= stats.binom.ppf(0.005, 100, 0.95)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.025)


@pytest.mark.slow
def test_the_stan_program_matches_the_normal_model_that_huge_surveys_imply():
    rows = simulate(1, 8, areas=2, size=10**7)
    form = BayesianForm(free=("a",), shrunk=("b", "c"))
    posterior = Posterior(rows, form)
    sampled = sample_until_passed(posterior, RESULT_GATE, chains=2, draws=5000, seed=1)
    # Importance sampling of the three spreads from their priors, with everything else integrated out exactly.
    spreads = np.abs(np.random.default_rng(2).normal(size=(40_000, 3))) * [0.5, 0.5, 0.25]
    x = np.column_stack([np.ones(16), stats.zscore(rows[["a", "b", "c"]], ddof=1)])
    y = logit(rows["effective_cases"] / rows["effective_n"]).to_numpy() + 5.5
    prior = np.column_stack([np.full(40_000, 9.0), np.ones(40_000), spreads[:, 2] ** 2, spreads[:, 2] ** 2])
    country, area = spreads.T[:2, :, None, None] ** 2
    covariance = (x * prior[:, None]) @ x.T + country * np.kron(np.eye(8), np.ones((2, 2))) + area * np.eye(16)
    covariance += np.diag(1 / rows["effective_cases"])
    solved = np.linalg.solve(covariance, y)
    weights = softmax(-(solved @ y + np.linalg.slogdet(covariance)[1]) / 2)
    theta, u = (sampled.chains.variables[name].mean(axis=(0, 1)) for name in ("theta", "u"))
    assert theta == pytest.approx([*(weights @ (prior * (solved @ x)) - [5.5, 0, 0, 0]), *weights @ spreads], abs=0.01)
    assert u == pytest.approx(weights @ (country[:, 0] * solved.reshape(-1, 8, 2).sum(axis=2)), abs=0.015)


def test_selection_finds_the_true_predictors_more_often_as_rows_grow():
    found = {}
    for countries in (8, 25, 100):
        fits = [fit_all(simulate(seed, countries)) for seed in range(40)]
        for model in ("data_driven", "informed_strategy"):
            assert all(len(fit[model].terms) <= 3 * countries // 10 for fit in fits)
            found.setdefault(model, []).append(np.mean([set(TRUTH) <= set(fit[model].terms) for fit in fits]))
        assert all(fit["informed_strategy"].terms[0] == "africa" for fit in fits)
    for few, some, many in found.values():
        assert few < some < many
        assert many > 0.9


def test_screening_picks_the_form_and_drops_the_incomplete_and_the_correlated():
    rows = simulate(3, 150)
    rows = rows.assign(rate=np.exp(2 * rows["a"]), echo=rows["a"] + rows["c"] / 2, gappy=rows["a"][1:], flat=1.0)
    names = ["echo", "rate", "gappy", "flat", "b"]
    table = screen(Trainer(rows), candidate_terms(rows, names), Selection()).set_index("predictor")
    assert table.loc["rate", "term"] == "log(rate)"
    assert table.loc[names, "dropped"].tolist() == [
        f"r = {rows['echo'].corr(rows['a']):.2f} with log(rate)",
        *("", "incomplete", "cannot be fitted", ""),
    ]


def test_nothing_of_a_held_out_outcome_reaches_its_prediction():
    rows = simulate(4, 11, areas=2)
    changed = rows.assign(effective_cases=rows["effective_cases"].mask(rows["iso3"] == "0", 2000))
    before, after = (cross_validate(table, lambda fold, _: fit_all(fold)) for table in (rows, changed))
    own = (before["scheme"] == "country") & (before["iso3"] == "0")
    assert len(before) == 2 * 4 * len(rows)
    pd.testing.assert_frame_equal(before[own], after[own])
    assert (before["predicted"] != after["predicted"])[~own].all()
    assert (before["terms"] != after["terms"]).any()


def test_r_squared_on_counts_rewards_survey_size_and_a_constant_scores_nothing_elsewhere():
    observed = np.array([200.0, 300, 400, 500])
    common = {"scheme": "row", "observed": observed, "effective_n": [1e6, 1e4, 1e5, 1e3]}
    parts = [
        pd.DataFrame(common | {"model": "twice", "predicted": 2 * observed}),
        pd.DataFrame(common | {"model": "constant", "predicted": (observed.sum() - observed) / 3}),
    ]
    table = r_squared(pd.concat(parts)).set_index("scale")
    assert table["r_squared"].to_numpy() == pytest.approx(1)
    assert table.loc["prevalence", "explained"] == pytest.approx(1 - 135_000 / 12_500)
    assert table.loc["count", "baseline_r_squared"] > 0.95
    assert table.loc[["prevalence", "log"], "baseline_r_squared"].tolist() == [0, 0]


@given(st.integers(0, 1000), st.floats(0.01, 3))
def test_mixture_quantiles_invert_its_distribution(seed, spread):
    rng = np.random.default_rng(seed)
    means, sds = rng.normal(-5, spread, (30, 4)), rng.uniform(0.05, 1, (30, 4))
    quantiles = Mixture(means, sds**2).quantiles()
    assert (
        pytest.approx(np.tile([0.5, 0.025, 0.975], (4, 1)), abs=1e-5)
        == stats.norm.cdf(quantiles[:, None], means, sds).mean(axis=1).T
    )


def test_a_row_without_a_term_leaves_the_other_rows_of_a_mixture_alone():
    quantiles = Mixture(np.array([[-1, np.nan], [1, np.nan]]), np.ones((2, 2))).quantiles()
    assert quantiles[0] == pytest.approx([0, np.nan], abs=1e-6, nan_ok=True)


def test_intervals_and_odds_ratios_in_closed_form():
    fit = normal_fit(("log(a)", "b"), [-7, 0.5, 0.01], [0.04, 0.01, 0])
    rows = pd.DataFrame({"iso3": ["A", "B"], "a": [np.e**2, 0], "b": 0})
    sds = np.sqrt([0, 0.33, 0.33, 0.08, 0.08]) * [0, -1, 1, -1, 1]
    assert fit.predict(rows).iloc[0].to_numpy() == pytest.approx(1e5 * expit(-6 + 1.96 * sds), rel=1e-4)
    assert fit.predict(rows).iloc[1].isna().all()
    ratios = odds_ratios({"m": fit}, {"a": Predictor(), "b": Predictor(per=10)}, rows)
    assert ratios["odds_ratio"].tolist() == pytest.approx([np.sqrt(2), np.exp(0.1)])


def test_conversion_carries_the_factors_uncertainty_as_simulation_does():
    rng, wide = np.random.default_rng(5), Conversion(child_ratio_sd=0.05, extrapulmonary_sd=0.03)
    factor = (0.6 + 0.4 * rng.normal(0.125, 0.05, 10**6)) / (1 - rng.normal(0.1, 0.03, 10**6))
    expected = np.quantile(1e5 * expit(rng.normal(-5, 0.05, 10**6)) * factor, [0.5, 0.025, 0.975])
    found = to_all_forms(Mixture(np.array([[-5.0]]), np.array([[0.05**2]])), np.array([40.0]), wide)
    assert found[:, 0] == pytest.approx(expected, rel=0.003)


def test_extrapolation_names_what_is_beyond_the_surveys():
    training = pd.DataFrame({"a": range(10), "b": np.arange(10) + [0, 1] * 5, "year": 2010, "continent": "Asia"})
    places = pd.DataFrame(
        [(5, 5.5, 2010, "Asia"), (20, 5, 2010, "Asia"), (1, 9, 2010, "Asia"), (5, 5.5, 2020, "Other")],
        columns=training.columns,
    )
    assert extrapolation(["a", "b"], places, training) == ["", "a", "combination", "year, continent"]


def test_every_place_is_predicted_or_left_out_with_its_reason():
    panel = pd.DataFrame(
        {
            "iso3": list("ABCDEF"),
            "continent": ["Asia", "Other", "Asia", "Asia", "Africa", "Asia"],
            "high_income": [0, 0, 1, 0, 0, 0],
            "who_prev_100k": [300, 300, 300, 100, 300, np.nan],
            "a": [1, 1, 1, 1, np.nan, 1],
        }
    ).assign(country="", area="", year=2015, pct_under15=30.0, a_source="2012")
    training = simulate(6, 10)
    database, fit = Database(training, training[:0], panel, ["a"]), normal_fit(("a",), [-6, 1], [0, 0])
    places = choose_places(database, 2015, Prediction())
    predicted, left_out = predict_places({"m": fit}, places, training, Conversion())
    assert predicted[["iso3", "filled"]].to_numpy().tolist() == [["A", "a: 2012"]]
    assert predicted["all_forms"].item() == pytest.approx(1e5 * expit(-5) * (0.7 + 0.3 * 0.125) / 0.9)
    assert dict(zip(left_out["iso3"], left_out["reason"], strict=True)) == {
        "B": "outside Africa and Asia",
        "C": "high income",
        "D": "WHO's estimate is not above 100 per 100,000",
        "E": "no value of a",
        "F": "no WHO estimate of prevalence",
    }
    assert choose_places(database, 2015, Prediction(countries=("b",))).query("reason == ''")["iso3"].tolist() == ["B"]


def test_the_papers_two_models_fail_and_pass_its_checks():
    surveys = pd.DataFrame({"continent": ["Africa", "Asia"], "prev_100k": [378, 555], "lower": 79, "upper": 1463})
    predictions = pd.DataFrame(
        {
            "model": [1] * 6 + [2] * 6,
            "continent": (["Asia"] * 3 + ["Africa"] * 3) * 2,
            "predicted": [122, 448, 4948, 216, 539, 8222, 261, 542, 1391, 161, 321, 1009],
        }
    )
    checks = credibility(predictions, surveys)[["credible", "coherent"]]
    assert checks.to_numpy().tolist() == [[False, False], [True, True]]


def test_agreement_matches_scipy():
    ratios = np.exp(np.random.default_rng(7).normal(0.1, 0.4, 30))
    found = agreement(pd.DataFrame({"model": "m", "ratio": ratios, "inside": True})).iloc[0]
    assert found["ratio"] == pytest.approx(stats.gmean(ratios))
    limits = stats.ttest_1samp(np.log(ratios), 0).confidence_interval()
    assert found[["lower", "upper"]].tolist() == pytest.approx(np.exp(limits))
    assert found["agreement_upper"] == pytest.approx(stats.gmean(ratios) * stats.gstd(ratios) ** 1.96)


def test_the_value_of_a_survey_in_closed_form():
    fit = normal_fit((), [logit(0.01)], [0.05])
    countries = pd.DataFrame({"iso3": ["A", "B"], "population": [1e6, 2e6]})
    countries = countries.assign(country="", year=2015, last_survey=np.nan, pct_under15=0, effective_n=10_000)
    total = 0.05 + 0.09 + 0.16 + 1 / 99
    best = survey_value(fit, countries, countries[:0], 10_000).iloc[0]
    assert best["iso3"] == "B"
    assert best["variance_removed"] == pytest.approx((4 * 0.3**2 + 0.05**2) / total / (5 * 0.3))
    assert best["narrowing"] == pytest.approx(1 - np.sqrt(1 / 99 / total))
    left = 0.3 - 0.14**2 / total
    after = survey_value(fit, countries, countries[1:], 10_000).iloc[0]
    assert after["narrowing"] == pytest.approx(1 - np.sqrt(1 / 99 / (left + 1 / 99)))
