"""Choosing the reader that suits a source: files, a frame, a matrix or Python collections."""

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from basketry._util.display import listed
from basketry.data.attributes import Deferred
from basketry.data.basket_data import BasketData, noted, notes_of
from basketry.data.baskets import Baskets, data_of
from basketry.data.notes import Note, Option
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError, SettingError
from basketry.reading.build.assemble import RawBaskets, finish, narrow
from basketry.reading.build.batches import check_alike
from basketry.reading.build.order_lines import read_lines
from basketry.reading.build.product_table import ProductTable
from basketry.reading.build.rows import given_weights, read_matrix, read_rows
from basketry.reading.infer.column_names import are_positions
from basketry.reading.infer.layout import infer_schema
from basketry.reading.infer.samples import could_be_lines
from basketry.reading.infer.table import SAMPLE_ROWS, Table
from basketry.reading.infer.whole_table import padding
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import is_text, to_arrow
from basketry.reading.parse.objects import encode_rows
from basketry.reading.sources.files import are_files, open_files
from basketry.reading.sources.frames import (
    has_names,
    is_a,
    is_cursor,
    is_frame,
    is_record,
    onehot_matrix,
    open_cursor,
    open_frame,
    open_frames,
    open_records,
)
from basketry.reading.sources.pairs import holds_a_basket, open_pairs
from basketry.reading.sources.parquet import check_ids_across_partitions

#: Python rows get a note that they may be order lines if there are this many, all of one of these lengths.
_FEWEST_LINES, _LINE_LENGTHS = 4, range(2, 13)
#: The options that also apply to baskets that have been read already.
_LATE_OPTIONS = ("products", "product_table", "level", "exclude", "max_size", "needs", "n_threads")


def read_source(source: Any, options: ReadOptions) -> BasketData:
    """Read any source that `read` takes."""
    if options.products is not None:
        products = _open_products(options)
        options.product_table = ProductTable.taking_options(products, options)
        return noted(_read(source, options), *products.notes)
    return _read(source, options)


def _read(source: Any, options: ReadOptions) -> BasketData:
    if isinstance(source, Baskets):
        source = data_of(source)
    if isinstance(source, BasketData):
        given = [name for name, value in vars(options).items() if value is not None and value is not False]
        # `bins` and `missing` come first, since they also set `layout`.
        if late := [name for name in ("bins", "missing", *given) if name in given and name not in _LATE_OPTIONS]:
            raise SettingError(f"These baskets have been read already, so {late[0]}= cannot apply to them.")
        return narrow(source, options)
    is_array = is_a(source, "numpy", "ndarray") and source.ndim == 2
    if options.needs == "table" and (are_files(source) or is_frame(source) or is_cursor(source) or is_array):
        options.layout = options.layout or "table"
    if isinstance(source, Table):
        return _read_tables([source], options)
    if are_files(source):
        baskets = _read_files(source, options)
        if not baskets.sets.size and options.max_size is None:
            raise InputError(
                " ".join([f"{baskets.source} holds no baskets.", *(note.text() for note in notes_of(baskets))])
            )
        return baskets
    if options.layout in (None, "onehot") and not options.all_columns() and (matrix := onehot_matrix(source)):
        return finish(read_matrix(*matrix, options), "the matrix", options)
    if is_a(source, "scipy.sparse", "spmatrix", "sparray"):
        raise SettingError("A sparse matrix is one-hot: a row for each basket, and a column for each item.")
    if table := open_frame(source):
        return _read_tables([table], options)
    if is_cursor(source):
        return _read_tables([open_cursor(source)], options)
    return _read_objects(source, options)


def _open_products(options: ReadOptions) -> Table:
    source, own = options.products, options.blank()
    own.layout, own.encoding = "table", options.encoding  # This layout expects a header.
    if is_a(source, "pandas", "DataFrame", "Series") and not (any(source.index.names) or are_positions(source.index)):
        source = source.reset_index()  # An index with no name may still hold the items.
    if are_files(source):
        tables = open_files(source, own)
    elif isinstance(source, list) and source and isinstance(source[0], Mapping):
        tables = [open_records(source)]
    else:
        tables = [table] if (table := open_cursor(source) if is_cursor(source) else open_frame(source)) else []
    if len(tables) != 1:
        raise SettingError(f"products takes one file or data frame with a row for each item, not {source!r:.60}.")
    if not are_files(source):
        tables[0].name = "the product table"
    return tables[0]


def _read_files(source: Any, options: ReadOptions) -> BasketData:
    tables = open_files(source, options)
    if options.layout is None and all(table.is_categories for table in tables):
        options.layout = "table"
    try:
        return _read_tables(tables, options)
    except InputError:
        # The fields of a JSON file were taken from its first rows, and the rest may have others.
        surveyed = [table.surveyed() for table in tables]
        if surveyed == tables:
            raise
    return _read_tables(surveyed, options)


