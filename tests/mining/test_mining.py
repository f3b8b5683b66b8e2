"""Thresholds, `top`, limits and errors of `mine_itemsets`, and the cases on which other miners have failed."""

import copy
import re

import oracle
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import as_dict, small_baskets, words

import basketry as bk
from basketry._util.resources import memory_limit
from basketry.mining.kinds import KINDS
from basketry.mining.thresholds import count_for_support

LONG_BASKETS = [list(range(40))] * 2


def spelled(itemsets):
    return " ".join(sorted(f"{''.join(sorted(items))}:{n}" for items, n in as_dict(itemsets).items()))


@pytest.mark.parametrize(
    ("baskets", "options", "wanted"),
    [
        ("pq*7 p*2 qr*3 r*38", {"min_support": 0.14}, "p:9 pq:7 q:10 r:41"),
        ("xxy xy yyy z", {"min_count": 2}, "x:2 xy:2 y:3"),
        ("ab abc ac abd a", {"min_count": 2}, "a:5 ab:3 ac:2 b:3 c:2"),
        ("ab abc ac abd a", {"min_count": 2, "kind": "closed"}, "a:5 ab:3 ac:2"),
        ("vwxyz vwx v", {"min_count": 1, "kind": "closed"}, "v:3 vwx:2 vwxyz:1"),
        ("pq*2 pr r*3 q", {"min_count": 1, "kind": "maximal"}, "pq:2 pr:1"),
        ("ab*3 a bc*2 c", {"min_count": 2, "kind": "maximal"}, "ab:3 bc:2"),
    ],
)
def test_known_traps(baskets, options, wanted):
    assert spelled(bk.mine_itemsets(words(baskets), **options)) == wanted


def test_a_single_path_gives_every_subset():
    assert len(bk.mine_itemsets(words("vwxyz vwx v"), min_count=1)) == 31


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("baskets", [words("a b c d"), [[], []]])
def test_nothing_frequent_is_an_empty_table(kind, baskets):
    found = bk.mine_itemsets(baskets, 0.5, kind=kind)
    assert found.to_polars().columns == list(found.to_pandas()) == ["items", "count", "support"]
    assert len(found) == len(found.top(3)) == bk.count_itemsets(baskets, 0.5) == 0
    assert repr(found).startswith("0 ")


def test_one_long_basket():
    assert bk.count_itemsets(LONG_BASKETS, min_count=2) == 2**40 - 1
    assert bk.count_itemsets([list(range(300))], min_count=1) == 2**300 - 1
    assert len(bk.mine_itemsets(LONG_BASKETS, min_count=2, max_len=2)) == 820
    assert len(bk.mine_itemsets(LONG_BASKETS, min_count=2, min_len=39)) == 41
    for kind in ("closed", "maximal"):
        assert as_dict(bk.mine_itemsets(LONG_BASKETS, min_count=2, kind=kind)) == {frozenset(range(40)): 2}
        assert len(bk.mine_itemsets([list(range(900))] * 2, min_count=2, kind=kind, max_len=5)) == 0
    with pytest.raises(bk.TooManyResults, match="max_len=3 fits, and gives 10,700"):
        bk.mine_itemsets(LONG_BASKETS, min_count=2)


def test_min_len_prunes_the_search():
    all_but_one = [[item for item in range(60) if item != left_out] for left_out in range(60)]
    assert len(bk.mine_itemsets(all_but_one, min_count=1, min_len=59)) == 60


def test_large_integer_ids_stay_integers():
    found = bk.mine_itemsets([[70001, 5000000000]] * 2 + [[70001], [12]], min_count=2)
    assert found.top().to_polars()["items"].to_list() == [[70001], [70001, 5000000000], [5000000000]]


def test_pairs_among_very_many_products():
    baskets = [[item, item + 1, item + 2] for item in range(60_000)]
    assert len(bk.mine_itemsets(baskets, min_count=2, min_len=2, max_len=2, max_memory="20 MB")) == 59_999


@given(st.integers(1, 10**12), st.floats(0, 1, exclude_min=True))
def test_a_support_is_the_smallest_count_that_meets_it(n_baskets, support):
    count = count_for_support(support, n_baskets)
    assert count / n_baskets >= support > (count - 1) / n_baskets


