"""Items that are no products, such as postage. Their patterns are true, but of no use to a merchant."""

import re
import warnings

import numpy as np
import polars as pl

from basketry._util.display import listed
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import Array
from basketry.results.rules import Rules

# Exports list charges and placeholders as if they were products. They go with everything, and nobody promotes them.
_NOT_A_PRODUCT = re.compile(
    r"""(
        ((dotcom|next\ day|standard|express|international)\ )?(postage|shipping|freight|delivery|carriage)
            (\ (fee|charge|cost)s?)?
        | (\w+\ )?(fees?|surcharge) | (bank|service)\ charges? | discount | none
    )(\ \(.+\))?""",
    re.IGNORECASE | re.VERBOSE,
)


def fees_of(baskets: BasketData) -> Array:
    """The codes of the items whose whole names say that they are no products, such as postage."""
    names = enumerate(baskets.catalogue.labels if baskets.catalogue.names.dtype == pl.String else ())
    codes = np.array([code for code, name in names if _NOT_A_PRODUCT.fullmatch(str(name).strip())], np.uint32)
    return codes[baskets.item_counts[codes] > 0]


def fee_notes(baskets: BasketData, fees: Array) -> list[str]:
    names = listed(baskets.catalogue.column(fees).to_list(), 10)
    return [f"Left out, because their names say that they are charges or placeholders: {names}."] if len(fees) else []


def fee_warning(baskets: BasketData) -> Array:
    """`fees_of`, with a warning that names them to the caller of an analysis."""
    fees = fees_of(baskets)
    for note in fee_notes(baskets, fees):
        warnings.warn(f"{note} keep_fees=True keeps them.", stacklevel=3)
    return fees


def without_fees(rules: Rules, fees: Array) -> Rules:
    return rules._take(np.flatnonzero(~rules._holding(fees))) if len(fees) else rules
