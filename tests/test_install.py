"""The product as users install it: from a wheel and from a git URL, read-only, and run from an empty folder."""

import shutil
import site
import subprocess
import sys

import pytest

from helpers import ROOT, finish, panel, table

pytestmark = pytest.mark.slow

# The embedded studies, cut down to what shows that every file they need was installed.
SMALLER = (
    "models=[m1, logit_normal]",
    "recovery={replicates: 0}",
    "forecast={origins: 0, unit_folds: 0}",
    "sensitivity=null",
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that the test sees edits that are not committed yet."""
    folder = tmp_path_factory.mktemp("repository")
    for name in finish(["git", "ls-files", "--cached", "--others", "--exclude-standard"], ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    for words in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "test"]):
        finish(["git", *words], folder)
    return folder


def listing(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, repository, tmp_path_factory):
    """The wheel brings every dependency. The install from git borrows those of the tests, which is much quicker."""
    prefix = tmp_path_factory.mktemp("an environment")
    subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
    pip = [prefix / "bin/python", "-m", "pip", "--quiet"]
    if request.param == "wheel":
        finish([*pip, "wheel", "--no-deps", repository], prefix)
        finish([*pip, "install", *prefix.glob("*.whl")], prefix)
    else:
        finish([*pip, "install", "--no-deps", f"git+{repository.as_uri()}"], prefix)
        (next(prefix.glob("lib/*/site-packages")) / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    subprocess.run(["chmod", "-R", "a-w", prefix], check=True)
    before = listing(prefix)
    yield prefix / "bin/cohortwise"
    assert listing(prefix) == before  # root can write whatever the permissions say
    subprocess.run(["chmod", "-R", "u+w", prefix], check=True)


def test_the_embedded_studies(installed, tmp_path):
    studies = ["tb_simulated", "prevalence_simulated", "surgical", "sars"]
    finish([installed, "run", *studies, "--cores", "2", "--config", *SMALLER], tmp_path)
    for study in studies:
        report = (tmp_path / "results" / study / "report.html").read_text()
        assert ("invented" in report) == study.endswith("simulated")
    assert len(table(tmp_path, "sars", "frequentist_ranks")) == 3 * 31


def test_a_users_spreadsheet(installed, tmp_path):
    wards = panel(12, 1).rename(columns={"unit": "Hospital", "events": "Deaths", "trials": "Operations done"})
    wards.to_excel(tmp_path / "my wards.xlsx", startrow=2, index=False)
    columns = ["--unit", "hospital", "--events", "deaths", "--trials", "operations done"]
    assert "cohortwise run 'my wards.yaml'" in finish([installed, "init", "my wards.xlsx", *columns], tmp_path)
    finish([installed, "run", "my wards.yaml", "--config", "recovery={replicates: 2}"], tmp_path)
    (study,) = (path.parent.name for path in tmp_path.glob("results/*/report.html"))
    rates = table(tmp_path, study, "unit_rates").query("model == 'independent'")
    assert rates["mean"].tolist() == pytest.approx((wards["Deaths"] + 0.5) / (wards["Operations done"] + 1), abs=0.002)
    assert f"{study}: complete" in finish([installed, "status"], tmp_path)
