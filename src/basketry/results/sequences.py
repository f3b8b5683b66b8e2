"""Frequent sequences and their rules, as results."""

from typing import Any, Self, TypeVar

import numpy as np
import polars as pl

from basketry._util.positions import positions
from basketry._util.validation import check_between
from basketry.data.catalogue import one_or_many
from basketry.engine.arrays.sets import Array
from basketry.patterns.rows import Row
from basketry.patterns.sequence_table import (
    SIDE_COUNTS,
    SequenceRow,
    SequenceRule,
    SequenceRuleTable,
    SequenceTable,
    nested_cells,
    rules_of,
)
from basketry.patterns.table import where
from basketry.results import parquet
from basketry.results.base import Patterns, RowT, table_of
from basketry.results.export import PathLike

SequenceTableT = TypeVar("SequenceTableT", bound=SequenceTable)
#: A sequence in a form that is equal wherever its labels are.
Key = tuple[frozenset[str], ...]


class SequencePatterns(Patterns[SequenceTableT, RowT]):
    """The base of `Sequences` and `SequenceRules`."""

    def __contains__(self, steps: Any) -> bool:
        """Whether a row of either result, or a list of steps, is among these, by label."""
        if isinstance(steps, Row):
            steps = steps.steps if isinstance(steps, SequenceRow) else [*steps[0], *steps[1]]
        key, runs = _key(one_or_many(steps)), self._table.sequences.flattened()
        items = frozenset().union(*key)
        is_other = np.array([str(label) not in items for label in self._table.metadata.catalogue.labels], bool)
        return key in _keys(where(self._table, runs.count_elements(is_other[runs.codes]) == 0))

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same sequences, by label. Order and counts play no part."""
        if not isinstance(other, type(self)):
            return NotImplemented
        return len(self) == len(other) and bool(self._is_in(other).all())

    def __and__(self, other: Self) -> Self:
        """Those of these that the other has too, by label. They keep their order and their counts."""
        return self._take(np.flatnonzero(self._is_in(other))) if isinstance(other, type(self)) else NotImplemented

    def __sub__(self, other: Self) -> Self:
        """Those of these that the other lacks, by label. They keep their order and their counts."""
        return self._take(np.flatnonzero(~self._is_in(other))) if isinstance(other, type(self)) else NotImplemented

    @property
    def n_customers(self) -> int:
        """The number of customers that supports are shares of."""
        return self._table.metadata.n_baskets

    def matching(self, position: int) -> pl.Series:
        """The customers who hold the sequence at a position, within its gaps. Those of a list are positions in it.

        Raises:
            SettingError: There is no such position, or these were loaded from a file, which holds no customer.

        Example:
            >>> import basketry as bk
            >>> histories = {"Ann": ["tea", "scones"], "Bo": ["scones", "tea"], "Cy": ["tea", "jam", "scones"]}
            >>> bk.mine_sequences(histories, min_count=2, min_len=2).matching(0).to_list()
            ['Ann', 'Cy']
        """
        (row,) = positions([position], len(self), self._table.noun)
        return self._table.customers_with(row)

    def plot(self, *, n: int | None = None) -> Any:
        """A Plotly flow diagram of the best `n` that have two steps or more.

        Example:
            >>> import basketry as bk
            >>> found = bk.mine_sequences([["tea", "scones"], ["tea", "jam", "scones"]], min_count=2)
            >>> found.plot().write_html("sequences.html")
        """
        from basketry.plots.flow import plot_flow

        return plot_flow(self._table, n)

    def _is_in(self, other: Self) -> Array:
        known = set(_keys(table_of(other)))
        return np.array([key in known for key in _keys(self._table)], bool)

    def _write(self, table: SequenceTableT, path: PathLike) -> None:
        numbers = {name: table.numbers(name) for name in table.usual_columns() if name not in table.label_columns}
        numbers |= dict(zip(SIDE_COUNTS, table.sides, strict=True))
        parquet.write(parquet.Stored(table.noun, table.metadata, {parquet.STEPS: table.sequences}, numbers), path)


class SequenceRules(SequencePatterns[SequenceRuleTable, SequenceRule]):
    """Sequences read as "customers who took the earlier steps then took the last". `Sequences.rules` makes them.

    Columns: `antecedent` and `consequent`, which are lists of steps; `count`, `support`, `confidence` and `lift`.
    `top` and `filter` also know `antecedent_count`, `consequent_count`, `length` and `n_steps`.

    Example:
        >>> import basketry as bk
        >>> rules = bk.mine_sequences([["tea", "scones"], ["tea", "scones"], ["tea"], ["jam"]], min_count=2).rules()
        >>> rules[0].antecedent, rules[0].consequent, round(rules[0].confidence, 2), round(rules[0].lift, 2)
        ([['tea']], [['scones']], 0.67, 1.33)
    """

    _row = SequenceRule


class Sequences(SequencePatterns[SequenceTable, SequenceRow]):
    """Lists of steps with the number of customers who hold each. `mine_sequences` makes them.

    Columns: `steps`, a list of lists of items; `count` and `support`. `top` and `filter` also know `length`, the number
    of items, and `n_steps`.

    Indexing and iteration give named tuples of those columns, and a slice gives `Sequences`. `in`, `==`, `&` and `-`
    match sequences by their labels, also between data sets.

    Example:
        >>> import basketry as bk
        >>> found = bk.mine_sequences([["tea", "scones"], ["tea", "jam", "scones"]], min_count=2)
        >>> len(found), found.n_customers, ["tea", "scones"] in found, ["scones", "tea"] in found
        (3, 2, True, False)
    """

    _row = SequenceRow

    def rules(self, min_confidence: float = 0) -> SequenceRules:
        """Each sequence of two steps or more as "the earlier steps, then the last".

        Args:
            min_confidence: The least share of the customers with the earlier steps who must go on to the last.

        Example:
            >>> import basketry as bk
            >>> found = bk.mine_sequences([["tea", "scones"], ["tea", "scones"], ["tea"]], min_count=2)
            >>> len(found.rules(0.5)), len(found.rules(0.9))
            (1, 0)
        """
        check_between("min_confidence", min_confidence, 0, 1)
        return SequenceRules(rules_of(self._table, float(min_confidence)))


def _key(steps: list[Any]) -> Key:
    return tuple(frozenset(map(str, one_or_many(step))) for step in steps)


def _keys(table: SequenceTable) -> list[Key]:
    labels = [str(label) for label in table.metadata.catalogue.labels]
    return nested_cells(table.sequences, labels, frozenset, tuple)
