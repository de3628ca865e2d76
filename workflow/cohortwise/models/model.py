"""One definition of each model, for the real fit, prior prediction, replicates and held-out rows alike."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from cohortwise.arrays import Floats, Ints
from cohortwise.design import Design
from cohortwise.likelihood import draw_events, log_mass
from cohortwise.models.catalogue import FORMS, Form
from cohortwise.models.priors import Prior, default_priors, prior_from
from cohortwise.models.settings import ModelSettings

# Variables by name, with draws along the first axis.
Draws = dict[str, Floats]
# The variables whose second axis is the unit.
UNIT_VARIABLES = ("u", "log_phi_unit", "path", "last_shock", "rate")
# Of M5's successive shocks. A dozen periods say little about it, so it is fixed, at a value that forecast the TB
# cohorts of 2018 to 2021 well.
SHOCK_CORRELATION = 0.6
_BLOCK_VALUES = 2_000_000


class Block(NamedTuple):
    """A global variable: a scalar, or a vector with a parameter name for each element."""

    variable: str
    prior: Prior
    names: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Model:
    settings: ModelSettings  # with every prior that the model needs
    design: Design

    @classmethod
    def of(cls, settings: ModelSettings, design: Design) -> Model:
        """Fix the default priors from these rows. Replicates and refits then keep them."""
        priors = default_priors(int(design.events.sum()), int(design.trials.sum())) | settings.priors
        used = {key: priors[key] for key in FORMS[settings.name].priors}
        return cls(settings.model_copy(update={"priors": used}), design)

    def on(self, design: Design) -> Model:
        return replace(self, design=design)

    @property
    def form(self) -> Form:
        return FORMS[self.settings.name]

    def prior(self, key: str) -> Prior:
        return prior_from(self.settings.priors[key])

    @cached_property
    def blocks(self) -> list[Block]:
        """The global variables, in the order of `theta` in the Stan programs."""
        design, form = self.design, self.form
        if form.conjugate:
            return [Block("rate", self.prior("rate"), tuple(f"rate[{unit}]" for unit in design.units))]
        blocks = [Block("intercept", self.prior("intercept"))]
        blocks.append(Block("beta", self.prior("coefficients"), design.columns[1:]))
        blocks += [Block(key, self.prior(key)) for key in form.priors[2:] if key != "phi_group"]
        if form.unit_precisions and self.settings.precision_by_group:
            blocks.append(
                Block("phi_group", self.prior("phi_group"), tuple(f"phi_group[{g}]" for g in design.groups[1:]))
            )
        return [block for block in blocks if block.names != ()]

    @cached_property
    def parameters(self) -> list[str]:
        return [name for block in self.blocks for name in block.names or (block.variable,)]

    @cached_property
    def priors(self) -> list[Prior]:
        return [block.prior for block in self.blocks for _ in block.names or (block.variable,)]

    def pack(self, draws: Draws, *, unconstrained: bool = False) -> Floats:
        """The global parameters as draws by `parameters`."""
        return np.column_stack(
            [b.prior.unconstrain(draws[b.variable]) if unconstrained else draws[b.variable] for b in self.blocks]
        )

    def unpack(self, theta: Floats) -> Draws:
        """The global variables from unconstrained draws."""
        draws, start = {}, 0
        for block in self.blocks:
            stop = start + len(block.names or (block.variable,))
            draws[block.variable] = block.prior.constrain(theta[:, start:stop] if block.names else theta[:, start])
            start = stop
        return draws

    @cached_property
    def members(self) -> Floats:
        """Groups by units: which effects sum to zero together. No rows unless groups are centred."""
        groups = np.unique(self.design.unit_group) if self.settings.centre_groups else np.empty(0)
        return (groups[:, None] == self.design.unit_group).astype(float)

    @cached_property
    def precision_contrasts(self) -> Floats:
        """Units by the elements of `phi_group`."""
        groups = np.arange(1, len(self.design.groups) if self.settings.precision_by_group else 0)
        return (self.design.unit_group[:, None] == groups).astype(float)

    def fixed_effects(self, draws: Draws, x: Floats) -> Floats:
        eta = np.repeat(draws["intercept"][:, None], len(x), axis=1)
        return eta + draws["beta"] @ x[:, 1:].T if "beta" in draws else eta

    def row_parameters(self, draws: Draws) -> tuple[Floats, Floats | None]:
        """The logit of each row's mean, and its log precision (None for a binomial), draw by draw."""
        design = self.design
        if self.form.conjugate:
            return logit(np.clip(draws["rate"], 1e-300, 1 - 1e-16))[:, design.unit], None
        eta = self.fixed_effects(draws, design.x)
        if self.form.unit_effects:
            eta += draws["u"][:, design.unit]
        if self.form.paths:
            eta += draws["path"][:, design.unit, design.period]
        if self.form.unit_precisions:
            return eta, draws["log_phi_unit"][:, design.unit]
        return eta, np.log(draws["phi"])[:, None] if self.form.overdispersed else None

    def log_likelihood(self, draws: Draws) -> Floats:
        """Draws by rows, with any latent Beta rate integrated out."""
        return log_mass(self.design.events, self.design.trials, *self.row_parameters(draws))

    def simulate(self, draws: Draws, rng: np.random.Generator) -> Ints:
        """One table of events for each draw."""
        return draw_events(rng, self.design.trials, *self.row_parameters(draws))

    def by_rows(self, draws: Draws) -> Iterator[tuple[Model, Draws]]:
        """The model and all draws, a few units at a time, to bound memory."""
        for rows in self.design.unit_blocks(_BLOCK_VALUES // count(draws)):
            units = slice(self.design.unit[rows.start], self.design.unit[rows.stop - 1] + 1)
            part = {name: value[:, units] if name in UNIT_VARIABLES else value for name, value in draws.items()}
            yield self.on(self.design.take(rows)), part

    def by_draws(self, draws: Draws) -> Iterator[Draws]:
        """A few draws at a time, to bound memory."""
        size = max(_BLOCK_VALUES // len(self.design), 1)
        for start in range(0, count(draws), size):
            yield select(draws, slice(start, start + size))


def count(draws: Draws) -> int:
    return len(next(iter(draws.values())))


def select(draws: Draws, which: slice | Ints) -> Draws:
    return {name: value[which] for name, value in draws.items()}


def thin(draws: Draws, size: int) -> Draws:
    """At most this many draws, evenly spaced."""
    return select(draws, evenly(count(draws), size))


def evenly(total: int, size: int) -> Ints:
    return np.linspace(0, total - 1, min(size, total)).round().astype(np.int64)


def posterior_mean(draws: Draws) -> Draws:
    """One draw that holds every variable's mean."""
    return {name: value.mean(axis=0, keepdims=True) for name, value in draws.items()}
