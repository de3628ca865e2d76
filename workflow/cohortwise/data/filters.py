"""Choosing the rows of a study, with an account of every row that is left out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cohortwise.data.settings import Selection
from cohortwise.errors import InputError
from cohortwise.intake.checks import check_rows
from cohortwise.intake.periods import period_positions
from cohortwise.intake.table import read_columns


@dataclass(frozen=True)
class Selected:
    frame: pd.DataFrame  # by unit, then in time order
    attrition: pd.DataFrame
    dropped: pd.DataFrame  # each row left out, with the filter that did it
    removed: pd.DataFrame  # the units that the last filter removes altogether


def select_rows(source: Path | pd.DataFrame, selection: Selection) -> Selected:
    """An adapter's impossible rows are filtered out. A user's own are refused, since the user can mend them."""
    columns = selection.columns
    name = source.name if isinstance(source, Path) else "The table"
    time = [columns.time] if columns.time else []
    identifiers = [columns.unit, *filter(None, [columns.group]), *time]
    labels = [name for name in (columns.unit, columns.group, columns.label, *selection.categorical) if name]
    form: dict[str, Any] = {"sheet": selection.sheet, "decimal": selection.decimal}
    intake = read_columns(
        source,
        labels=labels,
        periods=time,
        counts=[columns.events, columns.trials],
        either=selection.predictors,
        where=selection.where,
        **form,
    )
    frame = intake.frame
    if not selection.adapter:
        check_rows(frame, **columns.model_dump(exclude={"label"}), name=name)
    if len(intake.unmatched):  # for the account alone
        named = read_columns(source, labels=[columns.unit, *time], **form).frame
        frame = pd.concat([frame, named.loc[intake.unmatched["row"]]]).sort_index()

    events, trials = frame[columns.events], frame[columns.trials]
    window = selection.periods
    filters = {
        f"{columns.time} from {window.first or 'the first'} to {window.last or 'the last'}": (
            _in_window(frame[time[0]], window.first, window.last) if window.first or window.last else None
        ),
        " and ".join(f"{column} is {' or '.join(values)}" for column, values in selection.where.items()): (
            pd.Series(frame.index.isin(intake.frame.index), frame.index) if selection.where else None
        ),
        f"Identified by {', '.join(identifiers)}": frame[identifiers].notna().all(axis=1),
        f"Valid counts: {columns.trials} above 0, and {columns.events} from 0 to {columns.trials}": (
            (trials > 0) & events.between(0, trials)
        ),
        "No predictor missing": frame[list(selection.predictors)].notna().all(axis=1),
        f"At least {selection.min_trials} in {columns.trials}": trials >= selection.min_trials,
    }
    steps, dropped = [("Rows merged" if selection.adapter else "Rows read", frame)], []
    for label, keep in filters.items():
        if keep is not None:
            before = steps[-1][1]
            steps.append((label, before[keep[before.index]]))
            dropped.append(_identify(before[~keep[before.index]], selection).assign(filter=label))
            if steps[-1][1].empty:
                raise InputError(f"No row of {name.replace('The ', 'the ')} passes the filter '{label}'.")
    attrition = pd.DataFrame(
        [
            (label, len(rows), rows[columns.unit].nunique(), rows[time[0]].nunique() if time else 1)
            for label, rows in steps
        ],
        columns=["filter", "rows", "units", "periods"],
    )
    kept = steps[-1][1].astype({columns.events: "int64", columns.trials: "int64"})
    order = period_positions(list(kept[time[0]].unique())) if time else {}
    kept = kept.sort_values([columns.unit, *time], key=lambda c: c.map(order) if c.name in time else c)
    left_out = pd.concat([*dropped, intake.skipped.rename(columns={"reason": "filter"})], ignore_index=True)
    return Selected(
        kept.reset_index(drop=True),
        attrition.reset_index(names="step"),
        left_out.drop(columns="row") if selection.adapter else left_out,
        _removed(steps[-2][1], kept, selection),
    )


def _in_window(periods: pd.Series, first: str | None, last: str | None) -> pd.Series:
    """A row with no period passes, for the filter on identifiers to count."""
    ends = [end for end in (first, last) if end]
    spelled = read_columns(pd.DataFrame({"period": ends}), periods=["period"]).frame["period"].tolist()
    positions = period_positions([*periods.dropna().unique(), *spelled])
    low, high = positions[spelled[0]] if first else 0, positions[spelled[-1]] if last else float("inf")
    return periods.map(positions).between(low, high) | periods.isna()


def _identify(rows: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    columns = selection.columns
    period = rows[columns.time] if columns.time else ""
    return pd.DataFrame({"row": rows.index, "unit": rows[columns.unit], "period": period})


def _removed(before: pd.DataFrame, after: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    columns = selection.columns
    before = before.assign(**{"": ""})
    units = before.groupby(columns.unit).agg(
        group=(columns.group or "", "last"), rows=(columns.trials, "size"), largest_trials=(columns.trials, "max")
    )
    units["units_in_group"] = units.groupby("group")["rows"].transform("size")
    removed = units[~units.index.isin(after[columns.unit])]
    return removed.astype({"largest_trials": "int64"}).reset_index(names="unit")
