"""Drawing a model's variables forwards: from the prior, and for units and periods that a fit has not seen."""

import numpy as np

from cohortwise.arrays import Bools, Floats, Ints
from cohortwise.design import Design
from cohortwise.models.model import SHOCK_CORRELATION, UNIT_VARIABLES, Draws, Model, count, select


def draw_prior(model: Model, rng: np.random.Generator, size: int) -> Draws:
    draws = {b.variable: b.prior.draw(rng, (size, len(b.names)) if b.names else size) for b in model.blocks}
    return redraw_units(model, draws, rng)


def redraw_units(model: Model, draws: Draws, rng: np.random.Generator) -> Draws:
    """Keep the global parameters, and draw every unit's effect, precision and path afresh."""
    if not model.form.unit_effects:
        return draws
    u = draws["sigma_u"][:, None] * rng.normal(size=(count(draws), len(model.design.units)))
    u -= (u @ model.members.T / model.members.sum(axis=1)) @ model.members
    return _given_effects(model, draws, u, np.zeros(u.shape[1], bool), rng)


def extend(
    model: Model, draws: Draws, design: Design, rng: np.random.Generator, which: Ints | slice = slice(None)
) -> Draws:
    """`which` posterior draws, for other rows. Units and periods that the fit saw keep theirs; others are simulated."""
    places = np.array([model.design.unit_places.get(unit, -1) for unit in design.units])
    seen = places >= 0
    draws = select(
        {name: value[:, places] if name in UNIT_VARIABLES else value for name, value in draws.items()}, which
    )
    shape = (count(draws), len(seen))
    if model.form.conjugate:
        return {"rate": np.where(seen, draws["rate"], model.prior("rate").draw(rng, shape))}
    if not model.form.unit_effects:
        return draws
    spread = np.ones(len(seen))
    if model.settings.centre_groups:
        # A centred group's effect holds the mean of its own units, which is no part of a new unit.
        sizes = np.bincount(model.design.unit_group, minlength=len(design.groups))
        spread = np.sqrt(1 + 1 / np.maximum(sizes, 1))[design.unit_group]
    u = np.where(seen, draws["u"], draws["sigma_u"][:, None] * spread * rng.normal(size=shape))
    return _given_effects(model.on(design), draws, u, seen, rng)


def _given_effects(model: Model, draws: Draws, u: Floats, seen: Bools, rng: np.random.Generator) -> Draws:
    """Add precisions and paths. The units that were `seen` keep those in `draws`."""
    result = draws | {"u": u}
    if not model.form.unit_precisions:
        return result
    log_phi = np.log(draws["phi"])[:, None]
    offsets = draws["lambda"][:, None] * u + draws["tau"][:, None] * rng.normal(size=u.shape)
    if "phi_group" in draws:
        offsets += draws["phi_group"] @ model.precision_contrasts.T
    if seen.any():
        offsets = np.where(seen, draws["log_phi_unit"] - log_phi, offsets)
    result["log_phi_unit"] = log_phi + offsets
    return result | _paths(draws, offsets, seen, model.design.periods, rng) if model.form.paths else result


def _paths(draws: Draws, offsets: Floats, seen: Bools, periods: int, rng: np.random.Generator) -> Draws:
    rho, omega, kappa = (draws[name][:, None] for name in ("rho", "omega", "kappa"))
    fitted = draws["path"].shape[2] if seen.any() else 0
    path, shock = np.empty((*offsets.shape, periods)), rng.normal(size=offsets.shape)
    for period in range(periods):
        if period >= fitted or not seen.all():
            shock = SHOCK_CORRELATION * shock + np.sqrt(1 - SHOCK_CORRELATION**2) * rng.normal(size=shock.shape)
            step = omega * np.exp(kappa * shock - offsets / 2) * rng.normal(size=shock.shape)
            path[..., period] = rho * path[..., period - 1] + step if period else step / np.sqrt(1 - rho**2)
        if period < fitted:
            path[:, seen, period] = draws["path"][:, seen, period]
        if period == fitted - 1:
            shock[:, seen] = draws["last_shock"][:, seen]
    return {"path": path, "last_shock": shock}
