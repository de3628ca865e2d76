"""Control limits for funnel plots, by chance alone or with the overdispersion that the units show."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.optimize.elementwise import find_root
from scipy.special import betainc, expit, log_expit, logit, softmax, zeta

from cohortwise.arrays import Floats
from cohortwise.errors import InputError
from cohortwise.likelihood import MAX_LOG_PHI, log_mass

# Quadrature nodes, in standard deviations about the mode of a Beta variable's logit.
NODES = np.linspace(-14, 14, 71)
# Units that have either no events or nothing else drive the precision to zero.
MIN_LOG_PHI = -7.0
# A smaller gain in log likelihood over the binomial is rounding, or as good as none.
LEAST_GAIN = 1e-3


def funnel_limits(trials: ArrayLike, rate: float, level: float, phi: float | None = None) -> tuple[Floats, Floats]:
    """The rates between which a unit falls with probability `level` or more; beta-binomial if `phi` is given.

    A count lies beyond a limit exactly when its one-sided p-value is under (1 - level) / 2. Between whole counts the
    tail probability is continued by the incomplete beta function, which makes the curves smooth.
    """
    n = np.asarray(trials, dtype=float)
    if not (0 < level < 1 and 0 <= rate <= 1 and np.all(n >= 1) and (phi is None or phi > 0)):
        raise InputError(
            "Funnel limits need a level and a rate between 0 and 1 (such as 0.95), trials of 1 or more, and a "
            "positive precision."
        )
    if rate in (0, 1):
        return np.full(n.shape, float(rate)), np.full(n.shape, float(rate))
    tail = (1 - level) / 2
    lower, upper = (_upper_limit(n.ravel(), p, tail, phi).reshape(n.shape) for p in (1 - rate, rate))
    return 1 - lower, upper


def _upper_limit(trials: Floats, rate: float, tail: float, phi: float | None) -> Floats:
    any_event, all_events = (_at_least(x, trials, rate, phi) for x in (np.ones_like(trials), trials))
    limit = trials.copy()
    under_one = any_event <= tail
    limit[under_one] = (1 - tail) / (1 - any_event[under_one])
    inside = ~under_one & (all_events < tail)
    limit[inside] = find_root(
        lambda x, n: _at_least(x, n, rate, phi) - tail,
        (1.0, trials[inside]),
        args=(trials[inside],),
        tolerances={"xatol": 1e-7, "xrtol": 1e-12},
    ).x
    return limit / trials


def _at_least(events: Floats, trials: Floats, rate: float, phi: float | None) -> Floats:
    """P(X >= events), which is the chance that a Beta(events, trials - events + 1) variable is under the true rate."""
    a, b = events, trials - events + 1
    if phi is None:
        return betainc(a, b, rate)
    c, d = rate * phi, (1 - rate) * phi
    # Integrate over the narrower of the two Beta variables, across which the other's distribution is smooth.
    narrower = zeta(2, a) + zeta(2, b) < zeta(2, c) + zeta(2, d)
    a, b, c, d = np.where(narrower, np.broadcast_arrays(a, b, c, d), np.broadcast_arrays(c, d, a, b))[..., None]
    logits = np.log(a / b) + np.sqrt(zeta(2, a) + zeta(2, b)) * NODES
    weights = softmax(a * log_expit(logits) + b * log_expit(-logits), axis=-1)
    wider_is_under = (weights * betainc(c, d, expit(logits))).sum(axis=-1)
    return np.where(narrower, 1 - wider_is_under, wider_is_under)


def estimate_precision(events: ArrayLike, trials: ArrayLike) -> tuple[float, float | None]:
    """The beta-binomial's maximum-likelihood mean and precision; the pooled rate and None if a binomial is as good."""
    x, n = np.asarray(events, dtype=float), np.asarray(trials, dtype=float)
    pooled = float(x.sum() / n.sum())
    if pooled in (0, 1):
        return pooled, None

    def profile(log_phi: float) -> tuple[float, float]:
        """The least loss at this precision, and the logit of the mean that gives it."""
        best = minimize_scalar(lambda eta: -log_mass(x, n, eta, log_phi).sum(), bounds=(-30, 30))
        return best.fun, best.x

    # The profile can have two modes, so a grid comes first. At its top, the extra variance is 1% in the largest unit.
    grid = np.arange(MIN_LOG_PHI, min(np.log(100 * n.max()), MAX_LOG_PHI))
    start = grid[np.argmin([profile(log_phi)[0] for log_phi in grid])]
    log_phi = minimize_scalar(lambda value: profile(value)[0], bounds=(start - 1, start + 1)).x
    loss, eta = profile(log_phi)
    if log_phi > grid[-1] or -loss - log_mass(x, n, logit(pooled)).sum() < LEAST_GAIN:
        return pooled, None
    return float(expit(eta)), float(np.exp(log_phi))
