"""Prior and posterior predictive checks."""

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats, Ints
from cohortwise.design import Design
from cohortwise.models.model import Draws, Model, thin

STATISTICS = {
    "mean_rate": "Mean rate",
    "pooled_rate": "Pooled rate",
    "variance": "Variance of the rates",
    "variance_weighted": "Variance, weighted by trials",
    "tail_count": "Rows in the poor tail",
    "within_group_variance": "Variance within groups",
    "within_group_variance_weighted": "Variance within groups, by size",
}
PPC_COLUMNS = ["model", "statistic", "observed", "rep_mean", "rep_sd", "p_value", "passed"]


def tail_threshold(design: Design, better: str, given: float | None = None) -> float:
    """The rate beyond which a row counts as poor: by default a round figure that about a sixth of the rows pass."""
    return given or float(f"{np.quantile(design.rates, 1 / 6 if better == 'higher' else 5 / 6):.2g}")


def statistics(design: Design, events: Ints, better: str, threshold: float) -> pd.DataFrame:
    """One row for each table of `events`.

    Variances within groups need two groups of several rows. Without them comes a variance weighted by trials, which
    the noise of a few tiny rows cannot swamp.
    """
    rates, pooled = events / design.trials, events.sum(axis=1) / design.trials.sum()
    found = {
        "mean_rate": rates.mean(axis=1),
        "pooled_rate": pooled,
        "variance": rates.var(axis=1, ddof=1),
        "tail_count": (rates < threshold if better == "higher" else rates > threshold).sum(axis=1),
    }
    group = design.unit_group[design.unit]
    sizes = np.bincount(group)
    if len(groups := np.flatnonzero(sizes > 1)) > 1:
        within = np.column_stack([rates[:, group == each].var(axis=1, ddof=1) for each in groups])
        found["within_group_variance"] = within.mean(axis=1)
        found["within_group_variance_weighted"] = np.average(within, axis=1, weights=sizes[groups])
    else:
        found["variance_weighted"] = np.average((rates - pooled[:, None]) ** 2, axis=1, weights=design.trials)
    return pd.DataFrame(found)


def replicate_statistics(
    model: Model, draws: Draws, rng: np.random.Generator, better: str, threshold: float
) -> pd.DataFrame:
    parts = [statistics(model.design, model.simulate(some, rng), better, threshold) for some in model.by_draws(draws)]
    return pd.concat(parts, ignore_index=True)


def compare_statistics(observed: pd.Series, replicated: pd.DataFrame) -> pd.DataFrame:
    """The p-value is P(replicated >= observed). A check fails when either tail, ties included, is under 5%."""
    tied = np.isclose(replicated, observed, rtol=1e-12, atol=0)
    above, below = ((replicated > observed) | tied).mean(), ((replicated < observed) | tied).mean()
    table = {
        "observed": observed,
        "rep_mean": replicated.mean(),
        "rep_sd": replicated.std(),
        "p_value": above,
        "passed": np.minimum(above, below) >= 0.05,
        "rep_lower": replicated.quantile(0.025),
        "rep_upper": replicated.quantile(0.975),
    }
    return pd.DataFrame(table).reset_index(names="statistic")


def row_predictions(model: Model, draws: Draws, rng: np.random.Generator) -> pd.DataFrame:
    """Each row's mean replicated rate, and whether its 50% and 95% predictive intervals hold the observed one."""
    parts = []
    for part, some in model.by_rows(thin(draws, 1000)):
        rates, observed = part.simulate(some, rng) / part.design.trials, part.design.rates
        # Spreading ties at random makes this uniform under the model, for counts too.
        place = (rates < observed).mean(axis=0) + rng.random(len(observed)) * (rates == observed).mean(axis=0)
        inside = {f"within_{level}": np.abs(place - 0.5) <= level / 200 for level in (50, 95)}
        parts.append(
            pd.DataFrame(
                {"trials": part.design.trials, "observed": observed, "predicted": rates.mean(axis=0), **inside}
            )
        )
    return pd.concat(parts, ignore_index=True)


def calibration_by_size(rows: pd.DataFrame) -> pd.DataFrame:
    """`row_predictions` by quarters of the trials, or by halves in a small table."""
    edges = np.unique(rows["trials"].quantile([0.25, 0.5, 0.75] if len(rows) >= 40 else [0.5]))
    return (
        rows.assign(error=(rows["observed"] - rows["predicted"]).abs())
        .groupby(np.searchsorted(edges, rows["trials"]))
        .agg(
            trials_from=("trials", "min"),
            trials_to=("trials", "max"),
            rows=("trials", "size"),
            observed=("observed", "mean"),
            predicted=("predicted", "mean"),
            mean_absolute_error=("error", "mean"),
            within_50=("within_50", "mean"),
            within_95=("within_95", "mean"),
        )
    )


def rate_densities(model: Model, draws: Draws, rng: np.random.Generator, tables: int = 50) -> pd.DataFrame:
    """Smoothed densities of the observed rates and of some replicated tables, on one grid with one bandwidth."""
    observed = model.design.rates
    spread = max(observed.std(), 0.3 / np.median(model.design.trials))
    width = 0.7 * spread * len(observed) ** -0.2
    edges = np.linspace(max(observed.min() - 2 * spread, 0), min(observed.max() + 2 * spread, 1), 201)
    grid = (edges[1:] + edges[:-1]) / 2
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / width) ** 2)
    kernel /= kernel.sum(axis=0) * (grid[1] - grid[0])

    def density(rates: Floats) -> Floats:
        return kernel @ np.histogram(rates, edges)[0] / len(rates)

    replicated = model.simulate(thin(draws, tables), rng) / model.design.trials
    return pd.DataFrame(
        {"rate": grid, "observed": density(observed)} | {f"replicate_{n}": density(r) for n, r in enumerate(replicated)}
    )
