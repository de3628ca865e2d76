"""Convergence diagnostics of some chains."""

import numpy as np
from arviz_stats.base import array_stats

from cohortwise.arrays import Floats
from cohortwise.sampling.gate import Diagnostics


def diagnose(parameters: Floats, divergences: int, effects: Floats | None = None) -> Diagnostics:
    """ESS of the parameters, and R-hat of the parameters and the effects. Arrays are chains by draws by elements."""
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
