"""Figures of recovery and calibration."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cohortwise.figures.theme import BLUE, INK, RED, SKY, grid, panels, percent_axis, shorten


def recovery(table: pd.DataFrame) -> Figure:
    """Coverage, and bias as a share of RMSE, each with two Monte Carlo errors either side."""
    figure, (covered, bias) = panels(1, 2, height=1 + 0.16 * len(table), sharey=True)
    place = np.arange(len(table))
    colours = pd.factorize(table["model"])[0]
    relative, error = table["bias"] / table["rmse"], table["bias_mcse"] / table["rmse"]
    # Wilson's limits, which stay open where every replicate covers.
    size, share = (table["replicates"] - table["failed"]).clip(lower=1), table["coverage"]
    middle, half = (
        (share + 2 / size) / (1 + 4 / size),
        2 * np.sqrt(share * (1 - share) / size + 1 / size**2) / (1 + 4 / size),
    )
    for axes, value, low, high, target in (
        (covered, share, middle - half, middle + half, 0.95),
        (bias, relative, relative - 2 * error, relative + 2 * error, 0),
    ):
        axes.hlines(place, low, high, color=[f"C{colour}" for colour in colours], linewidth=1)
        axes.scatter(value, place, s=12, color=[f"C{colour}" for colour in colours], zorder=3)
        axes.axvline(target, color=INK, linestyle="--", linewidth=0.8)
    names = [f"{model}  {shorten(name, 34)}" for model, name in zip(table["model"], table["parameter"], strict=True)]
    covered.set_yticks(place, names, fontsize=7.5)
    covered.set(ylim=(len(table) - 0.5, -0.5), xlabel="Share of 95% intervals that hold the truth")
    bias.set_xlabel("Bias as a share of the RMSE")
    percent_axis(covered.xaxis)
    return figure


def ecdf_bands(curves: pd.DataFrame) -> Figure:
    """A panel for each model, with a line for each quantity. Lines that leave the band are red."""
    models = curves.groupby("model", sort=False)
    figure, axes = grid(models.ngroups, 3, sharex=True)
    for each, (model, table) in zip(axes, models, strict=True):
        band = table.drop_duplicates("point")
        each.fill_between(band["point"], band["band_lower"], band["band_upper"], color=SKY, alpha=0.3, linewidth=0)
        for name, curve in table.groupby("parameter"):
            inside = curve["difference"].between(curve["band_lower"] - 1e-9, curve["band_upper"] + 1e-9).all()
            width = 2 if name == "log_likelihood" else 0.6
            each.plot(curve["point"], curve["difference"], color=BLUE if inside else RED, linewidth=width)
        each.set_title(model)
    figure.supxlabel("Rank of the truth among the posterior draws, as a fraction", fontsize=9)
    figure.supylabel("ECDF less the uniform's", fontsize=9)
    return figure
