"""Baskets as every later step sees them: sets of item codes with weights."""

import contextlib
import copy
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from basketry.catalogue import Catalogue
from basketry.display import counted, listed
from basketry.engine.recoding import NO_ITEM, recode, sum_by_entry
from basketry.engine.sets import Array, Sets
from basketry.engine.threads import spans
from basketry.errors import InputError, SettingError

MAX_TOTAL_WEIGHT = 2**40 - 1
MAX_ENTRIES = 2**32 - 2**10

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


class _NoSuchPosition(SettingError, IndexError):
    """Python's own sequence tools expect an IndexError."""


class Money(NamedTuple):
    amounts: Array  # float64, one for each entry of the baskets' codes
    notes: list[str]


@dataclass(frozen=True)
class Extras:
    """What is known of baskets besides their items. Mining needs none of it, so all of it waits."""

    columns: Mapping[str, Deferred[pl.Series]] = field(default_factory=dict)  # a value for each set
    customers: Deferred[pl.Series] | None = None  # a code for each set; -1 where unknown
    time_column: str | None = None
    times: Deferred[pl.Series] | None = None  # the time column, parsed
    money: Deferred[Money] | None = None
    named: Deferred[Catalogue] | None = None  # the items with their descriptions, if those are not their labels

    def take(self, sets: Sets, rows: Array) -> "Extras":
        return replace(
            self,
            columns={name: Deferred(_gather, column, rows) for name, column in self.columns.items()},
            customers=self.customers and Deferred(_gather, self.customers, rows),
            times=self.times and Deferred(_gather, self.times, rows),
            money=self.money and Deferred(_take_money, self.money, sets, rows),
        )


#: A sentence, or sentences that take time to work out.
Note = str | Deferred[list[str]]


