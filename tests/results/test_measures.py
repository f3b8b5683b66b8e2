"""The measures of a rule, against their definitions and against arules."""

import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import words
from places import DATA, FIELD, PROJECT
from scipy import stats

import basketry as bk
from basketry.patterns.measures import ARULES_NAMES, MEASURES, Counts, measure, standardised_lift

REFERENCE = FIELD / "tables" / "arules_measures.csv"
#: These compare a rule with the others in the set, or are no measures.
NOT_FROM_COUNTS = {"lhs", "rhs", "boost", "improvement", "LIC", "redundant", "sig_default", "sig_bonf", "maximal"}


@pytest.mark.skipif(not REFERENCE.exists(), reason="The measures that arules computed are absent")
def test_every_measure_agrees_with_arules():
    theirs = pl.read_csv(REFERENCE, infer_schema_length=None)
    names = [name for name in theirs.columns if name not in NOT_FROM_COUNTS]
    rules = bk.mine_rules(DATA / "shop" / "groceries.csv", 0.001, min_confidence=0.5)
    row_of = {(frozenset(rule.antecedent), rule.consequent[0]): row for row, rule in enumerate(rules)}
    rows = [row_of[frozenset(map(str.strip, lhs.split("|"))), rhs.strip()] for lhs, rhs in theirs["lhs", "rhs"].rows()]
    ours = rules[rows].to_polars([*names, "fisher_p", "antecedent_count", "consequent_count"])

    # arules bounds this one by the support as it was typed, which is 9.835 baskets, and we by the 10 that it means.
    counts = Counts(*(ours[name].to_numpy() * 1.0 for name in ("count", "antecedent_count", "consequent_count")), 9835)
    assert ours["stdLift"].to_list() == pytest.approx(standardised_lift(counts, 10, 0.5))
    ours = ours.with_columns(stdLift=standardised_lift(counts, 9.835, 0.5))
    for name in names:
        defined = theirs[name].is_not_null()
        assert defined.mean() > 0.9
        assert ours[name].filter(defined).to_list() == pytest.approx(theirs[name].drop_nulls().to_list(), 1e-7), name
    assert (ours["fisher_p"] <= 0.01).equals(theirs["sig_default"])
    assert (ours["fisher_p"] * len(rules) <= 0.05).equals(theirs["sig_bonf"])


def textbook_measures(both, only_left, only_right, neither):
    n = both + only_left + only_right + neither
    xy, x, y = Fraction(both, n), Fraction(both + only_left, n), Fraction(both + only_right, n)
    table = [[both, only_left], [only_right, neither]]
    return {
        "support": xy,
        "confidence": xy / x,
        "lift": xy / x / y,
        "leverage": xy - x * y,
        "antecedent_support": x,
        "consequent_support": y,
        "representativity": 1,
        "conviction": (1 - y) / (1 - xy / x),
        "zhangs_metric": (xy - x * y) / max(xy * (1 - x), x * (y - xy)),
        "jaccard": xy / (x + y - xy),
        "certainty": (xy / x - y) / (1 - y),
        "kulczynski": (xy / x + xy / y) / 2,
        "cosine": xy / math.sqrt(x * y),
        "phi": (xy - x * y) / math.sqrt(x * y * (1 - x) * (1 - y)),
        "odds_ratio": Fraction(both * neither, only_left * only_right),
        "imbalance_ratio": abs(x - y) / (x + y - xy),
        "chi_squared": stats.chi2_contingency(table, correction=False).statistic,
        "fisher_p": stats.fisher_exact(table, alternative="greater").pvalue,
        "confidence_lower": stats.binomtest(both, both + only_left).proportion_ci(method="wilson").low,
    }


def measured(both, only_left, only_right, neither):
    columns = (np.array([float(n)]) for n in (both, both + only_left, both + only_right))
    counts = Counts(*columns, np.float64(both + only_left + only_right + neither))
    return {name: measure(name, counts)[0] for name in MEASURES}


