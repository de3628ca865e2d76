"""Priors of the global parameters: defaults, draws, and the terms of their log density for Stan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit, logit

from cohortwise.arrays import Floats
from cohortwise.models.settings import parse_prior

_LINKS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "normal": (np.asarray, np.asarray),
    "beta": (logit, expit),
}


@dataclass(frozen=True)
class Prior:
    family: str
    a: float
    b: float = 0.0

    def unconstrain(self, value: Floats) -> Floats:
        return _LINKS.get(self.family, (np.log, np.exp))[0](value)

    def constrain(self, value: Floats) -> Floats:
        return _LINKS.get(self.family, (np.log, np.exp))[1](value)

    @property
    def terms(self) -> tuple[float, ...]:
        """The six coefficients that make `log_prior` this family's density, on the unconstrained scale."""
        a, b = self.a, self.b
        match self.family:
            case "normal" | "lognormal":
                return a, 1 / b, 0, 0, 0, 0
            case "gamma":
                return 0, 0, a, b, 1, 0
            case "half_normal":
                return 0, 0, 1, 0.5 / a**2, 2, 0
            case "precision_gamma":
                return 0, 0, -2 * a, b, -2, 0
        return 0, 0, a, 0, 0, a + b

    def draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
        a, b = self.a, self.b
        match self.family:
            case "half_normal":
                return np.abs(rng.normal(0, a, size))
            case "gamma":
                return np.maximum(rng.gamma(a, 1 / b, size), 1e-100)
            case "precision_gamma":  # vague ones underflow to zero
                return np.maximum(rng.gamma(a, 1 / b, size), 1e-100) ** -0.5
        return getattr(rng, self.family)(a, b, size)


@cache
def prior_from(text: str) -> Prior:
    family, arguments = parse_prior(text)
    return Prior(family, *arguments)


def default_priors(events: float, trials: float) -> dict[str, str]:
    """Weakly informative at any overall rate.

    The intercept is centred on the pooled rate. A precision phi adds noise of about (phi p (1 - p))^(-1/2) to the
    logit, so its prior is centred where that is 0.16, and spans 0.014 to 1.8.
    """
    rate = (events + 0.5) / (trials + 1)
    return {
        "intercept": f"normal({logit(rate):.1f}, 2.5)",
        "coefficients": "normal(0, 2.5)",
        "phi": f"lognormal({np.log(40 / (rate * (1 - rate))):.1f}, 2.5)",
        "sigma_u": "half_normal(1)",
        "lambda": "normal(0, 2)",
        "tau": "half_normal(1)",
        "phi_group": "normal(0, 1)",
        "rho": "beta(4, 2)",
        "omega": "lognormal(-2, 1)",
        "kappa": "gamma(6, 10)",
        "rate": "beta(0.5, 0.5)",
    }


def prior_terms(priors: Sequence[Prior]) -> Floats:
    """The matrix that `log_prior` in stan/functions/priors.stan takes."""
    return np.array([prior.terms for prior in priors], dtype=float)


def log_prior(theta: Floats, terms: Floats) -> Floats:
    """Each unconstrained parameter's log density, up to a constant."""
    middle, precision, linear, rate, power, soft = terms.T
    return (
        -0.5 * ((theta - middle) * precision) ** 2
        + linear * theta
        - rate * np.exp(power * theta)
        - soft * np.logaddexp(0, theta)
    )


def prior_derivatives(theta: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """The slope of `log_prior`, and its second derivative with the sign turned."""
    middle, precision, linear, rate, power, soft = terms.T
    pull, share = rate * power * np.exp(power * theta), expit(theta)
    return (
        -(theta - middle) * precision**2 + linear - pull - soft * share,
        precision**2 + power * pull + soft * share * (1 - share),
    )
