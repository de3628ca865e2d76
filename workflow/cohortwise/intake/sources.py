"""Opening a delimited file, a workbook or a DataFrame as a header and the rows under it."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from cohortwise.errors import InputError
from cohortwise.intake.cells import listing
from cohortwise.intake.header import Header, column_key, find_header
from cohortwise.intake.limits import MAX_BYTES, MAX_ROWS, MAX_TITLE_ROWS, check_size

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SEPARATORS = ",;\t|"
# A table has too few letters to tell one code page from another, so only the commonest is a candidate.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]


@dataclass(frozen=True)
class Sheet:
    """A file's table before any cell is interpreted."""

    header: Header
    rows: Iterable[Sequence[Any]]  # those under the header
    separator: str | None = None
    merged: dict[int, int] = field(default_factory=dict)  # column position -> first row of a merge down the data


def open_sheet(path: Path, required: Sequence[str], sheet: str | None) -> Sheet:
    """The table of a file that holds the required columns, or the nearest thing to it."""
    try:
        size = path.stat().st_size
        check_size(path.name, size, MAX_BYTES, "bytes")
        if size and path.suffix.lower() in WORKBOOKS:
            return _workbook(path, required, sheet)
        if size and sheet is not None:
            raise InputError(f"{path.name} is not a workbook, so it has no sheet {sheet!r}. Leave `sheet` out.")
        return _delimited(path, required)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the table's path.") from error


def _delimited(path: Path, required: Sequence[str]) -> Sheet:
    content = path.read_bytes()
    found = chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=ENCODINGS, no_match_encoding=None)
    if found["encoding"] is None:
        raise InputError(f"{path.name} is not readable as text. Save the table as CSV UTF-8, or as .xlsx.")
    lines = io.StringIO(content.decode(found["encoding"]), newline=None).readlines()
    check_size(path.name, len(lines) - 1, MAX_ROWS, "rows")
    headers = {mark: find_header(_first_records(lines, mark), required) for mark in SEPARATORS}
    separator = max(headers, key=lambda mark: headers[mark].merit)
    header = headers[separator]
    return Sheet(header, islice(_records(lines, separator, path.name), header.position + 1, None), separator)


def _first_records(lines: list[str], separator: str) -> list[list[str]]:
    top = [line[: csv.field_size_limit() // 2] for line in lines[: MAX_TITLE_ROWS + 1]]
    records: list[list[str]] = []
    try:
        records.extend(csv.reader(top, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # an open quote: reading with the right separator reports it
        return records
    return records


def _records(lines: list[str], separator: str, name: str) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for record in reader:
            if reader.line_num > start + 1:  # a cell with line breaks, or a stray quote that swallows rows
                next(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            start = reader.line_num
            yield record
    except csv.Error as error:
        raise InputError(
            f'{name}, line {start + 1}: a quotation mark (") is never closed, or a cell is far too long. '
            "Close the quotation or delete the mark."
        ) from error


def _workbook(path: Path, required: Sequence[str], sheet: str | None) -> Sheet:
    try:
        with CalamineWorkbook.from_path(path) as book:
            merges = path.suffix.lower() in {".xlsx", ".xlsm", ".xls"}
            names = _sheet_names(book, sheet, path.name)
            pages = {name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in names}
    except CalamineError as error:
        raise InputError(
            f"{path.name} cannot be opened as a workbook ({error}). Save it again as .xlsx or CSV, with no password."
        ) from error
    spans = {name: _spans(page) if merges else [] for name, page in pages.items()}
    headers = {name: find_header(_grid(pages[name], spans[name], MAX_TITLE_ROWS + 1), required) for name in names}
    holders = [name for name in names if not headers[name].absent]
    if len(holders) > 1:
        raise InputError(
            f"{path.name}: the sheets {listing(holders)} all have these columns. "
            "Choose one with `sheet:` in the study (--sheet for `cohortwise init`)."
        )
    chosen = max(names, key=lambda name: headers[name].merit)
    header = headers[chosen]
    if not holders and len(names) > 1:
        header.locate(required, f"{path.name} has the sheets {listing(names)}. The closest, {chosen!r},")
    check_size(path.name, pages[chosen].height - 1, MAX_ROWS, "rows")
    merged = {column: top + 1 for column, top, _ in spans[chosen] if top > header.position}
    return Sheet(header, _grid(pages[chosen], spans[chosen])[header.position + 1 :], merged=merged)


def _sheet_names(book: CalamineWorkbook, sheet: str | None, name: str) -> list[str]:
    """The sheet asked for or, if none was, those that the user can see."""
    sheets = [page for page in book.sheets_metadata if page.typ == SheetTypeEnum.WorkSheet]
    if sheet is None:
        names = [page.name for page in sheets if page.visible == SheetVisibleEnum.Visible]
    else:
        names = [page.name for page in sheets if page.name == sheet]
        names = names or [page.name for page in sheets if column_key(page.name) == column_key(sheet)]
    if not names:
        asked = "visible sheet of data" if sheet is None else f"sheet {sheet!r}"
        present = listing([page.name for page in sheets], limit=40)
        raise InputError(f"{name} has no {asked}. Set `sheet` to one of {present}.")
    return names


def _spans(page: CalamineSheet) -> list[tuple[int, int, int]]:
    """Column, first row and last row of the cells that are merged downwards."""
    return [(left, top, bottom) for (top, left), (bottom, _) in page.merged_cell_ranges if bottom > top]


def _grid(page: CalamineSheet, spans: list[tuple[int, int, int]], limit: int | None = None) -> list[list[Any]]:
    """A sheet's rows from row 1 on, with a merged cell's value in each row that it covers."""
    stored = page.to_python(skip_empty_area=False, nrows=limit, preserve_errors=True)
    rows = [[cell.value if type(cell) is CellError else cell for cell in row] for row in stored]
    for column, top, bottom in spans:
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row):
                row[column] = rows[top][column]
    return rows
