"""Reading the fits of an arm or a fold, with an account of any that gave no result."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from cohortwise.checks.summary import diagnostics_row
from cohortwise.data.locked import Locked
from cohortwise.sampling.result import Fit
from cohortwise.sampling.storage import load_fit
from cohortwise.seal import read_lock

ACCOUNT_COLUMNS = ["model", "rows", "units", "passed", "note"]


def passed_fits(
    folder: Path, models: Sequence[str], account: list[pd.DataFrame], role: str
) -> Iterator[tuple[Locked, Fit]]:
    """Adds a row to `account` for every model, passed or not, with the folder's name in the column `role`."""
    if reason := read_lock(folder).get("skipped"):
        account.append(pd.DataFrame({role: folder.name, "model": models, "passed": False, "note": reason}))
        return
    locked = Locked.load(folder)
    for name in models:
        fit = load_fit(folder, name, locked)
        sizes = {role: folder.name, "rows": len(locked.design), "units": len(locked.design.units)}
        account.append(
            diagnostics_row(fit).assign(**sizes, note="" if fit.passed else "The fit failed its convergence gate.")
        )
        if fit.passed:
            yield locked, fit
