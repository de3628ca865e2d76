"""One run of Stan's sampler."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanMCMC, CmdStanModel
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
    ends: dict[str, Any] = field(default_factory=dict)  # the sampler's options for going on from the last draws

    @property
    def draws(self) -> int:
        return self.statistics["lp"].shape[1]

    def halved(self) -> Chains:
        """Every second draw."""
        variables, statistics = (
            {name: values[:, 1::2] for name, values in arrays.items()} for arrays in (self.variables, self.statistics)
        )
        return replace(self, variables=variables, statistics=statistics)

    def followed_by(self, more: Chains) -> Chains:
        variables, statistics = (
            {name: np.concatenate([first[name], second[name]], axis=1) for name in first}
            for first, second in ((self.variables, more.variables), (self.statistics, more.statistics))
        )
        return Chains(variables, statistics, more.ends)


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
    after: Chains | None = None,
) -> Chains:
    """New chains, or those of `after` lengthened to `draws` with no further warm-up.

    Any other failure than NoStartError is the machine's (a full disk, a kill), and says nothing of the model.
    """
    start: dict[str, Any]
    if after:
        draws -= after.draws
        start = after.ends | {"iter_warmup": 0, "adapt_engaged": False}
    else:
        start = {
            "inits": tuning.init_radius,
            "step_size": tuning.step_size,
            "iter_warmup": tuning.warmup,
            "adapt_engaged": tuning.adapt_delta is not None,
            "adapt_delta": tuning.adapt_delta,
        }
    with tempfile.TemporaryDirectory(prefix="cohortwise-") as folder:
        try:
            fit = CmdStanModel(exe_file=compiled(program)).sample(
                data,
                chains=chains,
                parallel_chains=min(cores, chains),
                force_one_process_per_chain=True,
                seed=seed,
                iter_sampling=draws * tuning.thin,
                thin=tuning.thin,
                max_treedepth=tuning.max_depth,
                metric="diag_e" if tuning.adapt_metric else "unit_e",
                output_dir=folder,
                sig_figs=8,
                refresh=10**6,
                show_progress=False,
                **start,
            )
        except RuntimeError as error:
            if any("Initialization failed" in path.read_text() for path in Path(folder).glob("*stdout*")):
                raise NoStartError from error
            raise
        found = _read(fit, variables, draws)
        if tuning.adapt_metric:
            found.ends["inv_metric"] = after.ends["inv_metric"] if after else list(np.asarray(fit.inv_metric))
    return after.followed_by(found) if after else found


def _read(fit: CmdStanMCMC, variables: Sequence[str], draws: int) -> Chains:
    """Only the wanted columns: the sampler's own coordinates are often most of the file."""
    names = np.array([column.split("[")[0] for column in fit.column_names])
    wanted = np.flatnonzero(np.isin(names, [*variables, *_STATISTICS]))
    values, inits = np.empty((fit.chains, draws, len(wanted))), []
    for chain, file in enumerate(fit.csv_files):
        with Path(file).open() as lines:
            rows = [line for line in lines if not line.startswith("#")][1:]
        if len(rows) != draws or not rows[-1].endswith("\n"):
            raise OSError(f"Stan's output in {file} was cut short. Is the disk full?")
        values[chain] = np.loadtxt(rows, delimiter=",", usecols=wanted.tolist(), ndmin=2)
        last = np.loadtxt(rows[-1:], delimiter=",")
        inits.append({name: each.extract_reshape(last) for name, each in fit.metadata.stan_vars.items()})
    names = names[wanted]
    statistics = {ours: values[..., names == stans][..., 0] for stans, ours in _STATISTICS.items()}
    return Chains(
        {name: values[..., names == name] for name in variables},
        statistics,
        {"inits": inits, "step_size": statistics["step_size"][:, -1].tolist()},
    )
