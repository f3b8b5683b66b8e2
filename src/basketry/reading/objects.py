"""Python objects as columns. This is the only place that handles an object for each cell."""

import datetime
import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.sets import Array, offsets_of
from basketry.errors import InputError
from basketry.reading.columns import Column, to_arrow
from basketry.reading.tables import in_order

# Small enough that a second core encodes one chunk while this one, which holds the GIL, gathers the next.
_CHUNK_ROWS = 16_000


def encode_rows(rows: Iterable[Any]) -> tuple[Array, Column]:
    """The length of each row, and all their cells end to end."""
    lengths = [np.empty(0, np.int64)]

    def flat_chunks() -> Iterator[pl.Series | list[Any]]:
        for chunk in _chunks(rows):
            lengths.append(np.fromiter(map(len, chunk), np.int64, len(chunk)))
            yield _typed(functools.reduce(operator.iadd, chunk, []))

    chunks = flat_chunks()
    integers: list[pl.Series] = []
    for cells in chunks:
        if isinstance(cells, list) or cells.dtype != pl.Int64 or cells.has_nulls():
            rest = itertools.chain(integers, [cells], chunks)
            column = _join([_as_column(coded) for coded in in_order(map(_encoder, rest), ahead=16)])
            break
        integers.append(cells)
    else:
        column = _encode_integers([cells.to_numpy() for cells in integers])
    return np.concatenate(lengths), column


def _encode_integers(chunks: list[Array]) -> Column:
    """Small numbers can be their own codes, which spares hashing them."""
    size = max((int(chunk.view(np.uint64).max()) + 1 for chunk in chunks), default=0)
    if not 0 < size <= sum(map(len, chunks)):
        return Column.encode(to_arrow(np.concatenate([np.empty(0, np.int64), *chunks])))
    return Column(np.concatenate(chunks, dtype=np.uint32, casting="unsafe"), to_arrow(np.arange(size)))


def objects_to_arrow(cells: list[Any]) -> pa.Array:
    """A column of labels, or of collections of labels, as an Arrow array."""
    if not is_collection(next((cell for cell in cells if not is_missing(cell)), None)):
        typed = _typed(cells)
        return _join([_encode_objects(typed)]).cells() if isinstance(typed, list) else typed.to_arrow()
    lengths, column = encode_rows(() if is_missing(cell) else cell for cell in cells)
    return pa.LargeListArray.from_arrays(to_arrow(offsets_of(lengths)), column.cells())


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, NaN, or pandas' NA or NaT."""
    return cell is None or (isinstance(cell, Real) and cell != cell) or type(cell).__name__ in ("NAType", "NaTType")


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


def _typed(cells: list[Any]) -> pl.Series | list[Any]:
    """Cells that are all text or all integers as a Series; others as they are."""
    if cells and isinstance(cells[0], str | Integral) and not isinstance(cells[0], bool):
        try:
            return pl.Series(cells, dtype=pl.String if isinstance(cells[0], str) else pl.Int64)
        except (TypeError, ValueError, OverflowError):
            pass
    return cells


def _encoder(cells: pl.Series | list[Any]) -> Callable[[], Any]:
    """A job for another thread. It is a single call, since each further one would wait for the GIL."""
    if isinstance(cells, list):
        return functools.partial(_encode_objects, cells)
    return functools.partial(pc.dictionary_encode, cells.to_arrow(compat_level=pl.CompatLevel.newest()))


def _as_column(coded: Column | pa.Array) -> Column:
    return coded if isinstance(coded, Column) else Column.encode(coded)


def _encode_objects(cells: list[Any]) -> Column:
    """As `Column.encode`, but the distinct values stay a list until those of all chunks are known."""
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
    return Column.join(Column(part.codes, values[start:stop]) for part, (start, stop) in zip(parts, spans, strict=True))


def _plain_number(label: Any) -> Any:
    """Any number as a Python one, and a whole one as an integer."""
    if isinstance(label, float | np.floating):
        return int(label) if label.is_integer() else float(label)
    return int(label) if isinstance(label, Integral) else label


def _one_type(labels: list[Any]) -> pa.Array:
    """Labels in a type that holds them all exactly; failing that, as text."""
    labels = [None if is_missing(label) or (isinstance(label, str) and not label) else label for label in labels]
    known = [label for label in labels if label is not None]
    if known and all(isinstance(label, bool | np.bool_) for label in known):
        return to_arrow([None if label is None else bool(label) for label in labels], pl.Boolean)
    labels = list(map(_plain_number, labels))
    known = [label for label in labels if label is not None]
    if known and all(isinstance(label, int) and -(2**63) <= label < 2**63 for label in known):
        return to_arrow(labels, pl.Int64)
    if known and all(isinstance(label, int | float) and abs(label) <= 2**53 for label in known):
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
