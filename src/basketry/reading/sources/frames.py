"""Tables and matrices in memory. pandas and SciPy objects are recognised without importing either."""

import functools
import operator
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from basketry._util.forks import require_polars_threads
from basketry.data.catalogue import is_missing
from basketry.engine.arrays.sets import Array, Sets, stable_order
from basketry.engine.runtime.threads import available_cores, spans
from basketry.errors import InputError
from basketry.reading.infer.column_names import are_positions
from basketry.reading.infer.table import BATCH_ROWS, BatchLoader, Table
from basketry.reading.parse.columns import storage, to_arrow, unchunked
from basketry.reading.parse.objects import is_collection, objects_to_arrow

#: A cursor's rows are fetched this many at a time, so that only their cells stay in memory.
_FETCH_ROWS = 1 << 14

#: A frame is cut into a batch for each core, unless the batches would be shorter than this.
_FEWEST_ROWS = 1 << 17


def is_a(value: Any, module: str, *classes: str) -> bool:
    """Like `isinstance`, but without importing the module: if nothing has imported it, no value can be of it."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in classes))


class MemoryTable(Table):
    """Columns that can be sliced. Each is converted only if it is wanted."""

    def __init__(self, name: str, headings: Sequence[Any], cells: Sequence[Any], *, headed: bool = True) -> None:
        super().__init__(name, headings, headed=headed)
        unmasked = (column.tolist() if is_a(column, "numpy.ma", "MaskedArray") else column for column in cells)
        self._cells = dict(zip(self.columns, unmasked, strict=True))
        self._n_rows = len(cells[0]) if len(cells) else 0

    def head(self, n_rows: int) -> dict[str, list[Any]]:
        return {name: _first_cells(cells, n_rows) for name, cells in self._cells.items()}

    def renamed(self, headings: Sequence[Any]) -> "MemoryTable":
        """The columns that are not the index, under other headings."""
        cells = [cells for name, cells in self._cells.items() if name not in self.index]
        return MemoryTable(self.name, headings, cells)

    def loads(self, columns: Sequence[str], coded: Collection[str] = ()) -> Iterator[BatchLoader]:
        # Python objects are converted all at once, so that the whole column gets one type.
        sources = {name: _sliceable(self._cells[name]) for name in columns}
        for start, stop in spans(
            self._n_rows, min(BATCH_ROWS, max(_FEWEST_ROWS, -(-self._n_rows // available_cores())))
        ):
            yield functools.partial(dict, {name: _slice(cells, start, stop) for name, cells in sources.items()})


class LazyTable(Table):
    """A Polars query, which is run in batches for only the columns that are wanted."""

    def __init__(self, frame: pl.LazyFrame) -> None:
        require_polars_threads("Reading a LazyFrame")
        super().__init__("the table", frame.collect_schema().names())
        self._frame = frame

    def head(self, n_rows: int) -> dict[str, list[Any]]:
        return self._frame.head(n_rows).collect().to_dict(as_series=False)

    def loads(self, columns: Sequence[str], coded: Collection[str] = ()) -> Iterator[BatchLoader]:
        for frame in self._frame.select(pl.col(list(columns))).collect_batches(chunk_size=BATCH_ROWS):
            yield functools.partial(dict, {name: _from_polars(frame[name]) for name in columns})


def open_frame(source: Any) -> Table | None:
    """A data frame, a series, an Arrow object or a dense matrix as a table; None for anything else."""
    if isinstance(source, pl.LazyFrame):
        return LazyTable(source)
    if isinstance(source, pl.DataFrame):
        return MemoryTable("the table", source.columns, source.get_columns())
    if is_a(source, "pandas", "DataFrame", "Series"):
        return _open_pandas(
            source.to_frame("items" if source.name is None else source.name) if source.ndim == 1 else source
        )
    if isinstance(source, pl.Series | pa.Array | pa.ChunkedArray):
        return MemoryTable("the column", ["items"], [source])
    if hasattr(source, "__arrow_c_stream__") or isinstance(source, pa.RecordBatch):
        table = (
            source
            if isinstance(source, pa.Table | pa.RecordBatch)
            else pa.RecordBatchReader.from_stream(source).read_all()
        )
        return MemoryTable("the table", table.column_names, table.columns)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return MemoryTable("the table", source.dtype.names, [source[name] for name in source.dtype.names])
    if isinstance(source, np.ndarray) and source.ndim == 2:
        matrix = source if is_a(source, "numpy.ma", "MaskedArray") else np.asarray(source)
        return MemoryTable("the matrix", range(source.shape[1]), list(matrix.T), headed=False)
    return None


def is_frame(source: Any) -> bool:
    return isinstance(source, pl.DataFrame | pl.LazyFrame | pa.Table | pa.RecordBatch) or is_a(
        source, "pandas", "DataFrame"
    )


def open_frames(frames: Iterable[Any]) -> list[Table]:
    tables = []
    for frame in frames:
        if not is_frame(frame) or (table := open_frame(frame)) is None:
            raise InputError(f"Cannot read tables together with a value of type {type(frame).__name__}.")
        tables.append(table)
    return tables


def is_record(row: Any) -> bool:
    """Whether the cells of a row are columns: they have names, or are all True and False."""
    is_flags = isinstance(row, list | tuple) and bool(row) and all(isinstance(cell, bool) for cell in row)
    return is_flags or has_names(row)


def has_names(row: Any) -> bool:
    return isinstance(row, Mapping) or _field_names(row) is not None


def open_records(rows: list[Any]) -> Table:
    """Python rows as a table: dicts by their keys, and sequences by the names of their fields or else by position."""
    if all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return MemoryTable("the data", keys, [[row.get(key) for row in rows] for key in keys])
    fields = _field_names(rows[0])
    is_sequence = (isinstance(row, Sequence | np.ndarray) or type(row) is type(rows[0]) for row in rows)
    if not all(is_sequence) or not all(is_collection(row) and len(row) == len(rows[0]) for row in rows):
        raise InputError("To be read as columns, rows must all be dicts, or all sequences of one length.")
    cells = [list(column) for column in zip(*rows, strict=True)]
    return MemoryTable("the data", fields or range(len(cells)), cells, headed=fields is not None)


def _field_names(row: Any) -> list[str] | None:
    """The names of a named tuple, or of a row of SQLAlchemy, Spark or a database driver. Positions are no names."""
    if hasattr(row, "cursor_description"):
        names = [column[0] for column in row.cursor_description]
    elif isinstance(row, Sequence):
        names = getattr(row, "_fields", None) or getattr(row, "__fields__", None) or getattr(row, "keys", list)()
    else:
        return None
    return None if all(re.fullmatch(r"_\d+", str(name)) for name in names) else list(names)


def is_cursor(source: Any) -> bool:
    """Whether a source is a database cursor, or the result of a query in SQLAlchemy."""
    return hasattr(source, "fetchmany") and (hasattr(source, "description") or hasattr(source, "keys"))


def open_cursor(cursor: Any) -> Table:
    """The rows that a cursor has yet to give, under the names of the query's columns."""
    if hasattr(cursor, "description") and cursor.description is None:
        raise InputError('The cursor has no rows to give. Run a query first, as in cursor.execute("select ...").')
    names = [column[0] for column in cursor.description] if hasattr(cursor, "description") else list(cursor.keys())
    columns: list[list[Any]] = [[] for _ in names]
    while rows := cursor.fetchmany(_FETCH_ROWS):
        if isinstance(rows[0], Mapping):
            rows = [[row[name] for name in names] for row in rows]
        for position, column in enumerate(columns):
            column.extend(map(operator.itemgetter(position), rows))
    return MemoryTable("the query", names, columns)


