"""Order lines: a row for each item of each order.

The lines of an order mostly follow each other. So ids, times and customers are kept once for each such run,
and a line itself costs only the codes of its item, quantity and price.
"""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import counted, listed
from basketry.data.attributes import AnyNote, Deferred
from basketry.data.catalogue import Catalogue
from basketry.data.notes import Note, Option
from basketry.engine.arrays.recoding import join_runs
from basketry.engine.arrays.sets import Array, Sets, offsets_of
from basketry.errors import InputError
from basketry.reading.build.assemble import RawBaskets, check_size
from basketry.reading.build.batches import scan, threads_for
from basketry.reading.build.built_names import joined_cells
from basketry.reading.build.costs import CostColumn
from basketry.reading.build.details import DETAIL_ROLES, Details, cancelled_note
from basketry.reading.build.labels import Descriptions, name_items
from basketry.reading.build.money import Sales
from basketry.reading.infer.basket_ids import filled_down
from basketry.reading.infer.check import Ids
from basketry.reading.infer.column_names import says_total
from basketry.reading.infer.probe import count_varied
from basketry.reading.infer.question import judge
from basketry.reading.infer.samples import hold_lists, inner_separator
from basketry.reading.infer.schema import TableSchema
from basketry.reading.infer.table import Batch
from basketry.reading.options import LINE_ROLES, ReadOptions
from basketry.reading.parse.cells import separator_name
from basketry.reading.parse.columns import (
    TEXT,
    Column,
    Joiner,
    changes,
    count_codes,
    decoded,
    is_blank,
    to_arrow,
    to_numpy,
    trimmed,
    whole,
)
from basketry.reading.parse.numbers import NO_CODE, numbers

#: The roles whose cells are kept for every line.
_PER_LINE = ("item", "described", "currency", *LINE_ROLES)
#: A row of totals is among so many last runs of its table, since blank rows or a footer may follow it.
_FOOTER_RUNS = 3
#: How many runs, or distinct items, are enough to show what a column is not.
_GLANCE = 2_000
#: Items and descriptions are paired for this many lines at a time, since a pair takes eight bytes.
_PAIR_STEP = 1 << 23
#: More lines than this share with no id or no item are worth a warning.
_SHARE_INCOMPLETE = 0.1


class _Part(NamedTuple):
    table: int  # the table's `id`
    run_lengths: Array
    details: Batch  # a cell for each run
    lines: dict[str, Column]  # by role


