"""Indexing, sorting, set operations, and tables that can be joined."""

import io
import pickle

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import rules_as_dict, small_baskets, words

import basketry as bk
from basketry.cli import main

SHOP = words("abc*4 ab*3 bc*2 cd*3 d")


def counts_of(results):
    return {tuple(map(frozenset, row[: len(results._table.label_columns)])): row.count for row in results}


def reloaded(results):
    return pickle.loads(pickle.dumps(results))


@pytest.mark.parametrize("mine", [bk.mine_itemsets, bk.mine_rules])
def test_rows_and_slices_are_those_of_the_table(mine):
    found = mine(SHOP, min_count=2)
    table = found.to_polars()
    assert list(found) == table.rows() == pl.DataFrame(found).rows()
    assert list(pd.DataFrame(found)) == table.columns
    assert [found[0], found[np.int64(2)], found[-1]] == [table.row(0), table.row(2), table.row(-1)]
    assert found[1]._asdict() == table.row(1, named=True)
    assert found[1].count == table["count"][1]
    assert reloaded(found[1]) == found[1]
    assert len(set(found)) == len(found)
    for index in (slice(1, 4), slice(None, None, -2), slice(50, 60), [3, -1, 0], []):
        assert found[index].to_polars().rows() == table[index].rows()
    assert list(found[table["count"] > 4]) == list(found.filter(pl.col("count") > 4))


def test_iteration_goes_past_one_batch_and_has_the_columns_of_significant_rules():
    assert len(set(bk.mine_itemsets([range(14)], min_count=1))) == 2**14 - 1
    rule = bk.mine_rules(words("ab*40 cd*40"), min_count=2).significant()[0]
    assert (rule.antecedent, rule.consequent, rule.adjusted_lift) == (["a"], ["b"], 2)


@pytest.mark.parametrize(
    ("index", "error", "message"),
    [
        (99, IndexError, "no position 99 among 9 itemsets"),
        (-10, IndexError, "no position -10"),
        ([True], bk.SettingError, "1 value, and must have 9"),
        ([0, -9], bk.SettingError, "twice"),
        ("count", bk.SettingError, "chosen by whole positions"),
        (slice(0.5), bk.SettingError, "whole positions"),
        (True, bk.SettingError, "whole positions"),
        (pl.col("count") > 1, bk.SettingError, "filter"),
    ],
)
def test_bad_indexes(index, error, message):
    with pytest.raises(error, match=message):
        bk.mine_itemsets(SHOP, min_count=2)[index]


@pytest.mark.parametrize("call", [bk.read, bk.mine_itemsets, bk.mine_rules])
def test_rules_are_not_taken_for_baskets(call):
    with pytest.raises(bk.InputError, match="holds mined itemsets or rules"):
        call(bk.mine_rules(SHOP, min_count=2))


@given(small_baskets, small_baskets, st.booleans(), st.integers(1, 3), st.booleans())
def test_set_operations_match_by_label_and_count_on_the_left(first, second, rules, min_count, same):
    def mine(baskets, min_count):
        if rules:
            return bk.mine_rules(baskets, min_count=min_count, max_len=3, max_consequent_len=2)
        return bk.mine_itemsets(baskets, min_count=min_count, max_len=3)

    baskets = bk.read(first)
    left, right = mine(baskets, min_count)[::2], mine(baskets if same else second, 2)
    ours, theirs = counts_of(left), counts_of(right)
    assert list(counts_of(left & right).items()) == [pair for pair in ours.items() if pair[0] in theirs]
    assert list(counts_of(left - right).items()) == [pair for pair in ours.items() if pair[0] not in theirs]
    assert (left == right) == (ours.keys() == theirs.keys()) != (left != right)
    assert [row in left for row in right[:5]] == [key in ours for key in list(theirs)[:5]]

    united = left | right
    assert list(counts_of(united).items()) == [
        (sides, oracle.count(first, frozenset().union(*sides))) for sides in ours | theirs
    ]
    assert united == right | left
    assert united.n_baskets == len(first)
    assert all(row[0] == sorted(row[0]) for row in united)
    if rules:
        for sides, (_, *side_counts) in rules_as_dict(united).items():
            assert side_counts == [oracle.count(first, side) for side in sides]


