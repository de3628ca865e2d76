"""Fit one model to the locked table of a study, an arm or a fold."""

from cohortwise.data.locked import Locked
from cohortwise.files import write_text
from cohortwise.job import Job, say
from cohortwise.models.settings import ModelSettings, Sampling
from cohortwise.sampling.fit import fit_study_model
from cohortwise.sampling.storage import save_fit
from cohortwise.seal import read_lock


def run(job: Job) -> None:
    if "skipped" in read_lock(job.folder):
        write_text(job.outputs[0], "")
        return
    locked, settings, labels = Locked.load(job.folder), ModelSettings(**job.settings["model"]), job.settings["labels"]
    sampling = Sampling(**job.settings["sampling"])
    fit = fit_study_model(locked.design, settings, sampling, job.settings["seed"], *labels, cores=job.cores)
    save_fit(job.outputs[0], fit, locked.fingerprint, pointwise=not labels)
    if not fit.passed:
        say(
            f"Warning: {settings.name} in {job.folder} failed every attempt, and will not be reported: "
            f"{fit.diagnostics}"
        )
