"""A quick normal approximation to the posterior of M1, M2, M3 or the logit-normal model.

Newton's method eliminates the unit effects unit by unit, so its cost is linear in the table. It only has to be
roughly right: a poor pilot costs sampling time, and never changes the posterior.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from cohortwise.arrays import Floats
from cohortwise.design import Design
from cohortwise.likelihood import MAX_LOG_PHI, derivatives
from cohortwise.models.model import Model
from cohortwise.models.priors import prior_derivatives, prior_terms


@dataclass(frozen=True)
class Pilot:
    theta: Floats  # the unconstrained global parameters
    covariance: Floats  # theirs, with the unit effects integrated out
    eta: Floats
    log_phi: Floats | None  # by row


class RowView(NamedTuple):
    """Each row's log likelihood as a quadratic in its linear predictor and log precision."""

    weight: Floats
    score: Floats
    cross: Floats
    phi_weight: Floats
    phi_score: Floats
    slope: Floats  # of the log weight in the log precision


def view_rows(design: Design, eta: Floats, log_phi: Floats | None) -> RowView:
    found = derivatives(design.events, design.trials, eta, log_phi)
    expected, slope = design.trials * expit(eta) * expit(-eta), np.zeros(len(design))
    if log_phi is not None:
        phi = np.exp(np.minimum(log_phi, MAX_LOG_PHI))
        expected *= (phi + 1) / (phi + design.trials)
        slope = phi / (phi + 1) - phi / (phi + design.trials)
    # An outlying row's own curvature can be negative.
    weight = np.maximum(found.curvature, 0.2 * expected + 1e-12)
    return RowView(weight, found.score, found.cross_curvature, found.phi_curvature, found.phi_score, slope)


def find_pilot(model: Model) -> Pilot:
    """For M4 and M5, the pilot of the M3 inside them."""
    design, form = model.design, model.form
    columns = design.x.shape[1]
    terms = prior_terms(model.priors)[: columns + form.overdispersed + form.unit_effects]
    theta, u = _start(model, len(terms)), np.zeros(len(design.units))
    for _ in range(60):
        eta = design.x @ theta[:columns] + u[design.unit]
        log_phi = np.full(len(design), theta[columns]) if form.overdispersed else None
        step, u_step, precision = _newton_step(model, theta, u, view_rows(design, eta, log_phi), terms)
        if step @ precision @ step < 0.05 and np.abs(u_step).max() < 0.05:
            break
        move = np.abs(design.x @ step[:columns] + u_step[design.unit]).max()
        damping = 2 / max(move, 2)
        step[columns:] = np.clip(step[columns:], -1, 1)
        theta, u = theta + damping * step, u + damping * u_step
    return Pilot(theta, np.linalg.inv(precision).astype(float), eta, log_phi)


def _start(model: Model, size: int) -> Floats:
    """Least squares on the empirical logits, with what is left over shared between the sources of variation."""
    design = model.design
    rate = (design.events + 0.5) / (design.trials + 1)
    weight = 1 / (1 / (design.trials * rate * (1 - rate)) + 0.5)
    weighted = design.x.T * weight
    beta = np.linalg.solve(weighted @ design.x + 0.01 * np.eye(len(weighted)), weighted @ logit(rate))
    spare = np.clip(np.average((logit(rate) - design.x @ beta) ** 2, weights=weight) / 2, 1e-3, 4)
    scales = [-np.log(spare * np.mean(rate * (1 - rate)))] * model.form.overdispersed + [np.log(spare) / 2]
    return np.append(beta, scales)[:size]


def _newton_step(model: Model, theta: Floats, u: Floats, rows: RowView, terms: Floats) -> tuple[Floats, Floats, Floats]:
    """Steps for theta and u, and theta's marginal precision."""
    design, form = model.design, model.form
    x, columns = design.x, design.x.shape[1]
    gradient, curvature = prior_derivatives(theta, terms)
    precision = np.diag(curvature)
    link = np.zeros((len(design), len(theta)))  # between each row's linear predictor and theta
    link[:, :columns] = rows.weight[:, None] * x
    gradient[:columns] += x.T @ rows.score
    if form.overdispersed:
        link[:, columns] = rows.cross
        gradient[columns] += rows.phi_score.sum()
        precision[columns, columns] += rows.phi_weight.sum()
        precision[columns, :columns] += x.T @ rows.cross
    precision[:columns] += x.T @ link
    if not form.unit_effects:
        _make_positive(precision, columns)
        return np.linalg.solve(precision, gradient).astype(float), np.zeros_like(u), precision

    sigma2, weight, link = np.exp(2 * theta[-1]), design.by_unit(rows.weight), design.by_unit(link)
    variance, members = 1 / (weight + 1 / sigma2), model.members
    shares = members * variance / (members @ variance)[:, None]

    def solve_units(values: Floats) -> Floats:
        scaled = variance[:, None] * values
        return scaled - shares.T @ (members @ scaled)

    response = solve_units(link)
    u_step = solve_units((design.by_unit(rows.score) - u / sigma2)[:, None])[:, 0]
    gradient -= link.T @ u_step
    precision -= link.T @ response
    # Integrating the effects out pulls on the precision and on sigma_u.
    spread = variance * (1 - shares.sum(axis=0))
    if form.overdispersed:
        gradient[columns] -= 0.5 * spread @ design.by_unit(rows.weight * rows.slope)
    free = len(u) - len(members)
    gradient[-1] += ((u + u_step) @ (u + u_step) + spread.sum()) / sigma2 - free
    precision[-1, -1] += 2 * np.sum((weight * variance) ** 2) * free / len(u) + 1.2
    _make_positive(precision, columns)
    step = np.linalg.solve(precision, gradient).astype(float)
    step[columns:] = np.clip(step[columns:], -1, 1)
    return step, u_step - response @ step, precision


def _make_positive(precision: Floats, columns: int) -> None:
    """Far from the mode, the log precision's row can spoil the matrix: keep only a floored diagonal then."""
    if len(precision) > columns:
        link = precision[columns, :columns]
        if precision[columns, columns] - link @ np.linalg.solve(precision[:columns, :columns], link) < 0.5:
            precision[columns, :columns] = precision[:columns, columns] = 0
            precision[columns, columns] = max(precision[columns, columns], 0.5)
