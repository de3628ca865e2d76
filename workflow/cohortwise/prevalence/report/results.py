"""A prevalence study's tables and names, as its report sees them."""

from pathlib import Path
from typing import Any

import pandas as pd

from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.settings import Models, Prediction, Published, read_predictors, split_term
from cohortwise.report.wording import counted, fixed, listed, whole
from cohortwise.tables import TEXT_COLUMNS, read_table

MODEL_LABELS = {
    "bayesian": "Bayesian",
    "informed": "Informed",
    "data_driven": "Data-driven",
    "informed_strategy": "Informed strategy",
    "constant": "Constant",
    "all": "All",
}
_TEXT = TEXT_COLUMNS | {"terms", "term", "dropped", "extrapolation", "filled", "reason", "per"}


class Results:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder, self.database = folder, Database.load(folder)
        self.training, self.simulated = self.database.training, settings["simulated"]
        self.models, self.predict = Models(**settings["models"]), Prediction(**settings["predict"])
        self.predictors = read_predictors(settings["predictors"])
        self.published = Published(**settings["published"]) if settings["published"] else None
        self.year = self.predict.years[0]

    def __getitem__(self, table: str) -> pd.DataFrame:
        return read_table(self.folder / "tables" / f"{table}.csv", _TEXT)

    def of(self, table: str, model: str) -> pd.DataFrame:
        return self[table].query("model == @model")

    def by_model(self, table: str, **where: str) -> pd.DataFrame:
        rows = self[table]
        return rows[(rows[list(where)] == list(where.values())).all(axis=1)].set_index("model")

    def national(self, model: str) -> pd.DataFrame:
        """The predictions for whole countries in the year that the report is about."""
        return self.of("predictions", model).query("area == '' and year == @self.year")

    @property
    def evidence(self) -> str:
        rows, surveys = self.training, len(self.training.drop_duplicates(["iso3", "year"]))
        estimates = f" ({len(rows)} national and area estimates)" if len(rows) > surveys else ""
        return f"{counted(surveys, 'survey')} in {counted(rows['iso3'].nunique(), 'country')}{estimates}"

    def label(self, term: str) -> str:
        form, name = split_term(term)
        label = (self.predictors[name].label if name in self.predictors else None) or name
        return label if form == "linear" else f"{label} ({'log' if form == 'log' else 'squared'})"

    def labels(self, terms: str) -> str:
        """Of a model's terms, as the tables join them."""
        return "; ".join(self.label(term) for term in terms.split(" + ")) if terms else "none"


def model_names(models: Any) -> str:
    return listed(MODEL_LABELS[model] for model in models)


def place_names(rows: pd.DataFrame) -> pd.Series:
    return rows["country"].where(rows["area"] == "", rows["country"] + ": " + rows["area"])


def with_interval(rows: pd.DataFrame, value: str, lower: str, upper: str, decimals: int = 0) -> pd.Series:
    """'412 (190 to 880)', or the value alone where it has no limits."""

    def write(middle: float, low: float, high: float) -> str | None:
        limits = "" if pd.isna(low) else f" ({fixed(low, decimals)} to {fixed(high, decimals)})"
        return None if pd.isna(middle) else fixed(middle, decimals) + limits

    return pd.Series([write(*row) for row in rows[[value, lower, upper]].to_numpy()], rows.index, dtype=object)


def span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys([whole(values.min()), whole(values.max())]))


def hundredths(value: float) -> str:
    return fixed(value, 2)


MODEL_COLUMN = ("Model", MODEL_LABELS.__getitem__)
YEAR_COLUMN = ("Year", "{:.0f}".format)
