"""Write one section of a report. The answer comes last, and gathers the others into the page."""

import importlib

from cohortwise.job import Job, say
from cohortwise.report.page import Section, write_report
from cohortwise.report.results import Results
from cohortwise.report.wording import capital


def run(job: Job) -> None:
    settings, results = job.settings, Results(job.folder, job.settings)
    section = Section(job.folder, settings["section"], results.locked.fingerprint)
    importlib.import_module(f"cohortwise.report.sections.{section.name}").build(section, results)
    if section.name != "answer":
        section.save()
        return
    write_report(
        section,
        settings["sections"],
        title=settings["title"] or f"{capital(results.words.rate)} by {results.words.unit}: {settings['name']}",
        simulated=settings["simulated"],
        credit=settings["credit"],
        seed=settings["seed"],
        sources=results.lock["sources"],
    )
    say(f"The report is {job.folder / 'report.html'}")
