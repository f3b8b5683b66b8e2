"""Telling when one item code has taken over from another, as after a new pack size or a new supplier.

The same customers buy both, the old one first and never in one basket, which looks like a choice or a next purchase.
"""

import numpy as np

from basketry._util.matrices import as_matrix, sums_by
from basketry.analysis.shop import Shop
from basketry.engine.arrays.sets import Array
from basketry.engine.runtime.threads import spans

#: Outside its own time, a code sells at no more than this share of its rate. Old stock and trials keep that above 0.
_RESIDUAL_RATE = 0.2
#: At its own rate it would have been in so many baskets outside its time. With fewer, its absence may be chance.
_FEWEST_MISSED = 5
#: Pairs times days in one step, which bounds the memory.
_CELLS_PER_STEP = 1 << 17


def is_replaced(shop: Shop, old: Array, new: Array) -> Array:
    """For each pair of item codes, whether there is a day by which `old` all but stopped selling and `new` began.

    A launch beside a product that goes on selling is no replacement. Without dates, nothing is one. The work grows
    with pairs times days, so ask only about the pairs that would otherwise be reported.
    """
    baskets, visits, replaced = shop.baskets, shop.visits, np.zeros(len(old), bool)
    rows = np.flatnonzero(visits.is_timed)
    dates, days = np.unique(visits.days[rows], return_inverse=True)
    if len(dates) < 2 or not len(old):
        return replaced
    holds = as_matrix(baskets.sets, len(baskets.catalogue))[rows]
    daily_counts = (sums_by(days, baskets.weights[rows].astype(float)) @ holds).T.tocsr()  # by (item, day)
    elapsed = _cumulative_shares(np.bincount(days, baskets.weights[rows]))
    for start, stop in spans(len(old), max(1, _CELLS_PER_STEP // len(dates))):
        old_counts, new_counts = daily_counts[old[start:stop]].toarray(), daily_counts[new[start:stop]].toarray()
        # The change point is where the two distributions over time are furthest apart, as in Kolmogorov's test.
        old_shares, new_shares = _cumulative_shares(old_counts), _cumulative_shares(new_counts)
        change = np.argmax(old_shares - new_shares, axis=1)
        pairs, before = np.arange(stop - start), elapsed[change]
        has_stopped = _is_confined(old_counts.sum(1), old_shares[pairs, change], before)
        has_begun = _is_confined(new_counts.sum(1), 1 - new_shares[pairs, change], 1 - before)
        replaced[start:stop] = has_stopped & has_begun
    return replaced


def _cumulative_shares(daily_counts: Array) -> Array:
    """The share of the total that had come by the end of each day but the last."""
    running = np.cumsum(daily_counts, axis=-1)
    return running[..., :-1] / np.maximum(running[..., -1:], 1)


def _is_confined(counts: Array, share_inside: Array, shop_share_inside: Array) -> Array:
    """Whether items sell only in a period, given the share of their baskets that it has, and that of all baskets."""
    expected_outside = counts * share_inside * (1 - shop_share_inside) / shop_share_inside
    return (expected_outside >= _FEWEST_MISSED) & (counts * (1 - share_inside) <= _RESIDUAL_RATE * expected_outside)
