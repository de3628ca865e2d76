"""How far the conclusions rest on choices."""

from cohortwise.checks.sensitivity import SENSITIVE
from cohortwise.figures.estimates import forest
from cohortwise.report.page import Column, Section
from cohortwise.report.results import Results, model_label
from cohortwise.report.wording import fixed, listed, tenths

_MOST_PANELS = 24


def build(section: Section, results: Results) -> None:
    section.heading("Sensitivity")
    if results.has("sensitivity_fits"):
        _arms(section, results)
    if results.has("prior_sensitivity"):
        _priors(section, results)
    if results.has("maximum_likelihood"):
        _likelihood(section, results)
    if not (results.has("sensitivity_fits") or results.has("maximum_likelihood") or results.has("prior_sensitivity")):
        section.text("No model here has shared parameters to vary.")


def _arms(section: Section, results: Results) -> None:
    section.subheading("Other choices")
    section.text(
        "Each arm is a full refit with one choice changed. Coefficients are put on the main analysis's scale. "
        "A conclusion changes when a 95% interval starts or stops excluding zero."
    )
    table, points = results.named(results["sensitivity"]), []
    for fit in results.named(results["sensitivity_fits"]).itertuples():
        name = f"{fit.arm.replace('_', ' ')} ({fit.model}):"
        own = table[(table["arm"] == fit.arm) & (table["model"] == fit.model)]
        if not fit.passed or own["shift"].isna().all():
            points.append((name, f"no result. {fit.note}"))
            continue
        largest, changed, added = (
            own.loc[own["shift"].abs().idxmax()],
            own[own["conclusion_changes"]],
            own[own["shift"].isna()],
        )
        sentences = [
            f"{fit.rows:,.0f} rows.",
            f"The conclusion changes for {listed(changed['parameter'])}." if len(changed) else "No conclusion changes.",
            f"The largest shift is {tenths(abs(largest['shift']))} SD, in {largest['parameter']}.",
            *(
                f"{row.parameter} has a coefficient of {fixed(row.mean, 2)} ({fixed(row.lower, 2)} to "
                f"{fixed(row.upper, 2)})."
                for row in added.head(3).itertuples()
            ),
        ]
        points.append((name, " ".join(sentences)))
    section.points(points)
    table = table.assign(arm=table["arm"].str.replace("_", " "))
    for model, own in table.groupby(results["sensitivity"]["model"], sort=False):
        figure = forest(own[own["parameter"].isin(own["parameter"].unique()[:_MOST_PANELS])], "arm", mark_first=True)
        section.figure(
            f"arms_{model}",
            figure,
            f"{model_label(str(model))} in each arm. The band is the main 95% interval, "
            "and red marks a changed conclusion.",
        )
    columns: dict[str, Column] = {
        "arm": "Arm",
        "model": "Model",
        "parameter": "Parameter",
        "mean": "Mean",
        "lower": "2.5%",
        "upper": "97.5%",
        "shift": ("Shift in SDs", tenths),
        "conclusion_changes": "Conclusion changes",
    }
    section.table(table, columns, "Estimates in each arm", folded=True)


def _priors(section: Section, results: Results) -> None:
    table = results.named(results["prior_sensitivity"])
    sensitive = table[table["diagnosis"] != "none"]
    section.subheading("The weight of the priors")
    section.text(
        "Power scaling strengthens and weakens the priors a little, and measures how far each posterior moves. "
        f"Under {SENSITIVE} is negligible.",
        *(
            f"Under {model}, the priors matter to {listed(own['parameter'])}."
            for model, own in sensitive.groupby("model", sort=False)
        ),
        None if len(sensitive) else "No parameter of any model reaches that.",
    )
    columns: dict[str, Column] = {
        "model": "Model",
        "parameter": "Parameter",
        "prior": ("To the prior", fixed),
        "likelihood": ("To the likelihood", fixed),
        "diagnosis": "Concern",
    }
    section.table(table, columns, "Power-scaling sensitivity", folded=True)


def _likelihood(section: Section, results: Results) -> None:
    table = results["maximum_likelihood"].merge(results["posterior"][["model", "parameter", "mean", "sd"]], how="left")
    gaps = ((table["estimate"] - table["mean"]) / table["se"]).abs().groupby(table["model"], sort=False).max().dropna()
    failed = table.loc[~table["converged"], "model"].unique()
    section.subheading("With no priors at all")
    section.text(
        f"Maximum likelihood fits the same models with any {results.words.unit} effects integrated out.",
        "Its coefficients differ from the posterior means by at most "
        f"{listed(f'{fixed(gap, 2)} standard errors for {model_label(str(model))}' for model, gap in gaps.items())}."
        if len(gaps)
        else None,
        f"It does not centre those effects within each {results.words.group}, "
        f"so its errors for the intercept and for each {results.words.group} are larger."
        if results.settings["centre_groups"]
        else None,
        f"The likelihood has no maximum for {listed(map(model_label, failed))}, "
        "as happens when some level has no events or only events."
        if len(failed)
        else None,
    )
    columns: dict[str, Column] = {
        "model": "Model",
        "parameter": "Parameter",
        "estimate": "Maximum likelihood",
        "se": "SE",
        "mean": "Posterior mean",
        "sd": "SD",
    }
    section.table(results.named(table), columns, "Maximum likelihood beside the posterior", folded=True)
