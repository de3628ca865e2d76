"""Lock the table of a study, or of one of its arms or folds."""

from pydantic import TypeAdapter

from cohortwise.data.filters import select_rows
from cohortwise.data.flags import flag_rows
from cohortwise.data.locking import lock_rows
from cohortwise.data.settings import FutureHoldout, Selection, UnitHoldout
from cohortwise.data.who import merge_who
from cohortwise.errors import InputError
from cohortwise.files import sha256
from cohortwise.job import Job, say
from cohortwise.seal import write_lock
from cohortwise.tables import write_tables


def run(job: Job) -> None:
    selection = Selection(**job.settings["selection"])
    holdout = TypeAdapter(FutureHoldout | UnitHoldout | None).validate_python(job.settings["holdout"])
    files = dict(zip(job.settings["sources"], job.inputs, strict=False))
    try:
        selected = select_rows(merge_who(files, selection) if selection.adapter else files["table"], selection)
        locked, constant = lock_rows(selected.frame, selection, holdout)
    except InputError as error:
        if not job.settings["is_variant"]:
            raise
        # An arm or a fold that these data cannot support does not hold up the study. The report says why it is missing.
        say(f"Skipping {job.folder}: {error}")
        write_lock(job.folder, "", {}, skipped=str(error))
        return
    sources = {role: {"file": path.name, "sha256": sha256(path)} for role, path in files.items()}
    locked.save(job.folder, sources=sources, constant_predictors=constant, selection=selection.model_dump())
    write_tables(
        job.folder,
        locked.fingerprint,
        attrition=selected.attrition,
        dropped_rows=selected.dropped,
        removed_units=selected.removed,
        flags=flag_rows(locked.rows),
    )
