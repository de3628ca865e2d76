"""Which rows a fold keeps from its fit."""

import pandas as pd

from cohortwise.data.settings import Columns, FutureHoldout, UnitHoldout
from cohortwise.errors import InputError
from cohortwise.seeds import derive_seed


def hold_out(
    frame: pd.DataFrame, columns: Columns, positions: dict[str, int], holdout: FutureHoldout | UnitHoldout
) -> pd.Series:
    """True for a row to score and False for one to fit. Rows beyond a forecast's horizon are left out."""
    if isinstance(holdout, FutureHoldout):
        back = frame[columns.time].map(
            {label: place for place, label in enumerate(sorted(positions, key=positions.__getitem__, reverse=True))}
        )
        held = (back < holdout.origin * holdout.horizon)[back >= (holdout.origin - 1) * holdout.horizon]
        if back[back >= holdout.origin * holdout.horizon].nunique() < 2:
            raise InputError("Fewer than two periods would be left to fit.")
        return held
    # Dealt in turn within groups, so that every fold has its share of each.
    units = frame.drop_duplicates(columns.unit)
    groups = units[columns.group] if columns.group else [""] * len(units)
    order = sorted(
        (group, derive_seed(holdout.seed, "fold", unit), unit)
        for unit, group in zip(units[columns.unit], groups, strict=True)
    )
    held = frame[columns.unit].isin([unit for *_, unit in order[holdout.fold - 1 :: holdout.folds]])
    if not held.any() or frame.loc[~held, columns.unit].nunique() < 2:
        raise InputError("There are too few units for this fold.")
    return held
