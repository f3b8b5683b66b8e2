"""The histories in the form that a search starts from, and looking items up in it.

Steps with no frequent item are left out, once the windows have been measured. The shortest histories come first,
because they are the quickest to show that a sequence is closed.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.arrays.recoding import NO_ITEM
from basketry.engine.arrays.sets import Array, Sets, offsets_of, stable_order
from basketry.engine.runtime.intrinsics import lowest_bit, word_at
from basketry.engine.runtime.jit import ONE, ZERO, kernel, signed, step, unsigned
from basketry.engine.sequences.bits import leading_zeros
from basketry.engine.sequences.histories import Gaps, StepLists

#: One bit of a word stands for each word of common items, and the highest for all the rare items.
MAX_WORDS = 63
#: A word of common items takes up to 24 bytes for each step. Words are added while they stay within this many bytes,
#: and this many for each item of each step. Past that, a word is nearly empty, and lists are quicker.
_BITMAP_BYTES, _BITMAP_BYTES_PER_ELEMENT = 256e6, 24 * 12
#: A word that is read from the byte of any bit holds at least this many bits from there on.
BITS_PER_READ = unsigned(56)
#: The bitmaps have a word to spare at each end, for reads that begin or end outside them.
_MARGIN = unsigned(64)
_HIGHEST_BIT = unsigned(1 << 63)

WORD_SHIFT, BIT_MASK = unsigned(6), unsigned(63)
_BYTE_SHIFT, _BYTE_MASK = unsigned(3), unsigned(7)


class Index(NamedTuple):
    """The steps that hold each item."""

    steps_of: Sets  # by rank, ascending
    bitmaps: Array  # uint8: the same for the common items, as a bit for each step, one item after another
    n_common: np.uint64
    n_steps: np.uint64


class Bounds(NamedTuple):
    """For each step, as uint32, the steps that bound its history and its window."""

    history_starts: Array
    history_ends: Array  # the first step of the next history; it also tells histories apart
    window_ends: Array


class Prefix(NamedTuple):
    """The sequence that the search has reached."""

    extensions: Array  # uint32
    step_starts: Array  # uint32: where each step begins in them, and where the last ends


class Root(NamedTuple):
    """Threads share it and only read it."""

    steps: Sets  # each step's ranks
    rare: Sets  # the same, of the rare items alone
    within: Array  # uint64, by word and step: a bit for each common item of the step; no words unless `has_joins`
    after: Array  # uint64, by word and step: a bit for each common item in the step's window
    lookup: Index
    bounds: Bounds
    has_joins: bool  # whether any step holds several items
    has_gaps: bool


def build_root(histories: StepLists, days: Array | None, ranked: Array, n_codes: int, gaps: Gaps) -> Root:
    """The root for some frequent items: `ranked` has their codes, commonest first."""
    steps, bounds = _ranked_steps(histories, gaps.window_ends(histories, days), ranked, n_codes)
    n_steps, n_elements = steps.size, len(steps.codes)
    affordable = int(min(_BITMAP_BYTES, _BITMAP_BYTES_PER_ELEMENT * n_elements) / (24 * max(n_steps, 1)))
    n_words = min(-(-len(ranked) // 64), max(affordable, 1), MAX_WORDS)
    n_common, has_joins = min(64 * n_words, len(ranked)), n_elements > n_steps

    steps_of = Sets(offsets_of(steps.item_totals(np.ones(n_steps, np.int64), len(ranked))), np.empty_like(steps.codes))
    bitmaps = np.zeros(n_common * n_steps // 8 + 24, np.uint8)
    index = Index(steps_of, bitmaps, unsigned(n_common), unsigned(n_steps))
    _list_steps(steps, steps_of.offsets.copy(), steps_of.codes)
    within, after = np.zeros((n_words if has_joins else 0, n_steps), np.uint64), np.zeros((n_words, n_steps), np.uint64)
    if gaps.are_limited:
        window_starts = np.searchsorted(bounds.window_ends, np.arange(n_steps, dtype=np.uint32), "right").astype(
            np.uint32
        )
    else:
        window_starts = bounds.history_starts
    _fill_bitmaps(index, window_starts, within, after)
    rare = steps.keep_elements(steps.codes >= n_common) if n_common < len(ranked) else steps.slice(0, 0)
    return Root(steps, rare, within, after, index, bounds, has_joins, gaps.are_limited)


def _ranked_steps(histories: StepLists, window_ends: Array, ranked: Array, n_codes: int) -> tuple[Sets, Bounds]:
    rank_of = np.full(n_codes, NO_ITEM, np.uint32)
    rank_of[ranked] = np.arange(len(ranked))
    n_steps = histories.steps.size
    steps = Sets(np.zeros(n_steps + 1, np.int64), np.empty(len(histories.steps.codes) + 1, np.uint32))
    bounds = Bounds(*(np.empty(n_steps, np.uint32) for _ in Bounds._fields))
    order, new_place = stable_order(histories.lengths()), np.empty(n_steps + 1, np.uint32)
    n_kept = _rank_histories(histories, order, rank_of, window_ends, new_place, steps, bounds)
    kept = Sets(steps.offsets[: n_kept + 1], steps.codes[: steps.offsets[n_kept]])
    return kept, Bounds(*(values[:n_kept] for values in bounds))


@kernel
def _rank_histories(
    histories: StepLists,
    order: Array,
    rank_of: Array,
    window_ends: Array,
    new_place: Array,
    steps: Sets,
    bounds: Bounds,
) -> int:
    """Copy the frequent items of each history. `new_place` becomes each step's place, or the next kept step's."""
    source, n_kept, written = histories.steps, ZERO, ZERO
    for history in order:
        first, last = unsigned(histories.offsets[history]), unsigned(histories.offsets[history + 1])
        for old in range(first, last):
            new_place[old], before = n_kept, written
            for element in range(unsigned(source.offsets[old]), unsigned(source.offsets[old + ONE])):
                rank = rank_of[source.codes[element]]
                steps.codes[written] = rank
                written += unsigned(rank != NO_ITEM)
            steps.offsets[n_kept + ONE] = written
            n_kept += unsigned(written > before)
        new_place[last] = n_kept
        # A step that was left out writes at the place of the next kept one, which then writes over it.
        for old in range(first, last):
            new = new_place[old]
            bounds.history_starts[new], bounds.history_ends[new] = new_place[first], n_kept
            bounds.window_ends[new] = new_place[unsigned(window_ends[old])]
    return signed(n_kept)


@kernel
def _list_steps(steps: Sets, next_free: Array, listed: Array) -> None:
    """The placing pass of a counting sort of the steps by their items."""
    for place in range(len(steps.offsets) - 1):
        for element in range(unsigned(steps.offsets[place]), unsigned(steps.offsets[place + 1])):
            rank = steps.codes[element]
            listed[unsigned(next_free[rank])] = place
            next_free[rank] += 1


@kernel
def _fill_bitmaps(index: Index, window_starts: Array, within: Array, after: Array) -> None:
    """Set the bits of the common items. `window_starts` has, for each step, the first step whose window passes it.

    An item is in the windows of a run of steps before each of its own. Its bit is flipped at both ends of each run,
    and one running exclusive-or then fills the runs of 64 items at once.
    """
    for rank in range(index.n_common):
        word, bit, previous = rank >> WORD_SHIFT, ONE << (rank & BIT_MASK), ZERO
        for element in range(unsigned(index.steps_of.offsets[rank]), unsigned(index.steps_of.offsets[rank + ONE])):
            place = unsigned(index.steps_of.codes[element])
            position = _MARGIN + rank * index.n_steps + place
            index.bitmaps[position >> _BYTE_SHIFT] |= ONE << (position & _BYTE_MASK)
            if len(within):
                within[word, place] |= bit
            after[word, max(previous, unsigned(window_starts[place]))] ^= bit
            after[word, place] ^= bit
            previous = place
    for word in range(unsigned(len(after))):
        running = ZERO
        for place in range(index.n_steps):
            running ^= after[word, place]
            after[word, place] = running


@step
def bits_from(index: Index, rank: np.uint64, start: np.uint64) -> np.uint64:
    """A common item's bitmap from a step on. At least BITS_PER_READ of the low bits are its own; the rest are 0."""
    position = _MARGIN + rank * index.n_steps + start
    return word_at(unsigned(index.bitmaps.ctypes.data) + (position >> _BYTE_SHIFT)) >> (position & _BYTE_MASK)


