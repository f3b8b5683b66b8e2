"""Reading `X` as scikit-learn expects: one row in is one row out, and a column means what it meant in `fit`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NoReturn

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse

from basketry.data.attributes import BasketAttributes, Deferred
from basketry.data.basket_data import BasketData, notes_of
from basketry.data.baskets import Baskets
from basketry.data.visits import clock_times
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading import as_baskets, options_for, read_for
from basketry.reading.build.assemble import finish
from basketry.reading.build.rows import read_matrix
from basketry.reading.infer.layout import infer_schema
from basketry.reading.infer.samples import known
from basketry.reading.infer.schema import TableSchema
from basketry.reading.infer.table import Table
from basketry.reading.parse.numbers import UNKNOWN
from basketry.reading.parse.objects import is_collection
from basketry.reading.sources.files import are_files
from basketry.reading.sources.frames import MemoryTable, onehot_matrix, open_frame, open_records

#: Fewer rows than this do not show whether small numbers under headings are quantities or the codes of categories.
_ENOUGH_ROWS = 20


@dataclass(frozen=True)
class InputFormat:
    """What `fit` learnt about reading its data. It holds no cell of it."""

    layout: str | None = None  # None where `X` had no columns and no layout was given
    headings: list[Any] | None = None  # of a matrix or frame whose columns are features
    item: list[str] | None = None  # the columns that gave items
    bins: dict[str, Any] | None = None

    @classmethod
    def learn(cls, X: Any, layout: str | None, bins: Any) -> tuple["InputFormat", BasketData]:
        """The format of `X`, and its baskets."""
        options = options_for("items", layout=layout, bins=bins)
        is_features = options.layout in ("onehot", "table") or (options.layout is None and _are_measurements(X))
        X = _as_matrix(X) if is_features or not isinstance(X, Iterable) else X
        layout, headings = options.layout, None
        if is_matrix(X):
            layout = layout or _layout_of(X)
            if layout in ("onehot", "table"):
                positions = [f"x{at}" if layout == "table" else at for at in range(X.shape[1])]
                headings = _headings(X) if _has_headings(X) else positions
                return cls(layout, headings).read_first(X, bins)
        return cls(layout).read_first(X, bins)

    def as_features(self, X: Any) -> Any:
        """`X` as a matrix or frame that must have the columns of `fit`; None if it is something else, such as carts."""
        if self.headings is None:
            return None
        if self.layout == "table" or not isinstance(X, Iterable) or _are_marks(X, len(self.headings)):
            X = _as_matrix(X)
        return X if is_matrix(X) else None

    def read(self, X: Any, given_layout: str | None) -> BasketData:
        """The baskets of new data. Carts, as lists of items, may follow a fit on any layout but a table."""
        if isinstance(X, Baskets | BasketData):
            return as_baskets(X)
        if (features := self.as_features(X)) is not None:
            return self._read(features, "items", layout=self.layout, item=self.item, bins=self.bins)
        if self.layout == "table":
            return self._read(X, "items", layout="table", item=self.item, bins=self.bins)
        if self.layout == "lists" and is_matrix(X):
            return self._read(X, "items", layout="lists")
        return self._read(X, "items", layout=given_layout if are_files(X) or is_matrix(X) else None)

    def read_first(self, X: Any, bins: Any) -> tuple["InputFormat", BasketData]:
        """The baskets of the data to fit on, and this format with what reading them has settled."""
        if isinstance(X, Baskets):
            return self, as_baskets(X, layout=self.layout, bins=bins)
        schemas: list[TableSchema] = []
        baskets = self._read(X, "customers", layout=self.layout, bins=bins, on_read=schemas.append)
        if not schemas:
            return self, baskets
        layout, bins = schemas[0].layout, schemas[0].bins
        item = list(bins) if layout == "table" else schemas[0].item if layout == "onehot" else None
        return InputFormat(layout, self.headings, item, bins or None), baskets

    def _read(self, X: Any, needs: Any, **options: Any) -> BasketData:
        if self.headings is None or not is_matrix(X):
            return as_baskets(X, needs, keep_rows=not are_files(X), **options)
        headings = _headings(X) if _has_headings(X) and not _are_positions(self.headings) else self.headings
        if self.layout == "onehot" and (matrix := onehot_matrix(X)):
            own = options_for("items")
            return finish(read_matrix(matrix[0], headings, own), "the matrix", own)
        return as_baskets(_renamed(X, headings), needs, keep_rows=True, **options)


def is_matrix(X: Any) -> bool:
    """Whether `X` is an array, a sparse matrix or a frame, with rows and columns."""
    return len(getattr(X, "shape", ())) == 2


def as_order_lines(X: Any, baskets: BasketData) -> BasketData:
    """The baskets to learn from. One-hot rows of one item each, as `get_dummies` makes of order lines, are joined."""
    is_dummies = _has_headings(X) and baskets.sets.lengths().max(initial=0) == 1
    return read_for("customers", X, layout="onehot") if is_dummies else baskets


def anonymous(baskets: BasketData) -> BasketData:
    """The baskets without their ids and other columns. Customers and days stay as numbers, for `significant`."""
    customers, times = baskets.attributes.customers, baskets.attributes.times
    if customers:
        customers.get()  # Once it has its value, it lets go of the column that it was made from.
    try:
        if (given := baskets.times()) is not None:
            times = Deferred(pl.Series, _undated_days(given))
    except InputError as error:
        times = Deferred(_refuse_times, str(error))
    attributes = BasketAttributes(customers=customers, times=times)
    return BasketData(
        baskets.sets,
        baskets.weights,
        baskets.catalogue,
        [note.without_example() for note in notes_of(baskets)],
        source=baskets.source,
        attributes=attributes,
    )


def _undated_days(times: pl.Series) -> Array:
    """Each time's day, moved back by whole weeks to begin in 1970."""
    days = clock_times(times).astype("datetime64[D]")
    numbers = days[~np.isnat(days)].view(np.int64)
    return days - (numbers.min() // 7 * 7 if len(numbers) else 0)


def _refuse_times(message: str) -> NoReturn:
    raise InputError(message)


def _as_matrix(X: Any) -> Any:
    """Python rows, and objects that only convert to an array, as an array. Anything else stays as it is."""
    if isinstance(X, list | tuple) and len(X) and is_collection(X[0]) and not is_matrix(X[0]):
        open_records(list(X))  # This refuses rows of different lengths.
        return X if hasattr(X[0], "_fields") else np.array(X, object)
    if hasattr(X, "__array__") and not hasattr(X, "shape"):
        X = np.asarray(X)
    if getattr(X, "ndim", None) == 1 and isinstance(X, np.ndarray) and not X.dtype.names:
        raise InputError("Expected rows and columns, but got a 1D array. Reshape your data, as in X.reshape(1, -1).")
    return X


def _are_marks(X: Any, width: int) -> bool:
    """Whether Python rows are those of a one-hot matrix. Only with two columns could they as well be carts."""
    return (
        isinstance(X, list)
        and width > 2
        and all(isinstance(row, list | tuple) and len(row) == width and set(row) <= {0, 1} for row in X)
    )


def _are_measurements(X: Any) -> bool:
    """Whether Python rows are equally long, and the first holds only numbers, some with a fraction, as no items do."""
    if not (isinstance(X, list) and X and isinstance(X[0], list | tuple)):
        return False
    return _are_fractional(X[0]) and all(isinstance(row, list | tuple) and len(row) == len(X[0]) for row in X)


def _are_fractional(cells: Sequence[Any]) -> bool:
    """Whether all cells are numbers, and some have a fraction."""
    return all(isinstance(cell, Real) for cell in cells) and any(cell % 1 > 0 for cell in cells)


def _headings(frame: Any) -> list[Any]:
    """Arrow's `columns` are the cells, and not their names."""
    return list(frame.column_names if isinstance(frame, pa.Table | pa.RecordBatch) else frame.columns)


def _has_headings(X: Any) -> bool:
    return is_matrix(X) and hasattr(X, "columns") and not _are_positions(_headings(X))


def _are_positions(headings: list[Any]) -> bool:
    return headings in (list(range(len(headings))), [f"x{at}" for at in range(len(headings))])


def _renamed(X: Any, headings: list[Any]) -> Table:
    """The columns of a matrix or frame under some headings. An index is no feature."""
    if getattr(getattr(X, "dtype", None), "kind", None) == "c":
        raise InputError("Complex data not supported: complex numbers have no order to make bins by.")
    table = open_frame(X.toarray() if sparse.issparse(X) else X)
    assert isinstance(table, MemoryTable)
    return table.renamed(headings)


def _layout_of(X: Any) -> str:
    """The layout of a matrix or frame. Unlike `read`, this expects that columns are features."""
    if sparse.issparse(X) or getattr(X, "dtype", None) == np.dtype(bool):
        return "onehot"
    table = open_frame(X)
    assert table is not None
    if _has_headings(X):
        try:
            layout = infer_schema(table, options_for("items")).layout
        except InputError:  # Numbers alone, some with a fraction, are measurements and not order lines.
            if _are_fractional([cell for cells in table.sample.values() for cell in known(cells)]):
                return "table"
            raise
        return "table" if layout == "onehot" and _are_ordinal(X, table) else layout
    cells = np.asarray(X)
    if cells.dtype.kind in "iuf" and np.all((cells == 0) | (cells == 1) | np.isnan(cells)):
        return "onehot"
    columns = [cells for name, cells in table.sample.items() if name not in table.index]
    if cells.dtype.kind not in "iuf" and all(np.isscalar(c) and c in (0, 1) for own in columns for c in known(own)):
        return "onehot"
    return "lists" if _are_lists(columns) else "table"


def _are_ordinal(frame: Any, table: Table) -> bool:
    """Whether numbers are codes, as an encoder gives, and not quantities bought.

    Most quantities are zero. Codes seldom are, and equally wide bins reach the same highest code in every column.
    """
    is_numbers = all(
        type(cell) in (int, float) for name in table.columns[len(table.index) :] for cell in known(table.sample[name])
    )
    if not is_numbers or len(frame) < _ENOUGH_ROWS:
        return False
    cells = np.column_stack([np.nan_to_num(np.asarray(frame[name].to_numpy(), float)) for name in _headings(frame)])
    highest = cells.max(axis=0)
    n_counted = np.count_nonzero(highest > 1)
    is_dense = 2 * np.count_nonzero(cells) > cells.size and 2 * n_counted > len(highest)
    return bool(is_dense or (n_counted > 2 and np.ptp(highest) == 0))


def _are_lists(columns: list[list[Any]]) -> bool:
    """Whether rows with no headings list items side by side: any item in any column, once, and padding at the end."""
    if any(is_collection(cell) for cells in columns for cell in cells):
        return True
    rows = [[None if str(cell).lower() in UNKNOWN else cell for cell in row] for row in zip(*columns, strict=True)]
    items = list(map(known, rows))
    if any(own != row[: len(own)] for own, row in zip(items, rows, strict=True)):
        return False
    places: dict[Any, set[int]] = {}
    for row in items:
        for place, item in enumerate(row):
            places.setdefault(item, set()).add(place)
    is_shared = [len(places[item]) > 1 for row in items for item in row]
    n_repeating = sum(len(set(row)) < len(row) for row in items)
    if any(len(row) < len(columns) for row in items):
        is_ragged = len({len(row) for row in items}) > 2 and any(is_shared)  # A table's gaps are not all at the end.
        return 2 * n_repeating < len(rows) and (is_ragged or 2 * sum(is_shared) >= len(is_shared))
    return not n_repeating and 2 * sum(is_shared) >= len(is_shared) and all(isinstance(item, str) for item in places)
