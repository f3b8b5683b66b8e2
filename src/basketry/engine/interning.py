"""Numbering the labels in Python lists, at a fifth of the cost of a dictionary look-up for each.

This kernel alone sees Python objects. It reads them through CPython's stable interface, with the GIL held,
and runs no Python code, so nothing can change under it.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from basketry.engine.intrinsics import byte_at, word_at
from basketry.engine.jit import kernel_with_gil, signed, step, unsigned
from basketry.engine.sets import Array
from basketry.engine.tallies import ONE, ZERO, slot_of

_OBJECT = _ADDRESS = types.uintp
_list_size = types.ExternalFunction("PyList_Size", types.intp(_OBJECT))
_list_item = types.ExternalFunction("PyList_GetItem", _OBJECT(_OBJECT, types.intp))
_list_append = types.ExternalFunction("PyList_Append", types.intc(_OBJECT, _OBJECT))
_tuple_size = types.ExternalFunction("PyTuple_Size", types.intp(_OBJECT))
_tuple_item = types.ExternalFunction("PyTuple_GetItem", _OBJECT(_OBJECT, types.intp))
_as_utf8 = types.ExternalFunction("PyUnicode_AsUTF8AndSize", _ADDRESS(_OBJECT, _ADDRESS))
_as_integer = types.ExternalFunction("PyLong_AsLongLong", types.int64(_OBJECT))
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())

#: An object's type is the last field of its header.
_TYPE_OFFSET = unsigned(object.__basicsize__ - 8)

#: A label that has been seen. `size` is the bytes of a text, or one of the two values below.
_SLOT = np.dtype([("key", np.uint64), ("text", np.uint64), ("size", np.int32), ("number", np.uint32)], align=True)
_INTEGER, _OTHER = -1, -2
_FIRST_SLOTS, _MOST_SLOTS, _PROBES = 1 << 16, 1 << 21, 8
_MIXER = unsigned(0xD6E8FEB86659FD93)


class Types(NamedTuple):
    """Addresses differ from run to run, so they are arguments and not constants of the cached code."""

    of_list: int
    of_tuple: int
    of_str: int
    of_int: int


_TYPES = Types(*map(id, (list, tuple, str, int)))


class Interner:
    """Gives each cell the position of an equal object in `labels`.

    Equal labels may be in `labels` more than once: the table forgets when it is crowded or grows, and objects
    other than `str` and `int` are told apart by identity.
    """

    def __init__(self) -> None:
        self.labels: list[Any] = []
        self._slots = np.empty(0, _SLOT)

    def add(self, rows: list[Any]) -> tuple[Array, Array] | None:
        """The length of each row and the codes of all cells, or None unless each row is a list or a tuple."""
        lengths = np.empty(len(rows), np.int64)
        n_cells = _measure_rows(id(rows), _TYPES, lengths)
        if n_cells < 0:
            return None
        if len(self._slots) < min(2 * len(self.labels) + 1, _MOST_SLOTS):
            n_slots = 8 * len(self._slots) or min(2 * n_cells + 2 * _PROBES, _FIRST_SLOTS)
            self._slots = np.zeros(min(n_slots, _MOST_SLOTS), _SLOT)
        codes, size = np.empty(n_cells, np.uint32), np.empty(1, np.intp)
        if not _number_cells(id(rows), _TYPES, lengths, id(self.labels), self._slots, codes, size):
            raise RuntimeError("The baskets changed while they were being read, or memory ran out.")
        return lengths, codes


@step
def _type_of(address: np.uint64) -> int:
    return signed(word_at(address + _TYPE_OFFSET))


@step
def _row_length(row: np.uint64, known: Types) -> int:
    if _type_of(row) == known.of_list:
        return _list_size(row)
    return _tuple_size(row) if _type_of(row) == known.of_tuple else -1


@kernel_with_gil
def _measure_rows(rows: int, known: Types, lengths: Array) -> int:
    n_cells = 0
    for row in range(len(lengths)):
        lengths[row] = _row_length(_list_item(unsigned(rows), row), known)
        if lengths[row] < 0:
            return -1
        n_cells += lengths[row]
    return n_cells


@kernel_with_gil
def _number_cells(
    rows: int, known: Types, lengths: Array, labels: int, slots: Array, codes: Array, size: Array
) -> bool:
    written = ZERO
    for number in range(len(lengths)):
        row = _list_item(unsigned(rows), number)
        if _row_length(row, known) != lengths[number]:
            return False
        is_list = _type_of(row) == known.of_list
        for position in range(lengths[number]):
            cell = _list_item(row, position) if is_list else _tuple_item(row, position)
            key, text, n_bytes = _describe(cell, known, size)
            slot, is_known = _find_slot(slots, key, text, n_bytes)
            seen = slots[slot]
            if not is_known:
                if _list_append(unsigned(labels), cell):
                    _clear_error()
                    return False
                seen.key, seen.text, seen.size, seen.number = key, text, n_bytes, _list_size(unsigned(labels))
            codes[written] = seen.number - 1
            written += ONE
    return True


@step
def _describe(cell: np.uint64, known: Types, size: Array) -> tuple[np.uint64, np.uint64, int]:
    """A cell's key, the address of its text, and its size. Only for text of over 8 bytes is the key not exact."""
    if _type_of(cell) == known.of_str:
        text = _as_utf8(cell, size.ctypes.data)
        if text and size[0] < 2**31:
            return _key_of_text(text, unsigned(size[0])), text, size[0]
        _clear_error()
    elif _type_of(cell) == known.of_int:
        value = _as_integer(cell)
        if value != -1:
            return unsigned(value), ZERO, _INTEGER
        _clear_error()
    return cell, ZERO, _OTHER


@step
def _key_of_text(text: np.uint64, n_bytes: np.uint64) -> np.uint64:
    key = ZERO
    if n_bytes <= 8:
        for place in range(8):  # Past the end this reads the closing zero, which spares a branch.
            key |= byte_at(text + min(unsigned(place), n_bytes)) << unsigned(8 * place)
        return key
    for place in range(ZERO, n_bytes, unsigned(8)):
        key = (key ^ word_at(text + min(place, n_bytes - unsigned(8)))) * _MIXER
        key ^= key >> unsigned(29)
    return key


@step
def _find_slot(slots: Array, key: np.uint64, text: np.uint64, n_bytes: int) -> tuple[int, bool]:
    """The slot of a label and True, or else a slot to put it in and False."""
    home = slot_of(key, len(slots) - _PROBES)
    for slot in range(home, home + unsigned(_PROBES)):
        seen = slots[slot]
        if seen.number == 0:
            return slot, False
        if (
            seen.key == key
            and seen.size == n_bytes
            and (n_bytes <= 8 or _same_text(seen.text, text, unsigned(n_bytes)))
        ):
            return slot, True
    return home + unsigned(_PROBES - 1), False


@step
def _same_text(first: np.uint64, second: np.uint64, n_bytes: np.uint64) -> bool:
    differences = ZERO
    for place in range(ZERO, n_bytes, unsigned(8)):
        within = min(place, n_bytes - unsigned(8))
        differences |= word_at(first + within) ^ word_at(second + within)
    return differences == ZERO
