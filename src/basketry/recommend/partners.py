"""A "frequently bought together" table for every product."""

from typing import Any

import numpy as np
import polars as pl

from basketry._util.sorting import order_by, ranks_within
from basketry._util.validation import check_whole
from basketry.analysis.pairs import pair_rules
from basketry.analysis.shop import Shop, open_shop
from basketry.data.catalogue import Catalogue, one_or_many
from basketry.engine.arrays.sets import Array, Sets, stable_order
from basketry.patterns.pairs import pair_codes
from basketry.patterns.rescoring import counted_rules
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.significance import check_test, passing
from basketry.patterns.table import where
from basketry.recommend.learning import learn
from basketry.recommend.scorer import Settings, among_flags

#: Pairs in so few baskets give rare products partners too.
_MIN_COUNT = 3

Columns = dict[str, Array]


def bought_together(
    data: Any,
    k: int = 5,
    *,
    about: Any = None,
    fill: bool = False,
    among: Any = None,
    across: str | None = None,
    wide: bool = False,
    min_count: int | None = None,
    alpha: float = 0.05,
    keep_fees: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """For every product, up to `k` partners that are bought with it more often than chance would explain.

    Partners pass the tests of `Rules.significant`, and rank by the strength of that evidence. So neither a bestseller,
    nor a season, nor one household's habit fills the lists, and many products have no partner.

    Args:
        data: Baskets, or anything that `read` takes.
        k: The most partners for one product.
        about: Products or categories of any level. Only those products get lists.
        fill: Top each list up to `k` with the recommender's best guesses for a cart of that one product.
        among: The only items that may be partners, such as those in stock.
        across: A level of categories. A partner is then from another category than its product.
        wide: Give one row for each product, even if it has no partner.
        min_count: The least number of baskets that a pair must be in; by default 3, or more in very large data.
        alpha: The share of the significant pairs that may be chance.
        keep_fees: Treat items named like charges, such as postage, as products.
        max_memory: Bytes, or a size such as "2 GB", that the pairs may take.
        n_jobs: Threads to use; by default, one for each core.

    Returns:
        A row for each partner: `item`, `rank` (from 1), `partner`, `together` (the baskets with both), `expected`
        (what basket sizes and the calendar would give) and `significant`, which is false for a guess that `fill` added.
        Where products have both names and ids, `item_id` and `partner_id` follow. With `wide` the columns are `item`,
        `partner_1`, `partner_2` and so on, then their ids, and with `fill` also `significant_1` and so on.

    Raises:
        SettingError: The items have no categories called `across`.
        TooManyResults: The pairs at the given `min_count` would pass `max_memory`.

    Example:
        >>> import basketry as bk
        >>> table = bk.bought_together("examples/sample_orders.csv", k=1)
        >>> table.filter(item="Tea").select("item_id", "partner", "partner_id", "significant").rows()
        [('P16', 'Scones', 'P34', True)]
    """
    check_whole("k", k, required=True)
    check_test(alpha)
    shop = open_shop(data, about=about, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    catalogue = shop.baskets.catalogue
    k, may_follow = min(k, len(catalogue)), shop.is_product
    if among is not None:
        may_follow = may_follow & among_flags(one_or_many(among), catalogue)
    has_list = shop.is_product if shop.subject is None else shop.subject

    pairs = pair_rules(shop.baskets, shop.resources, min_count, floor=_MIN_COUNT, across=across, subject=shop.subject)
    if among is not None:
        pairs = where(pairs, may_follow[pair_codes(pairs)[1]])
    real = passing(pairs, alpha, "fdr")[0]
    real = where(real, has_list[pair_codes(real)[0]])
    items, partners = pair_codes(real)
    # The strongest pairs all have a p-value of 0, and surprise tells those apart.
    real = real.take(order_by(items, real.numbers("unadjusted_p"), -real.numbers("surprise"), partners))
    found = _first_of_each(_columns(real, are_significant=True), k)
    if fill:
        guesses = _columns(_guesses(shop, real, found, k, has_list, may_follow, across), are_significant=False)
        found = _first_of_each({name: np.append(found[name], guesses[name]) for name in guesses}, k)
    if wide:
        return _one_row_each(catalogue, np.flatnonzero(has_list), found, k, is_marked=fill)
    table: dict[str, Any] = {
        name: found[name] for name in ("item", "rank", "partner", "together", "expected", "significant")
    }
    for name in ("item", "partner"):
        table[name] = catalogue.column(found[name])
        if catalogue.has_ids:
            table[f"{name}_id"] = catalogue.column(found[name], ids=True)
    return pl.DataFrame(table)


def _columns(pairs: RuleTable, *, are_significant: bool) -> Columns:
    items, partners = pair_codes(pairs)
    figures = {"together": pairs.counts, "expected": pairs.numbers("expected")}
    return {"item": items, "partner": partners, **figures, "significant": np.full(len(pairs), are_significant)}


def _first_of_each(columns: Columns, k: int) -> Columns:
    """Each item's first `k` rows, with their ranks, in order of item."""
    ranks, rows = ranks_within(columns["item"]) + 1, stable_order(columns["item"])
    rows = rows[ranks[rows] <= k]
    return {name: column[rows] for name, column in (columns | {"rank": ranks}).items()}


def _guesses(
    shop: Shop, real: RuleTable, found: Columns, k: int, has_list: Array, may_follow: Array, across: str | None
) -> RuleTable:
    """What the recommender offers for each product with a short list, best first, apart from what the list has."""
    catalogue = shop.baskets.catalogue
    short = np.flatnonzero(has_list & (np.bincount(found["item"], minlength=len(catalogue)) < k))
    among = catalogue.column(np.flatnonzero(may_follow), ids=True).to_list()
    offers = learn(shop, Settings()).suggest(_singles(short), k, among=among, across=across)
    items, partners = short[offers.carts], offers.items
    is_new = ~np.isin(items << 32 | partners, found["item"].astype(np.int64) << 32 | found["partner"])
    assert real.baseline is not None
    return counted_rules(
        _singles(items[is_new]), _singles(partners[is_new]), real.metadata, real.baseline, shop.resources
    )


def _singles(codes: Array) -> Sets:
    return Sets.from_lengths(np.ones(len(codes), np.int64), codes)


def _one_row_each(catalogue: Catalogue, products: Array, found: Columns, k: int, *, is_marked: bool) -> pl.DataFrame:
    places = np.full((k, len(products)), -1)
    places[found["rank"] - 1, np.searchsorted(products, found["item"])] = np.arange(len(found["item"]))
    by_rank = {rank: pl.Series(rows).set(pl.Series(rows < 0), None) for rank, rows in enumerate(places, 1)}
    codes = {"item": pl.Series(products)}
    codes |= {f"partner_{rank}": pl.Series(found["partner"]).gather(rows) for rank, rows in by_rank.items()}
    table = {name: catalogue.names.gather(column) for name, column in codes.items()}
    if catalogue.has_ids:
        table |= {f"{name}_id": catalogue.ids.gather(column) for name, column in codes.items()}
    if is_marked:
        table |= {f"significant_{rank}": pl.Series(found["significant"]).gather(rows) for rank, rows in by_rank.items()}
    return pl.DataFrame(table)
