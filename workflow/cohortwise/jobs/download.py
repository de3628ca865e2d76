"""Download one source file."""

from cohortwise.data.download import download
from cohortwise.job import Job
from cohortwise.studies.base import Source


def run(job: Job) -> None:
    download(Source(**job.settings["source"]), job.outputs[0])