def onehot_matrix(source: Any) -> tuple[Sets, list[Any]] | None:
    """The marked columns of each row, and the column labels, of a matrix that can only be one-hot."""
    if type(source) is np.ndarray and source.ndim == 2 and source.dtype == bool:
        if source.flags.c_contiguous:
            rows, columns = np.divmod(np.flatnonzero(source), source.shape[1])
        else:  # as a pandas frame gives it
            columns, rows = np.divmod(np.flatnonzero(source.T), len(source))
        return _by_row(rows, columns, len(source)), list(range(source.shape[1]))
    if is_a(source, "scipy.sparse", "spmatrix", "sparray") and source.ndim == 2:
        matrix = source.tocsr(copy=True)
        matrix.sum_duplicates()
        runs = Sets.from_lengths(np.diff(matrix.indptr), matrix.indices)
        return runs.keep_elements(matrix.data > 0), list(range(source.shape[1]))
    if is_a(source, "pandas", "DataFrame") and len(source.columns) and all(map(_is_sparse, source.dtypes)):
        if any(source.index.names) and not source.index.is_unique:  # Rows may have to be joined.
            return None
        arrays = [column.array for _, column in source.items()]
        marked = [array.sp_index.to_int_index().indices[array.sp_values > 0] for array in arrays]
        columns = np.repeat(np.arange(len(marked)), list(map(len, marked)))
        return _by_row(np.concatenate(marked), columns, len(source)), list(source.columns)
    return None