class Baskets:
    """Baskets that are ready to mine. `basketry.read` makes them.

    They are stored as rows, each a set of items that stands for as many baskets as its weight says.
    """

    def __init__(
        self,
        sets: Sets,
        weights: Array,
        catalogue: Catalogue,
        notes: Sequence[Note] = (),
        *,
        source: str = "the data",
        extras: Extras | None = None,
    ) -> None:
        self.sets = sets
        self.weights = weights  # int64, at least 1: how many baskets each set stands for
        self.catalogue = catalogue
        self.source = source  # a short name to show, such as "orders.csv"
        self._notes = list(notes)
        self._extras = extras or Extras()

    def __len__(self) -> int:
        return int(self.weights.sum())

    def __iter__(self) -> Iterator[list[Any]]:
        """Each basket as a list of its items in ascending order; a weighted one as often as its weight."""
        labels = self.catalogue.labels
        for start, stop in spans(self.sets.size, 10_000):
            offsets, codes = (part.tolist() for part in self.sets.slice(start, stop))
            weights = self.weights[start:stop].tolist()
            for (first, last), weight in zip(itertools.pairwise(offsets), weights, strict=True):
                basket = [labels[code] for code in sorted(codes[first:last])]
                yield from map(list, itertools.repeat(basket, weight))

    def __getitem__(self, key: Any) -> Any:
        """One basket as a list, or `Baskets` for a slice, positions or a mask. Positions are those of iteration."""
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:  # as scikit-learn asks
            key = key[0]
        if isinstance(key, int | np.integer):
            return next(iter(self[[int(key)]]))
        rows = np.searchsorted(np.cumsum(self.weights), _positions(key, len(self)), side="right")
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        taken = self.take(rows[starts])
        taken.weights = np.diff(starts, append=len(rows))
        return taken

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __repr__(self) -> str:
        n_items = int(np.count_nonzero(self.item_counts))
        return f"<Baskets: {counted(len(self), 'basket')} of {counted(n_items, 'item')}, from {self.source}>"

    @property
    def labels(self) -> list[Any]:
        """The items that occur, in ascending order."""
        return self.catalogue.column(np.flatnonzero(self.item_counts)).to_list()

    @property
    def notes(self) -> list[str]:
        """What was assumed, merged or left out. Notes on prices join these once `money` has been used."""
        notes = [[note] if isinstance(note, str) else note.get() for note in self._notes]
        if self._extras.money and self._extras.money.done:
            notes.append(self._extras.money.get().notes)
        return list(itertools.chain.from_iterable(notes))

    @cached_property
    def item_counts(self) -> Array:
        """For each item code, the number of baskets that hold it."""
        return self.sets.item_totals(self.weights, len(self.catalogue))

    @property
    def details(self) -> pl.DataFrame:
        """The id, customer, time and kept columns of each row. Times that cannot be read stay as written."""
        columns = {name: column.get() for name, column in self._extras.columns.items()}
        if self._extras.time_column:
            with contextlib.suppress(InputError):
                columns[self._extras.time_column] = self.column(self._extras.time_column)
        return pl.DataFrame(columns)

    @property
    def money(self) -> Array | None:
        """What was paid for each entry of `sets.codes` in one basket of its row; None without prices."""
        return self._extras.money.get().amounts if self._extras.money else None

    def times(self) -> pl.Series | None:
        """The date and time of each row, null where unknown; None without a time column."""
        return self._extras.times.get() if self._extras.times else None

    def customers(self) -> Array | None:
        """A code from 0 for each row's customer, -1 where unknown; None without a customer column."""
        return self._extras.customers.get().to_numpy() if self._extras.customers else None

    def count(self, items: Any) -> int:
        """The number of baskets that hold an item, or all of several."""
        return len(self.holding(self.catalogue.require(items, "items")))

    def holding(self, codes: Array) -> "Baskets":
        """The baskets that hold all the items with these codes."""
        return self.take(self.sets.count_entries(np.isin(self.sets.codes, codes)) == len(codes)) if len(codes) else self

    def take(self, rows: Array, *, note: str | None = None) -> "Baskets":
        """The rows at some positions, or where a mask is true. Item codes stay the same."""
        rows = _positions(rows, self.sets.size)
        offsets, codes = self.sets
        if np.all(rows[1:] > rows[:-1]) and self.sets.lengths()[rows].sum() == len(codes):
            sets = Sets(np.append(offsets[rows], len(codes)), codes)  # Only empty rows go, so nothing is copied.
        else:
            sets = self.sets.take(rows)
        return self._derive(sets, self.weights[rows], self.catalogue, self._extras.take(self.sets, rows), note)

    def filter(self, condition: pl.Expr) -> "Baskets":
        """The baskets whose `details` meet a Polars condition, such as `pl.col("Country") == "France"`."""
        if not isinstance(condition, pl.Expr):
            raise SettingError('filter takes a Polars expression, such as pl.col("Country") == "France".')
        names = condition.meta.root_names()
        frame = pl.DataFrame({name: self.column(name) for name in names}) if names else self.details
        try:
            rows = frame.with_row_index("_row").filter(condition).get_column("_row").to_numpy()
        except pl.exceptions.PolarsError as error:
            raise SettingError(f"Cannot filter the baskets of {self.source}: {error}") from None
        note = f"A filter kept {self.weights[rows].sum():,} of {counted(len(self), 'basket')}."
        return self.take(rows, note=note)

    def relabel(self, mapping: Mapping[Any, Any] | pl.DataFrame) -> "Baskets":
        """The same baskets with items renamed, say to their categories. Items that get one name become one.

        `mapping` goes from ids or names to new names: a dict, or a table of those two columns. An item that
        it does not mention keeps its name, and one that it maps to None is left out.
        """
        renamed: dict[int, Any] = {}
        for old, new in _pairs(mapping):
            if (code := self.catalogue.find(old)) is not None and renamed.setdefault(code, new) != new:
                raise SettingError(f"The mapping gives {old!r} two names: {renamed[code]!r} and {new!r}.")
        if not renamed:
            raise SettingError(f"The mapping names none of the items, such as {listed(self.labels, 3)}.")
        labels = [renamed.get(code, label) for code, label in enumerate(self.catalogue.labels)]
        if not all(isinstance(label, int | np.integer | None) for label in labels):
            labels = [None if label is None or label != label else str(label) for label in labels]
        names = pl.Series(sorted(set(labels) - {None}))
        codes = {name: code for code, name in enumerate(names)}
        new_codes = np.array([codes.get(label, NO_ITEM) for label in labels])
        note = f"Relabelled {counted(len(renamed), 'item')}, which leaves {len(names):,}."
        if others := [label for code, label in enumerate(labels) if code not in renamed]:
            note += f" Not in the mapping, and so unchanged: {listed(others, 3)}."
        relabelled = self._recode(new_codes, replace(self.catalogue, ids=names, names=names), note)
        relabelled._extras = replace(relabelled._extras, named=None)
        return relabelled

    def without(self, items: Any) -> "Baskets":
        """The same number of baskets, with an item or several left out."""
        codes = self.catalogue.require(items, "exclude")
        kept = np.delete(np.arange(len(self.catalogue)), codes)
        new_codes = np.full(len(self.catalogue), NO_ITEM, np.uint32)
        new_codes[kept] = np.arange(len(kept))
        names = self.catalogue.column(kept)
        ids = names if self.catalogue.ids is self.catalogue.names else self.catalogue.column(kept, ids=True)
        note = f"Excluded {counted(len(codes), 'item')}: {listed(self.catalogue.column(codes).to_list(), 5)}."
        return self._recode(new_codes, replace(self.catalogue, ids=ids, names=names), note)

    def named(self) -> "Baskets":
        """The same baskets with descriptions for names, if the data has them and `label` was not given."""
        if self._extras.named is None or self._extras.named.get() is self.catalogue:
            return self
        catalogue = self._extras.named.get()
        return self._recode(np.array([catalogue.find(item) for item in self.catalogue.ids]), catalogue, None)

    def noted(self, note: Note) -> "Baskets":
        """The same baskets with one more note."""
        noted = copy.copy(self)
        noted._notes = [*self._notes, note]
        return noted

    def _recode(self, new_codes: Array, catalogue: Catalogue, note: str | None) -> "Baskets":
        sets, _ = recode(Sets(self.sets.offsets.copy(), self.sets.codes.copy()), new_codes, len(catalogue))
        money = self._extras.money and Deferred(_recode_money, self._extras.money, self.sets, new_codes, sets)
        return self._derive(sets, self.weights, catalogue, replace(self._extras, money=money), note)

    def _derive(self, sets: Sets, weights: Array, catalogue: Catalogue, extras: Extras, note: Note | None) -> "Baskets":
        notes = [*self._notes, note] if note else self._notes
        return Baskets(sets, weights, catalogue, notes, source=self.source, extras=extras)

    def column(self, name: str) -> pl.Series:
        """One column of `details`, whose name may be in another case."""
        columns = self._extras.columns
        alike = [known for known in columns if known.casefold() == str(name).casefold()]
        name = alike[0] if len(alike) == 1 else name
        if name not in columns:
            known = f"They have {listed(columns)}. " if columns else ""
            raise SettingError(f'The baskets have no column "{name}". {known}Read it with keep="{name}".')
        times = self._extras.times
        return (times if times and name == self._extras.time_column else columns[name]).get()


