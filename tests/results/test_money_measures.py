"""Sales and margins of itemsets and rules."""

import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import basketry as bk
from basketry.cli import main

MEASURES = ["sales", "margin", "basket_sales", "basket_margin"]
COSTS = {"a": 2, "b": 7, "c": 0, "d": 3, "e": None}
#: Each item of a basket has a quantity and a price.
some_baskets = st.lists(
    st.tuples(
        st.dictionaries(st.sampled_from("abcde"), st.tuples(st.integers(1, 3), st.integers(-3, 9)), min_size=1),
        st.integers(1, 3),
    ),
    min_size=1,
    max_size=12,
)
SHOP = [({"a": (2, 5), "b": (1, 6)}, 3), ({"a": (1, 5), "b": (1, 6), "d": (1, 9), "e": (1, 4)}, 1), ({"d": (1, 9)}, 1)]


def lines_of(baskets):
    rows = [
        (order, item, quantity, float(quantity * price), COSTS[item], weight)
        for order, (basket, weight) in enumerate(baskets)
        for item, (quantity, price) in basket.items()
    ]
    return pl.DataFrame(rows, ["order", "item", "quantity", "line_total", "unit_cost", "times"], orient="row")


def read(baskets):
    return bk.read(lines_of(baskets), cost="unit_cost", weight="times")


def by_definition(baskets, items):
    def sums(wanted):
        holders = [(basket, weight) for basket, weight in baskets if set(items) <= set(basket)]
        lines = [(item, weight * n, price) for basket, weight in holders for item, (n, price) in basket.items()]
        lines = [line for line in lines if line[0] in wanted]
        margins = [n * (price - COSTS[item]) for item, n, price in lines if COSTS[item] is not None]
        return sum(n * price for _, n, price in lines), sum(margins)

    sales, margin = sums(items)
    return (sales, None if "e" in items else margin, *sums(COSTS))


def check(results, baskets):
    table = results.to_polars(MEASURES)
    sets = table["items"] if "items" in table else table.select(pl.concat_list("antecedent", "consequent")).to_series()
    assert table[MEASURES].rows() == [by_definition(baskets, items) for items in sets.to_list()]


@settings(max_examples=40)
@given(baskets=some_baskets, copies=st.sampled_from([1, 20]))
def test_they_agree_with_their_definitions(baskets, copies):
    data = read(baskets * copies)
    check(bk.mine_itemsets(data, min_count=1), baskets * copies)
    check(bk.mine_rules(data, min_count=1, max_consequent_len=2), baskets * copies)
    by_margin = bk.mine_valuable(data, value="margin", min_value=-1e9, min_count=1).to_polars("margin")
    assert by_margin["value"].equals(by_margin["margin"])
    assert len(by_margin) == len(bk.mine_itemsets(data, min_count=1).filter(pl.col("margin").is_not_null()))


def test_they_follow_rules_to_other_baskets_and_into_unions():
    rules, later = bk.mine_rules(read(SHOP[:1]), min_count=1), SHOP[1:]
    check(rules.rescore(read(later)), later)
    check(bk.mine_rules(read(later), min_count=1) | rules, later)
    check(bk.mine_itemsets(read(later), min_count=2) | bk.mine_itemsets(read(SHOP), min_count=3), later)


@pytest.mark.parametrize("mine", [bk.mine_itemsets, bk.mine_rules])
def test_they_sort_filter_save_and_export(mine, tmp_path):
    found = mine(read(SHOP), min_count=1)
    margins = found.top(None, "margin").to_polars("margin")["margin"]
    assert margins.is_sorted(descending=True, nulls_last=True) and margins.null_count()
    assert len(found.filter(pl.col("margin") > 0)) == (margins > 0).sum()
    assert found.to_polars("all").columns[-4:] == MEASURES
    assert np.isnan(found.to_pandas("margin")["margin"]).sum() == margins.null_count()
    found.save(tmp_path / "found.parquet")
    for copy in (bk.load(tmp_path / "found.parquet"), pickle.loads(pickle.dumps(found))):
        check(copy.top(5, "basket_margin"), SHOP)
        check(copy[:2] | copy[1:], SHOP)


def test_an_error_says_what_is_lacking(tmp_path):
    lines = lines_of(SHOP)
    with pytest.raises(bk.SettingError, match=r"mined without prices.*basketry\.read"):
        bk.mine_rules(lines, min_count=1).top(by="sales")
    uncosted = bk.mine_itemsets(bk.read(lines, cost=False), min_count=1)
    with pytest.raises(bk.SettingError, match="cost="):
        uncosted.top(by="margin")
    uncosted.save(tmp_path / "sets.parquet")
    with pytest.raises(bk.SettingError, match="saved without margin"):
        bk.load(tmp_path / "sets.parquet").top(by="margin")
    mixed = bk.read(
        lines.with_columns(currency=pl.when(pl.col("order") > 0).then(pl.lit("EUR")).otherwise(pl.lit("USD")))
    )
    assert "sales" not in bk.mine_rules(mixed, min_count=1).to_polars("all")
    with pytest.raises(bk.SettingError, match="cannot be added up"):
        bk.mine_rules(mixed, min_count=1).top(by="sales")


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        ("itemsets --min-count 1 --by margin:asc", {"items": '["b"]', "margin": -4}),
        ("rules --min-count 4 --measures sales,basket_margin", {"sales": 59, "basket_margin": 23}),
        ("valuable --value margin --min-count 4 --min-len 2", {"count": 4, "value": 17}),
    ],
)
def test_the_commands_read_money_when_it_is_asked_for(arguments, wanted, tmp_path, capsys):
    lines_of(SHOP).write_csv(tmp_path / "lines.csv")
    main([*arguments.split(), str(tmp_path / "lines.csv"), "--weight", "times"])
    first = pl.read_csv(capsys.readouterr().out.encode()).row(0, named=True)
    assert {name: first[name] for name in wanted} == wanted
