"""Sampling until the gate is passed, more carefully each time."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol

from cohortwise.sampling.diagnose import diagnose
from cohortwise.sampling.gate import UNSTARTED, Diagnostics, Gate
from cohortwise.sampling.nuts import Chains, NoStartError, Tuning, run_nuts
from cohortwise.seeds import derive_seed

log = logging.getLogger(__name__)

CAREFUL = (
    Tuning(warmup=100, adapt_delta=0.9, init_radius=1),
    Tuning(warmup=400, adapt_delta=0.97, adapt_metric=True, thin=2, init_radius=0.5),
    Tuning(warmup=1000, adapt_delta=0.995, adapt_metric=True, thin=5, step_size=0.05, init_radius=0.1),
    Tuning(warmup=1000, adapt_delta=0.9995, adapt_metric=True, thin=10, step_size=0.01, init_radius=0.1, max_depth=11),
)
# A fixed step that is rejected this often may be hiding a part of the posterior.
_LEAST_ACCEPTANCE = 0.6


class Target(Protocol):
    """A posterior to sample. The gate looks at the ESS of the first variable, and at R-hat of the first two."""

    @property
    def program(self) -> str: ...
    @property
    def variables(self) -> tuple[str, ...]: ...
    @property
    def data(self) -> Mapping[str, Any]: ...
    @property
    def tuning(self) -> Tuning:
        """For the first attempt."""

    def refined(self, chains: Chains) -> "Target":
        """The same posterior, in coordinates that these draws suggest."""


@dataclass(frozen=True)
class Sampled:
    chains: Chains | None  # the last attempt's; None if it did not start
    diagnostics: Diagnostics
    passed: bool
    attempts: list[dict[str, Any]]


def sample_until_passed(target: Target, gate: Gate, *, chains: int, draws: int, seed: int, cores: int = 1) -> Sampled:
    attempts: list[dict[str, Any]] = []
    found: Chains | None = None
    ladder = [target.tuning, *CAREFUL]
    for number, tuning in enumerate(ladder):
        if number == 1:
            draws = max(draws, int(5 * gate.min_ess / chains))
        try:
            found = run_nuts(
                target.program,
                target.data,
                target.variables,
                tuning,
                chains=chains,
                draws=draws,
                seed=derive_seed(seed, "attempt", number),
                cores=cores,
            )
        except NoStartError:
            found, diagnostics, moving, passed = None, UNSTARTED, False, False
        else:
            diagnostics = _diagnose(found, target.variables, gate)
            moving = tuning.adapt_delta is not None or found.statistics["acceptance_rate"].mean() >= _LEAST_ACCEPTANCE
            passed = bool(gate.passes(diagnostics) and moving)
        attempts.append(asdict(tuning) | {"draws": draws} | asdict(diagnostics))
        log.info("%s, attempt %d %s: %s", target.program, number + 1, "passed" if passed else "failed", diagnostics)
        if passed:
            break
        if number == 0 and moving and not diagnostics.divergences and diagnostics.max_rhat < 1.1:
            # Nothing is wrong but the length of the run.
            ladder.insert(1, replace(tuning, thin=tuning.thin * (2 if chains * draws >= 5 * gate.min_ess else 1)))
        elif found:
            target = target.refined(found)
    return Sampled(found, diagnostics, passed, attempts)


def _diagnose(found: Chains, variables: tuple[str, ...], gate: Gate) -> Diagnostics:
    effects = found.variables[variables[1]] if gate.checks_effects and len(variables) > 1 else None
    return diagnose(found.variables[variables[0]], int(found.statistics["diverging"].sum()), effects)
