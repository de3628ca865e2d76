"""Maps of countries, drawn from GeoJSON outlines in an equal-area projection."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cohortwise.arrays import Floats
from cohortwise.figures.theme import BLUE, GREEN, ORANGE, PURPLE, WIDTH, panels, plain_log_axis

_BLANK = "#E4E4E4"


class Atlas:
    """Every outline, in a view that holds the countries of `focus`."""

    def __init__(self, geojson: Mapping[str, Any], focus: Iterable[str]) -> None:
        rings = [
            (feature["properties"]["iso_a3"], _project(np.array(polygon[0])))
            for feature in geojson["features"]
            for polygon in _polygons(feature["geometry"])
        ]
        # The largest first, so that an enclave is drawn over the country around it.
        rings.sort(key=lambda ring: -np.ptp(ring[1], axis=0).prod())
        self.codes, self.rings = pd.Series([code for code, _ in rings]), [ring for _, ring in rings]
        wanted = set(focus)
        points = np.vstack([ring for code, ring in rings if code in wanted] or self.rings)
        self.low, self.high = points.min(axis=0) - 2, points.max(axis=0) + 2

    def _panels(self, count: int, extra_height: float) -> tuple[Figure, list[Any]]:
        width, height = self.high - self.low
        columns = min(count, 2)
        lines = -(-count // columns)
        return panels(lines, columns, height=lines * min(WIDTH / columns * height / width + 0.3, 5) + extra_height)

    def _draw(self, axes: Any, title: str, **style: Any) -> Any:
        shapes = axes.add_collection(PolyCollection(self.rings, edgecolors="white", linewidths=0.3, **style))
        axes.set(title=title, xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]), aspect="equal")
        axes.set_axis_off()
        return shapes

    def shaded(self, series: Mapping[str, pd.Series], label: str, *, ratios: bool = False) -> Figure:
        """A map for each series of values by country code, on one logarithmic scale."""
        figure, all_axes = self._panels(len(series), 0.7)
        values = pd.concat(series.values())
        reach = max(values.max(), 1 / values.min(), 1.5)
        norm = LogNorm(1 / reach, reach) if ratios else LogNorm(values.min() / 1.01, values.max() * 1.01)
        for axes, (title, by_code) in zip(all_axes, series.items(), strict=False):
            shapes = self._draw(axes, title, array=self.codes.map(by_code).to_numpy(float), norm=norm)
            shapes.set_cmap("PuOr_r" if ratios else "viridis")
            shapes.set_cmap(shapes.get_cmap().with_extremes(bad="#BDBDBD" if ratios else _BLANK))
        for axes in all_axes[len(series) :]:
            axes.set_visible(False)
        bar = figure.colorbar(shapes, ax=all_axes, location="bottom", shrink=0.5, aspect=35, pad=0.02, label=label)
        plain_log_axis(bar.ax.xaxis)
        return figure

    def groups(self, members: Mapping[str, Iterable[str]]) -> Figure:
        """Up to four named groups of countries."""
        figure, (axes,) = self._panels(1, 0.3)
        colours = dict(zip(members, (BLUE, ORANGE, GREEN, PURPLE), strict=False))
        by_code = {code: colours[name] for name, codes in members.items() for code in codes}
        self._draw(axes, "", facecolors=[by_code.get(code, _BLANK) for code in self.codes])
        handles = [Patch(color=colour, label=name) for name, colour in colours.items() if colour in by_code.values()]
        figure.legend(handles=handles, loc="outside lower center", ncols=4)
        return figure


def _polygons(geometry: Mapping[str, Any]) -> list[Any]:
    return [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]


def _project(degrees: Floats) -> Floats:
    """Behrmann's cylindrical projection, which is true to shape at 30 degrees of latitude."""
    return np.column_stack([degrees[:, 0], np.degrees(np.sin(np.radians(degrees[:, 1]))) / 0.75])
