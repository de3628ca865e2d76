"""The command line: cohortwise run, init and status."""

import argparse
import json
import os
import sys
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

from cohortwise.errors import InputError
from cohortwise.paths import PROFILES, SNAKEFILE


def main() -> None:
    parser = argparse.ArgumentParser(prog="cohortwise", description="Compare outcome rates across units.")
    parser.add_argument("--version", action="version", version=version("cohortwise"))
    commands = parser.add_subparsers(dest="command", required=True)

    run = commands.add_parser(
        "run", help="run or resume studies, into ./results", usage="%(prog)s STUDY... [Snakemake's options]"
    )
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="STUDY", help="a bundled study's name, or a YAML file")

    init = commands.add_parser("init", help="write a study for a table")
    init.add_argument("table", type=Path, help="a CSV, TSV or Excel file")
    init.add_argument("--unit", required=True, help="the column that names the hospitals, countries or other units")
    init.add_argument("--events", required=True, help="the column that counts the outcome")
    init.add_argument("--trials", required=True, help="the column that counts those who could have had it")
    init.add_argument("--group", help="the column that groups the units, such as a region")
    init.add_argument("--time", help="the column of periods, if a unit has several rows")
    init.add_argument("--predictors", type=_names, default=[], metavar="C,C", help="columns to adjust for")
    init.add_argument(
        "--categorical", type=_names, default=[], metavar="C,C", help="predictors whose numbers are labels"
    )
    init.add_argument("--better", choices=("lower", "higher"), help="which rates get rank 1")
    init.add_argument(
        "--where", type=_condition, action="append", default=[], metavar="C=VALUE", help="keep only these rows"
    )
    init.add_argument("--sheet", help="the sheet of an Excel file")
    init.add_argument("--decimal", choices=(".", ","), help="the decimal mark, where the file leaves it open")

    status = commands.add_parser("status", help="show how far the studies in ./results have come")
    status.add_argument("studies", nargs="*", metavar="STUDY")
    status.add_argument("--directory", "-d", type=Path, default=Path(), help="the folder that holds results/")

    arguments = parser.parse_args()
    try:
        {"run": _run, "init": _init, "status": _status}[arguments.command](arguments)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write COLUMN=VALUE, not '{text}'")
    return column, value


def snakemake_arguments(words: list[str]) -> list[str]:
    """Studies come first, and the rest goes to Snakemake."""
    studies = list(takewhile(lambda word: not word.startswith("-"), words))
    options = words[len(studies) :]
    if not studies:
        raise InputError("Name the studies first, as in: cohortwise run surgical --cores 2")
    studies = [str(Path(study).resolve()) if Path(study).is_file() else study for study in studies]
    named = f"studies={json.dumps(studies, ensure_ascii=False)}"
    # Snakemake heeds only its last --config, so ours joins the user's.
    options = [
        part
        for word in options
        for part in (word.split("=", 1) if word.startswith(("--config=", "--profile=")) else [word])
    ]
    config = max((place for place, word in enumerate(options) if word in ("--config", "-C")), default=None)
    if config is None:
        options = ["--config", named, *options] if "--" in options else [*options, "--config", named]
    else:
        options.insert(config + 1, named)
    if (
        "--profile" in options[:-1]
        and options[place := options.index("--profile") + 1] == "slurm"
        and not Path("slurm").exists()
    ):
        options[place] = str(PROFILES / "slurm")
    sized = any(word.startswith(("-c", "-j", "--cores", "--jobs", "--profile", "--executor")) for word in options)
    return [*([] if sized else ["--cores", "all"]), "--snakefile", str(SNAKEFILE), *options]


def _run(arguments: argparse.Namespace) -> None:
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *snakemake_arguments(arguments.words)])


def _init(arguments: argparse.Namespace) -> None:
    import shlex

    from cohortwise.scaffold import write_study

    keys = {key: value for key, value in vars(arguments).items() if key != "command"}
    keys["where"] = {
        column: [value for name, value in arguments.where if name == column] for column, _ in arguments.where
    }
    path = write_study(**keys)
    print(f"Wrote {path}. Check it, then run: cohortwise run {shlex.quote(str(path))}")


def _status(arguments: argparse.Namespace) -> None:
    from cohortwise.status import describe_studies

    print(describe_studies(arguments.directory / "results", [name.removesuffix(".yaml") for name in arguments.studies]))
