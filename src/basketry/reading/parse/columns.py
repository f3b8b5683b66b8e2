"""Columns as codes into their distinct values, so that slow work is done once a value, not once a cell.

Arrow does the work, because Polars' thread pool hangs in a forked child. Values pass between Arrow and
NumPy through `to_arrow` and `to_numpy`, because Arrow's own conversions import pandas (half a second).
"""

import contextlib
import functools
import uuid
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.arrow import arrow_view
from basketry.engine.arrays.sets import Array, offsets_of
from basketry.engine.runtime.threads import in_threads, spans
from basketry.errors import InputError

TEXT = pa.large_string()

_BINARY = (pa.binary(), pa.large_binary())
_UUID_BYTES = pa.binary(16)
#: The codes that `count_codes` takes at a time: few enough to stay in the processor's cache.
_COUNT_STEP = 1 << 18
#: `take` copies its positions at eight bytes each. So few at a time need no new pages of memory.
_TAKE_STEP = 1 << 14
#: The fewest values that a `Joiner` gathers before it merges them.
_MERGE_VALUES = 1 << 21
#: Fewer values than this are hashed at once. Of more, the first few show whether to look if all are in order.
_MANY_VALUES, _FIRST_FEW = 10_000, 100
#: Starting a thread takes about as long as writing this many codes.
_WORTH_THREADS = 1 << 18


def to_arrow(values: Array | Sequence[Any], dtype: Any = None) -> pa.Array:
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        return arrow_view(values)
    return pl.Series(values, dtype=dtype).to_arrow()


def to_numpy(values: pa.Array) -> Array:
    """Numbers or booleans, as a read-only view where none is missing. Missing numbers become NaN."""
    if values.null_count:
        return pl.Series(values).to_numpy()
    if values.type == pa.bool_():
        return np.from_dlpack(values.cast(pa.uint8())).view(bool)
    return np.from_dlpack(values)


def unchunked(column: pa.ChunkedArray) -> pa.Array:
    """The chunks as one array, with no copy where there is only one."""
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


@functools.lru_cache(typed=True)
def scalar(value: Any) -> pa.Scalar:
    return to_arrow([value])[0]


def one_value(block: bytes) -> pa.Array:
    """Some bytes as an array of one value, with no copy."""
    offsets = pa.py_buffer(np.array([0, len(block)], np.int64))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(block)])


def bytes_match(block: bytes, pattern: str) -> bool:
    """Whether a pattern occurs in some bytes. Arrow searches faster than `re`, and lets other threads run."""
    return pc.match_substring_regex(one_value(block), pattern)[0].as_py()


def is_text(values: pa.Array) -> bool:
    return values.type in (pa.string(), TEXT, pa.string_view())


def is_list(values: pa.Array) -> bool:
    return pa.types.is_nested(values.type) and hasattr(values.type, "value_type")


def decoded(values: pa.Array) -> pa.Array:
    """Plain values, in a type that all of Arrow's functions take."""
    if pa.types.is_dictionary(values.type):
        values = decoded(values.dictionary).take(values.indices)
    return values.cast(TEXT) if values.type == pa.string_view() else values


def storage(values: pa.Array) -> pa.Array:
    """Values of an extension type, such as UUIDs, as what they are stored in: Arrow's functions take only that."""
    stored = _storage_type(values.type)
    return values if stored == values.type else values.cast(stored)


