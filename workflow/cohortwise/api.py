"""The Python interface: a study's fits and ranks from a DataFrame, with no files and no Snakemake."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast, get_args

import pandas as pd
import xarray as xr

from cohortwise.checks import summary
from cohortwise.data.filters import select_rows
from cohortwise.data.locking import lock_rows
from cohortwise.errors import InputError
from cohortwise.models.catalogue import FORMS, ModelName
from cohortwise.ranking.rates import default_top, one_period, rank_rates, read_uniforms
from cohortwise.ranking.tables import rank_table, ranked_draws
from cohortwise.sampling.fit import fit_study_model
from cohortwise.sampling.result import Fit
from cohortwise.sampling.storage import to_datatree
from cohortwise.studies.load import validate
from cohortwise.studies.schema import RankMethod, Study
from cohortwise.tables import stack


class Analysis:
    """Checks and locks a table. Each model is fitted when it is first asked for, and kept.

    `keys` are those of a study file, such as `better`, `priors`, `sampling` and `seed`. Bad input raises
    `cohortwise.errors.InputError`, and so does asking for the results of a fit that failed its convergence gate.
    """

    def __init__(
        self,
        table: pd.DataFrame | str | Path,
        *,
        unit: str,
        events: str,
        trials: str,
        group: str | None = None,
        time: str | None = None,
        predictors: Sequence[str] = (),
        cores: int = 1,
        **keys: Any,
    ) -> None:
        columns = {"unit": unit, "events": events, "trials": trials, "group": group, "time": time}
        keys = {"name": "analysis", "table": "table", "columns": columns, "predictors": predictors} | keys
        self.study, self._cores = validate(Study, keys, "Analysis"), cores
        selected = select_rows(table if isinstance(table, pd.DataFrame) else Path(table), self.study.selection)
        self.attrition = selected.attrition
        self.locked, self.constant_predictors = lock_rows(selected.frame, self.study.selection)
        self._fits: dict[str, Fit] = {}

    def fit(self, model: str) -> Fit:
        if model not in FORMS:
            raise InputError(f"There is no model '{model}'. The models are {', '.join(FORMS)}.")
        if model not in self._fits:
            study = validate(Study, self.study.model_dump() | {"models": [model]}, "Analysis")
            settings = study.model_settings(cast(ModelName, model))
            self._fits[model] = fit_study_model(
                self.locked.design, settings, study.sampling, study.seed, cores=self._cores
            )
        return self._fits[model]

    def diagnostics(self, model: str) -> pd.DataFrame:
        return summary.diagnostics_row(self.fit(model))

    def posterior(self, model: str) -> pd.DataFrame:
        return stack([summary.parameter_table(self.fit(model))], ["model", "parameter"])

    def unit_rates(self, model: str) -> pd.DataFrame:
        fit = self.fit(model)
        return stack([summary.unit_table(fit, summary.unit_rates(fit.model, fit.draws))], ["model", "unit"])

    def unit_effects(self, model: str) -> pd.DataFrame:
        fit = self.fit(model)
        if not fit.model.form.unit_effects:
            raise InputError(f"{model} has no unit effects.")
        return stack([summary.unit_table(fit, summary.unit_effects(fit.model, fit.draws))], ["model", "unit"])

    def ranks(self, method: str = "exact", *, raw: bool = False) -> pd.DataFrame:
        """By `exact`, `umau`, `umpu` or a model. A model's ranks are adjusted for any predictors unless `raw`."""
        study, ranking = self.study, self.study.ranking
        top = ranking.top or default_top(len(self.locked.design.units))
        if method in get_args(RankMethod):
            rows = one_period(self.locked.rows, ranking.period)
            files = {name: path for name, path in ranking.draw_files.items() if name == method}
            uniforms = {
                name: read_uniforms(path, name, study.columns.unit, rows["unit"]) for name, path in files.items()
            }
            return rank_rates(
                rows, [method], better=study.better, top=top, alpha=ranking.alpha, seed=study.seed, uniforms=uniforms
            )
        fit = self.fit(method)
        if not fit.model.form.ranks_units:
            raise InputError(f"{method} has no rate or effect for each unit, so it cannot rank them.")
        draws = ranked_draws(fit, study.better)
        basis = "raw" if raw else next(iter(draws))
        table = rank_table(fit, draws[basis], top, ranking.alpha).rename(columns={"model": "method"})
        return stack([table.assign(basis=basis)], ["method", "unit", "rank_lower", "rank_upper"])

    def to_arviz(self, model: str) -> xr.DataTree:
        return to_datatree(self.fit(model))
