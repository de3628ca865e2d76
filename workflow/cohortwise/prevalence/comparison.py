"""Predictions beside WHO's estimates, and what a new survey would add to them."""

import numpy as np
import pandas as pd
from scipy.special import expit, stdtrit

from cohortwise.prevalence.fits import Fitted
from cohortwise.prevalence.terms import term_values


def compare_with_who(predictions: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """Both are for all forms and ages, in one year. The ratio is WHO's over the model's, as in the paper."""
    columns = ["model", "iso3", "country", "continent", "year", "all_forms", "all_forms_lower", "all_forms_upper"]
    who = places.loc[places["area"] == "", ["iso3", "who_prev_100k"]]
    table = predictions.loc[predictions["area"] == "", [*columns, "in_training"]].merge(who, on="iso3")
    table = table[(table["who_prev_100k"] > 0) & table["all_forms"].notna()]
    return table.assign(
        ratio=table["who_prev_100k"] / table["all_forms"],
        inside=table["who_prev_100k"].between(table["all_forms_lower"], table["all_forms_upper"]),
    )


def agreement(compared: pd.DataFrame) -> pd.DataFrame:
    """Bland and Altman's summary on the log scale, by model, and the paper's plain mean of the ratios."""
    groups = compared.assign(log=np.log(compared["ratio"])).groupby("model", sort=False)
    count, centre, spread, mean = groups.size(), groups["log"].mean(), groups["log"].std(), groups["ratio"].mean()
    reach = stdtrit(count - 1.0, 0.975) / np.sqrt(count)
    summary = {
        "countries": count,
        "ratio": np.exp(centre),
        "lower": np.exp(centre - reach * spread),
        "upper": np.exp(centre + reach * spread),
        "agreement_lower": np.exp(centre - 1.96 * spread),
        "agreement_upper": np.exp(centre + 1.96 * spread),
        "mean_ratio": mean,
        "mean_ratio_lower": mean - reach * groups["ratio"].std(),
        "mean_ratio_upper": mean + reach * groups["ratio"].std(),
        "inside": groups["inside"].sum(),
    }
    return pd.DataFrame(summary).reset_index()


def survey_value(fit: Fitted, countries: pd.DataFrame, later: pd.DataFrame, effective_n: float) -> pd.DataFrame:
    """What one more survey of this effective size would add in each country, best first.

    The logits are taken as jointly normal, so the gain does not depend on what a survey finds. The `later` surveys,
    which the fit has not seen, count as already made.
    `variance_removed` is the share that goes of the summed variance of all the countries' numbers of adult cases.
    `narrowing` is the share that goes of the width of the country's own interval, on the logit scale, and
    `others_removed` the mean share that goes of the variance of each other country's logit.
    """
    later, size = later[np.isfinite(term_values(later, fit.terms)).all(axis=1)], len(countries)
    centre, joint = fit.moments(pd.concat([countries, later]) if len(later) else countries)
    rate = expit(centre)
    noise = 1 / (np.append(np.full(size, effective_n), later["effective_n"].to_numpy(float)) * rate * (1 - rate))
    link, rate = joint[size:, :size], rate[:size]
    covariance = joint[:size, :size] - link.T @ np.linalg.solve(joint[size:, size:] + np.diag(noise[size:]), link)
    variance = np.diag(covariance)
    removed = covariance**2 / (variance + noise[:size])[:, None]  # surveyed by affected
    cases = (countries["population"] * (1 - countries["pct_under15"] / 100)).to_numpy() * rate
    weights, own = np.nan_to_num(cases * (1 - rate)) ** 2, np.diag(removed) / variance
    table = countries[["iso3", "country", "year", "last_survey"]].assign(
        adult_cases=cases,
        variance_removed=removed @ weights / (variance @ weights),
        narrowing=1 - np.sqrt(1 - own),
        others_removed=((removed / variance).sum(axis=1) - own) / max(size - 1, 1),
    )
    return table.sort_values("variance_removed", ascending=False, kind="stable", ignore_index=True)
