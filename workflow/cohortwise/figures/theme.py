"""One look for every figure. Importing this module applies it."""

from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW = PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#B8A800",
)
INK, GREY = "#222222", "#8A8A8A"
WIDTH = 9.0

mpl.rcParams.update(
    {
        "axes.axisbelow": True,
        "axes.edgecolor": GREY,
        "axes.grid": True,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 10,
        "font.size": 9,
        "grid.color": "#ECECEC",
        "legend.frameon": False,
        "savefig.dpi": 130,
        # Users' names stay text, dollar signs included. Log axes therefore need plain tick labels.
        "text.parse_math": False,
    }
)


def panels(rows: int = 1, columns: int = 1, *, height: float = 3.6, **options: Any) -> tuple[Figure, list[Any]]:
    """A page-wide figure, `height` inches tall, and its axes in reading order."""
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def plain_log_axis(axis: Any) -> None:
    """Label a logarithmic axis as 0.1, 1, 1,000."""
    low, high = sorted(axis.get_view_interval())
    steps = (1.0,) if high > 300 * low else (1.0, 2.0, 5.0) if high > 4 * low else (1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0)
    axis.set_major_locator(mpl.ticker.LogLocator(subs=steps))
    axis.set_major_formatter(lambda value, _: f"{value:,.0f}" if value >= 1000 else f"{value:g}")
    axis.set_minor_formatter(mpl.ticker.NullFormatter())


def percent_axis(axis: Any) -> None:
    """Label rates as percentages with the digits that they need: 85%, or 0.01%."""
    axis.set_major_formatter(lambda value, _: f"{np.format_float_positional(100 * value, 10, trim='-')}%")


def grid(count: int, columns: int, *, row_height: float = 2.2, **options: Any) -> tuple[Figure, list[Any]]:
    """Exactly `count` panels, at most `columns` across."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure, axes = panels(rows, columns, height=0.6 + rows * row_height, **options)
    for spare, above in zip(axes[count:], axes[count - columns :], strict=False):
        spare.remove()
        above.tick_params(labelbottom=True)
    return figure, axes[:count]


def shared_legend(figure: Figure, axes: Any) -> None:
    """One legend over all panels, from the labels of one."""
    handles, labels = axes.get_legend_handles_labels()
    if labels:
        figure.legend(
            handles, [shorten(label) for label in labels], loc="outside upper center", ncols=min(len(labels), 7)
        )


def shorten(name: object, limit: int = 32) -> str:
    text = str(name)
    return text if len(text) <= limit else f"{text[: limit - 9]}…{text[-8:]}"
