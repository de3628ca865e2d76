"""One-sided Fisher tests between small cohorts, and bounds on how often they really reject."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlog1py, xlogy

from cohortwise.arrays import Floats, Ints
from cohortwise.ranking.scores import rate_at

CELLS = 128
EDGES = np.linspace(-np.pi / 4, np.pi / 4, CELLS + 1)


def log_choose(n: NDArray, k: NDArray) -> Floats:
    """Minus infinity for whole k outside 0 to n."""
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def cell_of(angles: Floats) -> Ints:
    return np.searchsorted(EDGES[1:-1], angles)


def p_value_table(first: int, second: int) -> Floats:
    """Entry [t, x] is P(the first cohort has at least x events | both have t), for cohorts of these sizes."""
    totals, events = np.arange(first + second + 1), np.arange(first + 1)
    rest = log_choose(np.array(second), np.arange(-first, first + second + 1))[totals[:, None] - events + first]
    mass = np.exp(log_choose(np.array(first), events) + rest - log_choose(np.array(first + second), totals)[:, None])
    return np.cumsum(mass[:, ::-1], axis=1)[:, ::-1]


def mass_envelope(trials: int) -> Floats:
    """Entry [t, cell] is the largest binomial mass of t events at any rate in the cell."""
    totals = np.arange(trials + 1)[:, None]
    rate = (totals / trials).clip(rate_at(EDGES[:-1]), rate_at(EDGES[1:]))
    return np.exp(log_choose(np.array(trials), totals) + xlogy(totals, rate) + xlog1py(trials - totals, -rate))


def rejection_bounds(p_values: Floats, envelope: Floats, levels: Floats) -> Floats:
    """Entry [level, cell] bounds P(p <= level) when both cohorts have the same rate, anywhere in the cell."""
    attained = np.zeros((len(levels) + 1, len(p_values)))
    np.maximum.at(attained, (np.searchsorted(levels, p_values), np.arange(len(p_values))[:, None]), p_values)
    # Given the total, the chance of rejection is the largest p-value that is within the level.
    given_total = np.maximum.accumulate(attained[:-1], axis=0)
    return np.minimum(given_total @ envelope, given_total.max(axis=1, keepdims=True))
