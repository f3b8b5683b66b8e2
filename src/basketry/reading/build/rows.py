"""The three layouts in which a row is a basket: lists, one-hot, and a table of categories."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import counted, listed
from basketry.data.notes import Note, Option, as_keyword
from basketry.engine.arrays.recoding import join_runs
from basketry.engine.arrays.sets import Array, Sets, offsets_of, stable_order
from basketry.errors import InputError, SettingError
from basketry.reading.build.assemble import RawBaskets, check_size, count_labels
from basketry.reading.build.batches import scan, threads_for
from basketry.reading.build.details import DETAIL_ROLES, Details, cancelled_note
from basketry.reading.build.list_notation import drop_ids, drop_leading_quantities, drop_quantities, may_have_notation
from basketry.reading.build.quantities import CountedRows, Counts, PricedRows
from basketry.reading.build.table import TableValues, keep_categories
from basketry.reading.infer import samples, whole_table
from basketry.reading.infer.basket_ids import rows_belong_together
from basketry.reading.infer.check import Ids
from basketry.reading.infer.column_names import says_total, words
from basketry.reading.infer.header import FENCE
from basketry.reading.infer.question import judge
from basketry.reading.infer.schema import TableSchema
from basketry.reading.infer.table import Batch
from basketry.reading.options import ReadOptions
from basketry.reading.parse.cells import TIMES, separator_name, split_cells
from basketry.reading.parse.columns import (
    TEXT,
    Column,
    Joiner,
    count_codes,
    decoded,
    is_blank,
    is_list,
    is_text,
    scalar,
    to_arrow,
    to_numpy,
    trimmed,
    whole,
)
from basketry.reading.parse.numbers import as_count, as_weights
from basketry.reading.parse.objects import objects_to_arrow


class RowLabels(NamedTuple):
    """Some of the items of a batch."""

    lengths: Array  # how many each row has
    labels: Column  # row after row

    def rows(self) -> Array:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)


class _Numbers(NamedTuple):
    """The numbers other than 0 and 1 in one column of a batch of a one-hot table."""

    heading: str
    rows: Array
    values: Array


class _Part(NamedTuple):
    lengths: Array
    labels: Column
    by_column: Batch  # in a table of categories, the values that the codes of `labels` stand for
    details: Batch
    is_blank: Array
    is_total: Array
    numbers: list[_Numbers]


def read_rows(schemas: list[TableSchema], options: ReadOptions) -> RawBaskets:
    first = schemas[0]
    if first.layout == "lists":
        for schema in schemas:
            schema.listed = schema.item
            schema.item = schema.item if schema.split else schema.table.list_columns(schema.item)
    n_threads = threads_for(options)
    details, labels, table_values = Details.of(first, options), Joiner(n_threads), TableValues()
    lengths, unwanted = [np.empty(0, np.int64)], [np.empty(0, bool)]
    n_elements = n_rows = n_totals = n_blank = 0
    numbers: list[_Numbers] = []

    def add(part: _Part) -> None:
        nonlocal n_elements, n_rows, n_totals, n_blank
        n_elements += len(part.labels.codes)
        check_size(n_elements, first.table.name)
        kept = ~part.is_blank
        lengths.append(part.lengths[kept])
        unwanted.append(part.is_total[kept])
        if first.layout == "table":
            table_values.add(part.labels.codes, part.by_column)
        else:
            labels.add(part.labels)
        details.add({name: cells.filter(to_arrow(kept)) for name, cells in part.details.items()})
        if part.numbers:
            new_rows = n_rows + np.cumsum(kept) - 1
            numbers.extend(some._replace(rows=new_rows[some.rows]) for some in part.numbers)
        n_rows += len(lengths[-1])
        n_totals += part.is_total.sum()
        n_blank += part.is_blank.sum()

    scan(schemas, functools.partial(_read_batch, options=options, names=list(details.parts)), add, n_threads)
    codes, values = (table_values.codes(), pa.nulls(0)) if first.layout == "table" else labels.finish(np.uint32)
    raw = RawBaskets(
        Sets.from_lengths(np.concatenate(lengths), codes), values, attributes=details.attributes(first, options)
    )
    raw.unwanted = np.concatenate(unwanted)
    amounts = [schema.table.amounts for schema in schemas if schema.table.amounts and options.needs == "all"]
    priced = Sets(raw.runs.offsets.copy(), codes.copy()) if len(amounts) == len(schemas) else None
    counts = _drop_non_items(raw, first, details, _as_counts(numbers, raw.labels), options)
    if first.split == TIMES:
        counts = drop_leading_quantities(raw)
    elif first.layout == "lists" and options.tidy and is_text(raw.labels) and may_have_notation(raw.labels):
        drop_ids(raw, first.table.name)
        counts = drop_quantities(raw)
    written = Sets(raw.runs.offsets.copy(), raw.runs.codes.copy()) if counts and options.needs == "all" else None
    if first.status and not options.keep_rows and (cancelled := details.cancelled(first)).any():
        raw.unwanted |= cancelled
        raw.notes.append(cancelled_note(first, counted(int(cancelled.sum()), "row")))
    if first.basket and not options.keep_rows:
        _join_rows(raw, schemas, details, options)
    if written and counts:
        owners = np.arange(written.size) if details.owners is None else details.owners
        raw.quantities = CountedRows(written, counts, owners).quantities
    if priced:
        owners = np.arange(priced.size) if details.owners is None else details.owners
        raw.money = PricedRows(priced, amounts, owners).money
    raw.weights = details.weights(first, raw.unwanted) if first.weight else given_weights(options, raw.runs.size)
    if first.layout == "table":
        table_values.name_items(raw, schemas, options)
    elif known := {label: name for schema in schemas for label, name in schema.table.column_of.items()}:
        raw.columns = to_arrow([known.get(label) for label in raw.labels.to_pylist()]).cast(TEXT)
    if n_blank and first.layout == "onehot":
        advice = ("An empty basket needs an id or a 0 in its row.",)
        raw.notes.append(Note(f"Left out {counted(n_blank, 'row')} with every cell blank", advice=advice))
    if n_totals:
        raw.notes.append(Note(f"Left out {counted(n_totals, 'row')} of totals"))
    if first.layout == "lists" and first.table.is_text and not first.table.headed and not raw.unwanted[:1].any():
        raw.notes += _odd_first_row(raw, first.table.name)
    return raw


def read_matrix(runs: Sets, headings: list[Any], options: ReadOptions) -> RawBaskets:
    """The marked columns of each row of a one-hot matrix."""
    return RawBaskets(runs, _heading_labels(headings), given_weights(options, runs.size))


def given_weights(options: ReadOptions, n_rows: int) -> Array | None:
    if options.counts is None:
        return None
    try:
        counts = np.asarray(
            options.counts if hasattr(options.counts, "__array__") else list(options.counts), np.float64
        )
    except (TypeError, ValueError):
        raise SettingError("weight must be the name of a column, or a number for each basket.") from None
    if counts.shape != (n_rows,):
        raise SettingError(f"weight has {counted(counts.size, 'number')} for {counted(n_rows, 'basket')}.")
    return as_weights(counts, "weight")


def _as_counts(numbers: list[_Numbers], labels: pa.Array) -> Counts | None:
    if not numbers:
        return None
    code_of = {str(label): code for code, label in enumerate(labels.to_pylist())}
    headings, rows, values = zip(*numbers, strict=True)
    codes = np.repeat(np.array([code_of[heading] for heading in headings], np.uint32), list(map(len, rows)))
    return Counts(np.concatenate(rows), codes, np.concatenate(values))


def _drop_non_items(
    raw: RawBaskets, schema: TableSchema, details: Details, counts: Counts | None, options: ReadOptions
) -> Counts | None:
    """Now that every row has been read, take out what the whole table shows to be no item.

    Returns the counts of what is left, if that has any.
    """
    if not _leading_cells_hold(raw, schema, details):
        naming = as_keyword(Option.of_columns("basket", schema.leading))
        raise InputError(
            f"The first rows of {schema.table.name} start with an id, a date or a count, but later rows do not. If the "
            f'first cell is an item, pass layout="lists". If it names the basket, pass {naming}.'
        )
    if schema.layout == "onehot" and schema.table.headed and not options.columns("item"):
        names = list(map(str, raw.labels.to_pylist()))
        n_counts = count_codes(counts.labels, len(names)) if counts else np.zeros(len(names), int)
        dropped, note = whole_table.non_item_columns(schema, raw.runs, names, n_counts, may_ask=not options.layout)
        schema.passed_over = [names[position] for position in dropped]
    elif schema.layout == "lists" and is_text(raw.labels) and not schema.split and _may_be_padded(schema, options):
        dropped, note = whole_table.padding(raw.runs, raw.labels)
    else:
        return counts
    if dropped and note:
        raw.runs = raw.runs.keep_elements(~np.isin(raw.runs.codes, dropped))
        raw.notes.append(note)
        if counts and np.isin(counts.labels, dropped).all():
            return None
    return counts


def _may_be_padded(schema: TableSchema, options: ReadOptions) -> bool:
    """Typed data is padded with "nan" by `astype(str)`. There, `tidy=False` takes every label as it is."""
    return schema.table.is_text or options.tidy or not options.is_tidy_given


def _leading_cells_hold(raw: RawBaskets, schema: TableSchema, details: Details) -> bool:
    if schema.size:
        sizes = details.filled_cells(schema.size)
        return sizes.equals(to_arrow(raw.runs.lengths()).cast(TEXT))
    return all(whole_table.leads_rows(details.filled_cells(name), _written_labels(raw)) for name in schema.leading)


def _written_labels(raw: RawBaskets) -> pa.Array:
    return raw.labels.filter(to_arrow(count_labels(raw) > 0)).cast(TEXT)


def _read_batch(batch: Batch, schema: TableSchema, options: ReadOptions, names: list[str]) -> _Part:
    n_rows = len(next(iter(batch.values()), ()))
    is_total = np.zeros(n_rows, bool) if options.keep_rows else _total_rows(batch, schema, n_rows)
    by_column: Batch = {}
    numbers: list[_Numbers] = []
    if schema.layout == "onehot":
        found, numbers = _onehot_labels(batch, schema, is_total)
    elif schema.layout == "table":
        found, by_column = _table_values(batch, schema, n_rows)
    else:
        pieces = [_list_labels(batch[name], name, schema) for name in schema.item]
        found = pieces[0]
        if len(pieces) > 1:
            found = _interleave(
                [piece.rows() for piece in pieces], Column.join(piece.labels for piece in pieces), n_rows
            )
    lengths, labels = found

    # In a file, a row with nothing in it is no basket.
    blank = (lengths == 0) & schema.table.is_text
    for cells in batch.values():
        if blank.any() and not is_list(cells):
            blank &= is_blank(cells)
    is_markup = _markup_rows(batch, found, schema)
    if (emptied := is_total | is_markup).any():
        labels = labels.take(~emptied[found.rows()])
        lengths = np.where(emptied, 0, lengths)
    details = [decoded(batch[name]) for name in schema.columns(DETAIL_ROLES)]
    return _Part(
        lengths, labels, by_column, dict(zip(names, details, strict=True)), blank | is_markup, is_total, numbers
    )


def _markup_rows(batch: Batch, found: RowLabels, schema: TableSchema) -> Array:
    """The rows of a text file that are no data: a header that comes again in lists, or a Markdown code fence."""
    table, (lengths, labels) = schema.table, found
    is_markup = np.zeros(len(lengths), bool)
    if table.is_text and len(lengths) and table.columns[0] in batch:
        is_markup[-1] = batch[table.columns[0]][-1].as_py() == FENCE
    if table.is_text and schema.layout == "lists" and is_text(labels.values):
        headings = [heading for heading in table.headings.values() if table.headed and not heading.isdigit()]
        is_heading = pc.or_(
            pc.is_in(trimmed(labels.values), to_arrow(["", *headings])), pc.starts_with(labels.values, FENCE)
        )
        is_marked, runs = to_numpy(is_heading.fill_null(scalar(False))), Sets(offsets_of(lengths), labels.codes)
        if is_marked[runs.codes[runs.offsets[:-1][lengths > 0]]].any():  # Each row's first label rules most out.
            is_markup |= (lengths > 0) & (runs.count_elements(is_marked[runs.codes]) == lengths)
    return is_markup


def _total_rows(batch: Batch, schema: TableSchema, n_rows: int) -> Array:
    """The one row that starts with "Total", if there is one. A word that comes again is a category."""
    table, first = schema.table, schema.table.columns[0]
    can_have_one = {"onehot": True, "table": table.is_text, "lists": schema.basket == [first]}[schema.layout]
    if not (table.headed and can_have_one) or first not in batch or not is_text(cells := decoded(batch[first])):
        return np.zeros(n_rows, bool)
    marks = [*words("sum"), *(name.lower() for name in table.columns[-1:] if says_total(name, or_all=True))]
    is_total = to_numpy(pc.is_in(pc.utf8_lower(pc.utf8_trim(cells, " :")), to_arrow(marks)))
    if schema.layout == "table" and is_total.any():  # Any word may be a category, so only sums may follow it.
        row = int(is_total.argmax())
        sums = [str(other[row].as_py() or 0) for name, other in batch.items() if name != first]
        is_last = all(is_blank(other[row + 1 :]).all() for other in batch.values())
        if not (is_last and sums and all(as_count(cell) is not None and not cell.isalpha() for cell in sums)):
            return np.zeros(n_rows, bool)
    return is_total & (is_total.sum() == 1)


def _interleave(rows: Sequence[Array], labels: Column, n_rows: int) -> RowLabels:
    """Put labels that were found column by column in the order of their rows."""
    joined = np.concatenate([np.empty(0, np.int64), *rows])
    return RowLabels(np.bincount(joined, minlength=n_rows), labels.take(stable_order(joined)))


def _list_labels(cells: pa.Array, name: str, schema: TableSchema) -> RowLabels:
    if schema.split:
        cells = split_cells(decoded(cells), schema.split)
    lengths = np.ones(len(cells), np.int64)
    if is_list(cells):
        lengths = to_numpy(pc.list_value_length(cells).cast(pa.int64()).fill_null(scalar(0)))
        cells = cells.flatten()
    if pa.types.is_nested(cells.type):
        raise InputError(f'Column "{name}" of {schema.table.name} must hold labels or lists of them, not {cells.type}.')
    labels = Column.encode(cells)
    if (blank := labels.blanks()).any():
        lengths, labels = lengths - Sets(offsets_of(lengths), labels.codes).count_elements(blank), labels.take(~blank)
    return RowLabels(lengths, Column(labels.codes, whole(labels.values)))


def _onehot_labels(batch: Batch, schema: TableSchema, is_total: Array) -> tuple[RowLabels, list[_Numbers]]:
    """The headings of the marked cells, and those marks that are not 1."""
    headings = _heading_labels([schema.table.headings[name] for name in schema.item])
    rows, numbers = [], []
    for name, heading in zip(schema.item, headings.to_pylist(), strict=True):
        counts = _counts(batch[name], name, schema)
        rows.append(marked := np.flatnonzero(counts if counts.dtype == bool else counts > 0))
        if counts.dtype != bool and len(counted_rows := marked[(counts[marked] != 1) & ~is_total[marked]]):
            numbers.append(_Numbers(str(heading), counted_rows, counts[counted_rows]))
    codes = np.repeat(np.arange(len(rows), dtype=np.uint32), [len(some) for some in rows])
    return _interleave(rows, Column(codes, headings), len(is_total)), numbers


def _heading_labels(headings: list[Any]) -> pa.Array:
    return objects_to_arrow([str(heading) if isinstance(heading, tuple) else heading for heading in headings])


def _counts(cells: pa.Array, name: str, schema: TableSchema) -> Array:
    if cells.type == pa.bool_():
        return to_numpy(cells.fill_null(scalar(False)) if cells.null_count else cells)
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return to_numpy(cells)
    codes, values = Column.encode(cells)
    counts = [as_count(value) for value in values.to_pylist()]
    if None in counts:
        raise InputError(
            f'Column "{name}" of {schema.table.name} holds {listed([values[counts.index(None)].as_py()])}, but a '
            f'one-hot cell is yes, no or a count. If the column is no item, pass keep="{name}".'
        )
    return np.array(counts, bool if set(counts) <= {0, 1} else np.float64)[codes]


def _table_values(batch: Batch, schema: TableSchema, n_rows: int) -> tuple[RowLabels, Batch]:
    """Each row's cells, as positions among the values of all columns end to end, and those values by column."""
    pieces = {name: _list_labels(batch[name], name, schema) for name in schema.item}
    values = {name: keep_categories(piece.labels.values, batch[name]) for name, piece in pieces.items()}
    firsts = offsets_of(np.array(list(map(len, values.values())))).astype(np.uint32)
    codes = np.concatenate([piece.labels.codes + first for piece, first in zip(pieces.values(), firsts, strict=False)])
    return _interleave([piece.rows() for piece in pieces.values()], Column(codes, pa.nulls(0)), n_rows), values


