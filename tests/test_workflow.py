"""The workflow through real Snakemake: what reruns, what stops it, and what the report holds."""

import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from arviz_stats import loo
from scipy.special import expit

from cohortwise.api import Analysis
from cohortwise.files import read_json
from helpers import PANEL, ROOT, cohortwise, panel, snakemake, table, tables_without_timings, write_study

pytestmark = pytest.mark.slow

NAMES = {
    "U000": "<script>alert(1)</script>",
    "U001": "$x_{ $",
    "U002": "=1+1",
    "U003": "007",
    "U004": "NA",
    "U005": "a; touch b",
}
PREDICTOR = "mean $age$ {y} 'x'"
KEYS = {
    "models": ["m2", "m3"],
    "predictors": [PREDICTOR, "year"],
    "recovery": {"replicates": 2},
    "forecast": {"origins": 1, "unit_folds": 2},
    "sensitivity": {"arms": {"large": {"min_trials": 500}, "none_left": {"min_trials": 10**7}}},
}


def hostile_table():
    return panel(14, 5).replace({"unit": NAMES, "region": {"R1": "<b>$North$</b>"}}).rename(columns={"age": PREDICTOR})


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A copy of the product, and a finished study in a folder whose name has spaces."""
    base = tmp_path_factory.mktemp("workflow")
    product, folder = base / "the product", base / "my study"
    for name in ("workflow", "stan", "config", "envs"):
        shutil.copytree(ROOT / name, product / name)
    shutil.copy(ROOT / "Snakefile", product)
    (product / "profiles").symlink_to("workflow/profiles")
    write_study(folder, hostile_table(), **KEYS)
    snakemake(folder, "-c2", "--config", "studies=wards.yaml", root=product)
    return base


@pytest.fixture
def copy(finished, tmp_path):
    """Copied as `cp -r` would, with new times. Gives the product, the study's folder and a way to run it."""
    shutil.copytree(finished, tmp_path / "copy", symlinks=True, copy_function=shutil.copy)
    product, folder = tmp_path / "copy/the product", tmp_path / "copy/my study"

    def run(*words, **options):
        return snakemake(folder, "-c2", "--config", "studies=wards.yaml", *words, root=product, **options)

    return product, folder, run


def planned(output):
    """The jobs of a dry run, by rule."""
    return {
        rule: int(count)
        for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)
        if rule not in ("total", "default")
    }


def append(path, text):
    path.write_text(path.read_text() + text)


def test_a_second_run_does_nothing_even_in_a_copy(copy):
    _, folder, run = copy
    (folder / "wards.csv").touch()
    assert "Nothing to be done" in run()


def test_another_batch_size_reruns_nothing(finished):
    words = ("-n", "--config", "studies=wards.yaml", "recovery={batch_size: 1}")
    assert "Nothing to be done" in snakemake(finished / "my study", *words, root=finished / "the product")


def test_a_machine_that_has_yet_to_compile_refits_nothing(copy, tmp_path):
    *_, run = copy
    empty = {"COHORTWISE_CACHE": str(tmp_path / "cache")}
    assert "Nothing to be done" in run("-n", env=empty)
    jobs = planned(run("recovery={replicates: 3}", "-n", env=empty))
    assert jobs["compile_program"] == 1  # M2 and M3 share theirs
    assert not {"fit_model", "leave_one_out"} & jobs.keys()


def test_edits_rerun_only_what_they_affect(copy):
    product, _, run = copy
    assert planned(run("labels={year: Year}", "-n")).keys() == {"write_section", "write_report"}
    append(product / "workflow/cohortwise/figures/funnel.py", "# edited\n")
    assert planned(run("-n")) == {"write_section": 1, "write_report": 1}
    append(product / "stan/m4.stan", "// edited\n")
    assert planned(run("-n")) == {"write_section": 1, "write_report": 1}
    append(product / "stan/regression.stan", "// edited\n")
    output = run("-n")
    assert set(re.findall(r"output: \S*fits/(\w+).nc", output)) == {"m2", "m3"}
    assert planned(output)["fit_model"] == 10  # both in the study and its three folds, and M3 in two arms
    assert "lock_table" not in planned(output)


def test_a_changed_source_redoes_everything(copy):
    _, folder, run = copy
    hostile_table().iloc[1:].to_csv(folder / "wards.csv", index=False)
    assert planned(run("-n")) == planned(run("-n", "--forceall"))


def test_a_locked_table_edited_by_hand_stops_the_run_and_loses_nothing(copy):
    _, folder, run = copy
    append(folder / "results/wards/locked.csv", "U099,1,2,R0,2015,60,0,0\n")
    assert run(ok=False).count("edited after locking") == 1
    assert (folder / "results/wards/fits/m3.nc").exists()


def test_one_core_gives_the_same_tables_as_two(finished, tmp_path):
    cohortwise(tmp_path, "run", write_study(tmp_path, hostile_table(), **KEYS), "-c1")
    assert tables_without_timings(tmp_path, "wards") == tables_without_timings(finished / "my study", "wards")


