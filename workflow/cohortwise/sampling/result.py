"""A finished fit. Kept apart from the sampler, so that jobs which only read fits import little."""

from dataclasses import dataclass
from typing import Any

from cohortwise.arrays import Floats
from cohortwise.errors import InputError
from cohortwise.models.model import Draws, Model
from cohortwise.sampling.gate import Diagnostics


@dataclass(frozen=True)
class Fit:
    model: Model
    chains: int
    sampled: Draws  # the last attempt's draws, with the chains end to end, whether or not they passed
    statistics: dict[str, Floats]  # the sampler's own, chains by draws
    diagnostics: Diagnostics
    passed: bool
    attempts: list[dict[str, Any]]
    cpu_seconds: float  # pilot, warm-up, retries and diagnostics included

    @property
    def name(self) -> str:
        return self.model.settings.name

    @property
    def draws(self) -> Draws:
        """The posterior draws. A fit that failed its gate has none to give."""
        if not self.passed:
            raise InputError(
                f"{self.model.form.label} did not converge in {len(self.attempts)} attempts: {self.diagnostics}"
            )
        return self.sampled

    def by_chain(self, values: Floats) -> Floats:
        return values.reshape(self.chains, -1, *values.shape[1:])
