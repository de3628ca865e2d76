"""League-table figures: one row a unit, from the top down, named for as long as the names can be read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from cohortwise.arrays import Floats
from cohortwise.figures.theme import BLUE, INK, ORANGE, SKY, panels, percent_axis, shorten

MOST_NAMES = 250


def rank_intervals(table: pd.DataFrame, *, unit_label: str, title: str) -> Figure:
    """Columns: unit, rank_lower, rank_upper; optionally inner_lower and inner_upper (marginal), and rank (a point)."""
    keys = table.assign(outer=table["rank_lower"] + table["rank_upper"])
    if "inner_lower" in table:
        keys["inner"] = table["inner_lower"] + table["inner_upper"]
    table = keys.sort_values([key for key in ("rank", "inner", "outer") if key in keys], kind="stable")
    figure, axes = _unit_rows(table["unit"], unit_label)
    # A bar covers its ranks whole, so that a unit whose rank is certain still has one.
    _bars(axes, table["rank_lower"] - 0.5, table["rank_upper"] + 0.5, 0.7, SKY, "Interval for all units at once")
    if "inner_lower" in table:
        _bars(axes, table["inner_lower"] - 0.5, table["inner_upper"] + 0.5, 0.7, BLUE, "Interval for one unit alone")
        figure.legend(loc="outside lower center", ncols=2)
    if "rank" in table:
        _points(axes, table["rank"], color=ORANGE if "inner_lower" in table else INK)
    axes.set_title(title)
    _rank_axis(axes, len(table))
    return figure


def caterpillar(
    table: pd.DataFrame, *, value_label: str, unit_label: str, reference: float | None = None, percent: bool = False
) -> Figure:
    """Columns: unit, mean, lower, upper."""
    table = table.sort_values("mean", kind="stable")
    figure, axes = _unit_rows(table["unit"], unit_label)
    _estimates(axes, table, "Estimate")
    if reference is not None:
        axes.axvline(reference, color=INK, linestyle="--", linewidth=0.8)
    if percent:
        percent_axis(axes.xaxis)
    axes.set_xlabel(value_label)
    return figure


def rank_heat_map(probabilities: Floats, units: Sequence[object], *, unit_label: str) -> Figure:
    """Rows are the units, in order; columns are the ranks, or equal stretches of them."""
    count, bins = probabilities.shape
    figure, axes = _unit_rows(units, unit_label)
    # A few certain ranks would otherwise wash out all the rest.
    darkest = np.quantile(probabilities.max(axis=1), 1 if count <= 30 else 0.9)
    image = axes.imshow(
        probabilities,
        aspect="auto",
        cmap="Blues",
        extent=(0.5, count + 0.5, count + 0.5, 0.5),
        interpolation="nearest" if count <= MOST_NAMES else "auto",
        norm=PowerNorm(0.5, 0, darkest),
    )
    bar = figure.colorbar(
        image,
        label="Probability of the rank" if bins == count else f"Probability of a stretch of {count / bins:.3g} ranks",
        extend="max" if darkest < probabilities.max() else "neither",
        shrink=min(1, 4 / figure.get_figheight()),
        anchor=(0, 1),
    )
    percent_axis(bar.ax.yaxis)
    axes.grid(False)
    _rank_axis(axes, count)
    return figure


def shrinkage(table: pd.DataFrame, *, unit_label: str, rate_label: str, population: float) -> Figure:
    """Columns: unit, observed, mean, lower, upper, trials. The smallest units, which shrink most, are on top."""
    table = table.sort_values("trials", kind="stable")
    names = [f"{shorten(unit, 22)} ({size:,.0f})" for unit, size in zip(table["unit"], table["trials"], strict=True)]
    figure, axes = _unit_rows(names, f"{unit_label}, from the smallest to the largest", limit=40)
    axes.hlines(np.arange(len(table)) + 1, table["observed"], table["mean"], color=ORANGE, linewidth=0.5, alpha=0.5)
    _points(axes, table["observed"], color=ORANGE, marker="D", label="Observed")
    _estimates(axes, table, "Model's estimate")
    axes.axvline(population, color=INK, linestyle="--", linewidth=0.8, label="Population mean", zorder=4)
    percent_axis(axes.xaxis)
    axes.set_xlabel(rate_label)
    figure.legend(loc="outside lower center", ncols=4, markerscale=5 / _point_size(len(table)))
    return figure


def _unit_rows(units: Sequence[object], unit_label: str, limit: int = 32) -> tuple[Figure, Any]:
    count = len(units)
    named = count <= MOST_NAMES
    figure, (axes,) = panels(height=1.4 + max(min(0.24 * count, 6), 0.11 * count) if named else 7.5)
    axes.set_ylim(count + 0.5, 0.5)
    axes.grid(named, axis="y")
    if named:
        names = [shorten(unit, limit) for unit in units]
        axes.set_yticks(np.arange(count) + 1, names, fontsize=9 if count <= 40 else 6.5)
        axes.tick_params(axis="y", length=0)
        # A tall figure needs its scale at both ends.
        axes.tick_params(axis="x", labeltop=count > 60)
        axes.set_ylabel(unit_label)
    else:
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.set_ylabel(f"{unit_label} ({count:,} in order, too many to name)")
    return figure, axes


def _rank_axis(axes: Any, count: int) -> None:
    ticks = MaxNLocator(12, integer=True, steps=[1, 2, 5, 10]).tick_values(1, count + 0.5)
    axes.set_xticks([1, *(tick for tick in ticks if 2 <= tick <= count)])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlim=(0.5, count + 0.5), xlabel="Rank")


def _estimates(axes: Any, table: pd.DataFrame, label: str) -> None:
    _bars(axes, table["lower"], table["upper"], 0.3, SKY, "Model's interval")
    _points(axes, table["mean"], color=BLUE, label=label)


def _bars(axes: Any, start: ArrayLike, end: ArrayLike, thickness: float, colour: str, label: str) -> None:
    """One bar a row, as a single shape. Bars too thin to tell apart close up into a band."""
    start, end = np.asarray(start, dtype=float), np.asarray(end, dtype=float)
    half = thickness / 2 if len(start) <= MOST_NAMES else 0.5
    edges = (np.arange(1, len(start) + 1)[:, None] + [-half, half, half]).ravel()
    drawn = np.tile([True, True, len(start) > MOST_NAMES], len(start))
    axes.fill_betweenx(edges, start.repeat(3), end.repeat(3), where=drawn, color=colour, linewidth=0, label=label)


def _points(axes: Any, values: pd.Series, marker: str = "o", **style: Any) -> None:
    rows = np.arange(len(values)) + 1
    axes.plot(values, rows, marker, markersize=_point_size(len(rows)), markeredgewidth=0, zorder=3, **style)


def _point_size(count: int) -> float:
    return 5.5 if count <= 40 else 3.5 if count <= MOST_NAMES else 1.8
