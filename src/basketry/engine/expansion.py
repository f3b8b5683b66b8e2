"""From compact entries to a list of itemsets, whose size is known before any of it is written."""

from typing import NamedTuple

import numpy as np

from basketry.engine.found import Entries
from basketry.engine.jit import kernel, signed, step, unsigned
from basketry.engine.sets import Array, Sets, offsets_of
from basketry.engine.sorting import sort_in_place
from basketry.engine.tallies import ONE, ZERO, count_of
from basketry.engine.threads import in_threads
from basketry.engine.workspace import NO_LIMIT

_END = np.uint32(2**32 - 1)
#: From this many items on, a listing takes the narrowest codes, which costs one more small compilation.
_LARGE_LISTING = 1 << 23
#: Up to this many items, a listing is too quick to be worth a thread.
_SMALL_LISTING = 1 << 16


class Selection(NamedTuple):
    """Which of an entry's itemsets to list."""

    min_len: int = 0
    max_len: int = NO_LIMIT
    max_perfect: int = NO_LIMIT  # the most perfect extensions in one itemset


class Listing(NamedTuple):
    """Itemsets, each with its codes ascending."""

    sets: Sets
    counts: Array  # int64

    def take(self, rows: Array) -> "Listing":
        return Listing(self.sets.take(rows), self.counts[rows])

    def where(self, kept: Array) -> "Listing":
        return self if kept.all() else self.take(np.flatnonzero(kept))


@kernel
def listing_size(entries: Entries, n_given: int, selection: Selection) -> tuple[float, float]:
    """How many itemsets the entries expand to, and how many items those hold. Floats do not overflow."""
    n_sets, n_items = 0.0, 0.0
    for entry in range(len(entries.tallies)):
        n_core = signed(entries.core_lengths[entry])
        n_perfect = entries.sets.offsets[entry + 1] - entries.sets.offsets[entry] - n_core
        n_core += n_given
        fewest, most = (
            max(0, selection.min_len - n_core),
            min(n_perfect, selection.max_perfect, selection.max_len - n_core),
        )
        ways = 1.0
        for factor in range(min(fewest, n_perfect - fewest)):
            ways = ways * (n_perfect - factor) / (factor + 1)
        for n_chosen in range(fewest, most + 1):
            n_sets += ways
            n_items += ways * (n_core + n_chosen)
            ways = ways * (n_perfect - n_chosen) / (n_chosen + 1)
    return n_sets, n_items


def expand(batches: list[Entries], code_of: Array, given: Array, selection: Selection, n_threads: int) -> Listing:
    """List the itemsets of some batches, emptying `batches`. Ranks become codes, and each set gains `given`."""
    sizes = np.array([listing_size(batch, len(given), selection) for batch in batches], np.int64).reshape(-1, 2)
    first_set, first_item = offsets_of(sizes[:, 0]), offsets_of(sizes[:, 1])
    highest = max(code_of.max(initial=0), given.max(initial=0))
    codes = np.empty(first_item[-1], np.min_scalar_type(highest) if first_item[-1] >= _LARGE_LISTING else np.uint32)
    listing = Listing(Sets(np.zeros(first_set[-1] + 1, np.int64), codes), np.empty(first_set[-1], np.int64))
    waiting, stopped = dict(enumerate(batches)), bytearray(1)
    batches.clear()

    def write(number: int) -> None:
        batch = waiting.pop(number)
        room = np.empty((4, batch.sets.lengths().max(initial=0) + len(given) + 1), np.uint32)
        _write_batch(batch, code_of, given, selection, listing, first_set[number], first_item[number], room, stopped)

    if len(codes) <= _SMALL_LISTING:
        in_threads(write, list(waiting), 1)
    else:
        in_threads(write, list(waiting), n_threads, stopped)
    return listing


@kernel
def _write_batch(
    entries: Entries,
    code_of: Array,
    given: Array,
    selection: Selection,
    listing: Listing,
    row: int,
    at: int,
    room: Array,
    stopped: bytearray,
) -> None:
    core, perfect, chosen, extra = room[0], room[1], room[2], room[3]
    for entry in range(len(entries.tallies)):
        start, end = entries.sets.offsets[entry], entries.sets.offsets[entry + 1]
        split = start + entries.core_lengths[entry]
        for position in range(len(given)):
            core[position] = given[position]
        n_core = _sorted_codes(entries.sets.codes[start:split], code_of, core, len(given))
        n_perfect = _sorted_codes(entries.sets.codes[split:end], code_of, perfect, 0)
        most = min(n_perfect, selection.max_perfect, selection.max_len - n_core)
        for n_chosen in range(max(0, selection.min_len - n_core), most + 1):
            for position in range(n_chosen):
                chosen[position], extra[position] = position, perfect[position]
            extra[n_chosen] = _END
            while not stopped[0]:
                _merge(core, extra, listing.sets.codes[at : at + n_core + n_chosen])
                at += n_core + n_chosen
                listing.counts[row] = count_of(entries.tallies[entry])
                row += 1
                listing.sets.offsets[row] = at
                if not _next_combination(chosen, n_chosen, perfect, n_perfect, extra):
                    break


@step
def _sorted_codes(ranks: Array, code_of: Array, codes: Array, n_already: int) -> int:
    """Add the codes of some ranks to the first of `codes`, sort them, and mark their end."""
    length = n_already + len(ranks)
    for position in range(len(ranks)):
        codes[n_already + position] = code_of[ranks[position]]
    sort_in_place(codes[:length])
    codes[length] = _END
    return length


@step
def _merge(first: Array, second: Array, merged: Array) -> None:
    in_first, in_second = ZERO, ZERO
    for position in range(len(merged)):
        from_first = unsigned(first[in_first] < second[in_second])
        merged[position] = min(first[in_first], second[in_second])
        in_first += from_first
        in_second += ONE - from_first


@step
def _next_combination(chosen: Array, n_chosen: int, items: Array, n_items: int, picked: Array) -> bool:
    """Step ascending positions, and the items picked at them, to the next combination. False after the last."""
    moving = n_chosen - 1
    while moving >= 0 and chosen[moving] == n_items - n_chosen + moving:
        moving -= 1
    if moving < 0:
        return False
    position = signed(chosen[moving])
    for place in range(moving, n_chosen):
        position += 1
        chosen[place], picked[place] = position, items[position]
    return True
