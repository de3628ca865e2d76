"""Time and memory of every stage, through Snakemake, the command and Python, from 12 rows to 50 times the TB table.

    python benchmarks/stages.py 12 1x 10x 50x --through command python snakemake

Recovery and folds are left out, since they repeat the fit. Stage figures are the sums of their jobs' CPU seconds, and
the largest job's memory, each with its ratio to the TB size when that is in the run.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml

import tables
from cohortwise.api import Analysis
from cohortwise.paths import SNAKEFILE
from cohortwise.sampling.toolchain import compiled

# Units and periods. The largest has 100,000 rows in 10,000 units.
SIZES = {"12": (12, 1), "1x": (186, 10), "10x": (1860, 10), "50x": (10_000, 10)}
COMMANDS = {
    "command": [str(Path(sys.executable).with_name("cohortwise")), "run", "table.yaml", "--cores", "2"],
    "snakemake": [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        str(SNAKEFILE),
        "--cores",
        "2",
        "--config",
        "studies=table.yaml",
    ],
}


def study_of(size: str) -> tuple[pd.DataFrame, dict]:
    units, periods = SIZES[size]
    if periods == 1:
        columns = {role: tables.COLUMNS[role] for role in ("unit", "events", "trials")}
        table = tables.simulate(units, 1, rate=0.07, trials=200, phi=1e6, sigma=0.4, predictors=0, groups=1)
        return table, {"columns": columns, "predictors": [], "models": ["m1", "independent", "logit_normal"]}
    table = tables.simulate(units, periods)
    return table, {"columns": tables.COLUMNS, "predictors": tables.predictor_names(table), "models": ["m1", "m2", "m3"]}


def through_workflow(size: str, interface: str) -> tuple[float, pd.DataFrame]:
    table, study = study_of(size)
    study |= {"table": "table.csv", "recovery": {"replicates": 0}, "forecast": {"origins": 0, "unit_folds": 0}}
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        Path(folder, "table.yaml").write_text(yaml.safe_dump(study))
        started = time.perf_counter()
        subprocess.run(COMMANDS[interface], cwd=folder, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        logs = Path(folder, "results/table/logs").glob("*.log")
        used = {
            log.stem: re.search(r"Used ([\d.]+) CPU seconds and (\d+) MB", log.read_text()).groups() for log in logs
        }
    jobs = pd.DataFrame(used, index=["seconds", "MB"]).T.astype(float)
    stage = jobs.index.str.replace(r"^(fit|loo|ppc|section)_.*", r"\1", regex=True)
    return seconds, jobs.groupby(stage).agg({"seconds": "sum", "MB": "max"})


def through_python(size: str) -> pd.Series:
    table, study = study_of(size)
    started, marks = time.perf_counter(), {}
    analysis = Analysis(table, **study["columns"], predictors=study["predictors"])
    marks["lock"] = time.perf_counter()
    for step, action in {
        "fit": lambda: [analysis.posterior(model) for model in study["models"]],
        "model ranks": lambda: analysis.ranks(study["models"][-1]),
        "exact ranks": analysis.ranks,
    }.items():
        action()
        marks[step] = time.perf_counter()
    return (pd.Series(marks) - started).diff().fillna(marks["lock"] - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="+", choices=SIZES)
    parser.add_argument("--through", nargs="+", choices=[*COMMANDS, "python"], default=[*COMMANDS, "python"])
    arguments = parser.parse_args()
    compiled("regression")
    for interface in arguments.through:
        base = None
        for size in arguments.sizes:
            if interface == "python":
                stages = through_python(size).to_frame("seconds")
                seconds = stages["seconds"].sum()
            else:
                seconds, stages = through_workflow(size, interface)
            shown = stages if base is None else stages.join((stages / base).add_suffix(" ratio"))
            base = stages if size == "1x" else base
            print(f"\n{size} through {interface}: {seconds:.1f} s\n{shown.round(1).to_string()}", flush=True)


if __name__ == "__main__":
    main()
