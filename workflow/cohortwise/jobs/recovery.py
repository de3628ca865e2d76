"""Summarise the replicates of recovery, or of calibration."""

import pandas as pd

from cohortwise.data.locked import Locked
from cohortwise.job import Job
from cohortwise.jobs.replicates import finished
from cohortwise.recovery.store import open_store
from cohortwise.recovery.summary import RECOVERY_COLUMNS, REPLICATE_COLUMNS, summarise_calibration, summarise_recovery
from cohortwise.tables import stack, write_tables


def run(job: Job) -> None:
    locked, kind = Locked.load(job.folder), job.settings["kind"]
    records = {}
    for wanted in job.settings["wanted"]:
        if store := open_store(job.folder, locked, wanted["series"]):
            # Runs any replicate whose file was lost after its batch had finished.
            records[wanted["series"]["model"]["name"]] = list(finished(store, range(1, wanted["replicates"] + 1)))
    each = (pd.DataFrame(found, columns=REPLICATE_COLUMNS).assign(model=model) for model, found in records.items())
    tables = {f"{kind}_replicates": stack(each, ["model", *REPLICATE_COLUMNS])}
    if kind == "recovery":
        tables[kind] = stack(
            (summarise_recovery(found).assign(model=m) for m, found in records.items()), RECOVERY_COLUMNS
        )
    else:
        summaries = {model: summarise_calibration(found) for model, found in records.items()}
        for place, name in enumerate((kind, "calibration_ecdf")):
            tables[name] = stack((pair[place].assign(model=m) for m, pair in summaries.items()), ["model", "parameter"])
    write_tables(job.folder, locked.fingerprint, **tables)
