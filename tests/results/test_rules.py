"""Rules, and the ways to prune them."""

import dataclasses
import math
import random
from fractions import Fraction

import oracle
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import rules_as_dict, small_baskets, words
from scipy import stats

import basketry as bk
from basketry.data.basket_data import with_catalogue

confidences = st.sampled_from([0, 0.2, 0.5, 2 / 3, 0.8, 1])
consequent_lengths = st.sampled_from([1, 2, None])


def sides(data, baskets):
    known = sorted({item for basket in baskets for item in basket})
    return {side: data.draw(st.none() | st.sets(st.sampled_from(known))) for side in ("antecedent", "consequent")}


@given(
    small_baskets,
    st.integers(1, 4),
    confidences,
    st.sampled_from([None, 1, 1.5]),
    st.none() | st.integers(2, 4),
    consequent_lengths,
    st.data(),
)
def test_rules_under_every_setting(baskets, min_count, min_confidence, min_lift, max_len, max_consequent_len, data):
    options = {
        "min_confidence": min_confidence,
        "min_lift": min_lift,
        "max_len": max_len,
        "max_consequent_len": max_consequent_len,
    }
    options |= sides(data, baskets)
    wanted = oracle.rules(baskets, min_count, **options)
    assert rules_as_dict(bk.mine_rules(baskets, min_count=min_count, **options)) == wanted
    assert (
        rules_as_dict(bk.mine_rules(bk.mine_itemsets(baskets, min_count=1), min_count=min_count, **options)) == wanted
    )


@pytest.mark.parametrize("seed", range(3))
def test_constraints_among_many_items(seed):
    baskets = oracle.random_baskets(seed, 400, 90, 4)
    for options in (
        {"consequent": [3, 70]},
        {"antecedent": range(20)},
        {"antecedent": range(70), "consequent": range(60, 90)},
    ):
        mined = [bk.mine_rules(baskets, min_count=2, max_consequent_len=2, n_jobs=n, **options) for n in (1, 3)]
        assert rules_as_dict(mined[0]) == oracle.rules(baskets, 2, max_consequent_len=2, **options)
        assert mined[0].to_polars().equals(mined[1].to_polars())


def test_constraints_narrow_the_search_itself():
    baskets = [list(range(60))] * 2 + [[1, 2, 99]] * 2
    with pytest.raises(bk.TooManyResults, match="fits"):
        bk.mine_rules(baskets, min_count=2)
    assert len(bk.mine_rules(baskets, min_count=2, consequent=99)) == 3
    assert len(bk.mine_rules(baskets, min_count=2, antecedent=[5, 6])) == 59 + 59 + 58


def test_an_explosion_of_rules_from_few_itemsets_is_refused():
    with pytest.raises(bk.TooManyResults, match="rules at min_count=2"):
        bk.mine_rules([list(range(16))] * 2, min_count=2, max_consequent_len=None, max_memory="50 MB")


@given(small_baskets, st.integers(1, 40), confidences, st.none() | st.integers(1, 2))
def test_top_chooses_the_highest_count_that_gives_enough(baskets, top, min_confidence, floor):
    counts = sorted((counts[0] for counts in oracle.rules(baskets, floor or 5, min_confidence).values()), reverse=True)
    found = bk.mine_rules(baskets, min_count=floor, top=top, min_confidence=min_confidence)
    assert found.min_count == (counts[top - 1] if len(counts) >= top else floor or 5)
    assert rules_as_dict(found) == oracle.rules(baskets, found.min_count, min_confidence)


def test_known_traps():
    on_the_threshold = bk.mine_rules(words("pq*4 p r"), min_count=1, min_confidence=0.8).to_polars()
    assert sorted(on_the_threshold["confidence"]) == [0.8, 1]

    any_length = rules_as_dict(bk.mine_rules(words("tm*2 ts*2 tms m"), min_count=1, max_consequent_len=None))
    assert len(any_length) == 12
    assert any_length[frozenset("t"), frozenset("ms")] == (1, 5, 1)

    tied = bk.mine_rules(words("xz*2 xyz*2 y w"), min_count=2, min_confidence=0.9)
    assert (frozenset("xy"), frozenset("z")) in rules_as_dict(tied).keys() - rules_as_dict(tied.non_redundant()).keys()

    rule = bk.mine_rules(words("ab a*2 c*46"), min_count=1, antecedent="a").to_polars(["odds_ratio"])
    assert rule.select("lift", "odds_ratio").row(0) == (49 / 3, math.inf)


def test_nothing_frequent_is_an_empty_table():
    none = bk.mine_rules(words("a b c d"), 0.5)
    usual = ["antecedent", "consequent", "count", "support", "confidence", "lift", "leverage"]
    assert none.significant().non_redundant().rescore(words("ab")).top(3).to_polars().columns == [
        *usual,
        "adjusted_lift",
    ]
    assert len(none.to_polars("all")) == len(none.recommend([["a"]])) == 0


