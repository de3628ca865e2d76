"""Write the source files of a simulated study."""

import importlib

from cohortwise.job import Job


def run(job: Job) -> None:
    importlib.import_module(f"cohortwise.{job.settings['generator']}").write_files(job.folder)
