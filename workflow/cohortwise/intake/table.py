"""Reading the columns that a study names from a CSV, TSV or Excel file, or from a DataFrame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.intake.body import split_rows
from cohortwise.intake.cells import FORMULA_ERROR, MISSING, check_spellings, each_distinct, refuse, tidy
from cohortwise.intake.header import find_header
from cohortwise.intake.limits import MAX_ROWS, check_size
from cohortwise.intake.numerals import Numerals, decimal_mark, usual_mark
from cohortwise.intake.sources import open_sheet
from cohortwise.intake.spellings import canonical_periods
from cohortwise.intake.where import unmatched_rows


@dataclass(frozen=True)
class Intake:
    """A table's data, and an account of every other row under its header. Rows are numbered as the user sees them."""

    frame: pd.DataFrame  # indexed by row number, with the columns named as they were asked for
    skipped: pd.DataFrame  # row, reason: blank rows, comments, footnotes and repeated headers
    unmatched: pd.DataFrame  # row, reason: data rows that `where` left out


def read_columns(
    source: Path | pd.DataFrame,
    *,
    labels: Sequence[str] = (),
    counts: Sequence[str] = (),
    numbers: Sequence[str] = (),
    either: Sequence[str] = (),
    periods: Sequence[str] = (),
    optional: Sequence[str] = (),
    where: Mapping[str, Sequence[str]] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Intake:
    """Read the named columns, or raise an `InputError` that names the row, the value and the mend.

    `labels` come back as text, `periods` as text in one spelling, `counts` as floats that hold whole numbers, `numbers`
    as floats, and `either` as floats or as text, whichever the column holds. A column listed twice is read as the first
    of periods, counts, labels, numbers and either. Columns in `optional` may be absent. `where` keeps the rows that
    have one of the given values in each of its columns, and the other rows are not validated.
    """
    where, decimal = where or {}, decimal_mark(decimal)
    kinds = dict.fromkeys([*labels, *periods, *counts, *numbers, *either, *optional], "either")
    for kind, columns in (("number", numbers), ("label", labels), ("count", counts), ("period", periods)):
        kinds.update(dict.fromkeys(columns, kind))
    wanted = list(dict.fromkeys([*kinds, *where]))
    required = [column for column in wanted if column not in optional or column in where]

    skipped: dict[int, str] = {}
    if isinstance(source, pd.DataFrame):
        name, separator = "The DataFrame", None
        raw = _frame_cells(source, wanted, required, name)
    else:
        name, found = Path(source).name, open_sheet(Path(source), required, sheet)
        separator, places = found.separator, found.header.locate(wanted, name)
        for column in counts:
            if row := found.merged.get(places.get(column, -1)):
                raise InputError(
                    f"{name}, row {row}, column {column!r}: one count is merged over several rows. "
                    "Unmerge the cell and give each row its own count."
                )
        raw, skipped = split_rows(found, places, labels, counts, name)
    if raw.empty:
        raise InputError(f"{name} has no rows of data under its header. Export the table again, with its rows.")

    cells = pd.DataFrame({column: [*map(tidy, raw[column].tolist())] for column in raw}, raw.index, dtype=object)
    cells = cells.reindex(columns=wanted, fill_value="").rename_axis("row")
    unmatched = unmatched_rows(cells, where, periods, name)
    frame = _interpret(cells.drop(index=list(unmatched)), kinds, name, decimal, separator)
    return Intake(frame, _account(skipped), _account(unmatched))


def _frame_cells(source: pd.DataFrame, wanted: Sequence[str], required: Sequence[str], name: str) -> pd.DataFrame:
    check_size(name, len(source), MAX_ROWS, "rows")
    levels = [level for level in source.index.names if level is not None and level not in source.columns]
    source = source.reset_index(levels) if levels else source
    places = find_header([list(source.columns)], required).locate(wanted, name)
    columns = {column: source.iloc[:, place].to_numpy(dtype=object) for column, place in places.items()}
    return pd.DataFrame(columns, range(1, len(source) + 1), dtype=object)


def _interpret(
    cells: pd.DataFrame, kinds: Mapping[str, str], name: str, decimal: str | None, separator: str | None
) -> pd.DataFrame:
    numerals = {
        column: Numerals.read(cells[column], is_count=kind == "count")
        for column, kind in kinds.items()
        if kind in ("count", "number", "either")
    }
    numerals = {column: read for column, read in numerals.items() if kinds[column] != "either" or read.mostly_numeric}
    usual = usual_mark(numerals.values(), separator)
    columns = {}
    for column, kind in kinds.items():
        if column in numerals:
            columns[column] = numerals[column].values(name, decimal, usual)
        elif kind == "period":
            columns[column] = canonical_periods(cells[column], name)
        else:
            columns[column] = (_labels if kind == "label" else _levels)(cells[column], name)
    return pd.DataFrame(columns, cells.index)


def _labels(cells: pd.Series, name: str) -> pd.Series:
    """Names and ids. Only an empty cell and a spreadsheet's #N/A are missing: NA is Namibia."""
    broken = each_distinct(cells, lambda cell: cell != "#N/A" and bool(FORMULA_ERROR.fullmatch(str(cell))), bool)
    refuse(cells, broken, name, "is a spreadsheet's error. Mend the formula, or empty the cell to leave the row out.")
    return each_distinct(cells, lambda cell: None if cell in ("", "#N/A") else str(cell)).astype("str")


def _levels(cells: pd.Series, name: str) -> pd.Series:
    """The values of a text predictor."""

    def level(cell: str | float) -> str | float:
        word = str(cell).lower()
        return "" if word in MISSING else word.title() if word in ("true", "false") else cell

    levels = _labels(each_distinct(cells, level), name)
    check_spellings(levels, name)
    return levels


def _account(reasons: Mapping[int, str]) -> pd.DataFrame:
    return pd.DataFrame(sorted(reasons.items()), columns=["row", "reason"]).astype({"row": "int64", "reason": "str"})
