"""Python rows that hold a basket beside its id, as `dict.items` and `itertools.groupby` give them."""

from collections.abc import Iterable
from typing import Any

from basketry.data.catalogue import is_missing
from basketry.errors import InputError
from basketry.reading.infer.table import Table
from basketry.reading.parse.objects import is_collection
from basketry.reading.sources.frames import MemoryTable, is_frame, open_records


def holds_a_basket(row: Any) -> bool:
    """Whether a row has a collection of items beside a single value, as ("o1", ["tea", "jam"]) does."""
    if not isinstance(row, list | tuple):
        return False
    return {is_collection(cell) for cell in row if not is_missing(cell)} == {True, False}


def open_pairs(pairs: Iterable[Any], *, is_item_given: bool) -> Table:
    """Rows that hold a basket, as a table. Unless the user says where the items are, rows must be pairs."""
    # `itertools.groupby` ends a group when it makes the next, so each is listed at once.
    rows = [list(map(_listed_if_basket, pair)) if is_collection(pair) else pair for pair in pairs]
    table = open_records(rows)
    if is_item_given:
        return table
    if len(rows[0]) != 2 or not is_collection(rows[0][1]):
        position = next(position for position, cell in enumerate(rows[0]) if is_collection(cell))
        raise InputError(
            f"Each row has a collection of items at position {position}, and other values beside it. Pass "
            f"item={position}, and the positions of any that are the basket=, customer=, time= or weight=."
        )
    return MemoryTable("the data", ["basket", "items"], list(map(list, zip(*rows, strict=True))))


def _listed_if_basket(cell: Any) -> Any:
    if is_frame(cell):  # To list it would give the names of its columns.
        raise InputError("A row holds a data frame where its items belong. Pass the whole frame, or one column a row.")
    return list(cell) if is_collection(cell) else cell
