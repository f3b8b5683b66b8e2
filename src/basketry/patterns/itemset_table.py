"""The record behind `Itemsets`."""

from dataclasses import dataclass, replace
from typing import Self

from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.patterns.set_table import SetTable
from basketry.patterns.table import search_summary

_NOUNS = {"all": "itemset", "closed": "closed itemset", "maximal": "maximal itemset", "generators": "generator"}


@dataclass(frozen=True, eq=False, kw_only=True)
class ItemsetTable(SetTable):
    noun = "itemset"
    label_columns = ("items",)

    sets: Sets

    def take(self, rows: Array) -> Self:
        metadata = self.metadata
        if len(rows) < len(self):  # Rules that are made from these then say that they may not be all.
            metadata = metadata.with_settings(selected=True)
        return replace(self, sets=self.sets.take(rows), counts=self.counts[rows], metadata=metadata)

    def sets_of(self, column: str) -> Sets:
        return self.sets

    def known_counts(self) -> CountedSets:
        return CountedSets(self.sets, self.counts)

    def usual_columns(self) -> list[str]:
        return ["items", "count", "support"]

    def number_columns(self) -> list[str]:
        return ["count", "support", "length"]

    def compute(self, name: str) -> Array:
        return self.counts / self.metadata.n_baskets if name == "support" else self.sets.lengths()

    def summary(self) -> str:
        return search_summary(self, _NOUNS[self.metadata.settings.kind])
