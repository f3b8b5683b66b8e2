"""The money of some baskets, where it can be added up."""

import numpy as np

from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import Array


def currencies_of(baskets: BasketData) -> list[str]:
    """The codes or signs of the currencies that the data states."""
    stated = baskets.attributes.money.get().currencies if baskets.attributes.money else None
    return [] if stated is None else sorted(set(stated.tolist()) - {""})


def summable_money(baskets: BasketData) -> Array | None:
    """What was paid for each element of the baskets' sets. None without prices, or with several currencies."""
    return baskets.money if len(currencies_of(baskets)) < 2 else None


def sales_by_item(baskets: BasketData, money: Array) -> Array:
    """For each item code, what all the baskets paid for it."""
    paid = money * np.repeat(baskets.weights, baskets.sets.lengths())
    return np.bincount(baskets.sets.codes, paid, len(baskets.catalogue))
