"""Hung's first method: ranks from simultaneous, uniformly most accurate unbiased (UMAU) binomial intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincc, xlog1py, xlogy

from cohortwise.arrays import Floats, Ints
from cohortwise.ranking.fisher import log_choose
from cohortwise.ranking.sets import RankSets, checked_counts, checked_uniforms
from cohortwise.ranking.unbiased import unbiased_p_value

HALVINGS = 50


@dataclass(frozen=True)
class _Binomial:
    trials: Ints
    rate: Floats

    @property
    def mean(self) -> Floats:
        return self.trials * self.rate

    def mass(self, count: Ints) -> Floats:
        log_powers = xlogy(count, self.rate) + xlog1py(self.trials - count, -self.rate)
        return np.exp(log_choose(self.trials, count) + log_powers)

    def moment(self, count: Ints) -> Floats:
        return count * (1 - self.rate) * self.mass(count)

    def below(self, count: Ints) -> Floats:
        return betaincc(count, self.trials - count + 1, self.rate)

    def above(self, count: Ints) -> Floats:
        return betainc(count + 1, self.trials - count, self.rate)


def umau_limits(
    events: ArrayLike, trials: ArrayLike, uniforms: ArrayLike, alpha: float = 0.05
) -> tuple[Floats, Floats]:
    """Limits for the rates that hold together with probability 1 - alpha: each unit spends alpha over the units."""
    x, n = checked_counts(events, trials, alpha)
    u, level = checked_uniforms(uniforms, len(x)), alpha / len(x)
    # With no events, or only events, the p-value never exceeds the draw, and a small one would leave the interval
    # empty. The widest interval that any draw gives takes its place.
    u = np.where(((x == 0) | (x == n)) & (u <= level), 1, u)
    return _lower_limits(x, n, u, level), 1 - _lower_limits(n - x, n, u, level)


def _lower_limits(events: Ints, trials: Ints, uniforms: Floats, level: float) -> Floats:
    some = events > 0
    x, n, u = events[some], trials[some], uniforms[some]
    rejected, kept = np.zeros(len(x)), x / n
    for _ in range(HALVINGS):
        middle = np.minimum((rejected + kept) / 2, np.nextafter(1, 0))
        keeps = unbiased_p_value(_Binomial(n, middle), x, u) > level
        rejected, kept = np.where(keeps, rejected, middle), np.where(keeps, middle, kept)
    limits = np.zeros(len(events))
    limits[some] = rejected
    return limits


def umau_ranks(events: ArrayLike, trials: ArrayLike, uniforms: ArrayLike, alpha: float = 0.05) -> RankSets:
    """Two units are ordered when their intervals do not meet. `uniforms` has one draw a unit."""
    lower, upper = umau_limits(events, trials, uniforms, alpha)
    below = np.searchsorted(np.sort(upper), lower, side="left")
    above = len(lower) - np.searchsorted(np.sort(lower), upper, side="right")
    return RankSets.from_counts(below, above, int(below.sum()))
