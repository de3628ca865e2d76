"""A table as the models see it: arrays, with the rows of each unit together."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cohortwise.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Design:
    events: Ints
    trials: Ints
    x: Floats  # rows by columns; the first column is the intercept
    columns: tuple[str, ...]
    unit: Ints  # each row's place in `units`; never decreases
    units: NDArray[np.object_]
    unit_group: Ints  # each unit's place in `groups`; all zero when the table has no groups
    groups: tuple[str, ...]
    period: Ints  # each row's steps after the table's first period

    def __len__(self) -> int:
        return len(self.events)

    @property
    def rates(self) -> Floats:
        return self.events / self.trials

    @property
    def periods(self) -> int:
        return int(self.period.max()) + 1

    @cached_property
    def unit_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.unit, prepend=-1))

    @cached_property
    def unit_places(self) -> dict[str, int]:
        return {unit: place for place, unit in enumerate(self.units)}

    @cached_property
    def unit_rows(self) -> Ints:
        return np.bincount(self.unit)

    def by_unit(self, values: NDArray, axis: int = 0) -> NDArray:
        """Sum over each unit's rows, which lie along `axis`."""
        return np.add.reduceat(values, self.unit_starts, axis=axis)

    def take(self, keep: Bools | Ints | slice) -> Design:
        """Some rows, in their order, and only the units that they belong to."""
        kept, unit = np.unique(self.unit[keep], return_inverse=True)
        return replace(
            self,
            events=self.events[keep],
            trials=self.trials[keep],
            x=self.x[keep],
            unit=unit,
            units=self.units[kept],
            unit_group=self.unit_group[kept],
            period=self.period[keep],
        )

    def unit_blocks(self, rows: int) -> list[slice]:
        """Slices of about this many rows that split no unit, for work that must not hold all draws of all rows."""
        starts = self.unit_starts[np.unique(self.unit_starts // max(rows, 1), return_index=True)[1]]
        return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], len(self)], strict=True)]
