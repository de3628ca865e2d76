"""Refusing rows that were read correctly but must not be modelled as they are."""

import re
from collections.abc import Sequence

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.intake.cells import check_spellings, refuse, rows_text
from cohortwise.intake.totals import labelled_totals, summed_totals

_RATE_NAME = re.compile(
    r"(?<!\d)(?<!\d[ _])(%|(?<![a-z])(percent(age)?|pct)(?![a-z]))"  # but 'stenosis over 50%' can be a count
    r"|(?<![a-z])(proportion|per[ _]?10+|rate(?=[^a-z]*$|[ _]of[ _]))(?![a-z])",
    re.IGNORECASE,
)
_MEND_TOTAL = "A total would be counted as one more unit: delete such rows, or keep the others with `where:`."
_MEND_RATE = "Use the column that holds the number of cases, not a percentage or rate."


def check_rows(
    frame: pd.DataFrame,
    *,
    unit: str,
    events: str,
    trials: str,
    group: str | None = None,
    time: str | None = None,
    name: str,
) -> None:
    """Raise an `InputError` for totals, impossible counts and muddled units in a table from `read_columns`.

    Cells may be missing. `name` is the table's name for messages.
    """
    roles = {"unit": unit, "events": events, "trials": trials, "group": group, "time": time}
    table = pd.DataFrame({role: frame[column] for role, column in roles.items() if column is not None})
    groups = [] if group is None else frame[group].dropna().unique().tolist()
    for column in filter(None, (unit, group, time)):
        refuse(frame[column], labelled_totals(frame[column], groups), name, f"marks a totals row. {_MEND_TOTAL}")
    _check_counts(frame[events], frame[trials], name)
    if totals := summed_totals(table):
        rows, others = totals
        label = frame.at[rows[0], unit]
        raise InputError(
            f"{name}, {rows_text(rows)}: {'a row with no ' + unit if pd.isna(label) else repr(label)} looks like "
            f"a total, as its {events!r} and {trials!r} are both the sums of {others}. {_MEND_TOTAL}"
        )
    for column in filter(None, (unit, group)):
        check_spellings(frame[column], name)
    if group is not None:
        _check_one_group(table, name)
    if time is None:
        mend = (
            "If the rows are different periods, name that column as `time` under `columns:` (--time for "
            "`cohortwise init`). If they are different kinds of case, keep one kind with `where:`, or add them up."
        )
        check_unique(frame, [unit], name, mend)
    else:
        mend = "If the rows are different kinds of case, keep one kind with `where:`, or add them up."
        check_unique(frame, [unit, time], name, mend)


def check_unique(frame: pd.DataFrame, keys: Sequence[str], name: str, mend: str = "Keep one row for each.") -> None:
    """Raise an `InputError` if two rows agree in all of `keys`. Rows with a missing key are left alone."""
    keyed = frame[list(dict.fromkeys(keys))].dropna()
    repeats = keyed[keyed.duplicated()]
    if len(repeats):
        first = repeats.iloc[0]
        rows = keyed.index[(keyed == first).all(axis=1)]
        what = " and ".join(f"{key} {str(value)!r}" for key, value in first.items())
        more = f" In all, {len(repeats):,} rows repeat an earlier one." if len(repeats) >= len(rows) else ""
        raise InputError(f"{name}, {rows_text(rows)}: more than one row has {what}.{more} {mend}")


def _check_counts(events: pd.Series, trials: pd.Series, name: str) -> None:
    for counts in (events, trials):
        refuse(counts, counts % 1 > 0, name, f"is not a whole number. {_MEND_RATE}")
    if _RATE_NAME.search(str(events.name)):
        raise InputError(
            f"{name}: by its name, the column {events.name!r} holds percentages or rates. {_MEND_RATE} "
            "If it does hold counts, rename it."
        )
    above = events > trials
    if above.any():
        if above.sum() > 1 and (events >= trials)[events.notna() & trials.notna()].all():
            mend = "The events and trials seem to be swapped: trials are all the cases, with or without the event."
        elif above.sum() > 1 and events.max() <= 100:
            mend = f"Correct the counts. If {events.name!r} holds percentages, use the number of cases instead."
        else:
            mend = "Correct the counts: trials are all the cases, with or without the event."
        problem = f"is more than the {trials[above].iloc[0]:.0f} in {trials.name!r}. {mend}"
        refuse(events.astype("Int64"), above, name, problem)


def _check_one_group(table: pd.DataFrame, name: str) -> None:
    pairs = table[["unit", "group"]].dropna().drop_duplicates()
    split = pairs.loc[pairs["unit"].duplicated(), "unit"]
    if len(split):
        groups = pairs.loc[pairs["unit"] == split.iloc[0], "group"].iloc[:4]
        places = " and ".join(f"{group!r} (row {row})" for row, group in groups.items())
        raise InputError(
            f"{name}: {split.iloc[0]!r} is in more than one group, {places}. Give each unit one group throughout. "
            "If these are different units, give them different names."
        )
