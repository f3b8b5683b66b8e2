"""Reading customers' histories: from order lines, from files of sequences, or from Python lists."""

import copy
import functools
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_args

import polars as pl
import pyarrow as pa

from basketry._util.display import listed
from basketry.data.basket_data import BasketData, noted
from basketry.data.baskets import Baskets
from basketry.data.histories import Histories, Step, by_number, by_time, customer_column
from basketry.data.notes import Note, Option
from basketry.errors import InputError, SettingError
from basketry.reading import as_baskets, options_for
from basketry.reading.build.nested_lists import read_nested
from basketry.reading.infer import samples
from basketry.reading.infer.column_names import heading_key, meanings_of
from basketry.reading.infer.question import LINE_EACH_ADVICE
from basketry.reading.infer.table import Table
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import scalar, to_arrow, to_numpy
from basketry.reading.sources.files import are_files, open_files
from basketry.reading.sources.frames import is_cursor, is_frame, open_cursor, open_frame, open_records
from basketry.reading.sources.sequence_files import EVENT_ID, POSITION, SEQUENCE_ID, is_of_sequences

#: Headings of whole numbers that count days. Those of arulesSequences count whatever its `maxgap` does.
_DAY_NUMBERS = (heading_key(EVENT_ID), "day")
#: Headings of what a log of clicks records, the likeliest to be its items first.
_EVENTS = ("page", "pagename", "pagepath", "url", "pageurl", "path", "screen", "event", "eventname", "action")
#: What a column beside those may mean without being the items.
_BESIDE_EVENTS = (None, "basket", "customer", "date", "clock", "index")
#: How the heading of an order's number ends, as against that of an id, which may be in no order.
_NUMBER_ENDINGS = ("number", "num", "no", "nr")
#: A column of times whose cells are whole numbers below this holds no dates, such as 20240131, but positions.
_FEWEST_AS_DATE = 10_000
_NUMBERED = re.compile(r"(?P<prefix>(?!-)\D*)(?P<number>\d{1,18})(\.0)?")


_read_or_warn = functools.partial(as_baskets, needs="all")


def read_histories(
    data: Any,
    step: Step | None = None,
    order: str | None = None,
    read: Callable[..., BasketData] = _read_or_warn,
    **options: Any,
) -> Histories:
    """What the `data` of `mine_sequences` stands for. `read` takes a source and `options`, those of `basketry.read`."""
    if isinstance(data, Histories):
        return data
    step = step or "basket"
    if step not in get_args(Step):
        raise SettingError(f"step must be one of {listed(get_args(Step))}, not {step!r}.")
    if isinstance(data, Baskets | BasketData):
        return _of_baskets(read(data, **options), step, order)
    if isinstance(data, Iterable) and iter(data) is data and not (are_files(data) or is_cursor(data)):
        data = list(data)
    if not (are_files(data) or is_cursor(data) or is_frame(data) or _are_records(data)):
        if step != "basket" or order is not None:
            setting = "order" if order is not None else "step"
            raise SettingError(f"{setting}= goes with order lines. Lists are in order already, and have no dates.")
        return read_nested(data, options_for("all"))
    tables = _open_tables(data, options_for("all", as_sequences=True, **options))
    options, order = _with_roles(tables[0], options, order)
    return _of_baskets(read(tables[0] if len(tables) == 1 else data, **options), step, order)