def read_lines(schemas: list[TableSchema], options: ReadOptions) -> RawBaskets:
    schema = schemas[0]
    for role in ("currency", "cost"):
        if not all(getattr(each, role) for each in schemas):
            for each in schemas:
                setattr(each, role, [])
    details = Details.of(schema, options)
    offsets, run_tables, lines = _gather(schemas, details, threads_for(options))
    notes: list[AnyNote] = []
    id_columns = [details.run_ids(name) for name in schema.basket]
    ids, totals = _basket_ids(schemas, id_columns, offsets, run_tables, lines, options, notes)
    details.owners, details.n_baskets = ids.codes, len(ids.values)

    items = lines["item"]
    if schema.label or (schema.described and schema.table.meanings[schema.item[0]] == "item code"):
        items = _named_where_uncoded(items, lines.get("label") or lines["described"], totals, notes)
    notes += judge(schemas, Ids(ids, id_columns, int(offsets[-1]), items, offsets))
    runs = Sets(offsets, items.codes.astype(np.uint32))
    labels = pa.concat_arrays([items.values, pa.nulls(1, items.values.type)])
    left_out = _incomplete_lines(items, ids, runs, totals, notes)
    cancelled = np.empty(0, np.int64)
    if schema.status and (is_cancelled := details.cancelled(schema, ids.codes)).any():
        cancelled = np.flatnonzero(np.repeat(is_cancelled, runs.lengths()))
        left_out = np.union1d(left_out, cancelled)
        notes.append(cancelled_note(schema, counted(len(cancelled), "line")))
    if schema.quantity:
        if options.quantity is None and schema.table.meanings[schema.quantity[0]] == "total":
            _check_quantities(schema, lines["quantity"], notes)
        returns = _returns(lines["quantity"], left_out, schema.where("quantity"), options, notes)
        left_out = np.concatenate([left_out, returns])
    runs.codes[left_out] = len(labels) - 1
    descriptions = _descriptions(runs.codes, lines["label"]) if schema.label else None
    categories = {name: _descriptions(runs.codes, lines[f"category {at}"]) for at, name in enumerate(schema.category)}

    attributes = details.attributes(schema, options)
    if schema.described:
        attributes = replace(
            attributes, named=Deferred(_named, items, left_out, labels, lines["described"], bool(options.tidy))
        )
    sales = None
    has_money = _has_money(schema, lines, ids, offsets, options, notes)
    has_quantities = bool(schema.quantity) and options.needs == "all" and not is_blank(lines["quantity"].values).all()
    if has_money or has_quantities:
        wheres = {role: schema.where(role) for role in ("price", "amount", "quantity") if getattr(schema, role)}
        columns = {role: lines[role] for role in (*wheres, "currency") if role in lines}
        sales = Sales(
            offsets.copy(),
            ids.codes,
            is_blank(ids.values),
            cancelled,
            items,
            columns,
            wheres,
            options.decimal,
            attributes,
            _cost_column(schema, lines, options),
        )
    lines.clear()

    runs = join_runs(runs, ids.codes, len(ids.values))
    unwanted = np.zeros(runs.size, bool)
    if len(left_out):
        unwanted = np.minimum.reduceat(runs.codes, runs.offsets[:-1]) == len(labels) - 1
    if n_empty := np.count_nonzero(unwanted & ~is_blank(ids.values)):
        notes.append(Note(f"Left out {counted(int(n_empty), 'order')} with no purchase line"))
    notes += _doubts_on_items(schema, items.values, options, is_line_each=1 < runs.size == len(runs.codes))
    if n_shared := _count_shared(ids, run_tables):
        shared = counted(n_shared, "basket")
        notes.append(Note(f"Joined the lines of {shared} whose id is in more than one file or sheet", is_guess=True))
    weights = details.weights(schema, unwanted) if schema.weight else None
    return RawBaskets(
        runs,
        labels,
        weights,
        descriptions,
        attributes,
        sales.money if sales and has_money else None,
        unwanted,
        notes + details.notes(schema),
        categories,
        quantities=sales.quantities if sales and has_quantities else None,
        has_costs=bool(schema.cost),
    )


def _line_columns(schema: TableSchema) -> dict[str, str]:
    """The columns whose cells are kept for every line, by role. A role's several are "category 0" and so on."""
    single = {role: name for role in _PER_LINE if role != "label" for name in getattr(schema, role)}
    several = {f"{role} {at}": name for role in ("category", "label") for at, name in enumerate(getattr(schema, role))}
    return single | several


def _gather(schemas: list[TableSchema], details: Details, n_threads: int) -> tuple[Array, list[int], dict[str, Column]]:
    """Where each run starts, how many runs each table has, and the columns of the lines."""
    joiners = {key: Joiner(n_threads) for key in _line_columns(schemas[0])}
    lengths = [np.empty(0, np.uint32)]
    n_runs = {id(schema.table): 0 for schema in schemas}
    n_lines = 0

    def add(part: _Part) -> None:
        nonlocal n_lines
        n_lines += len(part.lines["item"].codes)
        check_size(n_lines, schemas[0].table.name)
        lengths.append(part.run_lengths)
        n_runs[part.table] += len(part.run_lengths)
        details.add(part.details)
        for role, joiner in joiners.items():
            joiner.add(part.lines[role])

    scan(schemas, functools.partial(_read_batch, names=list(details.parts)), add, n_threads)
    lines = {role: joiner.finish() for role, joiner in joiners.items()}
    if parts := [lines.pop(f"label {at}") for at in range(len(schemas[0].label))]:
        lines["label"] = functools.reduce(joined_cells, parts)
    pa.default_memory_pool().release_unused()
    return offsets_of(np.concatenate(lengths)), list(n_runs.values()), lines


