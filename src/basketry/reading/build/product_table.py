"""A table with a row for each item: which item each row is, and which columns hold names and categories."""

import collections
import functools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from basketry._util.display import listed
from basketry.data.catalogue import Catalogue, one_or_many
from basketry.engine.arrays.recoding import NO_ITEM
from basketry.engine.arrays.sets import Array
from basketry.errors import InputError
from basketry.reading.infer import samples
from basketry.reading.infer.column_names import are_positions, heading_key, words
from basketry.reading.infer.schema import find_column
from basketry.reading.infer.table import Batch, BatchLoader, Table
from basketry.reading.options import ReadOptions
from basketry.reading.parse.columns import concat, decoded, to_arrow, trimmed, whole

#: Row numbers match any numbered items by chance, so each of their matches counts for this much.
_WORTH_OF_ROW_NUMBERS = 0.5
#: A whole number, and what a spreadsheet adds to it or takes away.
_PADDED_NUMBER = re.compile(r"0*(\d+)(?:\.0+)?")


class _HeaderAsRow(Table):
    """A text table whose first row was taken for a header, and is none."""

    is_text = is_tidy = True

    def __init__(self, table: Table) -> None:
        super().__init__(table.name, range(len(table.columns)), headed=False)
        self._table, self._old_names = table, dict(zip(self.columns, table.columns, strict=True))

    def head(self, n_rows: int) -> dict[str, list[Any]]:
        head = self._table.head(n_rows - 1)
        return {name: [self._table.headings[old] or None, *head[old]] for name, old in self._old_names.items()}

    def loads(self, columns: Sequence[str], coded: Collection[str] = ()) -> Iterator[BatchLoader]:
        old = {name: self._old_names[name] for name in columns}

        def renamed(load: BatchLoader) -> Batch:
            batch = load()
            return {name: batch[old[name]] for name in columns}

        yield lambda: {name: to_arrow([self._table.headings[old[name]]]) for name in columns}
        yield from (functools.partial(renamed, load) for load in self._table.loads(list(old.values())))


