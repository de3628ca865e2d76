"""Tables of the posteriors. A fit that failed its gate appears in the diagnostics alone."""

import pandas as pd

from cohortwise.checks.summary import (
    INTERVAL,
    describe,
    diagnostics_row,
    parameter_table,
    population_rate,
    unit_effects,
    unit_rates,
    unit_table,
)
from cohortwise.data.locked import Locked
from cohortwise.errors import InputError
from cohortwise.job import Job
from cohortwise.sampling.storage import load_fit
from cohortwise.tables import stack, write_tables


def run(job: Job) -> None:
    locked = Locked.load(job.folder)
    diagnostics, priors, parameters, effects, rates, populations = [], [], [], [], [], []
    for name in job.settings["models"]:
        fit = load_fit(job.folder, name, locked)
        model = fit.model
        diagnostics.append(diagnostics_row(fit))
        priors.append(pd.DataFrame(model.settings.priors.items(), columns=["parameter", "prior"]).assign(model=name))
        if fit.passed:
            parameters.append(parameter_table(fit))
            rates.append(unit_table(fit, unit_rates(model, fit.draws)))
            if model.form.unit_effects:
                effects.append(unit_table(fit, unit_effects(model, fit.draws)))
            if not model.form.conjugate:
                populations.append(describe(population_rate(model, fit.draws))[INTERVAL].assign(model=name))
    if not parameters:
        raise InputError(
            f"No model passed its convergence gate, so there is nothing to report. See {job.folder / 'logs'}."
        )
    by_unit = ["model", "unit", "group", *INTERVAL]
    write_tables(
        job.folder,
        locked.fingerprint,
        diagnostics=stack(diagnostics, []),
        priors=stack(priors, ["model"]),
        posterior=stack(parameters, ["model", "parameter", *INTERVAL]),
        unit_effects=stack(effects, by_unit),
        unit_rates=stack(rates, by_unit).drop(columns="p_positive"),
        population_rate=stack(populations, ["model", *INTERVAL]),
    )
