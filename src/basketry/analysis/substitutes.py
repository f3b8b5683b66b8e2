"""Products that stand in for each other: the same customers buy both, but seldom in one basket."""

import warnings
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse, special

from basketry._util.validation import check_between, check_whole, memory_limit
from basketry.analysis.charges import fee_warning
from basketry.analysis.names import pair_categories
from basketry.analysis.pairs import least_count
from basketry.data.basket_data import BasketData
from basketry.data.customers import persons
from basketry.data.relabelling import described
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.match.shortfalls import Matrix, find_shortfalls
from basketry.engine.runtime.threads import available_cores, spans
from basketry.errors import TooManyResults
from basketry.reading import as_baskets

#: Customers are used if those who came back have this share of the baskets.
_RETURNING_SHARE = 0.1
#: A pair's expected count must be spread over as good as this many groups of baskets. Otherwise one customer who
#: alternates between two orders would make substitutes of everything in them.
_FEWEST_WITNESSES = 8
_PAIRS_PER_STEP = 1 << 12
#: The peak for one pair that falls short: its record, the copies of that, and its p-values.
_PAIR_BYTES = 160
#: The peak for one item of one basket, in the matrices of baskets and of groups.
_ELEMENT_BYTES = 100

WEAK_EVIDENCE = (
    "No returning customers are known, so the evidence is weaker: two products may keep apart only because different "
    "people buy them. If the data has customers, name their column with customer=."
)


def substitutes(
    data: Any,
    n: int = 50,
    *,
    alpha: float = 0.05,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
) -> pl.DataFrame:
    """Up to `n` pairs of products that the same customers buy, but seldom in one basket, the clearest first.

    Categories play no part in finding them. They do not show a response to price, or that one product's sales cause
    the other's to fall. Without customers, all baskets of like size are compared, with a warning.

    Args:
        data: Baskets, or anything that `read` takes.
        n: The most pairs to give.
        alpha: The share of the significant pairs that may be false.
        keep_fees: Treat items named like charges, such as postage, as products.
        ids: Show products by id rather than by name.
        max_memory: Bytes, or a size such as "2 GB", that the work may take. Where the pairs would pass it, only
            those that are expected more often are tested.

    Returns:
        A row for each pair. `first` and `second` are its products, the commoner first. `together` is the baskets that
        hold both, and `expected` the number that each customer's purchases would give. `customers` is how many bought
        both at some time, or null. `adjusted_p` is corrected by Benjamini and Hochberg's method. Where categories are
        known, `first_category` and `second_category` are the narrowest ones.

    Raises:
        InputError: The data, or its dates, cannot be read.
        SettingError: A setting is out of range.
        TooManyResults: The work takes 100 bytes for each item of each basket, and that would pass `max_memory`.

    Example:
        >>> import basketry as bk
        >>> trips = [["bread", "jam", ["tea", "coffee"][day % 2]] for day in range(30)]
        >>> orders = [{"customer": who, "items": items} for who in range(20) for items in trips]
        >>> bk.substitutes(orders)["first", "second", "together", "customers"].rows()
        [('coffee', 'tea', 0, 20)]
    """
    check_whole("n", n, required=True)
    check_between("alpha", alpha, 0, 1)
    baskets = described(as_baskets(data, "all"))
    if returning_customers(baskets) is None:
        warnings.warn(WEAK_EVIDENCE, stacklevel=2)
    left_out = np.empty(0, int) if keep_fees else fee_warning(baskets)
    return find_substitutes(baskets, n, alpha, left_out, ids=ids, max_memory=max_memory)


def returning_customers(baskets: BasketData) -> Array | None:
    """Each row's customer or -1, or None if too few baskets are of customers who came back."""
    customers = persons(baskets)
    if customers is None:
        return None
    totals = np.bincount(customers + 1, baskets.weights)[1:]
    return customers if totals[totals > 1].sum() >= _RETURNING_SHARE * len(baskets) else None


