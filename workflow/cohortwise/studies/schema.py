"""The keys of a study that compares rates. config/README.md is their manual."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cohortwise.data.settings import Selection
from cohortwise.models.catalogue import FORMS, ModelName
from cohortwise.models.settings import Assumptions, ModelSettings, Priors, Sampling, Settings
from cohortwise.studies.base import BaseStudy, Name

Count = Annotated[int, Field(ge=0, le=1_000_000)]
Share = Annotated[float, Field(gt=0, lt=1)]
RankMethod = Literal["exact", "umau", "umpu"]


class Recovery(Settings):
    replicates: Count = 200
    at_most: dict[ModelName, Count] = Field(default_factory=dict)
    effects: Literal["redrawn", "fixed"] = "redrawn"
    batch_size: Annotated[int, Field(ge=1)] | None = None


class Calibration(Settings):
    replicates: Count | None = None
    at_most: dict[ModelName, Count] = Field(default_factory=dict)
    units: Annotated[int, Field(ge=2)] = 30


class Checks(Settings):
    tail_rate: Share | None = None
    max_refits: Count = 60


class Ranking(Settings):
    methods: tuple[RankMethod, ...] = ("exact",)
    period: str | None = None
    alpha: Annotated[float, Field(ge=0.001, lt=0.5)] = 0.05
    top: Annotated[int, Field(ge=1)] | None = None
    funnel_levels: Annotated[tuple[Share, ...], Field(min_length=1, max_length=3)] = (0.95, 0.998)
    umau_draws: Path | None = None
    umpu_draws: Path | None = None

    @property
    def draw_files(self) -> dict[str, Path]:
        """The files of uniform draws that the user supplies, by method."""
        return {method: path for method, path in (("umau", self.umau_draws), ("umpu", self.umpu_draws)) if path}


class Forecast(Settings):
    horizon: Annotated[int, Field(ge=1)] = 1
    origins: Annotated[int, Field(ge=0, le=50)] = 2
    unit_folds: Annotated[int, Field(ge=0, le=50)] = 3

    @model_validator(mode="after")
    def _several_folds(self) -> Self:
        if self.unit_folds == 1:
            raise ValueError("unit_folds must be 0, or at least 2")
        return self


class Sensitivity(Settings):
    models: tuple[ModelName, ...] = ()
    arms: dict[Name, dict[str, Any]] = Field(default_factory=dict)


class Words(Settings):
    """How the report speaks of things. What is left out comes from the column names."""

    unit: str | None = None
    units: str | None = None
    events: str | None = None
    trials: str | None = None
    rate: str | None = None
    group: str | None = None
    period: str | None = None


class Study(BaseStudy, Selection, Assumptions):
    kind: Literal["rates"] = "rates"
    table: Path | None = None
    better: Literal["lower", "higher"] = "lower"
    models: Annotated[tuple[ModelName, ...], Field(min_length=1)]
    priors_by_model: dict[ModelName, Priors] = Field(default_factory=dict)
    sampling: Sampling = Sampling()
    checks: Checks = Checks()
    ranking: Ranking = Ranking()
    recovery: Recovery = Recovery()
    calibration: Calibration = Calibration()
    forecast: Forecast = Forecast()
    sensitivity: Sensitivity = Sensitivity()
    words: Words = Words()
    labels: dict[str, str] = Field(default_factory=dict)
    published: Path | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_models(cls, keys: Any) -> Any:
        if isinstance(keys, dict) and "models" not in keys:
            panel = isinstance(keys.get("columns"), dict) and keys["columns"].get("time")
            return keys | {"models": ["m1", "m2", "m3"] if panel else ["m1", "independent", "logit_normal"]}
        return keys

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.table is None) == (self.adapter is None):
            raise ValueError("a study needs a `table`, or else an `adapter` with its `sources`")
        if self.adapter and set(self.sources) != {"outcomes", "burden"}:
            raise ValueError("the who_tb adapter needs the sources `outcomes` and `burden`")
        if len(set(self.models)) < len(self.models):
            raise ValueError("models names a model twice")
        if "m5" in self.models and not self.columns.time:
            raise ValueError("m5 follows units over time, so it needs columns.time")
        return self

    @property
    def own_files(self) -> dict[str, Path]:
        return {"table": self.table} if self.table else {}

    @property
    def arm_models(self) -> tuple[ModelName, ...]:
        return tuple(model for model in self.sensitivity.models if model in self.models) or self.models[-1:]

    @property
    def selection(self) -> Selection:
        return Selection(**{key: getattr(self, key) for key in Selection.model_fields})

    def model_settings(self, model: ModelName) -> ModelSettings:
        """Only what this model reads, so that a change elsewhere does not refit it."""
        form, priors = FORMS[model], self.priors | self.priors_by_model.get(model, {})
        return ModelSettings(
            name=model,
            priors={key: text for key, text in priors.items() if key in form.priors},
            centre_groups=self.centre_groups and form.unit_effects and self.columns.group is not None,
            precision_by_group=self.precision_by_group and form.unit_precisions,
        )

    def replicates(self, kind: str, model: ModelName) -> int:
        """How many replicates of `recovery` or `calibration` a model gets."""
        wanted = min(self.recovery.replicates, self.recovery.at_most.get(model, self.recovery.replicates))
        if kind == "recovery":
            return wanted
        wanted = min(wanted, 100) if self.calibration.replicates is None else self.calibration.replicates
        return min(wanted, self.calibration.at_most.get(model, wanted))
