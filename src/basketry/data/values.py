"""What each item of each basket is worth, as whole numbers, whose sums are exact in any order."""

import math
import sys
from decimal import Decimal
from typing import Literal, NamedTuple

import numpy as np

from basketry._util.display import listed
from basketry.data.basket_data import BasketData
from basketry.data.money import currencies_of
from basketry.engine.arrays.sets import Array
from basketry.errors import SettingError

ValueKind = Literal["sales", "margin", "quantity"]

#: All values together stay under so many units. Floats hold every whole number up to nine times that.
_MOST_UNITS = 1e15
#: Finer units would show the error of floats in a price less a cost.
_MOST_DECIMALS = 9


class Values(NamedTuple):
    units: Array  # int64, by element: for all the baskets that its row stands for; 0 where it is unknown
    decimals: int  # a unit is 10 ** -decimals
    is_unknown: Array  # by item code: whether it was sold, and never with a known value

    def as_numbers(self, units: Array) -> Array:
        """The floats nearest to some sums of units."""
        return units / 10.0**self.decimals if self.decimals >= 0 else units * 10.0**-self.decimals

    def least_units(self, number: float) -> int:
        """The fewest units that are worth a number as it is written."""
        return math.ceil(Decimal(str(float(number))).scaleb(self.decimals))


def values_of(baskets: BasketData, kind: ValueKind) -> Values:
    """Raises `SettingError` where the baskets have no such values, or they cannot be added up."""
    numbers, codes = _numbers(baskets, kind), baskets.sets.codes
    is_unknown, is_missing = np.zeros(len(baskets.catalogue), bool), ~np.isfinite(numbers)
    if is_missing.any():
        is_unknown[codes[is_missing]] = True
        is_unknown[codes[~is_missing]] = False
        numbers = np.where(is_missing, 0, numbers)
    is_weighted = len(baskets) > baskets.sets.size
    weights = np.repeat(baskets.weights, baskets.sets.lengths()) if is_weighted else 1
    with np.errstate(over="ignore"):  # A sum of whole numbers is the same in any order.
        ceiling = np.clip((np.ceil(np.abs(numbers)) * weights).sum(), 1, sys.float_info.max)
    decimals = min(_MOST_DECIMALS, math.floor(math.log10(_MOST_UNITS / ceiling)))
    return Values(np.rint(numbers * 10.0**decimals).astype(np.int64) * weights, decimals, is_unknown)


def _numbers(baskets: BasketData, kind: ValueKind) -> Array:
    attributes = baskets.attributes
    if kind == "quantity":
        if attributes.quantities is None:
            raise SettingError(f"There are no quantities in {baskets.source}. Name their column with quantity=.")
        return attributes.quantities.get()
    if attributes.money is None:
        raise SettingError(
            f"There are no prices in {baskets.source}, and so no {kind}. Name their column with price= or amount=."
        )
    if len(currencies := currencies_of(baskets)) > 1:
        raise SettingError(
            f"The prices are in {listed(currencies, 5)}, which cannot be added up. "
            'To count one currency, read with keep="currency" and filter the baskets.'
        )
    money = attributes.money.get()
    if kind == "sales":
        return money.amounts
    if money.margins is None:
        raise SettingError(
            f"There are no costs in {baskets.source}, and so no margin. "
            "Name the column of unit costs, in the lines or the product table, with cost=."
        )
    return money.margins