@given(st.tuples(*[st.integers(1, 30) | st.integers(1, 30_000)] * 4))
def test_measures_match_their_textbook_forms(table):
    wanted = {name: float(value) for name, value in textbook_measures(*table).items()}
    found = measured(*table)
    assert found.pop("fisher_p") == pytest.approx(wanted.pop("fisher_p"), rel=1e-7, abs=1e-290)
    assert {name: found[name] for name in wanted} == pytest.approx(wanted, rel=1e-9, abs=1e-12)


def test_edge_values():
    certain, everywhere, never = measured(3, 0, 2, 5), measured(3, 0, 7, 0), measured(0, 0, 4, 6)
    assert [certain[name] for name in ("conviction", "odds_ratio", "certainty")] == [math.inf, math.inf, 1]
    assert [everywhere[name] for name in ("certainty", "phi", "chi_squared", "zhangs_metric", "fisher_p")] == [
        0,
        0,
        0,
        0,
        1,
    ]
    assert np.isnan([never[name] for name in ("confidence", "lift", "conviction", "odds_ratio")]).all()
    assert never["confidence_lower"] == pytest.approx(0)


@given(st.tuples(*[st.integers(1, 30) | st.integers(1, 30_000)] * 4))
def test_measures_match_their_definitions_on_either_side_of_independence(cells):
    n, (c, only_x, only_y, _) = sum(cells), cells
    table = np.reshape(cells, (2, 2)) / n
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    chance, given_row = np.outer(rows, columns), table / rows[:, None]
    odds, excess = table[0, 0] * table[1, 1] / table[0, 1] / table[1, 0], table[0, 0] - chance[0, 0]
    information = table * np.log(table / chance)
    ceiling = stats.hypergeom.ppf(0.99 - 1e-11, n, c + only_x, c + only_y)
    wanted = {
        "confidence_difference": given_row[0, 0] - given_row[1, 0],
        "gini": rows @ (given_row**2).sum(axis=1) - columns @ columns,
        "hyper_confidence": stats.hypergeom.cdf(c - 1, n, c + only_x, c + only_y),
        "hyper_lift": c / ceiling if ceiling else math.inf,
        "implication_index": (only_x - n * chance[0, 1]) / math.sqrt(n * chance[0, 1]),
        "j_measure": information[0].sum(),
        "kappa": (table.trace() - chance.trace()) / (1 - chance.trace()),
        "lambda": (table.max(axis=1).sum() - columns.max()) / (1 - columns.max()),
        "mutual_information": information.sum() / min(stats.entropy(rows), stats.entropy(columns)),
        "relative_linkage": abs(excess) / min((chance[:, ::-1] if excess > 0 else chance).diagonal()),
        "relative_risk": given_row[0, 0] / given_row[1, 0],
        "yule_q": (odds - 1) / (odds + 1),
        "yule_y": (odds**0.5 - 1) / (odds**0.5 + 1),
    }
    found = measured(*cells)
    assert {name: found[name] for name in wanted} == pytest.approx(wanted, rel=1e-7, abs=1e-9)


def test_empty_cells_give_the_limits():
    certain, never = measured(3, 0, 2, 5), measured(0, 0, 4, 6)
    assert [certain[name] for name in ("yule_q", "yule_y", "sebag", "relative_linkage")] == [1, 1, math.inf, 1]
    assert certain["j_measure"] == pytest.approx(0.3 * math.log(2))
    assert np.isnan([never[name] for name in ("hyper_lift", "mutual_information", "yule_q")]).all()


def test_either_spelling_serves_everywhere():
    rules = bk.mine_rules(words("ab*4 bc*3 c*2 d"), min_count=1)
    table = rules.to_polars(["hyperLift", "hyper_lift", "coverage", "antecedent_support"])
    assert table["hyperLift"].equals(table["hyper_lift"]) and table["coverage"].equals(table["antecedent_support"])
    assert list(rules.top(None, "fishersExactTest")) == list(rules.top(None, "fisher_p"))
    assert len(rules.filter(pl.col("coverage") > 0.5)) == 2


def test_the_manual_has_every_measure():
    page = (PROJECT / "docs" / "measures.md").read_text(encoding="utf-8")
    names = [*bk.mine_rules(words("ab"))._table.number_columns(), *ARULES_NAMES]
    assert [name for name in names if f"`{name}`" not in page] == []
