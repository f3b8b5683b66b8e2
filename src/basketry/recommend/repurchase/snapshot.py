"""What was known of each history at the end of some day, as the features from which its future is learnt."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from basketry._util.matrices import as_matrix
from basketry.data.purchases import Purchases
from basketry.engine.arrays.sets import Array

#: A purchase counts half as much after so many days, or after so many of the customer's visits.
_HALF_LIFE_DAYS, _HALF_LIFE_VISITS = (30, 120), (4, 16)
#: A rate or a gap starts from a broader one, with the weight of so many observations.
_PRIOR_GAPS, _PRIOR_BUYERS = 0.5, 5
#: A faded count is raised by this much, so that it has a logarithm however old it is.
_LEAST_FADED = 0.02


@dataclass(eq=False)
class Snapshot:
    """The purchases up to and including `day`, for a forecast of the `days` that follow."""

    purchases: Purchases
    day: int
    days: int

    @cached_property
    def counts(self) -> Array:
        """For each history, its purchases so far."""
        return (self._by_history @ (self._ages >= 0).astype(np.float32)).astype(np.int32)

    @cached_property
    def begun(self) -> Array:
        """The histories that have a purchase so far."""
        return np.flatnonzero(self.counts)

    def outcomes(self, histories: Array) -> Array:
        """For each of some histories, whether its next purchase came in the window."""
        offsets, visits = self.purchases.histories
        following = offsets[histories] + self.counts[histories]
        next_days = self.purchases.days[visits[np.minimum(following, len(visits) - 1)]]
        return (following < offsets[histories + 1]) & (next_days <= self.day + self.days)

    def last_visits(self, histories: Array) -> Array:
        """For each of some histories that have begun, its latest visit so far."""
        offsets, visits = self.purchases.histories
        return visits[offsets[histories] + self.counts[histories] - 1]

    def features(self, histories: Array) -> Array:
        """A row for each of some histories that have begun, with what may foretell a purchase."""
        purchases, counts = self.purchases, self.counts[histories]
        buyers, items = purchases.buyers[histories], purchases.items[histories]
        first, last = purchases.first_visits[histories], self.last_visits(histories)
        age, absence = self._ages[first], self._ages[last]
        gap = (age - absence + _PRIOR_GAPS * self._item_gaps[items]) / (counts - 1 + _PRIOR_GAPS)
        too_early, overdue = np.maximum(1, gap / (absence + self.days)), np.maximum(1, absence / gap)
        faded = _logarithms(*(_LEAST_FADED + each[histories] for each in self._faded_counts))
        recency = _logarithms(1 + absence, 1 + self._later_visits[last])
        columns = [
            *faded,
            *recency,
            *_logarithms(counts, 1 + age, 1 + self._later_visits[first], gap, too_early, overdue),
            *(column[buyers] for column in self._customer_features),
            *(column[items] for column in self._item_features),
        ]
        # Everything means something else for a firm habit than for one purchase, and an absence tells less as it grows.
        habit = np.log1p(self._faded_counts[1][histories])
        return np.array([*columns, *(habit * column for column in columns), *(column**2 for column in recency)]).T

    @cached_property
    def _ages(self) -> Array:
        """For each visit, the days since. Those that are yet to come have a negative age."""
        return self.day - self.purchases.days

    @cached_property
    def _n_visits(self) -> Array:
        """For each customer, their visits so far."""
        return np.bincount(self.purchases.customers, self._ages >= 0).astype(np.int64)

    @cached_property
    def _later_visits(self) -> Array:
        """For each visit, the customer's visits since."""
        lasts = self.purchases.visit_offsets[:-1] + self._n_visits - 1
        return lasts[self.purchases.customers] - np.arange(len(self._ages))

    @cached_property
    def _fadings(self) -> list[Array]:
        """For each half-life, what each visit counts now."""
        halvings = [self._ages / half_life for half_life in _HALF_LIFE_DAYS]
        halvings += [self._later_visits / half_life for half_life in _HALF_LIFE_VISITS]
        return [np.where(self._ages >= 0, np.exp2(-np.abs(each)), 0).astype(np.float32) for each in halvings]

    @cached_property
    def _faded_counts(self) -> list[Array]:
        return [self._by_history @ fading for fading in self._fadings]

    @cached_property
    def _by_history(self) -> Any:
        """The matrix that adds up visits by history."""
        return as_matrix(self.purchases.histories, len(self.purchases.days))

    @cached_property
    def _customer_features(self) -> list[Array]:
        """Visits, the pace lately and before, absence, recent items, and how much of the buying is repeats."""
        purchases, n_customers = self.purchases, len(self._n_visits)
        starts = purchases.visit_offsets[:-1]
        absence, tenure = (np.maximum(0, self._ages[visits]) for visits in (starts + self._n_visits - 1, starts))
        paces = [np.bincount(purchases.customers, fading) for fading in self._fadings[: len(_HALF_LIFE_DAYS)]]
        volume = np.bincount(purchases.customers, self._fadings[0] * purchases.sizes)
        n_bought, n_items = (
            np.bincount(purchases.buyers, each, n_customers) for each in (self.counts, self.counts > 0)
        )
        loyalty = (n_bought - n_items + 1) / (n_bought + _PRIOR_BUYERS)
        return _logarithms(
            1 + self._n_visits, 1 + absence, 1 + tenure, *(0.1 + pace for pace in paces), 1 + volume, loyalty
        )

    @cached_property
    def _item_features(self) -> list[Array]:
        """Buyers, repeats for each buyer, the share who repeat, and sales lately beside those before."""
        n_buyers, n_bought, n_repeaters = (
            self._by_item(each) for each in (self.counts > 0, self.counts, self.counts > 1)
        )
        lately, before = (self._by_item(faded) for faded in self._faded_counts[: len(_HALF_LIFE_DAYS)])
        last_week = self._by_item(self._by_history @ ((self._ages >= 0) & (self._ages < 7)).astype(np.float32))
        usual = n_repeaters.sum() / n_buyers.sum()
        repeat_rate = (n_repeaters + _PRIOR_BUYERS * usual + 0.01) / (n_buyers + _PRIOR_BUYERS)
        trends = [
            (recent + 1) / (before * (1 + recent.sum()) / (1 + before.sum()) + 1) for recent in (lately, last_week)
        ]
        return _logarithms(1 + n_buyers, (n_bought + _PRIOR_BUYERS) / (n_buyers + _PRIOR_BUYERS), repeat_rate, *trends)

    @cached_property
    def _item_gaps(self) -> Array:
        """For each item, the mean days between a customer's purchases."""
        offsets, visits = self.purchases.histories
        lasts = offsets[:-1] + np.maximum(self.counts, 1) - 1
        spans = self._by_item(self.purchases.days[visits[lasts]] - self.purchases.days[self.purchases.first_visits])
        n_gaps = self._by_item(lasts - offsets[:-1])
        usual = (spans.sum() + self.days) / (n_gaps.sum() + 1)
        return (spans + _PRIOR_BUYERS * usual) / (n_gaps + _PRIOR_BUYERS)

    def _by_item(self, values: Array) -> Array:
        return np.bincount(self.purchases.items, values, self.purchases.n_codes)


def _logarithms(*columns: Array) -> list[Array]:
    return [np.log(column, dtype=np.float32) for column in columns]
