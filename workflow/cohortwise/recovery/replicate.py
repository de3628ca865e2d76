"""One replicate: simulate a table from known values, and fit it knowing nothing of them."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cohortwise.arrays import Floats
from cohortwise.models.model import Model, evenly, thin
from cohortwise.models.settings import Sampling
from cohortwise.models.simulation import draw_prior, redraw_units
from cohortwise.recovery.series import RANKED_DRAWS, Series
from cohortwise.sampling.fit import fit_model
from cohortwise.sampling.gate import REPLICATE_GATE
from cohortwise.seeds import derive_seed, generator

# Keeps a replicate small where every unit has a parameter of its own.
_MOST_PARAMETERS = 100


def run_replicate(series: Series, number: int, fitted: Model | None = None) -> dict[str, Any]:
    """Depends on the series and the number alone. `fitted` replaces the model that is fitted, to try a wrong one."""
    labels = (series.kind, series.model.settings.name, number)
    rng = generator(series.seed, *labels)
    if series.truth is None:
        truth = draw_prior(series.model, rng, 1)
    else:
        truth = redraw_units(series.model, series.truth, rng) if series.effects == "redrawn" else series.truth
    design = replace(series.model.design, events=series.model.simulate(truth, rng)[0])
    model = (fitted or series.model).on(design)
    sampling = Sampling(draws=model.form.least_draws, parameterisation=series.parameterisation)
    fit = fit_model(model, sampling, derive_seed(series.seed, *labels), gate=REPLICATE_GATE)

    tracked = evenly(len(model.parameters), _MOST_PARAMETERS)
    true = model.pack(truth)[0, tracked]
    record = {
        "replicate": number,
        "passed": fit.passed,
        **asdict(fit.diagnostics),
        "attempts": max(len(fit.attempts), 1),
        "cpu_seconds": fit.cpu_seconds,
        "parameters": [model.parameters[place] for place in tracked],
        "truth": true.tolist(),
    }
    if not fit.passed:
        return record
    theta = model.pack(fit.draws)[:, tracked]
    lower, upper = np.quantile(theta, [0.025, 0.975], axis=0)
    record |= {"mean": theta.mean(axis=0).tolist(), "lower": lower.tolist(), "upper": upper.tolist()}
    if series.truth is None:
        few = thin(fit.draws, RANKED_DRAWS)
        quantities = np.column_stack([model.pack(few)[:, tracked], model.log_likelihood(few).sum(axis=1)])
        record["ranks"] = _ranks(np.append(true, model.log_likelihood(truth).sum()), quantities, rng)
    return record


def _ranks(truth: Floats, draws: Floats, rng: np.random.Generator) -> list[int]:
    """The number of draws below the truth, with ties placed at random."""
    return ((draws < truth).sum(axis=0) + rng.integers((draws == truth).sum(axis=0) + 1)).tolist()
