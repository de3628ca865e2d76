"""The report's parts on the predictions, WHO's estimates, and where to survey next."""

import pandas as pd

from cohortwise.prevalence.report.figures import PREVALENCE, bland_altman
from cohortwise.prevalence.report.maps import Atlas
from cohortwise.prevalence.report.results import (
    MODEL_COLUMN,
    MODEL_LABELS,
    YEAR_COLUMN,
    Results,
    hundredths,
    place_names,
    with_interval,
)
from cohortwise.report.page import Column, Section
from cohortwise.report.wording import counted, listed, whole

SHOWN = ("bayesian", "informed")


def predictions(section: Section, results: Results, atlas: Atlas) -> None:
    predicted, settings = results.national("bayesian"), results.predict
    chosen = (
        "the ones that the study lists"
        if settings.countries
        else "the low- and middle-income ones of Africa and Asia whose prevalence WHO puts above "
        f"{settings.min_who_prevalence:g} per 100,000"
    )
    section.heading("Predictions")
    section.text(
        f"The countries are {chosen}.",
        f"Of the {len(predicted)} that are predicted, {(~predicted['in_training']).sum()} have no survey in the fit.",
        "For the others, the Bayesian model also uses what their own surveys showed.",
        "The later surveys are kept for testing and do not inform these predictions."
        if len(results.database.later)
        else None,
    )
    shapeless = predicted.loc[~predicted["iso3"].isin(atlas.codes), "country"]
    section.figure(
        "map",
        atlas.shaded({MODEL_LABELS[m]: results.national(m).set_index("iso3")["predicted"] for m in SHOWN}, PREVALENCE),
        f"Predicted prevalence in {results.year}. Grey countries are not predicted."
        + f" Too small to draw: {listed(shapeless, 12)}." * (len(shapeless) > 0),
    )
    section.text(
        "The predictive interval is for a country's true prevalence. The paper's narrower interval is for the "
        "average of "
        "all countries with the same predictors: it leaves out how countries differ, so do not quote it for one "
        "of them.",
        "All forms at all ages is per 100,000 people, and carries the uncertainty of WHO's conversion factor.",
    )
    for model in SHOWN:
        rows = results.of("predictions", model)
        rows = rows.assign(
            place=place_names(rows),
            predictive=with_interval(rows, "predicted", "lower", "upper"),
            narrow=rows["mean_lower"].map(whole).astype("str") + " to " + rows["mean_upper"].map(whole).astype("str"),
            converted=with_interval(rows, "all_forms", "all_forms_lower", "all_forms_upper"),
        )
        columns: dict[str, Column] = {
            "place": "Country",
            "year": YEAR_COLUMN,
            "predictive": "Adults, with predictive interval",
            "narrow": "The paper's narrower interval",
            "converted": "All forms and ages",
            "extrapolation": "Beyond the surveys in",
            "filled": "Values taken from",
        }
        section.table(rows.sort_values(["year", "place"]), columns, f"{MODEL_LABELS[model]} model, per 100,000")
    left_out = results["left_out"].query("year == @results.year")
    left_out = left_out.assign(place=place_names(left_out)).groupby(["model", "reason"], as_index=False)["place"]
    section.table(
        left_out.agg(count="size", names=lambda names: listed(sorted(names), 300)),
        {"model": MODEL_COLUMN, "reason": "Reason", "count": "Places", "names": "Which"},
        f"Left out in {results.year}, and why",
        folded=True,
    )


def who(section: Section, results: Results, atlas: Atlas) -> None:
    compared, summaries = results["who_comparison"], results.by_model("who_agreement")
    section.heading("Beside WHO's estimates")
    if not (models := [model for model in SHOWN if model in summaries.index]):
        section.text("WHO has no estimate of prevalence for these countries.")
        return
    by_model = {model: compared[compared["model"] == model].set_index("iso3") for model in models}
    own, year = by_model[models[0]], compared["year"].iloc[0]
    higher, lower = (
        own[own["ratio"] > 2].sort_values("ratio", ascending=False),
        own[own["ratio"] < 0.5].sort_values("ratio"),
    )
    section.text(
        f"Both are for all forms and ages in {year}"
        + (f", the nearest year to {results.year} that WHO's series has." if year != results.year else "."),
        f"WHO's estimate is inside the {MODEL_LABELS[models[0]]} model's interval for {own['inside'].sum()} of "
        f"{counted(len(own), 'country')}.",
        f"It is over twice the prediction for {listed(higher['country'], 8)}." if len(higher) else None,
        f"It is under half for {listed(lower['country'], 8)}." if len(lower) else None,
        None
        if results.simulated
        else "WHO draws on the same surveys and notifications, so agreement is no independent check.",
    )
    section.figure(
        "bland_altman",
        bland_altman({MODEL_LABELS[model]: (by_model[model].reset_index(), summaries.loc[model]) for model in models}),
        "Bland-Altman plot of ratios. The solid line is their geometric mean, and the dashed ones are the 95% "
        "limits of "
        "agreement.",
    )
    table = summaries.reset_index()
    section.table(
        table.assign(
            geometric=with_interval(table, "ratio", "lower", "upper", 2),
            plain=with_interval(table, "mean_ratio", "mean_ratio_lower", "mean_ratio_upper", 2),
        ),
        {
            "model": MODEL_COLUMN,
            "countries": "Countries",
            "geometric": "Geometric mean ratio",
            "agreement_lower": ("Lower limit of agreement", hundredths),
            "agreement_upper": ("Upper limit", hundredths),
            "plain": "Plain mean, as in the paper",
        },
        "WHO's estimate over the prediction, with 95% intervals",
    )
    levels = {"WHO": own["who_prev_100k"], f"{MODEL_LABELS[models[0]]} model": own["all_forms"]}
    section.figure("map", atlas.shaded(levels, "All forms of TB per 100,000 people"), f"Prevalence in {year}.")
    ratios = {MODEL_LABELS[model]: rows["ratio"] for model, rows in by_model.items()}
    section.figure(
        "ratio_map",
        atlas.shaded(ratios, "WHO's estimate over the prediction", ratios=True),
        "Where the two disagree. WHO's estimate is the higher in orange countries, and the lower in purple ones.",
    )


def next_survey(section: Section, results: Results) -> None:
    value = results["survey_value"]
    section.heading("Where a new survey would teach most")
    section.text(
        "Each row supposes one more survey, as precise as the median one in the fit, and counts the later "
        "surveys as made.",
        "Countries are ranked by how much of the uncertainty in all the countries' numbers of cases would go.",
        "A populous country gains for itself, and one with unusual predictors teaches about the others.",
        "Cost and feasibility are not weighed.",
    )
    columns: dict[str, Column] = {
        "country": "Country",
        "last_survey": ("Last survey here", YEAR_COLUMN[1]),
        "adult_cases": ("Predicted adult cases", lambda cases: whole(float(f"{cases:.2g}"))),
        "variance_removed": ("Variance of cases removed", "{:.1%}".format),
        "narrowing": ("Own interval narrows by", "{:.0%}".format),
        "others_removed": ("Others' variance removed", "{:.1%}".format),
    }
    never = pd.isna(value["last_survey"])
    section.table(value.head(10), columns, "The best of all countries")
    del columns["last_survey"]
    section.table(value[never].head(10), columns, "The best of the countries with no survey here")