def find_substitutes(
    baskets: BasketData,
    n: int,
    alpha: float,
    left_out: Array,
    *,
    ids: bool = False,
    max_memory: int | str | None = None,
) -> pl.DataFrame:
    """The table of `substitutes`, without the items whose codes are `left_out`."""
    needed = _ELEMENT_BYTES * len(baskets.sets.codes)
    if (max_pairs := (memory_limit(max_memory) - needed) / _PAIR_BYTES) < 0:
        raise TooManyResults(
            f'Finding substitutes in so many baskets takes more memory. max_memory="{needed // 10**6 + 10} MB" fits.'
        )
    catalogue, customers, counts = baskets.catalogue, returning_customers(baskets), baskets.item_counts
    weights = baskets.weights * (1.0 if customers is None else customers >= 0)
    least = float(least_count(baskets))  # Only pairs that are expected this often are tested.
    items = np.setdiff1d(np.flatnonzero(counts >= least), left_out)
    holds = _matrix_of(baskets.sets, len(catalogue))[:, items]
    loads = _group_loads(holds, baskets.sets.lengths(), weights, customers)

    # A pair is expected at most the geometric mean of its items' squared loads, which rules most pairs out unseen.
    squares = np.bincount(loads.indices, loads.data**2, len(items))
    order = np.argsort(-squares, kind="stable")
    n_possible = np.searchsorted(-squares[order], -(least**2) / np.maximum(squares[order], 1e-9), "right")
    limits = np.minimum(n_possible, np.arange(len(items)))[: n_possible.max(initial=0)]
    order = order[: len(limits)]
    items, by_item = items[order], holds.tocsc()[:, order]
    matrices = _both_ways(loads.tocsc()[:, order]), _both_ways(by_item, weights)
    while (found := find_shortfalls(*matrices, limits, least, max_pairs, available_cores())) is None:
        least *= 2
    pairs, n_tested = found

    if customers is not None:
        pairs = pairs[pairs["expected"] ** 2 >= _FEWEST_WITNESSES * pairs["sum_squares"]]
    expected = pairs["expected"] * _seasonal_overlap(baskets, by_item, weights, pairs)
    p_values = special.gammaincc(pairs["together"] + 1, expected)
    rows = np.lexsort((pairs["together"] - expected, p_values))
    adjusted = np.minimum.accumulate((p_values[rows] * n_tested / np.arange(1, len(rows) + 1))[::-1])[::-1]
    rows = rows[: min(n, np.count_nonzero((adjusted <= alpha) & (adjusted < 1)))]

    codes = np.sort(np.column_stack([items[pairs["first"][rows]], items[pairs["second"][rows]]]))
    first, second = np.take_along_axis(codes, np.argsort(-counts[codes], kind="stable"), axis=1).T
    table = {
        "first": catalogue.column(first, ids=ids),
        "second": catalogue.column(second, ids=ids),
        "together": np.rint(pairs["together"][rows]).astype(np.int64),
        "expected": expected[rows],
        "customers": pl.Series([_n_buying_both(by_item, customers, pair) for pair in pairs[rows]], dtype=pl.Int64),
        "adjusted_p": adjusted[: len(rows)],
    }
    return pl.DataFrame(table | pair_categories(catalogue, first, second))


def _matrix_of(sets: Sets, n_codes: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(sets.codes)), sets.codes.view(np.int32), sets.offsets), (sets.size, n_codes))


def _sums_by(groups: Array, weights: Array) -> sparse.csr_matrix:
    """The matrix that adds up weighted rows by group."""
    return sparse.csr_matrix((weights, (groups, np.arange(len(groups)))), (groups.max(initial=0) + 1, len(groups)))


def _group_loads(holds: sparse.csr_matrix, sizes: Array, weights: Array, customers: Array | None) -> sparse.csr_matrix:
    """For each group of baskets, a number for each item, such that two items' product is their expected count there.

    A group is one customer's baskets within a doubling of size. Its items are taken to fall on its baskets at random.
    """
    doublings = np.ceil(np.log2(np.maximum(sizes, 1))).astype(np.int64)
    groups = doublings if customers is None else (customers + 1) * (doublings.max(initial=0) + 1) + doublings
    n_baskets, n_items, n_pairs = (np.bincount(groups, weights * each, 1) for each in (1, sizes, sizes * (sizes - 1.0)))
    # Small baskets have fewer pairs than their number of items suggests, and single items have none.
    chance = np.minimum(1 / np.maximum(n_baskets, 1), n_pairs / np.maximum(n_items, 1) ** 2)
    return _sums_by(groups, weights * np.sqrt(chance[groups])) @ holds


def _both_ways(by_item: sparse.csc_matrix, row_weights: Array | None = None) -> Matrix:
    by_row = by_item.tocsr()
    items, rows = (Sets.from_lengths(np.diff(form.indptr), form.indices) for form in (by_row, by_item))
    return Matrix(items, by_row.data, rows, by_item.data if row_weights is None else row_weights[by_item.indices])


def _seasonal_overlap(baskets: BasketData, by_item: sparse.csc_matrix, weights: Array, pairs: Array) -> Array | float:
    """For each pair, how far its products sell in the same months, at most 1. Else summer would stand in for winter."""
    times = baskets.times()
    if times is None or not len(pairs):
        return 1.0
    months = np.unique(times.to_numpy().astype("datetime64[M]").view(np.int64), return_inverse=True)[1]
    sold = (by_item.T @ _sums_by(months, weights).T).toarray()
    totals = np.maximum(sold.sum(axis=0), 1)
    scaled = sold / sold.sum(axis=1, keepdims=True) * np.sqrt(totals.sum() / totals)
    steps = (pairs[slice(*span)] for span in spans(len(pairs), _PAIRS_PER_STEP))
    return np.minimum(
        1, np.concatenate([(scaled[step["first"]] * scaled[step["second"]]).sum(axis=1) for step in steps])
    )


def _n_buying_both(by_item: sparse.csc_matrix, customers: Array | None, pair: np.void) -> int | None:
    if customers is None:
        return None
    one, other = (
        customers[by_item.indices[slice(*by_item.indptr[item : item + 2])]] for item in (pair["first"], pair["second"])
    )
    return int(np.count_nonzero(np.intersect1d(one, other) >= 0))
