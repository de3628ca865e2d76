"""Maximum likelihood for binomial and beta-binomial regression, with random intercepts for units and their areas."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from cohortwise.arrays import Bools, Floats
from cohortwise.laplace import Conditional, Laplace, Nesting
from cohortwise.likelihood import derivatives

# Past these a spread has run away: the data hold no finite estimate of it.
MAX_VARIANCE, MAX_INVERSE_PHI = 400.0, 1e4
# Overdispersion that adds less than this share to a typical row's variance is none.
MIN_OVERDISPERSION = 1e-3


@dataclass(frozen=True)
class MixedFit:
    """Estimates on the logit scale. All are NaN where the likelihood has no maximum, as under separation.

    A spread that the model lacks is None. On the boundary a sigma is 0 and `phi` is infinite, and `covariance`,
    which otherwise allows for the spreads being estimated, takes that one as known.
    """

    coefficients: Floats
    covariance: Floats
    phi: float | None
    sigma_unit: float | None
    sigma_area: float | None
    log_likelihood: float
    converged: bool

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def aic(self) -> float:
        spreads = sum(spread is not None for spread in (self.phi, self.sigma_unit, self.sigma_area))
        return 2 * (len(self.coefficients) + spreads - self.log_likelihood)


def fit_mixed(
    events: ArrayLike,
    trials: ArrayLike,
    design: ArrayLike,
    *,
    units: ArrayLike | None = None,
    areas: ArrayLike | None = None,
    overdispersed: bool = False,
) -> MixedFit:
    """Fit logit(rate) = design @ coefficients + unit effect + area effect, with the effects integrated out by Laplace.

    `design` includes the intercept. `units` and `areas` are integer codes from 0, and areas are nested in units.
    Where no unit has two areas, only the sum of the two variances can be known, and it all goes to the units.
    """
    if areas is not None and units is None:
        raise ValueError("areas are nested in units: pass units too")
    events, trials, design = (np.asarray(values, dtype=np.float64) for values in (events, trials, design))
    present = np.array([units is not None, areas is not None, overdispersed])
    nesting = Nesting(
        np.zeros(len(events), dtype=np.int64) if units is None else np.asarray(units, dtype=np.int64),
        None if areas is None else np.asarray(areas, dtype=np.int64),
    )
    start = _plain_binomial(events, trials, design)
    columns = design.shape[1]
    coefficients, covariance = np.full(columns, np.nan), np.full((columns, columns), np.nan)
    spreads, log_likelihood, converged = np.full(3, np.nan), np.nan, False
    if start is not None:
        free = present & np.array([True, nesting.n_areas > nesting.n_units, trials.max() > 1])
        search = _Search(Laplace(events, trials, nesting), design, start, free)
        point, log_likelihood, covariance, converged = search.maximise()
        coefficients, spreads = search.unpack(point)
        if free[2] and point[-1] <= search.lower[-1]:
            return replace(fit_mixed(events, trials, design, units=units, areas=areas), phi=np.inf)
    with np.errstate(divide="ignore"):
        estimates = np.sqrt(spreads[0]), np.sqrt(spreads[1]), 1 / spreads[2]
    sigma_unit, sigma_area, phi = (float(value) if has else None for value, has in zip(estimates, present, strict=True))
    return MixedFit(coefficients, covariance, phi, sigma_unit, sigma_area, log_likelihood, converged)


def _plain_binomial(events: Floats, trials: Floats, design: Floats) -> Floats | None:
    """The coefficients with no effects, or None if the columns are collinear or separate events from non-events."""
    lengths = np.linalg.norm(design, axis=0)
    if not lengths.all() or np.linalg.matrix_rank(design / lengths) < design.shape[1]:
        return None
    basis, triangle = np.linalg.qr(design)
    position = basis.sum(axis=0) * np.log((events.sum() + 0.5) / ((trials - events).sum() + 0.5))
    for _ in range(200):
        rows = derivatives(events, trials, basis @ position)
        values, vectors = np.linalg.eigh(basis.T * rows.curvature @ basis)
        if values[0] < max(1e-11, 1e-13 * values[-1]):
            return None
        step = vectors @ (vectors.T @ (basis.T @ rows.score) / values)
        size = np.abs(basis @ step).max()
        # This damping always climbs a logistic likelihood, and fades as the steps shrink.
        position += step * np.log1p(size) / size if size > 0 else 0
        if size < 1e-7:
            return np.linalg.solve(triangle, position)
    return None


class _Search:
    """The likelihood in coordinates where its Hessian is near the identity.

    The spreads are the unit variance, the area variance and 1 / phi. Each is searched as log(1 + spread / noise),
    where noise is the spread that chance alone would show: linear near the boundary at 0, and logarithmic far from it.
    """

    def __init__(self, laplace: Laplace, design: Floats, start: Floats, free: Bools) -> None:
        self.laplace, self.design, self.start, self.free = laplace, design, start, free
        self.columns = design.shape[1]
        nesting, trials = laplace.nesting, laplace.trials
        area_weight = nesting.by_area(derivatives(laplace.events, trials, design @ start).curvature)
        weights = nesting.by_unit(area_weight), area_weight, trials
        self.noise = np.array([1 / np.median(weight[weight > 0]) for weight in weights])[free]
        self.scale = np.sqrt(2 / np.array([nesting.n_units, nesting.n_areas, len(trials)]))[free]
        spreads = np.array([0.2, 0.05, 0.05]) * free
        log_phi = -np.log(spreads[2]) if free[2] else None
        weight = np.abs(laplace.find_mode(design @ start, spreads[0], spreads[1], log_phi)[1].curvature)
        conditional = Conditional(nesting, weight, spreads[0], spreads[1])
        sums = np.array([nesting.by_area(weight * column) for column in design.T])
        information = design.T * weight @ design - sums @ np.array([conditional.times(row) for row in sums]).T
        self.whitener = np.linalg.inv(np.linalg.cholesky(information)).T
        self.origin = self._pack(0.0, spreads[free])
        self.lower = self._pack(-np.inf, np.array([0, 0, MIN_OVERDISPERSION])[free] * self.noise)
        self.upper = self._pack(np.inf, np.array([MAX_VARIANCE, MAX_VARIANCE, MAX_INVERSE_PHI])[free])

    def _pack(self, raw: float, spreads: Floats) -> Floats:
        return np.concatenate([np.full(self.columns, raw), np.log1p(spreads / self.noise) / self.scale])

    def unpack(self, point: Floats) -> tuple[Floats, Floats]:
        spreads = np.zeros(3)
        spreads[self.free] = self.noise * np.expm1(point[self.columns :] * self.scale)
        return self.start + self.whitener @ point[: self.columns], spreads

    def loss(self, point: Floats) -> tuple[float, Floats]:
        coefficients, (unit, area, inverse_phi) = self.unpack(point)
        found = self.laplace(self.design @ coefficients, unit, area, -np.log(inverse_phi) if self.free[2] else None)
        phi_score = -found.log_phi_score / inverse_phi if self.free[2] else 0.0
        scores = np.array([found.unit_variance_score, found.area_variance_score, phi_score])[self.free]
        scores *= self.noise * self.scale * np.exp(point[self.columns :] * self.scale)
        return -found.log_likelihood, -np.concatenate([found.eta_score @ self.design @ self.whitener, scores])

    def maximise(self) -> tuple[Floats, float, Floats, bool]:
        """The best point, its log likelihood, the coefficients' covariance, and whether it is a maximum."""
        point, bounds = self.origin, np.column_stack([self.lower, self.upper])
        covariance = np.full((self.columns, self.columns), np.nan)
        for _ in range(3):
            options = {"ftol": 1e-14, "gtol": 1e-4, "maxcor": 20, "maxiter": 300}
            point = minimize(self.loss, point, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
            loss, gradient = self.loss(point)
            inside = np.flatnonzero((point > self.lower) | (gradient < 0))
            h = 1e-4
            hessian = np.array([self.loss(point + h * axis)[1] - gradient for axis in np.eye(len(point))[inside]]) / h
            hessian = (hessian[:, inside] + hessian[:, inside].T) / 2
            if np.isfinite(hessian).all() and np.linalg.eigvalsh(hessian)[0] > 0:
                inverse = np.linalg.inv(hessian)
                covariance = self.whitener @ inverse[: self.columns, : self.columns] @ self.whitener.T
                # Converged: the maximum is within a hundredth of a standard error.
                if gradient[inside] @ inverse @ gradient[inside] < 1e-4 and (point < self.upper).all():
                    return point, -loss, covariance, True
        return point, -loss, covariance, False
