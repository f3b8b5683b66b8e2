"""SPMF's additions to lines of numbered items: names for the numbers, and utilities or a time after the items."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from basketry._util.display import counted, listed
from basketry.data.attributes import Deferred
from basketry.data.catalogue import tidy_key
from basketry.data.notes import Note
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import InputError
from basketry.reading.infer.table import Table
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import is_blank, to_arrow, to_numpy
from basketry.reading.parse.dates import UNIX_SECONDS
from basketry.reading.sources.attributes import as_lists, baskets_table
from basketry.reading.sources.csv import join_rows, split_rows
from basketry.reading.sources.text import File

_NAME = re.compile(rb"(?m)^@ITEM=(-?\d+)=(.*)")
_COMMENT = re.compile(rb"(?m)^[@#%].*\n")
#: What follows the items in `1 2:35:15 20`: the utility of the basket, then that of each item.
_UTILITIES = re.compile(rb"(?m):-?[\d.]+:([-\d.Ee ]*)$")
#: The time at the end of `1 2|7`, or of `1 2:35:15 20:7` once its last colon is a bar.
_TIME = re.compile(rb"(?m)\| *(\d{1,18}) *$")
_TIME_AFTER_UTILITIES = re.compile(rb"(?m)(:-?[\d.]+:[-\d.Ee ]*+):(?=\d+ *$)")
_THREE_COLONS = re.compile(rb"\s*+(?:[^:\n]*+:){3}")
#: In a file of sequences, the first of these ends each basket and the second each line.
_SEQUENCE_MARKS = ("-1", "-2")


def open_spmf(file: File, options: ReadOptions) -> Table:
    named: set[tuple[bytes, bytes]] = set()
    times: list[int] = []
    utilities: list[bytes] = []  # of each block, with a line for each basket that has some

    def split_blocks() -> Iterator[tuple[Sets, pa.Array]]:
        for block in file.blocks():
            block = block.replace(b"\r", b"\n")
            if any(mark in block for mark in b"@#%"):
                named.update((number, name.strip()) for number, name in _NAME.findall(block))
                block = _COMMENT.sub(b"", block)
            if _THREE_COLONS.match(block):
                block = _TIME_AFTER_UTILITIES.sub(rb"\1|", block)
            if b"|" in block:
                times.extend(map(int, _TIME.findall(block)))
                block = _TIME.sub(b"", block)
            if len(parts := _UTILITIES.split(block)) > 1:
                block = b"".join(parts[::2])
                utilities.append(b"\n".join([*parts[1::2], b""]))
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
            f"{file.name} holds sequences of baskets, in SPMF's format. Give it to mine_sequences, or to the "
            'command "sequences". To mine each whole sequence as one basket, pass layout="lists".'
        )
    rows = rows.keep_elements(np.array([number not in ("", *_SEQUENCE_MARKS) for number in numbers], bool)[rows.codes])
    rows = rows.take(np.flatnonzero(rows.lengths()))
    items = as_lists(rows, _labels(numbers, named, file) if named else numbers)
    if len(times) == rows.size > 0 and UNIX_SECONDS[0] < min(times) <= max(times) < UNIX_SECONDS[1]:
        table = baskets_table(file.name, file.notes, [items, to_arrow(times)], ["timestamp"])
    else:
        table = baskets_table(file.name, file.notes, [items])
        if times:
            file.notes.append(Note(f"Passed over the timestamps after the items of {file.name}"))
    if utilities:
        file.notes.append(Note(f"Took the utilities after the items of {file.name} for their amounts"))
        table.amounts = Deferred(_amounts, utilities, rows.lengths(), file.name)
    return table


def _amounts(utilities: list[bytes], n_items: Array, name: str) -> Array:
    """The utility of each item of each basket."""
    parts, lengths = [], []
    for block in utilities:
        rows, cells = split_rows(block, " ")
        is_number = ~is_blank(cells)
        numbers = np.zeros(len(cells))
        try:
            numbers[is_number] = to_numpy(cells.filter(to_arrow(is_number)).cast(pa.float64()))
        except pa.ArrowInvalid as error:
            raise InputError(f"A utility in {name} is no number: {error}.") from None
        rows = rows.keep_elements(is_number[rows.codes])
        parts.append(numbers[rows.codes])
        lengths.append(rows.lengths()[rows.lengths() > 0])
    n_utilities = np.concatenate(lengths)
    if len(n_utilities) != len(n_items):
        raise InputError(f"{name} has {counted(len(n_items), 'basket')}, but utilities for {len(n_utilities):,}.")
    if len(odd := np.flatnonzero(n_utilities != n_items)):
        raise InputError(
            f"Basket {odd[0] + 1:,} of {name} has {counted(int(n_items[odd[0]]), 'item')}, "
            f"but utilities for {n_utilities[odd[0]]:,}."
        )
    return np.concatenate(parts)


def _labels(numbers: list[str], named: set[tuple[bytes, bytes]], file: File) -> list[str]:
    """The name of each number. Numbers that share a name stay different items, and have the number added to it."""
    names: dict[str, str] = {}
    for number, name in sorted((number.decode(), name.decode()) for number, name in named if name):
        if names.setdefault(number, name) != name:
            raise InputError(
                f"{file.name} gives item {number} two names: {listed([names[number], name])}. "
                "If it was joined from files that number their items differently, pass those files."
            )
    file.notes.append(Note(f"Named the items of {file.name} by its @ITEM lines"))
    labels = {number: names.get(number, number) for number in numbers}
    extended: set[str] = set()
    while shared := [number for number in _sharing_a_label(labels) if number in names]:
        labels |= {number: f"{labels[number]} ({number})" for number in shared}
        extended.update(shared)
    if extended:
        file.notes.append(Note(f"Added the number to the name of {counted(len(extended), 'item')} that shared one"))
    return [labels[number] for number in numbers]


def _sharing_a_label(labels: dict[str, str]) -> list[str]:
    uses = Counter(map(tidy_key, labels.values()))
    return [number for number, label in labels.items() if uses[tidy_key(label)] > 1]
