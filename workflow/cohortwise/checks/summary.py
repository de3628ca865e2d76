"""Posterior summaries of parameters and units."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.special import expit

from cohortwise.arrays import Floats
from cohortwise.models.model import Draws, Model
from cohortwise.sampling.result import Fit

INTERVAL = ["mean", "sd", "lower", "upper"]


def describe(draws: Floats) -> pd.DataFrame:
    """One row for each column of draws. Both intervals hold 95%."""
    ordered = np.sort(draws, axis=0)
    lower, median, upper = np.quantile(ordered, [0.025, 0.5, 0.975], axis=0)
    inside, columns = int(0.95 * len(ordered)), np.arange(ordered.shape[1])
    start = np.argmin(ordered[inside:] - ordered[: len(ordered) - inside], axis=0)
    return pd.DataFrame(
        {
            "mean": ordered.mean(axis=0),
            "sd": ordered.std(axis=0, ddof=1),
            "lower": lower,
            "upper": upper,
            "median": median,
            "hpd_lower": ordered[start, columns],
            "hpd_upper": ordered[start + inside, columns],
            "p_positive": (ordered > 0).mean(axis=0),
        }
    )


def parameter_table(fit: Fit) -> pd.DataFrame:
    return describe(fit.model.pack(fit.draws)).assign(model=fit.name, parameter=fit.model.parameters)


def unit_table(fit: Fit, draws: Floats) -> pd.DataFrame:
    design = fit.model.design
    return describe(draws).assign(model=fit.name, unit=design.units, group=np.array(design.groups)[design.unit_group])


def diagnostics_row(fit: Fit) -> pd.DataFrame:
    sizes = {
        "chains": fit.chains,
        "draws": fit.attempts[-1]["draws"] if fit.attempts else len(fit.draws["rate"]) // fit.chains,
    }
    row = {"model": fit.name, **asdict(fit.diagnostics), "cpu_seconds": fit.cpu_seconds, "passed": fit.passed}
    return pd.DataFrame([row | {"attempts": max(len(fit.attempts), 1)} | sizes])


def unit_rates(model: Model, draws: Draws) -> Floats:
    """Draws by units: the rate that the model expects over a unit's own rows, weighted by their trials."""
    parts = []
    for part, some in model.by_rows(draws):
        design = part.design
        parts.append(
            design.by_unit(expit(part.row_parameters(some)[0]) * design.trials, axis=1) / design.by_unit(design.trials)
        )
    return np.hstack(parts)


def unit_effects(model: Model, draws: Draws) -> Floats:
    """Draws by units: the log odds beyond what predictors and group explain, averaged over the unit's rows."""
    design = model.design
    if not model.form.paths:
        return draws["u"]
    return draws["u"] + design.by_unit(draws["path"][:, design.unit, design.period], axis=1) / design.unit_rows


def population_rate(model: Model, draws: Draws) -> Floats:
    """The rate of a unit with no effect of its own, at the average unit's predictors."""
    design = model.design
    average = (design.by_unit(design.x) / design.unit_rows[:, None]).mean(axis=0, keepdims=True)
    return expit(model.fixed_effects(draws, average))
