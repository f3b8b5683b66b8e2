"""How well each item sells now, beside how it sold over the whole period.

Time is measured in baskets, so that neither a holiday closure nor one mistyped year counts as a long while.
"""

import numpy as np

from basketry.data.basket_data import BasketData
from basketry.data.visits import Visits
from basketry.engine.arrays.holders import holders_of
from basketry.engine.arrays.sets import Array, Sets
from basketry.recommend.weights import item_sums

#: A sale counts half as much towards an item's recent rate once this share of all baskets has followed it.
_HALF_LIFE = 0.1
#: So many sales are added to the recent and the expected ones, which keeps a rare item's trend near 1.
_PRIOR_SALES = 6
#: Scores follow only this power of a trend, because much of it is gone again by the next weeks.
_TREND_POWER = 0.25
#: An item that sells steadily goes unsold for so many times its mean gap once in 3,000 gaps.
_LONG_GAP = 8
_LEAST_TREND = 1e-4


def item_trends(baskets: BasketData, visits: Visits) -> Array:
    """By code, what to multiply an item's scores by: about 1 if it sells steadily, and near 0 once it has stopped."""
    rows, n_codes = visits.timed_order, len(baskets.catalogue)
    sets, counts, ages = baskets.sets.take(rows), baskets.weights[rows], visits.ages[rows]
    recent, overall = item_sums(sets, counts * 0.5 ** (ages / _HALF_LIFE), n_codes), sets.item_totals(counts, n_codes)
    expected = overall * recent.sum() / max(1, overall.sum())
    trends = ((recent + _PRIOR_SALES) / (expected + _PRIOR_SALES)) ** _TREND_POWER
    return np.maximum(_LEAST_TREND, trends * _fading(holders_of(sets, n_codes), ages))


def _fading(holders: Sets, ages: Array) -> Array:
    """By code, 1 until an item has gone unsold for unusually long, and then falling with the square of that gap.

    A gap is usual if the item has had one as long before, as a weekend's special has, or if chance would give it.
    """
    sold = np.flatnonzero(holders.lengths())
    starts, lasts = holders.offsets[sold], holders.offsets[sold + 1] - 1
    sale_ages = ages.astype(np.float32)[holders.codes]
    gaps = -np.diff(sale_ages, append=np.float32(0))
    gaps[lasts] = 0  # These run from one item to the next.
    present = sale_ages[lasts]
    usual = np.maximum(np.maximum.reduceat(gaps, starts), _LONG_GAP * (1 - present) / (lasts - starts + 1))
    fading = np.ones(holders.size)
    fading[sold] = (usual / np.maximum(usual, present)) ** 2
    return fading
