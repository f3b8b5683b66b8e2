"""The search for sequences against the oracle, and against the counts of public data sets."""

import contextlib
import datetime
import itertools
import json
from unittest import mock

import numpy as np
import polars as pl
import pytest
import sequence_oracle as oracle
from hypothesis import given, settings
from hypothesis import strategies as st
from places import FIELD
from sequence_oracle import as_dict

import basketry as bk
from basketry.engine.sequences import root, shards, tasks
from basketry.patterns.sequence_table import nested_cells
from basketry.reading.histories import read_histories

KINDS = st.sampled_from(["all", "closed", "maximal"])
HISTORIES = st.one_of(oracle.histories(), oracle.histories(1), oracle.histories(2, "ab"))


def with_words(n_words):
    """With no word of bitmaps, every item is rare, and with one, all but the commonest 64 are."""
    return mock.patch.object(root, "MAX_WORDS", n_words)


def as_lines(lists, days):
    first = datetime.datetime(2024, 1, 1)
    rows = [
        (customer, first + datetime.timedelta(days=day, minutes=place), item)
        for customer, history in enumerate(lists)
        for place, (step, day) in enumerate(zip(history, days[customer], strict=True))
        for item in step
    ]
    return pl.DataFrame(rows, ["customer", "time", "item"], orient="row")


@st.composite
def constraints(draw, lists):
    items = sorted({item for history in lists for step in history for item in step})
    some = st.none() | st.lists(st.sampled_from(items), min_size=1, max_size=2) if items else st.none()
    min_len = draw(st.integers(1, 3))
    lengths = {"min_len": min_len, "max_len": draw(st.none() | st.integers(min_len, 4))}
    return lengths | {name: draw(some) for name in ("containing", "starting", "ending")}


@settings(max_examples=settings().max_examples * 3)
@given(
    st.builds(lambda lists, more: lists + lists[:more], HISTORIES, st.integers(0, 5)),
    st.integers(1, 4),
    KINDS,
    st.integers(0, 1),
)
def test_each_kind(lists, min_count, kind, n_words):
    with with_words(n_words):
        found = bk.mine_sequences(lists, min_count=min_count, kind=kind)
    assert as_dict(found) == oracle.of_kind(oracle.frequent(lists, min_count), kind)


@settings(max_examples=settings().max_examples * 2)
@given(st.data(), HISTORIES, st.integers(1, 3), KINDS, st.integers(0, 1))
def test_constraints_choose_among_the_sequences_of_a_kind(data, lists, min_count, kind, n_words):
    options = data.draw(constraints(lists))
    with with_words(n_words):
        found = bk.mine_sequences(lists, min_count=min_count, kind=kind, **options)
    assert as_dict(found) == oracle.wanted(oracle.of_kind(oracle.frequent(lists, min_count), kind), **options)


@settings(max_examples=settings().max_examples * 2)
@given(st.data(), HISTORIES, st.integers(1, 3), st.integers(1, 3), st.integers(0, 1))
def test_gaps(data, lists, min_count, max_gap, n_words):
    options = data.draw(st.just({}) | constraints(lists))
    with with_words(n_words):
        found = bk.mine_sequences(lists, min_count=min_count, max_gap=max_gap, **options)
    assert as_dict(found) == oracle.wanted(oracle.frequent(lists, min_count, max_gap=max_gap), **options)


