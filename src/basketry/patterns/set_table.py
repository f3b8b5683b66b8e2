"""What only tables of sets have: itemsets and rules, whose labels are sets of items that baskets hold."""

import abc
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from basketry._util.arrow import python_sets
from basketry.data.basket_data import BasketData
from basketry.engine.arrays.sets import Sets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.patterns.baseline import Baseline
from basketry.patterns.rows import Items
from basketry.patterns.table import PatternTable


@dataclass(frozen=True, eq=False, kw_only=True)
class SetTable(PatternTable):
    baseline: Baseline | None = None

    @abc.abstractmethod
    def sets_of(self, column: str) -> Sets:
        """One of `label_columns`, in item codes."""

    @abc.abstractmethod
    def known_counts(self) -> CountedSets:
        """Every set whose count the table knows, be it one of its rows or not."""

    @property
    def baskets(self) -> BasketData | None:
        return None if self.baseline is None else self.baseline.baskets

    def without_baskets(self) -> Self:
        return replace(self, baseline=None)

    def saved_columns(self) -> list[str]:
        return self.usual_columns()

    def label_series(self, column: str, *, ids: bool = False) -> pl.Series:
        return self.metadata.catalogue.list_column(self.sets_of(column), ids=ids, n_threads=self.resources.n_threads)

    def label_cells(self, column: str, *, ids: bool = False) -> list[Any]:
        catalogue = self.metadata.catalogue
        return python_sets(self.sets_of(column), catalogue.ids.to_list() if ids else catalogue.labels, Items)

    def label_keys(self, column: str) -> Sets:
        return self.sets_of(column)
