"""Tables whose file declares the type of each column, as ARFF and Orange's .tab do. They call a column an attribute.

The declared types decide the layout, unless the options or the names of the columns do:

- Mostly yes-or-no attributes make a basket of each row, with the names of those that say yes as its items.
- Otherwise the file is a table of categories.
"""

import functools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl
import pyarrow as pa

from basketry._util.display import listed
from basketry.data.catalogue import tidy_key
from basketry.data.notes import Note
from basketry.engine.arrays.sets import Array, Sets, stable_order
from basketry.errors import InputError
from basketry.reading.infer.column_names import heading_key, meaning_of
from basketry.reading.infer.table import Batch, BatchLoader, Table
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import Column, to_arrow, whole
from basketry.reading.parse.java_dates import in_iso_form
from basketry.reading.parse.numbers import as_count
from basketry.reading.sources.frames import MemoryTable
from basketry.reading.sources.text import File

#: The cells of a batch, when sparse rows are spelt out as full columns.
_BATCH_CELLS = 1 << 24
#: What the name of an attribute may say that makes it a fact about its row, and no item.
_ABOUT_ROWS = ("basket", "index", "customer", "date", "clock")


@dataclass
class Attribute:
    """A column as its file declares it."""

    name: str
    kind: Literal["nominal", "numeric", "text", "date", "basket"]  # A basket has items with spaces between them.
    values: Sequence[str] = ()  # the values that a nominal attribute may have, if the file lists them
    omitted: str | None = None  # the value of a cell that a row leaves out
    date_format: str | None = None  # in Java's notation
    is_meta: bool = False  # whether the file says that it describes its row, and is not to be mined