def _positions(key: Any, size: int) -> Array:
    """A slice, a mask, or positions that may count from the end, as positions from 0."""
    try:
        given = np.arange(*key.indices(size)) if isinstance(key, slice) else np.asarray(key)
    except (TypeError, ValueError):
        given = np.asarray(None)
    if given.ndim != 1 or (len(given) and given.dtype.kind not in "biu"):
        raise SettingError(f"Baskets are chosen by a list of whole positions, a mask or a slice, not by {key!r:.60}.")
    if given.dtype == bool:
        if len(given) != size:
            raise SettingError(f"The mask has {counted(len(given), 'value')}, and must have {size:,}.")
        return np.flatnonzero(given)
    if len(outside := given[(given < -size) | (given >= size)]):
        raise _NoSuchPosition(f"There is no position {outside[0]:,} among {size:,}.")
    given = given.astype(np.int64)
    return np.where(given < 0, given + size, given)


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


def _gather(column: Deferred[pl.Series], rows: Array) -> pl.Series:
    return column.get().gather(rows)


def _take_money(money: Deferred[Money], sets: Sets, rows: Array) -> Money:
    entries = Sets(sets.offsets, np.arange(len(sets.codes), dtype=np.uint32)).take(rows).codes
    return Money(money.get().amounts[entries], money.get().notes)


def _recode_money(money: Deferred[Money], old: Sets, new_codes: Array, new: Sets) -> Money:
    return Money(sum_by_entry(new, old.owners(), new_codes[old.codes], money.get().amounts), money.get().notes)
