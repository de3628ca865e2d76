"""Tables of the fitted models, and their test on the later surveys."""

from cohortwise.job import Job
from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.settings import Models, read_predictors
from cohortwise.prevalence.storage import load_models
from cohortwise.prevalence.summaries import describe_models, odds_ratios
from cohortwise.prevalence.validation import predict_surveys, score
from cohortwise.tables import write_tables


def run(job: Job) -> None:
    database, predictors = Database.load(job.folder), read_predictors(job.settings["predictors"])
    models, screened = load_models(job.folder, database, predictors, Models(**job.settings["models"]))
    external = predict_surveys(models, database.later)
    write_tables(
        job.folder,
        database.fingerprint,
        screening=screened,
        models=describe_models(models),
        odds_ratios=odds_ratios(models, predictors, database.training),
        fitted=predict_surveys(models, database.training),
        external=external,
        external_scores=score(external, ["model"]),
    )
