"""Fitting a model: pilot, sample, check, and retry."""

import os

from cohortwise.design import Design
from cohortwise.errors import InputError
from cohortwise.models.model import Draws, Model, evenly
from cohortwise.models.settings import ModelSettings, Sampling
from cohortwise.sampling.diagnose import diagnose
from cohortwise.sampling.gate import RESULT_GATE, Gate
from cohortwise.sampling.geometry import Geometry
from cohortwise.sampling.nuts import NoStartError, Tuning, run_nuts
from cohortwise.sampling.result import Fit
from cohortwise.sampling.retry import sample_until_passed
from cohortwise.seeds import derive_seed, generator

# Newton's pilot knows nothing of unit precisions or paths. These short single chains place them.
_SCOUTING = (
    (Tuning(warmup=50, adapt_delta=0.8, max_depth=5, init_radius=0.5), 50),
    (Tuning(warmup=30, adapt_delta=0.8, max_depth=5, init_radius=1), 150),
)


# A path has three variables in every cell, and Stan writes each draw of each to disk.
MAX_PATH_CELLS = 50_000


def fit_study_model(
    design: Design, settings: ModelSettings, sampling: Sampling, seed: int, *labels: str, cores: int = 1
) -> Fit:
    """As a study with this seed does it. `labels` name an arm or a fold."""
    model = Model.of(settings, design)
    if model.form.paths and (cells := len(design.units) * design.periods) > MAX_PATH_CELLS:
        raise InputError(
            f"m5 is limited to {MAX_PATH_CELLS:,} units times periods, and this table has {cells:,}. "
            "Take it out of models."
        )
    return fit_model(model, sampling, derive_seed(seed, "fit", settings.name, *labels), cores=cores)


def fit_model(
    model: Model, sampling: Sampling, seed: int, *, gate: Gate = RESULT_GATE, cores: int = 1, near: Draws | None = None
) -> Fit:
    """The draws never depend on `cores`.

    `near`, draws from a fit to nearly the same rows, saves the scouting. It sets the coordinates, not the posterior.
    """
    started = cpu_seconds()
    if model.form.conjugate:
        return _fit_conjugate(model, sampling, seed, started)
    geometry = Geometry.from_pilot(model, published=sampling.parameterisation == "published")
    if model.form.unit_precisions:
        geometry = geometry.around(near, model.pack(near, unconstrained=True)) if near else _scout(geometry, seed)
    sampled = sample_until_passed(geometry, gate, chains=sampling.chains, draws=sampling.draws, seed=seed, cores=cores)
    return Fit(
        model=model,
        chains=sampling.chains,
        sampled=geometry.draws(sampled.chains) if sampled.chains else {},
        statistics=sampled.chains.statistics if sampled.chains else {},
        diagnostics=sampled.diagnostics,
        passed=sampled.passed,
        attempts=sampled.attempts,
        cpu_seconds=cpu_seconds() - started,
    )


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    return sum(os.times()[:4])


def _scout(geometry: Geometry, seed: int) -> Geometry:
    for number, (tuning, draws) in enumerate(_SCOUTING):
        try:
            found = run_nuts(
                geometry.program,
                geometry.data,
                geometry.variables,
                tuning,
                chains=1,
                draws=draws,
                seed=derive_seed(seed, "scout", number),
            )
        except NoStartError:
            break
        geometry = geometry.refined(found)
    return geometry


def _fit_conjugate(model: Model, sampling: Sampling, seed: int, started: float) -> Fit:
    """Exact, independent draws from each unit's Beta posterior. They cannot fail to converge."""
    design, prior = model.design, model.prior("rate")
    events, trials = design.by_unit(design.events), design.by_unit(design.trials)
    draws = max(sampling.draws, 1000 // sampling.chains)
    rate = generator(seed).beta(prior.a + events, prior.b + trials - events, (sampling.chains, draws, len(events)))
    diagnostics = diagnose(rate[..., evenly(len(events), 200)], divergences=0)
    sampled = {"rate": rate.reshape(-1, len(events))}
    return Fit(model, sampling.chains, sampled, {}, diagnostics, True, [], cpu_seconds() - started)
