from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cohortwise.errors import InputError
from cohortwise.ranking import fisher, tukey
from cohortwise.ranking.exact import BONFERRONI, TUKEY, exact_ranks
from cohortwise.ranking.scores import SLOPE, Cohorts, pair_statistics, rate_at

DATA = Path(__file__).parents[1] / "data"
SURGICAL, SARS = pd.read_csv(DATA / "surgical.csv"), pd.read_csv(DATA / "sars.csv")


def cohort(largest):
    return st.integers(1, largest).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


tables = st.one_of(
    st.lists(cohort(2_000_000) | cohort(500), min_size=1, max_size=6),
    st.tuples(st.lists(cohort(25), min_size=6, max_size=9), cohort(5000)).map(lambda t: [*t[0], t[0][0], t[1]]),
)


def test_sars_and_surgical_resolve_their_clear_pairs():
    sars = exact_ranks(SARS.deaths, SARS.cases)
    assert (sars.procedure, sars.simultaneous.pairs, sars.simultaneous.upper[0]) == (BONFERRONI, 4, 27)
    assert list(SARS.region[~sars.simultaneous.may_be_top(1)]) == ["Hong Kong", "Taiwan", "Canada", "Singapore"]
    surgical = exact_ranks(SURGICAL.deaths, SURGICAL.operations)
    assert (surgical.procedure, surgical.simultaneous.pairs) == (TUKEY, 2)


def test_who_cohorts_agree_with_a_simulated_critical_value(shared):
    who = pd.read_csv(shared / "reference" / "who_2023_ranks.csv")
    sets = exact_ranks(who.x, who.n).simultaneous
    assert sets.pairs >= 8900
    assert np.abs(np.r_[sets.lower - who.rank_lo, sets.upper - who.rank_hi]).mean() < 0.1


@given(tables, st.randoms())
def test_row_order_and_mirroring(table, random):
    events, trials = np.array(table).T
    order = random.sample(range(len(table)), len(table))
    result, shuffled = exact_ranks(events, trials), exact_ranks(events[order], trials[order])
    mirrored = exact_ranks(trials - events, trials)
    for kind in ("simultaneous", "marginal"):
        sets, moved, turned = (getattr(each, kind) for each in (result, shuffled, mirrored))
        np.testing.assert_array_equal([moved.lower, moved.upper], [sets.lower[order], sets.upper[order]])
        np.testing.assert_array_equal([turned.upper, turned.lower], len(table) + 1 - np.array([sets.lower, sets.upper]))
        assert sets.pairs == moved.pairs == turned.pairs
    observed = stats.rankdata(events / trials)
    joint, own = result.simultaneous, result.marginal
    assert np.all(np.diff([joint.lower, own.lower, observed, own.upper, joint.upper], axis=0) >= 0)


@pytest.mark.parametrize(
    ("events", "trials", "lower", "upper"),
    [
        ([3], [10], [1], [1]),
        ([3], [10**6], [1], [1]),
        ([0, 0, 0], [1, 5, 20], [1, 1, 1], [3, 3, 3]),
        ([0, 0, 0], [1, 500, 10**9], [1, 1, 1], [3, 3, 3]),
        ([10, 0], [10, 10], [2, 1], [2, 1]),
        ([10, 10, 0], [10, 10, 10], [2, 2, 1], [3, 3, 1]),
        ([10**9, 10**9 - 100, 100, 0], [10**9] * 4, [4, 3, 2, 1], [4, 3, 2, 1]),
    ],
)
def test_edge_cases(events, trials, lower, upper):
    sets = exact_ranks(events, trials).simultaneous
    assert (list(sets.lower), list(sets.upper)) == (lower, upper)


@pytest.mark.parametrize("counts", [([], []), ([3], [2]), ([0], [0]), ([0.5], [2]), ([np.nan], [2]), ([1, 1], [2])])
def test_impossible_counts_are_refused(counts):
    with pytest.raises(InputError):
        exact_ranks(*counts)


@pytest.mark.parametrize(
    ("trials", "rate"),
    [
        (np.geomspace(1e4, 2e6, 12), 0.85),
        (SURGICAL.operations, 0.074),
        (np.resize([3, 6, 10, 15], 16), 0.5),
        (np.geomspace(10, 1e5, 12), 0.001),
    ],
)
def test_coverage_under_ties(trials, rate):
    rng, trials, runs = np.random.default_rng(1), np.asarray(trials, dtype=int), 200
    errors = sum(exact_ranks(rng.binomial(trials, rate), trials).simultaneous.pairs > 0 for _ in range(runs))
    assert stats.binomtest(errors, runs, 0.05, alternative="greater").pvalue > 0.05


