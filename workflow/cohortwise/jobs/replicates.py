"""Run the replicates of one batch that are not stored yet."""

import time
from collections.abc import Iterator

from cohortwise.data.locked import Locked
from cohortwise.files import write_text
from cohortwise.job import Job, say
from cohortwise.recovery.replicate import run_replicate
from cohortwise.recovery.store import Record, Store, open_store

_SECONDS_BETWEEN_NEWS = 20


def run(job: Job) -> None:
    first, last = map(int, job.settings["span"].split("-"))
    if store := open_store(job.folder, Locked.load(job.folder), job.settings["series"]):
        told = time.monotonic()
        for record in finished(store, range(first, last + 1)):
            if time.monotonic() > told + _SECONDS_BETWEEN_NEWS:
                told = time.monotonic()
                say(
                    f"{job.folder.name}: {store.series.kind} of {store.folder.parent.name}, "
                    f"replicate {record['replicate']} of {first}-{last}"
                )
    write_text(job.outputs[0], "")


def finished(store: Store, numbers: range) -> Iterator[Record]:
    """Each is stored as soon as it is done. One that failed its gate is stored too, and never run again."""
    for number in numbers:
        yield store.read(number) or store.write(run_replicate(store.series, number))
