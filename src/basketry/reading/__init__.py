"""Reading baskets from files and objects.

A source becomes tables (`files`, `frames`), each table gets a plan (`plans`), a layout reads the planned
columns into a draft (`rows`, `lines`), and `draft.finish` names the items and makes `Baskets`.
"""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import pyarrow as pa

from basketry.baskets import Baskets, Deferred
from basketry.display import listed
from basketry.engine.sets import Array
from basketry.errors import InputError, SettingError
from basketry.reading.columns import to_arrow
from basketry.reading.draft import Draft, finish, narrow
from basketry.reading.files import are_files, open_files
from basketry.reading.frames import is_a, is_frame, onehot_matrix, open_frame, open_frames, open_records
from basketry.reading.lines import read_lines
from basketry.reading.objects import encode_rows
from basketry.reading.options import Options
from basketry.reading.planning import make_plan
from basketry.reading.rows import given_weights, read_matrix, read_rows
from basketry.reading.samples import could_be_lines
from basketry.reading.scanning import check_alike
from basketry.reading.tables import SAMPLE_ROWS, Table

__all__ = ["as_baskets", "read", "read_items"]

Name = str | int
Names = Name | Sequence[Name]


def read(
    source: Any,
    *,
    layout: Literal["lists", "lines", "onehot", "table"] | None = None,
    basket: Names | None = None,
    item: Names | None = None,
    label: Name | None = None,
    quantity: Name | None = None,
    price: Name | None = None,
    time: Names | None = None,
    customer: Name | None = None,
    keep: Names | None = None,
    weight: Any = None,
    exclude: Any = None,
    max_size: int | None = None,
    tidy: bool | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    sheet: Names | None = None,
    decimal: Literal[".", ","] | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
) -> Baskets:
    """Read baskets from files, tables, matrices or Python collections.

    The layout and the usual column names are recognised where that is unambiguous; otherwise the error says
    what to pass. `Baskets.notes` tells what was assumed, merged or left out.

    Args:
        source: A path, a glob, a list of paths, an open file, or "-" for standard input; an iterable of
            baskets; a pandas, Polars or Arrow table or column, or an iterable of tables; a NumPy or SciPy
            matrix; or `Baskets`.
        layout: "lists" (a basket a row), "lines" (an order line a row), "onehot" (a column for each item)
            or "table" (columns of categories, whose items are `column=value`).
        basket: The column, or columns, that identify a basket.
        item: The column that identifies an item. In the other layouts, the columns that hold items.
        label: The column with each item's display name.
        quantity: The column of quantities. A line with zero or less is not a purchase.
        price: The column of unit prices.
        time: The column of dates and times, or a column of dates and one of times.
        customer: The column that identifies the customer. For this and the four options above, False turns
            off the search for a column with a usual name.
        keep: Further columns to carry with each basket, for `Baskets.filter`.
        weight: The column that says how many baskets each one stands for, or those numbers themselves.
        exclude: Items to leave out, such as postage. The number of baskets stays the same.
        max_size: Leave out baskets with more items than this.
        tidy: Whether labels that differ only in case, outer spaces or Unicode composition are one item.
            By default they are in text files and workbooks, and not in typed data.
        encoding: The encoding of a text file, where the detected one is wrong.
        sep: The separator of a text file, where the detected one is wrong.
        sheet: The sheet, or sheets, of a workbook.
        decimal: The decimal mark, for numbers such as 1,250 that could be read in two ways.
        date_order: The order of day, month and year, for dates such as 01/02/2024.
    """
    options = Options(
        layout, basket, item, label, quantity, price, time, customer, keep, weight,
        exclude, max_size, tidy, encoding, sep, sheet, decimal, date_order,
    )  # fmt: skip
    return _read(source, options)


def read_items(source: Any, **options: Any) -> Baskets:
    """As `read`, for a caller that only mines: prices, times and customers are not looked for."""
    return _read(source, Options(**options, items_only=True))


def as_baskets(data: Any) -> Baskets:
    """What a `data` argument stands for."""
    return data if isinstance(data, Baskets) else read(data)


