"""Invented countries and surveys, written in the layouts of the public files.

The sheets of workbooks are written as CSV files with the same cells.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rdata
from scipy.special import expit

from cohortwise.files import atomic, write_json, write_text
from cohortwise.prevalence.surveys import PER
from cohortwise.prevalence.terms import term_values
from cohortwise.seeds import generator

INTERCEPT, SIGMA_COUNTRY, SIGMA_AREA = -9.6, 0.3, 0.2
COEFFICIENTS = {"log(notification_rate)": 0.7, "africa": -0.5, "pct_under15": 0.03}
COLUMNS, ROWS, SURVEYED, SURVEYED_LATER = 10, 7, 24, 10
YEARS = np.arange(1995, 2022)
_INDICATORS = ("density", "total_population", "under15", "urban", "largest_city", "infant_mortality", "hiv")


def write_files(folder: Path) -> None:
    rng = generator(2026, "simulated prevalence")
    world = simulate_world(rng)
    for name, frame in _r_tables(world, simulate_surveys(rng, world)):
        with atomic(folder / f"{name}.rda") as temporary:
            plain = frame.reset_index(drop=True).astype(dict.fromkeys(frame.select_dtypes("str"), object))
            rdata.write_rda(temporary, {name: plain}, compression="xz")
    for name, frame in _plain_tables(rng, world):
        write_text(folder / f"{name}.csv", frame.to_csv(index=False, float_format="%.6g", lineterminator="\n"))
    write_json(folder / "map.geojson", _outlines(world["iso3"].unique()))


def simulate_world(rng: np.random.Generator) -> pd.DataFrame:
    """A row for each country and year. Wealth ties the predictors together, and `logit` is the country's true level."""
    count, time = COLUMNS * ROWS, (YEARS - 2010) / 10

    def level(mean: float, sd: float, trend: float = 0.0) -> np.ndarray:
        return (rng.normal(mean, sd, (count, 1)) + rng.normal(trend, sd / 8, (count, 1)) * time).ravel()

    # ISO 3166 leaves the codes that start with X to private use.
    codes = ["X" + "".join(pair) for pair in product("ABCDEFGHIJ", repeat=2)][:count]
    world = pd.DataFrame(product(codes, YEARS), columns=["iso3", "year"])
    africa = np.repeat(np.arange(count) % COLUMNS < COLUMNS / 2, len(YEARS))
    wealth, rate = level(0, 1, 0.3) - 0.5 * africa, np.exp(level(4.7, 0.6))
    world = world.assign(
        country="Country " + world["iso3"],
        africa=africa.astype(int),
        wealth=wealth,
        total_population=np.exp(level(16.6, 1, 0.15)).round(),
        notification_rate=rate,
        confirmed=expit(level(0, 0.7)),
        retreated=expit(level(-2.6, 0.5)),
        density=np.exp(level(4.5, 0.8, 0.15)),
        pct_under15=100 * expit(level(-0.7, 0.25) - 0.2 * wealth),
        urban=100 * expit(level(-0.4, 0.5) + 0.4 * wealth),
        largest_city=100 * expit(level(-1, 0.5)),
        infant_mortality=np.exp(level(3.6, 0.25) - 0.45 * wealth),
        hiv=100 * expit(level(-5, 0.9) + 1.5 * africa),
        sanitation=100 * expit(level(0, 0.6) + 0.9 * wealth),
        water=100 * expit(level(1.3, 0.5) + 0.6 * wealth),
        bcg=(100 * expit(level(2.2, 0.7))).round(),
    )
    effects = np.repeat(rng.normal(0, SIGMA_COUNTRY, count), len(YEARS))
    return world.assign(logit=INTERCEPT + term_values(world, [*COEFFICIENTS]) @ [*COEFFICIENTS.values()] + effects)


def simulate_surveys(rng: np.random.Generator, world: pd.DataFrame) -> pd.DataFrame:
    """Every third survey up to 2015 is reported by area alone."""
    levels, found = world.set_index(["iso3", "year"])["logit"], []
    for number, iso3 in enumerate(rng.permutation(world["iso3"].unique().tolist())[: SURVEYED + SURVEYED_LATER]):
        year = int(rng.integers(2000, 2016) if number < SURVEYED else rng.integers(2016, 2021))
        areas = range(1, 4) if number < SURVEYED and number % 3 == 0 else [0]
        for area in areas:
            size = int(rng.integers(15_000, 50_000) / len(areas))
            rate = rng.binomial(size, expit(levels[iso3, year] + rng.normal(0, SIGMA_AREA))) / size
            reach = 1.96 * np.sqrt(rate * (1 - rate) / size)
            stratum = (f"n{area:02}", f"Area {area}") if area else ("a", "All areas")
            found.append((str(iso3), year, *stratum, *np.round(PER * (rate + reach * np.array([0, -1, 1]))), 2 * size))
    columns = ["iso3", "year", "area.type", "area.type.description", "prev", "prev.lo", "prev.hi", "participants"]
    return pd.DataFrame(found, columns=columns).assign(**{"case.type": "b", "sex": "a", "age.group": "15plus"})


