"""Predicting and scoring rows that a fit has not seen."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from cohortwise.arrays import Floats
from cohortwise.design import Design
from cohortwise.models.model import Draws, Model, count
from cohortwise.models.simulation import extend

# Posterior draws are reused up to this many futures, since a surprising row's density rests on few of them.
FUTURES = 12_000
# A held-out row is surprising when its two-sided predictive p-value is under this.
SURPRISING = 0.01
_BLOCK_VALUES = 2_000_000


def predict_rows(model: Model, draws: Draws, rows: Design, rng: np.random.Generator) -> pd.DataFrame:
    """For each row, its predicted rate with a 95% interval, and the scores of its observed count."""
    reused = np.resize(np.arange(count(draws)), max(FUTURES, count(draws)))
    width = rows.periods if model.form.paths else 1
    parts = []
    for block in rows.unit_blocks(_BLOCK_VALUES // len(reused) // width):
        part = rows.take(block)
        future = extend(model, draws, part, rng, reused)
        target = model.on(part)
        rates = np.sort(target.simulate(future, rng) / part.trials, axis=0)
        lower, upper = np.quantile(rates, [0.025, 0.975], axis=0, method="inverted_cdf")
        below, above = (rates <= part.rates).mean(axis=0), (rates >= part.rates).mean(axis=0)
        scores = {
            "mean": rates.mean(axis=0),
            "lower": lower,
            "upper": upper,
            "elpd": logsumexp(target.log_likelihood(future), axis=0) - np.log(len(rates)),
            "crps": crps(rates, part.rates),
            "covered": ((lower <= part.rates) & (part.rates <= upper)).astype(float),
            "p_value": np.minimum(1, 2 * np.minimum(below, above)),
        }
        parts.append(pd.DataFrame(scores))
    return pd.concat(parts, ignore_index=True)


def crps(ordered: Floats, observed: Floats) -> Floats:
    """E|X - y| - E|X - X'| / 2, from draws that are sorted along the first axis."""
    size = len(ordered)
    return np.abs(ordered - observed).mean(axis=0) - (2 * np.arange(size) - size + 1) @ ordered / size**2


def carry_forward(fitted: Design, rows: Design) -> pd.DataFrame:
    """The baseline: each unit's last rate, or the mean of those for a new unit. Its CRPS is its absolute error."""
    last = pd.Series(fitted.rates[fitted.unit_starts + fitted.unit_rows - 1], fitted.units)
    predicted = last.reindex(rows.units).fillna(last.mean()).to_numpy()[rows.unit]
    return pd.DataFrame({"mean": predicted, "crps": np.abs(predicted - rows.rates)})


def next_period(design: Design, time_column: int | None, time_step: float) -> Design:
    """One row a unit, in the period after the table's last, with its own last trials and predictors.

    A standardised time predictor, in `time_column`, moves on by `time_step` for each period.
    """
    last = design.take(design.unit_starts + design.unit_rows - 1)
    x = last.x.copy()
    if time_column is not None:
        x[:, time_column] += time_step * (design.periods - last.period)
    return replace(last, x=x, period=np.full(len(last), design.periods))


def summarise_scores(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Totals of elpd and means of the others. Rows of one unit are dependent, so errors are clustered by unit."""
    columns = [*by, "rows", "elpd", "crps", "coverage", "elpd_diff", "elpd_diff_se", "mean_absolute_error"]
    summaries = []
    for _, fold in scores.groupby([*by[:-1], np.zeros(len(scores))], sort=False):
        by_unit = fold.dropna(subset="elpd").pivot_table(index="unit", columns="model", values="elpd", aggfunc="sum")
        gaps = by_unit.sub(by_unit[by_unit.sum().idxmax()], axis=0) if by_unit.size else by_unit
        summary = (
            fold.assign(error=(fold["events"] / fold["trials"] - fold["mean"]).abs())
            .groupby(by, sort=False)
            .agg(
                rows=("crps", "size"),
                crps=("crps", "mean"),
                coverage=("covered", "mean"),
                mean_absolute_error=("error", "mean"),
            )
            .reset_index()
        )
        totals = {"elpd": by_unit.sum(), "elpd_diff": gaps.sum(), "elpd_diff_se": gaps.std() * np.sqrt(len(gaps))}
        summaries.append(summary.assign(**{name: summary["model"].map(values) for name, values in totals.items()}))
    return pd.concat(summaries, ignore_index=True)[columns] if summaries else pd.DataFrame(columns=columns)
