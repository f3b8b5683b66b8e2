"""Groups of products that are bought together: what people come for."""

from typing import Any

import numpy as np
import polars as pl

from basketry._util.validation import check_whole
from basketry.analysis.pairs import real_pairs
from basketry.analysis.shop import Shop, open_shop
from basketry.data.money import baskets_with_two
from basketry.engine.arrays.sets import Sets
from basketry.patterns.communities import Theme, find_themes


def themes(
    data: Any,
    n: int = 20,
    *,
    min_count: int | None = None,
    alpha: float = 0.05,
    keep_fees: bool = False,
    ids: bool = False,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
) -> pl.DataFrame:
    """Up to `n` groups of products that are bought together beyond what sizes and seasons explain, strongest first.

    No product is in two themes, and the same data gives the same themes.

    Args:
        data: Baskets, or anything that `read` takes. For themes of categories, pass `baskets.at_level(name)`.
        n: The most themes to give.
        min_count: The least number of baskets that a pair must be in to link its products; by default, 5 or more.
        alpha: The share of the links, and of the themes, that may be chance.
        keep_fees: Treat items named like charges, such as postage, as products.
        ids: Show products by id rather than by name.
        max_memory: Bytes, or a size such as "2 GB", that the pairs may take.
        n_jobs: Threads to use; by default, one for each core.

    Returns:
        The columns `theme` (a number from 1), `name`, `items` (the best connected first) and `baskets` (those that hold
        two or more of the items). Where money is known, `sales` is what those baskets paid for the theme's items.

    Raises:
        InputError: The data cannot be read.
        SettingError: A setting is out of range.
        TooManyResults: The pairs at the given `min_count` would pass `max_memory`.

    Example:
        >>> import basketry as bk
        >>> bk.themes("examples/sample_orders.csv", n=1)["items"].to_list()
        [['Tomato sauce', 'Pasta', 'Parmesan']]
    """
    check_whole("n", n, required=True)
    shop = open_shop(data, keep_fees=keep_fees, max_memory=max_memory, n_jobs=n_jobs)
    return theme_table(shop, find_themes(real_pairs(shop, min_count, alpha), alpha, n), ids=ids)


def theme_table(shop: Shop, found: list[Theme], *, ids: bool = False) -> pl.DataFrame:
    members = Sets.from_lengths(
        np.array([len(theme.codes) for theme in found], np.int64),
        np.array([code for theme in found for code in theme.codes]),
    )
    n_baskets, sales = baskets_with_two(shop.baskets, shop.money, members)
    table = {
        "theme": np.arange(1, len(found) + 1),
        "name": pl.Series([theme.name for theme in found], dtype=pl.String),
        "items": shop.baskets.catalogue.list_column(members, ids=ids),
        "baskets": n_baskets,
    }
    return pl.DataFrame(table if sales is None else table | {"sales": sales})
