"""Draw the figures and write the page."""

from cohortwise.files import read_json
from cohortwise.job import Job, say
from cohortwise.prevalence.report.answer import build
from cohortwise.prevalence.report.checks import validation
from cohortwise.prevalence.report.evidence import data, models
from cohortwise.prevalence.report.maps import Atlas
from cohortwise.prevalence.report.predictions import next_survey, predictions, who
from cohortwise.prevalence.report.results import Results
from cohortwise.report.page import Section, write_report
from cohortwise.seal import read_lock


def run(job: Job) -> None:
    settings, results = job.settings, Results(job.folder, job.settings)
    atlas = Atlas(read_json(job.inputs[0]), [*results["predictions"]["iso3"], *results.training["iso3"]])
    names = ("answer", "predictions", "validation", "who", "surveys", "models", "data")
    sections = {name: Section(job.folder, name, results.database.fingerprint) for name in names}
    build(sections["answer"], results)
    predictions(sections["predictions"], results, atlas)
    validation(sections["validation"], results)
    who(sections["who"], results, atlas)
    next_survey(sections["surveys"], results)
    models(sections["models"], results)
    data(sections["data"], results, atlas)
    for name in names[1:]:
        sections[name].save()
    write_report(
        sections["answer"],
        names[1:],
        title=settings["title"] or f"TB prevalence: {settings['name']}",
        simulated=settings["simulated"],
        credit=settings["credit"],
        seed=settings["seed"],
        sources={source["file"]: source for source in read_lock(job.folder)["sources"].values()},
    )
    say(f"The report is {job.folder / 'report.html'}")
