"""The records behind `Sequences` and `SequenceRules`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self, cast

import numpy as np
import polars as pl

from basketry._util.arrow import arrow_lists, python_sets
from basketry._util.display import steps_text
from basketry._util.sorting import sort_order
from basketry.data.basket_data import BasketData
from basketry.data.catalogue import Catalogue
from basketry.data.histories import Histories, Step
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.sequences.histories import Gaps, StepLists
from basketry.engine.sequences.matching import count_holders, holders
from basketry.errors import SettingError
from basketry.patterns.measures import MEASURES, Counts
from basketry.patterns.metadata import SearchSettings
from basketry.patterns.rows import Items, Row
from basketry.patterns.table import PatternTable, search_summary

#: The columns with the number of customers who hold a sequence without its last step, and that step by itself.
SIDE_COUNTS = ("antecedent_count", "consequent_count")


class Steps(Items):
    """The steps of a sequence, each of them `Items`. It equals a list of lists, and `str` draws it with arrows."""

    __slots__ = ()

    def __str__(self) -> str:
        return steps_text(self)


class SequenceRow(Row):
    """One row of `Sequences`."""

    __slots__ = ()
    steps: Steps


class SequenceRule(Row):
    """One row of `SequenceRules`."""

    __slots__ = ()
    antecedent: Steps
    consequent: Steps
    confidence: float
    lift: float


@dataclass(frozen=True, kw_only=True)
class SequenceSettings(SearchSettings):
    step: Step = "basket"
    max_gap: int | None = None
    max_days: int | None = None
    starting: list[int] | None = None
    ending: list[int] | None = None

    @property
    def gaps(self) -> Gaps:
        return Gaps(self.max_gap, self.max_days)


@dataclass(frozen=True, eq=False, kw_only=True)
class SequenceTable(PatternTable):
    noun = "sequence"
    label_columns: ClassVar[tuple[str, ...]] = ("steps",)
    unit = "customer"

    sequences: StepLists
    histories: Histories | None = None
    #: The two rows of SIDE_COUNTS, where they have been counted. They are before the histories are let go.
    known_sides: Array | None = None

    @property
    def settings(self) -> SequenceSettings:
        return cast(SequenceSettings, self.metadata.settings)

    @property
    def baskets(self) -> BasketData | None:
        return None if self.histories is None else self.histories.baskets

    @cached_property
    def sides(self) -> Array:
        """The two rows of SIDE_COUNTS. Every customer holds a sequence of no steps."""
        if self.known_sides is not None:
            return self.known_sides
        sides = np.array([np.full(len(self), self.metadata.n_baskets), self.counts])
        if len(rows := np.flatnonzero(self.sequences.n_steps() > 1)):
            longer = self.sequences.take(rows)
            sides[:, rows] = [self._count(earlier_steps(longer)), self._count(last_steps(longer))]
        return sides

    def take(self, rows: Array) -> Self:
        sides = None if self.known_sides is None else self.known_sides[:, rows]
        return replace(self, sequences=self.sequences.take(rows), counts=self.counts[rows], known_sides=sides)

    def without_baskets(self) -> Self:
        return replace(self, histories=None, known_sides=self.sides)

    def usual_columns(self) -> list[str]:
        return ["steps", "count", "support"]

    def number_columns(self) -> list[str]:
        return ["count", "support", "length", "n_steps"]

    def compute(self, name: str) -> Array:
        if name == "support":
            return self.counts / self.metadata.n_baskets
        return self.sequences.lengths() if name == "length" else self.sequences.n_steps()

    def steps_of(self, column: str) -> StepLists:
        """One of `label_columns`, in item codes."""
        return self.sequences

    def label_series(self, column: str, *, ids: bool = False) -> pl.Series:
        return nested_column(self.metadata.catalogue, self.steps_of(column), ids=ids)

    def label_cells(self, column: str, *, ids: bool = False) -> list[Any]:
        catalogue = self.metadata.catalogue
        return nested_cells(self.steps_of(column), catalogue.ids.to_list() if ids else catalogue.labels, Items, Steps)

    def label_keys(self, column: str) -> Sets:
        return self.steps_of(column).order_keys()

    def summary(self) -> str:
        settings = self.settings
        parts = [search_summary(self, self.noun if settings.kind == "all" else f"{settings.kind} {self.noun}")]
        if settings.step != "basket":
            parts.append(f'step="{settings.step}"')
        parts += [f"{name}={limit}" for name, limit in settings.gaps._asdict().items() if limit is not None]
        return ", ".join(parts)

    def customers_with(self, row: int) -> pl.Series:
        """The customers who hold one of the sequences."""
        if self.histories is None:
            raise SettingError(f"These {self.noun}s were saved or pickled, and so know no customers. Mine them again.")
        window_ends = self.settings.gaps.window_ends(self.histories.steps, self.histories.days)
        rows = holders(self.histories.steps, window_ends, self.sequences.take(np.array([row])).steps)
        return self.histories.customers.get().gather(rows).alias("customer")

    def _count(self, sequences: StepLists) -> Array:
        histories, order = cast(Histories, self.histories), sort_order([], [sequences.order_keys()])
        counts = np.empty(sequences.size, np.int64)
        counts[order] = count_holders(
            histories.steps, histories.days, len(self.metadata.catalogue), self.settings.gaps, sequences.take(order)
        )
        return counts


@dataclass(frozen=True, eq=False, kw_only=True)
class SequenceRuleTable(SequenceTable):
    """Sequences of two steps or more, each read as "the earlier steps, then the last"."""

    noun = "sequence rule"
    label_columns = ("antecedent", "consequent")

    @property
    def default_order(self) -> str:
        return "lift"

    def usual_columns(self) -> list[str]:
        return ["antecedent", "consequent", "count", "support", "confidence", "lift"]

    def number_columns(self) -> list[str]:
        return [*super().number_columns(), "confidence", "lift", *SIDE_COUNTS]

    def compute(self, name: str) -> Array:
        if name in SIDE_COUNTS:
            return self.sides[SIDE_COUNTS.index(name)]
        if name in super().number_columns():
            return super().compute(name)
        earlier, last = self.sides.astype(float)
        return MEASURES[name](Counts(self.counts.astype(float), earlier, last, float(self.metadata.n_baskets)))

    def steps_of(self, column: str) -> StepLists:
        return earlier_steps(self.sequences) if column == "antecedent" else last_steps(self.sequences)


def rules_of(table: SequenceTable, min_confidence: float) -> SequenceRuleTable:
    longer = table.take(np.flatnonzero(table.sequences.n_steps() > 1))
    rules = SequenceRuleTable(
        sequences=longer.sequences,
        counts=longer.counts,
        histories=longer.histories,
        known_sides=longer.sides,
        metadata=table.metadata.with_settings(min_confidence=min_confidence),
        resources=table.resources,
    )
    return rules.take(np.flatnonzero(rules.numbers("confidence") >= min_confidence))


def earlier_steps(sequences: StepLists) -> StepLists:
    return sequences.cut(sequences.offsets[:-1], sequences.offsets[1:] - 1)


def last_steps(sequences: StepLists) -> StepLists:
    return sequences.cut(sequences.offsets[1:] - 1, sequences.offsets[1:])


def nested_column(catalogue: Catalogue, sequences: StepLists, *, ids: bool = False) -> pl.Series:
    """The labels of some sequences, a list of lists for each."""
    return pl.Series(arrow_lists(sequences.offsets, catalogue.list_column(sequences.steps, ids=ids).to_arrow()))


def nested_cells(sequences: StepLists, labels: list[Any], step_type: type, sequence_type: type) -> list[Any]:
    """Each sequence as a container of its steps, which are containers of labels."""
    steps = python_sets(sequences.steps, labels, step_type)
    return python_sets(Sets(sequences.offsets, np.arange(len(steps))), steps, sequence_type)
