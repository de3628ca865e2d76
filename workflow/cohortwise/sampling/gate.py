"""Convergence diagnostics, and the gate that a fit must pass to count as a result."""

from dataclasses import dataclass

import numpy as np

from cohortwise.arrays import Floats


@dataclass(frozen=True)
class Diagnostics:
    max_rhat: float
    min_ess_bulk: float
    min_ess_tail: float
    divergences: int


@dataclass(frozen=True)
class Gate:
    """Every gate refuses divergences."""

    max_rhat: float
    min_ess: float = 400
    checks_effects: bool = True

    def passes(self, found: Diagnostics) -> bool:
        return (
            found.max_rhat <= self.max_rhat
            and found.min_ess_bulk >= self.min_ess
            and found.min_ess_tail >= self.min_ess
            and found.divergences == 0
        )


RESULT_GATE = Gate(max_rhat=1.01)
# A replicate reports its global parameters alone.
REPLICATE_GATE = Gate(max_rhat=1.05, checks_effects=False)
UNSTARTED = Diagnostics(float("nan"), 0.0, 0.0, 0)


def diagnose(parameters: Floats, divergences: int, effects: Floats | None = None) -> Diagnostics:
    """ESS of the parameters, and R-hat of the parameters and the effects. Arrays are chains by draws by elements."""
    from arviz_stats.base import array_stats  # a second to import, which readers of fits need not pay

    axes = {"chain_axis": 0, "draw_axis": 1}
    with np.errstate(invalid="ignore", divide="ignore"):  # a stuck chain gives NaN, which fails the gate
        rhat = array_stats.rhat(parameters, **axes)
        if effects is not None:
            # The effect of a centred group's only unit is zero, to rounding error.
            moving = effects[..., np.ptp(effects, axis=(0, 1)) > 1e-9]
            rhat = np.append(rhat, array_stats.rhat(moving, **axes) if moving.size else [])
        bulk = array_stats.ess(parameters, method="bulk", **axes)
        tail = array_stats.ess(parameters, method="tail", prob=(0.05, 0.95), **axes)
    return Diagnostics(float(np.max(rhat)), float(np.min(bulk)), float(np.min(tail)), divergences)
