"""Python objects as columns. This is the only place that handles an object for each cell."""

import datetime
import functools
import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from basketry.engine.sets import Array, offsets_of
from basketry.errors import InputError
from basketry.reading.columns import Column, to_arrow
from basketry.reading.tables import in_order

# Small enough that a second core encodes one chunk while this one, which holds the GIL, gathers the next.
_CHUNK_ROWS = 8192


def encode_rows(rows: Iterable[Any]) -> tuple[Array, Column]:
    """The length of each row, and all their cells end to end."""
    lengths = [np.empty(0, np.int64)]

    def jobs() -> Iterator[Any]:
        for chunk in _chunks(rows):
            lengths.append(np.fromiter(map(len, chunk), np.int64, len(chunk)))
            yield functools.partial(_encode, _typed(functools.reduce(operator.iadd, chunk, [])))

    column = _join(list(in_order(jobs())))
    return np.concatenate(lengths), column


def objects_to_arrow(cells: list[Any]) -> pa.Array:
    """A column of labels, or of collections of labels, as an Arrow array."""
    if not is_collection(next((cell for cell in cells if not is_missing(cell)), None)):
        return _join([_encode(_typed(cells))]).cells()
    lengths, column = encode_rows(() if is_missing(cell) else cell for cell in cells)
    return pa.LargeListArray.from_arrays(to_arrow(offsets_of(lengths)), column.cells())


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, or pandas' NA or NaT."""
    return (
        cell is None
        or (isinstance(cell, Real) and cell != cell)
        or type(cell).__name__ in ("NAType", "NaTType")
    )


def is_collection(cell: Any) -> bool:
    return isinstance(cell, Iterable) and not isinstance(cell, str | bytes | Mapping)


def _chunks(rows: Iterable[Any]) -> Iterator[list[Any]]:
    # An iterator may reuse or invalidate a row when it makes the next, as `itertools.groupby` does.
    stream = iter(rows) if isinstance(rows, list | tuple) else map(_as_list, rows)
    while chunk := list(itertools.islice(stream, _CHUNK_ROWS)):
        yield chunk if set(map(type, chunk)) <= {list, tuple, set, frozenset} else list(map(_as_list, chunk))


def _as_list(row: Any) -> list[Any]:
    if is_collection(row):
        return row.tolist() if isinstance(row, np.ndarray) else list(row)
    example = "Split text into items first" if isinstance(row, str) else "Put each basket in a list"
    raise InputError(
        f"Each basket must be a collection of items, but one is the {type(row).__name__} {row!r:.60}. "
        f'{example}, as in [["tea", "jam"], ["tea"]].'
    )


def _typed(cells: list[Any]) -> pa.Array | list[Any]:
    """Cells that are all text or all integers as an Arrow array; others as they are."""
    if cells and isinstance(cells[0], str | Integral) and not isinstance(cells[0], bool):
        try:
            return to_arrow(cells, pl.String if isinstance(cells[0], str) else pl.Int64)
        except (TypeError, ValueError, OverflowError):
            pass
    return cells


def _encode(cells: pa.Array | list[Any]) -> Column:
    """As `Column.encode`, but untyped cells give their distinct values as a list."""
    if not isinstance(cells, list):
        return Column.encode(cells)
    try:
        codes = dict(zip(dict.fromkeys(cells), itertools.count()))
    except TypeError as error:
        raise InputError(f"An item must be a single label, such as text or a number ({error}).") from None
    return Column(np.fromiter(map(codes.__getitem__, cells), np.uint32, len(cells)), list(codes))


def _join(parts: Sequence[Column]) -> Column:
    types = {getattr(part.values, "type", None) for part in parts}
    if len(types) == 1 and None not in types:
        return parts[0] if len(parts) == 1 else Column.join(parts)
    labels = [part.values if isinstance(part.values, list) else part.values.to_pylist() for part in parts]
    values = _one_type(list(itertools.chain.from_iterable(labels)))
    spans = itertools.pairwise(offsets_of(np.array([len(some) for some in labels], np.int64)))
    return Column.join(
        Column(part.codes, values[start:stop]) for part, (start, stop) in zip(parts, spans, strict=True)
    )


def _one_type(labels: list[Any]) -> pa.Array:
    """Labels in a type that holds them all exactly; failing that, as text."""
    labels = [
        None if is_missing(label) or (isinstance(label, str) and not label) else label for label in labels
    ]
    known = [label for label in labels if label is not None]
    if known and all(isinstance(label, bool | np.bool_) for label in known):
        return to_arrow([None if label is None else bool(label) for label in labels], pl.Boolean)
    labels = [
        int(label) if isinstance(label, Real) and abs(label) < np.inf and label % 1 == 0 else label
        for label in labels
    ]
    known = [label for label in labels if label is not None]
    if known and all(isinstance(label, int) and -(2**63) <= label < 2**63 for label in known):
        return to_arrow(labels, pl.Int64)
    if known and all(
        isinstance(label, Real) and abs(label) <= 2**53 and float(label) == label for label in known
    ):
        return to_arrow([None if label is None else float(label) for label in labels], pl.Float64)
    if known and all(type(label) is datetime.date for label in known):
        return to_arrow(labels, pl.Date)
    meanings: dict[str, Any] = {}
    for label in known:
        if (other := meanings.setdefault(str(label), label)) != label:
            raise InputError(
                f"The labels {other!r} and {label!r} look alike but differ in type. "
                "Convert all labels to one type, say with str()."
            )
    try:
        return to_arrow([None if label is None else str(label) for label in labels], pl.String)
    except UnicodeEncodeError as error:
        raise InputError(f"The label {error.object!a} is not valid Unicode text.") from None
