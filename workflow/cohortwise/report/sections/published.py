"""This run's figures beside those of the publication that the study implements."""

import pandas as pd
import yaml

from cohortwise.checks.predictive import STATISTICS
from cohortwise.report.page import Column, Section
from cohortwise.report.results import Results, model_label
from cohortwise.report.wording import fixed, listed, tenths


def build(section: Section, results: Results) -> None:
    published = yaml.safe_load(results.settings["published"])
    section.heading("Beside the publication")
    rows = list(results["attrition"]["rows"])
    section.text(
        published["citation"],
        f"The filters leave the same number of rows at every step: {listed((f'{n:,}' for n in rows), 9)}."
        if rows == published["attrition"]
        else (
            f"Its filters leave {published['attrition'][-1]:,} rows and these leave {rows[-1]:,}, "
            "so the figures below are for different tables."
        ),
    )
    dic = (
        results["comparison"]
        .assign(published=lambda table: table["model"].map(published["dic"]))
        .dropna(subset="published")
    )
    if len(dic):
        ours, theirs = (model_label(dic.loc[dic[column].idxmin(), "model"]) for column in ("dic", "published"))
        section.text(
            f"Among {listed(map(model_label, dic['model']))}, DIC prefers {ours} here and {theirs} there. "
            f"The largest difference is {tenths((dic['dic'] - dic['published']).abs().max())}."
        )
    section.table(
        results.named(dic),
        {
            "model": "Model",
            "dic": ("DIC", tenths),
            "published": ("Published", tenths),
            "p_d": ("Effective parameters", tenths),
        },
        "The published comparison of models",
    )

    printed = [
        (model, name, *values) for model, table in published["posterior"].items() for name, values in table.items()
    ]
    estimates = results["posterior"].merge(
        pd.DataFrame(printed, columns=["model", "parameter", "their_mean", "their_lower", "their_upper"])
    )
    checks = (
        results["ppc"]
        .assign(
            published=[published["ppc"].get(row.model, {}).get(row.statistic) for row in results["ppc"].itertuples()]
        )
        .dropna(subset="published")
    )
    section.text(
        "Posterior means differ by at most "
        f"{fixed(((estimates['mean'] - estimates['their_mean']) / estimates['sd']).abs().max(), 2)} posterior SD."
        if len(estimates)
        else None,
        f"Predictive p-values differ by at most {fixed((checks['p_value'] - checks['published']).abs().max())}."
        if len(checks)
        else None,
    )
    headings = {
        "mean": "Mean",
        "lower": "2.5%",
        "upper": "97.5%",
        "their_mean": "Published mean",
        "their_lower": "2.5%",
        "their_upper": "97.5%",
    }
    columns: dict[str, Column] = {
        "model": "Model",
        "parameter": "Parameter",
        **{name: (heading, fixed) for name, heading in headings.items()},
    }
    section.table(results.named(estimates), columns, "Estimates")
    columns = {
        "model": "Model",
        "statistic": ("Statistic", STATISTICS.__getitem__),
        "p_value": ("p-value", fixed),
        "published": ("Published", fixed),
    }
    section.table(results.named(checks), columns, "Posterior predictive checks", folded=True)
