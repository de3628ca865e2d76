"""Numbers as people write them: decimal commas, thousands separators, accountants' minus signs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from cohortwise.errors import InputError
from cohortwise.intake.cells import MISSING, Cell, plain, refuse
from cohortwise.intake.limits import MAX_COUNT

_MARKS = {".": ".", "point": ".", ",": ",", "comma": ","}
_NO_COUNT = MISSING | {"."}
_NO_NUMBER = _NO_COUNT | {"-", "--", "..", "...", "?"}  # in place of a count, these may hide a zero or a small number
_SIMPLE = re.compile(r"-?[0-9]+\.[0-9]+")
_DRESSED = re.compile(r"([+(-]?) ?([$€£¥₹]?) ?(-?)(.*?) ?([%$€£¥₹]?)([)-]?)")
_MEND_MARK = 'Set `decimal: "."` or `decimal: ","` in the study (--decimal for `cohortwise init`).'


def _grammar(mark: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(rf"(?=[{mark}]?\d)({grouped}|\d*)(?:[{mark}](\d*))?([eE][+-]?\d+)?")


_GRAMMARS = (_grammar(".", ","), _grammar(",", "."))


class Reading(NamedTuple):
    """A cell's value under each decimal mark (NaN where it has none), and its percent or currency sign."""

    point: float
    comma: float
    symbol: str = ""


def _read(cell: Cell) -> Reading:
    if isinstance(cell, float):
        return Reading(cell, cell)
    if cell.isascii() and cell.isdigit():
        return Reading(float(cell), float(cell))
    if _SIMPLE.fullmatch(cell) and cell[-4:-3] != ".":
        return Reading(float(cell), np.nan)
    dressed = _DRESSED.fullmatch(plain(cell))
    signs = dressed[1] + dressed[3] + dressed[6] if dressed else ""
    if not dressed or signs not in ("", "+", "-", "()") or (signs == "()") != (dressed[1] == "("):
        return Reading(np.nan, np.nan)
    sign = -1 if signs in ("-", "()") else 1
    point, comma = (
        sign * float(f"{re.sub('[^0-9]', '', found[1])}.{found[2] or 0}{found[3] or ''}") if found else np.nan
        for found in (grammar.fullmatch(dressed[4]) if dressed[4].isascii() else None for grammar in _GRAMMARS)
    )
    return Reading(point, comma, dressed[2] + dressed[5])


