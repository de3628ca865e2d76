"""Result tables as CSV. Users' text stays text, in a spreadsheet and when we read it back."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from cohortwise.files import write_text

# Columns of these names are text whatever they hold: a unit can be called 007 or NA.
TEXT_COLUMNS = frozenset(
    (
        *("unit", "other", "label", "group", "period", "origin", "parameter", "predictor", "arm", "iso3", "area"),
        *("filter", "note", "fingerprint"),
    )
)
# A spreadsheet would run text that starts like a formula. An apostrophe in front stops it, and comes off on reading.
_FORMULA = re.compile(r"^(?!-[\d.]+$)(?='*[=+\-@\t\r])")
_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")


def to_csv(frame: pd.DataFrame, float_format: str | None = "%.10g") -> str:
    guarded = frame.rename(columns=lambda name: _FORMULA.sub("'", str(name)))
    for name in guarded.select_dtypes(exclude=["number", "bool"]):
        values = guarded[name].dropna().unique()
        guarded[name] = guarded[name].map({v: _FORMULA.sub("'", v) if isinstance(v, str) else v for v in values})
    return guarded.to_csv(index=False, float_format=float_format, lineterminator="\n")


def write_table(path: Path, frame: pd.DataFrame, fingerprint: str) -> None:
    """Every table names the locked table that it comes from."""
    write_text(path, to_csv(frame.assign(fingerprint=fingerprint)))


def write_tables(folder: Path, fingerprint: str, **frames: pd.DataFrame) -> None:
    """Into a study's `tables` folder, by name."""
    for name, frame in frames.items():
        write_table(folder / "tables" / f"{name}.csv", frame, fingerprint)


def read_table(path: Path, text: Iterable[str] = TEXT_COLUMNS) -> pd.DataFrame:
    """Without the fingerprint. Empty cells are NaN in numbers, and empty strings in the `text` columns."""
    types = {_FORMULA.sub("'", name): "str" for name in text}
    frame = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
    for name in frame:
        if pd.api.types.is_string_dtype(frame[name]) and frame[name].dtype != object:
            frame[name] = frame[name].fillna("").str.replace(_GUARD, "", regex=True)
    frame = frame.rename(columns=lambda name: _GUARD.sub("", name))
    return frame if "fingerprint" not in text else frame.drop(columns="fingerprint", errors="ignore")


def stack(frames: Iterable[pd.DataFrame], columns: Iterable[str]) -> pd.DataFrame:
    """The frames end to end, with `columns` first. They are there even if no frame has a row."""
    filled, first = [frame for frame in frames if len(frame)], list(columns)
    stacked = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
    return stacked.reindex(columns=[*first, *(name for name in stacked if name not in first)])
