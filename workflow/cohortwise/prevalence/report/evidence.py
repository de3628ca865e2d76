"""The report's parts on the surveys and the models."""

import numpy as np
import pandas as pd

from cohortwise.prevalence.report.figures import odds_ratio_panels, survey_estimates
from cohortwise.prevalence.report.maps import Atlas
from cohortwise.prevalence.report.results import MODEL_COLUMN, YEAR_COLUMN, Results, place_names, span, with_interval
from cohortwise.prevalence.settings import Published
from cohortwise.report.page import Column, Section
from cohortwise.report.wording import counted, listed, number, tenths, whole


def data(section: Section, results: Results, atlas: Atlas) -> None:
    rows, later = results.training, results.database.later
    children = rows["age_group"].isin(["15plus", ""]).eq(False).sum()
    section.heading("Surveys and predictors")
    section.text(
        f"The models are fitted to {results.evidence}, from {rows['year'].min()} to {rows['year'].max()}.",
        f"Prevalence in them is {span(rows['prev_100k'])} per 100,000.",
        f"Those that also cover children ({children}) are treated like the rest." if children else None,
        "Each counts as the simple random sample that would give as wide an interval.",
    )
    fitted, predicted = set(rows["iso3"]), set(results.national("bayesian")["iso3"])
    members = {
        "Survey in the fit": fitted,
        "Later survey alone": set(later["iso3"]) - fitted,
        "Predicted, with no survey": predicted - fitted - set(later["iso3"]),
    }
    section.figure("countries", atlas.groups(members), "Where the surveys are, and where the models predict.")
    rows = rows.assign(place=place_names(rows), estimate=with_interval(rows, "prev_100k", "lower", "upper"))
    section.figure(
        "surveys",
        survey_estimates(rows.assign(name=rows["place"] + " " + rows["year"].astype(str))),
        "Bacteriologically confirmed TB in the surveys of the fit, with 95% intervals.",
    )
    columns: dict[str, Column] = {
        "place": "Survey",
        "year": YEAR_COLUMN,
        "estimate": "Per 100,000",
        "participants": ("Participants", whole),
        "effective_n": "Effective size",
        "effective_cases": "Effective cases",
    }
    section.table(rows, columns, "The surveys of the fit", folded=True)
    section.table(
        results["survey_decisions"],
        {"iso3": "Country", "year": YEAR_COLUMN, "decision": "Decision", "reason": "Reason"},
        "Decisions that the study declares",
    )
    described = results["predictors"]
    columns = {"predictor": ("Predictor", results.label)}
    for side, name in (("training", "Surveys"), ("predicted", "Countries")):
        means, sds = (described[f"{side}_{figure}"].map(number) for figure in ("mean", "sd"))
        described[side] = means + " (" + sds + ")"
        columns |= {side: f"{name}: mean (SD)", f"{side}_missing": "Missing", f"{side}_filled": "Filled in"}
    section.table(described, columns, f"Predictors in the surveys, and in the countries to predict in {results.year}")
    section.text(
        "A value that is filled in comes from a nearby year or, for an area, from its nation. The locked table "
        "marks each."
    )


def models(section: Section, results: Results) -> None:
    ratios, described, form = results["odds_ratios"], results["models"], results.models.bayesian
    ratios = ratios.assign(text=with_interval(ratios, "odds_ratio", "lower", "upper", 3))
    diagnostics = results["diagnostics"].iloc[0]
    section.heading("Models")
    section.text(
        "Every model is a binomial regression with an effect for each country, and one for each area or survey "
        "within it."
    )
    section.points(
        [
            (
                "Informed",
                "has the predictors that the study names, fitted by maximum likelihood. By default it is the "
                "paper's Model 2.",
            ),
            (
                "Bayesian",
                f"leaves {counted(len(form.free), 'coefficient')} free and shrinks {len(form.shrunk)} towards no "
                "effect, "
                f"by as much as the data suggest. Its largest R-hat is {diagnostics['max_rhat']:.3f}, its smallest "
                f"effective sample size {whole(diagnostics[['min_ess_bulk', 'min_ess_tail']].min())}, and it has "
                "no divergences.",
            ),
            (
                "Data-driven and Informed strategy",
                "are what the paper's two ways of selecting choose from these data. Their intervals ignore the "
                "selection, "
                "so they are too narrow.",
            ),
            ("Constant", "has no predictors, and is the baseline."),
        ]
    )
    sds = {
        name: with_interval(described, name, f"{name}_lower", f"{name}_upper", 2)
        for name in ("sigma_country", "sigma_area")
    }
    section.table(
        described.assign(**sds),
        {
            "model": MODEL_COLUMN,
            "terms": ("Predictors", results.labels),
            "aic": ("AIC", tenths),
            "sigma_country": "SD between countries",
            "sigma_area": "SD within a country",
        },
        "The models, with SDs on the logit scale",
    )
    section.table(
        ratios,
        {
            "model": MODEL_COLUMN,
            "predictor": ("Predictor", results.label),
            "per": "Per",
            "text": "Odds ratio (95% interval)",
        },
        "Odds ratios",
    )
    if results.published:
        _beside_published(section, results, results.published, ratios[ratios["model"] == "informed"])
    _selection(section, results)


