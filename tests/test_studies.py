"""Study files, overrides, and finding sources."""

import hashlib
import subprocess
import sys
from pathlib import Path

import pytest

from cohortwise.cli import snakemake_arguments
from cohortwise.errors import InputError
from cohortwise.studies.batches import batches
from cohortwise.studies.load import bundled_studies, load_study
from cohortwise.studies.sources import locate_sources
from cohortwise.studies.variants import arms

OWN = "table: t.csv\ncolumns: {unit: u, events: e, trials: n}\n"


def study_from(folder, text, **overrides):
    (folder / "mine.yaml").write_text(text)
    return load_study(folder / "mine.yaml", **overrides)


@pytest.mark.parametrize("name", bundled_studies())
def test_bundled_studies_load(name):
    study = load_study(name)
    assert (study.name, study.simulated) == (name, name.endswith("simulated"))


def test_values_stay_as_they_were_typed(tmp_path):
    study = study_from(tmp_path, OWN + "where: {country: [NO, 010, 1.50], day: 2020-01-01}\ncentre_groups: yes\n")
    assert study.where == {"country": ("NO", "010", "1.50"), "day": ("2020-01-01",)}
    assert (study.centre_groups, study.table, study.name) == (True, tmp_path / "t.csv", "mine")


def test_extending_merges_keys_and_a_new_table_drops_the_adapters(tmp_path):
    narrower = study_from(tmp_path, "extends: tb_treatment\nwhere: {g_whoregion: AFR}\npriors: {sigma_u: null}\n")
    assert set(narrower.where) == {"rel_with_new_flg", "g_whoregion"}
    assert ("sigma_u" not in narrower.priors, narrower.published) == (True, None)
    own = study_from(tmp_path, "extends: tb_treatment\nmodels: [m3]\n" + OWN)
    assert (own.where, own.sources, own.predictors, own.priors["sigma_u"]) == ({}, {}, (), "half_normal(1)")
    assert load_study("tb_latest").sources["outcomes"].sha256 is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWN + "predictor: [a]", "unknown key 'predictor'. Did you mean 'predictors'"),
        (OWN + "sampling: {draw: 5}", "unknown key 'sampling.draw'. Did you mean 'draws'"),
        (OWN + "models: [m9]", "models: Input should be 'm1'"),
        (OWN + "models: [m5]", "needs columns.time"),
        (OWN + "priors: {phi: 'normal(0, 1)'}", "must be one of gamma, lognormal"),
        (OWN + "priors: {phi: gamma(2, 0.1)}", "in quotes"),
        (OWN + "priors: {sigma_u: half_normal(-1)}", "must be positive"),
        (OWN + "predictors: [e]", "named twice"),
        (OWN + "seed: 1\nseed: 2", "'seed' is given twice"),
        (OWN + "name: ../up", "name: String should match"),
        (OWN + "extends: mine.yaml", "extends itself"),
        ("table: t.csv", "'columns' is missing"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_bad_study_names_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        study_from(tmp_path, text)


def test_overrides_reach_every_study_that_has_the_key():
    study = load_study("tb_treatment", recovery={"replicates": "7"})
    assert [study.replicates("calibration", model) for model in ("m3", "m5")] == [7, 0]
    with pytest.raises(InputError, match=r"unknown key 'datadir'. Did you mean 'data_dir'"):
        load_study("surgical", datadir="x")


def test_an_arm_changes_only_what_it_names():
    study = load_study("tb_treatment")
    found = {name: arm.study for name, arm in arms(study).items()}
    assert found["phi_prior"].model_settings("m3").priors == study.priors | {"phi": "gamma(1, 0.1)"}
    assert found["phi_prior"].model_settings("m5") == study.model_settings("m5")
    assert found["phi_prior"].selection == study.selection
    assert set(found["post_2021_definitions"].where) == {"rel_with_new_flg", "used_2021_defs_flg"}


@pytest.mark.parametrize("replicates", [1, 26, 200, 10_000])
def test_batches_cover_each_replicate_once(replicates):
    spans = [
        map(int, span.split("-"))
        for span in batches(load_study("sars", recovery={"replicates": replicates}), "recovery", "m1", cluster=False)
    ]
    assert [number for first, last in spans for number in range(first, last + 1)] == list(range(1, replicates + 1))
    assert len(spans) <= 100


def test_the_newest_export_is_found_and_a_changed_pinned_file_is_refused(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("TB_outcomes_2025-01-01.csv", "sub/TB_outcomes_2026-07-05.csv", "TB_outcomes_age_sex_2027-01-01.csv"):
        (tmp_path / name).write_text(name)
    found = locate_sources(load_study("tb_latest"), tmp_path)
    assert found["outcomes"].digest == hashlib.sha256(b"sub/TB_outcomes_2026-07-05.csv").hexdigest()
    assert found["burden"].path == Path("data/raw/TB_burden_countries.csv")
    with pytest.raises(InputError, match="not the file that the study is pinned to"):
        locate_sources(load_study("tb_treatment"), tmp_path)


def test_the_command_joins_its_studies_to_the_users_config():
    words = snakemake_arguments(["sars", "surgical", "--config", "seed=1", "-c1"])
    assert words[-4:] == ["--config", 'studies=["sars", "surgical"]', "seed=1", "-c1"]
    assert "--cores" not in words


def test_planning_imports_nothing_heavy():
    code = (
        "import sys, cohortwise.studies.takeover, cohortwise.studies.sections, cohortwise.sampling.toolchain;"
        "import cohortwise.prevalence.schema;"
        "print({'numpy', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
