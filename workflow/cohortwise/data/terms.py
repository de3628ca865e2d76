"""Turning predictors into the columns of a design matrix."""

from typing import Any

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats
from cohortwise.data.settings import Selection
from cohortwise.errors import InputError

# {"column", "mean", "sd"} for a number, or {"column", "levels"} for labels, whose first level is the reference.
Term = dict[str, Any]
MAX_COLUMNS = 500
_RESERVED = ("intercept", "phi", "sigma_u", "lambda", "tau", "rho", "omega", "kappa")


def find_terms(frame: pd.DataFrame, selection: Selection, positions: dict[str, int]) -> tuple[list[Term], list[str]]:
    """The terms that these rows support, and the predictors that are left out because they never vary."""
    columns = selection.columns
    terms: list[Term] = []
    constant = []
    for name in (*selection.predictors, *filter(None, [columns.group])):
        values = frame[name]
        if name == columns.time and name not in selection.categorical:
            values = values.map(period_numbers(positions))
        if values.nunique() < 2:
            constant.append(name)
        elif not pd.api.types.is_numeric_dtype(values):
            in_time = [period for period in positions if period in set(values.unique())] if name == columns.time else []
            terms.append({"column": name, "levels": in_time or sorted(values.unique())})
        elif name in _RESERVED:
            raise InputError(f"The predictor '{name}' has the name of a model parameter. Rename that column.")
        else:
            terms.append({"column": name, "mean": float(values.mean()), "sd": float(values.std())})
    if (size := len(term_names(terms))) > MAX_COLUMNS:
        widest = max(terms, key=lambda term: len(term.get("levels", ())))["column"]
        raise InputError(
            f"The predictors make {size:,} coefficients and the limit is {MAX_COLUMNS}. '{widest}' makes most."
        )
    return terms, constant


def period_numbers(positions: dict[str, int]) -> dict[str, float]:
    """Time as a predictor: the periods themselves if they are whole numbers, else their steps from the first."""
    numbered = all(label.isdecimal() for label in positions)
    return {label: float(label if numbered else position) for label, position in positions.items()}


def term_names(terms: list[Term]) -> tuple[str, ...]:
    names = ["intercept"]
    for term in terms:
        name = term["column"]
        names += [f"{name}[{level}]" for level in term["levels"][1:]] if "levels" in term else [name]
    return tuple(names)


def design_matrix(frame: pd.DataFrame, terms: list[Term]) -> Floats:
    """`frame` holds numbers in every standardised column, time included."""
    blocks = [np.ones((len(frame), 1))]
    for term in terms:
        values = frame[term["column"]].to_numpy()[:, None]
        blocks.append(
            values == np.array(term["levels"][1:], object) if "levels" in term else (values - term["mean"]) / term["sd"]
        )
    return np.hstack(blocks).astype(float)


def check_rank(x: Floats, names: tuple[str, ...]) -> None:
    """Refuse a design in which one column is a combination of others, and name them."""
    if len(x) < len(names):
        raise InputError(
            f"The design is collinear: {len(x)} rows cannot fix {len(names)} coefficients. Drop predictors."
        )
    triangle = np.asarray(np.linalg.qr(x / np.linalg.norm(x, axis=0), mode="r"))
    if len(dependent := np.flatnonzero(np.abs(np.diag(triangle)) < 1e-7)):
        last = dependent[0]
        weights = np.linalg.solve(triangle[:last, :last], triangle[:last, last])
        others = ", ".join(f"'{names[place]}'" for place in np.flatnonzero(np.abs(weights) > 1e-6))
        raise InputError(
            f"The design is collinear: '{names[last]}' is an exact combination of {others}, "
            "so their effects cannot be told apart. Drop one of them from the predictors."
        )
