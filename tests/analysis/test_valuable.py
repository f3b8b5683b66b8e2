"""High-utility itemsets: exactness, defaults, budgets, and SPMF's files."""

import json
import random
import subprocess
import sys
from decimal import Decimal

import oracle
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from places import FIELD, PROJECT

import basketry as bk
from basketry.engine.values import tasks
from basketry.mining import values

# So few values make ties common.
some_baskets = st.lists(
    st.dictionaries(st.sampled_from("abcdefg"), st.integers(-6, 9), min_size=1), min_size=1, max_size=16
)


def read(baskets, weights=None):
    lines = oracle.valued_lines(baskets, weights)
    return bk.read(lines, layout="lines", basket="order", item="item", amount="paid", weight="times")


def as_dict(itemsets):
    found = {frozenset(row.items): (row.count, row.value) for row in itemsets}
    assert len(found) == len(itemsets), "an itemset is listed twice"
    return found


def shop(seed, n_baskets, n_items, size):
    chance = random.Random(seed)
    baskets = filter(None, oracle.random_baskets(seed, n_baskets, n_items, size))
    return [{item: chance.randint(-300, 900) for item in basket} for basket in baskets]


@settings(max_examples=250)
@given(
    baskets=some_baskets,
    weights=st.lists(st.integers(1, 3), min_size=16, max_size=16),
    min_value=st.none() | st.integers(-20, 90),
    top=st.none() | st.integers(1, 30),
    min_count=st.integers(1, 5),
    min_len=st.integers(1, 3),
    more_len=st.none() | st.integers(0, 3),
)
def test_agrees_with_brute_force(baskets, weights, min_value, top, min_count, min_len, more_len):
    max_len = None if more_len is None else min_len + more_len
    wanted = {
        items: (count, value)
        for items, (count, value) in oracle.valued(baskets, weights, max_len).items()
        if count >= min_count and len(items) >= min_len and (min_value is None or value >= min_value)
    }
    if top and len(wanted) > top:
        least = sorted(value for _, value in wanted.values())[-top]
        wanted = {items: pair for items, pair in wanted.items() if pair[1] >= least}
    options = {"min_value": min_value, "top": top, "min_count": min_count, "min_len": min_len, "max_len": max_len}
    assert as_dict(bk.mine_valuable(read(baskets, weights), **options)) == wanted


@pytest.mark.parametrize(("n_items", "size"), [(12, 4), (90, 4)])
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_the_search_carries_on_after_its_stacks_and_batches_fill(monkeypatch, n_items, size, n_jobs):
    monkeypatch.setattr(tasks, "_FIRST_STACK_SIZE", 1)
    monkeypatch.setattr(values, "BATCH_SETS", 7)
    monkeypatch.setattr(values, "_UNCOUNTED_BYTES", 5000)
    baskets = [basket for basket in shop(1, 300, n_items, size) if len(basket) < 10]
    every = oracle.valued(baskets)
    least = sorted(value for _, value in every.values())[-500]
    wanted = {items: pair for items, pair in every.items() if pair[1] >= least}
    assert as_dict(bk.mine_valuable(read(baskets), min_value=least, min_count=1, n_jobs=n_jobs)) == wanted
    assert as_dict(bk.mine_valuable(read(baskets), top=500, min_count=1, n_jobs=n_jobs)) == wanted


def test_sums_are_those_of_the_decimals_in_any_order_of_rows():
    baskets = [{item: Decimal(value) / 100 for item, value in basket.items()} for basket in shop(2, 400, 10, 2)]
    lines, every = oracle.valued_lines(baskets), oracle.valued(baskets)
    tables = [
        bk.mine_valuable(bk.read(rows, amount="paid"), top=200, n_jobs=n_jobs).to_polars()
        for rows, n_jobs in [(lines, 1), (lines.sample(fraction=1, shuffle=True, seed=0), 3)]
    ]
    assert tables[0].equals(tables[1])
    assert [row[3] for row in tables[0].rows()] == [float(every[frozenset(row[0])][1]) for row in tables[0].rows()]
    assert tables[0]["value"].is_sorted(descending=True)


