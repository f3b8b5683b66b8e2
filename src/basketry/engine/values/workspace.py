"""The state of one search. It lives in arrays, so that the kernel can return to Python and carry on later."""

from typing import Any, NamedTuple

import numpy as np

from basketry.engine.arrays.sets import Array, Sets

#: Some equal baskets of a base.
ROW = np.dtype(
    [
        ("start", np.uint64),  # of its elements
        ("weight", np.int64),  # the number of baskets
        ("value", np.int64),  # of the prefix in them
    ]
)
DRAFT_ROW = np.dtype(
    [
        *ROW.descr,
        ("stop", np.uint64),
        ("gain", np.int64),  # of the elements that have been laid out
        ("best", np.int64),  # the highest gain of one of those
    ]
)
COLUMN = np.dtype(
    [
        ("item", np.uint64),  # its code in the baskets
        ("count", np.int64),  # of the prefix with this item
        ("value", np.int64),  # likewise
        ("start", np.uint64),  # of its occurrences. It has none if no longer itemset can be wanted.
        ("stop", np.uint64),
        ("bound", np.int64),  # its subtree utility
    ]
)
#: A row that holds a column's item. The elements of earlier columns lie before `place` in that row.
OCCURRENCE = np.dtype([("row", np.uint32), ("place", np.uint32)])
#: What a pass over a draft learns of one item. Between passes it is all zero.
TALLY = np.dtype([("bound", np.int64), ("count", np.int64)])

#: One level of the depth-first search: where its base lies in `Bases`.
FRAME = np.dtype(
    [
        ("first_column", np.uint64),
        ("next_column", np.uint64),  # the first that has not been tried
        ("end_column", np.uint64),
        ("first_row", np.uint64),
        ("end_row", np.uint64),
        ("end_element", np.uint64),  # also the end of its occurrences, of which there is one for each element
    ]
)
Frame = Any  # one such record

PROGRESS = np.dtype(
    [
        ("depth", np.int64),  # the current frame, and the length of its prefix
        ("n_begun", np.int64),  # of the task's own columns
        ("n_found", np.int64),  # itemsets in the output
        ("work", np.int64),  # elements handled
        ("n_rows", np.uint64),  # in the draft
        ("n_elements", np.uint64),
        ("n_items", np.uint64),
    ]
)
Progress = Any


class Goal(NamedTuple):
    """What to search for. A length is a number of items."""

    min_value: int
    min_count: int
    min_len: int
    max_len: int


class Bases(NamedTuple):
    """Bases end to end: that of the root alone, or those of one thread's frames."""

    codes: Array  # uint32, by element: ascending in each row
    values: Array  # int64, by element
    occurrences: Array
    rows: Array
    columns: Array

    @classmethod
    def allocate(cls, n_elements: int, n_rows: int, n_columns: int) -> "Bases":
        codes, values = np.empty(n_elements, np.uint32), np.empty(n_elements, np.int64)
        return cls(codes, values, np.empty(n_elements, OCCURRENCE), np.empty(n_rows, ROW), np.empty(n_columns, COLUMN))


class Draft(NamedTuple):
    """The base that is being made. It has its parent's codes. Pages are touched only as far as they are needed."""

    codes: Array  # uint32, by element
    values: Array  # int64, by element
    rows: Array
    items: Array  # uint32: the codes that are in it
    tallies: Array  # by code
    is_kept: Array  # uint8, by code
    keys: Array  # uint64: for sorting its items
    new_codes: Array  # uint32, by code
    slots: Array  # uint32: a hash table of its rows

    @classmethod
    def allocate(cls, n_elements: int, n_rows: int, n_codes: int) -> "Draft":
        return cls(
            codes=np.empty(n_elements, np.uint32),
            values=np.empty(n_elements, np.int64),
            rows=np.empty(n_rows, DRAFT_ROW),
            items=np.empty(n_codes + 1, np.uint32),
            tallies=np.zeros(n_codes, TALLY),
            is_kept=np.empty(n_codes, np.uint8),
            keys=np.empty(n_codes, np.uint64),
            new_codes=np.empty(n_codes, np.uint32),
            slots=np.empty(2 * n_rows, np.uint32),
        )


class Path(NamedTuple):
    """The way from the root to the current frame."""

    frames: Array
    chosen: Array  # uint32: the prefix, in the order of the frames
    prefix: Array  # uint32: the same, ascending


class ValuedSets(NamedTuple):
    """Itemsets, each with its codes in order."""

    sets: Sets
    counts: Array  # int64
    values: Array  # int64

    @classmethod
    def allocate(cls, n_sets: int, n_elements: int) -> "ValuedSets":
        sets = Sets(np.zeros(n_sets + 1, np.int64), np.empty(n_elements, np.uint32))
        return cls(sets, np.empty(n_sets, np.int64), np.empty(n_sets, np.int64))

    @classmethod
    def concat(cls, parts: list["ValuedSets"]) -> "ValuedSets":
        sets, counts, values = zip(cls.allocate(0, 0), *parts, strict=True)
        return cls(Sets.concat(sets), np.concatenate(counts), np.concatenate(values))

    def take(self, rows: Array) -> "ValuedSets":
        return ValuedSets(self.sets.take(rows), self.counts[rows], self.values[rows])

    def copy_first(self, n_sets: int) -> "ValuedSets":
        offsets, codes = self.sets.slice(0, n_sets)
        return ValuedSets(Sets(offsets, codes.copy()), self.counts[:n_sets].copy(), self.values[:n_sets].copy())
