"""Finished replicates, each in a file of its own, in a folder named for everything that determines them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cohortwise.data.locked import Locked
from cohortwise.files import check_format, digest, read_json, write_text
from cohortwise.models.model import Model, posterior_mean
from cohortwise.models.settings import ModelSettings
from cohortwise.recovery.series import Series
from cohortwise.sampling.storage import load_fit
from cohortwise.seeds import generator

REPLICATE_FORMAT = 1
Record = dict[str, Any]


@dataclass(frozen=True)
class Store:
    folder: Path
    series: Series
    fingerprint: str

    def read(self, number: int) -> Record | None:
        """None if the replicate is not there, or not whole."""
        path = self._path(number)
        try:
            record = read_json(path)
        except FileNotFoundError, ValueError:
            return None
        check_format(path, record["format"], REPLICATE_FORMAT)
        return record

    def write(self, record: Record) -> Record:
        record = {"format": REPLICATE_FORMAT, "fingerprint": self.fingerprint, **record}
        write_text(self._path(record["replicate"]), json.dumps(record) + "\n")
        return record

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:05}.json"


def open_store(folder: Path, locked: Locked, settings: dict[str, Any]) -> Store | None:
    """`settings` is from `studies.batches.series`. None if recovery has no truth, because the real fit failed."""
    name, seed = settings["model"]["name"], settings["seed"]
    if settings["kind"] == "recovery":
        fit = load_fit(folder, name, locked)
        if not fit.passed:
            return None
        # The unit-level means matter only if they are kept, but any change to them changes these too.
        series = Series(fit.model, seed, posterior_mean(fit.draws), settings["effects"], settings["parameterisation"])
        truth = [f"{value:.12g}" for value in fit.model.pack(series.truth or {})[0]]
    else:
        # Calibration holds on any design, and priors simulate hard tables: a sample of the units is enough.
        model, design = Model.of(ModelSettings(**settings["model"]), locked.design), locked.design
        chosen = generator(seed, "calibration units").permutation(len(design.units))[: settings["units"]]
        series = Series(
            model.on(design.take(np.isin(design.unit, chosen))),
            seed,
            None,
            parameterisation=settings["parameterisation"],
        )
        truth = None
    key = digest(locked.fingerprint, settings, truth)
    return Store(folder / "replicates" / settings["kind"] / name / key, series, locked.fingerprint)
