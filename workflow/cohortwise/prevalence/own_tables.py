"""Users' own surveys and predictors, read from plain tables."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.intake.cells import check_spellings, listing, refuse
from cohortwise.intake.table import read_columns
from cohortwise.prevalence.settings import FIRST_YEAR, LAST_YEAR, PREDICTORS, Compilation

PLACE = ["iso3", "area", "year"]
_UNBOUNDED = ("climate",)


def read_own_surveys(path: Path, known: pd.Index) -> pd.DataFrame:
    return _read(path, known, ["prev_100k", "lower", "upper"], ["participants"])


def read_own_predictors(paths: Sequence[Path], known: pd.Index, compilation: Compilation) -> pd.DataFrame:
    """Indexed by code, area and year, with a column for every predictor. A table may hold any of them."""
    names = [*(name for name in compilation.predictors if name != "africa"), "population"]
    cells = [pd.DataFrame(columns=[*PLACE, "origin", "name", "value"])]
    for path in paths:
        table = _read(path, known, [], names)
        if table[names].isna().all(axis=None):
            raise InputError(
                f"{path.name} has no values of a predictor. Name a column after one of {listing(names, 30, str)}, "
                "or declare it in the study's own_predictors."
            )
        for name in (name for name in names if name in (*PREDICTORS, "population") and name not in _UNBOUNDED):
            refuse(table[name], table[name] < 0, path.name, "is negative. Empty the cell if the value is missing.")
            if name.startswith("pct_"):
                refuse(table[name], table[name] > 100, path.name, "is above 100, and the column is a percentage.")
        cells.append(table.melt([*PLACE, "origin"], names, "name").dropna(subset="value"))
    long = pd.concat(cells, ignore_index=True).astype({"year": "int64", "value": float})
    for (iso3, area, year, name), rows in long[long.duplicated([*PLACE, "name"], keep=False)].groupby([*PLACE, "name"]):
        place = " ".join(filter(None, [iso3, area, str(year)]))
        raise InputError(f"{' and '.join(rows['origin'][:2])} both give {name} for {place}. Keep one of them.")
    if absent := [name for name in compilation.own_predictors if name not in {*PREDICTORS, *long["name"]}]:
        raise InputError(f"own_predictors declares '{absent[0]}', and none of the predictor_tables has values of it.")
    return long.pivot(index=PLACE, columns="name", values="value").reindex(columns=names)


def _read(path: Path, known: pd.Index, required: Sequence[str], optional: Sequence[str]) -> pd.DataFrame:
    frame = read_columns(
        path, labels=["iso3", "area"], numbers=["year", *required, *optional], optional=["area", *optional]
    ).frame
    codes, years = frame["iso3"].fillna(""), frame["year"]
    mend = "Use its three-letter ISO 3166 code, as WHO does."
    refuse(codes, ~codes.str.upper().isin(known), path.name, f"is not a known country code. {mend}")
    bad_years = ~years.isin(range(FIRST_YEAR, LAST_YEAR + 1))
    refuse(years.map("{:g}".format), bad_years, path.name, f"is not a year from {FIRST_YEAR} to {LAST_YEAR}.")
    frame = frame.assign(iso3=codes.str.upper(), year=years.astype("int64"))
    for _, areas in frame.groupby("iso3")["area"]:
        check_spellings(areas, path.name)
    return frame.assign(area=frame["area"].fillna(""), origin=[f"{path.name}, row {row}" for row in frame.index])
