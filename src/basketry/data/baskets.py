"""Baskets as every later step sees them: sets of item codes with weights."""

import contextlib
import copy
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, overload

import numpy as np
import polars as pl

from basketry._util.display import counted, listed
from basketry._util.forks import require_polars_threads
from basketry._util.positions import positions
from basketry.data.attributes import AnyNote, BasketAttributes, Deferred, recode_money
from basketry.data.catalogue import Catalogue, is_missing, tidy_key
from basketry.engine.arrays.recoding import NO_ITEM, recode
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.runtime.threads import spans
from basketry.errors import InputError, SettingError

MAX_TOTAL_WEIGHT = 2**40 - 1
MAX_ELEMENTS = 2**32 - 2**10
_ITEM_FIELDS = ("items", "antecedent", "consequent")


class Baskets:
    """Baskets that are ready to mine. `basketry.read` makes them.

    `len` counts them, iteration gives each as a sorted list, and `baskets[key]` gives one as a list or several as
    `Baskets`. They are stored as rows, and a row stands for as many baskets as its weight says.

    Attributes:
        source: A short name for the data, such as "orders.csv".

    Example:
        >>> import basketry as bk
        >>> baskets = bk.read([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]])
        >>> len(baskets), baskets[0], baskets.labels
        (3, ['jam', 'tea'], ['bread', 'jam', 'tea'])
    """

    def __init__(
        self,
        sets: Sets,
        weights: Array,
        catalogue: Catalogue,
        notes: Sequence[AnyNote] = (),
        *,
        source: str = "the data",
        attributes: BasketAttributes | None = None,
    ) -> None:
        self._sets = sets
        self._weights = weights  # int64, at least 1: how many baskets each set stands for
        self._catalogue = catalogue
        self.source = source  # a short name to show, such as "orders.csv"
        self._notes = list(notes)
        self._attributes = attributes or BasketAttributes()

    def __len__(self) -> int:
        return int(self._weights.sum())

    def __iter__(self) -> Iterator[list[Any]]:
        """Each basket as a list of its items in ascending order; a weighted one as often as its weight."""
        labels = self._catalogue.labels
        for start, stop in spans(self._sets.size, 10_000):
            offsets, codes = (part.tolist() for part in self._sets.slice(start, stop))
            weights = self._weights[start:stop].tolist()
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
        stored = np.searchsorted(np.cumsum(self._weights), positions(rows, len(self), "basket"), side="right")
        starts = np.flatnonzero(np.diff(stored, prepend=-1))
        taken = self._take_rows(stored[starts])
        taken._weights = np.diff(starts, append=len(stored))
        return taken

    def take_rows(self, rows: slice | Sequence[Any] | Array | pl.Series) -> "Baskets":
        """The rows of `details` at some positions, or where a mask is true, each with its whole weight.

        Example:
            >>> import basketry as bk
            >>> list(bk.read([["tea"], ["jam"]], weight=[3, 2]).take_rows([1]))
            [['jam'], ['jam']]
        """
        return self._take_rows(rows)

    @property
    def shape(self) -> tuple[int]:
        """The number of baskets in a tuple, which lets scikit-learn split them."""
        return (len(self),)

    def __repr__(self) -> str:
        n_items = int(np.count_nonzero(self._item_counts))
        return f"<Baskets: {counted(len(self), 'basket')} of {counted(n_items, 'item')}, from {self.source}>"

    @property
    def labels(self) -> list[Any]:
        """The items that occur, in ascending order."""
        return self._catalogue.column(np.flatnonzero(self._item_counts)).to_list()

    @property
    def notes(self) -> list[str]:
        """What was assumed, merged or left out. Notes on prices join these once `money` has been used."""
        notes = [note.get() if isinstance(note, Deferred) else [note] for note in self._notes]
        if self._attributes.money and self._attributes.money.done:
            notes.append(self._attributes.money.get().notes)
        return [note if isinstance(note, str) else note.text() for note in itertools.chain.from_iterable(notes)]

    @cached_property
    def _item_counts(self) -> Array:
        """For each item code, the number of baskets that hold it."""
        return self._sets.item_totals(self._weights, len(self._catalogue))

    @property
    def details(self) -> pl.DataFrame:
        """The id, customer, time and kept columns of each row. Times that cannot be read stay as written."""
        columns = {name: column.get() for name, column in self._attributes.columns.items()}
        if self._attributes.time_column:
            with contextlib.suppress(InputError):
                columns[self._attributes.time_column] = self.column(self._attributes.time_column)
        return pl.DataFrame(columns)

    @property
    def money(self) -> Array | None:
        """What was paid for each item of each row, row after row; None without prices."""
        return self._attributes.money.get().amounts if self._attributes.money else None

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
        return self._attributes.times.get() if self._attributes.times else None

    def customers(self) -> Array | None:
        """A code from 0 for each row's customer, -1 where unknown; None without a customer column.

        Example:
            >>> import basketry as bk
            >>> baskets = bk.read("examples/sample_orders.csv", keep="region")
            >>> baskets.customers()[:3].tolist()
            [0, 1, 2]
        """
        return self._attributes.customers.get().to_numpy() if self._attributes.customers else None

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

    def _holding(self, codes: Array) -> "Baskets":
        """The baskets that hold all the items with these codes."""
        return (
            self._take_rows(self._sets.count_elements(np.isin(self._sets.codes, codes)) == len(codes))
            if len(codes)
            else self
        )

    def _take_rows(self, rows: Any, *, note: str | None = None) -> "Baskets":
        """The rows at some positions, or where a mask is true. Item codes stay the same."""
        rows = positions(rows, self._sets.size, "row")
        offsets, codes = self._sets
        if np.all(rows[1:] > rows[:-1]) and self._sets.lengths()[rows].sum() == len(codes):
            sets = Sets(np.append(offsets[rows], len(codes)), codes)  # Only empty rows go, so nothing is copied.
        else:
            sets = self._sets.take(rows)
        return self._derive(sets, self._weights[rows], self._catalogue, self._attributes.take(self._sets, rows), note)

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
        note = f"A filter kept {self._weights[rows].sum():,} of {counted(len(self), 'basket')}."
        return self._take_rows(rows, note=note)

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
        renamed: dict[int, Any] = {}
        for old, given in _pairs(mapping):
            new = None if is_missing(given) else given
            if isinstance(new, Iterable) and not isinstance(new, str):
                raise SettingError(f"The mapping gives {old!r} {new!r:.60}, but an item has one name.")
            if (code := self._catalogue.find(old)) is not None and renamed.setdefault(code, new) != new:
                raise SettingError(f"The mapping gives {old!r} two names: {renamed[code]!r} and {new!r}.")
        if not renamed:
            raise SettingError(f"The mapping names none of the items, such as {listed(self.labels, 3)}.")
        labels = [renamed.get(code, label) for code, label in enumerate(self._catalogue.labels)]
        names, new_codes = _distinct_names(labels)
        note = f"Relabelled {counted(len(renamed), 'item')}, which leaves {len(names):,}."
        if dropped := [self._catalogue.labels[code] for code, label in enumerate(labels) if label is None]:
            note += f" Left out {counted(len(dropped), 'item')} with no new name: {listed(dropped, 3)}."
        if others := [label for code, label in enumerate(labels) if code not in renamed]:
            note += f" Not in the mapping, and so unchanged: {listed(others, 3)}."
        return self._renamed(new_codes, Catalogue(names, names, self._catalogue.tidy), note)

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
        catalogue = self._catalogue
        if catalogue.level_of_items is not None and tidy_key(str(name)) == tidy_key(catalogue.level_of_items):
            return self
        level = catalogue.level(name, "level")
        categories = catalogue.categories[level]
        names, new_codes = _distinct_names(
            [
                str(own) if category is None else category
                for category, own in zip(categories, catalogue.labels, strict=True)
            ]
        )
        broader = {
            other: _commonest(catalogue.categories[other], new_codes, self._item_counts, len(names))
            for other in itertools.takewhile(level.__ne__, catalogue.categories)
        }
        note = f'Items are the categories of "{level}".'
        if n_without := np.count_nonzero(self._item_counts[categories.is_null().to_numpy()]):
            note += f" An item with no category keeps its own name: {counted(int(n_without), 'item')} in all."
        return self._renamed(new_codes, Catalogue(names, names, True, broader, level), note)

    @property
    def products(self) -> pl.DataFrame:
        """A row for each item that occurs: `item`, its `id` if that differs, its categories, `baskets` and `sales`.

        `sales` is there only where money is known, and in one currency.
        """
        catalogue = self._catalogue
        columns: dict[str, Any] = {"item": catalogue.names}
        columns |= {} if catalogue.ids is catalogue.names else {"id": catalogue.ids}
        columns |= {**catalogue.categories, "baskets": self._item_counts}
        if self.money is not None and len(self._currencies) < 2:
            paid = self.money * self._weights[self._sets.owners()]
            columns["sales"] = np.bincount(self._sets.codes, paid, len(catalogue))
        return pl.DataFrame({name: column[np.flatnonzero(self._item_counts)] for name, column in columns.items()})

    @property
    def _currencies(self) -> list[str]:
        """The codes or signs of the currencies that the data states."""
        stated = self._attributes.money.get().currencies if self._attributes.money else None
        return [] if stated is None else sorted(set(stated.tolist()) - {""})

    @property
    def bins(self) -> dict[str | None, Any] | None:
        """For a table: the value of `bins=` that gives other rows the same items. None for other baskets."""
        return self._catalogue.bins_option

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
        return self._holding(self._catalogue.require(itertools.chain(*sides) if sides else items, "items"))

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
        codes = self._catalogue.require(items, "exclude", or_columns=True)
        kept = np.delete(np.arange(len(self._catalogue)), codes)
        new_codes = np.full(len(self._catalogue), NO_ITEM, np.uint32)
        new_codes[kept] = np.arange(len(kept))
        note = f"Excluded {counted(len(codes), 'item')}: {listed(self._catalogue.column(codes).to_list(), 5)}."
        return self._recode(new_codes, self._catalogue.take(kept), note)

    def _named(self) -> "Baskets":
        """The same baskets with descriptions for names, if the data has them and `label` was not given."""
        if self._attributes.named is None:
            return self
        described = self._attributes.named.get()
        return self._with_names(described.column(np.array([described.find(item) for item in self._catalogue.ids], int)))

    def _with_names(self, names: pl.Series, note: str | None = None) -> "Baskets":
        """The same baskets with a distinct new name for each item. Ids and categories stay."""
        order = np.array(sorted(range(len(names)), key=names.to_list().__getitem__), np.int64)
        catalogue = replace(self._catalogue.take(order), names=names.gather(order))
        return self._renamed(np.argsort(order), catalogue, note)

    def _with_catalogue(self, catalogue: Catalogue) -> "Baskets":
        """The same baskets with another catalogue of the same items in the same order."""
        changed = copy.copy(self)
        changed._catalogue = catalogue
        return changed

    def _renamed(self, new_codes: Array, catalogue: Catalogue, note: str | None) -> "Baskets":
        renamed = self._recode(new_codes, catalogue, note)
        renamed._attributes = replace(renamed._attributes, named=None)
        return renamed

    def _noted(self, note: AnyNote) -> "Baskets":
        """The same baskets with one more note."""
        noted = copy.copy(self)
        noted._notes = [*self._notes, note]
        return noted

    def _recode(self, new_codes: Array, catalogue: Catalogue, note: str | None) -> "Baskets":
        sets, _ = recode(Sets(self._sets.offsets.copy(), self._sets.codes.copy()), new_codes, len(catalogue))
        money = self._attributes.money and Deferred(recode_money, self._attributes.money, self._sets, new_codes, sets)
        return self._derive(sets, self._weights, catalogue, replace(self._attributes, money=money), note)

    def _derive(
        self, sets: Sets, weights: Array, catalogue: Catalogue, attributes: BasketAttributes, note: AnyNote | None
    ) -> "Baskets":
        notes = [*self._notes, note] if note else self._notes
        return Baskets(sets, weights, catalogue, notes, source=self.source, attributes=attributes)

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
        columns = self._attributes.columns
        alike = [known for known in columns if known.casefold() == str(name).casefold()]
        name = alike[0] if len(alike) == 1 else name
        if name not in columns:
            known = f"They have {listed(columns)}. " if columns else ""
            raise SettingError(f'The baskets have no column "{name}". {known}Read it with keep="{name}".')
        times = self._attributes.times
        return (times if times and name == self._attributes.time_column else columns[name]).get()


