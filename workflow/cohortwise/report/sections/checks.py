"""Which model fits: information criteria, and posterior predictive checks."""

import pandas as pd

from cohortwise.checks.comparison import HIGH_K
from cohortwise.checks.predictive import STATISTICS
from cohortwise.figures.checks import density_overlay, pareto_k, predicted_against_observed, replicated_statistics
from cohortwise.report.page import Column, Section
from cohortwise.report.results import Results, model_label
from cohortwise.report.wording import capital, counted, fixed, listed, percent, share, tenths
from cohortwise.tables import read_table


def build(section: Section, results: Results) -> None:
    section.heading("Which model fits")
    _criteria(section, results)
    _predictive(section, results)


def _criteria(section: Section, results: Results) -> None:
    table = results["comparison"].assign(delta=lambda t: t["dic"] - t["dic"].min())
    unusable, usable = table[~table["loo_usable"]], table[table["loo_usable"]]
    ordered = table.sort_values("dic")
    section.text(
        f"{model_label(ordered['model'].iloc[0])} has the lowest DIC"
        + (
            f", by {tenths(ordered['delta'].iloc[1])} over {model_label(ordered['model'].iloc[1])}."
            if len(table) > 1
            else "."
        ),
        f"Leaving one row out (LOO), {model_label(usable.loc[usable['elpd_loo'].idxmax(), 'model'])} predicts best "
        "among the models for which that can be computed."
        if len(usable) > 1
        else None,
        f"LOO asks about another {results.words.period} of known {results.words.units}, with later rows in view: "
        "it is not a forecast."
        if results.locked.periods
        else None,
    )
    if len(unusable):
        cases = (f"{model_label(row.model)} ({counted(row.high_k, 'row')})" for row in unusable.itertuples())
        section.text(
            f"LOO is unusable for {listed(cases)}: Pareto k is over {HIGH_K} in rows that were too many to refit, "
            "or whose refit failed.",
            style="warning",
        )
    shown = table.assign(**{name: table[name].where(table["loo_usable"]) for name in ("elpd_loo", "elpd_se")})
    columns: dict[str, Column] = {
        "model": "Model",
        "dic": ("DIC", tenths),
        "delta": ("Above the lowest", tenths),
        "p_d": ("Effective parameters", tenths),
        "elpd_loo": ("LOO elpd", tenths),
        "elpd_se": ("SE", tenths),
        "elpd_diff": ("Against the best", tenths),
        "elpd_diff_se": ("SE", tenths),
        "high_k": "Rows with high k",
        "refits": "Rows done exactly",
    }
    section.table(results.named(shown), columns, "Lower DIC and higher elpd are better")
    rows = {model_label(model): results.of("loo_rows", model) for model in table["model"]}
    section.figure(
        "pareto_k",
        pareto_k(rows, HIGH_K),
        f"Pareto k. Beyond {HIGH_K}, a row sways the fit too much for LOO to be approximated.",
        folded=True,
    )


def _predictive(section: Section, results: Results) -> None:
    words, ppc = results.words, results["ppc"]
    models, observed = list(ppc["model"].unique()), ppc.drop_duplicates("statistic").set_index("statistic")["observed"]
    side = "below" if results.settings["better"] == "higher" else "above"
    titles = STATISTICS | {"tail_count": f"Rows {side} {percent(ppc['tail_rate'].iloc[0])}"}

    def parts(name: str) -> dict[str, pd.DataFrame]:
        return {model_label(model): read_table(results.folder / f"parts/{model}/ppc_{name}.csv") for model in models}

    section.subheading("Can each model reproduce the table?")
    section.text(
        "Each fit simulates the table afresh, many times. A p-value is the share of those tables with a statistic at "
        "least as large as the real one, and a check fails when the real one is in the outer 5% on either side."
    )
    points = []
    for model in models:
        failed = [titles[name].lower() for name in results.of("ppc", model).query("not passed")["statistic"]]
        outcome = (
            f"fails {len(failed)} of {len(observed)} checks: {'; '.join(failed)}."
            if failed
            else f"passes all {len(observed)} checks."
        )
        points.append((model_label(model), outcome))
    section.points(points)
    wide = ppc.pivot(index="statistic", columns="model", values="p_value").loc[observed.index]
    wide = wide.assign(statistic=wide.index.map(titles), observed=observed)
    section.table(
        wide,
        {"statistic": "Statistic", "observed": "Observed", **{m: (model_label(m), fixed) for m in models}},
        "Posterior predictive p-values",
    )
    section.figure(
        "statistics",
        replicated_statistics(parts("replicates"), observed, titles),
        "Each statistic in the simulated tables, model by model, against its real value.",
    )
    section.figure(
        "densities",
        density_overlay(parts("densities"), rate_label=capital(words.rate)),
        "The distribution of the real rates, over those of 50 simulated tables.",
    )
    section.figure(
        "by_size",
        predicted_against_observed(parts("rows"), trials_label=words.trials),
        "Each row's simulated rate against its real one, for small and large rows. On the dashed line they agree.",
    )
    columns: dict[str, Column] = {
        "model": "Model",
        "trials_from": f"{capital(words.trials)} from",
        "trials_to": "To",
        "rows": "Rows",
        "observed": ("Observed", percent),
        "predicted": ("Simulated", percent),
        "mean_absolute_error": ("Mean absolute error", percent),
        "within_50": ("In the 50% interval", share),
        "within_95": ("In the 95% interval", share),
    }
    section.table(results.named(results["ppc_by_size"]), columns, "Calibration by size", folded=True)
