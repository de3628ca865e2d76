"""A study's tables, and its own words for things, as the sections of its report see them."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cohortwise.data.locked import Locked
from cohortwise.models.catalogue import FORMS
from cohortwise.report.wording import capital, plural
from cohortwise.seal import read_lock
from cohortwise.tables import read_table


class Words(NamedTuple):
    unit: str
    units: str
    events: str
    trials: str
    rate: str
    group: str
    period: str


class Results:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder, self.settings = folder, settings
        self.locked, self.lock = Locked.load(folder), read_lock(folder)
        self._tables = {name: read_table(folder / "tables" / f"{name}.csv") for name in settings["tables"]}

    def __getitem__(self, table: str) -> pd.DataFrame:
        return self._tables[table]

    def has(self, table: str) -> bool:
        """Only the tables that this run made count, whatever an earlier configuration left in the folder."""
        return len(self._tables.get(table, ())) > 0

    def of(self, table: str, model: str) -> pd.DataFrame:
        return self[table][self[table]["model"] == model]

    @cached_property
    def words(self) -> Words:
        names = {role: name.replace("_", " ") for role, name in self.locked.columns.items()}
        given = {key: word for key, word in self.settings["words"].items() if word}
        unit = given.get("unit", names["unit"])
        events = given.get("events", names["events"])
        usual = Words(
            unit,
            plural(unit),
            events,
            names["trials"],
            f"rate of {events}",
            names.get("group", "group"),
            names.get("time", "period"),
        )
        return usual._replace(**given)

    @cached_property
    def unit_names(self) -> dict[str, str]:
        """Full names where the study has them, unless two units would share one."""
        names = self.locked.rows.groupby("unit")["label"].last()
        return {
            unit: f"{name} ({unit})" if shared else name
            for (unit, name), shared in zip(names.items(), names.duplicated(keep=False), strict=True)
        }

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """With models, parameters and units as a reader knows them."""
        renames = {
            "model": model_label,
            "parameter": self.parameter_label,
            "unit": lambda unit: self.unit_names.get(unit, unit),
        }
        return table.assign(
            **{column: table[column].map(rename) for column, rename in renames.items() if column in table}
        )

    def parameter_label(self, name: str) -> str:
        words = self.words
        labels = {self.locked.columns.get("group"): capital(words.group), "rate": "Rate", "phi_group": "Precision"}
        labels |= self.settings["labels"]
        own = {
            "intercept": "Intercept",
            "phi": "Precision (phi)",
            "sigma_u": f"SD of {words.unit} effects (sigma_u)",
            "lambda": "Precision by level (lambda)",
            "tau": "SD of log precision (tau)",
            "rho": "Persistence (rho)",
            "omega": "Step size (omega)",
            "kappa": "Jumpiness (kappa)",
            "log_likelihood": "Log likelihood",
        }
        for column, label in labels.items():
            if name.startswith(f"{column}[") and name.endswith("]"):
                return f"{label}: {name[len(column or '') + 1 : -1]}"
        return own.get(name) or labels.get(name) or name


def model_label(model: str) -> str:
    return FORMS[model].label if model in FORMS else {"last_rate": "Last rate"}.get(model, model)
