"""The one check of a reading against the values.

Values seldom show which column holds the orders, but they show well which does not. A wrong reading has baskets that
span several customers or days, that hold one item over and over, or that number a dozen in thousands of lines. Or its
ids are measurements, or were rounded by a spreadsheet.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry._util.display import counted, listed
from basketry.data.customer_keys import customer_keys
from basketry.engine.arrays.sets import Array
from basketry.reading.infer import samples
from basketry.reading.infer.probe import By, Day, Groups, Probe, count_varied, n_rows_of, steps
from basketry.reading.infer.schema import TableSchema
from basketry.reading.infer.table import BATCH_ROWS, Batch
from basketry.reading.parse.columns import Column, bytes_match, changes, count_codes, is_text, to_arrow, to_numpy
from basketry.reading.parse.numbers import as_count

#: The rows that are read again where the table's sample cannot settle the check.
PROBE_ROWS = 1 << 13
#: A sample with so many baskets of several lines, and no sign of a fault, settles it.
_ENOUGH_BASKETS = 5
#: Past the first rows, so many scattered ids are watched for, until so many of them have come again.
_WATCHED_IDS, _ENOUGH_IDS = 2000, 200
#: Ids are scattered if this share of them come again later. Fewer are orders that were added to.
_SHARE_SCATTERED = 0.02
#: A column varies within baskets if it does so in this share of them. Fewer are orders that ran past midnight.
_SHARE_VARIED = 0.3
#: Among fewer lines than this, most can be repeats by chance.
_FEW_LINES = 60
#: Baskets are too few if they have more lines on the mean than this, and than there are baskets.
_MOST_LINES = 500
#: Ids are not whole if this share of them were rounded. Fewer are slips that merge little.
_SHARE_ROUNDED = 0.02
#: A column of an order comes back to an earlier value within a basket after no more than this share of its changes.
_SHARE_OF_RETURNS = 0.02
#: Line numbers fit their baskets' sizes on this share of lines. The others are in orders that lost a line.
_SHARE_NUMBERED = 0.95
#: How many standard deviations from chance count as evidence.
_CLEAR = 3
#: As a spreadsheet writes a long number, with its last digits lost.
_ROUNDED = r"^\s*\d([.,]\d{1,5})?[eE]\+\d\d\s*$"
#: From here on a float skips whole numbers.
_LARGEST_EXACT = 2.0**53
#: The most columns of no known meaning that are looked at.
MOST_COLUMNS = 40


class Fault(NamedTuple):
    """What speaks against a reading."""

    fact: str  # It names columns, and quotes no cell.
    roles: tuple[str, ...]  # those whose column may be the wrong one
    witness: str | None = None  # the column that varies within baskets


class Ids(NamedTuple):
    """What is known of all the rows of a table, once it has been read."""

    baskets: Column  # a code for each run of rows
    columns: list[Column]  # the same for each column of the id
    n_lines: int
    items: Column | None = None  # a code for each line
    offsets: Array | None = None  # with `items`: the line that each run starts at


def faults_in_table(schemas: list[TableSchema], ids: Ids) -> list[Fault]:
    """The faults of a reading over all its tables.

    Most tables keep an order's lines together, and their samples show that all is well. Others are read again in part.
    """
    schema = schemas[0]
    rounded = [_rounded(name, cells, "basket") for name, cells in zip(schema.basket, ids.columns, strict=True)]
    if ids.items is not None:
        rounded.append(_rounded(schema.item[0], ids.items, "item"))
    if faults := list(filter(None, rounded)):
        return faults
    scattered, n_baskets = _scattered(ids.baskets), len(ids.baskets.values)
    sample = Probe.of_sample(schema.table)
    is_all = len(schemas) == 1 and sample.n_rows >= ids.n_lines
    witnesses = _Witnesses.of(schema, sample, are_scattered=len(scattered) > 0, only_steady=not is_all)
    faults = _faults(schema, sample, witnesses)
    if not is_all and (faults or len(scattered) or not _settles(schema, sample, witnesses)):
        watched = [column.take(scattered).compact().values for column in ids.columns]
        probe = _at_hand(schema, ids, witnesses) or _read_again(schemas, witnesses.columns, watched)
        faults = _faults(schema, probe, witnesses)
        if len(scattered) and not faults and not witnesses.named and schema.free() and _has_many_repeats(schema, probe):
            witnesses = _Witnesses.of(schema, sample, are_scattered=True)  # Only now is every column worth reading.
            faults = _faults(schema, _read_again(schemas, witnesses.columns, watched), witnesses)
    if ids.n_lines > n_baskets * max(_MOST_LINES, n_baskets):
        fact = f"{listed(schema.basket)} makes only {counted(n_baskets, 'basket')} of {ids.n_lines:,} lines"
        faults.append(Fault(fact, ("basket",)))
    return faults


def faults_in_rows(schema: TableSchema, probe: Probe, columns: list[str]) -> list[Fault]:
    """The faults that some rows show, of which these columns have been read."""
    roles = dict.fromkeys(schema.basket, "basket") | dict.fromkeys(schema.item, "item")
    rounded = [_rounded(name, Column.encode(probe.cells(name)), role) for name, role in roles.items()]
    are_scattered = _are_scattered(probe, schema.basket)
    witnesses = _Witnesses.of(schema, probe, are_scattered=are_scattered, among=columns)
    return list(filter(None, rounded)) or _faults(schema, probe, witnesses)


def read_ids(schemas: list[TableSchema]) -> Ids:
    """The ids of tables that have not been read."""
    parts, n_lines = [], 0
    for batch in read_steps(schemas, [], BATCH_ROWS):
        n_lines += n_rows_of(batch)
        is_start = np.any([changes(batch[name]) for name in schemas[0].basket], axis=0)
        parts.append([Column.plain(batch[name].filter(to_arrow(is_start))) for name in schemas[0].basket])
    columns = list(map(Column.join, zip(*parts, strict=True)))
    return Ids(Column.zip(columns), columns, n_lines)


def varies(probe: Probe, basket: list[str], column: By) -> bool:
    """Whether a column has several values in many baskets, or in many of those whose ids come again."""
    return _codes_vary(probe, basket, probe.codes(column))


def _customers_vary(probe: Probe, basket: list[str], name: str) -> bool:
    """As `varies`, where an id that is written in two ways, as 17850 and 17850.0, is one customer."""
    cells = probe.cells(name)
    codes = Column.encode(customer_keys(cells)).known_codes() if is_text(cells) else probe.codes(name)
    return _codes_vary(probe, basket, codes)


def _codes_vary(probe: Probe, basket: list[str], codes: Array) -> bool:
    baskets = probe.groups(*basket)
    n_varied = count_varied(baskets.codes, codes)
    if baskets.size == 1:
        return n_varied == 1 and probe.n_rows >= samples.FEW_ROWS
    n_could = baskets.n_scattered if _are_scattered(probe, basket) else baskets.n_several
    return n_varied >= max(2, _SHARE_VARIED * n_could)


def parts_baskets(probe: Probe, basket: list[str], column: By) -> bool:
    """Whether a column cuts baskets into blocks of neighbouring lines, as one of the order would. A quantity hops."""
    whole, parts = probe.groups(*basket), probe.groups(*basket, column)
    n_returns = len(parts.starts) - parts.size
    return probe.groups(column).is_steady and n_returns <= _SHARE_OF_RETURNS * (parts.size - whole.size) > 0


def repeats_across(probe: Probe, basket: list[str], column: By, item: str) -> tuple[int, float]:
    """How many pairs of a basket's lines differ in a column and have one item, and how many would by chance.

    An order lists an item once, whereas two orders share items at least as often as any two lines do.
    """
    n_pairs = probe.groups(*basket).n_pairs - probe.groups(*basket, column).n_pairs
    n_repeats = probe.groups(*basket, item).n_pairs - probe.groups(*basket, column, item).n_pairs
    return n_repeats, n_pairs * probe.groups(item).chance


def are_other_orders(probe: Probe, basket: list[str], column: By, item: str) -> bool:
    """Whether the lines of a basket that differ in a column share items as different orders do."""
    n_repeats, by_chance = repeats_across(probe, basket, column, item)
    return n_repeats >= max(3, by_chance / 2)


def ends_repeats(probe: Probe, basket: list[str], column: By, item: str) -> bool:
    """Whether baskets repeat their items as different orders do, and stop once a column is joined to their id."""
    by_chance = probe.groups(*basket, column).n_pairs * probe.groups(item).chance
    n_repeats = probe.groups(*basket, column, item).n_pairs
    is_rare = is_below_chance(n_repeats, by_chance)
    if isinstance(column, Day):  # A day is a likely cause, and so needs less evidence.
        is_rare = 2 * n_repeats < by_chance - _CLEAR
    return is_rare and are_other_orders(probe, basket, column, item)


def is_below_chance(count: int, by_chance: float) -> bool:
    """Whether a count is clearly under half of what chance gives, as a Poisson count goes."""
    return count < min(by_chance / 2, by_chance - _CLEAR * math.sqrt(by_chance))


def determines(probe: Probe, some: list[str], others: Sequence[By]) -> bool:
    """Whether rows that agree in some columns, as a few must, nearly always agree in others."""
    n_pairs = probe.groups(*some).n_pairs
    return n_pairs > 0 and probe.groups(*some, *others).n_pairs >= samples.NEARLY_ALL * n_pairs


class _Witnesses(NamedTuple):
    """The columns that should not change within a basket."""

    named: dict[By, str]  # with what they hold, the likeliest cause of a restart first
    unnamed: list[By]  # those whose headings say nothing

    @classmethod
    def of(
        cls,
        schema: TableSchema,
        probe: Probe,
        *,
        are_scattered: bool,
        among: list[str] | None = None,
        only_steady: bool = False,
    ) -> "_Witnesses":
        sample = schema.table.sample
        usable = {name for name in among or sample if not samples.hold_collections(sample[name])}
        named: dict[By, str] = {Day(name): "days" for name in schema.witnesses("time") if name in usable}
        if are_scattered:  # An order in one piece may have items from several shops of a marketplace.
            named |= {name: "values" for name in schema.named("place") if name in usable}
        named |= {name: "customers" for name in schema.witnesses("customer") if name in usable}
        if schema.layout != "lines" or schema.turned_off or ("days" in named.values() and not are_scattered):
            return cls(named, [])
        names = [name for name in schema.free(None, "index", "basket") if name in usable][:MOST_COLUMNS]
        names = [name for name in names if samples.are_filled(sample[name])]
        if only_steady or not are_scattered:
            names = [name for name in names if probe.groups(name).is_steady]
        return cls(named, [Day(name) if samples.are_dates(sample[name]) else name for name in names])

    @property
    def columns(self) -> list[str]:
        return list(map(name_of, [*self.named, *self.unnamed]))


def name_of(column: By) -> str:
    return column.name if isinstance(column, Day) else column


def _faults(schema: TableSchema, probe: Probe, witnesses: _Witnesses) -> list[Fault]:
    faults = [_measurement(schema) or _spanning(schema, probe, witnesses)]
    if schema.layout == "lines":
        faults.append(_no_items(schema, probe) or _repeats(schema, probe, witnesses))
    return list(filter(None, faults))


def _settles(schema: TableSchema, sample: Probe, witnesses: _Witnesses) -> bool:
    """Whether a sample with no fault is enough. Many more rows are needed to judge a column by its repeats."""
    if sample.groups(*schema.basket).n_several < _ENOUGH_BASKETS and sample.groups(*schema.basket).n_pairs:
        return False
    return not any(parts_baskets(sample, schema.basket, column) for column in witnesses.unnamed)


def _are_scattered(probe: Probe, basket: list[str]) -> bool:
    baskets = probe.groups(*basket)
    return baskets.n_scattered >= max(2, _SHARE_SCATTERED * baskets.n_several)


def _rounded(name: str, column: Column, role: str) -> Fault | None:
    values = column.values
    if pa.types.is_floating(values.type):
        is_rounded = np.abs(to_numpy(values.cast(pa.float64()))) >= _LARGEST_EXACT
    elif is_text(values) and bytes_match(values.buffers()[-1] or b"", r"\+\d\d"):  # far quicker than value by value
        is_rounded = to_numpy(pc.match_substring_regex(values, _ROUNDED).cast(pa.uint8())) == 1
    else:
        return None
    if not is_rounded.any() or is_rounded[column.codes].mean() < _SHARE_ROUNDED:
        return None
    return Fault(f'"{name}" has ids that lost their last digits, as a spreadsheet rounds long numbers', (role,))


def _measurement(schema: TableSchema) -> Fault | None:
    for name in schema.basket:
        if name not in schema.witnesses("time") and samples.are_fractions(schema.table.sample[name]):
            return Fault(f'"{name}" has numbers with fractions, like a measurement and unlike an id', ("basket",))
    return None


def _spanning(schema: TableSchema, probe: Probe, witnesses: _Witnesses) -> Fault | None:
    basket = schema.basket
    for column, what in witnesses.named.items():
        name = name_of(column)
        if name in basket or not varies(probe, basket, name):  # Days and customers take longer to tell than cells.
            continue
        if _customers_vary(probe, basket, name) if what == "customers" else varies(probe, basket, column):
            return Fault(f'many baskets of {listed(basket)} span several {what} of "{name}"', ("basket",), name)
    for column in witnesses.unnamed:
        if varies(probe, basket, column) and _tells_orders_apart(probe, basket, column, _item_of(schema)):
            fact = f'many baskets of {listed(basket)} look like several orders, which "{name_of(column)}" tells apart'
            return Fault(fact, ("basket",), name_of(column))
    return None


def _tells_orders_apart(probe: Probe, basket: list[str], column: By, item: str) -> bool:
    """Whether a column of no known meaning, which varies within baskets, is one of the order and not of the line."""
    baskets, is_in_blocks = probe.groups(*basket), parts_baskets(probe, basket, column)
    if not _are_scattered(probe, basket):
        return is_in_blocks and are_other_orders(probe, basket, column, item)
    comes_back = baskets.is_steady and baskets.n_scattered >= _SHARE_VARIED * baskets.n_several
    if is_in_blocks and comes_back and not determines(probe, [item], [column]):  # Here it takes evidence to pass.
        return not is_below_chance(*repeats_across(probe, basket, column, item))
    is_in_time_order = isinstance(column, Day) and probe.groups(column).is_steady
    if is_in_blocks or is_in_time_order:
        return are_other_orders(probe, basket, column, item)
    return ends_repeats(probe, basket, column, item)


def _has_many_repeats(schema: TableSchema, probe: Probe) -> bool:
    """Whether baskets repeat their items about as often as lines drawn at random would."""
    if schema.layout != "lines":
        return False
    item = _item_of(schema)
    by_chance = probe.groups(*schema.basket).n_pairs * probe.groups(item).chance
    return probe.groups(*schema.basket, item).n_pairs > by_chance / 4


def _item_of(schema: TableSchema) -> str:
    """The column that shows repeats. Where codes have names it is theirs, since a code may be a mark such as "N/A"."""
    names = schema.label or schema.described
    return names[0] if names and schema.table.meanings[schema.item[0]] == "item code" else schema.item[0]


def _no_items(schema: TableSchema, probe: Probe) -> Fault | None:
    """Whether the column of items holds something else. In a table with no other column, it is all there is."""
    item, baskets = _item_of(schema), probe.groups(*schema.basket)
    if not schema.free() or baskets.n_several < 2:
        return None
    cells, meaning = schema.table.sample[item], schema.table.meanings[item]
    n_varied = count_varied(baskets.codes, probe.codes(item))
    if probe.groups(item).size == 1:
        what = "has only one item"
    elif baskets.n_several >= _ENOUGH_BASKETS and n_varied <= (1 - samples.NEARLY_ALL) * baskets.n_several:
        what = "has one value for each basket"
    elif samples.are_line_numbers(cells) and _stay_within(baskets, Column.encode(probe.cells(item))):
        what = "only numbers the lines of each basket"
    elif meaning not in (None, "item code") and samples.are_fractions(cells):  # Some codes have a point.
        what = "has numbers with fractions, like prices and unlike items"
    elif meaning in ("item", "quantity") and _may_count_units(schema, probe):
        what = "has small numbers that repeat within baskets, like quantities and unlike items"
    else:
        return None
    return Fault(f'"{item}" {what}', ("item",))


def _stay_within(baskets: Groups, numbers: Column) -> bool:
    """Whether only baskets of two lines or more have the second least number, those of three the third, and so on."""
    values = np.array([as_count(value) or 0 for value in numbers.values.to_pylist()])
    ranks = np.unique(values, return_inverse=True)[1][numbers.codes]
    return bool((ranks < baskets.lengths[baskets.codes]).mean() >= _SHARE_NUMBERED)


def _may_count_units(schema: TableSchema, probe: Probe) -> bool:
    """Whether the items look like quantities, beside a column that could have their names."""
    sample, item = schema.table.sample, schema.item[0]
    if probe.n_rows < _FEW_LINES or not samples.are_quantities(sample[item]):
        return False
    n_different = probe.groups(*schema.basket, item).size
    return n_different < samples.NEARLY_ALL * probe.n_rows and any(
        samples.are_words(sample[n]) for n in schema.free(None)
    )


def _repeats(schema: TableSchema, probe: Probe, witnesses: _Witnesses) -> Fault | None:
    item, baskets = _item_of(schema), probe.groups(*schema.basket)
    n_different = probe.groups(*schema.basket, item).size
    if probe.groups(item).size == 1 or probe.n_rows < _FEW_LINES or 2 * n_different >= probe.n_rows:
        return None
    if schema.table.meanings[item] in ("category", "kind"):
        return None
    # Some tills write a line for each unit. Then a customer or a time that keeps to each basket vouches for the ids.
    is_vouched = any(2 * probe.groups(name_of(column)).size > baskets.size > 1 for column in witnesses.named)
    if is_vouched and n_different > baskets.size and samples.is_wordy(schema.table.sample[item]):
        return None
    share = 1 - n_different / probe.n_rows
    fact = f'{share:.0%} of the lines repeat a value of "{item}" within their basket of {listed(schema.basket)}'
    return Fault(fact, ("basket", "item"))


def _scattered(ids: Column) -> Array:
    """The first runs of some ids that come in several runs, or none if few do."""
    is_start = np.ones(len(ids.codes), bool)
    np.not_equal(ids.codes[1:], ids.codes[:-1], out=is_start[1:])
    fewest = max(2, _SHARE_SCATTERED * len(ids.values))
    if np.count_nonzero(is_start) - len(ids.values) < fewest:
        return np.empty(0, np.int64)
    is_scattered = count_codes(ids.codes[is_start & ~ids.blanks()], len(ids.values)) > 1
    if np.count_nonzero(is_scattered) < fewest:
        return np.empty(0, np.int64)
    return np.flatnonzero(is_scattered[ids.codes])[:_WATCHED_IDS]


def _at_hand(schema: TableSchema, ids: Ids, witnesses: _Witnesses) -> Probe | None:
    """The first lines from memory, if the ids and the items are all that the check needs."""
    if (
        ids.items is None
        or ids.offsets is None
        or {_item_of(schema), *witnesses.columns} - {*schema.basket, *schema.item}
    ):
        return None
    lines = np.arange(min(ids.n_lines, PROBE_ROWS))
    runs = np.searchsorted(ids.offsets, lines, "right") - 1
    batch = {name: column.take(runs).cells() for name, column in zip(schema.basket, ids.columns, strict=True)}
    return Probe.of_batches([batch | {schema.item[0]: ids.items.take(lines).cells()}])


def _read_again(schemas: list[TableSchema], columns: list[str], watched: list[pa.Array]) -> Probe:
    """The first rows, and then the later rows of some scattered ids, until enough of those have come again."""
    basket, batches = schemas[0].basket, read_steps(schemas, columns, PROBE_ROWS)
    parts = list(itertools.islice(batches, 1))
    probe = Probe.of_batches(parts)
    while len(watched[0]) and probe.groups(*basket).n_scattered < _ENOUGH_IDS:
        # The steps double, since counting after each would take quadratic time.
        later = [_of_ids(batch, basket, watched) for batch in itertools.islice(batches, len(parts))]
        if not later:
            break
        parts += later
        probe = Probe.of_batches(parts)
    return probe


def _of_ids(batch: Batch, basket: list[str], watched: list[pa.Array]) -> Batch:
    is_watched = np.ones(n_rows_of(batch), bool)
    for name, values in zip(basket, watched, strict=True):
        is_watched &= to_numpy(pc.is_in(batch[name].cast(values.type), values))
    return {name: cells.filter(to_arrow(is_watched)) for name, cells in batch.items()}


def read_steps(schemas: list[TableSchema], others: list[str], n_rows: int) -> Iterator[Batch]:
    """The ids, the items and some other columns, from the tables that have them, under the first table's names."""
    roles = ["basket", "item", "label", "described"] if schemas[0].layout == "lines" else ["basket"]
    for schema in schemas:
        columns = dict(zip(schemas[0].columns(roles), schema.columns(roles), strict=False))
        columns |= {name: name for name in others}
        if set(columns.values()) <= set(schema.table.columns):
            yield from steps(schema.table, columns, n_rows)
