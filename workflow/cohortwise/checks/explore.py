"""Descriptions of a table before any model."""

import numpy as np
import pandas as pd

from cohortwise.design import Design

# Above either, predictors are too alike for their separate effects to be trusted.
CORRELATION_LIMIT = 0.85
VIF_LIMIT = 5.0


def collinearity(design: Design, names: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Pairwise correlations and variance inflation factors of these columns."""
    if not names:
        return pd.DataFrame(columns=["predictor", "other", "correlation", "too_high"]), pd.DataFrame(
            columns=["predictor", "vif", "too_high"]
        )
    matrix = np.atleast_2d(np.corrcoef(design.x[:, [design.columns.index(name) for name in names]].T))
    first, second = np.triu_indices(len(names), 1)
    correlation, vif = matrix[first, second], np.diag(np.linalg.inv(matrix))
    labels = np.array(names, object)
    pairs = {"predictor": labels[first], "other": labels[second], "correlation": correlation}
    return (
        pd.DataFrame(pairs | {"too_high": np.abs(correlation) > CORRELATION_LIMIT}),
        pd.DataFrame({"predictor": names, "vif": vif, "too_high": vif > VIF_LIMIT}),
    )


def chance_share(rows: pd.DataFrame) -> float:
    """What Pearson's chi-squared would be under one common rate, as a share of what it is: one less Higgins's I².

    An unweighted variance would be all but decided by the smallest rows, whose noise hides what the large ones show.
    """
    pooled = rows["events"].sum() / rows["trials"].sum()
    squares = (rows["trials"] * (rows["events"] / rows["trials"] - pooled) ** 2).sum()
    return float((len(rows) - 1) * pooled * (1 - pooled) / squares)


def coverage(rows: pd.DataFrame) -> pd.DataFrame:
    """Units and rates by group and period, in time order."""
    cells = rows.groupby(["group", "step", "period"]).agg(
        units=("unit", "size"), events=("events", "sum"), trials=("trials", "sum"), mean_rate=("rate", "mean")
    )
    return cells.assign(pooled_rate=cells["events"] / cells["trials"]).reset_index()
