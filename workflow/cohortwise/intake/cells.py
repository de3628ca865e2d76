"""Single cells: their tidy text, when two of them mean the same, and how messages point at them."""

import datetime as dt
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.errors import InputError

# A cell is text, unless a workbook or DataFrame stored a fraction: that stays a float, so no mark can be misread.
Cell = str | float

MISSING = frozenset({"", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a"})
FORMULA_ERROR = re.compile(r"#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|#{2,})")

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_ODD_SPACE = re.compile(r"\s*[\r\n]\s*|[^\S ]")
_PUNCTUATION = str.maketrans("‘’ʼ“”‐‑‒–—−", "'''\"\"------")
_SPACING = re.compile(r"(?<!\d)[ .]+|[ .]+(?![ .]*\d)")


def tidy(value: Any) -> Cell:
    """Any value of a file or DataFrame as a cell. A missing value is the empty text."""
    if isinstance(value, str):
        if value.isascii() and value.isprintable():
            return value.strip()
        return unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", _INVISIBLE.sub("", value))).strip()
    if isinstance(value, float | np.floating):
        if value != value:
            return ""
        return str(int(value)) if float(value).is_integer() else float(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, dt.datetime) and value.time() == dt.time():
        return value.date().isoformat()
    return tidy(str(value))


def plain(text: str) -> str:
    """Text with full-width characters, curly quotes, typographic dashes and runs of spaces as a keyboard types them."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    return " ".join(text.split())


def likeness(text: str) -> str:
    """What is left of a name without its letter case, spacing and full stops (those between digits aside)."""
    return _SPACING.sub("", plain(text).casefold())


def each_distinct(cells: pd.Series, convert: Callable[[Any], Any], dtype: Any = object) -> pd.Series:
    """Convert a column that has no missing values, with one call for each distinct cell."""
    codes, distinct = pd.factorize(cells.to_numpy(dtype=object))
    return pd.Series(np.array([convert(cell) for cell in distinct], dtype=dtype)[codes], cells.index, dtype, cells.name)


def listing(items: Iterable[Any], limit: int = 8, show: Callable[[Any], str] = repr) -> str:
    """The first few items, for a message."""
    items = list(items)
    shown = ", ".join(show(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def rows_text(rows: Iterable[Any]) -> str:
    """'row 4' or 'rows 4, 9', for a message."""
    rows = list(rows)
    return f"row{'s' * (len(rows) > 1)} {listing(rows, show=str)}"


def refuse(cells: pd.Series, bad: Any, name: str, problem: str) -> None:
    """Raise for the first bad cell of a column, if there is one. `problem` continues "<the value> ..."."""
    found = cells[bad]
    if len(found):
        others = f" See also {rows_text(found.index[1:])}." if len(found) > 1 else ""
        value = str(found.iloc[0])[:80]
        raise InputError(f"{name}, row {found.index[0]}, column {cells.name!r}: {value!r} {problem}{others}")


def check_spellings(names: pd.Series, name: str) -> None:
    """Refuse names that differ only in letter case, spacing or punctuation: each would count as its own."""
    distinct = names.dropna().drop_duplicates().astype(str)
    keys = each_distinct(distinct, likeness)
    repeats = keys[keys.duplicated()]
    if len(repeats):
        alike = distinct[keys == repeats.iloc[0]]
        spellings = " and ".join(f"{text!r} (row {row})" for row, text in alike.iloc[:4].items())
        raise InputError(
            f"{name}, column {names.name!r}: {spellings} differ only in letter case, spacing or punctuation. "
            "Spell them alike if they are the same, or give them clearly different names."
        )
