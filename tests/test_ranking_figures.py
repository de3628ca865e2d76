from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from cohortwise.figures.funnel import funnel
from cohortwise.figures.ranks import caterpillar, rank_heat_map, rank_intervals, shrinkage


def names(figure):
    figure.savefig(BytesIO(), format="png", dpi=40)
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


def league(count):
    place = np.arange(count, 0, -1)
    mean = place / (count + 1)
    return pd.DataFrame(
        {"unit": [f"$ward_{k}$" for k in place], "rank_lower": place, "rank_upper": place, "trials": 10 * place}
        | {"mean": mean, "observed": mean, "lower": 0.9 * mean, "upper": mean**0.9}
    )


@pytest.mark.parametrize("count", [1, 12])
def test_rows_are_named_in_order_from_the_top(count):
    table = league(count)
    ordered = list(table.unit[::-1])
    intervals = rank_intervals(table, unit_label="Ward", title="Ranks")
    assert names(intervals) == ordered
    assert intervals.axes[0].yaxis_inverted()
    bars = [path.get_extents().intervalx for path in intervals.axes[0].collections[0].get_paths()]
    np.testing.assert_allclose(bars, np.arange(1, count + 1)[:, None] + [-0.5, 0.5])
    assert names(caterpillar(table, value_label="Rate", unit_label="Ward", reference=0.5, percent=True)) == ordered
    assert names(rank_heat_map(np.eye(count), ordered, unit_label="Ward")) == ordered
    assert names(shrinkage(table, unit_label="Ward", rate_label="Rate", population=0.5))[0] == "$ward_1$ (10)"


def test_thousands_of_units_fit_a_page():
    table = league(2000).eval("inner_lower = rank_lower\ninner_upper = rank_upper\nrank = rank_lower")
    figure = rank_intervals(table, unit_label="Ward", title="Ranks")
    assert len(names(figure)) < 15
    assert figure.get_figheight() < 10


@pytest.mark.parametrize(("events", "named"), [([0] * 21, []), ([10] * 20 + [40], ["20"])])
def test_the_funnel_names_only_outliers(events, named):
    table = pd.DataFrame({"unit": range(21), "events": events, "trials": 100_000})
    figure = funnel(table, levels=[0.95, 0.998], rate_label="Death rate", trials_label="Operations")
    assert [text.get_text() for text in figure.axes[0].texts] == named
    assert len(set(labels := names(figure))) == len(labels)
