"""The binomial log mass of a row with a normal effect of its own integrated out."""

import numpy as np
from scipy.special import expit, logit, logsumexp

from cohortwise.arrays import Floats, Ints
from cohortwise.likelihood import log_mass

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


def integrated_log_mass(events: Ints, trials: Ints, eta: Floats, sigma: Floats) -> Floats:
    """By Gauss-Hermite quadrature about each integrand's mode. Arguments broadcast."""
    precision = sigma**-2.0
    rate = (events + 0.5) / (trials + 1)
    weight = trials * rate * (1 - rate)
    mode = (weight * logit(rate) + precision * eta) / (weight + precision)
    for _ in range(50):
        rate = expit(mode)
        curvature = trials * rate * (1 - rate) + precision
        step = (events - trials * rate - precision * (mode - eta)) / curvature
        mode = mode + np.clip(step, -1, 1)
        if np.max(step**2 * curvature) < 1e-4:
            break
    terms = []
    for node, node_weight in zip(_NODES, _WEIGHTS, strict=True):
        at = mode + node / np.sqrt(curvature)
        terms.append(log_mass(events, trials, at) - precision * (at - eta) ** 2 / 2 + node**2 / 2 + np.log(node_weight))
    return logsumexp(terms, axis=0) + np.log(precision / curvature / (2 * np.pi)) / 2