@dataclass(frozen=True)
class Numerals:
    """A column of cells, each read under both decimal marks."""

    cells: pd.Series
    point: np.ndarray
    comma: np.ndarray
    symbol: np.ndarray
    missing: np.ndarray
    is_count: bool

    @classmethod
    def read(cls, cells: pd.Series, *, is_count: bool = False) -> Numerals:
        codes, distinct = pd.factorize(cells.to_numpy(dtype=object))
        point, comma, symbol = (np.array(part)[codes] for part in zip(*map(_read, distinct), strict=True))
        blanks = _NO_COUNT if is_count else _NO_NUMBER
        missing = np.array([isinstance(cell, str) and plain(cell).lower() in blanks for cell in distinct])
        return cls(cells, point, comma, symbol, missing[codes], is_count)

    @property
    def numeric(self) -> np.ndarray:
        return ~np.isnan(self.point) | ~np.isnan(self.comma)

    @property
    def mostly_numeric(self) -> bool:
        """Whether numbers make up half of the filled cells, or most of the distinct ones."""
        words = ~self.numeric & ~self.missing
        return bool(self.numeric.sum() >= words.sum()) or (
            self.cells[self.numeric].nunique() > self.cells[words].nunique()
        )

    def needing(self, mark: str) -> np.ndarray:
        """The cells that are numbers only if `mark` is the decimal mark."""
        return self.numeric & np.isnan(self.comma if mark == "." else self.point)

    @property
    def marks(self) -> set[str]:
        return {mark for mark in ".," if self.needing(mark).any()}

    def values(self, name: str, decimal: str | None, usual: str | None) -> pd.Series:
        """The numbers, under the `decimal` that the user set, else the column's own mark, else the table's `usual`."""
        self._refuse_words(name)
        mark = decimal or self._mark(name, usual)
        values = self.point if mark == "." else self.comma
        cause = f"`decimal` is {mark!r}" if decimal else f"other cells have {mark!r}"
        problem = f"has another decimal mark, where {cause}. Write all the numbers in one way."
        refuse(self.cells, self.numeric & np.isnan(values), name, problem)
        refuse(self.cells, np.isinf(values), name, "is not a finite number. Correct it or leave the cell empty.")
        if self.is_count:
            self._refuse_non_counts(values, name)
        elif len(set(symbols := self.symbol[self.numeric])) > 1:
            rarest = pd.Series(symbols).value_counts().index[-1]
            problem = "differs from the other cells in its percent or currency sign. Put all on one scale."
            refuse(self.cells, self.numeric & (self.symbol == rarest), name, problem)
        return pd.Series(values + 0.0, self.cells.index)

    def _mark(self, name: str, usual: str | None) -> str:
        if self.marks:
            return max(sorted(self.marks, reverse=True), key=lambda mark: self.needing(mark).sum())
        doubtful = self.numeric & (self.point != self.comma)
        if doubtful.any():
            # Among counts without a mark, 2.000 is more likely two thousand than two, whatever other columns do.
            as_decimals = (self.point < self.comma) if usual == "." else (self.comma < self.point)
            among_bare = (self.numeric & ~doubtful & (self.point >= (1 if self.is_count else 100))).any()
            if usual is None or (among_bare and as_decimals[doubtful].any()):
                first = doubtful.argmax()
                low, high = sorted((self.point[first], self.comma[first]), key=abs)
                refuse(self.cells, doubtful, name, f"could be {low:g} or {high:.0f}. {_MEND_MARK}")
        return usual or "."

    def _refuse_words(self, name: str) -> None:
        if self.is_count:
            problem = (
                "is not a count. If it stands for a suppressed count, enter the true one; if for none, enter 0. "
                "An empty cell leaves the row out, but leaving out the small counts biases the rates upwards."
            )
        else:
            problem = (
                "is not a number. Correct it, or empty the cell to leave the row out. "
                "If the column is a predictor whose values are labels, list it under `categorical:`."
            )
        refuse(self.cells, ~self.numeric & ~self.missing, name, problem)

    def _refuse_non_counts(self, values: np.ndarray, name: str) -> None:
        mend = "Use the column that holds the number of cases, not a percentage, rate or estimate."
        refuse(self.cells, self.numeric & (self.symbol != ""), name, f"is a percentage or an amount. {mend}")
        problem = "is negative. Enter the count, or empty the cell if this is a code for a missing value."
        refuse(self.cells, values < 0, name, problem)
        # Spreadsheet formulas leave rounding errors such as 7.000000000000001.
        refuse(self.cells, np.abs(values - values.round()) > 1e-9, name, f"is not a whole number. {mend}")
        refuse(self.cells, values > MAX_COUNT, name, f"is above the limit of {MAX_COUNT:,}. Split the row by period.")
        values.round(out=values)


def decimal_mark(decimal: str | None) -> str | None:
    """The study's `decimal` key as '.' or ','."""
    if decimal is not None and decimal not in _MARKS:
        raise InputError(f"`decimal` cannot be {decimal!r}. {_MEND_MARK}")
    return None if decimal is None else _MARKS[decimal]


def usual_mark(columns: Iterable[Numerals], separator: str | None) -> str | None:
    """The decimal mark that a table's numbers agree on. With none to go by, commas between cells imply points."""
    marks = {mark for column in columns for mark in column.marks}
    if not marks and separator == ",":
        return "."
    return marks.pop() if len(marks) == 1 else None
