"""Figures of a table before any model."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortwise.figures.theme import BLUE, GREY, INK, SKY, grid, panels, percent_axis, shorten

_MOST_POINTS = 4000


def retention(attrition: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=0.8 + 0.36 * len(attrition))
    bars = axes.barh(attrition["step"], attrition["rows"], color=[SKY] * (len(attrition) - 1) + [BLUE])
    axes.bar_label(
        bars, [f"{rows:,} ({rows / attrition['rows'].iloc[0]:.0%})" for rows in attrition["rows"]], padding=3
    )
    axes.set_yticks(attrition["step"], [shorten(name.partition(":")[0], 50) for name in attrition["filter"]])
    axes.invert_yaxis()
    axes.margins(x=0.14)
    axes.set_xlabel("Rows that remain")
    return figure


def heat_map(cells: pd.DataFrame, *, label: str, text: str, diverging: bool = False) -> Figure:
    """`text` is the format of the numbers, which are written in the cells where they fit."""
    import seaborn as sns  # slow to import, and a table with one row a unit needs no heat map

    figure, (axes,) = panels(height=1.2 + min(0.36 * len(cells), 8))
    scale = {"cmap": "RdBu", "vmin": -1, "vmax": 1} if diverging else {"cmap": "Blues"}
    sns.heatmap(
        cells.rename(index=shorten, columns=shorten),
        ax=axes,
        annot=max(cells.shape) <= 22,
        fmt=text,
        linewidths=0.5 * (max(cells.shape) <= 40),
        cbar_kws={"label": label, "format": f"{{x:{text}}}"},
        **scale,
    )
    axes.grid(False)
    axes.tick_params(axis="y", rotation=0)
    return figure


def distributions(rows: pd.DataFrame, *, rate_label: str) -> Figure:
    """A histogram of the rates for each group."""
    groups = rows.groupby("group")["rate"]
    figure, axes = grid(groups.ngroups, 3, row_height=1.9, sharex=True)
    edges = np.histogram_bin_edges(rows["rate"], int(np.clip(np.sqrt(len(rows)), 10, 40)))
    for each, (group, rates) in zip(axes, groups, strict=True):
        each.hist(rates, edges, color=BLUE, histtype="stepfilled")
        each.set_title(shorten(group))
        each.yaxis.get_major_locator().set_params(integer=True, nbins=4)
        percent_axis(each.xaxis)
    figure.supxlabel(rate_label, fontsize=9)
    figure.supylabel("Rows", fontsize=9)
    return figure


def trends(coverage: pd.DataFrame, *, rate_label: str, period_label: str) -> Figure:
    groups = coverage.groupby("group")
    figure, axes = grid(groups.ngroups, 3, row_height=1.9, sharex=True, sharey=True)
    periods = coverage.drop_duplicates("step").sort_values("step")
    ticks = periods.iloc[:: -(-len(periods) // (4 if groups.ngroups > 1 else 10))]
    for each, (group, cells) in zip(axes, groups, strict=True):
        each.plot(cells["step"], cells["mean_rate"], marker="o", markersize=3)
        each.set_title(shorten(group))
        each.set_xticks(ticks["step"], ticks["period"])
        percent_axis(each.yaxis)
    figure.supxlabel(period_label, fontsize=9)
    figure.supylabel(rate_label, fontsize=9)
    return figure


def against_predictors(predictors: pd.DataFrame, rates: pd.Series, *, rate_label: str) -> Figure:
    """Each row as a point, and the mean rate in each tenth of the predictor as a line."""
    figure, axes = grid(predictors.shape[1], 2 if predictors.shape[1] == 4 else 3, row_height=2.4, sharey=True)
    shown = slice(None, None, -(-len(rates) // _MOST_POINTS))
    for each, (name, values) in zip(axes, predictors.items(), strict=True):
        each.plot(
            values[shown], rates[shown], ".", color=GREY, alpha=min(0.8, 12 / np.sqrt(len(rates[shown]))), markersize=4
        )
        bins = np.searchsorted(
            values.quantile(np.linspace(0, 1, int(np.clip(len(values) // 8, 2, 10)) + 1)[1:-1]), values
        )
        each.plot(values.groupby(bins).mean(), rates.groupby(bins).mean(), "o-", color=INK, markersize=3)
        each.set_xlabel(shorten(name))
        percent_axis(each.yaxis)
    figure.supylabel(rate_label, fontsize=9)
    return figure
