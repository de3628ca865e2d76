"""Comparing models by DIC and leave-one-out elpd."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cohortwise.tables import stack

HIGH_K = 0.7
COMPARISON_COLUMNS = ["model", "dic", "p_d", "elpd_loo", "elpd_se", "loo_usable", "elpd_diff", "elpd_diff_se"]


def compare_models(pointwise: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """LOO is usable when every row with a high Pareto k was refitted. Differences are from the best usable model."""
    unmended = {name: (~(rows["pareto_k"] <= HIGH_K) & ~rows["refitted"]).sum() for name, rows in pointwise.items()}
    usable = [name for name, count in unmended.items() if count == 0]
    best = max(usable, key=lambda name: pointwise[name]["elpd"].sum(), default=None)
    table = []
    for name, rows in pointwise.items():
        mean_deviance, at_mean = -2 * rows["mean"].sum(), -2 * rows["at_mean"].sum()
        gap = rows["elpd"] - pointwise[best]["elpd"] if best and name in usable else pd.Series([np.nan])
        summary = {
            "model": name,
            "dic": 2 * mean_deviance - at_mean,
            "p_d": mean_deviance - at_mean,
            "elpd_loo": rows["elpd"].sum(),
            "elpd_se": rows["elpd"].std() * np.sqrt(len(rows)),
            "loo_usable": name in usable,
            "elpd_diff": gap.sum(skipna=False),
            "elpd_diff_se": gap.std() * np.sqrt(len(rows)),
            "p_loo": (rows["lppd"] - rows["elpd"]).sum(),
            "elpd_psis": rows["elpd_psis"].sum(),
            "high_k": (~(rows["pareto_k"] <= HIGH_K)).sum(),
            "max_k": rows["pareto_k"].max(),
            "refits": rows["refitted"].sum(),
            "mean_deviance": mean_deviance,
            "deviance_at_mean": at_mean,
        }
        table.append(pd.DataFrame([summary]))
    return stack(table, COMPARISON_COLUMNS)
