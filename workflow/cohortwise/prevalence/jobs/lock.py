"""Compile and lock the database."""

from cohortwise.files import sha256
from cohortwise.job import Job
from cohortwise.prevalence.compilation import compile_database
from cohortwise.prevalence.settings import Compilation
from cohortwise.tables import write_tables


def run(job: Job) -> None:
    compilation = Compilation(**job.settings["compilation"])
    files = dict(zip(job.settings["sources"], job.inputs, strict=True))
    surveys, predictors = (
        [path for role, path in files.items() if role.startswith(kind)] for kind in ("survey_table", "predictor_table")
    )
    database, decisions = compile_database(files, compilation, surveys, predictors)
    sources = {role: {"file": path.name, "sha256": sha256(path)} for role, path in files.items()}
    fingerprint = database.save(job.folder, sources=sources, compilation=compilation.model_dump())
    write_tables(job.folder, fingerprint, survey_decisions=decisions)
