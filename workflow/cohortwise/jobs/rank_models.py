"""Bayesian ranks from every model that has a rate or an effect for each unit, and the table of all rankings."""

from cohortwise.data.locked import Locked
from cohortwise.job import Job
from cohortwise.ranking.rates import RANK_COLUMNS, default_top
from cohortwise.ranking.tables import distribution_table, pair_table, rank_table, ranked_draws
from cohortwise.sampling.storage import load_fit
from cohortwise.tables import read_table, stack, write_tables


def run(job: Job) -> None:
    locked, settings = Locked.load(job.folder), job.settings
    top = settings["top"] or default_top(len(locked.design.units))
    frequentist = read_table(job.folder / "tables/frequentist_ranks.csv")
    league = [frequentist[[*RANK_COLUMNS, "period"]].assign(interval="simultaneous", basis="raw")]
    ranks, distributions, pairs = [], [], []
    for name in settings["models"]:
        fit = load_fit(job.folder, name, locked)
        for place, (basis, draws) in enumerate(ranked_draws(fit, settings["better"]).items() if fit.passed else ()):
            ranks.append(rank_table(fit, draws, top, settings["alpha"]).assign(basis=basis, top=top))
            distributions.append(distribution_table(fit, draws).assign(basis=basis))
            pairs.append(pair_table(fit, draws).assign(basis=basis))
            if place == 0:
                league.append(ranks[-1].assign(method=name)[RANK_COLUMNS].assign(interval="marginal", basis=basis))
    first = ["model", "basis", "unit"]
    write_tables(
        job.folder,
        locked.fingerprint,
        ranks=stack(league, RANK_COLUMNS),
        bayesian_ranks=stack(ranks, first),
        rank_distributions=stack(distributions, first),
        rank_pairs=stack(pairs, [*first, "other", "p_better"]),
    )