def _read_tables(tables: list[Table], options: ReadOptions) -> BasketData:
    name = tables[0].name if len(tables) == 1 else f"{tables[0].name} and {len(tables) - 1:,} more"
    filled = [table for table in tables if any(table.sample.values())]
    if not filled:
        if tables[0].is_text:
            raise InputError(f"{name} is empty" + (", but for a header." if tables[0].headed else "."))
        return _read_objects([], options.blank())
    options.is_tidy_given = options.tidy is not None
    if options.tidy is None:
        options.tidy = filled[0].is_tidy
    schemas = [infer_schema(table, options) for table in filled]
    check_alike(schemas)
    if options.product_table is not None:
        options.product_table.item_columns = schemas[0].item
    if schemas[0].layout == "lines" and not options.columns("basket"):
        check_ids_across_partitions(schemas)
    for schema in schemas:
        for column in schema.columns(["quantity", "price", "amount", "cost", "weight"]):
            schema.table.keep_numbers(column)
        for column in schema.keep:
            schema.table.keep_numbers(column, only_if_all=True)
    raw = (read_lines if schemas[0].layout == "lines" else read_rows)(schemas, options)
    pa.default_memory_pool().release_unused()  # Mining allocates through NumPy, so it could not reuse this.
    raw.notes[:0] = [schemas[0].describe(), *schemas[0].notes, *(note for table in tables for note in table.notes)]
    if empty := [table.name for table in tables if table not in filled]:
        raw.notes.append(Note(f"Found no rows in {listed(empty, 3)}"))
    if options.on_read:
        options.on_read(schemas[0])
    return finish(raw, name, options)


def _read_objects(source: Any, options: ReadOptions) -> BasketData:
    if isinstance(source, Mapping):
        raise InputError(
            "A dict is ambiguous. If its values are baskets, pass those; if they are columns, make a data frame."
        )
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise InputError(
            f"Cannot read baskets from the type {type(source).__name__}. Pass a path, a table, or lists of items."
        )
    rows = iter(source)
    first = list(itertools.islice(rows, 1))
    if first and isinstance(first[0], os.PathLike):  # as `Path.glob` gives them
        return _read_files(sorted([*first, *rows]), options)
    if first and is_frame(first[0]):
        return _read_tables(open_frames(itertools.chain(first, rows)), options)
    if first and holds_a_basket(first[0]) and not is_record(first[0]):
        pairs = open_pairs(itertools.chain(first, rows), is_item_given=bool(options.columns("item")))
        return _read_tables([pairs], options)
    if first and options.needs == "table" and has_names(first[0]):
        options.layout = options.layout or "table"
    if first and (is_record(first[0]) or options.layout not in (None, "lists") or options.all_columns()):
        return _read_tables([open_records([*first, *rows])], options)
    if options.columns("category"):
        raise SettingError(
            f"No column {listed(options.columns('category'))} (given as category). Pass its table as products=."
        )
    runs, labels = encode_rows(source if isinstance(source, list) else itertools.chain(first, rows))
    raw, lengths = RawBaskets(runs, labels, given_weights(options, runs.size)), runs.lengths()
    is_rectangle = len(lengths) > 1 and lengths.min() == lengths.max() > 2
    if options.layout is None and is_rectangle and len(labels) == 2 and set(labels.to_pylist()) == {0, 1}:
        advice = ("If they mark items, pass ", Option("layout", "onehot"), ".")
        raw.notes.append(Note("Read 0 and 1 as two items", advice=advice))
    elif (
        options.layout is None
        and len(lengths) >= _FEWEST_LINES
        and lengths[0] in _LINE_LENGTHS
        and lengths.min() == lengths.max()
    ):
        top = runs.slice(0, min(runs.size, SAMPLE_ROWS)).codes.reshape(-1, lengths[0])
        raw.notes.append(Deferred(_lines_note, top.T.copy(), labels))
    if is_text(labels) and options.tidy is not False:
        marks, note = padding(runs, labels)
        if marks and note:
            raw.runs = runs.keep_elements(~np.isin(runs.codes, marks))
            raw.notes.append(note)
    return finish(raw, "the data", options)


def _lines_note(columns: Array, labels: pa.Array) -> list[Note]:
    """A note on Python rows of equal length, if their columns look like an order's id and an item."""
    if not could_be_lines([labels.take(to_arrow(codes)).to_pylist() for codes in columns], numbers_suffice=False):
        return []
    advice = (
        "If the rows are order lines, give the positions, as in ",
        Option("basket", 0),
        ", ",
        Option("item", 1),
        ".",
    )
    return [Note("Read each row as a basket", advice=advice)]
