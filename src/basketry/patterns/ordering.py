"""Sorting patterns, and choosing the best."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from basketry._util.sorting import sort_order
from basketry.data.catalogue import one_or_many
from basketry.engine.arrays.lattice import distinct_sets
from basketry.engine.arrays.sets import Array
from basketry.errors import SettingError
from basketry.patterns.measures import LOWER_IS_BETTER
from basketry.patterns.table import PatternTable, Table, column_name

_ENDINGS = {"": None, "asc": True, "desc": False}


class SortKey(NamedTuple):
    name: str
    ascending: bool | None  # None for the column's own direction, which is best first

    def __str__(self) -> str:
        return self.name if self.ascending is None else f"{self.name}:{'asc' if self.ascending else 'desc'}"


def sort_keys(by: Any, ascending: Any = None) -> list[SortKey]:
    """The keys in a text such as "confidence, length:asc", or in several. An ending counts before `ascending`."""
    texts = one_or_many(by)
    if not texts or not all(isinstance(text, str) for text in texts):
        raise SettingError(f'by is the name of a column or measure, such as "count", or a list of them, not {by!r}.')
    parts = [part.partition(":") for text in texts for part in text.split(",")]
    directions = one_or_many(ascending)
    if len(directions) == 1:
        directions *= len(parts)
    if len(directions) != len(parts) or not all(isinstance(each, bool | np.bool_ | None) for each in directions):
        raise SettingError(f"ascending is True, False, or a list with one of them for each key, not {ascending!r}.")
    keys = []
    for (name, _, ending), direction in zip(parts, directions, strict=True):
        if (ending := ending.strip().lower()) not in _ENDINGS:
            raise SettingError(f'A key to sort by may end in ":asc" or ":desc", not ":{ending}".')
        keys.append(SortKey(name.strip(), _ENDINGS[ending] if ending else direction))
    return keys


def top(table: Table, n: int | None, by: Any = None, ascending: Any = None) -> Table:
    """The best `n` patterns or all of them, best first and ties by label. The arguments are those of `Patterns.top`."""
    keys = sort_keys(by or table.default_order, ascending)
    values = key_values(table, keys[0])
    if n is not None and n < len(table):
        rows = np.flatnonzero(values <= np.partition(values, n)[n])
        table, values = table.take(rows), values[rows]
    labels = [table.label_keys(name) for name in table.label_columns]
    order = sort_order([values, *(key_values(table, key) for key in keys[1:])], labels)
    return replace(table.take(order[:n]), sorted_by=", ".join(map(str, keys)))


def key_values(table: PatternTable, key: SortKey) -> Array:
    """Numbers that ascend in the order that a key asks for. NaN becomes the highest."""
    if key.name in table.label_columns:
        sets, rows = distinct_sets(table.label_keys(key.name).widened())
        values, lowest_first = np.argsort(sort_order([], [sets]))[rows], True
    else:
        values, lowest_first = table.numbers(key.name), column_name(table, key.name) in LOWER_IS_BETTER
    if key.ascending is not None:
        lowest_first = key.ascending
    return np.nan_to_num(values if lowest_first else -values, nan=np.inf)


def with_sort_columns(table: PatternTable, names: list[str]) -> list[str]:
    """Some columns, and then those that a table is sorted by."""
    keys = sort_keys(table.sorted_by or table.default_order)
    return list(dict.fromkeys([*names, *(key.name for key in keys)]))
