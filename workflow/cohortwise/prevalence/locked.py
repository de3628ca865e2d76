"""The locked data of a prevalence study: all that later stages read."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.files import sha256, write_text
from cohortwise.prevalence.panel import source_column
from cohortwise.seal import read_lock, write_lock
from cohortwise.tables import read_table, to_csv

_BESIDE = ("later", "panel")
_TEXT = ("survey_id", "iso3", "area", "country", "continent", "age_group")


@dataclass(frozen=True)
class Database:
    training: pd.DataFrame  # the surveys to fit, with their predictors: locked.csv
    later: pd.DataFrame  # the same for the surveys of the external test
    panel: pd.DataFrame  # predictors by country, area and year
    predictors: list[str]
    fingerprint: str = ""

    def save(self, folder: Path, **provenance: Any) -> str:
        """The fingerprint covers all three tables."""
        digests = {}
        for name in _BESIDE:
            text = to_csv(getattr(self, name))
            write_text(folder / f"locked_{name}.csv", text)
            digests[name] = hashlib.sha256(text.encode()).hexdigest()
        return write_lock(folder, to_csv(self.training), {"predictors": self.predictors, **digests}, **provenance)

    @classmethod
    def load(cls, folder: Path) -> Database:
        lock = read_lock(folder)
        predictors = lock["meaning"]["predictors"]
        paths = [folder / f"locked_{name}.csv" for name in _BESIDE]
        for name, path in zip(_BESIDE, paths, strict=True):
            if sha256(path) != lock["meaning"][name]:
                raise InputError(f"{path} was edited after locking. Make the change in its source, then delete it.")
        text = [*_TEXT, *map(source_column, predictors)]
        training, later, panel = (read_table(path, text) for path in (folder / "locked.csv", *paths))
        return cls(training, later, panel, predictors, lock["fingerprint"])
