"""Invented TB data in the layout of WHO's files, with their usual blemishes. No number here describes a real place."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from cohortwise.files import write_text
from cohortwise.likelihood import draw_events
from cohortwise.seeds import generator

REGIONS = {"AFR": 0.0, "AMR": -0.5, "EMR": -0.1, "EUR": -0.6, "SEA": 0.1, "WPR": -0.2}
COUNTRIES = 66
YEARS = np.arange(2010, 2024)


def write_files(folder: Path) -> None:
    for name, frame in zip(("TB_outcomes_simulated.csv", "TB_burden_simulated.csv"), simulate(), strict=True):
        write_text(folder / name, frame.to_csv(index=False, float_format="%.10g", lineterminator="\n"))


def simulate() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Outcomes and burden. Countries differ in level and steadiness, drift, and now and then drop."""
    rng = generator(2026, "simulated TB")
    shape = (COUNTRIES, len(YEARS))

    def by_country(mean: float, sd: float) -> np.ndarray:
        return rng.normal(mean, sd, (COUNTRIES, 1))

    # ISO 3166 leaves the codes that start with X to private use.
    codes = ["X" + "".join(pair) for pair in product("ABCDEFGHIJ", repeat=2)][:COUNTRIES]
    region = np.resize(list(REGIONS), COUNTRIES)
    incidence = np.exp(by_country(4, 1.1) + np.cumsum(rng.normal(-0.02, 0.04, shape), axis=1))
    mortality = incidence * np.exp(by_country(-2.1, 0.6) + rng.normal(0, 0.08, shape))
    detection = 100 * expit(by_country(1.1, 0.7) + np.cumsum(rng.normal(0.02, 0.1, shape), axis=1))
    population = np.exp(by_country(15.8, 1.7))
    cohort = rng.poisson(population * incidence * detection / 1e7)

    effect = by_country(0, 0.6)
    offset = 1.2 * effect + by_country(0, 0.8)
    path = np.zeros(shape)
    for year in range(len(YEARS)):
        step = rng.normal(0, 0.08, COUNTRIES) * np.exp(-offset[:, 0] / 2) - 0.9 * (rng.random(COUNTRIES) < 0.02)
        path[:, year] = 0.85 * path[:, year - 1] + step
    eta = 1.8 + np.vectorize(REGIONS.get)(region)[:, None] + 0.0015 * incidence - 0.012 * mortality + effect + path
    success = draw_events(rng, cohort, eta, np.log(400) + offset)

    def sometimes_missing(values: np.ndarray, share: float) -> np.ndarray:
        return np.where(rng.random(shape) < share, np.nan, values).ravel()

    keys = pd.DataFrame(
        {
            "country": np.repeat([f"Simulated {code}" for code in codes], len(YEARS)),
            "iso3": np.repeat(codes, len(YEARS)),
            "g_whoregion": np.repeat(region, len(YEARS)),
            "year": np.tile(YEARS, COUNTRIES),
        }
    )
    outcomes = keys.assign(
        rel_with_new_flg=(rng.random(shape) < 0.9).astype(int).ravel(),
        used_2021_defs_flg=np.where(YEARS >= 2020, rng.random(shape) < 0.8, np.nan).ravel(),
        newrel_coh=cohort.ravel(),
        newrel_succ=sometimes_missing(success, 0.02),
    )
    burden = keys.assign(
        e_inc_100k=incidence.round(1).ravel(),
        e_tbhiv_prct=sometimes_missing(100 * expit(by_country(-3, 1.2) + rng.normal(0, 0.1, shape)), 0.03).round(2),
        e_mort_100k=mortality.round(2).ravel(),
        c_cdr=sometimes_missing(detection.round(), 0.01),
    )
    return outcomes, burden
