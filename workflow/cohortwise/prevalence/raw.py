"""Readers of the public files, each giving a tidy frame keyed by `iso3`. Nothing else knows their layouts."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import rdata

Files = Mapping[str, Path]
KEYS = ["iso3", "year"]

# UN M49 groups.
_CONTINENTS = {"202": "Africa", "15": "Africa", "62": "Asia", "753": "Asia", "145": "Asia"}
_RELAPSES = ["ret_rel", "ret_rel_labconf", "ret_rel_clindx", "ret_rel_ep"]
_OTHER_RETREATED = ["ret_taf", "ret_tad", "ret_oth", "ret_nrel"]
_SURVEY_COLUMNS = {
    "case.type": "case_type",
    "age.group": "age_group",
    "area.type": "stratum",
    "area.type.description": "area",
    "prev": "prev_100k",
    "prev.lo": "lower",
    "prev.hi": "upper",
}


def read_countries(files: Files) -> pd.DataFrame:
    """Indexed by code: country, who_region, and continent, which is Africa, Asia or Other."""
    countries = _rda(files["countries"]).set_index("iso3").rename(columns={"g.whoregion": "who_region"})
    groups = _rda(files["groups"])
    groups = groups[groups["group.type"].isin(["g_sdg_region", "g_sdg_subregion"])]
    continent = groups.set_index("iso3")["group.name"].map(_CONTINENTS).dropna().groupby("iso3").first()
    return countries[["country", "who_region"]].assign(continent=continent).fillna({"continent": "Other"})


def read_surveys(files: Files) -> pd.DataFrame:
    """Estimates for both sexes and for every age from some lowest one. `origin` says where each row is."""
    surveys = _rda(files["surveys"]).rename(columns=_SURVEY_COLUMNS).astype({"year": "int64"})
    surveys["origin"] = [f"{files['surveys'].name}, row {row}" for row in range(1, len(surveys) + 1)]
    older_only = surveys["age_group"].str.fullmatch(r"\d+_\d+|[2-9]\dplus")
    surveys = surveys[(surveys["sex"] == "a") & surveys["case_type"].isin(["b", "s"]) & ~older_only]
    surveys = surveys.assign(area=surveys["area"].where(surveys["stratum"] != "a", ""))
    designs = _rda(files["survey_designs"]).astype({"year": "int64"}).assign(stratum="a")
    return surveys[[*KEYS, *_SURVEY_COLUMNS.values(), "origin"]].merge(
        designs[[*KEYS, "stratum", "participants"]], how="left", on=[*KEYS, "stratum"]
    )


def read_series(files: Files) -> pd.DataFrame:
    """Everything that changes by year, indexed by code and year."""
    people = _rda(files["population"]).astype({"year": "int64"}).set_index(KEYS)["e.pop.num"]
    notified = _csv(files["notifications"]).set_index(KEYS)
    retreated = notified[_RELAPSES + _OTHER_RETREATED].sum(axis=1, min_count=1)
    total = notified["c_newinc"] + notified[_OTHER_RETREATED].sum(axis=1)
    # Smear-positive cases are confirmed too, and for the 1990s they are all that was reported.
    confirmed = notified[["new_labconf", "new_sp"]].max(axis=1)
    urban = _indicator(files["urban"])
    bcg = _sheet(files["immunisation"], "BCG")
    income = _sheet(files["income"], "Country Analytical History")
    years = income[income[1].astype(str).str.startswith("Data for calendar year")].iloc[0]
    income = _by_year(income, 0, years).str.rstrip("*")
    return pd.DataFrame(
        {
            "population": people,
            "pct_retreated": 100 * retreated / total.where(total > 0),
            "notification_rate": 1e5 * notified["c_newinc"] / people,
            "confirmed_rate": 1e5 * confirmed / people,
            "density": _indicator(files["density"]),
            "pct_under15": _indicator(files["under15"]),
            "infant_mortality": _indicator(files["infant_mortality"]),
            "pct_urban": urban,
            "largest_city": _indicator(files["total_population"]) * urban * _indicator(files["largest_city"]) / 1e10,
            "pct_sanitation": _gapminder(files["sanitation"]),
            "pct_water": _gapminder(files["water"]),
            "pct_hiv": _indicator(files["hiv"]),
            "pct_bcg": _by_year(bcg.iloc[1:], 1, bcg.iloc[0]).astype(float),
            "high_income": (income[income.isin(["L", "LM", "UM", "H"])] == "H").astype(float),
            "who_prev_100k": _csv(files["estimates"]).set_index(KEYS)["e_prev_100k"],
        }
    )


def read_climate(files: Files) -> pd.DataFrame:
    """Indexed by code: the yearly mean temperature, and the precipitation of the driest and the wettest month."""
    temperature, rain = (
        _sheet(files[role], f"Country_{role}CRU").iloc[1:].set_index(0).astype(float)
        for role in ("temperature", "precipitation")
    )
    months = rain.iloc[:, :12]
    return pd.DataFrame({"temperature": temperature[13], "driest": months.min(axis=1), "wettest": months.max(axis=1)})


def _rda(path: Path) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor for R class")  # a data.table is a data.frame
        (frame,) = rdata.read_rda(path).values()
    types = {name: float if pd.api.types.is_numeric_dtype(kind) else "str" for name, kind in frame.dtypes.items()}
    return frame.astype(types).rename(columns=str).reset_index(drop=True)


def _csv(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, low_memory=False, encoding_errors="replace")


def _sheet(path: Path, name: str) -> pd.DataFrame:
    """The cells of a workbook's sheet, or of a CSV file that holds that one sheet."""
    if path.suffix == ".csv":
        return pd.read_csv(path, header=None)
    return pd.read_excel(path, sheet_name=name, header=None, engine="calamine")


def _indicator(path: Path) -> pd.Series:
    return _csv(path).set_index(["Country Code", "Year"])["Value"].rename_axis(KEYS)


def _gapminder(path: Path) -> pd.Series:
    table = _csv(path)
    return table.set_index([table["geo"].str.upper(), "time"]).iloc[:, -1].rename_axis(KEYS)


def _by_year(cells: pd.DataFrame, code_column: int, header: pd.Series) -> pd.Series:
    """A sheet with a column for each year, as one long series."""
    years = pd.to_numeric(header, errors="coerce").dropna().astype(np.int64)
    wide = cells.dropna(subset=[code_column]).set_index(code_column)[years.index].rename(columns=years)
    return wide.stack().dropna().rename_axis(KEYS)