def _r_tables(world: pd.DataFrame, surveys: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    countries = world.drop_duplicates("iso3")
    names, africa = countries[["iso3", "country"]], countries["africa"] == 1
    yield "surveys", surveys.drop(columns="participants")
    yield "survey_designs", surveys.groupby(["iso3", "year"], as_index=False)["participants"].sum()
    yield "countries", names.assign(**{"g.whoregion": np.where(africa, "AFR", "SEA")})
    yield "groups", names.assign(**{"group.type": "g_sdg_region", "group.name": np.where(africa, "202", "753")})
    yield "population", world[["iso3", "year"]].assign(**{"e.pop.num": world["total_population"]})


def _plain_tables(rng: np.random.Generator, world: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """With gaps: one report in twelve is missing, and some countries never report HIV."""
    keys, codes = world[["iso3", "year"]], world["iso3"].unique()
    cases = (world["notification_rate"] * world["total_population"] / PER).round()
    retreated, old = (cases * world["retreated"]).round(), world["year"] < 2013
    notified = keys.assign(
        c_newinc=cases,
        new_sp=(cases * world["confirmed"]).round().where(old),
        new_labconf=(cases * world["confirmed"]).round().where(~old),
        ret_rel=retreated.where(old),
        ret_rel_labconf=retreated.where(~old),
        **dict.fromkeys(["ret_taf", "ret_tad", "ret_oth", "ret_rel_clindx", "ret_rel_ep", "ret_nrel"], np.nan),
    )
    yield "notifications", notified[rng.random(len(world)) > 1 / 12]
    all_forms = PER * expit(world["logit"]) * (1 - 0.875 * world["pct_under15"] / 100) / 0.9
    error = np.exp(np.repeat(rng.normal(0, 0.3, len(codes)), len(YEARS)))
    yield "estimates", keys.assign(e_prev_100k=(all_forms * error).round())[world["year"] <= 2014]
    indicators = world.rename(columns={"pct_under15": "under15", "iso3": "Country Code", "year": "Year"})
    for name in _INDICATORS:
        reported = ~world["iso3"].isin(codes[::6]) if name == "hiv" else slice(None)
        yield name, indicators[["Country Code", "Year"]].assign(Value=indicators[name]).loc[reported]
    for name in ("sanitation", "water"):
        table = pd.DataFrame({"geo": world["iso3"].str.lower(), "time": world["year"], name: world[name]})
        yield name, table[world["year"] <= 2015]

    def wide(values: Any) -> pd.DataFrame:
        return keys.assign(value=values).pivot(index="iso3", columns="year", values="value")

    bcg = wide(world["bcg"]).reset_index(names="ISO_code")
    yield "immunisation", bcg.assign(Region="SIM")[["Region", *bcg.columns]]
    income = wide(np.array(["L", "LM", "UM", "H"])[np.digitize(world["wealth"], [-0.5, 0.7, 1.6])])
    income.insert(0, "Data for calendar year :", "Country " + income.index)
    yield "income", income.reset_index(names="")
    season = np.cos(np.arange(12) * np.pi / 6)
    warmth = rng.normal(23, 4, (len(codes), 1))
    rain = np.exp(rng.normal(1.6 + 0.12 * warmth, 0.6) + rng.uniform(0.3, 1.8, (len(codes), 1)) * season)
    for name, months, whole in (("temperature", warmth + 4 * season, np.mean), ("precipitation", rain, np.sum)):
        table = pd.DataFrame(months, codes).add_prefix("month_").assign(Annual=whole(months, axis=1))
        yield name, table.reset_index(names="ISO_3DIGIT")


def _outlines(codes: Any) -> dict[str, Any]:
    """A honeycomb, with the African countries on the left."""
    corners = 5.6 * np.exp(1j * np.pi * (np.arange(7) / 3 + 1 / 6))
    features = []
    for place, code in enumerate(codes):
        row, column = divmod(place, COLUMNS)
        ring = corners + 10 * (column + row % 2 / 2 + (column >= COLUMNS / 2) / 2) + 8.66j * (ROWS // 2 - row)
        outline = {"type": "Polygon", "coordinates": [np.column_stack([ring.real, ring.imag]).round(2).tolist()]}
        features.append({"type": "Feature", "properties": {"iso_a3": code}, "geometry": outline})
    return {"type": "FeatureCollection", "features": features}
