"""Weka's ARFF files, with dense or sparse rows."""

import itertools
import re
from collections.abc import Iterator

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.arrays.sets import Sets
from basketry.errors import InputError
from basketry.reading.infer.table import Table
from basketry.reading.options import ReadOptions
from basketry.reading.parse.cells import STRING_LITERAL
from basketry.reading.parse.columns import TEXT, Column, to_arrow, to_numpy
from basketry.reading.sources.attributes import Attribute, AttributeTable, in_declared_layout
from basketry.reading.sources.csv import join_rows
from basketry.reading.sources.text import File

_COMMENT = rf"({STRING_LITERAL})|%.*"
#: A value up to its comma. In a sparse row, the position of its attribute comes first.
_CELL = rf"(?:\s*\{{?\s*(?:\d+\s+)?(?:{STRING_LITERAL}))?[^,]*"
#: A value as Weka reads it: any run of spaces and commas ends it.
_WORD = rf"(?:{STRING_LITERAL}|[^\s,]+)"
_ATTRIBUTE = re.compile(rf"@attribute\s+({STRING_LITERAL}|[^\s{{]+)\s*(\{{.*\}}|[a-z]+)(.*)", re.IGNORECASE)
_DATA_MARK = re.compile(rb"(?im)(?:^|\r)[ \t]*@data\b")
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "text"}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
#: Characters that no text holds: one stands between cells, and the other starts each cell of a sparse row.
_BETWEEN, _SPARSE = "\x1f", "\x1e"
#: In place of a position: a cell of a dense row, the inside of {}, and a cell of a sparse row that has no position.
_UNSTATED, _EMPTY_ROW, _INVALID = -1, -2, -3


def open_arff(file: File, options: ReadOptions) -> Table:
    """Values are parted by commas, as most programs write them; failing that, by Weka's own rule."""
    try:
        table, is_sparse = _read(file, by_spaces=False)
    except InputError:
        table, is_sparse = _read(file, by_spaces=True)
    return in_declared_layout(table, options, is_sparse=is_sparse)


def _read(file: File, *, by_spaces: bool) -> tuple[AttributeTable, bool]:
    """The table, and whether it has sparse rows."""
    attributes, blocks = _read_header(file, by_spaces)
    rows, cells = join_rows(_split_block(block, by_spaces) for block in blocks)
    places, texts = zip(*map(_place_and_text, cells), strict=True) if cells else ((), ())
    stated = np.array(places, np.int64)[rows.codes]
    owners, lengths = rows.owners(), rows.lengths()
    is_dense = stated[rows.offsets[:-1]] == _UNSTATED
    positions = np.where(is_dense[owners], np.arange(len(owners)) - rows.offsets[owners], stated)
    is_wrong = is_dense & (lengths != len(attributes))
    is_wrong[owners[(positions >= len(attributes)) | (stated == _INVALID)]] = True
    if is_wrong.any():
        raise InputError(
            f"Row {is_wrong.argmax() + 1:,} of the data in {file.name} does not fit its {len(attributes):,} "
            "attributes. A row has a value for each of them, or pairs of a position and a value in braces."
        )
    is_cell = stated != _EMPTY_ROW
    written = Column(rows.codes[is_cell], to_arrow(texts, pl.String))
    rows = Sets.from_lengths(np.bincount(owners[is_cell], minlength=rows.size), positions[is_cell])
    # Weka leaves out an attribute's first value. But a file that writes the only value, as in {0 t, 3 t}, leaves
    # out what is absent.
    has_one_value = np.array([len(attribute.values) == 1 for attribute in attributes])
    if (has_one_value[rows.codes] & ~written.blanks()).any():
        for attribute in itertools.compress(attributes, has_one_value):
            attribute.omitted = None
    return AttributeTable(file, attributes, rows, written), not is_dense.all()


