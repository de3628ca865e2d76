"""The keys of a study that decide its locked table."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cohortwise.models.settings import Settings


class Columns(Settings):
    unit: str
    events: str
    trials: str
    group: str | None = None
    time: str | None = None
    label: str | None = None  # a unit's full name, for the report


class Window(Settings):
    first: str | None = None
    last: str | None = None


class FutureHoldout(Settings):
    """Hold out `horizon` periods. Origin 1 takes the last ones, origin 2 those before them, and so on."""

    origin: int
    horizon: int


class UnitHoldout(Settings):
    fold: int
    folds: int
    seed: int


class Selection(Settings):
    columns: Columns
    predictors: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    where: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    periods: Window = Window()
    min_trials: Annotated[int, Field(ge=1)] = 1
    adapter: Literal["who_tb"] | None = None
    sheet: str | None = None
    decimal: str | None = None

    @field_validator("where", mode="before")
    @classmethod
    def _lists(cls, where: Any) -> Any:
        if not isinstance(where, dict):
            return where
        return {key: values if isinstance(values, list | tuple) else [values] for key, values in where.items()}

    @model_validator(mode="after")
    def _distinct_roles(self) -> Self:
        columns = self.columns
        roles = [name for name in (columns.unit, columns.events, columns.trials, columns.group) if name]
        for named in ([*roles, *self.predictors], [*roles, columns.time]):
            folded = [name.casefold() for name in named if name]
            if twice := [name for name in named if name and folded.count(name.casefold()) > 1]:
                raise ValueError(f"the column '{twice[0]}' is named twice among columns and predictors")
        if stray := set(self.categorical) - set(self.predictors):
            raise ValueError(f"categorical names '{min(stray)}', which is not among the predictors")
        if self.periods != Window() and not columns.time:
            raise ValueError("periods needs columns.time")
        return self