def _read_batch(batch: Batch, schema: TableSchema, names: list[str]) -> _Part:
    for name in schema.columns(["basket", "weight", "category", *_PER_LINE]):
        if pa.types.is_nested(batch[name].type):
            raise InputError(f'Column "{name}" of {schema.table.name} holds {batch[name].type}, not single values.')
    n_lines = len(batch[schema.item[0]])
    is_start = np.zeros(n_lines, bool)
    for name in schema.columns(["basket", "keep", "weight", "status"]):
        if not pa.types.is_nested(batch[name].type):
            is_start |= changes(decoded(batch[name]))
    starts = np.flatnonzero(is_start)
    details = [decoded(batch[name]).take(to_arrow(starts)) for name in schema.columns(DETAIL_ROLES)]
    lines = {role: Column.encode(batch[name]) for role, name in _line_columns(schema).items()}
    lengths = np.diff(starts, append=n_lines).astype(np.uint32)
    return _Part(id(schema.table), lengths, dict(zip(names, details, strict=True)), lines)


def _basket_ids(
    schemas: list[TableSchema],
    columns: list[Column],
    offsets: Array,
    n_runs: list[int],
    lines: dict[str, Column],
    options: ReadOptions,
    notes: list[AnyNote],
) -> tuple[Column, Array]:
    """The basket of each run, and the positions of the lines of totals, which belong to none."""
    schema = schemas[0]
    ids, totals = Column.zip(columns), _total_lines(columns[0], offsets, n_runs, lines)
    if len(columns) == 1 and (filled := filled_down(schemas, ids, offsets, may_ask=not options.columns("basket"))):
        ids = filled
        notes.append(
            Note(
                f"Each value of {listed(schema.basket)} is on one line only, as merged cells leave it, "
                "so the lines below it with none were taken for the same basket",
                is_guess=True,
            )
        )
    if len(totals):
        runs = np.searchsorted(offsets, totals, "right") - 1
        codes = ids.codes.astype(np.uint32)
        codes[runs[np.diff(offsets)[runs] == 1]] = len(ids.values)
        ids = Column(codes, pa.concat_arrays([ids.values, pa.nulls(1, ids.values.type)])).compact()
        notes.append(Note(f"Left out {counted(len(totals), 'row')} of totals"))
    return ids, totals


def _total_lines(ids: Column, offsets: Array, n_runs: list[int], lines: dict[str, Column]) -> Array:
    """The last lines of a table that have "Total" for an id of their own, or no id and "Total" for an item."""
    last = {run for end in np.cumsum(n_runs).tolist() for run in range(max(end - _FOOTER_RUNS, 0), end)}
    texts = [lines[role] for role in ("item", "label", "described") if role in lines]
    found, named = [], []
    for run in sorted(last):
        id_, line = ids.values[int(ids.codes[run])].as_py(), int(offsets[run + 1]) - 1
        if says_total(id_) and offsets[run] == line:
            named.append(run)
        elif id_ in (None, "") and any(says_total(text.values[int(text.codes[line])].as_py()) for text in texts):
            found.append(line)
    is_only_there = bool(named) and np.isin(ids.codes, ids.codes[named]).sum() == len(named)
    return np.array(sorted(found + (offsets[named].tolist() if is_only_there else [])), np.int64)


