"""Quantities where a row is a basket: the counts of a one-hot table, and the numbers beside a list's items."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from basketry.data.attributes import Deferred, Money
from basketry.engine.arrays.recoding import sum_by_element
from basketry.engine.arrays.sets import Array, Sets


class Counts(NamedTuple):
    """The places where a label stands for other than one unit. Most stand for one, and are not stored."""

    rows: Array
    labels: Array
    quantities: Array


@dataclass
class CountedRows:
    """Rows as they were written, kept until someone asks for quantities."""

    runs: Sets
    counts: Counts
    owners: Array  # the basket of each row

    def quantities(self, sets: Sets, new_codes: Array) -> Array:
        """The units of each element of `sets`."""
        codes, counts = self.runs.codes, self.counts
        once_each = sum_by_element(sets, self.owners[self.runs.owners()], new_codes[codes], np.ones(len(codes)))
        more = sum_by_element(sets, self.owners[counts.rows], new_codes[counts.labels], counts.quantities - 1)
        return once_each + more


@dataclass
class PricedRows:
    """Rows whose format gives each item an amount, kept until someone asks for money."""

    runs: Sets
    amounts: list[Deferred[Array]]  # of each file, for its elements of `runs`
    owners: Array  # the basket of each row

    def money(self, sets: Sets, new_codes: Array) -> Money:
        amounts = np.concatenate([some.get() for some in self.amounts])
        return Money(sum_by_element(sets, self.owners[self.runs.owners()], new_codes[self.runs.codes], amounts), [])
