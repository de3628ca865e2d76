"""Where each source file of a study is, or will be."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cohortwise.errors import InputError
from cohortwise.files import sha256
from cohortwise.studies.base import BaseStudy, Source

DOWNLOADS = Path("data/raw")
SIMULATED = Path("results/.simulated")


@dataclass(frozen=True)
class Located:
    path: Path
    digest: str | None  # None where a rule makes the file, and Snakemake watches it


def locate_sources(study: BaseStudy, data_dir: Path | None) -> dict[str, Located]:
    """By role. A file in `data_dir` comes before a download."""
    if data_dir and not data_dir.is_dir():
        raise InputError(f"data_dir is {data_dir}, which is not a folder.")
    located = {role: _locate(source, data_dir) for role, source in study.sources.items()}
    for role, path in study.own_files.items():
        located[role] = Located(path, file_digest(path, study.name))
    return located


def file_digest(path: Path, study: str) -> str:
    if not path.is_file():
        raise InputError(f"The study {study} needs {path}, and there is no such file.")
    return sha256(path)


def check_pin(source: Source, path: Path) -> None:
    if source.sha256 and (found := sha256(path)) != source.sha256:
        raise InputError(
            f"{path} is not the file that the study is pinned to: its SHA-256 is {found}, not {source.sha256}. "
            "Put the original back, or remove the file to download it again."
        )


def _locate(source: Source, data_dir: Path | None) -> Located:
    if source.generator:
        return Located(SIMULATED / source.generator / source.file, None)
    wanted = re.compile(source.pattern or re.escape(source.file), re.IGNORECASE)
    # WHO's exports carry their date in their name, so the last is the newest.
    found = sorted(
        (path for path in _files(data_dir) if wanted.fullmatch(path.name)), key=lambda p: (p.stem.lower(), p)
    )
    download = DOWNLOADS / source.file
    if not found:
        if download.exists():
            check_pin(source, download)
        return Located(download, None)
    path = next((path for path in found if sha256(path) == source.sha256), found[-1]) if source.sha256 else found[-1]
    check_pin(source, path)
    return Located(path, sha256(path))


@cache
def _files(data_dir: Path | None) -> list[Path]:
    """Without hidden folders, and without our own downloads, which have a rule."""
    files = []
    for folder, subfolders, names in os.walk(data_dir) if data_dir else ():
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if Path(folder).resolve() != DOWNLOADS.resolve():
            files += [Path(folder, name) for name in names]
    return files
