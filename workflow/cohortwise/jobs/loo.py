"""One model's pointwise terms of DIC and leave-one-out elpd."""

import pandas as pd

from cohortwise.checks.loo import pointwise
from cohortwise.data.locked import Locked
from cohortwise.job import Job
from cohortwise.sampling.storage import load_fit
from cohortwise.tables import write_table


def run(job: Job) -> None:
    locked = Locked.load(job.folder)
    fit = load_fit(job.folder, job.settings["model"], locked)
    rows = pointwise(fit, job.settings["seed"], job.settings["max_refits"], job.cores) if fit.passed else pd.DataFrame()
    write_table(job.outputs[0], rows, locked.fingerprint)
