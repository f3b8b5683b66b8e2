"""The engine against the oracle, in each of its forms and at each hand-over between them."""

import itertools
import random

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import as_dict, small_baskets

import basketry as bk
from basketry.engine.arrays.splitting import split_unquoted
from basketry.engine.fpgrowth import expansion, generators, root, tasks
from basketry.engine.fpgrowth.workspace import ALL, Goal
from basketry.mining.kinds import KINDS

seeds = st.integers(0, 2**32)
lengths = st.none() | st.integers(1, 5)


@given(small_baskets, st.integers(1, 6), lengths, st.integers(1, 3), st.sampled_from([1, 3]))
def test_itemsets_and_their_number(baskets, min_count, max_len, min_len, n_jobs):
    min_len = min(min_len, max_len or min_len)
    wanted = {items: n for items, n in oracle.frequent(baskets, min_count, max_len).items() if len(items) >= min_len}
    assert (
        as_dict(bk.mine_itemsets(baskets, min_count=min_count, min_len=min_len, max_len=max_len, n_jobs=n_jobs))
        == wanted
    )
    assert bk.count_itemsets(baskets, min_count=min_count, n_jobs=n_jobs) == len(oracle.frequent(baskets, min_count))


@pytest.mark.parametrize("kind", KINDS)
@given(small_baskets, st.integers(1, 5), lengths, st.integers(1, 2), st.integers(0, 2), st.sampled_from([1, 3]))
def test_kinds_with_constraints(kind, baskets, min_count, max_len, min_len, n_given, n_jobs):
    min_len, containing = min(min_len, max_len or min_len), set(max(baskets, key=len)[:n_given])
    wanted = oracle.of_kind(oracle.frequent(baskets, min_count), kind, len(baskets))
    wanted = {
        items: n for items, n in wanted.items() if min_len <= len(items) <= (max_len or 99) and containing <= items
    }
    options = {"kind": kind, "min_len": min_len, "max_len": max_len, "containing": containing, "n_jobs": n_jobs}
    assert as_dict(bk.mine_itemsets(baskets, min_count=min_count, **options)) == wanted


@pytest.mark.parametrize("n_items", [13, 30, 63, 64, 65, 66, 67, 200])
@settings(max_examples=6)
@given(seeds, st.integers(1, 3), lengths)
def test_every_width_with_weights(n_items, seed, min_count, max_len):
    """Every item is frequent and occurs with the rarest, so the root and one conditional base have this width."""
    baskets = oracle.random_baskets(seed, 120, n_items - 1, 4)
    weights = [random.Random(seed + row).choice([1, 1, 2, 7]) for row in range(len(baskets))]
    for item in range(n_items - 1):
        baskets += [[item, (item * 7 + 1) % (n_items - 1), (item * 3 + 2) % (n_items - 1), n_items], [item]]
        weights += [min_count, 2**24]
    prepared, everything = (oracle.weighted(baskets, weights), oracle.frequent(baskets, min_count, None, weights))
    assert sum(len(items) == 1 for items in everything) == n_items
    assert bk.count_itemsets(prepared, min_count=min_count) == len(everything)
    for kind in KINDS:
        wanted = {
            items: n
            for items, n in oracle.of_kind(everything, kind, sum(weights)).items()
            if len(items) <= (max_len or 99)
        }
        assert as_dict(bk.mine_itemsets(prepared, min_count=min_count, kind=kind, max_len=max_len)) == wanted


@settings(max_examples=10)
@given(seeds, st.integers(3, 12))
def test_dense_baskets(seed, min_count):
    baskets = oracle.random_baskets(seed, 40, 15, 6)
    everything = oracle.frequent(baskets, min_count)
    assert bk.count_itemsets(baskets, min_count=min_count) == len(everything)
    for kind in KINDS:
        assert as_dict(bk.mine_itemsets(baskets, min_count=min_count, kind=kind)) == oracle.of_kind(
            everything, kind, 40
        )


def closed_by_intersection(baskets, min_count):
    """The closed sets of a few baskets, however long: they are the intersections of baskets."""
    closed = set()
    for basket in map(frozenset, baskets):
        closed |= {basket, *(basket & other for other in closed)}
    return {items: n for items in closed if items and (n := oracle.count(baskets, items)) >= min_count}


