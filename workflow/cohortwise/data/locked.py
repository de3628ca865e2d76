"""The locked table: the only data that later stages read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.arrays import Bools
from cohortwise.data.terms import Term, design_matrix, period_numbers, term_names
from cohortwise.design import Design
from cohortwise.seal import fingerprint, read_lock, write_lock
from cohortwise.tables import read_table, to_csv

HELD_OUT = "(held out)"


@dataclass(frozen=True)
class Locked:
    frame: pd.DataFrame  # under the source's own column names, by unit and then in time order
    columns: dict[str, str]  # by role
    terms: list[Term]
    periods: dict[str, int]  # each one's steps after the first

    @classmethod
    def load(cls, folder: Path) -> Locked:
        lock = read_lock(folder)
        meaning = lock["meaning"]
        text = [name for role, name in meaning["columns"].items() if role not in ("events", "trials")]
        text += [term["column"] for term in meaning["terms"] if "levels" in term]
        locked = cls(read_table(folder / "locked.csv", text), **meaning)
        locked.__dict__["fingerprint"] = lock["fingerprint"]  # as it was sealed, whatever writes CSV today
        return locked

    def save(self, folder: Path, **provenance: Any) -> None:
        write_lock(folder, self._csv, self._meaning, **provenance)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self._csv.encode(), self._meaning)

    @property
    def _meaning(self) -> dict[str, Any]:
        return {"columns": self.columns, "terms": self.terms, "periods": self.periods}

    @cached_property
    def _csv(self) -> str:
        """With each standardised predictor beside its own values, for readers of the file."""
        numbers = self.numbers
        scores = {f"{t['column']}_z": (numbers[t["column"]] - t["mean"]) / t["sd"] for t in self.terms if "sd" in t}
        added = {name: values.round(10) for name, values in scores.items() if name not in self.frame}
        return to_csv(pd.concat([self.frame, pd.DataFrame(added, self.frame.index)], axis=1), float_format=None)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Under fixed names: unit, label, group, period, step, events, trials and rate."""
        roles = {"label": self.columns["unit"]} | self.columns
        rows = pd.DataFrame({role: self.frame[roles[role]] for role in ("unit", "label", "events", "trials")})
        rows["label"] = rows["label"].where(rows["label"].fillna("") != "", rows["unit"])
        rows["group"] = self.frame[roles["group"]] if "group" in roles else ""
        rows["period"] = self.frame[roles["time"]] if "time" in roles else ""
        rows["step"] = rows["period"].map(self.periods) if self.periods else 0
        return rows.assign(rate=rows["events"] / rows["trials"])

    @property
    def numbers(self) -> pd.DataFrame:
        """The frame, with time as a number if it is a standardised predictor."""
        frame, time = self.frame.copy(), self.columns.get("time")
        if any(term["column"] == time and "sd" in term for term in self.terms):
            frame[time] = frame[time].map(period_numbers(self.periods))
        return frame

    @cached_property
    def held_out(self) -> Bools:
        return self.frame[HELD_OUT].to_numpy(bool) if HELD_OUT in self.frame else np.zeros(len(self.frame), bool)

    @cached_property
    def whole(self) -> Design:
        """Every row, held out or not."""
        rows = self.rows
        unit, units = pd.factorize(rows["unit"])
        groups = sorted(rows.loc[~self.held_out, "group"].unique())
        return Design(
            events=rows["events"].to_numpy(np.int64),
            trials=rows["trials"].to_numpy(np.int64),
            x=design_matrix(self.numbers, self.terms),
            columns=term_names(self.terms),
            unit=unit,
            units=units.to_numpy(object),
            unit_group=pd.Index(groups).get_indexer(rows.drop_duplicates("unit")["group"]).astype(np.int64),
            groups=tuple(groups),
            period=rows["step"].to_numpy(np.int64),
        )

    @cached_property
    def design(self) -> Design:
        """The rows to fit."""
        return self.whole.take(~self.held_out)
