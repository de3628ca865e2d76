"""The keys of a study that decide a fit."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from cohortwise.models.catalogue import ModelName

_REAL = ("normal",)
_POSITIVE = ("gamma", "lognormal", "half_normal", "precision_gamma")
PRIOR_FAMILIES = {
    "intercept": _REAL,
    "coefficients": _REAL,
    "phi": ("gamma", "lognormal"),
    "sigma_u": _POSITIVE,
    "lambda": _REAL,
    "tau": _POSITIVE,
    "phi_group": _REAL,
    "rho": ("beta",),
    "omega": _POSITIVE,
    "kappa": _POSITIVE,
    "rate": ("beta",),
}


class Settings(BaseModel):
    """Refuses unknown keys, and takes a number where a name is due (a column called 2020)."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def parse_prior(text: str) -> tuple[str, tuple[float, ...]]:
    """'gamma(2, 0.1)' as a family and its arguments."""
    match = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", text)
    if not match:
        raise ValueError(f"write a prior in quotes as family(arguments), such as \"normal(0, 2.5)\", not '{text}'")
    family, arguments = match[1].lower(), tuple(float(part) for part in match[2].split(","))
    wanted = 1 if family == "half_normal" else 2
    positive = arguments[1:] if family in ("normal", "lognormal") else arguments
    if len(arguments) != wanted or not all(0 < value < float("inf") for value in positive):
        raise ValueError(f"'{text}' needs {wanted} argument(s), and its scales and shapes must be positive")
    return family, arguments


class Sampling(Settings):
    chains: Annotated[int, Field(ge=2, le=64)] = 4
    draws: Annotated[int, Field(ge=50, le=100_000)] = 1000
    parameterisation: Literal["fast", "published"] = "fast"


def _known_priors(priors: dict[str, str]) -> dict[str, str]:
    for key, text in priors.items():
        if key not in PRIOR_FAMILIES:
            raise ValueError(f"unknown key '{key}'; the keys are {', '.join(PRIOR_FAMILIES)}")
        if parse_prior(text)[0] not in PRIOR_FAMILIES[key]:
            raise ValueError(f"the prior of {key} must be one of {', '.join(PRIOR_FAMILIES[key])}, not '{text}'")
    return priors


Priors = Annotated[dict[str, str], AfterValidator(_known_priors)]


class Assumptions(Settings):
    """What the models assume. A prior that is left out gets a weakly informative default."""

    priors: Priors = Field(default_factory=dict)
    centre_groups: bool = False
    precision_by_group: bool = False


class ModelSettings(Assumptions):
    name: ModelName
