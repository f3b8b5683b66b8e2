"""Baskets as users see them."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, overload

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry._util.forks import require_polars_threads
from basketry._util.positions import positions
from basketry.data import relabelling
from basketry.data.basket_data import BasketData, holding, iteration_order, noted, notes_of, take_rows
from basketry.data.lines import lines_of
from basketry.data.money import margins_by_item, sales_by_item, summable_money
from basketry.data.notes import Note
from basketry.data.repeats import repeat_columns
from basketry.engine.arrays.sets import Array
from basketry.engine.runtime.threads import spans
from basketry.errors import InputError, SettingError

_ITEM_FIELDS = ("items", "antecedent", "consequent")


class Baskets:
    """Baskets that are ready to mine. `basketry.read` makes them.

    `len` counts them, iteration gives each as a sorted list, and `baskets[key]` gives one as a list or several as
    `Baskets`. They are stored as rows, and a row stands for as many baskets as its weight says.

    Example:
        >>> import basketry as bk
        >>> baskets = bk.read([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]])
        >>> len(baskets), baskets[0], baskets.labels
        (3, ['jam', 'tea'], ['bread', 'jam', 'tea'])
    """

    def __init__(self, data: BasketData) -> None:
        self._data = data

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[list[Any]]:
        """Each basket as a list of its items in ascending order; a weighted one as often as its weight."""
        labels = self._data.catalogue.labels
        for start, stop in spans(self._data.sets.size, 10_000):
            offsets, codes = (part.tolist() for part in self._data.sets.slice(start, stop))
            weights = self._data.weights[start:stop].tolist()
            for (first, last), weight in zip(itertools.pairwise(offsets), weights, strict=True):
                basket = [labels[code] for code in sorted(codes[first:last])]
                yield from map(list, itertools.repeat(basket, weight))

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> list[Any]: ...
    @overload
    def __getitem__(self, key: slice | Sequence[Any] | Array | pl.Series) -> "Baskets": ...
    def __getitem__(self, key: Any) -> Any:
        """One basket as a list, or what `take` gives for a slice, positions or a mask."""
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:  # as scikit-learn asks
            key = key[0]
        return next(iter(self.take([int(key)]))) if isinstance(key, int | np.integer) else self.take(key)

    def take(self, rows: slice | Sequence[Any] | Array | pl.Series) -> "Baskets":
        """The baskets at some positions, or where a mask is true.

        Positions are those of iteration, in which a weighted basket comes as often as its weight says.

        Raises:
            SettingError: A position is out of range, or a mask has the wrong length.

        Example:
            >>> import basketry as bk
            >>> list(bk.read([["tea"], ["jam"]], weight=[2, 3]).take([1, 2]))
            [['tea'], ['jam']]
        """
        stored = np.searchsorted(np.cumsum(self._data.weights), positions(rows, len(self), "basket"), side="right")
        starts = np.flatnonzero(np.diff(stored, prepend=-1))
        return Baskets(take_rows(self._data, stored[starts], np.diff(starts, append=len(stored))))

    def take_rows(self, rows: slice | Sequence[Any] | Array | pl.Series) -> "Baskets":
        """The rows of `details` at some positions, or where a mask is true, each with its whole weight.

        Example:
            >>> import basketry as bk
            >>> list(bk.read([["tea"], ["jam"]], weight=[3, 2]).take_rows([1]))
            [['jam'], ['jam']]
        """
        return Baskets(take_rows(self._data, positions(rows, self._data.sets.size, "row")))

    @property
    def source(self) -> str:
        """A short name for the data, such as "orders.csv"."""
        return self._data.source

    @property
    def shape(self) -> tuple[int]:
        """The number of baskets in a tuple, which lets scikit-learn split them."""
        return (len(self),)

    def __repr__(self) -> str:
        n_items = int(np.count_nonzero(self._data.item_counts))
        return f"<Baskets: {counted(len(self), 'basket')} of {counted(n_items, 'item')}, from {self.source}>"

    @property
    def labels(self) -> list[Any]:
        """The items that occur, in ascending order."""
        return self._data.catalogue.column(np.flatnonzero(self._data.item_counts)).to_list()

    @property
    def notes(self) -> list[str]:
        """What was assumed, merged or left out. Notes on prices join these once `money` has been used."""
        return [note.text() for note in notes_of(self._data)]

    @property
    def details(self) -> pl.DataFrame:
        """The id, customer, time and kept columns of each row. Times that cannot be read stay as written."""
        columns = {name: column.get() for name, column in self._data.attributes.columns.items()}
        if self._data.attributes.time_column:
            with contextlib.suppress(InputError):
                columns[self._data.attributes.time_column] = self.column(self._data.attributes.time_column)
        return pl.DataFrame(columns)

    @property
    def money(self) -> Array | None:
        """What was paid for each item of each basket, in the order of iteration; None without prices."""
        money = self._data.money
        return None if money is None else money[iteration_order(self._data).codes]

    def lines(self) -> pl.DataFrame:
        """A row for each item of each basket, in the order of iteration.

        `basket` is the basket's position from 0, and `item` the item's name. `quantity` and `amount` are there where
        the data gives them, and are totals over the basket's lines of that item. `cost` is that of one unit, as `read`
        takes it, and null where it is unknown.

        Raises:
            InputError: The quantities or prices cannot be read as numbers.

        Example:
            >>> import basketry as bk
            >>> import polars as pl
            >>> orders = pl.DataFrame({"order": 7, "item": ["tea", "jam"], "qty": [2, 1], "price": [3.5, 4.0]})
            >>> bk.read(orders).lines().rows()
            [(0, 'jam', 1.0, 4.0), (0, 'tea', 2.0, 7.0)]
        """
        return lines_of(self._data)

    def times(self) -> pl.Series | None:
        """The date and time of each row, null where unknown; None without a time column.

        Raises:
            InputError: The dates cannot be read, or could be day first or month first.

        Example:
            >>> import basketry as bk
            >>> baskets = bk.read("examples/sample_orders.csv", keep="region")
            >>> baskets.times()[0]
            datetime.datetime(2025, 1, 1, 0, 0)
        """
        return self._data.times()

    def customers(self) -> Array | None:
        """A code from 0 for each row's customer, -1 where unknown; None without a customer column.

        Example:
            >>> import basketry as bk
            >>> baskets = bk.read("examples/sample_orders.csv", keep="region")
            >>> baskets.customers()[:3].tolist()
            [0, 1, 2]
        """
        return self._data.customers()

    def count(self, items: Any) -> int:
        """The number of baskets that hold an item, or all of several, by id or by name.

        Raises:
            SettingError: An item is unknown. The message suggests near matches.

        Example:
            >>> import basketry as bk
            >>> baskets = bk.read([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]])
            >>> baskets.count("tea"), baskets.count(["tea", "jam"])
            (3, 2)
        """
        return len(self.containing(items))

    def filter(self, condition: pl.Expr) -> "Baskets":
        """The baskets whose `details` meet a Polars condition.

        Raises:
            SettingError: The condition names a column that was not read, or does not suit its type.

        Example:
            >>> import basketry as bk
            >>> import polars as pl
            >>> baskets = bk.read("examples/sample_orders.csv", keep="region")
            >>> set(baskets.filter(pl.col("region") == "North").column("region"))
            {'North'}
        """
        require_polars_threads("filter")
        if not isinstance(condition, pl.Expr):
            raise SettingError('filter takes a Polars expression, such as pl.col("Country") == "France".')
        names = condition.meta.root_names()
        frame = pl.DataFrame({name: self.column(name) for name in names}) if names else self.details
        try:
            rows = frame.with_row_index("_row").filter(condition).get_column("_row").to_numpy()
        except pl.exceptions.PolarsError as error:
            raise SettingError(f"Cannot filter the baskets of {self.source}: {error}") from None
        kept = take_rows(self._data, rows.astype(np.int64))
        return Baskets(noted(kept, Note(f"A filter kept {len(kept):,} of {counted(len(self), 'basket')}")))

    def relabel(self, mapping: Mapping[Any, Any] | pl.DataFrame) -> "Baskets":
        """The same baskets with items renamed, say to their categories. Items that get one name become one.

        `mapping` goes from ids or names to new names: a dict, or a table of those two columns. An item that
        it does not mention keeps its name, and one that it maps to None is left out.

        Raises:
            SettingError: The mapping names none of the items, or gives one two names or a list.

        Example:
            >>> import basketry as bk
            >>> baskets = bk.read([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]])
            >>> list(baskets.relabel({"jam": "food", "bread": "food"}))
            [['food', 'tea'], ['food', 'tea'], ['tea']]
        """
        return Baskets(relabelling.relabel(self._data, mapping))

    def at_level(self, name: str) -> "Baskets":
        """The same baskets with each item replaced by its category, and the money of a category added up.

        An item with no category keeps its own name. Broader levels stay known, for `across`.

        Args:
            name: A level of categories, as read with `category` or from the product table.

        Raises:
            SettingError: There is no such level.

        Example:
            >>> import basketry as bk
            >>> products = [{"item": "tea", "aisle": "drinks"}, {"item": "cola", "aisle": "drinks"}]
            >>> list(bk.read([["tea", "cola"], ["jam"]], products=products).at_level("aisle"))
            [['drinks'], ['jam']]
        """
        return Baskets(relabelling.at_level(self._data, name))

    @property
    def products(self) -> pl.DataFrame:
        """A row for each item that occurs: `item`, its `id` if that differs, its categories, `baskets` and `sales`.

        `sales` needs prices in one currency, and `margin` costs too. Where customers and times are known,
        `customers` is how many bought the item, `repeat_rate` the share of them who buy it again on a later day, and
        `usual_gap` the median days between purchases. Both allow for those who have had no time to return.
        """
        catalogue, counts = self._data.catalogue, self._data.item_counts
        columns: dict[str, Any] = {"item": catalogue.names}
        if catalogue.has_ids:
            columns["id"] = catalogue.ids
        columns |= {**catalogue.categories, "baskets": counts}
        if (money := summable_money(self._data)) is not None:
            columns["sales"] = sales_by_item(self._data, money)
            if (margins := self._data.margins) is not None:
                columns["margin"] = pl.Series(margins_by_item(self._data, margins), nan_to_null=True)
        columns |= repeat_columns(self._data)
        return pl.DataFrame({name: column[np.flatnonzero(counts)] for name, column in columns.items()})

    @property
    def bins(self) -> dict[str | None, Any] | None:
        """For a table: the value of `bins=` that gives other rows the same items. None for other baskets."""
        return self._data.catalogue.bins_option

    def containing(self, items: Any) -> "Baskets":
        """The baskets that hold an item, or all of several. Their `details` has the orders and customers.

        A row of `Itemsets` or `Rules` stands for all its items.

        Raises:
            SettingError: An item is unknown. The message suggests near matches.

        Example:
            >>> import basketry as bk
            >>> baskets = bk.read("examples/sample_orders.csv")
            >>> baskets.containing(["Tea", "Jam"]).details.columns
            ['order_id', 'customer', 'date']
        """
        sides = [getattr(items, name) for name in getattr(items, "_fields", ()) if name in _ITEM_FIELDS]
        codes = self._data.catalogue.require(itertools.chain(*sides) if sides else items, "items")
        return Baskets(holding(self._data, codes))

    def without(self, items: Any) -> "Baskets":
        """The same number of baskets, with an item or several left out.

        Raises:
            SettingError: An item is unknown.

        Example:
            >>> import basketry as bk
            >>> baskets = bk.read([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]])
            >>> list(baskets.without("tea"))
            [['jam'], ['bread', 'jam'], []]
        """
        return Baskets(relabelling.without(self._data, items))

    def column(self, name: str) -> pl.Series:
        """One column of `details`, whose name may be in another case.

        Raises:
            SettingError: There is no such column. `read` keeps further columns with `keep`.

        Example:
            >>> import basketry as bk
            >>> baskets = bk.read("examples/sample_orders.csv", keep="region")
            >>> baskets.column("Region").n_unique()
            2
        """
        return self._data.column(name)


def data_of(baskets: Baskets) -> BasketData:
    """The record behind some baskets."""
    return baskets._data  # noqa: SLF001
