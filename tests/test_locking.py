"""From a table to its lock."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortwise.data.filters import select_rows
from cohortwise.data.flags import flag_rows
from cohortwise.data.locked import Locked
from cohortwise.data.locking import lock_rows
from cohortwise.data.settings import FutureHoldout, Selection, UnitHoldout
from cohortwise.data.simulated_tb import simulate
from cohortwise.data.who import merge_who
from cohortwise.errors import InputError
from cohortwise.studies.load import load_study
from cohortwise.tables import read_table, to_csv
from helpers import PANEL, panel


def lock(frame, holdout=None, **keys):
    selection = Selection(**{"columns": PANEL, "predictors": ["age"]} | keys)
    return lock_rows(select_rows(frame, selection).frame, selection, holdout)[0]


def test_every_dropped_row_is_accounted_for():
    frame = panel(6, 5).assign(kind="A", trials=100.0, events=lambda f: 10.0 + f.index)
    frame.loc[1, "kind"], frame.loc[2, "unit"], frame.loc[3, "events"], frame.loc[4, "age"] = "B", None, None, None
    frame.loc[frame["unit"] == "U005", "trials"] = 49
    keys = {"predictors": ["age"], "where": {"kind": "A"}, "periods": {"first": 2016}, "min_trials": 50}
    selected = select_rows(frame, Selection(columns=PANEL, **keys))
    assert selected.attrition["rows"].tolist() == [30, 24, 23, 22, 21, 20, 16]
    assert selected.attrition["units"].iloc[-1] == 4
    assert len(selected.dropped) == 14
    assert selected.removed["unit"].tolist() == ["U005"]


def test_predictors_are_standardised_after_the_last_filter():
    frame = panel()
    design, kept = lock(frame, predictors=["age", "year"], min_trials=500).design, frame[frame["trials"] >= 500]
    assert design.columns == ("intercept", "age", "year", "region[R1]", "region[R2]")
    assert design.x[:, 1] == pytest.approx((kept["age"] - kept["age"].mean()) / kept["age"].std())
    assert design.x[:, 2].std(ddof=1) == pytest.approx(1)


def test_row_order_changes_nothing_and_a_count_changes_the_fingerprint():
    frame = panel()
    assert lock(frame).fingerprint == lock(frame.sample(frac=1, random_state=0)).fingerprint
    assert lock(frame).fingerprint != lock(frame.assign(trials=frame["trials"] + (frame.index == 7))).fingerprint


def test_a_lock_reads_back_whole_whatever_the_names(tmp_path):
    names = dict(
        zip(panel()["unit"].unique(), ["007", "NA", "=1+1", "'=x", 'a,"b"', "-5", "1e3", "Ünï $x$"], strict=False)
    )
    frame = panel(8, 3).replace({"unit": names}).rename(columns={"age": "=age"}).assign(urgent=lambda f: f.index % 2)
    locked = lock(frame, predictors=["=age", "urgent"], categorical=["urgent"])
    locked.save(tmp_path)
    again = Locked.load(tmp_path)
    assert sorted(again.design.units) == sorted(names.values())
    assert np.array_equal(again.design.x, locked.design.x)
    assert again.design.columns[1:3] == ("=age", "urgent[1]")
    assert "\n=" not in (tmp_path / "locked.csv").read_text()


@given(st.lists(st.text("=+-@'1 a,\"\n$", min_size=1).filter(str.strip), min_size=1))
def test_text_survives_a_table_and_never_starts_a_formula(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_text(to_csv(pd.DataFrame({"unit": names, "value": -1.5})))
    assert read_table(path)["unit"].tolist() == names
    assert not pd.read_csv(path, dtype=str)["unit"].str.match(r"[=+@]|-(?!\d+\Z)").any()


@pytest.mark.parametrize(("file", "old", "new"), [("locked.csv", "U001", "U901"), ("lock.json", '"R1"', '"R9"')])
def test_a_lock_edited_by_hand_is_refused(tmp_path, file, old, new):
    lock(panel()).save(tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    with pytest.raises(InputError, match="edited after locking"):
        Locked.load(tmp_path)


@pytest.mark.parametrize(
    "holdout",
    [FutureHoldout(origin=1, horizon=2), FutureHoldout(origin=2, horizon=1), UnitHoldout(fold=2, folds=3, seed=1)],
)
def test_nothing_of_a_held_out_row_reaches_the_fit(holdout):
    frame = panel()
    first = lock(frame, holdout, predictors=["age", "year"])
    fitted = frame.set_index(["unit", frame["year"].astype(str)]).index.isin(
        first.rows[~first.held_out].set_index(["unit", "period"]).index
    )
    changed = frame.assign(age=frame["age"] + 50 * ~fitted, events=frame["events"] * fitted)
    second = lock(changed, holdout, predictors=["age", "year"])
    assert 0 < first.held_out.sum() < len(frame) / 2
    assert all(
        np.array_equal(getattr(first.design, part), getattr(second.design, part))
        for part in ("x", "events", "trials", "period")
    )
    assert first.design.x[:, 1:3].mean(axis=0) == pytest.approx(0, abs=1e-10)


def test_folds_hold_out_every_unit_once_and_origins_roll_back():
    folds = [lock(panel(), UnitHoldout(fold=fold, folds=3, seed=1)) for fold in (1, 2, 3)]
    assert (sum(each.held_out.astype(int) for each in folds) == 1).all()
    second = lock(panel(), FutureHoldout(origin=2, horizon=2))
    assert second.rows["period"].groupby(second.held_out).unique().map(list).tolist() == [
        ["2015", "2016"],
        ["2017", "2018"],
    ]


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (
            {"months": lambda f: 12 * f["age"]},
            {"predictors": ["age", "months"]},
            "collinear: 'months' is an exact combination of 'age'",
        ),
        ({"north": lambda f: f["region"] == "R1"}, {"predictors": ["north"]}, r"collinear: 'region\[R1\]'"),
        ({"phi": lambda f: f["age"]}, {"predictors": ["phi"]}, "name of a model parameter"),
        ({}, {"min_trials": 10**6}, "No row of the table passes"),
        ({}, {"where": {"unit": "U001"}}, "at least two units"),
    ],
)
def test_impossible_designs_name_their_cause(change, keys, message):
    with pytest.raises(InputError, match=message):
        lock(panel().assign(**change), **keys)


def test_flags():
    rows = pd.DataFrame(
        {
            "unit": list("aaabbb"),
            "period": list("123123"),
            "events": [320, 0, 330, 84, 84, 80],
            "trials": [400, 400, 400, 103, 103, 99],
        }
    )
    flags = flag_rows(rows)
    assert (flags["unit"] + flags["period"] + flags["flag"].str[:4]).tolist() == [
        "a2none",
        "a2the ",
        "a3the ",
        "b2both",
    ]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda o, b: (pd.concat([o, o.iloc[[30]]]), b), "XAC"),
        (lambda o, b: (o.drop(columns="newrel_coh"), b), "newrel_coh"),
        (lambda o, b: (o, b.drop(columns="c_cdr")), "has a column 'c_cdr'"),
    ],
)
def test_spoilt_who_files_name_their_fault(tmp_path, spoil, message):
    files = {role: tmp_path / f"{role}.csv" for role in ("outcomes", "burden")}
    for path, frame in zip(files.values(), spoil(*simulate()), strict=True):
        frame.to_csv(path, index=False)
    with pytest.raises(InputError, match=message):
        merge_who(files, load_study("tb_simulated").selection)
