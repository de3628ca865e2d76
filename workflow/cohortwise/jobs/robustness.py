"""Checks that need no Bayesian refit: power-scaled priors, and maximum likelihood."""

from cohortwise.checks.sensitivity import maximum_likelihood, power_scaling
from cohortwise.data.locked import Locked
from cohortwise.job import Job
from cohortwise.sampling.storage import load_fit
from cohortwise.tables import stack, write_tables


def run(job: Job) -> None:
    locked = Locked.load(job.folder)
    scaled, estimates = [], []
    for name in job.settings["models"]:
        fit = load_fit(job.folder, name, locked)
        if fit.passed:
            scaled.append(power_scaling(fit))
        if not fit.model.form.unit_precisions:
            estimates.append(maximum_likelihood(fit))
    write_tables(
        job.folder,
        locked.fingerprint,
        prior_sensitivity=stack(scaled, ["model", "parameter", "prior", "likelihood", "diagnosis"]),
        maximum_likelihood=stack(estimates, ["model", "parameter", "estimate", "se", "converged"]),
    )
