"""How many of each product's customers buy it again, and how soon."""

from typing import NamedTuple

import numpy as np
import polars as pl

from basketry._util.survival import kaplan_meier
from basketry.data.basket_data import BasketData
from basketry.data.customers import persons
from basketry.data.purchases import Purchases, purchases_of
from basketry.data.visits import Visits
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError

#: A product's curves end at the longest wait for which so many of its customers were watched, or half of them if that
#: is fewer. Beyond that, one customer's return would move a whole curve.
_FEWEST_WATCHED = 20


class Repeats(NamedTuple):
    """Figures by item code. A customer whose wait is cut short by the end of the data counts for as long as it ran."""

    customers: Array
    returned: Array  # the customers who were seen to buy it on a second day
    rates: Array  # the share who do so, given time; NaN if nobody has had any
    gaps: Array  # the median days from a purchase to the same customer's next; NaN if there is none


def repeats_of(purchases: Purchases) -> Repeats:
    items, offsets, n_codes = purchases.items, purchases.histories.offsets, purchases.n_codes
    days, n_times = purchases.days[purchases.histories.codes], purchases.histories.lengths()
    firsts, lasts = offsets[:-1], offsets[1:] - 1
    waits, is_followed = np.diff(days, append=days[-1]), np.ones(len(days), bool)
    waits[lasts], is_followed[lasts] = purchases.last_day - days[lasts], False

    customers, returned = np.diff(purchases.history_offsets), np.bincount(items[n_times > 1], minlength=n_codes)
    horizons = _horizons(purchases, days[firsts])
    is_in_time = is_followed[firsts] & (waits[firsts] <= horizons[items])
    estimates = kaplan_meier(items, waits[firsts], is_in_time, n_codes).shares
    rates = np.maximum(estimates, returned / np.maximum(customers, 1))
    rates[(horizons == 0) & (returned == 0)] = np.nan
    return Repeats(customers, returned, rates, _usual_gaps(np.repeat(items, n_times), waits, is_followed, horizons))


def repeat_columns(baskets: BasketData) -> dict[str, pl.Series]:
    """The columns of `Baskets.products` about customers, by item code; none without customers and readable times."""
    if (customers := baskets.customers()) is None:
        return {}
    if (returning := persons(baskets)) is not None:
        customers = returning
    try:
        purchases = purchases_of(baskets, Visits.of(baskets.sets.size, baskets.times(), customers))
    except InputError:
        return {}
    if purchases is None:
        return {}
    repeats = repeats_of(purchases)
    return {
        "customers": pl.Series(repeats.customers),
        "repeat_rate": pl.Series(repeats.rates, nan_to_null=True),
        "usual_gap": pl.Series(repeats.gaps, nan_to_null=True),
    }


def _horizons(purchases: Purchases, first_days: Array) -> Array:
    """By code, the days for which enough of its customers were watched after their first purchase."""
    offsets, watched = purchases.history_offsets, purchases.last_day - first_days
    ascending = np.sort(purchases.items.astype(np.int64) << 32 | watched).astype(np.int32)
    n_enough = np.minimum((np.diff(offsets) + 1) // 2, _FEWEST_WATCHED)
    return np.where(n_enough > 0, np.append(ascending, 0)[offsets[1:] - n_enough], 0)


def _usual_gaps(items: Array, waits: Array, is_followed: Array, horizons: Array) -> Array:
    """By code, the median of the gaps within its horizon, or of all where it has no such gap."""
    is_in_time = is_followed & (waits <= horizons[items])
    has_none = np.bincount(items[is_in_time], minlength=len(horizons)) == 0
    return kaplan_meier(items, waits, is_in_time | (is_followed & has_none[items]), len(horizons)).medians
