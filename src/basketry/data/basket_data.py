"""The record behind `Baskets`, which is what the rest of the package works on, and ways to choose its rows."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from basketry._util.display import listed
from basketry.data.attributes import AnyNote, BasketAttributes, Deferred
from basketry.data.catalogue import Catalogue
from basketry.data.notes import Note
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import SettingError

MAX_TOTAL_WEIGHT = 2**40 - 1
MAX_ELEMENTS = 2**32 - 2**10


@dataclass(eq=False)
class BasketData:
    """Baskets as sets of item codes. A row stands for as many baskets as its weight says. It is never changed."""

    sets: Sets
    weights: Array  # int64, at least 1
    catalogue: Catalogue
    notes: Sequence[AnyNote] = ()
    source: str = "the data"  # a short name to show, such as "orders.csv"
    attributes: BasketAttributes = field(default_factory=BasketAttributes)

    def __len__(self) -> int:
        """The number of baskets. `sets.size` is the number of rows."""
        return int(self.weights.sum())

    @cached_property
    def item_counts(self) -> Array:
        """For each item code, the number of baskets that hold it."""
        return self.sets.item_totals(self.weights, len(self.catalogue))

    @property
    def money(self) -> Array | None:
        """What was paid for each element of `sets`; None without prices."""
        return self.attributes.money.get().amounts if self.attributes.money else None

    @property
    def margins(self) -> Array | None:
        """The same less its cost, or NaN where either is unknown; None without costs."""
        return self.attributes.money.get().margins if self.attributes.money else None

    def times(self) -> pl.Series | None:
        """Each row's time. Raises `InputError` if they cannot be read."""
        return self.attributes.times.get() if self.attributes.times else None

    def customers(self) -> Array | None:
        """A code from 0 for each row's customer, or -1."""
        return self.attributes.customers.get().to_numpy() if self.attributes.customers else None

    def column(self, name: str) -> pl.Series:
        """A column with a value for each row, whose name may be in another case."""
        columns = self.attributes.columns
        alike = [known for known in columns if known.casefold() == str(name).casefold()]
        if len(alike) == 1:
            name = alike[0]
        if name not in columns:
            known = f"They have {listed(columns)}. " if columns else ""
            raise SettingError(f'The baskets have no column "{name}". {known}Read it with keep="{name}".')
        if self.attributes.times and name == self.attributes.time_column:
            return self.attributes.times.get()
        return columns[name].get()


def notes_of(baskets: BasketData) -> list[Note]:
    """All the notes so far. Those on prices join them once the money has been used."""
    notes: list[Note] = []
    for note in baskets.notes:
        notes += note.get() if isinstance(note, Deferred) else [note]
    if baskets.attributes.money and baskets.attributes.money.done:
        notes += baskets.attributes.money.get().notes
    return notes


def noted(baskets: BasketData, *notes: AnyNote) -> BasketData:
    """The same baskets with more notes."""
    changed = copy.copy(baskets)  # Unlike `replace`, this keeps the item counts.
    changed.notes = [*baskets.notes, *notes]
    return changed


def with_catalogue(baskets: BasketData, catalogue: Catalogue) -> BasketData:
    """The same baskets with another catalogue of the same items in the same order."""
    changed = copy.copy(baskets)
    changed.catalogue = catalogue
    return changed


def take_rows(baskets: BasketData, rows: Array, weights: Array | None = None) -> BasketData:
    """The rows at some positions, or where a mask is true, with their own weights or new ones. Item codes stay."""
    if rows.dtype == bool:
        rows = np.flatnonzero(rows)
    offsets, codes = baskets.sets
    if np.all(rows[1:] > rows[:-1]) and baskets.sets.lengths()[rows].sum() == len(codes):
        sets = Sets(np.append(offsets[rows], len(codes)), codes)  # Only empty rows go, so nothing is copied.
    else:
        sets = baskets.sets.take(rows)
    if weights is None:
        weights = baskets.weights[rows]
    attributes = baskets.attributes.take(baskets.sets, rows)
    return BasketData(sets, weights, baskets.catalogue, baskets.notes, baskets.source, attributes)


def holding(baskets: BasketData, codes: Array) -> BasketData:
    """The baskets that hold all the items with these codes."""
    if not len(codes):
        return baskets
    return take_rows(baskets, baskets.sets.count_elements(np.isin(baskets.sets.codes, codes)) == len(codes))


def iteration_order(baskets: BasketData) -> Sets:
    """For each basket as iteration gives it, the elements of `baskets.sets` that are its items, ascending by label."""
    sets = baskets.sets
    elements = np.argsort(sets.owners().astype(np.int64) << 32 | sets.codes).astype(np.uint32)
    return Sets(sets.offsets, elements).take(np.repeat(np.arange(sets.size), baskets.weights))
