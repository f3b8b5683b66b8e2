"""A "frequently bought together" table for every product."""

from typing import Any

import numpy as np
import polars as pl

from basketry._util.sorting import order_by
from basketry._util.validation import check_whole
from basketry.analysis.pairs import pair_rules
from basketry.analysis.shop import open_shop
from basketry.data.catalogue import Catalogue, one_or_many
from basketry.engine.arrays.sets import Array
from basketry.patterns.measures import baseline_measure
from basketry.patterns.pairs import pair_codes
from basketry.patterns.rule_table import RuleTable
from basketry.patterns.significance import baseline_tests
from basketry.patterns.table import where
from basketry.recommend.scorer import among_flags

#: Pairs in so few baskets give rare products partners too.
_MIN_COUNT = 3
#: A partner passes the tests at this level by itself, and a significant one after their correction for all pairs.
_ALPHA = 0.05


def bought_together(
    data: Any,
    k: int = 5,
    *,
    among: Any = None,
    across: str | None = None,
    wide: bool = False,
    min_count: int | None = None,
    keep_fees: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """For every product, up to `k` partners that are bought with it more often than basket sizes would explain.

    Partners rank by the strength of that evidence, in which a customer who repeats an order is one witness. A
    bestseller is therefore a partner only of the products that it really goes with.

    Args:
        data: Baskets, or anything that `read` takes.
        k: The most partners for one product.
        among: The only items that may be partners, such as those in stock.
        across: A level of categories. A partner is then from another category than its product.
        wide: Give one row for each product, even if it has no partner.
        min_count: The least number of baskets that a pair must be in; by default 3, or more in very large data.
        keep_fees: Treat items named like charges, such as postage, as products.
        max_memory: Bytes, or a size such as "2 GB", that the pairs may take.
        n_jobs: Threads to use; by default, one for each core.

    Returns:
        A row for each partner: `item`, `rank` (from 1), `partner`, `together` (the baskets with both), `expected`
        (what basket sizes alone would give) and `significant`. The last is true where the pair stands out even among
        all the pairs that were tried; any other partner is a best guess, which may be chance. Where products have
        both names and ids, `item_id` and `partner_id` follow. With `wide` the columns are `item`, `partner_1`,
        `partner_2` and so on, and then their ids.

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
    shop = open_shop(data, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    catalogue = shop.baskets.catalogue
    pairs = pair_rules(shop.baskets, shop.resources, min_count, floor=_MIN_COUNT, across=across)
    if among is not None:
        pairs = where(pairs, among_flags(one_or_many(among), catalogue)[pair_codes(pairs)[1]])
    pairs, ranks, expected = _best_of_each(pairs, k)
    items, partners = pair_codes(pairs)
    if wide:
        return _one_row_each(catalogue, np.flatnonzero(shop.is_product), items, ranks, partners, min(k, len(catalogue)))
    table = {
        "item": catalogue.column(items),
        "rank": ranks,
        "partner": catalogue.column(partners),
        "together": pairs.counts,
        "expected": expected,
        "significant": pairs.numbers("adjusted_p") <= _ALPHA,
    }
    if catalogue.has_ids:
        table |= {"item_id": catalogue.column(items, ids=True), "partner_id": catalogue.column(partners, ids=True)}
    return pl.DataFrame(table)


def _best_of_each(pairs: RuleTable, k: int) -> tuple[RuleTable, Array, Array]:
    """The `k` rules with the best evidence for each antecedent, in order, with their ranks and expected counts."""
    textbook_p = pairs.numbers("fisher_p")
    pairs, textbook_p = pairs.take(np.flatnonzero(textbook_p <= _ALPHA)), textbook_p[textbook_p <= _ALPHA]
    expected, size_p = baseline_tests(pairs, np.full(len(pairs), _ALPHA))
    rows = np.flatnonzero((size_p <= _ALPHA) & (pairs.counts > expected))

    items, partners = (codes[rows] for codes in pair_codes(pairs))
    surprise = baseline_measure("surprise", pairs.counts[rows], expected[rows])
    # The strongest pairs all have a p-value of 0, and surprise tells those apart.
    order = order_by(items, np.maximum(textbook_p, size_p)[rows], -surprise, partners)
    ranks = np.arange(1, len(order) + 1) - np.searchsorted(items[order], items[order])
    best = rows[order[ranks <= k]]
    return pairs.take(best), ranks[ranks <= k], expected[best]


def _one_row_each(
    catalogue: Catalogue, products: Array, items: Array, ranks: Array, partners: Array, k: int
) -> pl.DataFrame:
    places = np.full((k, len(products)), -1)
    places[ranks - 1, np.searchsorted(products, items)] = partners
    codes = {"item": pl.Series(products)}
    codes |= {f"partner_{rank}": pl.Series(row).set(pl.Series(row < 0), None) for rank, row in enumerate(places, 1)}
    table = {name: catalogue.names.gather(column) for name, column in codes.items()}
    if catalogue.has_ids:
        table |= {f"{name}_id": catalogue.ids.gather(column) for name, column in codes.items()}
    return pl.DataFrame(table)
