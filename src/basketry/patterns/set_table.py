"""What only tables of sets have: itemsets and rules, whose labels are sets of items that baskets hold."""

import abc
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from basketry._util.arrow import python_sets
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import one_or_many
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.patterns.baseline import Baseline
from basketry.patterns.money import known_money_measures
from basketry.patterns.rows import Items
from basketry.patterns.table import PatternTable


@dataclass(frozen=True, eq=False, kw_only=True)
class SetTable(PatternTable):
    baseline: Baseline | None = None
    #: By name, the columns that are worth keeping: those that a miner adds, and the dear ones, once they are computed.
    kept: dict[str, Array] = field(default_factory=dict)

    @abc.abstractmethod
    def sets_of(self, column: str) -> Sets:
        """One of `label_columns`, in item codes."""

    @abc.abstractmethod
    def known_counts(self) -> CountedSets:
        """Every set whose count the table knows, be it one of its rows or not."""

    @abc.abstractmethod
    def whole_sets(self) -> tuple[Sets, Array]:
        """Sets of all the items of a row, and each row's place among them."""

    @property
    def baskets(self) -> BasketData | None:
        return None if self.baseline is None else self.baseline.baskets

    def without_baskets(self) -> Self:
        for name in known_money_measures(self):
            self.numbers(name)
        return replace(self, baseline=None)

    def saved_columns(self) -> list[str]:
        return [*self.usual_columns(), *known_money_measures(self)]

    def every_measure(self) -> list[str]:
        """What "all" stands for."""
        return known_money_measures(self)

    def columns_with(self, measures: str | Sequence[str]) -> list[str]:
        """The usual columns, and then the measures that a user asks for."""
        asked = one_or_many(measures)
        names = [name for each in asked for name in (self.every_measure() if each == "all" else [each])]
        return list(dict.fromkeys([*self.usual_columns(), *names]))

    def kept_at(self, rows: Array) -> dict[str, Array]:
        return {name: column[rows] for name, column in self.kept.items()}

    def label_series(self, column: str, *, ids: bool = False) -> pl.Series:
        return self.metadata.catalogue.list_column(self.sets_of(column), ids=ids, n_threads=self.resources.n_threads)

    def label_cells(self, column: str, *, ids: bool = False) -> list[Any]:
        catalogue = self.metadata.catalogue
        return python_sets(self.sets_of(column), catalogue.ids.to_list() if ids else catalogue.labels, Items)

    def label_keys(self, column: str) -> Sets:
        return self.sets_of(column)
