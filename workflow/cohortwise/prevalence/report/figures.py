"""The figures of a prevalence report, maps aside."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortwise.figures.theme import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, panels, plain_log_axis, shorten

PREVALENCE = "Confirmed TB per 100,000 adults"
_CONTINENTS = {"Africa": ORANGE, "Asia": BLUE, "Other": PURPLE}


def _intervals(axes: Any, places: Any, rows: pd.DataFrame, value: str, colour: str, label: str | None = None) -> None:
    axes.hlines(places, rows["lower"], rows["upper"], color=colour, linewidth=1.2)
    axes.plot(rows[value], places, "o", color=colour, markersize=4, label=label)


def _name_rows(axes: Any, names: Any, label: str) -> None:
    axes.set(xscale="log", xlabel=label, ylim=(len(names) - 0.4, -0.6))
    axes.set_yticks(range(len(names)), [shorten(name, 44) for name in names])
    plain_log_axis(axes.xaxis)


def survey_estimates(rows: pd.DataFrame) -> Figure:
    """`rows` has name, continent, prev_100k, lower and upper."""
    groups = list(rows.sort_values("prev_100k", ascending=False).groupby("continent"))
    figure, all_axes = panels(1, len(groups), height=1 + 0.2 * min(max(len(group) for _, group in groups), 120))
    for axes, (continent, group) in zip(all_axes, groups, strict=True):
        _intervals(axes, range(len(group)), group, "prev_100k", _CONTINENTS[continent])
        axes.set(title=continent, xscale="log", xlim=(rows["prev_100k"].min() / 2, rows["upper"].max() * 1.1))
        _name_rows(axes, group["name"], "Per 100,000")
    return figure


def odds_ratio_panels(series: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each `name`, since each has its own step, and in it a row for each series."""
    names = list(dict.fromkeys(name for rows in series.values() for name in rows["name"]))
    lines = -(-len(names) // 3)
    figure, all_axes = panels(lines, 3, height=1.6 * lines, sharey=True)
    for axes, name in zip(all_axes, names, strict=False):
        for place, (rows, colour) in enumerate(zip(series.values(), (BLUE, ORANGE, GREEN), strict=False)):
            own = rows[rows["name"] == name]
            _intervals(axes, [place] * len(own), own, "odds_ratio", colour)
        axes.axvline(1, color=GREY, linewidth=1)
        axes.set_title(name, fontsize=8.5)
        axes.set(xlabel="Odds ratio", ylim=(len(series) - 0.4, -0.6))
        axes.set_yticks(range(len(series)), list(series))
    for axes in all_axes[len(names) :]:
        axes.set_visible(False)
    return figure


def predicted_against_observed(series: Mapping[str, pd.DataFrame]) -> Figure:
    figure, all_axes = panels(1, len(series), height=3.4, sharex=True, sharey=True)
    values = pd.concat(series.values())[["observed", "predicted"]]
    limits = (values.min(axis=None) / 1.5, values.max(axis=None) * 1.5)
    for axes, (title, rows) in zip(all_axes, series.items(), strict=True):
        axes.plot(limits, limits, color=GREY, linewidth=1)
        axes.plot(rows["observed"], rows["predicted"], "o", color=BLUE, markersize=4)
        axes.set(title=title, xscale="log", yscale="log", xlim=limits, ylim=limits, xlabel="Survey, per 100,000")
        plain_log_axis(axes.xaxis)
        plain_log_axis(axes.yaxis)
        axes.tick_params(labelsize=7)
    all_axes[0].set_ylabel("Predicted, per 100,000")
    return figure


def external_test(series: Mapping[str, pd.DataFrame]) -> Figure:
    """Each frame has the same surveys in the same order, with their `name`."""
    surveys = next(iter(series.values()))
    figure, (axes,) = panels(height=1.2 + 0.34 * min(len(surveys), 80))
    places = np.arange(len(surveys))
    for (label, rows), colour, shift in zip(series.items(), (BLUE, ORANGE), (-0.17, 0.17), strict=True):
        axes.hlines(places + shift, rows["mean_lower"], rows["mean_upper"], color=colour, linewidth=5, alpha=0.35)
        _intervals(axes, places + shift, rows, "predicted", colour, label)
    axes.plot(surveys["observed"], places, "|", color=INK, markersize=16, markeredgewidth=2, label="Survey")
    _name_rows(axes, surveys["name"], PREVALENCE)
    figure.legend(loc="outside upper right", ncols=3)
    return figure


def bland_altman(series: Mapping[str, tuple[pd.DataFrame, pd.Series]]) -> Figure:
    """For each model, its rows of the comparison with WHO and its summary of agreement."""
    figure, all_axes = panels(1, len(series), height=4, sharex=True, sharey=True)
    for axes, (title, (rows, summary)) in zip(all_axes, series.items(), strict=True):
        rows = rows.assign(middle=np.sqrt(rows["who_prev_100k"] * rows["all_forms"]))
        for continent, group in rows.groupby("continent"):
            label = continent if axes is all_axes[0] else None
            axes.plot(group["middle"], group["ratio"], "o", color=_CONTINENTS[continent], markersize=4, label=label)
        axes.axhline(summary["ratio"], color=INK, linewidth=1)
        for limit in summary[["agreement_lower", "agreement_upper"]].dropna():
            axes.axhline(limit, color=GREY, linewidth=1, linestyle="--")
        for row in rows.loc[[rows["ratio"].idxmin(), rows["ratio"].idxmax()]].itertuples():
            axes.annotate(row.iso3, (row.middle, row.ratio), xytext=(4, -3), textcoords="offset points", fontsize=8)
        axes.set(title=title, xscale="log", yscale="log", xlabel="Geometric mean of the two, per 100,000")
    plain_log_axis(all_axes[0].xaxis)
    plain_log_axis(all_axes[0].yaxis)
    all_axes[0].set_ylabel("WHO's estimate over the prediction")
    figure.legend(loc="outside upper right", ncols=3)
    return figure
