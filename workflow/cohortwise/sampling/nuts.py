"""One run of Stan's sampler."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel
from cmdstanpy.utils import get_logger

from cohortwise.arrays import Floats
from cohortwise.sampling.toolchain import compiled

get_logger().setLevel(logging.ERROR)

# Stan's names for what the sampler records, and ArviZ's.
_STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


@dataclass(frozen=True)
class Tuning:
    """How to warm up. With no `adapt_delta` nothing is adapted, and `step_size` is used as it is."""

    warmup: int
    step_size: float = 0.3
    max_depth: int = 10
    adapt_delta: float | None = None
    adapt_metric: bool = False
    thin: int = 1
    init_radius: float = 1.7  # uniform starting values with the variance of a standard normal


@dataclass(frozen=True)
class Chains:
    """Arrays of chains by draws by elements. A matrix's elements are in Stan's order, column by column."""

    variables: dict[str, Floats]
    statistics: dict[str, Floats]


class NoStartError(Exception):
    """Stan found no starting point with a finite density."""


def run_nuts(
    program: str,
    data: Mapping[str, Any],
    variables: Sequence[str],
    tuning: Tuning,
    *,
    chains: int,
    draws: int,
    seed: int,
    cores: int = 1,
) -> Chains:
    """Any other failure than NoStartError is the machine's (a full disk, a kill), and says nothing of the model."""
    with tempfile.TemporaryDirectory(prefix="cohortwise-") as folder:
        try:
            fit = CmdStanModel(exe_file=compiled(program)).sample(
                data,
                chains=chains,
                parallel_chains=min(cores, chains),
                force_one_process_per_chain=True,
                seed=seed,
                inits=tuning.init_radius,
                iter_warmup=tuning.warmup,
                iter_sampling=draws * tuning.thin,
                thin=tuning.thin,
                step_size=tuning.step_size,
                max_treedepth=tuning.max_depth,
                adapt_engaged=tuning.adapt_delta is not None,
                adapt_delta=tuning.adapt_delta,
                metric="diag_e" if tuning.adapt_metric else "unit_e",
                output_dir=folder,
                sig_figs=8,
                refresh=10**6,
                show_progress=False,
            )
        except RuntimeError as error:
            if any("Initialization failed" in path.read_text() for path in Path(folder).glob("*stdout*")):
                raise NoStartError from error
            raise
        return _read(fit.csv_files, fit.column_names, variables, draws)


def _read(files: Sequence[str], columns: Sequence[str], variables: Sequence[str], draws: int) -> Chains:
    """Only the wanted columns: the sampler's own coordinates are often most of the file."""
    names = np.array([column.split("[")[0] for column in columns])
    wanted = np.flatnonzero(np.isin(names, [*variables, *_STATISTICS]))
    values = np.empty((len(files), draws, len(wanted)))
    for chain, file in enumerate(files):
        with Path(file).open() as lines:
            rows = [line for line in lines if not line.startswith("#")][1:]
        if len(rows) != draws or not rows[-1].endswith("\n"):
            raise OSError(f"Stan's output in {file} was cut short. Is the disk full?")
        values[chain] = np.loadtxt(rows, delimiter=",", usecols=wanted.tolist(), ndmin=2)
    names = names[wanted]
    return Chains(
        {name: values[..., names == name] for name in variables},
        {ours: values[..., names == stans][..., 0] for stans, ours in _STATISTICS.items()},
    )
