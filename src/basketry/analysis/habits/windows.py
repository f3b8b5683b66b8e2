"""The windows that follow first purchases, and the rate at which chance would fill them with other first purchases."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from basketry.data.purchases import Purchases
from basketry.engine.arrays.sets import Array, Sets, stable_order
from basketry.engine.match.first_purchases import Timelines, exposures_of

#: In the data's first weeks, a customer's old habits all look like first purchases. This run-in has so many days, or
#: in short data one day in so many.
_RUN_IN_DAYS, _RUN_IN_PARTS = 28, 4
#: An item is tested if so many customers bought it.
_FEWEST_BUYERS = 10
#: Time grows with the number of items that are tested, and so does the correction, so only the commonest are.
_MOST_ITEMS = 5000
#: Customers try fewer new things as they go on. Visits are alike in that up to these numbers of earlier visits.
_TENURES = np.array([1, 2, 4, 8, 16, 32, 64])
_FITTING_ROUNDS = 6


@dataclass(eq=False)
class Windows:
    """A stratum is the visits of one week by customers with a like number of earlier visits."""

    purchases: Purchases
    days: int
    most_items: int = _MOST_ITEMS
    subject: Array | None = None  # flags items of which each pair must have one. They have a limit of their own.

    @cached_property
    def seconds(self) -> Array:
        """The codes of the items that are tested, ascending."""
        n_buyers = np.diff(self.purchases.history_offsets)
        order = np.argsort(-n_buyers, kind="stable")
        order = order[n_buyers[order] >= _FEWEST_BUYERS]
        of_subject = order[:0] if self.subject is None else order[self.subject[order]]
        return np.union1d(order[: self.most_items], of_subject[: self.most_items])

    @cached_property
    def is_late(self) -> Array:
        """For each history, whether it begins after the run-in."""
        purchases = self.purchases
        return purchases.days[purchases.first_visits] >= purchases.first_day + _run_in(purchases.n_days)

    @cached_property
    def firsts(self) -> Array:
        """Those of `seconds` that have enough whole windows after the run-in to give a rate."""
        purchases = self.purchases
        is_whole = self.is_late & (purchases.days[purchases.first_visits] <= purchases.last_day - self.days)
        n_whole = np.bincount(purchases.items[is_whole], minlength=purchases.n_codes)
        return self.seconds[2 * n_whole[self.seconds] >= _FEWEST_BUYERS]

    @cached_property
    def timelines(self) -> Timelines:
        """An opener is twice its item's position in `firsts`, and one more if it comes after the run-in."""
        purchases = self.purchases
        keys = purchases.customers.astype(np.int64) << 32 | purchases.days - purchases.first_day
        ends = np.searchsorted(keys, keys + self.days, side="right")
        histories, numbers = self._histories(self.firsts)
        openers = self._by_visit(histories, 2 * numbers + self.is_late[histories])
        return Timelines(purchases.visit_offsets, purchases.sizes.astype(np.float32), self._strata, ends, openers)

    @property
    def n_strata(self) -> int:
        return (int(self.purchases.weeks.max()) + 1) * (len(_TENURES) + 1)

    def first_bought(self, items: Array) -> Sets:
        """For each visit, which of some items were first bought in it, by their positions among those."""
        return self._by_visit(*self._histories(items))

    def rates(self, first_bought: Sets, n_items: int) -> Array:
        """For each stratum and item, the first purchases for each item of a visit by a customer yet to buy it.

        A rate is a factor for the week times one for tenure, by iterative proportional fitting.
        """
        shape, visits = (-1, len(_TENURES) + 1, n_items), first_bought.owners()
        exposures = exposures_of(self.timelines, first_bought, self.n_strata, n_items).reshape(shape)
        cells = (self._strata[visits] * n_items + first_bought.codes)[self._n_earlier[visits] > 0]
        events = np.bincount(cells, minlength=exposures.size).reshape(shape)
        weekly_events, tenure_events = events.sum(axis=1), events.sum(axis=0)
        by_week = _ratio(weekly_events, exposures.sum(axis=1))
        for _ in range(_FITTING_ROUNDS):
            by_tenure = _ratio(tenure_events, np.einsum("wti,wi->ti", exposures, by_week))
            by_week = _ratio(weekly_events, np.einsum("wti,ti->wi", exposures, by_tenure))
        return (by_week[:, None] * by_tenure).reshape(-1, n_items)

    @cached_property
    def _n_earlier(self) -> Array:
        return np.arange(len(self.purchases.days)) - self.purchases.visit_offsets[self.purchases.customers]

    @cached_property
    def _strata(self) -> Array:
        return self.purchases.weeks * (len(_TENURES) + 1) + np.searchsorted(_TENURES, self._n_earlier)

    @cached_property
    def _history_numbers(self) -> Array:
        return np.arange(len(self.purchases.items), dtype=np.uint32)

    def _histories(self, items: Array) -> tuple[Array, Array]:
        """The histories of some items, and for each its item's position among those."""
        offsets = self.purchases.history_offsets
        histories = Sets.from_ranges(self._history_numbers, offsets[items], offsets[items + 1])
        return histories.codes, histories.owners()

    def _by_visit(self, histories: Array, numbers: Array) -> Sets:
        visits = self.purchases.first_visits[histories]
        return Sets.from_lengths(np.bincount(visits, minlength=len(self.purchases.days)), numbers[stable_order(visits)])


def _run_in(n_days: int) -> int:
    return min(_RUN_IN_DAYS, n_days // _RUN_IN_PARTS)


def days_needed(days: int) -> int:
    """The length of the shortest data in which a whole window can follow the run-in."""
    return next(n_days for n_days in itertools.count(days) if _run_in(n_days) + days < n_days)


def _ratio(events: Array, exposures: Array) -> Array:
    return np.divide(events, exposures, out=np.zeros(events.shape), where=exposures > 0)
