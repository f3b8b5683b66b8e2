"""Orange's formats: .basket files, and tables with three lines of header."""

import csv
import io
import itertools
import re
from typing import Any

import numpy as np
import polars as pl

from basketry._util.display import listed
from basketry.data.notes import Note
from basketry.engine.arrays.sets import Sets
from basketry.errors import InputError
from basketry.reading.infer.table import SAMPLE_ROWS, Table
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import Column, to_arrow
from basketry.reading.sources.attributes import (
    Attribute,
    AttributeTable,
    as_lists,
    baskets_table,
    counted_item,
    in_declared_layout,
)
from basketry.reading.sources.csv import find_separator, join_rows, split_rows, with_escapes
from basketry.reading.sources.quotes import checked_blocks
from basketry.reading.sources.text import File

#: The words of the second line of a header. Any other cell there lists the values of a nominal attribute.
_KINDS: dict[str, Any] = {
    **dict.fromkeys(["d", "discrete", ""], "nominal"),
    **dict.fromkeys(["c", "continuous"], "numeric"),
    **dict.fromkeys(["s", "string", "text", "t", "time"], "text"),
    "basket": "basket",
}
#: A cell of the third line.
_FLAGS = re.compile(r"\s*((class|meta|weight|ignore|[cmwi]|\S+=(\\ |\S)*)(\s+|$))*")
_HEADER_ROWS = 3
#: The share of cells that must hold a listed value, under a header with no other sign and with one.
_SHARES_THAT_FIT = (0.9, 0.5)
_MISSING = ("", "?", "~")


def open_basket(file: File, options: ReadOptions) -> Table:
    """A line for each basket, where an item may have an amount: `tea, jam=2`."""
    sep = options.sep or _separator(file)
    rows, cells = _read_rows(with_escapes(file, options), sep)
    return baskets_table(file.name, file.notes, [as_lists(rows, list(map(counted_item, cells)))])


def open_tab(file: File, options: ReadOptions) -> Table | None:
    """A table under a line of names, a line of types and a line of flags; None for a file with no such header."""
    text = io.StringIO(file.start.decode(), newline="")
    lines = list(itertools.islice(text, SAMPLE_ROWS))
    sep = options.sep or next((sep for sep in "\t,;" if sep in lines[0]), "\t")
    reader = csv.reader(lines, delimiter=sep)
    try:
        header = list(itertools.zip_longest(*itertools.islice(reader, _HEADER_ROWS), fillvalue=""))
        n_header_bytes = len("".join(lines[: reader.line_num]).encode())
        body = list(reader)
    except csv.Error:
        return None
    if not (header and body and all(_FLAGS.fullmatch(flags) for _, _, flags in header)):
        return None
    attributes = [_attribute(*(cell.strip() for cell in column)) for column in header]
    if not _is_header(header, attributes, body):
        return None

    rows, cells = _read_rows(file, sep, n_header_bytes)
    values = to_arrow([None if cell.strip() in _MISSING else cell.strip() for cell in cells], pl.String)
    written, owners = Column(rows.codes, values), rows.owners()
    positions = np.arange(len(owners)) - rows.offsets[owners]
    is_filled = ~written.blanks()
    if (positions[is_filled] >= len(attributes)).any():
        raise InputError(f"{file.name} has a row with more cells than its {len(attributes):,} attributes.")
    is_used = np.array([not {"i", "ignore"} & set(flags.split()) for _, _, flags in header])
    if ignored := [attribute.name for attribute in itertools.compress(attributes, ~is_used)]:
        file.notes.append(Note(f"Passed over {listed(ignored, 5)}, which the header of {file.name} says to ignore"))
    if not is_used.any():
        raise InputError(f"The header of {file.name} says to ignore every attribute.")
    kept = is_filled & is_used.take(positions, mode="clip")
    rows = Sets.from_lengths(np.bincount(owners[kept], minlength=rows.size), (np.cumsum(is_used) - 1)[positions[kept]])
    table = AttributeTable(file, list(itertools.compress(attributes, is_used)), rows, written.take(kept))
    weights = [name.strip() for name, _, flags in header if {"w", "weight"} & set(flags.split())]
    if weights and options.weight is None:
        options.weight = weights[0]
    return in_declared_layout(table, options)


def _is_header(header: list[tuple[str, ...]], attributes: list[Attribute], body: list[list[str]]) -> bool:
    """Whether three rows declare attributes. They could also be plain rows, of which the third is blank.

    Rows that hold the listed values bear a header out. The plainer its other signs, the fewer of them need to.
    """
    has_type_word = any(kind.strip() in _KINDS for _, kind, _ in header if kind.strip())
    has_flag = any(flags.strip() for _, _, flags in header)
    lists = [attribute.values for attribute in attributes if attribute.values]
    if not (has_type_word or lists):
        return False
    fits = [
        cell.strip() in attribute.values
        for row in body
        for attribute, cell in zip(attributes, row, strict=False)
        if attribute.values and cell.strip() not in _MISSING
    ]
    n_signs = has_type_word + has_flag + all(len(values) > 1 for values in lists)
    return n_signs >= len(_SHARES_THAT_FIT) or sum(fits) >= _SHARES_THAT_FIT[n_signs] * len(fits)


def _attribute(name: str, kind: str, flags: str) -> Attribute:
    """A meta attribute or a weight describes its row and is no item, so it is taken for text. Strings are meta."""
    if kind != "basket" and ({"m", "meta", "w", "weight"} & set(flags.split()) or kind in ("s", "string", "text")):
        return Attribute(name, "text", is_meta=True)
    if kind in _KINDS:
        return Attribute(name, _KINDS[kind])
    return Attribute(name, "nominal", [value.replace("\\ ", " ") for value in re.split(r"(?<!\\) +", kind)])


def _separator(file: File) -> str:
    """Orange uses commas, but other programs also call their lists .basket."""
    lines = file.start.decode().splitlines(keepends=True)[:SAMPLE_ROWS]
    return "," if any("," in line for line in lines) else find_separator(lines, file)


def _read_rows(file: File, sep: str, skip: int = 0) -> tuple[Sets, list[str]]:
    """The rows after `skip` bytes, without the blank ones."""
    rows, cells = join_rows(split_rows(block, sep) for block in checked_blocks(file, sep, skip))
    is_filled = np.array([bool(cell.strip()) for cell in cells], bool)
    return rows.take(np.flatnonzero(rows.count_elements(is_filled[rows.codes]))), cells
