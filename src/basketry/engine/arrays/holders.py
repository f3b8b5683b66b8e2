"""The inverted index: from each item to the sets that hold it."""

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of, offsets_of
from basketry.engine.runtime.jit import kernel, unsigned


def holders_of(sets: Sets, n_codes: int) -> Sets:
    """For each code, the ascending rows of the sets that hold it."""
    offsets = offsets_of(sets.item_totals(np.ones(sets.size, np.int64), n_codes))
    holders = Sets(offsets, np.empty(len(sets.codes), np.uint32))
    _scatter_rows(sets, offsets.copy(), holders.codes)
    return holders


@kernel
def _scatter_rows(sets: Sets, next_free: Array, rows: Array) -> None:
    for row in range(len(sets.offsets) - 1):
        for item in items_of(sets, row):
            rows[unsigned(next_free[item])] = row
            next_free[item] += 1
