"""What basket sizes alone would give, and how far a customer's repeats are one witness.

docs/significance.md explains the method. The engine counts; this module decides how baskets are banded and grouped.
"""

import functools

import numpy as np

from basketry._util.resources import Resources
from basketry.data.basket_data import BasketData, take_rows
from basketry.data.customers import persons
from basketry.data.sizes import band_tops
from basketry.engine.arrays.lattice import Lattice, set_keys
from basketry.engine.arrays.sets import Array, Sets, stable_order
from basketry.engine.match.size_counts import BASKET, SizedBaskets
from basketry.engine.rules.generate import RuleRows
from basketry.engine.rules.size_test import Bands, SizeTests, run_size_tests

#: Bands grow by this share, so each size up to 40 has its own. Bands of a tenth moved expected counts by up to 2%.
_BAND_GROWTH = 0.05
#: Where exact repeats of an order are more than this share of the baskets, rules must also hold without them.
_MANY_REPEATS = 0.01
#: A batch of tests takes at most this share of `max_memory`. Larger batches than this are no quicker.
_BATCH_SHARE, _BATCH_BYTES = 0.25, 600e6


class Baseline:
    """The baskets behind a result. Where the result's item codes differ, `sets` has them in its `n_codes` codes."""

    def __init__(
        self, baskets: BasketData, sets: Sets | None = None, n_codes: int | None = None, *, is_whole: bool = True
    ) -> None:
        self.baskets, self.sets, self._n_codes = baskets, baskets.sets if sets is None else sets, n_codes
        self._is_whole = is_whole  # whether these are all the baskets that a lattice's counts are of

    @functools.cached_property
    def item_counts(self) -> Array:
        if self._n_codes is None:
            return self.baskets.item_counts
        return self.sets.item_totals(self.baskets.weights, self._n_codes)

    def with_any_of(self, codes: Array) -> "Baseline":
        """The baseline of the baskets that hold any of some items, for rules whose consequent is one of them.

        A row with no outcome is no evidence against any outcome. Otherwise every outcome would go with whatever makes
        a row more complete.
        """
        rows = np.flatnonzero(self.sets.count_elements(np.isin(self.sets.codes, codes)))
        if len(rows) in (0, self.sets.size):
            return self
        return Baseline(take_rows(self.baskets, rows), self.sets.take(rows), len(self.item_counts), is_whole=False)

    def expected(self, lattice: Lattice, rules: RuleRows, resources: Resources) -> Array:
        """For each rule, the count that basket sizes alone would give."""
        if self._is_whole and not self._sizes_matter(1)[0]:
            antecedent, consequent = (lattice.counts[rows].astype(float) for rows in rules[1:])
            return antecedent * consequent / max(1, lattice.counts[-1])
        return self._run(lattice, rules, self.baskets.weights, resources, simpler=False).expected

    def test(self, lattice: Lattice, rules: RuleRows, limits: Array, resources: Resources) -> SizeTests:
        """Each rule's expected count and worst p. A p above the rule's limit may be given too low, but still above."""
        longest = int(lattice.sets.lengths()[rules.antecedents].max(initial=1))
        if self._is_whole and self.customers is None and not self._sizes_matter(longest).any():
            return SizeTests(
                self.expected(lattice, rules, resources), np.zeros(len(limits))
            )  # Fisher's tests are exact here.
        tests = self._run(lattice, rules, self.baskets.weights, resources, simpler=True)
        # A regular's repeats also swell the bands that they fall in, which makes all that they lack look related.
        if self._weights_without_repeats is not None:
            live = np.flatnonzero(tests.p_values <= limits)
            again = self._run(lattice, rules.take(live), self._weights_without_repeats, resources, simpler=True)
            tests.p_values[live] = np.maximum(tests.p_values[live], again.p_values)
        return tests

    @functools.cached_property
    def customers(self) -> Array | None:
        return persons(self.baskets)

    @functools.cached_property
    def _sizes(self) -> Array:
        return self.baskets.sets.lengths()

    @functools.cached_property
    def _weights_without_repeats(self) -> Array | None:
        """Weights in which a customer's order of several items counts once, or None if that would change little."""
        if self.customers is None:
            return None
        weights, rows = self.baskets.weights, np.flatnonzero((self.customers >= 0) & (self._sizes > 1))
        orders = set_keys(self.baskets.sets)[rows] + self.customers[rows].astype(np.uint64)
        if weights[rows].sum() - np.count_nonzero(np.diff(np.sort(orders))) - 1 <= _MANY_REPEATS * len(self.baskets):
            return None
        once = weights.copy()
        once[rows] = 0
        once[rows[np.unique(orders, return_index=True)[1]]] = 1
        return once

    def _sizes_matter(self, longest: int) -> Array:
        """For each number of given items below `longest`: whether size can explain anything among their baskets.

        It can where the number of further items varies more than independent items would make it. Elsewhere, as in
        any table, that number gives the consequent away, and matching on it would leave nothing to find.
        """
        n_of_size = np.bincount(self._sizes, self.baskets.weights, 1)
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

    def _run(
        self, lattice: Lattice, rules: RuleRows, weights: Array, resources: Resources, *, simpler: bool
    ) -> SizeTests:
        lengths, tops = lattice.sets.lengths(), band_tops(int(self._sizes.max(initial=0)), _BAND_GROWTH)
        shifted_tops = np.arange(lengths[rules.consequents].max(initial=1) + 1)[:, None] + tops
        class_tops = np.unique(np.minimum(shifted_tops, tops[-1]))
        class_of_size = np.searchsorted(class_tops, np.minimum(np.arange(shifted_tops.max() + 1), tops[-1]))

        order = np.flatnonzero(weights)
        facts, sum_n_squared = np.empty(len(order), BASKET), 0.0
        if simpler and self.customers is not None:
            order = order[stable_order(self.customers[order] + 1)]
            totals = np.bincount(self.customers + 1, weights)
            totals[0] = 1
            facts["customer"] = customers = self.customers[order]
            facts["customer_total"] = totals[customers + 1]
            sum_n_squared = float(totals[1:] @ totals[1:] + weights[self.customers < 0].sum())
        else:
            facts["customer"], facts["customer_total"] = -1, 1
        facts["weight"], facts["size_class"] = weights[order], class_of_size[self._sizes[order]]

        is_matched = self._sizes_matter(int(lengths[rules.antecedents].max(initial=1)))
        bands = Bands(class_of_size[shifted_tops].astype(np.uint32), is_matched, sum_n_squared)
        baskets = SizedBaskets(self.sets, order, facts, self.item_counts)
        n_bytes = min(_BATCH_BYTES, _BATCH_SHARE * resources.max_bytes)
        return run_size_tests(lattice, rules, baskets, bands, n_bytes, resources.n_threads, simpler=simpler)
