"""Writing files so that no reader, and no resumed run, ever sees half of one."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cohortwise.errors import InputError

# A run writes a fresh token to this file, and hands it to its jobs in this environment variable.
RUN_FILE = Path(".snakemake/cohortwise.run")
RUN_VARIABLE = "COHORTWISE_RUN"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield temporary
        with temporary.open("rb") as handle:
            os.fsync(handle.fileno())
        _refuse_if_superseded()
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _refuse_if_superseded() -> None:
    """A job that outlived its killed controller must not write over the work of the run that resumed."""
    token = os.environ.get(RUN_VARIABLE)
    if token and RUN_FILE.exists() and RUN_FILE.read_text() != token:
        raise InputError("A newer run has taken over this folder, so this job of the older run stops.")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode())


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def sha256(path: Path) -> str:
    with path.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()


def digest(*parts: Any) -> str:
    """A short name for values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def check_format(path: Path, found: object, supported: int) -> None:
    if found != supported:
        raise InputError(f"{path} has format version {found}, and this cohortwise reads {supported}. Upgrade it.")
