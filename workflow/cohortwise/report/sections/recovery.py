"""Whether the method finds a truth that is known."""

import pandas as pd
from scipy.special import bdtr

from cohortwise.figures.recovery import ecdf_bands, recovery
from cohortwise.report.page import Column, Section
from cohortwise.report.results import Results
from cohortwise.report.wording import counted, fixed, listed, share, tenths
from cohortwise.sampling.gate import REPLICATE_GATE

_MOST_PARAMETERS = 20


def build(section: Section, results: Results) -> None:
    section.heading("Recovery and calibration")
    section.text(
        "Tables are simulated from known values and refitted. A replicate must reach R-hat of at most "
        f"{REPLICATE_GATE.max_rhat} and ESS of at least {REPLICATE_GATE.min_ess:g} with no divergences.",
        "One that cannot is counted as failed, and is never replaced.",
    )
    if results.has("recovery"):
        _recovery(section, results)
    if results.has("calibration"):
        _calibration(section, results)


def _runs(results: Results, kind: str) -> pd.DataFrame:
    """One row a model."""
    runs = results.named(results[f"{kind}_replicates"]).assign(
        failed=lambda t: ~t["passed"], retried=lambda t: t["attempts"] > 1
    )
    return runs.groupby("model", sort=False).agg(
        replicates=("passed", "size"),
        failed=("failed", "sum"),
        retried=("retried", "sum"),
        seconds=("cpu_seconds", "mean"),
    )


_RUNS: dict[str, Column] = {
    "model": "Model",
    "replicates": "Replicates",
    "failed": "Failed",
    "retried": "Retried",
    "seconds": ("CPU seconds each", tenths),
}


def _failures(section: Section, results: Results, kind: str) -> None:
    columns: dict[str, Column] = {
        "model": "Model",
        "replicate": "Replicate",
        "max_rhat": "R-hat",
        "min_ess_bulk": "Bulk ESS",
        "min_ess_tail": "Tail ESS",
        "divergences": "Divergences",
    }
    section.table(results.named(results[f"{kind}_replicates"].query("not passed")), columns, "Replicates that failed")


def low_coverage(results: Results) -> str:
    """A sentence on the parameters whose intervals miss too often for chance, if there are any."""
    table = results.named(results["recovery"])
    size = table["replicates"] - table["failed"]
    low = table[bdtr((table["coverage"] * size).round(), size, 0.95) < 0.025 / len(table)]
    return f"Coverage is clearly under 95% for {listed(low['parameter'] + ' in ' + low['model'])}." if len(low) else ""


def _recovery(section: Section, results: Results) -> None:
    table = results.named(results["recovery"])
    effects = (
        "drawn afresh each time"
        if results.settings["effects"] == "redrawn"
        else "held at their shrunken means, which makes their SD come out low"
    )
    section.subheading("From the fitted values")
    section.text(
        f"The truth is each model's posterior mean, on the real design, with {results.words.unit} effects {effects}.",
        low_coverage(results)
        or "No parameter's coverage is under 95% by more than so many comparisons allow by chance.",
    )
    coverage = table.groupby("model")["coverage"].agg(["mean", "min", "max"])
    columns = _RUNS | {"mean": ("Mean coverage", share), "min": ("Lowest", share), "max": ("Highest", share)}
    section.table(_runs(results, "recovery").join(coverage).reset_index(), columns, "Coverage of the 95% intervals")
    _failures(section, results, "recovery")
    figure = recovery(table.groupby("model", sort=False).head(_MOST_PARAMETERS))
    section.figure("recovery", figure, "Coverage and bias of each parameter, with two Monte Carlo errors either side.")
    columns = {"model": "Model", "parameter": "Parameter", "truth": "Truth"}
    for name, heading in (("bias", "Bias"), ("rmse", "RMSE"), ("coverage", "Coverage"), ("width", "Interval width")):
        columns |= {name: heading, f"{name}_mcse": "±"}
    section.table(table, columns, "Recovery of each parameter, with Monte Carlo standard errors", folded=True)


def _calibration(section: Section, results: Results) -> None:
    table = results.named(results["calibration"])
    failed = table[~table["passed"]]
    section.subheading("From the priors")
    section.text(
        "Simulation-based calibration draws the truth from the priors. If the computation is right, "
        "the truth's rank among the posterior draws is uniform, for every parameter and for the log likelihood.",
        f"Ranks are not uniform for {listed(failed['parameter'] + ' in ' + failed['model'])}."
        if len(failed)
        else (
            f"None of {counted(len(table), 'quantity')} departs from that, "
            "allowing for the number tested in each model."
        ),
        style="warning" if len(failed) else "",
    )
    section.table(_runs(results, "calibration").reset_index(), _RUNS, "Replicates of calibration")
    _failures(section, results, "calibration")
    if results.has("calibration_ecdf"):
        curves = results["calibration_ecdf"].assign(model=results.named(results["calibration_ecdf"])["model"])
        section.figure(
            "calibration",
            ecdf_bands(curves),
            "Each line is a quantity, and the thick one is the log likelihood. "
            "One line in twenty leaves the 95% band by chance.",
        )
    section.table(
        table,
        {"model": "Model", "parameter": "Quantity", "p_value": ("p-value", fixed), "passed": "Passed"},
        "Tests of uniform ranks",
        folded=True,
    )
