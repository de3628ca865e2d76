"""Which sections a study's report has, and the files that each one reads."""

from typing import Any

from cohortwise.digests import python_digest
from cohortwise.studies.plan import RESULTS, Plan
from cohortwise.studies.sources import file_digest

_VERDICT = ("diagnostics", "comparison", "ppc", "forecast_overall")
_TABLES = {
    "ranks": (
        *_VERDICT,
        "ranks",
        "frequentist_ranks",
        "bayesian_ranks",
        "rank_distributions",
        "unit_rates",
        "unit_effects",
        "population_rate",
        "flags",
    ),
    "fits": (*_VERDICT, "posterior", "priors", "population_rate"),
    "checks": (*_VERDICT, "ppc_by_size", "loo_rows"),
    "forecasts": (
        *_VERDICT,
        "forecast",
        "forecast_rolling",
        "new_units",
        "surprises",
        "next_period",
        "fold_fits",
        "held_out_rows",
    ),
    "sensitivity": ("posterior", "prior_sensitivity", "maximum_likelihood", "sensitivity", "sensitivity_fits"),
    "recovery": ("recovery", "recovery_replicates", "calibration", "calibration_ecdf", "calibration_replicates"),
    "data": ("attrition", "removed_units", "flags", "correlations", "vif", "coverage", "prior_predictive"),
    "published": ("attrition", "posterior", "comparison", "ppc"),
    "answer": (
        *_VERDICT,
        "posterior",
        "frequentist_ranks",
        "bayesian_ranks",
        "unit_effects",
        "sensitivity",
        "recovery",
        "calibration",
        "flags",
    ),
}
_KEYS = {
    "ranks": ("ranking.alpha", "ranking.funnel_levels"),
    "recovery": ("recovery.effects",),
    "answer": ("ranking.alpha", "name", "title", "credit"),
}
# The tables that only some studies have, by how their names start.
_ONLY_WITH = {
    "time": ("forecast", "new_units", "surprises", "next_period", "fold_fits", "held_out_rows"),
    "arms": ("sensitivity",),
    "recovery": ("recovery",),
    "calibration": ("calibration",),
}


def section_names(plan: Plan, study: str) -> list[str]:
    """In the report's order, without the answer that opens it."""
    present = {
        "forecasts": study in plan.having("time"),
        "recovery": study in plan.having("recovery") + plan.having("calibration"),
        "published": plan.rates[study].published is not None,
        "answer": False,
    }
    return [name for name in _TABLES if present.get(name, True)]


def _tables(plan: Plan, study: str, section: str) -> list[str]:
    absent = tuple(start for part, starts in _ONLY_WITH.items() if study not in plan.having(part) for start in starts)
    return [name for name in _TABLES[section] if not name.startswith(absent)]


def section_inputs(plan: Plan, study: str, section: str) -> list[str]:
    files = ["locked.csv", "lock.json", *(f"tables/{name}.csv" for name in _tables(plan, study, section))]
    for model in plan.rates[study].models:
        if section == "fits":
            files.append(f"fits/{model}.nc")
        if section == "checks":
            files += [f"parts/{model}/ppc_{part}.csv" for part in ("statistics", "replicates", "rows", "densities")]
    if section == "data":
        files.append("parts/prior_replicates.csv")
    return [str(RESULTS / study / file) for file in files]


def section_job(plan: Plan, study: str, section: str) -> str:
    keys = plan.rates[study]
    settings: dict[str, Any] = {
        "section": section,
        "tables": _tables(plan, study, section),
        "simulated": keys.simulated,
    }
    if section == "published" and keys.published:
        file_digest(keys.published, study)
        settings["published"] = keys.published.read_text(encoding="utf-8")
    if section == "answer":
        settings["sections"] = section_names(plan, study)
    told = ("seed", "better", "words", "labels", "centre_groups", *_KEYS.get(section, ()))
    return plan.job("jobs.section", study, *told, digest=python_digest(f"report.sections.{section}"), **settings)
