"""Gather the models' predictive checks, and compare the models."""

import pandas as pd

from cohortwise.checks.comparison import compare_models
from cohortwise.checks.predictive import PPC_COLUMNS, calibration_by_size
from cohortwise.data.locked import Locked
from cohortwise.job import Job
from cohortwise.tables import read_table, stack, write_tables


def run(job: Job) -> None:
    locked = Locked.load(job.folder)

    def parts(name: str) -> dict[str, pd.DataFrame]:
        found = {model: read_table(job.folder / f"parts/{model}/{name}.csv") for model in job.settings["models"]}
        return {model: frame for model, frame in found.items() if len(frame)}

    pointwise = parts("loo")
    rows = (
        locked.rows[["unit", "period"]].join(each[["elpd", "pareto_k", "refitted"]]).assign(model=m)
        for m, each in pointwise.items()
    )
    write_tables(
        job.folder,
        locked.fingerprint,
        comparison=compare_models(pointwise),
        loo_rows=stack(rows, ["model"]),
        ppc=stack((each.assign(model=model) for model, each in parts("ppc_statistics").items()), PPC_COLUMNS),
        ppc_by_size=stack(
            (calibration_by_size(each).assign(model=model) for model, each in parts("ppc_rows").items()), ["model"]
        ),
    )
