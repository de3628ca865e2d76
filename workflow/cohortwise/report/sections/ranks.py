"""Who differs from whom."""

import numpy as np
import pandas as pd

from cohortwise.figures.funnel import funnel
from cohortwise.figures.ranks import caterpillar, rank_heat_map, rank_intervals, shrinkage
from cohortwise.models.catalogue import FORMS
from cohortwise.report.league import exact_finding, league_table, level, model_finding
from cohortwise.report.page import Column, Section
from cohortwise.report.results import Results, model_label
from cohortwise.report.verdict import weigh_models
from cohortwise.report.wording import capital, chance, fixed, listed, percent

# Figures with a line for each of more units than this are folded away.
_LONG = 60


def build(section: Section, results: Results) -> None:
    words = results.words
    section.heading("Who differs from whom")
    section.text(
        f"Rank 1 is the best, which here is the {'highest' if results.settings['better'] == 'higher' else 'lowest'} "
        f"{words.rate}. Ranks describe differences, and do not say what causes them."
    )
    if model := weigh_models(results).ranking_model:
        _from_model(section, results, model)
    if results.has("frequentist_ranks"):
        _from_counts(section, results)


def _spans(table: pd.DataFrame, lower: str, upper: str) -> pd.Series:
    return table[lower].astype(int).astype(str) + " to " + table[upper].astype(int).astype(str)


def _from_model(section: Section, results: Results, model: str) -> None:
    words, label, ranks = results.words, model_label(model), league_table(results, model)
    unit, long, top, basis = capital(words.unit), len(ranks) > _LONG, ranks["top"].iloc[0], ranks["basis"].iloc[0]
    section.subheading(f"From the model: {label}")
    section.text(
        f"These ranks compare each {words.unit} with what its {listed(_adjusted_for(results))} would predict, "
        "so a high rank need not mean a high rate."
        if basis == "adjusted"
        else f"These ranks compare the {words.units}' underlying rates.",
        f"They draw on all of each {words.unit}'s rows." if len(results.locked.periods) > 1 else None,
        "They hold only as far as the model does, and adjust for nothing that it lacks.",
        model_finding(results, model),
    )
    rates = results.of("unit_rates", model)
    for each, table in results.of("bayesian_ranks", model).groupby("basis", sort=False):
        table = table.merge(rates[["unit", "mean"]]).sort_values("rank_mean")
        table = table.assign(
            one=_spans(table, "rank_lower", "rank_upper"),
            every=_spans(table, "simultaneous_lower", "simultaneous_upper"),
        )
        columns: dict[str, Column] = {
            "unit": unit,
            "mean": ("Estimated rate", percent),
            "rank_median": ("Median rank", lambda rank: f"{rank:,.0f}"),
            "one": f"{level(results)} interval",
            "every": "For all at once",
            "p_top": (f"P(best {top})", chance),
            "p_bottom": (f"P(worst {top})", chance),
        }
        if each == basis and len(table) > 24:
            section.table(
                results.named(pd.concat([table.head(10), table.tail(10)])),
                columns,
                "The ten best and ten worst mean ranks",
            )
        section.table(results.named(table), columns, f"The league table under {label}, {each}", folded=each != basis)

    names = {
        "rank_lower": "inner_lower",
        "rank_upper": "inner_upper",
        "simultaneous_lower": "rank_lower",
        "simultaneous_upper": "rank_upper",
        "rank_mean": "rank",
    }
    figure = rank_intervals(results.named(ranks).rename(columns=names), unit_label=unit, title=f"{label}, {basis}")
    section.figure("model_ranks", figure, f"Posterior mean ranks, with {level(results)} intervals.", folded=long)
    cells = (
        results.of("rank_distributions", model)
        .query("basis == @basis")
        .pivot(index="unit", columns="bin", values="probability")
    )
    figure = rank_heat_map(
        cells.loc[ranks["unit"]].fillna(0).to_numpy(), list(results.named(ranks)["unit"]), unit_label=unit
    )
    section.figure(
        "rank_heat_map",
        figure,
        "The probability of each rank. A long smear means that the place is unknown.",
        folded=long,
    )
    if FORMS[model].unit_effects:
        effects = results.named(results.of("unit_effects", model))
        figure = caterpillar(effects, value_label="Log odds against what is expected", unit_label=unit, reference=0)
        section.figure("effects", figure, f"{unit} effects with 95% intervals.", folded=long)
        columns = {
            "unit": unit,
            "mean": ("Mean", fixed),
            "sd": ("SD", fixed),
            "lower": ("2.5%", fixed),
            "upper": ("97.5%", fixed),
        }
        section.table(
            effects.sort_values("mean", ascending=results.settings["better"] == "lower"),
            columns,
            f"{unit} effects under {label}",
            folded=True,
        )
    totals = results.locked.rows.groupby("unit")[["events", "trials"]].sum()
    rates = rates.join(totals, on="unit").assign(observed=lambda table: table["events"] / table["trials"])
    typical = results.of("population_rate", model)["mean"]
    population = typical.iloc[0] if len(typical) else float(np.mean(rates["mean"]))
    figure = shrinkage(results.named(rates), unit_label=unit, rate_label=capital(words.rate), population=population)
    section.figure(
        "shrinkage",
        figure,
        f"Shrinkage. Each observed rate, and the estimate of {label} with its 95% interval.",
        folded=long,
    )


