"""The Bayesian fit as a file in ArviZ's layout, and all of a study's models as later stages need them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cohortwise.errors import InputError
from cohortwise.prevalence.bayesian import Posterior
from cohortwise.prevalence.fits import Fitted
from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.selection import candidate_terms, fit_likelihood_models
from cohortwise.prevalence.settings import BayesianForm, Models, Predictor
from cohortwise.prevalence.terms import check_terms
from cohortwise.sampling.nuts import Chains
from cohortwise.sampling.storage import read_record, write_netcdf

FIT = Path("fits/bayesian.nc")


def save_posterior(folder: Path, posterior: Posterior, chains: Chains, fingerprint: str, **record: Any) -> None:
    dimensions = {"beta": ("term",), "u": ("country",)}
    labels = {"term": ["intercept", *posterior.form.terms], "country": posterior.countries}
    draws = {name: (("chain", "draw", *dimensions.get(name, ())), v) for name, v in posterior.draws(chains).items()}
    statistics = {
        name: (("chain", "draw"), values.astype(bool) if name == "diverging" else values)
        for name, values in chains.statistics.items()
    }
    groups = {
        "posterior": xr.Dataset(draws, {name: np.array(values, object) for name, values in labels.items()}),
        "sample_stats": xr.Dataset(statistics),
        "observed_data": xr.Dataset({"events": ("row", posterior.rows["effective_cases"].to_numpy())}),
        "constant_data": xr.Dataset({"trials": ("row", posterior.rows["effective_n"].to_numpy())}),
    }
    write_netcdf(folder / FIT, xr.DataTree.from_dict(groups), fingerprint, form=posterior.form.model_dump(), **record)


def load_models(
    folder: Path, database: Database, predictors: Mapping[str, Predictor], models: Models
) -> tuple[dict[str, Fitted], pd.DataFrame]:
    """The stored Bayesian fit, then the others, which take a moment to fit afresh, and their screening table."""
    training = database.training
    with xr.open_datatree(folder / FIT, engine="h5netcdf") as tree:
        posterior = Posterior(training, BayesianForm(**read_record(folder / FIT, tree, database.fingerprint)["form"]))
        fits = {"bayesian": posterior.fitted({str(k): v.to_numpy() for k, v in tree["posterior"].data_vars.items()})}
    check_terms(training, models.informed, "informed")
    others, screened = fit_likelihood_models(
        training, candidate_terms(training, database.predictors), predictors, models
    )
    for model, fit in others.items():
        if fit is None:
            raise InputError(f"The likelihood of `{model}` has no maximum. Give it fewer terms, or less alike ones.")
        fits[model] = fit
    return fits, screened
