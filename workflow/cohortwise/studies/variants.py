"""Sensitivity arms and folds: a study with a few keys overridden, run through the same rules."""

from dataclasses import dataclass

from cohortwise.data.settings import FutureHoldout, Selection, UnitHoldout
from cohortwise.errors import InputError
from cohortwise.models.settings import Assumptions
from cohortwise.studies.load import merge, validate
from cohortwise.studies.schema import Study

_ARM_KEYS = {*Selection.model_fields, *Assumptions.model_fields, "priors_by_model", "sampling", "seed"} - {"adapter"}


@dataclass(frozen=True)
class Variant:
    """What is locked and fitted in one folder. The study itself is the variant with no overrides."""

    study: Study
    holdout: FutureHoldout | UnitHoldout | None = None


def arms(study: Study) -> dict[str, Variant]:
    variants = {}
    for name, overrides in study.sensitivity.arms.items():
        origin = f"{study.name}, sensitivity arm {name}"
        if unknown := set(overrides) - _ARM_KEYS:
            raise InputError(f"{origin}: unknown key '{min(unknown)}'. An arm may set {', '.join(sorted(_ARM_KEYS))}.")
        if name == "main":
            raise InputError(f"{origin}: that name is the main analysis's. Choose another.")
        variants[name] = Variant(validate(Study, merge(study.model_dump(), overrides), origin))
    return variants


def folds(study: Study) -> dict[str, Variant]:
    """A table with one row a unit has none: leaving one row out already predicts a new unit."""
    if not study.columns.time:
        return {}
    plan = study.forecast
    holdouts: dict[str, FutureHoldout | UnitHoldout] = {}
    for origin in range(1, plan.origins + 1):
        holdouts[f"future_{origin}"] = FutureHoldout(origin=origin, horizon=plan.horizon)
    for fold in range(1, plan.unit_folds + 1):
        holdouts[f"units_{fold}"] = UnitHoldout(fold=fold, folds=plan.unit_folds, seed=study.seed)
    return {name: Variant(study, holdout) for name, holdout in holdouts.items()}
