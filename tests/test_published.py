"""The bundled real studies, through Snakemake, against their publications and independent programs."""

import numpy as np
import pandas as pd
import pytest
import yaml

from helpers import ROOT, cohortwise, snakemake, table

pytestmark = pytest.mark.slow


def reference(shared, name):
    return pd.read_csv(shared / "reference" / f"{name}.csv")


def run_tb(shared, folder, *smaller):
    config = ("studies=tb_treatment", f"data_dir={shared / 'data'}", "calibration={replicates: 0}", *smaller)
    snakemake(folder, "--cores", 2, "--config", *config)
    return lambda name: table(folder, "tb_treatment", name)


@pytest.fixture(scope="module")
def tb(shared, tmp_path_factory):
    """M1 to M4 with every arm, a token recovery study, and enough LOO refits for M3."""
    smaller = ("forecast={origins: 0, unit_folds: 0}", "recovery={replicates: 1}", "checks={max_refits: 10}")
    return run_tb(shared, tmp_path_factory.mktemp("tb"), "models=[m1, m2, m3, m4]", *smaller)


@pytest.fixture(scope="module")
def extended(shared, tmp_path_factory):
    """M3 to M5, with M4's LOO refits and the one fold that forecast.csv is for."""
    smaller = ("forecast={origins: 1, unit_folds: 0}", "recovery={replicates: 0}", "sensitivity=null")
    return run_tb(shared, tmp_path_factory.mktemp("extended"), "models=[m3, m4, m5]", *smaller)


def test_tb_attrition(tb):
    assert tb("attrition")["rows"].tolist() == [5130, 2580, 2138, 2138, 2094, 2071, 1862]
    assert tb("attrition")["units"].tolist() == [217, 215, 212, 212, 207, 206, 180]
    assert len(tb("removed_units")) == 26
    assert {("GRC", "2018"), ("JAM", "2016")} <= set(zip(tb("flags")["unit"], tb("flags")["period"], strict=True))
    # The publication's 3.59 leaves the year out.
    assert (round(tb("correlations")["correlation"].max(), 3), round(tb("vif")["vif"].max(), 2)) == (0.844, 3.61)


def test_tb_posteriors(tb, shared):
    assert tb("diagnostics")["passed"].all()
    for ours, theirs, size in (
        (tb("posterior"), reference(shared, "tb_posterior"), 33),
        (tb("unit_effects").query("model == 'm3'"), reference(shared, "tb_m3_country_effects"), 180),
    ):
        both = ours.merge(theirs, on=[name for name in ("model", "parameter", "unit") if name in theirs])
        assert len(both) == size
        assert ((both["mean_x"] - both["mean_y"]).abs() / both["sd_y"]).max() < 0.15
        assert (both["sd_x"] / both["sd_y"] - 1).abs().max() < 0.1


def test_tb_comparison_and_checks(tb):
    published = yaml.safe_load((ROOT / "config/published/tb_treatment.yaml").read_text())
    comparison, checks = tb("comparison").set_index("model"), tb("ppc").set_index(["model", "statistic"])["p_value"]
    assert comparison.loc[["m1", "m2", "m3"], "dic"].to_dict() == pytest.approx(published["dic"], abs=5)
    assert comparison.loc[["m2", "m3"], "elpd_psis"].tolist() == pytest.approx([-13580.9, -12489.9], abs=4)
    assert comparison.loc[["m1", "m2", "m3"], "loo_usable"].tolist() == [False, True, True]
    for model, values in published["ppc"].items():
        assert checks[model].to_dict() == pytest.approx(values, abs=0.05)
    assert checks["m4"].between(0.05, 0.95).all()
    assert comparison.loc["m4", "elpd_psis"] - comparison.loc["m3", "elpd_psis"] >= 800


@pytest.mark.long
def test_m4_beats_m3_after_exact_refits(extended):
    assert extended("diagnostics")["passed"].all()
    comparison = extended("comparison").set_index("model")
    assert comparison.loc[["m3", "m4"], "loo_usable"].all()
    assert comparison.loc["m4", "elpd_loo"] - comparison.loc["m3", "elpd_loo"] >= 800


