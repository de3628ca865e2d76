"""`cohortwise status`: how far each study in a folder has come."""

from pathlib import Path
from typing import Any

import numpy as np

from cohortwise.data.locked import Locked
from cohortwise.errors import InputError
from cohortwise.files import check_format, read_json
from cohortwise.recovery.store import Record, open_store
from cohortwise.recovery.summary import summarise_recovery
from cohortwise.studies.takeover import PLAN_FORMAT


def describe_studies(results: Path, names: list[str]) -> str:
    plans = [results / name / "plan.json" for name in names] or sorted(results.glob("*/plan.json"))
    if missing := [path.parent for path in plans if not path.exists()] if plans else [results]:
        raise InputError(f"No study has been started in {missing[0].resolve()}.")
    return "\n\n".join(_describe(path.parent) for path in plans)


def _describe(folder: Path) -> str:
    plan = read_json(folder / "plan.json")
    check_format(folder / "plan.json", plan["format"], PLAN_FORMAT)
    lines, summaries, seconds, remaining, untimed = [], [], 0.0, 0, False
    for wanted in plan["wanted"]:
        kind, model = wanted["series"]["kind"], wanted["series"]["model"]["name"]
        records = _finished(folder, wanted)
        if records is None:
            lines.append(f"  {kind:<12}{model:<13}none, because the fit to the real data failed its gate")
            continue
        left, failed = wanted["replicates"] - len(records), sum(not record["passed"] for record in records)
        lines.append(f"  {kind:<12}{model:<13}{len(records) - failed:>5} done, {failed} failed, {left} remaining")
        remaining += left
        untimed |= bool(left and not records)
        seconds += left * np.mean([record["cpu_seconds"] for record in records] or [0])
        if kind == "recovery" and len(records) > failed:
            table = summarise_recovery(records)[["parameter", "truth", "bias", "rmse", "coverage", "coverage_mcse"]]
            heading = (
                f"  Recovery of {model}, from {len(records)} of {wanted['replicates']} "
                f"replicates{' (partial)' * bool(left)}:"
            )
            text = table.to_string(index=False, float_format="{:.3g}".format, max_rows=20)
            summaries += ["", heading, *(f"    {line}" for line in text.splitlines())]
    report = folder / "report.html"
    if not remaining and report.exists():
        return "\n".join([f"{folder.name}: complete. The report is {report}", *lines])
    if seconds:
        about = "at least" if untimed else "about"
        lines.append(f"  Time left: {about} {_duration(seconds / plan['cores'])} on {plan['cores']} core(s)")
    elif remaining:
        lines.append("  Time left: unknown until more replicates finish")
    return "\n".join([f"{folder.name}: partial. If no run is live, the same command resumes it.", *lines, *summaries])


def _finished(folder: Path, wanted: dict[str, Any]) -> list[Record] | None:
    try:
        store = open_store(folder, Locked.load(folder), wanted["series"])
    except FileNotFoundError:  # not yet locked or fitted
        return []
    if store is None:
        return None
    return [record for number in range(1, wanted["replicates"] + 1) if (record := store.read(number))]


def _duration(seconds: float) -> str:
    return (
        f"{seconds:.0f} s"
        if seconds < 90
        else f"{seconds / 60:.0f} min"
        if seconds < 5400
        else f"{seconds / 3600:.1f} h"
    )
