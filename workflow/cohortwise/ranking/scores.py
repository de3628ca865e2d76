"""What both exact procedures share: limits, exact normal scores and the pair statistic (see docs/ranking.md).

Rates are held as angles, arcsin(sqrt(rate)) - pi/4, so that swapping events and non-events changes a sign and no digit.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv, ndtri

from cohortwise.arrays import Bools, Floats, Ints

# A score times its unit's sd falls by at least this much for each radian of angle.
SLOPE = np.sqrt(2)


class Claims(NamedTuple):
    """Cohorts x cohorts: whether the row's rate is declared to exceed the column's, and by whose test."""

    simultaneous: Bools
    by_higher: Bools
    by_lower: Bools


@dataclass(frozen=True)
class Cohorts:
    """The distinct (events, trials), how many units have each, and Clopper-Pearson limits as angles."""

    events: Ints
    trials: Ints
    copies: Ints
    low: Floats
    high: Floats
    tail: float
    """The chance that one unit's true rate lies beyond one of its limits, at most."""

    @classmethod
    def with_limits(cls, events: Ints, trials: Ints, copies: Ints, miss: float) -> Self:
        """With limits that all hold together, except with probability `miss`."""
        tail = miss / (2 * copies.sum())
        low, high = _lower_limit(events, trials, tail), -_lower_limit(trials - events, trials, tail)
        return cls(events, trials, copies, low, high, tail)

    @property
    def sd(self) -> Floats:
        return self.trials.astype(float) ** -0.5

    def partners(self, cohort: int) -> Ints:
        """How many other units of each cohort one unit of `cohort` is compared with."""
        return self.copies - (np.arange(len(self.copies)) == cohort)


def rate_at(angle: Floats) -> Floats:
    return np.sin(np.clip(angle + np.pi / 4, 0, np.pi / 2)) ** 2


def _lower_limit(events: Ints, trials: Ints, tail: float) -> Floats:
    rate = np.where(events > 0, betaincinv(np.maximum(events, 1), trials - events + 1, tail), 0)
    return np.arcsin(np.sqrt(rate)) - np.pi / 4


class _ScoreTable:
    """sd A(angle) + SLOPE angle at even steps through each interval. It never rises with the angle."""

    def __init__(self, events: Ints, trials: Ints, low: Floats, high: Floats, steps: int) -> None:
        self.low, self.step, self.steps = low, (high - low) / steps, steps
        angles = low[:, None] + self.step[:, None] * np.arange(steps + 1)
        x, n = events[:, None], trials[:, None]
        self.values = -ndtri(betainc(np.maximum(x, 1), n - x + 1, rate_at(angles))) / np.sqrt(n) + SLOPE * angles
        self.values[events == 0] = -np.inf

    def at_least(self, cohorts: Ints, angles: Floats) -> Floats:
        """A lower bound at each row of angles: the value at the next step up."""
        steps = np.ceil((angles - self.low[cohorts, None]) / self.step[cohorts, None]).astype(np.intp)
        return self.values.take(steps.clip(0, self.steps) + (cohorts * (self.steps + 1))[:, None])


def pair_statistics(cohorts: Cohorts, least: float) -> NDArray[np.float32]:
    """A lower bound on T[i, j], the evidence that i's rate exceeds j's. Values under `least` may be given as -inf."""
    x, n, low, high, sd = cohorts.events, cohorts.trials, cohorts.low, cohorts.high, cohorts.sd
    # Coarser grids for many cohorts cost about 0.02 in T, and never validity.
    steps, cells = (1024, 256) if len(x) <= 500 else (512, 48)
    falling, rising = _ScoreTable(x, n, low, high, steps), _ScoreTable(n - x, n, -high, -low, steps)
    edges = np.arange(-cells, cells + 1, 2) / cells
    statistics = np.full((len(x), len(x)), -np.inf, dtype=np.float32)
    for i in range(len(x)):
        statistics[i, low[i] > high] = np.inf
        j = np.flatnonzero((low[i] <= high) & (low <= high[i]))
        start, end = np.maximum(low[i], low[j])[:, None], np.minimum(high[i], high[j])[:, None]
        middle, half, scale = (start + end) / 2, (end - start) / 2, np.hypot(sd[i], sd[j])
        own = np.array([i])
        keep = (falling.at_least(own, middle) + rising.at_least(j, -middle))[:, 0] > least * scale
        angles = middle[keep] + half[keep] * edges
        bounds = falling.at_least(own, angles[:, 1:]) + rising.at_least(j[keep], -angles[:, :-1])
        statistics[i, j[keep]] = bounds.min(axis=1) / scale[keep]
    return statistics