def _read_header(file: File, by_spaces: bool) -> tuple[list[Attribute], Iterator[bytes]]:
    """The attributes, and the blocks of text after `@data`."""
    attributes = []
    blocks = file.blocks()
    for block in blocks:
        header, *data = _DATA_MARK.split(block, maxsplit=1)
        lines = (re.sub(_COMMENT, r"\1", line.decode()).strip() for line in header.splitlines())
        attributes += [_attribute(line, file, by_spaces) for line in lines if line.lower().startswith("@attribute")]
        if data and attributes:
            return attributes, itertools.chain(data, blocks)
    raise InputError(f"Cannot read {file.name} as ARFF: it needs @attribute lines and then a @data line.")


def _attribute(line: str, file: File, by_spaces: bool) -> Attribute:
    parts = _ATTRIBUTE.fullmatch(line)
    if parts and parts[2].startswith("{"):
        values = [_unquoted(cell) for cell in re.findall(_WORD if by_spaces else _CELL, parts[2][1:-1]) if cell.strip()]
        known = [value for value in values if value is not None]
        return Attribute(_unquoted(parts[1]) or "?", "nominal", known, omitted=values[0] if values else None)
    if parts and parts[2].lower() == "date":
        return Attribute(_unquoted(parts[1]) or "?", "date", date_format=_unquoted(parts[3]))
    if parts and (kind := _KINDS.get(parts[2].lower())):
        name = _unquoted(parts[1]) or "?"
        return Attribute(name, "numeric", omitted="0") if kind == "numeric" else Attribute(name, "text")
    raise InputError(f'{file.name} has an attribute that is not nominal, numeric, string or date: "{line}".')


def _split_block(block: bytes, by_spaces: bool) -> tuple[Sets, pa.Array]:
    """The rows of a block, as positions among their cells as written."""
    lines = to_arrow([line.decode() for line in block.splitlines()], pl.String)
    if b"%" in block:
        lines = pc.replace_substring_regex(lines, _COMMENT, r"\1")
    lines = pc.utf8_trim_whitespace(lines)
    lines = lines.filter(to_arrow(to_numpy(pc.binary_length(lines)) > 0))
    is_sparse = pc.starts_with(lines, "{")
    lines = pc.if_else(is_sparse, pc.utf8_trim(lines, "{}"), lines)
    sep = "\t" if b"," not in block and b"{" not in block else ","
    if by_spaces:
        dense = pc.replace_substring_regex(lines, rf"[\s,]*({_WORD})[\s,]*", rf"\1{_BETWEEN}")
        sparse = pc.replace_substring_regex(lines, rf"[\s,]*({_WORD})[\s,]*({_WORD})?[\s,]*", rf"\1 \2{_BETWEEN}")
        lines, sep = pc.utf8_rtrim(pc.if_else(is_sparse, sparse, dense), _BETWEEN), _BETWEEN
    elif b"'" in block or b'"' in block:
        lines, sep = pc.replace_substring_regex(lines, f"({_CELL}){sep}".replace(",", sep), rf"\1{_BETWEEN}"), _BETWEEN
    lists = pc.split_pattern(lines, sep)
    codes, values = Column.encode(lists.flatten())
    lengths = to_numpy(pc.list_value_length(lists))
    if (in_sparse_row := np.repeat(to_numpy(is_sparse), lengths)).any():
        marked = to_arrow([_SPARSE + value for value in values.to_pylist()], pl.String)
        codes, values = Column(codes + in_sparse_row * len(values), pa.concat_arrays([values, marked])).compact()
    return Sets.from_lengths(lengths, codes), values.cast(TEXT)


def _place_and_text(cell: str) -> tuple[int, str | None]:
    """The position of the attribute that a cell names, or one of the marks above, and the cell's value."""
    if not cell.startswith(_SPARSE):
        return _UNSTATED, _unquoted(cell)
    if parts := re.fullmatch(r"\s*([0-9]{1,9})\s+(.+)", cell[1:]):
        return int(parts[1]), _unquoted(parts[2])
    return _INVALID if cell[1:].strip() else _EMPTY_ROW, None


def _unquoted(cell: str) -> str | None:
    """The text of a name or a value; None for a missing value."""
    cell = cell.strip()
    if cell.startswith(("'", '"')) and re.fullmatch(STRING_LITERAL, cell):
        return re.sub(r"\\(.)", lambda pair: _ESCAPES.get(pair[1], pair[1]), cell[1:-1])
    return None if cell in ("?", "") else cell
