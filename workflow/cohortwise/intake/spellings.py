"""Bringing periods to one spelling: 2020, 2019-2020, 2020-H1, 2020-Q1, 2020-01, 2020-W05, 2020-01-31 or Wave 2."""

import datetime as dt
import re
from collections.abc import Callable, Iterable
from decimal import Decimal

import pandas as pd

from cohortwise.intake.cells import MISSING, each_distinct, likeness, plain, refuse

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {month[:length]: n for n, month in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
_YEAR = r"(?:1[89]|2[01])\d\d"
_GAP = r"[ ,./_-]*"
_CLOCK = re.compile(r"[t ]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m|z|utc|[+-]\d\d:?\d\d)?$")
_PART = r"(?P<kind>q|qtr|quarter|h|half|w|wk|week|m) ?(?P<part>\d\d?)"
_OF_YEAR = rf"(?:fy ?)?(?P<year>{_YEAR})(?:[/-](?P<end>\d\d|{_YEAR}))?"
_PARTS = (re.compile(_OF_YEAR + _GAP + _PART), re.compile(_PART + r"[ ,./_-]+" + _OF_YEAR))
_YEAR_AND_TWO = re.compile(rf"({_YEAR})( ?[/-] ?|)(\d\d)")
_YEAR_LAST = re.compile(rf"(\d\d?)([./-]) ?(\d\d?)\2 ?({_YEAR}|\d\d)")
NUMBERED = re.compile(r"(\D*?)(\d{1,9})(\D*)")


def canonical_periods(cells: pd.Series, name: str) -> pd.Series:
    """A column of periods in one spelling. What is no period, such as 'Total', stays as it is for later checks."""
    texts = each_distinct(cells, lambda cell: _CLOCK.sub("", plain(str(cell)).lower()))
    distinct = texts.unique().tolist()

    def stop(bad: Callable[[str], object], problem: str) -> None:
        refuse(cells, each_distinct(texts, lambda text: bool(bad(text)), bool), name, problem)

    numbers = {text for text in distinct if text[:1].isdigit()}
    if all(re.fullmatch(r"[2-5][ ,.]?\d[ ,.]?\d{3}(\.\d+)?", text) for text in numbers):
        problem = "looks like a spreadsheet's serial number for a date. Format the column as dates, such as 2024-01-31."
        stop(numbers.__contains__, problem)
    day_first = _day_first(distinct)
    if day_first is None:
        stop(_YEAR_LAST.fullmatch, "can be read as more than one date. Write the dates year first, as 2024-01-31.")
    pairs = _meaning_of_pairs(distinct)
    spelled = {text: _spell(text, bool(day_first), pairs) for text in distinct}
    stop(lambda text: spelled[text] == "", "is not a date of the calendar. Correct it, in the form 2024-01-31.")

    frames: dict[tuple[str, str], tuple[str, str]] = {}  # 'wave 2' follows the spelling of an earlier 'Wave 1'
    result: dict[str, str | None] = {}
    for row, text in texts.reset_index(drop=True).drop_duplicates().items():
        original = plain(str(cells.iloc[row]))
        if text in MISSING:
            result[text] = None
        elif spelled[text] is None and (found := NUMBERED.fullmatch(original)):
            before, after = frames.setdefault((likeness(found[1]), likeness(found[3])), (found[1], found[3]))
            result[text] = f"{before}{int(found[2])}{after}"
        else:
            result[text] = spelled[text] or original
    return each_distinct(texts, result.get).astype("str")


def _day_first(texts: Iterable[str]) -> bool | None:
    """Whether dates that end in the year start with the day. None if the column leaves that open."""
    dates = [found for text in texts if (found := _YEAR_LAST.fullmatch(text))]
    days_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
    months_first = any(int(date[3]) > 12 for date in dates)
    if days_first and any(len(date[4]) == 2 and date[2] != "." for date in dates):
        return None  # 20/01/15 may start with the year
    if days_first == months_first:
        return True if all(int(date[1]) == int(date[3]) for date in dates) else None
    return days_first


def _meaning_of_pairs(texts: Iterable[str]) -> str:
    """What the 12 of 2011-12 or 201112 is throughout a column: an 'end' year, a 'month' or a 'week'."""
    pairs = [found for text in texts if (found := _YEAR_AND_TWO.fullmatch(text))]
    spans = {_end_year(pair[1], pair[3]) - int(pair[1]) for pair in pairs}
    months = all(1 <= int(pair[3]) <= 12 for pair in pairs)
    if months and (len(pairs) == 1 or len(spans) > 1):
        return "end" if spans == {1} and "/" in pairs[0][2] else "month"
    one_end_a_year = len({pair[1] for pair in pairs}) == len({(pair[1], pair[3]) for pair in pairs})
    if one_end_a_year and all(1 <= span <= 10 for span in spans):
        return "end"
    return "month" if months else "week"


def _end_year(start: str, end: str) -> int:
    return int(end) if len(end) == 4 else int(start) + (int(end) - int(start)) % 100


def _full_year(year: str) -> int:
    return int(year) if len(year) == 4 else dt.datetime.strptime(year, "%y").year


def _date(year: str, month: str | int, day: str | None = None) -> str:
    """A day or a month in ISO form, or the empty text if the calendar has none such."""
    try:
        return dt.date(_full_year(year), int(month), int(day or 1)).isoformat()[: 10 if day else 7]
    except ValueError, OverflowError:
        return ""


def _spell(text: str, day_first: bool, pairs: str) -> str | None:
    if found := _YEAR_AND_TWO.fullmatch(text):
        year, two = found[1], found[3]
        if pairs == "end":
            return f"{year}-{_end_year(year, two)}"
        return _date(year, two) if pairs == "month" else f"{year}-W{two}"
    if found := re.fullmatch(rf"(?:fy ?)?({_YEAR}) ?(?:[/_-]|to) ?(?:fy ?)?({_YEAR})|fy ?({_YEAR})[/-](\d\d)", text):
        start = found[1] or found[3]
        return f"{start}-{_end_year(start, found[2] or found[4])}"
    if found := _PARTS[0].fullmatch(text) or _PARTS[1].fullmatch(text):
        year, kind, part = found["year"], found["kind"][0].upper(), int(found["part"])
        if kind == "M":
            return None if found["end"] else _date(year, part)
        year += f"-{_end_year(year, found['end'])}" if found["end"] else ""
        return f"{year}-W{part:02}" if kind == "W" else f"{year}-{kind}{part}"
    return _spell_number(text) or _spell_date(text, day_first)


def _spell_number(text: str) -> str | None:
    if re.fullmatch(rf"{_YEAR}[01]\d[0-3]\d|\d\d?\.{_YEAR}", text):
        return None  # 20240131 and 01.2024 are dates
    if re.fullmatch(r"(1[ ,.']9|2[ ,.'][01])\d\d([.,]0+)?", text):  # a year under a format with thousands separators
        return text[0] + text[2:5]
    if re.fullmatch(r"-?\d{1,15}([.,]\d{1,15})?(e[+-]?\d\d?)?", text):
        return f"{Decimal(text.replace(',', '.')).normalize():f}"
    return None


def _spell_date(text: str, day_first: bool) -> str | None:
    if found := _YEAR_LAST.fullmatch(text):
        return _date(found[4], found[3], found[1]) if day_first else _date(found[4], found[1], found[3])
    if found := re.fullmatch(rf"({_YEAR})(\d\d)(\d\d)", text):
        return _date(*found.groups())
    if found := re.fullmatch(rf"({_YEAR})[./年-] ?(\d\d?)(?:[./月-] ?(\d\d?))?[.月日]?", text):
        return _date(*found.groups())
    if found := re.fullmatch(rf"(\d\d?)[./-]({_YEAR})", text):
        return _date(found[2], found[1])
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    months = [_MONTHS[word] for word in words if word in _MONTHS]
    digits = [word for word in words if word.isdecimal()]
    if len(months) == 1 and len(digits) == len(words) - 1 and len(digits) in (1, 2):
        year = digits.pop(0 if len(digits[0]) == 4 else -1)
        # Spreadsheets write January 2020 as Jan-20, but 'Jan 20' may as well be a day.
        if len(year) == 4 or (len(year) == 2 and words[-1] == year and (digits or text[-3] in "-'")):
            return _date(year, months[0], *digits)
    return None
