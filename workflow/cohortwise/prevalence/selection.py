"""The paper's model by maximum likelihood, and its two ways of choosing predictors."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cohortwise.arrays import Floats
from cohortwise.mixed import MixedFit, fit_mixed
from cohortwise.prevalence.fits import Fitted
from cohortwise.prevalence.settings import Models, Predictor, Selection
from cohortwise.prevalence.terms import term_values, with_intercept

CONTINENT = "africa"
Candidates = Mapping[str, Sequence[str]]


def candidate_terms(rows: pd.DataFrame, predictors: Sequence[str]) -> dict[str, list[str]]:
    """The forms that each predictor may take, which are none if it is incomplete. No outcome is looked at."""
    candidates: dict[str, list[str]] = {}
    for name in predictors:
        values = rows[name]
        curved = values.nunique() > 2
        forms = {
            name: True,
            f"log({name})": curved and values.min() > 0,
            f"square({name})": curved and values.min() >= 0,
        }
        candidates[name] = [term for term, allowed in forms.items() if allowed and values.notna().all()]
    return candidates


class Trainer:
    """Fits the binomial model with country and area effects to some surveys, once for each set of terms."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.rows, self.countries = rows, pd.factorize(rows["iso3"])[0]
        self._fits: dict[tuple[str, ...], MixedFit] = {}

    def fit(self, terms: Sequence[str]) -> MixedFit:
        if (key := tuple(terms)) not in self._fits:
            rows, design = self.rows, with_intercept(term_values(self.rows, terms))
            self._fits[key] = fit_mixed(
                rows["effective_cases"], rows["effective_n"], design, units=self.countries, areas=np.arange(len(rows))
            )
        return self._fits[key]

    def aic(self, terms: Sequence[str]) -> float:
        fit = self.fit(terms)
        return fit.aic if fit.converged else np.inf

    def p_values(self, terms: Sequence[str]) -> Floats:
        """Wald's, two-sided."""
        fit = self.fit(terms)
        return 2 * ndtr(-np.abs(fit.coefficients / fit.standard_errors))[1:]

    def fitted(self, terms: Sequence[str]) -> Fitted | None:
        """None if the likelihood has no maximum."""
        fit = self.fit(terms)
        if not fit.converged:
            return None
        country, area = np.array([[fit.sigma_unit], [fit.sigma_area]], dtype=float)
        return Fitted(tuple(terms), fit.coefficients[None], fit.covariance, country, area, fit.aic)


def screen(trainer: Trainer, candidates: Candidates, selection: Selection) -> pd.DataFrame:
    """Each predictor in its best form alone, best first, and whether it stays after pruning by correlation."""
    found = []
    for name, forms in candidates.items():
        term = min(forms, key=lambda form: trainer.aic([form]), default=name)
        if forms and np.isfinite(trainer.aic([term])):
            found.append((name, term, trainer.aic([term]), trainer.p_values([term])[0], ""))
        else:
            found.append((name, term, np.nan, np.nan, "cannot be fitted" if forms else "incomplete"))
    table = pd.DataFrame(found, columns=["predictor", "term", "aic", "p_value", "dropped"])
    table = table.sort_values("aic", kind="stable", ignore_index=True)
    kept: list[str] = []
    for place, term in table.loc[table["dropped"] == "", "term"].items():
        correlations = np.atleast_2d(np.corrcoef(term_values(trainer.rows, [term, *kept]).T))[0, 1:]
        if (np.abs(correlations) > selection.max_correlation).any():
            closest = np.abs(correlations).argmax()
            table.loc[place, "dropped"] = f"r = {correlations[closest]:.2f} with {kept[closest]}"
        else:
            kept.append(term)
    return table


def data_driven(trainer: Trainer, screened: pd.DataFrame, selection: Selection) -> list[str]:
    """Start from every predictor that is significant alone, and drop the weakest until the rows can bear the rest."""
    return _eliminate(trainer, [], _significant(screened, selection)["term"].tolist(), _room(trainer, selection), 1.0)


def informed(trainer: Trainer, screened: pd.DataFrame, selection: Selection, tb_related: Sequence[str]) -> list[str]:
    """The continent, then the TB predictors that stay significant together, then the others one by one by AIC."""
    room, significant = _room(trainer, selection), _significant(screened, selection)
    significant = significant[significant["predictor"] != CONTINENT]
    first = significant["predictor"].isin(tb_related)
    forced = [CONTINENT] if room and np.isfinite(trainer.aic([CONTINENT])) else []
    terms = _eliminate(trainer, forced, significant.loc[first, "term"].tolist(), room, selection.max_p_value)
    others = significant.loc[~first, "term"].tolist()
    while others and len(terms) < room:
        others.remove(best := min(others, key=lambda term: trainer.aic([*terms, term])))
        if np.isfinite(trainer.aic([*terms, best])):
            terms.append(best)
    return terms


def fit_likelihood_models(
    rows: pd.DataFrame, candidates: Candidates, predictors: Mapping[str, Predictor], models: Models
) -> tuple[dict[str, Fitted | None], pd.DataFrame]:
    """Every maximum-likelihood model, with selection done on these rows alone, and the screening table."""
    trainer = Trainer(rows)
    screened = screen(trainer, candidates, models.selection)
    tb_related = [name for name, predictor in predictors.items() if predictor.tb_related]
    terms = {
        "informed": list(models.informed),
        "data_driven": data_driven(trainer, screened, models.selection),
        "informed_strategy": informed(trainer, screened, models.selection, tb_related),
        "constant": [],
    }
    return {model: trainer.fitted(chosen) for model, chosen in terms.items()}, screened


def _room(trainer: Trainer, selection: Selection) -> int:
    return len(trainer.rows) // selection.rows_per_predictor


def _significant(screened: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    return screened[(screened["dropped"] == "") & (screened["p_value"] < selection.max_p_value)]


def _eliminate(trainer: Trainer, forced: list[str], terms: list[str], room: int, max_p_value: float) -> list[str]:
    """Backward, by Wald's test. `terms` are best first, and the last goes if they cannot be fitted together."""
    while terms:
        together = [*forced, *terms]
        if not trainer.fit(together).converged:
            terms.pop()
            continue
        p_values = trainer.p_values(together)[len(forced) :]
        if len(together) <= room and p_values.max() <= max_p_value:
            break
        terms.pop(int(p_values.argmax()))
    return [*forced, *terms]
