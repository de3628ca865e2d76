"""The report's part on validation."""

from cohortwise.prevalence.report.figures import external_test, predicted_against_observed
from cohortwise.prevalence.report.results import (
    MODEL_COLUMN,
    MODEL_LABELS,
    Results,
    hundredths,
    model_names,
    place_names,
)
from cohortwise.prevalence.settings import BayesianForm
from cohortwise.report.page import Column, Section
from cohortwise.report.wording import counted, whole

_SCORES: dict[str, Column] = {
    "model": MODEL_COLUMN,
    "rows": "Estimates",
    "log_rmse": ("Log RMSE", hundredths),
    "log_bias": ("Log bias", hundredths),
    "covered": "In the predictive interval",
    "mean_covered": "In the paper's narrower one",
}
_SCALES = {"count": "Counts", "prevalence": "Prevalence", "log": "Log prevalence"}


def validation(section: Section, results: Results) -> None:
    section.heading("How well the models predict")
    if len(results.database.later):
        _later_surveys(section, results)
    _cross_validation(section, results)
    _credibility(section, results)


def _later_surveys(section: Section, results: Results) -> None:
    scores, later = results.by_model("external_scores"), results.database.later
    informed, better = scores.loc["informed"], scores.index[scores["log_rmse"] < scores.loc["constant", "log_rmse"]]
    section.subheading("Later surveys")
    section.text(
        f"No fit has seen these {counted(len(later), 'estimate')}.",
        f"The informed model's predictive intervals cover {informed['covered']:.0f} of {informed['rows']:.0f}, and its "
        f"narrower ones, which are the paper's, cover {informed['mean_covered']:.0f}.",
        f"Closer than a constant: {model_names(better)}." if len(better) else "No model is closer than a constant.",
        "The intervals are for true prevalence, and make no room for a survey's own sampling error.",
    )
    if not results.simulated and results.models.bayesian == BayesianForm():
        section.text(
            "The Bayesian model's score here may be optimistic. Its priors were fixed before it was scored, but its "
            "terms were suggested by a comparison of seven models on WHO's surveys of 2015 to 2020.",
            style="warning",
        )
    names = (place_names(later) + " " + later["year"].astype(str)).set_axis(later["survey_id"])
    external = results["external"].sort_values(["observed", "survey_id"], ascending=False)
    external = external.assign(name=external["survey_id"].map(names))
    section.figure(
        "later_surveys",
        external_test(
            {MODEL_LABELS[model]: external[external["model"] == model] for model in ("bayesian", "informed")}
        ),
        "Later surveys and their predictions. Thin lines are 95% predictive intervals, and bands the paper's "
        "narrower ones.",
    )
    section.table(scores.reset_index(), _SCORES, "Scores on the later surveys")


def _cross_validation(section: Section, results: Results) -> None:
    scores, fits, folds = results["validation_scores"], results["r_squared"], results["cross_validation"]
    section.subheading("Cross-validation")
    section.text(
        "Each row, and then each country, is left out in turn. Selection, standardisation and fitting are all done "
        "again without it.",
        "Leaving out a country is the test that matches predicting where no survey exists.",
        "The predictors of the Informed and Bayesian models are fixed, and were chosen with many of these surveys in "
        "view, which flatters both."
        if not results.simulated
        else None,
    )
    if failed := scores["failed"].sum():
        section.text(f"{counted(failed, 'prediction')} are missing, because a fold's fit failed.", style="warning")
    shown = {
        MODEL_LABELS[model]: folds[(folds["scheme"] == "country") & (folds["model"] == model)]
        for model in ("bayesian", "informed", "data_driven")
    }
    section.figure("cross_validation", predicted_against_observed(shown), "Each survey, predicted without its country.")
    section.table(scores, {"scheme": "Left out", **_SCORES}, "Scores in cross-validation")
    baseline = fits.drop_duplicates(["scheme", "scale"]).assign(model="constant")
    baseline = baseline.assign(r_squared=baseline["baseline_r_squared"], explained=baseline["baseline_explained"])
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for row in [*fits.itertuples(), *baseline.itertuples()]:
        cells.setdefault((row.scheme, row.model), {})[row.scale] = (
            f"{hundredths(row.r_squared)} ({hundredths(row.explained)})"
        )
    table = scores[["scheme", "model"]].assign(
        **{
            scale: [cells.get(key, {}).get(scale) for key in zip(scores["scheme"], scores["model"], strict=True)]
            for scale in _SCALES
        }
    )
    section.table(
        table,
        {"scheme": "Left out", "model": MODEL_COLUMN, **_SCALES},
        "R², and in brackets the share of variance explained",
    )
    section.text(
        "R² is the paper's: the squared correlation of predicted and observed values, here 0 if they correlate "
        "negatively.",
        "The share explained also counts bias, and is negative when the errors exceed the spread of the surveys.",
    )


def _credibility(section: Section, results: Results) -> None:
    table = results["credibility"]
    first = table.iloc[0]
    incredible, incoherent = (table.loc[table[check].eq(False), "model"] for check in ("credible", "coherent"))
    section.subheading("Credibility and coherence")
    section.text(
        f"The surveys' intervals span {whole(first['survey_lowest'])} to {whole(first['survey_highest'])} per 100,000.",
        "Predictions are credible if none is under half the first figure or over twice the second, and coherent "
        "if they "
        "put the medians of Africa and Asia in the surveys' order.",
        f"Not credible: {model_names(incredible)}." if len(incredible) else "Every model is credible.",
        f"Not coherent: {model_names(incoherent)}." if len(incoherent) else None,
    )
    section.table(
        table,
        {
            "model": MODEL_COLUMN,
            "lowest": ("Lowest", whole),
            "highest": ("Highest", whole),
            "outside": "Outside the span",
            "credible": "Credible",
            "africa_median": (f"Africa (surveys: {whole(first['survey_africa_median'])})", whole),
            "asia_median": (f"Asia (surveys: {whole(first['survey_asia_median'])})", whole),
            "coherent": "Coherent",
        },
        f"Predictions for {results.year}, per 100,000 adults",
    )
