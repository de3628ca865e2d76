"""The exact Tukey procedure, for large counts (docs/ranking.md has the proof).

Its critical values come from upper bounds on normal probabilities, with no simulation. A pair enters those bounds only
through its kind: the ratio of its two sds, as a direction in the plane, and its slack, both rounded to the safe side.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from cohortwise.arrays import Floats, Ints
from cohortwise.ranking.scores import SLOPE, Claims, Cohorts, pair_statistics

# The share of alpha that pays for the Clopper-Pearson limits.
LIMITS_SHARE = 0.1
DIRECTIONS = 127  # odd, so that equal sds lie inside a sector and not on an edge
SLACKS = np.array([0, 0.1, 0.25, 0.5, 1, 2, 4])
KINDS = DIRECTIONS * len(SLACKS)


def tukey_claims(events: Ints, trials: Ints, copies: Ints, alpha: float) -> Claims:
    cohorts = Cohorts.with_limits(events, trials, copies, miss=LIMITS_SHARE * alpha)
    statistics, kinds = pair_statistics(cohorts, least=-ndtri(alpha)), _kinds(cohorts)
    reach, budget = -ndtri(cohorts.tail), (1 - LIMITS_SHARE) * alpha

    def step_down(critical_values: Callable[[Floats], Floats]) -> Floats:
        # While every score is within `reach`, no true null gets beyond this.
        critical = np.full(len(events), np.sqrt(2) * reach)
        while np.any((lowered := critical_values(_open_pairs(cohorts, statistics, kinds, critical))) < critical):
            critical = np.minimum(critical, lowered)
        return critical

    joint = step_down(lambda counts: np.full(len(events), joint_critical(counts, copies, reach, budget)))
    own = step_down(lambda counts: own_criticals(counts, reach, budget))
    return Claims(statistics > joint, statistics > own[:, None], statistics > own)


def _kinds(cohorts: Cohorts) -> NDArray[np.int16]:
    """The kind of the claim "row exceeds column", as the row sees it."""
    sd = cohorts.sd
    kinds = np.empty((len(sd), len(sd)), dtype=np.int16)
    for i in range(len(sd)):
        slack = SLOPE * np.maximum(cohorts.low - cohorts.high[i], 0) / np.hypot(sd[i], sd)
        direction = (np.arctan2(sd, sd[i]) / (np.pi / 2) * DIRECTIONS).astype(int)
        kinds[i] = (np.searchsorted(SLACKS, slack, side="right") - 1) * DIRECTIONS + direction
    return kinds


def _open_pairs(cohorts: Cohorts, statistics: NDArray, kinds: NDArray, critical: Floats) -> Floats:
    """Cohorts x 2 x kinds: one unit's undeclared claims to be the higher of a pair, and to be the lower."""
    counts = np.empty((len(kinds), 2, KINDS))
    for i in range(len(kinds)):
        partners = cohorts.partners(i)
        counts[i, 0] = np.bincount(kinds[i], partners * ~(statistics[i] > critical[i]), KINDS)
        seen_by_others = np.bincount(kinds[:, i], partners * ~(statistics[:, i] > critical[i]), KINDS)
        counts[i, 1] = seen_by_others.reshape(-1, DIRECTIONS)[:, ::-1].ravel()
    return counts


def _partner_threshold(critical: float, scores: Floats) -> Floats:
    """Kinds x scores: the least score of its partner at which a pair passes `critical`, given the unit's own score."""
    edges = np.cos(np.linspace(0, np.pi / 2, DIRECTIONS + 1)).clip(max=1 - 1e-15)[:, None]
    needed = critical + SLACKS[:, None, None]
    # Within a sector the threshold is least where the direction's cosine is nearest to score / needed.
    cosine = (scores / needed).clip(edges[1:], edges[:-1])
    return ((needed - scores * cosine) / np.sqrt(1 - cosine**2)).reshape(KINDS, -1)


def _chance(counts: Floats, log_quiet: Floats, weights: Floats) -> Floats:
    """For each cohort, the chance that some partner passes, averaged over its own score and summed over both sides."""
    any_partner = -np.expm1(counts.reshape(-1, KINDS) @ log_quiet)
    return (any_partner @ weights).reshape(-1, 2).sum(axis=1)


@lru_cache(maxsize=96)
def _leader_table(critical: float, reach: float) -> tuple[Floats, Floats]:
    """The log chance that a partner with a smaller |score| does not pass, at the top of each step of own score."""
    edges = np.linspace(critical / np.sqrt(2), reach, 161)
    tops = edges[1:]
    passes = ndtr(-_partner_threshold(critical, tops).clip(-tops, tops)) - ndtr(-tops)
    return np.log1p(-passes), -np.diff(ndtr(-edges))


@lru_cache(maxsize=160)
def _own_table(critical: float, reach: float) -> tuple[Floats, Floats]:
    """The same for any partner within reach. The first step takes in every lower score."""
    tops = np.r_[np.linspace(-2, 0, 8, endpoint=False), np.linspace(0, reach, 88)]
    passes = ndtr(-_partner_threshold(critical, tops).clip(-reach, reach)) - ndtr(-reach)
    return np.log1p(-passes), np.diff(ndtr(tops), prepend=0)


def joint_critical(counts: Floats, copies: Ints, reach: float, budget: float) -> float:
    """The least value on a fine grid at which the bound on any error is within the budget."""
    step, holds = np.sqrt(2) * reach / 2**11, 2**11
    for stride in 2 ** np.arange(10, -1, -1):
        if copies @ _chance(counts, *_leader_table((holds - stride) * step, reach)) <= budget:
            holds -= int(stride)
    return holds * step


def own_criticals(counts: Floats, reach: float, budget: float) -> Floats:
    """For each cohort, the least value on a grid at which the bound on an error about one unit is within the budget."""
    step, holds = np.sqrt(2) * reach / 2**8, np.full(len(counts), 2**8)
    for stride in 2 ** np.arange(7, -1, -1):
        tried = holds - stride
        for value in np.unique(tried):
            rows = np.flatnonzero(tried == value)
            holds[rows[_chance(counts[rows], *_own_table(value * step, reach)) <= budget]] = value
    return holds * step
