"""One pair's customers, looked at closely: how many go on to the second item, how soon, and whether it is an order."""

from typing import NamedTuple

import numpy as np
from scipy import special

from basketry._util.survival import kaplan_meier
from basketry.analysis.habits.windows import Windows
from basketry.data.purchases import Purchases
from basketry.engine.arrays.sets import Array

#: The level of each test of a pair's direction.
_ALPHA = 0.05


class Followers(NamedTuple):
    """Of the customers who bought one item and had never bought another, those who went on to it."""

    customers: int
    expected: float
    rate: float
    usual_rate: float
    median_days: float


def follow(windows: Windows, first: int, second: int, rates: Array) -> Followers:
    """`rates` has, by stratum, the second's first purchases for each item of a visit."""
    purchases, timelines = windows.purchases, windows.timelines
    histories = purchases.histories_of(first)
    opening = purchases.first_visits[histories].astype(np.int64)
    others = _same_buyers(purchases, histories, second)
    closing = np.where(others >= 0, purchases.first_visits[others].astype(np.int64), len(purchases.days))
    opening, closing = opening[closing > opening], closing[closing > opening]

    ends, start_days = timelines.window_ends[opening], purchases.days[opening]
    went_on, waits = closing < ends, np.minimum(windows.days, purchases.last_day - start_days)
    waits[went_on] = purchases.days[closing[went_on]] - start_days[went_on]
    rate, median = kaplan_meier(np.zeros(len(waits), np.int64), waits, went_on, 1)

    # The usual rate is the same estimate, with each day's expected first purchases in place of those that were seen.
    visits = purchases.visits_between(opening + 1, np.minimum(ends, closing + 1))
    chances = timelines.sizes[visits.codes] * rates[timelines.strata[visits.codes]]
    days_after = purchases.days[visits.codes] - start_days[visits.owners()]
    n_waiting = np.cumsum(np.bincount(waits)[::-1])[::-1]
    hazards = np.minimum(1, np.bincount(days_after, chances, len(n_waiting)) / n_waiting)
    return Followers(int(went_on.sum()), float(chances.sum()), rate[0], 1 - np.prod(1 - hazards), median[0])


def is_order(windows: Windows, first: int, second: int, forward: Followers, backward: Followers) -> bool:
    """Whether the first item leads to the second, and the two are not just liked by the same customers."""
    holds_backward = backward.customers > 0 and special.gammainc(backward.customers, backward.expected) <= _ALPHA
    if holds_backward:
        share = forward.expected / (forward.expected + backward.expected)
        if special.bdtrc(forward.customers - 1, forward.customers + backward.customers, share) > _ALPHA:
            return False
    return _p_of_leading(windows, first, second) <= _ALPHA


def _p_of_leading(windows: Windows, first: int, second: int) -> float:
    """The chance that the first item would come first for so many customers, were their purchases in a random order.

    Someone who buys milk weekly and cream monthly mostly buys milk first. So a customer's odds are their counts of the
    two, in the window that the earlier one opens.
    """
    purchases = windows.purchases
    own = purchases.histories_of(first)
    others = _same_buyers(purchases, own, second)
    own, others = own[others >= 0], others[others >= 0]
    one, other = purchases.first_visits[own], purchases.first_visits[others]
    ends = windows.timelines.window_ends[np.minimum(one, other)]
    is_telling = (one != other) & (np.maximum(one, other) < ends) & windows.is_late[own] & windows.is_late[others]

    own_visits, other_visits = purchases.histories.take(own[is_telling]), purchases.histories.take(others[is_telling])
    n_own, n_other = (
        visits.count_elements((visits.codes < ends[is_telling][visits.owners()]) & ~np.isin(visits.codes, rest.codes))
        for visits, rest in [(own_visits, other_visits), (other_visits, own_visits)]
    )
    chances = n_own / (n_own + n_other)
    if not (variance := np.sum(chances * (1 - chances))):
        return 1.0
    return special.ndtr((chances.sum() - np.count_nonzero((one < other)[is_telling]) + 0.5) / np.sqrt(variance))


def _same_buyers(purchases: Purchases, histories: Array, item: int) -> Array:
    """For each of some histories, the same customer's history of an item, or -1."""
    others = purchases.histories_of(item)
    places = np.searchsorted(purchases.buyers[others], purchases.buyers[histories])
    found = others[np.minimum(places, len(others) - 1)]
    return np.where(purchases.buyers[found] == purchases.buyers[histories], found, -1)
