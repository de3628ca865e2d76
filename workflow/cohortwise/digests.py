"""Digests of the code behind a job, so that Snakemake reruns exactly what an edit affects."""

import re
from functools import cache
from pathlib import Path

from cohortwise.files import digest, sha256
from cohortwise.paths import PACKAGE, STAN

_IMPORT = re.compile(r"^\s*from cohortwise\.([\w.]+) import", re.MULTILINE)
_TEMPLATE = re.compile(r"""["'](\w+\.html\.j2)["']""")
_INCLUDE = re.compile(r"^\s*#include (\S+)", re.MULTILINE)


@cache
def python_digest(module: str) -> str:
    """Covers a module of the package, everything of the package that it imports, and the templates it names."""
    seen: set[Path] = set()
    waiting = [_module_file(module)]
    while waiting:
        path = waiting.pop()
        if path not in seen:
            seen.add(path)
            waiting += _needs(path)
    return digest(sorted(_file_digest(path) for path in seen))


@cache
def stan_digest(program: str) -> str:
    return digest([sha256(path) for path in stan_files(program)])


def stan_files(program: str) -> list[Path]:
    main = STAN / f"{program}.stan"
    return [main, *(STAN / name for name in _INCLUDE.findall(main.read_text(encoding="utf-8")))]


def _module_file(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _needs(path: Path) -> list[Path]:
    text = path.read_text(encoding="utf-8")
    templates = [PACKAGE / "report" / "templates" / name for name in _TEMPLATE.findall(text)]
    return [_module_file(module) for module in _IMPORT.findall(text)] + templates


_file_digest = cache(sha256)