def test_membership_and_what_cannot_be_compared():
    itemsets, rules = bk.mine_itemsets(SHOP, min_count=2), bk.mine_rules(SHOP, min_count=2)
    assert [each in itemsets for each in ("a", {"b", "a"}, ["a", "d"], "z", [], rules[0])] == [True] * 2 + [False] * 4
    assert [each in rules for each in [(["b", "a"], "c"), ("a", "d"), itemsets[0]]] == [True, False, False]
    assert rules != itemsets
    assert rules == rules.top(None, "lift") == reloaded(rules)
    assert not rules - rules
    with pytest.raises(TypeError, match="Rules on both sides, not Rules and Itemsets"):
        rules | itemsets
    with pytest.raises(TypeError, match="two sides"):
        assert "a" in rules


def named(pairs):
    lines = pl.DataFrame([(order, *pair) for order in (1, 2) for pair in pairs], ["order", "sku", "name"], orient="row")
    return bk.mine_itemsets(bk.read(lines, basket="order", item="sku", label="name"), min_count=1, max_len=1)


def test_labels_match_across_types_spellings_and_renamings(tmp_path):
    numbers, texts = (bk.mine_itemsets([items], min_count=1) for items in ([9, 10], ["9", "10", "x"]))
    assert numbers & texts == numbers
    assert {tuple(row.items): row.count for row in (numbers | texts)[:3]} == {("10",): 1, ("9",): 1, ("10", "9"): 1}

    (tmp_path / "a.csv").write_text("Tea,Jam,Egg\nTea,Jam\n")
    spelt = bk.mine_itemsets(bk.read(tmp_path / "a.csv", layout="lists"), min_count=2)
    assert spelt == bk.mine_itemsets([["tea", "JAM"]], min_count=1) == spelt

    old, new = named([("s1", "Mug"), ("s2", "Pot")]), named([("s1", "Cup"), ("s3", "Mug"), ("s2", "Pot")])
    assert [row.items for row in new - old] == [["Mug"]]
    (old | new).top(None).save(tmp_path / "both.parquet")
    both = bk.load(tmp_path / "both.parquet")
    assert [row[:2] for row in both] == [(["Mug"], 2), (["Pot"], 2), (["Mug (s3)"], 0)]
    assert both.to_polars(ids=True)["items"].to_list() == [["s1"], ["s2"], ["s3"]]
    assert old == bk.mine_itemsets([["Mug"], ["Pot"]], min_count=1) == old


def test_a_union_of_parts_of_one_search_keeps_every_verdict(sample):
    mined = bk.mine_rules(sample, min_count=15).top(None)
    for whole in (mined, reloaded(mined), mined.rescore(bk.read(sample)[:900])):
        united = whole[:300] | whole[200:]
        assert united.summary() == whole.summary()
        assert united.to_polars(["adjusted_p", "simpler_confidence"]).equals(
            whole.to_polars(["adjusted_p", "simpler_confidence"])
        )


def test_a_union_of_two_searches_is_corrected_for_both(sample):
    tea, pairs = bk.mine_rules(sample, min_count=15, consequent="Tea"), bk.mine_rules(sample, min_count=15, max_len=2)
    wide = bk.mine_rules(sample, min_count=15)
    for united in (tea | pairs, reloaded(tea) | reloaded(pairs)):
        assert "a union" in united.summary()
        found, wanted = (each.top(None).to_polars("adjusted_p")["adjusted_p"] for each in (united, wide & united))
        assert found.to_list() == pytest.approx(wanted.to_list())
        assert united.significant() == wide.significant() & united


def test_a_union_across_data_is_tested_saved_and_mined_on_the_left(tmp_path):
    first, second = words("ab*60 cd*60 e*30"), words("ab*60 ce*60 xy*60")
    united = bk.mine_rules(first, min_count=5) | bk.mine_rules(second, min_count=5)
    assert united.summary() == "8 rules in 150 baskets, a union counted on its left side"
    united.save(tmp_path / "rules.parquet")
    for rules in (united, bk.load(tmp_path / "rules.parquet")):
        assert rules.significant() == bk.mine_rules(first, min_count=5)
    assert [rule.count for rule in united.rescore(second).involving("x")] == [60, 60]

    itemsets = bk.mine_itemsets(first, min_count=100) | bk.mine_itemsets(second, min_count=5)
    rules = bk.mine_rules(itemsets)
    assert rules_as_dict(rules) == oracle.rules(words("ab*60"), 1)
    assert rules.summary().endswith("from selected itemsets")
    assert rules.significant() == rules