def _storage_type(dtype: pa.DataType) -> pa.DataType:
    if isinstance(dtype, pa.BaseExtensionType):
        return _storage_type(dtype.storage_type)
    if isinstance(dtype, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        inner = _storage_type(dtype.value_type)
        return dtype if inner == dtype.value_type else pa.large_list(inner)
    return pa.large_binary() if dtype == pa.binary_view() else dtype


def bytes_as_text(value: bytes) -> str:
    """The text that some bytes spell in UTF-8, or else their hexadecimal digits."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return f"0x{value.hex()}"


def trimmed(values: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(values) if is_text(values) else values


def blanked(values: pa.Array, mask: Array) -> pa.Array:
    """The values, with nulls where the mask is true."""
    return pc.if_else(to_arrow(mask), pa.nulls(1, values.type)[0], values) if mask.any() else values


def whole(values: pa.Array) -> pa.Array:
    """Ids and labels in the types that results hold them in.

    Whole numbers become int64, also where NaN padding has made floats of them. Bytes and UUIDs become text.
    """
    if values.type in _BINARY or pa.types.is_fixed_size_binary(values.type):
        as_text = (lambda value: str(uuid.UUID(bytes=value))) if values.type == _UUID_BYTES else bytes_as_text
        return to_arrow([None if value is None else as_text(value) for value in values.to_pylist()], pl.String)
    if pa.types.is_floating(values.type):
        values = blanked(values, is_blank(values))
    if pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
        with contextlib.suppress(pa.ArrowInvalid):
            return values.cast(pa.int64())
    return values


def is_blank(values: pa.Array) -> Array:
    """Which values are missing, NaN, or nothing but spaces."""
    values = decoded(values)
    if is_text(values) or values.type in _BINARY:
        return ~(to_numpy(pc.binary_length(trimmed(values))) > 0)
    return to_numpy(pc.is_null(values, nan_is_null=True))


def changes(values: pa.Array) -> Array:
    """Which values differ from the one before. The first does, and so does a missing one."""
    changed = np.ones(len(values), bool)
    if len(values) > 1 and not pa.types.is_null(values.type):
        changed[1:] = to_numpy(pc.not_equal(values[1:], values[:-1]).fill_null(scalar(True)))
    return changed


def count_codes(codes: Array, size: int) -> Array:
    """How often each code occurs. In steps, because `bincount` copies its input at eight bytes a code."""
    step = max(_COUNT_STEP, size)
    counts = np.zeros(size, np.int64)
    for start in range(0, len(codes), step):
        counts += np.bincount(codes[start : start + step], minlength=size)
    return counts


def commonest(groups: Array, counts: Array, values: pa.Array, n_groups: int) -> Array:
    """For each group, the position of its value with the highest count, or -1. The least value wins a tie."""
    order = np.lexsort((to_numpy(pc.rank(values)), -counts, groups))
    winners = order[changes(to_arrow(groups[order]))]
    positions = np.full(n_groups, -1)
    positions[groups[winners]] = winners
    return positions


class Column(NamedTuple):
    """Cell `i` holds `values[codes[i]]`. A missing cell is a code for a null value."""

    codes: Array  # unsigned; narrow where there are few values
    values: pa.Array

    @classmethod
    def plain(cls, cells: pa.Array) -> "Column":
        """A code for each cell, with no search for equal ones."""
        return cls(np.arange(len(cells), dtype=np.uint32), decoded(cells))

    @classmethod
    def encode(cls, cells: pa.Array) -> "Column":
        """A code for each distinct value."""
        if pa.types.is_null(cells.type):
            return cls(np.zeros(len(cells), np.uint32), pa.nulls(1))
        if pa.types.is_nested(cells.type):
            raise InputError(f"A column holds {cells.type} where single values belong.")
        if not pa.types.is_dictionary(cells.type):
            cells = pc.dictionary_encode(cells)
        indices, values = cells.indices, cells.dictionary
        if is_text(values):
            values = values.cast(TEXT)
        if indices.null_count:
            indices = indices.cast(pa.int64()).fill_null(scalar(len(values)))
            values = pa.concat_arrays([values, pa.nulls(1, values.type)])
        return cls(to_numpy(indices).astype(np.min_scalar_type(len(values))), values)

    @classmethod
    def join(cls, parts: Iterable["Column"]) -> "Column":
        joiner = Joiner()
        for part in parts:
            joiner.add(part)
        return joiner.finish()

    @classmethod
    def zip(cls, columns: Sequence["Column"]) -> "Column":
        """A code for each distinct combination of cells, with a null value where any of them is blank."""
        combined = columns[0]
        for column in columns[1:]:
            pairs = combined.codes.astype(np.uint64) * np.uint64(len(column.values)) + column.codes
            combined = cls.encode(blanked(to_arrow(pairs), combined.blanks() | column.blanks()))
        return combined

    def take(self, rows: Array) -> "Column":
        return Column(self.codes[rows], self.values)

    def compact(self) -> "Column":
        """The same cells, without the values that none of them holds."""
        used = count_codes(self.codes, len(self.values)) > 0
        if used.all():
            return self
        return Column((np.cumsum(used) - 1).astype(self.codes.dtype)[self.codes], self.values.filter(to_arrow(used)))

    def cells(self) -> pa.Array:
        return self.values.take(to_arrow(self.codes))

    def blanks(self) -> Array:
        blank = is_blank(self.values)
        if np.count_nonzero(blank) == 1:  # Comparing is ten times as quick as looking up.
            return self.codes == int(blank.argmax())
        return blank[self.codes] if blank.any() else np.zeros(len(self.codes), bool)

    def known_codes(self) -> Array:
        """The codes as int64, with -1 for blank cells."""
        return np.where(self.blanks(), -1, self.codes.astype(np.int64))


class Joiner:
    """Lays parts of a column end to end, with one code for each distinct value."""

    def __init__(self, n_threads: int = 1) -> None:
        self._n_threads = n_threads
        self._values = pa.nulls(0)
        self._codes: list[Array] = []
        self._waiting: list[Column] = []
        self._n_waiting = 0

    def add(self, part: Column) -> None:
        self._waiting.append(part)
        self._n_waiting += len(part.values)
        # Merging goes over the known values again, so it waits until the new ones outnumber them.
        if self._n_waiting > max(_MERGE_VALUES, 2 * len(self._values)):
            self._codes += [new_codes.take(codes) for new_codes, codes in self._merge()]

    def finish(self, dtype: Any = None) -> Column:
        """The whole column. Its codes are of the given type, or else a narrow one."""
        waiting, done, self._codes = self._merge(), self._codes, []
        places = offsets_of(np.array([*map(len, done), *(len(codes) for _, codes in waiting)], np.int64))
        joined = np.empty(places[-1], dtype or np.min_scalar_type(len(self._values)))

        def write(number: int) -> None:
            target = joined[places[number] : places[number + 1]]
            if number < len(done):
                target[:] = done[number]
            else:
                new_codes, codes = waiting[number - len(done)]
                narrow = new_codes.astype(joined.dtype)
                for start, stop in spans(len(codes), _TAKE_STEP):
                    narrow.take(codes[start:stop], out=target[start:stop], mode="clip")

        in_threads(write, range(len(places) - 1), self._n_threads if len(joined) > _WORTH_THREADS else 1)
        return Column(joined, self._values)

    def _merge(self) -> list[tuple[Array, Array]]:
        """Add the waiting values to the known ones. Returns each part's new codes by value, and its codes."""
        waiting, self._waiting, self._n_waiting = self._waiting, [], 0
        if not waiting:
            return []
        merged = _distinct(concat([self._values, *(part.values for part in waiting)]))
        known, *new_codes = np.split(
            merged.codes, np.cumsum([len(self._values), *(len(part.values) for part in waiting[:-1])])
        )
        if not np.array_equal(known, np.arange(len(known))):
            self._codes[:] = [known[codes] for codes in self._codes]
        self._values = merged.values
        return [(own, part.codes) for own, part in zip(new_codes, waiting, strict=True)]


def concat(parts: Sequence[pa.Array]) -> pa.Array:
    """Arrays end to end, in a type that holds them all."""
    if len(filled := [part for part in parts if len(part)]) == 1:
        return filled[0]
    typed = [part for part in parts if part.null_count < len(part)]
    schemas = [pa.schema({"values": TEXT if is_text(part) else part.type}) for part in typed or parts]
    try:
        common = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
        return pa.concat_arrays(
            [part.cast(common) if part.null_count < len(part) else pa.nulls(len(part), common) for part in parts]
        )
    except pa.ArrowException:
        types = " and ".join(sorted({str(schema.field(0).type) for schema in schemas}))
        raise InputError(f"Values that belong together have different types: {types}. Give them one.") from None


def _distinct(values: pa.Array) -> Column:
    """Order ids mostly come in order, and then a comparison with each neighbour spares a large hash table."""
    if len(values) < _MANY_VALUES or values.null_count or not (_ascends(values[:_FIRST_FEW]) and _ascends(values)):
        return Column.encode(values)
    is_new = changes(values)
    return Column(np.cumsum(is_new, dtype=np.uint32) - 1, values.filter(to_arrow(is_new)))


def _ascends(values: pa.Array) -> bool:
    """Whether no value is less than the one before. Shorter text counts as less, so that "9" < "10"."""
    in_order = to_numpy(pc.less_equal(values[:-1], values[1:]))
    if is_text(values):
        growth = np.diff(to_numpy(pc.binary_length(values)))
        in_order = (growth > 0) | ((growth == 0) & in_order)
    return bool(in_order.all())