@pytest.mark.parametrize("cut", [{"kind": "closed"}, {"kind": "generators"}, {"min_len": 2}, {"containing": "a"}, {}])
def test_itemsets_without_their_subsets_are_refused(cut):
    itemsets = bk.mine_itemsets(words("abc*2 ab c"), min_count=1, **cut)
    with pytest.raises(bk.BasketryError, match="Pass the baskets"):
        bk.mine_rules(itemsets if cut else itemsets.filter(pl.col("count") < 3))


def test_rules_below_the_threshold_of_their_itemsets_are_refused():
    with pytest.raises(bk.BasketryError, match="mined at min_count=2"):
        bk.mine_rules(bk.mine_itemsets(words("ab*2"), min_count=2), min_count=1)


def test_rules_from_cut_itemsets_say_so_or_are_refused():
    pairs = bk.mine_itemsets(words("abc*3 ab*2 d"), min_count=1, max_len=2)
    assert bk.mine_rules(pairs).summary().endswith("max_len=2, min_confidence=0.2")
    assert bk.mine_rules(pairs.top(3)).summary().endswith("from selected itemsets")
    with pytest.raises(bk.BasketryError, match="mined with max_len=2"):
        bk.mine_rules(pairs, max_len=3)


def is_redundant(baskets, left, right):
    def confidence(items):
        return Fraction(oracle.count(baskets, items | right), max(1, oracle.count(baskets, items)))

    applies = oracle.count(baskets, left) > 0
    return applies and any(
        confidence(simpler) >= confidence(left) for simpler in oracle.subsets(left) if simpler != left
    )


def worst_p(baskets, left, right):
    def p_value(context):
        total, first, second, both = (
            oracle.count(baskets, items) for items in (context, left, context | right, left | right)
        )
        return stats.hypergeom.sf(both - 1, total, first, second) if total else 1

    return max(p_value(context) for context in [frozenset(), *(left - {item} for item in left)])


@given(small_baskets, consequent_lengths, st.data())
def test_non_redundant(baskets, max_consequent_len, data):
    mined = bk.mine_rules(
        baskets, min_count=2, max_len=5, max_consequent_len=max_consequent_len, **sides(data, baskets)
    )
    wanted = {rule for rule in rules_as_dict(mined) if not is_redundant(baskets, *rule)}
    assert set(rules_as_dict(mined.non_redundant())) == wanted


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_len": 3},
        {"max_consequent_len": 2},
        {"antecedent": "abc", "consequent": "cde", "max_consequent_len": 2},
    ],
)
def test_significance_corrects_each_length_for_the_space_searched(options):
    options = {name: list(value) if isinstance(value, str) else value for name, value in options.items()}
    baskets = words("abcd*25 ab*9 ac*14 bc*11 a*20 b*25 c*5 d*9 e*40 de*3 abcde*2 f")
    space = oracle.rules([list("abcde")], 1, 0, **options)
    found = bk.mine_rules(baskets, min_count=2, min_confidence=0, **options)
    for left, right, adjusted in found.to_polars("independence_p")["antecedent", "consequent", "independence_p"].rows():
        length = len(left) + len(right)
        n_rules = sum(len(rule[0]) + len(rule[1]) == length for rule in space)
        share = 1 / (length * (length - 1)) / (1 - 1 / options.get("max_len", math.inf))
        assert adjusted == pytest.approx(min(1, worst_p(baskets, frozenset(left), frozenset(right)) * n_rules / share))
    assert (
        0
        < len(found.significant(baseline="independence"))
        == len(found.filter(pl.col("independence_p") <= 0.05))
        < len(found)
    )
    assert len(found.significant()) == len(found.filter(pl.col("adjusted_p") <= 0.05))


@given(small_baskets, small_baskets)
def test_rescore(first, second):
    second = [*second * 3, list("abcdefgh")[:: len(second)], max(first, key=len)[:1]]
    mined = bk.mine_rules(first, min_count=2, max_len=3, max_consequent_len=2).top(12)
    rescored = mined.rescore(second)
    wanted = {
        (left, right): tuple(oracle.count(second, items) for items in (left | right, left, right))
        for left, right in rules_as_dict(mined)
    }
    assert list(rules_as_dict(rescored).items()) == list(wanted.items())
    assert rescored.n_baskets == len(second)
    assert set(rules_as_dict(rescored.non_redundant())) == {rule for rule in wanted if not is_redundant(second, *rule)}
    adjusted = [min(1, worst_p(second, *rule) * len(wanted)) for rule in wanted]
    assert rescored.to_polars("independence_p")["independence_p"].to_list() == pytest.approx(adjusted)


