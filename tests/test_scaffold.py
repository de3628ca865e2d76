import re

import numpy as np
import pandas as pd
import pytest
import yaml

from cohortwise.errors import InputError
from cohortwise.scaffold import write_study

ROLES = {"unit": "hospital", "events": "deaths", "trials": "operations"}


@pytest.fixture
def table(tmp_path):
    def table(units=12, periods=1, name="wards.csv", sep=",", **renames):
        rng = np.random.default_rng(0)
        unit, period = np.divmod(np.arange(units * periods), periods)
        trials = rng.integers(100, 900, len(unit))
        frame = pd.DataFrame({"hospital": unit, "year": 2010 + period, "operations": trials, "grade": unit % 3})
        frame = frame.assign(deaths=rng.binomial(trials, 0.1), age=rng.normal(60, 5, len(unit)).round(1))
        frame.rename(columns=renames).to_csv(tmp_path / name, index=False, sep=sep)
        return tmp_path / name

    return table


def load(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def test_one_row_a_unit(table):
    source = table()
    path = write_study(source, **ROLES, predictors=["age", "grade"])
    assert path == source.with_name("wards.yaml")
    assert load(path) == {
        "name": "wards",
        "table": "wards.csv",
        "columns": ROLES,
        "predictors": ["age", "grade"],
        "better": "lower",
        "models": ["m1", "independent", "logit_normal"],
        "recovery": {"replicates": 200},
    }
    uncommented = path.read_text().replace("# categorical", "categorical")
    assert yaml.safe_load(uncommented)["categorical"] == ["grade"]
    assert "CHECK" in uncommented


@pytest.mark.parametrize(
    ("units", "periods", "models", "replicates"),
    [
        (12, 1, "m1 independent logit_normal", 200),
        (19, 5, "m1 m2 m3", 200),
        (20, 4, "m1 m2 m3", 200),
        (20, 5, "m1 m2 m3 m4", 200),
        (800, 5, "m1 m2 m3 m4", 100),
        (4100, 10, "m1 m2 m3", 10),
    ],
)
def test_models_and_replicates_suit_the_table(table, units, periods, models, replicates):
    path = write_study(table(units, periods), **ROLES, time="year", predictors=["year"])
    assert load(path)["models"] == models.split()
    fewer = {"at_most": {"m4": replicates // 5, "m5": replicates // 20}} if "m4" in models else {}
    assert load(path)["recovery"] == {"replicates": replicates, **fewer}
    assert ("m5" in path.read_text()) == ("m4" in models)


@pytest.mark.parametrize(
    ("events", "better"),
    [
        *[(name, "higher") for name in ("successes", "newrel_succ", "nSurvived", "Patients cured")],
        *[(name, "lower") for name in ("unsuccessful", "non_survivors", "not cured", "bypass", "passed away")],
    ],
)
def test_better_is_guessed_from_the_events(table, events, better):
    assert load(write_study(table(deaths=events), **ROLES | {"events": events}))["better"] == better


@pytest.mark.parametrize("name", ["NA", "no", "007", "1e3", "a: b", 'it\'s "x"', "n #1", "[x], {y}", "né", "~", "*a"])
def test_names_survive_yaml(table, name):
    source = table(name=f"{name}.csv", grade=name)
    path = write_study(source, **ROLES, group=name, predictors=[name], where={name: ["0", "01"]}, better="higher")
    study = load(path)
    assert (study["table"], study["columns"]["group"], study["predictors"]) == (source.name, name, [name])
    assert (study["where"], study["better"]) == ({name: ["0", "01"]}, "higher")
    assert re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]*", study["name"])


def test_study_names(table):
    stems = ["Hôpitaux 2020 (v2)", "больницы", "клиники"]
    names = [load(write_study(table(name=f"{stem}.csv"), **ROLES))["name"] for stem in stems]
    assert names[0] == "Hopitaux_2020_v2"
    assert names[1] != names[2]


def test_reading_options_are_kept(table, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for sheet in ("2020", "2021"):
            pd.read_csv(table()).to_excel(book, sheet_name=sheet, index=False)
    study = load(write_study(tmp_path / "book.xlsx", **ROLES, categorical=["grade"], sheet="2021", decimal=","))
    assert (study["sheet"], study["decimal"]) == ("2021", ",")
    assert study["predictors"] == study["categorical"] == ["grade"]


def test_an_existing_study_is_kept(table):
    source = table()
    source.with_suffix(".yaml").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        write_study(source, **ROLES)
    assert source.with_suffix(".yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"--time.*`where:`"),
        ({"time": "year", "events": "operations"}, "both events and trials"),
        ({"time": "year", "predictors": ["deaths"]}, "both events and a predictor"),
        ({"time": "year", "better": "more"}, "`lower` or a `higher`"),
    ],
)
def test_a_refusal_writes_nothing(table, options, message):
    source = table(periods=2)
    with pytest.raises(InputError, match=message):
        write_study(source, **ROLES | options)
    assert not source.with_suffix(".yaml").exists()


def test_a_table_without_a_usable_row(tmp_path):
    (tmp_path / "a.csv").write_text("hospital,deaths,operations,age\nA,1,10,\nB,2,30,\n")
    with pytest.raises(InputError, match="Fill in 'age'"):
        write_study(tmp_path / "a.csv", **ROLES, predictors=["age"])