def test_m5_forecasts_drifting_units_better_than_m3(tmp_path):
    frame = panel(12, 7, phi=None, trials=(500, 1000))
    rng = np.random.default_rng(0)
    path = -1 + rng.normal(0, 0.3, (12, 7)).cumsum(axis=1)
    frame["events"] = rng.binomial(frame["trials"], expit(path.ravel()))
    keys = {"models": ["m3", "m5"], "forecast": {"horizon": 1, "origins": 1, "unit_folds": 0}}
    cohortwise(tmp_path, "run", write_study(tmp_path, frame, checks={"max_refits": 0}, **keys), "-c2")
    assert table(tmp_path, "wards", "diagnostics")["passed"].all()
    scores = table(tmp_path, "wards", "forecast").set_index("model")
    assert scores.loc["m5", "crps"] < scores.loc["m3", "crps"]
    assert scores.loc["m5", "coverage"] >= 10 / 12


def test_python_gives_the_same_fits_and_ranks(finished):
    analysis, folder = Analysis(hostile_table(), **PANEL, predictors=KEYS["predictors"]), finished / "my study"
    assert analysis.posterior("m3")["mean"].tolist() == pytest.approx(
        table(folder, "wards", "posterior").query("model == 'm3'")["mean"].tolist(), rel=1e-6
    )
    for method in ("exact", "m3"):
        columns = ["unit", "rank_lower", "rank_upper"]
        assert (
            analysis.ranks(method)[columns].to_numpy().tolist()
            == table(folder, "wards", "ranks").query("method == @method")[columns].to_numpy().tolist()
        )


def test_outputs_carry_the_fingerprint_and_open_in_arviz(finished):
    results = finished / "my study/results/wards"
    fingerprint = read_json(results / "lock.json")["fingerprint"]
    for path in results.glob("tables/*.csv"):
        assert set(pd.read_csv(path, dtype=str)["fingerprint"]) <= {fingerprint}
    assert all(
        fingerprint.encode() in path.read_bytes()
        for path in [results / "report.html", *results.glob("figures/*/*.png")]
    )
    with xr.open_datatree(results / "fits/m2.nc") as fit:
        assert fit.attrs["fingerprint"] == fingerprint
        assert loo(fit.load()).elpd == pytest.approx(
            table(finished / "my study", "wards", "comparison")["elpd_psis"].iloc[0], abs=0.1
        )


def test_the_report_is_self_contained_and_names_stay_text(finished):
    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = (
        lambda tag, attributes: tags.append((tag, dict(attributes))),
        text.append,
    )
    parser.feed((finished / "my study/results/wards/report.html").read_text())
    assert not {"script", "b", "link"} & {tag for tag, _ in tags}
    assert all(
        attributes.get("src", "data:").startswith("data:") and attributes.get("href", "#").startswith("#")
        for _, attributes in tags
    )
    assert set(NAMES.values()) <= set(text)
    assert "no result. No row of wards.csv passes" in "".join(text)
    assert not re.search(r"\b(nan|None)\b", "".join(text).replace("None of", ""))
    assert "'=1+1" in (finished / "my study/results/wards/tables/ranks.csv").read_text()


def test_snakemakes_own_report(copy):
    _, folder, run = copy
    run("--report", "snakemake.html")
    assert "funnel" in (folder / "snakemake.html").read_text()


def test_a_fit_that_fails_its_gate_is_never_a_result(copy):
    product, folder, run = copy
    append(
        product / "workflow/cohortwise/sampling/fit.py",
        "\n_fit = fit_model\n\n\ndef fit_model(model, *rest, **options):\n"
        "    gate = Gate(0.9) if model.settings.name == 'm3' else RESULT_GATE\n"
        "    return _fit(model, *rest, **options | {'gate': gate})\n",
    )
    append(product / "workflow/cohortwise/sampling/retry.py", "\nCAREFUL = ()\n")
    assert "will not be reported" in run("calibration={replicates: 0}", "forecast={unit_folds: 0}")
    assert table(folder, "wards", "diagnostics").set_index("model")["passed"].to_dict() == {"m2": True, "m3": False}
    for name in ("posterior", "unit_rates", "comparison", "ppc", "recovery", "forecast", "sensitivity"):
        assert "m3" not in set(table(folder, "wards", name)["model"])
    assert "M3 did not converge" in (folder / "results/wards/report.html").read_text()


@pytest.mark.parametrize(
    ("spoil", "keys", "message"),
    [
        (lambda f: f, {"table": "gone.csv"}, "there is no such file"),
        (lambda f: f.drop(columns="events"), {}, "no column 'events'"),
        (lambda f: pd.concat([f, f.iloc[[3]]]), {}, "U000"),
        (lambda f: f, {"modles": ["m1"]}, "unknown key 'modles'"),
        (lambda f: f.assign(twice=2 * f["age"]), {"predictors": ["age", "twice"]}, "collinear"),
    ],
)
def test_bad_input_gives_one_message(tmp_path, spoil, keys, message):
    output = cohortwise(
        tmp_path, "run", write_study(tmp_path, spoil(panel()), forecast={"origins": 1}, **keys), ok=False
    )
    assert sum(message in line for line in output.splitlines()) == 1
