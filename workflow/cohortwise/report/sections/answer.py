"""The answer that opens a report."""

from collections.abc import Iterator

import numpy as np

from cohortwise.checks.explore import chance_share
from cohortwise.data.terms import term_names
from cohortwise.models.catalogue import FORMS
from cohortwise.report.league import exact_finding, league_table, model_finding
from cohortwise.report.page import Section
from cohortwise.report.results import Results, model_label
from cohortwise.report.sections.recovery import low_coverage
from cohortwise.report.verdict import Verdict, weigh_models
from cohortwise.report.wording import counted, fixed, listed, percent, share

Point = tuple[str, str]


def build(section: Section, results: Results) -> None:
    words, rows, verdict = results.words, results.locked.rows, weigh_models(results)
    periods, form = list(results.locked.periods), FORMS[verdict.model]
    span = f", from {periods[0]} to {periods[-1]}" if len(periods) > 1 else ""
    section.heading("The answer")
    section.text(
        f"Across {counted(rows['unit'].nunique(), words.unit, words.units)}{span}, "
        f"{words.rate} is {percent(rows['events'].sum() / rows['trials'].sum())}:",
        f"{rows['events'].sum():,} {words.events} in {rows['trials'].sum():,} {words.trials}.",
        _chance(results),
        f"The evidence favours {form.label}, which allows for {form.allows.replace('units', words.units)}.",
        style="lead",
    )
    if len(failed := results["diagnostics"].query("not passed")):
        section.text(
            f"{listed(map(model_label, failed['model']))} did not converge, and nothing below rests on it.",
            style="warning",
        )
    section.points(
        [*_model(results, verdict), *_units(results, verdict), *_predictors(results, verdict), *_trust(results)]
    )


def _chance(results: Results) -> str:
    rows = results.locked.rows
    if len(rows["rate"].unique()) == 1:
        return "Every row has the same rate."
    part = chance_share(rows)
    if part >= 1:
        return "Taken together, the rates vary no more than chance alone would make them."
    return (
        f"Chance alone would give {'under 1%' if part < 0.01 else f'about {part:.0%}'} of the variation in the "
        f"observed rates, weighted by their {results.words.trials}."
    )


def _model(results: Results, verdict: Verdict) -> Iterator[Point]:
    label, checks = model_label(verdict.model), results.of("ppc", verdict.model)
    passed = checks["passed"].sum()
    fit = (
        f"It passes all {len(checks)} predictive checks."
        if passed == len(checks)
        else f"It passes only {passed} of {len(checks)} predictive checks, so it misses some features of the data."
    )
    yield f"Why {label}.", f"{verdict.reason} {fit}"
    if results.has("forecast_overall") and len(scores := results.of("forecast_overall", verdict.model)):
        yield (
            "Forecasts.",
            f"Its 95% intervals held {share(scores['coverage'].iloc[0])} of "
            f"{counted(int(scores['rows'].iloc[0]), 'later row')}.",
        )


def _units(results: Results, verdict: Verdict) -> Iterator[Point]:
    words, model = results.words, verdict.ranking_model
    if model and len(effects := results.of("unit_effects", model)):
        above, below = (effects["lower"] > 0).sum(), (effects["upper"] < 0).sum()
        verb = "is" if above == 1 else "are"
        expected = "expectation" if results.locked.terms else "the average"
        yield (
            "Who differs.",
            f"Under {model_label(model)}, {above:,} of the {len(effects):,} {words.units} {verb} clearly above "
            f"{expected}, and {below:,} clearly below.",
        )
    if model:
        adjusted = league_table(results, model)["basis"].iloc[0] == "adjusted"
        yield "Adjusted ranks." if adjusted else "Ranks.", model_finding(results, model)
    if finding := exact_finding(results):
        period = results["frequentist_ranks"]["period"].iloc[0]
        yield f"With no model{f', in {period}' if period else ''}.", finding


def _predictors(results: Results, verdict: Verdict) -> Iterator[Point]:
    terms = [term for term in results.locked.terms if term["column"] != results.locked.columns.get("group")]
    table = results.of("posterior", verdict.model)
    table = results.named(table[table["parameter"].isin(term_names(terms)[1:])])
    if table.empty:
        return
    clear = (table["lower"] > 0) | (table["upper"] < 0)
    ratios = [
        f"{row.parameter} {fixed(np.exp(row.mean), 2)} ({fixed(np.exp(row.lower), 2)} to {fixed(np.exp(row.upper), 2)})"
        for row in table[clear].sort_values("mean", key=abs, ascending=False).itertuples()
    ]
    scale = " for one SD of a number" if any("sd" in term for term in terms) else ""
    sentences = [
        f"Odds ratios{scale}, with 95% intervals: {listed(ratios)}. These are associations, not causes."
        if ratios
        else "",
        f"There is no clear association for {listed(table.loc[~clear, 'parameter'])}." if not clear.all() else "",
    ]
    yield "Predictors.", " ".join(sentences)


def _trust(results: Results) -> Iterator[Point]:
    if results.has("sensitivity") and len(arms := results["sensitivity"].query("arm != 'main'")):
        changed = results.named(arms[arms["conclusion_changes"]])
        tried = (
            f"{counted(arms['arm'].nunique(), 'other choice')} of data or prior, "
            f"tried on {listed(map(model_label, arms['model'].unique()))},"
        )
        yield (
            "Sensitivity.",
            f"Under {tried} "
            + (
                f"some conclusion changes for {listed(changed['parameter'].unique())}."
                if len(changed)
                else "no conclusion changes."
            ),
        )
    if results.has("recovery"):
        models = (
            results["recovery"]
            .groupby("model")
            .agg(coverage=("coverage", "mean"), total=("replicates", "first"), failed=("failed", "first"))
        )
        low, high = share(models["coverage"].min()), share(models["coverage"].max())
        held = low if low == high else f"{low} to {high}, by model,"
        yield (
            "Recovery.",
            f"In {counted(models['total'].sum(), 'simulated table')}, "
            f"of which {models['failed'].sum():,} failed to fit, 95% intervals held the truth {held} of the time. "
            f"{low_coverage(results)}",
        )
    if results.has("calibration") and len(failed := results["calibration"].query("not passed")):
        yield (
            "Calibration.",
            f"A test of the computation failed for {listed(map(model_label, failed['model'].unique()))}. "
            "About one model in twenty does by chance: see that section.",
        )
