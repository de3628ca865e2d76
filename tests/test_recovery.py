"""Recovery and calibration pass a right model and catch a wrong one."""

import numpy as np
import pytest
from scipy import stats

from cohortwise.models.simulation import draw_prior
from cohortwise.recovery.replicate import run_replicate
from cohortwise.recovery.series import Series
from cohortwise.recovery.summary import summarise_calibration, summarise_recovery
from helpers import COLUMNS, model_of, panel

PRIORS = {
    "intercept": "normal(-1, 0.5)",
    "coefficients": "normal(0, 0.5)",
    "phi": "gamma(8, 0.2)",
    "sigma_u": "gamma(10, 20)",
}


def small(name, **keys):
    return model_of(name, panel(12, 4), COLUMNS | {"time": "year"}, **{"priors": PRIORS} | keys)


def truth_of(model):
    draws = draw_prior(model, np.random.default_rng(0), 1)
    return draws | {"sigma_u": np.array([0.6]), "phi": np.array([40.0])}


def replicates(series, count, fitted=None):
    return [run_replicate(series, number, fitted) for number in range(1, count + 1)]


@pytest.mark.slow
def test_calibration_passes_the_right_model_and_catches_a_wrong_prior():
    series = Series(small("m3"), seed=1, truth=None)
    table, curves = summarise_calibration(replicates(series, 80))
    assert table["passed"].all()
    assert table["parameter"].iloc[-1] == "log_likelihood"
    assert table["failed"].max() == 0
    wrong = small("m3", priors=PRIORS | {"sigma_u": "gamma(40, 200)"})
    table, curves = summarise_calibration(replicates(series, 30, wrong))
    assert not table.set_index("parameter").loc["sigma_u", "passed"]
    assert (curves["difference"] < curves["band_lower"]).any()


@pytest.mark.slow
def test_recovery_passes_the_right_model_and_catches_one_without_unit_effects():
    series = Series(small("m3"), seed=1, truth=truth_of(small("m3")))
    assert summarise_recovery(replicates(series, 40))["coverage"].min() >= 0.85
    wrong = summarise_recovery(replicates(series, 20, small("m2"))).set_index("parameter")
    assert wrong.loc["phi", "coverage"] < 0.3
    assert wrong.loc["phi", "bias"] < -5 * wrong.loc["phi", "bias_mcse"]


def test_a_replicate_depends_on_its_number_and_design_alone():
    model = small("m3")
    series, fixed = (Series(model, 1, truth_of(model), effects) for effects in ("redrawn", "fixed"))
    means = [
        run_replicate(each, number)["mean"] for each, number in ((series, 2), (series, 1), (series, 2), (fixed, 2))
    ]
    assert means[0] == means[2]
    assert means[0] not in (means[1], means[3])


def test_failed_replicates_are_counted_and_figures_have_their_errors():
    means = [0.8, 1.1, 1.3, 1.6]
    record = {"parameters": ["a"], "truth": [1.0]}
    records = [record | {"passed": True, "mean": [m], "lower": [m - 0.5], "upper": [m + 0.5]} for m in means]
    row = summarise_recovery([*records, record | {"passed": False}]).iloc[0]
    expected = {"replicates": 5, "failed": 1, "bias": 0.2, "rmse": 0.125**0.5, "coverage": 0.75, "coverage_worst": 0.6}
    expected |= {"width": 1, "bias_mcse": stats.sem(means), "coverage_mcse": (0.75 * 0.25 / 4) ** 0.5}
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    assert summarise_recovery([record | {"passed": False}]).iloc[0][["failed", "coverage_worst"]].tolist() == [1, 0]


def test_the_band_holds_uniform_ranks_95_times_in_100():
    ranks = np.random.default_rng(0).integers(100, size=(150, 3000))
    records = [{"parameters": list(map(str, range(2999))), "passed": True, "ranks": list(row)} for row in ranks]
    table, curves = summarise_calibration(records)
    inside = curves["difference"].between(curves["band_lower"] - 1e-9, curves["band_upper"] + 1e-9)
    assert inside.groupby(curves["parameter"]).all().mean() == pytest.approx(0.95, abs=0.012)
    assert (table["p_value"] < 0.05).mean() == pytest.approx(0.05, abs=0.012)
