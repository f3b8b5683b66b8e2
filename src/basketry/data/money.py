"""The money of some baskets, where it can be added up."""

import numpy as np

from basketry.data.basket_data import BasketData
from basketry.engine.arrays.holders import holders_of
from basketry.engine.arrays.sets import Array, Sets


def currencies_of(baskets: BasketData) -> list[str]:
    """The codes or signs of the currencies that the data states."""
    stated = baskets.attributes.money.get().currencies if baskets.attributes.money else None
    return [] if stated is None else sorted(set(stated.tolist()) - {""})


def is_fully_priced(baskets: BasketData) -> bool:
    return baskets.attributes.money is not None and baskets.attributes.money.get().is_complete


def summable_money(baskets: BasketData) -> Array | None:
    """What was paid for each element of the baskets' sets. None without prices, or with several currencies."""
    return baskets.money if len(currencies_of(baskets)) < 2 else None


def sales_by_item(baskets: BasketData, money: Array) -> Array:
    """For each item code, what all the baskets paid for it."""
    paid = money * np.repeat(baskets.weights, baskets.sets.lengths())
    return np.bincount(baskets.sets.codes, paid, len(baskets.catalogue))


def margins_by_item(baskets: BasketData, margins: Array) -> Array:
    """The same for margins. An item's is NaN only if none of its lines has one."""
    is_known = ~np.isnan(margins)
    has_margin = np.bincount(baskets.sets.codes[is_known], minlength=len(baskets.catalogue)) > 0
    return np.where(has_margin, sales_by_item(baskets, np.where(is_known, margins, 0)), np.nan)


def baskets_with_two(baskets: BasketData, money: Array | None, groups: Sets) -> tuple[Array, Array | None]:
    """For each group of items: the baskets that hold two or more of them, and their money for those.

    Money that is NaN adds nothing.
    """
    groups_by_item = holders_of(groups, len(baskets.catalogue))
    elements = np.flatnonzero((groups_by_item.lengths() > 0)[baskets.sets.codes])
    memberships = groups_by_item.take(baskets.sets.codes[elements])
    elements, own_groups = np.repeat(elements, memberships.lengths()), memberships.codes
    rows = baskets.sets.owners()[elements].astype(np.int64)
    _, meeting, n_held = np.unique(rows * groups.size + own_groups, return_inverse=True, return_counts=True)
    weights = np.where(n_held[meeting] > 1, baskets.weights[rows], 0)
    n_baskets = np.rint(np.bincount(own_groups, weights / n_held[meeting], groups.size)).astype(np.int64)
    if money is None:
        return n_baskets, None
    return n_baskets, np.bincount(own_groups, np.nan_to_num(money[elements]) * weights, groups.size).astype(float)
