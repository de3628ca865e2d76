"""The entry point of every rule: python -m cohortwise.job SPEC --log LOG ..."""

import argparse
import gc
import importlib
import json
import logging
import os
import resource
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from cohortwise.errors import InputError


@dataclass(frozen=True)
class Job:
    """A job knows only the keys of its study that its rule names, so it cannot depend on others unnoticed."""

    settings: dict[str, Any]
    folder: Path
    inputs: list[Path]
    outputs: list[Path]
    cores: int = 1


def say(message: str) -> None:
    """Tell the person at the terminal, and the log."""
    logging.getLogger("cohortwise").info(message)
    print(message, file=sys.stderr, flush=True)


def _import(module: str) -> ModuleType:
    """Searching the libraries' own objects for garbage, while they load and at exit, is a third of a short job."""
    gc.disable()
    imported = importlib.import_module(f"cohortwise.{module}")
    gc.freeze()
    gc.enable()
    return imported


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec", type=json.loads)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--input", type=Path, nargs="*", default=[])
    parser.add_argument("--output", type=Path, nargs="*", default=[])
    parser.add_argument("--cores", type=int, default=1)
    arguments = parser.parse_args()
    # Threaded sums depend on the number of threads, and results must not.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that temporary files are cleared away
    arguments.log.parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(filename=arguments.log, filemode="w", format="%(asctime)s %(name)s: %(message)s")
    logging.captureWarnings(True)
    log = logging.getLogger("cohortwise")
    log.setLevel(logging.INFO)
    spec = arguments.spec
    job = Job(spec["settings"], Path(spec["folder"]), arguments.input, arguments.output, arguments.cores)
    try:
        _import(spec["module"]).run(job)
    except InputError as error:
        say(f"\nError in {job.folder}: {error}\n")
        sys.exit(1)
    except OSError as error:
        log.exception("The system refused")
        say(f"\nError in {job.folder}: {error}. Mend that and run the same command again: finished work is kept.\n")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        log.exception("Unexpected error")
        raise
    # Snakemake's benchmark files sample a job now and then, and miss short ones and peaks.
    usage = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    peak = max(each.ru_maxrss for each in usage) / (2**20 if sys.platform == "darwin" else 2**10)
    log.info("Used %.2f CPU seconds and %.0f MB", sum(each.ru_utime + each.ru_stime for each in usage), peak)


if __name__ == "__main__":
    main()
