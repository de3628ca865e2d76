"""Finding the header among a table's first rows, and the wanted columns in it."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cohortwise.errors import InputError
from cohortwise.intake.cells import listing, plain, tidy


def column_key(name: Any) -> str:
    """The same for 'Mean Age', 'mean_age' and 'mean.age'."""
    return re.sub(r"(?<!\d)[ _.-]+|[ _.-]+(?=[^\d _.-])", "", plain(str(tidy(name))).casefold())


@dataclass(frozen=True)
class Header:
    """The row most likely to be the header."""

    position: int
    names: list[str]
    absent: list[str]  # required columns that it lacks

    @property
    def width(self) -> int:
        """The number of columns up to the last one that has a name."""
        return max((place + 1 for place, name in enumerate(self.names) if name), default=0)

    @property
    def merit(self) -> tuple[int, int]:
        """Greater for a better header: one with more of the required columns, then one with more names."""
        return -len(self.absent), sum(map(bool, self.names))

    def locate(self, wanted: Sequence[str], name: str) -> dict[str, int]:
        """The position of each wanted column that is there. A column spelled exactly as asked wins."""
        if self.absent:
            raise InputError(self._absence(name))
        keys = [column_key(found) for found in self.names]
        places = {}
        for column in wanted:
            text, key = tidy(column), column_key(column)
            matches = [place for place, found in enumerate(self.names) if found == text]
            matches = matches or [place for place, found in enumerate(keys) if found == key]
            if len(matches) > 1:
                numbers = listing([place + 1 for place in matches])
                raise InputError(f"{name}: columns {numbers} are all called {column!r}. Give each its own name.")
            if matches:
                places[column] = matches[0]
        return places

    def _absence(self, name: str) -> str:
        found = {column_key(column): column for column in self.names if column}
        if not found:
            return f"{name} is empty. Export the table again, with a header row and the data under it."
        lacks = []
        for column in self.absent:
            nearest = difflib.get_close_matches(column_key(column), found, n=1, cutoff=0.5)
            lacks.append(f"{column!r} (the nearest is {found[nearest[0]]!r})" if nearest else repr(column))
        return (
            f"{name} has no column {' or '.join(lacks)}. Its columns are {listing(found.values(), limit=40)}. "
            "Name one of those, or mend the header: one row, with a name for each column."
        )


def find_header(rows: Sequence[Sequence[Any]], required: Sequence[str]) -> Header:
    """The first row that holds every required column or, failing that, the one that comes closest."""
    required_keys = {column: column_key(column) for column in required}
    candidates = []
    for position, row in enumerate(rows):
        names = [str(tidy(cell)) for cell in row]
        keys = set(map(column_key, names))
        header = Header(position, names, [column for column, key in required_keys.items() if key not in keys])
        if not header.absent:
            return header
        candidates.append(header)
    # Counting only up to three names keeps a data row from beating a header that has an unnamed column.
    return max(candidates, key=lambda h: (h.merit[0], min(h.merit[1], 3)), default=Header(0, [], list(required)))
