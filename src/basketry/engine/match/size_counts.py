"""Counting the baskets that hold each of many itemsets, by basket size.

Itemsets are grouped by their rarest item, and each group is counted in that item's baskets alone, 64 at a time as
one bit each. The time therefore follows the pairs of items in the baskets, and not itemsets times baskets.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of, offsets_of, stable_order
from basketry.engine.fpgrowth.root import ranks_of
from basketry.engine.fpgrowth.tree import DROPPED
from basketry.engine.runtime.intrinsics import lowest_bit
from basketry.engine.runtime.jit import ONE, ZERO, kernel, signed, step, unsigned
from basketry.engine.runtime.threads import in_threads, spans

#: What the counting needs to know of a basket.
BASKET = np.dtype([("weight", np.int64), ("size_class", np.uint64)])

#: One call of the kernel visits about this many baskets and itemsets, which takes some milliseconds.
_VISITS_PER_CALL = 1 << 16
#: A segment of rows has about this many elements, or more where its list of rows for each item would be too short.
_SEGMENT_ELEMENTS, _SEGMENT_ELEMENTS_PER_RANK = 1 << 18, 16


class SizedBaskets(NamedTuple):
    """Baskets with their sizes."""

    sets: Sets
    facts: Array  # of BASKET, by row
    item_counts: Array  # by code; it only decides which item of an itemset is the rarest


class _Index(NamedTuple):
    """The baskets, cut down to the items in use. Items are ranks, commonest first."""

    starts: Array  # int64, by row: where its items begin in `ranks`
    ranks: Array  # uint32, ascending within a row
    rows: Array  # uint32: the rows that hold each rank, ascending
    rows_start: Array  # int64 (segment of rows, rank): where those begin in `rows`; the last column is their end
    facts: Array


class _Block(NamedTuple):
    """Up to 64 baskets, gathered for one thread."""

    bits: Array  # uint64, by rank: the baskets that hold it
    starts: Array  # int64: where each basket begins in the index's `ranks`
    facts: Array


def bytes_per_itemset(n_classes: int) -> int:
    """What `count_by_size` takes for one itemset: its counts, and about 64 bytes for its items and its places."""
    return 4 * n_classes + 64


def count_by_size(baskets: SizedBaskets, itemsets: Sets, n_classes: int, n_threads: int) -> Array:
    """By (itemset, class of size), the baskets of that class or a smaller one that hold it.

    The last itemset, and only the last, is the empty one.
    """
    used = np.flatnonzero(np.bincount(itemsets.codes, minlength=len(baskets.item_counts)))
    ranked = used[np.argsort(-baskets.item_counts[used], kind="stable")]
    rank_of = ranks_of(ranked, len(baskets.item_counts))
    index = _index(baskets, rank_of, len(ranked), n_threads)

    ranks = Sets(itemsets.offsets[:-1], rank_of[itemsets.codes])
    rarest = np.maximum.reduceat(ranks.codes, ranks.offsets[:-1])
    groups = Sets.from_lengths(np.bincount(rarest, minlength=len(ranked)), stable_order(rarest))

    of_all = np.cumsum(np.bincount(baskets.facts["size_class"].view(np.int64), baskets.facts["weight"], n_classes))
    up_to_class = np.zeros((itemsets.size, n_classes), np.uint32 if of_all[-1] < 2**32 else np.int64)
    up_to_class[-1] = of_all

    def count(span: Array) -> None:
        block = _Block(np.zeros(len(ranked), np.uint64), np.empty(64, np.int64), np.empty(64, BASKET))
        _count_groups(ranks, groups, span[0], span[1], index, block, up_to_class)

    n_rows = np.diff(index.rows_start).sum(axis=0)
    visits = offsets_of(n_rows * (1 + groups.lengths() // 64))
    cuts = np.append(np.unique(visits[:-1] // _VISITS_PER_CALL, return_index=True)[1], len(ranked))
    in_threads(count, np.column_stack([cuts[:-1], cuts[1:]]), n_threads)
    return up_to_class


def _index(baskets: SizedBaskets, rank_of: Array, n_ranks: int, n_threads: int) -> _Index:
    """Each segment of rows has room for all its items. The part that unused items would take is never touched."""
    n_rows, n_elements = baskets.sets.size, len(baskets.sets.codes)
    n_segments = n_elements // max(_SEGMENT_ELEMENTS, _SEGMENT_ELEMENTS_PER_RANK * n_ranks) + 1
    segments, places = spans(n_rows, n_rows // n_segments + 1), baskets.sets.offsets
    ranks, rows = (np.empty(n_elements + 1, np.uint32) for _ in range(2))
    index = _Index(
        np.empty(n_rows, np.int64), ranks, rows, np.zeros((len(segments), n_ranks + 1), np.int64), baskets.facts
    )

    def fill(segment: int) -> None:
        start, stop = segments[segment]
        kept = Sets(np.zeros(stop - start + 1, np.int64), np.empty(places[stop] - places[start] + 1, np.uint32))
        _keep_ranks(baskets.sets, start, stop, rank_of, kept)
        _sort_segment(kept, start, places[start], index, index.rows_start[segment])

    in_threads(fill, range(len(segments)), n_threads)
    return index


@kernel
def _keep_ranks(sets: Sets, start: int, stop: int, rank_of: Array, kept: Sets) -> None:
    """Copy some rows, as the ranks of those of their items that have one."""
    n_kept = ZERO
    for row in range(start, stop):
        for code in items_of(sets, row):
            kept.codes[n_kept] = rank_of[code]
            n_kept += unsigned(rank_of[code] != DROPPED)
        kept.offsets[row - start + 1] = n_kept


@kernel
def _sort_segment(kept: Sets, first_row: int, place: int, index: _Index, rows_start: Array) -> None:
    """List the rows of each rank by a counting sort, and from those lists each row's ranks, which come out sorted."""
    n_rows, n_ranks = len(kept.offsets) - 1, len(rows_start) - 1
    for rank in kept.codes[: kept.offsets[n_rows]]:
        rows_start[rank] += 1
    rows_start[0] += place
    for rank in range(n_ranks):
        rows_start[rank + 1] += rows_start[rank]
    for row in range(n_rows - 1, -1, -1):  # Each list fills from its end, which leaves `rows_start` at its start.
        for rank in items_of(kept, row):
            rows_start[rank] -= 1
            index.rows[unsigned(rows_start[rank])] = first_row + row
        index.starts[first_row + row] = place + kept.offsets[row + 1]
    for rank in range(n_ranks - 1, -1, -1):
        for holder in index.rows[rows_start[rank] : rows_start[rank + 1]]:
            index.starts[holder] -= 1
            index.ranks[unsigned(index.starts[holder])] = rank


