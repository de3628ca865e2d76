"""Frequentist ranks of one period's rates."""

from cohortwise.data.locked import Locked
from cohortwise.job import Job
from cohortwise.ranking.rates import default_top, one_period, rank_rates, read_uniforms
from cohortwise.tables import write_tables


def run(job: Job) -> None:
    locked, settings = Locked.load(job.folder), job.settings
    rows = one_period(locked.rows, settings["period"])
    files = zip(settings["draws"], job.inputs, strict=False)
    uniforms = {method: read_uniforms(path, method, locked.columns["unit"], rows["unit"]) for method, path in files}
    top = settings["top"] or default_top(len(locked.design.units))
    table = rank_rates(
        rows,
        settings["methods"],
        better=settings["better"],
        top=top,
        alpha=settings["alpha"],
        seed=settings["seed"],
        uniforms=uniforms,
    )
    write_tables(job.folder, locked.fingerprint, frequentist_ranks=table.assign(top=top))
