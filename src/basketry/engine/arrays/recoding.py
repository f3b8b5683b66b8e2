"""Turning runs of raw codes into sets of item codes.

A run is a row of codes as a reader found it. Runs are stored as `Sets`, but a run may hold a code twice, or a code that
stands for no item.
"""

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, offsets_of, stable_order
from basketry.engine.runtime.jit import kernel

#: As a new code, it means that the elements with the old code are left out.
NO_ITEM = 2**32 - 1


def recode(runs: Sets, new_codes: Array, n_items: int) -> tuple[Sets, int]:
    """Replace each code by `new_codes[code]` and drop repeats within a run. Returns the sets, and how many repeats.

    The sets are written over the arrays of `runs`, so the caller must not use those again.
    """
    last_row = np.full(n_items, -1, np.int64)
    n_repeats = recode_runs(runs, np.require(new_codes, np.uint32, ["C", "W"]), last_row)
    return Sets(runs.offsets, runs.codes[: runs.offsets[-1]]), n_repeats


def recoded_copy(sets: Sets, new_codes: Array, n_items: int) -> Sets:
    """What `recode` gives, in new arrays."""
    return recode(Sets(sets.offsets.copy(), sets.codes.copy()), new_codes, n_items)[0]


def join_runs(runs: Sets, basket_of: Array, n_baskets: int) -> Sets:
    """Join the runs of each basket into one. Run i is part of basket `basket_of[i]`, and every basket has a run."""
    if np.all(basket_of[1:] >= basket_of[:-1]):
        is_edge = np.ones(len(basket_of) + 1, bool)
        np.not_equal(basket_of[1:], basket_of[:-1], out=is_edge[1:-1])
        return Sets(runs.offsets[is_edge], runs.codes)
    lengths = np.zeros(n_baskets, np.int64)
    np.add.at(lengths, basket_of, runs.lengths())
    joined = Sets(offsets_of(lengths), np.empty_like(runs.codes))
    scatter_runs(runs, np.require(basket_of, np.uint32, ["C", "W"]), joined.offsets.copy(), joined.codes)
    return joined


def sum_by_element(sets: Sets, rows: Array, codes: Array, amounts: Array) -> Array:
    """For each element of `sets`, the sum of the amounts given for its row and code. Other amounts are ignored."""
    sums = np.zeros(len(sets.codes))
    rows, codes = (np.require(part, np.uint32, ["C", "W"]) for part in (rows, codes))
    order = stable_order(rows)
    element_of = np.full(int(sets.codes.max(initial=0)) + 1, -1, np.int64)
    add_amounts(sets, order, rows, codes, np.require(amounts, np.float64, ["C", "W"]), element_of, sums)
    return sums


@kernel
def recode_runs(runs: Sets, new_codes: Array, last_row: Array) -> int:
    """Works in place, since writing never overtakes reading. `last_row` says where each item was last seen."""
    start = written = np.uint64(0)
    n_repeats = 0
    for row in range(len(runs.offsets) - 1):
        stop = np.uint64(runs.offsets[row + 1])
        for element in range(start, stop):
            code = new_codes[runs.codes[element]]
            if code == NO_ITEM:
                continue
            if last_row[code] == row:
                n_repeats += 1
                continue
            last_row[code] = row
            runs.codes[written] = code
            written += np.uint64(1)
        runs.offsets[row + 1] = written
        start = stop
    return n_repeats


@kernel
def scatter_runs(runs: Sets, basket_of: Array, next_free: Array, codes: Array) -> None:
    """The placing pass of a counting sort: copy each run to its basket's next free place in `codes`."""
    for run in range(len(basket_of)):
        place = np.uint64(next_free[basket_of[run]])
        for element in range(np.uint64(runs.offsets[run]), np.uint64(runs.offsets[run + 1])):
            codes[place] = runs.codes[element]
            place += np.uint64(1)
        next_free[basket_of[run]] = place


@kernel
def add_amounts(
    sets: Sets, order: Array, rows: Array, codes: Array, amounts: Array, element_of: Array, sums: Array
) -> None:
    """Add each line's amount to the element with its row and code. `order` lists the lines by ascending row.

    `element_of[code]` is the latest element seen with that code. It is never cleared: one that is left from an earlier
    row lies before this row's first element, which shows that this row lacks the code.
    """
    current = np.int64(-1)
    for line in order:
        row, code = np.int64(rows[line]), codes[line]
        if row >= len(sets.offsets) - 1 or code >= len(element_of):
            continue
        if row != current:
            current = row
            for element in range(sets.offsets[row], sets.offsets[row + 1]):
                element_of[sets.codes[element]] = element
        if element_of[code] >= sets.offsets[row]:
            sums[element_of[code]] += amounts[line]
