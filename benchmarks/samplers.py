"""Effective samples per CPU second, as ratios to peers in the same run. Needs the `peers` extra.

    OMP_NUM_THREADS=1 python benchmarks/samplers.py m3 m4 m5 replicate shapes jags --data-dir DIR

The measure is the smaller of bulk and tail ESS of the worst global parameter, from four chains of 1,000 draws, over CPU
time without compilation. Ours includes the pilot, the gate's diagnostics and any retry. Each figure is the median over
seeds. The hand-tuned peer is the best of its candidates, chosen afresh for each table.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import peers
import tables
from cohortwise.api import Analysis
from cohortwise.data.filters import select_rows
from cohortwise.data.locking import lock_rows
from cohortwise.data.who import merge_who
from cohortwise.models.catalogue import stan_program
from cohortwise.models.model import Model, posterior_mean
from cohortwise.models.settings import Sampling
from cohortwise.models.simulation import redraw_units
from cohortwise.recovery.replicate import run_replicate
from cohortwise.recovery.series import Series
from cohortwise.sampling.diagnose import diagnose
from cohortwise.sampling.fit import cpu_seconds, fit_model
from cohortwise.sampling.toolchain import compiled
from cohortwise.seeds import generator
from cohortwise.studies.load import load_study
from cohortwise.studies.sources import locate_sources

LOW_RANK = {"adaptation": "low_rank", "tune": 150}
# (effects sampled directly, settings)
CANDIDATES = {
    "m3": [(True, LOW_RANK), (False, LOW_RANK), (True, {"tune": 300})],
    "m4": [(True, {"tune": 300}), (False, {"tune": 300})],
    "m5": [(False, {"tune": 400})],
}
SHAPES = {
    "40 hospitals, 24 months, 3%": {
        "units": 40,
        "periods": 24,
        "rate": 0.03,
        "trials": 80,
        "phi": 300,
        "sigma": 0.3,
        "predictors": 2,
        "groups": 3,
    },
    "1,000 practices, 4 years, 60%": {
        "units": 1000,
        "periods": 4,
        "rate": 0.6,
        "trials": 40,
        "phi": 80,
        "sigma": 0.5,
        "predictors": 3,
        "groups": 8,
    },
    "100 districts, 8 years, 1 in 10,000": {
        "units": 100,
        "periods": 8,
        "rate": 1e-4,
        "trials": 1e6,
        "phi": 5e5,
        "sigma": 0.4,
        "predictors": 5,
        "groups": 4,
    },
}


def least_ess(theta: np.ndarray) -> float:
    found = diagnose(theta, 0)
    return min(found.min_ess_bulk, found.min_ess_tail)


def tb_model(name: str, data_dir: Path) -> Model:
    study = load_study("tb_treatment")
    files = {role: found.path for role, found in locate_sources(study, data_dir).items()}
    rows = select_rows(merge_who(files, study.selection), study.selection).frame
    return Model.of(study.model_settings(name), lock_rows(rows, study.selection)[0].design)


def nutpie_speed(program: Any, model: Model, seed: int, settings: dict[str, Any]) -> tuple[float, int]:
    started = cpu_seconds()
    theta, diverged, _ = peers.sample_nutpie(program, model, draws=1000, seed=seed, **settings)
    seconds = cpu_seconds() - started
    return least_ess(theta) / seconds, diverged


def compare(title: str, model: Model, seeds: range, *, default: bool = False) -> None:
    """The samplers take turns, seed by seed, since a shared machine's speed drifts from minute to minute."""
    name = model.settings.name
    compiled(stan_program(name))
    programs = {
        centred: peers.compile_nutpie(model, centred=centred) for centred in {form for form, _ in CANDIDATES[name]}
    }
    candidates = [*CANDIDATES[name], *([(form, {}) for form in programs] if default else [])]
    fits, theirs = [], []
    for seed in seeds:
        fits.append(fit_model(model, Sampling(), seed))
        theirs.append([nutpie_speed(programs[centred], model, seed, settings) for centred, settings in candidates])
    ours = np.array([min(f.diagnostics.min_ess_bulk, f.diagnostics.min_ess_tail) / f.cpu_seconds for f in fits])
    print(
        f"\n{title}\n  cohortwise: {np.median(ours):.1f} ESS per CPU second, attempts {[len(f.attempts) for f in fits]}"
    )
    for (centred, settings), (speeds, divergences) in zip(candidates, np.transpose(theirs, (1, 2, 0)), strict=True):
        print(
            f"  nutpie, {'centred' if centred else 'non-centred'}, {settings or 'defaults'}: {np.median(speeds):.1f}, "
            f"{divergences.sum():.0f} divergences; ratio {np.median(ours) / np.median(speeds):.2f}, "
            f"by seed {(ours / speeds).round(2)}",
            flush=True,
        )


def replicates(model: Model, count: int = 10) -> None:
    """The peer fits the same tables. Its sampling time, but not its warm-up, is scaled to the ESS that we reached."""
    series = Series(model, 2026, posterior_mean(fit_model(model, Sampling(), 1).draws))
    program, ours, theirs = peers.compile_nutpie(model, centred=True), 0.0, 0.0
    for number in range(1, count + 1):
        started = cpu_seconds()
        record = run_replicate(series, number)
        ours += cpu_seconds() - started
        rng = generator(series.seed, "recovery", "m3", number)
        table = program.with_data(events=model.simulate(redraw_units(model, series.truth, rng), rng)[0].astype(float))
        started = cpu_seconds()
        theta, _, warm = peers.sample_nutpie(table, model, draws=model.form.least_draws, seed=number, **LOW_RANK)
        seconds = cpu_seconds() - started
        theirs += seconds * (warm + (1 - warm) * min(record["min_ess_bulk"], record["min_ess_tail"]) / least_ess(theta))
    print(
        f"\nA replicate of M3: {ours / count:.2f} CPU seconds, "
        f"tuned nutpie {theirs / count:.2f}; ratio {theirs / ours:.2f}"
    )


def jags(model: Model) -> None:
    """Short chains, since those of 1,000 draws take well over half an hour."""
    fit, started = fit_model(model, Sampling(), 1), cpu_seconds()
    theta = peers.sample_jags(model, warmup=50, draws=300)
    speed = least_ess(theta) / (cpu_seconds() - started)
    ours = min(fit.diagnostics.min_ess_bulk, fit.diagnostics.min_ess_tail) / fit.cpu_seconds
    print(
        f"\nJAGS: {speed:.3f} ESS per CPU second, with R-hat {diagnose(theta, 0).max_rhat:.2f}; ratio "
        f"{ours / speed:.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=[*CANDIDATES, "replicate", "shapes", "jags"])
    parser.add_argument(
        "--data-dir", type=Path, default=Path("data"), help="holds WHO's pinned files, or has them under raw/"
    )
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    seeds = range(1, arguments.seeds + 1)
    for part in arguments.parts:
        if part == "shapes":
            for title, shape in SHAPES.items():
                table = tables.simulate(**shape)
                analysis = Analysis(table, **tables.COLUMNS, predictors=tables.predictor_names(table))
                compare(f"M3 on {title}", Model.of(analysis.study.model_settings("m3"), analysis.locked.design), seeds)
        elif part in CANDIDATES:
            compare(f"{part.upper()} on the TB table", tb_model(part, arguments.data_dir), seeds, default=part == "m3")
        else:
            {"replicate": replicates, "jags": jags}[part](tb_model("m3", arguments.data_dir))


if __name__ == "__main__":
    main()
