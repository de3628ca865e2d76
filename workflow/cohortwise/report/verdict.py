"""Which model the evidence prefers, and why."""

from typing import NamedTuple

import pandas as pd

from cohortwise.models.catalogue import FORMS
from cohortwise.report.results import Results, model_label
from cohortwise.report.wording import listed, number


class Verdict(NamedTuple):
    model: str
    ranking_model: str | None  # the best of the models that tell units apart
    reason: str


def weigh_models(results: Results) -> Verdict:
    """By forecasts of later periods where every model has them; else by LOO where it is usable; else by DIC."""
    comparison = results["comparison"].set_index("model")
    forecasts = (
        results["forecast_overall"].dropna(subset="elpd").set_index("model")
        if results.has("forecast_overall")
        else pd.DataFrame()
    )
    if set(comparison.index) <= set(forecasts.index):
        scores, test = forecasts.loc[comparison.index], f"forecasts of {results.words.period}s that it had not seen"
    elif comparison["loo_usable"].all():
        scores, test = comparison, "predicting each row from the others"
    else:
        scores, test = (
            pd.DataFrame({"elpd_diff": (comparison["dic"].min() - comparison["dic"]) / 2, "elpd_diff_se": 2.5}),
            "DIC",
        )
    scores = scores.sort_values("elpd_diff", ascending=False, kind="stable")
    best, others = scores.index[0], scores.iloc[1:]
    ranking = next((model for model in scores.index if FORMS[model].ranks_units), None)
    if others.empty:
        return Verdict(best, ranking, "It is the only model with a result.")
    gap, runner = -others["elpd_diff"].iloc[0], model_label(others.index[0])
    lead = (
        f"{number(2 * gap)}"
        if test == "DIC"
        else f"{number(gap)} in log predictive density (standard error {number(others['elpd_diff_se'].iloc[0], 2)})"
    )
    reason = f"It does best at {test}, ahead of {runner} by {lead}."
    if len(close := others[-others["elpd_diff"] < 2 * others["elpd_diff_se"]]):
        reason += f" The data do not clearly separate it from {listed(map(model_label, close.index))}."
    return Verdict(best, ranking, reason)
