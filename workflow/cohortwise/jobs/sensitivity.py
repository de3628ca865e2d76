"""Set the sensitivity arms beside the main analysis, on its scales."""

import pandas as pd

from cohortwise.checks.sensitivity import against_main, on_scale_of
from cohortwise.data.locked import Locked
from cohortwise.job import Job
from cohortwise.jobs.variants import ACCOUNT_COLUMNS, passed_fits
from cohortwise.tables import read_table, stack, write_tables

_COLUMNS = ["arm", "model", "parameter", "mean", "sd", "lower", "upper"]


def run(job: Job) -> None:
    locked, models = Locked.load(job.folder), job.settings["models"]
    main = read_table(job.folder / "tables/posterior.csv")
    account: list[pd.DataFrame] = []
    estimates = [main[main["model"].isin(models)].assign(arm="main")]
    for arm in job.settings["arms"]:
        for own, fit in passed_fits(job.folder / "arms" / arm, models, account, "arm"):
            estimates.append(on_scale_of(fit, own.terms, locked.terms).assign(arm=arm))
    write_tables(
        job.folder,
        locked.fingerprint,
        sensitivity=against_main(stack(estimates, _COLUMNS)[_COLUMNS], main),
        sensitivity_fits=stack(account, ["arm", *ACCOUNT_COLUMNS]),
    )