def _beside_published(section: Section, results: Results, published: Published, ours: pd.DataFrame) -> None:
    theirs = pd.DataFrame(published.odds_ratios, ["odds_ratio", "lower", "upper"]).T
    ours = ours[ours["predictor"].isin(theirs.index)].set_index("predictor")
    if ours.empty:
        return
    theirs, names = theirs.loc[ours.index], ours.index.to_series().map(results.label)
    same_way = (np.sign(ours["odds_ratio"] - 1) == np.sign(theirs["odds_ratio"] - 1)).sum()
    inside = theirs["odds_ratio"].between(ours["lower"], ours["upper"])
    unclear = (ours["lower"] < 1) & (ours["upper"] > 1)
    section.subheading("Beside the published odds ratios")
    section.text(
        f"{same_way} of the {len(ours)} odds ratios point the same way as in {published.source}, and {inside.sum()} of "
        "the published ones are inside the intervals found here.",
        f"That fit had {published.rows} rows and this one has {len(results.training)}.",
        f"Here the data leave the direction open for: {'; '.join(names[unclear])}." if unclear.any() else None,
        published.difference,
    )
    table = ours.assign(name=names, theirs=with_interval(theirs, "odds_ratio", "lower", "upper", 2))
    section.table(
        table,
        {"name": "Predictor", "per": "Per", "text": "Informed, here", "theirs": "Published"},
        "Odds ratios with 95% intervals",
    )
    titles = names + ("\nper " + ours["per"])
    section.figure(
        "odds_ratios",
        odds_ratio_panels({"Here": ours.assign(name=titles), "Published": theirs.assign(name=titles)}),
        "The informed model's odds ratios beside the published ones, with 95% intervals.",
    )


def _selection(section: Section, results: Results) -> None:
    screened, folds = results["screening"], results["cross_validation"].query("scheme == 'country'")
    chosen, selection = results.by_model("models")["terms"], results.models.selection
    sentences = []
    for model, name in (("data_driven", "data-driven"), ("informed_strategy", "informed")):
        picks = folds[folds["model"] == model].drop_duplicates("iso3")["terms"].map(_as_set)
        sentences.append(
            f"With one country left out, the {name} strategy makes {counted(picks.nunique(), 'different choice')}, and "
            f"repeats its choice from all the data in {(picks == _as_set(chosen[model])).sum()} of {len(picks)} folds."
        )
    incomplete = screened.loc[screened["dropped"] == "incomplete", "predictor"].map(results.label)
    section.subheading("Selection")
    section.text(
        "Each complete predictor is fitted alone, as it is, logged and squared, and keeps its best form by AIC.",
        f"Of two that correlate above {selection.max_correlation:g}, the worse goes.",
        f"Incomplete, and so not considered: {listed(incomplete)}." if len(incomplete) else None,
        *sentences,
    )
    section.table(
        screened,
        {
            "term": ("Predictor", results.label),
            "aic": ("AIC", tenths),
            "p_value": ("p", _p_value),
            "dropped": "Dropped",
        },
        "Each predictor alone",
    )


def _as_set(terms: str) -> frozenset[str]:
    return frozenset(terms.split(" + "))


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"
