"""Leave-one-out cross-validation by Pareto smoothing, with exact refits for the few rows where that fails."""

import warnings

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats import loo
from scipy.special import logsumexp

from cohortwise.arrays import Floats
from cohortwise.checks.comparison import HIGH_K
from cohortwise.checks.forecast import predict_rows
from cohortwise.checks.quadrature import integrated_log_mass
from cohortwise.likelihood import log_mass
from cohortwise.models.model import Model, posterior_mean, thin
from cohortwise.models.settings import Sampling
from cohortwise.models.simulation import extend
from cohortwise.sampling.fit import fit_model
from cohortwise.sampling.gate import REPLICATE_GATE
from cohortwise.sampling.result import Fit
from cohortwise.seeds import derive_seed, generator

# Refits are few when they number at most `max_refits`, and together cover at most this many rows.
_MOST_REFITTED_ROWS = 150_000
_INTEGRATED_DRAWS = 2000
_GUIDING_DRAWS = 1000


def pointwise(fit: Fit, seed: int, max_refits: int, cores: int = 1) -> pd.DataFrame:
    """For each row: the terms of DIC, its smoothed elpd and Pareto k, and `elpd`, which is exact where `refitted`."""
    model = fit.model
    rows = pd.concat(
        [_smooth(fit.by_chain(part.log_likelihood(some))) for part, some in model.by_rows(fit.draws)], ignore_index=True
    )
    rows = rows.assign(
        at_mean=model.log_likelihood(posterior_mean(fit.draws))[0], elpd=rows["elpd_psis"], refitted=False
    )
    if model.form.unit_effects and not model.form.overdispersed and not model.settings.centre_groups:
        _integrate_lone_rows(fit, rows)
    high = np.flatnonzero(~(rows["pareto_k"] <= HIGH_K))
    if model.form.conjugate:
        rows["elpd"], rows["refitted"] = _conjugate(model), True
    elif len(high) <= min(max_refits, _MOST_REFITTED_ROWS // len(rows) // (10 if model.form.paths else 1)):
        for row in high:
            if (exact := refit(fit, int(row), seed, cores)) is not None:
                rows.loc[row, ["elpd", "refitted"]] = exact, True
    return rows


def refit(fit: Fit, row: int, seed: int, cores: int = 1) -> float | None:
    """The log predictive density of one row under a fit to the others, or None if that fit fails its gate."""
    design = fit.model.design
    left_out = np.arange(len(design)) == row
    model = fit.model.on(design.take(~left_out))
    sampling = Sampling(draws=model.form.least_draws)
    labels = (seed, "loo", fit.name, row)
    near = extend(fit.model, thin(fit.draws, _GUIDING_DRAWS), model.design, generator(*labels))
    without = fit_model(model, sampling, derive_seed(*labels), gate=REPLICATE_GATE, cores=cores, near=near)
    if not without.passed:
        return None
    return float(predict_rows(model, without.draws, design.take(left_out), generator(*labels))["elpd"].iloc[0])


def _integrate_lone_rows(fit: Fit, rows: pd.DataFrame) -> None:
    """A unit's only row decides its effect, so smoothing fails on it. It works once the effect is integrated out."""
    design, draws = fit.model.design, thin(fit.draws, _INTEGRATED_DRAWS)
    lone = np.flatnonzero(design.unit_rows[design.unit] == 1)
    for start in range(0, len(lone), 100):
        some = lone[start : start + 100]
        eta = fit.model.fixed_effects(draws, design.x[some])
        values = integrated_log_mass(design.events[some], design.trials[some], eta, draws["sigma_u"][:, None])
        smoothed = _smooth(values[None])
        rows.loc[some, ["elpd_psis", "elpd", "pareto_k"]] = smoothed[["elpd_psis", "elpd_psis", "pareto_k"]].to_numpy()


def _conjugate(model: Model) -> Floats:
    """Given its unit's other rows, a row is beta-binomial."""
    design, prior = model.design, model.prior("rate")
    others = design.trials - design.events
    a = prior.a + design.by_unit(design.events)[design.unit] - design.events
    b = prior.b + design.by_unit(others)[design.unit] - others
    return log_mass(design.events, design.trials, np.log(a / b), np.log(a + b))


def _smooth(log_likelihood: Floats) -> pd.DataFrame:
    flat = log_likelihood.reshape(-1, log_likelihood.shape[-1])
    rows = pd.DataFrame({"mean": flat.mean(axis=0), "lppd": logsumexp(flat, axis=0) - np.log(len(flat))})
    rows = rows.assign(elpd_psis=rows["lppd"], pareto_k=0.0)
    # A row that every draw finds equally likely has no tail to smooth.
    if (varies := np.ptp(flat, axis=0) > 1e-6).any():
        tree = xr.DataTree.from_dict(
            {"log_likelihood": xr.Dataset({"events": (("chain", "draw", "row"), log_likelihood[..., varies])})}
        )
        with warnings.catch_warnings(action="ignore"):  # of high k, which the caller acts on
            found = loo(tree, pointwise=True, reff=1.0)
        rows.loc[varies, "elpd_psis"], rows.loc[varies, "pareto_k"] = found.elpd_i.to_numpy(), found.pareto_k.to_numpy()
    return rows
