# The plan of the run, the command that runs a job, and the helpers that the other files use.

import os
import re

from cohortwise.errors import InputError
from cohortwise.models.catalogue import FORMS, stan_program
from cohortwise.paths import PACKAGE, ROOT
from cohortwise.prevalence.schema import TABLES as PREVALENCE_TABLES
from cohortwise.sampling.toolchain import executable_path
from cohortwise.studies.base import NAME_PATTERN
from cohortwise.studies.batches import KINDS, batches, series, wanted_series
from cohortwise.studies.plan import Plan, job_spec
from cohortwise.studies.sections import section_inputs, section_job, section_names
from cohortwise.studies.takeover import start_run

# Jobs run in this interpreter, on this copy of the package. Both are named in the environment, so that the command,
# which Snakemake compares between runs, holds no path.
os.environ.update(COHORTWISE_PYTHON=sys.executable, COHORTWISE_IMPORTS=str(PACKAGE.parent))
JOB = (
    'PYTHONPATH="$COHORTWISE_IMPORTS" "$COHORTWISE_PYTHON" -P -m cohortwise.job {params.job:q}'
    " --log {log:q} --cores {threads} --input {input:q} --output {output:q}"
)
PREVALENCE = "results/{prevalence}"
ENVIRONMENT = str(ROOT / "envs" / "cmdstan.yaml")


def or_stop(action, *arguments, **options):
    """Something that the user can mend ends the run with its message alone."""
    try:
        return action(*arguments, **options)
    except InputError as error:
        sys.exit(f"Error: {error}")


PLAN = or_stop(Plan, config)


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    study=one_of(PLAN.rates),
    variant=f"(?:{one_of(PLAN.rates)})(?:/(?:arms|folds)/{NAME_PATTERN})?",
    model=one_of(FORMS),
    fold=r"(?:future|units)_\d+",


onstart:
    or_stop(start_run, PLAN, cluster=workflow.non_local_exec, cores=workflow.resource_settings.cores or 1)
    # The limit on submissions is for clusters. Under it, every job leaves a timer that wakes the scheduler each second
    # until the run ends, which takes a tenth of a core in a long run.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


def tables(*names, folder="results/{study}"):
    return [f"{folder}/tables/{name}.csv" for name in names]


def locked(folder="results/{study}"):
    return [f"{folder}/locked.csv", f"{folder}/lock.json"]


def models_of(wildcards, wanted=lambda form: True):
    return [model for model in PLAN.rates[wildcards.study].models if wanted(FORMS[model])]


def fits(wanted=lambda form: True):
    return lambda wildcards: [f"results/{wildcards.study}/fits/{model}.nc" for model in models_of(wildcards, wanted)]


def source_files(study):
    """A file that exists is watched through its digest in `params`, so touching or moving it reruns nothing."""
    return [ancient(str(each.path)) if each.digest else str(each.path) for each in PLAN.sources[study].values()]


def compiled(output, program=None):
    """The Stan program that the job making `output` waits for, by default its model's, unless it is in the cache.

    Finished work never waits, or it would all be redone on a machine that has yet to compile. Should such a job be
    rerun for another reason, it compiles for itself.
    """

    def wait(wildcards):
        name = program or stan_program(wildcards.model)
        if name is None or or_stop(executable_path, name).exists() or os.path.exists(output.format(**wildcards)):
            return []
        return [f"results/.programs/{executable_path(name).parent.name}/{name}"]

    return wait


def batch_files(kind):
    return lambda wildcards: [
        f"results/{wildcards.study}/parts/{model}/{kind}_{span}.done"
        for model in models_of(wildcards)
        for span in batches(PLAN.rates[wildcards.study], kind, model, cluster=workflow.non_local_exec)
    ]


def local_cores():
    """On a cluster a job asks for one core, which every node has, unless --set-threads says otherwise."""
    return 1 if workflow.non_local_exec or workflow.remote_exec else workflow.resource_settings.cores or 1


def doubling(amount):
    """A limit that doubles each time that a job is retried."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def prevalence_tables(*stages):
    return tables(*(name for stage in stages for name in PREVALENCE_TABLES[stage]), folder=PREVALENCE)


def prevalence_job(module, *keys, **settings):
    return lambda wildcards: PLAN.job(f"prevalence.jobs.{module}", wildcards.prevalence, *keys, **settings)


def map_file(wildcards):
    return dict(zip(PLAN.sources[wildcards.prevalence], source_files(wildcards.prevalence)))["map"]
