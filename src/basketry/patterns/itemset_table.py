"""The record behind `Itemsets`."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.patterns.money import MONEY_MEASURES, money_measure
from basketry.patterns.set_table import SetTable
from basketry.patterns.table import search_summary, with_settings

_NOUNS = {"all": "itemset", "closed": "closed itemset", "maximal": "maximal itemset", "generators": "generator"}


@dataclass(frozen=True, eq=False, kw_only=True)
class ItemsetTable(SetTable):
    noun = "itemset"
    label_columns = ("items",)

    sets: Sets

    @property
    def default_order(self) -> str:
        return "value" if self.metadata.settings.value else "count"

    def take(self, rows: Array) -> Self:
        metadata = self.metadata
        if len(rows) < len(self):  # Rules that are made from these then say that they may not be all.
            metadata = metadata.with_settings(selected=True)
        return replace(
            self, sets=self.sets.take(rows), counts=self.counts[rows], kept=self.kept_at(rows), metadata=metadata
        )

    def sets_of(self, column: str) -> Sets:
        return self.sets

    def known_counts(self) -> CountedSets:
        return CountedSets(self.sets, self.counts)

    def whole_sets(self) -> tuple[Sets, Array]:
        return self.sets.widened(), np.arange(len(self))

    def usual_columns(self) -> list[str]:
        names = ["items", "count", "support"]
        return [*names, "value"] if self.metadata.settings.value else names

    def number_columns(self) -> list[str]:
        return [*self.usual_columns()[1:], "length", *MONEY_MEASURES]

    def compute(self, name: str) -> Array:
        if name in self.kept:
            return self.kept[name]
        if name in MONEY_MEASURES:
            return money_measure(self, name)
        return self.counts / self.metadata.n_baskets if name == "support" else self.sets.lengths()

    def every_measure(self) -> list[str]:
        return ["length", *super().every_measure()]

    def summary(self) -> str:
        settings = self.metadata.settings
        if settings.value is None:
            return search_summary(self, _NOUNS[settings.kind])
        # `top` chose the value, and not the count.
        summary = f"{search_summary(with_settings(self, top=None), self.noun)}, by {settings.value}"
        if settings.min_value is not None:
            summary += f" from min_value={settings.min_value:.15g}"
        return f"{summary}, chosen for top={settings.top}" if settings.top else summary
