"""What every result can do: select, sort, show and save its patterns."""

import abc
import numbers
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np
import polars as pl

from basketry._util import display
from basketry._util.forks import require_polars_threads
from basketry._util.positions import positions
from basketry._util.validation import check_whole
from basketry.engine.arrays.sets import Array
from basketry.errors import SettingError
from basketry.patterns import ordering
from basketry.patterns.rows import Row, row_type
from basketry.patterns.table import Table, detached, frame, note_texts
from basketry.results import export
from basketry.results.flat import flattened

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 10
#: Iteration makes this many rows at a time, so that a loop that stops early never pays for the rest.
_ROWS_AT_ONCE = 1 << 13

RowT = TypeVar("RowT", bound=Row)


class Patterns(abc.ABC, Generic[Table, RowT]):
    """The base of all results. It wraps a `PatternTable`."""

    _row: ClassVar[type[Row]]

    def __init__(self, table: Table) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> RowT: ...
    @overload
    def __getitem__(self, index: "slice | Sequence[int] | Array | pl.Series") -> Self: ...
    def __getitem__(self, index: Any) -> RowT | Self:
        """The row at a position, or the results in a slice, at several positions, or where a mask is true."""
        noun = self._table.noun
        if isinstance(index, numbers.Integral) and not isinstance(index, bool):
            return next(iter(self._take(positions([index], len(self), noun))))
        if hasattr(index, "sort_index") and index.dtype == bool and sorted(index.index) == list(range(len(self))):
            index = index.sort_index()  # A mask from `to_pandas` keeps each row's position as its label.
        rows = positions(index, len(self), noun)
        if not isinstance(index, slice) and (np.diff(np.sort(rows)) == 0).any():
            raise SettingError(f"A result holds each {noun} once, so no position may be given twice.")
        return self._take(rows)

    def __iter__(self) -> Iterator[RowT]:
        """Named tuples of the usual columns, in the order of `to_polars`."""
        names, labels = tuple(self._table.usual_columns()), self._table.label_columns
        make = row_type(self._row, names)
        for start in range(0, len(self), _ROWS_AT_ONCE):
            part = self._table.take(np.arange(start, min(len(self), start + _ROWS_AT_ONCE)))
            columns = (part.label_cells(name) if name in labels else part.numbers(name).tolist() for name in names)
            yield from map(make, *columns)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The table, for libraries that read Arrow. By it `read` also knows that these rows are not baskets."""
        return self.to_polars().__arrow_c_stream__(requested_schema)

    @property
    def min_count(self) -> int:
        """The threshold of the search, as a count."""
        return self._table.metadata.min_count

    @property
    def notes(self) -> list[str]:
        """How the data was read: what was assumed, merged or left out. Saved notes quote nothing from the data."""
        return note_texts(self._table, examples=True)

    def top(
        self,
        n: int | None = 10,
        by: str | Sequence[str] | None = None,
        *,
        ascending: bool | Sequence[bool] | None = None,
    ) -> Self:
        """The best `n`, best first and ties by label.

        Args:
            n: How many to keep. None sorts them all.
            by: A column or measure, or several, of which the later break ties. A name may end in ":asc" or ":desc".
                By default it is `count` for itemsets, `leverage` for rules, and `surprise` for significant rules.
            ascending: Whether the lowest come first, for all keys or for each. By default the highest do, except for
                labels, p-values and other measures where less is better. NaN is always last.

        Raises:
            SettingError: There is no such measure.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.top(1).to_polars().rows()
            [(['tea'], 3, 1.0)]
            >>> [row.items for row in itemsets.top(by=["count", "length"], ascending=[True, False])]
            [['jam', 'tea'], ['jam'], ['tea']]
        """
        check_whole("n", n, lowest=0)
        return type(self)(ordering.top(self._table, n, by, ascending))

    def filter(self, condition: pl.Expr) -> Self:
        """Those for which a Polars expression is true. It may name any column or measure.

        Raises:
            SettingError: The expression names no column or measure, or does not suit its type.

        Example:
            >>> import basketry as bk
            >>> import polars as pl
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> len(itemsets.filter(pl.col("length") == 2))
            1
        """
        require_polars_threads("filter")
        if not isinstance(condition, pl.Expr):
            raise SettingError(f'filter takes a Polars expression such as pl.col("count") > 5, not {condition!r}.')
        columns = frame(self._table, list(dict.fromkeys(["count", *condition.meta.root_names()])))
        try:
            return self._take(columns.with_row_index("row").filter(condition)["row"].to_numpy())
        except pl.exceptions.PolarsError as error:
            raise SettingError(f"The filter does not apply to these {self._table.noun}s: {error}") from error

    def save(self, path: str | os.PathLike[str], *, flat: bool = False) -> None:
        """Write a `.parquet` file that `basketry.load` opens, or export `.csv`, `.jsonl` or `.xlsx`.

        The file holds no basket and no customer. It replaces an existing one only once it is complete. With
        `flat` it is the table of `to_polars(flat=True)`, which is for other tools and not for `load`.

        Raises:
            OutputError: The ending is unknown, or the file cannot be written.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.save("itemsets.parquet")
            >>> len(bk.load("itemsets.parquet"))
            3
        """
        if export.format_of(path) == ".parquet" and not flat:
            self._write(detached(self._table), path)
        else:
            export.write_table(self.top(None, self._table.sorted_by).to_polars(flat=flat), path)

    def to_polars(self, *, ids: bool = False, flat: bool = False) -> pl.DataFrame:
        """A Polars table. With `ids`, items are shown by id rather than by name.

        With `flat` no cell holds a list, and items also have columns of their ids and categories.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.to_polars().columns
            ['items', 'count', 'support']
        """
        return self._polars_frame(self._table.usual_columns(), ids=ids, flat=flat)

    def to_pandas(self, *, ids: bool = False) -> "pd.DataFrame":
        """The same as a pandas table, with tuples of items, which can be grouped and merged on.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.to_pandas().shape
            (3, 3)
        """
        return self._pandas_frame(self._table.usual_columns(), ids=ids)

    def summary(self) -> str:
        """One line: how many there are, and how they were found.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.summary()
            '3 itemsets in 3 baskets, min_count=2 (support 0.667)'
        """
        return self._table.summary()

    def __repr__(self) -> str:
        return display.text_table(*self._preview())

    def _repr_html_(self) -> str:
        return display.html_table(*self._preview())

    def __copy__(self) -> Self:
        """Without this, copying would go through `__reduce__` and lose the baskets."""
        return type(self)(self._table)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (detached(self._table),)

    @abc.abstractmethod
    def _write(self, table: Table, path: export.PathLike) -> None:
        """Write the Parquet file that `load` opens."""

    def _take(self, rows: Array) -> Self:
        return type(self)(self._table.take(rows))

    def _polars_frame(self, names: Sequence[str], *, ids: bool, flat: bool) -> pl.DataFrame:
        table = frame(self._table, names, ids=ids)
        return flattened(table, self._table.metadata.catalogue) if flat else table

    def _pandas_frame(self, names: Sequence[str], *, ids: bool) -> "pd.DataFrame":
        import pandas as pd

        def column(name: str) -> Any:
            if name in self._table.label_columns:
                return pd.Series(self._table.label_cells(name, ids=ids), dtype=object)
            return self._table.numbers(name)

        return pd.DataFrame({name: column(name) for name in names})

    def _preview(self) -> tuple[str, pl.DataFrame, str]:
        """The heading, rows and footing of a short table: the first rows after `top`, else the best."""
        table, n_shown = self._table, len(self) if len(self) <= 3 * _ROWS_SHOWN else _ROWS_SHOWN
        shown = table.take(np.arange(n_shown)) if table.sorted_by else ordering.top(table, n_shown)
        return (
            self.summary(),
            frame(shown, ordering.with_sort_columns(shown, table.usual_columns())),
            f"and {len(self) - n_shown:,} more" if n_shown < len(self) else "",
        )


def table_of(results: Patterns[Table, Any]) -> Table:
    """The record behind a result."""
    return results._table  # noqa: SLF001
