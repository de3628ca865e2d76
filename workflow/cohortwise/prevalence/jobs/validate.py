"""Cross-validate every model. The Bayesian one is sampled afresh in each fold."""

import pandas as pd

from cohortwise.job import Job
from cohortwise.prevalence.bayesian import Posterior
from cohortwise.prevalence.fits import Fitted
from cohortwise.prevalence.locked import Database
from cohortwise.prevalence.selection import candidate_terms, fit_likelihood_models
from cohortwise.prevalence.settings import Models, read_predictors
from cohortwise.prevalence.terms import check_terms
from cohortwise.prevalence.validation import cross_validate, r_squared, score
from cohortwise.seeds import derive_seed
from cohortwise.tables import write_tables


def run(job: Job) -> None:
    database, models = Database.load(job.folder), Models(**job.settings["models"])
    training, predictors = database.training, read_predictors(job.settings["predictors"])
    check_terms(training, models.informed, "informed")
    check_terms(training, models.bayesian.terms, "bayesian")
    # A fold chooses among terms that every row has, so that it can predict the rows that it leaves out.
    candidates = candidate_terms(training, database.predictors)

    def procedure(rows: pd.DataFrame, label: str) -> dict[str, Fitted | None]:
        bayesian = Posterior(rows, models.bayesian).fit_briefly(derive_seed(job.settings["seed"], "fold", label))
        return {"bayesian": bayesian, **fit_likelihood_models(rows, candidates, predictors, models)[0]}

    predictions = cross_validate(training, procedure)
    write_tables(
        job.folder,
        database.fingerprint,
        cross_validation=predictions,
        validation_scores=score(predictions, ["scheme", "model"]),
        r_squared=r_squared(predictions),
    )