@given(st.data(), HISTORIES, st.integers(1, 3), st.none() | st.integers(1, 3), st.integers(0, 4), st.integers(0, 1))
def test_days_with_rules_and_customers(data, lists, min_count, max_gap, max_days, n_words):
    lists = [[step or ["a"] for step in history or [[]]] for history in lists]
    waits = [data.draw(st.lists(st.integers(0, 3), min_size=len(steps), max_size=len(steps))) for steps in lists]
    gaps = {"max_gap": max_gap, "max_days": max_days}
    days, options = [list(itertools.accumulate(own)) for own in waits], data.draw(st.just({}) | constraints(lists))
    baskets = bk.read(as_lines(lists, days), basket=["customer", "time"], item="item", customer="customer", time="time")
    with with_words(n_words):
        found = bk.mine_sequences(baskets, min_count=min_count, **gaps, **options)
        rules = found.rules()
    everything = oracle.frequent(lists, min_count, days=days, **gaps)
    assert as_dict(found) == oracle.wanted(everything, **options)
    for position, row in itertools.islice(enumerate(found), 0, None, len(found) // 3 + 1):
        holders = oracle.holders(lists, tuple(map(frozenset, row.steps)), days=days, **gaps)
        assert sorted(found.matching(position)) == holders
    assert len(rules) == sum(len(row.steps) > 1 for row in found)
    for rule in rules:
        earlier, last = (everything[tuple(map(frozenset, side))] for side in rule[:2])
        assert (rule.confidence, rule.lift) == pytest.approx(
            (rule.count / earlier, rule.count / earlier / (last / len(lists)))
        )


@pytest.mark.parametrize("options", [{}, {"kind": "closed"}, {"kind": "maximal"}, {"max_gap": 70}, {"max_gap": 2}])
@pytest.mark.parametrize("most_in_step", [1, 3])
def test_common_and_rare_items_together_in_long_histories(options, most_in_step):
    """Histories pass one read of a bitmap, and counts one batch. Lists alone, which the oracle checks, must agree."""
    random, shares = np.random.default_rng(1), 1 / np.arange(8, 158)
    lengths = [*random.integers(1, 6, 500), *random.integers(60, 200, 6)]
    sizes = [random.integers(1, most_in_step + 1, length) for length in lengths]
    lists = [[random.choice(150, size, p=shares / shares.sum()).tolist() for size in own] for own in sizes]
    results = []
    for n_words in (0, 1, 3):
        with with_words(n_words):
            results.append(bk.mine_sequences(lists, min_count=8, max_len=4, **options).top(None).to_polars())
    assert len(results[0]) > 40
    assert results[0].equals(results[1])
    assert results[0].equals(results[2])
    for steps, count, _ in results[0].sample(10, seed=1).iter_rows():
        assert count == len(oracle.holders(lists, tuple(map(frozenset, steps)), options.get("max_gap")))


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_full_stacks_and_batches_and_threads_change_nothing(kind):
    lists = np.random.default_rng(2).integers(0, 6, (12, 7, 2)).tolist()
    usual = bk.mine_sequences(lists, min_count=3, kind=kind, n_jobs=1).to_polars()
    with contextlib.ExitStack() as stack:
        for name, size in {
            "_BATCH_SEQUENCES": 50,
            "_BATCH_ELEMENTS": 99,
            "_FIRST_VALUES": 1,
            "_FIRST_FRAMES": 2,
        }.items():
            stack.enter_context(mock.patch.object(tasks, name, size))
        assert bk.mine_sequences(lists, min_count=3, kind=kind, n_jobs=3).to_polars().equals(usual)
    assert len(usual) > 400


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_compact_kinds_skip_what_they_stand_for(kind):
    history = [list(range(40)), *([item] for item in range(40, 300)), list(range(40))]
    found = bk.mine_sequences([history, [[999], *history]], min_count=2, kind=kind)
    assert [(row.steps, row.count) for row in found] == [(history, 2)]


@given(HISTORIES, st.integers(1, 3), st.integers(1, 4))
def test_shards_give_each_sequence_once(lists, min_count, n_groups):
    histories, found = read_histories(lists), []
    labels, counts = histories.baskets.catalogue.labels, histories.item_counts
    for group, shard in shards.cut_shards(histories.steps, n_groups):
        for sequences, own in shards.mine_shard(shard, group, n_groups, np.arange(len(labels)), counts, min_count, 99):
            found += zip(nested_cells(sequences, labels, frozenset, tuple), own.tolist(), strict=True)
    found = [(sequence, count) for sequence, count in found if count >= min_count]  # Spark sends no rare item.
    assert (dict(found), len(found)) == (oracle.frequent(lists, min_count), len(dict(found)))


def public_cases():
    path = FIELD / "sequences" / "expected.json"
    return json.loads(path.read_text()) if path.exists() else []


@pytest.fixture(scope="module")
def shops(data_dir):
    retail = pl.read_csv(data_dir / "shop/online_retail.csv.gz", infer_schema=False, encoding="utf8-lossy")
    retail = retail.filter(pl.col("Quantity").cast(int) > 0).drop("Quantity", "Description", "UnitPrice")
    journey = pl.read_parquet(FIELD / "shop/journey_lines.parquet").filter(pl.col("quantity") > 0)
    return {"online_retail": bk.read(retail, item="StockCode", tidy=False), "journey": bk.read(journey)}


@pytest.mark.parametrize("case", public_cases(), ids=lambda case: "-".join(map(str, list(case.values())[:-2])))
def test_public_data(case, shops):
    options = {name: case[name] for name in ("min_count", "kind", "max_gap", "max_days") if name in case}
    if case["data"] in shops:
        found = bk.mine_sequences(shops[case["data"]], step="day", **options)
    else:
        found = bk.mine_sequences(FIELD / "sequences" / f"{case['data']}.spmf.gz", **options)
    assert (len(found), found.to_polars()["count"].sum()) == (case["sequences"], case["sum_of_counts"])
