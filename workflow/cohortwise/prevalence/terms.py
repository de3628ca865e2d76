"""Terms as numbers, and survey rows as the arrays that a fit takes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats
from cohortwise.errors import InputError
from cohortwise.prevalence.settings import Predictor, split_term


def term_values(rows: pd.DataFrame, terms: Sequence[str]) -> Floats:
    """Rows by terms. NaN where a predictor is missing, or has no logarithm."""
    values = np.empty((len(rows), len(terms)))
    for place, (form, name) in enumerate(map(split_term, terms)):
        column = rows[name].to_numpy(float)
        if form == "log":
            column = np.log(np.where(column > 0, column, np.nan))
        values[:, place] = column**2 if form == "square" else column
    return values


def with_intercept(values: Floats) -> Floats:
    return np.column_stack([np.ones(len(values)), values])


def check_terms(training: pd.DataFrame, terms: Sequence[str], key: str) -> None:
    """A model that the study names must be fitted to every row, as the other models are."""
    for term, values in zip(terms, term_values(training, terms).T, strict=True):
        if np.isnan(values).any():
            survey = training["survey_id"][np.isnan(values)].iloc[0]
            raise InputError(
                f"The survey {survey} has no value of {term}, which `{key}` needs. "
                f"Give one in predictor_tables, leave the survey out, or take the term out of `{key}`."
            )
        if np.ptp(values) == 0:
            raise InputError(f"{term} is the same in every survey. Take it out of `{key}`.")


def odds_step(term: str, predictor: Predictor, training: pd.DataFrame) -> tuple[float, str]:
    """The change in a term that its odds ratio is given for, and that change in words."""
    form, name = split_term(term)
    if form == "log":
        return float(np.log(2)), "doubling"
    if form == "square":
        mean = training[name].mean()
        return (mean + predictor.per) ** 2 - mean**2, f"{predictor.per:g} above the mean"
    return predictor.per, f"{predictor.per:g}"
