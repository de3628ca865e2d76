"""Replicates survive kills, full disks and changes of plan, here and on a real SLURM cluster."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from cluster import running_cluster
from helpers import cohortwise, command, panel, table, write_study

pytestmark = pytest.mark.slow

KEYS = {"models": ["m3"], "recovery": {"replicates": 24, "batch_size": 6}, "calibration": {"replicates": 0}}
RUN = ("run", "wards.yaml", "-c2", "recovery")


def start(folder, *words, env=None):
    write_study(folder, panel(40, 6), **KEYS)
    with (folder / "output.log").open("a") as log:
        return subprocess.Popen(
            command(*words),
            cwd=folder,
            env=os.environ | (env or {}),
            stdout=log,
            stderr=log,
            start_new_session=True,
            # A shell's background jobs, and so their children, ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )


def stored(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("results/wards/replicates/*/*/*/*.json")}


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def results(folder):
    return (folder / "results/wards/tables/recovery.csv").read_text(), table(
        folder, "wards", "recovery_replicates"
    ).drop(columns="cpu_seconds").to_csv()


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uninterrupted")
    assert start(folder, *RUN).wait() == 0, (folder / "output.log").read_text()
    return folder


@pytest.fixture
def copy(uninterrupted, tmp_path):
    return shutil.copytree(uninterrupted, tmp_path / "elsewhere", copy_function=shutil.copy)


def test_a_run_killed_five_times_loses_nothing(uninterrupted, tmp_path):
    rng, kept = random.Random(3), {}
    moments = [
        (lambda: (tmp_path / "results/wards/locked.csv").exists(), os.killpg, signal.SIGKILL),
        (lambda: len(stored(tmp_path)) >= 1, os.killpg, signal.SIGKILL),
        (lambda: len(stored(tmp_path)) > len(kept), os.killpg, signal.SIGINT),
        (lambda: len(stored(tmp_path)) > len(kept), os.kill, signal.SIGKILL),  # the controller alone: its jobs run on
        (lambda: len(stored(tmp_path)) > len(kept) or len(kept) == 24, os.killpg, signal.SIGKILL),
    ]
    for number, (reached, send, sign) in enumerate(moments):
        process = start(tmp_path, *RUN)
        wait_for(reached)
        time.sleep(rng.uniform(0, 0.3))
        send(process.pid, sign)
        assert process.wait() != 0 or len(kept) == 24
        assert kept.items() <= stored(tmp_path).items()
        kept = stored(tmp_path)
        if number == 1:
            status = cohortwise(tmp_path, "status")
            assert f"{len(kept)} done, 0 failed, {24 - len(kept)} remaining" in status
            assert "Time left: about" in status
            assert f"from {len(kept)} of 24 replicates (partial)" in status
    cohortwise(tmp_path, *RUN)
    assert results(tmp_path) == results(uninterrupted)
    assert max(path.stat().st_size for path in stored(tmp_path)) < 50_000


def test_a_second_live_run_is_refused(tmp_path):
    process = start(tmp_path, *RUN)
    try:
        wait_for((tmp_path / "results/wards/plan.json").exists)
        os.killpg(process.pid, signal.SIGSTOP)
        assert "Another run is live" in cohortwise(tmp_path, *RUN, ok=False)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_more_replicates_run_only_the_new_ones(copy):
    before = stored(copy)
    cohortwise(copy, *RUN, "--config", "recovery={replicates: 27, batch_size: 20}")
    assert before.items() < stored(copy).items()
    assert (len(stored(copy)), set(table(copy, "wards", "recovery")["replicates"])) == (27, {27})


@pytest.mark.parametrize("change", ["priors={sigma_u: 'half_normal(2)'}", "min_trials=150", "seed=1"])
def test_another_prior_table_or_seed_reuses_none(copy, change):
    before = stored(copy)
    cohortwise(copy, *RUN, "--config", "recovery={replicates: 2}", change)
    assert before.items() < stored(copy).items()
    assert len(stored(copy)) == 26


def test_a_damaged_or_lost_replicate_is_run_again(copy, uninterrupted):
    first, second, *_ = stored(copy)
    first.write_text(first.read_text()[:40])
    second.unlink()
    (copy / "results/wards/tables/recovery.csv").unlink()
    cohortwise(copy, *RUN)
    assert results(copy) == results(uninterrupted)


def test_a_full_disk_stops_the_run_and_fails_no_replicate(copy, uninterrupted):
    """A limit on the size of files cuts Stan's output short, as a full disk does."""
    for path in list(stored(copy))[:3]:
        path.unlink()
    (copy / "results/wards/tables/recovery.csv").unlink()
    limited = ["bash", "-c", 'trap "" XFSZ; ulimit -f 100; exec "$@"', "limited", *command(*RUN)]
    assert subprocess.run(limited, cwd=copy, capture_output=True).returncode != 0
    assert len(stored(copy)) == 21
    cohortwise(copy, *RUN)
    assert results(copy) == results(uninterrupted)


def test_slurm_gives_the_same_tables_after_a_cancelled_job_and_a_killed_controller(uninterrupted, tmp_path):
    polling = ("--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2")
    words = ("run", "wards.yaml", "--profile", "slurm", *polling, "--", "recovery")
    with running_cluster() as cluster:
        process = start(tmp_path, *words, env=cluster.environment)
        try:
            cancelled = wait_for(lambda: cluster.jobs("rule_fit_model", "RUNNING"))[0]
            cluster.run("scancel", cancelled)
            left = wait_for(lambda: cluster.jobs("rule_run_replicates", "RUNNING"))
            cluster.run("scontrol", "suspend", left[0])  # so that it is certainly there when the run resumes
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        assert "Cancelling" in cohortwise(tmp_path, *words, env=cluster.environment)
        assert {cancelled, left[0]} <= set(cluster.jobs("rule_", "CANCELLED"))
        assert set(cluster.run("squeue", "-h", "-t", "CD", "-o", "%N").split()) == {"n1", "n2"}
    assert results(tmp_path) == results(uninterrupted)
    assert "Nothing to be done" in cohortwise(tmp_path, *RUN)