def _distinct_names(labels: list[Any]) -> tuple[pl.Series, Array]:
    """The distinct labels in order, as text unless all are integers, and each label's code, or NO_ITEM for None."""
    if not all(isinstance(label, int | np.integer | None) for label in labels):
        labels = [None if label is None else str(label) for label in labels]
    names = sorted(set(labels) - {None})
    codes = {name: code for code, name in enumerate(names)}
    return pl.Series(names), np.array([codes.get(label, NO_ITEM) for label in labels], np.uint32)


def _commonest(categories: pl.Series, groups: Array, counts: Array, n_groups: int) -> pl.Series:
    """For each group of items, the category that most of its purchases are in."""
    totals: list[Counter[str]] = [Counter() for _ in range(n_groups)]
    for category, group, count in zip(categories.to_list(), groups.tolist(), counts.tolist(), strict=True):
        if category is not None:
            totals[group][category] += count
    return pl.Series([total.most_common(1)[0][0] if total else None for total in totals], dtype=pl.String)


def _pairs(mapping: Any) -> Iterator[tuple[Any, Any]]:
    if not hasattr(mapping, "columns"):
        if not hasattr(mapping, "items"):
            raise SettingError(
                f"relabel takes a dict or a table of two columns, not {mapping!r:.60}. "
                "Read a file into a table first, and apply a function to `labels` to make a dict."
            )
        return iter(mapping.items())
    if len(mapping.columns) != 2:
        raise SettingError("A table for relabel needs two columns: the items, then their new names.")
    old, new = (mapping[name].to_list() for name in mapping.columns)
    return zip(old, new, strict=True)
