"""The matcher: which of many itemsets each basket holds.

The itemsets are an FP-tree with the rarest items at the top, so a basket enters few branches. Baskets go
down it in blocks of 64, as one bit each of a mask, which on dense data shares nearly all the work.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of, offsets_of
from basketry.engine.fpgrowth.root import build_whole_tree, frequent_items
from basketry.engine.runtime.intrinsics import lowest_bit, popcount
from basketry.engine.runtime.jit import ONE, ZERO, kernel, signed, step, unsigned
from basketry.engine.runtime.threads import PerThread, in_threads, spans

_BASKETS_PER_CALL = 1 << 11


class Trie(NamedTuple):
    """The tree of the itemsets. A node stands for the set of the items on the way down to it."""

    children: Sets  # of each node; node 0 is the empty set
    child_items: Array  # uint32: the item of each element of `children`
    top_node: Array  # uint32, by code: its node below the root, or 0
    distinct: Array  # int64, by node: the number of the distinct set that ends there, or -1


class Walk(NamedTuple):
    """One thread's working arrays, for taking a block of baskets down the trie."""

    holders: Array  # uint64, by code: the mask of the block's baskets that hold the item; zero between blocks
    nodes: Array  # uint32: the nodes that the block reaches
    masks: Array  # uint64: for each of those nodes, the mask of the baskets that reach it


class Pricing(NamedTuple):
    """The values of a block of baskets. Each item of the sets has a number, and all other items share one."""

    sets: Sets  # the distinct sets, in those numbers
    number_of: Array  # uint32, by code
    table: Array  # int64, by number and basket; stale where the basket lacks the item


class Matcher:
    """An index of itemsets. Equal ones share a number: set i is distinct set `distinct_of[i]`."""

    def __init__(self, sets: Sets, n_codes: int) -> None:
        ranked = frequent_items(np.bincount(sets.codes, minlength=n_codes), 1)[::-1]
        tree = build_whole_tree(sets, np.ones(sets.size, np.int64), ranked, n_codes)
        children = tree.children()
        child_items = ranked[tree.ranks()][children.codes - 1]
        top_node = np.zeros(n_codes, np.uint32)
        top_node[child_items[: children.offsets[1]]] = children.codes[: children.offsets[1]]
        is_end = np.zeros(children.size, bool)
        is_end[tree.reached] = True
        self._trie = Trie(children, child_items, top_node, np.where(is_end, np.cumsum(is_end) - 1, -1))
        self._sets, self.n_distinct = sets, int(is_end.sum())
        self.distinct_of = self._trie.distinct[tree.reached]
        self._lengths = np.empty(self.n_distinct, np.int64)
        self._lengths[self.distinct_of] = sets.lengths()

    def count(self, baskets: Sets, weights: Array, n_threads: int) -> Array:
        """For each set, the weight of the baskets that hold it."""
        return np.sum(self._by_set(_add_weights, baskets, n_threads, weights), axis=0)[self.distinct_of]

    def own_values(self, baskets: Sets, values: Array, n_threads: int) -> Array:
        """For each set, the sum of its own items' values in the baskets that hold it. Each element has an int64."""
        members = np.empty(self.n_distinct, np.int64)
        members[self.distinct_of] = np.arange(self._sets.size)
        distinct = self._sets.take(members)
        items, numbers = np.unique(distinct.codes, return_inverse=True)
        number_of = np.full(len(self._trie.top_node), len(items), np.uint32)
        number_of[items] = np.arange(len(items))
        numbered = Sets(distinct.offsets, numbers.astype(np.uint32))
        tables = PerThread(lambda: np.empty((len(items) + 1, 64), np.int64))

        def add(trie: Trie, baskets: Sets, start: int, stop: int, walk: Walk, totals: Array) -> None:
            _add_own_values(
                trie, baskets, start, stop, walk, totals, values, Pricing(numbered, number_of, tables.own())
            )

        return np.sum(self._by_set(add, baskets, n_threads), axis=0)[self.distinct_of]

    def heaviest_superset(self, others: Sets, weights: Array, n_threads: int) -> Array:
        """For each set, the greatest weight among the other sets that hold it and more, or 0."""
        by_thread = self._by_set(_keep_heaviest, others, n_threads, weights, self._lengths)
        return np.max(by_thread, axis=0)[self.distinct_of]

    def matches(self, baskets: Sets, n_threads: int) -> Sets:
        """For each basket, the distinct sets that it holds."""
        sizes = np.zeros(baskets.size, np.int64)
        self._by_basket(baskets, n_threads, sizes, np.empty(0, np.uint32))
        found = Sets(offsets_of(sizes), np.empty(sizes.sum(), np.uint32))
        self._by_basket(baskets, n_threads, found.offsets[:-1].copy(), found.codes)
        return found

    def _by_set(self, add: Any, baskets: Sets, n_threads: int, *arguments: Array) -> list[Array]:
        walks, totals = PerThread(self._new_walk), PerThread(lambda: np.zeros(self.n_distinct, np.int64))
        in_threads(
            lambda span: add(self._trie, baskets, *span, walks.own(), totals.own(), *arguments),
            spans(baskets.size, _BASKETS_PER_CALL),
            n_threads,
        )
        return list(totals.values())

    def _by_basket(self, baskets: Sets, n_threads: int, places: Array, found: Array) -> None:
        walks = PerThread(self._new_walk)
        in_threads(
            lambda span: _list_matches(self._trie, baskets, *span, walks.own(), places, found),
            spans(baskets.size, _BASKETS_PER_CALL),
            n_threads,
        )

    def _new_walk(self) -> Walk:
        size = len(self._trie.distinct) + 1
        return Walk(np.zeros(len(self._trie.top_node), np.uint64), np.empty(size, np.uint32), np.empty(size, np.uint64))


