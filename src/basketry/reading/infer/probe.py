"""Some rows of a table, and how they fall into groups by the values of some columns.

Nearly every question about a reading comes down to pairs of rows: of those that share an order id, how many also share
a customer, or an item? So a `Probe` groups its rows by any columns, and each `Groups` counts its pairs.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.engine.arrays.sets import Array
from basketry.reading.infer.samples import Cells
from basketry.reading.infer.table import Batch, Table
from basketry.reading.parse.columns import Column, concat, decoded, is_blank, to_arrow, trimmed
from basketry.reading.parse.dates import day_codes

#: A column is steady if neighbouring rows agree in it this much more often than chance has it: Cohen's kappa.
#: An order's columns reach it if one order in six has a second line.
_STEADY = 0.15


class Day(NamedTuple):
    """A column of times, taken by its days."""

    name: str


By = str | Day


class Groups:
    """Rows that share values. A row with a blank is a group of its own."""

    def __init__(self, codes: Array) -> None:
        self.codes = codes  # from 0, with no gaps
        self.lengths = np.bincount(codes)
        self.size = len(self.lengths)
        self.n_pairs = int(self.lengths @ (self.lengths - 1)) // 2

    @cached_property
    def n_several(self) -> int:
        """How many groups have more than one row."""
        return int(np.count_nonzero(self.lengths > 1))

    @cached_property
    def starts(self) -> Array:
        """The first row of each run of neighbours in one group."""
        return np.flatnonzero(np.diff(self.codes, prepend=-1))

    @cached_property
    def n_scattered(self) -> int:
        """How many groups come in more than one run."""
        return int(np.count_nonzero(np.bincount(self.codes[self.starts]) > 1))

    @property
    def chance(self) -> float:
        """The chance that any two rows are in one group."""
        n_rows = len(self.codes)
        return self.n_pairs / max(n_rows * (n_rows - 1) / 2, 1)

    @property
    def is_steady(self) -> bool:
        """Whether a group's rows tend to follow each other, as they do for an order's id, day or customer."""
        agreement = (len(self.codes) - len(self.starts)) / max(len(self.codes) - 1, 1)
        return agreement - self.chance >= _STEADY * (1 - self.chance)


class Probe:
    """Some rows of a table. A column is encoded when it is first used."""

    def __init__(
        self, n_rows: int, cells: Callable[[str], pa.Array], sample: Mapping[str, Cells] | None = None
    ) -> None:
        self.n_rows = n_rows
        self.cells = cells
        self._sample = sample  # the same cells in lists, which for so few rows are the quicker
        self._codes: dict[By, Array] = {}
        self._groups: dict[frozenset[By], Groups] = {}

    @classmethod
    def of_sample(cls, table: Table) -> "Probe":
        """The first rows that the table has at hand."""
        return cls(len(next(iter(table.sample.values()))), lambda name: _as_texts(table.sample[name]), table.sample)

    @classmethod
    def of_batches(cls, batches: Sequence[Batch]) -> "Probe":
        joined = {name: concat([batch[name] for batch in batches]) for name in batches[0]}
        return cls(n_rows_of(joined), joined.__getitem__)

    def codes(self, by: By) -> Array:
        """A code for each row's value, or -1 for a blank."""
        if by not in self._codes:
            if isinstance(by, Day):
                self._codes[by] = day_codes(self.cells(by.name))
            elif self._sample is not None:
                self._codes[by] = _first_rows_with(self._sample[by])
            else:
                self._codes[by] = Column.encode(self.cells(by)).known_codes()
        return self._codes[by]

    def groups(self, *columns: By) -> Groups:
        key = frozenset(columns)
        if key not in self._groups:
            *others, last = columns
            codes = self.codes(last)
            joined = self.groups(*others).codes << 32 | codes if others else codes
            joined = np.where(codes < 0, -1 - np.arange(self.n_rows), joined)
            self._groups[key] = Groups(Column.encode(to_arrow(joined)).codes.astype(np.int64))
        return self._groups[key]


def steps(table: Table, columns: Mapping[str, str], n_rows: int) -> Iterator[Batch]:
    """A table read again, so many rows at a time. `columns` has the table's name for each column that is wanted."""
    for load in table.loads(list(dict.fromkeys(columns.values()))):
        batch = load()
        for start in range(0, n_rows_of(batch), n_rows):
            step = {name: decoded(batch[own][start : start + n_rows]) for name, own in columns.items()}
            yield _without_blank_rows(step) if table.is_text else step


def _without_blank_rows(batch: Batch) -> Batch:
    is_kept = to_arrow(~np.all([is_blank(cells) for cells in batch.values()], axis=0))
    return {name: trimmed(cells.filter(is_kept)) for name, cells in batch.items()}


def n_rows_of(batch: Batch) -> int:
    return len(next(iter(batch.values()), ()))


def count_varied(owners: Array, codes: Array) -> int:
    """How many owners have more than one code. -1 is no owner, and no code."""
    known = (owners >= 0) & (codes >= 0)
    owners, codes = owners[known], codes[known]
    chosen = np.zeros(int(owners.max(initial=0)) + 1, np.int64)
    chosen[owners] = codes
    return len(np.unique(owners[chosen[owners] != codes]))


def _first_rows_with(cells: Cells) -> Array:
    """For each cell, the first row that has its value, or -1 for a blank."""
    firsts: dict[Any, int] = {None: -1, "": -1}
    try:
        return np.array([firsts.setdefault(cell, row) for row, cell in enumerate(cells)], np.int64)
    except TypeError:  # Lists and records cannot be hashed.
        return _first_rows_with([None if cell is None else str(cell) for cell in cells])


def _as_texts(cells: Cells) -> pa.Array:
    return to_arrow([None if cell is None else str(cell) for cell in cells], str)
