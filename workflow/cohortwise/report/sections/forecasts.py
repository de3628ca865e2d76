"""How the models predict what they have not seen."""

from cohortwise.checks.forecast import SURPRISING
from cohortwise.figures.estimates import forecast_scores
from cohortwise.figures.ranks import caterpillar
from cohortwise.report.page import Column, Section
from cohortwise.report.results import Results, model_label
from cohortwise.report.verdict import weigh_models
from cohortwise.report.wording import capital, counted, fixed, listed, number, percent, share, tenths

_SCORES: dict[str, Column] = {
    "model": "Model",
    "rows": "Rows",
    "elpd": ("elpd", tenths),
    "elpd_diff": ("Against the best", tenths),
    "elpd_diff_se": ("SE", tenths),
    "crps": "CRPS",
    "mean_absolute_error": "Mean absolute error",
    "coverage": ("In the 95% interval", share),
}
_PREDICTED: dict[str, Column] = {
    "mean": ("Predicted", percent),
    "lower": ("2.5%", percent),
    "upper": ("97.5%", percent),
}


def build(section: Section, results: Results) -> None:
    words, verdict = results.words, weigh_models(results)
    section.heading("Forecasts")
    section.text(
        "Each model is refitted without some rows, and scored on them. Their predictors are taken as known, "
        "and nothing else of them reaches the fit.",
        "Higher elpd (log predictive density) is better. CRPS is an error on the scale of the rate, "
        "and for a single guess it is the absolute error.",
    )
    if len(missing := results["fold_fits"].query("not passed")):
        cases = (
            f"{fold} ({listed(map(model_label, table['model']))}): {note}"
            for (fold, note), table in missing.groupby(["fold", "note"])
        )
        section.text("Some folds gave no result.", *cases, style="warning")
    if results.has("forecast"):
        _future(section, results)
    if results.has("new_units"):
        scores = results["new_units"].sort_values("elpd", ascending=False)
        section.subheading(f"New {words.units}")
        section.text(
            f"With whole {words.units} held out, {model_label(scores['model'].iloc[0])} has the highest elpd, and its "
            f"95% intervals hold {share(scores['coverage'].iloc[0])} of their rows. Rows are scored one by one."
        )
        section.table(
            results.named(results["new_units"]), _SCORES, f"Scores on {words.units} that the fit had not seen"
        )
    if verdict.ranking_model:
        _ahead(section, results, verdict.ranking_model)


def _future(section: Section, results: Results) -> None:
    scores, held = results["forecast"].set_index("model"), results["held_out_rows"].query("fold == 'future_1'")
    best, periods = scores["elpd"].idxmax(), sorted(held["period"].unique(), key=results.locked.periods.__getitem__)
    row, carried = scores.loc[best], scores.loc["last_rate", "crps"]
    section.subheading(f"Later {results.words.period}s")
    section.text(
        f"Fitted up to {held['origin'].iloc[0]} and scored on {counted(int(row['rows']), 'row')} of "
        f"{listed(periods)}, {model_label(best)} has the highest elpd.",
        f"Its 95% intervals hold {share(row['coverage'])} of them.",
        f"Its mean prediction is off by {number(100 * row['mean_absolute_error'], 2)} percentage points on average, "
        f"against {number(100 * carried, 2)} for carrying the last rate forward.",
    )
    section.table(results.named(results["forecast"]), _SCORES, f"Scores on {listed(periods)}")
    if results["forecast_rolling"]["origin"].nunique() > 1:
        rolling = results.named(results["forecast_rolling"])
        section.figure("rolling", forecast_scores(rolling), "The same test from earlier origins.")
        section.table(results.named(results["forecast_overall"]), _SCORES, "Scores over all origins")
        section.table(rolling, {"origin": "Fitted up to", **_SCORES}, "Scores by origin", folded=True)


def _ahead(section: Section, results: Results, model: str) -> None:
    words, label = results.words, model_label(model)
    unit, surprises = capital(words.unit), results.of("surprises", model)
    if scored := results.of("held_out_rows", model)["fold"].astype(str).str.startswith("future").sum():
        section.subheading("Surprises")
        section.text(
            f"Of {counted(scored, 'row')} that {label} forecast, {len(surprises):,} fell outside its "
            f"{1 - SURPRISING:.0%} interval, where chance alone would put about "
            f"{fixed(scored * SURPRISING, 0 if scored > 300 else 1)}.",
            "A change in care or in reporting may lie behind them." if len(surprises) else None,
        )
        columns: dict[str, Column] = {
            "unit": unit,
            "period": capital(words.period),
            "trials": capital(words.trials),
            "rate": ("Observed", percent),
            **_PREDICTED,
            "origin": "Fitted up to",
        }
        section.table(
            results.named(surprises.assign(rate=surprises["events"] / surprises["trials"])),
            columns,
            "Rows that were surprising given the past",
        )
    ahead = results.named(results.of("next_period", model))
    section.subheading(f"The {words.period} after {ahead['origin'].iloc[0]}")
    section.text(
        f"{label} predicts each {words.unit}'s observed rate, taking its {words.trials} and predictors to stay as in "
        f"its last row. The median 95% interval is {fixed(100 * (ahead['upper'] - ahead['lower']).median(), 1)} "
        "percentage points wide."
    )
    figure = caterpillar(ahead, value_label=f"Predicted {words.rate}", unit_label=unit, percent=True)
    section.figure("next_period", figure, f"Predictive intervals for the next {words.period}.", folded=len(ahead) > 60)
    section.table(
        ahead,
        {"unit": unit, "trials": capital(words.trials), **_PREDICTED},
        f"Predictions for the next {words.period}",
        folded=True,
    )
