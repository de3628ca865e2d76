"""Tables that describe the fitted models and their predictors."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cohortwise.prevalence.fits import LEVELS, Fitted
from cohortwise.prevalence.panel import source_column
from cohortwise.prevalence.settings import Predictor, split_term
from cohortwise.prevalence.terms import odds_step


def odds_ratios(
    models: Mapping[str, Fitted], predictors: Mapping[str, Predictor], training: pd.DataFrame
) -> pd.DataFrame:
    """Wald intervals for maximum likelihood, and posterior ones for the Bayesian fit."""
    found = []
    for model, fit in models.items():
        for term, quantiles in zip(fit.terms, fit.coefficient_quantiles().T[1:], strict=True):
            step, per = odds_step(term, predictors[split_term(term)[1]], training)
            middle, *limits = np.exp(step * quantiles)
            found.append((model, term, middle, *sorted(limits), per))
    return pd.DataFrame(found, columns=["model", "predictor", "odds_ratio", "lower", "upper", "per"])


def describe_models(models: Mapping[str, Fitted]) -> pd.DataFrame:
    """Terms, AIC, the intercept and the two SDs. Only the Bayesian fit has intervals for the SDs."""
    found = []
    for model, fit in models.items():
        row = {"model": model, "terms": " + ".join(fit.terms), "aic": fit.aic}
        row["intercept"] = fit.coefficient_quantiles()[0, 0]
        for name, draws in (("sigma_country", fit.sigma_country), ("sigma_area", fit.sigma_area)):
            values = np.quantile(draws, LEVELS) if len(draws) > 1 else (draws[0], np.nan, np.nan)
            row |= dict(zip((name, f"{name}_lower", f"{name}_upper"), values, strict=True))
        found.append(row)
    return pd.DataFrame(found)


def describe_predictors(training: pd.DataFrame, countries: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The paper's Table 2, with how many values are missing or filled in."""
    table = pd.DataFrame(index=pd.Index(names, name="predictor"))
    for side, rows in (("training", training), ("predicted", countries)):
        values = rows[list(names)]
        table[f"{side}_mean"], table[f"{side}_sd"] = values.mean(), values.std()
        table[f"{side}_missing"] = values.isna().sum()
        table[f"{side}_filled"] = [np.sum(rows.get(source_column(name), "") != "") for name in names]
    return table.reset_index()
