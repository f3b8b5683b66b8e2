"""The inverted index: from each item to the sets that hold it."""

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of, offsets_of, stable_order
from basketry.engine.runtime.jit import ONE, ZERO, kernel, signed, step, unsigned


def holders_of(sets: Sets, n_codes: int) -> Sets:
    """For each code, the ascending rows of the sets that hold it."""
    offsets = offsets_of(sets.item_totals(np.ones(sets.size, np.int64), n_codes))
    holders = Sets(offsets, np.empty(len(sets.codes), np.uint32))
    _scatter_rows(sets, offsets.copy(), holders.codes)
    return holders


def holders_of_sets(holders: Sets, n_rows: int, itemsets: Sets, most_rows: int) -> tuple[Sets, Array]:
    """The ascending rows that hold each of some itemsets, and for each itemset which of those lists is its own.

    `holders` has the rows of each item, of `n_rows` in all. The lists may have `most_rows` rows together.
    """
    rarest_first = stable_order(holders.lengths())
    ranks = np.empty(holders.size, np.uint32)
    ranks[rarest_first] = np.arange(holders.size)
    ranked = Sets(itemsets.offsets, ranks[itemsets.codes]).ascending()
    order = stable_order(np.append(ranked.codes, np.uint32(0))[ranked.offsets[1:] - 1])  # by commonest item
    wanted = Sets(ranked.offsets, rarest_first[ranked.codes].astype(np.uint32))
    found = Sets(np.zeros(itemsets.size + 1, np.int64), np.empty(most_rows + int(holders.lengths().max()), np.uint32))
    _intersect(holders, wanted, order, np.full(n_rows, -1, np.int32), found)
    places = np.empty(itemsets.size, np.uint32)
    places[order] = np.arange(itemsets.size)
    return Sets(found.offsets, found.codes[: found.offsets[-1]]), places


@kernel
def _intersect(holders: Sets, itemsets: Sets, order: Array, marks: Array, found: Sets) -> None:
    """An itemset's rarest item comes first. Its commonest marks its rows, once for all the itemsets that end in it."""
    n_found, marked = ZERO, -1
    for place in range(len(order)):
        items, start = items_of(itemsets, order[place]), n_found
        if len(items) == 0:
            for number in range(len(marks)):
                found.codes[n_found] = number
                n_found += ONE
        elif len(items) == 1:
            for row in items_of(holders, items[0]):
                found.codes[n_found] = row
                n_found += ONE
        else:
            if items[-1] != marked:
                marked = signed(items[-1])
                for row in items_of(holders, marked):
                    marks[row] = marked
            for row in items_of(holders, items[0]):
                found.codes[n_found] = row
                n_found += unsigned(marks[row] == marked)
            for item in items[1:-1]:
                n_found = start + _keep_among(found.codes[start:n_found], items_of(holders, item))
        found.offsets[place + 1] = n_found


@step
def _keep_among(rows: Array, among: Array) -> int:
    """Move to the front those of some ascending rows that another such list has, and return how many they are."""
    n_kept, low = ZERO, 0
    for row in rows:
        n_left = len(among) - low
        while n_left > 1:
            half = n_left >> 1
            low += half * (among[unsigned(low + half)] <= row)
            n_left -= half
        rows[n_kept] = row
        n_kept += unsigned(among[low] == row)
    return n_kept


@kernel
def _scatter_rows(sets: Sets, next_free: Array, rows: Array) -> None:
    for row in range(len(sets.offsets) - 1):
        for item in items_of(sets, row):
            rows[unsigned(next_free[item])] = row
            next_free[item] += 1
