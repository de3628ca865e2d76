"""Predicting surveys that a model has not seen, and scoring the predictions."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from cohortwise.prevalence.fits import Fitted
from cohortwise.prevalence.surveys import PER

SCHEMES = {"row": "survey_id", "country": "iso3"}
PREDICTED = ["predicted", "lower", "upper", "mean_lower", "mean_upper"]
# From some surveys, and a label for the fold, to fitted models. A model that could not be fitted is None.
Procedure = Callable[[pd.DataFrame, str], Mapping[str, Fitted | None]]


def predict_surveys(models: Mapping[str, Fitted | None], surveys: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and survey. The prediction is missing where the fit failed or the survey lacks a term."""
    known = surveys[["survey_id", "iso3", "area", "year", "effective_n"]].assign(observed=surveys["prev_100k"])
    failed = pd.DataFrame(np.nan, surveys.index, PREDICTED)
    parts = [
        known.join(fit.predict(surveys) if fit and len(surveys) else failed).assign(
            model=model, terms=" + ".join(fit.terms) if fit else ""
        )
        for model, fit in models.items()
    ]
    columns = ["model", "iso3", "year", "observed", *PREDICTED, "area", "survey_id", "effective_n", "terms"]
    return pd.concat(parts, ignore_index=True)[columns]


def cross_validate(surveys: pd.DataFrame, procedure: Procedure) -> pd.DataFrame:
    """Leave out each row, and each country. The whole procedure, selection included, runs on what remains."""
    done: dict[tuple[str, ...], pd.DataFrame] = {}
    parts = []
    for scheme, column in SCHEMES.items():
        for _, held in surveys.groupby(column):
            # A country with one row gives the same fold in both schemes.
            if (key := tuple(held["survey_id"])) not in done:
                done[key] = predict_surveys(procedure(surveys.drop(index=held.index), " ".join(key)), held)
            parts.append(done[key].assign(scheme=scheme))
    return pd.concat(parts, ignore_index=True)


def score(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The error of the logarithm, and how many surveys each kind of interval covers."""
    observed = predictions["observed"]
    error = np.log(predictions["predicted"] / observed)
    parts = predictions[by].assign(
        error=error,
        squared=error**2,
        covered=observed.between(predictions["lower"], predictions["upper"]),
        mean_covered=observed.between(predictions["mean_lower"], predictions["mean_upper"]),
        failed=error.isna(),
    )
    scores = parts.groupby(by, sort=False).agg(
        rows=("error", "count"),
        failed=("failed", "sum"),
        log_rmse=("squared", "mean"),
        log_bias=("error", "mean"),
        covered=("covered", "sum"),
        mean_covered=("mean_covered", "sum"),
    )
    return scores.assign(log_rmse=np.sqrt(scores["log_rmse"])).reset_index()


def r_squared(predictions: pd.DataFrame) -> pd.DataFrame:
    """For each scheme, model and scale, beside the figures of the model `constant`.

    `r_squared` is the paper's, the squared correlation, but 0 where the correlation is negative: a constant that is
    refitted without each row falls as that row rises. `explained` is 1 - SSE / SST, which counts bias too.
    """
    found = []
    for (scheme, model), rows in predictions.dropna(subset="predicted").groupby(["scheme", "model"], sort=False):
        pair = rows[["observed", "predicted"]].to_numpy().T
        scales = {"count": pair * rows["effective_n"].to_numpy() / PER, "prevalence": pair, "log": np.log(pair)}
        for scale, (observed, predicted) in scales.items():
            correlation = np.corrcoef(observed, predicted)[0, 1]
            explained = 1 - np.mean((observed - predicted) ** 2) / observed.var()
            found.append((scheme, model, scale, max(correlation, 0) ** 2, explained))
    table = pd.DataFrame(found, columns=["scheme", "model", "scale", "r_squared", "explained"])
    baseline = table[table["model"] == "constant"].drop(columns="model").set_index(["scheme", "scale"])
    return table[table["model"] != "constant"].join(baseline.add_prefix("baseline_"), on=["scheme", "scale"])


def credibility(predictions: pd.DataFrame, surveys: pd.DataFrame) -> pd.DataFrame:
    """The paper's two checks on the predictions for one year, by model.

    Credible: none is over twice the surveys' highest upper limit or under half their lowest lower limit.
    Coherent: the medians of Africa and Asia are in the same order as in the surveys.
    """

    def medians(rows: pd.DataFrame, column: str) -> pd.Series:
        return rows.groupby("continent")[column].median().reindex(["Africa", "Asia"])

    low, high, surveyed = surveys["lower"].min(), surveys["upper"].max(), medians(surveys, "prev_100k")
    found = []
    for model, rows in predictions.groupby("model", sort=False):
        values, middle = rows["predicted"], medians(rows, "predicted")
        order = middle.diff()["Asia"] * surveyed.diff()["Asia"]
        found.append(
            {
                "model": model,
                "countries": len(rows),
                "lowest": values.min(),
                "highest": values.max(),
                "survey_lowest": low,
                "survey_highest": high,
                "outside": int((~values.between(low, high)).sum()),
                "credible": bool(values.between(low / 2, high * 2).all()),
                "africa_median": middle["Africa"],
                "asia_median": middle["Asia"],
                "survey_africa_median": surveyed["Africa"],
                "survey_asia_median": surveyed["Asia"],
                "coherent": None if np.isnan(order) else bool(order > 0),
            }
        )
    return pd.DataFrame(found)
