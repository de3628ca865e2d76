"""Writing a first study for a user's table: the work behind `cohortwise init`."""

import math
import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from cohortwise.errors import InputError
from cohortwise.intake.checks import check_rows
from cohortwise.intake.header import column_key
from cohortwise.intake.numerals import decimal_mark
from cohortwise.intake.periods import period_positions
from cohortwise.intake.table import read_columns

_GOOD = re.compile(
    r"\b(succ\b|success|surviv|cure[ds]?\b|alive|recover(ed|ies|y\b)|healed|remission|respon(ders?|ded)\b|pass(ed|es)?\b"
    r"|complet(ed|ions?)\b|vaccinated|immuni[sz]ed|screened|satisfied|compliant|adherent|graduat)"
)
_NEGATED = re.compile(r"\b(not?|non|never|without|fail\w*|died|deaths?|away|room)\b")
_FEW_VALUES = 8


def write_study(
    table: Path,
    *,
    unit: str,
    events: str,
    trials: str,
    group: str | None = None,
    time: str | None = None,
    predictors: Sequence[str] = (),
    categorical: Sequence[str] = (),
    where: Mapping[str, Sequence[str]] | None = None,
    better: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Path:
    """Read and check a table, write a study that suits it beside it, and return the study's path."""
    if not table.is_file():
        raise InputError(f"There is no file {table}. Check the table's path.")
    if better not in (None, "lower", "higher"):
        raise InputError(f"`better` cannot be {better!r}. Say whether a `lower` or a `higher` rate is better.")
    roles = {"unit": unit, "events": events, "trials": trials, "group": group, "time": time}
    columns = {role: column for role, column in roles.items() if column is not None}
    predictors = list(dict.fromkeys([*predictors, *categorical]))
    _check_roles(columns, predictors)
    frame = read_columns(
        table,
        labels=[unit, *([group] if group else []), *categorical],
        counts=[events, trials],
        either=predictors,
        periods=[time] if time else [],
        where=where,
        sheet=sheet,
        decimal=decimal,
    ).frame
    check_rows(frame, unit=unit, events=events, trials=trials, group=group, time=time, name=table.name)
    usable = _usable_rows(frame, trials, table.name)
    if time:
        period_positions(usable[time].tolist())

    lines = [
        "# Run this study with `cohortwise run` and this file's path.",
        _line("name", _study_name(table), "results go to results/<name>/"),
        _line("table", table.name, "relative to this file"),
        *([_line("sheet", sheet)] if sheet is not None else []),
        *([_line("decimal", decimal_mark(decimal))] if decimal is not None else []),
        _line("columns", columns),
        *([_line("where", dict(where), "only rows with these values are kept")] if where else []),
        _line("predictors", predictors, "numbers are standardised, text becomes contrasts"),
        *_categorical_lines(usable[predictors], categorical),
        _better_line(better, events),
        *_model_lines(usable[unit].value_counts()),
    ]
    path = table.with_suffix(".yaml")
    try:
        with path.open("x", encoding="utf-8") as study:
            study.write("\n".join(lines) + "\n")
    except FileExistsError:
        raise InputError(f"{path} already exists. Edit it, or move it away to start again.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Copy the table to a folder of your own.") from error
    return path


def _check_roles(columns: Mapping[str, str], predictors: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for role, column in [*columns.items(), *(("a predictor", column) for column in predictors)]:
        earlier = seen.setdefault(column_key(column), role)
        if earlier != role and not (role == "a predictor" and earlier in ("group", "time", "trials")):
            raise InputError(f"The column {column!r} is given as both {earlier} and {role}. Give each its own column.")


def _usable_rows(frame: pd.DataFrame, trials: str, name: str) -> pd.DataFrame:
    usable = frame[frame[trials] > 0].dropna()
    if usable.empty:
        emptiest = frame.isna().sum().idxmax() if (frame[trials] > 0).any() else trials
        raise InputError(
            f"{name} has no row with a value in every column and at least one trial. "
            f"Fill in {emptiest!r}, or choose another column."
        )
    return usable


def _line(key: str, value: Any, comment: str = "") -> str:
    """One key on one line, with the value quoted wherever YAML would take it for something else."""
    flow = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=math.inf)
    line = f"{key}: {flow.strip()[1:-1]}"
    return f"{line:<32}  # {comment}" if comment else line


def _study_name(table: Path) -> str:
    """The file's stem, as a name that is safe for a folder."""
    unaccented = "".join(char for char in unicodedata.normalize("NFKD", table.stem) if not unicodedata.combining(char))
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", unaccented).strip("_.-")
    if any(char.isalpha() and not char.isascii() for char in unaccented):
        # Tables named in another script must not end up sharing one results folder.
        return f"{name or 'study'}_{zlib.crc32(unaccented.encode(errors='replace')):08x}"
    return name or "study"


def _categorical_lines(predictors: pd.DataFrame, categorical: Sequence[str]) -> list[str]:
    codes = [
        str(column)
        for column, values in predictors.select_dtypes("number").items()
        if (values % 1 == 0).all() and 2 <= values.nunique() <= min(_FEW_VALUES, max(2, len(values) // 2))
    ]
    lines = [_line("categorical", list(categorical), "numbers that are labels")] if categorical else []
    if codes:
        use = "use this line instead" if categorical else "uncomment"
        hint = _line("categorical", [*categorical, *codes], f"{use} if these numbers are labels, not amounts")
        lines += [f"# {part}" for part in hint.splitlines()]
    return lines


def _better_line(better: str | None, events: str) -> str:
    if better is not None:
        return _line("better", better, "rank 1 is the best")
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", events).lower()
    guess = "higher" if _GOOD.search(words) and not _NEGATED.search(words) else "lower"
    return _line("better", guess, "CHECK THIS guess: is a lower or a higher rate better? Rank 1 is the best")


def _model_lines(periods_by_unit: pd.Series) -> list[str]:
    rows = int(periods_by_unit.sum())
    replicates = min(200, max(10, 400_000 // rows))
    recovery: dict[str, Any] = {"replicates": replicates}
    if periods_by_unit.max() == 1:
        models = _line("models", ["m1", "independent", "logit_normal"], "for one row a unit")
    elif len(periods_by_unit) >= 20 and periods_by_unit.median() >= 5 and rows <= 30_000:
        models = _line("models", ["m1", "m2", "m3", "m4"], "for several periods a unit; m5 also suits, but is slow")
        recovery["at_most"] = {"m4": replicates // 5, "m5": replicates // 20}
    else:
        models = _line("models", ["m1", "m2", "m3"], "for several periods a unit")
    return [models, _line("recovery", recovery, "refits to simulated data")]
