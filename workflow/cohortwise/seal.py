"""The fingerprint of a locked table, for any kind of study."""

import hashlib
from pathlib import Path
from typing import Any

from cohortwise.errors import InputError
from cohortwise.files import check_format, digest, read_json, write_json, write_text

LOCK_FORMAT = 1


def fingerprint(csv: bytes, meaning: Any) -> str:
    """Covers the table's bytes, and how its columns are to be read."""
    return digest(hashlib.sha256(csv).hexdigest(), meaning)


def write_lock(folder: Path, csv: str, meaning: dict[str, Any], **provenance: Any) -> str:
    """Write locked.csv and lock.json. The `provenance` is recorded, and is no part of the fingerprint."""
    sealed = fingerprint(csv.encode(), meaning)
    write_text(folder / "locked.csv", csv)
    write_json(folder / "lock.json", {"format": LOCK_FORMAT, "fingerprint": sealed, "meaning": meaning, **provenance})
    return sealed


def read_lock(folder: Path) -> dict[str, Any]:
    """The content of lock.json, once locked.csv is seen to match it."""
    mend = f"Make the change in the source or the study, then delete {folder / 'locked.csv'} to lock it again."
    try:
        lock = read_json(folder / "lock.json")
        check_format(folder / "lock.json", lock["format"], LOCK_FORMAT)
        intact = fingerprint((folder / "locked.csv").read_bytes(), lock["meaning"]) == lock["fingerprint"]
    except ValueError, KeyError:
        intact = False
    if not intact:
        raise InputError(
            f"{folder / 'locked.csv'} or its lock.json was edited after locking: the fingerprint differs. {mend}"
        )
    return lock
