"""The ladder of models, by what each one allows for."""

from dataclasses import dataclass
from typing import Literal

ModelName = Literal["m1", "m2", "m3", "m4", "m5", "independent", "logit_normal"]


@dataclass(frozen=True)
class Form:
    label: str
    title: str
    allows: str
    overdispersed: bool = False
    unit_effects: bool = False
    unit_precisions: bool = False
    paths: bool = False
    conjugate: bool = False

    @property
    def ranks_units(self) -> bool:
        return self.unit_effects or self.conjugate

    @property
    def least_draws(self) -> int:
        """Draws for each of four chains that nearly always give an effective sample of 400."""
        return 500 if self.paths else 300 if self.unit_precisions else 250

    @property
    def priors(self) -> tuple[str, ...]:
        """The keys of `priors` that this model reads."""
        if self.conjugate:
            return ("rate",)
        return (
            ("intercept", "coefficients")
            + ("phi",) * self.overdispersed
            + ("sigma_u",) * self.unit_effects
            + ("lambda", "tau", "phi_group") * self.unit_precisions
            + ("rho", "omega", "kappa") * self.paths
        )


FORMS: dict[str, Form] = {
    "m1": Form("M1", "binomial", "chance alone, given the predictors"),
    "m2": Form("M2", "beta-binomial", "extra variation from row to row", overdispersed=True),
    "m3": Form(
        "M3",
        "hierarchical beta-binomial",
        "extra variation, and lasting differences between units",
        overdispersed=True,
        unit_effects=True,
    ),
    "m4": Form(
        "M4",
        "unit-specific precision",
        "lasting differences between units, some of which are steadier than others",
        overdispersed=True,
        unit_effects=True,
        unit_precisions=True,
    ),
    "m5": Form(
        "M5",
        "paths over time",
        "units that differ in level and steadiness, and that drift or jump over time",
        overdispersed=True,
        unit_effects=True,
        unit_precisions=True,
        paths=True,
    ),
    "independent": Form("Independent", "a rate for each unit", "unrelated rates for all units", conjugate=True),
    "logit_normal": Form(
        "Logit-normal", "hierarchical binomial", "lasting differences between units", unit_effects=True
    ),
}


def stan_program(model: str) -> str | None:
    """The name of the model's program in stan/. A conjugate model is drawn exactly, and has none."""
    form = FORMS[model]
    return None if form.conjugate else model if form.unit_precisions else "regression"
