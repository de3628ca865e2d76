"""Numbers and lists as a reader would write them."""

import math
from collections.abc import Iterable


def number(value: float, digits: int = 3) -> str:
    """Significant digits, with whole numbers in full and no exponent for anything of ordinary size."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞"
    if isinstance(value, int) or value.is_integer() or 10 ** (digits - 1) <= abs(value) < 1e12:
        text = f"{value:,.0f}"
    elif not 1e-7 <= abs(value) < 1e12:
        text = f"{value:.1e}"
    else:
        text = f"{value:.{digits - 1 - math.floor(math.log10(abs(value)))}f}"
    return text.replace("-", "−")


def fixed(value: float, decimals: int = 3) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def whole(value: float) -> str:
    return fixed(value, 0)


def tenths(value: float) -> str:
    return fixed(value, 1)


def percent(value: float) -> str:
    """Enough digits to tell a rate from 0% and from 100%."""
    nearest = min(abs(value), abs(1 - value))
    decimals = 1 if nearest == 0 or nearest >= 0.01 else min(-math.floor(math.log10(nearest)), 8)
    return f"{fixed(100 * value, decimals)}%"


def share(value: float) -> str:
    """Of rows or replicates, where further digits would mean nothing."""
    return f"{fixed(100 * value, 1)}%"


def chance(value: float) -> str:
    """A probability estimated from draws, which never reach certainty."""
    return "<1%" if value < 0.01 else ">99%" if value > 0.99 else f"{value:.0%}"


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or plural(one)}"


def plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return f"{word[:-1]}ies"
    return word if word.endswith("s") else f"{word}es" if word.endswith(("x", "ch", "sh")) else f"{word}s"


def listed(items: Iterable[object], limit: int = 6) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    names = [str(item) for item in items]
    if len(names) > limit:
        names = [*names[: limit - 1], f"{len(names) - limit + 1:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
