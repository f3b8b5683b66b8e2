"""Testing candidates between two sides.

A difference must pass twice, in one direction: as it stands, and with basket size allowed for. Both times, neither
customers nor days may explain it. Each step can only weaken the evidence, so it is taken only for the candidates that
are still in play.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from basketry.analysis.compare.candidates import Family, Tests
from basketry.analysis.compare.clusters import Clustering
from basketry.analysis.compare.customers import BuyerTest
from basketry.analysis.compare.days import allow_for_days
from basketry.analysis.compare.statistics import ANTECEDENT, BOTH, CONSEQUENT, Difference, matching_weights, quotient
from basketry.data.basket_data import BasketData
from basketry.data.sizes import band_tops
from basketry.engine.arrays.sets import Array, stable_order
from basketry.engine.match.crosstabs import Crosstabs
from basketry.engine.runtime.threads import spans

#: Bands of basket size grow by this share, so that the small sizes, where one item matters, each have their own.
_BAND_GROWTH = 0.1
#: The most by which a relative change in basket size is taken to be magnified in a ratio. A product that is bought
#: in proportion to size has 1, and a pair's odds ratio moves with the spread of sizes by about as much.
_SIZE_LEVERAGE = 4
#: The peak for one test in one band: its eight counts, and the arithmetic on them.
_BAND_BYTES = 320
#: Buyers are counted only where customers are nested in sides at least this far, as in shops. Where the same people
#: are on both sides, as in months, matching on their baskets there would set heavy customers against light ones.
_LEAST_NESTING = 0.25


class Evidence(NamedTuple):
    """For each test, how sure it is that the side that is ahead is really so, in standard errors."""

    plain: Array  # as the difference stands
    beyond_size: Array  # with size allowed for too; never more than `plain`
    adjusted_ratio: Array  # that side to the other, between baskets of one size; NaN where there are none


class SizedBaskets:
    """What all comparisons of some baskets share: their bands of size, their clusters and an index of their items."""

    def __init__(
        self, baskets: BasketData, customers: Array | None, days: Array | None, batch_bytes: float, n_threads: int
    ) -> None:
        """`customers` and `days` have a code for each row, or -1."""
        self._baskets, self._n_threads = baskets, n_threads
        self.weights, self.sizes, self.days = baskets.weights, baskets.sets.lengths(), days
        self.customers = np.full(len(self.sizes), -1) if customers is None else customers.astype(np.int64)
        self.has_customers = bool((self.customers >= 0).any())
        tops = band_tops(int(self.sizes.max()), _BAND_GROWTH)
        band_of = np.searchsorted(tops, np.arange(tops[-1] + 1)).astype(np.uint16)
        self.bands, self.bands_less_one = band_of[self.sizes], band_of[np.maximum(self.sizes - 1, 0)]
        self.band_sizes = (np.append(0, tops[:-1] + 1) + tops) / 2
        self.batch_size = max(1, int(batch_bytes / (_BAND_BYTES * len(self.band_sizes))))

    @cached_property
    def crosstabs(self) -> Crosstabs:
        return Crosstabs(self._baskets.sets, len(self._baskets.catalogue), self._n_threads)


class _Batch(NamedTuple):
    """Some of a family's tests."""

    family: Family
    tests: Tests
    tables: Array  # by (test, cell, side, band)
    directions: Array  # 1 where the first side is ahead, and -1 where the second is

    def take(self, rows: Array) -> "_Batch":
        return _Batch(self.family, self.tests.take(rows), self.tables[rows], self.directions[rows])


class _Weighting:
    """A weight for each (side, band), and the clusters under it. They are found when a test first needs them."""

    def __init__(self, baskets: SizedBaskets, sides: Array, weights: Array) -> None:
        self._baskets, self._sides, self.weights = baskets, sides, weights

    @cached_property
    def customers(self) -> Clustering:
        return self._clustering(self._baskets.customers)

    @cached_property
    def days(self) -> Clustering:
        assert self._baskets.days is not None
        return self._clustering(self._baskets.days)

    def _clustering(self, codes: Array) -> Clustering:
        return Clustering(codes, self._baskets.weights, self._sides, self.weights[self._sides, self._baskets.bands])


