"""The gate that a fit must pass to count as a result."""

from dataclasses import dataclass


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
