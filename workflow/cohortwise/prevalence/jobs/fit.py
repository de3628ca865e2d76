"""Sample the Bayesian model."""

from dataclasses import asdict

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.job import Job
from cohortwise.models.settings import Sampling
from cohortwise.prevalence.bayesian import Posterior
from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.settings import BayesianForm
from cohortwise.prevalence.storage import save_posterior
from cohortwise.prevalence.terms import check_terms
from cohortwise.sampling.fit import cpu_seconds
from cohortwise.sampling.gate import RESULT_GATE
from cohortwise.sampling.retry import sample_until_passed
from cohortwise.seeds import derive_seed
from cohortwise.tables import write_tables


def run(job: Job) -> None:
    database, sampling = Database.load(job.folder), Sampling(**job.settings["sampling"])
    posterior, started = Posterior(database.training, BayesianForm(**job.settings["bayesian"])), cpu_seconds()
    check_terms(database.training, posterior.form.terms, "bayesian")
    seed = derive_seed(job.settings["seed"], "fit", "bayesian")
    sampled = sample_until_passed(
        posterior, RESULT_GATE, chains=sampling.chains, draws=sampling.draws, seed=seed, cores=job.cores
    )
    if not sampled.passed or sampled.chains is None:
        raise InputError(
            f"The Bayesian model did not converge in {len(sampled.attempts)} attempts: {sampled.diagnostics}. "
            "Raise sampling.draws, or give `bayesian` fewer terms."
        )
    diagnostics = {"model": "bayesian", **asdict(sampled.diagnostics), "cpu_seconds": cpu_seconds() - started}
    save_posterior(job.folder, posterior, sampled.chains, database.fingerprint, attempts=sampled.attempts)
    write_tables(job.folder, database.fingerprint, diagnostics=pd.DataFrame([diagnostics]).assign(passed=True))
