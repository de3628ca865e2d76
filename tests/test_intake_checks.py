import numpy as np
import pandas as pd
import pytest

from cohortwise.errors import InputError
from cohortwise.intake.checks import check_rows, check_unique
from cohortwise.intake.table import read_columns

NORTH = [("A", 3, 120), ("B", 7, 211), ("C", 0, 45)]
SOUTH = [("D", 12, 333), ("E", 5, 98)]


def check(rows, *extra, events="deaths"):
    """Check rows of unit, events, trials and the `extra` roles. They are numbered from 1."""
    frame = pd.DataFrame(rows, columns=["hospital", events, "operations", *extra]).rename(lambda row: row + 1)
    roles = {role: role for role in extra}
    return check_rows(frame, unit="hospital", events=events, trials="operations", name="wards.csv", **roles)


def tagged(rows, *tags):
    return [(*row, *tags) for row in rows]


@pytest.mark.parametrize(
    "label", ["Total", "TOTAL:", "Grand total", "All hospitals", "All", "North subtotal", "Total (excl. B)", "Gesamt"]
)
def test_a_total_by_its_label_even_if_it_does_not_add_up(label):
    with pytest.raises(InputError, match=r"wards.csv, row 4.*marks a totals row.*delete"):
        check([*NORTH, (label, 11, 380)])


@pytest.mark.parametrize("label", ["All Saints", "All Children's Hospital", "Total Care Clinic", "Sumner", "ALL"])
def test_names_that_only_sound_like_totals(label):
    assert check([*NORTH, (label, 11, 380)]) is None


def test_a_total_in_the_group_or_period_column():
    with pytest.raises(InputError, match="row 4, column 'time'"):
        check([*tagged(NORTH, "2020"), ("A", 9, 300, "All years")], "time")
    with pytest.raises(InputError, match="row 4, column 'hospital'"):
        check([*tagged(NORTH, "North"), ("Total North", 9, 300, "North")], "group")
    assert check(tagged(NORTH, "All"), "group") is None


@pytest.mark.parametrize(
    ("rows", "extra", "message"),
    [
        ([*NORTH, ("England", 10, 376)], [], "row 4: 'England'.*all the other rows"),
        ([("England", 17, 431), *SOUTH], [], "row 1: 'England'"),
        ([("A", 2, 10), ("B", 3, 20), ("Both", 5, 30)], [], "row 3"),
        ([("A", 1, 4), ("B", 1, 6), (None, 2, 10)], [], "row 3: a row with no hospital"),
        ([*[(str(n), 0, n) for n in (31, 47, 52, 66, 83)], ("Wales", 0, 279)], [], "row 6"),
        ([*tagged([*NORTH, ("X", 10, 376)], "2020"), *tagged(NORTH, "2021")], ["time"], "row 4.*its period"),
        ([*tagged([*NORTH, ("X", 10, 376)], "N"), *tagged(SOUTH, "S")], ["group"], "row 4.*its group"),
        ([*NORTH, ("North", 10, 376), *SOUTH, ("South", 17, 431), ("Both", 27, 807)], [], "rows 4, 7.*just above"),
        ([("North", 10, 376), *NORTH, ("South", 17, 431), *SOUTH], [], "rows 1, 5.*just below"),
        (
            [("A", 3, 120, "1"), ("B", 9, 99, "1"), ("A", 7, 211, "2"), ("B", 1, 77, "2"), ("A", 10, 331, None)],
            ["time"],
            "row 5.*its unit",
        ),
    ],
)
def test_a_total_by_its_sums(rows, extra, message):
    with pytest.raises(InputError, match=message):
        check(rows, *extra)


@pytest.mark.parametrize(
    "rows",
    [
        [("A", 3, 100), ("B", 4, 200), ("C", 9, 300)],
        [("A", 0, 123), ("B", 0, 456), ("C", 0, 579)],
        [("A", 0, 0), ("B", 0, 0), ("C", 0, 0)],
        [("A", 5, 500), ("B", 5, 500), ("C", 0, 0)],
        [("A", 1, 2), ("B", 0, 3), ("C", 1, 5)],
        [("A", 1, 20), ("B", None, 30), (None, 1, None), (None, 2, 9)],
    ],
)
def test_ordinary_coincidences_pass(rows):
    assert check(rows) is None


