"""The measures in money, which itemsets and rules share. docs/money.md defines them."""

import contextlib
from typing import TYPE_CHECKING

import numpy as np

from basketry.data.matching import codes_in
from basketry.data.money import summable_money
from basketry.data.values import ValueKind, values_of
from basketry.engine.arrays.recoding import NO_ITEM, sum_by_element
from basketry.engine.arrays.sets import Array, offsets_of
from basketry.engine.match.matcher import Matcher
from basketry.errors import InputError, SettingError

if TYPE_CHECKING:
    from basketry.patterns.set_table import SetTable

#: What a set's own items brought in the baskets that hold it, and what those whole baskets brought.
_OWN: dict[str, ValueKind] = {"sales": "sales", "margin": "margin"}
_WHOLE: dict[str, ValueKind] = {"basket_sales": "sales", "basket_margin": "margin"}
MONEY_MEASURES = (*_OWN, *_WHOLE)


def known_money_measures(table: "SetTable") -> list[str]:
    """Those that a table can give. Prices that cannot be read are an error only where money is asked for by name."""
    kinds: list[ValueKind] = []
    with contextlib.suppress(InputError):
        if (baskets := table.baskets) is not None and summable_money(baskets) is not None:
            kinds = ["sales"] if baskets.margins is None else ["sales", "margin"]
    return [name for name, kind in (_OWN | _WHOLE).items() if name in table.kept or kind in kinds]


def money_measure(table: "SetTable", name: str) -> Array:
    """One of `MONEY_MEASURES`, which is kept once it is computed."""
    if name not in table.kept:
        if table.baseline is None:
            raise SettingError(f"These {table.noun}s have no baskets behind them, and were saved without {name}.")
        if table.baseline.baskets.attributes.money is None:
            raise SettingError(
                f"These {table.noun}s were mined without prices, and so have no {name}. A miner reads no more than it "
                "needs: give it what basketry.read returns, with price= or amount= if their column has an unusual name."
            )
        table.kept[name] = own_value(table, _OWN[name]) if name in _OWN else _value_of_baskets(table, _WHOLE[name])
    return table.kept[name]


def own_value(table: "SetTable", kind: ValueKind) -> Array:
    """For each row, what its items brought in the baskets that hold them all. NaN if one's value is never known."""
    assert table.baseline is not None
    baskets, catalogue = table.baseline.baskets, table.metadata.catalogue
    values, (sets, rows) = values_of(baskets, kind), table.whole_sets()
    units, is_unknown = values.units, values.is_unknown
    if baskets.catalogue is not catalogue:
        new_codes = codes_in(baskets.catalogue, catalogue)
        recoded = sum_by_element(table.baseline.sets, baskets.sets.owners(), new_codes[baskets.sets.codes], units)
        units, is_unknown = recoded.astype(np.int64), np.zeros(len(catalogue), bool)
        is_unknown[new_codes[values.is_unknown & (new_codes != NO_ITEM)]] = True
    totals = Matcher(sets, len(catalogue)).own_values(table.baseline.sets, units, table.resources.n_threads)
    return np.where(sets.count_elements(is_unknown[sets.codes]) > 0, np.nan, values.as_numbers(totals))[rows]


def _value_of_baskets(table: "SetTable", kind: ValueKind) -> Array:
    """Lines with no known value add nothing."""
    assert table.baseline is not None
    baskets = table.baseline.baskets
    values, (sets, rows) = values_of(baskets, kind), table.whole_sets()
    by_basket = np.diff(offsets_of(values.units)[baskets.sets.offsets])
    matcher = Matcher(sets, len(table.metadata.catalogue))
    return values.as_numbers(matcher.count(table.baseline.sets, by_basket, table.resources.n_threads))[rows]
