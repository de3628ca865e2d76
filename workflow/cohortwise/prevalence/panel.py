"""Every predictor for every place and year, with gaps filled from nearby years and from the nation."""

import numpy as np
import pandas as pd

from cohortwise.prevalence.own_tables import PLACE
from cohortwise.prevalence.settings import FIRST_YEAR, LAST_YEAR

YEARS = range(FIRST_YEAR, LAST_YEAR + 1)
NATIONAL = "national"


def source_column(name: str) -> str:
    """Empty for a place's own value of that year. Otherwise the year carried from, `national`, or both."""
    return f"{name}_source"


def climate_score(climate: pd.DataFrame, among: pd.Index) -> pd.Series:
    """The first principal component of the standardised columns in the countries `among`. Higher is wetter."""
    fitted = climate[climate.index.isin(among)].dropna()
    loadings = np.linalg.eigh(fitted.corr())[1][:, -1]
    return (climate - fitted.mean()) / fitted.std() @ (loadings * np.sign(loadings[-1]))


def carry(values: pd.Series, limit: int) -> tuple[pd.Series, pd.Series]:
    """Fill each gap from the place's nearest year within `limit`, the earlier on a tie, and say from which year.

    `values` is indexed by PLACE, in order, with no year left out.
    """
    year = pd.Series(values.index.get_level_values("year"), values.index)
    known = pd.DataFrame({"value": values, "year": year.where(values.notna())}).groupby(["iso3", "area"])
    before, after = known.ffill(), known.bfill()
    nearest = after.where((after["year"] - year < year - before["year"]) | before["year"].isna(), before)
    nearest = nearest.where((nearest["year"] - year).abs() <= limit)
    carried = nearest["year"].where(nearest["year"] != year)
    return nearest["value"], carried.astype("Int64").astype("str").fillna("")


def build_panel(
    countries: pd.DataFrame,
    series: pd.DataFrame,
    climate: pd.DataFrame,
    own: pd.DataFrame,
    areas: pd.DataFrame,
    carry_years: int,
) -> pd.DataFrame:
    """A row for each year and each country, each area of `own` and each of `areas`. `own` overrides `series`."""
    places = {(iso3, "") for iso3 in countries.index} | {*own.index.droplevel("year")}
    places |= set(zip(areas["iso3"], areas["area"], strict=True))
    # Values just outside the panel's years can be carried into it.
    years = range(FIRST_YEAR - carry_years, LAST_YEAR + 1)
    index = pd.MultiIndex.from_tuples([(*place, year) for place in sorted(places) for year in years], names=PLACE)
    panel = index.to_frame().join(countries[["country", "continent"]].rename_axis("code"), on=index.get_level_values(0))
    panel = panel[[*PLACE, "country", "continent"]].set_axis(index)
    is_area = panel["area"] != ""
    nation = pd.MultiIndex.from_arrays([panel["iso3"], [""] * len(panel), panel["year"]])

    public = series.reindex(index.droplevel("area")).set_axis(index)
    public["climate"] = panel["iso3"].map(climate_score(climate, countries.index[countries["continent"] != "Other"]))
    values = own.reindex(index).combine_first(public.mask(is_area, axis=0))
    panel["africa"] = (panel["continent"] == "Africa").astype("int64")
    for name in own.columns.drop("population"):
        filled, source = carry(values[name], carry_years)
        national, national_source = (column.reindex(nation).set_axis(index) for column in (filled, source))
        stands_in = is_area & filled.isna() & national.notna()
        panel[name] = filled.mask(stands_in, national)
        panel[source_column(name)] = source.mask(stands_in, (f"{NATIONAL} " + national_source).str.strip())
    panel["population"] = carry(values["population"], carry_years)[0]
    panel["high_income"] = carry(values["high_income"], len(years))[0]
    panel["who_prev_100k"] = values["who_prev_100k"]
    return panel[panel["year"].isin(YEARS)].reset_index(drop=True)