@step
def _match_block(trie: Trie, baskets: Sets, start: int, stop: int, walk: Walk) -> int:
    """Find the sets that any of up to 64 baskets holds. Returns how many they are.

    Afterwards `walk.nodes` starts with their distinct numbers, and `walk.masks` with the baskets that hold each.
    """
    walk.nodes[0], walk.masks[0] = 0, ~ZERO >> unsigned(64 - (stop - start))
    for basket in range(start, stop):
        for item in items_of(baskets, basket):
            walk.holders[item] |= ONE << unsigned(basket - start)
    # The root has too many children to scan, so the block's items look theirs up, each item once. Here and below, a
    # node is always written, and kept by advancing the count, which is cheaper than a jump that cannot be predicted.
    n_reached, block_items = ONE, baskets.codes[baskets.offsets[start] : baskets.offsets[stop]]
    for basket in range(start, stop):
        for item in items_of(baskets, basket):
            is_first_holder = signed(lowest_bit(walk.holders[item])) == basket - start
            walk.nodes[n_reached], walk.masks[n_reached] = trie.top_node[item], walk.holders[item]
            n_reached += unsigned(is_first_holder & (trie.top_node[item] != 0))

    visited = ONE  # Breadth first: a basket reaches a child if it reaches the parent and holds the child's item.
    while visited < n_reached:
        node, mask = unsigned(walk.nodes[visited]), walk.masks[visited]
        for child in range(unsigned(trie.children.offsets[node]), unsigned(trie.children.offsets[node + ONE])):
            holders = mask & walk.holders[trie.child_items[child]]
            walk.nodes[n_reached], walk.masks[n_reached] = trie.children.codes[child], holders
            n_reached += unsigned(holders != ZERO)
        visited += ONE
    for item in block_items:
        walk.holders[item] = ZERO

    n_sets = ZERO  # Keep the nodes where a set ends.
    for reached in range(n_reached):
        distinct = trie.distinct[walk.nodes[reached]]
        walk.nodes[n_sets], walk.masks[n_sets] = distinct, walk.masks[reached]
        n_sets += unsigned(distinct >= 0)
    return signed(n_sets)


@kernel
def _add_weights(trie: Trie, baskets: Sets, start: int, stop: int, walk: Walk, totals: Array, weights: Array) -> None:
    for first in range(start, stop, 64):
        block = weights[first : min(first + 64, stop)]
        heavy = ZERO  # The baskets whose weight is not 1. The others are added up by counting bits.
        for basket in range(len(block)):
            heavy |= unsigned(block[basket] != 1) << unsigned(basket)
        for match in range(_match_block(trie, baskets, first, first + len(block), walk)):
            total, mask = popcount(walk.masks[match] & ~heavy), walk.masks[match] & heavy
            while mask:
                total += block[lowest_bit(mask)]
                mask &= mask - ONE
            totals[walk.nodes[match]] += total


@kernel
def _add_own_values(
    trie: Trie, baskets: Sets, start: int, stop: int, walk: Walk, totals: Array, values: Array, pricing: Pricing
) -> None:
    for first in range(start, stop, 64):
        end = min(first + 64, stop)
        for basket in range(first, end):
            for element in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
                pricing.table[pricing.number_of[baskets.codes[element]], basket - first] = values[element]
        for match in range(_match_block(trie, baskets, first, end, walk)):
            total = 0
            for number in items_of(pricing.sets, walk.nodes[match]):
                mask = walk.masks[match]
                while mask:
                    total += pricing.table[number, lowest_bit(mask)]
                    mask &= mask - ONE
            totals[walk.nodes[match]] += total


@kernel
def _keep_heaviest(
    trie: Trie, others: Sets, start: int, stop: int, walk: Walk, best: Array, weights: Array, lengths: Array
) -> None:
    for first in range(start, stop, 64):
        for match in range(_match_block(trie, others, first, min(first + 64, stop), walk)):
            distinct, mask = walk.nodes[match], walk.masks[match]
            while mask:
                other = first + signed(lowest_bit(mask))
                if others.offsets[other + 1] - others.offsets[other] > lengths[distinct]:
                    best[distinct] = max(best[distinct], weights[other])
                mask &= mask - ONE


@kernel
def _list_matches(trie: Trie, baskets: Sets, start: int, stop: int, walk: Walk, places: Array, found: Array) -> None:
    """Advance each basket's place by one for each match, writing the match there unless `found` is empty."""
    for first in range(start, stop, 64):
        for match in range(_match_block(trie, baskets, first, min(first + 64, stop), walk)):
            mask = walk.masks[match]
            while mask:
                basket = unsigned(first) + lowest_bit(mask)
                if len(found):
                    found[places[basket]] = walk.nodes[match]
                places[basket] += 1
                mask &= mask - ONE
