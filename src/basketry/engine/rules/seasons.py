"""How much likelier a consequent is in some baskets, given when they were bought.

A basket's chance of the consequent is the share that hold it among baskets with as many other items, times a factor for
its period: the consequent's count in that period, over what the sizes of the period's baskets would give. That is
indirect standardisation. The factors are then shrunk towards 1 by Marshall's empirical Bayes estimator, so that the few
sales of a rare product are not taken for its season.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets, items_of, stable_order
from basketry.engine.runtime.jit import kernel, reordering_step, step, unsigned
from basketry.engine.runtime.threads import PerThread, in_threads, spans

#: In place of a day to leave out.
NO_DAY = -1
#: An expected count below this is only what rounding left.
_NONE = 1e-9
_QUERIES_PER_CALL = 1 << 11

#: What is known of a row of the baskets. If it holds the consequent, its band is that of one item less.
ROW = np.dtype([("weight", np.float32), ("period", np.uint16), ("band", np.uint8), ("band_if_held", np.uint8)])
#: For an antecedent's baskets, the sum of their chances of a consequent.
CHANCES = np.dtype(
    [
        ("by_size", np.float64),
        ("by_season", np.float64),  # with the periods' factors, and without a day that is left out
        ("customers", np.float64),  # the same, where a customer counts once however often they would buy it
    ]
)


class Strata(NamedTuple):
    rows: Array  # of ROW
    days: Array  # int32, by row
    totals: Array  # float64 (band, period): the baskets in each
    band_totals: Array


class Queries(NamedTuple):
    """Pairs of lists of rows, each given by its place among the holders."""

    antecedents: Array
    consequents: Array
    days_left_out: Array


class _Work(NamedTuple):
    """One thread's working arrays."""

    is_held: Array  # bool, by row: whether it holds the consequent
    n_baskets: Array  # by band
    shares: Array  # by band: the share of its baskets that hold the consequent
    factors: Array  # by period
    by_size: Array  # by period: the count that sizes would give
    misses: Array  # by customer: the chance of not yet having bought the consequent with the antecedent
    last_query: Array  # by customer: the query that `misses` is of


def chances_of(holders: Sets, queries: Queries, strata: Strata, customers: Array | None, n_threads: int) -> Array:
    """The CHANCES of each query. Their `customers` is worked out only if those are given, as an int32 for each row."""
    chances, order = np.zeros(len(queries.antecedents), CHANCES), stable_order(queries.consequents)
    customers = np.empty(0, np.int32) if customers is None else customers
    n_bands, n_periods = strata.totals.shape
    n_customers = int(customers.max(initial=-1)) + 1
    sizes = n_bands, n_bands, n_periods, n_periods, n_customers
    works = PerThread(
        lambda: _Work._make([np.zeros(len(strata.rows), bool), *map(np.empty, sizes), np.full(n_customers, -1)])
    )

    def work(span: tuple[int, int]) -> None:
        _add_chances(holders, queries, order[slice(*span)], strata, customers, works.own(), chances)

    in_threads(work, spans(len(order), _QUERIES_PER_CALL), n_threads)
    return chances


@kernel
def _add_chances(
    holders: Sets, queries: Queries, order: Array, strata: Strata, customers: Array, work: _Work, chances: Array
) -> None:
    start = 0
    while start < len(order):
        consequent = queries.consequents[order[start]]
        _fit_consequent(items_of(holders, consequent), strata, work)
        while start < len(order) and queries.consequents[order[start]] == consequent:
            query, start = order[start], start + 1
            day_left_out, by_size, by_season, n_customers = queries.days_left_out[query], 0.0, 0.0, 0.0
            for row in items_of(holders, queries.antecedents[query]):
                basket = strata.rows[row]
                share = work.shares[basket.band_if_held if work.is_held[row] else basket.band]
                chance = min(1.0, share * work.factors[basket.period])
                by_size += basket.weight * share
                if day_left_out == NO_DAY or strata.days[row] != day_left_out:
                    by_season += basket.weight * chance
                    if len(customers):
                        n_customers += _first_purchases(customers[row], basket.weight, chance, query, work)
            chances[query].by_size, chances[query].by_season, chances[query].customers = by_size, by_season, n_customers
        for row in items_of(holders, consequent):
            work.is_held[row] = False


@step
def _fit_consequent(rows: Array, strata: Strata, work: _Work) -> None:
    """Work out the shares and the factors of the consequent that some rows hold."""
    for band in range(len(work.shares)):
        work.n_baskets[band], work.shares[band] = strata.band_totals[band], 0
    for period in range(len(work.factors)):
        work.factors[period] = work.by_size[period] = 0
    for row in rows:
        basket, work.is_held[row] = strata.rows[row], True
        work.n_baskets[basket.band] -= basket.weight
        work.n_baskets[basket.band_if_held] += basket.weight
        work.shares[basket.band_if_held] += basket.weight
        work.factors[basket.period] += basket.weight
    for band in range(len(work.shares)):
        if work.shares[band]:
            share = work.shares[band] = work.shares[band] / work.n_baskets[band]
            for period in range(len(work.factors)):
                work.by_size[period] += share * strata.totals[band, period]
    for row in rows:
        basket = strata.rows[row]
        work.by_size[basket.period] += basket.weight * (work.shares[basket.band_if_held] - work.shares[basket.band])
    _shrink(work.factors, work.by_size)


@reordering_step
def _shrink(counts: Array, expected: Array) -> None:
    """Turn each period's count into its factor. The more they vary beyond Poisson counts, the more each is believed."""
    excess_chi_squared, total = 1.0, 1e-300
    for period in range(len(counts)):
        if expected[period] > _NONE:
            excess_chi_squared += (counts[period] - expected[period]) ** 2 / expected[period] - 1
            total += expected[period]
    variance = max(0.0, excess_chi_squared / total)  # of the true factors
    for period in range(len(counts)):
        counts[period] = (1 + variance * counts[period]) / (1 + variance * expected[period])


@step
def _first_purchases(customer: int, weight: float, chance: float, query: int, work: _Work) -> float:
    """The customers that a row adds: its chance of being the first in which its customer buys the consequent."""
    if customer < 0:
        return weight * chance
    own = unsigned(customer)
    misses = work.misses[own] if work.last_query[own] == query else 1.0
    work.misses[own] = misses * (1 - chance if weight == 1 else (1 - chance) ** weight)
    work.last_query[own] = query
    return misses - work.misses[own]