def _without_code(items: Column, names: Column) -> Array:
    """The lines whose item code is blank, or a mark such as "N/A". 0 is a code like any other if it has one name."""
    texts = pc.utf8_lower(trimmed(whole(items.values).cast(TEXT)))
    is_mark = to_numpy(pc.is_in(texts, to_arrow(sorted(NO_CODE))))
    if not is_mark.any():
        return items.blanks()
    is_zero = to_numpy(pc.is_in(texts, to_arrow(["0"])))
    if len(np.unique(names.codes[is_zero[items.codes] & ~names.blanks()])) < 2:
        is_mark = is_mark & ~is_zero
    return items.blanks() | is_mark[items.codes]


def _named_where_uncoded(items: Column, names: Column, totals: Array, notes: list[AnyNote]) -> Column:
    """A line with a name and no code is the one item that has this name on other lines, or else an item of its own."""
    if not (uncoded := _without_code(items, names)).any():
        return items
    named = uncoded & ~names.blanks()
    named[totals] = False
    if not named.any():
        return items
    least, most = np.full(len(names.values), len(items.values)), np.full(len(names.values), -1)
    np.minimum.at(least, names.codes[~uncoded], items.codes[~uncoded].astype(np.int64))
    np.maximum.at(most, names.codes[~uncoded], items.codes[~uncoded].astype(np.int64))
    is_known = (least == most) & ~is_blank(names.values)
    by_name = np.where(is_known, least, len(items.values) + np.arange(len(names.values)))
    texts = Column.encode(pa.concat_arrays([whole(column.values).cast(TEXT) for column in (items, names)]))
    notes.append(Note(f"Took the name for the item on {counted(int(named.sum()), 'line')} with no item code"))
    return texts.take(np.where(uncoded, by_name[names.codes], items.codes)).compact()


def _has_money(
    schema: TableSchema,
    lines: dict[str, Column],
    ids: Column,
    offsets: Array,
    options: ReadOptions,
    notes: list[AnyNote],
) -> bool:
    """A blank column holds no money. Nor does an order's total, which would count once for each of its lines."""
    column = lines.get("price") or lines.get("amount")
    if column is None or is_blank(column.values).all():
        return False
    if schema.price or options.columns("amount") or len(column.values) == 1:
        return True
    for n_runs in (_GLANCE, len(ids.codes)):
        owners = np.repeat(ids.codes[:n_runs], np.diff(offsets[: n_runs + 1]))
        if count_varied(owners, Column(column.codes[: len(owners)], column.values).known_codes()):
            return True
    if count_varied(owners, lines["item"].known_codes()) < 2:
        return True
    name, schema.amount = schema.amount[0], []
    advice = ("If it is a line's total, pass ", Option("amount", name), ".")
    notes.append(Note(f'Passed over "{name}", which has one value for each order', advice=advice, is_guess=True))
    return False


def _cost_column(schema: TableSchema, lines: dict[str, Column], options: ReadOptions) -> CostColumn | None:
    if not schema.cost:
        return None
    is_total = schema.table.meanings[schema.cost[0]] == "line cost"
    return CostColumn(lines["cost"], schema.where("cost"), "cost" in schema.given, options.decimal, is_total)


def _doubts_on_items(
    schema: TableSchema, labels: pa.Array, options: ReadOptions, *, is_line_each: bool
) -> list[AnyNote]:
    """The first rows showed one item a cell. The rest of the table may not."""
    notes: list[AnyNote] = []
    cells = labels[:_GLANCE].to_pylist() if options.layout is None and not schema.label else []
    if (sep := inner_separator(cells)) and (is_line_each or hold_lists(cells, ids_differ=False)):
        advice = (f"To split it at {separator_name(sep)}, pass ", Option("layout", "lists"), ".")
        notes.append(Note(f"Read each cell of {listed(schema.item)} as one item", advice=advice, is_guess=True))
    return notes


