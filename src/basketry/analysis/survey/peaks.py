"""The products that are most popular in each month, or on each day of the week."""

import warnings

import polars as pl

from basketry.analysis.compare import compare
from basketry.analysis.compare.segments import divide
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import Array
from basketry.errors import SettingError

_N_PER_PERIOD = 3


def peaks(
    baskets: BasketData, by: str, left_out: Array, alpha: float, max_memory: int | str | None
) -> pl.DataFrame | None:
    """For each period in turn, its few clearest peaks. None unless the baskets are of two periods or more.

    The columns are `period`, `place` (the period's, in the calendar), `product` (its id), `baskets`, `share`,
    `share_otherwise` and `rank` (0 for the clearest of all).
    """
    try:
        periods = divide(baskets, by, None).names
    except SettingError:
        return None
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A thin period simply has no peak.
        found = compare(baskets, by, max_len=1, alpha=alpha, ids=True, max_memory=max_memory)
    table = found.filter(pl.col("where").is_in(periods)).select(
        period="where",
        place=pl.col("where").cast(pl.Enum(periods)).to_physical(),
        product=pl.col("consequent").list.first(),
        baskets="count",
        share="confidence",
        share_otherwise="confidence_against",
    )
    table = table.filter(~pl.col("product").is_in(left_out.tolist())).with_row_index("rank")
    return table.filter(pl.int_range(pl.len()).over("place") < _N_PER_PERIOD).sort("place", "rank")
