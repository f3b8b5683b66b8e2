"""What a search finds, in compact form, and the look-ups that let it skip what is already covered.

An entry is a core and its perfect extensions: items that are in every basket that holds the core. It
stands for the core with each subset of those, all with one count. Each frequent itemset is in one entry.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from basketry.engine.jit import kernel, signed, step, unsigned, view
from basketry.engine.sets import Array, Sets
from basketry.engine.tallies import ONE, ZERO, slot_of
from basketry.engine.threads import in_threads, spans


class Entries(NamedTuple):
    """Frequent itemsets in compact form. Items are ranks."""

    sets: Sets  # each entry's core, then its perfect extensions
    core_lengths: Array  # uint32
    tallies: Array  # uint64

    @classmethod
    def allocate(cls, n_entries: int, n_items: int) -> "Entries":
        sets = Sets(np.zeros(n_entries + 1, np.int64), np.empty(n_items, np.uint32))
        return cls(sets, np.empty(n_entries, np.uint32), np.empty(n_entries, np.uint64))

    @classmethod
    def concat(cls, parts: Sequence["Entries"]) -> "Entries":
        sets, core_lengths, tallies = zip(cls.allocate(0, 0), *parts, strict=True)
        return cls(Sets.concat(sets), np.concatenate(core_lengths), np.concatenate(tallies))

    @property
    def size(self) -> int:
        return len(self.tallies)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.sets, self.core_lengths, self.tallies))

    def whole(self) -> "Entries":
        """Entries that each stand for one itemset: a core with all its perfect extensions."""
        return self._replace(core_lengths=self.sets.lengths().astype(np.uint32))

    def halves(self) -> list["Entries"]:
        """Two parts with the same itemsets. One entry splits into those with a perfect extension and those without."""
        if self.size > 1:
            return [self.slice(0, self.size // 2), self.slice(self.size // 2, self.size)]
        without = Sets.from_lengths(self.sets.lengths() - 1, np.delete(self.sets.codes, self.core_lengths[0]))
        return [self._replace(core_lengths=self.core_lengths + 1), self._replace(sets=without)]

    def take(self, rows: Array) -> "Entries":
        return Entries(self.sets.take(rows), self.core_lengths[rows], self.tallies[rows])

    def slice(self, start: int, stop: int) -> "Entries":
        return Entries(self.sets.slice(start, stop), self.core_lengths[start:stop], self.tallies[start:stop])


@view
def items_of(sets: Sets, row: int) -> Array:
    return sets.codes[sets.offsets[row] : sets.offsets[row + 1]]


@step
def add_entry(entries: Entries, entry: int, core: Array, perfect: Array, tally: np.uint64) -> None:
    at = unsigned(entries.sets.offsets[entry])
    for item in core:
        entries.sets.codes[at] = item
        at += ONE
    for item in perfect:
        entries.sets.codes[at] = item
        at += ONE
    entries.sets.offsets[entry + 1] = at
    entries.core_lengths[entry] = len(core)
    entries.tallies[entry] = tally


@step
def holds_all(items: Array, wanted: Array, marks: Array) -> bool:
    """Whether `items` has each of `wanted`. `marks` has a zero for every item, before and after."""
    for item in wanted:
        marks[item] = 1
    n_held = 0
    for item in items:
        n_held += marks[item]
    for item in wanted:
        marks[item] = 0
    return n_held == len(wanted)


@step
def index_entry(slots: Array, entry: int, key: np.uint64) -> None:
    """Add to a hash table whose slots hold a row number plus one, or zero."""
    slot = slot_of(key, len(slots))
    while slots[slot]:
        slot = next_slot(slot, slots)
    slots[slot] = entry + 1


@step
def next_slot(slot: np.uint64, slots: Array) -> np.uint64:
    return slot + ONE if slot + ONE < unsigned(len(slots)) else ZERO


@kernel
def index_entries(slots: Array, keys: Array) -> None:
    for entry in range(len(keys)):
        index_entry(slots, entry, keys[entry])


@step
def has_equal_superset(entries: Entries, slots: Array, items: Array, tally: np.uint64, marks: Array) -> bool:
    """Whether an entry that is indexed by tally holds `items` and more, in the very same baskets."""
    slot = slot_of(tally, len(slots))
    while slots[slot]:
        entry = signed(slots[slot]) - 1
        if entries.tallies[entry] == tally:
            other = items_of(entries.sets, entry)
            if len(other) > len(items) and holds_all(other, items, marks):
                return True
        slot = next_slot(slot, slots)
    return False


def closed_entries(batches: list[Entries], n_items: int, n_threads: int) -> list[Entries]:
    """The closed sets among the entries of a closed search, emptying `batches`."""
    entries = Entries.concat(batches)
    batches.clear()
    slots = np.zeros(2 * entries.size + 1, np.uint32)
    index_entries(slots, entries.tallies)

    def keep_closed(span: tuple[int, int]) -> Entries:
        rows = np.arange(*span)
        n_closed = _keep_closed(entries, slots, rows, np.zeros(n_items, np.uint8))
        return entries.take(rows[:n_closed]).whole()

    return in_threads(keep_closed, spans(entries.size, 1 << 15), n_threads)


@kernel
def _keep_closed(entries: Entries, slots: Array, rows: Array, marks: Array) -> int:
    n_closed = 0
    for entry in rows:
        rows[n_closed] = entry
        n_closed += not has_equal_superset(entries, slots, items_of(entries.sets, entry), entries.tallies[entry], marks)
    return n_closed


@step
def signature_of(items: Array) -> np.uint64:
    """A word that rules most sets out as supersets: bit `rank % 64` is set for each item."""
    signature = ZERO
    for item in items:
        signature |= ONE << unsigned(item & 63)
    return signature


@step
def any_holds(entries: Entries, signatures: Array, among: Array, wanted: Array, marks: Array) -> bool:
    """Whether any of the listed entries has each of `wanted`."""
    needed = signature_of(wanted)
    for entry in among:
        if signatures[entry] & needed == needed and holds_all(items_of(entries.sets, entry), wanted, marks):
            return True
    return False


@step
def list_holders(entries: Entries, signatures: Array, among: Array, item: int, holders: Array) -> int:
    """Write those of the listed entries that have an item into `holders`. Returns how many they are."""
    n_holders = 0
    for entry in among:
        if signatures[entry] >> unsigned(item & 63) & ONE:
            holders[n_holders] = entry
            for other in items_of(entries.sets, entry):
                n_holders += other == item
    return n_holders