@kernel
def _count_groups(
    itemsets: Sets, groups: Sets, start: int, stop: int, index: _Index, block: _Block, up_to_class: Array
) -> None:
    """Count the itemsets whose rarest item has a rank from `start` up to `stop`."""
    for rank in range(start, stop):
        group, n_gathered = items_of(groups, rank), 0
        for segment in range(len(index.rows_start)):
            # Gathering first lets the processor fetch many baskets from memory at once.
            for row in index.rows[index.rows_start[segment, rank] : index.rows_start[segment, rank + 1]]:
                block.starts[n_gathered], block.facts[n_gathered] = index.starts[row], index.facts[row]
                n_gathered += 1
                if n_gathered == 64:
                    _count_block(itemsets, group, rank, n_gathered, index, block, up_to_class)
                    n_gathered = 0
        if n_gathered:
            _count_block(itemsets, group, rank, n_gathered, index, block, up_to_class)
        for itemset in group:
            for size_class in range(1, up_to_class.shape[1]):
                up_to_class[itemset, size_class] += up_to_class[itemset, size_class - 1]


@step
def _count_block(
    itemsets: Sets, group: Array, rank: int, n_baskets: int, index: _Index, block: _Block, up_to_class: Array
) -> None:
    if len(group) > 1 or (len(group) == 1 and len(items_of(itemsets, group[0])) > 1):
        _mark_block(itemsets, group, rank, n_baskets, index.ranks, block)
    block.bits[rank] = ~ZERO >> unsigned(64 - n_baskets)
    for itemset in group:
        holding = ~ZERO
        for element in range(unsigned(itemsets.offsets[itemset]), unsigned(itemsets.offsets[itemset + ONE])):
            holding &= block.bits[itemsets.codes[element]]
        while holding:
            basket = block.facts[lowest_bit(holding)]
            up_to_class[itemset, basket.size_class] += basket.weight
            holding &= holding - ONE


@step
def _mark_block(itemsets: Sets, group: Array, rank: int, n_baskets: int, ranks: Array, block: _Block) -> None:
    """For each commoner item of the group's itemsets, set a bit for each basket of the block that holds it."""
    if rank < 16 * len(group):
        for item in range(rank):
            block.bits[item] = ZERO
    else:  # Among very many items, only those that will be read are cleared.
        for itemset in group:
            for item in items_of(itemsets, itemset):
                block.bits[item] = ZERO
    for basket in range(n_baskets):  # This loop has no branch, so it too fetches many baskets at once.
        block.bits[ranks[unsigned(block.starts[basket])]] |= ONE << unsigned(basket)
    for basket in range(n_baskets):
        element = unsigned(block.starts[basket])
        while signed(ranks[element]) != rank:
            block.bits[ranks[element]] |= ONE << unsigned(basket)
            element += ONE
