"""The data: what was kept, what looks odd, and what the table shows before any model."""

import pandas as pd

from cohortwise.checks.explore import CORRELATION_LIMIT, VIF_LIMIT
from cohortwise.checks.predictive import STATISTICS
from cohortwise.figures.checks import replicated_statistics
from cohortwise.figures.explore import against_predictors, distributions, heat_map, retention, trends
from cohortwise.report.page import Column, Section
from cohortwise.report.results import Results, model_label
from cohortwise.report.wording import capital, counted, fixed, listed, number, percent, plural
from cohortwise.tables import read_table

_MOST_PANELS = 18


def build(section: Section, results: Results) -> None:
    section.heading("The data")
    _attrition(section, results)
    _flags(section, results)
    _describe(section, results)
    _predictors(section, results)
    _priors(section, results)


def _attrition(section: Section, results: Results) -> None:
    words, steps, removed = results.words, results["attrition"], results["removed_units"]
    first, last = steps["rows"].iloc[0], steps["rows"].iloc[-1]
    section.text(
        f"All {first:,} rows are used." if first == last else f"Of {first:,} rows, {last:,} pass every filter.",
        "Every model is fitted to this one locked table.",
    )
    columns: dict[str, Column] = {"step": "Step", "filter": "Filter", "rows": "Rows", "units": capital(words.units)}
    periods: dict[str, Column] = {"periods": capital(plural(words.period))} if results.locked.periods else {}
    section.table(steps, columns | periods, "Rows that remain after each filter")
    if first > last:
        section.figure("retention", retention(steps), "Rows that remain after each filter.")
    if len(removed):
        shares = removed.groupby("group").size() / removed.groupby("group")["units_in_group"].first()
        section.text(
            f"The filter on size removes {counted(len(removed), words.unit, words.units)} altogether, "
            "so the results say nothing of them.",
            f"{shares.idxmax()} loses the largest share, {shares.max():.0%} of its {words.units}."
            if shares.idxmax()
            else None,
        )
        columns = {
            "unit": capital(words.unit),
            "group": capital(words.group),
            "rows": "Rows",
            "largest_trials": f"Most {words.trials}",
        }
        section.table(removed, columns, f"{capital(words.units)} that are too small", folded=True)


def _flags(section: Section, results: Results) -> None:
    words, flags = results.words, results["flags"]
    if len(flags):
        rows = len(flags.drop_duplicates(["unit", "period"]))
        section.text(
            f"Reporting artefacts are possible in {counted(rows, 'valid row')}. Such rows stay in the analysis, "
            "and are worth checking at the source."
        )
        columns: dict[str, Column] = {
            "unit": capital(words.unit),
            "period": capital(words.period),
            "events": capital(words.events),
            "trials": capital(words.trials),
            "flag": "Why",
        }
        section.table(results.named(flags), columns, "Flagged rows", folded=True)


def _describe(section: Section, results: Results) -> None:
    words, rows, cells = results.words, results.locked.rows, results["coverage"]
    rate, rates = capital(words.rate), rows["rate"]
    section.subheading("Before any model")
    means = rates.groupby(rows["group"]).mean()
    section.text(
        f"The median row's rate is {percent(rates.median())}, "
        f"and the middle 90% run from {percent(rates.quantile(0.05))} to {percent(rates.quantile(0.95))}.",
        f"By {words.group}, the mean runs from {percent(means.min())} in {means.idxmin()} to {percent(means.max())} "
        f"in {means.idxmax()}."
        if len(means) > 1
        else None,
    )
    few = len(means) <= _MOST_PANELS
    section.figure(
        "distributions",
        distributions(rows if few else rows.assign(group=""), rate_label=rate),
        "The distribution of the observed rates.",
    )
    if len(results.locked.periods) < 2:
        return
    if few:
        section.figure(
            "trends",
            trends(cells, rate_label=rate, period_label=capital(words.period)),
            f"The mean rate in each {words.period}, with every {words.unit} counting equally.",
        )
    for name, value, label, text in (
        ("coverage", "units", capital(words.units), ".0f"),
        ("means", "mean_rate", f"Mean {words.rate}", ".0%" if rates.mean() > 0.05 else ".2%"),
    ):
        table = cells.pivot(index="group", columns="period", values=value).reindex(columns=list(results.locked.periods))
        table = table.rename_axis(index=capital(words.group) if len(means) > 1 else None, columns=capital(words.period))
        section.figure(
            name, heat_map(table, label=label, text=text), f"{label} in each {words.period}.", folded=len(means) == 1
        )


def _predictors(section: Section, results: Results) -> None:
    locked, pairs, vif = results.locked, results["correlations"], results["vif"]
    label, constant = results.parameter_label, results.lock["constant_predictors"]
    if not len(vif) and not constant:
        return
    section.subheading("Predictors")
    if constant:
        section.text(f"Left out, because the value is the same in every row: {listed(constant)}.", style="warning")
    if not len(vif):
        return
    scales = pd.DataFrame([term for term in locked.terms if "sd" in term]).assign(
        column=vif["predictor"].map(label), vif=vif["vif"]
    )
    section.table(
        scales,
        {"column": "Predictor", "mean": ("Mean", lambda mean: number(mean, 4)), "sd": "SD", "vif": "VIF"},
        "Predictors are standardised by these means and SDs",
    )
    if len(pairs):
        top = pairs.loc[pairs["correlation"].abs().idxmax()]
        alike = pairs["too_high"].any() or vif["too_high"].any()
        section.text(
            f"The strongest correlation is {fixed(top['correlation'])}, between {label(top['predictor'])} and "
            f"{label(top['other'])}, and the largest variance inflation factor is {fixed(vif['vif'].max(), 2)}.",
            f"The usual limits are {CORRELATION_LIMIT} and {VIF_LIMIT:g}.",
            "Some predictors pass them, so their separate effects are poorly determined."
            if alike
            else "Neither is reached.",
            style="warning" if alike else "",
        )
    values = locked.numbers[list(vif["predictor"])].rename(columns=label)
    if len(pairs):
        section.figure(
            "correlations",
            heat_map(values.corr(), label="Correlation", text=".2f", diverging=True),
            "Correlations between the predictors.",
        )
    figure = against_predictors(
        values.iloc[:, :_MOST_PANELS], locked.rows["rate"], rate_label=capital(results.words.rate)
    )
    section.figure(
        "predictors",
        figure,
        "Each row's rate against each predictor. The line joins the means of equal shares of the rows.",
    )


def _priors(section: Section, results: Results) -> None:
    checks = results["prior_predictive"].query("statistic in ['mean_rate', 'variance']")
    replicates = read_table(results.folder / "parts/prior_replicates.csv")
    outside = checks[~checks["observed"].between(checks["rep_lower"], checks["rep_upper"])]
    section.subheading("What the priors expect")
    misses = (f"{STATISTICS[row.statistic].lower()} under {model_label(row.model)}" for row in outside.itertuples())
    section.text(
        "Tables simulated from the priors alone should range widely enough to include the real one.",
        f"The observed value lies outside their central 95% for the {listed(misses)}."
        if len(outside)
        else "The observed mean and variance lie within their central 95% for every model.",
    )
    by_model = {model_label(str(model)): table for model, table in replicates.groupby("model", sort=False)}
    observed = checks.drop_duplicates("statistic").set_index("statistic")["observed"]
    section.figure(
        "prior_predictive",
        replicated_statistics(by_model, observed, STATISTICS),
        "Prior predictive checks: 1,000 tables simulated from each model's priors.",
    )
