"""The funnel plot: each unit's rate against its size, with limits for chance alone and for overdispersion."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortwise.arrays import Floats, Ints
from cohortwise.figures.theme import BLUE, GREY, INK, RED, panels, percent_axis, plain_log_axis, shorten
from cohortwise.ranking.funnel import estimate_precision, funnel_limits

MOST_NAMED = 6
CURVE_POINTS = 120


def funnel(table: pd.DataFrame, *, levels: Sequence[float], rate_label: str, trials_label: str) -> Figure:
    """Columns: unit, events, trials. Units beyond the widest limits are marked, and the furthest are named."""
    events, trials = table["events"].to_numpy(float), table["trials"].to_numpy(float)
    rates, levels = events / trials, sorted(levels)
    mean, phi = estimate_precision(events, trials)
    figure, (left, right) = panels(1, 2, height=4.8, sharex=True, sharey=True)
    left.set_title("Chance alone (exact binomial)")
    right.set_title(
        "No overdispersion found: the same limits" if phi is None else "With overdispersion (beta-binomial)"
    )
    sizes = np.geomspace(max(trials.min() / 1.3, 1), trials.max() * 1.3, CURVE_POINTS)
    left.set(xscale="log", xlim=(trials.min() / 1.3, sizes[-1]), ylabel=rate_label)
    plain_log_axis(left.xaxis)
    percent_axis(left.yaxis)

    views = ((left, events.sum() / trials.sum(), None), (right, mean, phi))
    # Limits for the smallest units can dwarf every rate, so the view takes in those of a typical unit only.
    shown = np.r_[rates, *funnel_limits([np.median(trials)], mean, levels[-1], phi)]
    margin = 0.06 * (np.ptp(shown) or 0.1)
    left.set_ylim(shown.min() - margin, shown.max() + margin)

    for axes, centre, precision in views:
        axes.axhline(centre, color=INK, linewidth=0.8, label="Mean")
        for level, dashes in zip(levels[::-1], cycle(("-", "--", ":", "-."))):
            curves = np.transpose(funnel_limits(sizes, centre, level, precision))
            lines = axes.plot(sizes, curves, color=BLUE, linestyle=dashes, linewidth=1, zorder=3)
            lines[0].set_label(f"{100 * level:g}% limits")
        excess = _excess(rates, trials, centre, levels[-1], precision)
        outside, size = excess > 1, float(np.clip(1500 / len(rates), 3, 22))
        axes.scatter(trials[~outside], rates[~outside], size, GREY, linewidths=0, label="Within the limits")
        axes.scatter(trials[outside], rates[outside], size, RED, marker="D", linewidths=0, label="Beyond the widest")
        axes.set_xlabel(f"{trials_label} (log scale)")
        if trials.max() > 5e6:
            axes.tick_params(axis="x", labelrotation=30)
        furthest = np.argsort(-excess, kind="stable")[: min(MOST_NAMED, outside.sum())]
        _name(axes, table["unit"].to_numpy(), np.c_[trials, rates], furthest)
    handles, labels = left.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=6, markerscale=np.sqrt(22 / size))
    return figure


def _excess(rates: Floats, trials: Floats, centre: float, level: float, phi: float | None) -> Floats:
    """Each unit's distance from the centre, as a multiple of its own limit's."""
    sizes, size_of = np.unique(trials, return_inverse=True)
    lower, upper = (limit[size_of] for limit in funnel_limits(sizes, centre, level, phi))
    excess = np.abs(rates - centre) / np.abs(np.where(rates > centre, upper, lower) - centre).clip(1e-15)
    return np.where((rates < lower) | (rates > upper), 1 + excess, 0)


def _name(axes: Any, units: Sequence[object], points: Floats, chosen: Ints) -> None:
    """Write each chosen name towards the middle, on a free line that is near its point and hides few others."""
    across, up = (axes.transData + axes.transAxes.inverted()).transform(points).T
    free = list(np.arange(0.02, 1, 0.04))
    for unit in chosen:
        x, y, name = across[unit], up[unit], shorten(units[unit], 24)
        reach = (across - x) * (-1 if x > 0.5 else 1) - 0.04
        beside = up[(reach > 0) & (reach < 0.017 * len(name))]
        costs = [abs(line - y) + 0.05 * np.sum(np.abs(beside - line) < 0.02) for line in free]
        axes.annotate(
            name,
            (x, y),
            (x - 0.04 if x > 0.5 else x + 0.04, free.pop(int(np.argmin(costs)))),
            xycoords="axes fraction",
            ha="right" if x > 0.5 else "left",
            va="center",
            fontsize=7.5,
            arrowprops={"arrowstyle": "-", "color": INK, "linewidth": 0.5, "relpos": (x > 0.5, 0.5), "shrinkA": 0},
            bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5},
            zorder=5,
        )
