"""Frequentist ranks of a table's observed rates, with rank 1 the best."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cohortwise.arrays import Floats
from cohortwise.errors import InputError
from cohortwise.intake.table import read_columns
from cohortwise.ranking.exact import exact_ranks
from cohortwise.ranking.sets import RankSets
from cohortwise.ranking.umau import umau_limits, umau_ranks
from cohortwise.ranking.umpu import umpu_ranks
from cohortwise.seeds import generator
from cohortwise.tables import stack

RANK_COLUMNS = ["method", "unit", "rank_lower", "rank_upper"]
MAX_UMPU_UNITS = 5_000


def one_period(rows: pd.DataFrame, period: str | None) -> pd.DataFrame:
    """The latest by default. Pooling periods would treat their extra variation as if it were binomial."""
    latest = rows.loc[rows["step"].idxmax(), "period"]
    if period and latest:
        period = read_columns(pd.DataFrame({"period": [period]}), periods=["period"]).frame["period"].iloc[0]
    chosen = rows[rows["period"] == (period or latest)]
    if chosen.empty:
        raise InputError(f"ranking.period is {period}, and the locked table has no such period.")
    return chosen.reset_index(drop=True)


def default_top(units: int) -> int:
    return min(10, max(1, units // 4))


def rank_rates(
    rows: pd.DataFrame,
    methods: Sequence[str],
    *,
    better: str,
    top: int,
    alpha: float = 0.05,
    seed: int = 0,
    uniforms: Mapping[str, Floats] | None = None,
) -> pd.DataFrame:
    """`rows` has one row a unit. `uniforms` replaces a randomised method's seeded draws."""
    events, trials, size = rows["events"].to_numpy(), rows["trials"].to_numpy(), len(rows)

    if "umpu" in methods and size > MAX_UMPU_UNITS:
        raise InputError(f"umpu tests every pair, and is limited to {MAX_UMPU_UNITS:,} units, not {size:,}. Use exact.")

    def from_best(sets: RankSets) -> RankSets:
        return sets if better == "lower" else RankSets(size + 1 - sets.upper, size + 1 - sets.lower, sets.pairs)

    def draws(method: str, shape: tuple[int, ...]) -> Floats:
        return uniforms[method] if uniforms and method in uniforms else generator(seed, "ranks", method).random(shape)

    tables = []
    for method in methods:
        if method == "exact":
            found = exact_ranks(events, trials, alpha)
            sets, marginal = found.simultaneous, from_best(found.marginal)
            extra = {"marginal_lower": marginal.lower, "marginal_upper": marginal.upper, "procedure": found.procedure}
        elif method == "umau":
            sets = umau_ranks(events, trials, draws(method, (size,)), alpha)
            extra = dict(
                zip(
                    ("rate_lower", "rate_upper"),
                    umau_limits(events, trials, draws(method, (size,)), alpha),
                    strict=True,
                )
            )
        else:
            sets, extra = umpu_ranks(events, trials, draws(method, (size, size)), alpha), {}
        sets = from_best(sets)
        ranks = {
            "rank_lower": sets.lower,
            "rank_upper": sets.upper,
            "may_be_top": sets.may_be_top(top),
            "pairs_resolved": sets.pairs,
        }
        observed = rows["rate"].rank(method="min", ascending=better == "lower").astype(int)
        tables.append(
            rows[["unit", "period", "events", "trials", "rate"]].assign(method=method, rank=observed, **ranks, **extra)
        )
    return stack(tables, [*RANK_COLUMNS, "period"])


def read_uniforms(path: Path, method: str, unit_column: str, units: pd.Series) -> Floats:
    """A column `u`, beside the unit's column for umau, or that name with 1 and 2 appended for umpu's pairs."""
    keys = [unit_column] if method == "umau" else [f"{unit_column}1", f"{unit_column}2"]
    frame = read_columns(path, labels=keys, numbers=["u"], decimal=".").frame
    places = np.array([pd.Index(units).get_indexer(frame[key]) for key in keys])
    known = (places >= 0).all(axis=0)
    draws = np.full((len(units),) * len(keys), np.nan)
    draws[tuple(np.sort(places[:, known], axis=0)[::-1])] = frame["u"][known]
    missing = np.isnan(draws) if method == "umau" else np.tril(np.isnan(draws), -1)
    if missing.any():
        names = " and ".join(units.iloc[np.argwhere(missing)[0]])
        raise InputError(
            f"{path.name} has no draw for {names}. It needs one for every {'unit' if method == 'umau' else 'pair'}."
        )
    return np.nan_to_num(draws)
