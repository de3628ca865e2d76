"""The keys of a prevalence study. docs/prevalence.md is their manual."""

from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from cohortwise.models.settings import Sampling
from cohortwise.prevalence.settings import Compilation, Models, Prediction, Published, split_term
from cohortwise.studies.base import BaseStudy

SOURCE_ROLES = (
    *("surveys", "survey_designs", "countries", "groups", "population", "notifications", "estimates", "density"),
    *("total_population", "under15", "urban", "largest_city", "infant_mortality", "hiv", "sanitation", "water"),
    *("immunisation", "temperature", "precipitation", "income", "map"),
)
# The tables that each job writes.
TABLES = {
    "lock": ("survey_decisions",),
    "fit": ("diagnostics",),
    "estimate": ("screening", "models", "odds_ratios", "fitted", "external", "external_scores"),
    "validate": ("cross_validation", "validation_scores", "r_squared"),
    "predict": (
        "predictions",
        "left_out",
        "predictors",
        "credibility",
        "who_comparison",
        "who_agreement",
        "survey_value",
    ),
}


class PrevalenceStudy(BaseStudy, Compilation, Models):
    kind: Literal["prevalence"] = "prevalence"
    survey_tables: tuple[Path, ...] = ()
    predictor_tables: tuple[Path, ...] = ()
    sampling: Sampling = Sampling()
    predict: Prediction = Prediction()
    published: Published | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if missing := [role for role in SOURCE_ROLES if role not in self.sources]:
            raise ValueError(f"sources lacks {', '.join(missing)}; `extends: tb_prevalence` gives them all")
        for key, terms in (("informed", self.informed), ("bayesian", self.bayesian.terms)):
            if unknown := [term for term in terms if split_term(term)[1] not in self.predictors]:
                raise ValueError(f"{key}: '{unknown[0]}' is none of the predictors {', '.join(self.predictors)}")
            if len(set(terms)) < len(terms):
                raise ValueError(f"{key} names a term twice")
        corrected = [str(fix) for fix in self.corrections]
        if twice := [survey for survey in corrected if corrected.count(survey) > 1]:
            raise ValueError(f"corrections names {twice[0]} twice; put its changes in one entry")
        return self

    @property
    def own_files(self) -> dict[str, Path]:
        tables = {"survey_table": self.survey_tables, "predictor_table": self.predictor_tables}
        return {f"{role}_{number}": path for role, paths in tables.items() for number, path in enumerate(paths, 1)}

    @property
    def programs(self) -> list[str]:
        return ["prevalence"]

    @property
    def compilation(self) -> Compilation:
        return Compilation(**{key: getattr(self, key) for key in Compilation.model_fields})

    @property
    def models(self) -> Models:
        return Models(**{key: getattr(self, key) for key in Models.model_fields})
