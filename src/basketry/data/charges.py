"""Items that are no products, such as postage. Their patterns are true, but of no use to a merchant."""

import numpy as np
import polars as pl
import pyarrow.compute as pc

from basketry.data.basket_data import BasketData
from basketry.data.relabelling import recoded
from basketry.engine.arrays.recoding import NO_ITEM
from basketry.engine.arrays.sets import Array

# Exports list charges and placeholders as if they were products. They go with everything, and nobody promotes them.
_CHARGES = (
    r"((dotcom|next day|standard|express|international) )?(postage|shipping|freight|delivery|carriage)"
    r"( (fee|charge|cost)s?)?",
    r"([\pL\pN_]+ )?(fees?|surcharge)",
    r"(bank|service) charges?",
    "discount",
    "none",
)
_NOT_A_PRODUCT = rf"^[\s\pZ]*({'|'.join(_CHARGES)})( \(.+\))?[\s\pZ]*$"


def fees_of(baskets: BasketData) -> Array:
    """The codes of the items whose whole names say that they are no products, such as postage."""
    if baskets.catalogue.names.dtype != pl.String:
        return np.empty(0, np.uint32)
    is_fee = pc.match_substring_regex(baskets.catalogue.names.to_arrow(), _NOT_A_PRODUCT, ignore_case=True)
    codes = np.array(pc.indices_nonzero(is_fee).to_pylist(), np.uint32)
    return codes[baskets.item_counts[codes] > 0]


def without_fees(baskets: BasketData, fees: Array) -> BasketData:
    """The same rows and item codes, without the items that have these codes."""
    new_codes = np.arange(len(baskets.catalogue), dtype=np.uint32)
    new_codes[fees] = NO_ITEM
    return recoded(baskets, new_codes, baskets.catalogue)
