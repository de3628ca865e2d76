"""The adapter for WHO's TB files: one row for each country and year that both files have."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from cohortwise.data.settings import Selection
from cohortwise.errors import InputError
from cohortwise.intake.checks import check_unique
from cohortwise.intake.table import read_columns

# Country names drift between files and releases, so only these join them.
_KEYS = ["iso3", "year"]


def merge_who(files: Mapping[str, Path], selection: Selection) -> pd.DataFrame:
    """The columns that the study names, each from the first file that has it."""
    columns = selection.columns
    counts = [columns.events, columns.trials]
    named = [columns.unit, columns.group, columns.time, columns.label, *selection.predictors, *selection.where]
    others = [name for name in dict.fromkeys(named) if name and name not in _KEYS]
    outcomes = _read(files["outcomes"], counts, others)
    burden = _read(files["burden"], [], [name for name in others if name not in outcomes])
    if missing := [name for name in others if name not in outcomes and name not in burden]:
        raise InputError(
            f"Neither {files['outcomes'].name} nor {files['burden'].name} has a column '{missing[0]}' with values. "
            "Check its spelling against WHO's data dictionary; older releases lack some columns."
        )
    return outcomes.merge(burden.dropna(subset=_KEYS), on=_KEYS)


def _read(path: Path, counts: list[str], optional: list[str]) -> pd.DataFrame:
    frame = read_columns(
        path, labels=["iso3"], periods=["year"], counts=counts, either=optional, optional=optional
    ).frame
    check_unique(frame, _KEYS, path.name)
    return frame.drop(columns=[name for name in optional if frame[name].isna().all()])
