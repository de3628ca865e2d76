"""Which replicates a study wants, and how they are shared among jobs. Batching never affects a result."""

from math import ceil
from typing import Any

from pydantic_core import to_jsonable_python

from cohortwise.digests import python_digest, stan_digest
from cohortwise.models.catalogue import FORMS, ModelName, stan_program
from cohortwise.studies.schema import Study

KINDS = ("recovery", "calibration")
_MOST_BATCHES = 100


def wanted_series(study: Study, kind: str) -> list[dict[str, Any]]:
    """For each model with replicates of this kind: how many, and what determines them beside the data and the truth."""
    counts = {model: study.replicates(kind, model) for model in study.models}
    return [{"replicates": count, "series": series(study, kind, model)} for model, count in counts.items() if count]


def series(study: Study, kind: str, model: ModelName) -> dict[str, Any]:
    program = stan_program(model)
    settings = {
        "kind": kind,
        "model": study.model_settings(model),
        "seed": study.seed,
        "parameterisation": study.sampling.parameterisation,
        "code": [python_digest("recovery.replicate"), stan_digest(program) if program else None],
    }
    design = {"effects": study.recovery.effects} if kind == "recovery" else {"units": study.calibration.units}
    return to_jsonable_python(settings | design)


def batches(study: Study, kind: str, model: ModelName, *, cluster: bool) -> list[str]:
    """Spans such as 1-25. Starting a job costs as much as ten binomial replicates, and waiting in a queue much more."""
    total, form = study.replicates(kind, model), FORMS[model]
    usual = 2 if form.paths else 10 if form.unit_precisions else 25 if form.overdispersed else 50
    usual *= 4 if cluster else 1
    size = study.recovery.batch_size or usual * ceil(max(total, 1) / usual / _MOST_BATCHES)
    return [f"{first}-{min(first + size - 1, total)}" for first in range(1, total + 1, size)]
