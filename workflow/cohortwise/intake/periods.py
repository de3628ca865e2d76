"""Putting periods in time order, with the gaps between them."""

import calendar
import datetime as dt
import math
import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from cohortwise.errors import InputError
from cohortwise.intake.cells import listing
from cohortwise.intake.spellings import NUMBERED

_MEND = "Write every period in one form, such as 2020, 2019/20, 2020-Q1, 2020-01, 2020-01-31, or 1, 2, 3."
_PARTS_A_YEAR = {"H": 2, "Q": 4, "": 12}


def period_positions(labels: Sequence[str]) -> dict[str, int]:
    """Each distinct period's number of steps after the first, in time order: 2012, 2013, 2015 give 0, 1, 3.

    The labels are spelled as `read_columns` returns them. A step is the longest stretch of time that divides every
    gap, so surveys of 2000, 2005 and 2015 are also at 0, 1 and 3.
    """
    places = {label: _place(label) for label in dict.fromkeys(labels)}
    unknown = [label for label, place in places.items() if place is None]
    if unknown:
        raise InputError(f"Cannot tell where in time to put the period {listing(unknown)}. {_MEND}")
    known = {label: place for label, place in places.items() if place is not None}
    examples = {kind: label for label, (kind, _) in known.items()}
    if len(examples) > 1:
        raise InputError(f"The periods {listing(examples.values())} are of different kinds. {_MEND}")
    order = sorted(known, key=lambda label: known[label][1])
    times = [known[label][1] for label in order]
    for earlier, later in pairwise(order):
        if known[earlier] == known[later]:
            raise InputError(
                f"The periods {earlier!r} and {later!r} start together, so neither comes first. "
                "If one sums up others, delete its rows or keep the others with `where:`."
            )
    if "day" in examples:
        times = _days_or_months([dt.date.fromordinal(int(time)) for time in times])
    scale = math.lcm(*(time.denominator for time in times))
    offsets = [int((time - times[0]) * scale) for time in times]
    step = math.gcd(*offsets) or 1
    return {label: offset // step for label, offset in zip(order, offsets, strict=True)}


def _place(label: str) -> tuple[str, Fraction | int] | None:
    """A period's kind, and its start on that kind's own scale."""
    if re.fullmatch(r"-?\d+(\.\d+)?", label):
        number = Fraction(label)
        # 2020.1 could be a tenth of a year, a quarter, January or October.
        return None if number > 1000 and (4 * number).denominator > 1 else ("number", number)
    if found := re.fullmatch(r"(\d{4})[/-](\d{4})|(\d{4})/\d\d", label):
        start = int(found[1] or found[3])
        return ("number", start) if int(found[2] or start) >= start else None
    if found := re.fullmatch(r"(\d{4})(-\d{4})?-([HQ]?)(\d\d?)", label):
        parts, part = _PARTS_A_YEAR[found[3]], int(found[4])
        return (f"1/{parts} {bool(found[2])}", int(found[1]) * parts + part) if 1 <= part <= parts else None
    try:
        if found := re.fullmatch(r"(\d{4})-W(\d\d)", label):
            return "week", dt.date.fromisocalendar(int(found[1]), int(found[2]), 1).toordinal()
        if re.fullmatch(r"\d{4}-\d\d-\d\d", label):
            return "day", dt.date.fromisoformat(label).toordinal()
    except ValueError:
        return None
    if found := NUMBERED.fullmatch(label):
        before, sign = (found[1][:-1], -1) if found[1].endswith(" -") else (found[1], 1)  # Day -1, but Wave-1
        return f"{before}#{re.sub('^(st|nd|rd|th)', '', found[3])}", sign * int(found[2])
    return None


def _days_or_months(dates: list[dt.date]) -> list[Fraction | int]:
    """Count in months where the dates stand for months, quarters or years, whose lengths in days vary."""
    days = [date.toordinal() for date in dates]
    months = [12 * date.year + date.month for date in dates]
    gaps = [later - earlier for earlier, later in pairwise(days)]
    month_ends = all(date.day == calendar.monthrange(date.year, date.month)[1] for date in dates)
    if month_ends or len({date.day for date in dates}) == 1:
        return [*months]
    return [*months] if len(set(months)) == len(months) and min(gaps) >= 21 and math.gcd(*gaps) < 7 else [*days]
