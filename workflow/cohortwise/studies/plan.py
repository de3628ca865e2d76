"""What the Snakefile knows of a run. It reads config and digests files, and imports nothing heavy."""

import json
from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from cohortwise.digests import python_digest, stan_digest
from cohortwise.errors import InputError
from cohortwise.models.catalogue import stan_program
from cohortwise.studies.base import Source
from cohortwise.studies.load import load_studies
from cohortwise.studies.schema import Study
from cohortwise.studies.sources import DOWNLOADS, SIMULATED, file_digest, locate_sources
from cohortwise.studies.variants import Variant, arms, folds

RESULTS = Path("results")


def job_spec(module: str, folder: str | Path, *, program: str | None = None, **settings: Any) -> str:
    """A job's one parameter: its module, its settings, and digests of its code. Any change reruns the job."""
    code = [python_digest(module), *([stan_digest(program)] if program else [])]
    return json.dumps(
        {"module": module, "folder": str(folder), "code": code, "settings": settings}, default=to_jsonable_python
    )


class Plan:
    def __init__(self, config: Mapping[str, Any]) -> None:
        data_dir = Path(str(config["data_dir"])).expanduser() if config.get("data_dir") else None
        self.studies = load_studies(config)
        self.sources = {name: locate_sources(study, data_dir) for name, study in self.studies.items()}
        self.rates = {name: study for name, study in self.studies.items() if isinstance(study, Study)}
        self.prevalence = [name for name in self.studies if name not in self.rates]
        self.arms = {name: arms(study) for name, study in self.rates.items()}
        self.folds = {name: folds(study) for name, study in self.rates.items()}
        self.downloads: dict[str, Source] = {}
        self.generators: dict[str, set[str]] = {}
        for source in (source for study in self.studies.values() for source in study.sources.values()):
            if source.generator:
                self.generators.setdefault(source.generator, set()).add(source.file)
            elif self.downloads.setdefault(source.file, source) != source:
                raise InputError(f"Two different sources are both called {source.file}. Rename one.")
        self.draw_digests = {
            name: {method: file_digest(path, name) for method, path in study.ranking.draw_files.items()}
            for name, study in self.rates.items()
        }

    def variant(self, run: str) -> Variant:
        """`run` is a folder under results: STUDY, STUDY/arms/ARM or STUDY/folds/FOLD."""
        name, *rest = run.split("/")
        if not rest:
            return Variant(self.rates[name])
        return (self.arms if rest[0] == "arms" else self.folds)[name][rest[1]]

    def source_digests(self, study: str) -> dict[str, str | None]:
        """By role, in the order of the rule's inputs. Contents, never paths, so that a folder can be moved."""
        return {role: located.digest for role, located in self.sources[study].items()}

    def having(self, part: str) -> list[str]:
        """The studies that have `arms`, `time`, `recovery` or `calibration`."""

        def has(study: Study) -> bool:
            if part in ("arms", "time"):
                return bool(study.sensitivity.arms if part == "arms" else study.columns.time)
            return any(study.replicates(part, model) for model in study.models)

        return [name for name, study in self.rates.items() if has(study)]

    def download_job(self, file: str) -> str:
        return json.dumps(
            {
                "module": "jobs.download",
                "folder": str(DOWNLOADS),
                "settings": {"source": self.downloads[file].model_dump()},
            }
        )

    def simulate_job(self, generator: str) -> str:
        return job_spec("jobs.simulate", SIMULATED / generator, generator=generator, digest=python_digest(generator))

    def fit_threads(self, run: str, cores: int) -> int:
        """A study has more jobs than a small machine has cores, so chains share a core there."""
        return max(1, min(self.variant(run).study.sampling.chains, cores // 2))

    def lock_job(self, run: str) -> str:
        variant = self.variant(run)
        return job_spec(
            "jobs.lock",
            RESULTS / run,
            sources=self.source_digests(variant.study.name),
            selection=variant.study.selection,
            holdout=variant.holdout,
            is_variant="/" in run,
        )

    def fit_job(self, run: str, model: Any) -> str:
        study = self.variant(run).study
        return job_spec(
            "jobs.fit",
            RESULTS / run,
            program=stan_program(model),
            model=study.model_settings(model),
            sampling=study.sampling,
            seed=study.seed,
            labels=run.split("/")[1:],
        )

    def job(self, module: str, study: str, *keys: str, program: str | None = None, **settings: Any) -> str:
        """A job in a study's folder that is told these keys of the study, each under its last name."""
        told = {key.rpartition(".")[2]: attrgetter(key)(self.studies[study]) for key in keys}
        return job_spec(module, RESULTS / study, program=program, **told, **settings)