def _are_records(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and isinstance(data[0], Mapping)


def _open_tables(data: Any, options: ReadOptions) -> list[Table]:
    """The tables of a source that has columns."""
    if not are_files(data):
        return [open_cursor(data) if is_cursor(data) else open_frame(data) or open_records(data)]
    tables = open_files(data, options)
    if len(tables) > 1 and any(map(is_of_sequences, tables)):
        raise InputError(f"Sequences are read from one file, and there are {len(tables):,}. Join them first.")
    return tables


def _with_roles(table: Table, options: dict[str, Any], order: str | None) -> tuple[dict[str, Any], str | None]:
    """The options and the order, with what only sequences know: a customer and a time or a number make a basket."""
    by_key, roles = {heading_key(name): name for name in table.columns}, dict[str, Any]()

    def named(*meanings: str) -> list[str]:
        return [name for name, meaning in table.meanings.items() if meaning in meanings]

    customers = _given(options, "customer") or named("customer")
    if heading_key(SEQUENCE_ID) in by_key:
        customers = _given(options, "customer") or [by_key[heading_key(SEQUENCE_ID)]]
        order = order or by_key.get(heading_key(EVENT_ID)) or by_key.get(POSITION)
        roles["item"] = by_key.get("items")
    times = [] if options.get("time") is False else _given(options, "time") or named("date", "clock")
    if not customers and times:  # In a log of clicks, the session stands for the customer.
        customers = [name for name in named("basket") if "session" in heading_key(name)]
    if not customers:
        raise _no_customers(table.name)
    ids = _others(named("basket"), customers)
    if order is None and not times:
        order = _order_number(_others(table.columns, customers), _others(_given(options, "basket"), customers) or ids)
    elif order is None and len(times) == 1 and _are_positions(table.sample.get(by_key.get(heading_key(times[0]), ""))):
        order = times[0]
    if order is None and not times:
        raise _no_order(table.name)
    if len(customers) == 1 and (order is not None or not ids):
        roles |= {"customer": customers[0], "basket": [*customers, *(times if order is None else [order])]}
    if roles.get("item") is None and not _given(options, "layout") and not _given(options, "products"):
        taken = [*customers, *times, *ids, *_given(options, "basket"), *_given(options, "keep"), order or ""]
        roles["item"] = _event_column(table, _others(table.columns, [str(name) for name in taken]))
    roles |= {name: value for name, value in options.items() if value is not None}
    if order is not None:
        roles |= {"time": False, "keep": [*_given(options, "keep"), order]}
    return roles, order


def _event_column(table: Table, free: list[str]) -> str | None:
    """The items of a log with no column named like products: one named like pages or events, or the only one left."""
    if any(table.meanings.get(name) not in _BESIDE_EVENTS for name in free):
        return None
    unknown = [name for name in free if table.meanings.get(name) is None]
    if len(unknown) == 1:
        cells = table.sample[unknown[0]]
        return None if samples.are_flags(cells) or samples.are_fractions(cells) else unknown[0]
    # Numbers under a heading such as "Action" are one item's column in a one-hot table.
    by_key = {heading_key(name): name for name in unknown if samples.is_wordy(table.sample[name])}
    return next((by_key[key] for key in _EVENTS if key in by_key), None)


def _others(names: Iterable[str], taken: list[str]) -> list[str]:
    return [name for name in names if heading_key(name) not in map(heading_key, taken)]


def _given(options: Mapping[str, Any], role: str) -> list[Any]:
    value = options.get(role)
    if value is None or value is False:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _are_positions(cells: list[Any] | None) -> bool:
    texts = [str(cell).strip() for cell in cells or [] if cell is not None]
    return bool(texts) and all(text.isdecimal() and int(text) < _FEWEST_AS_DATE for text in texts)


def _order_number(columns: list[str], ids: list[str]) -> str | None:
    """The column that numbers the orders: the one whose heading says so, or else the only one that identifies them."""
    meanings = zip(columns, meanings_of(columns)[0], strict=False)
    numbers = [
        name for name, meaning in meanings if meaning == "basket" and heading_key(name).endswith(_NUMBER_ENDINGS)
    ]
    events = [name for name in columns if heading_key(name) == heading_key(EVENT_ID)]
    return next((names[0] for names in (events, numbers, ids) if len(names) == 1), None)


def _of_baskets(baskets: BasketData, step: Step, order: str | None) -> Histories:
    if not baskets.sets.size:
        raise InputError(f"There are no baskets in {baskets.source}, and so no sequences.")
    customer = customer_column(baskets)
    if customer is None:
        raise _no_customers(baskets.source)
    is_timed = order is None and bool(baskets.attributes.times)
    if is_timed or customer in _id_columns(baskets):
        baskets = _without_doubt_of_ids(baskets)
    if is_timed:
        return by_time(baskets, step)
    if step != "basket":
        remedy = "Name their column with time=." if order is None else f'"{order}" only numbers the baskets.'
        raise SettingError(f'step="{step}" needs dates. {remedy}')
    order = order or _order_number(
        _others(baskets.attributes.columns, [customer]), _others(_id_columns(baskets), [customer])
    )
    if order is None:
        raise _no_order(baskets.source)
    numbers, is_plain = _whole_numbers(baskets.column(order), baskets.source), customer == SEQUENCE_ID
    if not is_plain:
        baskets = noted(
            baskets, Note("Put each customer's baskets in order by number", options=(Option("order", order),))
        )
    return by_number(
        baskets,
        to_numpy(numbers.fill_null(scalar(0))),
        to_numpy(numbers.is_valid()),
        are_days=heading_key(order) in _DAY_NUMBERS,
        may_be_shared=not is_plain,
    )


def _without_doubt_of_ids(baskets: BasketData) -> BasketData:
    """The baskets without the note that each has only one line, which is just what a log of clicks should have."""
    changed = copy.copy(baskets)
    changed.notes = [note for note in baskets.notes if not (isinstance(note, Note) and note.advice == LINE_EACH_ADVICE)]
    return changed


def _no_customers(source: str) -> InputError:
    return InputError(
        f"Sequences need to know who bought each basket, and {source} names no customers. "
        "Read it with customer= for their column."
    )


def _no_order(source: str) -> InputError:
    return InputError(
        f"Sequences need to know the order of each customer's baskets, and {source} has no times. "
        "Read it with time= for their column, or name a column of order numbers with order=."
    )


def _id_columns(baskets: BasketData) -> list[str]:
    """The columns that the baskets were told apart by."""
    used = {option.name: option.value for note in baskets.notes if isinstance(note, Note) for option in note.options}
    return _given(used, "basket")


def _whole_numbers(cells: pl.Series, source: str) -> pa.Array:
    """Order numbers as integers. Text may have one prefix before them, as in #1001 or INV-007."""
    if cells.dtype.is_integer():
        return cells.to_arrow().cast(pa.int64())
    numbers, first_prefix = list[int | None](), None
    for cell in cells.to_list():
        if cell is None:
            numbers.append(None)
            continue
        match = _NUMBERED.fullmatch(str(cell).strip().casefold())
        if match and first_prefix is None:
            first_prefix = match["prefix"]
        if not match or match["prefix"] != first_prefix:
            raise InputError(
                f'Column "{cells.name}" of {source} does not number the baskets in order: it holds {listed([cell])}. '
                "Name a column of times with time=, or one of order numbers with order=."
            )
        numbers.append(int(match["number"]))
    return to_arrow(numbers, pl.Int64)
