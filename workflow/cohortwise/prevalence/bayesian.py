"""The model with country and area effects in Stan, with some coefficients shrunk together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from cohortwise.arrays import Floats
from cohortwise.prevalence.fits import Fitted
from cohortwise.prevalence.settings import BayesianForm
from cohortwise.prevalence.terms import term_values, with_intercept
from cohortwise.sampling.gate import REPLICATE_GATE
from cohortwise.sampling.nuts import Chains, Tuning
from cohortwise.sampling.retry import sample_until_passed

# A prevalence of 400 per 100,000, and from 1 to 60,000 within two SDs.
INTERCEPT_PRIOR = (-5.5, 3.0)
SPREADS = ("sigma_country", "sigma_area", "shrinkage")


@dataclass(frozen=True)
class Posterior:
    """A target for the sampler. Terms are standardised over `rows`, so a fold learns nothing of what it leaves out."""

    rows: pd.DataFrame
    form: BayesianForm

    program = "prevalence"
    variables = ("theta", "u")

    @property
    def tuning(self) -> Tuning:
        """The posterior is close to a standard normal, where the best step shrinks as the fourth root of the size."""
        step = min(0.45, 1.2 * (len(self.rows) + len(self.countries)) ** -0.25)
        return Tuning(warmup=30, step_size=step, max_depth=3 if step > 0.35 else 4, init_radius=1)

    @cached_property
    def countries(self) -> list[str]:
        return sorted(self.rows["iso3"].unique())

    @cached_property
    def _unstandardise(self) -> Floats:
        """Takes coefficients of the standardised terms to those of the terms themselves."""
        values = term_values(self.rows, self.form.terms)
        sd = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0, ddof=1), 1.0)
        matrix = np.diag(np.append(1.0, 1 / sd))
        matrix[0, 1:] = -values.mean(axis=0) / sd
        return matrix

    @property
    def data(self) -> dict[str, Any]:
        form, events, trials = self.form, self.rows["effective_cases"].to_numpy(), self.rows["effective_n"].to_numpy()
        rate, countries = (events + 0.5) / (trials + 1), len(self.countries)
        return {
            "N": len(events),
            "C": countries,
            "F": len(form.free),
            "S": len(form.shrunk),
            "X": with_intercept(term_values(self.rows, form.terms)) @ self._unstandardise,
            "country": pd.Index(self.countries).get_indexer(self.rows["iso3"]) + 1,
            "events": events,
            "trials": trials,
            "intercept_mean": INTERCEPT_PRIOR[0],
            "intercept_sd": INTERCEPT_PRIOR[1],
            "effect_scale": form.effect_scale,
            "shrinkage_scale": form.shrinkage_scale,
            "spread_width": np.minimum([1.4 / np.sqrt(countries), 3 / np.sqrt(len(events) - countries + 1), 0.8], 1),
            "row_target": logit(rate),
            "row_weight": trials * rate * (1 - rate),
        }

    def refined(self, chains: Chains) -> Posterior:
        return self

    def draws(self, chains: Chains) -> dict[str, Floats]:
        """Chains by draws by elements. The coefficients are in the terms' own units."""
        theta, columns = chains.variables["theta"], len(self.form.terms) + 1
        spreads = {name: theta[..., columns + place] for place, name in enumerate(SPREADS)}
        return {"beta": theta[..., :columns] @ self._unstandardise.T, **spreads, "u": chains.variables["u"]}

    def fit_briefly(self, seed: int) -> Fitted | None:
        """Enough draws for a fold or a replicate. None if every attempt fails the gate."""
        sampled = sample_until_passed(self, REPLICATE_GATE, chains=2, draws=800, seed=seed)
        return self.fitted(self.draws(sampled.chains)) if sampled.passed and sampled.chains else None

    def fitted(self, draws: dict[str, Floats]) -> Fitted:
        flat = {name: values.reshape(-1, *values.shape[2:]) for name, values in draws.items()}
        columns = len(self.form.terms) + 1
        effects = dict(zip(self.countries, flat["u"].T, strict=True))
        return Fitted(
            self.form.terms,
            flat["beta"],
            np.zeros((columns, columns)),
            flat["sigma_country"],
            flat["sigma_area"],
            effects=effects,
        )
