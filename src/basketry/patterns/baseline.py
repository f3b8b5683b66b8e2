"""The baskets behind a result, with all that could explain a rule besides a tie: sizes, seasons and regulars."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from basketry.data.basket_data import BasketData, take_rows
from basketry.data.calendar import Calendar, calendar_of, with_readable_times
from basketry.data.customers import persons
from basketry.data.sizes import band_tops
from basketry.engine.arrays.holders import holders_of
from basketry.engine.arrays.lattice import set_keys
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.match.size_counts import BASKET, SizedBaskets
from basketry.engine.rules.seasons import ROW, Strata
from basketry.engine.rules.size_test import Bands

#: Bands grow by this share, so each size up to 40 has its own. Bands of a tenth moved expected counts by up to 2%.
BAND_GROWTH = 0.05
#: Where exact repeats of an order are more than this share of the baskets, rules must also hold without them.
_MANY_REPEATS = 0.01


@dataclass(eq=False)
class Baseline:
    """Each of these is worked out when a test first needs it."""

    baskets: BasketData
    sets: Sets  # the baskets in the result's item codes, without the items that it does not know
    n_codes: int
    is_whole: bool = True  # whether these are all the baskets that the result's counts are of

    @classmethod
    def of(cls, baskets: BasketData) -> "Baseline":
        return cls(baskets, baskets.sets, len(baskets.catalogue))

    @cached_property
    def item_counts(self) -> Array:
        if self.sets is self.baskets.sets:
            return self.baskets.item_counts
        return self.sets.item_totals(self.baskets.weights, self.n_codes)

    @cached_property
    def holders(self) -> Sets:
        return holders_of(self.sets, self.n_codes)

    @cached_property
    def sizes(self) -> Array:
        return self.baskets.sets.lengths()

    @cached_property
    def customers(self) -> Array | None:
        customers = persons(self.baskets)
        return None if customers is None else customers.astype(np.int32)

    @cached_property
    def calendar(self) -> Calendar | None:
        return calendar_of(self._dated)

    @cached_property
    def strata(self) -> Strata:
        """The baskets by band of size and by period."""
        rows = np.zeros(len(self.sizes), ROW)
        rows["weight"] = self.baskets.weights
        if self.sizes_matter(1)[0]:
            band_of = np.minimum(np.searchsorted(self._band_tops, np.arange(self._band_tops[-1] + 1)), 255)
            rows["band"], rows["band_if_held"] = band_of[self.sizes], band_of[np.maximum(self.sizes - 1, 0)]
        days = np.empty(0, np.int32)
        if self.calendar is not None:
            days, rows["period"] = self.calendar
        shape = int(rows["band"].max()) + 1, int(rows["period"].max()) + 1
        cells = rows["band"].astype(np.int64) * shape[1] + rows["period"]
        totals = np.bincount(cells, rows["weight"], shape[0] * shape[1]).reshape(shape)
        return Strata(rows, days, totals, totals.sum(axis=1))

    @cached_property
    def without_repeats(self) -> "Baseline | None":
        """The baskets in which a customer's order of several items counts once, or None if that would change little."""
        if self.customers is None:
            return None
        weights, rows = self.baskets.weights, np.flatnonzero((self.customers >= 0) & (self.sizes > 1))
        orders = set_keys(self.baskets.sets)[rows] + self.customers[rows].astype(np.uint64)
        n_distinct = np.count_nonzero(np.diff(np.sort(orders))) + 1
        if weights[rows].sum() - n_distinct <= _MANY_REPEATS * len(self.baskets):
            return None
        once = weights.copy()
        once[rows] = 0
        once[rows[np.unique(orders, return_index=True)[1]]] = 1
        return self._part(np.flatnonzero(once), once)

    def with_any_of(self, codes: Array) -> "Baseline":
        """The baseline of the baskets that hold any of some items, for rules whose consequent is one of them.

        A row with no outcome is no evidence against any outcome. Otherwise every outcome would go with whatever makes
        a row more complete.
        """
        rows = np.flatnonzero(self.sets.count_elements(np.isin(self.sets.codes, codes)))
        return self if len(rows) in (0, self.sets.size) else self._part(rows, self.baskets.weights)

    def sizes_matter(self, longest: int) -> Array:
        """For each number of given items below `longest`: whether size can explain anything among their baskets.

        It can where the number of further items varies more than independent items would make it. Elsewhere, as in
        any table, that number gives the consequent away, and matching on it would leave nothing to find.
        """
        n_of_size = self._n_of_size
        shares, sizes = self.baskets.item_counts / max(1, n_of_size.sum()), np.arange(len(n_of_size))
        variance_per_item = (shares * (1 - shares)).sum() / (shares.sum() or 1)
        matters = np.zeros(longest, bool)
        for n_given in range(longest):
            if not n_of_size.any():
                break
            n_of_size, further = n_of_size / n_of_size.sum(), np.maximum(0, sizes - n_given)
            mean = n_of_size @ further
            matters[n_given] = n_of_size @ (further - mean) ** 2 > mean * variance_per_item + 1e-9
            n_of_size = n_of_size * further  # A basket holds one more given item in proportion to its further items.
        return matters

    def banded(self, longest_antecedent: int, longest_consequent: int) -> tuple[SizedBaskets, Bands]:
        """The baskets in classes of size that are fine enough to be banded without any consequent of this length."""
        tops = self._band_tops
        shifted_tops = np.arange(longest_consequent + 1)[:, None] + tops
        class_tops = np.unique(np.minimum(shifted_tops, tops[-1]))
        class_of_size = np.searchsorted(class_tops, np.minimum(np.arange(shifted_tops.max() + 1), tops[-1]))
        facts = np.empty(len(self.sizes), BASKET)
        facts["weight"], facts["size_class"] = self.baskets.weights, class_of_size[self.sizes]
        bands = Bands(class_of_size[shifted_tops].astype(np.uint32), self.sizes_matter(longest_antecedent))
        return SizedBaskets(self.sets, facts, self.item_counts), bands

    @cached_property
    def _dated(self) -> BasketData:
        return with_readable_times(self.baskets)

    @cached_property
    def _n_of_size(self) -> Array:
        return np.bincount(self.sizes, self.baskets.weights, 1)

    @cached_property
    def _band_tops(self) -> Array:
        return band_tops(len(self._n_of_size) - 1, BAND_GROWTH)

    def _part(self, rows: Array, weights: Array) -> "Baseline":
        baskets = take_rows(self._dated, rows, weights[rows])
        sets = baskets.sets if self.sets is self.baskets.sets else self.sets.take(rows)
        return Baseline(baskets, sets, self.n_codes, is_whole=False)
