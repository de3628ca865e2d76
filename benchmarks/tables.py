"""Simulated tables for the benchmarks."""

import numpy as np
import pandas as pd
from scipy.special import expit

COLUMNS = {"unit": "unit", "events": "events", "trials": "trials", "group": "region", "time": "year"}


def simulate(
    units: int,
    periods: int,
    *,
    rate: float = 0.8,
    trials: float = 3000,
    phi: float = 40,
    sigma: float = 0.7,
    predictors: int = 4,
    groups: int = 6,
    seed: int = 0,
) -> pd.DataFrame:
    """A beta-binomial panel. Predictors x0, x1... vary mostly between units, and `trials` is the median."""
    rng = np.random.default_rng(seed)
    unit = np.repeat(np.arange(units), periods)
    x = rng.normal(size=(units, predictors))[unit] + 0.3 * rng.normal(size=(len(unit), predictors))
    eta = np.log(rate / (1 - rate)) + x @ rng.normal(0, 0.2, predictors) + rng.normal(0, sigma, units)[unit]
    mean = expit(eta + rng.normal(0, 0.3, groups)[unit % groups])
    size = 1 + rng.poisson(trials * rng.lognormal(0, 1, units)[unit])
    columns = {
        "unit": [f"U{each:05}" for each in unit],
        "region": [f"R{each % groups}" for each in unit],
        "year": 2010 + np.tile(np.arange(periods), units),
        "events": rng.binomial(size, rng.beta(mean * phi, (1 - mean) * phi)),
        "trials": size,
    }
    return pd.DataFrame(columns | {f"x{place}": x[:, place].round(4) for place in range(predictors)})


def predictor_names(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name.startswith("x")]
