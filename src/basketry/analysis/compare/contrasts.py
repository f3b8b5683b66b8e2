"""Testing candidates between two sides.

A difference must pass twice, in one direction: as it stands, and with basket size allowed for. Each step can only
weaken the evidence, so it is taken only for the candidates that are still in play.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from basketry.analysis.compare.candidates import Family, Tests
from basketry.analysis.compare.customers import Witnesses
from basketry.analysis.compare.statistics import Difference, matching_weights, quotient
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


class Evidence(NamedTuple):
    """For each test, how sure it is that the side that is ahead is really so, in standard errors."""

    plain: Array  # as the difference stands
    beyond_size: Array  # with size allowed for too; never more than `plain`
    adjusted_ratio: Array  # that side to the other, between baskets of one size; NaN where there are none


class SizedBaskets:
    """What all comparisons of some baskets share: their bands of size, their customers and an index of their items."""

    def __init__(self, baskets: BasketData, customers: Array | None, batch_bytes: float, n_threads: int) -> None:
        self._baskets, self._n_threads, self.weights, sizes = (
            baskets,
            n_threads,
            baskets.weights,
            baskets.sets.lengths(),
        )
        self.customers = np.full(len(sizes), -1) if customers is None else customers.astype(np.int64)
        self.sizes, self.has_customers = sizes, bool((self.customers >= 0).any())
        tops = band_tops(int(sizes.max()), _BAND_GROWTH)
        band_of = np.searchsorted(tops, np.arange(tops[-1] + 1)).astype(np.uint16)
        self.bands, self.bands_less_one = band_of[sizes], band_of[np.maximum(sizes - 1, 0)]
        self.band_sizes = (np.append(0, tops[:-1] + 1) + tops) / 2
        self.batch_size = max(1, int(batch_bytes / (_BAND_BYTES * len(self.band_sizes))))

    @cached_property
    def crosstabs(self) -> Crosstabs:
        return Crosstabs(self._baskets.sets, len(self._baskets.catalogue), self._n_threads)


class Contrast:
    """Some of the baskets, the first side, against all the others."""

    def __init__(self, baskets: SizedBaskets, first_rows: Array) -> None:
        self._baskets, n_bands = baskets, len(baskets.band_sizes)
        self._sides = np.ones(len(baskets.weights), np.uint8)
        self._sides[first_rows] = 0
        first_groups = self._sides * np.uint16(n_bands)
        self._groups, self._groups_less_one = first_groups + baskets.bands, first_groups + baskets.bands_less_one
        self._totals = np.bincount(self._groups, baskets.weights, 2 * n_bands).reshape(2, n_bands)
        self._matching = matching_weights(self._totals)

    @cached_property
    def mean_sizes(self) -> Array:
        """The items in an average basket of each side."""
        return np.bincount(self._sides, self._baskets.weights * self._baskets.sizes) / self._totals.sum(1)

    @property
    def overlap(self) -> float:
        """How much of the evidence is left once baskets are matched on size: 1 for like sizes, 0 for none in common."""
        return float((self._matching * self._totals)[0].sum() * (1 / self._totals.sum(1)).sum())

    def weigh(self, family: Family, rows: Array, plain: Difference, least_z: float) -> Evidence:
        """The evidence for some of a family's tests. What falls below `least_z` is not followed further."""
        evidence = np.empty((len(Evidence._fields), len(rows)))
        by_consequent = stable_order(family.tests.consequents[rows])  # Crosstabs are quickest in this order.
        for start, stop in spans(len(rows), self._baskets.batch_size) if len(rows) else []:
            places = by_consequent[start:stop]
            batch = rows[places]
            tests, difference = family.tests.take(batch), Difference(*(part[batch] for part in plain))
            evidence[:, places] = self._weigh(family, tests, difference, least_z)
        return Evidence(*evidence)

    def _weigh(self, family: Family, tests: Tests, plain: Difference, least_z: float) -> Evidence:
        # Products are compared between baskets of one size. A rule's baskets are matched on their items other than
        # the consequent: only given that number are unrelated items independent.
        groups_if_held = self._groups if family.is_products else self._groups_less_one
        crosstabs = self._baskets.crosstabs
        tables = crosstabs.tables(*tests, self._baskets.weights, self._groups, groups_if_held, self._totals.ravel())
        tables = tables.reshape(-1, 4, *self._totals.shape)
        matched = family.statistic.difference(tables)

        def by_customer(z: Array, wanted: Array, *, is_matched: bool) -> Array:
            """`z` with customers allowed for, in the wanted tests that are still in play."""
            live, z = np.flatnonzero(wanted & (z >= least_z)), z.copy()
            if len(live) and self._baskets.has_customers:
                witnesses = self._matched_witnesses if is_matched else self._witnesses
                matching = self._matching if is_matched else np.ones_like(self._matching)
                z[live] /= np.sqrt(
                    witnesses.design_effects(crosstabs, tests.take(live), family.statistic, tables[live], matching)
                )
            return z

        z = by_customer(abs(plain.z), np.ones(len(tables), bool), is_matched=False)
        # Matching is blind where the product is itself what makes baskets larger. So a difference also stands as
        # far as it exceeds the most that the rest of the basket could explain.
        effect = abs(np.log((plain.first + 0.5) / (plain.second + 0.5)))
        explained = quotient(_SIZE_LEVERAGE * self._size_gaps(tables, tests, family.is_products), effect)
        unexplained_z, matched_z = z * np.maximum(0, 1 - explained), np.sign(plain.z) * matched.z
        matched_z = by_customer(matched_z, (z >= least_z) & (matched_z > unexplained_z), is_matched=True)
        ahead, behind = np.where(plain.z >= 0, [matched.first, matched.second], [matched.second, matched.first])
        with np.errstate(divide="ignore", invalid="ignore"):
            return Evidence(z, np.minimum(z, np.maximum(unexplained_z, matched_z)), ahead / behind)

    def _size_gaps(self, tables: Array, tests: Tests, is_products: bool) -> Array:
        """How the sides differ in a basket's other items: the log ratio of their means, plus that of their spreads."""
        # The test's own items, by (test, cell). A rule's bands already leave out its consequent.
        own = np.outer(tests.antecedents.lengths(), [0, 1, 0, 1]) + is_products * np.array([0, 0, 1, 1])
        sizes, own = self._baskets.band_sizes, own[:, :, None]
        total, first, second = (tables @ sizes**power for power in range(3))
        sums = np.array([total, first - own * total, second - 2 * own * first + own**2 * total]).sum(2)
        mean, square = np.log(np.maximum(sums[1:] / sums[0], np.finfo(float).eps))
        return (abs(np.diff(mean)) + abs(np.diff(square - 2 * mean)))[:, 0]

    @cached_property
    def _witnesses(self) -> Witnesses:
        return Witnesses(self._baskets.customers, self._baskets.weights, self._sides)

    @cached_property
    def _matched_witnesses(self) -> Witnesses:
        matching = self._matching.ravel()[self._groups]
        return Witnesses(self._baskets.customers, self._baskets.weights, self._sides, matching)
