"""Who bought what on which day: what every question about customers over time starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from basketry.data.basket_data import BasketData
from basketry.data.visits import Visits, week_numbers
from basketry.engine.arrays.sets import Array, Sets, offsets_of


@dataclass(eq=False)
class Purchases:
    """The baskets that have a customer and a date.

    A visit is all that one customer bought on one day. Visits are numbered by customer, and then by day.
    A history is one customer's visits with one item. Histories are numbered by item, and then by customer.
    """

    customers: Array  # by visit
    days: Array  # int32, by visit: from 1970
    histories: Sets  # of visits, earliest first
    items: Array  # uint32, by history
    n_codes: int
    first_day: int  # of the whole shop, with the baskets of unknown customers
    last_day: int

    @cached_property
    def sizes(self) -> Array:
        """For each visit, its number of items."""
        return np.bincount(self.histories.codes, minlength=len(self.days))

    @cached_property
    def weeks(self) -> Array:
        """For each visit, its week, counting only those that have a visit."""
        return np.unique(week_numbers(self.days), return_inverse=True)[1]

    @cached_property
    def visit_offsets(self) -> Array:
        """For each customer's code, where their visits start, and then where the last ends."""
        return offsets_of(np.bincount(self.customers))

    @cached_property
    def history_offsets(self) -> Array:
        """For each item code, where its histories start, and then where the last ends."""
        return offsets_of(np.bincount(self.items, minlength=self.n_codes))

    @cached_property
    def first_visits(self) -> Array:
        """For each history, its first visit."""
        return self.histories.codes[self.histories.offsets[:-1]]

    @cached_property
    def buyers(self) -> Array:
        """For each history, its customer."""
        return self.customers[self.first_visits]

    @property
    def n_days(self) -> int:
        return self.last_day - self.first_day + 1

    def histories_of(self, item: int) -> Array:
        return np.arange(self.history_offsets[item], self.history_offsets[item + 1])

    def visits_between(self, starts: Array, stops: Array) -> Sets:
        """A set for each of some ranges of visits."""
        return Sets.from_ranges(self._visits, starts, stops)

    @cached_property
    def _visits(self) -> Array:
        return np.arange(len(self.days), dtype=np.uint32)


def followed_rows(baskets: BasketData, visits: Visits) -> Array:
    """The rows that have an item, a customer and a day of trading, by customer and then by time."""
    rows = visits.by_customer.codes
    return rows[visits.is_in_trading_period[rows] & (baskets.sets.lengths()[rows] > 0)]


def purchases_of(baskets: BasketData, visits: Visits) -> Purchases | None:
    """None if no item was bought by a known customer on a known day. A row counts once, whatever its weight."""
    if not len(rows := followed_rows(baskets, visits)):
        return None
    customers, days, sets = visits.customers[rows], visits.days[rows], baskets.sets.take(rows)
    starts_visit = _starts_run(customers) | _starts_run(days)

    keys = sets.codes.astype(np.int64) << 32
    keys |= np.repeat(np.cumsum(starts_visit, dtype=np.uint32) - np.uint32(1), sets.lengths())
    keys.sort()
    keys = keys[_starts_run(keys)]
    items, item_visits = (keys >> 32).astype(np.uint32), keys.astype(np.uint32)
    customers, days = customers[starts_visit].astype(np.int32), days[starts_visit].astype(np.int32)
    starts = np.flatnonzero(_starts_run(items) | _starts_run(customers[item_visits]))
    histories = Sets(np.append(starts, len(keys)), item_visits)
    return Purchases(customers, days, histories, items[starts], len(baskets.catalogue), *visits.trading_period)


def _starts_run(values: Array) -> Array:
    """For each value, whether it differs from the one before."""
    return np.append(True, values[1:] != values[:-1])
