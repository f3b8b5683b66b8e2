"""The table layout: each cell gives the item `column=value`, with numbers put into bins.

Whether a column holds measurements, and where its edges lie, depends on all its rows in all files. So rows first get
a code for each value as it is written, and the items are named once everything has been read.
"""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import listed
from basketry.data.bins import Bins
from basketry.data.notes import Note, Option
from basketry.engine.arrays.sets import Array, Sets
from basketry.errors import InputError
from basketry.reading.build.assemble import RawBaskets
from basketry.reading.build.table_case import tidy_but_for_codes
from basketry.reading.build.table_column import TableColumn, drop_missing
from basketry.reading.infer.schema import TableSchema, find_column
from basketry.reading.options import ReadOptions
from basketry.reading.parse.bins import checked_bins
from basketry.reading.parse.columns import TEXT, concat, scalar, to_arrow, to_numpy
from basketry.reading.parse.dates import local_times


class TableValues:
    """The values of a table's columns, batch after batch. A code is a position among all of them, end to end."""

    def __init__(self) -> None:
        self._parts: dict[str, list[tuple[int, pa.Array]]] = {}  # for each column: a first code, and the values
        self._codes = [np.empty(0, np.uint32)]
        self._n_values = 0

    def add(self, codes: Array, values: Mapping[str, pa.Array]) -> None:
        """Add a batch, whose codes are positions among its own values."""
        self._codes.append(codes.astype(np.uint32) + np.uint32(self._n_values))
        for name, own in values.items():
            self._parts.setdefault(name, []).append((self._n_values, own))
            self._n_values += len(own)

    def codes(self) -> Array:
        parts, self._codes = self._codes, []
        return np.concatenate(parts)

    def name_items(self, raw: RawBaskets, schemas: list[TableSchema], options: ReadOptions) -> None:
        """Turn the codes in `raw` into items, and leave the bins that were used in the first schema."""
        assert raw.unwanted is not None
        weights = ~raw.unwanted * (np.ones(raw.runs.size, np.int64) if raw.weights is None else raw.weights)
        counts = raw.runs.item_totals(weights, self._n_values)
        bins, missing = (self._by_column(options, setting, schemas) for setting in ("bins", "missing"))
        learnt = {name for name, given in bins.items() if isinstance(given, Bins)}
        bins = {name: checked_bins(given, name) for name, given in bins.items()}
        schema, new_codes, labels = schemas[0], np.zeros(self._n_values, np.uint32), []
        codes_of, columns = {}, {}
        for name, parts in self._parts.items():
            codes = codes_of[name] = np.concatenate([np.arange(first, first + len(own)) for first, own in parts])
            values = _end_to_end([own for _, own in parts]).filter(to_arrow(counts[codes] > 0))
            columns[name] = TableColumn(name, values, counts[codes][counts[codes] > 0], schema, options)
        missing_notes = drop_missing(columns, missing)
        n_labels, empty = 0, []
        for name, column in columns.items():
            codes = codes_of[name]
            used = codes[counts[codes] > 0]
            wanted = bins.get(name, bins.get(None))
            schema.bins[name] = column.choose_bins(wanted, is_named=name in bins, is_learnt=name in learnt)
            own_codes, texts = column.texts(schema.bins[name], is_learnt=name in learnt)
            if texts.null_count == len(texts):
                empty.append(name)
            new_codes[codes] = n_labels + len(texts)  # A value that is only in rows which are left out gives no item.
            new_codes[used] = n_labels + own_codes.astype(np.uint32)
            texts = pa.concat_arrays([texts, pa.nulls(1, TEXT)])
            labels.append(pc.binary_join_element_wise(scalar(self._prefix(name)), texts, scalar("=")))
            n_labels += len(texts)

        raw.labels = concat(labels) if labels else pa.nulls(0, TEXT)
        owners = np.repeat(np.arange(len(labels)), np.array(list(map(len, labels)), np.int64))
        raw.columns = to_arrow(list(self._parts), pl.String).take(to_arrow(owners))
        if options.tidy and not options.is_tidy_given:
            new_codes = _keep_codes_apart(raw, np.bincount(new_codes, counts, n_labels), options)[new_codes]
        raw.runs = Sets(raw.runs.offsets, new_codes[raw.runs.codes])
        is_item = to_numpy(pc.is_valid(raw.labels))[raw.runs.codes]
        raw.runs = raw.runs if is_item.all() else raw.runs.keep_elements(is_item)
        raw.bins = {name: own for name, own in schema.bins.items() if isinstance(own, Bins)}
        if raw.bins:
            advice = (Option("bins"), " sets others.") if options.bins is None else ()
            raw.notes.append(Note(f"Put the numbers of {listed(raw.bins, 8)} into bins", advice=advice))
        raw.notes += [*missing_notes, *(note for column in columns.values() for note in column.notes)]
        if empty:
            raw.notes.append(Note(f"Found no values in {listed(empty, 8)}"))

    def _prefix(self, name: str) -> str:
        """Beside a column "a", the column "a=b" is put in quotes, since both could give the item a=b=c."""
        return f'"{name}"' if "=" in name and any(name.startswith(f"{other}=") for other in self._parts) else name

    def _by_column(self, options: ReadOptions, setting: str, schemas: list[TableSchema]) -> dict[str | None, Any]:
        """What `bins` or `missing` says, by the name of the column. None stands for all others."""
        given = options.by_column(setting)
        return {None if key is None else _column_in(schemas, key, setting): value for key, value in given.items()}


def keep_categories(values: pa.Array, cells: pa.Array) -> pa.Array:
    """The values of some cells; as text if the cells' type says that they are categories."""
    return local_times(values).cast(TEXT) if pa.types.is_dictionary(cells.type) else values


def _keep_codes_apart(raw: RawBaskets, counts: Array, options: ReadOptions) -> Array:
    """Where tidying would merge codes such as AA and Aa, tidy the other labels here instead. Returns new positions."""
    assert raw.columns is not None
    used = np.flatnonzero(to_numpy(pc.is_valid(raw.labels)))
    labels, columns = (cells.take(to_arrow(used)) for cells in (raw.labels, raw.columns))
    if not len(used) or not (found := tidy_but_for_codes(labels, columns, counts[used])):
        return np.arange(len(raw.labels), dtype=np.uint32)
    (codes, tidied), notes = found
    positions = np.full(len(raw.labels), len(tidied), np.uint32)
    positions[used] = codes
    columns = columns.take(to_arrow(np.unique(codes, return_index=True)[1]))
    raw.labels, raw.columns = (concat([cells, pa.nulls(1, TEXT)]) for cells in (tidied, columns))
    raw.notes += notes
    options.tidy = False
    return positions


def _column_in(schemas: list[TableSchema], key: Any, setting: str) -> str:
    """The column that a name or position stands for, in the first of the tables that has it."""
    for schema in schemas[:-1]:
        with contextlib.suppress(InputError):
            return find_column(schema.table, key, setting)
    return find_column(schemas[-1].table, key, setting)


def _end_to_end(parts: list[pa.Array]) -> pa.Array:
    """A column may be numbers in one file and text in another, and is then text."""
    try:
        return concat(parts)
    except InputError:
        return concat([local_times(part).cast(TEXT) for part in parts])
