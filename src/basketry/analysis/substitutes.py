"""Products that stand in for each other: the same customers buy both, but seldom in one basket."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse, special

from basketry._util.matrices import as_matrix, as_sets, sums_by
from basketry._util.statistics import benjamini_hochberg
from basketry._util.validation import check_between, check_whole
from basketry._util.warning import warn
from basketry.analysis.replacements import is_replaced
from basketry.analysis.shop import Shop, open_shop
from basketry.data.names import pair_categories
from basketry.data.sizes import band_tops
from basketry.data.visits import Visits, week_numbers, weekdays
from basketry.engine.arrays.sets import Array
from basketry.engine.match.shortfalls import Matrix, find_shortfalls
from basketry.engine.runtime.threads import spans
from basketry.errors import TooManyResults
from basketry.mining.thresholds import least_count

#: Customers are used if those who came back have this share of the baskets.
_RETURNING_SHARE = 0.1
#: The least effective number of strata that a pair's expected count must be spread over. Otherwise one customer who
#: alternates between two orders would make substitutes of everything in them.
_FEWEST_STRATA = 8
#: Pairs times strata of time in one step, which bounds the memory.
_CELLS_PER_STEP = 1 << 17
#: Pairs are checked for replacements so many at a time, until there are enough choices.
_PAIRS_PER_CHECK = 1000
#: The peak for one pair that falls short: its record, the copies of that, and its p-values.
_PAIR_BYTES = 160
#: The peak for one item of one basket, in the matrices of baskets and of strata.
_ELEMENT_BYTES = 100

WEAK_EVIDENCE = (
    "No returning customers are known, so the evidence is weaker: two products may keep apart only because different "
    "people buy them. If the data has customers, name their column with customer=."
)


def substitutes(
    data: Any,
    n: int | None = 50,
    *,
    about: Any = None,
    alpha: float = 0.05,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Up to `n` pairs of products that the same customers buy, but seldom in one basket, the clearest first.

    Products that keep apart only because they sell in different weeks, on different weekdays or at different hours are
    left out, and so is a code that replaced another. Categories play no part in finding them. They do not show a
    response to price, or that one product's sales cause the other's to fall. Without customers, all baskets of like
    size are compared, with a warning.

    Args:
        data: Baskets, or anything that `read` takes.
        n: The most pairs to give, or None for all.
        about: Products or categories of any level. Only pairs with one of them are sought.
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
    check_whole("n", n)
    check_between("alpha", alpha, 0, 1)
    shop = open_shop(data, about=about, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    if returning_customers(shop) is None:
        warn(WEAK_EVIDENCE)
    return find_substitutes(shop, n, alpha, ids=ids)


def returning_customers(shop: Shop) -> Array | None:
    """Each row's customer or -1, or None if too few baskets are of customers who came back."""
    if shop.customers is None:
        return None
    totals = np.bincount(shop.customers + 1, shop.baskets.weights)[1:]
    return shop.customers if totals[totals > 1].sum() >= _RETURNING_SHARE * len(shop.baskets) else None


def find_substitutes(shop: Shop, n: int | None, alpha: float, *, ids: bool = False) -> pl.DataFrame:
    """The table of `substitutes`."""
    baskets = shop.baskets
    needed = _ELEMENT_BYTES * len(baskets.sets.codes)
    if (max_pairs := (shop.resources.max_bytes - needed) / _PAIR_BYTES) < 0:
        raise TooManyResults(
            f'Finding substitutes in so many baskets takes more memory. max_memory="{needed // 10**6 + 10} MB" fits.'
        )
    catalogue, customers, counts = baskets.catalogue, returning_customers(shop), baskets.item_counts
    weights = baskets.weights.astype(float)
    if customers is not None:
        weights[customers < 0] = 0
    least = float(least_count(len(baskets)))  # Only pairs that are expected this often are tested.
    items = np.flatnonzero(counts >= least)
    holds = as_matrix(baskets.sets, len(catalogue), float)[:, items]
    loads = _stratum_loads(holds, baskets.sets.lengths(), weights, customers)

    order, limits = _possible_pairs(loads, least)
    if shop.subject is not None:  # With the subject's items first, those are the only ones that an item is paired with.
        is_subject = shop.subject[items[order]]
        order = np.append(order[is_subject], order[~is_subject])
        limits = np.minimum(np.arange(len(order)), np.count_nonzero(is_subject))
    items, by_item = items[order], holds.tocsc()[:, order]
    matrices = _both_ways(loads.tocsc()[:, order]), _both_ways(by_item, weights)
    while (found := find_shortfalls(*matrices, limits, least, max_pairs, shop.resources.n_threads)) is None:
        least *= 2
    pairs, n_tested = found
    if customers is not None:
        pairs = pairs[pairs["expected"] ** 2 >= _FEWEST_STRATA * pairs["sum_squares"]]

    expected = pairs["expected"].copy()
    for strata in _time_strata(shop.visits):
        expected *= _overlap(strata, by_item, baskets.sets.lengths(), weights, pairs)
    p_values = special.pdtr(np.rint(pairs["together"]), expected)
    adjusted = benjamini_hochberg(p_values, n_tested)
    rows = np.lexsort((pairs["together"] - expected, p_values))
    rows = rows[(adjusted[rows] <= alpha) & (adjusted[rows] < 1)]
    codes = np.sort(np.column_stack([items[pairs["first"][rows]], items[pairs["second"][rows]]]))
    kept = _first_choices(shop, codes, n)
    rows, codes = rows[kept], codes[kept]

    commoner_first = np.argsort(-counts[codes], kind="stable")
    first, second = np.take_along_axis(codes, commoner_first, axis=1).T
    table = {
        "first": catalogue.column(first, ids=ids),
        "second": catalogue.column(second, ids=ids),
        "together": np.rint(pairs["together"][rows]).astype(np.int64),
        "expected": expected[rows],
        "customers": pl.Series([_n_buying_both(by_item, customers, pair) for pair in pairs[rows]], dtype=pl.Int64),
        "adjusted_p": adjusted[rows],
    }
    return pl.DataFrame(table | pair_categories(catalogue, first, second))


