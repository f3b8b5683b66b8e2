"""The products that their customers buy again more readily than anyone buys them."""

import numpy as np
import polars as pl
from scipy import special

from basketry._util.statistics import benjamini_hochberg
from basketry.data.purchases import Purchases
from basketry.data.repeats import repeats_of
from basketry.engine.arrays.sets import Array
from basketry.patterns.measures import wilson_interval

#: A product is tested with so many customers, of whom so many returned, and it is among so many that lead in that.
_FEWEST_CUSTOMERS, _FEWEST_RETURNED, _MOST_TESTED = 10, 5, 200
#: Repeats must clearly pass this many times those expected, as a visit's chance only roughly follows its size.
_LEAST_RATIO = 1.25


def loyal_products(purchases: Purchases, alpha: float) -> pl.DataFrame:
    """Those that pass at a false discovery rate of `alpha`, by the lower bound of the share seen to return.

    `item` is a code, and the other columns are those of `Baskets.products`.
    """
    repeats = repeats_of(purchases)
    items = np.flatnonzero(repeats.customers >= _FEWEST_CUSTOMERS)
    n_tests, items = len(items), items[repeats.returned[items] >= _FEWEST_RETURNED]
    lower_bounds = wilson_interval(repeats.returned[items], repeats.customers[items])[0]
    items = items[np.argsort(-lower_bounds, kind="stable")[:_MOST_TESTED]]
    weekly_sizes = np.bincount(purchases.weeks, purchases.sizes)
    p_values = np.array([_p_of_habit(purchases, item, weekly_sizes) for item in items.tolist()])
    items = items[benjamini_hochberg(p_values, n_tests) <= alpha]
    figures = {"customers": repeats.customers, "repeat_rate": repeats.rates, "usual_gap": repeats.gaps}
    return pl.DataFrame({"item": items, **{name: column[items] for name, column in figures.items()}})


def _p_of_habit(purchases: Purchases, item: int, weekly_sizes: Array) -> float:
    """Whether customers who have so far bought more than their share of an item go on doing so.

    By chance, a visit would hold the item according to its size and that week's sales, whatever came before.
    """
    histories = purchases.histories_of(item)
    bought, buyers = purchases.histories.take(histories).codes, purchases.buyers[histories]
    rates = np.bincount(purchases.weeks[bought], minlength=len(weekly_sizes)) / weekly_sizes
    visits = purchases.visits_between(purchases.visit_offsets[buyers], purchases.visit_offsets[buyers + 1])
    holds = np.isin(visits.codes, bought)
    chances = purchases.sizes[visits.codes] * rates[purchases.weeks[visits.codes]]
    excess = np.append(0, np.cumsum(holds - chances))
    is_ahead = excess[:-1] > np.repeat(excess[visits.offsets[:-1]], visits.lengths())
    n_repeats = np.count_nonzero(holds[is_ahead])
    return special.gammainc(n_repeats, _LEAST_RATIO * chances[is_ahead].sum()) if n_repeats else 1.0