def test_a_set_that_is_worth_just_the_least_value_is_listed():
    found = bk.mine_valuable(read([{"a": 0.1, "b": 0.7}]), min_value=0.8, min_count=1)
    assert as_dict(found) == {frozenset("ab"): (1, 0.8)}
    assert found.summary() == "1 itemset in 1 basket, min_count=1 (support 1), by sales from min_value=0.8"


@pytest.mark.parametrize("scale", [1e-6, 1e15])
def test_values_may_be_of_any_size(scale):
    found = bk.mine_valuable(read([{"a": 3 * scale, "b": 2 * scale}] * 9), top=1)
    assert as_dict(found) == {frozenset("ab"): (9, pytest.approx(45 * scale))}


def test_with_no_threshold_a_giant_order_does_not_fill_the_answer():
    giant = dict.fromkeys(range(100, 130), 10_000)
    baskets = read([*shop(3, 1500, 30, 4), giant])
    found = bk.mine_valuable(baskets)
    assert as_dict(found) == as_dict(bk.mine_valuable(baskets, top=1000, min_count=5, min_len=2, max_len=3))
    assert 1000 <= len(found) < 1005
    assert "min_count=5" in found.summary() and "max_len=3" in found.summary()
    assert bk.mine_valuable(baskets, min_count=1)[0] == (list(giant), 1, 1 / len(baskets), 300_000)
    assert {len(row.items) for row in bk.mine_valuable(baskets, max_len=1)} == {1}


def test_the_best_sets_of_any_length_come_with_advice_where_they_are_one_order():
    with pytest.warns(UserWarning, match="parts of a few large orders. max_len=3"):
        bk.mine_valuable(read([{item: item + 1 for item in range(30)}] * 5), top=20)


def test_ties_below_the_answer_cost_nothing():
    baskets = read([dict.fromkeys(range(50), 0) | {50: 1}, {60: 5, 61: -4, 62: 7}])
    assert as_dict(bk.mine_valuable(baskets, top=1, min_count=1)) == {frozenset([60, 62]): (1, 12)}


def test_quantities_charges_and_missing_values():
    lines = pl.DataFrame({"order": [1, 1, 1, 2], "item": ["tea", "jam", "Postage", "tea"], "qty": [2, 1, 9, 3]})
    with pytest.warns(UserWarning, match="Postage"):
        found = bk.mine_valuable(lines, value="quantity", min_value=3, min_count=1)
    assert as_dict(found) == {frozenset(["tea"]): (2, 5), frozenset(["tea", "jam"]): (1, 3)}
    assert bk.mine_valuable(lines, value="quantity", top=1, min_count=1, keep_fees=True)[0].value == 12
    for value, source, advice in [("sales", lines, "price="), ("quantity", [["tea"]], "quantity=")]:
        with pytest.raises(bk.SettingError, match=advice):
            bk.mine_valuable(source, value=value, keep_fees=True)
    with pytest.raises(bk.SettingError, match="cost="):
        bk.mine_valuable(read([{"a": 1}]), value="margin")


@pytest.mark.parametrize(
    "options", [{"value": "profit"}, {"min_value": "9"}, {"min_value": float("nan")}, {"top": 0}, {"max_len": 0}]
)
def test_wrong_settings_are_named(options):
    with pytest.raises(bk.SettingError, match=next(iter(options))):
        bk.mine_valuable(read([{"a": 1}]), **options)


def test_too_many_sets_are_refused_with_settings_that_fit():
    baskets = read([{item: 100 + item for item in range(60)}])
    with pytest.raises(bk.TooManyResults, match=r"at min_value=300 would take more than max_memory \(20 MB\)") as error:
        bk.mine_valuable(baskets, min_value=300, min_count=1, max_memory="20 MB")
    advised = str(error.value).split("min_value=")[2].split()
    found = bk.mine_valuable(baskets, min_value=float(advised[0]), min_count=1, max_memory="20 MB")
    assert f"{len(found):,}." == advised[4]
    assert "max_len=3 fits" in str(error.value)