def _by_row(rows: Array, columns: Array, n_rows: int) -> Sets:
    return Sets.from_lengths(np.bincount(rows, minlength=n_rows), columns[stable_order(rows)])


def _is_sparse(dtype: Any) -> bool:
    """Whether a pandas column holds numbers, and stores all those that mark an item."""
    if not is_a(dtype, "pandas", "SparseDtype") or dtype.subtype.kind not in "biuf":
        return False
    return is_missing(dtype.fill_value) or dtype.fill_value <= 0


def _open_pandas(frame: Any) -> Table:
    """A named index is an id of the rows, so it comes first among the columns, as in a CSV file."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    cells = [frame.index.get_level_values(name).to_series() for name in levels]
    cells += [column for _, column in frame.items()]
    headings = list(frame.columns)
    if frame.columns.nlevels > 1:  # as `unstack` leaves them: ("Quantity", "tea"), ("Quantity", "jam")
        varied = [level for level in range(frame.columns.nlevels) if len({name[level] for name in headings}) > 1]
        headings = [name[(varied or [-1])[0]] for name in headings] if len(varied) < 2 else headings
    table = MemoryTable("the table", [*levels, *headings], cells, headed=bool(levels) or not are_positions(headings))
    table.index = table.columns[: len(levels)]
    return table


def _first_cells(cells: Any, n_rows: int) -> list[Any]:
    first = cells.iloc[:n_rows] if hasattr(cells, "iloc") else cells[:n_rows]
    if isinstance(first, pa.Array | pa.ChunkedArray):
        return first.to_pylist()
    plain = first if isinstance(first, list) else first.to_list() if isinstance(first, pl.Series) else first.tolist()
    return [None if is_missing(cell) else cell for cell in plain]


def _sliceable(cells: Any) -> Any:
    """A column as an Arrow, NumPy or Polars one, whose slices convert to Arrow of one type."""
    if is_a(cells, "pandas", "Series"):
        is_plain = isinstance(cells.dtype, np.dtype) and cells.dtype.kind != "M"
        if not is_plain and not is_a(cells.dtype, "pandas", "SparseDtype"):
            try:
                converted = pa.array(cells)
                if converted.type == pa.uuid():  # `_slice` unwraps these.
                    return converted
                if not isinstance(getattr(converted.type, "value_type", converted.type), pa.BaseExtensionType):
                    return converted
            except pa.ArrowException:  # categories of mixed types
                pass
            cells = cells.astype(object).map(str, na_action="ignore")  # such as the intervals of `pd.cut`
        cells = np.asarray(cells)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "UST":
        return pa.array(cells).cast(pa.large_string()) if cells.dtype.kind != "T" else objects_to_arrow(cells.tolist())
    if isinstance(cells, list) or str(getattr(cells, "dtype", "")).lower() == "object":
        return objects_to_arrow(list(cells))
    return cells


def _from_polars(cells: pl.Series) -> pa.Array:
    """Arrow has no integers of 128 bits."""
    if cells.dtype in (pl.Int128, pl.UInt128):
        narrow = cells.cast(pl.Int64, strict=False)
        cells = narrow if narrow.null_count() == cells.null_count() else cells.cast(pl.String)
    try:
        return storage(cells.to_arrow())
    except pa.ArrowException:
        raise InputError(f'Cannot read column "{cells.name}" as {cells.dtype}. Cast it to Int64 or String.') from None


def _slice(cells: Any, start: int, stop: int) -> pa.Array:
    part = cells[start:stop]
    if isinstance(part, np.ndarray):
        return to_arrow(part)
    if isinstance(part, pl.Series):
        return _from_polars(part)
    return storage(unchunked(part) if isinstance(part, pa.ChunkedArray) else part)
