"""Baskets in the order of time: those of the whole shop, and those of each customer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from basketry.engine.arrays.sets import Array, Sets, stable_order

#: At most this share of the baskets, at each end of the calendar, can have stray dates.
_STRAY_SHARE = 0.01
#: They are cut off from the rest by more days than this, and by so many times the longest pause among the rest.
_STRAY_DAYS, _STRAY_PAUSES = 45, 3
#: Day 0 was a Thursday, and a week begins on a Monday.
_DAYS_SINCE_MONDAY = 3


def clock_times(times: pl.Series) -> Array:
    """Dates or times as the shop's clock showed them, in `datetime64[us]`, with NaT where unknown."""
    if getattr(times.dtype, "time_zone", None):
        import pyarrow.compute as pc  # Polars would use its threads for this, which a forked process lacks.

        times = pl.Series(pc.local_timestamp(times.to_arrow()))
    return times.to_numpy().astype("datetime64[us]")


def week_numbers(days: Array) -> Array:
    """For each day from 1970, the number of its week."""
    return (days + _DAYS_SINCE_MONDAY) // 7


def weekdays(days: Array) -> Array:
    """For each day from 1970, the days since its week began."""
    return (days + _DAYS_SINCE_MONDAY) % 7


@dataclass(eq=False)
class Visits:
    """When each row of some baskets was bought, and by whom.

    Rows with one time keep the data's order, and so do rows with no time, which come before all others.
    """

    times: Array  # datetime64[us], by row; NaT where unknown
    customers: Array  # by row: a code from 0, or -1 where unknown

    @classmethod
    def of(cls, n_rows: int, times: pl.Series | None, customers: Array | None) -> "Visits":
        return cls(
            np.full(n_rows, "NaT", "datetime64[us]") if times is None else clock_times(times),
            np.full(n_rows, -1) if customers is None else customers,
        )

    @cached_property
    def is_timed(self) -> Array:
        return ~np.isnat(self.times)

    @cached_property
    def days(self) -> Array:
        """For each row, its calendar day as a number. Only those of timed rows mean anything."""
        return self.times.astype("datetime64[D]").view(np.int64)

    @cached_property
    def order(self) -> Array:
        """All the rows, earliest first."""
        return np.argsort(self.times.view(np.int64), kind="stable")  # As an integer, NaT is the lowest.

    @cached_property
    def timed_order(self) -> Array:
        """The rows that have a time, earliest first."""
        return self.order[np.count_nonzero(~self.is_timed) :]

    @property
    def spans_time(self) -> bool:
        """Whether there are two different times."""
        times = self.times[self.is_timed]
        return bool(len(times) and times.min() < times.max())

    @cached_property
    def trading_period(self) -> tuple[int, int]:
        """The first and last of `days`, of which there must be one. A mistyped year does not pass for either."""
        days = self.days[self.timed_order]
        n_outer, pauses = int(_STRAY_SHARE * len(days)), np.diff(days)
        longest = max(_STRAY_DAYS, _STRAY_PAUSES * pauses[n_outer : len(pauses) - n_outer].max(initial=0))
        breaks = np.flatnonzero(pauses > longest)
        first = breaks[breaks < n_outer].max(initial=-1) + 1
        last = breaks[breaks >= n_outer].min(initial=len(days) - 1)
        return int(days[first]), int(days[last])

    @cached_property
    def is_in_trading_period(self) -> Array:
        if not self.is_timed.any():
            return self.is_timed
        first, last = self.trading_period
        return self.is_timed & (first <= self.days) & (self.days <= last)

    @cached_property
    def by_customer(self) -> Sets:
        """For each customer's code, their rows, earliest first."""
        rows = self.order[self.customers[self.order] >= 0]
        customers = self.customers[rows]
        return Sets.from_lengths(np.bincount(customers), rows[stable_order(customers)])

    @cached_property
    def ages(self) -> Array:
        """For each row, the share of the timed rows that are later; NaN where it has no time."""
        times, ages = self.times[self.timed_order], np.full(len(self.times), np.nan)
        ages[self.timed_order] = 1 - np.searchsorted(times, times, side="right") / max(1, len(times))
        return ages
