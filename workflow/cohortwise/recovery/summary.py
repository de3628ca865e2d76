"""What a set of replicates shows, each figure with its Monte Carlo error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from cohortwise.arrays import Floats, Ints
from cohortwise.recovery.series import RANKED_DRAWS
from cohortwise.recovery.store import Record
from cohortwise.seeds import generator

RECOVERY_COLUMNS = ["model", "parameter", "truth", "replicates", "failed", "bias", "rmse", "coverage"]
REPLICATE_COLUMNS = [
    "replicate",
    "passed",
    "max_rhat",
    "min_ess_bulk",
    "min_ess_tail",
    "divergences",
    "attempts",
    "cpu_seconds",
]
_POINTS = np.arange(1, 20) / 20


def summarise_recovery(records: Sequence[Record]) -> pd.DataFrame:
    """`replicates` counts all, and estimates come from those that passed. `coverage_worst` has the failed ones miss."""
    passed = [record for record in records if record["passed"]]
    total, size, names = len(records), len(passed), records[0]["parameters"]
    mean, lower, upper = (
        pd.DataFrame([record[key] for record in passed], columns=names, dtype=float)
        for key in ("mean", "lower", "upper")
    )
    truth = pd.Series(records[0]["truth"], names)
    error, covered = mean - truth, (lower <= truth) & (truth <= upper)
    rmse, failure = np.sqrt((error**2).mean()), 1 - size / total
    table = {
        "truth": truth,
        "replicates": total,
        "failed": total - size,
        "bias": error.mean(),
        "rmse": rmse,
        "coverage": covered.mean(),
        "width": (upper - lower).mean(),
        "bias_mcse": error.sem(),
        "rmse_mcse": (error**2).sem() / (2 * rmse),
        "coverage_mcse": np.sqrt(covered.mean() * (1 - covered.mean()) / max(size, 1)),
        "width_mcse": (upper - lower).sem(),
        "failure_rate": failure,
        "failure_rate_mcse": np.sqrt(failure * (1 - failure) / total),
        "coverage_worst": covered.sum() / total,
    }
    return pd.DataFrame(table).reset_index(names="parameter")


def summarise_calibration(records: Sequence[Record]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A test of uniform ranks for each quantity, and each one's ECDF less the uniform's with a simultaneous 95% band.

    The statistic is the smallest binomial tail along the ECDF, and its distribution is simulated.
    A quantity passes unless its p-value is under 5% over the number of quantities.
    """
    names = [*records[0]["parameters"], "log_likelihood"]
    ranks = np.array([record["ranks"] for record in records if record["passed"]]).reshape(-1, len(names))
    size = len(ranks)
    table = pd.DataFrame({"parameter": names, "replicates": len(records), "failed": len(records) - size})
    if not size:
        return table.assign(p_value=np.nan, passed=False), pd.DataFrame()
    counts = (ranks.T[:, None, :] < np.round(_POINTS * (RANKED_DRAWS + 1))[:, None]).sum(axis=2)
    uniform = generator(0, "uniform ranks").multinomial(size, np.full(len(_POINTS) + 1, 1 / (len(_POINTS) + 1)), 20_000)
    null = np.sort(_tails(uniform.cumsum(axis=1)[:, :-1], size).min(axis=1))
    p_value = (np.searchsorted(null, _tails(counts, size).min(axis=1), side="right") + 1) / (len(null) + 1)
    inside = _tails(np.arange(size + 1)[:, None], size) >= null[len(null) // 20]
    curves = {
        "parameter": np.repeat(names, len(_POINTS)),
        "point": np.tile(_POINTS, len(names)),
        "difference": (counts / size - _POINTS).ravel(),
        "band_lower": np.tile(inside.argmax(axis=0) / size - _POINTS, len(names)),
        "band_upper": np.tile(1 - inside[::-1].argmax(axis=0) / size - _POINTS, len(names)),
    }
    return table.assign(p_value=p_value, passed=p_value >= 0.05 / len(names)), pd.DataFrame(curves)


def _tails(counts: Ints, size: int) -> Floats:
    every = np.arange(size + 1)[:, None]
    tails = np.minimum(bdtr(every, size, _POINTS), bdtrc(every - 1, size, _POINTS))
    return tails[counts, np.arange(len(_POINTS))]
