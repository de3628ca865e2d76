"""Describe the locked table, and what the priors expect of it."""

from cohortwise.checks.explore import collinearity, coverage
from cohortwise.checks.predictive import compare_statistics, replicate_statistics, statistics, tail_threshold
from cohortwise.data.locked import Locked
from cohortwise.job import Job
from cohortwise.models.model import Model
from cohortwise.models.settings import ModelSettings
from cohortwise.models.simulation import draw_prior
from cohortwise.seeds import generator
from cohortwise.tables import stack, write_table, write_tables

_BATCHES, _BATCH = 20, 50


def run(job: Job) -> None:
    locked, better = Locked.load(job.folder), job.settings["better"]
    design = locked.design
    correlations, vif = collinearity(design, [term["column"] for term in locked.terms if "sd" in term])
    threshold = tail_threshold(design, better, job.settings["tail_rate"])
    observed = statistics(design, design.events[None], better, threshold).iloc[0]
    checks, replicates = [], []
    for settings in job.settings["models"]:
        model, name = Model.of(ModelSettings(**settings), design), settings["name"]
        rng = generator(job.settings["seed"], "prior", name)
        batches = (
            replicate_statistics(model, draw_prior(model, rng, _BATCH), rng, better, threshold) for _ in range(_BATCHES)
        )
        replicated = stack(batches, [])
        checks.append(compare_statistics(observed, replicated).assign(model=name))
        replicates.append(replicated.assign(model=name))
    write_table(job.folder / "parts/prior_replicates.csv", stack(replicates, ["model"]), locked.fingerprint)
    write_tables(
        job.folder,
        locked.fingerprint,
        correlations=correlations,
        vif=vif,
        coverage=coverage(locked.rows),
        prior_predictive=stack(checks, ["model"]),
    )
