"""A series of replicates: everything that determines them but their numbers."""

from dataclasses import dataclass
from typing import Literal

from cohortwise.models.model import Draws, Model

# Calibration ranks the truth among this many draws, few enough to be nearly independent.
RANKED_DRAWS = 99


@dataclass(frozen=True)
class Series:
    model: Model
    seed: int
    truth: Draws | None  # recovery's one draw of every variable; calibration draws each truth from the prior
    effects: Literal["redrawn", "fixed"] = "redrawn"
    parameterisation: Literal["fast", "published"] = "fast"

    @property
    def kind(self) -> str:
        return "calibration" if self.truth is None else "recovery"
