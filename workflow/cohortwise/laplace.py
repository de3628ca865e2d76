"""The likelihood of a logit model with nested normal intercepts integrated out by Laplace's method, and its gradient.

With K the prior covariance of the rows' random parts f, and W the rows' curvatures at the mode of f,

    log L = sum(log mass) - f' K^-1 f / 2 - log det(I + K W) / 2.

Nesting turns every solve with I + K W into two passes of grouped sums, and nothing here divides by a variance,
so the cost is linear in the rows and a variance of zero is an ordinary value.
"""

from typing import NamedTuple

import numpy as np

from cohortwise.arrays import Floats, Ints
from cohortwise.likelihood import Derivatives, derivatives, log_mass

MAX_NEWTON_STEPS = 200


class Nesting:
    """Rows within areas within units. Without areas, each unit is its own single area."""

    def __init__(self, units: Ints, areas: Ints | None) -> None:
        unit_of_row = np.unique(units, return_inverse=True)[1]
        keys = unit_of_row if areas is None else unit_of_row * (int(areas.max()) + 1) + areas
        _, first_rows, self.area = np.unique(keys, return_index=True, return_inverse=True)
        self.unit_of_area = unit_of_row[first_rows]
        self.n_areas, self.n_units = len(first_rows), int(unit_of_row.max()) + 1

    def by_area(self, row_values: Floats) -> Floats:
        return np.asarray(np.bincount(self.area, row_values), dtype=np.float64)

    def by_unit(self, area_values: Floats) -> Floats:
        return np.asarray(np.bincount(self.unit_of_area, area_values), dtype=np.float64)


class Conditional:
    """The normal approximation to the areas' random parts given the data, whose covariance is (K^-1 + W)^-1."""

    def __init__(self, nesting: Nesting, curvature: Floats, unit_variance: float, area_variance: float) -> None:
        self.nesting, self.unit_variance, self.area_variance = nesting, unit_variance, area_variance
        # A beta-binomial row can curve the wrong way. The floors keep Newton's steps uphill far from the mode.
        self.area_weight = np.maximum(nesting.by_area(curvature), -0.9 / max(area_variance, 1e-300))
        self.area_factor = 1 + area_variance * self.area_weight
        weight = nesting.by_unit(self.area_weight / self.area_factor)
        self.unit_weight = np.maximum(weight, -0.9 / max(unit_variance, 1e-300))
        self.unit_factor = 1 + unit_variance * self.unit_weight
        self.unit_spread = (unit_variance / self.unit_factor)[nesting.unit_of_area]

    def times(self, area_values: Floats) -> Floats:
        """The covariance times a vector with one value for each area."""
        unit = self.unit_spread * self.nesting.by_unit(area_values / self.area_factor)[self.nesting.unit_of_area]
        return (unit + self.area_variance * area_values) / self.area_factor

    def variances(self) -> Floats:
        return (self.area_variance + self.unit_spread / self.area_factor) / self.area_factor

    def log_determinant(self) -> float:
        return float(np.log(self.area_factor).sum() + np.log(self.unit_factor).sum())

    def log_determinant_slopes(self) -> tuple[float, float]:
        """Its derivatives in the unit variance and in the area variance, at fixed curvatures."""
        weight = self.area_weight / self.area_factor
        return float((self.unit_weight / self.unit_factor).sum()), float(weight.sum() - self.unit_spread @ weight**2)


class Marginal(NamedTuple):
    """The log likelihood, and its derivatives in each row's fixed linear predictor and in the other parameters."""

    log_likelihood: float
    eta_score: Floats
    unit_variance_score: float
    area_variance_score: float
    log_phi_score: float


class Laplace:
    """One data set's marginal likelihood. Each search for the mode starts from the last one."""

    def __init__(self, events: Floats, trials: Floats, nesting: Nesting) -> None:
        self.events, self.trials, self.nesting = events, trials, nesting
        self.mode = np.zeros(nesting.n_areas)

    def __call__(self, fixed: Floats, unit_variance: float, area_variance: float, log_phi: float | None) -> Marginal:
        nesting = self.nesting
        eta, rows, conditional, step = self.find_mode(fixed, unit_variance, area_variance, log_phi)
        # Allowing for the last, untaken step makes the error second order in it, which matters for huge cohorts.
        score = rows.score - rows.curvature * step[nesting.area]
        area_score = nesting.by_area(score)
        value = log_mass(self.events, self.trials, eta, log_phi).sum() + area_score @ (step - self.mode) / 2
        value -= conditional.log_determinant() / 2
        if unit_variance == area_variance == 0:
            pull, log_phi_score = np.zeros_like(eta), rows.phi_score.sum()
            shift = pull
        else:
            # The determinant depends on the parameters through the curvatures too, and these move with the mode.
            half_variance = conditional.variances()[nesting.area] / 2
            eta_slope, phi_slope = self._curvature_slopes(eta, rows, log_phi)
            pull = -half_variance * eta_slope
            shift = conditional.times(nesting.by_area(pull))[nesting.area]
            log_phi_score = rows.phi_score.sum() - half_variance @ phi_slope - shift @ rows.cross_curvature
        pull = pull - rows.curvature * shift
        area_pull = area_score / 2 + nesting.by_area(pull)
        unit_slope, area_slope = conditional.log_determinant_slopes()
        return Marginal(
            log_likelihood=float(value),
            eta_score=score + pull,
            unit_variance_score=float(nesting.by_unit(area_score) @ nesting.by_unit(area_pull) - unit_slope / 2),
            area_variance_score=float(area_score @ area_pull - area_slope / 2),
            log_phi_score=float(log_phi_score),
        )

    def find_mode(
        self, fixed: Floats, unit_variance: float, area_variance: float, log_phi: float | None
    ) -> tuple[Floats, Derivatives, Conditional, Floats]:
        """Newton's method. Returns the linear predictor, the derivatives there, and the step that remains."""
        nesting = self.nesting
        for iteration in range(1, MAX_NEWTON_STEPS + 1):
            eta = fixed + self.mode[nesting.area]
            rows = derivatives(self.events, self.trials, eta, log_phi)
            conditional = Conditional(nesting, rows.curvature, unit_variance, area_variance)
            weight = conditional.area_weight
            step = conditional.times(weight * self.mode + nesting.by_area(rows.score)) - self.mode
            size = np.abs(step)
            if size.max() < 1e-8 or iteration == MAX_NEWTON_STEPS:
                break
            if size.max() > (radius := min(1.0, 20 / iteration)):
                # A step of at most 1 on the logit scale always climbs a binomial likelihood.
                longest = np.full(nesting.n_units, radius)
                np.maximum.at(longest, nesting.unit_of_area, size)
                step *= (radius / longest)[nesting.unit_of_area]
            self.mode = self.mode + step
        return eta, rows, conditional, step

    def _curvature_slopes(self, eta: Floats, rows: Derivatives, log_phi: float | None) -> tuple[Floats, Floats]:
        """How each row's curvature changes with its linear predictor, and with the log precision."""
        if log_phi is None:
            return -rows.curvature * np.tanh(eta / 2), np.zeros_like(eta)
        h = 1e-3
        above, below = (derivatives(self.events, self.trials, eta + change, log_phi) for change in (h, -h))
        return (above.curvature - below.curvature) / (2 * h), (above.cross_curvature - below.cross_curvature) / (2 * h)
