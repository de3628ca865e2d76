"""Confidence sets for ranks that need no randomisation and hold at any sample size (docs/ranking.md)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.arrays import Bools, Ints
from cohortwise.ranking.bonferroni import bonferroni_claims, tabulated
from cohortwise.ranking.sets import RankSets, checked_counts
from cohortwise.ranking.tukey import tukey_claims

TUKEY, BONFERRONI = "exact Tukey", "discrete Bonferroni"


@dataclass(frozen=True)
class ExactRanks:
    simultaneous: RankSets
    """Holds every unit's true rank at once, with probability 1 - alpha or more."""
    marginal: RankSets
    """Holds the true rank of any one unit that was chosen in advance. Its pairs are those that both units resolve."""
    procedure: str


def exact_ranks(events: ArrayLike, trials: ArrayLike, alpha: float = 0.05) -> ExactRanks:
    """Rank the units' true rates from the lowest, for independent binomial counts."""
    x, n = checked_counts(events, trials, alpha)
    procedure = _choose_procedure(n)
    # Units with the same counts get the same answer, so each distinct cohort is worked once, in a fixed order.
    distinct, cohort_of, copies = np.unique(np.c_[n, x], axis=0, return_inverse=True, return_counts=True)
    declare = bonferroni_claims if procedure == BONFERRONI else tukey_claims
    claims = declare(distinct[:, 1], distinct[:, 0], copies, alpha)

    def sets(by_higher: Bools, by_lower: Bools) -> RankSets:
        below, above = np.einsum("ij,j->i", by_higher, copies), np.einsum("ij,i->j", by_lower, copies)
        pairs = np.einsum("ij,j->i", by_higher & by_lower, copies) @ copies
        return RankSets.from_counts(below[cohort_of], above[cohort_of], pairs)

    # Dropping a claim is always safe, and keeps each marginal set inside its simultaneous one despite rounding.
    joint = claims.simultaneous & claims.by_higher & claims.by_lower
    return ExactRanks(sets(joint, joint), sets(claims.by_higher, claims.by_lower), procedure)


def _choose_procedure(trials: Ints) -> str:
    """From the trials alone: a choice that looked at the events would void the guarantee."""
    return BONFERRONI if np.median(trials) <= 100 and tabulated(trials).mean() >= 0.85 else TUKEY
