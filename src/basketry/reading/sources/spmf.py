"""SPMF's additions to lines of numbered items: names for the numbers, and utilities after the items."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from basketry.data.notes import Note
from basketry.engine.arrays.sets import Sets
from basketry.errors import InputError
from basketry.reading.infer.table import Table
from basketry.reading.options import ReadOptions
from basketry.reading.sources.attributes import as_lists, baskets_table
from basketry.reading.sources.csv import join_rows, split_rows
from basketry.reading.sources.text import File

_NAME = re.compile(rb"(?m)^@ITEM=(-?\d+)=(.*)")
_COMMENT = re.compile(rb"(?m)^[@#%].*\n")
#: What follows the items in `1 2:35:15 20`: the utility of the basket, then that of each item.
_UTILITIES = re.compile(rb"(?m):-?[\d.]+:[-\d.Ee ]*$")
#: In a file of sequences, the first of these ends each basket and the second each line.
_SEQUENCE_MARKS = ("-1", "-2")


def open_spmf(file: File, options: ReadOptions) -> Table:
    names: dict[str, str] = {}
    n_with_utilities = 0

    def split_blocks() -> Iterator[tuple[Sets, pa.Array]]:
        nonlocal n_with_utilities
        for block in file.blocks():
            block = block.replace(b"\r", b"\n")
            if any(mark in block for mark in b"@#%"):
                names.update((number.decode(), name.decode().strip()) for number, name in _NAME.findall(block))
                block = _COMMENT.sub(b"", block)
            block, n_found = _UTILITIES.subn(b"", block)
            n_with_utilities += n_found
            if block:
                yield split_rows(block.replace(b"\t", b" "), " ")

    rows, numbers = join_rows(split_blocks())
    if odd := [number for number in numbers if not re.fullmatch(r"(-?\d+)?", number)]:
        raise InputError(
            f'{file.name} starts as SPMF\'s format does, but "{odd[0][:80]}" is not the number of an item. '
            "To read it as plain text, name its separator with sep=."
        )
    if set(numbers).issuperset(_SEQUENCE_MARKS) and options.layout is None:
        raise InputError(
            f"{file.name} holds sequences of baskets, in SPMF's format. To mine each whole sequence as one basket, "
            'pass layout="lists".'
        )
    rows = rows.keep_elements(np.array([number not in ("", *_SEQUENCE_MARKS) for number in numbers], bool)[rows.codes])
    rows = rows.take(np.flatnonzero(rows.lengths()))
    if names:
        file.notes.append(Note(f"Named the items of {file.name} by its @ITEM lines"))
    if n_with_utilities:
        file.notes.append(Note(f"Passed over the utilities after the items of {file.name}"))
    return baskets_table(file.name, file.notes, [as_lists(rows, [names.get(number) or number for number in numbers])])
