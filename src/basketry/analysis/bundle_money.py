"""What bundles brought in, what is left to sell, and what a discount would cost."""

import numpy as np
import polars as pl

from basketry._util.forks import require_polars_threads
from basketry.data.basket_data import BasketData
from basketry.data.money import baskets_with_two, is_fully_priced
from basketry.engine.arrays.sets import Array, Sets

USUAL_DISCOUNT = 0.1
#: The error of floats must not add a basket where the sums come out even.
_DECIMALS = 6


def median_lines(baskets: BasketData, values: Array, wanted: Array) -> Array:
    """By code, the median of a wanted item's values, losses included; else NaN.

    A line with neither an amount nor a value is passed over: it was a gift, was reversed, or had no price.
    """
    require_polars_threads("Ranking bundles by money")
    is_wanted, medians = np.zeros(len(baskets.catalogue), bool), np.full(len(baskets.catalogue), np.nan)
    is_wanted[wanted] = True
    is_counted = is_wanted[baskets.sets.codes] & ~np.isnan(values) & ((baskets.money != 0) | (values != 0))
    weights = np.repeat(baskets.weights, baskets.sets.lengths())
    lines = pl.DataFrame({"code": baskets.sets.codes, "value": values, "weight": weights})
    distinct = lines.filter(is_counted).group_by("code", "value").sum().sort("value")
    so_far, half = pl.col("weight").cum_sum(), pl.col("weight").sum() / 2
    lower, upper = pl.col("value").filter(so_far >= half).first(), pl.col("value").filter(so_far > half).first()
    found = distinct.group_by("code").agg(median=(lower + upper) / 2)
    medians[found["code"].to_numpy()] = found["median"].to_numpy()
    return medians


def money_together(
    baskets: BasketData, first: Array, second: Array, medians: dict[str, Array], discount: float
) -> dict[str, Array]:
    """The columns on the baskets that hold both products of each pair.

    `medians` has the median lines in "value" and, with costs, in "margin".
    """
    pairs = Sets.from_lengths(np.full(len(first), 2), np.column_stack([first, second]).ravel())
    counts, sales = baskets_with_two(baskets, baskets.money, pairs)
    assert sales is not None
    if not is_fully_priced(baskets):  # A product that was never paid for may have no price, and not be free.
        sales[np.isnan(medians["value"][first] + medians["value"][second])] = np.nan
    if "margin" not in medians:
        return {"sales_together": sales}
    _, margin = baskets_with_two(baskets, baskets.margins, pairs)
    assert margin is not None
    margin[np.isnan(medians["margin"][first] + medians["margin"][second])] = np.nan
    cost = discount * sales
    return {
        "sales_together": sales,
        "margin_together": margin,
        "discount_cost": cost,
        "break_even_baskets": _break_even(cost, (margin - cost) / counts),
    }


def _break_even(cost: Array, margin_each: Array) -> Array:
    """How many baskets with that margin each would cover a cost. NaN if no number would."""
    pays = np.round(margin_each, _DECIMALS) > 0
    n_baskets = np.divide(cost, margin_each, out=np.full(len(cost), np.nan), where=pays)
    return np.ceil(np.round(n_baskets, _DECIMALS))
