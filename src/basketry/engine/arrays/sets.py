"""The one storage shape of baskets, itemsets and the sides of rules.

A code is the number that stands for an item. A row is the number of a set. An element is a position in `codes`: one
item of one set.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from basketry.engine.runtime.jit import kernel, unsigned, view

Array = NDArray[Any]


class Sets(NamedTuple):
    """Sets of item codes, end to end, in Arrow's list layout. No set holds a code twice."""

    offsets: Array  # int64, from 0: set i is codes[offsets[i]:offsets[i + 1]]
    codes: Array  # uint32, or narrower in a large result to save memory; kernels need `widened()` then

    @classmethod
    def from_lengths(cls, lengths: Array, codes: Array) -> "Sets":
        return cls(offsets_of(lengths), np.require(codes, np.uint32, ["C", "W"]))

    @classmethod
    def from_ranges(cls, codes: Array, starts: Array, stops: Array) -> "Sets":
        """A set for each of some ranges of `codes`, which may overlap."""
        return cls(np.column_stack([starts, stops]).ravel(), codes).take(np.arange(0, 2 * len(starts), 2))

    @classmethod
    def concat(cls, parts: Sequence["Sets"]) -> "Sets":
        lengths = np.concatenate([part.lengths() for part in parts])
        return cls.from_lengths(lengths, np.concatenate([part.codes for part in parts]))

    @property
    def size(self) -> int:
        """The number of sets."""
        return len(self.offsets) - 1

    def widened(self) -> "Sets":
        return Sets(self.offsets, self.codes.astype(np.uint32, copy=False))

    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def owners(self) -> Array:
        """For each element, its owner: the row of the set that it belongs to."""
        return np.repeat(np.arange(self.size, dtype=np.uint32), self.lengths())

    def slice(self, start: int, stop: int) -> "Sets":
        offsets = self.offsets[start : stop + 1]
        return Sets(offsets - offsets[0], self.codes[offsets[0] : offsets[-1]])

    def take(self, rows: Array) -> "Sets":
        """The sets at the given rows."""
        rows = np.require(rows, np.int64, ["C", "W"])
        offsets = offsets_of(self.offsets[rows + 1] - self.offsets[rows])
        taken = Sets(offsets, np.empty(offsets[-1], self.codes.dtype))
        copy_sets(self, rows, taken)
        return taken

    def ascending(self) -> "Sets":
        """The same sets, each with its codes in order."""
        return Sets(self.offsets, np.sort(self.owners().astype(np.int64) << 32 | self.codes).astype(np.uint32))

    def item_totals(self, weights: Array, n_codes: int) -> Array:
        """For each code, the sum of the int64 weights of the sets that hold it."""
        totals = np.zeros(n_codes, np.int64)
        add_item_counts(self, weights, totals)
        return totals

    def keep_elements(self, kept: Array) -> "Sets":
        """The same number of sets, holding only the elements where `kept` is true."""
        return Sets(offsets_of(kept)[self.offsets], self.codes[kept])

    def count_elements(self, marked: Array) -> Array:
        """For each set, how many of its elements are true in `marked`."""
        return np.diff(offsets_of(marked)[self.offsets])


def offsets_of(lengths: Array) -> Array:
    """Where each of some rows starts when they are laid end to end, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def pair_keys(first: Array, second: Array) -> Array:
    """For each pair of codes, an int64 that it shares only with its reverse: the lower code, above the higher."""
    return np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)


def stable_order(keys: Array) -> Array:
    """The stable `argsort` of keys below 2**32. Sorting them packed with their positions is five times as quick."""
    packed = keys.astype(np.uint64) << np.uint64(32) | np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32).astype(np.int64)


@view
def items_of(sets: Sets, row: int) -> Array:
    return sets.codes[sets.offsets[row] : sets.offsets[row + 1]]


@kernel
def copy_sets(source: Sets, rows: Array, target: Sets) -> None:
    for position in range(len(rows)):
        start = unsigned(source.offsets[rows[position]])
        for element in range(unsigned(target.offsets[position]), unsigned(target.offsets[position + 1])):
            target.codes[element] = source.codes[start]
            start += unsigned(1)


@kernel
def add_item_counts(sets: Sets, weights: Array, counts: Array) -> None:
    """Add each set's weight to the count of each of its items."""
    for row in range(len(weights)):
        weight = weights[row]
        for element in range(unsigned(sets.offsets[row]), unsigned(sets.offsets[row + 1])):
            counts[sets.codes[element]] += weight
