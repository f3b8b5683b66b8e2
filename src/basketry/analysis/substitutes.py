"""Products that stand in for each other: the same customers buy both, but seldom in one basket."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse, special

from basketry._util.matrices import as_matrix, as_sets, sums_by
from basketry._util.statistics import benjamini_hochberg
from basketry._util.validation import check_between, check_whole
from basketry._util.warning import warn
from basketry.analysis.shop import Shop, open_shop
from basketry.data.names import pair_categories
from basketry.data.sizes import band_tops
from basketry.data.visits import Visits
from basketry.engine.arrays.sets import Array
from basketry.engine.match.shortfalls import Matrix, find_shortfalls
from basketry.engine.runtime.threads import spans
from basketry.errors import TooManyResults
from basketry.mining.thresholds import least_count

#: Customers are used if those who came back have this share of the baskets.
_RETURNING_SHARE = 0.1
#: A pair's expected count must be spread over as good as this many groups of baskets. Otherwise one customer who
#: alternates between two orders would make substitutes of everything in them.
_FEWEST_GROUPS = 8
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
    n_jobs: int | None = None,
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
        n_jobs: Threads to use; by default, one for each core.

    Returns:
        A row for each pair. `first` and `second` are its products, the commoner first. `together` is the baskets that
        hold both, and `expected` the number that each customer's purchases would give. `customers` is how many bought
        both at some time, or null. `adjusted_p` is corrected by Benjamini and Hochberg's method. Where categories are
        known, `first_category` and `second_category` are the narrowest ones.

    Raises:
        InputError: The data cannot be read.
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
    shop = open_shop(data, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    if returning_customers(shop) is None:
        warn(WEAK_EVIDENCE)
    return find_substitutes(shop, n, alpha, ids=ids)


def returning_customers(shop: Shop) -> Array | None:
    """Each row's customer or -1, or None if too few baskets are of customers who came back."""
    if shop.customers is None:
        return None
    totals = np.bincount(shop.customers + 1, shop.baskets.weights)[1:]
    return shop.customers if totals[totals > 1].sum() >= _RETURNING_SHARE * len(shop.baskets) else None


def find_substitutes(shop: Shop, n: int, alpha: float, *, ids: bool = False) -> pl.DataFrame:
    """The table of `substitutes`."""
    baskets = shop.baskets
    needed = _ELEMENT_BYTES * len(baskets.sets.codes)
    if (max_pairs := (shop.resources.max_bytes - needed) / _PAIR_BYTES) < 0:
        raise TooManyResults(
            f'Finding substitutes in so many baskets takes more memory. max_memory="{needed // 10**6 + 10} MB" fits.'
        )
    catalogue, customers, counts = baskets.catalogue, returning_customers(shop), baskets.item_counts
    weights = baskets.weights * (1.0 if customers is None else customers >= 0)
    least = float(least_count(len(baskets)))  # Only pairs that are expected this often are tested.
    items = np.flatnonzero(counts >= least)
    holds = as_matrix(baskets.sets, len(catalogue), float)[:, items]
    loads = _group_loads(holds, baskets.sets.lengths(), weights, customers)

    # A pair is expected at most the geometric mean of its items' squared loads, which rules most pairs out unseen.
    squares = np.bincount(loads.indices, loads.data**2, len(items))
    order = np.argsort(-squares, kind="stable")
    n_possible = np.searchsorted(-squares[order], -(least**2) / np.maximum(squares[order], 1e-9), "right")
    limits = np.minimum(n_possible, np.arange(len(items)))[: n_possible.max(initial=0)]
    order = order[: len(limits)]
    items, by_item = items[order], holds.tocsc()[:, order]
    matrices = _both_ways(loads.tocsc()[:, order]), _both_ways(by_item, weights)
    while (found := find_shortfalls(*matrices, limits, least, max_pairs, shop.resources.n_threads)) is None:
        least *= 2
    pairs, n_tested = found

    if customers is not None:
        pairs = pairs[pairs["expected"] ** 2 >= _FEWEST_GROUPS * pairs["sum_squares"]]
    expected = pairs["expected"] * _seasonal_overlap(shop.visits, by_item, weights, pairs)
    p_values = special.gammaincc(pairs["together"] + 1, expected)
    rows = np.lexsort((pairs["together"] - expected, p_values))
    adjusted = benjamini_hochberg(p_values, n_tested)[rows]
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


def _group_loads(holds: sparse.csr_matrix, sizes: Array, weights: Array, customers: Array | None) -> sparse.csr_matrix:
    """For each group of baskets, a number for each item, such that two items' product is their expected count there.

    A group is one customer's baskets within a doubling of size. Its items are taken to fall on its baskets at random.
    """
    doublings = np.searchsorted(band_tops(int(sizes.max(initial=0)), growth=1), sizes)
    groups = doublings if customers is None else (customers + 1) * (doublings.max(initial=0) + 1) + doublings
    n_baskets, n_items, n_pairs = (np.bincount(groups, weights * each, 1) for each in (1, sizes, sizes * (sizes - 1.0)))
    # Small baskets have fewer pairs than their number of items suggests, and single items have none.
    chance = np.minimum(1 / np.maximum(n_baskets, 1), n_pairs / np.maximum(n_items, 1) ** 2)
    return sums_by(groups, weights * np.sqrt(chance[groups])) @ holds


def _both_ways(by_item: sparse.csc_matrix, row_weights: Array | None = None) -> Matrix:
    by_row = by_item.tocsr()
    items, rows = as_sets(by_row), as_sets(by_item)
    return Matrix(items, by_row.data, rows, by_item.data if row_weights is None else row_weights[by_item.indices])


def _seasonal_overlap(visits: Visits, by_item: sparse.csc_matrix, weights: Array, pairs: Array) -> Array | float:
    """For each pair, how far its products sell in the same months, at most 1. Else summer would stand in for winter."""
    if not visits.spans_time or not len(pairs):
        return 1.0
    months = np.unique(visits.times.astype("datetime64[M]").view(np.int64), return_inverse=True)[1]
    sold = (by_item.T @ sums_by(months, weights).T).toarray()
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
