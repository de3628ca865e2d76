"""Fits as NetCDF files in ArviZ's layout."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from cohortwise.arrays import Floats
from cohortwise.data.locked import Locked
from cohortwise.errors import InputError
from cohortwise.files import atomic, check_format
from cohortwise.models.model import Model, count
from cohortwise.models.settings import ModelSettings
from cohortwise.sampling.gate import Diagnostics
from cohortwise.sampling.result import Fit

FIT_FORMAT = 1
_DIMENSIONS = {
    "beta": ("coefficient",),
    "phi_group": ("group",),
    "u": ("unit",),
    "rate": ("unit",),
    "log_phi_unit": ("unit",),
    "last_shock": ("unit",),
    "path": ("unit", "step"),
}
# A larger pointwise log likelihood is left out of the file. `Model.log_likelihood` computes it at any size.
_MOST_POINTWISE_VALUES = 10_000_000


def to_datatree(fit: Fit, *, pointwise: bool = True) -> xr.DataTree:
    """Draws that failed the gate go in the group `rejected`, so that no tool takes them for a posterior."""
    model, design = fit.model, fit.model.design
    labels = {"coefficient": design.columns[1:], "group": design.groups[1:], "unit": design.units}

    def group(variables: dict[str, Floats], dimensions: dict[str, Any]) -> xr.Dataset:
        dataset = xr.Dataset({name: (("chain", "draw", *dimensions.get(name, ())), v) for name, v in variables.items()})
        return dataset.assign_coords(
            {d: np.array(labels[d], object) if d in labels else np.arange(n) for d, n in dataset.sizes.items()}
        )

    draws = {name: fit.by_chain(values) for name, values in fit.sampled.items()}
    statistics: dict[str, Any] = {
        name: v.astype(bool) if name == "diverging" else v for name, v in fit.statistics.items()
    }
    groups = {
        "posterior" if fit.passed else "rejected": group(draws, _DIMENSIONS),
        "sample_stats": group(statistics, {}),
        "observed_data": xr.Dataset({"events": ("row", design.events)}),
        "constant_data": xr.Dataset({"trials": ("row", design.trials)}),
    }
    if pointwise and fit.passed and count(fit.draws) * len(design) <= _MOST_POINTWISE_VALUES:
        values = np.hstack([part.log_likelihood(some) for part, some in model.by_rows(fit.draws)])
        groups["log_likelihood"] = group({"events": fit.by_chain(values)}, {"events": ("row",)}).astype("float32")
    return xr.DataTree.from_dict(groups)


def write_netcdf(path: Path, tree: xr.DataTree, fingerprint: str, **record: Any) -> None:
    """`record` is kept as JSON in the attribute `cohortwise`."""
    tree.attrs = {"format": FIT_FORMAT, "fingerprint": fingerprint, "cohortwise": json.dumps(record)}
    # In memory first: HDF5 can crash, rather than raise, when the disk fills under it.
    content = tree.to_netcdf(engine="h5netcdf")
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def read_record(path: Path, tree: xr.DataTree, fingerprint: str) -> dict[str, Any]:
    check_format(path, tree.attrs.get("format"), FIT_FORMAT)
    if tree.attrs["fingerprint"] != fingerprint:
        raise InputError(f"{path} was fitted to another locked table. Run the study again, or delete the file first.")
    return json.loads(tree.attrs["cohortwise"])


def save_fit(path: Path, fit: Fit, fingerprint: str, *, pointwise: bool = True) -> None:
    write_netcdf(
        path,
        to_datatree(fit, pointwise=pointwise),
        fingerprint,
        model=fit.model.settings.model_dump(),
        chains=fit.chains,
        diagnostics=asdict(fit.diagnostics),
        passed=fit.passed,
        attempts=fit.attempts,
        cpu_seconds=fit.cpu_seconds,
    )


def load_fit(folder: Path, model: str, locked: Locked) -> Fit:
    path = folder / "fits" / f"{model}.nc"
    with xr.open_datatree(path, engine="h5netcdf") as tree:
        record = read_record(path, tree, locked.fingerprint)
        draws = tree["posterior" if record["passed"] else "rejected"].data_vars
        return Fit(
            model=Model(ModelSettings(**record.pop("model")), locked.design),
            sampled={str(name): v.to_numpy().reshape(-1, *v.shape[2:]) for name, v in draws.items()},
            statistics={str(name): v.to_numpy() for name, v in tree["sample_stats"].data_vars.items()},
            diagnostics=Diagnostics(**record.pop("diagnostics")),
            **record,
        )
