"""Compiling the database, from the simulated files and from tables that a user might add."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortwise.errors import InputError
from cohortwise.prevalence.compilation import compile_database
from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.panel import carry, climate_score
from cohortwise.prevalence.raw import read_countries, read_surveys
from cohortwise.prevalence.settings import Compilation
from cohortwise.prevalence.simulated import simulate_world, write_files
from cohortwise.prevalence.surveys import compile_surveys, effective_counts
from cohortwise.seeds import generator
from cohortwise.studies.load import load_study
from cohortwise.studies.sources import locate_sources

HEADER = "iso3,year,area,prev_100k,lower,upper\n"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    write_files(folder := tmp_path_factory.mktemp("simulated"))
    return {role: folder / source.file for role, source in load_study("prevalence_simulated").sources.items()}


@pytest.fixture(scope="module")
def database(files):
    return compile_database(files, Compilation())[0]


@pytest.fixture
def compile_with(files, tmp_path):
    def run(surveys=None, predictors=None, **keys):
        tables = []
        for name, text in (("surveys.csv", surveys), ("predictors.csv", predictors)):
            (tmp_path / name).write_text(text or "")
            tables.append([tmp_path / name] if text else [])
        return compile_database(files, Compilation(**keys), *tables)[0]

    return run


@pytest.fixture(scope="module")
def choose_real(shared):
    study = load_study("tb_prevalence")
    files = {role: found.path for role, found in locate_sources(study, shared / "data").items()}
    public, regions = read_surveys(files), read_countries(files)["who_region"]

    def run(*corrections):
        declared, named = study.compilation.model_dump(), {(fix["iso3"], fix["year"]) for fix in corrections}
        for key in ("exclusions", "corrections"):
            declared[key] = [each for each in declared[key] if (each["iso3"], each["year"]) not in named]
        declared["corrections"] += [fix | {"reason": "a test"} for fix in corrections]
        return compile_surveys(public, [], regions, Compilation(**declared))[0].set_index("survey_id")

    return run


def test_the_files_give_back_the_generators_predictors(database):
    world = simulate_world(generator(2026, "simulated prevalence"))
    rows = database.panel.query("area == '' and notification_rate_source == ''").merge(world, on=["iso3", "year"])
    assert len(rows) > 1500
    for name in ("notification_rate", "density", "pct_under15", "africa"):
        assert rows[f"{name}_x"].to_numpy() == pytest.approx(rows[f"{name}_y"].to_numpy(), rel=0.01)
    assert rows["pct_bcg"].equals(rows["bcg"])
    assert (rows["high_income"] == (rows["wealth"] >= 1.6)).all()
    city = rows["total_population"] * rows["urban"] / 100 * rows["largest_city_y"] / 100 / 1e6
    assert rows["largest_city_x"].to_numpy() == pytest.approx(city.to_numpy(), rel=1e-4)
    assert (database.training["area"] != "").sum() == 24
    assert database.training["year"].max() <= 2015 < database.later["year"].min()


def test_the_generator_writes_the_same_bytes_again(files, tmp_path):
    write_files(tmp_path)
    assert all((tmp_path / path.name).read_bytes() == path.read_bytes() for path in files.values())


@given(st.integers(2_000, 1_000_000), st.integers(20, 1_000))
def test_effective_counts_invert_a_wald_interval(size, cases):
    rate = cases / size
    reach = 1.96 * np.sqrt(rate * (1 - rate) / size)
    counts = effective_counts(*(pd.Series([1e5 * value]) for value in (rate, rate - reach, rate + reach)))
    assert (counts["effective_n"][0], counts["effective_cases"][0]) == (size, cases)


@given(st.lists(st.sets(st.integers(2000, 2019), max_size=4), min_size=2, max_size=2), st.integers(0, 5))
def test_values_are_carried_from_the_nearest_year_of_the_same_place(known, limit):
    index = pd.MultiIndex.from_product([[0, 1], [""], range(2000, 2020)], names=["iso3", "area", "year"])
    values = pd.Series([year + place / 2 if year in known[place] else np.nan for place, _, year in index], index)
    filled, source = carry(values, limit)
    for key in index:
        place, _, year = key
        near = sorted((abs(each - year), each) for each in known[place] if abs(each - year) <= limit)
        assert filled[key] == pytest.approx(near[0][1] + place / 2 if near else np.nan, nan_ok=True)
        assert source[key] == (str(near[0][1]) if near and near[0][0] else "")


def test_the_climate_score_is_the_first_principal_component():
    climate = pd.DataFrame(np.random.default_rng(1).normal(size=(50, 3)) @ [[9, 2, 4], [0, 1, 3], [0, 0, 5]])
    left, singular, _ = np.linalg.svd((climate - climate.mean()) / climate.std(), full_matrices=False)
    score = climate_score(climate, climate.index)
    assert np.abs(score.to_numpy()) == pytest.approx(np.abs(left[:, 0] * singular[0]))
    assert score.corr(climate[2]) > 0


def test_own_areas_take_national_predictors_where_they_have_none(compile_with, database):
    surveys = HEADER + "xaa,1999,North,300,200,400\nXAA,1999,=South,500,350,650\n"
    predictors = "iso3,area,year,density,smoking\nXAA,North,1997,900,\nXAA,,1999,,21\nXAB,,2010,77,\n"
    found = compile_with(surveys, predictors, own_predictors={"smoking": {}})
    rows = found.training.set_index("survey_id").loc[["XAA_1999_North", "XAA_1999_=South"]]
    national = database.panel.query("iso3 == 'XAA' and area == '' and year == 1999")["density"].item()
    assert rows["density"].tolist() == [900, national]
    assert rows["density_source"].tolist() == ["1997", "national"]
    assert rows["smoking"].tolist() == [21, 21]
    assert found.panel.query("iso3 == 'XAB' and area == '' and year == 2010")["density"].item() == 77


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("XAA,1999,,300,200,400\nXAA,1999,North,300,200,400", r"surveys.csv, row 2 .* overlaps surveys.csv, row 3"),
        ("XAA,1999,North,300,200,400\nXAA,1999,North,310,200,400", r"row 2 \(XAA 1999, North\) overlaps .* row 3"),
        ("XAA,1999,,300,200,400\nXAB,1999,,500,200,400", r"row 3 \(XAB 1999\): the interval 200 to 400 excludes"),
        ("XAA,1999,,300,200,400\nZZZ,1999,,300,200,400", r"row 3, column 'iso3': 'ZZZ' is not a known country"),
        ("XAA,1999,,300,,400", "row 2 .* is missing"),
        ("XAA,1999,,300,300,300", "row 2 .* no width"),
        ("XAA,1999,,0.3,0.2,0.4", "row 2 .* per 100,000"),
        ("XAA,99,,300,200,400", "row 2, column 'year'"),
    ],
)
def test_a_bad_survey_row_is_named(compile_with, rows, message):
    with pytest.raises(InputError, match=message):
        compile_with(f"{HEADER}{rows}\n")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("iso3,year,densty\nXAA,2000,5\n", "has no values of a predictor"),
        ("iso3,year,density\nXAA,2000,5\nXAA,2000,6\n", "row 2 and predictors.csv, row 3 both give density"),
        ("iso3,year,density\nXAA,2000,-99\n", "row 2, column 'density'.* is negative"),
        ("iso3,year,pct_urban\nXAA,2000,140\n", "row 2, column 'pct_urban'.* above 100"),
    ],
)
def test_a_bad_predictor_table_is_named(compile_with, table, message):
    with pytest.raises(InputError, match=message):
        compile_with(predictors=table)


def test_own_areas_replace_a_public_survey_once_it_is_excluded(compile_with, database):
    iso3, year = database.training.query("area == ''")[["iso3", "year"]].iloc[0]
    surveys = f"{HEADER}{iso3},{year},North,300,200,400\n"
    with pytest.raises(InputError, match=r"surveys.rda, row \d+ .* overlaps surveys.csv, row 2"):
        compile_with(surveys)
    declared = {"iso3": iso3, "year": int(year), "reason": "a test"}
    rows = compile_with(surveys, exclusions=[declared], corrections=[declared | {"multiply": 1.7}]).training
    assert rows.loc[rows["iso3"] == iso3, ["prev_100k", "lower", "upper"]].to_numpy().tolist() == [[510, 340, 680]]
    with pytest.raises(InputError, match=f"exclusions names the survey {iso3} 1985"):
        compile_with(exclusions=[declared | {"year": 1985}])


def test_whos_strata_can_replace_a_national_row_unless_they_overlap(choose_real):
    rows = choose_real({"iso3": "MMR", "year": 2009, "strata": ["reg", "st"]}).query("iso3 == 'MMR' and year == 2009")
    assert rows["prev_100k"].tolist() == [523, 838]
    with pytest.raises(InputError, match=r"row \d+ \(MMR 2009, Rural areas\) overlaps .*State"):
        choose_real({"iso3": "MMR", "year": 2009, "strata": ["r", "u", "reg", "st"]})
    with pytest.raises(InputError, match=r"\(PHL 2007\) overlaps .* age_group"):
        choose_real({"iso3": "PHL", "year": 2007, "multiply": 1})


def test_a_smear_estimate_is_scaled_by_its_regions_ratio(choose_real):
    ratio = np.mean([759 / 257, 613 / 242, 242 / 104])  # not Thailand 1991, excluded, nor Bangladesh 2015, held out
    rows = choose_real({"iso3": "MMR", "year": 1994, "from_smear": True})
    assert rows.loc["MMR_1994", "prev_100k"] == pytest.approx(104 * ratio)


@pytest.mark.parametrize("name", ["locked.csv", "locked_later.csv", "locked_panel.csv"])
def test_the_lock_covers_all_three_tables(database, tmp_path, name):
    fingerprint = database.save(tmp_path)
    loaded = Database.load(tmp_path)
    assert loaded.fingerprint == fingerprint
    pd.testing.assert_frame_equal(loaded.training, database.training, check_dtype=False)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace("Asia", "Africa", 1))
    with pytest.raises(InputError, match="edited after locking"):
        Database.load(tmp_path)


def test_a_study_with_an_unknown_term_is_refused():
    with pytest.raises(InputError, match=r"informed: 'log\(densty\)' is none of the predictors"):
        load_study("prevalence_simulated", informed=["log(densty)"])
