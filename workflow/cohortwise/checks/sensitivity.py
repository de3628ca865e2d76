"""How far conclusions rest on choices: refitted arms, scaled priors, and maximum likelihood."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats import psense

from cohortwise.checks.summary import describe
from cohortwise.data.terms import Term
from cohortwise.mixed import fit_mixed
from cohortwise.models.priors import Prior, log_prior, prior_terms
from cohortwise.sampling.result import Fit

# ArviZ's threshold for power-scaling sensitivity.
SENSITIVE = 0.05


def power_scaling(fit: Fit) -> pd.DataFrame:
    """How much each parameter moves when the global priors, or the likelihood, are raised to a power near 1."""
    model = fit.model
    theta = model.pack(fit.draws, unconstrained=True)
    jacobian = sum(_log_jacobian(prior, column) for prior, column in zip(model.priors, theta.T, strict=True))
    densities = {
        "prior": log_prior(theta, prior_terms(model.priors)).sum(axis=1) - jacobian,
        "likelihood": sum(part.log_likelihood(some).sum(axis=1) for part, some in model.by_rows(fit.draws)),
    }
    groups = {
        f"log_{name}": xr.Dataset({"total": (("chain", "draw"), fit.by_chain(np.asarray(v)))})
        for name, v in densities.items()
    }
    posterior = xr.Dataset({"theta": (("chain", "draw", "parameter"), fit.by_chain(model.pack(fit.draws)))})
    tree = xr.DataTree.from_dict(groups | {"posterior": posterior})
    with warnings.catch_warnings(action="ignore"):
        table = pd.DataFrame({name: psense(tree, group=name)["theta"].to_numpy() for name in densities})
    informative = np.where(table["likelihood"] >= SENSITIVE, "prior and data conflict", "prior outweighs the data")
    return table.assign(
        model=fit.name, parameter=model.parameters, diagnosis=np.where(table["prior"] >= SENSITIVE, informative, "none")
    )


def _log_jacobian(prior: Prior, x: np.ndarray) -> np.ndarray:
    """Priors are scaled on the scale that they are stated on."""
    if prior.family == "beta":
        return x - 2 * np.logaddexp(0, x)
    return {"normal": 0, "precision_gamma": -2}.get(prior.family, 1) * x


def maximum_likelihood(fit: Fit) -> pd.DataFrame:
    """The same likelihood with no priors. Unit effects are integrated out by Laplace's method, and never centred."""
    design, form = fit.model.design, fit.model.form
    found = fit_mixed(
        design.events,
        design.trials,
        design.x,
        units=design.unit if form.unit_effects else None,
        overdispersed=form.overdispersed,
    )
    others = {"phi": found.phi, "sigma_u": found.sigma_unit, "loglik": found.log_likelihood, "aic": found.aic}
    estimates = dict(zip(design.columns, found.coefficients, strict=True)) | {
        k: v for k, v in others.items() if v is not None
    }
    table = pd.DataFrame(
        {"estimate": pd.Series(estimates), "se": pd.Series(found.standard_errors, design.columns)},
        index=list(estimates),
    )
    return table.reset_index(names="parameter").assign(model=fit.name, converged=found.converged)


def on_scale_of(fit: Fit, terms: Sequence[Term], main_terms: Sequence[Term]) -> pd.DataFrame:
    """An arm's parameters, with its predictors standardised as in the main study.

    Contrasts against another reference level have no counterpart there, and nor has the intercept: they are left out.
    """
    theta = pd.DataFrame(fit.model.pack(fit.draws), columns=fit.model.parameters)
    main = {term["column"]: term for term in main_terms}
    for term in [] if fit.model.form.conjugate else terms:
        name, other = term["column"], main.get(term["column"], term)
        if "sd" in term and "sd" in other:
            if "intercept" in theta:
                theta["intercept"] += theta[name] * (other["mean"] - term["mean"]) / term["sd"]
            theta[name] *= other["sd"] / term["sd"]
        elif term.get("levels", [None])[0] != other.get("levels", [None])[0]:
            theta = theta.drop(
                columns=["intercept", *(f"{name}[{level}]" for level in term.get("levels", []))], errors="ignore"
            )
    return describe(theta.to_numpy()).assign(model=fit.name, parameter=theta.columns)


def against_main(table: pd.DataFrame, main: pd.DataFrame) -> pd.DataFrame:
    """Add each estimate's shift in SDs of the main posterior, and whether its interval's side of zero changes."""
    base = table[["model", "parameter"]].merge(main, how="left", on=["model", "parameter"]).set_index(table.index)

    def side(rows: pd.DataFrame) -> pd.Series:
        return (rows["lower"] > 0).astype(int) - (rows["upper"] < 0)

    changed = (side(table) != side(base)) & base["mean"].notna()
    return table.assign(shift=(table["mean"] - base["mean"]) / base["sd"], conclusion_changes=changed)
