"""Python objects as columns. This is the only place that handles an object for each cell."""

import contextlib
import datetime
import itertools
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from basketry.data.catalogue import is_missing
from basketry.engine.arrays.interning import intern
from basketry.engine.arrays.recoding import recode
from basketry.engine.arrays.sets import Sets
from basketry.errors import InputError
from basketry.reading.parse.columns import Column, bytes_as_text, to_arrow

# An iterator's rows are taken this many at a time, so that their objects need not all be alive at once.
_CHUNK_ROWS = 1 << 16
#: A float holds every whole number up to this one exactly.
EXACT_FLOATS = 2**53


def encode_rows(rows: Iterable[Any]) -> tuple[Sets, pa.Array]:
    """Rows as runs of positions in an array of distinct labels."""
    runs, labels = number_rows(rows)
    distinct = Column.encode(_labels_to_arrow(labels))
    if len(distinct.values) < len(labels) or distinct.values.null_count:
        runs = Sets(runs.offsets, distinct.codes.astype(np.uint32)[runs.codes])
    return runs, distinct.values


def number_rows(rows: Iterable[Any]) -> tuple[Sets, list[Any]]:
    """Rows of any objects as runs of positions in a list of them, which may hold equal ones."""
    if type(rows) is list and (numbered := intern(rows)):
        return numbered
    # An iterator may reuse or invalidate a row when it makes the next, as `itertools.groupby` does.
    stream, parts, labels = map(_as_list, rows), [Sets.from_lengths(np.empty(0, np.int64), np.empty(0))], list[Any]()
    while (chunk := list(itertools.islice(stream, _CHUNK_ROWS))) and (part := intern(chunk)):
        parts.append(Sets(part[0].offsets, part[0].codes + len(labels)))
        labels += part[1]
    return Sets.concat(parts), labels


def objects_to_arrow(cells: list[Any]) -> pa.Array:
    """A column of labels, or of collections of labels, as an Arrow array."""
    if not is_collection(next((cell for cell in cells if not is_missing(cell)), None)):
        return _labels_to_arrow(cells)
    runs, labels = encode_rows(() if is_missing(cell) else cell for cell in cells)
    return pa.LargeListArray.from_arrays(to_arrow(runs.offsets), Column(runs.codes, labels).cells())


def is_collection(cell: Any) -> bool:
    return isinstance(cell, Iterable) and not isinstance(cell, str | bytes | Mapping)


def _as_list(row: Any) -> list[Any]:
    if type(row) in (list, tuple, set, frozenset) or is_collection(row):
        return row.tolist() if isinstance(row, np.ndarray) else list(row)
    example = "Split text into items first" if isinstance(row, str) else "Put each basket in a list"
    raise InputError(
        f"Each basket must be a collection of items, but one is the {type(row).__name__} {row!r:.60}. "
        f'{example}, as in [["tea", "jam"], ["tea"]].'
    )


def _labels_to_arrow(cells: list[Any]) -> pa.Array:
    """Cells that are all text or all integers convert at once; of others, each distinct one is looked at."""
    if cells and isinstance(cells[0], str | Integral) and not isinstance(cells[0], bool):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            return to_arrow(cells, pl.String if isinstance(cells[0], str) else pl.Int64)
    try:
        codes = dict(zip(dict.fromkeys(cells), itertools.count()))
    except TypeError as error:
        raise InputError(f"An item must be a single label, such as text or a number ({error}).") from None
    return Column(np.fromiter(map(codes.__getitem__, cells), np.uint32, len(cells)), _one_type(list(codes))).cells()


def _plain_number(label: Any) -> Any:
    """Any number as a Python one, and a whole one as an integer."""
    if isinstance(label, float | np.floating):
        return int(label) if label.is_integer() else float(label)
    return int(label) if isinstance(label, Integral) else label


def without_point(number: str) -> str:
    """1.125 as 1125e-3, which is parsed as the same number whichever decimal mark the text beside it has."""
    sign, digits, exponent = Decimal(number).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def _from_decimal(number: Decimal) -> int | float | None:
    if number.is_nan():
        return None
    return int(number) if number.is_finite() and number == number.to_integral_value() else float(number)


def _as_text(label: Any) -> str:
    return bytes_as_text(label) if isinstance(label, bytes) else str(label)


def _one_type(labels: list[Any]) -> pa.Array:
    """Labels in a type that holds them all exactly; failing that, as text."""
    labels = [
        None if is_missing(label) or (isinstance(label, str | bytes) and not label) else label for label in labels
    ]
    known = [label for label in labels if label is not None]
    if 0 < len(nested := [label for label in known if isinstance(label, tuple | frozenset)]) < len(known):
        raise InputError(
            f"An item must be a single label, such as text or a number, but {nested[0]!r:.60} is among such labels. "
            'A basket with an id is a pair, as in ("o1", ["tea", "jam"]), and then all must be.'
        )
    if known and all(isinstance(label, bool | np.bool_) for label in known):
        return to_arrow([None if label is None else bool(label) for label in labels], pl.Boolean)
    if all(isinstance(label, Decimal | Real) for label in known):  # Databases give prices as decimals.
        labels = [_from_decimal(label) if isinstance(label, Decimal) else label for label in labels]
    labels = list(map(_plain_number, labels))
    known = [label for label in labels if label is not None]
    if known and all(isinstance(label, int) and -(2**63) <= label < 2**63 for label in known):
        return to_arrow(labels, pl.Int64)
    if known and all(isinstance(label, int | float) and abs(label) <= EXACT_FLOATS for label in known):
        return to_arrow([None if label is None else float(label) for label in labels], pl.Float64)
    if known and all(type(label) is datetime.date for label in known):
        return to_arrow(labels, pl.Date)
    by_text: dict[str, Any] = {}
    for label in known:
        if (other := by_text.setdefault(_as_text(label), label)) != label:
            raise InputError(
                f"The labels {other!r} and {label!r} look alike but differ in type. "
                "Convert all labels to one type, say with str()."
            )
    try:
        return to_arrow([None if label is None else _as_text(label) for label in labels], pl.String)
    except UnicodeEncodeError as error:
        raise InputError(f"The label {error.object!a} is not valid Unicode text.") from None


def in_columns(runs: Sets, labels: list[Any], column_of: dict[Any, int]) -> Sets:
    """The rows of `number_rows` as sets of the codes that `column_of` gives their labels."""
    return recode(runs, np.array([column_of[label] for label in labels], np.uint32), len(column_of))[0]
