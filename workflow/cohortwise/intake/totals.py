"""Finding rows that sum up other rows, by their labels or by their numbers."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammainc

from cohortwise.intake.cells import each_distinct, plain

_TOTAL = r"(?:grand |sub[ -]?|sous-|overall |national |regional )?(?:totals?|totale|totaal|totalt|totaux)"
_SUMMARY = (
    rf"{_TOTAL}|total general|total général|overall|(?:national |overall )?(?:average|mean)|combined|pooled"
    r"|gesamt|insgesamt|(?:gesamt|zwischen)?summe|ensemble|итого|всего|合计|总计|合計|小计|합계"
)
_EVERYONE = (
    r"all(?: \d+)? (?:(?:hospital|unit|site|centre|center|clinic|ward|trust|provider|surgeon|practice|region|district"
    r"|state|province|area|group|year|period|quarter|month|school|patient|case)s|countries|facilities|counties)"
    r"(?: combined)?"
)
# 'Total Care Clinic' and 'All Saints' are names; 'North total', 'Total (North)' and 'Total for 2020' are not.
_LABEL = re.compile(
    rf"{_SUMMARY}|{_EVERYONE}|.+[ (:-]{_TOTAL}|(?:{_TOTAL}|overall)(?: ?[(:,-].*| (?:for|of|in|all|\d+)\b.*)"
    r"|sub[ -]?total .+"
)
_SURPRISE = 0.005  # sums are blamed on a totals row when chance would match them in fewer tables than this


def labelled_totals(labels: pd.Series, others: Sequence[str]) -> pd.Series:
    """Whether each label says that its row is a total. `others` are the table's groups, as in 'Total North'."""
    names = {plain(str(other)).casefold() for other in others}
    texts = labels.astype(object).fillna("")
    codes = all(str(text).isupper() and len(text) <= 4 for text in texts.unique() if text)  # ALL and SUM can be codes

    def says_total(label: object) -> bool:
        text = plain(str(label)).casefold().strip(" *:.=_-()[]")
        first, _, rest = text.partition(" ")
        return (
            bool(_LABEL.fullmatch(text))
            or (text in ("all", "sum") and not codes)
            or (first in ("total", "all") and rest in names)
        )

    found = each_distinct(texts, says_total, bool)
    return found & (texts[texts != ""].nunique() > 1)  # one label for the whole table, such as 'All', sums up nothing


class Sums(NamedTuple):
    """For each row, the sums over the rows that it might be the total of."""

    events: np.ndarray
    trials: np.ndarray
    parts: np.ndarray  # how many rows were added up
    density: np.ndarray  # the chance that the trials match by accident, times the trials
    looks: int  # how many such accidents the table has room for


def summed_totals(counts: pd.DataFrame) -> tuple[pd.Index, str] | None:
    """Rows whose events and trials are both the sums of other rows, and words for those others.

    `counts` has the columns events, trials and unit, and may have group and time.
    """
    counts = counts[counts["trials"] > 0].fillna({"events": 0})
    if len(counts) < 3:
        return None
    if "time" in counts:
        counts = counts.iloc[np.argsort(pd.factorize(counts["time"])[0], kind="stable")]
    events, trials = counts["events"].to_numpy(dtype=float), counts["trials"].to_numpy(dtype=float)
    unnamed = counts[[key for key in ("unit", "time") if key in counts]].isna().any(axis=1).to_numpy()
    for words, sums, surprise in _scopes(counts, events, trials):
        same_trials = (sums.parts >= 2) & (sums.trials == trials)
        same = same_trials & (sums.events == events)
        if not same.any():
            continue
        chance = _chance(events, trials, sums, share=(same_trials & ~same).sum() / sums.looks)
        found = _beyond_chance(chance, same, sums.looks, surprise)
        found |= _beyond_chance(chance, same & unnamed, min(sums.looks, unnamed.sum()), 0.5)
        if found.any():
            return counts.index[found].sort_values(), words
    return None


def _scopes(counts: pd.DataFrame, events: np.ndarray, trials: np.ndarray) -> Iterator[tuple[str, Sums, float]]:
    # The commoner a kind of totals row is, the less evidence it takes.
    scopes: list[tuple[str, list[str], float]] = [
        ("all the other rows", [], 4 * _SURPRISE),
        ("the other rows of its period", ["time"], _SURPRISE),
        ("the other rows of its group", ["group"], _SURPRISE),
        ("the other rows of its group and period", ["group", "time"], _SURPRISE),
    ]
    if "time" in counts:
        scopes.append(("the other rows of its unit", ["unit"], _SURPRISE / 50))
    for words, keys, surprise in scopes:
        if all(key in counts for key in keys):
            block = counts.groupby(keys, dropna=False).ngroup().to_numpy() if keys else np.zeros(len(counts), int)
            sizes = np.bincount(block)
            parts = sizes[block] - 1
            # If a block's trials fall at random among its rows, this is how often some row gets exactly half.
            density = (parts + 1) * parts * 0.5**parts
            others = [np.bincount(block, values)[block] - values for values in (events, trials)]
            yield words, Sums(others[0], others[1], parts, density, max(1, int((sizes >= 3).sum()))), surprise
    yield "the rows just above it", _runs(events, trials), _SURPRISE / 10
    below = _runs(events[::-1], trials[::-1])
    yield "the rows just below it", Sums._make([*(values[::-1] for values in below[:4]), below.looks]), _SURPRISE / 10


def _runs(events: np.ndarray, trials: np.ndarray) -> Sums:
    """Sums over the run of rows just above each row that comes closest to its trials without passing them."""
    events_before, trials_before = np.cumsum(events) - events, np.cumsum(trials) - trials
    start = np.searchsorted(trials_before, trials_before - trials)
    parts = np.arange(len(trials)) - start
    return Sums(events_before - events_before[start], trials_before - trials_before[start], parts, parts, len(trials))


def _chance(events: np.ndarray, trials: np.ndarray, sums: Sums, share: float) -> np.ndarray:
    """Roughly how often an ordinary row would match its sums. `share` of the looks match in their trials alone."""
    variance = 2 * events * np.clip(1 - events / trials, 0, 1)
    of_events = 1 / np.sqrt(1 + 2 * np.pi * variance)
    # With no events, only the trials speak, and round sizes such as 100, 200 and 300 add up all too easily.
    grain = np.where(variance > 0, 1, np.gcd.reduce(trials.astype(np.int64)))
    of_trials = np.maximum(sums.density * grain / trials, share)
    return np.where((variance == 0) & (sums.parts < 4), 1.0, np.minimum(1, of_trials) * of_events)


def _beyond_chance(chance: np.ndarray, matches: np.ndarray, looks: int, surprise: float) -> np.ndarray:
    """The matches that are too exact, or too many, to be accidents, by the Poisson tail of their number."""
    ordered = np.sort(chance[matches])
    unlikely = ordered[gammainc(np.arange(1, len(ordered) + 1), looks * ordered) < surprise]
    return matches & (chance <= unlikely.max(initial=-1))
