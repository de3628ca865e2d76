"""Hung's second method: ranks from uniformly most powerful unbiased (UMPU) tests of every pair of units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.arrays import Floats, Ints
from cohortwise.errors import InputError
from cohortwise.ranking.fisher import log_choose
from cohortwise.ranking.sets import RankSets, checked_counts, checked_uniforms
from cohortwise.ranking.unbiased import unbiased_p_value

PAIRS_AT_ONCE = 20_000
TERMS_AT_ONCE = 32


@dataclass(frozen=True)
class _Hypergeometric:
    """The first cohort's events given the total of both, when their rates are equal."""

    first: Ints
    second: Ints
    total: Ints

    @property
    def mean(self) -> Floats:
        return self.total.astype(float) * self.first / (self.first + self.second)

    def mass(self, count: Ints) -> Floats:
        ways = log_choose(self.first, count) + log_choose(self.second, self.total - count)
        return np.exp(ways - log_choose(self.first + self.second, self.total))

    def moment(self, count: Ints) -> Floats:
        return count / (self.first + self.second) * (self.second - self.total + count) * self.mass(count)

    def below(self, count: Ints) -> Floats:
        return _Hypergeometric(self.second, self.first, self.total).above(self.total - count)

    def above(self, count: Ints) -> Floats:
        """Summed outwards by the ratio of neighbouring masses, until the terms no longer count."""
        term, tail = self.mass(count), np.zeros(len(count))
        live, steps = np.flatnonzero(term), np.arange(TERMS_AT_ONCE, dtype=float)
        while live.size:
            k, first, second, total = (a[live, None] for a in (count, self.first, self.second, self.total))
            k = k + steps
            terms = term[live, None] * np.cumprod((first - k) * (total - k) / ((k + 1) * (second - total + k + 1)), 1)
            tail[live] += terms.sum(axis=1)
            term[live] = terms[:, -1]
            live, steps = live[term[live] > 1e-15 * tail[live]], steps + TERMS_AT_ONCE
        return tail


def umpu_p_values(events: ArrayLike, trials: ArrayLike, uniforms: ArrayLike) -> Floats:
    """Two-sided p-values of equal rates, as a symmetric matrix. Entry [i, j] of `uniforms`, i > j, serves that pair."""
    x, n = checked_counts(events, trials)
    draws = np.asarray(uniforms)
    if draws.shape != (len(x), len(x)):
        raise InputError(f"The pairwise ranking of {len(x)} units needs a {len(x)} by {len(x)} table of uniform draws.")
    rows, columns = np.tril_indices(len(x), -1)
    p_values = np.ones(draws.shape)
    for start in range(0, len(rows), PAIRS_AT_ONCE):
        i, j = rows[start : start + PAIRS_AT_ONCE], columns[start : start + PAIRS_AT_ONCE]
        p_values[i, j] = p_values[j, i] = _test_pairs(x, n, i, j, checked_uniforms(draws[i, j], len(i)))
    return p_values


def _test_pairs(x: Ints, n: Ints, i: Ints, j: Ints, uniforms: Floats) -> Floats:
    rate = x / n
    # A count at its mean is the last to be rejected.
    p_values = 1 - uniforms * _Hypergeometric(n[i], n[j], x[i] + x[j]).mass(x[i])
    differ = rate[i] != rate[j]
    higher, lower = np.where(rate[i] > rate[j], (i, j), (j, i))[:, differ]
    law = _Hypergeometric(n[higher], n[lower], x[higher] + x[lower])
    p_values[differ] = unbiased_p_value(law, x[higher], uniforms[differ])
    return p_values


def umpu_ranks(events: ArrayLike, trials: ArrayLike, uniforms: ArrayLike, alpha: float = 0.05) -> RankSets:
    """Two units are ordered when their p-value is under alpha over the number of pairs."""
    x, n = checked_counts(events, trials, alpha)
    pairs = len(x) * (len(x) - 1) // 2
    exceeds = (umpu_p_values(x, n, uniforms) * pairs < alpha) & np.greater.outer(x / n, x / n)
    return RankSets.from_counts(exceeds.sum(axis=1), exceeds.sum(axis=0), int(exceeds.sum()))
