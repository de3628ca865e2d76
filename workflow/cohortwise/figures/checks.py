"""Figures of predictive checks. Mappings go from a model's label to its table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortwise.figures.theme import BLUE, GREY, INK, ORANGE, RED, SKY, grid, panels, percent_axis, shared_legend


def replicated_statistics(
    replicates: Mapping[str, pd.DataFrame], observed: pd.Series, titles: Mapping[str, str]
) -> Figure:
    """A panel for each statistic, with each model's replicated values as a ridge and the observed value as a line."""
    figure, axes = grid(len(observed), 3, row_height=0.8 + 0.3 * len(replicates), sharey=True)
    for each, (statistic, value) in zip(axes, observed.items(), strict=True):
        low = min(value, *(table[statistic].quantile(0.002) for table in replicates.values()))
        high = max(value, *(table[statistic].quantile(0.998) for table in replicates.values()))
        edges = np.histogram_bin_edges([low, high], 50)
        if statistic == "tail_count":
            step = max((high - low) // 50, 1)
            edges = np.arange(np.floor(low) - 0.5, high + step + 0.5, step)
        for place, table in enumerate(replicates.values()):
            counts = np.histogram(table[statistic], edges)[0]
            each.stairs(-place + 0.85 * counts / counts.max(initial=1), edges, baseline=-place, fill=True, color=BLUE)
        each.axvline(value, color=RED, label="Observed")
        each.set_yticks(-np.arange(len(replicates)), list(replicates))
        each.set_ylim(0.9 - len(replicates), 1)
        each.margins(x=0.05)
        each.locator_params(axis="x", nbins=4)
        each.set_title(titles[str(statistic)])
        if str(statistic).endswith("rate"):
            percent_axis(each.xaxis)
    shared_legend(figure, axes[0])
    return figure


def density_overlay(densities: Mapping[str, pd.DataFrame], *, rate_label: str) -> Figure:
    figure, axes = grid(len(densities), 3, sharex=True, sharey=True)
    for each, (model, table) in zip(axes, densities.items(), strict=True):
        lines = each.plot(table["rate"], table.filter(like="replicate"), color=SKY, alpha=0.3, linewidth=0.6)
        lines[0].set_label("Replicated tables")
        each.plot(table["rate"], table["observed"], color=RED, label="Observed")
        each.set(title=model, yticks=[])
        each.locator_params(axis="x", nbins=4)
        percent_axis(each.xaxis)
    figure.supxlabel(rate_label, fontsize=9)
    figure.supylabel("Density", fontsize=9)
    shared_legend(figure, axes[0])
    return figure


def predicted_against_observed(rows: Mapping[str, pd.DataFrame], *, trials_label: str) -> Figure:
    figure, axes = grid(len(rows), 3, row_height=2.6, sharex=True, sharey=True)
    for each, (model, table) in zip(axes, rows.items(), strict=True):
        table = table.iloc[:: -(-len(table) // 4000)]
        median = table["trials"].median()
        style = {"alpha": min(0.9, 20 / np.sqrt(len(table))), "markersize": 3 if len(table) > 200 else 7}
        for large, colour, words in ((False, ORANGE, "Up to"), (True, BLUE, "Over")):
            part = table[(table["trials"] > median) == large]
            each.plot(
                part["observed"],
                part["predicted"],
                ".",
                color=colour,
                label=f"{words} {median:,.0f} {trials_label}",
                **style,
            )
        each.axline((table["observed"].mean(),) * 2, slope=1, color=INK, linestyle="--", linewidth=0.8)
        each.set_title(model)
        each.locator_params(nbins=5)
        percent_axis(each.xaxis)
        percent_axis(each.yaxis)
    figure.supxlabel("Observed rate", fontsize=9)
    figure.supylabel("Mean replicated rate", fontsize=9)
    shared_legend(figure, axes[0])
    return figure


def pareto_k(rows: Mapping[str, pd.DataFrame], limit: float) -> Figure:
    figure, (axes,) = panels(height=0.9 + 0.4 * len(rows))
    for place, table in enumerate(rows.values()):
        k = table["pareto_k"].fillna(np.inf).clip(upper=2)
        jitter = place + 0.6 * ((np.arange(len(k)) * 0.618) % 1 - 0.5)
        for high, colour in ((False, GREY), (True, RED)):
            axes.plot(
                k[(k > limit) == high],
                jitter[(k > limit) == high],
                ".",
                color=colour,
                markersize=3 if len(k) > 200 else 7,
            )
    axes.axvline(limit, color=INK, linestyle="--", linewidth=0.8)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.invert_yaxis()
    axes.set_xlabel("Pareto k of each row (values over 2 are drawn at 2)")
    return figure
