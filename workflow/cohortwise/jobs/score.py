"""Score every model on the rows that one fold held out."""

import pandas as pd

from cohortwise.checks.forecast import carry_forward, predict_rows
from cohortwise.job import Job
from cohortwise.jobs.variants import ACCOUNT_COLUMNS, passed_fits
from cohortwise.seal import read_lock
from cohortwise.seeds import generator
from cohortwise.tables import stack, write_table

_ROW = ["unit", "period", "events", "trials"]


def run(job: Job) -> None:
    fold, scores = job.folder.name, {}
    account: list[pd.DataFrame] = []
    for locked, fit in passed_fits(job.folder, job.settings["models"], account, "fold"):
        held, fitted = locked.whole.take(locked.held_out), locked.rows[~locked.held_out]
        rows = locked.rows.loc[locked.held_out, _ROW].reset_index(drop=True)
        scores[fit.name] = rows.join(
            predict_rows(fit.model, fit.draws, held, generator(job.settings["seed"], fold, fit.name))
        )
    if scores and fold.startswith("future"):
        scores["last_rate"] = rows.join(carry_forward(locked.design, held))
        scores = {
            name: each.assign(origin=fitted.loc[fitted["step"].idxmax(), "period"]) for name, each in scores.items()
        }
    table = stack(
        (each.assign(fold=fold, model=name) for name, each in scores.items()), ["fold", "origin", "model", *_ROW]
    )
    fingerprint = read_lock(job.folder)["fingerprint"]
    write_table(job.folder / "scores.csv", table, fingerprint)
    write_table(job.folder / "account.csv", stack(account, ["fold", *ACCOUNT_COLUMNS]), fingerprint)