class Contrast:
    """Some of the baskets, the first side, against all the others."""

    def __init__(self, baskets: SizedBaskets, first_rows: Array) -> None:
        self._baskets, n_bands = baskets, len(baskets.band_sizes)
        self._sides = np.ones(len(baskets.weights), np.uint8)
        self._sides[first_rows] = 0
        first_groups = self._sides * np.uint16(n_bands)
        self._groups, self._groups_less_one = first_groups + baskets.bands, first_groups + baskets.bands_less_one
        self._totals = np.bincount(self._groups, baskets.weights, 2 * n_bands).reshape(2, n_bands)
        self._unmatched = _Weighting(baskets, self._sides, np.ones_like(self._totals))
        self._matched = _Weighting(baskets, self._sides, matching_weights(self._totals))

    @cached_property
    def mean_sizes(self) -> Array:
        """The items in an average basket of each side."""
        return np.bincount(self._sides, self._baskets.weights * self._baskets.sizes) / self._totals.sum(1)

    @property
    def overlap(self) -> float:
        """How much of the evidence is left once baskets are matched on size: 1 for like sizes, 0 for none in common."""
        return float((self._matched.weights * self._totals)[0].sum() * (1 / self._totals.sum(1)).sum())

    def weigh(self, family: Family, rows: Array, plain: Difference, least_z: float) -> Evidence:
        """The evidence for some of a family's tests. What falls below `least_z` is not followed further."""
        evidence = np.empty((len(Evidence._fields), len(rows)))
        if not len(rows):
            return Evidence(*evidence)
        by_consequent = stable_order(family.tests.consequents[rows])  # Crosstabs are quickest in this order.
        for start, stop in spans(len(rows), self._baskets.batch_size):
            places = by_consequent[start:stop]
            chosen = rows[places]
            tests, difference = family.tests.take(chosen), Difference(*(part[chosen] for part in plain))
            batch = _Batch(family, tests, self._tables(tests, family.is_products), np.sign(difference.z))
            evidence[:, places] = self._weigh(batch, difference, least_z)
        return Evidence(*evidence)

    def _tables(self, tests: Tests, is_products: bool) -> Array:
        # Products are compared between baskets of one size. A rule's baskets are matched on their items other than
        # the consequent: only given that number are unrelated items independent.
        groups_if_held = self._groups if is_products else self._groups_less_one
        baskets, totals = self._baskets, self._totals
        tables = baskets.crosstabs.tables(*tests, baskets.weights, self._groups, groups_if_held, totals.ravel())
        return tables.reshape(-1, 4, *totals.shape)

    def _weigh(self, batch: _Batch, plain: Difference, least_z: float) -> Evidence:
        z = abs(plain.z)
        z = self._allow_for_clusters(batch, z, z >= least_z, self._unmatched, least_z)

        # Matching is blind where the product is itself what makes baskets larger. So a difference also stands as
        # far as it exceeds the most that the rest of the basket could explain.
        log_ratios = abs(np.log((plain.first + 0.5) / (plain.second + 0.5)))
        explained = quotient(_SIZE_LEVERAGE * self._size_gaps(batch), log_ratios)
        unexplained_z = z * np.maximum(0, 1 - explained)

        matched = batch.family.statistic.difference(batch.tables)
        matched_z = batch.directions * matched.z
        matters = (z >= least_z) & (matched_z >= least_z) & (matched_z > unexplained_z)
        matched_z = self._allow_for_clusters(batch, matched_z, matters, self._matched, least_z)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.where(plain.z >= 0, matched.first / matched.second, matched.second / matched.first)
        return Evidence(z, np.minimum(z, np.maximum(unexplained_z, matched_z)), ratios)

    def _allow_for_clusters(
        self, batch: _Batch, z: Array, is_in_play: Array, weighting: _Weighting, least_z: float
    ) -> Array:
        """For the tests in play, the less of what is left of `z` by customers and by days."""
        left = z.copy()
        rows = np.flatnonzero(is_in_play)
        if len(rows) and self._baskets.has_customers:
            left[rows] = self._allow_for_customers(batch.take(rows), z[rows], weighting)
        rows = rows[left[rows] >= least_z]
        if len(rows) and self._baskets.days is not None:
            left[rows] = np.minimum(left[rows], self._allow_for_days(batch.take(rows), z[rows], weighting))
        return left

    def _allow_for_customers(self, batch: _Batch, z: Array, weighting: _Weighting) -> Array:
        crosstabs = self._baskets.crosstabs
        effects = weighting.customers.design_effects(
            crosstabs, batch.tests, batch.family.statistic, batch.tables, weighting.weights
        )
        by_baskets = z / np.sqrt(effects)
        if not batch.family.is_products or self._unmatched.customers.nesting < _LEAST_NESTING:
            return by_baskets
        by_buyers = batch.directions * self._buyer_test.z(crosstabs.holders, batch.tests.consequents)
        # Either test may pass, so the better one's p is doubled.
        doubled = np.log(2) + special.log_ndtr(-np.maximum(by_baskets, by_buyers))
        return np.clip(-special.ndtri_exp(np.minimum(doubled, 0)), 0, z)

    def _allow_for_days(self, batch: _Batch, z: Array, weighting: _Weighting) -> Array:
        # Measured from the mean of both sides, a month of 30 days could never be more than √30 standard errors ahead.
        statistic, days = batch.family.statistic, weighting.days
        effects = days.design_effects(
            self._baskets.crosstabs, batch.tests, statistic, batch.tables, weighting.weights, within_sides=True
        )
        return allow_for_days(z, effects, days)

    @cached_property
    def _buyer_test(self) -> BuyerTest:
        return BuyerTest(self._baskets.customers, self._baskets.weights, self._baskets.sizes, self._sides)

    def _size_gaps(self, batch: _Batch) -> Array:
        """How the sides differ in a basket's other items: the log ratio of their means, plus that of their spreads."""
        n_own = np.zeros((len(batch.tables), 4, 1))  # by (test, cell): the test's own items that a band counts
        if batch.family.is_products:
            n_own[:, CONSEQUENT] = 1
        else:  # A rule's bands already leave out its consequent.
            n_own[:, ANTECEDENT, 0] = n_own[:, BOTH, 0] = batch.tests.antecedents.lengths()
        sizes = self._baskets.band_sizes
        n_baskets, sums, squares = batch.tables.sum(axis=-1), batch.tables @ sizes, batch.tables @ sizes**2
        other_sums = (sums - n_own * n_baskets).sum(axis=1)
        other_squares = (squares - 2 * n_own * sums + n_own**2 * n_baskets).sum(axis=1)
        tiny, side_totals = np.finfo(float).eps, n_baskets.sum(axis=1)
        log_means = np.log(np.maximum(other_sums / side_totals, tiny))
        log_spreads = np.log(np.maximum(other_squares / side_totals, tiny)) - 2 * log_means
        return abs(log_means[:, 0] - log_means[:, 1]) + abs(log_spreads[:, 0] - log_spreads[:, 1])
