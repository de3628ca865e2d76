"""M3, M4 and M5 in PyMC for nutpie, and M3 in JAGS, with the priors of the model that they are given."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

from cohortwise.models.model import SHOCK_CORRELATION, Model
from cohortwise.models.priors import Prior


def _variable(name: str, prior: Prior, **options: Any) -> Any:
    if prior.family == "half_normal":
        return pm.HalfNormal(name, prior.a, **options)
    family = {"normal": pm.Normal, "lognormal": pm.LogNormal, "gamma": pm.Gamma, "beta": pm.Beta}[prior.family]
    return family(name, prior.a, prior.b, **options)


def compile_nutpie(model: Model, *, centred: bool) -> Any:
    """`centred` samples the effects themselves, rather than standard normals. The counts can be swapped afterwards."""
    design, units = model.design, len(model.design.units)
    with pm.Model() as peer:
        v = {b.variable: _variable(b.variable, b.prior, shape=len(b.names) if b.names else ()) for b in model.blocks}
        scale = v["sigma_u"] if centred else 1
        if len(model.members):
            parts = [pm.ZeroSumNormal(f"u{g}", scale, shape=int(row.sum())) for g, row in enumerate(model.members)]
            u = pt.concatenate(parts)[np.argsort(np.argsort(design.unit_group, kind="stable"))]
        else:
            u = pm.Normal("u", 0, scale, shape=units)
        u = u if centred else u * v["sigma_u"]
        eta, phi = v["intercept"] + design.x[:, 1:] @ v["beta"] + u[design.unit], v["phi"]
        if model.form.unit_precisions:
            if centred:
                offsets = pm.Normal("offsets", v["lambda"] * u, v["tau"], shape=units)
            else:
                offsets = v["lambda"] * u + v["tau"] * pm.Normal("offsets", shape=units)
            phi = (phi * pt.exp(offsets))[design.unit]
        if model.form.paths:
            shape = (design.periods, units)
            lag = np.subtract.outer(np.arange(design.periods), np.arange(design.periods))
            shocks = np.linalg.cholesky(SHOCK_CORRELATION ** np.abs(lag)) @ pm.Normal("shock", shape=shape)
            steps = v["omega"] * pt.exp(v["kappa"] * shocks - offsets / 2) * pm.Normal("z", shape=shape)
            first = pt.set_subtensor(pt.ones(design.periods)[0], (1 - v["rho"] ** 2) ** -0.5)
            eta += (((lag >= 0) * v["rho"] ** np.abs(lag) * first) @ steps)[design.period, design.unit]
        mean = pm.math.sigmoid(eta)
        # By hand, without the binomial coefficients and the checks of pm.BetaBinomial: the faster form.
        events, a, b = pm.Data("events", design.events.astype(float)), mean * phi, (1 - mean) * phi
        terms = pt.gammaln(a + events) + pt.gammaln(b + design.trials - events) - pt.gammaln(a) - pt.gammaln(b)
        pm.Potential("likelihood", (terms + pt.gammaln(phi) - pt.gammaln(phi + design.trials)).sum())
    return nutpie.compile_pymc_model(peer)


def sample_nutpie(
    compiled: Any, model: Model, *, draws: int, seed: int, **settings: Any
) -> tuple[np.ndarray, int, float]:
    """The global parameters as chains by draws, the divergences, and warm-up's share of the gradients."""
    trace = nutpie.sample(compiled, draws=draws, chains=4, cores=1, seed=seed, progress_bar=False, **settings)
    theta = np.concatenate([trace.posterior[b.variable].to_numpy().reshape(4, draws, -1) for b in model.blocks], axis=2)
    warm, kept = (float(group["n_steps"].sum()) for group in (trace.warmup_sample_stats, trace.sample_stats))
    return theta, int(trace.sample_stats["diverging"].sum()), warm / (warm + kept)


_JAGS = """model {
  for (i in 1:N) {
    logit(mu[i]) <- inprod(X[i, ], beta) + u[unit[i]]
    theta[i] ~ dbeta(mu[i] * phi, (1 - mu[i]) * phi) T(1e-9, 0.999999999)
    y[i] ~ dbin(theta[i], n[i])
  }
  for (c in 1:C) { z[c] ~ dnorm(0, 1); u[c] <- sigma * (z[c] - zbar[group[c]]) }
  for (r in 1:R) { zbar[r] <- mean(z[first[r]:last[r]]) }
  for (p in 1:P) { beta[p] ~ dnorm(0, 0.16) }
  phi ~ dgamma(2, 0.1)
  sigma ~ dnorm(0, 1) T(0, )
}"""


def sample_jags(model: Model, *, warmup: int, draws: int) -> np.ndarray:
    """M3 as the TB publication fits it, with its priors: four chains of region-centred, non-centred effects."""
    design = model.design
    order = np.argsort(design.unit_group, kind="stable")
    sizes = np.bincount(design.unit_group)
    data = {
        "N": len(design),
        "P": design.x.shape[1],
        "C": len(order),
        "R": len(sizes),
        "y": design.events,
        "n": design.trials,
    }
    data |= {"unit": np.argsort(order)[design.unit] + 1, "group": design.unit_group[order] + 1}
    data |= {"first": sizes.cumsum() - sizes + 1, "last": sizes.cumsum()}

    def vector(values: Any) -> str:
        return f"c({', '.join(map(str, np.ravel(values, order='F')))})"

    lines = [f"{name} <- {vector(values)}" for name, values in data.items()]
    lines.append(f"X <- structure({vector(design.x)}, .Dim = {vector(design.x.shape)})")
    script = ['model in "model"', 'data in "data"', "compile, nchains(4)"]
    script += [f'parameters in "start{chain}", chain({chain})' for chain in range(1, 5)]
    script += [
        "initialize",
        f"adapt {warmup}",
        f"update {warmup}",
        "monitor beta",
        "monitor phi",
        "monitor sigma",
        f"update {draws}",
        "coda *",
    ]
    with tempfile.TemporaryDirectory() as folder:
        files = {"model": _JAGS, "data": "\n".join(lines), "script": "\n".join(script)}
        start = f"theta <- {vector((design.events + 0.5) / (design.trials + 1))}\nphi <- 40\nsigma <- 0.7"
        files |= {
            f"start{chain}": f'{start}\n.RNG.name <- "base::Mersenne-Twister"\n.RNG.seed <- {chain}'
            for chain in range(1, 5)
        }
        for name, text in files.items():
            Path(folder, name).write_text(text + "\n")
        subprocess.run(["jags", "script"], cwd=folder, check=True, capture_output=True)
        return np.array(
            [np.loadtxt(Path(folder, f"CODAchain{chain}.txt"))[:, 1].reshape(-1, draws).T for chain in range(1, 5)]
        )
