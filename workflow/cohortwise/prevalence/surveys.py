"""From published estimates to survey rows: the declared choices, the checks, and effective counts."""

from collections.abc import Sequence

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.prevalence.settings import Compilation, Correction, Survey

PER = 100_000
_ESTIMATE = ["prev_100k", "lower", "upper"]
_DECISION = ["iso3", "year", "decision", "reason"]


def compile_surveys(
    public: pd.DataFrame, own: Sequence[pd.DataFrame], regions: pd.Series, compilation: Compilation
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The usable rows, with `later` true for the external test, and a list of every decision with its reason.

    Exclusions are of the public file's surveys alone, so that a user can put their own rows in one's place.
    """
    everything = pd.concat([public, *own], ignore_index=True)
    for key, among in (("exclusions", public), ("corrections", everything), ("held_out", everything)):
        for survey in getattr(compilation, key):
            if not _is(among, survey).any():
                raise InputError(f"{key} names the survey {survey}, and there is none. Check its code and year.")
    corrections = {(fix.iso3, fix.year): fix for fix in compilation.corrections}
    decisions = [(survey.iso3, survey.year, "excluded", survey.reason) for survey in compilation.exclusions]
    for survey in compilation.exclusions:
        public = public[~_is(public, survey)]
    chosen = [_choose(estimates, corrections.get(key)) for key, estimates in public.groupby(["iso3", "year"])]
    rows = pd.concat([public[:0], *chosen, *own], ignore_index=True)
    _check_overlaps(rows)
    _check_estimates(rows)
    for fix in compilation.corrections:
        if _is(rows, fix).any():
            factor = fix.multiply or 1.0
            if fix.from_smear and (rows.loc[_is(rows, fix), "case_type"] == "s").all():
                factor *= _smear_ratio(public[~_later(public, compilation)], regions, fix)
            rows.loc[_is(rows, fix), _ESTIMATE] *= factor
            decisions.append(
                (fix.iso3, fix.year, f"multiplied by {factor:.3g}" if factor != 1 else "chosen", fix.reason)
            )
    _check_estimates(rows)
    decisions += [(survey.iso3, survey.year, "held out", survey.reason) for survey in compilation.held_out]
    rows = rows.assign(
        survey_id=(rows["iso3"] + "_" + rows["year"].astype(str) + "_" + rows["area"]).str.removesuffix("_"),
        later=_later(rows, compilation),
        age_group=rows["age_group"].fillna(""),
        **effective_counts(rows["prev_100k"], rows["lower"], rows["upper"]),
    )
    columns = ["survey_id", "iso3", "area", "year", "age_group", *_ESTIMATE, "participants"]
    rows = rows.sort_values(["iso3", "year", "area"], ignore_index=True)
    return rows[[*columns, "effective_n", "effective_cases", "later"]], pd.DataFrame(decisions, columns=_DECISION)


def effective_counts(prev_100k: pd.Series, lower: pd.Series, upper: pd.Series) -> dict[str, pd.Series]:
    """The simple random sample that would give the same estimate and as wide a 95% interval."""
    rate, error = prev_100k / PER, (upper - lower) / PER / 3.92
    size = rate * (1 - rate) / error**2
    return {
        "effective_n": size.round().clip(lower=1).astype("int64"),
        "effective_cases": (rate * size).round().astype("int64"),
    }


def _is(rows: pd.DataFrame, survey: Survey) -> pd.Series:
    return (rows["iso3"] == survey.iso3) & (rows["year"] == survey.year)


def _later(rows: pd.DataFrame, compilation: Compilation) -> pd.Series:
    later = rows["year"] > compilation.last_training_year
    for survey in compilation.held_out:
        later |= _is(rows, survey)
    return later


def _name(row: pd.Series) -> str:
    return f"{row['origin']} ({row['iso3']} {row['year']}{', ' * bool(row['area'])}{row['area']})"


def _choose(estimates: pd.DataFrame, fix: Correction | None) -> pd.DataFrame:
    """One survey's national row, or its strata if they are asked for or it has no other."""
    rows = estimates[estimates["case_type"] == ("s" if fix and fix.from_smear else "b")]
    if rows.empty and not (fix and fix.from_smear):
        raise InputError(
            f"{_name(estimates.iloc[0])}: the survey has no estimate of bacteriologically confirmed TB. "
            "List it under exclusions, or under corrections with from_smear: true."
        )
    if fix and fix.age_group:
        rows = rows[rows["age_group"] == fix.age_group]
    if fix and (rows.empty or not set(fix.strata) <= set(rows["stratum"])):
        found = estimates[["case_type", "age_group", "stratum"]].agg("/".join, axis=1)
        raise InputError(
            f"The correction of {fix} asks for a row that the survey lacks. "
            f"By case type, age group and stratum it has {', '.join(found)}."
        )
    if fix and fix.strata:
        return rows[rows["stratum"].isin(fix.strata)]
    return rows[rows["stratum"] == "a"] if (rows["stratum"] == "a").any() else rows


def _check_overlaps(rows: pd.DataFrame) -> None:
    """People counted twice would make a survey look more precise than it is."""
    for _, survey in rows.groupby(["iso3", "year"]):
        strata, areas = survey["stratum"].fillna(""), survey["area"]
        # WHO cuts some surveys both by kind of settlement and by region. Each cut covers the whole country.
        settlements = strata.isin(["r", "u"])
        regions = strata.isin(["reg", "st"]) | (strata.str.fullmatch(r"n\d+") & (strata == "u").any())
        clashes = [
            (areas == area, areas == area, "Keep one. For a public survey, choose its age_group under corrections.")
            for area in areas[areas.duplicated()]
        ]
        clashes += [
            (areas == "", areas != "", "Keep the national row or its areas. To drop a public row, use exclusions."),
            (settlements, regions, "Choose strata that do not overlap, under corrections."),
        ]
        for first, second, mend in clashes:
            if first.any() and second.any():
                one, other = survey[first].iloc[0], survey[second].iloc[-1]
                raise InputError(f"{_name(one)} overlaps {_name(other)}: both count the same people. {mend}")


def _check_estimates(rows: pd.DataFrame) -> None:
    estimate, lower, upper = (rows[name] for name in _ESTIMATE)
    problems = {
        "the estimate or a limit of its 95% interval is missing": rows[_ESTIMATE].isna().any(axis=1),
        "the interval {1:g} to {2:g} excludes its estimate, {0:g}": (estimate < lower) | (estimate > upper),
        "the interval {1:g} to {2:g} has no width": lower == upper,
        "the estimate {0:g} ({1:g} to {2:g}) must be above 0 and below 100,000, with limits in that range": (
            (estimate <= 0) | (estimate >= PER) | (lower < 0) | (upper > PER)
        ),
        "the estimate {0:g} looks like a proportion or a percentage, and must be per 100,000": upper < 5,
    }
    for problem, bad in problems.items():
        if bad.any():
            row = rows[bad].iloc[0]
            raise InputError(
                f"{_name(row)}: {problem.format(*row[_ESTIMATE])}. "
                "Mend the row if it is yours, or list the survey under exclusions if it is public."
            )


def _smear_ratio(public: pd.DataFrame, regions: pd.Series, fix: Correction) -> float:
    """The mean ratio of confirmed to smear-positive prevalence in the WHO region's national surveys."""
    alike = public[(public["stratum"] == "a") & (public["iso3"].map(regions) == regions[fix.iso3])]
    wide = alike.pivot_table("prev_100k", ["iso3", "year", "age_group"], "case_type").reindex(columns=["b", "s"])
    ratios = (wide["b"] / wide["s"]).dropna().groupby(["iso3", "year"]).mean()
    if ratios.empty:
        raise InputError(f"The correction of {fix}: no survey of its WHO region gives both estimates. Use multiply.")
    return float(ratios.mean())
