"""The binomial and beta-binomial log mass of a row, and its derivatives.

`eta` is the logit of the mean rate and `log_phi` the log precision; `log_phi=None` means binomial.
Arguments broadcast, and counts need not be whole.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import digamma, expit, gammaln, log_expit, zeta

from cohortwise.arrays import Floats, Ints

# Beyond a precision of 1e12 the beta-binomial is a binomial for any real count, while differences of lgamma
# turn to noise. stan/functions/likelihood.stan has the same cap.
MAX_LOG_PHI = 27.6


class Derivatives(NamedTuple):
    """First derivatives of the log mass, and second derivatives with their sign turned."""

    score: Floats
    curvature: Floats
    phi_score: Floats
    phi_curvature: Floats
    cross_curvature: Floats


def shapes(eta: NDArray, log_phi: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The Beta distribution's two shapes, and their sum."""
    phi = np.exp(np.minimum(log_phi, MAX_LOG_PHI))
    tiny = 1e-150
    return np.maximum(expit(eta) * phi, tiny), np.maximum(expit(-eta) * phi, tiny), phi


def log_mass(events: NDArray, trials: NDArray, eta: NDArray, log_phi: ArrayLike | None = None) -> Floats:
    others = trials - events
    constant = gammaln(trials + 1) - gammaln(events + 1) - gammaln(others + 1)
    if log_phi is None:
        return constant + events * log_expit(eta) + others * log_expit(-eta)
    a, b, phi = shapes(eta, log_phi)
    return (
        constant
        + (gammaln(events + a) - gammaln(a))
        + (gammaln(others + b) - gammaln(b))
        - (gammaln(trials + phi) - gammaln(phi))
    )


def derivatives(events: NDArray, trials: NDArray, eta: NDArray, log_phi: ArrayLike | None = None) -> Derivatives:
    mu, nu = expit(eta), expit(-eta)
    if log_phi is None:
        zero = np.zeros_like(mu)
        return Derivatives(events * nu - (trials - events) * mu, trials * mu * nu, zero, zero, zero)
    a, b, phi = shapes(eta, log_phi)
    a1, a2 = _rising(a, events)
    b1, b2 = _rising(b, trials - events)
    n1, n2 = _rising(phi, trials)
    score = nu * a1 - mu * b1
    phi_score = a1 + b1 - n1
    return Derivatives(
        score=score,
        curvature=-(nu**2 * a2 + mu**2 * b2 + (nu - mu) * score),
        phi_score=phi_score,
        phi_curvature=-(a2 + b2 - n2 + phi_score),
        cross_curvature=-(nu * a2 - mu * b2 + score),
    )


def _rising(shape: Floats, count: NDArray) -> tuple[Floats, Floats]:
    """The first two derivatives of lgamma(shape + count) - lgamma(shape), times shape and shape squared."""
    return (
        shape * (digamma(shape + count) - digamma(shape)),
        shape**2 * (zeta(2, shape + count) - zeta(2, shape)),
    )


def draw_events(rng: np.random.Generator, trials: NDArray, eta: NDArray, log_phi: ArrayLike | None = None) -> Ints:
    """Simulated counts, with a fresh Beta draw for each row."""
    rate = expit(eta) if log_phi is None else rng.beta(*shapes(eta, log_phi)[:2])
    return np.asarray(rng.binomial(trials, rate))