def _stratum_loads(
    holds: sparse.csr_matrix, sizes: Array, weights: Array, customers: Array | None
) -> sparse.csr_matrix:
    """For each stratum, a number for each item, such that two items' product is their expected count there.

    A stratum is one customer's baskets within a doubling of size. Its items are taken to fall on its baskets at random.
    """
    doublings = np.searchsorted(band_tops(int(sizes.max(initial=0)), growth=1), sizes)
    strata = doublings if customers is None else (customers + 1) * (doublings.max(initial=0) + 1) + doublings
    n_baskets = np.bincount(strata, weights, minlength=1)
    n_items = np.bincount(strata, weights * sizes, minlength=1)
    n_pairs = np.bincount(strata, weights * sizes * (sizes - 1.0), minlength=1)
    # Small baskets have fewer pairs than their number of items suggests, and single items have none.
    meeting_rate = np.minimum(1 / np.maximum(n_baskets, 1), n_pairs / np.maximum(n_items, 1) ** 2)
    return sums_by(strata, weights * np.sqrt(meeting_rate[strata])) @ holds


def _possible_pairs(loads: sparse.csr_matrix, least: float) -> tuple[Array, Array]:
    """The columns that may be in a pair that is expected `least` times, and with how many of the first each may be.

    By the Cauchy-Schwarz inequality, a pair is expected at most the geometric mean of its items' sums of squared
    loads. With the largest sums first, that rules most pairs out unseen.
    """
    squares = np.bincount(loads.indices, loads.data**2, loads.shape[1])
    order = np.argsort(-squares, kind="stable")
    needed = least**2 / np.maximum(squares[order], 1e-9)  # of a partner's sum
    n_partners = np.searchsorted(-squares[order], -needed, side="right")
    n_possible = n_partners.max(initial=0)
    return order[:n_possible], np.minimum(n_partners[:n_possible], np.arange(n_possible))


def _both_ways(by_item: sparse.csc_matrix, row_weights: Array | None = None) -> Matrix:
    by_row = by_item.tocsr()
    items, rows = as_sets(by_row), as_sets(by_item)
    return Matrix(items, by_row.data, rows, by_item.data if row_weights is None else row_weights[by_item.indices])


def _time_strata(visits: Visits) -> list[Array]:
    """Each row's week, weekday and hour as codes from 0, as far as they vary. Rows with no time are a stratum too."""
    if not visits.spans_time:
        return []
    hours = visits.times.astype("datetime64[h]").view(np.int64) % 24
    divisions = []
    for numbers in (week_numbers(visits.days), weekdays(visits.days), hours):
        timed = numbers[visits.is_timed]
        if timed.min() < timed.max():
            divisions.append(np.where(visits.is_timed, numbers - timed.min() + 1, 0))
    return divisions


def _overlap(strata: Array, by_item: sparse.csc_matrix, sizes: Array, weights: Array, pairs: Array) -> Array:
    """For each pair, the baskets that it would share if its items kept to their strata, over those if they did not.

    Without this, summer would stand in for winter, and breakfast for lunch. It is at most 1: what a pair gains from
    selling at the same times is left out, since customers' own habits may account for that already.
    """
    overlaps, totals = np.ones(len(pairs)), np.bincount(strata, weights * sizes)
    if not len(pairs):
        return overlaps
    is_used = totals > 0
    sold = (sums_by(strata, weights)[is_used] @ by_item).T.tocsr()  # by (item, stratum)
    shop_shares = totals[is_used] / totals.sum()
    for start, stop in spans(len(pairs), max(1, _CELLS_PER_STEP // len(shop_shares))):
        first, second = sold[pairs["first"][start:stop]].toarray(), sold[pairs["second"][start:stop]].toarray()
        overlaps[start:stop] = (first * second) @ (1 / shop_shares) / (first.sum(axis=1) * second.sum(axis=1))
    return np.minimum(overlaps, 1)


def _first_choices(shop: Shop, codes: Array, n: int | None) -> Array:
    """The positions of the first `n` pairs of codes in which neither replaced the other."""
    n = n or len(codes)
    kept: list[int] = []
    for start, stop in spans(len(codes), _PAIRS_PER_CHECK):
        one, other = codes[start:stop].T
        is_replacement = is_replaced(shop, np.append(one, other), np.append(other, one)).reshape(2, -1).any(axis=0)
        kept.extend(start + np.flatnonzero(~is_replacement))
        if len(kept) >= n:
            break
    return np.array(kept[:n], np.int64)


def _n_buying_both(by_item: sparse.csc_matrix, customers: Array | None, pair: np.void) -> int | None:
    if customers is None:
        return None
    one, other = customers[by_item[:, pair["first"]].indices], customers[by_item[:, pair["second"]].indices]
    return int(np.count_nonzero(np.intersect1d(one, other) >= 0))
