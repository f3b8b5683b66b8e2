"""What each customer has bought, and how far that foretells their next basket."""

from typing import NamedTuple

import numpy as np
import polars as pl

from basketry._util.matrices import as_matrix, sums_by
from basketry.data.basket_data import BasketData
from basketry.data.customer_keys import customer_key
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.match.neighbours import Links

#: A purchase counts half as much once this share of all baskets has followed it.
_HALF_LIFE = 0.5
#: So many baskets without the item are added to each history, so that one visit does not make a habit.
_PRIOR_BASKETS = 2
#: An item's rate of repeat purchase starts from the shop's, with the weight of so many chances to repeat it.
_PRIOR_CHANCES = 200
#: An item counts in full if it is bought again, beyond chance, at this share of the shop's rate of repeats.
_FULL_LOYALTY = 0.3
#: The share of repeat purchases to assume while no customer has come back yet.
_USUAL_REPEAT_SHARE = 0.25


class Histories(NamedTuple):
    ids: pl.Series  # the customers, as `customer_key` writes them
    purchases: Links  # by customer: the share of their recent baskets with each item, times its loyalty and trend
    repeat_share: float  # the share of a returning customer's items that they have bought before

    @classmethod
    def empty(cls) -> "Histories":
        return cls(pl.Series(dtype=pl.String), Links.empty(0), 0.0)


def customer_ids(baskets: BasketData) -> pl.Series | None:
    """Each row's customer as the data names them; None without a customer column."""
    codes = baskets.attributes.customers
    return baskets.column(codes.get().name) if codes else None


def learn_histories(baskets: BasketData, ages: Array | None, trends: Array) -> Histories:
    """The histories of the baskets' customers."""
    sets, customers, ids = baskets.sets, baskets.customers(), customer_ids(baskets)
    if customers is None or ids is None or not len(rows := np.flatnonzero((customers >= 0) & (sets.lengths() > 0))):
        return Histories.empty()
    _, firsts, owners = np.unique(customers[rows], return_index=True, return_inverse=True)
    sets, counts = sets.take(rows), baskets.weights[rows]
    n_baskets = np.bincount(owners, counts)
    loyalties, repeat_share = _loyalties(totals_by_customer(sets, owners, counts, len(trends)), n_baskets, len(trends))

    weights = counts if ages is None else counts * 0.5 ** (np.nan_to_num(ages[rows], nan=0.5) / _HALF_LIFE)
    purchases = totals_by_customer(sets, owners, weights, len(trends))
    purchases.values[:] *= (loyalties * trends).astype(np.float32)[purchases.codes]
    purchases.values[:] /= np.repeat(np.bincount(owners, weights) + _PRIOR_BASKETS, np.diff(purchases.offsets))
    keys = pl.Series([customer_key(customer) for customer in ids.gather(rows[firsts]).to_list()])
    return Histories(keys, purchases, repeat_share)


def totals_by_customer(sets: Sets, owners: Array, weights: Array, n_codes: int) -> Links:
    """For each customer and each of their items, the sum of the weights of their sets that hold it."""
    totals = sums_by(owners, weights.astype(np.float32)) @ as_matrix(sets, n_codes)
    totals.sort_indices()
    return Links(totals.indptr.astype(np.int64), totals.indices.astype(np.uint32), totals.data)


def bought_by(baskets: BasketData, customers: Array) -> Links:
    """For each customer's code, their number of baskets with each item. Rows whose customer is -1 are left out."""
    rows = np.flatnonzero(customers >= 0)
    return totals_by_customer(baskets.sets.take(rows), customers[rows], baskets.weights[rows], len(baskets.catalogue))


def _loyalties(bought: Links, n_baskets: Array, n_codes: int) -> tuple[Array, float]:
    """By code, how far a purchase foretells another, from 0 to 1; and the shop's share of repeat purchases.

    Each purchase has a chance to be repeated in every other basket of its customer. An item that is repeated no more
    often than strangers buy it, such as a kettle, has a loyalty of 0.
    """
    times, n_others = bought.values, np.repeat((n_baskets - 1).astype(np.float32), np.diff(bought.offsets))
    chances = np.bincount(bought.codes, times * n_others, n_codes)
    repeats = np.bincount(bought.codes, times * (times - 1), n_codes)
    if not chances.any():
        return np.ones(n_codes), _USUAL_REPEAT_SHARE
    if not repeats.any():
        return np.zeros(n_codes), 0.0
    excess = repeats - chances * np.bincount(bought.codes, times, n_codes) / n_baskets.sum()
    rates = (excess + _PRIOR_CHANCES * excess.sum() / chances.sum()) / (chances + _PRIOR_CHANCES)
    loyalties = np.clip(rates / (_FULL_LOYALTY * repeats.sum() / chances.sum()), 0, 1) ** 2
    # Of a customer's purchases, those of their first basket could not have been repeats.
    n_repeatable = np.sum(times * n_others / (n_others + 1), dtype=float)
    return loyalties, min(1.0, float(np.sum(times - 1, dtype=float) / n_repeatable))