@pytest.mark.parametrize("mine", [bk.mine_itemsets, bk.mine_rules])
def test_without_baskets_a_union_across_data_is_refused(mine):
    first, swapped = (mine(words(text), min_count=1) for text in ("ab*2 cd*2 ac bd", "ab cd ad*2 bc*2"))
    assert len(reloaded(first) & swapped) == len(first & swapped) > 0
    with pytest.raises(bk.SettingError, match="different data"):
        reloaded(first) | swapped


@given(small_baskets, st.permutations(["count", "lift", "length", "consequent"]), st.data())
def test_top_by_several_keys(baskets, keys, data):
    ascending = data.draw(st.lists(st.booleans(), min_size=3, max_size=3))
    rules, n = bk.mine_rules(baskets, min_count=1, max_len=3), data.draw(st.none() | st.integers(0, 9))
    rows = sorted(rules.to_polars("length").rows(named=True), key=lambda row: (row["antecedent"], row["consequent"]))
    for key, up in zip(keys[2::-1], ascending[::-1], strict=True):
        rows.sort(key=lambda row, key=key: row[key], reverse=not up)
    best = rules.top(n, keys[:3], ascending=ascending)
    assert best.to_polars("length").rows(named=True) == rows[:n]
    assert list(rules.top(n, best._table.sorted_by)) == list(best)


def test_nan_is_last_either_way_and_bad_keys_are_refused():
    rules = bk.mine_rules(words("ab*2 cd*2"), min_count=2).rescore(words("ab a c*0 e"))
    for ascending, wanted in [(True, ["a", "b"]), (False, ["b", "a"])]:
        assert [rule.antecedent[0] for rule in rules.top(2, "conviction", ascending=ascending)] == wanted
    for options, message in [
        ({"by": ["lift", 3]}, "a list of them"),
        ({"by": ["lift", "cont"]}, "Did you mean 'count'"),
        ({"by": "lift:up"}, '":asc" or ":desc"'),
        ({"by": "lift", "ascending": "yes"}, "ascending is True"),
        ({"by": "lift", "ascending": [True, False]}, "one of them for each"),
    ]:
        with pytest.raises(bk.SettingError, match=message):
            rules.top(**options)


def test_the_command_sorts_by_several_keys_and_shows_them(sample, capsys):
    main(["rules", str(sample), "--min-count", "30", "--by", "length:asc,hyperLift", "--measures", "coverage"])
    table = pl.read_csv(io.StringIO(capsys.readouterr().out))
    assert table.columns[-3:] == ["coverage", "length", "hyperLift"]
    assert table.equals(table.sort("length", "hyperLift", descending=[False, True], maintain_order=True))


def test_tables_from_two_data_sets_join():
    first, second = (bk.mine_rules(words(text), min_count=2) for text in ("abc*2 cd*2", "0b*2 bc*3"))
    sides = ["antecedent", "consequent"]
    wanted = [(["b"], ["c"], 2, 3), (["c"], ["b"], 2, 3)]
    joined = first.to_polars().join(second.to_polars(), on=sides).sort(sides)
    assert joined.select(*sides, "count", "count_right").rows() == wanted
    assert len(pl.concat([first.to_polars(), second.to_polars()])) == len(first) + len(second)
    merged = first.to_pandas().merge(second.to_pandas(), on=sides, sort=True)
    assert list(merged[[*sides, "count_x", "count_y"]].itertuples(index=False, name=None)) == wanted
    assert len(first.to_pandas().merge(second.to_pandas(), on=sides, how="outer")) == len(first | second)


def test_pandas_cells_are_keys_that_equal_lists():
    rules = bk.mine_rules(words("abc*2 cd*2"), min_count=2)
    table = rules.to_pandas()
    assert table.groupby("consequent").size().to_dict() == {("a",): 3, ("b",): 3, ("c",): 4, ("d",): 1}
    assert len(table.groupby(["antecedent", "consequent"])) == len(table.drop_duplicates()) == len(table)
    assert table["antecedent"].isin([("a", "b")]).sum() == 1
    assert len(table.merge(pd.DataFrame({"consequent": [("d",)]}))) == 1
    assert table["antecedent"].tolist() == rules.to_polars()["antecedent"].to_list()
    assert "\"['a', 'b']\"" in table.to_csv()
    assert pl.from_pandas(reloaded(table)).rows() == rules.to_polars().rows()
