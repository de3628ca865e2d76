"""A study stored in each format version opens whole. The folders under stored/ are never regenerated."""

import shutil

import pytest

from cohortwise.checks.summary import parameter_table
from cohortwise.data.locked import Locked
from cohortwise.errors import InputError
from cohortwise.sampling.storage import load_fit
from cohortwise.status import describe_studies
from helpers import ROOT

STORED = ROOT / "tests/stored"


def test_version_1():
    locked = Locked.load(STORED / "1/wards")
    assert locked.design.events.tolist() == [31, 26, 4, 7, 12, 9, 8, 11]
    fit = load_fit(STORED / "1/wards", "m3", locked)
    assert parameter_table(fit)["mean"].tolist() == pytest.approx([-2.686265617, 19973.93745, 0.8488899238])
    assert fit.draws["u"].shape == (1600, 4)
    status = " ".join(describe_studies(STORED / "1", []).split())
    assert "recovery m3 2 done, 0 failed, 0 remaining calibration m3 1 done" in status
    assert "sigma_u 0.849 0.118" in status


@pytest.mark.parametrize("pattern", ["lock.json", "plan.json", "replicates/recovery/*/*/00001.json"])
def test_a_later_format_is_refused_by_name(tmp_path, pattern):
    path = next(shutil.copytree(STORED / "1/wards", tmp_path / "wards").glob(pattern))
    path.write_text(path.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(InputError, match="format version 99"):
        describe_studies(tmp_path, [])