def _join_rows(raw: RawBaskets, schemas: list[TableSchema], details: Details, options: ReadOptions) -> None:
    """Make one basket of the rows that share an id. A row with no id is a basket of its own."""
    schema, is_named = schemas[0], bool(options.columns("basket"))
    if any(pa.types.is_nested(cells.type) for name in schema.basket for cells in details.parts[name]):
        return
    id_columns = [details.run_ids(name) for name in schema.basket]
    ids = Column.zip(id_columns)
    if len(ids.values) == len(ids.codes):
        return
    assert raw.unwanted is not None
    alone = ids.blanks() | raw.unwanted
    owners = Column.encode(to_arrow(np.where(alone, -1 - np.arange(len(alone)), ids.codes)))
    n_rows, n_baskets = len(alone), len(owners.values)
    if n_baskets == n_rows:
        return
    # Unless their own values show it, the cells were split only because the first rows had an id each.
    cells = schema.table.sample.get(schema.item[0], [])
    if schema.split and options.layout is None and not samples.hold_lists(cells, ids_differ=False):
        raise InputError(
            f"{schema.where('item')} has {separator_name(schema.split)} in its cells, and values of "
            f"{listed(schema.basket)} repeat. Pass "
            'layout="lines" if each cell is one item, or layout="lists" if each is a list of items.'
        )
    if not is_named and not rows_belong_together(schema, ids, owners, raw.runs.lengths()):
        fact = f"Values of {listed(schema.basket)} repeat, but each row was read as a basket"
        advice = ("To join the rows that share one, pass ", Option.of_columns("basket", schema.basket), ".")
        raw.notes.append(Note(fact, advice=advice))
        return
    raw.notes += judge(schemas, Ids(owners, id_columns, n_rows))
    if options.counts is not None:
        raise SettingError(
            f"Rows that share a value of {listed(schema.basket)} are one basket, so weight must be a column."
        )
    details.owners, details.n_baskets = owners.codes, n_baskets
    raw.runs = join_runs(raw.runs, owners.codes, n_baskets)
    raw.unwanted = count_codes(owners.codes[raw.unwanted], n_baskets) > 0
    fact = f"Joined {n_rows:,} rows into {counted(n_baskets, 'basket')} by {listed(schema.basket)}"
    raw.notes.append(Note(fact, is_guess=not is_named))
    raw.notes += details.notes(schema)


def _odd_first_row(raw: RawBaskets, name: str) -> list[Note]:
    """A title or a header that nothing marks as one stays a basket, but not in silence."""
    if raw.runs.size < samples.FEW_ROWS:
        return []
    first = raw.runs.slice(0, 1).codes
    counts = count_labels(raw)
    if counts[first].max(initial=0) > 1 or np.count_nonzero(counts == 1) > np.count_nonzero(counts) / 2 + len(first):
        return []
    row = listed(raw.labels.take(to_arrow(first)).to_pylist(), 3)
    fact = f"The first row of {name} shares no item with any other, but was read as a basket"
    return [Note(fact, f": {row}", advice=("If it is a title or a header, remove it.",), is_guess=True)]
