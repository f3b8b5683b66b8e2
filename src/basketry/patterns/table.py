"""What any table of patterns has, be they itemsets, rules or sequences: counts, columns, and a way to take rows."""

import abc
import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import polars as pl

from basketry._util.display import counted
from basketry._util.resources import Resources
from basketry.data.basket_data import BasketData, notes_of
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import SettingError
from basketry.patterns.measures import own_name
from basketry.patterns.metadata import MiningMetadata


@dataclass(frozen=True, eq=False, kw_only=True)
class PatternTable(abc.ABC):
    """Patterns with their counts. A column holds labels or numbers, and numbers are worked out when asked for."""

    noun: ClassVar[str]  # what one row is
    label_columns: ClassVar[tuple[str, ...]]
    unit: ClassVar[str] = "basket"  # what a count is a number of

    counts: Array  # int64, by row
    metadata: MiningMetadata
    resources: Resources = field(default_factory=Resources.of)  # those of the search, for all later work on it
    sorted_by: str | None = None  # the keys of the last `top`, as a text that `top` takes

    def __len__(self) -> int:
        return len(self.counts)

    @property
    @abc.abstractmethod
    def baskets(self) -> BasketData | None:
        """The baskets that were mined, which a saved or pickled result does without."""

    @property
    def default_order(self) -> str:
        return "count"

    @abc.abstractmethod
    def take(self, rows: Array) -> Self:
        """The patterns at some positions."""

    @abc.abstractmethod
    def without_baskets(self) -> Self:
        """The same patterns with nothing of any basket or customer. Use `detached`, which also sees to the notes."""

    @abc.abstractmethod
    def usual_columns(self) -> list[str]: ...

    @abc.abstractmethod
    def number_columns(self) -> list[str]: ...

    @abc.abstractmethod
    def compute(self, name: str) -> Array:
        """One of `number_columns`, other than `count`."""

    @abc.abstractmethod
    def label_series(self, column: str, *, ids: bool = False) -> pl.Series:
        """A column of labels for a Polars table."""

    @abc.abstractmethod
    def label_cells(self, column: str, *, ids: bool = False) -> list[Any]:
        """A column of labels as Python objects that can be keys."""

    @abc.abstractmethod
    def label_keys(self, column: str) -> Sets:
        """For each row, codes that sort as its labels in that column do."""

    def numbers(self, name: str) -> Array:
        """A column of numbers, by a name as users may spell it."""
        name = column_name(self, name)
        return self.counts if name == "count" else self.compute(name)

    def summary(self) -> str:
        return search_summary(self, self.noun)


Table = TypeVar("Table", bound=PatternTable)


def column_name(table: PatternTable, name: str) -> str:
    """The column of numbers that a user's name means."""
    known = table.number_columns()
    if (own := own_name(name, known)) is None:
        near = difflib.get_close_matches(str(name), known, n=1)
        hint = f"Did you mean {near[0]!r}?" if near else f"They have: {', '.join(known)}."
        raise SettingError(f"These {table.noun}s have no measure {name!r}. {hint}")
    return own


def frame(table: PatternTable, names: Sequence[str], *, ids: bool = False) -> pl.DataFrame:
    def column(name: str) -> pl.Series:
        if name in table.label_columns:
            return table.label_series(name, ids=ids)
        # Polars takes NaN for the highest number, so a filter for high margins would keep the unknown ones.
        return pl.Series(table.numbers(name), nan_to_null=column_name(table, name) in ("margin", "value"))

    return pl.DataFrame({name: column(name) for name in names})


def where(table: Table, is_kept: Array) -> Table:
    return table.take(np.flatnonzero(is_kept))


def with_settings(table: Table, **changes: Any) -> Table:
    return replace(table, metadata=table.metadata.with_settings(**changes))


def at_threshold(table: Table, min_count: int) -> Table:
    """What the search would have given at a higher threshold."""
    return replace(where(table, table.counts >= min_count), metadata=replace(table.metadata, min_count=min_count))


def note_texts(table: PatternTable, *, examples: bool) -> list[str]:
    """How the data was read. Examples quote its cells, so they must be left out of whatever outlives the baskets."""
    if table.baskets is None:
        return list(table.metadata.notes)
    return [(note if examples else note.without_example()).text() for note in notes_of(table.baskets)]


def detached(table: Table) -> Table:
    """The patterns as they are saved and pickled."""
    notes, table = note_texts(table, examples=False), table.without_baskets()
    return replace(table, metadata=replace(table.metadata, notes=notes), resources=table.resources.quiet())


def search_summary(table: PatternTable, noun: str) -> str:
    """How many patterns there are, and the threshold and length limit that gave them."""
    n_baskets, min_count, settings = table.metadata.n_baskets, table.metadata.min_count, table.metadata.settings
    summary = f"{counted(len(table), noun)} in {counted(n_baskets, table.unit)}"
    if settings.united:
        summary += ", a union counted on its left side"
    if not min_count:
        return summary
    support = f"support {min_count / n_baskets:.3g}" if min_count <= n_baskets else "more than all"
    chosen = f", chosen for top={settings.top}" if settings.top else ""
    summary += f", min_count={min_count} ({support}{chosen})"
    return f"{summary}, max_len={settings.max_len}" if settings.max_len else summary
