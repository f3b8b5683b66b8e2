"""What itemsets and rules have in common: an origin, an order, and ways to select, show and save them."""

import copy
import dataclasses
import difflib
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import polars as pl

from basketry import display, export, storage
from basketry.engine.sets import Array, Sets
from basketry.errors import SettingError
from basketry.ordering import sort_order
from basketry.origin import Origin
from basketry.thresholds import check_whole

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 10
_LOWER_IS_BETTER = ("fisher_p", "adjusted_p")


class Results:
    """The base of `Itemsets` and `Rules`."""

    noun: ClassVar[str]
    default_order: ClassVar[str]
    set_columns: ClassVar[tuple[str, ...]]

    origin: Origin
    sorted_by: str | None = None
    counts: Array  # int64: the baskets that hold each itemset, or both sides of each rule

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def n_baskets(self) -> int:
        """The number of baskets that supports are shares of."""
        return self.origin.n_baskets

    @property
    def min_count(self) -> int:
        """The threshold of the search, as a number of baskets."""
        return self.origin.min_count

    def top(self, n: int | None = 10, by: str | None = None) -> Self:
        """The best `n` by a column or measure, best first and ties by label. `None` sorts all."""
        check_whole("n", n, lowest=0)
        if not isinstance(by, str | None):
            raise SettingError(f'by is the name of a column or measure, such as "count", not {by!r}.')
        by = by or self.default_order
        best, values = self, self.ranking_values(by)
        if n is not None and n < len(self):
            rows = np.flatnonzero(values <= np.partition(values, n)[n])
            best, values = self.take(rows), values[rows]
        best = best.take(sort_order(values, [best.sets_of(name) for name in self.set_columns])[:n])
        best.sorted_by = by
        return best

    def filter(self, condition: pl.Expr) -> Self:
        """Those for which a Polars expression is true. It may name any column or measure."""
        if not isinstance(condition, pl.Expr):
            raise SettingError(f'filter takes a Polars expression such as pl.col("count") > 5, not {condition!r}.')
        frame = self.frame(list(dict.fromkeys(["count", *condition.meta.root_names()])))
        try:
            return self.take(frame.with_row_index("row").filter(condition)["row"].to_numpy())
        except pl.exceptions.PolarsError as error:
            raise SettingError(f"The filter does not apply to these {self.noun}s: {error}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.parquet` file that `basketry.load` opens, or export `.csv`, `.jsonl` or `.xlsx`."""
        if export.format_of(path) != ".parquet":
            export.write_table(self.top(None, self.sorted_by).to_polars(), path)
            return
        sets = {name: self.sets_of(name) for name in self.set_columns}
        numbers = {name: self.numbers(name) for name in self.saved_columns() if name not in sets}
        storage.write(storage.Stored(self.noun, self.origin, sets, numbers), path)

    def plot(self, kind: str | None = None, *, n: int | None = None) -> Any:
        """A Plotly figure of the best `n`: "bars", "scatter", "network" or "heatmap"."""
        from basketry.report import plots

        return plots.plot_results(self, kind, n)

    def to_polars(self, *, ids: bool = False) -> pl.DataFrame:
        """A Polars table. With `ids`, items are shown by id rather than by name."""
        return self.frame(self.usual_columns(), ids=ids)

    def to_pandas(self, *, ids: bool = False) -> "pd.DataFrame":
        """The same as a pandas table, with a Python list of items in each cell."""
        return self._pandas_frame(self.usual_columns(), ids=ids)

    def summary(self) -> str:
        """One line: how many there are, and how they were found."""
        found = f"{display.counted(len(self), self._described_noun())} in {display.counted(self.n_baskets, 'basket')}"
        if not self.min_count:
            return found
        chosen = f", chosen for top={self.origin.settings['top']}" if "top" in self.origin.settings else ""
        support = (
            f"support {self.min_count / self.n_baskets:.3g}" if self.min_count <= self.n_baskets else "more than all"
        )
        max_len = self.origin.settings["max_len"]
        return f"{found}, min_count={self.min_count} ({support}{chosen})" + (f", max_len={max_len}" if max_len else "")

    def __repr__(self) -> str:
        return display.text_table(*self._preview())

    def _repr_html_(self) -> str:
        return display.html_table(*self._preview())

    # The rest is for Basketry's own use.

    def usual_columns(self) -> list[str]:
        raise NotImplementedError

    def number_columns(self) -> list[str]:
        raise NotImplementedError

    def sets_of(self, column: str) -> Sets:
        raise NotImplementedError

    def _keep_rows(self, rows: Array) -> None:
        raise NotImplementedError

    def _compute(self, name: str) -> Array:
        raise NotImplementedError

    def take(self, rows: Array) -> Self:
        taken = copy.copy(self)
        taken._keep_rows(rows)
        return taken

    def saved_columns(self) -> list[str]:
        return self.usual_columns()

    def numbers(self, name: str) -> Array:
        """A column of numbers by its name."""
        known = self.number_columns()
        if name not in known:
            near = difflib.get_close_matches(str(name), known, n=1)
            hint = f"Did you mean {near[0]!r}?" if near else f"They have: {', '.join(known)}."
            raise SettingError(f"These {self.noun}s have no measure {name!r}. {hint}")
        return self.counts if name == "count" else self._compute(name)

    def ranking_values(self, name: str) -> Array:
        """A column of numbers, turned so that the best is the lowest and NaN the highest."""
        values = self.numbers(name)
        return np.where(np.isnan(values), np.inf, values if name in _LOWER_IS_BETTER else -values)

    def frame(self, names: Sequence[str], *, ids: bool = False) -> pl.DataFrame:
        def column(name: str) -> pl.Series:
            if name in self.set_columns:
                return self.origin.catalogue.list_column(self.sets_of(name), ids=ids)
            return pl.Series(self.numbers(name))

        return pl.DataFrame({name: column(name) for name in names})

    def at_threshold(self, min_count: int) -> Self:
        """What the search would have given at a higher threshold."""
        raised = self.take(np.flatnonzero(self.counts >= min_count))
        raised.origin = dataclasses.replace(self.origin, min_count=min_count)
        return raised

    def chosen_for(self, top: int) -> Self:
        self.origin = self.origin.with_settings(top=int(top))
        return self

    def _pandas_frame(self, names: Sequence[str], *, ids: bool) -> "pd.DataFrame":
        import pandas as pd

        def column(name: str) -> Any:
            if name in self.set_columns:
                return pd.Series(self.origin.catalogue.python_lists(self.sets_of(name), ids=ids), dtype=object)
            return self.numbers(name)

        return pd.DataFrame({name: column(name) for name in names})

    def _described_noun(self) -> str:
        return self.noun

    def _preview(self) -> tuple[str, pl.DataFrame, str]:
        """The heading, rows and footing of a short table: the first rows after `top`, else the best."""
        n_shown = len(self) if len(self) <= 3 * _ROWS_SHOWN else _ROWS_SHOWN
        shown = self.take(np.arange(n_shown)) if self.sorted_by else self.top(n_shown)
        columns = list(dict.fromkeys([*self.usual_columns(), self.sorted_by or self.default_order]))
        return (
            self.summary(),
            shown.frame(columns),
            f"and {len(self) - n_shown:,} more" if n_shown < len(self) else "",
        )
