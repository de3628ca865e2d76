"""Gather the folds' scores, list the surprising rows, and predict the next period."""

import pandas as pd

from cohortwise.checks.forecast import SURPRISING, next_period, predict_rows, summarise_scores
from cohortwise.data.locked import Locked
from cohortwise.data.terms import period_numbers
from cohortwise.job import Job
from cohortwise.jobs.variants import ACCOUNT_COLUMNS
from cohortwise.sampling.storage import load_fit
from cohortwise.seeds import generator
from cohortwise.tables import read_table, stack, write_tables

_SCORES = [
    "fold",
    "origin",
    "model",
    "unit",
    "period",
    "events",
    "trials",
    "mean",
    "lower",
    "upper",
    "elpd",
    "crps",
    "covered",
    "p_value",
]


def run(job: Job) -> None:
    locked = Locked.load(job.folder)
    folders = [job.folder / "folds" / fold for fold in job.settings["folds"]]
    scores = stack((read_table(folder / "scores.csv") for folder in folders), _SCORES)
    ahead = scores["fold"].astype(str).str.startswith("future")
    future = scores[ahead]
    write_tables(
        job.folder,
        locked.fingerprint,
        forecast=summarise_scores(future[future["fold"] == "future_1"], ["model"]),
        forecast_rolling=summarise_scores(future, ["origin", "model"]),
        forecast_overall=summarise_scores(_complete(future), ["model"]),
        new_units=summarise_scores(_complete(scores[~ahead]), ["model"]),
        held_out_rows=scores,
        surprises=future[future["p_value"] < SURPRISING].sort_values("elpd")[[*_SCORES[1:10], "p_value"]],
        fold_fits=stack((read_table(folder / "account.csv") for folder in folders), ["fold", *ACCOUNT_COLUMNS]),
        next_period=_next_period(job, locked),
    )


def _complete(scores: pd.DataFrame) -> pd.DataFrame:
    """Totals compare only over the same rows, so a model whose fit failed in some fold has none."""
    sizes = scores.groupby("model")["model"].transform("size")
    return scores[sizes == sizes.max()]


def _next_period(job: Job, locked: Locked) -> pd.DataFrame:
    design, time = locked.design, locked.columns["time"]
    column, step, last = None, 0.0, max(locked.periods, key=locked.periods.__getitem__)
    if term := next((term for term in locked.terms if term["column"] == time and "sd" in term), None):
        numbers = period_numbers(locked.periods)
        column, step = (
            design.columns.index(time),
            (numbers[last] - min(numbers.values())) / locked.periods[last] / term["sd"],
        )
    rows, tables = next_period(design, column, step), []
    for name in job.settings["models"]:
        if (fit := load_fit(job.folder, name, locked)).passed:
            found = predict_rows(fit.model, fit.draws, rows, generator(job.settings["seed"], "next period", name))
            tables.append(
                found[["mean", "lower", "upper"]].assign(model=name, unit=rows.units, origin=last, trials=rows.trials)
            )
    return stack(tables, ["model", "unit", "origin", "trials", "mean", "lower", "upper"])