def test_tb_maximum_likelihood(tb, shared):
    both = reference(shared, "tb_maximum_likelihood").merge(tb("maximum_likelihood"), on=["model", "parameter"])
    gap, likelihood = (both["estimate_x"] - both["estimate_y"]).abs(), both["parameter"] == "loglik"
    assert len(both) == 36
    assert (gap / both["se_x"]).max() < 0.05
    assert gap[likelihood].max() < 0.1
    assert (gap / both["estimate_x"].abs())[both["se_x"].isna()].max() < 0.002


@pytest.mark.long
def test_tb_forecast(extended):
    scores = extended("forecast").set_index("model")
    assert set(scores["rows"]) == {318}
    assert scores.loc["m3", "elpd"] == pytest.approx(-2205, abs=6)
    # Another processor gives other draws. From chain to chain the ratio moves by 0.001, and the coverage by a row.
    assert scores.loc["m5", "crps"] / scores.loc["m3", "crps"] <= 0.82 + 0.003
    assert scores.loc["m5", "elpd"] >= scores.loc["m3", "elpd"] + 130
    assert 0.925 - 2 / 318 <= scores.loc["m5", "coverage"] <= 0.975


def test_tb_arms_and_ranks(tb):
    assert tb("sensitivity_fits")["passed"].tolist() == [True] * 6
    spread = tb("sensitivity").set_index(["arm", "parameter"])["sd"]
    assert spread["no_centring", "g_whoregion[AMR]"] == pytest.approx(0.17, abs=0.02)
    exact = tb("frequentist_ranks")
    assert (len(exact), set(exact["period"])) == (160, {"2023"})
    assert exact.loc[exact["rate"].idxmax(), "rank_lower"] == 1


def test_surgical(shared, tmp_path):
    cohortwise(tmp_path, "run", "surgical", "-c2", "--config", "recovery={replicates: 3}")
    published = reference(shared, "surgical_published").drop_duplicates(["model", "param"])
    assert table(tmp_path, "surgical", "diagnostics")["divergences"].sum() == 0
    for model, theirs in (("independent", "independent"), ("logit_normal", "random_effects")):
        exact = reference(shared, f"surgical_{model}")
        ours = table(tmp_path, "surgical", "unit_rates").query("model == @model")[["mean", "sd"]]
        if model == "logit_normal":
            rest = pd.concat(table(tmp_path, "surgical", name) for name in ("posterior", "population_rate"))
            ours = pd.concat([ours, rest[rest["model"] == model]])[["mean", "sd"]]
            exact = exact.set_index("param").loc[[*exact["param"][:12], "mu", "sigma", "pop.mean"]]
        assert np.abs((ours["mean"].to_numpy() - exact["mean"]) / exact["sd"]).max() < 0.1
        assert ours["sd"].to_numpy() == pytest.approx(exact["sd"], rel=0.1)
        ranks = table(tmp_path, "surgical", "ranks").query("method == @model")[["rank_lower", "rank_upper"]]
        printed = published[published["model"] == theirs][["rank_q2.5", "rank_q97.5"]].head(12)
        assert np.abs(ranks.to_numpy() - printed.to_numpy()).max() <= 1


def test_sars_with_the_published_draws(shared, tmp_path):
    files = {
        f"{method}_draws": str(shared / "reference" / name)
        for method, name in (("umau", "sars_umau.csv"), ("umpu", "sars_umpu_pairs.csv"))
    }
    (tmp_path / "drawn.yaml").write_text(
        yaml.safe_dump({"extends": "sars", "ranking": files, "recovery": {"replicates": 0}})
    )
    cohortwise(tmp_path, "run", "drawn.yaml", "-c2")
    checks = table(tmp_path, "drawn", "ppc").query("statistic == 'variance_weighted'").set_index("model")
    assert checks.loc[["m1", "logit_normal"], "passed"].tolist() == [False, True]
    ranks = table(tmp_path, "drawn", "frequentist_ranks").set_index(["method", "unit"])
    for method, name in (("umau", "sars_umau"), ("umpu", "sars_umpu_ranks")):
        printed = reference(shared, name).set_index("region")
        ours = ranks.loc[method].loc[printed.index]
        assert (
            ours[["rank_lower", "rank_upper"]].to_numpy().tolist()
            == printed[["rank_lo", "rank_hi"]].to_numpy().tolist()
        )
        if method == "umau":
            assert ours[["rate_lower", "rate_upper"]].to_numpy() == pytest.approx(
                printed[["ci_lo", "ci_hi"]].to_numpy(), abs=1e-6
            )
    assert ranks.loc["exact", "pairs_resolved"].iloc[0] >= 4
