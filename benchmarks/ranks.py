"""Coverage, pairs resolved, time and memory of the frequentist rankings.

    python benchmarks/ranks.py [coverage] [pairs] [speed] [--runs 2000] [--who TABLE]

TABLE is a CSV file of WHO's cohorts of 2023, with their successes in column `x` and their sizes in `n`.
"""

import argparse
import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from cohortwise.arrays import Floats, Ints
from cohortwise.ranking.exact import exact_ranks
from cohortwise.ranking.sets import RankSets
from cohortwise.ranking.umau import umau_ranks
from cohortwise.ranking.umpu import umpu_ranks
from cohortwise.seeds import generator

DATA = Path(__file__).parents[1] / "data"
SURGICAL, SARS = pd.read_csv(DATA / "surgical.csv"), pd.read_csv(DATA / "sars.csv")
METHODS = ("exact", "umau", "umpu")


def spread(smallest: int, largest: int, units: int) -> Ints:
    return np.geomspace(smallest, largest, units).round().astype(np.int64)


# Trials and true rates. Ties are the hardest case: every claim about a tied pair is an error.
DESIGNS = {
    "ties, n of 10,000 to 2 million": (spread(10_000, 2_000_000, 30), np.full(30, 0.85)),
    "ties, Surgical's sizes": (SURGICAL["operations"].to_numpy(), np.full(12, 0.074)),
    "ties, n of 3 to 15": (np.resize(np.arange(3, 16), 30), np.full(30, 0.5)),
    "ties at 0.001, n of 10 to 100,000": (spread(10, 100_000, 30), np.full(30, 0.001)),
    "three tied groups, n = 1 million": (np.full(30, 1_000_000), np.resize([0.497, 0.5, 0.503], 30)),
    "two tied groups, n of 5 to 1,000": (np.r_[spread(5, 40, 18), 400, 1000], np.resize([0.2, 0.7], 20)),
}


def coverage(runs: int) -> Iterator[dict]:
    """A set covers a unit when it holds every rank that the unit shares with those tied to it."""
    for name, (trials, rates) in DESIGNS.items():
        rng = generator(1, "coverage", name)
        first, last = 1 + np.greater.outer(rates, rates).sum(1), np.greater_equal.outer(rates, rates).sum(1)
        results = [exact_ranks(rng.binomial(trials, rates), trials) for _ in range(runs)]
        joint, own = (
            np.array([(sets.lower <= first) & (sets.upper >= last) for sets in kind])
            for kind in zip(*((result.simultaneous, result.marginal) for result in results), strict=True)
        )
        covered = joint.all(axis=1).mean()
        yield {
            "design": name,
            "units": len(trials),
            "procedure": results[0].procedure,
            "simultaneous": covered,
            "standard error": np.sqrt(covered * (1 - covered) / runs),
            "marginal, mean": own.mean(),
            "marginal, worst unit": own.mean(axis=0).min(),
        }


def rank(method: str, events: Ints, trials: Ints) -> RankSets:
    rng = generator(1, method)
    if method == "umau":
        return umau_ranks(events, trials, rng.random(len(events)))
    if method == "umpu":
        return umpu_ranks(events, trials, rng.random((len(events), len(events))))
    return exact_ranks(events, trials).simultaneous


def pairs(who: Path | None) -> Iterator[dict]:
    tables = {"SARS": SARS[["deaths", "cases"]], "Surgical": SURGICAL[["deaths", "operations"]]}
    if who:
        tables["WHO 2023"] = pd.read_csv(who)[["x", "n"]]
    for name, table in tables.items():
        yield {"data": name, "units": len(table)} | {m: rank(m, *table.to_numpy().T).pairs for m in METHODS}


def timed(method: str, units: int, smallest: int, largest: int, sd: float) -> dict:
    rng, trials = generator(1, "speed"), spread(smallest, largest, units)
    rates: Floats = expit(rng.normal(1, sd, units))
    events = rng.binomial(trials, rates)
    start = time.process_time()
    resolved = rank(method, events, trials).pairs
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "method": method,
        "units": units,
        "trials": f"{smallest:,} to {largest:,}",
        "SD of logits": sd,
        "pairs": resolved,
        "CPU seconds": round(time.process_time() - start, 2),
        "peak MB": round(peak / 1e6),
    }


def speed() -> Iterator[dict]:
    cases = [(method, 180, 10, 2_000_000, 0.7) for method in METHODS] + [("exact", 180, 3, 70, 0.7)]
    cases += [
        ("exact", units, *cohorts)
        for units in (5_000, 10_000)
        for cohorts in ((10, 2_000_000, 0.7), (1_000, 2_000_000, 0.03), (3, 110, 1.5))
    ]
    # A process for each case, so that none inherits another's peak memory or cached tables.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for case in cases:
            yield pool.submit(timed, *case).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["coverage", "pairs", "speed"])
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--who", type=Path)
    options = parser.parse_args()
    parts = {"coverage": coverage(options.runs), "pairs": pairs(options.who), "speed": speed()}
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is called {', '.join(sorted(unknown))}")
    for part in options.parts:
        print(pd.DataFrame(parts[part]).round(4).to_string(index=False), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
