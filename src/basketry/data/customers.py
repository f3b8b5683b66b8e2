"""Telling customers who are persons from accounts that many people share."""

import numpy as np

from basketry.data.basket_data import BasketData
from basketry.engine.arrays.lattice import set_keys
from basketry.engine.arrays.sets import Array

#: An account with this share of all baskets, and no habit, is no person: it is a till's default, or a branch.
_SHARED_ACCOUNT = 0.25
#: An item is a habit if it is in this share of an account's baskets, and in so many times the share of the others'.
_HABIT_SHARE, _HABIT_RATIO = 0.25, 2


def persons(baskets: BasketData) -> Array | None:
    """Each row's customer, or -1 for none or a shared account. None where nobody has two baskets."""
    customers = baskets.customers()
    if customers is None:
        return None
    totals = np.bincount(customers + 1, baskets.weights, 1)[1:]
    for large in np.flatnonzero(totals >= _SHARED_ACCOUNT * len(baskets)):
        own = customers == large
        if totals[large] == len(baskets) or not _has_habits(baskets, np.flatnonzero(own)):
            customers, totals[large] = np.where(own, -1, customers), 0
    return customers if totals.max(initial=0) > 1 else None


def _has_habits(baskets: BasketData, rows: Array) -> bool:
    """Whether some baskets are mostly one order, or have two habits, which is enough to make a false pair."""
    sets, weights = baskets.sets.take(rows), baskets.weights[rows]
    orders, n_own = np.unique(set_keys(sets), return_inverse=True)[1], weights.sum()
    counts = sets.item_totals(weights, len(baskets.catalogue))
    others_share = (baskets.item_counts - counts) / (len(baskets) - n_own)
    n_habits = np.count_nonzero(counts / n_own >= np.maximum(_HABIT_SHARE, _HABIT_RATIO * others_share))
    return bool(2 * np.bincount(orders, weights).max() > n_own or n_habits >= 2)
