"""The randomised p-value of the uniformly most powerful unbiased test, which both published methods rest on."""

from typing import Protocol

import numpy as np

from cohortwise.arrays import Floats, Ints


class Counts(Protocol):
    """A vector of distributions on the whole numbers."""

    @property
    def mean(self) -> Floats: ...

    def mass(self, count: Ints) -> Floats: ...

    def moment(self, count: Ints) -> Floats:
        """The sum of (k - mean) P(k) over k >= count. It rises until the mean."""

    def below(self, count: Ints) -> Floats:
        """P(X < count), for a count up to the mean."""

    def above(self, count: Ints) -> Floats:
        """P(X > count), for a count from the mean on."""


def unbiased_p_value(law: Counts, observed: Ints, uniform: Floats) -> Floats:
    """For counts above their mean: the randomised upper tail, plus the lower tail that balances it about the mean."""
    upper_moment = uniform * law.moment(observed) + (1 - uniform) * law.moment(observed + 1)
    # The lower tail takes every count under `cut`, and part of `cut` itself.
    cut, last = np.zeros_like(observed), np.ceil(law.mean).astype(np.int64) - 1
    while np.any(searching := cut < last):
        middle = (cut + last + 1) // 2
        fits = law.moment(middle) <= upper_moment
        cut, last = np.where(searching & fits, middle, cut), np.where(searching & ~fits, middle - 1, last)
    part = np.clip((upper_moment - law.moment(cut)) / (law.mean - cut), 0, law.mass(cut))
    return np.minimum(law.above(observed) + uniform * law.mass(observed) + law.below(cut) + part, 1)