def _read(source: Any, options: Options) -> Baskets:
    if isinstance(source, Baskets):
        given = [name for name, value in vars(options).items() if value is not None]
        if late := [name for name in given if name not in ("exclude", "max_size", "items_only")]:
            raise SettingError(f"These baskets have been read already, so {late[0]}= cannot apply to them.")
        return narrow(source, options)
    if are_files(source):
        baskets = _read_tables(open_files(source, options), options)
        if not baskets.sets.size and options.max_size is None:
            raise InputError(" ".join([f"{baskets.source} holds no baskets.", *baskets.notes]))
        return baskets
    if options.layout in (None, "onehot") and not options.all_columns() and (matrix := onehot_matrix(source)):
        return finish(read_matrix(*matrix, options), "the matrix", options)
    if is_a(source, "scipy.sparse", "spmatrix", "sparray"):
        raise SettingError("A sparse matrix is one-hot: a row for each basket, and a column for each item.")
    if table := open_frame(source):
        return _read_tables([table], options)
    return _read_objects(source, options)


def _read_tables(tables: list[Table], options: Options) -> Baskets:
    name = tables[0].name if len(tables) == 1 else f"{tables[0].name} and {len(tables) - 1:,} more"
    filled = [table for table in tables if any(table.sample.values())]
    if not filled:
        if tables[0].is_text:
            raise InputError(f"{name} is empty" + (", but for a header." if tables[0].headed else "."))
        return _read_objects([], Options())
    if options.tidy is None:
        options.tidy = filled[0].is_tidy
    plans = [make_plan(table, options) for table in filled]
    check_alike(plans)
    description = plans[0].describe()
    draft = (read_lines if plans[0].layout == "lines" else read_rows)(plans, options)
    pa.default_memory_pool().release_unused()  # Mining allocates through NumPy, so it could not reuse this.
    draft.notes[:0] = [description, *plans[0].notes, *(note for table in filled for note in table.notes)]
    if empty := [table.name for table in tables if table not in filled]:
        draft.notes.append(f"Found no rows in {listed(empty, 3)}.")
    return finish(draft, name, options)


def _is_record(row: Any) -> bool:
    """Whether the cells of a row are columns and not items: a dict's are, and so are True and False."""
    is_flags = isinstance(row, list | tuple) and bool(row) and all(isinstance(cell, bool) for cell in row)
    return is_flags or isinstance(row, Mapping)


def _read_objects(source: Any, options: Options) -> Baskets:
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
        return _read_tables(open_files(sorted([*first, *rows]), options), options)
    if first and is_frame(first[0]):
        return _read_tables(open_frames(itertools.chain(first, rows)), options)
    if first and (_is_record(first[0]) or options.layout not in (None, "lists") or options.all_columns()):
        return _read_tables([open_records([*first, *rows])], options)
    runs, labels = encode_rows(source if isinstance(source, list) else itertools.chain(first, rows))
    draft, lengths = Draft(runs, labels, given_weights(options, runs.size)), runs.lengths()
    is_rectangle = len(lengths) > 1 and lengths.min() == lengths.max() > 2
    if options.layout is None and is_rectangle and len(labels) == 2 and set(labels.to_pylist()) == {0, 1}:
        draft.notes.append('Read 0 and 1 as two items. If they mark items, pass layout="onehot".')
    elif options.layout is None and len(lengths) > 3 and 2 <= lengths[0] <= 12 and lengths.min() == lengths.max():
        top = runs.slice(0, min(runs.size, SAMPLE_ROWS)).codes.reshape(-1, lengths[0])
        draft.notes.append(Deferred(_lines_note, top.T.copy(), labels))
    return finish(draft, "the data", options)


def _lines_note(columns: Array, labels: pa.Array) -> list[str]:
    if not could_be_lines([labels.take(to_arrow(codes)).to_pylist() for codes in columns], numbers_suffice=False):
        return []
    return ["Read each row as a basket. If the rows are order lines, give the positions, as in basket=0, item=1."]
