"""Valid rows that look like reporting artefacts. They are shown, and never dropped."""

import numpy as np
import pandas as pd


def flag_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` has unit, period, events and trials, by unit and in time order."""
    events, trials = rows["events"], rows["trials"]
    rate, typical = events / trials, (events / trials).median()
    before = rows.groupby("unit")[["events", "trials"]].shift()
    earlier = before["events"] / before["trials"]
    pooled = (events + before["events"]) / (trials + before["trials"])
    error = np.sqrt(pooled * (1 - pooled) * (1 / trials + 1 / before["trials"]))
    flags = {
        "none at all, where many were expected": (events == 0) & ((1 - typical) ** trials < 1e-6),
        "every one, where many exceptions were expected": (events == trials) & (typical**trials < 1e-6),
        "both counts repeat the row before": (
            (events == before["events"]) & (trials == before["trials"]) & (trials * rate * (1 - rate) >= 5)
        ),
        "the rate moves by over 30 points from the row before": (rate - earlier).abs() > np.maximum(0.3, 5 * error),
    }
    flagged = [rows.loc[mask, ["unit", "period", "events", "trials"]].assign(flag=flag) for flag, mask in flags.items()]
    return pd.concat(flagged).sort_index(kind="stable").reset_index(drop=True)
