"""Keeping the rows that a study's `where` asks for."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.intake.cells import each_distinct, listing, plain, tidy
from cohortwise.intake.spellings import canonical_periods

# YAML reads a bare yes or no as a truth value, and a bare 007 as 7.
_TRUTH_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def _key(value: Any) -> str:
    text = plain(str(tidy(value))).casefold()
    found = re.fullmatch(r"(-?\d+)(?:\.(\d*?)0*|,00?)", text)
    return text if not found else f"{found[1]}.{found[2] or ''}".rstrip(".")


def _loose(key: str) -> str:
    return key.lstrip("0") or "0" if key.isdigit() else _TRUTH_WORDS.get(key, key)


def _matches(cells: pd.Series, values: Sequence[Any], is_period: bool, name: str) -> pd.Series:
    keys = each_distinct(cells, _key)
    present, wanted = set(keys), set(map(_key, values))
    loose = {_loose(key) for key in wanted - present}
    matches = keys.isin(wanted | {key for key in present if _loose(key) in loose})
    if is_period:
        with suppress(InputError):  # periods are validated later, and only in the rows that stay
            asked = canonical_periods(pd.Series([tidy(value) for value in values], dtype=object), name)
            matches |= canonical_periods(cells, name).isin(asked.dropna())
    return matches


def unmatched_rows(
    cells: pd.DataFrame, where: Mapping[str, Sequence[str]], periods: Collection[str], name: str
) -> dict[int, str]:
    """The rows that `where` leaves out, each with the first condition that it fails."""
    left_out: dict[int, str] = {}
    for column, given in where.items():
        values = [given] if pd.api.types.is_scalar(given) else list(given)
        matches = _matches(cells[column], values, column in periods, name)
        shown = listing(values, show=str)
        if not matches.any():
            among = " that meets the conditions before it" if left_out else ""
            present = listing(sorted(map(str, cells[column].unique())), limit=30)
            raise InputError(
                f"{name}: `where` asks for {column!r} to be {shown}, and no row{among} has that. "
                f"Choose from the values there: {present}."
            )
        left_out.update(dict.fromkeys(cells.index[~matches], f"{column} is not {shown}"))
        cells = cells[matches]
    return left_out