@step
def first_not_below(values: Array, low: np.uint64, high: np.uint64, wanted: np.uint64) -> np.uint64:
    """Where `wanted` belongs in the ascending `values[low:high]`."""
    while low < high:
        middle = (low + high) >> ONE
        is_below = values[middle] < wanted
        low = middle + ONE if is_below else low
        high = high if is_below else middle
    return low


@step
def next_step(index: Index, rank: np.uint64, start: np.uint64, stop: np.uint64) -> np.uint64:
    """The first step from `start` on that holds an item. If none comes before `stop`, it is `stop`."""
    if rank >= index.n_common:
        low, high = unsigned(index.steps_of.offsets[rank]), unsigned(index.steps_of.offsets[rank + ONE])
        found = first_not_below(index.steps_of.codes, low, high, start)
        return min(unsigned(index.steps_of.codes[found]), stop) if found < high else stop
    bits = bits_from(index, rank, start)
    # Whether the item is near is unpredictable, but one read nearly always settles it. So the tests are made as one.
    while bits | unsigned(start + BITS_PER_READ >= stop) == ZERO:
        start += BITS_PER_READ
        bits = bits_from(index, rank, start)
    return min(start + lowest_bit(bits | _HIGHEST_BIT), stop)


@step
def previous_step(index: Index, rank: np.uint64, stop: np.uint64) -> np.uint64:
    """The last step before `stop` that holds an item. There must be one."""
    if rank >= index.n_common:
        low, high = unsigned(index.steps_of.offsets[rank]), unsigned(index.steps_of.offsets[rank + ONE])
        return unsigned(index.steps_of.codes[first_not_below(index.steps_of.codes, low, high, stop) - ONE])
    while True:
        bits = bits_from(index, rank, stop - BITS_PER_READ) << (unsigned(64) - BITS_PER_READ)
        if bits:
            return stop - ONE - leading_zeros(bits)
        stop -= BITS_PER_READ


@step
def first_match(index: Index, prefix: Prefix, number: int, start: np.uint64, stop: np.uint64) -> np.uint64:
    """Like `next_step`, for a step that holds all the items of the prefix's step `number`."""
    first, last = unsigned(prefix.step_starts[number]), unsigned(prefix.step_starts[number + ONE])
    place, turn = next_step(index, unsigned(prefix.extensions[first]) >> ONE, start, stop), first + ONE
    while turn < last and place < stop:
        found = next_step(index, unsigned(prefix.extensions[turn]) >> ONE, place, stop)
        place, turn = found, turn + ONE if found == place else first
    return place


@step
def last_match(index: Index, prefix: Prefix, number: int, stop: np.uint64) -> np.uint64:
    """Like `previous_step`, for a step that holds all the items of the prefix's step `number`."""
    first, last = unsigned(prefix.step_starts[number]), unsigned(prefix.step_starts[number + ONE])
    place, turn = previous_step(index, unsigned(prefix.extensions[first]) >> ONE, stop), first + ONE
    while turn < last:
        found = previous_step(index, unsigned(prefix.extensions[turn]) >> ONE, place + ONE)
        place, turn = found, turn + ONE if found == place else first
    return place
