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
    Tuning(warmup=150, adapt_delta=0.96, init_radius=0.5),
    Tuning(warmup=400, adapt_delta=0.99, adapt_metric=True, step_size=0.05, init_radius=0.5),
    Tuning(warmup=1000, adapt_delta=0.998, adapt_metric=True, step_size=0.02, init_radius=0.1),
    Tuning(warmup=1000, adapt_delta=0.9998, adapt_metric=True, step_size=0.01, init_radius=0.1, max_depth=11),
)
_MOST_THINNING = 12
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

    def refined(self, chains: Chains) -> Target:
        """The same posterior, in coordinates that these draws suggest."""


@dataclass(frozen=True)
class Sampled:
    chains: Chains | None  # the last attempt's; None if it did not start
    diagnostics: Diagnostics
    passed: bool
    attempts: list[dict[str, Any]]


def sample_until_passed(target: Target, gate: Gate, *, chains: int, draws: int, seed: int, cores: int = 1) -> Sampled:
    """A run that is too short goes on from where it stopped, and one that is unsound starts again with smaller steps.

    The two are kept apart because a longer run has more chances to diverge, and smaller steps cost more for each draw.
    """
    attempts: list[dict[str, Any]] = []
    found: Chains | None
    kept: Chains | None = None
    tuning = target.tuning
    careful = (each for each in CAREFUL if (each.adapt_delta or 0) > (tuning.adapt_delta or 0))
    while True:
        try:
            found = run_nuts(
                target.program,
                target.data,
                target.variables,
                tuning,
                chains=chains,
                draws=draws,
                seed=derive_seed(seed, "attempt", len(attempts)),
                cores=cores,
                after=kept,
            )
        except NoStartError:
            found, diagnostics, moving = None, UNSTARTED, False
        else:
            diagnostics = _diagnose(found, target.variables, gate)
            acceptance = float(found.statistics["acceptance_rate"].mean())
            moving = tuning.adapt_delta is not None or acceptance >= _LEAST_ACCEPTANCE
        passed = bool(gate.passes(diagnostics) and moving)
        attempts.append(asdict(tuning) | {"draws": draws} | asdict(diagnostics))
        log.info("%s, attempt %d %s: %s", target.program, len(attempts), "passed" if passed else "failed", diagnostics)
        sound = moving and not diagnostics.divergences and diagnostics.max_rhat < 1.1
        following = tuning if sound and tuning.thin < _MOST_THINNING else next(careful, None)
        if passed or following is None:
            return Sampled(found, diagnostics, passed, attempts)
        kept = found if following is tuning else None
        if found and not kept:
            target = target.refined(found)
        thin, enough = tuning.thin, int(5 * gate.min_ess / chains)
        if draws < enough:
            draws = enough
        elif sound or (len(attempts) > 1 and not gate.passes(replace(diagnostics, divergences=0))):
            thin, kept = min(2 * thin, _MOST_THINNING), kept and kept.halved()
        tuning = replace(following, thin=thin)


def _diagnose(found: Chains, variables: tuple[str, ...], gate: Gate) -> Diagnostics:
    effects = found.variables[variables[1]] if gate.checks_effects and len(variables) > 1 else None
    return diagnose(found.variables[variables[0]], int(found.statistics["diverging"].sum()), effects)