@pytest.mark.parametrize("kind", KINDS)
@given(small_baskets, st.integers(1, 25), st.none() | st.integers(1, 3))
def test_top_chooses_the_highest_count_that_gives_enough(kind, baskets, top, floor):
    def at(count):
        return oracle.of_kind(oracle.frequent(baskets, count), kind, len(baskets))

    enough = [
        count for count in range(floor or 2, len(baskets) + 1) if sum(len(items) > 1 for items in at(count)) >= top
    ]
    found = bk.mine_itemsets(baskets, min_count=floor, top=top, kind=kind)
    assert found.min_count == max(enough, default=floor or 2)
    assert as_dict(found) == at(found.min_count)


def test_with_no_threshold_top_is_a_thousand():
    baskets = oracle.random_baskets(1, 500, 25, 12)
    found = bk.mine_itemsets(baskets)
    assert len(found.filter(pl.col("length") > 1)) >= 1000
    assert len(bk.mine_itemsets(baskets, min_count=found.min_count + 1, min_len=2)) < 1000
    assert f"min_count={found.min_count}" in repr(found)
    assert "top=1000" in repr(found)


@pytest.mark.parametrize("kind", KINDS)
def test_a_refusal_names_a_setting_that_fits(kind):
    baskets = oracle.random_baskets(2, 300, 30, 8)
    with pytest.raises(bk.TooManyResults, match=r"max_memory \(20 kB\)") as refusal:
        bk.mine_itemsets(baskets, min_count=2, kind=kind, max_memory="20 kB")
    count, size = re.search(r"min_count=(\d+) fits, and gives (\d+)", str(refusal.value)).groups()
    assert len(bk.mine_itemsets(baskets, min_count=int(count), kind=kind, max_memory=20_000)) == int(size)


def test_containing_reaches_a_rare_item_where_the_whole_result_would_not_fit():
    baskets = LONG_BASKETS + [[1, 2, 99]] * 2
    assert len(bk.mine_itemsets(baskets, min_count=2, containing="99")) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 5}, "min_count=5"),
        ({"min_support": 0}, "above 0"),
        ({"min_support": float("nan")}, "above 0"),
        ({"min_support": "0.1"}, "not '0.1'"),
        ({"min_support": 0.1, "min_count": 2}, "not both"),
        ({"min_count": 0.05}, "min_support=0.05"),
        ({"min_count": 0}, "at least 1"),
        ({"top": -1}, "top must be"),
        ({"kind": "open"}, "'closed'"),
        ({"min_len": 3, "max_len": 2}, "max_len must be a whole number of at least 3"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"max_memory": "lots"}, "2 GB"),
        ({"containing": "mlk"}, "Did you mean 'milk'"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.mine_itemsets([["milk", "tea"]], **options)


@pytest.mark.parametrize(
    ("size", "n_bytes"), [(500, 500), ("2 GB", 2e9), ("1.5mb", 1.5e6), ("1KiB", 1024), (2e20, 2e20)]
)
def test_sizes(size, n_bytes):
    assert memory_limit(size) == n_bytes


def test_the_callers_data_is_unchanged():
    baskets = words("bba cab c")
    before = copy.deepcopy(baskets)
    bk.mine_itemsets(baskets, min_count=1)
    assert baskets == before


def test_progress_rises_to_one():
    shares = []
    bk.count_itemsets(oracle.random_baskets(0, 50, 20, 3), min_count=1, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 1


def test_the_table():
    found = bk.mine_itemsets(words("ab*2 b*1 c*2"), min_count=2)
    assert found.top(3).to_polars().rows() == [(["b"], 3, 0.6), (["a"], 2, 0.4), (["a", "b"], 2, 0.4)]
    assert found.to_polars().schema["items"] == pl.List(pl.Categorical)
    assert found.top(1, by="length").to_pandas()["items"].tolist() == [["a", "b"]]
    assert spelled(found.filter(pl.col("items").list.contains("a"))) == "a:2 ab:2"
    with pytest.raises(bk.BasketryError, match="Did you mean 'support'"):
        found.top(by="suport")


def test_the_table_among_very_many_labels():
    table = bk.mine_itemsets([[str(item), "tea"] for item in [*range(100_001), 7]], min_count=2).top().to_polars()
    assert table["items"].to_list() == [["tea"], ["7"], ["7", "tea"]]
    assert table.schema["items"] == pl.List(pl.Categorical)


def test_labels_stay_text_when_shown():
    found = bk.mine_itemsets([["<b>x</b>"], ["[red]\x1b[2J"]], min_count=1)
    assert "&lt;b&gt;x" in found._repr_html_()
    assert r"[red]\x1b[2J" in repr(found)
