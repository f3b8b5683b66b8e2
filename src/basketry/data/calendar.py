"""The days and the periods within which baskets are compared, so that a season is not taken for a tie."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from basketry._util.warning import warn
from basketry.data.basket_data import BasketData
from basketry.data.visits import Visits, week_numbers
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError

#: Weeks are joined until a period has this many baskets. In fewer, a pair's own baskets would pass for its season.
_PERIOD_BASKETS = 100
#: Data that spans fewer days than this has too few weeks to show a season, so its periods are made of days.
_DAYS_FOR_WEEKS = 28


class Calendar(NamedTuple):
    """For each row of some baskets, its day and its period, numbered from 0 in the order of time."""

    days: Array  # -1 where the row has no time
    periods: Array  # Rows with no time have a period of their own.


def calendar_of(baskets: BasketData) -> Calendar | None:
    """None unless the baskets are of two days or more."""
    visits = Visits.of(baskets.sets.size, baskets.times(), None)
    dates = visits.days[visits.is_timed]
    if not len(dates) or (first := dates.min()) == dates.max():
        return None
    n_baskets = np.bincount(dates - first, baskets.weights[visits.is_timed])
    open_dates = first + np.flatnonzero(n_baskets)
    is_long = open_dates[-1] - first + 1 >= _DAYS_FOR_WEEKS
    units = week_numbers(open_dates) if is_long else open_dates
    unit_of_day = np.unique(units, return_inverse=True)[1]
    period_of_day = _joined(np.bincount(unit_of_day, n_baskets[open_dates - first]))[unit_of_day]
    days = np.full(baskets.sets.size, -1, np.int32)
    days[visits.is_timed] = (np.cumsum(n_baskets > 0) - 1)[dates - first]
    return Calendar(days, np.append(period_of_day, period_of_day[-1] + 1)[days])


def with_readable_times(baskets: BasketData) -> BasketData:
    """The baskets themselves or, if their times cannot be read, the same without times and a warning that says why."""
    try:
        baskets.times()
    except InputError as error:
        warn(f"Went on without the dates, so nothing allows for them. {error}")
        return replace(baskets, attributes=replace(baskets.attributes, times=None))
    return baskets


def _joined(n_baskets: Array) -> Array:
    """For each week or day in turn, its period. What is left at the end joins the period before it."""
    periods, period, n_so_far = np.empty(len(n_baskets), np.int64), 0, 0.0
    for unit, n in enumerate(n_baskets.tolist()):
        periods[unit], n_so_far = period, n_so_far + n
        if n_so_far >= _PERIOD_BASKETS:
            period, n_so_far = period + 1, 0.0
    return np.minimum(periods, max(0, period - 1))
