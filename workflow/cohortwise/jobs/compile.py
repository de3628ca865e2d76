"""Compile a Stan program into the cache, installing CmdStan first if there is none."""

from cohortwise.files import write_text
from cohortwise.job import Job
from cohortwise.sampling.toolchain import compiled


def run(job: Job) -> None:
    write_text(job.outputs[0], f"{compiled(job.settings['name'])}\n")