def with_planted_rules(seed):
    chance = random.Random(seed)
    baskets = [{item for item in "abcdefghij" if chance.random() < 0.25} for _ in range(4000)]
    for basket in baskets:
        basket |= {"x"} if "a" in basket and chance.random() < 0.6 else set()
        basket |= {"y"} if chance.random() < (0.8 if {"b", "c"} <= basket else 0.1) else set()
    return baskets


def test_planted_rules_are_found_and_their_diluted_forms_are_not():
    found = set(rules_as_dict(bk.mine_rules(with_planted_rules(0), min_count=10).significant()))
    assert {(frozenset("a"), frozenset("x")), (frozenset("bc"), frozenset("y"))} <= found
    assert all(left | right <= set("ax") or left | right <= set("bcy") for left, right in found)


@pytest.mark.parametrize("prune", ["significant", "non_redundant"])
def test_a_verdict_does_not_depend_on_earlier_filters_or_on_saving(tmp_path, prune):
    mined, long = bk.mine_rules(with_planted_rules(1), min_count=10), pl.col("length") > 2
    wanted = getattr(mined.top(None), prune)().filter(long).to_polars()
    mined.top(None).filter(long).save(tmp_path / "rules.parquet")
    assert len(wanted) > 0
    assert getattr(mined.top(None).filter(long), prune)().to_polars().equals(wanted)
    assert getattr(bk.load(tmp_path / "rules.parquet"), prune)().to_polars().equals(wanted)


def test_selecting_rules():
    mined = bk.mine_rules(words("ab*4 bc*3 c*2 d"), min_count=1)
    assert set(rules_as_dict(mined.involving("a"))) == {
        (frozenset("a"), frozenset("b")),
        (frozenset("b"), frozenset("a")),
    }
    assert mined.top(1).to_polars().row(0)[:2] == (["a"], ["b"])
    assert mined.top(1, by="fisher_p").to_polars("fisher_p")["fisher_p"][0] == mined.to_polars("all")["fisher_p"].min()
    assert len(mined.filter(pl.col("jaccard") > 0.5)) == 2
    with pytest.raises(bk.BasketryError, match="Did you mean 'cosine'"):
        mined.to_polars(["cosin"])


def with_categories(baskets, level, category_of):
    plain = bk.read(baskets)
    categories = {level: pl.Series([category_of(label) for label in plain._data.catalogue.labels], dtype=pl.String)}
    return bk.Baskets(with_catalogue(plain._data, dataclasses.replace(plain._data.catalogue, categories=categories)))


@given(small_baskets, st.sampled_from([1, 2, None]), st.integers(1, 4), st.integers(1, 6))
def test_across_and_min_len_hold_before_top_chooses(baskets, max_consequent_len, min_len, top):
    aisle = {"a": "x", "b": "x", "c": "x", "d": "y", "e": "y"}
    known = with_categories(baskets, "aisle", aisle.get)
    wanted = {
        (left, right): counts
        for (left, right), counts in oracle.rules(baskets, 1, max_len=5, max_consequent_len=max_consequent_len).items()
        if len(left | right) >= min_len
        and {aisle.get(item, item) for item in left}.isdisjoint(aisle.get(item, item) for item in right)
    }
    options = {"min_count": 1, "min_len": min_len, "max_len": 5, "max_consequent_len": max_consequent_len}
    assert rules_as_dict(bk.mine_rules(known, across="Aisle", **options)) == wanted
    counts = sorted((count for count, *_ in wanted.values()), reverse=True)
    assert bk.mine_rules(known, across="aisle", top=top, **options).min_count == (counts[top - 1 :] or [1])[0]


def test_a_target_and_columns_in_constraints():
    rows = [["age=old", "sex=f", "pay=high"]] * 3 + [["age=young", "sex=f", "pay=low"]] * 2
    table = with_categories(rows, "column", lambda label: label.partition("=")[0])
    wanted = oracle.rules(rows, 1, consequent=["pay=high", "pay=low"])
    assert rules_as_dict(bk.mine_rules(table, min_count=1, target="Pay")) == wanted
    assert rules_as_dict(bk.mine_rules(table, min_count=1, consequent="pay")) == wanted
    assert len(bk.mine_rules(table, min_count=1, target="pay", antecedent="age").involving("age")) == 2
    assert table.without("age").labels == ["pay=high", "pay=low", "sex=f"]
    for data, options, message in [
        (table, {"target": "wage"}, 'Its columns: "age", "pay", "sex"'),
        (table, {"target": "pay", "consequent": "sex"}, "only values of"),
        (rows, {"target": "pay"}, 'layout="table"'),
        (rows, {"across": "aisle"}, "category= or products="),
    ]:
        with pytest.raises(bk.SettingError, match=message):
            bk.mine_rules(data, **options)
