"""Finding the pairs of items that share fewer baskets than their buyers' purchases would lead one to expect.

Baskets are in strata, such as one customer's baskets of like size. A pair's expected count adds up, over the strata,
the product of its two items' loads there. One item's pairs are summed at a time, so no items-by-items array is held.
"""

import math
from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.runtime.intrinsics import prefetch
from basketry.engine.runtime.jit import kernel, step, unsigned
from basketry.engine.runtime.threads import PerThread, in_threads, spans

_ITEMS_PER_CALL = 64
#: An item's rows lie far apart in memory, so each is asked for this many rows before it is needed.
_AHEAD = unsigned(6)
#: A shortfall of fewer standard deviations than this has a p-value of about 5% or more, even uncorrected.
_LEAST_DEVIATIONS = 1.5
#: The columns of the sums that are kept for each of an item's partners.
_TOGETHER, _EXPECTED, _SQUARES = range(3)

#: A pair of items, the first of which has the higher number.
PAIR = np.dtype(
    [
        ("first", np.uint32),
        ("second", np.uint32),
        ("together", np.float64),
        ("expected", np.float64),
        ("sum_squares", np.float64),  # of the strata's parts of `expected`
    ]
)


class Matrix(NamedTuple):
    """A sparse matrix whose columns are items, stored by row and by column. Each row's items ascend."""

    items: Sets
    by_row: Array  # float64, for each element of `items`
    rows: Sets
    by_item: Array  # float64, for each element of `rows`


def find_shortfalls(
    loads: Matrix, holdings: Matrix, limits: Array, least_expected: float, max_pairs: float, n_threads: int
) -> tuple[Array, int] | None:
    """The pairs that are expected `least_expected` times and clearly fall short, and how many are expected that often.

    Args:
        loads: A row for each stratum.
        holdings: A row for each basket. The product of its two values for an item is its weight.
        limits: For each item, only the items below this number are paired with it.
        max_pairs: With more pairs than this, the result is None.
    """
    sums = PerThread(lambda: np.zeros((len(limits), 3)))
    longest = int(limits.max(initial=1)) or 1
    n_items = int(np.clip(max_pairs / (longest * n_threads), 1, _ITEMS_PER_CALL))
    found, sizes = PerThread(lambda: np.empty(n_items * longest, PAIR)), list[int]()

    def work(span: tuple[int, int]) -> tuple[Array, int]:
        if sum(sizes) > max_pairs:
            return found.own()[:0], 0
        n_found, n_tested = _find(loads, holdings, limits, least_expected, *span, sums.own(), found.own())
        sizes.append(n_found)
        return found.own()[:n_found].copy(), n_tested

    pairs, n_tested = zip(*in_threads(work, spans(len(limits), n_items), n_threads), strict=True)
    return None if sum(sizes) > max_pairs else (np.concatenate(pairs), sum(n_tested))


@kernel
def _find(
    loads: Matrix,
    holdings: Matrix,
    limits: Array,
    least_expected: float,
    start: int,
    stop: int,
    sums: Array,
    found: Array,
) -> tuple[int, int]:
    n_found = n_tested = 0
    for item in range(start, stop):
        _add_products(loads, item, limits[item], sums, _EXPECTED)
        highest = 0.0
        for other in range(limits[item]):
            highest = max(highest, sums[other, _EXPECTED])
        if highest >= least_expected:  # Most items have no pair to test, so their baskets need not be visited.
            _add_products(holdings, item, limits[item], sums, _TOGETHER)
        for other in range(limits[item]):
            together, expected, sum_squares = sums[other, _TOGETHER], sums[other, _EXPECTED], sums[other, _SQUARES]
            sums[other, _TOGETHER] = sums[other, _EXPECTED] = sums[other, _SQUARES] = 0
            if expected >= least_expected:
                n_tested += 1
                pair = found[n_found]
                pair.first, pair.second, pair.together = item, other, together
                pair.expected, pair.sum_squares = expected, sum_squares
                # The record is kept only if the pair falls short. Counting so spares an unpredictable branch.
                n_found += together < expected - _LEAST_DEVIATIONS * math.sqrt(expected)
    return n_found, n_tested


@step
def _add_products(matrix: Matrix, item: int, limit: int, sums: Array, column: int) -> None:
    """Add the item's products with the items below the limit to a column of `sums`, and keep `_SQUARES` up too."""
    last = unsigned(len(matrix.rows.codes) - 1)
    for place in range(unsigned(matrix.rows.offsets[item]), unsigned(matrix.rows.offsets[item + 1])):
        prefetch(matrix.items.offsets, matrix.rows.codes[min(place + _AHEAD + _AHEAD, last)])
        coming = matrix.items.offsets[matrix.rows.codes[min(place + _AHEAD, last)]]
        prefetch(matrix.items.codes, coming)
        prefetch(matrix.by_row, coming)
        prefetch(matrix.by_row, coming + 8)
        element, own = unsigned(matrix.items.offsets[matrix.rows.codes[place]]), matrix.by_item[place]
        while matrix.items.codes[element] < limit:  # The item itself ends this, since its limit is no higher.
            other, product = matrix.items.codes[element], own * matrix.by_row[element]
            sums[other, column] += product
            if column == _EXPECTED:
                sums[other, _SQUARES] += product * product
            element += unsigned(1)
