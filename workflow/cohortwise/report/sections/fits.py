"""The models, their estimates, and whether their sampling converged."""

import numpy as np
import pandas as pd

from cohortwise.figures.estimates import forest, traces
from cohortwise.models.catalogue import FORMS
from cohortwise.models.model import evenly
from cohortwise.report.page import Column, Section
from cohortwise.report.results import Results, model_label
from cohortwise.report.verdict import weigh_models
from cohortwise.report.wording import capital, chance, fixed, listed, percent, tenths, whole
from cohortwise.sampling.gate import RESULT_GATE
from cohortwise.sampling.storage import load_fit

_ESTIMATES: dict[str, Column] = {
    "parameter": "Parameter",
    "mean": "Mean",
    "median": "Median",
    "sd": "SD",
    "lower": "2.5%",
    "upper": "97.5%",
    "hpd_lower": "HPD from",
    "hpd_upper": "HPD to",
    "p_positive": ("P > 0", chance),
}
_MOST_PANELS = 24


def build(section: Section, results: Results) -> None:
    section.heading("Models and estimates")
    words, models = results.words, list(results["diagnostics"]["model"])
    section.points(
        (f"{FORMS[m].label}, {FORMS[m].title},", f"allows for {FORMS[m].allows.replace('units', words.units)}.")
        for m in models
    )
    _estimates(section, results)
    priors = (
        results["priors"]
        .groupby(["parameter", "prior"], sort=False)["model"]
        .agg(lambda m: listed(map(model_label, m), 9))
        .reset_index()
    )
    section.table(priors, {"parameter": "Parameter", "prior": "Prior", "model": "Models"}, "Priors", folded=True)
    _convergence(section, results)


def _estimates(section: Section, results: Results) -> None:
    words, posterior, best = results.words, results["posterior"], weigh_models(results).model
    shared = posterior[~posterior["model"].map(lambda model: FORMS[model].conjugate)]
    centred = results.settings["centre_groups"] and "group" in results.locked.columns
    section.text(
        "Coefficients are log odds.",
        "A numeric predictor's is for one SD of it, and a label's is against the first in alphabetical order."
        if results.locked.terms
        else None,
        f"{capital(words.unit)} effects sum to zero within each {words.group}, so each {words.group}'s coefficient "
        f"describes these {words.units}, and is more certain than it would be for a new one."
        if centred
        else None,
        *_sign_changes(results, shared),
    )
    if shared["model"].nunique() > 1:
        common = shared[shared["parameter"].isin(shared["parameter"].unique()[:_MOST_PANELS])]
        section.figure(
            "estimates", forest(results.named(common), "model"), "Posterior means and 95% intervals under each model."
        )
    for model, table in posterior.groupby("model", sort=False):
        section.table(
            results.named(table),
            _ESTIMATES,
            f"{model_label(str(model))}: the posterior, with 95% equal-tailed and highest-density intervals",
            folded=model != best,
        )
    section.table(
        results.named(results["population_rate"]),
        {"model": "Model", "mean": ("Mean", percent), "lower": ("2.5%", percent), "upper": ("97.5%", percent)},
        f"The population mean rate: that of a typical {words.unit}",
    )


def _sign_changes(results: Results, posterior: pd.DataFrame) -> list[str]:
    """Where one model is sure of one sign and a later one of the other."""
    clear = posterior.assign(sign=np.sign(posterior["mean"]))[(posterior["lower"] > 0) | (posterior["upper"] < 0)]
    sentences = []
    for parameter, table in clear.groupby("parameter", sort=False):
        if table["sign"].nunique() > 1:
            sides = [listed(map(model_label, table.loc[table["sign"] == sign, "model"])) for sign in (-1, 1)]
            sentences.append(
                f"{results.parameter_label(str(parameter))} is clearly negative under {sides[0]}, "
                f"and clearly positive under {sides[1]}."
            )
    return sentences[:6]


def _convergence(section: Section, results: Results) -> None:
    diagnostics = results["diagnostics"]
    failed, retried = (
        diagnostics[~diagnostics["passed"]],
        diagnostics[diagnostics["passed"] & (diagnostics["attempts"] > 1)],
    )
    section.subheading("Convergence")
    section.text(
        f"A fit counts only if R-hat is at most {RESULT_GATE.max_rhat}, "
        f"bulk and tail effective sample sizes (ESS) are at least {RESULT_GATE.min_ess:g}, and no transition diverges.",
        f"{listed(map(model_label, failed['model']))} failed every attempt, and no result of it is shown."
        if len(failed)
        else "Every fit passes.",
        f"{listed(map(model_label, retried['model']))} needed a more careful attempt than the first."
        if len(retried)
        else None,
    )
    columns: dict[str, Column] = {
        "model": "Model",
        "max_rhat": ("Largest R-hat", lambda value: fixed(value, 4)),
        "min_ess_bulk": ("Least bulk ESS", whole),
        "min_ess_tail": ("Least tail ESS", whole),
        "divergences": "Divergences",
        "attempts": "Attempts",
        "cpu_seconds": ("CPU seconds", tenths),
        "passed": "Passed",
    }
    section.table(results.named(diagnostics), columns, "Diagnostics of the fits")
    for name in diagnostics.loc[diagnostics["passed"], "model"]:
        fit = load_fit(results.folder, name, results.locked)
        shown = evenly(len(fit.model.parameters), 4 if fit.model.form.conjugate else _MOST_PANELS)
        figure = traces(
            fit.by_chain(fit.model.pack(fit.draws)[:, shown]),
            [results.parameter_label(fit.model.parameters[p]) for p in shown],
        )
        section.figure(
            f"traces_{name}",
            figure,
            f"Traces and densities of {model_label(name)}. Each colour is a chain, "
            "and they should be hard to tell apart.",
            folded=True,
        )
