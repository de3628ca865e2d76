"""Small simulated tables, and ways to run the product as a user does."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit

from cohortwise.api import Analysis
from cohortwise.models.model import Model
from cohortwise.tables import read_table

ROOT = Path(__file__).parents[1]
COLUMNS = {"unit": "unit", "events": "events", "trials": "trials"}
PANEL = {**COLUMNS, "group": "region", "time": "year"}
# As cases of a test. Their programs take a minute or more to compile.
M4, M5 = (pytest.param(name, marks=pytest.mark.slow) for name in ("m4", "m5"))


def panel(units=24, periods=6, *, seed=1, intercept=-1.5, sigma=0.5, phi=60.0, trials=(100, 2000), groups=3):
    """Beta-binomial counts with unit effects and a predictor `age` whose coefficient is 0.3."""
    rng = np.random.default_rng(seed)
    unit = np.repeat(np.arange(units), periods)
    age = rng.normal(size=len(unit))
    mean = expit(intercept + 0.3 * age + sigma * rng.normal(size=units)[unit])
    size = rng.integers(*trials, len(unit))
    rate = rng.beta(mean * phi, (1 - mean) * phi) if phi else mean
    return pd.DataFrame(
        {
            "unit": [f"U{each:03}" for each in unit],
            "region": [f"R{each % groups}" for each in unit],
            "year": 2015 + np.tile(np.arange(periods), units),
            "age": 60 + 8 * age,
            "events": rng.binomial(size, rate),
            "trials": size,
        }
    )


def model_of(name, frame, columns=PANEL, predictors=("age",), **keys):
    analysis = Analysis(frame, **columns, predictors=predictors, **keys)
    return Model.of(analysis.study.model_settings(name), analysis.locked.design)


def write_study(folder, frame, name="wards", **keys):
    """A study with no recovery and no folds, unless the keys ask for them."""
    folder.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / f"{name}.csv", index=False)
    quick = {"recovery": {"replicates": 0}, "forecast": {"origins": 0, "unit_folds": 0}}
    study = {"table": f"{name}.csv", "columns": PANEL, "models": ["m2"], **quick, **keys}
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(study))
    return f"{name}.yaml"


def command(*words):
    return [sys.executable, "-c", "from cohortwise.cli import main; main()", *map(str, words)]


def finish(arguments, folder, *, ok=True, env=None):
    """What the command printed. It must succeed, or else fail without a traceback."""
    done = subprocess.run(
        arguments, cwd=folder, env=os.environ | (env or {}), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert (done.returncode == 0) == ok, done.stdout[-6000:]
    assert "Traceback" not in done.stdout, done.stdout[-6000:]
    return done.stdout


def cohortwise(folder, *words, **options):
    return finish(command(*words), folder, **options)


def snakemake(folder, *words, root=ROOT, **options):
    return finish(
        [sys.executable, "-m", "snakemake", "-s", str(root / "Snakefile"), *map(str, words)], folder, **options
    )


def table(folder, study, name):
    return read_table(folder / "results" / study / "tables" / f"{name}.csv")


def tables_without_timings(folder, study):
    files = sorted((folder / "results" / study / "tables").glob("*.csv"))
    return {
        path.name: pd.read_csv(path, dtype=str).drop(columns="cpu_seconds", errors="ignore").to_csv() for path in files
    }
