"""Telling a table's data rows from the blank rows, notes and repeated headers among them."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.intake.cells import FORMULA_ERROR, rows_text, tidy
from cohortwise.intake.header import column_key
from cohortwise.intake.sources import Sheet

_NUMBER = re.compile(r"[<>≤≥=~+-]* ?\d[\d ,.']*%?")
_NOTE = re.compile(r"#(\s|#|$)|//|```|(data )?(foot)?(notes?|sources?)\s*:", re.IGNORECASE)
_PROSE = re.compile(r"^[#*†‡§©(\[]|:|\.$|(\S+\s+){5}")
_COMMENTED_OUT = re.compile(r"#(\s|[^\W\d])")


def split_rows(
    sheet: Sheet, places: Mapping[str, int], labels: Collection[str], counts: Collection[str], name: str
) -> tuple[pd.DataFrame, dict[int, str]]:
    """The wanted cells of the data rows, by row number, and the reason why each other row is not data."""
    header = sheet.header
    size, width = len(header.names), header.width
    positions = list(places.values())
    label_places = [places[column] for column in labels if column in places]
    # A row that starts in an ordinary way and has a digit in each count is data: only the rest need a closer look.
    probes = [places[column] for column in counts if column in places] or positions[:1]
    probes_in_header = {str(header.names[place]) for place in probes}
    kept: dict[int, list[Any]] = {}
    skipped: dict[int, str] = {}
    short, hashed, last_is_optional = [], [], False
    for number, row in enumerate(sheet.rows, header.position + 2):
        if len(row) != size or not _is_plain_data(row, probes, probes_in_header):
            texts = [cell if cell == "" else str(tidy(cell)) for cell in row]
            reason = _why_not_data(texts, sheet, positions, label_places, first=not kept)
            if reason:
                skipped[number] = reason
                continue
            if _COMMENTED_OUT.match(texts[0]) and not FORMULA_ERROR.fullmatch(texts[0]):
                hashed.append(number)
            elif len(row) > size and any(texts[width:]):
                raise InputError(
                    f"{name}, row {number} has {len(row)} cells and the header has {width}. "
                    f"Put quotation marks around any name or number that contains {sheet.separator!r}."
                )
            elif len(row) < width:
                short.append(number)
            last_is_optional |= len(row) >= width and not texts[width - 1]
            row = [*row, *[""] * (size - len(row))]
        else:
            last_is_optional |= row[width - 1] == ""
        kept[number] = [row[place] for place in positions]
    if short and not last_is_optional and 2 * len(short) < len(kept):
        raise InputError(
            f"{name}, {rows_text(short)}: fewer cells than the header's {width}, so values may be in the wrong "
            f"columns. Add the missing cells (an empty one is just its {sheet.separator!r})."
        )
    if 2 * len(hashed) < len(kept):  # otherwise the ids themselves start with '#'
        for number in hashed:
            del kept[number]
            skipped[number] = "comment or note"
    return pd.DataFrame(list(kept.values()), list(kept), list(places), dtype=object), skipped


def _is_plain_data(row: Sequence[Any], probes: Sequence[int], headings: Collection[str]) -> bool:
    first = row[0]
    if isinstance(first, str) and (not first or ":" in first or first[0] in "#/"):
        return False
    for place in probes:
        cell = row[place]
        if type(cell) is not float and not (isinstance(cell, str) and cell.isdigit() and cell not in headings):
            return False
    return True


def _why_not_data(
    texts: list[str], sheet: Sheet, positions: Sequence[int], label_places: Sequence[int], first: bool
) -> str | None:
    names = sheet.header.names
    filled = [place for place, text in enumerate(texts) if text]
    if not filled:
        return "blank row"
    opening = texts[filled[0]]
    has_numbers = any(_NUMBER.fullmatch(texts[place]) for place in filled)
    whole = has_numbers and len(texts) == len(names)  # such a row may start with an id like '# 12'
    if filled[0] == 0 and _NOTE.match(opening) and not (whole and opening[0] == "#"):
        return "comment or note"
    if all(place < len(texts) and column_key(texts[place]) == column_key(names[place]) for place in positions):
        return "repeated header"
    if has_numbers:
        return None
    if len(texts) < sheet.header.width:
        return "comment or note"
    if len(filled) == 1 and len(names) > 1 and (filled[0] not in label_places or _PROSE.search(opening)):
        return "comment or note"
    if first and label_places and all(texts[place] in ("", names[place]) for place in label_places):
        return "second header row"
    return None
