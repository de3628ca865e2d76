"""What the rankings found, in sentences that both the answer and the ranking section use."""

import pandas as pd

from cohortwise.report.results import Results
from cohortwise.report.wording import counted, listed

_LIKELY = 0.8


def level(results: Results) -> str:
    return f"{100 * (1 - results.settings['alpha']):g}%"


def league_table(results: Results, model: str) -> pd.DataFrame:
    """A model's ranks on its first basis, from the best mean rank down."""
    ranks = results.of("bayesian_ranks", model)
    return ranks[ranks["basis"] == ranks["basis"].iloc[0]].sort_values("rank_mean", kind="stable")


def model_finding(results: Results, model: str) -> str:
    league, words = league_table(results, model), results.words
    ranks = results.named(league)
    top, sentences = ranks["top"].iloc[0], []
    for column, end in (("p_top", "best"), ("p_bottom", "worst")):
        likely = ranks[ranks[column] >= _LIKELY].sort_values(column, ascending=False, kind="stable")["unit"]
        who = f"{listed(likely, 10)} {'has' if len(likely) == 1 else 'have'}" if len(likely) else f"No {words.unit} has"
        sentences.append(
            f"{who} at least an {_LIKELY:.0%} chance of being {f'among the {top} {end}' if top > 1 else f'the {end}'}."
        )
    singled_out = ranks[["p_top", "p_bottom"]].max(axis=1) >= _LIKELY
    if len(doubtful := ranks["unit"][singled_out & league["unit"].isin(results["flags"]["unit"])]):
        sentences.append(
            f"Some rows of {listed(doubtful, 10)} are flagged as possible reporting artefacts, so check those first."
        )
    width = (ranks["rank_upper"] - ranks["rank_lower"] + 1).median()
    return " ".join(
        [*sentences, f"A typical {level(results)} interval spans {width:,.0f} of the {len(ranks):,} ranks."]
    )


def exact_finding(results: Results) -> str | None:
    ranks, words = results["frequentist_ranks"].query("method == 'exact'"), results.words
    if ranks.empty:
        return None
    pairs, top, contenders = len(ranks) * (len(ranks) - 1) // 2, ranks["top"].iloc[0], ranks["may_be_top"].sum()
    place = f"among the {top} best" if top > 1 else "the best"
    return (
        f"The exact method settles the order of {ranks['pairs_resolved'].iloc[0]:,} of the {counted(pairs, 'pair')} "
        f"of {words.units}, "
        f"and {'any' if contenders == len(ranks) else f'{contenders:,}'} of the {len(ranks):,} could be {place}."
    )