def _adjusted_for(results: Results) -> list[str]:
    grouped = any(term["column"] == results.locked.columns.get("group") for term in results.locked.terms)
    return ["predictors"] * (len(results.locked.terms) > grouped) + [results.words.group] * grouped


def _from_counts(section: Section, results: Results) -> None:
    words, ranks = results.words, results["frequentist_ranks"]
    methods = {str(method): table.set_index("unit") for method, table in ranks.groupby("method", sort=False)}
    table = next(iter(methods.values())).copy()
    period, unit = table["period"].iloc[0], capital(words.unit)
    section.subheading(f"From the counts alone{f': {period}' if period else ''}")
    section.text(
        "These intervals assume only that each count is binomial, "
        f"and hold every {words.unit}'s true rank at once with {level(results)} confidence. They adjust for nothing.",
        f"They are for {period} alone: pooling {words.period}s would mistake the variation between them for chance, "
        "and a rank in one need not last."
        if len(results.locked.periods) > 1
        else None,
        exact_finding(results),
    )
    if randomised := [name for name in methods if name != "exact"]:
        counts = listed(f"{name} resolves {methods[name]['pairs_resolved'].iloc[0]:,}" for name in randomised)
        section.text(f"Among the published randomised methods, {counts}. Other random draws can give other tables.")
    columns: dict[str, Column] = {
        "rank": "Observed rank",
        "unit": unit,
        "events": capital(words.events),
        "trials": capital(words.trials),
        "rate": ("Rate", percent),
    }
    for name, found in methods.items():
        table[name], columns[name] = _spans(found, "rank_lower", "rank_upper"), f"Ranks ({name})"
    if "exact" in methods:
        exact = methods["exact"]
        table["alone"], columns["alone"] = (
            _spans(exact, "marginal_lower", "marginal_upper"),
            f"For one {words.unit} alone",
        )
        exact = results.named(exact.reset_index()).rename(
            columns={"marginal_lower": "inner_lower", "marginal_upper": "inner_upper"}
        )
        figure = rank_intervals(exact, unit_label=unit, title=f"Exact {level(results)} confidence sets")
        section.figure(
            "exact_ranks",
            figure,
            "Observed ranks, and the true ranks that the counts allow.",
            folded=len(exact) > _LONG,
        )
    table = results.named(table.reset_index()).sort_values("rank", kind="stable")
    section.table(table, columns, "The league table of observed rates")
    figure = funnel(
        table,
        levels=results.settings["funnel_levels"],
        rate_label=capital(words.rate),
        trials_label=capital(words.trials),
    )
    section.figure(
        "funnel",
        figure,
        f"Funnel plots. Beyond the binomial limits, a rate differs from the mean by more than chance. "
        f"Beyond the overdispersed ones, it is unusual even among {words.units} that differ.",
    )
