"""Baskets as order lines again."""

from typing import Any

import numpy as np
import polars as pl

from basketry.data.basket_data import BasketData, iteration_order

#: A unit cost is multiplied and divided again, and this rounding gives back the number that was read.
_DECIMALS = 9


def lines_of(baskets: BasketData) -> pl.DataFrame:
    """What `Baskets.lines` gives."""
    order = iteration_order(baskets)
    elements = order.codes
    columns: dict[str, Any] = {
        "basket": order.owners().astype(np.int64),
        "item": baskets.catalogue.column(baskets.sets.codes[elements]),
    }
    if baskets.attributes.quantities:
        columns["quantity"] = baskets.attributes.quantities.get()[elements]
    if baskets.money is not None:
        columns["amount"] = baskets.money[elements]
    if baskets.attributes.money and (money := baskets.attributes.money.get()).costs is not None:
        with np.errstate(invalid="ignore"):
            columns["cost"] = np.round(money.costs / (money.units.get() if money.units else 1), _DECIMALS)[elements]
    return pl.DataFrame(columns, nan_to_null=True)