@pytest.mark.parametrize("n_items", [20, 64, 65, 90])
@settings(max_examples=12)
@given(seeds, st.integers(1, 3), st.sampled_from([None, 6, 25]), st.sampled_from([1, 4]), st.integers(0, 2))
def test_closed_sets_of_dense_baskets(n_items, seed, min_count, max_len, min_len, n_given):
    """Up to 64 items the masks do it all. Past that, a rarer item may extend a set that is closed on the masks."""
    chance = random.Random(seed)
    baskets = [chance.sample(range(n_items), n_items * chance.randint(4, 8) // 10) for _ in range(11)]
    baskets += [list(range(n_items))] * chance.choice([0, min_count])
    containing = set(baskets[0][:n_given])
    wanted = {
        items: n
        for items, n in closed_by_intersection(baskets, min_count).items()
        if min_len <= len(items) <= (max_len or 99) and containing <= items
    }
    options = {"min_len": min_len, "max_len": max_len, "containing": containing, "n_jobs": 2}
    found = bk.mine_itemsets(baskets, min_count=min_count, kind="closed", **options)
    assert (len(found), as_dict(found)) == (len(wanted), wanted)


def test_the_two_searches_for_closed_sets_report_one_progress():
    chance, shares = random.Random(2), []
    bk.mine_itemsets(
        [chance.sample(range(80), 60) for _ in range(8)], min_count=1, kind="closed", progress=shares.append
    )
    assert shares == sorted(shares)
    assert shares[0] < 0.5 < shares[-1] == 1


def test_closed_sets_on_masks_are_refused_only_if_their_table_is_too_large():
    all_but_one = [[item for item in range(12) if item != left_out] for left_out in range(12)]
    n_sets, n_elements = 2**12 - 2, 12 * (2**11 - 1)
    table_bytes = 24 * n_sets + 4 * n_elements
    assert len(bk.mine_itemsets(all_but_one, min_count=1, kind="closed", max_memory=table_bytes)) == n_sets
    with pytest.raises(bk.TooManyResults):
        bk.mine_itemsets(all_but_one, min_count=1, kind="closed", max_memory=table_bytes - 1)


def test_generators_among_hundreds_of_cores_in_the_same_baskets():
    """Hundreds of pairs are in the first basket alone, which is too many to compare each triple there with."""
    chance = random.Random(4)
    baskets = [list(range(40)), *(chance.sample(range(40), 14) for _ in range(8))]
    counts = oracle.frequent(baskets, 1, 3)
    assert sum(n == 1 and len(items) == 2 for items, n in counts.items()) > generators._MOST_TWINS
    wanted = {items: n for items, n in counts.items() if all(counts.get(items - {item}, 9) > n for item in items)}
    assert as_dict(bk.mine_itemsets(baskets, min_count=1, kind="generators", max_len=3)) == wanted


def test_trees_within_trees():
    chance = random.Random(1)
    baskets = [chance.sample(range(80), 72) for _ in range(12)]
    assert as_dict(bk.mine_itemsets(baskets, min_count=2, max_len=3)) == oracle.frequent(baskets, 2, 3)
    assert as_dict(bk.mine_itemsets(baskets, min_count=1, kind="closed")) == closed_by_intersection(baskets, 1)


@pytest.mark.parametrize("n_items", [40, 150])
@pytest.mark.parametrize("kind", KINDS)
def test_a_search_that_keeps_filling_its_arrays(monkeypatch, n_items, kind):
    monkeypatch.setattr(tasks, "BATCH_ENTRIES", 3)
    monkeypatch.setattr(tasks, "_BATCH_ELEMENTS", 1)
    monkeypatch.setattr(tasks, "_FIRST_STACK_SIZE", 0)
    monkeypatch.setattr(root, "_CHUNK_ELEMENTS", 50)
    monkeypatch.setattr(root, "_CHUNK_ELEMENTS_PER_ITEM", 0)
    monkeypatch.setattr(expansion, "_SMALL_LISTING", 0)
    monkeypatch.setattr(generators, "_CORES_PER_CALL", 5)
    baskets = oracle.random_baskets(5, 300, n_items, 4)
    wanted = oracle.of_kind(oracle.frequent(baskets, 2), kind, len(baskets))
    assert as_dict(bk.mine_itemsets(baskets, min_count=2, kind=kind, n_jobs=2)) == wanted


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=15)
@given(seeds, st.sampled_from([12, 90]))
def test_order_ignores_threads_and_the_order_of_baskets(kind, seed, n_items):
    baskets = oracle.random_baskets(seed, 150, n_items, 4)
    shuffled = [basket[::-1] for basket in random.Random(seed).sample(baskets, len(baskets))]
    first = bk.mine_itemsets(baskets, min_count=2, kind=kind, n_jobs=1).to_polars()
    assert first.equals(bk.mine_itemsets(shuffled, min_count=2, kind=kind, n_jobs=4).to_polars())


def test_a_task_finds_the_itemsets_whose_rarest_item_it_owns():
    lists = oracle.random_baskets(3, 200, 80, 4)
    baskets = bk.read(lists)
    ranked = root.frequent_items(baskets._data.item_counts, 2)
    built = root.build_root(
        baskets._data.sets, baskets._data.weights.view(np.uint64), ranked, baskets._data.item_counts.view(np.uint64), 1
    )
    owned = [70, 3, 41]
    batches = list(tasks.Searcher(built, Goal(ALL, 2)).run(np.array(owned)))
    listing = expansion.expand(batches, ranked, np.empty(0, np.uint32), expansion.Selection(), 1)
    found = dict(zip(map(frozenset, baskets._data.catalogue.python_lists(listing.sets)), listing.counts, strict=True))
    rank_of = {label: rank for rank, label in enumerate(baskets._data.catalogue.column(ranked))}
    assert found == {
        items: n for items, n in oracle.frequent(lists, 2).items() if max(map(rank_of.get, items)) in owned
    }


@given(
    st.lists(
        st.lists(st.text("ab é1", max_size=20) | st.sampled_from(["", "8 bytes.", "8 bytes.+", "x" * 70]), min_size=1),
        max_size=30,
    ),
    st.booleans(),
)
def test_unquoted_text_splits_as_python_splits_it(rows, keep_empty):
    runs, texts = split_unquoted(
        "".join(",".join(row) + "\n" for row in rows).encode(), ord(","), keep_empty=keep_empty
    )
    cells = [bytes(texts.data[start:stop]).decode() for start, stop in itertools.pairwise(texts.offsets)]
    found = [[cells[code] for code in runs.slice(row, row + 1).codes] for row in range(runs.size)]
    assert found == [[cell for cell in row if cell or keep_empty] for row in rows]


def test_a_crowded_table_of_labels_loses_no_cell(tmp_path):
    rows = [[f"{row}-{cell}" for cell in range(row % 7 + 1)] for row in range(30_000)] * 2
    (tmp_path / "rows.dat").write_text("".join(" ".join(row) + " \n" for row in rows))
    assert list(bk.read(tmp_path / "rows.dat")) == rows