def test_exact_error_rate_over_every_outcome_of_three_small_units():
    trials = np.array([4, 7, 9])
    outcomes = np.array(list(product(*(range(n + 1) for n in trials))))
    results = [exact_ranks(events, trials, alpha=0.2) for events in outcomes]
    mass = stats.binom.pmf(outcomes, trials, np.linspace(0.01, 0.99, 50)[:, None, None]).prod(axis=2)
    joint = mass @ [result.simultaneous.pairs > 0 for result in results]
    own = mass @ [result.marginal.upper - result.marginal.lower < 2 for result in results]
    assert 0.1 < joint.max() <= 0.2
    assert 0.1 < own.max() <= 0.2


@given(cohort(3000).filter(lambda counts: counts[0] > 0))
def test_scores_fall_at_least_as_fast_as_the_proof_needs(counts):
    x, n = counts
    rates = stats.beta.ppf(np.linspace(1e-6, 1 - 1e-6, 200), x, n - x + 1)
    scores = stats.norm.isf(stats.binom.sf(x - 1, n, rates)) / np.sqrt(n)
    assert np.all(np.diff(scores) / np.diff(np.arcsin(np.sqrt(rates))) <= -SLOPE)


def test_pair_statistic_is_a_close_lower_bound():
    x, n = np.array([0, 18, 46, 31, 5000, 7, 3]), np.array([47, 148, 810, 215, 60000, 9, 3])
    cohorts = Cohorts.with_limits(x, n, np.ones(7, dtype=int), 0.005)
    bounds = pair_statistics(cohorts, least=0)
    checked = np.argwhere(np.isfinite(bounds))
    assert len(checked) >= 10
    for i, j in checked:
        p = rate_at(np.linspace(cohorts.low[[i, j]].max(), cohorts.high[[i, j]].min(), 5000))
        a, b = stats.norm.isf(stats.binom.sf(x[i] - 1, n[i], p)), stats.norm.isf(stats.binom.cdf(x[j], n[j], p))
        direct = ((a / np.sqrt(n[i]) + b / np.sqrt(n[j])) / np.sqrt(1 / n[i] + 1 / n[j])).min()
        assert direct - 0.03 < bounds[i, j] <= direct


@pytest.mark.parametrize("units", [2, 12, 500])
def test_critical_value_is_just_above_the_range_of_equal_normals(units):
    counts = np.zeros((1, 2, tukey.KINDS))
    counts[..., tukey.DIRECTIONS // 2] = units - 1
    exact = stats.studentized_range.ppf(0.95, units, np.inf) / np.sqrt(2)
    assert exact <= tukey.joint_critical(counts, np.array([units]), 6.5, 0.05) < exact + 0.07


def test_critical_values_hold_their_level_for_unequal_normals():
    sd, reach = np.geomspace(1, 100, 10), 5.5
    directions = (np.arctan2(sd, sd[:, None]) / (np.pi / 2) * tukey.DIRECTIONS).astype(int)
    counts = np.array([[np.bincount(np.delete(directions[i], i), minlength=tukey.KINDS)] * 2 for i in range(10)], float)
    values = np.random.default_rng(2).normal(0, sd, (100_000, 10))
    largest = (np.abs(values[:, :, None] - values[:, None]) / np.hypot.outer(sd, sd)).max(axis=2)
    assert 0.04 < np.mean(largest.max(axis=1) > tukey.joint_critical(counts, np.ones(10), reach, 0.05)) < 0.051
    own = np.mean(largest > tukey.own_criticals(counts, reach, 0.05), axis=0)
    assert np.all((own > 0.035) & (own < 0.051))


@pytest.mark.parametrize(("first", "second"), [(1, 1), (3, 15), (40, 25)])
def test_fisher_tables_bound_the_true_chance_of_rejection(first, second):
    x, y = np.mgrid[: first + 1, : second + 1]
    table, levels = fisher.p_value_table(first, second), np.array([1.1e-4, 0.011, 0.09])
    p_values = stats.hypergeom.sf(x - 1, first + second, first, x + y)
    np.testing.assert_allclose(table[x + y, x], p_values, rtol=1e-9)
    bounds = fisher.rejection_bounds(table, fisher.mass_envelope(first + second), levels)
    for angle in np.linspace(-np.pi / 4, np.pi / 4, 60):
        mass = stats.binom.pmf(x, first, rate_at(angle)) * stats.binom.pmf(y, second, rate_at(angle))
        true = np.array([mass[p_values <= level].sum() for level in levels])
        bound = bounds[:, fisher.cell_of(angle)]
        assert np.all((true <= bound + 1e-15) & (bound <= true + 0.1 * levels))
