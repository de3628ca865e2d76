"""Fetching one source file."""

from pathlib import Path

import requests
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from cohortwise.errors import InputError
from cohortwise.files import atomic, sha256
from cohortwise.studies.base import Source


class _WrongContentError(Exception):
    pass


def download(source: Source, path: Path, *, attempts: int = 4, timeout: float = 60, wait: float = 1) -> None:
    """`path` appears only once it is whole and, if the source is pinned, right."""
    advice = f"Put {source.file} into {path.parent}, or into a folder that you pass as data_dir."
    if not source.url:
        raise InputError(f"{source.file} was not found, and has no address to download it from. {advice}")
    retrying = Retrying(
        stop=stop_after_attempt(attempts),
        wait=wait_exponential(multiplier=wait),
        retry=retry_if_exception(_may_pass),
        reraise=True,
    )
    try:
        retrying(_fetch, source, source.url, path, timeout)
    except (requests.RequestException, _WrongContentError) as error:
        cause = error if isinstance(error, requests.HTTPError | _WrongContentError) else type(error).__name__
        raise InputError(f"{source.file} could not be downloaded from {source.url} ({cause}). {advice}") from None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError):
        return error.response.status_code >= 500 or error.response.status_code in (408, 429)
    return isinstance(error, requests.RequestException | _WrongContentError)


def _fetch(source: Source, url: str, path: Path, timeout: float) -> None:
    response = requests.get(url, timeout=timeout)
    response.raise_for_status()
    start = response.content[:1000].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not start or start.startswith(b"<"):
        raise _WrongContentError("the server sent a web page or nothing, not the data")
    with atomic(path) as temporary:
        temporary.write_bytes(response.content)
        if source.sha256 and (found := sha256(temporary)) != source.sha256:
            raise _WrongContentError(f"its SHA-256 is {found}, not the pinned {source.sha256}")
