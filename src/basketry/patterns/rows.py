"""Single itemsets and rules as Python objects."""

import collections
import functools
from collections.abc import Callable
from typing import Any


class Items(tuple[Any, ...]):
    """The items of an itemset or of one side of a rule.

    It is a tuple, so that it can be a key. It equals and prints as a list, like the same cell of a Polars table.
    """

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        return tuple.__eq__(self, tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(list(self))


class Row(tuple[Any, ...]):
    """A named tuple of a result's usual columns. Those vary, so `row_type` makes the classes that have them."""

    __slots__ = ()
    _fields: tuple[str, ...]
    _asdict: Callable[[], dict[str, Any]]
    count: int  # type: ignore[assignment]
    support: float

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_row, (type(self).__bases__[-1], self._fields, tuple(self))


class Itemset(Row):
    """One row of `Itemsets`. It has `value` only where its table does."""

    __slots__ = ()
    items: Items
    value: float


class Rule(Row):
    """One row of `Rules`. It has `score` and `adjusted_lift` only where its table does."""

    __slots__ = ()
    antecedent: Items
    consequent: Items
    confidence: float
    lift: float
    leverage: float
    score: float
    adjusted_lift: float


@functools.cache
def row_type(kind: type[Row], fields: tuple[str, ...]) -> Any:
    """The named tuple of one kind that has these fields."""
    return type(kind.__name__, (collections.namedtuple(kind.__name__, fields), kind), {"__slots__": ()})


def _unpickled_row(kind: type[Row], fields: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return row_type(kind, fields)(*values)