def simulated_panel(rng, units, periods, size, rate):
    unit, period = np.divmod(np.arange(units * periods), periods)
    trials = rng.choice([50, 50, 100], len(unit)) if size is None else rng.poisson(size * rng.gamma(2, 0.5, len(unit)))
    columns = {"hospital": unit.astype(str), "deaths": rng.binomial(trials, rate), "operations": trials}
    return pd.DataFrame(columns | {"group": (unit // 3).astype(str), "time": period.astype(str)})


@pytest.mark.parametrize("size", [2, 10, 100, None])
@pytest.mark.parametrize(("units", "periods"), [(3, 1), (12, 3), (900, 3)])
def test_simulated_tables_raise_no_alarm(units, periods, size):
    rng = np.random.default_rng(1)
    for rate in (0, 0.02, 0.2, 0.5, 0.9):
        assert check(simulated_panel(rng, units, periods, size, rate), "group", "time") is None


def test_subtotals_of_many_small_groups_are_found():
    table = simulated_panel(np.random.default_rng(2), 300, 2, 10, 0.1)
    totals = table.groupby(["group", "time"], as_index=False)[["deaths", "operations"]].sum()
    both = pd.concat([table, totals.assign(hospital="District " + totals["group"])], ignore_index=True)
    with pytest.raises(InputError, match="looks like a total"):
        check(both, "group", "time")


@pytest.mark.parametrize(
    ("rows", "extra", "message"),
    [
        ([*NORTH, ("D", 21, 20)], [], "row 4, column 'deaths': '21' is more than the 20 in 'operations'"),
        ([("A", 120, 3), ("B", 211, 7)], [], "swapped"),
        ([("A", 85, 20), ("B", 90, 300), ("C", 77, 31)], [], "holds percentages"),
        ([*NORTH, ("D", 2.5, 20)], [], "row 4.*not a whole number"),
        ([*NORTH, ("A", 1, 9)], [], r"rows 1, 4: more than one row has hospital 'A'.*--time.*`where:`"),
        (tagged([*NORTH, ("B", 1, 9)], "2020"), ["time"], "rows 2, 4.*hospital 'B' and time '2020'"),
        ([("A", 1, 9, "N", "1"), ("A", 2, 8, "S", "2")], ["group", "time"], r"'N' \(row 1\) and 'S' \(row 2\)"),
        ([("St Mary", 1, 9), ("ST  MARY", 2, 8)], [], r"'St Mary' \(row 1\) and 'ST  MARY' \(row 2\)"),
        ([("St. Mary's", 1, 9), ("St Mary’s", 2, 8)], [], "differ only in"),
        ([("A", 1, 9, "North"), ("B", 2, 8, "north")], ["group"], "column 'group'.*differ only in"),
    ],
)
def test_impossible_rows(rows, extra, message):
    with pytest.raises(InputError, match=message):
        check(rows, *extra)


def test_numbered_names_stay_apart():
    assert check([("Ward 1.11", 1, 9), ("Ward 11.1", 2, 8), ("Ward 111", 2, 7)]) is None


def test_whole_percentages_are_known_by_their_heading():
    for heading in ("Mortality (%)", "death_rate", "pct_died", "deaths per 1000"):
        with pytest.raises(InputError, match="percentages or rates"):
            check(NORTH, events=heading)
    for heading in ("stenosis over 50%", "heart_rate_alarms", "accurate", "percutaneous"):
        assert check(NORTH, events=heading) is None


def test_check_unique_ignores_missing_keys():
    frame = pd.DataFrame({"iso3": ["NAM", "NAM", None, None], "year": ["2020", "2021", "2020", "2020"]})
    assert check_unique(frame, ["iso3", "year"], "who.csv") is None
    with pytest.raises(InputError, match=r"who.csv, rows 0, 1: more than one row has iso3 'NAM'"):
        check_unique(frame, ["iso3"], "who.csv")


@pytest.mark.parametrize("cohort", ["newrel", "tbhiv", "mdr", "xdr"])
def test_who_outcomes_raise_no_alarm(shared, cohort):
    path = next((shared / "data" / "who").glob("TB_outcomes*"))
    events, trials = f"{cohort}_succ", f"{cohort}_coh"
    frame = read_columns(path, labels=["iso3", "g_whoregion"], counts=[events, trials], periods=["year"]).frame
    roles = {"unit": "iso3", "events": events, "trials": trials, "group": "g_whoregion", "time": "year"}
    assert check_rows(frame[frame[events] <= frame[trials]], **roles, name=path.name) is None
