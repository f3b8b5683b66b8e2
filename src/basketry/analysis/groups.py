"""The baskets and the money behind groups of products that share no product."""

import warnings

import numpy as np

from basketry._util.display import listed
from basketry.data.basket_data import BasketData
from basketry.data.money import currencies_of
from basketry.engine.arrays.sets import Array, Sets


def known_money(baskets: BasketData) -> Array | None:
    """`baskets.money`, unless nothing has a price, or the prices are in several currencies."""
    money = baskets.money
    return money if money is not None and (money > 0).any() and len(currencies_of(baskets)) < 2 else None


def warn_of_currencies(baskets: BasketData) -> None:
    """Tell the caller of an analysis why its table has no money."""
    if len(currencies_of(baskets)) > 1:
        warnings.warn(
            f"The prices are in {listed(currencies_of(baskets), 5)}, which cannot be added up, so no money is given. "
            'To count one currency, read with keep="currency" and filter the baskets.',
            stacklevel=3,
        )


def baskets_with_two(baskets: BasketData, groups: Sets) -> tuple[Array, Array | None]:
    """For each group, the baskets that hold two or more of its products, and what they paid for those, if known."""
    group_of = np.full(len(baskets.catalogue), -1, np.int32)
    group_of[groups.codes] = groups.owners()
    elements = np.flatnonzero((group_of >= 0)[baskets.sets.codes])
    rows, own_groups = baskets.sets.owners()[elements].astype(np.int64), group_of[baskets.sets.codes[elements]]
    _, meeting, n_held = np.unique(rows * groups.size + own_groups, return_inverse=True, return_counts=True)
    weights, money = baskets.weights[rows] * (n_held[meeting] > 1), known_money(baskets)
    n_baskets = np.rint(np.bincount(own_groups, weights / n_held[meeting], groups.size)).astype(np.int64)
    if money is None:
        return n_baskets, None
    return n_baskets, np.bincount(own_groups, np.nan_to_num(money[elements]) * weights, groups.size).astype(float)