def _incomplete_lines(items: Column, ids: Column, runs: Sets, totals: Array, notes: list[AnyNote]) -> Array:
    """The positions of the lines with no basket id or no item. A row with neither is a blank one."""
    no_item, no_id = np.union1d(np.flatnonzero(items.blanks()), totals), totals
    if (unnamed := ids.blanks()).any():
        no_id = np.union1d(np.flatnonzero(np.repeat(unnamed, runs.lengths())), totals)
    either = np.union1d(no_id, no_item)
    for n_lines, lack in (len(either) - len(no_item), "no basket id"), (len(either) - len(no_id), "no item"):
        if n_lines:  # Many such lines suggest that the column is not what its name says.
            are_many = n_lines > _SHARE_INCOMPLETE * len(runs.codes)
            notes.append(Note(f"Left out {counted(n_lines, 'line')} with {lack}", is_guess=are_many))
    return either


def _check_quantities(schema: TableSchema, column: Column, notes: list[AnyNote]) -> None:
    """A column with a vague name, such as "Amount", had whole numbers in its first rows. So must it in the rest."""
    name = listed(schema.quantity)
    if np.nansum(numbers(column.compact().values, schema.where("quantity"), None, sign_only=True) % 1):
        raise InputError(
            f"{schema.where('quantity')} may hold money or quantities. Pass amount={name} or quantity={name}."
        )
    advice = ("If it is money, pass ", Option.of_columns("amount", schema.quantity), ".")
    notes.append(Note(f"Took {name} for quantities, since it holds small whole numbers", advice=advice))


def _returns(column: Column, incomplete: Array, where: str, options: ReadOptions, notes: list[AnyNote]) -> Array:
    """The positions of the lines with a quantity of zero or less."""
    codes, values = column
    counts = count_codes(codes, len(values)) - count_codes(codes[incomplete], len(values))
    quantities = np.ones(len(values))
    quantities[counts > 0] = numbers(values.filter(to_arrow(counts > 0)), where, options.decimal, sign_only=True)
    if n_unknown := counts[np.isnan(quantities)].sum():
        notes.append(Note(f"Took {counted(n_unknown, 'line')} with no quantity for a purchase of one"))
    if not (n_returns := counts[quantities <= 0].sum()):
        return np.empty(0, np.int64)
    notes.append(Note(f"Left out {counted(n_returns, 'line')} with a quantity of zero or less"))
    return np.flatnonzero((quantities <= 0)[codes])


def _named(items: Column, left_out: Array, labels: pa.Array, descriptions: Column, tidy: bool) -> Catalogue:
    """The catalogue that `label=` would have given."""
    codes = items.codes.astype(np.uint32)
    codes[left_out] = len(labels) - 1
    return name_items(labels, count_codes(codes, len(labels)), tidy, _descriptions(codes, descriptions)).catalogue


def _descriptions(items: Array, descriptions: Column) -> Descriptions:
    """How often each item has each description."""
    pairs, counts = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
    n_texts = np.uint64(max(len(descriptions.values), 1))
    for start in range(0, len(items), _PAIR_STEP):
        span = slice(start, start + _PAIR_STEP)
        found = pc.value_counts(to_arrow(items[span] * n_texts + descriptions.codes[span]))
        pairs.append(to_numpy(found.field("values")))
        counts.append(to_numpy(found.field("counts")))
    labels, texts = np.divmod(np.concatenate(pairs), n_texts)
    return Descriptions(labels, descriptions.values.take(to_arrow(texts)), np.concatenate(counts))


def _count_shared(ids: Column, n_runs: list[int]) -> int:
    """How many baskets have lines in more than one table. Tills that each count from 1 show up here."""
    if len(n_runs) < 2:
        return 0
    tables = np.repeat(np.arange(len(n_runs), dtype=np.uint32), n_runs)
    last_table = np.zeros(len(ids.values), np.uint32)
    last_table[ids.codes] = tables
    return len(np.unique(ids.codes[(last_table[ids.codes] != tables) & ~ids.blanks()]))
