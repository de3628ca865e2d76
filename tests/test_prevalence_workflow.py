"""The real study from its raw files to its report, through Snakemake."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from cohortwise.paths import SNAKEFILE

pytestmark = pytest.mark.slow


def snakemake(folder, study, *config):
    command = [sys.executable, "-m", "snakemake", "--snakefile", SNAKEFILE, "--directory", folder, "--cores", "2"]
    return subprocess.run([*command, "--config", f"studies={study}", *config], capture_output=True, text=True)


@pytest.fixture(scope="module")
def results(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prevalence")
    finished = snakemake(folder, "tb_prevalence", f"data_dir={shared / 'data'}")
    assert finished.returncode == 0, finished.stderr
    return folder / "results" / "tb_prevalence"


def table(results, name, model):
    return pd.read_csv(results / "tables" / f"{name}.csv").query("model == @model")


def test_the_real_study(results, shared):
    training = pd.read_csv(shared / "reference" / "prevalence_training.csv")
    locked = pd.read_csv(results / "locked.csv")
    pd.testing.assert_frame_equal(locked[training.columns], training, check_dtype=False, rtol=1e-5)

    ratios = table(results, "odds_ratios", "informed").set_index("predictor")["odds_ratio"].to_dict()
    expected = {"africa": 0.393, "pct_retreated": 1.010, "notification_rate": 1.021, "density": 0.873}
    assert ratios == pytest.approx(expected | {"pct_under15": 1.048}, abs=0.001)
    assert len(table(results, "odds_ratios", "data_driven")) == 2

    reference = pd.read_csv(shared / "reference" / "prevalence_external.csv")
    reference = reference.rename(columns=lambda name: name.removeprefix("predictive_"))
    columns = ["predicted", "lower", "upper", "mean_lower", "mean_upper"]
    informed = table(results, "external", "informed")
    assert informed["survey_id"].tolist() == reference["survey_id"].tolist()
    assert informed[columns].to_numpy() == pytest.approx(reference[columns].to_numpy(), rel=0.005)
    errors = {}
    for model in ("informed", "bayesian", "constant"):
        rows = table(results, "external", model)
        assert rows["observed"].between(rows["lower"], rows["upper"]).sum() >= 11
        errors[model] = np.sqrt(np.mean(np.log(rows["predicted"] / rows["observed"]) ** 2))
    assert errors["bayesian"] < errors["constant"] < errors["informed"]

    fits = table(results, "r_squared", "informed").query("scheme == 'country'").set_index("scale")
    assert fits.loc[["prevalence", "log"], "r_squared"].tolist() == pytest.approx([0.60, 0.47], abs=0.006)
    assert fits.loc["count", "baseline_r_squared"] == pytest.approx(0.935, abs=0.002)

    page = (results / "report.html").read_text(encoding="utf-8")
    assert page.index("27 surveys in 23 countries") < page.index("<img")
    assert all(text in page for text in ("0.393 (0.277 to 0.558)", "0.52 (0.37 to 0.72)", "are not public"))
    with xr.open_datatree(results / "fits" / "bayesian.nc", engine="h5netcdf") as tree:
        assert tree["posterior"].sizes["country"] == 23


def test_a_bad_row_of_a_users_table_is_one_message(tmp_path):
    (tmp_path / "own.csv").write_text("iso3,year,prev_100k,lower,upper\nXAA,1999,500,200,400\n")
    (tmp_path / "own.yaml").write_text("extends: prevalence_simulated\nsurvey_tables: [own.csv]\n")
    finished = snakemake(tmp_path, tmp_path / "own.yaml")
    assert finished.returncode != 0
    assert "own.csv, row 2 (XAA 1999): the interval 200 to 400 excludes its estimate, 500" in finished.stderr
    assert "Traceback" not in finished.stderr
