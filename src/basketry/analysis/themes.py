"""Groups of products that are bought together: what people come for."""

from typing import Any

import numpy as np
import polars as pl

from basketry._util.validation import check_whole
from basketry.analysis.pairs import real_pairs
from basketry.analysis.shop import Shop, open_shop
from basketry.data.money import baskets_with_two, margins_by_item
from basketry.engine.arrays.sets import Array, Sets
from basketry.patterns.communities import Theme, find_themes
from basketry.patterns.rule_table import RuleTable


def themes(
    data: Any,
    n: int | None = 20,
    *,
    about: Any = None,
    min_count: int | None = None,
    alpha: float = 0.05,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Up to `n` groups of products that are bought together beyond what sizes and seasons explain, strongest first.

    With costs, those with the highest margin come first. No product is in two themes, and the same data gives the
    same themes.

    Args:
        data: Baskets, or anything that `read` takes. For themes of categories, pass `baskets.at_level(name)`.
        n: The most themes to give, or None for all.
        about: Products or categories of any level. Only links with one of them are sought.
        min_count: The least number of baskets that a pair must be in to link its products; by default, 5 or more.
        alpha: The share of the links, and of the themes, that may be chance.
        keep_fees: Treat items named like charges, such as postage, as products.
        ids: Show products by id rather than by name.
        max_memory: Bytes, or a size such as "2 GB", that the pairs may take.
        n_jobs: Threads to use; by default, one for each core.

    Returns:
        The columns `theme` (a number from 1), `name`, `items` (the best connected first) and `baskets` (those that hold
        two or more of the items). Where money is known, `sales` is what those baskets paid for the theme's items.
        With costs, `margin` is what was made on those that have a cost.

    Raises:
        InputError: The data cannot be read.
        SettingError: A setting is out of range.
        TooManyResults: The pairs at the given `min_count` would pass `max_memory`.

    Example:
        >>> import basketry as bk
        >>> bk.themes("examples/sample_orders.csv", n=1)["items"].to_list()
        [['Tomato sauce', 'Pasta', 'Parmesan']]
    """
    check_whole("n", n)
    shop = open_shop(data, about=about, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    return theme_table(shop, ranked_themes(shop, real_pairs(shop, min_count, alpha), alpha, n), ids=ids)


def ranked_themes(shop: Shop, pairs: RuleTable, alpha: float, n: int | None) -> list[Theme]:
    """The `n` themes with the highest margin, or without costs the strongest."""
    if shop.margins is None:
        return find_themes(pairs, alpha, n)
    found = find_themes(pairs, alpha)
    return [found[row] for row in np.argsort(-_margins(shop, _members(found)), kind="stable")[:n]]


def theme_table(shop: Shop, found: list[Theme], *, ids: bool = False) -> pl.DataFrame:
    members = _members(found)
    n_baskets, sales = baskets_with_two(shop.baskets, shop.money, members)
    table = {
        "theme": np.arange(1, len(found) + 1),
        "name": pl.Series([theme.name for theme in found], dtype=pl.String),
        "items": shop.baskets.catalogue.list_column(members, ids=ids),
        "baskets": n_baskets,
    }
    if sales is not None:
        table["sales"] = sales
    if shop.margins is not None:
        table["margin"] = _margins(shop, members)
    return pl.DataFrame(table, nan_to_null=True)


def _members(found: list[Theme]) -> Sets:
    return Sets.from_lengths(
        np.array([len(theme.codes) for theme in found], np.int64),
        np.array([code for theme in found for code in theme.codes]),
    )


def _margins(shop: Shop, members: Sets) -> Array:
    """NaN for a theme of which no product has a margin."""
    assert shop.margins is not None
    _, margins = baskets_with_two(shop.baskets, shop.margins, members)
    assert margins is not None
    has_margin = ~np.isnan(margins_by_item(shop.baskets, shop.margins))
    return np.where(members.count_elements(has_margin[members.codes]) > 0, margins, np.nan)
