"""What is known of baskets besides their items: ids, customers, times, quantities and money, parsed on first use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from basketry.data.catalogue import Catalogue
from basketry.data.notes import Note
from basketry.engine.arrays.recoding import sum_by_element
from basketry.engine.arrays.sets import Array, Sets

Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """A call that is made when its value is first wanted. It pickles if its function and arguments do."""

    def __init__(self, function: Callable[..., Value], *arguments: Any) -> None:
        self._call: tuple[Callable[..., Value], tuple[Any, ...]] | None = (function, arguments)

    @property
    def done(self) -> bool:
        return self._call is None

    def get(self) -> Value:
        if call := self._call:
            self._value = call[0](*call[1])
            self._call = None
        return self._value


class Money(NamedTuple):
    amounts: Array  # float64, one for each element of the baskets' codes
    notes: list[Note]
    currencies: Array | None = None  # where the data says: each row's code or sign as text, or "" if it has none
    is_complete: bool = True  # whether every line had a price, so that an amount of 0 was a gift and no gap
    #: For each element, the units that were paid for; NaN if no line had a price. None stands for one of each.
    units: "Deferred[Array] | None" = None
    costs: Array | None = None  # for each element, what those units cost the shop; NaN unless known for all of them
    margins: Array | None = None  # for each element, over its lines with a price and a cost; NaN if there is none


@dataclass(frozen=True)
class BasketAttributes:
    """The columns that describe the rows of `Baskets`. Mining needs none, so each is parsed only when it is used."""

    columns: Mapping[str, Deferred[pl.Series]] = field(default_factory=dict)  # a value for each row
    customers: Deferred[pl.Series] | None = None  # a code for each row; -1 where unknown
    time_column: str | None = None
    times: Deferred[pl.Series] | None = None  # the time column, parsed
    money: Deferred[Money] | None = None
    quantities: Deferred[Array] | None = None  # float64, one for each element of the baskets' codes
    named: Deferred[Catalogue] | None = None  # the items with their descriptions, if those are not their labels
    #: For each column, how many of the baskets, as they were read, have lines that disagree on it.
    n_varied: Mapping[str, Deferred[int]] = field(default_factory=dict)

    def take(self, sets: Sets, rows: Array) -> "BasketAttributes":
        return replace(
            self,
            columns={name: Deferred(_gather, column, rows) for name, column in self.columns.items()},
            customers=self.customers and Deferred(_gather, self.customers, rows),
            times=self.times and Deferred(_gather, self.times, rows),
            money=self.money and Deferred(_take_money, self.money, sets, rows),
            quantities=self.quantities and Deferred(_take_quantities, self.quantities, sets, rows),
        )

    def recode(self, old: Sets, new_codes: Array, new: Sets) -> "BasketAttributes":
        """For the same rows with new item codes. Items that become one add up their quantities and money."""
        return replace(
            self,
            money=self.money and Deferred(_recode_money, self.money, old, new_codes, new),
            quantities=self.quantities and Deferred(_recode_quantities, self.quantities, old, new_codes, new),
        )


#: A note, or notes that take time to work out.
AnyNote = Note | Deferred[list[Note]]


def sum_of_known(sets: Sets, rows: Array, codes: Array, numbers: Array) -> Array:
    """As `sum_by_element`, over the numbers that are not NaN. An element with none of those gets NaN."""
    is_known = ~np.isnan(numbers)
    sums = sum_by_element(sets, rows, codes, np.where(is_known, numbers, 0))
    return sums if is_known.all() else np.where(sum_by_element(sets, rows, codes, is_known) > 0, sums, np.nan)


def _gather(column: Deferred[pl.Series], rows: Array) -> pl.Series:
    return column.get().gather(rows)


def _elements(sets: Sets, rows: Array) -> Array:
    return Sets(sets.offsets, np.arange(len(sets.codes), dtype=np.uint32)).take(rows).codes


def _take_money(money: Deferred[Money], sets: Sets, rows: Array) -> Money:
    whole = money.get()
    currencies = None if whole.currencies is None else whole.currencies[rows]
    elements = _elements(sets, rows)
    return whole._replace(
        amounts=whole.amounts[elements],
        currencies=currencies,
        units=whole.units and Deferred(_take_quantities, whole.units, sets, rows),
        costs=None if whole.costs is None else whole.costs[elements],
        margins=None if whole.margins is None else whole.margins[elements],
    )


def _take_quantities(quantities: Deferred[Array], sets: Sets, rows: Array) -> Array:
    return quantities.get()[_elements(sets, rows)]


def _recode_money(money: Deferred[Money], old: Sets, new_codes: Array, new: Sets) -> Money:
    whole, lines = money.get(), (old.owners(), new_codes[old.codes])
    return whole._replace(
        amounts=sum_by_element(new, *lines, whole.amounts),
        units=whole.units and Deferred(_recode_quantities, whole.units, old, new_codes, new),
        costs=None if whole.costs is None else sum_by_element(new, *lines, whole.costs),
        margins=None if whole.margins is None else sum_of_known(new, *lines, whole.margins),
    )


def _recode_quantities(quantities: Deferred[Array], old: Sets, new_codes: Array, new: Sets) -> Array:
    return sum_by_element(new, old.owners(), new_codes[old.codes], quantities.get())
