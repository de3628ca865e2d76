"""Compiling the database from the public files and the user's own tables."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.own_tables import PLACE, read_own_predictors, read_own_surveys
from cohortwise.prevalence.panel import build_panel, source_column
from cohortwise.prevalence.raw import Files, read_climate, read_countries, read_series, read_surveys
from cohortwise.prevalence.settings import Compilation
from cohortwise.prevalence.surveys import compile_surveys

MIN_COUNTRIES = 10


def compile_database(
    files: Files, compilation: Compilation, survey_tables: Sequence[Path] = (), predictor_tables: Sequence[Path] = ()
) -> tuple[Database, pd.DataFrame]:
    """The database, and the decisions that were made about surveys."""
    countries = read_countries(files)
    own_surveys = [read_own_surveys(path, countries.index) for path in survey_tables]
    own_predictors = read_own_predictors(predictor_tables, countries.index, compilation)
    surveys, decisions = compile_surveys(read_surveys(files), own_surveys, countries["who_region"], compilation)
    panel = build_panel(
        countries, read_series(files), read_climate(files), own_predictors, surveys, compilation.carry_years
    )
    predictors = list(compilation.predictors)
    columns = [*predictors, *(source_column(name) for name in predictors if name != "africa")]
    reserved = {
        *surveys,
        "country",
        "continent",
        "population",
        "high_income",
        "who_prev_100k",
        *columns[len(predictors) :],
    }
    if taken := reserved & set(predictors):
        raise InputError(f"own_predictors: '{taken.pop()}' is a column of the locked table. Give it another name.")
    rows = surveys.merge(panel[[*PLACE, "country", "continent", *columns]], on=PLACE, validate="one_to_one")
    training, later = (
        rows[rows["later"] == side].drop(columns="later").reset_index(drop=True) for side in (False, True)
    )
    if (found := training["iso3"].nunique()) < MIN_COUNTRIES:
        raise InputError(
            f"The surveys up to {compilation.last_training_year} are of {found} countries, and the model needs at "
            f"least {MIN_COUNTRIES}. Raise last_training_year, or add surveys."
        )
    return Database(training, later, panel, predictors), decisions
