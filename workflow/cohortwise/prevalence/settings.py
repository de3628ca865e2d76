"""The groups of keys in a prevalence study, and the predictors that the public files give."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from cohortwise.models.settings import Settings

FIRST_YEAR, LAST_YEAR = 1980, 2035
Year = Annotated[int, Field(ge=FIRST_YEAR, le=LAST_YEAR)]
Positive = Annotated[float, Field(gt=0)]
Reason = Annotated[str, Field(min_length=1)]
Code = Annotated[str, AfterValidator(str.upper)]


class Predictor(Settings):
    label: str | None = None
    per: Positive = 1  # the step that an odds ratio is given for
    tb_related: bool = False  # tried first by the informed strategy


PREDICTORS = {
    "africa": Predictor(label="Africa, against Asia"),
    "pct_retreated": Predictor(label="Retreated, % of notified cases", tb_related=True),
    "notification_rate": Predictor(label="Notifications per 100,000", per=10, tb_related=True),
    "confirmed_rate": Predictor(label="Confirmed notifications per 100,000", per=10, tb_related=True),
    "density": Predictor(label="People per km²", per=100),
    "pct_under15": Predictor(label="Under 15, % of population"),
    "infant_mortality": Predictor(label="Infant deaths per 1,000 births", per=10),
    "pct_urban": Predictor(label="Urban, % of population", per=10),
    "largest_city": Predictor(label="Largest city, millions"),
    "pct_sanitation": Predictor(label="Improved sanitation, %", per=10),
    "pct_water": Predictor(label="Improved water source, %", per=10),
    "pct_hiv": Predictor(label="HIV prevalence, %"),
    "pct_bcg": Predictor(label="BCG coverage, %", per=10),
    "climate": Predictor(label="Climate score"),
}


def read_predictors(keys: Mapping[str, Any]) -> dict[str, Predictor]:
    return {name: Predictor(**values) for name, values in keys.items()}


def split_term(term: str) -> tuple[str, str]:
    """A term is a predictor, log(predictor) or square(predictor). Returns its form and its predictor."""
    match = re.fullmatch(r"(log|square)\((.+)\)", term)
    return (match[1], match[2]) if match else ("linear", term)


class Survey(Settings):
    iso3: Code
    year: Year

    def __str__(self) -> str:
        return f"{self.iso3} {self.year}"


class Declared(Survey):
    reason: Reason


class Correction(Declared):
    age_group: str | None = None  # which of several national rows to use
    strata: tuple[str, ...] = ()  # WHO's codes of the strata to use in place of the national row
    from_smear: bool = False  # scale a smear-positive estimate by its WHO region's ratio of confirmed to smear-positive
    multiply: Positive | None = None

    @model_validator(mode="after")
    def _corrects_something(self) -> Self:
        if not (self.age_group or self.strata or self.from_smear or self.multiply):
            raise ValueError(f"the correction of {self} needs one of age_group, strata, from_smear and multiply")
        return self


class Compilation(Settings):
    """The keys that decide the locked table."""

    last_training_year: Year = 2015
    held_out: tuple[Declared, ...] = ()
    exclusions: tuple[Declared, ...] = ()
    corrections: tuple[Correction, ...] = ()
    carry_years: Annotated[int, Field(ge=0, le=5)] = 5
    own_predictors: dict[Annotated[str, Field(pattern=r"^[^()]+$")], Predictor] = Field(default_factory=dict)

    @property
    def predictors(self) -> dict[str, Predictor]:
        return PREDICTORS | self.own_predictors


class Selection(Settings):
    max_correlation: Annotated[float, Field(gt=0, le=1)] = 0.7
    max_p_value: Annotated[float, Field(gt=0, le=1)] = 0.05
    rows_per_predictor: Annotated[int, Field(ge=2)] = 10


class BayesianForm(Settings):
    """Terms are standardised. The scales are those of half-normal priors on the logit scale."""

    free: tuple[str, ...] = ("log(notification_rate)",)
    shrunk: tuple[str, ...] = ("africa", "pct_retreated", "density", "pct_under15")
    shrinkage_scale: Positive = 0.25
    effect_scale: Positive = 0.5

    @property
    def terms(self) -> tuple[str, ...]:
        return (*self.free, *self.shrunk)


class Models(Settings):
    """The keys that decide the fits."""

    informed: tuple[str, ...] = ("africa", "pct_retreated", "notification_rate", "density", "pct_under15")
    selection: Selection = Selection()
    bayesian: BayesianForm = BayesianForm()


class Conversion(Settings):
    """WHO's figures for turning confirmed pulmonary TB in adults into all forms at all ages."""

    child_ratio: Annotated[float, Field(ge=0)] = 0.125
    child_ratio_sd: Annotated[float, Field(ge=0)] = 0.014
    extrapulmonary: Annotated[float, Field(ge=0, lt=1)] = 0.10
    extrapulmonary_sd: Annotated[float, Field(ge=0)] = 0.003


class Prediction(Settings):
    years: Annotated[tuple[Year, ...], Field(min_length=1)] = (2015,)
    countries: tuple[Code, ...] = ()  # in place of the paper's set
    min_who_prevalence: Annotated[float, Field(ge=0)] = 100
    conversion: Conversion = Conversion()


class Published(Settings):
    """Odds ratios to set beside those of `informed`: for each term the estimate and its 95% limits."""

    source: str
    odds_ratios: dict[str, tuple[Positive, Positive, Positive]]
    rows: int
    difference: str = ""  # how the data behind them differ
