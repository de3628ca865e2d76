"""Which places are predicted, their prevalence, and its conversion to all forms and ages."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from cohortwise.arrays import Floats
from cohortwise.errors import InputError
from cohortwise.prevalence.fits import Fitted, Mixture
from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.panel import source_column
from cohortwise.prevalence.settings import Conversion, Prediction, split_term
from cohortwise.prevalence.surveys import PER
from cohortwise.prevalence.terms import term_values, with_intercept

PLACE_COLUMNS = ["iso3", "country", "area", "continent", "year"]


def choose_places(database: Database, year: int, settings: Prediction) -> pd.DataFrame:
    """Every place in that year. `reason` says why one is not to be predicted, and is empty if it is.

    The paper's set is the low- and middle-income countries of Africa and Asia above a prevalence as WHO estimates it.
    """
    panel = database.panel
    places = panel[panel["year"] == year]
    if unknown := sorted(set(settings.countries) - set(places["iso3"])):
        raise InputError(f"predict.countries: '{unknown[0]}' is not a known country code. Use WHO's three letters.")
    estimates = panel.dropna(subset="who_prev_100k")
    nearest = estimates.loc[(estimates["year"] - year).abs().groupby(estimates["iso3"]).idxmin()]
    who = places["iso3"].map(nearest.set_index("iso3")["who_prev_100k"])
    income = places["iso3"].map(places[places["area"] == ""].set_index("iso3")["high_income"])
    reasons = {
        "outside Africa and Asia": places["continent"] == "Other",
        "high income": income == 1,
        "no income group": income.isna(),
        "no WHO estimate of prevalence": who.isna() & (settings.min_who_prevalence > 0),
        f"WHO's estimate is not above {settings.min_who_prevalence:g} per 100,000": who <= settings.min_who_prevalence,
    }
    if settings.countries:
        reasons = {"not in predict.countries": ~places["iso3"].isin(settings.countries)}
    surveys = pd.concat([database.training, database.later])
    return places.assign(
        reason=np.select(list(reasons.values()), list(reasons), ""),
        last_survey=places["iso3"].map(surveys.groupby("iso3")["year"].max()),
        in_training=places["iso3"].isin(database.training["iso3"]),
    )


def all_forms_factor(pct_under15: Floats, conversion: Conversion) -> tuple[Floats, Floats]:
    """(1 - c + c r) / (1 - e), and the variance of its logarithm from the uncertainty of r and e."""
    children = pct_under15 / 100
    all_ages, pulmonary = 1 - children + children * conversion.child_ratio, 1 - conversion.extrapulmonary
    variance = (children * conversion.child_ratio_sd / all_ages) ** 2 + (conversion.extrapulmonary_sd / pulmonary) ** 2
    return all_ages / pulmonary, variance


def to_all_forms(adults: Mixture, pct_under15: Floats, conversion: Conversion) -> Floats:
    """The median and 95% limits per 100,000 people. A change d in log p is one of d / (1 - p) in its logit."""
    factor, variance = all_forms_factor(pct_under15, conversion)
    widened = Mixture(adults.means, adults.variances + np.nan_to_num(variance) / expit(-adults.means) ** 2)
    return np.minimum(widened.per_100k() * factor, PER)


def extrapolation(terms: Sequence[str], places: pd.DataFrame, training: pd.DataFrame) -> list[str]:
    """For each place, what lies beyond the surveys: a predictor, the year, the continent, or only the combination."""
    names = dict.fromkeys([*(split_term(term)[1] for term in terms), "year"])
    beyond = {name: ~places[name].between(training[name].min(), training[name].max()) for name in names}
    seen, new = (with_intercept(term_values(rows, terms)) for rows in (training, places))
    inverse = np.linalg.pinv(seen)
    unusual = ((new @ inverse) ** 2).sum(axis=1) > ((seen @ inverse) ** 2).sum(axis=1).max() + 1e-9
    flags = pd.DataFrame(beyond)
    flags["combination"] = unusual & ~flags.drop(columns="year").any(axis=1)
    flags["continent"] = ~places["continent"].isin(training["continent"])
    return [", ".join(flags.columns[row]) for row in flags.to_numpy()]


def predict_places(
    models: Mapping[str, Fitted], places: pd.DataFrame, training: pd.DataFrame, conversion: Conversion
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictions, and the places that are left out, by all models or by one, with the reason."""
    wanted = places[places["reason"] == ""]
    parts, left_out = [], [places[places["reason"] != ""].assign(model="all")]
    for model, fit in models.items():
        lacking = np.isnan(term_values(wanted, fit.terms))
        reasons = [f"no value of {', '.join(np.array(fit.terms)[row])}" for row in lacking[lacking.any(axis=1)]]
        left_out.append(wanted[lacking.any(axis=1)].assign(model=model, reason=reasons))
        if (rows := wanted[~lacking.any(axis=1)]).empty:
            continue
        median, lower, upper = to_all_forms(fit.predictive(rows), rows["pct_under15"].to_numpy(), conversion)
        parts.append(
            rows[PLACE_COLUMNS]
            .join(fit.predict(rows))
            .assign(all_forms=median, all_forms_lower=lower, all_forms_upper=upper, model=model)
            .assign(extrapolation=extrapolation(fit.terms, rows, training), filled=filled_values(rows, fit.terms))
            .join(rows[["in_training", "last_survey"]])
        )
    if not parts:
        raise InputError(f"No country has the predictors for {places['year'].iloc[0]}. Change the study's `predict`.")
    table = pd.concat(parts, ignore_index=True)
    return table[["model", *table.columns.drop("model")]], pd.concat(left_out)[["model", *PLACE_COLUMNS, "reason"]]


def filled_values(rows: pd.DataFrame, terms: Sequence[str]) -> list[str]:
    """For each row, the predictors that were taken from another year or from the nation."""
    names = [name for name in dict.fromkeys(split_term(term)[1] for term in terms) if source_column(name) in rows]
    return [
        "; ".join(f"{name}: {source}" for name, source in zip(names, sources, strict=True) if source)
        for sources in rows[[source_column(name) for name in names]].to_numpy()
    ]