@dataclass
class ProductTable:
    """A table with a row for each item, and the options of `read` that name its columns."""

    table: Table
    label: Any
    category: list[Any] | None  # None to look for usual names
    level: str | None
    cost: Any = None  # None to look for a usual name, and False for no column
    gave_costs: bool = False  # once it has been joined
    item_columns: Sequence[str] = ()  # what the baskets' own data calls its column of items

    @classmethod
    def taking_options(cls, table: Table, options: ReadOptions) -> "ProductTable":
        """Leave in `options` only the columns that the table lacks, which are then looked for in the order lines."""
        unnamed = _HeaderAsRow(table).columns if _may_lack_header(table) else []
        keys = set(map(heading_key, table.columns + unnamed))
        label, categories = options.label, options.columns("category")
        own = [name for name in categories if heading_key(name) in keys]
        products = cls(table, label, None if options.category is None else own, options.level)
        options.category = [name for name in categories if name not in own] or None
        if any(heading_key(name) in keys for name in options.columns("label")):
            options.label = False
        elif label is not None:
            products.label = False
        if options.columns("cost") and heading_key(options.cost) in keys:
            products.cost, options.cost = options.cost, False
        elif options.cost is not None:
            products.cost = False
        return products

    def match(self, catalogue: Catalogue) -> tuple[str, Array]:
        """The column that identifies an item, and the code of each row's item, or NO_ITEM."""
        if _may_lack_header(self.table) and any(
            catalogue.find(heading) is not None or heading in self.table.sample[name]
            for name, heading in self.table.headings.items()
        ):
            self.table = _HeaderAsRow(self.table)
        worth = self._possible_keys()
        cells = self.cells(list(worth))
        codes = {name: _item_codes(cells[name].to_pylist(), catalogue) for name in worth}
        key = max(worth, key=lambda name: worth[name] * len(np.setdiff1d(codes[name], NO_ITEM)))
        if len(catalogue) and (codes[key] == NO_ITEM).all():
            raise InputError(
                f'Column "{key}" of {self.table.name} ({listed(cells[key][:3].to_pylist())}) matches none of the items '
                f"({listed(catalogue.labels[:3])}). Give the table's column of items the name that it has in the "
                "baskets' data, or put it first."
            )
        return key, codes[key]

    def columns(self, key: str, costs: list[str]) -> tuple[list[str], list[str]]:
        """The columns of names, if there are any, and those of categories, besides those of `costs`."""
        table = self.table
        taken = [key, *self.cost_columns()]
        others = {name: meaning for name, meaning in table.meanings.items() if name not in taken and meaning != "index"}
        is_named = heading_key(key).endswith(words("title"))
        names = [] if is_named else [name for name in self._name_columns() if name != key][:1]
        if self.label is not None:
            names = (
                [] if self.label is False else [find_column(table, name, "label") for name in one_or_many(self.label)]
            )
        levels = [name for name, meaning in others.items() if meaning in ("category", "kind")]
        if self.category is not None:
            levels = [find_column(table, name, "category") for name in self.category]
        elif list(others.values()) == [None] and not names:  # Unlike names and prices, categories are words that recur.
            levels = [
                n for n in others if samples.is_wordy(table.sample[n]) and not samples.are_distinct(table.sample[n])
            ]
        asked = [name for name in table.columns if heading_key(name) == heading_key(self.level or " ") != ""]
        levels = list(dict.fromkeys(levels + asked))
        if not (names or levels or costs) and self.category is None:
            raise InputError(
                f"Cannot tell which columns of {table.name} hold categories or names. Name them with category= or "
                f"label=. Its columns: {listed(table.columns)}."
            )
        return names, levels

    def cost_columns(self) -> list[str]:
        """The column of unit costs, if there is one."""
        table = self.table
        if self.cost is not None:
            return [] if self.cost is False else [find_column(table, self.cost, "cost")]
        usual = [n for n in table.columns if table.meanings[n] == "cost" or heading_key(n) in words("bought")]
        return [name for name in usual if not samples.is_wordy(table.sample[name])][:1]

    def detail_columns(self, key: str, levels: list[str]) -> list[str]:
        """The columns that tell products of one kind apart, such as their size and brand."""
        free = [name for name in self.table.columns if name != key and name not in levels]
        found = [name for kind in ("size", "variety") for name in free if heading_key(name).endswith(words(kind))]
        return list(dict.fromkeys(found))

    def cells(self, columns: list[str]) -> dict[str, pa.Array]:
        batches = [load() for load in self.table.loads(list(dict.fromkeys(columns)))]
        cells = {name: whole(concat([decoded(batch[name]) for batch in batches] or [pa.nulls(0)])) for name in columns}
        if nested := [name for name in columns if pa.types.is_nested(cells[name].type)]:
            raise InputError(f'Column "{nested[0]}" of {self.table.name} must hold single values, one for each item.')
        return {name: trimmed(column) if self.table.is_tidy else column for name, column in cells.items()}

    def _name_columns(self) -> list[str]:
        """The columns that may name the items. Descriptions come last, since they may run to paragraphs."""
        found = [
            n for n, meaning in self.table.meanings.items() if meaning == "item" or heading_key(n) in words("title")
        ]
        return sorted(found, key=lambda name: heading_key(name).endswith(words("description")))

    def _possible_keys(self) -> dict[str, float]:
        """The columns that may identify an item, the likeliest first, and what a match in each is worth."""
        table, first = self.table, self.table.columns[0]
        wanted = set(map(heading_key, self.item_columns))
        if same := [name for name in table.columns if table.headed and heading_key(name) in wanted]:
            return {same[0]: 1}
        codes = [name for name, meaning in table.meanings.items() if meaning == "item code"]
        named = dict.fromkeys(codes + self._name_columns()[:1], 1.0)
        is_id = heading_key(first) == "id"
        if first in named or not (
            samples.counts_up(table.sample[first]) or (table.meanings[first] == "index" and not is_id)
        ):
            return {first: 1} | named
        if not is_id:
            if codes:
                return named
            unknown = [name for name in table.columns[1:] if table.meanings[name] in (None, "index")]
            named |= {name: 1 for name in unknown if _are_keys(table.sample[name])}
        return named | {first: _WORTH_OF_ROW_NUMBERS}


def _may_lack_header(table: Table) -> bool:
    is_unknown = not any(table.meanings.values()) and not are_positions(table.columns)
    return table.is_text and table.headed and is_unknown


def _are_keys(cells: samples.Cells) -> bool:
    return samples.are_distinct(cells) and not any(isinstance(cell, list | dict) for cell in cells)


def _item_codes(keys: list[Any], catalogue: Catalogue) -> Array:
    """The item of each key. `7`, `007` and `7.0` are alike, unless either side has more than one of them."""
    found = {key: catalogue.find(key) for key in set(keys) - {None}}
    may_be_padded = not catalogue.ids.dtype.is_numeric() or any(isinstance(key, str) for key in found)
    if may_be_padded and None in found.values() and len(set(found.values()) - {None}) < len(catalogue):
        ids = _by_number(catalogue.ids.to_list())
        for number, alike in _by_number(found).items():
            if found[alike[0]] is None and len(alike) == len(ids[number]) == 1:
                found[alike[0]] = catalogue.find(ids[number][0])
    return np.array([NO_ITEM if code is None else code for code in map(found.get, keys)], np.uint32)


def _by_number(labels: Collection[Any]) -> dict[str, list[Any]]:
    groups = collections.defaultdict(list)
    for label in labels:
        if number := _PADDED_NUMBER.fullmatch(str(label)):
            groups[number[1]].append(label)
    return groups