def test_a_search_that_finds_little_but_takes_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(values, "_WORK_PER_VISIT", 0)
    monkeypatch.setattr(values, "_WORK_PER_ELEMENT", 1)
    with pytest.raises(bk.TooManyResults, match="longer to find"):
        bk.mine_valuable(read(shop(4, 200, 12, 4)), top=5)


def test_progress_rises_to_the_end_and_an_interrupt_stops_the_search():
    shares = []
    bk.mine_valuable(read(shop(5, 300, 40, 4)), top=50, progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1

    def interrupt(_share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bk.mine_valuable(read([dict.fromkeys(range(60), 1)]), min_value=1, min_count=1, progress=interrupt)


def test_the_value_is_a_column_like_any_other(tmp_path):
    baskets = read(shop(6, 200, 8, 2))
    found = bk.mine_valuable(baskets, top=30)
    found.save(tmp_path / "sets.parquet")
    loaded = bk.load(tmp_path / "sets.parquet")
    assert loaded.to_polars().equals(found.to_polars()) and loaded.summary() == found.summary()
    assert loaded.top(1)[0] == found[0] and loaded.filter(pl.col("value") >= found[4].value) == found[:5]
    assert found.to_polars("sales")["sales"].equals(found.to_polars()["value"])
    assert as_dict(found[:9] | found[5:]) == as_dict(loaded[:9] | loaded[5:]) == as_dict(found)
    assert len(bk.mine_rules(found, min_confidence=0)) == sum(len(row.items) for row in found if len(row.items) > 1)


def test_its_kernels_are_loaded_only_when_it_is_used():
    code = "import sys, basketry as bk; bk.bundles, bk.write_report; print('basketry.engine.values' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_spmf_utilities_are_amounts(tmp_path):
    (tmp_path / "a.txt").write_text("@ITEM=4=tea\n4 7:9:4 5\r\n\n7  4 7:1.5:-2 1.5  2 \n")
    (tmp_path / "b.txt").write_text("@ITEM=4=tea\n4:3:3\n")
    lines = bk.read([tmp_path / "a.txt", tmp_path / "b.txt"]).lines()
    assert lines.rows() == [(0, "7", 5), (0, "tea", 4), (1, "7", 0), (1, "tea", 1.5), (2, "tea", 3)]


@pytest.mark.parametrize(
    ("line", "fault"),
    [("4 7:9:4", "Basket 2 of u.txt has 2 items"), ("4 7", "utilities for 1"), ("4:1:1.2.3", "no number")],
)
def test_faulty_utilities_stop_only_the_search_by_value(tmp_path, line, fault):
    (tmp_path / "u.txt").write_text(f"4 7:9:4 5\n{line}\n")
    bk.mine_itemsets(tmp_path / "u.txt", min_count=1).save(tmp_path / "sets.parquet")
    with pytest.raises(bk.InputError, match=fault):
        bk.mine_valuable(tmp_path / "u.txt")


@pytest.mark.skipif(not (FIELD / "values").exists(), reason="the data from the field is absent")
@pytest.mark.parametrize("number", range(8))
def test_published_counts_and_sums(number, monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "benchmarks")
    from values import order_lines

    case = json.loads((FIELD / "values/expected.json").read_text())[number]
    path = FIELD / f"values/{case['data']}.spmf.gz"
    baskets = path if path.exists() else bk.read(order_lines(case["data"]), amount="amount")
    found = bk.mine_valuable(baskets, min_value=case["min_value"], min_count=1, max_len=case.get("max_len"))
    assert (len(found), found.to_polars()["value"].sum()) == (case["itemsets"], case["sum_of_values"])
