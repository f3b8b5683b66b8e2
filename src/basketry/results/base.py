"""What itemsets and rules have in common: their metadata, an order, and ways to select, show and save them."""

import copy
import dataclasses
import difflib
import numbers
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np
import polars as pl

from basketry._util import display
from basketry._util.arrow import python_sets
from basketry._util.forks import require_polars_threads
from basketry._util.positions import positions
from basketry._util.sorting import sort_order
from basketry._util.validation import check_whole
from basketry.data.basket_data import notes_of
from basketry.engine.arrays.lattice import distinct_sets
from basketry.engine.arrays.sets import Array, Sets
from basketry.engine.fpgrowth.expansion import CountedSets
from basketry.errors import SettingError
from basketry.results import export, matching, parquet, union
from basketry.results.baseline import SizeBaseline
from basketry.results.measures import LOWER_IS_BETTER, own_name
from basketry.results.metadata import MiningMetadata
from basketry.results.rows import Items, Row, row_type
from basketry.results.sort_keys import SortKey, sort_keys

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 10
#: Iteration makes this many rows at a time, so that a loop that stops early never pays for the rest.
_ROWS_AT_ONCE = 1 << 13

RowT = TypeVar("RowT", bound=Row)


class Results(Generic[RowT]):
    """The base of `Itemsets` and `Rules`."""

    _noun: ClassVar[str]
    _set_columns: ClassVar[tuple[str, ...]]
    _row: type[RowT]

    _metadata: MiningMetadata
    _baseline: SizeBaseline | None = None  # the baskets, which a saved or pickled result does without
    _sorted_by: str | None = None  # the keys of the last `top`, as a text that `top` takes
    _counts: Array  # int64: the baskets that hold each itemset, or both sides of each rule

    def __len__(self) -> int:
        return len(self._counts)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> RowT: ...
    @overload
    def __getitem__(self, index: "slice | Sequence[int] | Array | pl.Series") -> Self: ...
    def __getitem__(self, index: Any) -> RowT | Self:
        """The row at a position, or the results in a slice, at several positions, or where a mask is true."""
        if isinstance(index, numbers.Integral) and not isinstance(index, bool):
            return next(iter(self._take(positions([index], len(self), self._noun))))
        if hasattr(index, "sort_index") and index.dtype == bool and sorted(index.index) == list(range(len(self))):
            index = index.sort_index()  # A mask from `to_pandas` keeps each row's position as its label.
        rows = positions(index, len(self), self._noun)
        if not isinstance(index, slice) and (np.diff(np.sort(rows)) == 0).any():
            raise SettingError(f"A result holds each {self._noun} once, so no position may be given twice.")
        return self._take(rows)

    def __iter__(self) -> Iterator[RowT]:
        """Named tuples of the usual columns, in the order of `to_polars`."""
        names = tuple(self._usual_columns())
        make = row_type(self._row, names)
        for start in range(0, len(self), _ROWS_AT_ONCE):
            part = self._take(np.arange(start, min(len(self), start + _ROWS_AT_ONCE)))
            yield from map(
                make,
                *(part._cells(name) if name in self._set_columns else part._numbers(name).tolist() for name in names),
            )

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The table, for libraries that read Arrow. By it `read` also knows that these rows are not baskets."""
        return self.to_polars().__arrow_c_stream__(requested_schema)

    def __contains__(self, row: object) -> bool:
        """Whether a row of any result, the items of an itemset, or a rule's two sides are among these, by label."""
        return matching.holds(self, row)

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same itemsets or rules, by label. Order and counts play no part."""
        if not isinstance(other, type(self)):
            return NotImplemented
        return len(self) == len(other) and bool((matching.rows_in(self, other) >= 0).all())

    def __and__(self, other: Self) -> Self:
        """Those of these that the other has too, by label. They keep their order and their counts."""
        return self._take(np.flatnonzero(matching.rows_in(self, self._alike(other, "&")) >= 0))

    def __sub__(self, other: Self) -> Self:
        """Those of these that the other lacks, by label. They keep their order and their counts."""
        return self._take(np.flatnonzero(matching.rows_in(self, self._alike(other, "-")) < 0))

    def __or__(self, other: Self) -> Self:
        """These, and then those that only the other has. All are counted on the baskets of these.

        Raises:
            SettingError: The other is from different data, and these have no baskets to count it on.
        """
        added = self._alike(other, "|") - self
        return self._from_union(union.Union(self, other, added)) if len(added) else copy.copy(self)

    @property
    def n_baskets(self) -> int:
        """The number of baskets that supports are shares of."""
        return self._metadata.n_baskets

    @property
    def min_count(self) -> int:
        """The threshold of the search, as a number of baskets."""
        return self._metadata.min_count

    @property
    def notes(self) -> list[str]:
        """How the data was read: what was assumed, merged or left out."""
        return (
            [note.text() for note in notes_of(self._baseline.baskets)] if self._baseline else list(self._metadata.notes)
        )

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
        keys = sort_keys(by or self._default_order, ascending)
        best, values = self, self._key_values(keys[0])
        if n is not None and n < len(self):
            rows = np.flatnonzero(values <= np.partition(values, n)[n])
            best, values = self._take(rows), values[rows]
        labels = [best._sets_of(name) for name in self._set_columns]
        best = best._take(sort_order([values, *map(best._key_values, keys[1:])], labels)[:n])
        best._sorted_by = ", ".join(map(str, keys))
        return best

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
        frame = self._frame(list(dict.fromkeys(["count", *condition.meta.root_names()])))
        try:
            return self._take(frame.with_row_index("row").filter(condition)["row"].to_numpy())
        except pl.exceptions.PolarsError as error:
            raise SettingError(f"The filter does not apply to these {self._noun}s: {error}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.parquet` file that `basketry.load` opens, or export `.csv`, `.jsonl` or `.xlsx`.

        The file holds no basket and no customer. It replaces an existing one only once it is complete.

        Raises:
            OutputError: The ending is unknown, or the file cannot be written.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.save("itemsets.parquet")
            >>> len(bk.load("itemsets.parquet"))
            3
        """
        if export.format_of(path) != ".parquet":
            export.write_table(self.top(None, self._sorted_by).to_polars(), path)
            return
        sets = {name: self._sets_of(name) for name in self._set_columns}
        numbers = {name: self._numbers(name) for name in self._saved_columns() if name not in sets}
        parquet.write(parquet.Stored(self._noun, self._metadata_with_notes(), sets, numbers), path)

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
        from basketry.report import plots

        return plots.plot_results(self, kind, n)

    def to_polars(self, *, ids: bool = False) -> pl.DataFrame:
        """A Polars table. With `ids`, items are shown by id rather than by name.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.to_polars().columns
            ['items', 'count', 'support']
        """
        return self._frame(self._usual_columns(), ids=ids)

    def to_pandas(self, *, ids: bool = False) -> "pd.DataFrame":
        """The same as a pandas table, with tuples of items, which can be grouped and merged on.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.to_pandas().shape
            (3, 3)
        """
        return self._pandas_frame(self._usual_columns(), ids=ids)

    def summary(self) -> str:
        """One line: how many there are, and how they were found.

        Example:
            >>> import basketry as bk
            >>> itemsets = bk.mine_itemsets([["tea", "jam"], ["tea", "jam", "bread"], ["tea"]], min_count=2)
            >>> itemsets.summary()
            '3 itemsets in 3 baskets, min_count=2 (support 0.667)'
        """
        found = f"{display.counted(len(self), self._described_noun())} in {display.counted(self.n_baskets, 'basket')}"
        found += ", a union counted on its left side" if self._metadata.settings.united else ""
        if not self.min_count:
            return found
        chosen = f", chosen for top={self._metadata.settings.top}" if self._metadata.settings.top else ""
        support = (
            f"support {self.min_count / self.n_baskets:.3g}" if self.min_count <= self.n_baskets else "more than all"
        )
        max_len = self._metadata.settings.max_len
        return f"{found}, min_count={self.min_count} ({support}{chosen})" + (f", max_len={max_len}" if max_len else "")

    def __repr__(self) -> str:
        return display.text_table(*self._preview())

    def _repr_html_(self) -> str:
        return display.html_table(*self._preview())

    def __copy__(self) -> Self:
        """Without this, copying would go through `__getstate__` and lose the baskets."""
        copied = object.__new__(type(self))
        vars(copied).update(vars(self))
        return copied

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_metadata": self._metadata_with_notes(), "_baseline": None}

    def _metadata_with_notes(self) -> MiningMetadata:
        return dataclasses.replace(self._metadata, notes=self.notes)

    @property
    def _default_order(self) -> str:
        raise NotImplementedError

    def _usual_columns(self) -> list[str]:
        raise NotImplementedError

    def _number_columns(self) -> list[str]:
        raise NotImplementedError

    def _sets_of(self, column: str) -> Sets:
        raise NotImplementedError

    def _keep_rows(self, rows: Array) -> None:
        raise NotImplementedError

    def _compute(self, name: str) -> Array:
        raise NotImplementedError

    def _known_counts(self) -> CountedSets:
        """Every set whose count these results know, be it one of their rows or not."""
        raise NotImplementedError

    def _from_union(self, parts: union.Union) -> Self:
        raise NotImplementedError

    def _alike(self, other: Self, operator: str) -> Self:
        if not isinstance(other, type(self)):
            kind = type(self).__name__
            raise TypeError(f"{operator} takes {kind} on both sides, not {kind} and {type(other).__name__}.")
        return other

    def _take(self, rows: Array) -> Self:
        taken = copy.copy(self)
        taken._keep_rows(rows)
        return taken

    def _saved_columns(self) -> list[str]:
        return self._usual_columns()

    def _own_name(self, name: str) -> str:
        """The column of numbers that a user's name means."""
        known = self._number_columns()
        if (own := own_name(name, known)) is None:
            near = difflib.get_close_matches(str(name), known, n=1)
            hint = f"Did you mean {near[0]!r}?" if near else f"They have: {', '.join(known)}."
            raise SettingError(f"These {self._noun}s have no measure {name!r}. {hint}")
        return own

    def _numbers(self, name: str) -> Array:
        """A column of numbers by its name."""
        name = self._own_name(name)
        return self._counts if name == "count" else self._compute(name)

    def _ranking_values(self, by: str) -> Array:
        """The values of the first key in a text that `top` takes, turned so that the best is the lowest."""
        return self._key_values(sort_keys(by)[0])

    def _key_values(self, key: SortKey) -> Array:
        """Numbers that ascend in the order that a key asks for. NaN becomes the highest."""
        if key.name in self._set_columns:
            sets, rows = distinct_sets(self._sets_of(key.name).widened())
            values, lowest_first = np.argsort(sort_order([], [sets]))[rows], True
        else:
            values, lowest_first = self._numbers(key.name), self._own_name(key.name) in LOWER_IS_BETTER
        lowest_first = lowest_first if key.ascending is None else key.ascending
        return np.nan_to_num(values if lowest_first else -values, nan=np.inf)

    def _frame(self, names: Sequence[str], *, ids: bool = False) -> pl.DataFrame:
        def column(name: str) -> pl.Series:
            if name in self._set_columns:
                return self._metadata.catalogue.list_column(self._sets_of(name), ids=ids)
            return pl.Series(self._numbers(name))

        return pl.DataFrame({name: column(name) for name in names})

    def _at_threshold(self, min_count: int) -> Self:
        """What the search would have given at a higher threshold."""
        raised = self._take(np.flatnonzero(self._counts >= min_count))
        raised._metadata = dataclasses.replace(self._metadata, min_count=min_count)
        return raised

    def _chosen_for(self, top: int) -> Self:
        self._metadata = self._metadata.with_settings(top=int(top))
        return self

    def _pandas_frame(self, names: Sequence[str], *, ids: bool) -> "pd.DataFrame":
        import pandas as pd

        def column(name: str) -> Any:
            return (
                pd.Series(self._cells(name, ids=ids), dtype=object)
                if name in self._set_columns
                else self._numbers(name)
            )

        return pd.DataFrame({name: column(name) for name in names})

    def _cells(self, column: str, *, ids: bool = False) -> list[Items]:
        catalogue = self._metadata.catalogue
        return python_sets(self._sets_of(column), catalogue.ids.to_list() if ids else catalogue.labels, Items)

    def _with_sort_columns(self, names: Sequence[str]) -> list[str]:
        """Some columns, and then those that these results are sorted by."""
        return list(dict.fromkeys([*names, *(key.name for key in sort_keys(self._sorted_by or self._default_order))]))

    def _described_noun(self) -> str:
        return self._noun

    def _preview(self) -> tuple[str, pl.DataFrame, str]:
        """The heading, rows and footing of a short table: the first rows after `top`, else the best."""
        n_shown = len(self) if len(self) <= 3 * _ROWS_SHOWN else _ROWS_SHOWN
        shown = self._take(np.arange(n_shown)) if self._sorted_by else self.top(n_shown)
        return (
            self.summary(),
            shown._frame(shown._with_sort_columns(self._usual_columns())),
            f"and {len(self) - n_shown:,} more" if n_shown < len(self) else "",
        )
