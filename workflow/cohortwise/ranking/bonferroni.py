"""The discrete Bonferroni procedure, for small counts (docs/ranking.md has the proof).

A test between two small cohorts rejects far less often than its nominal level. Each pair is charged only what it can
really spend, so the common level rises well above alpha over the number of pairs.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from cohortwise.arrays import Bools, Floats, Ints
from cohortwise.ranking.fisher import CELLS, cell_of, mass_envelope, p_value_table, rejection_bounds
from cohortwise.ranking.scores import Claims, Cohorts, pair_statistics

# The share of alpha that pays for the Clopper-Pearson limits.
LIMITS_SHARE = 0.02
# Fisher's test is tabulated for the smallest distinct sizes: work and memory grow with the square of their sum.
LARGEST_SIZE, SUM_OF_SIZES = 300, 2500
LEVELS_PER_DOUBLING = 4


def tabulated(trials: Ints) -> Bools:
    """The units small enough to be compared with each other by Fisher's test."""
    sizes = np.unique(trials)
    return np.isin(trials, sizes[(sizes <= LARGEST_SIZE) & (np.cumsum(sizes) <= SUM_OF_SIZES)])


def bonferroni_claims(events: Ints, trials: Ints, copies: Ints, alpha: float) -> Claims:
    """Cohorts must come in order of trials."""
    cohorts = Cohorts.with_limits(events, trials, copies, miss=LIMITS_SHARE * alpha)
    budget = (1 - LIMITS_SHARE) * alpha
    # From twice the budget down to below the plain Bonferroni level, which is always affordable.
    count = int(LEVELS_PER_DOUBLING * np.log2(2.0 * copies.sum() ** 2)) + 1
    levels = 2 * budget * 2 ** (-(np.arange(count)[::-1] + 0.5) / LEVELS_PER_DOUBLING)
    small = int(tabulated(trials).sum())
    costs = _SmallPairs(cohorts, small, levels)

    # For each pair, the first level at which it is declared; -1 if the limits alone settle it.
    first = np.empty((len(events), len(events)), dtype=np.int16)
    if small < len(events):
        for i, row in enumerate(pair_statistics(cohorts, least=-ndtri(levels[-1]))):
            first[i] = np.searchsorted(ndtri(levels), -row)
    first[:small, :small] = costs.first
    first[cohorts.low[:, None] > cohorts.high] = -1

    joint, own = -1, np.full(len(events), -1)
    for k, (higher, lower) in enumerate(zip(*_large_pair_costs(first, cohorts, small, levels), strict=True)):
        spent = costs.at(k) * (first[:small, :small] >= k)
        itself = spent.diagonal()
        higher[:small] += spent @ copies[:small] - itself
        lower[:small] += copies[:small] @ spent - itself
        joint += joint == k - 1 and copies @ higher <= budget
        own += (own == k - 1) & (higher + lower <= budget)
        if own.max() < k:
            break
    return Claims(first <= joint, first <= own[:, None], first <= own)


def _large_pair_costs(first: NDArray, cohorts: Cohorts, small: int, levels: Floats) -> Floats:
    """2 x levels x cohorts: what one unit's open pairs with a large cohort cost, as the higher and as the lower."""
    counts = np.empty((2, len(first), len(levels) + 2))
    for i in range(len(first)):
        others = slice(small if i < small else 0, None)
        for side, declared_at in enumerate((first[i, others], first[others, i])):
            counts[side, i] = np.bincount(declared_at + 1, cohorts.partners(i)[others], len(levels) + 2)
    still_open = np.cumsum(counts[..., ::-1], axis=-1)[..., ::-1][..., 1:-1]
    return (still_open * levels).transpose(0, 2, 1)


class _SmallPairs:
    """For each pair of the first `small` cohorts, where Fisher's test declares it and what it costs until then."""

    def __init__(self, cohorts: Cohorts, small: int, levels: Floats) -> None:
        sizes, starts, size_of = np.unique(cohorts.trials[:small], return_index=True, return_inverse=True)
        blocks = [slice(*ends) for ends in zip(starts, [*starts[1:], small], strict=True)]
        self.first = np.empty((small, small), dtype=np.int16)
        self.bounds = np.empty((len(levels), len(sizes), len(sizes), CELLS), dtype=np.float32)
        envelope = cache(mass_envelope)
        for a, b in product(range(len(sizes)), repeat=2):
            p_values = p_value_table(int(sizes[a]), int(sizes[b]))
            x, y = cohorts.events[blocks[a], None], cohorts.events[blocks[b]]
            self.first[blocks[a], blocks[b]] = np.searchsorted(levels, p_values[x + y, x])
            self.bounds[:, a, b] = rejection_bounds(p_values, envelope(sizes[a] + sizes[b]), levels)
        offset = (size_of[:, None] * len(sizes) + size_of) * CELLS
        low, high = cell_of(cohorts.low[:small]), cell_of(cohorts.high[:small])
        self.from_cell = offset + np.maximum.outer(low, low)
        self.to_cell = offset + np.minimum.outer(high, high)

    def at(self, level: int) -> Floats:
        """A bound on each pair's chance of a false claim at this level, for any rates within their limits."""
        up_to = np.maximum.accumulate(self.bounds[level], axis=-1)
        onwards = np.maximum.accumulate(self.bounds[level, ..., ::-1], axis=-1)[..., ::-1]
        return np.minimum(up_to.take(self.to_cell), onwards.take(self.from_cell)).astype(float)
