"""From the chosen rows to a locked table."""

import pandas as pd

from cohortwise.data.holdout import hold_out
from cohortwise.data.locked import HELD_OUT, Locked
from cohortwise.data.settings import FutureHoldout, Selection, UnitHoldout
from cohortwise.data.terms import check_rank, find_terms
from cohortwise.errors import InputError
from cohortwise.intake.periods import period_positions

MAX_UNITS = 25_000


def lock_rows(
    frame: pd.DataFrame, selection: Selection, holdout: FutureHoldout | UnitHoldout | None = None
) -> tuple[Locked, list[str]]:
    """The locked table, and the predictors that it leaves out because they never vary.

    Means, SDs and levels come from the rows to fit alone. A held-out row with a level that they lack has no
    coefficient to be predicted with, and is left out.
    """
    columns = selection.columns
    if (units := frame[columns.unit].nunique()) < 2:
        raise InputError(
            f"Comparing needs at least two units, and the column '{columns.unit}' has {units} after the filters."
        )
    if units > MAX_UNITS:
        raise InputError(
            f"The limit is {MAX_UNITS:,} units, and the column '{columns.unit}' has {units:,}. "
            "Split the table with `where`."
        )
    if columns.group and (moved := frame.groupby(columns.unit)[columns.group].nunique() > 1).any():
        raise InputError(f"The unit '{moved.idxmax()}' is in more than one {columns.group}. Give each unit one group.")
    positions = period_positions(list(frame[columns.time].unique())) if columns.time else {}
    positions = dict(sorted(positions.items(), key=lambda item: item[1]))
    fitted = frame
    if holdout:
        held = hold_out(frame, columns, positions, holdout)
        frame = frame.loc[held.index].assign(**{HELD_OUT: held})
        fitted = frame[~held]
    terms, constant = find_terms(fitted, selection, positions)
    for name in (*selection.predictors, *filter(None, [columns.group])):
        timed = name == columns.time and name not in selection.categorical
        if not timed and not pd.api.types.is_numeric_dtype(frame[name]):
            frame = frame[frame[name].isin(fitted[name].unique())]
    if holdout and not frame[HELD_OUT].any():
        raise InputError("Every held-out row has a level of a predictor that the fitted rows lack.")
    roles = columns.model_dump(exclude_none=True)
    kept = dict.fromkeys([*roles.values(), *(term["column"] for term in terms), *[HELD_OUT] * bool(holdout)])
    locked = Locked(frame[list(kept)].reset_index(drop=True), roles, terms, positions)
    check_rank(locked.design.x, locked.design.columns)
    return locked, constant
