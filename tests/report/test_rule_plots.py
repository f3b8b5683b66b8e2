"""The graph and the grouped matrix, which draw rules of any length."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import small_baskets, words

import basketry as bk
from basketry.plots.grouped import cells_of

LONG = words("abc*5 abd*3 bcd*2 e*9")


def test_the_graph_links_each_rule_to_its_own_items():
    rules = bk.mine_rules(LONG, min_count=2, max_consequent_len=2)
    figure = rules.plot("graph", n=12)
    assert figure.layout.title.subtitle.text.startswith(f"The top 12 of {len(rules)} rules, by leverage")
    drawn = {height: ([], []) for height in np.round(figure.data[-1].y, 9)}
    for side, axis in enumerate([figure.layout.yaxis, figure.layout.yaxis2]):
        label_at = dict(zip(axis.tickvals, axis.ticktext, strict=True))
        for curve in np.reshape(figure.data[side].y, (np.isnan(figure.data[side].y).sum(), -1)):
            drawn[np.round(curve[-2], 9)][side].append(label_at[curve[0]])
    assert list(drawn.values()) == [rule[:2] for rule in rules.top(12)]
    assert list(figure.data[-1].marker.color) == [rule.lift for rule in rules.top(12)]


@given(small_baskets, st.integers(1, 9))
def test_each_rule_is_in_one_cell_whose_labels_are_true_of_it(baskets, n_groups):
    rules = bk.mine_rules(baskets, min_count=1, max_len=4).top(60)
    cells, rows = cells_of(rules._table, n_groups), list(rules)
    assert sorted(rule for cell in cells.rules for rule in cell) == list(range(len(rules)))
    assert len(cells.row_labels) == min(n_groups, len({rule.antecedent for rule in rows}))
    for cell, row, column in zip(cells.rules, cells.rows, cells.columns, strict=True):
        assert {rows[rule].consequent for rule in cell} == {(cells.column_labels[column],)}
        assert all(set(re.findall(r"\b[a-z]\b", cells.row_labels[row])) <= set(rows[rule].antecedent) for rule in cell)


def test_the_grouped_matrix_says_what_it_leaves_out():
    figure = bk.mine_rules([[item, item + 100] for item in range(20)], min_count=1).plot("grouped")
    assert figure.layout.title.subtitle.text.startswith("All 40 rules: the 15 with these consequents")


def test_without_pairs_the_plots_of_pairs_draw_the_longer_results():
    rules, itemsets = bk.mine_rules(LONG, min_count=2, min_len=3), bk.mine_itemsets(LONG, min_count=2, min_len=3)
    assert rules.plot("network").to_json() == rules.plot("graph").to_json()
    assert rules.plot("heatmap").to_json() == rules.plot("grouped").to_json()
    assert len(itemsets.plot("heatmap").data[-1].y) == 3
    with pytest.raises(bk.SettingError, match="not 'grouped'"):
        itemsets.plot("grouped")


@pytest.mark.parametrize("kind", ["graph", "grouped"])
def test_odd_rules_are_drawn_and_labels_stay_text(kind):
    rules = bk.mine_rules([["<b>x</b>", "$y$", "z"]] * 5, min_count=1)
    for odd in (rules, rules.rescore([["z"]]), rules.top(None, "length:asc, lift")):
        assert not re.search(r"<b>|\$", str(odd.plot(kind).to_dict()))
    assert rules[:0].plot(kind).layout.title.subtitle.text == "There are no rules to draw"
