"""Figures of estimates and of the draws behind them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortwise.arrays import Floats
from cohortwise.figures.theme import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    RED,
    SKY,
    WIDTH,
    grid,
    panels,
    percent_axis,
    shared_legend,
    shorten,
)


def forest(table: pd.DataFrame, by: str, *, mark_first: bool = False) -> Figure:
    """A panel for each parameter, with a row for each value of `by`. Columns: parameter, mean, lower, upper."""
    rows = {name: place for place, name in enumerate(table[by].unique())}
    parameters = table.groupby("parameter", sort=False)
    figure, axes = grid(parameters.ngroups, 3, row_height=0.6 + 0.19 * len(rows), sharey=True)
    for each, (parameter, estimates) in zip(axes, parameters, strict=True):
        place = estimates[by].map(rows)
        changed = estimates.get("conclusion_changes", pd.Series(False, estimates.index))
        if mark_first and place.iloc[0] == 0:
            each.axvspan(estimates["lower"].iloc[0], estimates["upper"].iloc[0], color=SKY, alpha=0.2, linewidth=0)
        each.hlines(place, estimates["lower"], estimates["upper"], color=np.where(changed, RED, BLUE))
        each.scatter(estimates["mean"], place, s=14, color=np.where(changed, RED, BLUE), zorder=3)
        if estimates["lower"].min() < 0 < estimates["upper"].max():
            each.axvline(0, color=INK, linestyle="--", linewidth=0.7)
        each.set_title(shorten(parameter, 36), fontsize=9)
        each.locator_params(axis="x", nbins=4)
    axes[0].set_yticks(list(rows.values()), [shorten(name, 24) for name in rows])
    axes[0].set_ylim(len(rows) - 0.5, -0.5)
    return figure


def traces(draws: Floats, names: Sequence[str]) -> Figure:
    """Each parameter's chains in order, beside each chain's density. `draws` is chains by draws by parameters."""
    columns = min(len(names), 2)
    rows = -(-len(names) // columns)
    # Laid out by hand: the automatic layout takes seconds over so many panels.
    height = 0.35 + 1.0 * rows
    figure = Figure(figsize=(WIDTH, height))
    shown = np.arange(0, draws.shape[1], -(-draws.shape[1] // 300))
    for place, name in enumerate(names):
        left, bottom, width = (place % columns + 0.14) / columns, 1 - (place // columns + 0.92) / height, 0.84 / columns
        trace = figure.add_axes((left, bottom, 0.8 * width, 0.68 / height))
        density = figure.add_axes((left + 0.81 * width, bottom, 0.19 * width, 0.68 / height), frame_on=False)
        edges = np.histogram_bin_edges(draws[..., place], 30)
        for chain, values in enumerate(draws[..., place]):
            colour = PALETTE[chain % len(PALETTE)]
            trace.plot(shown, values[shown], color=colour, linewidth=0.4, alpha=0.8)
            smooth = np.convolve(np.histogram(values, edges)[0], [1, 3, 4, 3, 1], "same")
            density.plot(smooth, (edges[1:] + edges[:-1]) / 2, color=colour, linewidth=0.8)
        last = place >= len(names) - columns
        trace.set(
            xlim=(0, draws.shape[1]), ylim=edges[[0, -1]], xticks=[0, draws.shape[1]] * last, xlabel="Draw" * last
        )
        trace.xaxis.labelpad = -6
        trace.set_title(shorten(name, 44), fontsize=9, y=1, pad=3)
        trace.locator_params(axis="y", nbins=3)
        density.set(ylim=edges[[0, -1]], xticks=[], yticks=[])
    return figure


def forecast_scores(table: pd.DataFrame) -> Figure:
    """Columns: origin, model, crps, coverage."""
    figure, (error, covered) = panels(1, 2, height=3)
    origins = {origin: place for place, origin in enumerate(table["origin"].unique()[::-1])}
    for model, scores in table.groupby("model", sort=False):
        baseline = {"color": GREY, "linestyle": ":"} if scores["coverage"].isna().all() else {}
        error.plot(scores["origin"].map(origins), scores["crps"], "o-", label=model, **baseline)
        covered.plot(scores["origin"].map(origins), scores["coverage"], "o-", **baseline)
    covered.axhline(0.95, color=INK, linestyle="--", linewidth=0.8)
    for each, title in (
        (error, "Error of the rate (CRPS), lower is better"),
        (covered, "Share within the 95% interval"),
    ):
        each.set_xticks(list(origins.values()), list(origins))
        each.set(title=title, xlabel="Last period fitted")
        percent_axis(each.yaxis)
    shared_legend(figure, error)
    return figure
