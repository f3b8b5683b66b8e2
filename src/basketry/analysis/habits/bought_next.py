"""What customers go on to buy for the first time, after their first purchase of something else."""

from typing import Any

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry._util.validation import check_between, check_whole
from basketry.analysis.habits.followers import follow, is_order
from basketry.analysis.habits.history import open_purchases
from basketry.analysis.habits.next_pairs import NextPairs, significant_pairs
from basketry.analysis.habits.windows import Windows, days_needed
from basketry.analysis.replacements import is_replaced
from basketry.analysis.shop import Shop, open_shop
from basketry.data.names import pair_categories
from basketry.data.purchases import Purchases
from basketry.engine.arrays.sets import Array
from basketry.engine.runtime.threads import spans
from basketry.errors import InputError

ORDER, SHARED_TASTE = "order", "shared taste"

_COLUMNS = {
    "customers": pl.Int64,
    "expected": pl.Float64,
    "rate": pl.Float64,
    "usual_rate": pl.Float64,
    "median_days": pl.Float64,
    "other_way": pl.Int64,
    "adjusted_p": pl.Float64,
    "kind": pl.String,
}
#: So many pairs are checked for replacements at once, and then described.
_PAIRS_PER_CHECK, _PAIRS_PER_STEP = 2000, 32


def bought_next(
    data: Any,
    days: int = 60,
    n: int | None = 50,
    *,
    about: Any = None,
    across: str | None = None,
    alpha: float = 0.05,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Up to `n` pairs where those who first buy one item go on to try the other, the most surprising first.

    Of the customers who bought `first` and had never bought `second`, it counts those who did on a later day within
    `days`. That is set against what their own visits and the season would give. A pair must also show without the
    data's first four weeks, when old habits look like first purchases. A new code that replaces an old one is left out.

    Args:
        data: Baskets with customers and times, or anything that `read` takes.
        days: How long after the first item the second may come.
        n: The most pairs to give, or None for all.
        about: Products or categories of any level. Only pairs with one of them are sought.
        across: A level of categories that the two items of a pair may not share.
        alpha: The share of the pairs that may be false.
        keep_fees: Treat items named like charges, such as postage, as products.
        ids: Show items by id rather than by name.
        max_memory: Bytes, or a size such as "2 GB", that the work may take.
        n_jobs: Threads to use; by default, one for each core.

    Returns:
        A row for each pair. `customers` went on from `first` to `second`, where chance would give `expected`. `rate`
        and `usual_rate` are the same as shares, and allow for windows that the end of the data cut short.
        `median_days` is the wait. `other_way` is the customers who went from `second` to `first`. `adjusted_p` is
        corrected by Benjamini and Hochberg's method. `kind` is "order" where `first` clearly leads, and otherwise
        "shared taste". Where categories are known, `first_category` and `second_category` are the narrowest ones.

    Raises:
        InputError: The data has no returning customers or no dates, or is too short for `days`.
        SettingError: A setting is out of range, or `across` is no level of categories.
        TooManyResults: The work would pass `max_memory`.

    Example:
        >>> import basketry as bk
        >>> bk.bought_next("examples/sample_orders.csv")["first", "second", "customers", "other_way", "kind"].row(0)
        ('Flour', 'Chocolate', 58, 1, 'order')
    """
    check_whole("days", days, required=True)
    check_whole("n", n)
    check_between("alpha", alpha, 0, 1)
    shop = open_shop(data, about=about, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs, needs_times=True)
    return find_next(
        shop, Windows(open_purchases(shop), int(days), subject=shop.subject), n, alpha, across=across, ids=ids
    )


def find_next(
    shop: Shop, windows: Windows, n: int | None, alpha: float, *, across: str | None = None, ids: bool = False
) -> pl.DataFrame:
    """The table of `bought_next`."""
    catalogue = shop.baskets.catalogue
    categories = np.arange(len(catalogue)) if across is None else catalogue.category_codes(across, "across")
    _check_length(windows.purchases, windows.days)
    rows: list[dict[str, Any]] = []
    first = second = np.empty(0, np.int64)
    if len(windows.firsts):
        pairs = significant_pairs(shop, windows, categories, alpha)
        chosen = _without_replacements(shop, pairs, n)
        first, second = pairs.first[chosen], pairs.second[chosen]
        for start, stop in spans(len(chosen), _PAIRS_PER_STEP) if len(chosen) else []:
            rows += _describe(windows, pairs, chosen[start:stop])
    names = {"first": catalogue.column(first, ids=ids), "second": catalogue.column(second, ids=ids)}
    figures = {name: pl.Series([row[name] for row in rows], dtype=dtype) for name, dtype in _COLUMNS.items()}
    return pl.DataFrame(names | figures | pair_categories(catalogue, first, second))


def _check_length(purchases: Purchases, days: int) -> None:
    if purchases.n_days < (needed := days_needed(days)):
        advice = f" Try days={purchases.n_days // 3}." if purchases.n_days >= 3 else ""
        raise InputError(
            f"The data covers {counted(purchases.n_days, 'day')}, and days={days} needs at least {needed:,}, since the "
            f"first of them only show what customers were buying already.{advice}"
        )


def _without_replacements(shop: Shop, pairs: NextPairs, n: int | None) -> Array:
    """The positions of the first `n` pairs whose second item is not the first under a new code."""
    kept = np.empty(0, np.int64)
    for start, stop in spans(len(pairs.first), _PAIRS_PER_CHECK):
        if n is None or len(kept) < n:
            replaced = is_replaced(shop, pairs.first[start:stop], pairs.second[start:stop])
            kept = np.append(kept, start + np.flatnonzero(~replaced))
    return kept[:n]


def _describe(windows: Windows, pairs: NextPairs, chosen: Array) -> list[dict[str, Any]]:
    items = np.union1d(pairs.first[chosen], pairs.second[chosen])
    rates = dict(zip(items, windows.rates(windows.first_bought(items), len(items)).T, strict=True))
    rows = []
    for first, second, adjusted_p in zip(
        pairs.first[chosen], pairs.second[chosen], pairs.adjusted_p[chosen], strict=True
    ):
        forward = follow(windows, first, second, rates[second] * pairs.novelties[first])
        backward = follow(windows, second, first, rates[first] * pairs.novelties[second])
        kind = ORDER if is_order(windows, first, second, forward, backward) else SHARED_TASTE
        rows.append(forward._asdict() | {"other_way": backward.customers, "adjusted_p": adjusted_p, "kind": kind})
    return rows
