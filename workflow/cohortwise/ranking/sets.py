"""Confidence sets for ranks, and the counts that every frequentist method starts from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.arrays import Bools, Floats, Ints
from cohortwise.errors import InputError


@dataclass(frozen=True)
class RankSets:
    """Each unit's lowest and highest plausible rank, and the number of pairs whose order is resolved."""

    lower: Ints
    upper: Ints
    pairs: int

    @classmethod
    def from_counts(cls, below: Ints, above: Ints, pairs: int) -> Self:
        """From the number of units shown to lie below each unit, and above it."""
        return cls(1 + below, len(above) - above, int(pairs))

    def may_be_top(self, k: int) -> Bools:
        """The units that cannot be ruled out of ranks 1 to k."""
        return self.lower <= k


def checked_counts(events: ArrayLike, trials: ArrayLike, alpha: float = 0.05) -> tuple[Ints, Ints]:
    """The counts as integers. Anything else would give ranks that look right and mean nothing."""
    x, n = np.asarray(events, dtype=float), np.asarray(trials, dtype=float)
    if x.ndim != 1 or x.shape != n.shape or not x.size:
        raise InputError("Ranking needs one count of events and one of trials for each unit, and at least one unit.")
    if not np.all(np.isfinite(n) & (x == np.round(x)) & (n == np.round(n)) & (x >= 0) & (x <= n) & (n >= 1)):
        raise InputError("Ranking needs whole counts, with at least one trial a unit and events from 0 to the trials.")
    if not 0 < alpha < 0.5:
        raise InputError(f"The error rate of a ranking must lie between 0 and 0.5, such as 0.05. It is {alpha}.")
    return x.astype(np.int64), n.astype(np.int64)


def checked_uniforms(uniforms: ArrayLike, count: int) -> Floats:
    draws = np.asarray(uniforms, dtype=float)
    if draws.shape != (count,) or not np.all((draws >= 0) & (draws <= 1)):
        raise InputError(f"This randomised ranking needs {count} uniform draws, each between 0 and 1.")
    return draws
