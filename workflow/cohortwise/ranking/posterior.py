"""Posterior ranks, from an array of draws by units. Rank 1 is the lowest value."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr, ndtr, ndtri

from cohortwise.arrays import Floats, Ints
from cohortwise.errors import InputError
from cohortwise.seeds import generator

Ranks = NDArray[np.int32]

# How sure we are, given the Monte Carlo error of independent draws, that the band holds its share of the posterior.
BAND_CONFIDENCE = 0.95
# A unit's spread is read no further into a tail than leaves this many draws beyond it.
TAIL_DRAWS = 10


def summarise_ranks(draws: ArrayLike, top: int, alpha: float = 0.05) -> pd.DataFrame:
    """One row a unit. `p_top` is the probability of one of the `top` lowest ranks, `p_bottom` of the highest.

    Give the draws chain after chain: the simultaneous band takes their two halves to be independent.
    """
    ranks = _ranks(draws)
    lower, median, upper = _quantiles(ranks, alpha / 2)
    band_lower, band_upper = _simultaneous_band(ranks, alpha)
    return pd.DataFrame(
        {
            "rank_mean": ranks.mean(axis=0),
            "rank_median": median,
            "rank_lower": lower,
            "rank_upper": upper,
            "simultaneous_lower": np.minimum(band_lower, lower),
            "simultaneous_upper": np.maximum(band_upper, upper),
            "p_top": (ranks <= top).mean(axis=0),
            "p_bottom": (ranks > ranks.shape[1] - top).mean(axis=0),
        }
    )


def rank_distribution(draws: ArrayLike, bins: int | None = None) -> Floats:
    """Units x ranks, or x `bins` equal stretches of the ranks: each row sums to 1.

    A rank that straddles two bins is shared between them, so that no bin is wider than its neighbours.
    """
    ranks = _ranks(draws)
    count, units = ranks.shape
    edges = np.linspace(0, units, min(bins or units, units) + 1)
    probabilities = np.empty((units, len(edges) - 1))
    for unit, column in enumerate(ranks.T):
        at_most = np.cumsum(np.bincount(column, minlength=units + 1))
        probabilities[unit] = np.diff(np.interp(edges, np.arange(units + 1), at_most)) / count
    return probabilities


def pairwise_probabilities(draws: ArrayLike) -> Floats:
    """P(the row's unit is lower than the column's), with zeros on the diagonal."""
    by_unit = np.ascontiguousarray(_ranks(draws).T)
    return np.array([np.count_nonzero(row < by_unit, axis=1) for row in by_unit]) / by_unit.shape[1]


def _ranks(draws: ArrayLike) -> Ranks:
    values = np.asarray(draws)
    if values.ndim != 2 or not values.size or np.isnan(values).any():
        raise InputError("Posterior ranks need a table of draws by units with no missing value.")
    ranks, places = np.empty(values.shape, dtype=np.int32), np.arange(1, values.shape[1] + 1)
    rng = generator(0, "tied ranks")
    for draw, ranked in zip(values, ranks, strict=True):
        # Equal values share their ranks at random: row order would lend them a false certainty.
        shuffled = rng.permutation(len(draw))
        ranked[shuffled[np.argsort(draw[shuffled])]] = places
    return ranks


def _quantiles(ranks: Ranks, tail: float) -> Ints:
    """Each unit's lower limit, median and upper limit, with at most `tail` of the draws beyond either limit."""
    beyond = int(tail * len(ranks))
    return np.sort(ranks, axis=0)[[beyond, (len(ranks) - 1) // 2, -1 - beyond]].astype(np.int64)


def _simultaneous_band(ranks: Ranks, alpha: float) -> tuple[Ints, Ints]:
    """Half of the draws give each unit's interval its shape, and the other half say how far to stretch them all.

    A band that was shaped and measured on the same draws would hold far less than it claims when units are many.
    """
    units = ranks.shape[1]
    shaping, measuring = np.array_split(ranks, 2)
    may_miss = np.count_nonzero(bdtr(np.arange(len(measuring)), len(measuring), alpha) <= 1 - BAND_CONFIDENCE) - 1
    if may_miss < 0:
        return np.ones(units, dtype=np.int64), np.full(units, units)

    # On the scale of normal scores the first and last ranks do not crowd the intervals.
    def score(rank: NDArray) -> Floats:
        return ndtri(rank / (units + 1))

    lower, median, upper = _quantiles(shaping, min(max(alpha / (2 * units), TAIL_DRAWS / len(shaping)), 0.25))
    centre = score(median)
    down, up = centre - score(lower - 0.5), score(upper + 0.5) - centre
    scores = score(np.arange(1, units + 1))
    needed = [np.maximum((shift := scores[draw - 1] - centre) / up, -shift / down).max() for draw in measuring]
    stretch = np.sort(needed)[-1 - may_miss]
    rounding = 1e-7
    first = np.ceil((units + 1) * ndtr(centre - stretch * down) - rounding)
    last = np.floor((units + 1) * ndtr(centre + stretch * up) + rounding)
    return first.clip(1, units).astype(np.int64), last.clip(1, units).astype(np.int64)
