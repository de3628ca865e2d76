"""Finding or installing CmdStan, and compiling each Stan program once."""

import asyncio
import os
import platform
import re
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from cohortwise.digests import stan_digest, stan_files
from cohortwise.errors import InputError
from cohortwise.files import atomic, digest
from cohortwise.paths import STAN, cache_folder

CMDSTAN_VERSION = "2.39.0"
OLDEST_CMDSTAN = (2, 37)


def cmdstan_folder() -> Path:
    """`CMDSTAN`, else the active conda environment's, else our own, which may not be installed yet."""
    if given := os.environ.get("CMDSTAN"):
        if not Path(given, "makefile").is_file():
            raise InputError(f"CMDSTAN is set to {given}, which is not a CmdStan folder. Mend it or unset it.")
        return Path(given)
    if (conda := os.environ.get("CONDA_PREFIX")) and Path(conda, "bin/cmdstan").is_dir():
        return Path(conda, "bin/cmdstan")
    return _own_prefix() / "bin/cmdstan"


def cmdstan_version() -> str:
    folder = cmdstan_folder()
    if folder.is_relative_to(_own_prefix()):
        return CMDSTAN_VERSION
    found = re.search(r"CMDSTAN_VERSION := (\d+)\.(\d+)\S*", (folder / "makefile").read_text())
    if not found or (int(found[1]), int(found[2])) < OLDEST_CMDSTAN:
        oldest = ".".join(map(str, OLDEST_CMDSTAN))
        raise InputError(f"The CmdStan in {folder} is older than {oldest}. Upgrade it, or unset CMDSTAN.")
    return found[0].split()[-1]


def executable_path(program: str) -> Path:
    """Where the compiled program is kept: keyed by its source, the flags and the CmdStan that builds it."""
    key = digest(stan_digest(program), _options(program), str(cmdstan_folder()), cmdstan_version(), platform.machine())
    return cache_folder() / "programs" / key / program


def compiled(program: str) -> Path:
    """The program's executable, built now if no one has built it."""
    path = executable_path(program)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                _compile(program, path)
    return path


def _options(program: str) -> dict[str, bool]:
    """No flag names a processor: a cluster's nodes may differ from the one that compiles.

    O1 speeds up long vectors. The prevalence program has none, and would only take longer to compile.
    """
    return {} if program == "prevalence" else {"O1": True}


def _own_prefix() -> Path:
    return cache_folder() / f"cmdstan-{CMDSTAN_VERSION}-{platform.machine()}"


def _install(prefix: Path) -> None:
    """conda-forge's CmdStan, which brings its own compiler."""
    from rattler import VirtualPackage, install, solve

    async def solve_and_install() -> None:
        records = await solve(
            ["conda-forge"], [f"cmdstan =={CMDSTAN_VERSION}"], virtual_packages=VirtualPackage.detect()
        )
        await install(records, target_prefix=prefix, show_progress=False)

    complete = prefix / "complete"
    with FileLock(f"{prefix}.lock"):
        if complete.exists():
            return
        shutil.rmtree(prefix, ignore_errors=True)
        try:
            asyncio.run(solve_and_install())
        except Exception as error:
            raise InputError(
                f"CmdStan could not be installed from conda-forge ({error}). "
                "Connect to the network, or set CMDSTAN to a CmdStan of your own."
            ) from error
        complete.touch()


def _compile(program: str, destination: Path) -> None:
    import cmdstanpy

    folder = cmdstan_folder()
    prefix = folder.parent.parent
    if prefix == _own_prefix():
        _install(prefix)
    # A conda CmdStan links only with its own prefix's compiler, whether or not that prefix is active.
    if compilers := sorted([*prefix.glob("bin/*-conda-*-c++"), *prefix.glob("bin/*-apple-*-clang++")]):
        os.environ["CXX"] = str(compilers[0])
        os.environ["PATH"] += os.pathsep + str(prefix / "bin")
    cmdstanpy.set_cmdstan_path(str(folder))
    with tempfile.TemporaryDirectory() as staging:
        for source in stan_files(program):
            copy = Path(staging, source.relative_to(STAN))
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(source, copy)
        built = cmdstanpy.compile_stan_file(Path(staging, f"{program}.stan"), stanc_options=_options(program))
        with atomic(destination) as temporary:
            shutil.copy(built, temporary)
