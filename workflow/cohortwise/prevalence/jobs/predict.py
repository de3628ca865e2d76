"""Predict prevalence, and compare it with WHO's estimates."""

import pandas as pd

from cohortwise.errors import InputError
from cohortwise.job import Job
from cohortwise.prevalence.comparison import agreement, compare_with_who, survey_value
from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.prediction import choose_places, predict_places
from cohortwise.prevalence.settings import Models, Prediction, read_predictors
from cohortwise.prevalence.storage import load_models
from cohortwise.prevalence.summaries import describe_predictors
from cohortwise.prevalence.validation import credibility
from cohortwise.tables import write_tables


def run(job: Job) -> None:
    database, settings = Database.load(job.folder), Prediction(**job.settings["predict"])
    predictors, training = read_predictors(job.settings["predictors"]), database.training
    models = load_models(job.folder, database, predictors, Models(**job.settings["models"]))[0]
    del models["constant"]
    # WHO's estimates are compared in the nearest year that has them, with predictions for that same year.
    year, years = settings.years[0], list(dict.fromkeys(settings.years))
    who_year = min(database.panel.dropna(subset="who_prev_100k")["year"].unique(), key=lambda each: abs(each - year))
    places = {each: choose_places(database, each, settings) for each in {*years, who_year}}
    found = {each: predict_places(models, rows, training, settings.conversion) for each, rows in places.items()}
    national = found[year][0].query("area == ''")
    countries = places[year].query("area == '' and reason == ''")
    covered = countries[countries["iso3"].isin(national.query("model == 'bayesian'")["iso3"])]
    if covered.empty:
        raise InputError(f"No country has the predictors of `bayesian` for {year}. Change the study's `predict`.")
    compared = compare_with_who(found[who_year][0], places[who_year])
    typical_size = training.groupby(["iso3", "year"])["effective_n"].sum().median()
    write_tables(
        job.folder,
        database.fingerprint,
        predictions=pd.concat([found[each][0] for each in years]),
        left_out=pd.concat([found[each][1] for each in years]),
        predictors=describe_predictors(training, countries, database.predictors),
        credibility=credibility(national, training),
        who_comparison=compared,
        who_agreement=agreement(compared),
        survey_value=survey_value(models["bayesian"], covered, database.later, typical_size),
    )
