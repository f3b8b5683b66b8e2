"""How many of each item a basket holds, and what was paid for them."""

import contextlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from basketry._util.display import counted
from basketry.data.attributes import BasketAttributes, Deferred, Money, sum_of_known
from basketry.data.notes import Note
from basketry.data.visits import Visits
from basketry.engine.arrays.recoding import NO_ITEM, sum_by_element
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import InputError
from basketry.reading.build.costs import CostColumn
from basketry.reading.infer.whole_table import rise_with_quantity
from basketry.reading.parse.columns import Column
from basketry.reading.parse.numbers import column_numbers, currencies_in


class _Lines(NamedTuple):
    """The lines that have a basket and an item, and were not cancelled."""

    positions: Array | slice
    baskets: Array
    items: Array
    quantities: Array


@dataclass
class Sales:
    """Order lines as codes, kept until someone asks for quantities or money."""

    run_offsets: Array
    run_baskets: Array
    has_no_id: Array  # for each basket
    cancelled: Array  # positions of lines
    items: Column
    columns: dict[str, Column]  # those of "quantity", "price", "amount" and "currency" that there are
    wheres: dict[str, str]  # how messages name those columns
    decimal: str | None
    attributes: BasketAttributes
    cost: CostColumn | None = None

    def quantities(self, sets: Sets, new_codes: Array) -> Array:
        """The units of each element of `sets`. As with money, a sale that was reversed adds none."""
        lines = self._lines(new_codes)
        return sum_by_element(sets, lines.baskets, lines.items, self._sold(lines))

    def money(self, sets: Sets, new_codes: Array) -> Money:
        lines, baskets, items, quantities = self._lines(new_codes)
        prices = self._prices(lines)

        notes = []
        if n_unpriced := np.count_nonzero(~np.isfinite(prices) & (quantities > 0)):
            notes.append(Note(f"No money is counted for {counted(int(n_unpriced), 'line')} with no price"))
        is_total = "amount" in self.columns
        if not is_total and (is_total := rise_with_quantity(prices, quantities, items)):
            notes.append(Note(f"{self.wheres['price']} rises in step with the quantity, so it was read as line totals"))
        amounts = np.where(np.isfinite(prices) & (quantities > 0), prices if is_total else prices * quantities, 0)
        if len(undone := self._reversed_sales(baskets, items, quantities)):
            notes.append(
                Note(
                    f"No money is counted for {counted(len(undone), 'sale')}, worth {amounts[undone].sum():,.2f}, "
                    "that a later line reversed (same customer, item and quantity)"
                )
            )
            amounts[undone] = 0
        if n_standing := np.count_nonzero(quantities < 0) - len(undone):
            notes.append(
                Note(
                    f"Sales are not reduced by {counted(int(n_standing), 'returned line')} with no matching sale "
                    "to the same customer or in the same order"
                )
            )
        sums, units = sum_by_element(sets, baskets, items, amounts), Deferred(self._units_paid_for, sets, new_codes)
        money = Money(sums, notes, self._currencies(baskets, lines), not n_unpriced, units)
        return self._with_costs(money, self.cost, sets, new_codes, amounts) if self.cost else money

    def _with_costs(self, money: Money, column: CostColumn, sets: Sets, new_codes: Array, amounts: Array) -> Money:
        """`amounts` has the money of each line."""
        lines, notes = self._lines(new_codes), list(money.notes)
        units = self._priced_units(lines)
        try:
            given = column.numbers(lines.positions)
            is_total = column.is_total
            if not is_total and (is_total := rise_with_quantity(given, lines.quantities, lines.items)):
                notes.append(Note(f"{column.where} rises in step with the quantity, so it was read as line totals"))
            costs = given * (np.sign(units) if is_total else units)
            column.check(amounts, costs)
        except InputError as error:
            return column.passed_over(money, error)
        stands = lines.quantities > 0
        places = lines.baskets[stands], lines.items[stands]
        margins = sum_of_known(sets, *places, (amounts - costs)[stands])
        return money._replace(notes=notes, costs=sum_by_element(sets, *places, costs[stands]), margins=margins)

    def _units_paid_for(self, sets: Sets, new_codes: Array) -> Array:
        lines = self._lines(new_codes)
        stands = lines.quantities > 0
        return sum_of_known(sets, lines.baskets[stands], lines.items[stands], self._priced_units(lines)[stands])

    def _priced_units(self, lines: _Lines) -> Array:
        return np.where(np.isfinite(self._prices(lines.positions)), self._sold(lines), np.nan)

    def _sold(self, lines: _Lines) -> Array:
        sold = np.maximum(lines.quantities, 0)
        sold[self._reversed_sales(lines.baskets, lines.items, lines.quantities)] = 0
        return sold

    def _prices(self, lines: Array | slice) -> Array:
        return self._numbers("price" if "price" in self.columns else "amount", lines)

    def _lines(self, new_codes: Array) -> _Lines:
        baskets = np.repeat(self.run_baskets, np.diff(self.run_offsets))
        items = new_codes[self.items.codes]
        usable = (items != NO_ITEM) & ~self.has_no_id[baskets]
        usable[self.cancelled] = False
        lines = slice(None) if usable.all() else usable
        baskets, items = baskets[lines], items[lines]
        quantities = self._numbers("quantity", lines) if "quantity" in self.columns else np.ones(len(items))
        quantities[np.isnan(quantities)] = 1
        return _Lines(lines, baskets, items, quantities)

    def _currencies(self, baskets: Array, lines: Array | slice) -> Array | None:
        """Each basket's currency, from a column of them or else from the signs in its prices."""
        for role in ("currency", "price", "amount"):
            if role in self.columns and (named := currencies_in(self.columns[role].values)) is not None:
                codes = self.columns[role].codes[lines]
                is_stated = (named != "")[codes]  # Some exports state it on the first line of an order only.
                own = np.full(len(self.has_no_id), len(named))
                own[baskets[is_stated]] = codes[is_stated]
                return np.append(named, "")[own]
        return None

    def _numbers(self, role: str, lines: Array | slice) -> Array:
        column = self.columns[role]
        return column_numbers(Column(column.codes[lines], column.values), self.wheres[role], self.decimal)

    def _reversed_sales(self, baskets: Array, items: Array, quantities: Array) -> Array:
        """The lines of sales that are undone. A return undoes the latest matching sale that still stands."""
        is_return = quantities < 0
        if not is_return.any():
            return np.empty(0, np.int64)
        # Where the customer is unknown, only a line of the same basket is known to be theirs.
        visits = self._visits()
        parties = np.where(visits.customers >= 0, visits.customers, -1 - np.arange(len(self.has_no_id)))
        lines = np.flatnonzero(np.isin(parties, parties[baskets[is_return]])[baskets] & (quantities != 0))
        keys = [np.abs(quantities[lines]), items[lines], parties[baskets[lines]]]
        order = np.lexsort([-lines, -visits.times.view(np.int64)[baskets[lines]], *keys])  # latest first in each group
        lines = lines[order]
        groups = np.cumsum(np.any([np.diff(key[order], prepend=key[order[0]]) != 0 for key in keys], axis=0))

        # Going back in time, add one for a return and take one for a sale. A sale that brings the balance
        # to a new low had no return waiting for it. Each group starts far below the one before.
        steps = np.where(is_return[lines], 1, -1)
        after = np.cumsum(steps) - groups * 2 * len(lines)
        return lines[(steps < 0) & (after >= np.minimum.accumulate(after - steps))]

    def _visits(self) -> Visits:
        """The baskets' customers and times. Unless all have a time, none gets one, and the file's order decides."""
        n_baskets, customers = len(self.has_no_id), self.attributes.customers
        codes = customers.get().to_numpy() if customers else None
        with contextlib.suppress(InputError):
            visits = Visits.of(n_baskets, self.attributes.times.get() if self.attributes.times else None, codes)
            if visits.is_timed[~self.has_no_id].all():
                return visits
        return Visits.of(n_baskets, None, codes)
