"""Starting a run: refuse a second live one, and take over safely from one that was cut off."""

import getpass
import os
import shutil
import subprocess
import time
import uuid
from pathlib import Path

from filelock import FileLock, Timeout

from cohortwise.errors import InputError
from cohortwise.files import RUN_FILE, RUN_VARIABLE, write_json, write_text
from cohortwise.seal import read_lock
from cohortwise.studies.batches import KINDS, wanted_series
from cohortwise.studies.plan import RESULTS, Plan

PLAN_FORMAT = 1
_ON_CLUSTER = "cluster-"
# The system releases it when the process ends, however it ends.
_LIVE = FileLock(RUN_FILE.with_suffix(".lock"), blocking=False, thread_local=False)


def start_run(plan: Plan, *, cluster: bool, cores: int) -> None:
    try:
        _LIVE.acquire()
    except Timeout:
        raise InputError(f"Another run is live in {Path.cwd()}. Wait for it, or stop it first.") from None
    if RUN_FILE.exists() and RUN_FILE.read_text().startswith(_ON_CLUSTER) and shutil.which("squeue"):
        _cancel_leftover_jobs()
    os.environ.pop(RUN_VARIABLE, None)
    token = _ON_CLUSTER * cluster + uuid.uuid4().hex
    write_text(RUN_FILE, token)
    os.environ[RUN_VARIABLE] = token
    for name in plan.studies:
        # Before any job starts, since Snakemake deletes the outputs of a job that it is about to rerun.
        for table in (RESULTS / name / "locked.csv", *(RESULTS / name).glob("*/*/locked.csv")):
            if table.exists() and table.with_name("lock.json").exists():
                read_lock(table.parent)
        wanted = (
            [each for kind in KINDS for each in wanted_series(plan.rates[name], kind)] if name in plan.rates else []
        )
        write_json(RESULTS / name / "plan.json", {"format": PLAN_FORMAT, "cores": cores, "wanted": wanted})


def _cancel_leftover_jobs() -> None:
    """A killed controller's SLURM jobs run on, and would write into the outputs of the jobs that replace them."""
    if jobs := _leftover_jobs():
        print(f"Cancelling {len(jobs)} SLURM job(s) that an earlier run left in this folder.", flush=True)
        subprocess.run(["scancel", *jobs], check=False)
    deadline = time.monotonic() + 300
    while jobs := _leftover_jobs():
        if time.monotonic() > deadline:
            raise InputError(
                f"SLURM jobs {', '.join(jobs)} of an earlier run are still there. Run again once they end."
            )
        time.sleep(1)


def _leftover_jobs() -> list[str]:
    """The user's jobs that the executor plugin submitted from this folder: it gives each the comment rule_NAME."""
    listing = subprocess.run(
        ["squeue", "--user", getpass.getuser(), "--noheader", "--format", "%i\t%k\t%Z"], capture_output=True, text=True
    )
    if listing.returncode:
        raise InputError(f"An earlier run may have left SLURM jobs, and squeue cannot tell: {listing.stderr.strip()}")
    jobs = (line.split("\t") for line in listing.stdout.splitlines() if line.count("\t") == 2)
    return [
        job for job, comment, folder in jobs if comment.startswith("rule_") and Path(folder).resolve() == Path.cwd()
    ]
