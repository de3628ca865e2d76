"""A model's posterior in coordinates that are close to standard normal, as data for its Stan program."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from cohortwise.arrays import Floats
from cohortwise.models.catalogue import stan_program
from cohortwise.models.model import SHOCK_CORRELATION, Draws, Model, posterior_mean
from cohortwise.models.priors import prior_terms
from cohortwise.sampling.nuts import Chains, Tuning
from cohortwise.sampling.pilot import RowView, find_pilot, view_rows

# Where the parameters beyond M3's start, unconstrained, before short runs of the sampler place them.
_STARTS = {"tau": -0.5, "rho": 1.0, "omega": -2.0, "kappa": -0.7}
# Stan asks for no array that is empty.
_NO_UNITS = {"C": 0, "R": 0}


@dataclass(frozen=True)
class Geometry:
    model: Model
    centre: Floats
    root: Floats
    eta: Floats  # the point at which rows are approximated
    log_phi: Floats | None
    phi_weight: Floats  # by unit: a normal approximation to the likelihood of its log precision
    phi_pull: Floats
    phi_stretch: Floats
    published: bool = False  # ignore the rows, which gives the ordinary non-centred form

    @classmethod
    def from_pilot(cls, model: Model, *, published: bool = False) -> Geometry:
        pilot = find_pilot(model)
        extra = [_STARTS.get(name, 0.0) for name in model.parameters[len(pilot.theta) :]]
        root = block_diag(
            np.linalg.cholesky(pilot.covariance), np.eye(len(extra)) * 2 / np.sqrt(len(model.design.units))
        )
        zero = np.zeros(len(model.design.units))
        return cls(
            model, np.append(pilot.theta, extra), root, pilot.eta, pilot.log_phi, zero, zero, zero + 1, published
        )

    @property
    def program(self) -> str:
        program = stan_program(self.model.settings.name)
        assert program
        return program

    @property
    def variables(self) -> tuple[str, ...]:
        form = self.model.form
        effects = ("u",) * form.unit_effects + ("log_phi_unit",) * form.unit_precisions
        return ("theta", *effects, *("path", "last_shock") * form.paths)

    @property
    def tuning(self) -> Tuning:
        form = self.model.form
        if self.published and form.unit_effects:
            return Tuning(warmup=500, adapt_delta=0.8, adapt_metric=True, thin=3)
        if form.unit_precisions and len(self.model.design.units) < 60:  # too few to pin down the hierarchy
            return Tuning(warmup=100, adapt_delta=0.93, init_radius=1)
        if form.paths:
            return Tuning(warmup=60, adapt_delta=0.8, init_radius=1)
        # On a standard normal the energy error grows as dimension * step^4, and a trajectory should last about pi.
        dimension = len(self.centre) + len(self.model.design.units) * (form.unit_effects + form.unit_precisions)
        if form.unit_precisions:  # further from normal, with some directions wider than the rest
            step = min(1.1 * dimension**-0.25, 0.3)
            return Tuning(warmup=20, step_size=step, max_depth=int(np.ceil(np.log2(np.pi / step))), init_radius=1)
        longest = min(1.8 * dimension**-0.25, 0.5 if form.unit_effects else 0.9)
        depth = int(np.ceil(np.log2(2.6 / longest + 1)))
        return Tuning(warmup=20, step_size=min(longest, 3.2 / (2**depth - 1)), max_depth=depth + (dimension < 100))

    def draws(self, chains: Chains) -> Draws:
        """The model's variables, with the chains end to end."""
        flat: Draws = {name: value.reshape(-1, value.shape[-1]) for name, value in chains.variables.items()}
        if "path" in flat:
            flat["path"] = flat["path"].reshape(len(flat["path"]), self.model.design.periods, -1).transpose(0, 2, 1)
        return self.model.unpack(flat.pop("theta")) | flat

    def refined(self, chains: Chains) -> Geometry:
        return self.around(self.draws(chains), chains.variables["theta"].reshape(-1, len(self.centre)))

    def around(self, draws: Draws, theta: Floats) -> Geometry:
        """In coordinates that suit these draws. `theta` holds their global parameters, unconstrained."""
        raw = np.atleast_2d(np.cov(solve_triangular(self.root, (theta - self.centre).T, lower=True)))
        shrink = len(raw) / (len(raw) + len(theta))
        raw = (1 - shrink) * raw + np.diag(shrink * np.diag(raw) + 1e-3)
        eta, log_phi = self.model.row_parameters(posterior_mean(draws))
        moved = replace(
            self,
            centre=theta.mean(axis=0),
            root=self.root @ np.linalg.cholesky(raw),
            eta=eta[0],
            log_phi=None if log_phi is None else np.broadcast_to(log_phi[0], eta[0].shape),
        )
        return moved._with_precisions(draws) if self.model.form.unit_precisions else moved

    def _with_precisions(self, draws: Draws) -> Geometry:
        """Take the hierarchy's share out of the mean and variance of each unit's sampled log precision."""
        sampled, slope, spread = draws["log_phi_unit"], draws["lambda"][:, None], draws["sigma_u"][:, None] ** 2
        expected = np.log(draws["phi"])[:, None]
        if self.model.form.paths:  # whose program takes these to be of the offsets alone
            sampled, expected = sampled - expected + expected.mean(), expected.mean(keepdims=True)
        if "phi_group" in draws:
            expected = expected + draws["phi_group"] @ self.model.precision_contrasts.T
        if not self.model.form.paths:
            units = self._unit_data()
            spread = 1 / (units["unit_weight"] + 1 / spread)
            residual = units["unit_target"] - self.model.fixed_effects(draws, units["unit_x"])
            expected = expected + slope * spread * units["unit_weight"] * residual
        variances = draws["tau"][:, None] ** 2 + slope**2 * spread
        scores, variance = (sampled - expected) / np.sqrt(variances), variances.mean(axis=0)
        # Doubt about the global parameters widens a unit's draws if its data are weak, and its scores if strong.
        left = np.minimum(sampled.var(axis=0) / variance, scores.var(axis=0)) + 0.01
        weight = np.maximum(1 / left - 1, 0) / variance
        pull = weight * sampled.mean(axis=0) + scores.mean(axis=0) / np.sqrt(variance)
        return replace(self, phi_weight=weight, phi_pull=pull, phi_stretch=np.sqrt(np.clip(left, 1, 4)))

    @cached_property
    def _rows(self) -> RowView:
        return view_rows(self.model.design, self.eta, self.log_phi)

    @property
    def data(self) -> dict[str, Any]:
        model, design = self.model, self.model.design
        data = {
            "N": len(design),
            "P": design.x.shape[1],
            "X": design.x,
            "events": design.events,
            "trials": design.trials,
            "K": len(self.centre),
            "centre": self.centre,
            "root": self.root,
            "prior": prior_terms(model.priors),
            "overdispersed": int(model.form.overdispersed),
        }
        data |= self._unit_data() if model.form.unit_effects else _NO_UNITS
        if model.form.unit_precisions:
            data |= self._precision_data()
        return data | self._path_data() if model.form.paths else data

    def _unit_mean(self, weighted: Floats) -> Floats:
        design = self.model.design
        return (design.by_unit(weighted).T / design.by_unit(self._rows.weight)).T

    def _unit_data(self) -> dict[str, Any]:
        design, members, rows = self.model.design, self.model.members, self._rows
        return {
            "C": len(design.units),
            "unit": design.unit + 1,
            "R": len(members),
            "group": np.unique(design.unit_group, return_inverse=True)[1] + 1,
            "members": members,
            "unit_weight": design.by_unit(rows.weight) * (not self.published),
            "unit_target": self._unit_mean(rows.weight * self.eta + rows.score),
            "unit_x": self._unit_mean(rows.weight[:, None] * design.x),
        }

    def _precision_data(self) -> dict[str, Any]:
        design, rows = self.model.design, self._rows
        assert self.log_phi is not None
        return {
            "G": self.model.precision_contrasts,
            "unit_rows": design.unit_rows,
            "pilot_log_phi": self.log_phi[design.unit_starts],
            "phi_weight": self.phi_weight * (not self.published),
            "phi_pull": self.phi_pull * (not self.published),
            "phi_stretch": self.phi_stretch,
            "weight_slope": self._unit_mean(rows.weight * rows.slope),
            "target_slope": np.clip(-self._unit_mean(rows.cross), -1, 1),
        }

    def _path_data(self) -> dict[str, Any]:
        design, rows = self.model.design, self._rows

        def grid(values: np.ndarray) -> np.ndarray:
            cells = np.zeros((len(design.units), design.periods), dtype=values.dtype)
            cells[design.unit, design.period] = values
            return cells

        return {
            "T": design.periods,
            "shock_correlation": SHOCK_CORRELATION,
            "cell": design.period * len(design.units) + design.unit + 1,
            "cell_row": grid(np.arange(len(design))).T.ravel() + 1,
            "cell_weight": grid(rows.weight * (not self.published)),
            "cell_target": grid(self.eta + rows.score / rows.weight),
            "cell_slope": grid(rows.slope),
        }
