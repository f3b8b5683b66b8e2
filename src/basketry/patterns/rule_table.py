"""The record behind `Rules`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from basketry._util.resources import Resources
from basketry._util.statistics import may_be_chance
from basketry.engine.arrays.lattice import Lattice, distinct_sets
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.engine.rules.generate import RuleRows
from basketry.patterns import rule_columns
from basketry.patterns.baseline import Baseline
from basketry.patterns.measures import BASELINE_MEASURES, MEASURES
from basketry.patterns.metadata import MiningMetadata
from basketry.patterns.money import MONEY_MEASURES
from basketry.patterns.rule_columns import BASKET_COLUMNS, LATTICE_COLUMNS
from basketry.patterns.set_table import SetTable
from basketry.patterns.significance import is_dated
from basketry.patterns.table import search_summary


@dataclass(frozen=True, eq=False, kw_only=True)
class RuleTable(SetTable):
    noun = "rule"
    label_columns = ("antecedent", "consequent")

    sides: CountedSets
    rows: RuleRows  # of each rule in `sides`. Its `itemsets` mean something only with a lattice.
    lattice: Lattice | None = None  # the sides with all their subsets, which a loaded table lacks

    @classmethod
    def in_lattice(
        cls, lattice: Lattice, rows: RuleRows, metadata: MiningMetadata, baseline: Baseline | None, resources: Resources
    ) -> Self:
        return cls(
            counts=lattice.counts[rows.itemsets],
            sides=CountedSets(lattice.sets, lattice.counts),
            rows=rows,
            lattice=lattice,
            metadata=metadata,
            baseline=baseline,
            resources=resources,
        )

    @classmethod
    def from_columns(cls, sets: Mapping[str, Sets], numbers: Mapping[str, Array], metadata: MiningMetadata) -> Self:
        """Rules from their `saved_columns`."""
        sides, rows = distinct_sets(Sets.concat([sets[side] for side in cls.label_columns]))
        counts = np.empty(sides.size, np.int64)
        counts[rows] = np.concatenate([numbers[f"{side}_count"] for side in cls.label_columns])
        antecedents, consequents = np.split(rows, 2)
        kept = ("score", *MONEY_MEASURES, *LATTICE_COLUMNS, *BASKET_COLUMNS)
        return cls(
            counts=numbers["count"],
            sides=CountedSets(sides, counts),
            rows=RuleRows(np.zeros_like(antecedents), antecedents, consequents),
            metadata=metadata,
            kept={name: numbers[name] for name in kept if name in numbers},
        )

    @property
    def has_expected(self) -> bool:
        """Whether the rules have baskets behind them, or had when they were saved."""
        return self.baseline is not None or "expected" in self.kept

    @property
    def outcomes(self) -> Array:
        """The codes of the target's values; none without a target."""
        target = self.metadata.settings.target
        return np.empty(0, np.uint32) if target is None else self.metadata.catalogue.values_of(target, "target")

    @property
    def default_order(self) -> str:
        return "surprise" if self.metadata.settings.significant else "leverage"

    def take(self, rows: Array) -> Self:
        return replace(self, counts=self.counts[rows], rows=self.rows.take(rows), kept=self.kept_at(rows))

    def without_baskets(self) -> Self:
        if self.baseline is None:
            return self
        for name in BASKET_COLUMNS:
            self.numbers(name)
        return replace(super().without_baskets(), metadata=self.metadata.with_settings(dated=is_dated(self)))

    def sets_of(self, column: str) -> Sets:
        return self.sides.sets.take(self.rows.antecedents if column == "antecedent" else self.rows.consequents)

    def known_counts(self) -> CountedSets:
        return self.sides

    def whole_sets(self) -> tuple[Sets, Array]:
        assert self.lattice is not None
        itemsets, places = np.unique(self.rows.itemsets, return_inverse=True)
        return self.lattice.sets.take(itemsets), places

    def usual_columns(self) -> list[str]:
        names = [*self.label_columns, "count", "support", "confidence", "lift", "leverage"]
        if "score" in self.kept:
            names.append("score")
        if self.metadata.settings.significant:
            names.append("adjusted_lift")
        return names

    def number_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.usual_columns()[2:], *rule_columns.NAMES]))

    def saved_columns(self) -> list[str]:
        of_baskets = BASKET_COLUMNS if self.has_expected else ()
        return [*super().saved_columns(), "antecedent_count", "consequent_count", *LATTICE_COLUMNS, *of_baskets]

    def every_measure(self) -> list[str]:
        of_baskets = BASELINE_MEASURES if self.has_expected else ()
        return [*MEASURES, "std_lift", *of_baskets, *super().every_measure()]

    def compute(self, name: str) -> Array:
        return rule_columns.compute(self, name)

    def summary(self) -> str:
        metadata, settings, summary = self.metadata, self.metadata.settings, search_summary(self, self.noun)
        if settings.n_tested is not None:
            return f"{summary}, rescored{self._caveats()}"
        if settings.min_confidence:
            summary += f", min_confidence={settings.min_confidence:g}"
        if settings.min_lift:
            summary += f", min_lift={settings.min_lift:g}"
        if settings.across:
            summary += f', across="{settings.across}"'
        if settings.per_value:
            summary += f", with higher counts for {'commoner values and ' if settings.target else ''}longer rules"
        if settings.target and (n_unknown := metadata.n_baskets - metadata.item_counts[self.outcomes].sum()):
            summary += f'; {n_unknown:,} have no "{settings.target}"'
        if settings.selected:
            summary += ", from selected itemsets"
        return summary + self._caveats()

    def _caveats(self) -> str:
        """What the tests that chose these rules do not promise."""
        settings, caveats = self.metadata.settings, ""
        if settings.fdr is not None:
            caveats += f"; {may_be_chance(settings.fdr)}"
        if settings.significant and settings.dated is False and not self.metadata.catalogue.table_columns:
            caveats += "; seasons are not allowed for, as there are no dates to go by"
        return caveats


def with_score(rules: RuleTable, scores: Array) -> RuleTable:
    return replace(rules, kept={**rules.kept, "score": scores})


def involves(rules: RuleTable, codes: Array) -> Array:
    """For each rule, whether either side has any of some items."""
    holds = rules.sides.sets.count_elements(np.isin(rules.sides.sets.codes, codes)) > 0
    return holds[rules.rows.antecedents] | holds[rules.rows.consequents]
