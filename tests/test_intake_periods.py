import datetime as dt

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortwise.errors import InputError
from cohortwise.intake.periods import period_positions
from cohortwise.intake.table import read_columns


def spelled(cells):
    return read_columns(pd.DataFrame({"period": cells}), periods=["period"]).frame["period"].tolist()


@pytest.mark.parametrize(
    ("cells", "canonical", "positions"),
    [
        ([2012, "2013.0", "2,015"], ["2012", "2013", "2015"], [0, 1, 3]),
        ([2000, 2005, 2015], ["2000", "2005", "2015"], [0, 1, 3]),
        (["9", "010", "12"], ["9", "10", "12"], [0, 1, 3]),
        ([2020, 2020.5, 2021.5], ["2020", "2020.5", "2021.5"], [0, 1, 3]),
        (["2011–2013", "2014-16", "2020 to 2022"], ["2011-2013", "2014-2016", "2020-2022"], [0, 1, 3]),
        (["1999/00", "FY2000/01", "2002/2003"], ["1999-2000", "2000-2001", "2002-2003"], [0, 1, 3]),
        (["2008-09", "2009-10", "2011-12"], ["2008-2009", "2009-2010", "2011-2012"], [0, 1, 3]),
        ([201819, 201920], ["2018-2019", "2019-2020"], [0, 1]),
        (["2011-11", "2011-12", "2012-02"], ["2011-11", "2011-12", "2012-02"], [0, 1, 3]),
        ([202011, 202012, 202102], ["2020-11", "2020-12", "2021-02"], [0, 1, 3]),
        (["Nov-20", "December 2020", "2/2021", "2021M03"], ["2020-11", "2020-12", "2021-02", "2021-03"], [0, 1, 3, 4]),
        (["Q3 2020", "2020Q4", "2021-q2"], ["2020-Q3", "2020-Q4", "2021-Q2"], [0, 1, 3]),
        (["2019/20 Q4", "Q1 2020/21"], ["2019-2020-Q4", "2020-2021-Q1"], [0, 1]),
        (["2020 H2", "H1 2021", "2022H1"], ["2020-H2", "2021-H1", "2022-H1"], [0, 1, 3]),
        (["2020-W52", "2020W53", "week 2 2021"], ["2020-W52", "2020-W53", "2021-W02"], [0, 1, 3]),
        (["31.01.2020", "29.02.2020", "30.04.2020"], ["2020-01-31", "2020-02-29", "2020-04-30"], [0, 1, 3]),
        (["1/6/20", "1/13/20", "1/27/20"], ["2020-01-06", "2020-01-13", "2020-01-27"], [0, 1, 3]),
        (["2020-01-31", "2020-02-28", "2020-04-30"], ["2020-01-31", "2020-02-28", "2020-04-30"], [0, 1, 3]),
        (["1/1/2019", "1/1/2020", "1/1/2022"], ["2019-01-01", "2020-01-01", "2022-01-01"], [0, 1, 3]),
        (["Wave 2", "wave3", "WAVE 10"], ["Wave 2", "Wave 3", "Wave 10"], [0, 1, 8]),
        (["Day -2", "Day -1", "Day 1"], ["Day -2", "Day -1", "Day 1"], [0, 1, 3]),
        (["1st year", "2nd year", "4th year"], ["1st year", "2nd year", "4th year"], [0, 1, 3]),
        ([2020], ["2020"], [0]),
    ],
)
def test_spelling_and_position(cells, canonical, positions):
    assert spelled(cells) == canonical
    assert spelled(canonical) == canonical
    assert list(period_positions(canonical[::-1] * 2).items()) == list(zip(canonical, positions, strict=True))


FORMATS = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%F 00:00:00"]


@given(st.lists(st.dates(dt.date(1990, 1, 1), dt.date(2040, 1, 1)), max_size=6), st.sampled_from(FORMATS))
def test_any_date_spelling_gives_the_iso_dates(dates, form):
    dates = [*dates, dt.date(2020, 1, 31)]
    assert spelled([date.strftime(form) for date in dates]) == [date.isoformat() for date in dates]
    assert list(period_positions([date.isoformat() for date in dates])) == sorted({d.isoformat() for d in dates})


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2020", "01/03/2020"], "row 1.*more than one date"),
        (["13/01/2020", "01/14/2020"], "more than one date"),
        (["20/01/15", "20/02/15"], "more than one date"),
        (["2020-01-31", "2020-02-30"], "row 2.*not a date of the calendar"),
        ([43845, 43876], "serial number"),
        (["before", "after"], "Cannot tell where in time.*'before', 'after'"),
        (["April", "January"], "Cannot tell"),
        (["Jan 29", "Feb 05"], "different kinds"),
        (["2020.1", "2020.11"], "Cannot tell"),
        (["2020-Q5"], "Cannot tell"),
        (["2020", "2020-Q1"], "different kinds"),
        (["2017", "2018", "2017-2018"], "start together"),
    ],
)
def test_doubtful_periods_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        period_positions(spelled(cells))