class AttributeTable(Table):
    """The attributes as columns. Only the cells that the file writes are held."""

    def __init__(self, file: File, attributes: list[Attribute], rows: Sets, cells: Column) -> None:
        """`rows` has the position of each written cell's attribute, and `cells` its text, or null if it is missing."""
        super().__init__(file.name, [attribute.name for attribute in attributes])
        self.notes = file.notes
        self.attributes = dict(zip(self.columns, attributes, strict=True))
        self.n_rows = rows.size
        order = stable_order(rows.codes)
        ends = np.cumsum(np.bincount(rows.codes, minlength=len(attributes)))[:-1]
        by_attribute = zip(np.split(rows.owners()[order], ends), np.split(cells.codes[order], ends), strict=True)
        #: For each attribute: the rows that write it, their cells, and as a last value that of the other rows.
        self.written = {
            name: (owners, self._typed(name, Column(codes, cells.values), len(owners) < rows.size))
            for name, (owners, codes) in zip(self.columns, by_attribute, strict=True)
        }
        # Where the file itself tells "Aa" from "aa", they are no two spellings of one thing.
        nominal = [name for name, attribute in self.attributes.items() if attribute.kind == "nominal"]
        declared = [self.attributes[name].values or self.written[name][1].values.to_pylist() for name in nominal]
        self.is_tidy = not any(map(_tidy_alike, [self.columns, *declared]))

    def head(self, n_rows: int) -> dict[str, list[Any]]:
        return {name: cells.to_pylist() for name, cells in self._read(self.columns, 0, n_rows).items()}

    def loads(self, columns: Sequence[str], coded: Collection[str] = ()) -> Iterator[BatchLoader]:
        step = max(_BATCH_CELLS // max(len(columns), 1), 1)
        for start in range(0, self.n_rows, step):
            yield functools.partial(self._read, columns, start, start + step)

    def column(self, name: str, start: int, stop: int) -> Column:
        """An attribute's cell in each of some rows."""
        owners, (codes, values) = self.written[name]
        first, last = np.searchsorted(owners, [start, stop])
        every_code = np.full(min(stop, self.n_rows) - start, len(values) - 1, np.uint32)
        every_code[owners[first:last] - start] = codes[first:last]
        return Column(every_code, values)

    def _read(self, columns: Sequence[str], start: int, stop: int) -> Batch:
        return {name: self.column(name, start, stop).cells() for name in columns}

    def _typed(self, name: str, cells: Column, is_ever_omitted: bool) -> Column:
        attribute = self.attributes[name]
        used = Column.encode(to_arrow(cells.codes))
        texts = [*cells.values.take(used.values).to_pylist(), attribute.omitted if is_ever_omitted else None]
        if attribute.values and (undeclared := set(texts) - {None, *attribute.values}):
            raise InputError(
                f'Attribute "{name}" of {self.name} holds {listed(sorted(undeclared), 3)}, '
                f"but declares only {listed(attribute.values, 10)}."
            )
        if attribute.date_format:
            texts = self._dates(name, texts, attribute.date_format)
        values = to_arrow(texts, pl.String)
        if attribute.kind != "numeric":
            return Column(used.codes, values)
        try:
            is_whole = all(text is None or text.isdecimal() for text in texts)  # Long ids would merge as floats.
            return Column(used.codes, whole(values.cast(pa.uint64() if is_whole else pa.float64())))
        except pa.ArrowInvalid as error:
            raise InputError(f'Attribute "{name}" of {self.name} is declared as numeric: {error}.') from None

    def _dates(self, name: str, texts: list[str | None], date_format: str) -> list[str | None]:
        """Dates never stop plain mining, so those that do not fit their format are left to be read as any others."""
        try:
            return in_iso_form(texts, date_format)
        except (ValueError, re.error) as error:
            fact = f'Could not use the date format that {self.name} declares for "{name}"'
            self.notes.append(Note(fact, f": {error}", is_guess=True))
            return texts


def _tidy_alike(labels: Sequence[str | None]) -> bool:
    """Whether tidying would merge any of some labels."""
    distinct = set(filter(None, labels))
    return len(set(map(tidy_key, distinct))) < len(distinct)


def in_declared_layout(table: AttributeTable, options: ReadOptions, *, is_sparse: bool = False) -> Table:
    """The table in the form that its declared types call for. The numbers of a sparse file are counts of items."""
    _name_the_date(table, table.attributes)
    meanings = {name: meaning_of(name) or table.meanings[name] for name in table.columns}
    flags = {name for name in table.columns if _marks_an_item(table, name, is_sparse and meanings[name] is None)}
    named = {meaning for name, meaning in meanings.items() if name not in flags}
    is_lines = "basket" in named and bool(named & {"item", "item code"})
    given = options.all_columns()
    has_positions = not all(isinstance(name, str) for name in given)
    if options.layout in ("table", "onehot") and not options.columns("item"):
        _set_meta_aside(table, options)
    if is_lines or has_positions or options.layout not in (None, "lists") or options.columns("item"):
        return table
    about_rows = {name for name, meaning in meanings.items() if meaning in _ABOUT_ROWS} - flags
    about_rows |= {name for name in table.columns if heading_key(name) in map(heading_key, given)}
    free = {name: attribute.kind for name, attribute in table.attributes.items() if name not in about_rows}
    flags -= about_rows
    if "basket" not in free.values() and len(flags) <= sum(kind not in ("text", "date") for kind in free.values()) / 2:
        table.is_categories = "nominal" in free.values()
        if table.is_categories:
            _set_meta_aside(table, options)
        return table

    mined = {name for name, kind in free.items() if name in flags or kind in ("nominal", "basket")}
    if left_out := [name for name in free if name not in mined]:
        table.notes.append(Note(f"Passed over {listed(left_out, 5)}: such an attribute marks no item"))
    # The rest stay as columns beside the items, to be the id, the customer or the time, or to be kept.
    others = [name for name in table.columns if name not in mined]
    items, column_of = _items_by_row(table, mined, flags)
    cells = [items, *(table.column(name, 0, table.n_rows).cells() for name in others)]
    baskets = baskets_table(table.name, table.notes, cells, others)
    baskets.column_of, baskets.is_tidy = column_of, table.is_tidy
    _name_the_date(baskets, table.attributes)
    return baskets


def _name_the_date(table: Table, attributes: dict[str, Attribute]) -> None:
    """The only attribute of the type date is the time of its row, whatever it is called."""
    dates = [name for name, attribute in attributes.items() if attribute.kind == "date"]
    if len(dates) == 1 and "date" not in table.meanings.values() and table.meanings[dates[0]] is None:
        table.meanings[dates[0]] = "date"


def _set_meta_aside(table: AttributeTable, options: ReadOptions) -> None:
    """Keep the meta attributes that have no other role beside the baskets, where they give no items."""
    given = options.all_columns()
    keys = set(map(heading_key, given))
    metas = [
        name
        for position, (name, attribute) in enumerate(table.attributes.items())
        if attribute.is_meta and heading_key(name) not in keys and position not in given
    ]
    if options.customer is None:
        options.customer = next((name for name in metas if table.meanings[name] == "customer"), None)
    if kept := [name for name in metas if name != options.customer]:
        options.keep = [*options.columns("keep"), *kept]


def baskets_table(name: str, notes: list[Note], cells: list[pa.Array], other_headings: Sequence[str] = ()) -> Table:
    """A table of a file whose format has been decoded. Its first column has the list of each row's items."""
    table = MemoryTable(name, ["items", *other_headings], cells)
    table.is_tidy, table.notes = True, notes
    return table


def as_lists(rows: Sets, labels: list[str]) -> pa.Array:
    """Rows of positions among labels as a column of lists. A blank label is no item."""
    items = pa.DictionaryArray.from_arrays(to_arrow(rows.codes), to_arrow(labels, pl.String), safe=False)
    return pa.LargeListArray.from_arrays(to_arrow(rows.offsets), items)


def counted_item(cell: str) -> str:
    """The item of Orange's `tea=3`; blank for `tea=0`."""
    item, equals, amount = cell.rpartition("=")
    try:
        return (item.strip() if float(amount) > 0 else "") if equals else cell.strip()
    except ValueError:
        return cell.strip()


def _marks_an_item(table: AttributeTable, name: str, may_count: bool) -> bool:
    """Whether an attribute says only yes or no, in what it declares or else in the whole file."""
    attribute, values = table.attributes[name], table.written[name][1].values
    if attribute.kind == "numeric" and may_count:
        return True
    cells = attribute.values or values.to_pylist()
    return attribute.kind in ("nominal", "numeric") and all(as_count(cell) in (0, 1) for cell in cells)


def _items_by_row(table: AttributeTable, names: set[str], flags: set[str]) -> tuple[pa.Array, dict[str, str]]:
    """Each row's items: the names of the flags that say yes, and `name=value` for another nominal attribute.

    Beside them, the attribute of each item, unless it came from a basket.
    """
    column_of: dict[str, str] = {}
    owners: list[Array] = []
    codes: list[Array] = []
    labels: list[str] = []
    for name in sorted(names):
        rows, cells = table.written[name]
        kind = "flag" if name in flags else table.attributes[name].kind
        items = [_items_of(name, kind, value) for value in cells.values.to_pylist()]
        if items[-1]:  # The rows that leave the attribute out have an item too.
            rows, cells = np.arange(table.n_rows), table.column(name, 0, table.n_rows)
        lengths = np.array(list(map(len, items)))
        found = Sets.from_lengths(lengths, len(labels) + np.arange(lengths.sum())).take(cells.codes.astype(np.int64))
        owners.append(np.repeat(rows, found.lengths()))
        codes.append(found.codes)
        labels += [item for some in items for item in some]
        column_of |= {some[0]: name for some in items if some and kind != "basket"}
    every_owner = np.concatenate(owners)
    lengths = np.bincount(every_owner, minlength=table.n_rows)
    return as_lists(Sets.from_lengths(lengths, np.concatenate(codes)[stable_order(every_owner)]), labels), column_of


def _items_of(name: str, kind: str, value: Any) -> list[str]:
    if value is None:
        return []
    if kind == "flag":
        return [name] if (as_count(value) or 0) > 0 else []
    return list(map(counted_item, value.split())) if kind == "basket" else [f"{name}={value}"]
