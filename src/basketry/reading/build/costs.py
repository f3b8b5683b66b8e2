"""What the items of baskets cost the shop, by their order lines or by a table of products, and the margin left."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from basketry._util.display import counted, listed
from basketry.data.attributes import Deferred, Money
from basketry.data.basket_data import BasketData, noted
from basketry.data.money import margins_by_item
from basketry.data.notes import Note, Option
from basketry.engine.arrays.recoding import NO_ITEM
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading.infer.samples import NEARLY_ALL
from basketry.reading.parse.columns import Column
from basketry.reading.parse.numbers import column_numbers


class CostColumn(NamedTuple):
    cells: Column
    where: str  # how messages name it
    is_given: bool  # whether the user named it. If not, nothing that is wrong with it stops the sales being counted.
    decimal: str | None
    is_total: bool = False  # whether its name says that it is the cost of a whole line

    def numbers(self, rows: Array | slice) -> Array:
        numbers = column_numbers(Column(self.cells.codes[rows], self.cells.values), self.where, self.decimal)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def check(self, amounts: Array, costs: Array) -> None:
        """A usual name is not enough, since some exports call what the customer paid a cost."""
        is_compared = (amounts > 0) & ~np.isnan(costs)
        leaves_nothing = np.round(amounts - costs, 2)[is_compared] <= 0
        if not self.is_given and leaves_nothing.sum() > max(1, NEARLY_ALL * len(leaves_nothing)):
            raise InputError(f"{self.where} is hardly ever below the price.")

    def passed_over(self, money: Money, error: InputError) -> Money:
        """The money without costs, and a note that says why."""
        if self.is_given:
            raise error
        advice = ("If it does hold unit costs, name it with ", Option("cost"), ".")
        note = Note(f"{self.where} was not taken for costs", f". {str(error).removesuffix('.')}", advice=advice)
        return money._replace(notes=[*money.notes, note])


def with_unit_costs(baskets: BasketData, column: CostColumn, items: Array) -> BasketData:
    """The baskets with the costs of a table of products. `items` has the code of each row's item, or NO_ITEM."""
    if baskets.attributes.money is None:
        return baskets
    money = Deferred(_at_unit_costs, baskets, column, items)
    return replace(baskets, attributes=replace(baskets.attributes, money=money))


def _at_unit_costs(baskets: BasketData, column: CostColumn, items: Array) -> Money:
    assert baskets.attributes.money is not None
    money = baskets.attributes.money.get()
    try:
        costs = _one_cost_each(baskets, column, items)[baskets.sets.codes] * (money.units.get() if money.units else 1)
        column.check(money.amounts, costs)
    except InputError as error:
        return column.passed_over(money, error)
    margins = money.amounts - costs
    if money.costs is not None and money.margins is not None and not column.is_given:  # The lines' own costs stay.
        is_gap = np.isnan(money.margins)
        costs, margins = np.where(is_gap, costs, money.costs), np.where(is_gap, margins, money.margins)
    return money._replace(costs=costs, margins=margins)


def _one_cost_each(baskets: BasketData, column: CostColumn, items: Array) -> Array:
    """By code, each item's unit cost, or NaN. A blank says nothing, and two costs for one item are an error."""
    is_sold = items != NO_ITEM
    given, items = column.numbers(is_sold), items[is_sold]
    given, items = given[~np.isnan(given)], items[~np.isnan(given)]
    costs = np.full(len(baskets.catalogue), np.nan)
    costs[items] = given
    if len(clashes := items[costs[items] != given]):
        item, both = listed([baskets.catalogue.labels[clashes[0]]]), sorted(set(given[items == clashes[0]].tolist()))
        raise InputError(f"{column.where} gives the item {item} more than one cost: {listed(both, 3)}. Give it one.")
    return costs


def with_cost_notes(baskets: BasketData) -> BasketData:
    if baskets.attributes.money is None:
        advice = ("Name their column with ", Option("price"), " or ", Option("amount"), ".")
        return noted(baskets, Note("The costs give no margin, since no prices were read", advice=advice))
    return noted(baskets, Deferred(_cost_notes, baskets))


def _cost_notes(baskets: BasketData) -> list[Note]:
    """How much has no margin."""
    try:
        margins = baskets.margins
    except InputError:  # It is raised again when the money is used.
        return []
    if margins is None:
        return []
    has_margin, notes = ~np.isnan(margins_by_item(baskets, margins)), []
    if len(lacking := np.flatnonzero(~has_margin & (baskets.item_counts > 0))):
        examples = listed(baskets.catalogue.column(lacking).to_list(), 3)
        fact = f"No margin is counted for {counted(len(lacking), 'product')} with no cost or no price"
        notes.append(Note(fact, f": {examples}"))
    if n_lines := np.count_nonzero(np.isnan(margins) & has_margin[baskets.sets.codes]):
        fact = f"No margin is counted for {counted(int(n_lines), 'line')} that lacked a cost or a price"
        notes.append(Note(f"{fact}, of products that have both elsewhere"))
    return notes
