"""The opening of the report: the predictions, and how far they can be trusted."""

import numpy as np

from cohortwise.prevalence.report.results import Results, hundredths, span
from cohortwise.report.page import Section
from cohortwise.report.wording import counted, listed, tenths, whole


def build(section: Section, results: Results) -> None:
    predicted = results.national("bayesian")
    reach = np.sqrt(predicted["upper"] / predicted["lower"]).median()
    section.heading("The answer")
    section.text(
        f"For {counted(len(predicted), 'country')} in {results.year}, the predicted prevalence of bacteriologically "
        f"confirmed TB is {span(predicted['predicted'])} per 100,000 adults, with a median of "
        f"{whole(predicted['predicted'].median())}.",
        f"The typical 95% interval runs from the prediction divided by {tenths(reach)} to the prediction multiplied by "
        f"{tenths(reach)}: all of it rests on {results.evidence}.",
        style="lead",
    )
    points = [_later_surveys(results), _cross_validation(results), _support(results), _who(results), _next(results)]
    section.points(point for point in points if point)
    section.text(
        "These figures are from the Bayesian model. They describe countries, not people, and its odds ratios are not "
        "causes. A country's own survey is better evidence than any prediction here."
    )


def _later_surveys(results: Results) -> tuple[str, str] | None:
    scores = results.by_model("external_scores")
    if scores.empty or not (own := scores.loc["bayesian"])["rows"]:
        return "No later survey tests these predictions.", "Cross-validation is the only check."
    external = results["external"].pivot(index="survey_id", columns="model", values="predicted")
    observed = results.of("external", "bayesian").set_index("survey_id")["observed"]
    squared = (np.log(external[["bayesian", "constant"]].div(observed, axis=0)) ** 2).dropna()
    gain = squared["constant"] - squared["bayesian"]
    clear = abs(gain.mean()) > 2 * gain.sem()
    verdict = "is not clearly better than" if not clear else "beats" if gain.mean() > 0 else "does worse than"
    errors = np.sqrt(squared.mean())
    return (
        f"On later surveys, the model {verdict} giving every country the same figure.",
        f"Its intervals cover {own['covered']:.0f} of the {own['rows']:.0f} that it had not seen. Its root mean "
        f"squared error on the log scale is {hundredths(errors['bayesian'])}, against {hundredths(errors['constant'])} "
        f"for a constant and {hundredths(scores.loc['informed', 'log_rmse'])} for the informed model.",
    )


def _cross_validation(results: Results) -> tuple[str, str] | None:
    scores = results.by_model("r_squared", scheme="country", scale="log")
    if "bayesian" not in scores.index:
        return None
    explained, counts = scores.loc["bayesian", "explained"], results.by_model("r_squared", scheme="row", scale="count")
    share = f"{explained:.0%}" if explained > 0 else "none"
    return (
        f"With each country left out in turn, it explains {share} of the variation in log prevalence.",
        f"R² on counts of cases is no guide: a constant scores {hundredths(counts['baseline_r_squared'].iloc[0])} "
        "there from the sizes of the surveys alone.",
    )


def _support(results: Results) -> tuple[str, str]:
    predicted, rows, each = (
        results.national("bayesian"),
        len(results.training),
        results.models.selection.rows_per_predictor,
    )
    form = results.models.bayesian
    beyond = (~predicted["extrapolation"].isin(["", "year"])).sum()
    in_time = predicted["extrapolation"].str.contains(r"\byear\b").any()
    return (
        f"{rows} estimates support about {counted(rows // each, 'predictor')}.",
        f"That is at one for every {each} rows. The informed model has {len(results.models.informed)}, and the "
        f"Bayesian model shrinks {len(form.shrunk)} of its {len(form.terms)} towards no effect. "
        f"For {beyond} of the {len(predicted)} countries, the predictors lie outside what the surveys span."
        + f" So does the year {results.year}, and the model has no trend over time."
        * bool(in_time),
    )


def _who(results: Results) -> tuple[str, str] | None:
    summaries = results.by_model("who_agreement")
    if "bayesian" not in summaries.index or (own := summaries.loc["bayesian"])["countries"] < 3:
        return None
    return (
        f"WHO's estimates for {results['who_comparison']['year'].iloc[0]} are {hundredths(own['ratio'])} times the "
        "predictions on average.",
        f"For single countries the ratio runs from {hundredths(own['agreement_lower'])} to "
        f"{hundredths(own['agreement_upper'])} (95% limits of agreement).",
    )


def _next(results: Results) -> tuple[str, str]:
    value = results["survey_value"]
    best, never = value.iloc[0], value[value["last_survey"].isna()]
    others = (
        f" Of the countries with no survey here, the first are {listed(never['country'][:3])}." if len(never) else ""
    )
    return (
        f"A new survey would teach most in {best['country']}.",
        f"It would remove {best['variance_removed']:.0%} of the summed variance of the countries' numbers of "
        f"cases.{others}",
    )
