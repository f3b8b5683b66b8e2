"""Allowing for customers: whether a side has enough of them, and a test that counts each buyer once."""

import numpy as np
from scipy import special

from basketry._util.display import counted
from basketry.analysis.compare.clusters import with_singletons
from basketry.analysis.compare.statistics import quotient
from basketry.data.sizes import band_tops
from basketry.engine.arrays.sets import Array, Sets

#: A side with fewer customers than this, or baskets where customers are unknown, is too thin for any test.
_FEWEST_CUSTOMERS = 30
#: So is a side whose customers are so unequal that their effective sample size is below this.
_LEAST_EFFECTIVE_SIZE = 10


def why_too_few_customers(customers: Array, weights: Array) -> str | None:
    """Why some baskets have too few customers for a test, if they do. An unknown customer is -1."""
    is_known = customers >= 0
    by_customer, n_unknown = np.bincount(customers[is_known], weights[is_known]), int(weights[~is_known].sum())
    n_clusters = int(np.count_nonzero(by_customer)) + n_unknown
    if n_clusters < _FEWEST_CUSTOMERS:
        size = counted(n_clusters, "customer" if len(by_customer) else "basket")
        return f"it has {size}, and the tests need {_FEWEST_CUSTOMERS}"
    if float(weights.sum()) ** 2 / (by_customer @ by_customer + n_unknown) < _LEAST_EFFECTIVE_SIZE:
        return "a few customers have most of its baskets"
    return None


class BuyerTest:
    """Whether more of one side's customers ever buy a product, among those with like numbers of baskets and items.

    Where a product's sales rest on its regulars, its design effect is large, and even a side that never sold it is
    only a few standard errors behind. That none of a shop's fifty customers bought it is far stronger evidence.
    A unit is a customer on one side, and a stratum is a doubling of a unit's baskets and of its items.
    """

    def __init__(self, customers: Array, weights: Array, sizes: Array, sides: Array) -> None:
        self._units = 2 * with_singletons(customers) + sides  # by row
        # A row with no customer stands for as many units as its weight, each with one basket.
        is_known = customers >= 0
        self._copies = np.zeros(self._units.max() + 1)
        self._copies[self._units] = np.where(is_known, 1, weights)
        own_weights = np.where(is_known, weights, 1)
        by_baskets = _doublings(np.bincount(self._units, own_weights))
        by_items = _doublings(np.bincount(self._units, own_weights * sizes))
        strata = by_baskets * (by_items.max() + 1) + by_items
        self._groups = 2 * strata + np.arange(len(strata)) % 2  # by unit: its stratum and side
        self._n_groups = 2 * (strata.max() + 1)
        self._totals = np.bincount(self._groups, self._copies, self._n_groups).reshape(-1, 2)

    def z(self, holders: Sets, products: Array) -> Array:
        """For each product, how far the first side is ahead, in standard errors. `holders` has each item's rows.

        The smaller side's buyers are a sum of hypergeometric counts. By Hoeffding's theorem, the tails of a binomial
        count with the same mean are no thinner, so those give a safe p. For no buyer at all, it is exact.
        """
        buyers = np.array([self._buyers(holders, product) for product in products])  # by (product, stratum, side)
        smaller = int(np.argmin(self._totals.sum(axis=0)))
        n_customers, seen = self._totals[:, smaller].sum(), buyers[..., smaller].sum(axis=1)
        expected = buyers.sum(axis=2) @ quotient(self._totals[:, smaller], self._totals.sum(axis=1))
        share = np.minimum(expected / n_customers, 1)
        at_least = special.betainc(seen, n_customers - seen + 1, share)
        at_most = special.betaincc(seen + 1, n_customers - seen, share)
        is_absent = seen == 0
        at_most[is_absent] = self._chance_of_none(buyers[is_absent].sum(axis=2), smaller)
        is_above = seen > expected
        z = np.maximum(0, -special.ndtri(np.where(is_above, at_least, at_most)))
        return np.where(is_above == (smaller == 0), z, -z)

    def _chance_of_none(self, buyers: Array, side: int) -> Array:
        """For buyers by (product, stratum), the chance that all of them would fall on the other side."""
        everyone, others = self._totals.sum(axis=1), self._totals[:, 1 - side]
        return np.exp((_log_arrangements(others, buyers) - _log_arrangements(everyone, buyers)).sum(axis=1))

    def _buyers(self, holders: Sets, product: int) -> Array:
        rows = holders.codes[holders.offsets[product] : holders.offsets[product + 1]]
        units = np.unique(self._units[rows])
        return np.bincount(self._groups[units], self._copies[units], self._n_groups).reshape(-1, 2)


def _log_arrangements(n: Array, k: Array) -> Array:
    """The logarithm of n! / (n - k)!."""
    return special.gammaln(n + 1) - special.gammaln(n - k + 1)


def _doublings(counts: Array) -> Array:
    return np.searchsorted(band_tops(int(counts.max()), growth=1), counts)
