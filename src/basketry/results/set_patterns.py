"""What only itemsets and rules can do: set operations by label, and the plots of sets."""

import abc
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import polars as pl

from basketry.patterns import matching
from basketry.patterns.set_table import SetTable
from basketry.results import parquet
from basketry.results.base import Patterns, RowT, table_of
from basketry.results.export import PathLike

if TYPE_CHECKING:
    import pandas as pd

SetTableT = TypeVar("SetTableT", bound=SetTable)


class SetPatterns(Patterns[SetTableT, RowT]):
    """The base of `Itemsets` and `Rules`."""

    def __contains__(self, row: object) -> bool:
        """Whether a row of any result, the items of an itemset, or a rule's two sides are among these, by label."""
        return matching.holds(self._table, row)

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same itemsets or rules, by label. Order and counts play no part."""
        if not isinstance(other, type(self)):
            return NotImplemented
        return len(self) == len(other) and bool((matching.rows_in(self._table, table_of(other)) >= 0).all())

    def __and__(self, other: Self) -> Self:
        """Those of these that the other has too, by label. They keep their order and their counts."""
        return self._take(np.flatnonzero(matching.rows_in(self._table, self._operand(other, "&")) >= 0))

    def __sub__(self, other: Self) -> Self:
        """Those of these that the other lacks, by label. They keep their order and their counts."""
        return self._take(np.flatnonzero(matching.rows_in(self._table, self._operand(other, "-")) < 0))

    def __or__(self, other: Self) -> Self:
        """These, and then those that only the other has. All are counted on the baskets of these.

        Raises:
            SettingError: The other is from different data, and these have no baskets to count it on.
        """
        return type(self)(self._united(self._operand(other, "|")))

    @property
    def n_baskets(self) -> int:
        """The number of baskets that supports are shares of."""
        return self._table.metadata.n_baskets

    def to_polars(self, measures: str | Sequence[str] = (), *, ids: bool = False, flat: bool = False) -> pl.DataFrame:
        """A Polars table with a row for each itemset or rule.

        Args:
            measures: Measures to add to the usual columns, or "all".
            ids: Show items by id rather than by name.
            flat: Put no list in any cell, and add columns of the items' ids and categories. For spreadsheets.

        Raises:
            SettingError: There is no such measure.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> rules.to_polars("jaccard").columns
            ['antecedent', 'consequent', 'count', 'support', 'confidence', 'lift', 'leverage', 'jaccard']
        """
        return self._polars_frame(self._table.columns_with(measures), ids=ids, flat=flat)

    def to_pandas(self, measures: str | Sequence[str] = (), *, ids: bool = False) -> "pd.DataFrame":
        """The same as a pandas table, with tuples of items, which can be grouped and merged on.

        Example:
            >>> import basketry as bk
            >>> rules = bk.mine_rules([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> rules.to_pandas("jaccard").shape
            (2, 8)
        """
        return self._pandas_frame(self._table.columns_with(measures), ids=ids)

    def plot(self, kind: str | None = None, *, n: int | None = None) -> Any:
        """A Plotly figure of the best results.

        Args:
            kind: "bars", "graph", "network" or "heatmap", and for rules also "scatter" or "grouped". By default, bars
                for itemsets and scatter for rules.
            n: How many results, pairs, items or groups to draw.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.plot("bars").write_html("itemsets.html")
        """
        from basketry.plots.results import plot_results

        return plot_results(self._table, kind, n)

    @abc.abstractmethod
    def _united(self, other: SetTableT) -> SetTableT: ...

    def _write(self, table: SetTableT, path: PathLike) -> None:
        sets = {name: table.sets_of(name) for name in table.label_columns}
        numbers = {name: table.numbers(name) for name in table.saved_columns() if name not in sets}
        parquet.write(parquet.Stored(table.noun, table.metadata, sets, numbers), path)

    def _operand(self, other: Self, operator: str) -> SetTableT:
        if not isinstance(other, type(self)):
            kind = type(self).__name__
            raise TypeError(f"{operator} takes {kind} on both sides, not {kind} and {type(other).__name__}.")
        return table_of(other)
