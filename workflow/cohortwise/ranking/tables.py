"""Bayesian ranks from a fit, with rank 1 the best."""

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats
from cohortwise.checks.summary import unit_effects, unit_rates
from cohortwise.ranking.posterior import pairwise_probabilities, rank_distribution, summarise_ranks
from cohortwise.sampling.result import Fit

_MOST_BINS = 60
# Tables of pairs grow as the square of the units. `pairwise_probabilities` serves any size from Python.
MOST_PAIRED_UNITS = 500


def ranked_draws(fit: Fit, better: str) -> dict[str, Floats]:
    """Draws by units, lowest best. The league table takes the first: `adjusted`, where the model adjusts."""
    sign, model = 1 if better == "lower" else -1, fit.model
    raw = {"raw": sign * unit_rates(model, fit.draws)}
    adjusts = model.form.unit_effects and len(model.design.columns) > 1
    return {"adjusted": sign * unit_effects(model, fit.draws)} | raw if adjusts else raw


def rank_table(fit: Fit, draws: Floats, top: int, alpha: float) -> pd.DataFrame:
    return summarise_ranks(draws, min(top, draws.shape[1]), alpha).assign(model=fit.name, unit=fit.model.design.units)


def distribution_table(fit: Fit, draws: Floats) -> pd.DataFrame:
    """Each unit's probability of each rank, or of each stretch of ranks. Rows of zero are left out."""
    units = fit.model.design.units
    probabilities = rank_distribution(draws, min(len(units), _MOST_BINS))
    unit, place = np.nonzero(probabilities)
    width = len(units) / probabilities.shape[1]
    table = {"unit": units[unit], "bin": place + 1, "rank_above": place * width, "rank_to": (place + 1) * width}
    return pd.DataFrame(table).assign(model=fit.name, probability=probabilities[unit, place])


def pair_table(fit: Fit, draws: Floats) -> pd.DataFrame:
    units = fit.model.design.units
    if len(units) > MOST_PAIRED_UNITS:
        return pd.DataFrame()
    first, second = np.triu_indices(len(units), 1)
    better = pairwise_probabilities(draws)[first, second]
    return pd.DataFrame({"model": fit.name, "unit": units[first], "other": units[second], "p_better": better})
