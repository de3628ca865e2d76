"""One model's posterior predictive checks."""

import pandas as pd

from cohortwise.checks.predictive import (
    compare_statistics,
    rate_densities,
    replicate_statistics,
    row_predictions,
    statistics,
    tail_threshold,
)
from cohortwise.data.locked import Locked
from cohortwise.job import Job
from cohortwise.sampling.storage import load_fit
from cohortwise.seeds import generator
from cohortwise.tables import write_table


def run(job: Job) -> None:
    locked, better = Locked.load(job.folder), job.settings["better"]
    fit, design = load_fit(job.folder, job.settings["model"], locked), locked.design
    parts = dict.fromkeys(("statistics", "replicates", "rows", "densities"), pd.DataFrame())
    if fit.passed:
        rng = generator(job.settings["seed"], "ppc", fit.name)
        threshold = tail_threshold(design, better, job.settings["tail_rate"])
        observed = statistics(design, design.events[None], better, threshold).iloc[0]
        replicated = replicate_statistics(fit.model, fit.draws, rng, better, threshold)
        parts = {
            "statistics": compare_statistics(observed, replicated).assign(tail_rate=threshold),
            "replicates": replicated,
            "rows": row_predictions(fit.model, fit.draws, rng),
            "densities": rate_densities(fit.model, fit.draws, rng),
        }
    for part, frame in parts.items():
        write_table(job.folder / f"parts/{fit.name}/ppc_{part}.csv", frame, locked.fingerprint)
